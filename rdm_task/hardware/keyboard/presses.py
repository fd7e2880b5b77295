"""From raw key events to presses that may answer a trial."""

from collections.abc import Iterable
from typing import NamedTuple

from rdm_task.presentation.display import Event

CLOCK_STEP_S = 0.002


class RawKey(NamedTuple):
    time_s: float
    """On the keyboard's clock, which on Linux is the adjustable wall clock."""
    key: str
    down: bool


class Presses:
    """Drops repeats of a held key, and moves times onto the display's clock."""

    def __init__(self, offset_s: float) -> None:
        self._offset_s = offset_s
        self._held: set[str] = set()

    def read(self, raw: Iterable[RawKey], offset_s: float) -> list[Event]:
        """`offset_s` is the display's clock minus the keyboard's, measured just now."""
        presses = []
        for time_s, key, down in sorted(raw, key=lambda event: event.time_s):
            if down and key not in self._held:
                presses.append(Event(time_s + offset_s, "key", key))
            (self._held.add if down else self._held.discard)(key)
        stepped = abs(offset_s - self._offset_s) > CLOCK_STEP_S
        self._offset_s = offset_s
        # There is no telling on which side of a clock step these presses were stamped.
        return [Event(-float("inf"), "away")] if stepped and presses else presses

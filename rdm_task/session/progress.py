"""How far one part has got: whether it is over, and what its next coherence is."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from rdm_task.design.plan.slots import Slot
from rdm_task.design.plan.stretch import Stretch
from rdm_task.session.staircases import Finding, tracker_for


class Progress:
    def __init__(self, stretch: Stretch, found: Sequence[Finding]) -> None:
        """`found` is what the staircases before this part found."""
        self.name, self.part = stretch.name, stretch.part
        self.time_s = 0.0
        self._recent: deque[bool] = deque(maxlen=self.part.until.last if self.part.until else 0)
        self._tracker = tracker_for(self.part.staircase) if self.part.staircase else None
        self._levels = _spaced(found[-1], self.part.own_levels) if self.part.own_levels else None

    def decided(self, slot: Slot) -> Slot:
        """A planned place, with the coherence that the answers so far give it."""
        if self._tracker:
            track, coherence = self._tracker.next()
            columns = {**slot.columns, "staircase": f"{self.name} {track}".strip()}
            return slot._replace(coherence=coherence, columns=columns)
        if self._levels is None:
            return slot
        # The schedule gave ranks, from 1, in place of coherences.
        columns = dict(slot.columns)
        if expected := columns.get("expected_coherence"):
            columns["expected_coherence"] = self._levels[int(expected) - 1]
        return slot._replace(
            coherence=self._levels[int(columns["level"] or 0) - 1], columns=columns
        )

    def take(self, coherence: float, answered: bool, correct: bool) -> None:
        self._recent.append(correct)
        if self._tracker and answered:
            self._tracker.take(coherence, correct)

    @property
    def ends_early(self) -> bool:
        duration_s, until = self.part.duration_s, self.part.until
        if duration_s and self.time_s >= duration_s:
            return True
        if until is None or len(self._recent) < until.last:
            return False
        return sum(self._recent) / until.last >= until.accuracy

    def finding(self) -> Finding | None:
        return self._tracker.finding(self.name) if self._tracker else None


def _spaced(finding: Finding, count: int) -> list[float]:
    found = sorted(finding.coherences)
    if len(found) == count:
        return found
    return np.linspace(found[0], found[-1], count).round(4).tolist()

"""Every key event, with Psychtoolbox's own time stamp."""

import time
from typing import Any

from psychopy.hardware import keyboard

from rdm_task.hardware.presses import Presses, RawKey
from rdm_task.presentation.display import Event


class _RawDevice(keyboard.KeyboardDevice):
    """Keeps the raw events. `getKeys` would lose a tap that falls between two polls."""

    raw: list[RawKey]

    def parseMessage(self, message: dict[str, Any]) -> None:
        name = keyboard.keyNames.get(message["keycode"], str(message["keycode"]))
        self.raw.append(RawKey(message["time"], name, message["down"]))


class Keyboard:
    def __init__(self) -> None:
        # Focus is followed through the window, which is quicker than PsychoPy's muting.
        self._device = _RawDevice(backend="ptb", muteOutsidePsychopy=False)
        self._device.raw = []
        self._presses = Presses(_clock_offset_s())

    def presses(self) -> list[Event]:
        self._device.dispatchMessages()
        raw, self._device.raw = self._device.raw, []
        return self._presses.read(raw, _clock_offset_s())

    def close(self) -> None:
        self._device.close()


def open_keyboard() -> Keyboard | None:
    """None without Psychtoolbox. PsychoPy would carry on with a slow back end, and call it ptb."""
    try:
        return Keyboard() if keyboard.havePTB else None
    except OSError:  # macOS, without the Input Monitoring permission
        return None


def _clock_offset_s() -> float:
    """Our clock minus Psychtoolbox's, from the tightest of three readings."""

    def reading() -> tuple[float, float]:
        before, theirs, after = time.perf_counter(), keyboard.ptb.GetSecs(), time.perf_counter()
        return after - before, (before + after) / 2 - theirs

    return min(reading(), reading(), reading())[1]

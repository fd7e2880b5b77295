"""The frame loop. Nothing in it touches the disk, lays out text or collects garbage."""

import gc
from array import array
from collections.abc import Iterator

from rdm_task.presentation.refresh import Frames
from rdm_task.stimulus.dots import DotPath, frames_per_step

STALL_S = 0.5


class Stimulus:
    """Shows a dot path. Use it in a `with`, and iterate: each turn is one flip, and its time."""

    def __init__(self, frames: Frames, path: DotPath) -> None:
        self.frames, self.path = frames, path
        self.onset_s = 0.0
        self.intervals_s = array("f")
        self.dropped = 0
        self.stalled = False

    @property
    def shown(self) -> int:
        return len(self.intervals_s) + 1

    def __enter__(self) -> "Stimulus":
        gc.disable()
        return self

    def __exit__(self, *error: object) -> None:
        gc.enable()

    def __iter__(self) -> Iterator[float]:
        per_step = frames_per_step(self.frames.hz, self.path.dots.step_hz)
        self.onset_s = last_s = self.frames.flip(self.path.frame(0))
        while not self.stalled:
            yield last_s
            # Dropped refreshes count as time passed, so the dots catch up.
            flip_s = self.frames.flip(self.path.frame((self.shown + self.dropped) / per_step))
            self.intervals_s.append(flip_s - last_s)
            self.dropped += self.frames.refreshes_in(flip_s - last_s) - 1
            self.stalled = flip_s - last_s > STALL_S
            last_s = flip_s

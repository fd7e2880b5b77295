"""The former home of `open_screen` and `find_rig`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from rdm_task.design import Condition
from rdm_task.hardware.find_rig import find_rig
from rdm_task.hardware.screen import open_screen, require_screen
from rdm_task.presentation.refresh import Frames, Refresh
from rdm_task.rig.settings import Rig

__all__ = ["Station", "find_rig", "open_station", "require_screen"]


class Station(NamedTuple):
    frames: Frames
    measured: Refresh


@contextmanager
def open_station(condition: Condition, rig: Rig) -> Iterator[Station]:
    with open_screen(condition, rig) as frames:
        yield Station(frames, Refresh(frames.hz, frames.vsync))

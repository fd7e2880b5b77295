"""Measure a display's refresh, and keep time by it."""

import math
from typing import NamedTuple

import numpy as np

from rdm_task.presentation.display import Display


class Refresh(NamedTuple):
    hz: float
    vsync: bool


def measure_refresh(display: Display) -> Refresh:
    """Drivers misreport vsync. Under a real one, flips are steady and extra work is absorbed."""
    display.prepare(())
    work_s = max(0.35 * float(np.median(np.diff([display.flip() for _ in range(10)]))), 0.0015)
    times = [display.flip()]
    for frame in range(40):
        display.sleep(work_s if frame // 5 % 2 else 0)
        times.append(display.flip())
    intervals = np.diff(times)
    idle, loaded = np.median(intervals.reshape(4, 2, 5), axis=(0, 2))
    usual = intervals[np.abs(intervals - idle) <= 0.2 * idle]
    vsync = abs(loaded - idle) < 0.3 * work_s and len(usual) >= 0.7 * len(intervals)
    return Refresh(float(1 / (usual.mean() if vsync else idle)), bool(vsync))


class Frames:
    """Flips at the refresh rate: by vsync where there is one, and otherwise by the clock."""

    def __init__(self, display: Display, measured: Refresh, expected_hz: float | None) -> None:
        self.display, self.vsync = display, measured.vsync
        self.hz = measured.hz if measured.vsync else expected_hz or 60.0

    def flip(self, dots_deg: np.ndarray | None = None) -> float:
        if not self.vsync:
            ticks = self.display.now() * self.hz
            self.display.sleep((math.floor(ticks) + 1 - ticks) / self.hz)
        return self.display.flip(dots_deg)

    def refreshes_in(self, interval_s: float) -> int:
        return max(1, round(interval_s * self.hz))

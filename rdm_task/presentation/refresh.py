"""Measure a display's refresh, and keep time by it."""

import math
from typing import NamedTuple

import numpy as np

from rdm_task.presentation.display import Display
from rdm_task.stimulus.dots import DotFrame

_ATTEMPTS = 3  # a new window's first flips are often not synced
_RUNS, _FLIPS_A_RUN = 8, 6
_WORK_SHARE = 0.35
_FASTEST_SCREEN_HZ = 600
_STAMP_ERROR_S = 0.001
_USUAL_HZ = 60.0


class Refresh(NamedTuple):
    hz: float
    vsync: bool


def measure_refresh(display: Display) -> Refresh:
    """Drivers misreport vsync. Under a real one, flips are steady and extra work is absorbed."""
    display.prepare(())
    for _ in range(_ATTEMPTS):
        if (refresh := _measure_once(display)).vsync:
            break
    return refresh


def _measure_once(display: Display) -> Refresh:
    """Time runs of flips, with a third of a frame's work added in every other run."""
    work_s = _WORK_SHARE * float(np.median(np.diff([display.flip() for _ in range(10)])))
    times_s = [display.flip()]
    for run in range(_RUNS):
        for _ in range(_FLIPS_A_RUN):
            display.sleep(work_s if run % 2 else 0)
            times_s.append(display.flip())
    intervals_s = np.diff(times_s)
    # A run's mean holds the errors of only its first and last stamps.
    means_s = intervals_s.reshape(_RUNS, _FLIPS_A_RUN).mean(axis=1)
    idle_s, loaded_s = np.median(means_s[0::2]), np.median(means_s[1::2])

    is_usual = np.abs(intervals_s - idle_s) <= max(0.2 * idle_s, _STAMP_ERROR_S)
    steady = is_usual.mean() >= 0.7
    absorbs_work = abs(loaded_s - idle_s) < 0.3 * work_s
    if not (steady and absorbs_work and idle_s > 1 / _FASTEST_SCREEN_HZ):
        return Refresh(float(1 / idle_s), vsync=False)
    refreshes = np.rint(intervals_s / idle_s).sum()
    return Refresh(float(refreshes / intervals_s.sum()), vsync=True)


class Frames:
    """Flips at the refresh rate: by vsync where there is one, and otherwise by the clock."""

    def __init__(self, display: Display, measured: Refresh, expected_hz: float | None) -> None:
        self.display, self.vsync = display, measured.vsync
        self.hz = measured.hz if measured.vsync else expected_hz or _USUAL_HZ

    def flip(self, dots: DotFrame | None = None) -> float:
        if not self.vsync:
            ticks = self.display.now() * self.hz
            self.display.sleep((math.floor(ticks) + 1 - ticks) / self.hz)
        return self.display.flip(dots)

    def refreshes_in(self, interval_s: float) -> int:
        return max(1, round(interval_s * self.hz))

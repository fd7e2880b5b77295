import random

import pytest

from rdm_task.presentation.refresh import measure_refresh
from tests.support.simulated_display import SimulatedDisplay


class RoughDisplay(SimulatedDisplay):
    """Each flip returns up to a millisecond late, and the first ones may not wait for a refresh."""

    def __init__(self, hz, seed, unsynced=0, flip_s=0.0003):
        super().__init__(hz, flip_s=flip_s)
        self.random, self.unsynced = random.Random(seed), unsynced

    def flip(self, dots=None):
        self.unsynced -= 1
        self.vsync = self.unsynced < 0
        super().flip(dots)
        self.sleep(self.random.uniform(0, 0.001))
        return self.now()


@pytest.mark.parametrize("hz", [60, 144, 240, 360])
@pytest.mark.parametrize("unsynced", [0, 25, 100])
def test_a_good_display_is_known_in_spite_of_late_stamps_and_a_slow_start(hz, unsynced):
    for seed in range(40):
        refresh = measure_refresh(RoughDisplay(hz, seed, unsynced))
        assert refresh.vsync
        assert refresh.hz == pytest.approx(hz, rel=0.01)


@pytest.mark.parametrize("flip_s", [0.0007, 1 / 430, 1 / 180, 1 / 60])
def test_free_running_flips_are_not_taken_for_vsync_even_at_the_right_rate(flip_s):
    displays = [RoughDisplay(60, seed, unsynced=10**6, flip_s=flip_s) for seed in range(40)]
    assert not any(measure_refresh(display).vsync for display in displays)

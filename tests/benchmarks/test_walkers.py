import numpy as np
import pytest

from benchmarks.validity.walkers import walk


@pytest.mark.parametrize(("drift", "bound"), [(0.4, 1.0), (3.0, 0.6)])
def test_the_walk_has_the_accuracy_and_mean_time_of_a_diffusion(drift, bound):
    rng = np.random.default_rng(0)
    times_s, sides = np.transpose([walk(rng, drift, bound, 0.5, 0.0) for _ in range(40_000)])
    assert sides.mean() == pytest.approx(np.tanh(drift * bound), abs=0.012)
    assert times_s.mean() == pytest.approx(bound / drift * np.tanh(drift * bound), rel=0.012)

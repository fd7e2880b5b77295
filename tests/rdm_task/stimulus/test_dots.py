import numpy as np
import pytest
from scipy import stats

from rdm_task.design.dots import Dots
from rdm_task.design.motions import MOTIONS
from rdm_task.stimulus.dots import DotPath, frames_per_step


def step_moves(path, step):
    before, field = path.at(step).copy(), path.dots.field_deg
    return (path.at(step + 1) - before + field / 2) % field - field / 2


@pytest.mark.parametrize(("direction", "sign"), [("left", -1), ("right", 1)])
def test_the_papers_dots_move_by_its_three_distributions(direction, sign):
    path = DotPath(Dots(count=5000, speed_deg_s=3, jitter_deg_s=6), 0.3, direction, seed=1)
    signal, (across, up) = path.signal.copy(), step_moves(path, 7)
    assert stats.kstest(sign * across[signal], stats.uniform(0, 0.1).cdf).pvalue > 0.01
    assert stats.kstest(across[~signal], stats.uniform(-0.1, 0.2).cdf).pvalue > 0.01
    assert stats.kstest(up, stats.norm(0, 0.1).cdf).pvalue > 0.01


def test_the_number_of_signal_dots_is_binomial_and_not_rounded():
    counts = [200 * DotPath(Dots(), 0.25, "left", seed).realised_coherence for seed in range(800)]
    assert np.mean(counts) == pytest.approx(50, abs=0.7)
    assert np.var(counts) == pytest.approx(200 * 0.25 * 0.75, rel=0.15)


@pytest.mark.parametrize("motion", MOTIONS)
@pytest.mark.parametrize("shape", ["square", "circle"])
def test_dots_do_not_pile_up_at_an_edge(motion, shape):
    dots = Dots(count=4000, motion=motion, field_shape=shape, speed_deg_s=10)
    x, y = DotPath(dots, 0.8, "right", seed=2).at(200)
    assert (x > 0).mean() == pytest.approx(0.5, abs=0.03)
    assert len(x) == pytest.approx(4000, rel=0.03)
    assert (np.hypot(x, y) if shape == "circle" else np.abs([x, y])).max() <= 6


@pytest.mark.parametrize("field_deg", [4, 20])
@pytest.mark.parametrize("step_hz", [30, 60])
def test_speed_depends_on_neither_the_field_nor_the_step_rate(field_deg, step_hz):
    path = DotPath(Dots(count=9000, field_deg=field_deg, step_hz=step_hz), 1, "right", seed=3)
    assert step_moves(path, 0)[0].mean() * step_hz == pytest.approx(2, rel=0.02)


def test_the_three_classic_kinds_of_noise():
    def noise_moves(motion):
        path = DotPath(Dots(count=500, motion=motion, speed_deg_s=6), 0.5, "left", seed=4)
        first, second = step_moves(path, 0), step_moves(path, 1)
        assert np.allclose(first[:, path.signal].T, [-0.1, 0])
        return first[:, ~path.signal], second[:, ~path.signal]

    first, second = noise_moves("direction")
    assert np.allclose(first, second) and np.allclose(np.hypot(*first), 0.1)
    first, second = noise_moves("walk")
    assert abs(np.corrcoef(first[0], second[0])[0, 1]) < 0.2 and np.allclose(np.hypot(*second), 0.1)
    assert np.hypot(*noise_moves("position")[0]).mean() > 3


@pytest.mark.parametrize(("signal", "twice"), [("kept", 0.4), ("redrawn", 0.16)])
def test_signal_dots_are_kept_or_redrawn(signal, twice):
    path = DotPath(Dots(count=9000, motion="walk", signal=signal), 0.4, "right", seed=5)
    straight = [np.abs(step_moves(path, step)[1]) < 1e-12 for step in (0, 1)]
    assert (straight[0] & straight[1]).mean() == pytest.approx(twice, abs=0.02)


def test_each_dot_is_moved_once_in_a_lifetime_and_not_all_at_once():
    path = DotPath(Dots(count=1200, motion="walk", lifetime_s=0.2), 1, "right", seed=6)
    jumps = np.array([np.abs(step_moves(path, step)[1]) > 1e-12 for step in range(12)])
    assert (jumps.sum(axis=0) == 1).all() and jumps.sum(axis=1).max() < 140


def test_density_gives_the_count():
    assert DotPath(Dots(density_per_deg2=2, field_deg=10), 0, "left", 0).at(0).shape == (2, 200)


def test_dots_leave_the_global_random_state_alone():
    before = np.random.get_state()[1].copy()
    DotPath(Dots(), 0.5, "left", seed=7).at(5)
    assert (np.random.get_state()[1] == before).all()


@pytest.mark.parametrize(
    ("hz", "frames"), [(59.94, 1), (60.5, 1), (119.9, 2), (144, 2.4), (30, 0.5)]
)
def test_a_display_near_a_multiple_gets_whole_frames(hz, frames):
    assert frames_per_step(hz, 60) == frames

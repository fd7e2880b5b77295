import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import Unsupported, paper_fit, simulate_trials
from analysis.effort.paper.metalearner import summed_changes, thresholds
from analysis.effort.paper.objective import QUANTILES, Observed, Predicted
from analysis.effort.paper.observer import Bounds, Observer, decide
from analysis.effort.paper.search import best_of, search
from analysis.trials.history import History
from analysis.trials.timeline import Timeline


def ours(noise, believed, threshold, step_s=0.125, trials=20_000):
    bounds = Bounds.of(np.full((trials, 1), threshold), np.array([believed / noise]))
    counts = decide(noise, bounds, 30, int(25 / step_s), np.random.default_rng(0), step_s).sum(
        axis=(0, 1)
    )
    return counts[1].sum() / counts.sum(), step_s * np.average(
        np.arange(counts.shape[1]), weights=counts.sum(axis=0)
    )


def by_bayes_rule(noise, believed, threshold, count):
    """Equations 2 to 4 as they are printed."""
    rng, belief, steps = np.random.default_rng(1), np.full(count, 0.5), np.zeros(count)
    while (going := np.maximum(belief, 1 - belief) < threshold).any():
        x = rng.normal(1, noise * 0.125**0.5, going.sum())
        right, wrong = (stats.norm.pdf(x, mean, believed * 0.125**0.5) for mean in (1, -1))
        belief[going] = (
            right * belief[going] / (right * belief[going] + wrong * (1 - belief[going]))
        )
        steps += going
    return belief > 0.5, 0.125 * steps


@pytest.mark.parametrize(
    ("threshold", "accuracy", "time_s"), [(0.9, 0.812, 0.893), (0.7, 0.681, 0.291)]
)
def test_the_observer_matches_an_independent_calculation(threshold, accuracy, time_s):
    assert ours(11, 8, threshold) == pytest.approx((accuracy, time_s), abs=0.003)
    assert np.mean(by_bayes_rule(11, 8, threshold, 200_000), axis=1) == pytest.approx(
        (accuracy, time_s), abs=0.005
    )


def test_with_smaller_steps_it_approaches_the_ddm():
    v, s, bound = Observer(11, 8).as_ddm(0.9).values()
    assert (v, s, bound) == pytest.approx((2, 2.75, np.log(9)))
    closed = np.array(
        [1 / (1 + np.exp(-2 * v * bound / s**2)), bound / v * np.tanh(v * bound / s**2)]
    )
    errors = []
    for step_s in (0.125, 0.01, 0.0003):
        believed = (2 / v) ** 0.5 / step_s
        errors.append(
            np.abs(ours(s * step_s * believed**2 / 2, believed, 0.9, step_s, 1500) / closed - 1)
        )
    assert (np.diff(errors, axis=0) < 0).all() and errors[-1].max() < 0.035


def test_the_objective_on_a_worked_example():
    counts = np.zeros((1, 2, 2, 9), int)  # two runs of 100 trials
    counts[0, :, 1, 4], counts[0, :, 0, 8] = [80, 70], [20, 30]
    observed = Observed(100, 0.8, np.array([[1.3] * 7, [0.8] * 7]))
    # Accuracy is off by 0.05 with a variance of 0.005; each quantile by 0.1 s, with the floor.
    found = Predicted.of(counts).log_likelihood(observed, np.array([0.2]))
    assert found[0] == pytest.approx(-0.5 - 14 * 0.01 * 12 / 0.125**2)


def test_lattice_quantiles_are_numpys():
    steps = np.random.default_rng(0).integers(1, 30, 57)
    counts = np.tile(np.bincount(steps), (1, 2, 2, 1))
    assert Predicted.of(counts).quantiles_s[0, 1] == pytest.approx(
        np.quantile(0.125 * steps, QUANTILES)
    )


def test_the_metalearner_adds_up_the_changes_and_is_clipped():
    table = pd.DataFrame(
        {"participant": list("aaab"), "coherence": 0.1, "correct": 1, "rt_s": [1, 3, 3, 1]}
    )
    history = History(Timeline.of(table))
    changes = summed_changes(history, history.rt_s)
    assert thresholds(changes, np.array([0.2]), 0.9)[:, 0] == pytest.approx([0.9, 0.7, 0.999, 0.9])


@pytest.mark.parametrize(
    "truth", [(11, 8, 0.25), (5, 4.5, 0.4), (100, 25, 0.3)], ids=["paper", "keen", "off the grid"]
)
def test_the_grid_search_recovers_the_observer(truth):
    correct, time_s = by_bayes_rule(*truth[:2], 0.9, 5474)
    observed = Observed.of(time_s + truth[2], correct)
    shortlist, on_edge = search(observed, None, 0.9, seed=0)
    found = best_of(shortlist, np.zeros(5474), 0.9, observed, seed=0)
    assert found[:2] == pytest.approx(truth[:2], rel=0.12 if truth[0] < 50 else 0.3) and not on_edge
    assert found.non_decision_s == pytest.approx(truth[2], abs=0.06)


def test_the_tables_charge_three_and_four_parameters_and_are_the_same_on_one_core(monkeypatch):
    trials = simulate_trials("experiment2", 6)
    result = paper_fit(trials, seed=3)
    table = result.comparison
    assert table["block"].tolist() == np.repeat(["all", "1", "2", "3", "4"], 2).tolist()
    assert table["n_trials"].tolist() == [966] * 2 + [240] * 8
    assert (table["bic"] - table["aic"])[:2].tolist() == pytest.approx(
        (np.log(966) - 2) * np.array([3, 4])
    )
    assert table["delta_bic"][2] == table["bic"][2] - table["bic"][3]
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert joblib.cpu_count() == 1
    pd.testing.assert_frame_equal(paper_fit(trials, seed=3).shuffled, result.shuffled)


def test_too_few_errors_is_said_plainly():
    with pytest.raises(Unsupported, match="too few errors for seven RT quantiles: 0"):
        paper_fit(simulate_trials("experiment1", 2).assign(correct=1))

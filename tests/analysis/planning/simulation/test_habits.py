"""Each habit leaves the mark on the data that its description promises."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from analysis import Habits, simulate_trials

INSTANT = {"bound": 0.02}
"""Such a bound is reached at once, so that an RT is its non-decision time."""
NO_DRIFT = {"drift_per_coherence": 0.0}
"""The mean decision time is then the bound squared, and the start is the chance of `right`."""


def study(parameters, count=150, condition="experiment1", effects=None, **habits):
    usual = {"drift_per_coherence": 3.0, "bound": 1.0, "non_decision_s": 0.3}
    people = pd.DataFrame(usual | parameters, index=range(count))
    trials = simulate_trials(condition, people, habits=Habits(**habits), effects=effects)
    before = trials.groupby("participant")[["coherence", "correct", "response", "rt_s", "points"]]
    trials = trials.join(before.shift().add_prefix("last_")).dropna(subset="last_coherence")
    return trials.assign(repeats=trials["response"] == trials["last_response"])


def bounds(trials, by):
    """With no drift."""
    return np.sqrt(trials.groupby(by)["rt_s"].mean() - 0.3)


def drifts(trials, by):
    """With a bound of 1."""
    return logit(trials.groupby(by)["correct"].mean()) / 2


def test_down_ramp_delay():
    rt_s = study(INSTANT, 5, down_ramp_delay_s=0.04).groupby("ramp")["rt_s"].mean()
    assert rt_s["down"] - rt_s["up"] == pytest.approx(0.04, abs=0.001)


def test_delay_after_hard():
    rt_s = study(INSTANT, 5, delay_after_hard_s=0.02).groupby("last_coherence")["rt_s"].mean()
    assert rt_s.tolist() == pytest.approx([0.32, 0.31, 0.3, 0.29, 0.28], abs=0.001)


def test_rt_carry_over():
    trials = study(INSTANT, 50, rt_carry_over=0.3, non_decision_range_s=0.2)
    assert trials["rt_s"].corr(trials["last_rt_s"]) == pytest.approx(0.3, abs=0.03)


def test_non_decision_range():
    rt_s = study(INSTANT, 10, non_decision_range_s=0.2)["rt_s"]
    assert [rt_s.min(), rt_s.max()] == pytest.approx([0.2, 0.4], abs=0.003)


def test_wander_has_its_sd_and_its_memory():
    trials = study(INSTANT, 300, wander_non_decision=0.2)
    now, before = np.log(trials["rt_s"]), np.log(trials["last_rt_s"])
    assert now.std() == pytest.approx(0.2, rel=0.06)
    assert now.corr(before) == pytest.approx(0.97, abs=0.005)


def test_lean_after_easy():
    repeats = study(NO_DRIFT, lean_after_easy=0.15).groupby("last_coherence")["repeats"].mean()
    assert repeats[[0.1, 0.4]].tolist() == pytest.approx([0.5, 0.65], abs=0.025)


def test_choice_lean():
    assert study(NO_DRIFT, choice_lean=-0.1)["repeats"].mean() == pytest.approx(0.4, abs=0.01)


def test_a_drift_towards_the_last_response():
    trials = study(NO_DRIFT, effects={"previous:drift_bias": 1.0})
    pulls = logit(trials.groupby("last_coherence")["repeats"].mean()) / 2
    assert pulls[[0.1, 0.4]].tolist() == pytest.approx([0.5, -0.5], abs=0.06)


def test_guesses_after_hard():
    trials = study({}, guesses_after_hard=0.08)
    fast = (trials["rt_s"] < 0.3).groupby(trials["last_coherence"]).mean()
    assert fast[[0.1, 0.25, 0.4]].tolist() == pytest.approx([0.08, 0.04, 0], abs=0.012)


def test_lapses_are_guesses_at_a_uniform_time():
    trials = study({"drift_per_coherence": 250}, 50, lapse_rate=0.2)
    assert trials["correct"].mean() == pytest.approx(0.9, abs=0.01)
    assert (trials["rt_s"] > 2.5).mean() == pytest.approx(0.1, abs=0.01)


def test_post_error_slowing():
    bound = bounds(study(NO_DRIFT, post_error=0.2), "last_correct")
    assert bound.tolist() == pytest.approx([np.exp(0.2), 1], rel=0.015)


def test_practice():
    trials = study(NO_DRIFT, 600, practice=0.4)
    bound = bounds(trials, (trials["trial"] + 1) // 4 * 4)
    assert bound[[4, 40, 160]].tolist() == pytest.approx(np.exp([0.375, 0.15, 0.01]), rel=0.03)


def test_the_bound_grows_with_each_doubling_of_the_stake():
    trials = study(NO_DRIFT, 300, stake=0.3).query("correct == 1")
    bound = bounds(trials, "points")
    assert bound[[10, 20]].tolist() == pytest.approx([1, 1.3], rel=0.03)


def test_predicting_follows_the_level_that_is_due_and_not_a_surprise(design):
    probe = design("schedule: {surprises: {share: 0.5}}")
    trials = study(NO_DRIFT, 300, probe, predicting=0.1).query("surprise == 1")
    bound = bounds(trials, "expected_coherence")
    assert bound[0.1] / bound[0.4] == pytest.approx(1.1 / 0.9, rel=0.03)


def test_ramp_gain():
    trials = study({}, 600, ramp_gain=0.15).query("coherence == 0.25")
    assert drifts(trials, "ramp")[["up", "down"]].tolist() == pytest.approx(
        [0.8625, 0.6375], abs=0.03
    )


def test_gain_after_hard():
    trials = study({}, 600, gain_after_hard=0.3).query("coherence == 0.25")
    assert drifts(trials, "last_coherence").tolist() == pytest.approx([0.8625, 0.6375], abs=0.03)


def test_carry_over_and_a_drift_that_is_not_linear():
    trials = study({}, 600, carry_over=0.5, drift_exponent=2).query("coherence == 0.25")
    felt = np.array([0.2125, 0.2875])
    assert drifts(trials, "last_coherence").tolist() == pytest.approx(3 * felt**2 / 0.25, abs=0.03)


def test_drift_variability_makes_errors_slow_and_start_variability_fast():
    def slowing_s(**habits):
        rt_s = study({}, **habits).query("coherence == 0.325").groupby("correct")["rt_s"].mean()
        return rt_s[0] - rt_s[1]

    assert slowing_s(drift_sd=1) > 0.1
    assert slowing_s(start_range=0.8) < -0.1


def test_patient_people_keep_their_boosts_for_the_hardest_levels():
    trials = simulate_trials("experiment2", 10, habits=Habits(patient_share=1))
    assert set(trials["coherence"][trials["boosted"]]) == {0.1, 0.175}


def test_the_others_spend_them_at_once():
    trials = simulate_trials("experiment2", 10, habits=Habits(patient_share=0))
    assert trials["boosted"].tolist() == (trials["boosts_held"] > 0).tolist()

"""The extended model, on people from a random walk that shares no code with the fits."""

import numpy as np
import pandas as pd
import pytest

import analysis
from analysis import Model
from analysis.inference.comparison import comparison_table
from analysis.inference.extension import extend
from analysis.inference.outliers import far_from_others
from benchmarks.validity.walkers import Change
from tests.analysis.inference.test_control import cued_study, effect_of_cue
from tests.support.factorial import factorial_study


def kept(extension):
    return {each.parameter.name for each in extension.kept}


@pytest.mark.parametrize(
    ("name", "true", "tolerance"),
    [
        ("drift_sd", 1.2, 0.25),
        ("non_decision_range_s", 0.3, 0.05),
        ("collapse_per_s", 0.4, 0.08),
        ("start_range", 0.7, 0.1),
        ("drift_exponent", 0.6, 0.08),
    ],
)
def test_what_people_have_is_added_and_nothing_else(name, true, tolerance):
    extension = extend(analysis.fit(cued_study(lapse_rate=0.02, **{name: true})))
    assert kept(extension) - {"lapses"} == {name}
    assert extension.fit.table[name].tolist() == pytest.approx([true] * 34, abs=tolerance)
    assert not extension.fit.check()["misfit"].any()


def test_many_lapses_are_fitted():
    extension = extend(analysis.fit(cued_study(lapse_rate=0.1)))
    odds = extension.fit.table["lapses"][0]
    assert odds / (1 + odds) == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_a_true_model_gets_no_addition(seed):
    assert extend(analysis.fit(factorial_study(seed=seed))).fit is None


def test_it_is_the_maximum_of_a_model_that_anyone_can_fit():
    trials = cued_study(12, drift_sd=1.2, non_decision_range_s=0.3)
    found = extend(analysis.fit(trials)).fit
    afresh = analysis.fit(trials, found.problem.model)
    assert found.log_likelihoods.sum() == pytest.approx(afresh.log_likelihoods.sum(), abs=0.1)


def test_people_with_many_trials_have_their_own_values():
    trials = factorial_study(participants=2, trials=2500, collapse_per_s=0.4)
    collapses = extend(analysis.fit(trials)).fit.table["collapse_per_s"]
    assert collapses.nunique() == 2
    assert collapses.tolist() == pytest.approx([0.4, 0.4], abs=0.08)


def test_the_effect_that_was_found_takes_the_place_of_the_one_that_was_typed():
    trials = cued_study(when_cued=Change(non_decision_s=0.06))
    base = analysis.fit(trials, Model("m", bound="cue"))
    found = extend(base, [analysis.effect_test(trials, "cue").effects]).fit
    assert effect_of_cue(base, "bound").estimate > 0.05
    assert effect_of_cue(found, "bound").estimate == pytest.approx(0, abs=0.025)
    assert effect_of_cue(found, "non_decision_s").estimate == pytest.approx(0.06, abs=0.015)


def test_it_changes_no_row_of_the_comparison():
    trials = cued_study(12, drift_sd=1.5)
    fits = [analysis.fit(trials, name) for name in ("simple", "trend")]
    table = comparison_table(fits, extended=extend(fits[0]).fit)
    assert table[:2].to_dict() == comparison_table(fits).to_dict()
    assert table["delta_bic"].iloc[-1] < -6


def test_ordinary_estimates_are_almost_never_called_far():
    studies = np.random.default_rng(0).normal(size=(1000, 12))
    nobody = np.zeros(12, bool)
    assert sum(far_from_others(np.ones((12, 1)), each, nobody).any() for each in studies) <= 4


def test_two_doubtful_fits_do_not_hide_one_another():
    values = np.r_[np.linspace(-1, 1, 17), 6, 6]
    assert far_from_others(np.ones((19, 1)), values, values > 5).tolist() == (values > 5).tolist()


def test_an_effect_that_the_model_has_under_another_name_is_not_added():
    trials = cued_study(12, when_cued=Change(log_bound=-0.4))
    trials["haste"] = np.where(trials["cue"].astype(bool), "high", "low")
    base = analysis.fit(trials, Model("m", bound="haste"))
    test = analysis.effect_test(trials, "cue")
    assert "bound" in set(test.attribution.query("found == 1")["parameter"])
    assert "bound" not in {each.parameter.name for each in extend(base, [test.effects]).tried}


def test_a_race_is_given_wrong_accumulators_that_slow_down_as_the_coherence_rises():
    rng = np.random.default_rng(0)
    count = 4000
    coherence = rng.choice([0.1, 0.2, 0.4], count)
    drifts = 1.5 + coherence * np.array([[3], [-2]])  # the correct answer's, and the other's
    times_s = rng.wald(1.5 / drifts, 1.5**2)
    trials = pd.DataFrame(
        {
            "participant": np.arange(count) % 10,
            "coherence": coherence,
            "correct": times_s.argmin(axis=0) == 0,
            "rt_s": 0.3 + times_s.min(axis=0),
        }
    )
    extension = extend(analysis.fit(trials, Model("race", family="racing_diffusion")))
    effects = extension.fit.effects().set_index(["parameter", "term"])["estimate"]
    assert effects["drift", "coherence"] == pytest.approx(-2, abs=0.6)
    assert effects["drift", "match:coherence"] == pytest.approx(5, abs=0.5)

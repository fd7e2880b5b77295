"""What a cue did, in people from a random walk that shares no code with the fit."""

from math import log

import numpy as np
import pandas as pd
import pytest

from analysis import MODELS, Unsupported
from analysis.inference.attribution import NOISE, PARAMETERS
from analysis.inference.effect_test import Effects
from analysis.inference.jackknife import _missing_information
from analysis.planning.simulation.scenario import chosen_model, drawn_scenario
from analysis.planning.simulation.simulate import study_table
from analysis.trials.timeline import Timeline
from benchmarks.validity import dealt
from benchmarks.validity.effects import FULL, PLAIN
from benchmarks.validity.studies import deadline, groups, halves, simulate
from benchmarks.validity.walkers import Change
from rdm_task.design import as_condition

CUE = "cue[T.True]"


def trials_of(people=FULL, order=halves, participants=60, **change):
    truth = people._replace(when_cued=Change(**change))
    return simulate(truth, order, np.random.default_rng(1), participants)


def effects_of(trials, formula="cue"):
    return Effects.of(Timeline.of(trials), formula, MODELS["simple"])


def found(effects, term=CUE):
    return [name for name in PARAMETERS if effects.attribution.found(term, name)]


@pytest.mark.parametrize(
    ("change", "parameter", "size"),
    [
        ({"log_bound": -0.3}, "bound", -0.3),
        ({"non_decision_s": 0.04}, "non_decision_s", 0.04),
        ({"drift_bias": 0.5}, "drift_bias", 0.5),
        ({"start": 0.1}, "start", 0.1),
        ({"log_gain": log(0.7)}, "drift", -0.35),
    ],
)
def test_only_the_parameter_that_moved_is_found_and_at_its_size(change, parameter, size):
    effects = effects_of(trials_of(**change))
    assert found(effects) == [parameter]
    assert effects.effect(CUE, parameter).value == pytest.approx(size, rel=0.25)


def test_a_longer_non_decision_time_does_not_turn_the_sign_of_a_lower_bound():
    effects = effects_of(trials_of(log_bound=-0.05, non_decision_s=0.08, participants=150))
    assert effects.effect(CUE, "bound").value == pytest.approx(-0.05, abs=0.03)


@pytest.mark.parametrize(
    ("people", "change", "mimic"),
    [(PLAIN, {"drift_sd": 1.0}, "drift_sd"), (FULL, {"log_noise": log(0.8)}, NOISE)],
)
def test_a_change_in_variability_is_a_candidate_and_no_claim(people, change, mimic):
    effects = effects_of(trials_of(people, **change))
    assert found(effects) == []
    assert mimic in effects.attribution.candidates(CUE)


def test_a_group_is_tested_against_the_differences_between_people():
    effects = effects_of(trials_of(order=groups, log_bound=-0.3))
    bound = effects.effect(CUE, "bound")
    assert found(effects) == ["bound"]
    assert bound.low < -0.3 < bound.high
    # People's log bounds have an SD of 0.17, and 30 in each group cannot show more than this.
    assert bound.high - bound.low > 2 * 1.96 * 0.17 * np.sqrt(2 / 30)


def test_the_effect_of_a_number_is_for_one_unit_of_it():
    trials = trials_of(log_bound=-0.3)
    effects = effects_of(trials.assign(dose=100 + 50.0 * trials["cue"].astype(bool)), "dose")
    assert effects.effect("dose", "bound").value == pytest.approx(-0.3 / 50, rel=0.15)


def test_a_column_that_only_goes_with_the_cause_gets_none_of_its_effect():
    trials = trials_of(log_bound=-0.3)
    flipped = np.random.default_rng(2).random(len(trials)) < 0.2
    trials["other"] = pd.Categorical(trials["cue"].astype(bool) ^ flipped)
    effects = effects_of(trials, "cue + other")
    assert found(effects) == ["bound"]
    assert found(effects, "other[T.True]") == []


def test_one_person_is_tested_across_runs_of_their_trials():
    trials = trials_of(participants=20, people=FULL._replace(between_people=0), log_bound=-0.3)
    effects = effects_of(trials.assign(participant="only", trial=np.arange(1, len(trials) + 1)))
    assert not effects.is_of_population
    assert found(effects) == ["bound"]
    assert effects.effect(CUE, "bound").value == pytest.approx(-0.3, abs=0.08)


def test_one_participant_with_a_huge_effect_decides_nothing():
    odd = trials_of(participants=1, log_bound=-1.0, non_decision_s=0.3).assign(participant="odd")
    assert found(effects_of(pd.concat([trials_of(participants=20), odd]))) == []


def test_without_sides_or_coherence_the_biases_are_not_estimated():
    trials = trials_of(log_bound=-0.3).drop(columns=["response", "direction", "coherence"])
    effects = effects_of(trials)
    assert "bound" in found(effects)
    assert np.isnan(effects.effect(CUE, "start").value)


def test_a_deadline_that_only_cuts_off_cued_trials_moves_nothing():
    trials = trials_of(order=deadline)
    assert trials["rt_s"].isna().mean() > 0.1
    assert found(effects_of(trials)) == []


def test_20_ms_added_to_real_rts_is_put_down_to_the_non_decision_time(public_data):
    trials = dealt.with_cue(dealt.forstmann2008(public_data), 0.02, np.random.default_rng(1))
    assert found(effects_of(trials)) == ["non_decision_s"]


@pytest.mark.parametrize(
    ("trials", "reason"),
    [
        (lambda: trials_of(participants=1), "192 trials"),
        (lambda: trials_of(order=groups, participants=4), "between participants"),
    ],
)
def test_too_little_data_says_what_is_needed(trials, reason):
    with pytest.raises(Unsupported, match=reason):
        effects_of(trials())


def test_a_start_does_not_pass_for_a_drift_bias_in_many_people_whose_caution_wanders():
    design = as_condition("prior-cue")
    rng = np.random.default_rng(2)  # one in which the drift bias is significant
    people = drawn_scenario(design, chosen_model(design, None), None, None).kind().draw(204, rng)
    effects = effects_of(study_table(design, people, rng, lean=True))
    assert effects.attribution.is_significant("cue[T.right]", "drift_bias")
    assert found(effects, "cue[T.right]") == ["start"]


def test_a_start_and_a_drift_bias_that_both_move_are_both_found():
    assert found(effects_of(trials_of(start=0.1, drift_bias=0.5))) == ["start", "drift_bias"]


def test_a_direction_with_less_than_no_information_does_not_stop_the_jackknife():
    outer = np.array([[1, 1.000001], [1.000001, 1]])
    missing = _missing_information(np.zeros((2, 2)), outer)
    assert missing == pytest.approx(0.4 * outer, abs=1e-5)

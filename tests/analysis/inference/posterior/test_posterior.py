from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis import (
    Habits,
    Model,
    ReadOptions,
    Unsupported,
    read_trials,
    sample_posterior,
    simulate_trials,
    simulate_wiener,
)
from analysis.inference.posterior.posterior import summarise
from rdm_task.common.errors import UserError


def means(posterior):
    return posterior.summary.set_index("parameter")["mean"]


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    typical = {"drift_per_coherence": 3, "bound": 1.25, "non_decision_s": 0.3}
    own = {name: value * rng.lognormal(0, 0.2, 16) for name, value in typical.items()}
    return pd.DataFrame(own).assign(gamma=-0.1)


@pytest.mark.parametrize("scale", [1, 6])
def test_the_population_is_recovered_and_a_large_drift_is_not_pulled(people, scale):
    trials = simulate_trials("experiment1", people, habits=Habits())
    posterior = sample_posterior(trials.assign(coherence=trials["coherence"] / scale))
    found, gain = means(posterior), scale * people["drift_per_coherence"].mean()
    assert posterior.summary["ess_bulk"].min() >= 1000
    assert found["drift_per_coherence"] == pytest.approx(gain, rel=0.08)
    assert found["bound"] == pytest.approx(people["bound"].median(), rel=0.08)
    assert found["bound_between"] == pytest.approx(people["bound"].std(), rel=0.35)
    assert found["gamma"] == pytest.approx(-0.1, abs=0.025)
    own_bounds = posterior.sample.variables["participant_bound"].mean(axis=(0, 1))
    assert np.corrcoef(own_bounds, people["bound"])[0, 1] > 0.85


@pytest.fixture(scope="module")
def cued_groups():
    """A cue lowers the log bound by 0.4, or by 0.1 in group b, whose RTs are also 80 ms longer."""
    rng, person = np.random.default_rng(1), np.repeat(np.arange(16), 300)
    in_b, speed = person % 2 == 1, rng.random(len(person)) < 0.5
    bound = np.exp(rng.normal(0, 0.1, 16)[person] - speed * np.where(in_b, 0.1, 0.4))
    non_decision_s = rng.normal(0.3, 0.02, 16)[person] + 0.08 * in_b
    rt_s, correct = simulate_wiener(1.5, bound, non_decision_s, seed=rng)
    columns = {"participant": person.astype(str), "rt_s": rt_s, "correct": correct.astype(float)}
    columns |= {"group": np.where(in_b, "b", "a"), "cue": np.where(speed, "speed", "care")}
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def cued_posterior(cued_groups):
    return sample_posterior(cued_groups, Model("cued", bound="cue * group", non_decision="group"))


@pytest.mark.parametrize(
    ("name", "truth", "leeway"),
    [
        ("bound:cue[T.speed]", -0.4, 0.06),
        ("bound:cue[T.speed]:group[T.b]", 0.3, 0.08),
        ("non_decision_s:group[T.b]", 0.08, 0.03),
    ],
)
def test_effects_within_and_between_people_are_recovered(cued_posterior, name, truth, leeway):
    assert means(cued_posterior)[name] == pytest.approx(truth, abs=leeway)


def test_loo_prefers_the_model_with_the_true_effect(cued_groups, cued_posterior):
    without = sample_posterior(cued_groups, Model("plain"), draws=400)
    gains = cued_posterior.loo.pointwise - without.loo.pointwise
    assert gains.sum() > 5 * np.sqrt(len(gains) * gains.var())


@pytest.mark.parametrize(
    ("extension", "options"),
    [
        ({"collapse_per_s": 0.4, "drift_sd": 0.8}, {"collapsing": True, "drift_variability": True}),
        ({"non_decision_range_s": 0.25}, {"non_decision_variability": True}),
    ],
)
def test_variabilities_and_a_collapse_are_recovered(extension, options):
    truth = {"drift": 2.0, "bound": 0.8, "non_decision_s": 0.35} | extension
    rt_s, correct = simulate_wiener(**truth | {"drift": np.full(1200, 2.0)}, seed=0)
    trials = pd.DataFrame({"participant": np.repeat(list("abcdefgh"), 150), "rt_s": rt_s})
    model = Model("extension", **options)
    posterior = sample_posterior(trials.assign(correct=correct.astype(float)), model, draws=400)
    found = posterior.summary.set_index("parameter").loc[list(truth)]
    assert ((found["mean"] - pd.Series(truth)).abs() < 3 * found["sd"]).all()
    assert (found["sd"] < 0.5 * pd.Series(truth)).all()


def test_a_seed_gives_the_same_draws_again(small_study):
    first, again = (sample_posterior(small_study, Model("m"), 7, 200).summary for _ in range(2))
    pd.testing.assert_frame_equal(first, again, check_exact=True)


def test_chains_that_disagree_give_no_result(small_posterior):
    points = small_posterior.sample.points
    apart = replace(points, sds=points.sds * np.arange(1, 5)[:, None, None])
    result = summarise(replace(small_posterior.sample, points=apart))
    assert not result.converged
    assert result.summary[["mean", "sd", "ci_low", "ci_high"]].isna().all(axis=None)


def test_one_participant_is_no_population(small_study):
    with pytest.raises(Unsupported, match="two participants"):
        sample_posterior(small_study[:60], Model("m"))


def test_too_few_draws_are_refused(small_study):
    with pytest.raises(UserError, match="at least 100"):
        sample_posterior(small_study, Model("m"), draws=3)


@pytest.fixture(scope="module")
def cavanagh(public_data):
    return read_trials(public_data / "cavanagh2011", ReadOptions(column={"correct": "response"}))


def test_cavanaghs_bound_is_half_of_the_a_in_hddms_tutorial(cavanagh):
    posterior = sample_posterior(cavanagh, Model("basic", lapse_rate=0.05))
    assert 2 * means(posterior)["bound"] == pytest.approx(1.975, abs=0.1)


def test_cavanaghs_drifts_are_those_of_hddms_tutorial(cavanagh):
    posterior = sample_posterior(cavanagh, Model("pairs", drift="0 + stim", lapse_rate=0.05))
    drifts = {s: posterior.sample.variables[f"drift:stim[{s}]"] for s in ("LL", "WL", "WW")}
    assert drifts["WL"].mean() == pytest.approx(0.7, abs=0.05)
    assert (drifts["WL"] > drifts["LL"]).mean() > 0.995
    assert (drifts["WW"] > drifts["LL"]).mean() == pytest.approx(0.36, abs=0.05)


def test_a_contrast_crosses_groups_and_averages_over_what_it_leaves_out(cued_posterior):
    draws = cued_posterior.sample.variables
    in_a, more_in_b = draws["bound:cue[T.speed]"], draws["bound:cue[T.speed]:group[T.b]"]
    contrasts = {
        "speed - care": in_a + more_in_b / 2,
        "speed, b - care, b - speed, a + care, a": more_in_b,
    }
    for cells, expected in contrasts.items():
        found = cued_posterior.contrast("bound", cells).set_index("scale")
        assert found.loc["log", "mean"] == pytest.approx(expected.mean())


def test_chains_leave_the_lesser_peak_that_forstmanns_fast_rts_make(public_data):
    """Participant 11 has a narrow peak at 0.262 s. Along a grid, the log posterior is over 20
    higher in a wide one, which lies under 0.2 s."""
    options = ReadOptions(column={"direction": "S", "response": "R"})
    trials = read_trials(public_data / "forstmann2008", options)
    some = trials[trials["participant"].isin(["1", "2", "3", "4", "7", "11"])]
    posterior = sample_posterior(some, "simple", draws=500)
    assert posterior.converged
    index = posterior.sample.problem.names.tolist().index("11")
    own = posterior.sample.variables["participant_non_decision_s"][..., index]
    assert (own.mean(axis=1) < 0.2).all()

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import Habits, Unsupported, adaptation_test, simulate_trials
from analysis.behaviour.inference import Estimate, p_of_larger, ratio_of
from analysis.effort.adaptation.conclusion import conclude
from analysis.effort.adaptation.effects import Effects
from analysis.trials.timeline import Timeline


def study(participants, condition="experiment1", **truth):
    return adaptation_test(simulate_trials(condition, participants, **truth))


@pytest.mark.parametrize(
    ("condition", "habits"),
    [
        (
            "experiment1",
            Habits(practice=0.4, wander_bound=0.15, wander_drift=0.3, wander_non_decision=0.2),
        ),
        ("experiment1", Habits(post_error=0.3, drift_exponent=1.4, lapse_rate=0.04)),
        ("experiment2", Habits(patient_share=1, post_error=0.2)),
    ],
)
def test_a_large_study_with_no_adaptation_gives_evidence_of_none(condition, habits):
    result = study(800, condition, habits=habits)
    assert result.verdict == "evidence of none"
    assert abs(result.overall["gamma"][0]) < 0.025
    if habits.practice:
        assert result.overall["ordinary_ci_low"][0] > 0.03
    post_error = result.rivals.set_index("account").loc["post_error", "estimate"]
    assert post_error == pytest.approx(habits.post_error, abs=0.04)


@pytest.mark.parametrize(
    ("model", "gamma", "behaviour"),
    [("hierarchical", 0.1, "less"), ("hierarchical", -0.1, "more"), ("trend", 0.1, "more")],
)
def test_adaptation_is_found_and_told_as_behaviour(model, gamma, behaviour):
    result = study(700, model=model, gamma=gamma)
    assert (
        result.verdict == "adapts"
        and f"{behaviour} cautious as trials got harder" in result.headline
    )
    assert result.overall.set_index("model").loc[model, "gamma"] == pytest.approx(gamma, abs=0.03)
    assert result.by_block.query("model == @model")["gamma"].tolist() == pytest.approx(
        [gamma] * 4, abs=0.08
    )


def test_the_stated_change_in_bound_is_the_true_one():
    trials = simulate_trials("experiment1", 700, gamma=0.1)
    by_person = np.log(trials["rt_s"]).groupby(trials["participant"])
    last_z = by_person.transform(lambda log_rt: ((log_rt - log_rt.mean()) / log_rt.std()).shift())
    phase = (trials["trial"] - 1) % 8
    true_percent = 10 * (last_z[phase > 4].mean() - last_z[phase.between(1, 3)].mean())
    row = adaptation_test(trials).overall.iloc[0]
    assert row.harder_percent * 0.1 / row.gamma == pytest.approx(true_percent, rel=0.25)


def test_carry_over_into_the_drift_is_not_called_adaptation():
    result = study(400, habits=Habits(carry_over=0.3))
    assert result.verdict == "ambiguous"
    assert result.rivals.set_index("account").loc["carry_over", "estimate"] == pytest.approx(
        0.3 * 3.06, abs=0.25
    )


def test_a_small_study_gives_no_evidence_and_does_not_claim_there_is_none():
    result = study(12)
    assert result.verdict == "no evidence" and "not evidence that it stays fixed" in result.headline


def test_p_values_are_uniform_when_nothing_adapts(design):
    condition, habits = design(), Habits(wander_bound=0.15, post_error=0.1)
    studies = (simulate_trials(condition, 20, seed=seed, habits=habits) for seed in range(150))
    p_values = [Effects.of(Timeline.of(trials)).gamma("hierarchical").p for trials in studies]
    assert stats.kstest(p_values, "uniform", nan_policy="omit").pvalue > 0.01


@pytest.mark.parametrize(
    ("schedule", "message"),
    [
        ("{kind: blocked, levels: [0.1, 0.2, 0.4], repeats: 50}", "blocked"),
        ("{levels: [0.1, 0.4], cycles: 80}", "cannot identify"),
    ],
)
def test_a_schedule_that_cannot_identify_gamma_says_so(design, schedule, message):
    with pytest.raises(Unsupported, match=message):
        study(20, design(f"schedule: {schedule}"), gamma=0.2)


def test_no_claim_is_made_without_trial_order_or_without_a_group():
    trials = simulate_trials("experiment1", 10, gamma=0.2)
    with pytest.raises(Unsupported, match="history"):
        adaptation_test(trials.assign(ordered=False))
    with pytest.raises(Unsupported, match="across participants"):
        adaptation_test(trials[:322])
    assert adaptation_test(trials.drop(columns="trial")).headline.startswith("If the rows are in")


def test_coherence_may_be_continuous(design):
    levels = np.random.default_rng(0).uniform(0, 0.5, 300).round(4).tolist()
    result = study(
        40, design(f"schedule: {{kind: explicit, coherences: {levels}, shuffle: true}}"), gamma=0.1
    )
    assert result.overall["gamma"][0] == pytest.approx(0.1, abs=0.05)


def test_the_correction_for_two_forms_matches_the_bivariate_t():
    inside = stats.multivariate_t([0, 0], [[1, -0.6], [-0.6, 1]], df=12, seed=0).cdf(
        [2.3] * 2, lower_limit=[-2.3] * 2, maxpts=200_000
    )
    assert p_of_larger(Estimate(t=2.3, df=12), -0.6) == pytest.approx(1 - inside, abs=2e-4)


def test_the_ends_of_fiellers_interval_are_where_the_t_test_gives_5_percent():
    top, bottom = np.random.default_rng(0).normal([[1], [3]], 1, (2, 15))
    for end in ratio_of(top, bottom)[1:3]:
        assert stats.ttest_1samp(top - end * bottom, 0).pvalue == pytest.approx(0.05)


@pytest.mark.parametrize("gamma", [0.2, -0.2])
def test_adaptation_is_not_mistaken_for_its_rivals(gamma):
    rivals = study(600, gamma=gamma).rivals.set_index("account")["estimate"]
    assert abs(rivals["post_error"]) < 0.015 and abs(rivals["carry_over"]) < 0.2


def test_where_both_forms_adapt_the_headline_quotes_the_better_measured_one():
    overall = pd.DataFrame(
        [("hierarchical", 0.2, 0.15, 0.25, 1e-5, 1, -8), ("trend", -1.2, -7, -0.6, 1e-6, 1, -12)],
        columns=["model", "gamma", "ci_low", "ci_high", "p_corrected", "adapts", "harder_percent"],
    )
    assert "8.0% lower" in conclude(overall, smallest=0.1)[1]

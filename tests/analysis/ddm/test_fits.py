from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize

import analysis
from analysis import MODELS, Model, fit_models, simulate_trials, wiener_log_density
from analysis.ddm.kernels.likelihood import evaluate
from analysis.ddm.problem import Problem
from analysis.planning.simulation.people import draw_people
from analysis.trials.timeline import Timeline

RICH = replace(MODELS["trend"], bias=True, drift_variability=True, drift_per_level=True)


def people(count, gamma=0.0, **truth):
    return draw_people(count, gamma, np.random.default_rng(0)).assign(**truth)


def log_likelihood(trials, k, bound, delay_s, gamma=0.0):
    """The hierarchical model, straight from its definition."""
    rt_s, log_rt = trials["rt_s"].to_numpy(), np.log(trials["rt_s"].to_numpy())
    bounds = bound * np.exp(gamma * np.r_[0, ((log_rt - log_rt.mean()) / log_rt.std())[:-1]])
    decided = wiener_log_density(
        rt_s, trials["correct"].to_numpy(), k * trials["coherence"].to_numpy(), bounds, delay_s
    )
    return np.log(0.98 * np.exp(decided) + 0.02 / (2 * rt_s.max())).sum()


@pytest.mark.parametrize("model", [MODELS["hierarchical"], RICH], ids=["plain", "rich"])
def test_gradients_match_finite_differences(design, model):
    trials = simulate_trials(design("timing: {deadline_s: 2.5}\nschedule: {cycles: 40}"), 1)
    problem, who = Problem.of(Timeline.of(trials), model), np.zeros(1, int)
    assert problem.data.missed.any()
    theta = problem.starts()[:, 3] + 0.03 * problem.free
    for index in np.flatnonzero(problem.free):
        step = 1e-6 * np.eye(theta.shape[1])[index]
        slope = (
            problem.evaluate(who, theta + step)[0] - problem.evaluate(who, theta - step)[0]
        ) / 2e-6
        assert problem.evaluate(who, theta)[1][0, index] == pytest.approx(
            slope[0], rel=1e-5, abs=1e-5
        )


@pytest.mark.parametrize(
    ("start", "spread", "deadline_s"),
    [(0.5, 0, np.nan), (0.3, 1.2, np.nan), (0.5, 0, 5), (0.6, 0.5, 1.0)],
)
def test_answers_lapses_and_missed_deadlines_add_up_to_one(start, spread, deadline_s):
    times_s = np.linspace(0, np.fmin(deadline_s, 60), 60_001)[1:]
    trials = pd.DataFrame(
        {
            "rt_s": np.r_[times_s, times_s, np.nan],
            "correct": np.r_[0 * times_s, 1 + 0 * times_s, np.nan],
        }
    )
    trials = trials.assign(participant="a", coherence=0.2, deadline_s=deadline_s)
    model = Model("m", lapse_rate=0.1, lapse_range_s=0.9, longest_rt_s=99)
    data = Problem.of(Timeline.of(trials), model).data
    each = np.arange(len(data.rt_s))
    thetas = np.tile([4, 0.1, 0.3, start, spread], (len(each), 1))
    chances = np.exp(
        evaluate(data._replace(edges=np.r_[each, len(each)]), each, thetas, not spread)[0]
    )
    answered = integrate.simpson(chances[:120_000].reshape(2, -1), x=times_s).sum()
    assert answered + chances[120_000:].sum() == pytest.approx(1, abs=2e-4)


@pytest.mark.parametrize("seed", range(6))
def test_the_global_optimum_is_found_despite_fast_guesses(seed):
    rng, trials = (
        np.random.default_rng(seed),
        simulate_trials("experiment1", 1, gamma=0.1, seed=seed),
    )
    trials.loc[rng.choice(161, 3 * seed + 1, replace=False), "rt_s"] = rng.uniform(
        0.03, 0.35, 3 * seed + 1
    )
    trials.loc[50, "rt_s"] = 19
    found = fit_models(trials, ["hierarchical"]).iloc[0]
    ours = found[["drift_per_coherence", "bound", "non_decision_s", "gamma"]]
    assert found.log_likelihood == pytest.approx(log_likelihood(trials, *ours))
    limits = [(-2, 10), (0.3, 3), (0, 1), (-0.6, 0.6)]
    best = optimize.differential_evolution(
        lambda x: -log_likelihood(trials, *x), limits, seed=0, tol=1e-5
    )
    assert found.log_likelihood >= -best.fun - 1e-4


def test_a_minute_long_rt_is_set_aside_and_counted():
    trials = simulate_trials("experiment1", 1)
    without = fit_models(trials.drop(index=80))
    trials.loc[80, "rt_s"] = 75
    found = fit_models(trials)
    assert found["n_set_aside"].tolist() == [1] * 3 and found["n_trials"].tolist() == [160] * 3
    assert found["log_likelihood"].tolist() == pytest.approx(without["log_likelihood"].tolist())


@pytest.mark.parametrize("name", ["hierarchical", "trend", "running"])
@pytest.mark.parametrize("gamma", [0.1, -0.1])
def test_parameters_are_recovered_with_honest_standard_errors(name, gamma):
    truth = people(100, gamma)
    found = fit_models(
        simulate_trials("experiment1", truth, name), [replace(MODELS[name], lapse_rate=0)]
    )
    for parameter in ("drift_per_coherence", "bound", "gamma"):
        errors = (found[parameter] - truth[parameter]) / found[f"{parameter}_se"]
        assert abs(errors.mean()) < 0.5 and 0.8 < errors.std() < 1.3, parameter


def test_bias_variability_and_a_drift_for_each_level_are_recovered(design):
    truth = people(8, 0.1, drift_per_coherence=4, start=0.6, drift_sd=1.0)
    trials = simulate_trials(
        design("schedule: {cycles: 400}\nscoring: {kind: none}"), truth, "trend"
    )
    found = fit_models(trials, [replace(RICH, lapse_rate=0)]).mean(numeric_only=True)
    assert found[["start", "drift_sd", "drift_0.1", "drift_0.4"]].tolist() == pytest.approx(
        [0.6, 1, 0.4, 1.6], rel=0.08
    )
    with pytest.raises(analysis.Unsupported, match="response"):
        fit_models(trials.drop(columns="response"), [RICH])


def test_the_filters_memory_is_recovered(design):
    model = replace(MODELS["filter"], memory=0.7)
    trials = simulate_trials(design("schedule: {cycles: 250}"), people(8, -0.3), model)
    found = fit_models(trials, ["filter"])
    assert found["memory"].mean() == pytest.approx(0.7, abs=0.05)
    assert 0.4 < found["memory"].std() / found["memory_se"].mean() < 2.5


def test_a_researchers_own_rule_is_simulated_and_fitted():
    def two_back(z, state):
        earlier = state[0].copy()
        state[0] = z
        return earlier

    model = Model("two_back", two_back)
    found = fit_models(
        simulate_trials("experiment1", 34, model, gamma=0.1), [model, "hierarchical"]
    )
    assert found.groupby("model")["gamma"].mean().tolist() == pytest.approx([0, 0.1], abs=0.025)


def test_missed_deadlines_do_not_bias_the_bound(design):
    truth = people(60)
    trials = simulate_trials(design("timing: {deadline_s: 2}"), truth)
    assert trials["rt_s"].isna().mean() > 0.2
    counted, dropped = (
        fit_models(t, ["simple"])["bound"] for t in (trials, trials.dropna(subset="rt_s"))
    )
    assert (counted / truth["bound"]).mean() == pytest.approx(1, abs=0.04)
    assert (dropped / truth["bound"]).mean() < 0.85


def test_a_parameter_on_its_limit_is_flagged_and_too_few_trials_are_not_fitted():
    trials = simulate_trials("experiment1", people(2, non_decision_s=0.0)).iloc[:170]
    trials["rt_s"] = trials["rt_s"] ** 2
    found = fit_models(trials, ["simple"])
    assert found[["participant", "at_limit"]].to_numpy().tolist() == [["sim001", "non_decision_s"]]
    assert np.isnan(found["non_decision_s_se"][0])


def test_thresholds_and_predictions_follow_the_fit():
    trials = simulate_trials("experiment1", 100, gamma=0.1)
    found, bounds = (
        fit_models(trials, ["hierarchical"]).iloc[0],
        analysis.fit_thresholds(trials)["bound"],
    )
    log_rt = np.log(trials["rt_s"][:161].to_numpy())
    assert bounds[0] == pytest.approx(found.bound)
    assert bounds[9] == pytest.approx(
        found.bound * np.exp(found.gamma * (log_rt[8] - log_rt.mean()) / log_rt.std())
    )
    table = analysis.fit_predictions(trials, "hierarchical").query("outcome == 'correct'")
    observed, predicted = (
        rows[["share", "rt_q50_s"]].to_numpy() for _, rows in table.groupby("source")
    )
    assert predicted == pytest.approx(observed, rel=0.08)

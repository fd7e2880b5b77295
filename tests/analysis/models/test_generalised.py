from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import integrate
from scipy.linalg import solve_banded
from scipy.special import ndtr

import analysis
from analysis import Habits, Model, first_passage_density, wiener_log_density
from analysis.cli import main
from analysis.models.choice import ModelChoice
from analysis.models.family import Coefficient
from analysis.models.generalised.family import GDDM
from analysis.models.likelihood import Likelihood, Responses
from analysis.models.model import FAMILIES, PARAMETERS
from analysis.trials.timeline import Timeline
from rdm_task.common.errors import UserError

TIMES_S = np.linspace(0.004, 2, 500)
BASIC = {"drift": 1.2, "bound": 1.1, "non_decision_s": 0.0}
WEIBULL = {"collapse_share": 0.7, "collapse_time_s": 0.6, "collapse_shape": 3}
PULSE = np.array([0.2, -0.3, 0.35, 0.3, *[np.inf, 0] * 4])
"""Coherence falls by 0.3 at 0.2 s, and comes back at 0.35 s."""

# A model's parameters, and the drift and the bound that they stand for.
COURSES = {
    "leak and decay": (
        {"leak_per_s": 3, "decay_per_s": 0.8, "start": 0.4},
        1.2,
        lambda t: 1.1 * np.exp(-0.8 * t),
    ),
    "urgency": ({"urgency_per_s": 2}, 1.2, lambda t: 1.1 / (1 + 2 * t)),
    "weibull": (WEIBULL, 1.2, lambda t: 1.1 * (0.3 + 0.7 * np.exp(-((t / 0.6) ** 3)))),
    "pulse": ({"segment_gain": 10}, lambda t: 1.2 - 3 * ((t >= 0.2) & (t < 0.35)), 1.1),
}


def in_time(function, time_s):
    return function(time_s) if callable(function) else function


def walked(drift, bound, start, leak, count, rng, step_s=0.001, last_s=3):
    """Each trial's side and time, by a plain random walk. `drift` may give one for each trial."""
    position = np.full(count, in_time(bound, 0) * (2 * start - 1.0))
    upper, time_s, going = np.zeros(count, bool), np.full(count, np.inf), np.arange(count)
    for now_s in np.arange(step_s / 2, last_s, step_s):
        mean = np.broadcast_to(in_time(drift, now_s), count)[going] - leak * position
        position += rng.normal(mean * step_s, step_s**0.5)
        # A walk overshoots by this much (Siegmund).
        ended = np.abs(position) > in_time(bound, now_s + step_s / 2) - 0.5826 * step_s**0.5
        upper[going[ended]] = position[ended] > 0
        time_s[going[ended]] = now_s
        going, position = going[~ended], position[~ended]
    return upper, time_s


def by_fokker_planck(drift, leak, n_cells, n_steps):
    """The lower and the upper density between bounds at ±1, every 0.01 s from 0.06 s to 1 s, by
    Crank and Nicolson. It begins at 0.01 s, from the normal density, before the drift changes."""
    x, width = np.linspace(-1, 1, n_cells + 1, retstep=True)
    x, step_s = x[1:-1], 0.01 / n_steps
    variance = -np.expm1(-0.02 * leak) / (2 * leak)
    mean = -drift(0) * np.expm1(-0.01 * leak) / leak
    p = np.exp(-((x - mean) ** 2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)
    found = []
    for step in range(99 * n_steps):
        flow = (drift(0.01 + (step + 0.5) * step_s) - leak * x) / (2 * width)
        bands = np.array([-flow, -3 / width**2 / 2 + 0 * x, flow]) + 0.5 / width**2
        p = 2 * solve_banded((1, 1), [[0], [1], [0]] - bands * step_s / 2, p) - p
        if (step + 1) % n_steps == 0:
            found.append([4 * p[0] - p[1], 4 * p[-1] - p[-2]])
    return np.transpose(found[4:]) / (4 * width)


def error(found, expected):
    return (np.abs(found - expected) / np.maximum(expected, 0.01)).max()


def likelihood_of(values, rt_s, choice, family=GDDM, deadline_s=np.inf):
    count = len(rt_s)
    responses = Responses(
        np.array([0, count]),
        rt_s=np.asarray(rt_s, float),
        choice=np.broadcast_to(choice, count),
        target=np.ones(count, int),
        n_alternatives=2,
        limit_s=np.full(count, deadline_s),
        lapse_rate=0,
        lapse_range_s=np.ones(1),
        changes=np.tile(PULSE[:, None], count) if "segment_gain" in values else None,
    )
    parameters = [family.by_name[name] for name in values]
    coefficients = tuple(map(Coefficient.level, parameters))
    at = np.array([[each.link.from_natural(values[each.name]) for each in parameters]], float)
    return Likelihood(family, responses, coefficients, np.ones((len(values), count))), at


def fitted_densities(values, times_s=TIMES_S):
    """The lower and the upper density, as a fit has them."""
    both = (likelihood_of(values, times_s, side) for side in (0, 1))
    return np.exp([likelihood.by_trial(at).log_likelihood for likelihood, at in both])


@pytest.mark.parametrize(
    ("drift", "bound", "start", "collapse"),
    [(1, 1, 0.5, 0), (8, 0.7, 0.3, 0), (-1, 0.25, 0.1, 0), (40, 1.5, 0.5, 0), (1, 1.2, 0.4, 0.9)],
)
def test_straight_bounds_give_the_closed_form(drift, bound, start, collapse):
    given = {"start": start, "collapse_per_s": collapse}
    expected = np.exp(wiener_log_density(TIMES_S, [[1], [0]], drift, bound, **given))
    found = first_passage_density(TIMES_S, drift, lambda t: bound - collapse * t, start)
    assert error(np.array(found), expected) < 1e-4


def test_a_leak_with_a_drift_that_jumps_gives_the_fokker_planck_equations_density():
    def drift(time_s):
        return np.where((time_s > 0.205) & (time_s < 0.355), -2.0, 1.5)

    coarse, fine = (by_fokker_planck(drift, 2, 200 * scale, 20 * scale) for scale in (1, 2))
    upper, lower = first_passage_density(np.arange(6, 101) / 100, drift, 1, leak_per_s=2)
    assert error(np.array([lower, upper]), (4 * fine - coarse) / 3) < 1e-3


@pytest.mark.parametrize(("values", "drift", "bound"), COURSES.values(), ids=COURSES)
def test_each_density_and_the_simulator_agree_with_a_fine_walk(values, drift, bound):
    rng, count = np.random.default_rng(0), 20_000
    start, leak = values.get("start", 0.5), values.get("leak_per_s", 0)
    times_s = np.arange(0.001, 1.2, 0.002)
    densities = np.array(first_passage_density(times_s, drift, bound, start, leak))[::-1]
    is_far_from_jumps = np.abs(times_s[:, None] - [0.2, 0.35]).min(axis=1) > 0.02
    in_fits = fitted_densities(BASIC | values, times_s)
    assert error(in_fits[:, is_far_from_jumps], densities[:, is_far_from_jumps]) < 5e-3

    likelihood, at = likelihood_of(BASIC | values, np.ones(count), 0)
    time_s, choice = likelihood.simulate(rng, likelihood.values(at), np.arange(count), 0)
    expected = densities.reshape(2, 12, 50).sum(axis=2).cumsum(axis=1) * 0.002
    for sides, ends_s in (
        walked(drift, bound, start, leak, count, rng, last_s=1.2),
        (choice, time_s),
    ):
        counts, *_ = np.histogram2d(sides, ends_s, (range(3), np.linspace(0, 1.2, 13)))
        assert counts.cumsum(axis=1) / count == pytest.approx(expected, abs=0.011)


def test_the_variabilities_give_the_full_diffusion_model():
    full = BASIC | {"non_decision_s": 0.3, "start": 0.45, "drift_sd": 1.2, "collapse_per_s": 0.3}
    full |= {"start_range": 0.3, "non_decision_range_s": 0.2}
    expected = np.exp(wiener_log_density(TIMES_S, [[0], [1]], **full))
    assert error(fitted_densities(full), expected) < 2e-3


@pytest.mark.parametrize("range_s", [{}, {"non_decision_range_s": 0.2}])
def test_a_miss_has_the_chance_that_is_left_at_the_deadline(range_s):
    values = BASIC | {"non_decision_s": 0.3, "leak_per_s": 2, "urgency_per_s": 1} | range_s
    times_s = np.linspace(0, 1.1, 441)
    left = 1 - integrate.simpson(fitted_densities(values, times_s).sum(axis=0), x=times_s)
    likelihood, at = likelihood_of(values, [np.nan], 0, deadline_s=1.1)
    assert np.exp(likelihood.by_trial(at).log_likelihood) == pytest.approx(left, abs=3e-4)


def test_the_gradient_is_the_slope_and_wild_values_give_no_nan():
    values = BASIC | WEIBULL | {"non_decision_s": 0.2, "leak_per_s": 1, "segment_gain": 4}
    values |= {"start": 0.45, "non_decision_range_s": 0.1}
    rt_s = [*np.linspace(0.4, 1.2, 20), np.nan]
    likelihood, at = likelihood_of(values, rt_s, np.arange(21) % 2, deadline_s=1.0)
    # The density has a cusp at each jump of the drift, so times are moved by less.
    steps = np.array([1e-6 if name.startswith("non_decision") else 1e-3 for name in values])
    cases, moves = np.zeros(len(values), int), np.diag(steps)
    above, below = (likelihood.evaluate(cases, at + sign * moves)[0] for sign in (1, -1))
    gradient = likelihood.evaluate(cases[:1], at)[1][0]
    assert gradient == pytest.approx((above - below) / (2 * steps), rel=0.02, abs=0.05)

    wild = np.random.default_rng(0).normal(at, 3, (40, len(values)))
    assert all(np.isfinite(each).all() for each in likelihood.evaluate(np.zeros(40, int), wild))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((1, lambda t: np.where(t < 0.5, 1, 0.5)), "The bound jumps at 0.5 s"),
        ((lambda t: np.where(t < 1, 1, np.nan), 1), "The drift is not a finite number at 1 s"),
        ((1, -1), "must start above 0"),
        ((1, 1, 1.5), "start must lie between"),
    ],
)
def test_what_has_no_density_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        first_passage_density(TIMES_S, *arguments)


def trials_of(drift, bound, leak, count):
    """`drift` takes the time and the coherence. The non-decision time is 0.3 s."""
    rng = np.random.default_rng(1)
    coherence = rng.choice([0.1, 0.3], count)
    correct, time_s = walked(lambda t: drift(t, coherence), bound, 0.5, leak, count, rng, 0.002, 9)
    columns = {"coherence": coherence, "correct": correct, "rt_s": time_s + 0.3}
    return pd.DataFrame({"participant": "walker", **columns})


def assert_recovered(fitted, truth):
    row = fitted.table.iloc[0]
    for name, value in truth.items():
        assert abs(row[name] - value) < 3 * row[f"{name}_se"] < value, name


def test_a_leak_and_an_exponential_collapse_are_recovered():
    trials = trials_of(lambda t, coherence: 10 * coherence, lambda t: np.exp(-0.6 * t), 4, 4000)
    model = Model("m", leak=True, exponential_collapse=True, lapse_rate=0.001)
    truth = {"drift_per_coherence": 10, "bound": 1, "leak_per_s": 4, "decay_per_s": 0.6}
    assert_recovered(analysis.fit(trials, model), truth)


def test_a_setting_that_needs_the_general_family_chooses_it_or_is_refused():
    assert Model("m", fixed={"leak_per_s": 5}).family == "gddm"
    with pytest.raises(UserError, match="The family lba has no leak"):
        Model("m", family="lba", leak=True)


@pytest.mark.usefixtures("blank_figures")
def test_the_commands_simulate_and_report_a_collapsing_bound(tmp_path, command):
    data, out = tmp_path / "data", tmp_path / "out"
    simulate = ["simulate", "experiment1", "--participants", 3, "--out", data, "--tidy"]
    assert command(main, *simulate, "--urgency", "--fixed", "urgency_per_s=1.5")[0] == 0
    report = ["report", data, "--out", out, "--min-accuracy", 0, "--only", "fits"]
    assert command(main, *report, "--urgency")[0] == 0
    assert 0.4 < pd.read_csv(out / "tables/fits.csv")["urgency_per_s"].median() < 6
    assert "integral equation" in (out / "report.html").read_text()


def with_pulses(trials, size):
    trials["coherence_course"] = [
        f"0s={own} 0.1s={own + added:g} 0.3s={own}" if added else None
        for own, added in zip(trials["coherence"], size, strict=True)
    ]
    return trials


def test_a_pulses_effect_is_recovered_with_no_option():
    size = np.resize([0.3, -0.3, 0], 1500)

    def drift(time_s, coherence):
        return 4 * coherence + 10 * size * (0.1 <= time_s < 0.3)

    trials = with_pulses(trials_of(drift, 1, 0, len(size)), size)
    fitted = analysis.fit(trials)
    assert_recovered(fitted, {"drift_per_coherence": 4, "segment_gain": 10, "non_decision_s": 0.3})
    # Two errors from the maximum, the log likelihood is about 2 lower, whatever its cusps.
    two_errors = 2 * fitted.covariances[0, 2] / fitted.standard_errors[0, 2]
    around = fitted.estimates + np.outer([0, -1, 1], two_errors)
    at_maximum, *sides = fitted.problem.likelihood.evaluate(np.zeros(3, int), around)[0]
    assert 1 < at_maximum - np.mean(sides) < 4
    with pytest.raises(analysis.Unsupported, match="steady drift does not apply"):
        analysis.fit(trials, Model("m", family="lba"))


def test_the_default_model_finds_both_gains_of_people_whose_drift_varies():
    size = np.resize([0.3, -0.3, 0], 3000)
    own_drift = np.random.default_rng(1).normal(0, 1, len(size))

    def drift(time_s, coherence):
        return 4 * coherence + own_drift + 10 * size * (0.1 <= time_s < 0.3)

    trials = with_pulses(trials_of(drift, 1, 0, len(size)), size)
    truth = {"drift_per_coherence": 4, "segment_gain": 10, "drift_sd": 1}
    (default,) = ModelChoice().for_data(Timeline.of(trials))
    assert_recovered(analysis.fit(trials, default), truth)


def test_simulated_people_feel_the_pulse():
    people = pd.DataFrame([{"drift_per_coherence": 15, "bound": 0.8, "non_decision_s": 0.3}] * 4)
    accuracy = analysis.simulate_trials("motion-pulse", people).groupby("pulse")["correct"].mean()
    assert accuracy["against"] + 0.1 < accuracy["with"]


@pytest.fixture
def own_families():
    before = dict(FAMILIES), dict(PARAMETERS)
    yield
    for registry, entries in zip((FAMILIES, PARAMETERS), before, strict=True):
        registry.clear()
        registry.update(entries)


def test_a_users_drift_that_jumps_is_recovered_whichever_side_is_correct(own_families):
    def late(t, drift, extra):
        return drift + extra * (t > 0.3)

    analysis.add_diffusion("late", drift=late, parameters={"extra": (-5, 0, 5)})
    trials = trials_of(lambda t, coherence: 4 * coherence + 1.5 * (t > 0.3), 1, 0, 1000)
    is_right = np.arange(len(trials)) % 2 == 0
    trials["direction"] = np.where(is_right, "right", "left")
    trials["response"] = np.where(is_right == trials["correct"], "right", "left")
    fitted = analysis.fit(trials, Model("m", family="late", fixed={"start": 0.5}))
    assert_recovered(fitted, {"drift_per_coherence": 4, "extra": 1.5, "bound": 1})


def test_mistakes_in_a_users_functions_are_named(own_families):
    def failing(t, bound):
        return bound if bound < 1.2 else 1 / 0

    with pytest.raises(UserError, match="takes 'rate', which is no parameter"):
        analysis.add_diffusion("mine", bound=lambda t, bound, rate: bound)
    with pytest.raises(UserError, match="times that no parameter moves"):
        analysis.add_diffusion(
            "mine", lambda t, drift, onset: drift * (t > onset), parameters={"onset": (0, 0.2, 1)}
        )
    analysis.add_diffusion("mine", bound=failing)
    likelihood, at = likelihood_of(BASIC | {"bound": 2}, [0.5], 0, FAMILIES["mine"])
    with pytest.raises(ZeroDivisionError):
        likelihood.by_trial(at)


def test_a_users_whole_family_fits_as_the_built_in_one_does(own_families):
    def log_density(t, drift, bound):
        return analysis.racing_diffusion_log_density(t, 0, drift[:, None], bound)

    def log_survival(t, drift, bound):
        z, y = (bound - drift * t) / np.sqrt(t), (bound + drift * t) / np.sqrt(t)
        return np.log(ndtr(z) - np.exp(2 * drift * bound) * ndtr(-y))

    def simulate(rng, drift, bound):
        return rng.wald(bound / drift, bound**2)

    analysis.add_family("walds", log_density, log_survival, simulate)
    model = Model("m", family="walds")
    trials = analysis.simulate_trials("long-ramp", 2, model, habits=Habits())
    mine, built_in = (
        analysis.fit(trials, replace(model, family=name)).table
        for name in ("walds", "racing_diffusion")
    )
    for column in ("drift", "bound", "bound_se", "log_likelihood"):
        assert mine[column].tolist() == pytest.approx(built_in[column].tolist(), rel=0.01)

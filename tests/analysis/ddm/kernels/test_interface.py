import numpy as np
import pytest
from scipy import integrate

from analysis import wiener_log_density
from analysis.ddm.kernels.first_passage import draw_trials
from analysis.ddm.kernels.interface import Likelihood, Responses
from analysis.ddm.kernels.parameters import Link

BASIC = {"drift": 1.2, "bound": 0.9, "non_decision_s": 0.35}
BIASED = BASIC | {"start": 0.43, "drift_sd": 0.8}
RANGES = {"start_range": 0.3, "non_decision_range_s": 0.2}
COLLAPSE = {"collapse_per_s": 0.4}
MODELS = {
    "basic": BASIC,
    "biased": BIASED,
    "collapsing": BIASED | COLLAPSE,
    "full": BIASED | RANGES,
    "everything": BIASED | RANGES | COLLAPSE,
}
LINKS = {"bound": Link.LOG, "start": Link.LOGIT, "drift_sd": Link.SQUARE}
LINKS |= dict.fromkeys(RANGES, Link.SQUARE)
EDGES = np.array([0, 7, 300, 900])  # fewer trials than a batch, and more
DEADLINE_S = 1.1

each_model = pytest.mark.parametrize("truth", MODELS.values(), ids=MODELS)


def study(truth, lapse_rate=0.05):
    """Each parameter has an intercept and a slope on a covariate, which is truly 0."""
    rng, count = np.random.default_rng(0), EDGES[-1]
    rt_s, upper = draw_trials(rng, truth | {"drift": np.full(count, truth["drift"])})
    missed = rt_s > DEADLINE_S
    lapses = np.where(missed, 0, lapse_rate / (2 * DEADLINE_S))
    responses = Responses(EDGES, np.minimum(rt_s, DEADLINE_S), upper, missed, lapses, lapse_rate)
    design = np.vstack([np.ones((len(truth), count)), rng.uniform(-1, 1, (len(truth), count))])
    likelihood = Likelihood(responses, design, (*truth, *truth), LINKS)
    intercepts = [likelihood.link(name).from_natural(value) for name, value in truth.items()]
    return likelihood, np.tile([*intercepts, *[0.0] * len(truth)], (3, 1))


def jittered(coefficients):
    return coefficients + np.random.default_rng(1).uniform(-0.01, 0.01, coefficients.shape)


@each_model
def test_an_answer_is_a_mixture_of_the_density_and_a_lapse(truth):
    likelihood, coefficients = study(truth)
    coefficients, responses = jittered(coefficients), likelihood.responses
    density = np.exp(
        wiener_log_density(responses.rt_s, responses.upper, **likelihood.values(coefficients))
    )
    expected = np.log(0.95 * density + 0.05 / (2 * DEADLINE_S))
    found = likelihood.by_trial(coefficients).log_likelihood
    assert found[~responses.missed] == pytest.approx(expected[~responses.missed], abs=1e-8)


@each_model
def test_a_miss_has_the_chance_that_is_left_at_the_deadline(truth):
    likelihood, coefficients = study(truth)
    times_s = np.linspace(0, DEADLINE_S, 4001)
    densities = np.exp(wiener_log_density(times_s, [[False], [True]], **truth))
    left = 1 - integrate.simpson(densities.sum(axis=0), x=times_s)
    found = likelihood.by_trial(coefficients).log_likelihood[likelihood.responses.missed]
    assert found.max() == pytest.approx(np.log(0.95 * left), abs=1e-4)


@each_model
def test_the_gradient_is_the_slope_of_the_log_likelihood(truth):
    likelihood, coefficients = study(truth)
    at, size = jittered(coefficients)[1], coefficients.shape[1]
    people, nudges = np.ones(size, int), 1e-7 * np.eye(size)
    above, below = (likelihood.evaluate(people, at + sign * nudges)[0] for sign in (1, -1))
    gradient = likelihood.evaluate(people[:1], at[None])[1][0]
    assert gradient == pytest.approx((above - below) / 2e-7, rel=2e-3, abs=0.02)


@each_model
def test_the_trials_terms_add_up_to_their_participants(truth):
    likelihood, coefficients = study(truth)
    log_likelihoods, gradients = likelihood.evaluate(np.arange(3), coefficients)
    terms = likelihood.by_trial(coefficients)
    slopes = np.array([terms.slopes[name] for name in likelihood.parameters]) * likelihood.design
    assert np.add.reduceat(terms.log_likelihood, EDGES[:-1]) == pytest.approx(log_likelihoods)
    assert np.add.reduceat(slopes.T, EDGES[:-1]) == pytest.approx(gradients)


@pytest.mark.parametrize("name", ["drift_sd", *RANGES, *COLLAPSE])
def test_a_search_can_leave_zero_because_the_slope_there_is_the_true_one(name):
    likelihood, coefficients = study(MODELS["everything"])
    column = likelihood.parameters.index(name)
    at = np.tile(coefficients[0], (2, 1))
    at[:, column] = 0, 1e-6
    values, gradients = likelihood.evaluate(np.array([2, 2]), at)
    assert gradients[0, column] == pytest.approx((values[1] - values[0]) / 1e-6, rel=0.03)


@each_model
@pytest.mark.parametrize("lapse_rate", [0, 0.05])
def test_wild_coefficients_never_give_nan(truth, lapse_rate):
    likelihood, coefficients = study(truth, lapse_rate)
    rng = np.random.default_rng(2)
    scales = rng.choice([0, 0.3, 3], (200, coefficients.shape[1]))
    values, gradients = likelihood.evaluate(np.zeros(200, int), rng.normal(coefficients[0], scales))
    assert np.isfinite(values).all()
    assert np.isfinite(gradients).all()


def test_a_range_of_starts_that_does_not_fit_is_narrowed():
    likelihood, coefficients = study(MODELS["full"])
    column = likelihood.parameters.index("start_range")
    at = np.tile(coefficients[0], (3, 1))
    at[:, column] = np.square([0.86, 0.9, 2])
    values, _ = likelihood.evaluate(np.ones(3, int), at)
    assert likelihood.values(at)["start_range"] == pytest.approx(0.86)
    assert values == pytest.approx(values[0])


def test_a_design_of_the_wrong_size_is_refused():
    likelihood, coefficients = study(BASIC)
    short = Likelihood(likelihood.responses, likelihood.design[:, 1:], likelihood.parameters)
    with pytest.raises(ValueError, match="6 by 900"):
        short.evaluate(np.arange(3), coefficients)

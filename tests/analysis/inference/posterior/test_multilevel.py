"""The sampler against NUTS, on the model as the manual states it."""

import arviz
import numpy as np
import nutpie
import pytest
from nutpie.compiled_pyfunc import from_pyfunc

# The drift, log bound, log non-decision time and log drift SD.
PRIOR_MEANS = np.array([0, 0, np.log(0.3), np.log(0.5)])
PRIOR_SDS = np.array([20, 2, 1, 1])
SPREADS = np.array([20, 1, 1, 0.5])
POWERS = np.array([0, 0, 1, 2])
IN_SECOND_GROUP = np.arange(8) >= 5
CENTRED = (IN_SECOND_GROUP - IN_SECOND_GROUP.mean()) / IN_SECOND_GROUP.std()


def unpacked(position):
    means, log_sds, contrast, scores = np.split(position, [4, 8, 9])
    sds, scores = np.exp(log_sds), scores.reshape(8, 4)
    values = means + sds * scores
    values[:, 0] += contrast * CENTRED
    return means, sds, contrast, scores, values


def log_posterior(likelihood, position):
    means, sds, contrast, scores, values = unpacked(position)
    coefficients = np.where(POWERS > 0, np.exp(np.minimum(POWERS * values, 20)), values)
    log_likelihoods, gradients = likelihood.evaluate(np.arange(8), coefficients)
    gradients *= np.where(POWERS > 0, POWERS * coefficients, 1)
    distances = np.r_[(means - PRIOR_MEANS) / PRIOR_SDS, sds / SPREADS, contrast / 20, scores.flat]
    gradient = [
        gradients.sum(axis=0) - (means - PRIOR_MEANS) / PRIOR_SDS**2,
        (gradients * scores).sum(axis=0) * sds - (sds / SPREADS) ** 2 + 1,
        gradients[:, 0] @ CENTRED - contrast / 20**2,
        (gradients * sds - scores).ravel(),
    ]
    total = log_likelihoods.sum() - distances @ distances / 2 + np.log(sds).sum()
    return total, np.concatenate(gradient)


def in_natural_units(position):
    means, sds, contrast, _, values = unpacked(position)
    between = np.exp(means + sds**2 / 2) * np.sqrt(np.expm1(np.minimum(sds, 9) ** 2))
    return {
        "drift": means[0] + contrast[0] * CENTRED[0],
        "drift:group[T.b/c]": contrast[0] / IN_SECOND_GROUP.std(),
        "drift_between": sds[0],
        "bound": np.exp(means[1]),
        "bound_between": between[1],
        "non_decision_s": np.exp(means[2]),
        "non_decision_s_between": between[2],
        "drift_sd": np.exp(means[3]),
        "drift_sd_between": between[3],
        "participant_drift": values[0, 0],
        "participant_drift_sd": np.exp(values[0, 3]),
    }


@pytest.fixture(scope="module")
def by_nuts(small_posterior):
    likelihood, size = small_posterior.sample.problem.likelihood, 4 + 4 + 1 + 8 * 4
    start = np.r_[1, 0, -1.3, 0, np.full(4, -2), np.zeros(size - 8)]
    target = from_pyfunc(
        size,
        lambda: lambda position: log_posterior(likelihood, position),
        lambda *_: lambda position: {"position": position.copy()},
        [np.dtype(float)],
        [(size,)],
        ["position"],
        make_initial_point_fn=lambda _: start,
    )
    trace = nutpie.sample(
        target, draws=2500, chains=1, seed=1, target_accept=0.9, progress_bar=False
    )
    rows = [in_natural_units(one) for one in trace.posterior["position"].to_numpy()[0]]
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def test_the_posterior_is_the_one_that_nuts_finds(small_posterior, by_nuts):
    """The share of NUTS's draws under each of our quantiles is right, to four standard errors."""
    shares = np.array([0.1, 0.5, 0.9])
    variables = small_posterior.sample.variables
    for name, theirs in by_nuts.items():
        below = theirs < np.quantile(np.atleast_3d(variables[name])[..., 0], shares)[:, None]
        sizes = np.array([arviz.ess(one.astype(float), method="mean") for one in below])
        errors = np.sqrt(shares * (1 - shares) * (1 / sizes + 1 / 1000))
        assert np.abs((below.mean(axis=1) - shares) / errors).max() < 4, name

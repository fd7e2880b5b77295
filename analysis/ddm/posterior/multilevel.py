"""The multilevel model's log posterior: each parameter is normal across participants.

A participant's value is sampled as its distance, in SDs, from where a normal approximation to
their own fit and the population would together put it. That is the centred form where the data
is strong and the non-centred form where it is weak, so neither gives the sampler a funnel. The
approximation only sets the coordinates: the posterior is exact.
"""

import math
from typing import NamedTuple

import numpy as np

from analysis.common.compiled import compiled
from analysis.ddm.fits import Fit
from analysis.ddm.kernels.likelihood import Likelihood, evaluate
from analysis.ddm.newton import standard_errors


class Population(NamedTuple):
    """A position holds the means, the log SDs, then each participant's distances."""

    columns: np.ndarray
    """Where the sampled parameters stand in the likelihood's vector."""
    log_normal: np.ndarray
    priors: np.ndarray
    """By parameter: the mean's centre and SD, and the scale of the SD's half-normal."""
    thetas: np.ndarray
    centres: np.ndarray
    precisions: np.ndarray

    @classmethod
    def around(cls, fit: Fit) -> "Population":
        columns = np.flatnonzero(fit.problem.free)
        parameters = [fit.problem.parameters[column] for column in columns]
        log_normal = np.array([parameter.log_normal for parameter in parameters])
        centres, errors = (
            fit.thetas[:, columns],
            standard_errors(fit.problem, fit.thetas)[:, columns],
        )
        positive = np.maximum(centres[:, log_normal], 1e-3)
        centres[:, log_normal], errors[:, log_normal] = (
            np.log(positive),
            errors[:, log_normal] / positive,
        )
        priors = np.array([(p.prior_mean, p.prior_sd, p.prior_spread) for p in parameters], float)
        precisions = np.nan_to_num(errors**-2)
        return cls(
            columns,
            log_normal,
            priors,
            fit.thetas,
            *map(np.ascontiguousarray, (centres, precisions)),
        )

    def initial_position(self, seed: int) -> np.ndarray:
        rng, size = np.random.default_rng(seed), len(self.columns)
        low, middle, high = np.quantile(self.centres, [0.25, 0.5, 0.75], axis=0)
        spread = np.clip(0.7 * (high - low), 0.02 * self.priors[:, 2], self.priors[:, 2])
        means = middle + 0.3 * spread * rng.standard_normal(size)
        log_sds = np.log(spread) + 0.3 * rng.standard_normal(size)
        return np.concatenate([means, log_sds, rng.uniform(-0.5, 0.5, self.centres.size)])


@compiled
def individuals(position: np.ndarray, population: Population) -> tuple[np.ndarray, np.ndarray]:
    """Each participant's values on the population's scale, and the SD that their distance is in."""
    count, size = population.centres.shape
    values, widths = np.empty((count, size)), np.empty((count, size))
    for j in range(size):
        shared = math.exp(-2 * position[size + j])
        for i in range(count):
            own = population.precisions[i, j]
            widths[i, j] = 1 / math.sqrt(shared + own)
            middle = (shared * position[j] + own * population.centres[i, j]) / (shared + own)
            values[i, j] = middle + widths[i, j] * position[(2 + i) * size + j]
    return values, widths


@compiled
def log_posterior(
    position: np.ndarray, population: Population, data: Likelihood, plain: bool
) -> tuple[float, np.ndarray]:
    """The log density and its gradient."""
    values, widths = individuals(position, population)
    count, size = values.shape
    thetas = population.thetas.copy()
    for j in range(size):
        for i in range(count):
            value = values[i, j]
            thetas[i, population.columns[j]] = (
                math.exp(value) if population.log_normal[j] else value
            )
    likelihoods, slopes = evaluate(data, np.arange(count), thetas, plain)
    total, gradient = likelihoods.sum(), np.zeros(len(position))
    for j in range(size):
        mean, sd, column = position[j], math.exp(position[size + j]), population.columns[j]
        centre, scale, spread = population.priors[j]
        total += math.log(sd) - ((mean - centre) / scale) ** 2 / 2 - (sd / spread) ** 2 / 2
        gradient[j], gradient[size + j] = (centre - mean) / scale**2, 1 - (sd / spread) ** 2
        for i in range(count):
            z, width, at = (values[i, j] - mean) / sd, widths[i, j], (2 + i) * size + j
            pooling = (width / sd) ** 2
            pull = (
                slopes[i, column] * (thetas[i, column] if population.log_normal[j] else 1) - z / sd
            )
            total += math.log(width / sd) - z * z / 2
            gradient[at] = pull * width
            gradient[j] += pull * pooling + z / sd
            by_log_sd = pooling * (2 * z * sd - width * position[at])
            gradient[size + j] += pull * by_log_sd + z * z - 1 + pooling
    return total, gradient

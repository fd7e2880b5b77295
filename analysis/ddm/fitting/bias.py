"""The bias of maximum likelihood with few trials, by a parametric bootstrap.

It is small, but differs between cells: a higher bound makes the non-decision time come out too
long, by a few milliseconds. That is the same for everyone, so a test across participants would
find it as an effect.
"""

from dataclasses import replace

import numpy as np

from analysis.ddm.fitting.newton import climb, is_integrated
from analysis.ddm.fitting.problem import Problem
from analysis.ddm.fitting.replicas import replicate
from analysis.ddm.fitting.responses import lapse_densities

REPLICAS = 10
REPLICAS_OF_INTEGRALS = 4


def bias_of(problem: Problem, estimates: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """By participant and coefficient: the mean of θ* - θ - C·g over replicas simulated at θ.

    θ* is the replica's estimate, g its gradient at θ, and C the covariance. C·g has a mean of 0 and
    is most of θ*'s noise, so with it taken off a few replicas are enough. The seed is fixed.
    """
    rng, values = np.random.default_rng(0), problem.likelihood.values(estimates)
    everyone, errors = np.arange(len(estimates)), []
    for _ in range(REPLICAS_OF_INTEGRALS if is_integrated(problem) else REPLICAS):
        replica = _replica(problem, values, rng)
        _, gradients = replica.likelihood.evaluate(everyone, estimates)
        noise = np.vecdot(np.nan_to_num(covariances), gradients[:, None])
        refitted, _ = climb(replica, everyone, estimates, tolerance=1e-2)
        errors.append(refitted - estimates - noise)
    # Where the data hardly fixes a coefficient, this says as little, and is held to a few errors.
    most = 2 * np.nan_to_num(np.sqrt(np.diagonal(covariances, axis1=1, axis2=2)))
    return np.clip(errors, -most, most).mean(axis=0)


def _replica(problem: Problem, values: dict[str, np.ndarray], rng: np.random.Generator) -> Problem:
    model = problem.model
    rt_s, upper = replicate(problem, values, np.arange(len(problem.rows)), rng)
    missed = np.isnan(rt_s)
    lapses = lapse_densities(rt_s, problem.lapse_range_s[problem.person], model.lapse_rate)
    rt_s = np.where(missed, problem.limit_s, rt_s)
    responses = replace(problem.responses, rt_s=rt_s, upper=upper, missed=missed, lapse_density=lapses)
    return replace(problem, responses=responses)

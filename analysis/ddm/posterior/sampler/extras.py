"""Move the extras: the variabilities and the collapse.

People are normal in their logarithm, in which the likelihood is a plateau that ends in a cliff. But
in the coefficient itself it is nearly normal. So an extra takes many cheap steps of a random walk
under the guide, the ordinary values follow at the same distance from what is then expected of them,
and the end of the walk is accepted by the change in the surprise.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from analysis.common.compiled import helper, inlined, pasted
from analysis.ddm.kernels.fastmath import exp, log
from analysis.ddm.kernels.loops import Packed
from analysis.ddm.posterior.sampler.state import (
    Chain,
    Guide,
    Hierarchy,
    Normals,
    copy_of,
    distances_of,
    evaluate_at,
    normals_of,
    surprise,
    take,
)

_OWN_STEPS = 6
_POPULATION_STEPS = 150
_FREED = 12
"""About so many participants take steps of their own while the population walks. The surprise of
many more would add up to a refusal."""


class Profile(NamedTuple):
    """The guide along one extra c, with each participant's ordinary values integrated out:
    log L = pull·c - curvature·c²/2."""

    pulls: np.ndarray
    curvatures: np.ndarray
    shears: np.ndarray
    """How far the ordinary values' centres move for a unit of c."""


@pasted
def move_extras(
    rng: Generator, data: Packed, hierarchy: Hierarchy, guide: Guide, chain: Chain
) -> None:
    """Each participant's, given the population.

    Far from the usual values the guide is too steep, and would leave a participant stuck there. So
    half of the moves are of one extra alone, and trust the guide only in part.
    """
    place, (count, size) = copy_of(chain.place), chain.place.values.shape
    normals = normals_of(hierarchy, guide, chain)
    distances, gains = distances_of(normals, place.values), np.zeros(count)
    middle, reach, trust = size - 1, size - hierarchy.n_ordinary, 1.0
    if rng.random() < 0.5:
        middle, reach, trust = middle - int(rng.random() * reach), 1, rng.random()
    for turn in range(1 - reach, reach):  # there and back, which is reversible
        j = middle - abs(turn)
        profile = _profile(guide, j, normals, place.values)
        mean, sd, power = chain.weights[hierarchy.term_edges[j]], chain.sds[j], hierarchy.powers[j]
        for person in range(count):
            before = after = log(place.values[person, j])
            for _ in range(_OWN_STEPS):
                after = _own_step(rng, profile, person, trust, power * mean, power * sd, after)
            gains[person] += (1 - trust) * _gain(profile, person, before, after)
            _set_extra(profile, normals, place.values, person, j, after)
    evaluate_at(data, hierarchy, normals, distances, place)
    for person in range(count):
        gains[person] += surprise(guide, place, person) - surprise(guide, chain.place, person)
        if rng.standard_exponential() > -gains[person]:
            take(place, chain.place, person)


@helper
def update_population_of_extra(
    rng: Generator, hierarchy: Hierarchy, guide: Guide, j: int, normals: Normals, chain: Chain
) -> None:
    """A reversible update under the guide, in which most people keep their standard scores."""
    values, term, power = chain.place.values, hierarchy.term_edges[j], hierarchy.powers[j]
    profile, count = _profile(guide, j, normals, values), len(values)
    mean, sd = power * chain.weights[term], power * chain.sds[j]  # of log c
    logs, freed = np.zeros(count), np.zeros(count, np.bool_)
    for person in range(count):
        logs[person], freed[person] = log(values[person, j]), rng.random() * count < _FREED

    for _ in range(_POPULATION_STEPS if rng.random() < 0.8 else 2):
        kind, step = rng.random(), power * rng.standard_normal() * 0.1 ** rng.random()
        if kind < 0.25:
            for person in range(count):
                if freed[person]:
                    logs[person] = _own_step(rng, profile, person, 1.0, mean, sd, logs[person])
            continue
        new_mean, stretch = (mean + step, 1.0) if kind < 0.6 else (mean, math.exp(step))
        gain = _log_prior(hierarchy, j, new_mean / power, stretch * sd / power)
        gain -= _log_prior(hierarchy, j, mean / power, sd / power)
        for person in range(count):
            gain += _gain(profile, person, logs[person], new_mean + stretch * (logs[person] - mean))
        if rng.standard_exponential() > -gain:
            for person in range(count):
                logs[person] = new_mean + stretch * (logs[person] - mean)
            mean, sd = new_mean, stretch * sd

    chain.weights[term], chain.sds[j] = mean / power, sd / power
    for person in range(count):
        _set_extra(profile, normals, values, person, j, logs[person])


@helper
def _profile(guide: Guide, j: int, normals: Normals, values: np.ndarray) -> Profile:
    count, n_ordinary = normals.centres.shape
    pulls, curvatures, shears = np.zeros(count), np.zeros(count), np.zeros((count, n_ordinary))
    for person in range(count):
        slope, curvature = guide.pull[person, j], guide.information[person, j, j]
        for k in range(n_ordinary):
            for other in range(n_ordinary):
                covariance = normals.covariances[person, k, other]
                shears[person, k] -= covariance * guide.information[person, other, j]
            curvature += guide.information[person, j, k] * shears[person, k]
            slope -= guide.information[person, j, k] * normals.centres[person, k]
        for k in range(n_ordinary, values.shape[1]):
            slope -= guide.information[person, j, k] * values[person, k]
        pulls[person], curvatures[person] = slope + curvature * values[person, j], curvature
    return Profile(pulls, curvatures, shears)


@helper
def _set_extra(
    profile: Profile, normals: Normals, values: np.ndarray, person: int, j: int, log_value: float
) -> None:
    value = math.exp(log_value)
    for k in range(normals.centres.shape[1]):
        normals.centres[person, k] += profile.shears[person, k] * (value - values[person, j])
    values[person, j] = value


@helper
def _own_step(
    rng: Generator, profile: Profile, person: int, trust: float, mean: float, sd: float, old: float
) -> float:
    """A step of log c, as wide as the population or as narrow as the likelihood's peak."""
    peak = max(profile.pulls[person], 0.0) ** 2 / profile.curvatures[person]
    width = sd if rng.random() < 0.4 else 1 / math.sqrt(1 / sd**2 + peak)
    new = old + 2 * width * rng.standard_normal()
    loss = ((new - mean) ** 2 - (old - mean) ** 2) / (2 * sd * sd)
    loss -= trust * _gain(profile, person, old, new)
    return new if rng.standard_exponential() > loss else old


@inlined
def _gain(profile: Profile, person: int, log_old: float, log_new: float) -> float:
    old, new = exp(log_old), exp(log_new)
    return (new - old) * (profile.pulls[person] - profile.curvatures[person] * (new + old) / 2)


@inlined
def _log_prior(hierarchy: Hierarchy, j: int, mean: float, sd: float) -> float:
    """Of the mean and of log sd."""
    term = hierarchy.term_edges[j]
    distance = (mean - hierarchy.prior_means[term]) / hierarchy.prior_sds[term]
    return math.log(sd) - (distance**2 + (sd / hierarchy.spreads[j]) ** 2) / 2

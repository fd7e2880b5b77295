"""Move the population's means and SDs, in two ways that make up for each other.

With the participants held still, the population moves freely where their data is strong. Where it
is weak, participants and population hold each other fast. So the population is also drawn as if
the guide were exact, with the participants integrated out, and each participant is carried along at
the same distance from what is expected of them. That is accepted by the change in the surprise.
"""

import math

import numpy as np
from numpy.random import Generator

from analysis.common.compiled import helper, pasted
from analysis.ddm.kernels.fastmath import log
from analysis.ddm.kernels.loops import Packed
from analysis.ddm.posterior.sampler.extras import update_population_of_extra
from analysis.ddm.posterior.sampler.state import (
    Chain,
    Guide,
    Hierarchy,
    Normals,
    copy_of,
    distances_of,
    evaluate_at,
    means_of,
    normals_of,
    surprise,
    take,
)

_ACCEPTANCE = 0.6
_SD_UPDATES = 8


@pasted
def move_population_alone(rng: Generator, hierarchy: Hierarchy, chain: Chain) -> None:
    count, size = chain.place.values.shape
    seen, no_noise = np.zeros(count), np.zeros(count)
    for j in range(size):
        for person in range(count):
            value = chain.place.values[person, j]
            seen[person] = value if j < hierarchy.n_ordinary else log(value) / hierarchy.powers[j]
        _update(rng, hierarchy, j, seen, no_noise, chain.weights, chain.sds)


@pasted
def move_population_with_participants(
    rng: Generator, data: Packed, hierarchy: Hierarchy, guide: Guide, chain: Chain, learning: float
) -> None:
    """In blocks of coefficients, whose size adapts at the rate `learning`."""
    size = len(chain.sds)
    order = np.zeros(size, np.int64)  # a random one keeps each block's proposal reversible
    for j in range(size):
        other = int(rng.random() * (j + 1))
        order[j] = order[other]
        order[other] = j
    n_blocks = round(size / chain.block_size[0])
    for block in range(n_blocks):
        chosen = order[block * size // n_blocks : (block + 1) * size // n_blocks]
        chance = _move_block(rng, data, hierarchy, guide, chain, chosen)
        adapted = chain.block_size[0] * math.exp(learning * (chance - _ACCEPTANCE) / n_blocks)
        chain.block_size[0] = min(max(adapted, 1.0), size)


@pasted
def _move_block(
    rng: Generator,
    data: Packed,
    hierarchy: Hierarchy,
    guide: Guide,
    chain: Chain,
    chosen: np.ndarray,
) -> float:
    """Returns the chance that it had of being accepted."""
    count = len(chain.step_sizes)
    weights, sds, place = chain.weights.copy(), chain.sds.copy(), copy_of(chain.place)
    proposal = Chain(place, weights, sds, chain.step_sizes, chain.block_size)
    normals = normals_of(hierarchy, guide, chain)
    distances = distances_of(normals, place.values)
    for j in chosen:
        if j < hierarchy.n_ordinary:
            _update_under_guide(rng, hierarchy, j, normals, weights, sds)
        else:
            update_population_of_extra(rng, hierarchy, guide, j, normals, proposal)
    evaluate_at(data, hierarchy, normals_of(hierarchy, guide, proposal), distances, place)

    gain = 0.0
    for person in range(count):
        gain += surprise(guide, place, person) - surprise(guide, chain.place, person)
    chance = 0.0 if math.isnan(gain) else math.exp(min(gain, 0.0))
    if rng.random() < chance:
        for person in range(count):
            take(place, chain.place, person)
        for term in range(len(weights)):
            chain.weights[term] = weights[term]
        for j in chosen:
            chain.sds[j] = sds[j]
    return chance


@pasted
def _update_under_guide(
    rng: Generator,
    hierarchy: Hierarchy,
    j: int,
    normals: Normals,
    weights: np.ndarray,
    sds: np.ndarray,
) -> None:
    """Update the population of coefficient j, and the centres and covariances with it."""
    centres, covariances = normals.centres, normals.covariances
    count, size = centres.shape
    # Without this population's share in them, the normals are a noisy sight of each value.
    means, precision = means_of(hierarchy, weights, j), 1 / sds[j] ** 2
    seen, noise = np.zeros(count), np.zeros(count)
    for person in range(count):
        own = covariances[person, j, j]
        noise[person] = own / max(1 - own * precision, 1e-14)
        seen[person] = means[person] + (centres[person, j] - means[person]) * noise[person] / own
    _update(rng, hierarchy, j, seen, noise, weights, sds)

    # Put the new share in the old one's place, by the formula of Sherman and Morrison.
    new_means, new_precision = means_of(hierarchy, weights, j), 1 / sds[j] ** 2
    column = np.zeros(size)
    for person in range(count):
        for k in range(size):
            column[k] = covariances[person, k, j]
        scale = 1 / (1 + (new_precision - precision) * column[j])
        pull = new_precision * (new_means[person] - centres[person, j])
        pull -= precision * (means[person] - centres[person, j])
        for k in range(size):
            centres[person, k] += scale * column[k] * pull
            shrink = scale * column[k] * (new_precision - precision)
            for other in range(size):
                covariances[person, k, other] -= shrink * column[other]


@helper
def _update(
    rng: Generator,
    hierarchy: Hierarchy,
    j: int,
    seen: np.ndarray,
    noise: np.ndarray,
    weights: np.ndarray,
    sds: np.ndarray,
) -> None:
    """A reversible update of coefficient j's population, if seen ~ Normal(mean, sd² + noise)."""
    count, first = len(seen), hierarchy.term_edges[j]
    n_terms = hierarchy.term_edges[j + 1] - first
    residuals = means_of(hierarchy, weights, j)
    for person in range(count):
        residuals[person] = seen[person] - residuals[person]
    for turn in range(2 * n_terms + 1):  # each weight, the SD, and each weight again, backwards
        if turn == n_terms:
            sds[j] = _walk_sd(rng, sds[j], hierarchy.spreads[j], residuals, noise)
            continue
        term = first + min(turn, 2 * n_terms - turn)
        precision = 1 / hierarchy.prior_sds[term] ** 2
        pull = precision * (hierarchy.prior_means[term] - weights[term])
        for person in range(count):
            share = hierarchy.basis[term, person] / (sds[j] ** 2 + noise[person])
            precision += share * hierarchy.basis[term, person]
            pull += share * residuals[person]
        change = pull / precision + rng.standard_normal() / math.sqrt(precision)
        weights[term] += change
        for person in range(count):
            residuals[person] -= change * hierarchy.basis[term, person]


@pasted
def _walk_sd(
    rng: Generator, sd: float, spread: float, residuals: np.ndarray, noise: np.ndarray
) -> float:
    """A random walk of log sd. Steps are of every size that strong or weak data may call for."""
    current = _sd_log_density(sd, spread, residuals, noise)
    for _ in range(_SD_UPDATES):
        step = 1.5 * len(noise) ** (-rng.random() / 2)
        tried = sd * math.exp(step * rng.standard_normal())
        proposed = _sd_log_density(tried, spread, residuals, noise)
        if rng.standard_exponential() > current - proposed:
            sd, current = tried, proposed
    return sd


@helper
def _sd_log_density(sd: float, spread: float, residuals: np.ndarray, noise: np.ndarray) -> float:
    total = math.log(sd) - (sd / spread) ** 2 / 2
    for person in range(len(noise)):
        variance = sd * sd + noise[person]
        total -= (log(variance) + residuals[person] ** 2 / variance) / 2
    return total

"""Jumps between the peaks of a participant's posterior.

A fast RT is either a lapse or a decision, and each reading can have a peak of its own, with another
non-decision time. Hamiltonian paths seldom cross from one to the next. So a participant whose draws
mix slowly also gets independent proposals from a mixture that is fitted to the earlier draws of
all chains (Giordani & Kohn 2010). That follows a curved ridge too, and costs the others nothing.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import softmax

from analysis.common.compiled import compiled, helper, pasted
from analysis.inference.posterior.state import (
    Data,
    Draws,
    Hierarchy,
    State,
    accept,
    centres_of,
    copy_of,
    evaluate,
)

# These set how fast the chains mix, not what they converge to.
_BATCH = 20  # draws whose mean shows how slowly a value mixes
_SLOW = 4  # draws for each effective one; an easy participant needs fewer than 2
_LEAST_RELIABILITY = 0.5  # with less, the population holds a value too tightly for it to jump
_COMPONENTS = 4
_EM_STEPS = 12
_MOST_DRAWS = 1000  # to fit a mixture to
_PSEUDO_DRAWS = 8  # keep a component from closing on a draw that a chain repeated
_LEAST_SHARE = 0.1  # so that a peak which was seldom seen is still proposed
_REFRESHING_JUMPS = 6  # from each draw; about a third are accepted
_WIDE = 2.5  # one more component, with this many times the draws' SD, looks for other peaks


class Mixtures(NamedTuple):
    """Over the values in `moved`. The other arrays are by slow participant and component."""

    is_slow: np.ndarray  # by participant
    people: np.ndarray
    moved: np.ndarray
    shares: np.ndarray
    means: np.ndarray
    cholesky: np.ndarray

    @classmethod
    def none(cls, n_people: int) -> "Mixtures":
        nobody = np.zeros(0, np.int64)
        components = np.zeros((0, 0)), np.zeros((0, 0, 0)), np.zeros((0, 0, 0, 0))
        return cls(np.zeros(n_people, bool), nobody, nobody, *components)

    def refitted(self, hierarchy: Hierarchy, draws: Draws) -> "Mixtures":
        """For those who have one already, and for those who are slow in these draws."""
        n_chains, n_draws = draws.n_diverged.shape
        values = draws.values[:, n_draws % _BATCH :, :, _reliable(hierarchy, draws)]
        batches = values.reshape(n_chains, n_draws // _BATCH, _BATCH, *values.shape[2:]).mean(
            axis=2
        )
        is_slow = _BATCH * batches.var(axis=(0, 1)) > _SLOW * values.var(axis=(0, 1))
        return self.fitted(hierarchy, draws, self.is_slow | is_slow.any(axis=1))

    @classmethod
    def fitted(cls, hierarchy: Hierarchy, draws: Draws, is_slow: np.ndarray) -> "Mixtures":
        moved = _reliable(hierarchy, draws)
        pooled = np.concatenate(draws.values[:, :, is_slow][..., moved])
        own = pooled[:: math.ceil(len(pooled) / _MOST_DRAWS)].swapaxes(0, 1)
        has_moved = (np.ptp(own, axis=1) > 0).all(axis=1)
        if not (has_moved.any() and len(moved)):
            return cls.none(len(is_slow))
        components = map(np.ascontiguousarray, _fitted(own[has_moved]))
        return cls(is_slow, np.flatnonzero(is_slow)[has_moved], moved, *components)


def _reliable(hierarchy: Hierarchy, draws: Draws) -> np.ndarray:
    return np.flatnonzero(reliabilities(hierarchy, draws) > _LEAST_RELIABILITY)


def reliabilities(hierarchy: Hierarchy, draws: Draws) -> np.ndarray:
    """For each basic coefficient, the share of the population's variance that a typical
    participant's own trials resolve."""
    within = np.median(draws.values.var(axis=(0, 1)), axis=0)
    between = np.median(draws.sds, axis=(0, 1)) ** 2
    return (1 - within / between)[: hierarchy.n_basic]


def _fitted(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By expectation-maximisation, from slices along the main axis. `draws` is by participant."""
    _, n_draws, size = draws.shape
    centre = draws.mean(axis=1, keepdims=True)
    whole = (draws - centre).mT @ (draws - centre) / n_draws
    whole += 1e-6 * whole * np.eye(size)  # positive definite, even if few of the draws differ
    scores = (draws - centre) / draws.std(axis=1, keepdims=True)
    along = np.matvec(scores, np.linalg.eigh(scores.mT @ scores).eigenvectors[..., -1])
    slices = along.argsort().argsort() * _COMPONENTS // n_draws
    memberships = (slices[:, None] == np.arange(_COMPONENTS)[:, None]).astype(float)

    for _ in range(_EM_STEPS):
        counts = memberships.sum(axis=-1, keepdims=True) + 1e-9
        means = memberships @ draws / counts
        offsets = draws[:, None] - means[:, :, None]
        squares = (memberships[..., None] * offsets).mT @ offsets + _PSEUDO_DRAWS * whole[:, None]
        cholesky = np.linalg.cholesky(squares / (counts[..., None] + _PSEUDO_DRAWS))
        distances = ((offsets @ np.linalg.inv(cholesky).mT) ** 2).sum(axis=-1)
        log_volumes = np.log(np.linalg.diagonal(cholesky)).sum(axis=-1, keepdims=True)
        memberships = softmax(np.log(counts) - log_volumes - distances / 2, axis=1)

    shares = np.pad(counts[..., 0] / n_draws, ((0, 0), (0, 1))) + _LEAST_SHARE
    return (
        shares / shares.sum(axis=1, keepdims=True),
        np.hstack([means, centre]),
        np.hstack([cholesky, _WIDE * np.linalg.cholesky(whole)[:, None]]),
    )


@compiled
def refresh(
    rng: Generator, data: Data, hierarchy: Hierarchy, mixtures: Mixtures, draws: Draws
) -> None:
    """Let the slow participants jump from each of one chain's draws, given that draw's population.
    A draw from the posterior is still one afterwards, and depends less on its neighbours."""
    log_likelihoods = np.zeros(draws.values.shape[1])
    for draw in range(len(draws.values)):
        state = State(draws.values[draw], log_likelihoods, draws.gradients[draw])
        evaluate(data, hierarchy, mixtures.people, state)
        for _ in range(_REFRESHING_JUMPS):
            jump(rng, data, hierarchy, mixtures, state, draws.weights[draw], draws.sds[draw])


@pasted
def jump(
    rng: Generator,
    data: Data,
    hierarchy: Hierarchy,
    mixtures: Mixtures,
    state: State,
    weights: np.ndarray,
    sds: np.ndarray,
) -> None:
    """A Metropolis-Hastings step for each slow participant."""
    moved = mixtures.moved
    proposal = copy_of(state)
    for index, person in enumerate(mixtures.people):
        component = mixtures.shares.shape[1] - 1
        left = rng.random() - mixtures.shares[index, component]
        while left > 0 and component > 0:
            component -= 1
            left -= mixtures.shares[index, component]
        for j in range(len(moved)):
            proposal.values[person, moved[j]] = mixtures.means[index, component, j]
        for k in range(len(moved)):
            score = rng.standard_normal()
            for j in range(k, len(moved)):
                proposal.values[person, moved[j]] += (
                    mixtures.cholesky[index, component, j, k] * score
                )
    evaluate(data, hierarchy, mixtures.people, proposal)

    log_ratios = np.zeros(len(mixtures.people))
    for j in moved:
        means = centres_of(hierarchy, weights, j)
        for index, person in enumerate(mixtures.people):
            old = (state.values[person, j] - means[person]) / sds[j]
            new = (proposal.values[person, j] - means[person]) / sds[j]
            log_ratios[index] += (old * old - new * new) / 2
    for index, person in enumerate(mixtures.people):
        log_ratio = log_ratios[index] + proposal.log_likelihoods[person]
        log_ratio -= state.log_likelihoods[person]
        log_ratio += _log_density(mixtures, index, state.values[person])
        log_ratio -= _log_density(mixtures, index, proposal.values[person])
        if rng.standard_exponential() > -log_ratio:
            accept(proposal, state, person)


@helper
def _log_density(mixtures: Mixtures, index: int, values: np.ndarray) -> float:
    """But for a constant."""
    size = len(mixtures.moved)
    scores = np.zeros(size)
    total = 0.0
    for component in range(mixtures.shares.shape[1]):
        density = mixtures.shares[index, component]
        distance = 0.0
        for j in range(size):
            rest = values[mixtures.moved[j]] - mixtures.means[index, component, j]
            for k in range(j):
                rest -= mixtures.cholesky[index, component, j, k] * scores[k]
            scores[j] = rest / mixtures.cholesky[index, component, j, j]
            density /= mixtures.cholesky[index, component, j, j]
            distance += scores[j] ** 2
        total += density * math.exp(-distance / 2)
    return math.log(total)

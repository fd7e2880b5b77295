"""The compiled loop of one chain."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from analysis.common.compiled import compiled
from analysis.ddm.kernels.loops import Packed
from analysis.ddm.posterior.sampler.extras import move_extras
from analysis.ddm.posterior.sampler.participants import move_participants
from analysis.ddm.posterior.sampler.population import (
    move_population_alone,
    move_population_with_participants,
)
from analysis.ddm.posterior.sampler.state import Chain, Guide, Hierarchy


class Draws(NamedTuple):
    """Each is by draw, or by chain and draw, and then as in `Chain`."""

    values: np.ndarray
    slopes: np.ndarray
    weights: np.ndarray
    sds: np.ndarray
    n_diverged: np.ndarray
    """Participants whose path diverged in the sweep that gave this draw."""


@compiled
def sweep(
    rng: Generator,
    data: Packed,
    hierarchy: Hierarchy,
    guide: Guide,
    chain: Chain,
    learning: float,
    sweeps_per_draw: int,
    draws: Draws,
) -> None:
    """Advance the chain, and fill `draws`."""
    count, size = chain.place.values.shape
    for draw in range(len(draws.values)):
        for _ in range(sweeps_per_draw):
            draws.n_diverged[draw] = move_participants(rng, data, hierarchy, guide, chain, learning)
            if size > hierarchy.n_ordinary:
                move_extras(rng, data, hierarchy, guide, chain)
            move_population_alone(rng, hierarchy, chain)
            move_population_with_participants(rng, data, hierarchy, guide, chain, learning)
        for term in range(len(chain.weights)):
            draws.weights[draw, term] = chain.weights[term]
        for j in range(size):
            draws.sds[draw, j] = chain.sds[j]
            for person in range(count):
                draws.values[draw, person, j] = chain.place.values[person, j]
                draws.slopes[draw, person, j] = chain.place.slopes[person, j]

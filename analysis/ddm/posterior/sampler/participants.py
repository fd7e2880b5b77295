"""Move each participant's ordinary values, given the population, by Hamiltonian Monte Carlo.

In distances z from what the guide and the population expect, the log density is -z²/2 plus the
surprise. The first part turns z and its momentum in a circle, which is done exactly, and only the
second needs steps (Shahbaba et al. 2014). Where the guide is good, one step of a quarter turn gives
an independent draw.
"""

import math
from math import pi

import numpy as np
from numpy.random import Generator

from analysis.common.compiled import helper, pasted
from analysis.ddm.kernels.loops import Packed
from analysis.ddm.posterior.sampler.state import (
    Chain,
    Guide,
    Hierarchy,
    Normals,
    Place,
    copy_of,
    distances_of,
    evaluate,
    normals_of,
    set_values,
    surprise,
    take,
)

QUARTER_TURN = pi / 2
_MOST_STEPS = 12
_ACCEPTANCE = 0.8
_DIVERGENT_ERROR = 1000.0


@pasted
def move_participants(
    rng: Generator, data: Packed, hierarchy: Hierarchy, guide: Guide, chain: Chain, learning: float
) -> int:
    """Returns how many participants' paths diverged. Step sizes adapt at the rate `learning`."""
    count, size = len(chain.step_sizes), hierarchy.n_ordinary
    normals = normals_of(hierarchy, guide, chain)
    place, distances = copy_of(chain.place), distances_of(normals, chain.place.values)
    momenta, energies = np.zeros((count, size)), np.zeros(count)
    angles, n_steps = np.zeros(count), np.zeros(count)
    for person in range(count):
        for j in range(size):
            momenta[person, j] = rng.standard_normal()
        energies[person] = _energy(guide, place, distances, momenta, person)
        # Now and then much smaller steps, which can leave a place where the usual ones all fail.
        largest = chain.step_sizes[person] * math.exp(-rng.standard_exponential() / 3)
        n_steps[person] = min(math.ceil(QUARTER_TURN / largest), _MOST_STEPS)
        angles[person] = min(largest, QUARTER_TURN / n_steps[person])

    moving = np.zeros(count, np.int64)
    for step in range(_MOST_STEPS):
        n_moving = 0
        for person in range(count):
            if step < n_steps[person]:
                moving[n_moving], n_moving = person, n_moving + 1
                _kick(guide, normals, place, momenta, person, angles[person] / 2)
                _turn(distances, momenta, person, angles[person])
                set_values(normals, distances, place.values, person)
        if not n_moving:
            break
        evaluate(data, hierarchy, moving[:n_moving], place)
        for person in moving[:n_moving]:
            _kick(guide, normals, place, momenta, person, angles[person] / 2)

    n_diverged = 0
    for person in range(count):
        error = _energy(guide, place, distances, momenta, person) - energies[person]
        diverged = not error < _DIVERGENT_ERROR
        chance = 0.0 if diverged else math.exp(-max(error, 0.0))
        if rng.random() < chance:
            take(place, chain.place, person)
        adapted = chain.step_sizes[person] * math.exp(learning * (chance - _ACCEPTANCE))
        chain.step_sizes[person] = min(adapted, 3 * QUARTER_TURN)
        n_diverged += diverged
    return n_diverged


@helper
def _energy(
    guide: Guide, place: Place, distances: np.ndarray, momenta: np.ndarray, person: int
) -> float:
    total = -surprise(guide, place, person)
    for j in range(distances.shape[1]):
        total += (distances[person, j] ** 2 + momenta[person, j] ** 2) / 2
    return total


@helper
def _kick(
    guide: Guide, normals: Normals, place: Place, momenta: np.ndarray, person: int, length: float
) -> None:
    """Push the momentum along the slope of the surprise."""
    for j in range(momenta.shape[1]):
        slope = place.slopes[person, j] - guide.pull[person, j]
        for k in range(place.values.shape[1]):
            slope += guide.information[person, j, k] * place.values[person, k]
        for k in range(j + 1):
            momenta[person, k] += length * slope * normals.roots[person, j, k]


@helper
def _turn(distances: np.ndarray, momenta: np.ndarray, person: int, angle: float) -> None:
    cos, sin = math.cos(angle), math.sin(angle)
    for j in range(distances.shape[1]):
        distance, momentum = distances[person, j], momenta[person, j]
        distances[person, j] = cos * distance + sin * momentum
        momenta[person, j] = cos * momentum - sin * distance

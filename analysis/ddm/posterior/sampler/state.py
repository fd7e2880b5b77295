"""What a chain knows and where it stands.

A participant's values are on the scale on which the likelihood is nearly normal. For an ordinary
coefficient, people are normal on that scale too. The extras (the variabilities and the collapse)
come last, and for them people are normal in log(value)/power.
"""

import math
from typing import NamedTuple

import numpy as np

from analysis.common.compiled import compiled, helper, pasted
from analysis.ddm.kernels.loops import Packed, accumulate


class Hierarchy(NamedTuple):
    """value[i, j] ~ Normal(Σ weight[t]·basis[t, i], sd[j]), over the terms t of coefficient j."""

    term_edges: np.ndarray
    """Coefficient j has the terms from term_edges[j] up to term_edges[j + 1]."""
    basis: np.ndarray
    prior_means: np.ndarray
    prior_sds: np.ndarray
    """Of the normal prior on each weight."""
    spreads: np.ndarray
    """The scale of the half-normal prior on each SD."""
    powers: np.ndarray
    """The likelihood's coefficient is exp(power·x) of the normal x or, for a power of 0, x."""
    n_ordinary: int


class Guide(NamedTuple):
    """For each participant, log L(x) ≈ pull·x - x·information·x / 2, apart from a constant."""

    information: np.ndarray
    pull: np.ndarray


class Place(NamedTuple):
    """Participants' values, with the log likelihood there and its slopes."""

    values: np.ndarray
    log_likelihoods: np.ndarray
    slopes: np.ndarray


class Chain(NamedTuple):
    place: Place
    weights: np.ndarray
    sds: np.ndarray
    step_sizes: np.ndarray
    """Each participant's."""
    block_size: np.ndarray
    """One number: how many coefficients' populations move at once."""


class Normals(NamedTuple):
    """What the guide and the population together expect of each participant's ordinary values,
    given their extras."""

    centres: np.ndarray
    covariances: np.ndarray
    roots: np.ndarray
    """Lower triangular, with root·rootᵀ = covariance."""


@compiled
def evaluate(data: Packed, hierarchy: Hierarchy, people: np.ndarray, place: Place) -> None:
    """Bring these participants' log likelihoods and slopes up to date with their values."""
    count, size, powers = len(people), len(hierarchy.powers), hierarchy.powers.copy()
    for j in range(hierarchy.n_ordinary, size):
        powers[j] = 0.0
    coefficients, gradients = np.zeros((count, size)), np.zeros((count, size))
    totals = np.zeros(count)
    for case in range(count):
        for j in range(size):
            value = place.values[people[case], j]
            coefficients[case, j] = math.exp(powers[j] * value) if powers[j] else value
    accumulate(data, people, coefficients, totals, gradients, np.zeros((0, 0)))
    for case in range(count):
        place.log_likelihoods[people[case]] = totals[case]
        for j in range(size):
            stretch = powers[j] * coefficients[case, j] if powers[j] else 1.0
            place.slopes[people[case], j] = gradients[case, j] * stretch


@helper
def copy_of(place: Place) -> Place:
    return Place(place.values.copy(), place.log_likelihoods.copy(), place.slopes.copy())


@helper
def take(source: Place, target: Place, person: int) -> None:
    target.log_likelihoods[person] = source.log_likelihoods[person]
    for j in range(source.values.shape[1]):
        target.values[person, j] = source.values[person, j]
        target.slopes[person, j] = source.slopes[person, j]


@helper
def surprise(guide: Guide, place: Place, person: int) -> float:
    """The exact log likelihood less the guide's."""
    total, size = place.log_likelihoods[person], place.values.shape[1]
    for j in range(size):
        pull = guide.pull[person, j]
        for k in range(size):
            pull -= guide.information[person, j, k] * place.values[person, k] / 2
        total -= pull * place.values[person, j]
    return total


@helper
def means_of(hierarchy: Hierarchy, weights: np.ndarray, j: int) -> np.ndarray:
    """The population's mean of coefficient j, for each participant's group."""
    means = np.zeros(hierarchy.basis.shape[1])
    for term in range(hierarchy.term_edges[j], hierarchy.term_edges[j + 1]):
        for person in range(len(means)):
            means[person] += weights[term] * hierarchy.basis[term, person]
    return means


@helper
def normals_of(hierarchy: Hierarchy, guide: Guide, chain: Chain) -> Normals:
    """covariance = (information + 1/sd²)⁻¹, and centre = covariance·(pull + mean/sd²)."""
    count, size, values = len(guide.pull), hierarchy.n_ordinary, chain.place.values
    covariances, pulls = np.zeros((count, size, size)), guide.pull.copy()
    for j in range(size):
        means, precision = means_of(hierarchy, chain.weights, j), 1 / chain.sds[j] ** 2
        for person in range(count):
            for k in range(size):
                covariances[person, j, k] = guide.information[person, j, k]
            for extra in range(size, len(chain.sds)):
                pulls[person, j] -= guide.information[person, j, extra] * values[person, extra]
            covariances[person, j, j] += precision
            pulls[person, j] += precision * means[person]
    _invert(covariances)
    centres = np.zeros((count, size))
    for person in range(count):
        for j in range(size):
            for k in range(size):
                centres[person, j] += covariances[person, j, k] * pulls[person, k]
    return Normals(centres, covariances, _cholesky(covariances))


@helper
def distances_of(normals: Normals, values: np.ndarray) -> np.ndarray:
    """The z for which values = centre + root·z."""
    count, size = normals.centres.shape
    distances = np.zeros((count, size))
    for person in range(count):
        for j in range(size):
            rest = values[person, j] - normals.centres[person, j]
            for k in range(j):
                rest -= normals.roots[person, j, k] * distances[person, k]
            distances[person, j] = rest / normals.roots[person, j, j]
    return distances


@helper
def set_values(normals: Normals, distances: np.ndarray, values: np.ndarray, person: int) -> None:
    for j in range(distances.shape[1]):
        value = normals.centres[person, j]
        for k in range(j + 1):
            value += normals.roots[person, j, k] * distances[person, k]
        values[person, j] = value


@pasted
def evaluate_at(
    data: Packed, hierarchy: Hierarchy, normals: Normals, distances: np.ndarray, place: Place
) -> None:
    """Put everyone at these distances."""
    everyone = np.zeros(len(distances), np.int64)
    for person in range(len(distances)):
        everyone[person] = person
        set_values(normals, distances, place.values, person)
    evaluate(data, hierarchy, everyone, place)


# A call to LAPACK costs several times the arithmetic of matrices as small as these.


@helper
def _invert(matrices: np.ndarray) -> None:
    """Each positive definite matrix in place, by Gauss-Jordan elimination."""
    count, size, _ = matrices.shape
    for pivot in range(size):
        for i in range(count):
            scale, matrices[i, pivot, pivot] = 1 / matrices[i, pivot, pivot], 1.0
            for column in range(size):
                matrices[i, pivot, column] *= scale
            for row in range(size):
                if row != pivot:
                    factor, matrices[i, row, pivot] = matrices[i, row, pivot], 0.0
                    for column in range(size):
                        matrices[i, row, column] -= factor * matrices[i, pivot, column]


@helper
def _cholesky(matrices: np.ndarray) -> np.ndarray:
    count, size, _ = matrices.shape
    roots = np.zeros(matrices.shape)
    for row in range(size):
        for column in range(row + 1):
            for i in range(count):
                rest = matrices[i, row, column]
                for k in range(column):
                    rest -= roots[i, row, k] * roots[i, column, k]
                diagonal = roots[i, column, column]
                roots[i, row, column] = math.sqrt(rest) if row == column else rest / diagonal
    return roots

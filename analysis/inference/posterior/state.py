"""The state of a chain, and the Gaussian algebra that its moves share.

A participant's values are on the scale on which the likelihood is nearly normal. For a basic
coefficient, people are normal on that scale too. The extensions (the variabilities and the
collapse, which the basic model has at 0) come last. People are normal in their log(value)/power.

The trade-off between the bound and the non-decision time is a ridge that curves on those scales,
most of all in a race. So the Gaussian is over *straightened* values, which a shear maps onto the
real ones. That is a triangular transport map (Parno & Marzouk 2018) with one quadratic term, and it
keeps volumes, so no move needs a Jacobian.

Compiled code here and in `moves` uses loops, because array expressions take far longer to compile.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from analysis.common.compiled import as_argument, compiled, helper, inlined, pasted
from analysis.models.compiled_likelihood import Packed, add_log_likelihoods, signature_for


class Data(NamedTuple):
    """The trials and their likelihood. That is a value, so that the sampler compiles without it."""

    packed: Packed
    add_log_likelihoods: Callable[..., None]

    @classmethod
    def of(cls, packed: Packed) -> "Data":
        return cls(packed, as_argument(add_log_likelihoods, signature_for(packed)))


class Hierarchy(NamedTuple):
    """value[i, j] ~ Normal(Σ weight[t]·basis[t, i], sd[j]), over the terms t of coefficient j."""

    term_edges: np.ndarray  # coefficient j has the terms from term_edges[j] to term_edges[j + 1]
    basis: np.ndarray
    prior_means: np.ndarray  # of the normal prior on each weight
    prior_sds: np.ndarray
    sd_scales: np.ndarray  # of the half-normal prior on each SD
    spreads: np.ndarray  # by how much each value may differ between people, under the usual priors
    powers: np.ndarray  # the likelihood takes exp(power·x) of the normal x, or x for a power of 0
    n_basic: int
    columns: np.ndarray  # where each value stands among the likelihood's coefficients
    fixed_values: np.ndarray  # by column, for those that no value takes


class Gaussian(NamedTuple):
    """The approximation to each participant's log likelihood, natural_mean·y - y·precision·y / 2,
    for straightened values y. What it leaves of the exact log posterior is the residual."""

    precision: np.ndarray
    natural_mean: np.ndarray
    ridge: np.ndarray  # the position along the ridge, in SDs, is s = ridge·y - ridge_centre
    ridge_centre: np.ndarray
    natural_bend: np.ndarray  # the likelihood's gradient gains this times s² - 1


class Conditional(NamedTuple):
    """The normal posterior of each participant's basic values under the approximation, given the
    population and the extensions. The standard scores z solve y = mean + cholesky·z, and the real
    values are y + bend·(s² - 1)."""

    means: np.ndarray
    covariances: np.ndarray
    cholesky: np.ndarray
    bends: np.ndarray
    prior_means: np.ndarray  # the population that is given
    prior_precisions: np.ndarray


class State(NamedTuple):
    """Each participant's values, with the log likelihood there and its gradient."""

    values: np.ndarray
    log_likelihoods: np.ndarray
    gradients: np.ndarray


class Chain(NamedTuple):
    state: State
    weights: np.ndarray
    sds: np.ndarray
    step_sizes: np.ndarray  # of each participant's Hamiltonian path
    block_size: np.ndarray  # one number: how many coefficients' populations move at once
    needs: np.ndarray  # by coefficient: the least share of sweeps with a non-centred move


class Draws(NamedTuple):
    """Each is by draw, or by chain and draw, and then as in `Chain`."""

    values: np.ndarray
    gradients: np.ndarray
    weights: np.ndarray
    sds: np.ndarray
    n_diverged: np.ndarray  # participants whose path diverged in the sweep that gave this draw


@compiled
def evaluate(data: Data, hierarchy: Hierarchy, people: np.ndarray, state: State) -> None:
    """Bring these participants' log likelihoods and gradients up to date with their values."""
    count, size = len(people), len(hierarchy.powers)
    powers = hierarchy.powers.copy()
    for j in range(hierarchy.n_basic, size):
        powers[j] = 0.0
    coefficients = np.zeros((count, len(hierarchy.fixed_values)))
    for case in range(count):
        for column in range(len(hierarchy.fixed_values)):
            coefficients[case, column] = hierarchy.fixed_values[column]
        for j in range(size):
            value = state.values[people[case], j]
            coefficients[case, hierarchy.columns[j]] = (
                math.exp(powers[j] * value) if powers[j] else value
            )
    log_likelihoods = np.zeros(count)
    gradients = np.zeros(coefficients.shape)
    no_rows = np.zeros((0, 0))
    data.add_log_likelihoods(data.packed, people, coefficients, log_likelihoods, gradients, no_rows)
    for case in range(count):
        state.log_likelihoods[people[case]] = log_likelihoods[case]
        for j in range(size):
            column = hierarchy.columns[j]
            link_derivative = powers[j] * coefficients[case, column] if powers[j] else 1.0
            state.gradients[people[case], j] = gradients[case, column] * link_derivative


@pasted
def evaluate_at(
    data: Data,
    hierarchy: Hierarchy,
    gaussian: Gaussian,
    conditional: Conditional,
    z: np.ndarray,
    state: State,
) -> None:
    """Put everyone at these standard scores."""
    everyone = np.zeros(len(z), np.int64)
    for person in range(len(z)):
        everyone[person] = person
        set_values(gaussian, conditional, z, state.values, person)
    evaluate(data, hierarchy, everyone, state)


@helper
def copy_of(state: State) -> State:
    return State(state.values.copy(), state.log_likelihoods.copy(), state.gradients.copy())


@helper
def accept(proposal: State, state: State, person: int) -> None:
    state.log_likelihoods[person] = proposal.log_likelihoods[person]
    for j in range(proposal.values.shape[1]):
        state.values[person, j] = proposal.values[person, j]
        state.gradients[person, j] = proposal.gradients[person, j]


@inlined
def along_ridge(gaussian: Gaussian, values: np.ndarray, person: int) -> float:
    """s, which is the same for real and for straightened values."""
    position = -gaussian.ridge_centre[person]
    for j in range(values.shape[1]):
        position += gaussian.ridge[person, j] * values[person, j]
    return position


@helper
def residual(gaussian: Gaussian, given: Conditional, state: State, i: int) -> float:
    """Participant i's log posterior, less the approximation's at the straightened values."""
    size = state.values.shape[1]
    curve = along_ridge(gaussian, state.values, i) ** 2 - 1
    total = state.log_likelihoods[i]
    for j in range(size):
        factor = gaussian.natural_mean[i, j]
        for k in range(size):
            straightened = state.values[i, k] - curve * given.bends[i, k]
            factor -= gaussian.precision[i, j, k] * straightened / 2
        total -= factor * (state.values[i, j] - curve * given.bends[i, j])
    for j in range(len(given.prior_precisions)):
        shift = curve * given.bends[i, j]
        deviation = state.values[i, j] - given.prior_means[i, j]
        total -= given.prior_precisions[j] * shift * (deviation - shift / 2)
    return total


@helper
def centres_of(hierarchy: Hierarchy, weights: np.ndarray, j: int) -> np.ndarray:
    """The population's mean of coefficient j, for each participant's group."""
    means = np.zeros(hierarchy.basis.shape[1])
    for term in range(hierarchy.term_edges[j], hierarchy.term_edges[j + 1]):
        for person in range(len(means)):
            means[person] += weights[term] * hierarchy.basis[term, person]
    return means


@helper
def conditional_of(hierarchy: Hierarchy, gaussian: Gaussian, chain: Chain) -> Conditional:
    """covariance = (precision + 1/sd²)⁻¹, and mean = covariance·(natural mean + group mean/sd²)."""
    values = chain.state.values
    count, size = len(values), hierarchy.n_basic
    matrices = np.zeros((count, size, size))  # precisions, until they are inverted
    natural_means = gaussian.natural_mean.copy()
    prior_means = np.zeros((count, size))
    prior_precisions = np.zeros(size)
    for j in range(size):
        own_means = centres_of(hierarchy, chain.weights, j)
        prior_precisions[j] = 1 / chain.sds[j] ** 2
        for person in range(count):
            prior_means[person, j] = own_means[person]
            for k in range(size):
                matrices[person, j, k] = gaussian.precision[person, j, k]
            for k in range(size, len(chain.sds)):
                natural_means[person, j] -= gaussian.precision[person, j, k] * values[person, k]
            matrices[person, j, j] += prior_precisions[j]
            natural_means[person, j] += prior_precisions[j] * own_means[person]
    _invert(matrices)
    means = _products(matrices, natural_means)
    bends = _bends(gaussian, matrices)
    return Conditional(means, matrices, _cholesky(matrices), bends, prior_means, prior_precisions)


@pasted
def _bends(gaussian: Gaussian, covariances: np.ndarray) -> np.ndarray:
    """covariance·natural bend, so that a narrow population straightens the ridge. The part that
    would change s is taken out, which is what keeps volumes. Extensions have a bend of 0."""
    count, size, _ = covariances.shape
    whole = _products(covariances, gaussian.natural_bend)
    along = _products(covariances, gaussian.ridge)
    bends = np.zeros(gaussian.ridge.shape)
    for person in range(count):
        change = 0.0
        variance = 1e-300  # there is no ridge at first
        for j in range(size):
            change += gaussian.ridge[person, j] * whole[person, j]
            variance += gaussian.ridge[person, j] * along[person, j]
        for j in range(size):
            bends[person, j] = whole[person, j] - along[person, j] * (change / variance)
    return bends


@helper
def standard_scores(gaussian: Gaussian, given: Conditional, values: np.ndarray) -> np.ndarray:
    count, size = given.means.shape
    z = np.zeros((count, size))
    for person in range(count):
        curve = along_ridge(gaussian, values, person) ** 2 - 1
        for j in range(size):
            rest = values[person, j] - curve * given.bends[person, j] - given.means[person, j]
            for k in range(j):
                rest -= given.cholesky[person, j, k] * z[person, k]
            z[person, j] = rest / given.cholesky[person, j, j]
    return z


@helper
def set_values(
    gaussian: Gaussian, given: Conditional, z: np.ndarray, values: np.ndarray, person: int
) -> None:
    for j in range(z.shape[1]):
        value = given.means[person, j]
        for k in range(j + 1):
            value += given.cholesky[person, j, k] * z[person, k]
        values[person, j] = value
    curve = along_ridge(gaussian, values, person) ** 2 - 1
    for j in range(z.shape[1]):
        values[person, j] += curve * given.bends[person, j]


@helper
def _products(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    count, size, _ = matrices.shape
    products = np.zeros((count, size))
    for i in range(count):
        for row in range(size):
            for column in range(size):
                products[i, row] += matrices[i, row, column] * vectors[i, column]
    return products


@helper
def _invert(matrices: np.ndarray) -> None:
    """In place, by Gauss-Jordan elimination. At this size, a call to LAPACK costs far more."""
    count, size, _ = matrices.shape
    for pivot in range(size):
        for i in range(count):
            scale = 1 / matrices[i, pivot, pivot]
            matrices[i, pivot, pivot] = 1.0
            for column in range(size):
                matrices[i, pivot, column] *= scale
            for row in range(size):
                if row != pivot:
                    factor = matrices[i, row, pivot]
                    matrices[i, row, pivot] = 0.0
                    for column in range(size):
                        matrices[i, row, column] -= factor * matrices[i, pivot, column]


@helper
def _cholesky(matrices: np.ndarray) -> np.ndarray:
    count, size, _ = matrices.shape
    lower = np.zeros(matrices.shape)
    for row in range(size):
        for column in range(row + 1):
            for i in range(count):
                rest = matrices[i, row, column]
                for k in range(column):
                    rest -= lower[i, row, k] * lower[i, column, k]
                diagonal = lower[i, column, column]
                lower[i, row, column] = math.sqrt(rest) if row == column else rest / diagonal
    return lower

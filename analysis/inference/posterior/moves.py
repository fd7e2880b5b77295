"""The four moves of a sweep, to which `jumps` adds one. Each leaves the exact posterior invariant.

1. Participants' basic values, by split Hamiltonian Monte Carlo (Shahbaba et al. 2014).
2. Participants' extensions, by a surrogate transition (Liu 2001): many cheap, reversible steps
   under the Gaussian approximation, whose end is accepted by the change in the residual.
3. The population, centred: the participants stay still. This mixes well where data is strong.
4. The population, partially non-centred (Papaspiliopoulos, Roberts & Sköld 2007), by a surrogate
   transition: the participants keep their standard scores. This mixes well where data is weak.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from analysis.common.compiled import compiled, helper, inlined, pasted
from analysis.inference.posterior.jumps import Mixtures, jump
from analysis.inference.posterior.state import (
    Chain,
    Conditional,
    Data,
    Draws,
    Gaussian,
    Hierarchy,
    State,
    accept,
    along_ridge,
    centres_of,
    conditional_of,
    copy_of,
    evaluate,
    evaluate_at,
    residual,
    set_values,
    standard_scores,
)
from analysis.models.fastmath import exp, log

# These set how fast the chains mix, not what they converge to.
QUARTER_TURN = math.pi / 2  # a path this long gives an independent draw from a Gaussian
_SLOW_PATH = 1.5 * QUARTER_TURN  # one who mixes slowly has long tails: go farther, in half steps
_MAX_STEP_SIZE = 3 * QUARTER_TURN  # so large that jitter seldom splits a path in two
_MEAN_LOG_JITTER = 1 / 3  # a rare, much smaller step can leave a place where all others fail
_MAX_PATH_STEPS = 12  # bounds what one awkward participant costs
_PATH_ACCEPTANCE = 0.8  # Stan's target
_DIVERGENT_ERROR = 1000.0  # Stan's limit on the error in energy
_BLOCK_ACCEPTANCE = 0.6  # larger blocks need fewer likelihoods, but are refused more often
_SD_STEP = 1.5  # in log sd, for weak data; strong data calls for 1/√participants of it
_SD_STEPS = 8  # these three walks need no likelihood, so their steps are cheap
_EXTENSION_STEPS = 6
_POPULATION_STEPS = 150
_SHORT_WALK_STEPS = 2  # still accepted where the approximation is poor
_LONG_WALK_SHARE = 0.8
_FREE_SHARE = 0.25  # of a population walk's steps, these move the free participants,
_SHIFT_SHARE = 0.35  # these shift the mean, and the rest scale the SD
_N_FREE = 12  # the residuals of many more would add up to a refusal
_WIDE_STEP_SHARE = 0.4  # wide steps cross the likelihood's plateau, and narrow ones its peak
_TEMPERED_SHARE = 0.5  # far from its centre the approximation is too steep, and would trap a chain


@compiled
def sweep(
    rng: Generator,
    data: Data,
    hierarchy: Hierarchy,
    gaussian: Gaussian,
    mixtures: Mixtures,
    chain: Chain,
    rate: float,
    sweeps_per_draw: float,
    draws: Draws,
) -> None:
    """Advance the chain, and fill `draws`. Step and block sizes adapt at this `rate`."""
    count, size = chain.state.values.shape
    for draw in range(len(draws.values)):
        for _ in range(round(draw * sweeps_per_draw), round((draw + 1) * sweeps_per_draw)):
            draws.n_diverged[draw] = _split_hmc(
                rng, data, hierarchy, gaussian, mixtures.is_slow, chain, rate
            )
            if len(mixtures.people):
                jump(rng, data, hierarchy, mixtures, chain.state, chain.weights, chain.sds)
            if size > hierarchy.n_basic:
                _surrogate_extensions(rng, data, hierarchy, gaussian, chain)
            _centred_population(rng, hierarchy, chain)
            _non_centred_population(rng, data, hierarchy, gaussian, chain, rate)
        for term in range(len(chain.weights)):
            draws.weights[draw, term] = chain.weights[term]
        for j in range(size):
            draws.sds[draw, j] = chain.sds[j]
            for person in range(count):
                draws.values[draw, person, j] = chain.state.values[person, j]
                draws.gradients[draw, person, j] = chain.state.gradients[person, j]


@pasted
def _split_hmc(
    rng: Generator,
    data: Data,
    hierarchy: Hierarchy,
    gaussian: Gaussian,
    is_slow: np.ndarray,
    chain: Chain,
    rate: float,
) -> int:
    """Move 1. The log density is -z²/2 plus the residual. The first part rotates z and its momentum
    exactly, so only the second needs steps. Returns how many participants' paths diverged."""
    count, size = len(chain.step_sizes), hierarchy.n_basic
    conditional = conditional_of(hierarchy, gaussian, chain)
    proposal = copy_of(chain.state)
    z = standard_scores(gaussian, conditional, proposal.values)
    momenta = np.zeros((count, size))
    energies, angles, n_steps = np.zeros(count), np.zeros(count), np.zeros(count)
    for person in range(count):
        for j in range(size):
            momenta[person, j] = rng.standard_normal()
        energies[person] = _energy(gaussian, conditional, proposal, z, momenta, person)
        jitter = math.exp(-_MEAN_LOG_JITTER * rng.standard_exponential())
        step_size = chain.step_sizes[person] * jitter
        path = QUARTER_TURN
        if is_slow[person]:
            step_size = min(step_size, QUARTER_TURN) / 2
            path = _SLOW_PATH
        n_steps[person] = min(math.ceil(path / step_size), _MAX_PATH_STEPS)
        angles[person] = min(step_size, path / n_steps[person])

    moving = np.zeros(count, np.int64)
    for step in range(_MAX_PATH_STEPS):
        n_moving = 0
        for person in range(count):
            if step < n_steps[person]:
                moving[n_moving] = person
                n_moving += 1
                _kick(gaussian, conditional, proposal, momenta, person, angles[person] / 2)
                _rotate(z, momenta, person, angles[person])
                set_values(gaussian, conditional, z, proposal.values, person)
        if not n_moving:
            break
        evaluate(data, hierarchy, moving[:n_moving], proposal)
        for person in moving[:n_moving]:
            _kick(gaussian, conditional, proposal, momenta, person, angles[person] / 2)

    n_diverged = 0
    for person in range(count):
        error = _energy(gaussian, conditional, proposal, z, momenta, person) - energies[person]
        diverged = not error < _DIVERGENT_ERROR  # NaN too
        acceptance = 0.0 if diverged else math.exp(-max(error, 0.0))
        if rng.random() < acceptance:
            accept(proposal, chain.state, person)
        if not is_slow[person]:
            adapted = chain.step_sizes[person] * math.exp(rate * (acceptance - _PATH_ACCEPTANCE))
            chain.step_sizes[person] = min(adapted, _MAX_STEP_SIZE)
        n_diverged += diverged
    return n_diverged


@helper
def _energy(
    gaussian: Gaussian, given: Conditional, state: State, z: np.ndarray, momenta: np.ndarray, i: int
) -> float:
    total = -residual(gaussian, given, state, i)
    for j in range(z.shape[1]):
        total += (z[i, j] ** 2 + momenta[i, j] ** 2) / 2
    return total


@helper
def _kick(
    gaussian: Gaussian, given: Conditional, state: State, momenta: np.ndarray, i: int, time: float
) -> None:
    """Push participant i's momentum along the residual's gradient by the straightened values."""
    position = along_ridge(gaussian, state.values, i)
    curve = position**2 - 1
    d_curve = 0.0  # the log posterior's derivative by s²
    for j in range(momenta.shape[1]):
        d_prior = given.prior_precisions[j] * (given.prior_means[i, j] - state.values[i, j])
        d_curve += (state.gradients[i, j] + d_prior) * given.bends[i, j]
    for j in range(momenta.shape[1]):
        gradient = state.gradients[i, j] - gaussian.natural_mean[i, j]
        gradient += 2 * position * gaussian.ridge[i, j] * d_curve
        gradient -= given.prior_precisions[j] * curve * given.bends[i, j]
        for k in range(state.values.shape[1]):
            straightened = state.values[i, k] - curve * given.bends[i, k]
            gradient += gaussian.precision[i, j, k] * straightened
        for k in range(j + 1):
            momenta[i, k] += time * gradient * given.cholesky[i, j, k]


@helper
def _rotate(z: np.ndarray, momenta: np.ndarray, i: int, angle: float) -> None:
    cos, sin = math.cos(angle), math.sin(angle)
    for j in range(z.shape[1]):
        position = z[i, j]
        z[i, j] = cos * position + sin * momenta[i, j]
        momenta[i, j] = cos * momenta[i, j] - sin * position


class Marginal(NamedTuple):
    """The approximation along one extension c, with each participant's basic values integrated
    out: log L = natural_mean·c - precision·c²/2."""

    natural_mean: np.ndarray
    precision: np.ndarray
    slopes: np.ndarray  # of the regression of the basic values on c


@pasted
def _surrogate_extensions(
    rng: Generator, data: Data, hierarchy: Hierarchy, gaussian: Gaussian, chain: Chain
) -> None:
    """Move 2. The likelihood is nearly normal in an extension, but in its logarithm it is a plateau
    that ends in a cliff, which defeats HMC. The basic values keep their standard scores."""
    count, size = chain.state.values.shape
    proposal = copy_of(chain.state)
    conditional = conditional_of(hierarchy, gaussian, chain)
    z = standard_scores(gaussian, conditional, proposal.values)
    last = size - 1
    n_moved = size - hierarchy.n_basic
    tempering = 1.0  # the power to which the approximation is raised
    if rng.random() < _TEMPERED_SHARE:
        last -= int(rng.random() * n_moved)
        n_moved = 1
        tempering = rng.random()
    log_ratios = np.zeros(count)
    for turn in range(1 - n_moved, n_moved):  # there and back, which is reversible
        j = last - abs(turn)
        marginal = _marginal(gaussian, j, conditional, proposal.values)
        mean = hierarchy.powers[j] * chain.weights[hierarchy.term_edges[j]]
        sd = hierarchy.powers[j] * chain.sds[j]
        for person in range(count):
            old = new = log(proposal.values[person, j])
            for _ in range(_EXTENSION_STEPS):
                new = _extension_step(rng, marginal, person, tempering, mean, sd, new)
            log_ratios[person] += (1 - tempering) * _log_ratio(marginal, person, old, new)
            _set_extension(marginal, conditional, proposal.values, person, j, new)
    evaluate_at(data, hierarchy, gaussian, conditional, z, proposal)
    for person in range(count):
        log_ratios[person] += residual(gaussian, conditional, proposal, person)
        log_ratios[person] -= residual(gaussian, conditional, chain.state, person)
        if _metropolis(rng, log_ratios[person]):
            accept(proposal, chain.state, person)


@helper
def _marginal(gaussian: Gaussian, j: int, conditional: Conditional, values: np.ndarray) -> Marginal:
    count, n_basic = conditional.means.shape
    marginal = Marginal(np.zeros(count), np.zeros(count), np.zeros((count, n_basic)))
    for person in range(count):
        gradient = gaussian.natural_mean[person, j]
        precision = gaussian.precision[person, j, j]
        for k in range(n_basic):
            for other in range(n_basic):
                covariance = conditional.covariances[person, k, other]
                marginal.slopes[person, k] -= covariance * gaussian.precision[person, other, j]
            precision += gaussian.precision[person, j, k] * marginal.slopes[person, k]
            gradient -= gaussian.precision[person, j, k] * conditional.means[person, k]
        for k in range(n_basic, values.shape[1]):
            gradient -= gaussian.precision[person, j, k] * values[person, k]
        marginal.natural_mean[person] = gradient + precision * values[person, j]
        marginal.precision[person] = precision
    return marginal


@helper
def _set_extension(
    marginal: Marginal, given: Conditional, values: np.ndarray, i: int, j: int, log_value: float
) -> None:
    value = math.exp(log_value)
    for k in range(given.means.shape[1]):
        given.means[i, k] += marginal.slopes[i, k] * (value - values[i, j])
    values[i, j] = value


@helper
def _extension_step(
    rng: Generator, marginal: Marginal, i: int, tempering: float, mean: float, sd: float, old: float
) -> float:
    """A random-walk Metropolis step of participant i's log c, whose prior is Normal(mean, sd)."""
    peak_precision = max(marginal.natural_mean[i], 0.0) ** 2 / marginal.precision[i]
    width = sd if rng.random() < _WIDE_STEP_SHARE else 1 / math.sqrt(1 / sd**2 + peak_precision)
    new = old + 2 * width * rng.standard_normal()  # a walk is quickest with steps of about 2 SDs
    log_ratio = ((old - mean) ** 2 - (new - mean) ** 2) / (2 * sd * sd)
    log_ratio += tempering * _log_ratio(marginal, i, old, new)
    return new if _metropolis(rng, log_ratio) else old


@inlined
def _log_ratio(marginal: Marginal, i: int, log_old: float, log_new: float) -> float:
    old, new = exp(log_old), exp(log_new)
    return (new - old) * (marginal.natural_mean[i] - marginal.precision[i] * (new + old) / 2)


@pasted
def _metropolis(rng: Generator, log_ratio: float) -> bool:
    return rng.standard_exponential() > -log_ratio


@pasted
def _centred_population(rng: Generator, hierarchy: Hierarchy, chain: Chain) -> None:
    """Move 3."""
    count, size = chain.state.values.shape
    observed, no_noise = np.zeros(count), np.zeros(count)
    for j in range(size):
        for person in range(count):
            value = chain.state.values[person, j]
            observed[person] = value if j < hierarchy.n_basic else log(value) / hierarchy.powers[j]
        _gibbs(rng, hierarchy, j, observed, no_noise, chain.weights, chain.sds)


@helper
def _gibbs(
    rng: Generator,
    hierarchy: Hierarchy,
    j: int,
    observed: np.ndarray,
    noise: np.ndarray,
    weights: np.ndarray,
    sds: np.ndarray,
) -> None:
    """A reversible scan of coefficient j's population, if observed ~ Normal(mean, sd² + noise)."""
    first = hierarchy.term_edges[j]
    n_terms = hierarchy.term_edges[j + 1] - first
    deviations = centres_of(hierarchy, weights, j)
    for person in range(len(observed)):
        deviations[person] = observed[person] - deviations[person]
    for turn in range(2 * n_terms + 1):  # each weight, the SD, and each weight again, backwards
        if turn == n_terms:
            sds[j] = _walk_sd(rng, sds[j], hierarchy.sd_scales[j], deviations, noise)
            continue
        term = first + min(turn, 2 * n_terms - turn)
        precision = 1 / hierarchy.prior_sds[term] ** 2
        gradient = precision * (hierarchy.prior_means[term] - weights[term])
        for person in range(len(observed)):
            share = hierarchy.basis[term, person] / (sds[j] ** 2 + noise[person])
            precision += share * hierarchy.basis[term, person]
            gradient += share * deviations[person]
        change = gradient / precision + rng.standard_normal() / math.sqrt(precision)
        weights[term] += change
        for person in range(len(observed)):
            deviations[person] -= change * hierarchy.basis[term, person]


@pasted
def _walk_sd(
    rng: Generator, sd: float, scale: float, deviations: np.ndarray, noise: np.ndarray
) -> float:
    """Random-walk Metropolis on log sd, with steps of many sizes."""
    density = _sd_log_density(sd, scale, deviations, noise)
    for _ in range(_SD_STEPS):
        step = _SD_STEP * len(noise) ** (-rng.random() / 2)
        new_sd = sd * math.exp(step * rng.standard_normal())
        new_density = _sd_log_density(new_sd, scale, deviations, noise)
        if _metropolis(rng, new_density - density):
            sd, density = new_sd, new_density
    return sd


@helper
def _sd_log_density(sd: float, scale: float, deviations: np.ndarray, noise: np.ndarray) -> float:
    total = math.log(sd) - (sd / scale) ** 2 / 2
    for person in range(len(noise)):
        variance = sd * sd + noise[person]
        total -= (log(variance) + deviations[person] ** 2 / variance) / 2
    return total


@pasted
def _non_centred_population(
    rng: Generator,
    data: Data,
    hierarchy: Hierarchy,
    gaussian: Gaussian,
    chain: Chain,
    rate: float,
) -> None:
    """Move 4, in blocks of coefficients. Each block costs a likelihood, so beyond the first a
    coefficient takes part only as often as it needs to. A random order keeps each block's proposal
    reversible."""
    size = len(chain.sds)
    order = np.zeros(size, np.int64)
    count = 0
    for j in range(size):
        if rng.random() < max(chain.needs[j], chain.block_size[0] / size):
            other = int(rng.random() * (count + 1))  # the Fisher-Yates shuffle
            order[count] = order[other]
            order[other] = j
            count += 1
    n_blocks = min(max(round(count / chain.block_size[0]), 1), count)
    for index in range(n_blocks):
        block = order[index * count // n_blocks : (index + 1) * count // n_blocks]
        acceptance = _move_block(rng, data, hierarchy, gaussian, chain, block)
        adapted = chain.block_size[0] * math.exp(rate * (acceptance - _BLOCK_ACCEPTANCE) / n_blocks)
        chain.block_size[0] = min(max(adapted, 1.0), size)


@pasted
def _move_block(
    rng: Generator,
    data: Data,
    hierarchy: Hierarchy,
    gaussian: Gaussian,
    chain: Chain,
    block: np.ndarray,
) -> float:
    """Returns the probability of acceptance."""
    state = copy_of(chain.state)
    weights, sds = chain.weights.copy(), chain.sds.copy()
    proposal = Chain(state, weights, sds, chain.step_sizes, chain.block_size, chain.needs)
    conditional = conditional_of(hierarchy, gaussian, chain)
    z = standard_scores(gaussian, conditional, state.values)
    for j in block:
        if j < hierarchy.n_basic:
            _collapsed_gibbs(rng, hierarchy, j, conditional, proposal)
        else:
            _walk_extension_population(rng, hierarchy, gaussian, j, conditional, proposal)
    moved = conditional_of(hierarchy, gaussian, proposal)
    evaluate_at(data, hierarchy, gaussian, moved, z, state)

    log_ratio = 0.0
    for person in range(len(z)):
        log_ratio += residual(gaussian, moved, state, person)
        log_ratio -= residual(gaussian, conditional, chain.state, person)
    acceptance = 0.0 if math.isnan(log_ratio) else math.exp(min(log_ratio, 0.0))
    if rng.random() < acceptance:
        for person in range(len(z)):
            accept(state, chain.state, person)
        for term in range(len(chain.weights)):
            chain.weights[term] = weights[term]
        for j in block:
            chain.sds[j] = sds[j]
    return acceptance


@pasted
def _collapsed_gibbs(
    rng: Generator, hierarchy: Hierarchy, j: int, conditional: Conditional, chain: Chain
) -> None:
    """Update a basic coefficient's population with the participants integrated out."""
    means, covariances = conditional.means, conditional.covariances
    count, size = means.shape
    old_means = centres_of(hierarchy, chain.weights, j)
    old_precision = 1 / chain.sds[j] ** 2
    # With this population divided out, the conditional is a noisy observation of each value.
    observed, noise = np.zeros(count), np.zeros(count)
    for person in range(count):
        variance = covariances[person, j, j]
        noise[person] = variance / max(1 - variance * old_precision, 1e-14)  # rounding can give 0
        shrunk = means[person, j] - old_means[person]
        observed[person] = old_means[person] + shrunk * noise[person] / variance
    _gibbs(rng, hierarchy, j, observed, noise, chain.weights, chain.sds)

    # Put the new population in the old one's place, by the Sherman-Morrison formula.
    new_means = centres_of(hierarchy, chain.weights, j)
    new_precision = 1 / chain.sds[j] ** 2
    column = np.zeros(size)
    for person in range(count):
        for k in range(size):
            column[k] = covariances[person, k, j]
        scale = 1 / (1 + (new_precision - old_precision) * column[j])
        gradient = new_precision * (new_means[person] - means[person, j])
        gradient -= old_precision * (old_means[person] - means[person, j])
        for k in range(size):
            means[person, k] += scale * column[k] * gradient
            shrinkage = scale * column[k] * (new_precision - old_precision)
            for other in range(size):
                covariances[person, k, other] -= shrinkage * column[other]


@helper
def _walk_extension_population(
    rng: Generator,
    hierarchy: Hierarchy,
    gaussian: Gaussian,
    j: int,
    given: Conditional,
    chain: Chain,
) -> None:
    """Random-walk Metropolis on the mean and SD of log c, which shifts and scales everyone with
    them. A few free participants also take steps of their own."""
    values = chain.state.values
    count = len(values)
    term = hierarchy.term_edges[j]
    power = hierarchy.powers[j]
    marginal = _marginal(gaussian, j, given, values)
    mean, sd = power * chain.weights[term], power * chain.sds[j]
    logs = np.zeros(count)
    is_free = np.zeros(count, np.bool_)
    for i in range(count):
        logs[i] = log(values[i, j])
        is_free[i] = rng.random() * count < _N_FREE

    for _ in range(_POPULATION_STEPS if rng.random() < _LONG_WALK_SHARE else _SHORT_WALK_STEPS):
        kind = rng.random()
        step = power * rng.standard_normal() * 0.1 ** rng.random()  # sizes span a factor of ten
        if kind < _FREE_SHARE:
            for i in range(count):
                if is_free[i]:
                    logs[i] = _extension_step(rng, marginal, i, 1.0, mean, sd, logs[i])
            continue
        shifts = kind < _FREE_SHARE + _SHIFT_SHARE
        new_mean = mean + step if shifts else mean
        scale = 1.0 if shifts else math.exp(step)
        log_ratio = _log_prior(hierarchy, j, new_mean / power, scale * sd / power)
        log_ratio -= _log_prior(hierarchy, j, mean / power, sd / power)
        for i in range(count):
            log_ratio += _log_ratio(marginal, i, logs[i], new_mean + scale * (logs[i] - mean))
        if _metropolis(rng, log_ratio):
            for i in range(count):
                logs[i] = new_mean + scale * (logs[i] - mean)
            mean = new_mean
            sd *= scale

    chain.weights[term] = mean / power
    chain.sds[j] = sd / power
    for i in range(count):
        _set_extension(marginal, given, values, i, j, logs[i])


@inlined
def _log_prior(hierarchy: Hierarchy, j: int, mean: float, sd: float) -> float:
    """Of the mean and of log sd."""
    term = hierarchy.term_edges[j]
    z = (mean - hierarchy.prior_means[term]) / hierarchy.prior_sds[term]
    return math.log(sd) - (z**2 + (sd / hierarchy.sd_scales[j]) ** 2) / 2

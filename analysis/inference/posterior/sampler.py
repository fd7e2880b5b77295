"""Start the chains, fit the Gaussian approximation while they warm up, and draw from them.

Moves are proposed under the approximation and accepted under the exact likelihood, so it sets only
the speed. A test holds the draws to NUTS's, and benchmarks/peer_posterior.py compares the waits.
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

import numpy as np

from analysis.common.progress import track
from analysis.inference.posterior.jumps import Mixtures, refresh, reliabilities
from analysis.inference.posterior.moves import QUARTER_TURN, sweep
from analysis.inference.posterior.state import (
    Chain,
    Data,
    Draws,
    Gaussian,
    Hierarchy,
    State,
    evaluate,
)

CHAINS = 4  # the fewest that Vehtari et al. (2021) advise for R-hat

_WARM_UP = ((20, 0.6), (40, 0.4), (80, 0.2))  # sweeps and rate of adaptation, between refits
_SETTLING = (40, 0.15)  # lets the step sizes adapt to the last refit
_FEWEST_FOR_MIXTURES = 80  # draws of each chain
_SWEEPS_AT_ONCE = 40  # progress is shown, and Ctrl+C is heard, only between such pieces
_FINITE_DIFFERENCE_STEP = 1e-4  # in prior scales: far above rounding, far below a posterior SD
_MIN_PRECISION = 0.05  # in prior scales: keeps a flat likelihood's approximation proper
_MIN_START_SD = 0.05  # in prior scales: a population that starts at an SD of 0 stays there
_NEWTON_STEPS = 6  # a start need only be near the mode
_BACKTRACKING = (1, 0.3, 0.1)  # shares of a Newton step, in case the whole one overshoots
_START_SCATTER = 0.5  # of the population's means, in SDs, and of its log SDs
_NEED_PER_UNRELIABILITY = 2  # from a reliability of a half down, the centred move mixes slowly
_PSEUDO_DRAWS_OF_NO_BEND = 10  # hold a bend near 0 until many draws show it
_MAX_START_LOSS = 3  # in log likelihood per value: six times what a Gaussian's draw loses


class Sampler:
    """Each chain has its own random numbers, so the draws do not depend on the number of cores."""

    def __init__(
        self, data: Data, hierarchy: Hierarchy, start: np.ndarray, seed: int, name: str
    ) -> None:
        self._data = data
        self._hierarchy = hierarchy
        self._name = name
        self._rngs = np.random.default_rng(seed).spawn(CHAINS)
        mode = regularised_mode(data, hierarchy, start)
        self._gaussian = _laplace(data, hierarchy, mode)
        self._mixtures = Mixtures.none(len(start))
        self._chains = [self._new_chain(rng, mode) for rng in self._rngs]
        for n_sweeps, rate in track(_WARM_UP, f"Warming up the posterior of {name}"):
            self.refit(self.draw(n_sweeps, rate=rate))
        n_sweeps, rate = _SETTLING
        self.draw(n_sweeps, rate=rate)

    def draw(self, n_draws: int, sweeps_per_draw: float = 1.0, rate: float = 0.0) -> Draws:
        """The draws are from the posterior only if the `rate` of adaptation is 0."""
        shape = (CHAINS, n_draws)
        chain = self._chains[0]
        draws = Draws(
            values=np.empty(shape + chain.state.values.shape),
            gradients=np.empty(shape + chain.state.values.shape),
            weights=np.empty(shape + chain.weights.shape),
            sds=np.empty(shape + chain.sds.shape),
            n_diverged=np.empty(shape, np.int64),
        )

        def advance(index: int, piece: slice) -> None:
            own = Draws(*(whole[index, piece] for whole in draws))
            target = (self._data, self._hierarchy, self._gaussian, self._mixtures)
            sweep(self._rngs[index], *target, self._chains[index], rate, sweeps_per_draw, own)

        at_once = max(int(_SWEEPS_AT_ONCE / sweeps_per_draw), 1)
        firsts = range(0, n_draws, at_once)
        with ThreadPoolExecutor(CHAINS) as pool:
            for first in firsts if rate else track(firsts, f"Posterior of {self._name}"):
                list(pool.map(advance, range(CHAINS), repeat(slice(first, first + at_once))))
        return draws

    def refit(self, draws: Draws) -> None:
        """Fit all that the moves propose from to these draws."""
        settled = draws.values.shape[1] // 4  # the first quarter may still be drifting
        values = np.concatenate(draws.values[:, settled:])
        gradients = np.concatenate(draws.gradients[:, settled:])
        self._gaussian = _regressed(self._hierarchy, self._gaussian, values, gradients)
        if draws.values.shape[1] >= _FEWEST_FOR_MIXTURES:
            self._mixtures = self._mixtures.refitted(self._hierarchy, draws)
            needs = _NEED_PER_UNRELIABILITY * (1 - reliabilities(self._hierarchy, draws))
            for chain in self._chains:
                chain.needs[: len(needs)] = needs

    def refresh(self, draws: Draws, is_unmixed: np.ndarray) -> None:
        """Move these participants within the draws. Among many people, someone nearly always
        lingers on a minor peak, and this costs far less than running on with everyone."""
        mixtures = Mixtures.fitted(self._hierarchy, draws, is_unmixed)

        def of_chain(index: int) -> None:
            own = Draws(*(whole[index] for whole in draws))
            refresh(self._rngs[index], self._data, self._hierarchy, mixtures, own)

        with ThreadPoolExecutor(CHAINS) as pool:
            list(pool.map(of_chain, range(CHAINS)))

    def _new_chain(self, rng: np.random.Generator, mode: State) -> Chain:
        """Scattered around the mode, so that chains which come to agree have mixed."""
        hierarchy = self._hierarchy
        n_people, size = mode.values.shape
        normal = mode.values.copy()  # on the scales on which people are normal
        extensions = slice(hierarchy.n_basic, size)
        normal[:, extensions] = np.log(normal[:, extensions]) / hierarchy.powers[extensions]
        sds = _plausible_sds(hierarchy, normal.std(axis=0))

        coefficient_of_term = np.repeat(np.arange(size), np.diff(hierarchy.term_edges))
        weights = (hierarchy.basis * normal.T[coefficient_of_term]).mean(axis=1)
        return Chain(
            state=self._scattered(rng, mode, sds),
            weights=rng.normal(weights, _START_SCATTER * sds[coefficient_of_term]),
            sds=sds * rng.lognormal(0, _START_SCATTER, size),
            step_sizes=np.full(n_people, QUARTER_TURN),
            block_size=np.array([size], float),
            needs=np.ones(size),
        )

    def _scattered(self, rng: np.random.Generator, mode: State, sds: np.ndarray) -> State:
        """Everyone's basic values are drawn from the Gaussian. One whose draw fits far worse
        than the Gaussian expects stays at the mode."""
        data, hierarchy = self._data, self._hierarchy
        basic = slice(hierarchy.n_basic)
        precisions = self._gaussian.precision[:, basic, basic] + np.diag(sds[basic] ** -2)
        roots = np.linalg.cholesky(np.linalg.inv(precisions))
        drawn = mode.values.copy()
        drawn[:, basic] += np.matvec(roots, rng.standard_normal(roots.shape[:2]))
        losses = mode.log_likelihoods - _state_at(data, hierarchy, drawn).log_likelihoods
        is_near = losses < _MAX_START_LOSS * hierarchy.n_basic
        return _state_at(data, hierarchy, np.where(is_near[:, None], drawn, mode.values))


def regularised_mode(data: Data, hierarchy: Hierarchy, estimates: np.ndarray) -> State:
    """Own estimates can be wild, so maximise everyone's posterior under a rough population."""
    basic = np.arange(estimates.shape[1]) < hierarchy.n_basic
    low, median, high = np.quantile(estimates, [0.25, 0.5, 0.75], axis=0)
    precisions = _plausible_sds(hierarchy, 2 * (high - low)) ** -2  # wide, so as to shrink little

    def log_posterior(state: State) -> np.ndarray:
        return state.log_likelihoods - (state.values - median) ** 2 @ (basic * precisions) / 2

    def better(state: State, values: np.ndarray) -> State:
        improves = log_posterior(_state_at(data, hierarchy, values)) > log_posterior(state)
        return _state_at(data, hierarchy, np.where(improves[:, None], values, state.values))

    state = better(_state_at(data, hierarchy, estimates), np.where(basic, median, estimates))
    for _ in range(_NEWTON_STEPS):
        origin = state.values
        curvatures = _laplace(data, hierarchy, state).precision + np.diag(precisions)
        gradients = state.gradients - precisions * (origin - median)
        inverses = np.linalg.inv(curvatures[:, basic][:, :, basic])
        steps = np.zeros(estimates.shape)
        steps[:, basic] = np.matvec(inverses, gradients[:, basic])
        for share in _BACKTRACKING:
            state = better(state, origin + share * steps)
    return state


def _plausible_sds(hierarchy: Hierarchy, sds: np.ndarray) -> np.ndarray:
    return np.clip(sds, _MIN_START_SD * hierarchy.sd_scales, hierarchy.sd_scales)


def _state_at(data: Data, hierarchy: Hierarchy, values: np.ndarray) -> State:
    state = State(np.array(values, order="C"), np.zeros(len(values)), np.zeros(values.shape))
    evaluate(data, hierarchy, np.arange(len(values)), state)
    return state


def _laplace(data: Data, hierarchy: Hierarchy, state: State) -> Gaussian:
    """The approximation at one state, by finite differences of the gradient."""
    steps = _FINITE_DIFFERENCE_STEP * hierarchy.spreads
    stepped = (_state_at(data, hierarchy, state.values + step) for step in np.diag(steps))
    precision = np.stack([state.gradients - one.gradients for one in stepped], axis=-1) / steps
    return _gaussian(hierarchy, precision, state.values, state.gradients)


def _regressed(
    hierarchy: Hierarchy, old: Gaussian, values: np.ndarray, gradients: np.ndarray
) -> Gaussian:
    """The regression of the gradients on the values and on s² - 1 gives the precision, averaged
    over the posterior, and the bend. Pseudo-draws from the old approximation keep it well posed."""
    size = values.shape[-1]
    mean = values.mean(axis=0)
    mean_gradient = gradients.mean(axis=0)
    offsets = (values - mean).swapaxes(0, 1)  # by participant, draw and coefficient
    ridge = _main_axes(offsets, hierarchy.n_basic)
    curve = np.matvec(offsets, ridge) ** 2 - 1
    predictors = np.concatenate([offsets, curve[..., None]], axis=-1)

    squares = predictors.mT @ predictors
    products = predictors.mT @ (gradients - mean_gradient).swapaxes(0, 1)
    pseudo = np.linalg.inv(old.precision + np.diag(1 / values.var(axis=(0, 1))))
    squares[:, :size, :size] += pseudo
    products[:, :size] -= pseudo @ old.precision
    squares[:, size, size] += _PSEUDO_DRAWS_OF_NO_BEND
    slopes = np.linalg.solve(squares, products)
    if size > hierarchy.n_basic:
        # With extensions, a bend can get most moves refused, and make a sweep far dearer.
        slopes[:, size] = 0
    return _gaussian(hierarchy, -slopes[:, :size], mean, mean_gradient)._replace(
        ridge=ridge,
        ridge_centre=np.vecdot(ridge, mean),
        natural_bend=np.ascontiguousarray(slopes[:, size]),
    )


def _main_axes(offsets: np.ndarray, n_basic: int) -> np.ndarray:
    """By participant, the weights that give the first principal component of the basic values'
    correlations, with an SD of 1. They are 0 for one whose draws never moved."""
    basic = offsets[..., :n_basic]
    sds = basic.std(axis=1)
    per_sd = np.divide(1, sds, out=np.zeros(sds.shape), where=sds > 0)
    scores = basic * per_sd[:, None]
    variances, axes = np.linalg.eigh(scores.mT @ scores / scores.shape[1])
    weights = np.zeros(offsets[:, 0].shape)
    weights[:, :n_basic] = axes[..., -1] * per_sd / np.sqrt(np.maximum(variances[:, -1:], 1))
    return weights


def _gaussian(
    hierarchy: Hierarchy, precision: np.ndarray, values: np.ndarray, gradients: np.ndarray
) -> Gaussian:
    """With these gradients at these values, a positive definite precision, and no bend."""
    scales = np.outer(hierarchy.spreads, hierarchy.spreads)
    eigenvalues, axes = np.linalg.eigh(scales * (precision + precision.mT) / 2)
    precision = (axes * np.maximum(eigenvalues, _MIN_PRECISION)[:, None]) @ axes.mT / scales
    return Gaussian(
        np.ascontiguousarray(precision),
        natural_mean=gradients + np.matvec(precision, values),
        ridge=np.zeros(values.shape),
        ridge_centre=np.zeros(len(values)),
        natural_bend=np.zeros(values.shape),
    )

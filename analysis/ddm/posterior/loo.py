"""Leave-one-trial-out cross-validation, by Pareto-smoothed importance sampling.

The method is that of Vehtari, Gelman & Gabry (2017). ArviZ gives the same numbers, but wants all
draws of all trials in memory at once, and smooths the trials one by one.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from analysis.common.progress import track
from analysis.ddm.kernels.batch import WIDTH
from analysis.ddm.kernels.interface import Likelihood

MAX_PARETO_K = 0.7
_THREADS = 4


@dataclass(frozen=True)
class Loo:
    pointwise: np.ndarray
    """Each trial's log predictive density, given all other trials."""
    pareto_k: np.ndarray
    """Above 0.7, a trial sways the posterior so much that its density is not reliable."""

    @property
    def elpd(self) -> float:
        return float(self.pointwise.sum())

    @property
    def se(self) -> float:
        return math.sqrt(len(self.pointwise) * self.pointwise.var())

    @property
    def n_unreliable(self) -> int:
        return int((self.pareto_k > MAX_PARETO_K).sum())


def leave_one_out(likelihood: Likelihood, coefficients: np.ndarray) -> Loo:
    """From nearly independent draws of the coefficients, by draw, participant and coefficient."""
    people = likelihood.responses.edges
    firsts = np.concatenate([np.arange(first, end, WIDTH) for first, end in pairwise(people)])
    owners = np.searchsorted(people, firsts, side="right") - 1
    responses = replace(likelihood.responses, edges=np.append(firsts, people[-1]))
    in_pieces = replace(likelihood, responses=responses)

    def of_piece(piece: int) -> Loo:
        return smoothed(in_pieces.by_draw(piece, coefficients[:, owners[piece]]))

    pool = ThreadPoolExecutor(_THREADS)
    try:
        done = pool.map(of_piece, range(len(firsts)))
        parts = list(track(done, "Leaving out each trial", len(firsts)))
    finally:
        pool.shutdown(cancel_futures=True)
    return Loo(
        np.concatenate([part.pointwise for part in parts]),
        np.concatenate([part.pareto_k for part in parts]),
    )


def smoothed(log_likelihoods: np.ndarray) -> Loo:
    """From log L by draw and trial: Σ w·L / Σ w, where w is 1/L with its tail smoothed."""
    n_draws = len(log_likelihoods)
    n_tail = math.ceil(min(n_draws / 5, 3 * math.sqrt(n_draws)))
    least = log_likelihoods.min(axis=0)
    ratios = np.subtract(least[:, None], log_likelihoods.T, order="C")
    np.exp(np.maximum(ratios, -600, out=ratios), out=ratios).partition(-n_tail - 1)
    body, cutoff = ratios[:, :-n_tail], ratios[:, -n_tail - 1, None]
    tail = np.sort(ratios[:, -n_tail:])

    with np.errstate(all="ignore"):
        shape, scale = _pareto_fit(tail - cutoff)
        survival = np.log1p(-(np.arange(n_tail) + 0.5) / n_tail)
        quantiles = cutoff + (scale / shape)[:, None] * np.expm1(-shape[:, None] * survival)
    flat = ~np.isfinite(quantiles).all(axis=1)  # as for a trial that can only be a lapse
    weights = np.where(flat[:, None], tail, np.minimum(quantiles, 1))

    weighted = n_draws - n_tail + (weights / tail).sum(axis=1)
    total = body.sum(axis=1) + weights.sum(axis=1)
    return Loo(least + np.log(weighted / total), np.where(flat, 0, shape))


def _pareto_fit(excesses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shape and scale of a generalised Pareto distribution for each sorted row.

    Zhang & Stephens (2009): the posterior mean of θ = -shape/scale, over a grid.
    """
    count = excesses.shape[1]
    n_grid = 30 + int(math.sqrt(count))
    steps = 1 - np.sqrt(n_grid / (np.arange(n_grid) + 0.5))
    quartile, largest = excesses[:, [max(int(count / 4 + 0.5) - 1, 0)]], excesses[:, [-1]]
    grid = 1 / largest + steps / (3 * quartile)
    shapes = np.column_stack([_shape(theta, excesses) for theta in grid.T])
    profile = count * (np.log(-grid / shapes) - shapes - 1)
    weights = np.exp(profile - profile.max(axis=1, keepdims=True))
    theta = (grid * weights).sum(axis=1) / weights.sum(axis=1)
    shape = _shape(theta, excesses)
    return (count * shape + 5) / (count + 10), -shape / theta  # drawn a little towards 0.5


def _shape(theta: np.ndarray, excesses: np.ndarray) -> np.ndarray:
    return np.log1p(-theta[:, None] * excesses).mean(axis=1)

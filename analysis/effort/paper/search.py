"""The paper's two-stage grid search: logarithmic, then linear."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from analysis.effort.paper.metalearner import thresholds
from analysis.effort.paper.objective import RUNS, Observed, Predicted
from analysis.effort.paper.observer import Bounds, Observer, decide

REACH = 3
"""A grid has this many points on either side of its centre."""
LINEAR_PARTS = (6, 4, 4, 4)
"""Each linear grid cuts the gap between the last best point's neighbours into this many parts."""
RETRIES = 8
MOST_WIDENINGS = 4

Axis = Callable[[np.ndarray], np.ndarray]
"""From whole numbers to a parameter's values."""

# The second axis is σ̂/σ, on which accuracy mostly depends. Over σ and σ̂ themselves the optimum
# lies in a narrow diagonal valley, which a grid steps over.
LOGARITHMIC: tuple[Axis, ...] = (
    lambda k: 8 * 2.0**k,
    lambda k: 0.7 * 2.0 ** (k / 2),
    lambda k: np.sign(k) * 0.01 * 3.0 ** (np.abs(k) - 1),
)


class Shortlist(NamedTuple):
    observers: list[Observer]
    """The best of each linear grid."""
    on_edge: bool
    """Whether the best still lay on the edge of the logarithmic grid after that was widened."""


def search(
    observed: Observed, changes: np.ndarray | None, threshold: float, seed: int
) -> Shortlist:
    """The best observers: with a metalearner that follows `changes`, or else a fixed threshold."""
    evaluate = partial(_best_on_grid, observed, changes, threshold, seed)
    axes: Sequence[Axis] = LOGARITHMIC[: 2 if changes is None else 3]
    place, _, on_edge = _widen_until_inside(evaluate, axes)
    observers = []
    for parts in LINEAR_PARTS:
        around = [axis(k + np.array([-1, 0, 1])) for axis, k in zip(axes, place, strict=True)]
        axes = [partial(_linear, centre, (high - low) / parts) for low, centre, high in around]
        place, best, _ = _widen_until_inside(evaluate, axes)
        observers.append(best)
    return Shortlist(observers, on_edge)


def predict(
    observer: Observer,
    changes: np.ndarray,
    threshold: float,
    observed: Observed,
    seed: int,
    count: int,
) -> Predicted:
    """Independent predictions of one observer, each from its own 30 runs."""
    moved = thresholds(changes, np.array([observer.gamma]), threshold)
    bounds = Bounds.of(moved, np.array([observer.believed_noise / observer.noise]))
    rng = np.random.default_rng([seed, count, len(changes)])
    counts = decide(observer.noise, bounds, count * RUNS, observed.most_steps, rng)
    return Predicted.of(counts.reshape(count, RUNS, 2, -1))


def best_of(
    observers: Sequence[Observer],
    changes: np.ndarray,
    threshold: float,
    observed: Observed,
    seed: int,
) -> Observer:
    """A grid's winner is partly luck, so the shortlisted ones are tried again on fresh runs."""

    def retry(observer: Observer) -> tuple[float, Observer]:
        predicted = predict(observer, changes, threshold, observed, seed, RETRIES)
        delay_s = predicted.best_non_decision_s(observed).mean(keepdims=True)
        value = predicted.log_likelihood(observed, delay_s).mean()
        return value, observer._replace(non_decision_s=delay_s[0])

    return max(_in_threads(retry, observers))[1]


def _in_threads(work: Callable, items: Iterable) -> list:
    return list(Parallel(n_jobs=-1, require="sharedmem")(map(delayed(work), items)))


def _linear(centre: float, spacing: float, k: np.ndarray) -> np.ndarray:
    return centre + spacing * k


def _widen_until_inside(
    evaluate: Callable[..., tuple[np.ndarray, Observer]], axes: Sequence[Axis]
) -> tuple[np.ndarray, Observer, bool]:
    place, offsets = np.zeros(len(axes), int), np.arange(-REACH, REACH + 1)
    for _ in range(MOST_WIDENINGS + 1):
        index, best = evaluate(*(axis(k + offsets) for axis, k in zip(axes, place, strict=True)))
        moves = offsets[index[: len(axes)]]
        place += moves
        if np.abs(moves).max() < REACH:
            return place, best, False
    return place, best, True


def _best_on_grid(
    observed: Observed,
    changes: np.ndarray | None,
    threshold: float,
    seed: int,
    noises: np.ndarray,
    ratios: np.ndarray,
    gammas: Sequence[float] = (0.0,),
) -> tuple[np.ndarray, Observer]:
    changes = np.zeros(observed.n_trials) if changes is None else changes
    bounds = Bounds.of(thresholds(changes, np.array(gammas), threshold), ratios)

    def at_noise(noise: float) -> tuple[np.ndarray, np.ndarray]:
        # Every σ starts from the same seed, so the result does not depend on the number of cores.
        rng = np.random.default_rng(seed)
        predicted = Predicted.of(decide(max(noise, 1e-3), bounds, RUNS, observed.most_steps, rng))
        delays_s = predicted.best_non_decision_s(observed)
        return predicted.log_likelihood(observed, delays_s), delays_s

    results = _in_threads(at_noise, noises)
    shape = (len(noises), len(ratios), len(gammas))
    values, delays_s = np.array(results).swapaxes(0, 1).reshape(2, *shape)
    values[noises <= 0] = values[:, ratios <= 0] = -np.inf
    i, j, k = np.unravel_index(values.argmax(), shape)
    best = Observer(noises[i], noises[i] * ratios[j], delays_s[i, j, k], gammas[k])
    return np.array([i, j, k]), best

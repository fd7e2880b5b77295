"""Exact draws of the choice and the decision time, with no time steps.

The time to leave an interval from its middle is drawn by Devroye's (2009) alternating series, in
the tilted form of Polson, Scott & Windle (2013); it is independent of the side. From elsewhere, the
walk leaves one centred interval after another until it stands on a bound.
"""

import math
from collections.abc import Mapping
from math import pi

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from analysis.common.compiled import compiled, inlined
from analysis.ddm.kernels.parameters import DEFAULTS
from analysis.ddm.kernels.wiener import checked

_JOIN = 0.64  # where the proposal changes from an inverse Gaussian to an exponential


@inlined
def _early_proposal(rng: Generator, tilt: float) -> float:
    """An inverse Gaussian with mean 1/tilt and shape 1, below the join."""
    while True:
        if tilt * _JOIN < 1:
            draw = rng.standard_exponential()
            time = _JOIN / (1 + _JOIN * draw) ** 2
            if rng.standard_exponential() > (draw * draw * _JOIN + tilt * tilt * time) / 2:
                return time
        else:
            half = rng.standard_normal() ** 2 / (2 * tilt)
            ratio = 1 + half + math.sqrt(half * (2 + half))
            time = (1 / ratio if rng.random() * (1 + ratio) < ratio else ratio) / tilt
            if time < _JOIN:
                return time


@inlined
def _exit_time(rng: Generator, tilt: float) -> float:
    """The time to leave (-1, 1) from 0, with a drift of ±tilt."""
    rate = pi * pi / 8 + tilt * tilt / 2
    late_share = 0.0
    if tilt < 20:
        late, growth = pi / (2 * rate) * math.exp(-rate * _JOIN), math.exp(tilt)
        early = math.erfc((1 - tilt * _JOIN) / math.sqrt(2 * _JOIN)) / growth
        early += math.erfc((1 + tilt * _JOIN) / math.sqrt(2 * _JOIN)) * growth
        late_share = late / (late + early)
    while True:
        if rng.random() < late_share:
            time = _JOIN + rng.standard_exponential() / rate
        else:
            time = _early_proposal(rng, tilt)
        # The density over the proposal is 1 - 3q + 5q³ - ..., with q under 0.002.
        draw = rng.random()
        if draw < 0.994:
            return time
        q = math.exp(-pi * pi * time if time > _JOIN else -4 / time)
        if draw < 1 - 3 * q + 5 * q**3:
            return time


@compiled
def first_passages(
    rng: Generator, drift: np.ndarray, bound: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    times, upper = np.zeros(len(drift)), np.empty(len(drift), np.bool_)
    for i in range(len(drift)):
        below, above = 2 * bound[i] * start[i], 2 * bound[i] * (1 - start[i])
        while below > 0 and above > 0:
            radius = min(below, above)
            times[i] += radius * radius * _exit_time(rng, abs(drift[i]) * radius)
            up = rng.random() * (1 + math.exp(-2 * drift[i] * radius)) < 1
            step = radius if up else -radius
            below, above = below + step, above - step
        upper[i] = above <= 0
    return times, upper


def draw_trials(rng: Generator, values: Mapping[str, ArrayLike]) -> tuple[np.ndarray, np.ndarray]:
    """An RT, and whether the upper bound was reached, for each element of the broadcast values.

    A collapsing bound is drawn on the clock on which it stands still (see `densities.collapsing`).
    """
    given = {name: np.asarray(values.get(name, usual), float) for name, usual in DEFAULTS.items()}
    shape = np.broadcast(*given.values()).shape
    drift, bound, start = given["drift"], given["bound"], given["start"]
    non_decision_s, collapse = given["non_decision_s"], given["collapse_per_s"]
    if given["drift_sd"].any():
        drift = drift + given["drift_sd"] * rng.standard_normal(shape)
    if given["start_range"].any():
        start = start + given["start_range"] * rng.uniform(-0.5, 0.5, shape)
    if given["non_decision_range_s"].any():
        shift_s = given["non_decision_range_s"] * rng.uniform(-0.5, 0.5, shape)
        non_decision_s = non_decision_s + shift_s
    if collapse.any():
        bridge = np.sqrt(collapse / bound) * rng.standard_normal(shape)
        drift = drift + collapse * (2 * start - 1) + bridge

    rows = (np.full(shape, one).ravel() for one in (drift, bound, start))
    time_s, upper = (one.reshape(shape) for one in first_passages(rng, *rows))
    if collapse.any():
        time_s = time_s / (1 + time_s * collapse / bound)
    return np.asarray(time_s + non_decision_s), upper


def simulate_wiener(
    drift: ArrayLike,
    bound: ArrayLike,
    non_decision_s: ArrayLike = 0.0,
    start: ArrayLike = 0.5,
    seed: int | Generator | None = None,
    *,
    drift_sd: ArrayLike = 0.0,
    start_range: ArrayLike = 0.0,
    non_decision_range_s: ArrayLike = 0.0,
    collapse_per_s: ArrayLike = 0.0,
) -> tuple[np.ndarray, np.ndarray]:
    """One trial for each element of the broadcast arguments (see `wiener_log_density`).

    Returns
    -------
    rt_s, upper
    """
    values = checked(
        drift=drift,
        bound=bound,
        non_decision_s=non_decision_s,
        start=start,
        drift_sd=drift_sd,
        start_range=start_range,
        non_decision_range_s=non_decision_range_s,
        collapse_per_s=collapse_per_s,
    )
    if not np.isfinite(values["drift"] * values["bound"]).all():
        raise ValueError("drift and bound must be finite.")
    return draw_trials(np.random.default_rng(seed), values)

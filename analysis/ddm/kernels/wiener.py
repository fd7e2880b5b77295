"""The Wiener first-passage density and its gradient, with unit diffusion and bounds at ±bound.

The series are those of Navarro & Fuss (2009). The leading exponential is kept apart from the sum,
so that the logarithm stays finite and accurate far into both tails.
"""

import math
from math import pi

import numpy as np
from numpy.typing import ArrayLike

from analysis.common.compiled import compiled, inlined
from analysis.ddm.kernels.fastmath import exp, log

Series = tuple[float, float, float, float]
"""(exponent, factor, d log / d log u, d log / d w) for a density of factor·exp(exponent)."""


@inlined
def _centred_series(u: float) -> Series:
    """From the middle, the small-time and large-time sums are one polynomial, in different q."""
    small, inverse = u < 1 / (2 * pi), 1 / u
    log_q = -inverse if small else -4 * pi * pi * u
    q = exp(log_q)
    q3 = q * q * q
    total = 1 - 3 * q + 5 * q3 - 7 * q3 * q3
    slope = log_q * (1 / 8 + (-3 * q + 15 * q3 - 42 * q3 * q3) / total)
    scale = inverse * math.sqrt(inverse / (8 * pi)) if small else pi
    return log_q / 8, scale * total, -1.5 - slope if small else slope, 0.0


@inlined
def _small_time_series(u: float, w: float) -> Series:
    """Images of the start at w + 2k, for k from -3 to 3."""
    p, r = exp(-2 * (1 - w) / u), exp(-2 * w / u)
    q = p * r
    q2, q4 = q * q, q * q * q * q
    weights = (q4 * q2 * p**3, q2 * p * p, p, 1.0, q * r, q4 * r * r, q4 * q4 * q * r**3)
    total = cubes = by_w = 0.0
    for index in range(7):
        image, weight = w + 2 * (index - 3), weights[index]
        total += image * weight
        cubes += image * image * image * weight
        by_w += (1 - image * image / u) * weight
    factor = total / (u * math.sqrt(2 * pi * u))
    return -w * w / (2 * u), factor, cubes / (2 * u * total) - 1.5, by_w / total


@inlined
def _large_time_series(u: float, sine: float, cosine: float) -> Series:
    """The first three harmonics, given the sine and cosine of πw."""
    exponent = -pi * pi * u / 2
    decay = exp(exponent)
    second, third = decay**3, decay**8
    term2, term3 = 4 * sine * cosine * second, 3 * sine * (4 * cosine * cosine - 1) * third
    total = sine + term2 + term3
    by_w = cosine + 4 * (2 * cosine * cosine - 1) * second
    by_w += 9 * cosine * (4 * cosine * cosine - 3) * third
    return (
        exponent,
        pi * total,
        exponent * (sine + 4 * term2 + 9 * term3) / total,
        pi * by_w / total,
    )


@inlined
def density(
    time_s: float, upper: bool, drift: float, bound: float, start: float, spread: float, plain: bool
) -> tuple[float, float, float, float, float, float, float]:
    """The density as (exponent, factor), then its log's slopes by drift, log bound, time, start
    and spread (the drift's SD across trials). `plain` promises start = 0.5 and spread = 0."""
    sign = -1.0 if upper else 1.0  # reflect, so that the bound reached is the lower one
    v, w, width = sign * drift, 1 - start if upper else start, 2 * bound
    per_area = 1 / (width * width)
    u = time_s * per_area
    if plain:
        exponent, factor, by_log_u, by_w = _centred_series(u)
    elif u < 0.5:
        exponent, factor, by_log_u, by_w = _small_time_series(u, w)
    else:
        sine, cosine = math.sin(pi * start), sign * math.cos(pi * start)
        exponent, factor, by_log_u, by_w = _large_time_series(u, sine, cosine)
    distance, variance = width * w, spread * spread
    shrink = 1.0 if plain else 1 / (1 + variance * time_s)
    tilt = shrink * (variance * distance * distance - 2 * v * distance - v * v * time_s) / 2
    by_distance = shrink * (variance * distance - v)
    return (
        exponent + tilt,
        factor * per_area * math.sqrt(shrink),
        -sign * shrink * (distance + v * time_s),
        distance * by_distance - 2 - 2 * by_log_u,
        by_log_u / time_s - shrink * (v * v / 2 + variance * (tilt + 0.5)),
        sign * (by_w + width * by_distance),
        shrink * spread * (distance * distance - time_s * (2 * tilt + 1)),
    )


@inlined
def _log_density(
    time_s: float, upper: bool, drift: float, bound: float, start: float, spread: float, plain: bool
) -> float:
    terms = density(time_s, upper, drift, bound, start, spread, plain)
    return -math.inf if time_s <= 0 or time_s == math.inf else terms[0] + log(terms[1])


@compiled
def _plain(
    time_s: np.ndarray, upper: np.ndarray, drift: np.ndarray, bound: np.ndarray
) -> np.ndarray:
    out = np.empty(len(time_s))
    for i in range(len(out)):
        out[i] = _log_density(time_s[i], upper[i], drift[i], bound[i], 0.5, 0.0, True)
    return out


@compiled
def _general(
    time_s: np.ndarray,
    upper: np.ndarray,
    drift: np.ndarray,
    bound: np.ndarray,
    start: np.ndarray,
    spread: np.ndarray,
) -> np.ndarray:
    out = np.empty(len(time_s))
    for i in range(len(out)):
        out[i] = _log_density(time_s[i], upper[i], drift[i], bound[i], start[i], spread[i], False)
    return out


def flat_arrays(*arrays: np.ndarray) -> tuple[tuple[int, ...], list[np.ndarray]]:
    """The shape that arrays broadcast to, and each as one contiguous row of that size."""
    shape = np.broadcast(*arrays).shape
    return shape, [(a if a.shape == shape else np.full(shape, a)).ravel() for a in arrays]


def check_geometry(bound: np.ndarray, start: np.ndarray | None = None) -> None:
    if not bound.min(initial=1) > 0:
        raise ValueError(
            "bound must be above 0: it is the distance from the middle to either bound."
        )
    if start is not None and not (start.min(initial=0.5) > 0 and start.max(initial=0.5) < 1):
        raise ValueError("start must lie between 0 (the lower bound) and 1 (the upper bound).")


def wiener_log_density(
    rt_s: ArrayLike,
    upper: ArrayLike,
    drift: ArrayLike,
    bound: ArrayLike,
    non_decision_s: ArrayLike = 0.0,
    start: ArrayLike = 0.5,
    drift_sd: ArrayLike = 0.0,
) -> np.ndarray:
    """The log density of reaching one bound at a time. All arguments broadcast.

    Parameters
    ----------
    rt_s
        Response times. One at or below `non_decision_s` gives minus infinity.
    upper
        True (or above 0) where the upper bound was reached.
    drift
        Towards the upper bound, with unit diffusion.
    bound
        The bounds lie at ±bound. Other tools' `a` is often twice this.
    non_decision_s
        The part of an RT that is not spent deciding.
    start
        The starting point, as a fraction of the way from the lower bound to the upper.
    drift_sd
        The SD of a normal drift across trials.
    """
    upper, start, drift_sd = (
        np.asarray(upper),
        np.asarray(start, float),
        np.asarray(drift_sd, float),
    )
    trial = (
        np.asarray(np.subtract(rt_s, non_decision_s, dtype=float)),
        upper if upper.dtype == bool else np.asarray(upper > 0),
        np.asarray(drift, float),
        np.asarray(bound, float),
    )
    if start.ndim == drift_sd.ndim == 0 and float(start) == 0.5 and float(drift_sd) == 0:
        check_geometry(trial[3])
        shape, arrays = flat_arrays(*trial)
        return _plain(*arrays).reshape(shape)
    check_geometry(trial[3], start)
    shape, arrays = flat_arrays(*trial, start, drift_sd)
    return _general(*arrays).reshape(shape)

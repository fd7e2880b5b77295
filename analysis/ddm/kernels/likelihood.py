"""The log likelihood of many participants' trials, and its gradient.

Drift and log bound are each a weighted sum of rows of a design. A parameter vector holds the
drift's weights, the log bound's weights, the non-decision time, the start and the drift's SD.
"""

import math
from math import pi
from typing import NamedTuple

import numpy as np

from analysis.common.compiled import compiled, inlined
from analysis.ddm.kernels.fastmath import exp, log

IMPOSSIBLE = -1e200
"""Stands for the log of zero, and stays finite when many are added."""

# Trials are worked on in batches, laid out in one buffer at fixed offsets. The compiler can then
# see that the rows do not overlap, which it needs in order to vectorise.
_BATCH = 256
_DRIFT, _LOG_BOUND, _VALUE, _BY_DRIFT, _BY_LOG_BOUND, _BY_DELAY, _BY_START, _BY_SPREAD, _END = (
    range(0, 9 * _BATCH, _BATCH)
)

# A missed deadline has the probability of all later times: a Gauss-Legendre sum over log time.
_nodes, _weights = np.polynomial.legendre.leggauss(32)
_LATE_TIMES = np.exp(2.5 * (_nodes + 1))
_LATE_WEIGHTS = 2.5 * _weights * _LATE_TIMES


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


class Likelihood(NamedTuple):
    """Trials, in the order of their participants."""

    edges: np.ndarray
    """Participant i has the trials from edges[i] up to edges[i + 1]."""
    rt_s: np.ndarray
    """For a missed trial, its deadline."""
    upper: np.ndarray
    missed: np.ndarray
    lapse_log_density: np.ndarray
    attentive_share: float
    design: np.ndarray
    n_drift_rows: int


@inlined
def _answers(
    data: Likelihood, first: int, count: int, theta: np.ndarray, work: np.ndarray, plain: bool
) -> None:
    """Each trial's log likelihood and slopes, as a mixture of a decision and a lapse."""
    rt_s, upper, lapse = data.rt_s[first:], data.upper[first:], data.lapse_log_density[first:]
    delay_s, start, spread = theta[-3], 0.5 if plain else theta[-2], 0.0 if plain else theta[-1]
    for i in range(count):
        time_s = rt_s[i] - delay_s
        possible = time_s > 1e-9
        drift, bound = work[_DRIFT + i], exp(work[_LOG_BOUND + i])
        exponent, factor, by_drift, by_log_bound, by_time, by_start, by_spread = density(
            time_s if possible else 1.0, upper[i], drift, bound, start, spread, plain
        )
        exponent = exponent if possible else IMPOSSIBLE
        smaller = exp(-abs(exponent - lapse[i]))
        decided = data.attentive_share * factor * (1.0 if exponent > lapse[i] else smaller)
        total = decided + (smaller if exponent > lapse[i] else 1.0)
        weight = decided / total
        work[_VALUE + i] = max(exponent, lapse[i]) + log(total)
        work[_BY_DRIFT + i] = weight * by_drift
        work[_BY_LOG_BOUND + i] = weight * by_log_bound
        work[_BY_DELAY + i] = -weight * by_time
        work[_BY_START + i] = 0.0 if plain else weight * by_start
        work[_BY_SPREAD + i] = 0.0 if plain else weight * by_spread


@compiled
def _miss(
    deadline_s: float, share: float, theta: np.ndarray, work: np.ndarray, plain: bool
) -> None:
    """The terms of the batch's first trial, given that it had no answer by the deadline."""
    drift, bound = work[_DRIFT], math.exp(work[_LOG_BOUND])
    sums = np.zeros(6)
    for node in range(2 * len(_LATE_TIMES)):
        time_s = deadline_s * _LATE_TIMES[node // 2] - theta[-3]
        if time_s > 1e-9:
            terms = density(time_s, node % 2 == 1, drift, bound, theta[-2], theta[-1], plain)
            mass = deadline_s * _LATE_WEIGHTS[node // 2] * terms[1] * math.exp(terms[0])
            sums[0] += mass
            for slope in range(1, 6):
                sums[slope] += mass * terms[slope + 1]
    chance = max(sums[0], 1e-300)
    work[_VALUE] = math.log(share * chance)
    for slope in range(1, 6):
        work[_VALUE + slope * _BATCH] = sums[slope] / chance
    work[_BY_DELAY] *= -1


@compiled
def _batch(
    data: Likelihood, first: int, count: int, theta: np.ndarray, work: np.ndarray, plain: bool
) -> None:
    work[:_VALUE] = 0.0
    for row in range(len(data.design)):
        values, weight = data.design[row][first:], theta[row]
        out = work[_DRIFT if row < data.n_drift_rows else _LOG_BOUND :]
        for i in range(count):
            out[i] += weight * values[i]
    if plain:
        _answers(data, first, count, theta, work, True)
    else:
        _answers(data, first, count, theta, work, False)
    missed = data.missed[first:]
    for i in range(count):
        if missed[i]:
            _miss(data.rt_s[first + i], data.attentive_share, theta, work[i:], plain)


@inlined
def _sum(values: np.ndarray, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += values[i]
    return total


@compiled
def evaluate(
    data: Likelihood, people: np.ndarray, thetas: np.ndarray, plain: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The log likelihood and its gradient for each pair of a participant and a parameter vector.

    `plain` promises a centred start and no drift variability.
    """
    values, gradients = np.zeros(len(people)), np.zeros(thetas.shape)
    work, n_rows = np.empty(_END), len(data.design)
    for case in range(len(people)):
        end = data.edges[people[case] + 1]
        for first in range(data.edges[people[case]], end, _BATCH):
            count = min(_BATCH, end - first)
            _batch(data, first, count, thetas[case], work, plain)
            values[case] += _sum(work[_VALUE:], count)
            for row in range(n_rows):
                slopes = work[_BY_DRIFT if row < data.n_drift_rows else _BY_LOG_BOUND :]
                design, total = data.design[row][first:], 0.0
                for i in range(count):
                    total += slopes[i] * design[i]
                gradients[case, row] += total
            for extra in range(3):
                gradients[case, n_rows + extra] += _sum(work[_BY_DELAY + extra * _BATCH :], count)
    return values, gradients


@compiled
def scores(data: Likelihood, thetas: np.ndarray, plain: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each trial's slopes by drift and by log bound, at its participant's parameters."""
    by_drift, by_log_bound = np.empty(len(data.rt_s)), np.empty(len(data.rt_s))
    work = np.empty(_END)
    for person in range(len(thetas)):
        for first in range(data.edges[person], data.edges[person + 1], _BATCH):
            count = min(_BATCH, data.edges[person + 1] - first)
            _batch(data, first, count, thetas[person], work, plain)
            for i in range(count):
                by_drift[first + i] = work[_BY_DRIFT + i]
                by_log_bound[first + i] = work[_BY_LOG_BOUND + i]
    return by_drift, by_log_bound

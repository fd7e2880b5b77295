"""The density from any start, with a drift that is normal across trials.

Let the bounds be a = 2B apart, the start a share w of that from the bound reached, d = aw, and the
drift towards that bound have mean v and variance η². With g the density of Navarro & Fuss (2009)
for no drift and a = 1:

    f(t) = g(t/a², w) / a² · exp((η²d² + 2vd - v²t) / (2(1 + η²t))) / √(1 + η²t)
"""

import math
from math import pi
from typing import Any, NamedTuple

from analysis.common.compiled import inlined
from analysis.ddm.kernels.batch import (
    BOUND,
    BY,
    DRIFT,
    DRIFT_SD,
    EXPONENT,
    FACTOR,
    IMPOSSIBLE,
    NON_DECISION,
    RT,
    SIDE,
    START,
    table_at,
)
from analysis.ddm.kernels.fastmath import exp, sine

PARAMETERS = {"drift", "bound", "non_decision_s", "start", "drift_sd"}


class Series(NamedTuple):
    """g = scale·total·exp(exponent). The slopes are those of log g, times the total."""

    exponent: float
    scale: float
    total: float
    by_log_u: float
    by_w: float


class Terms(NamedTuple):
    """A density of factor·exp(exponent), and the slopes of its logarithm."""

    exponent: float
    factor: float
    by_time: float
    by_drift: float
    by_bound: float
    by_start: float
    by_variance: float


@inlined
def _images(per_u: float, w: float) -> Series:
    """For small u: g = (2πu³)^(-1/2) · Σ (w + 2k)·exp(-(w + 2k)²/2u), with k from -3 to 2."""
    p, r = exp(-2 * (1 - w) * per_u), exp(-2 * w * per_u)
    q = p * r
    q2, qp = q * q, q * p
    weights = (qp * qp * qp * q2 * q, qp * qp, p, 1.0, q * r, q2 * q2 * r * r)  # over that of k = 0
    total = squares = cubes = ones = 0.0
    for index in range(len(weights)):
        image, weight = w + 2 * (index - 3), weights[index]
        ones += weight
        total += image * weight
        squares += image * image * weight
        cubes += image * image * image * weight
    return Series(
        exponent=-w * w * per_u / 2,
        scale=per_u * math.sqrt(per_u / (2 * pi)),
        total=total,
        by_log_u=cubes * per_u / 2 - 1.5 * total,
        by_w=ones - squares * per_u,
    )


@inlined
def _harmonics(u: float, w: float) -> Series:
    """For large u: g = π · Σ k·sin(kπw)·exp(-k²π²u/2), with k from 1 to 3."""
    sin, cos = sine(pi * min(w, 1 - w)), sine(pi * (0.5 - w))
    exponent = -pi * pi * u / 2
    decay = exp(max(exponent, -50.0))
    decay2, decay3 = decay**3, decay**8  # over that of k = 1
    second, third = 4 * sin * cos * decay2, 3 * sin * (4 * cos * cos - 1) * decay3
    by_angle = cos + 4 * (2 * cos * cos - 1) * decay2 + 9 * cos * (4 * cos * cos - 3) * decay3
    return Series(
        exponent=exponent,
        scale=pi,
        total=sin + second + third,
        by_log_u=exponent * (sin + 4 * second + 9 * third),
        by_w=pi * by_angle,
    )


@inlined
def wiener(
    time_s: float, side: float, drift: float, bound: float, start: float, variance: float
) -> Terms:
    v, w, width = side * drift, 1 - start if side > 0 else start, 2 * bound
    per_time, per_width = 1 / time_s, 1 / width
    u = time_s * per_width * per_width
    g = _images(width * width * per_time, w) if u < 0.5 else _harmonics(u, w)
    per_total = 1 / g.total
    by_log_u, by_w = g.by_log_u * per_total, g.by_w * per_total

    distance, shrink = width * w, 1 / (1 + variance * time_s)
    tilt = shrink * (variance * distance * distance + 2 * v * distance - v * v * time_s) / 2
    by_distance = shrink * (variance * distance + v)
    return Terms(
        exponent=g.exponent + tilt,
        factor=g.scale * g.total * per_width * per_width * math.sqrt(shrink),
        by_time=by_log_u * per_time - shrink * (v * v / 2 + variance * (tilt + 0.5)),
        by_drift=side * shrink * (distance - v * time_s),
        by_bound=2 * w * by_distance - 4 * (1 + by_log_u) * per_width,
        by_start=-side * (by_w + width * by_distance),
        by_variance=shrink * (distance * distance / 2 - time_s * (tilt + 0.5)),
    )


def kernel(pointer: Any, count: int) -> None:
    table = table_at(pointer)
    for i in range(count):
        time_s, drift_sd = table[RT, i] - table[NON_DECISION, i], table[DRIFT_SD, i]
        possible = time_s > 1e-9
        terms = wiener(
            time_s if possible else 1.0,
            table[SIDE, i],
            table[DRIFT, i],
            table[BOUND, i],
            table[START, i],
            drift_sd * drift_sd,
        )
        table[EXPONENT, i] = terms.exponent if possible else IMPOSSIBLE
        table[FACTOR, i] = terms.factor
        table[BY + DRIFT, i] = terms.by_drift
        table[BY + BOUND, i] = terms.by_bound
        table[BY + NON_DECISION, i] = -terms.by_time
        table[BY + START, i] = terms.by_start
        table[BY + DRIFT_SD, i] = 2 * drift_sd * terms.by_variance

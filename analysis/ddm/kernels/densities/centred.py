"""The basic density: unit diffusion from the middle, with a constant drift v and bounds at ±B.

With u = t/(2B)², the small-time and large-time series of Navarro & Fuss (2009) are then one
polynomial, in q = exp(-1/u) or q = exp(-4π²u):

    f(t) = exp(±vB - v²t/2) / (2B)² · scale · q^(1/8) · (1 - 3q + 5q³ - 7q⁶)

where the scale is (8πu³)^(-1/2) or π.
"""

import math
from math import pi
from typing import Any, NamedTuple

from analysis.common.compiled import inlined
from analysis.ddm.kernels.batch import (
    BOUND,
    BY,
    DRIFT,
    EXPONENT,
    FACTOR,
    IMPOSSIBLE,
    NON_DECISION,
    RT,
    SIDE,
    table_at,
)
from analysis.ddm.kernels.fastmath import exp

PARAMETERS = {"drift", "bound", "non_decision_s"}


class Terms(NamedTuple):
    """A density of factor·exp(exponent), and the slopes of its logarithm."""

    exponent: float
    factor: float
    by_time: float
    by_drift: float
    by_bound: float


@inlined
def centred(time_s: float, side: float, drift: float, bound: float) -> Terms:
    per_time, per_bound = 1 / time_s, 1 / bound
    per_area = per_bound * per_bound / 4
    u, per_u = time_s * per_area, 4 * bound * bound * per_time
    early = u < 1 / (2 * pi)
    log_q = -per_u if early else -4 * pi * pi * u
    q = exp(log_q)
    q3 = q * q * q
    series = 1 - 3 * q + 5 * q3 - 7 * q3 * q3
    by_log_log_q = log_q * (1 / 8 + (-3 * q + 15 * q3 - 42 * q3 * q3) / series)
    by_log_u = -1.5 - by_log_log_q if early else by_log_log_q
    scale = per_u * math.sqrt(per_u / (8 * pi)) if early else pi
    return Terms(
        exponent=log_q / 8 + drift * (side * bound - drift * time_s / 2),
        factor=scale * series * per_area,
        by_time=by_log_u * per_time - drift * drift / 2,
        by_drift=side * bound - drift * time_s,
        by_bound=side * drift - 2 * (1 + by_log_u) * per_bound,
    )


def kernel(pointer: Any, count: int) -> None:
    table = table_at(pointer)
    for i in range(count):
        time_s = table[RT, i] - table[NON_DECISION, i]
        possible = time_s > 1e-9
        terms = centred(
            time_s if possible else 1.0, table[SIDE, i], table[DRIFT, i], table[BOUND, i]
        )
        table[EXPONENT, i] = terms.exponent if possible else IMPOSSIBLE
        table[FACTOR, i] = terms.factor
        table[BY + DRIFT, i] = terms.by_drift
        table[BY + BOUND, i] = terms.by_bound
        table[BY + NON_DECISION, i] = -terms.by_time

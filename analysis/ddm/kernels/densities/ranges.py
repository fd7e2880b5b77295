"""The full model: the start and the non-decision time are each uniform over a range.

The density is the mean of `collapsing` over both ranges, and each slope is the mean of its slopes,
weighted by the density. Time is summed over log s, the logarithm of the clock on which the bounds
stand still, because the integrand is smooth in that from the leading edge to where the bounds meet.
"""

from typing import Any, NamedTuple

import numpy as np

from analysis.common.compiled import inlined
from analysis.ddm.kernels.batch import (
    BOUND,
    BY,
    COLLAPSE,
    DRIFT,
    DRIFT_SD,
    EXPONENT,
    FACTOR,
    IMPOSSIBLE,
    NON_DECISION,
    NON_DECISION_RANGE,
    RT,
    SIDE,
    START,
    START_RANGE,
    table_at,
)
from analysis.ddm.kernels.densities.collapsing import collapsing
from analysis.ddm.kernels.densities.quadrature import (
    STARTS,
    TIMES,
    WEIGHTS,
    Approach,
    earliest_s,
    farthest_start,
    latest_s,
    nodes_of,
    start_nodes,
    time_nodes,
)
from analysis.ddm.kernels.fastmath import exp, log
from analysis.ddm.kernels.parameters import DEFAULTS

PARAMETERS = set(DEFAULTS)

_NO_RANGE = 1e-7
"""A narrower range is a point, to all the digits that a sum over it would keep."""


class Window(NamedTuple):
    """The decision times that could have given an RT, on the clock s."""

    possible: bool
    first_s: float
    last_s: float
    log_span: float


@inlined
def _window(approach: Approach, middle_s: float, range_s: float, rate: float) -> Window:
    first_s, last_s = max(middle_s - range_s / 2, 0.0), middle_s + range_s / 2
    left_at_first, left_at_last = 1 - rate * first_s, max(1 - rate * last_s, 1e-12)
    if not min(last_s, left_at_first) > 1e-9:
        return Window(False, 1.0, 1.0, 0.0)
    first_s = first_s / left_at_first
    last_s = min(last_s / left_at_last, latest_s(approach, first_s))
    first_s = max(first_s, earliest_s(approach, last_s))
    return Window(True, first_s, last_s, log(last_s / first_s))


@inlined
def _peak_exponent(approach: Approach, window: Window, rate: float) -> float:
    """Roughly the largest exponent among the nodes. Terms are summed relative to it."""
    speed, variance = approach.speed, approach.drift_sd**2 + rate
    time_s = min(max(approach.nearest / (abs(speed) + 1), window.first_s), window.last_s)
    distance = min(max(speed * time_s, approach.nearest), approach.farthest)
    speed -= rate * distance  # on the clock s
    shortfall = (distance - speed * time_s) ** 2 / (2 * time_s * (1 + variance * time_s))
    return -shortfall - np.pi**2 * time_s / (8 * approach.bound**2)


@inlined
def _average(table: np.ndarray, i: int) -> None:
    side, drift, bound = table[SIDE, i], table[DRIFT, i], table[BOUND, i]
    start, drift_sd, collapse = table[START, i], table[DRIFT_SD, i], table[COLLAPSE, i]
    middle_s, range_s = table[RT, i] - table[NON_DECISION, i], table[NON_DECISION_RANGE, i]
    room = 2 * min(start, 1 - start)
    start_range, rate = min(table[START_RANGE, i], room), collapse / bound
    has_times, has_starts = range_s > _NO_RANGE, start_range > _NO_RANGE

    distance, half = bound * (1 + side * (1 - 2 * start)), bound * start_range
    nearest = max(distance - half, 0.0)
    approach = Approach(nearest, distance + half, side * drift + collapse, drift_sd, bound)
    window = _window(approach, middle_s, range_s, rate)
    first, last = nodes_of(
        time_nodes(approach, window.first_s, window.last_s, window.log_span) if has_times else 1.0,
        start_nodes(approach, window.first_s) if has_starts else 1.0,
    )
    peak = _peak_exponent(approach, window, rate)
    per_range_s = 1 / range_s if has_times else 0.0
    per_spread = 1 / (2 * half) if has_starts else 0.0

    total = by_drift = by_bound = by_time = by_start = by_variance = by_collapse = 0.0
    by_time_range = by_start_range = 0.0
    for node in range(first, last):
        clock_s = window.first_s * exp(window.log_span * TIMES[node])
        left = 1 / (1 + rate * clock_s)
        time_s = clock_s * left
        span = farthest_start(approach, time_s) - nearest
        further = nearest + span * STARTS[node] - distance
        shift = -side * further / (2 * bound)
        terms = collapsing(clock_s, side, drift, bound, start + shift, drift_sd**2, collapse)
        mass = WEIGHTS[node] * terms.factor * exp(terms.exponent - peak)
        mass *= window.log_span * time_s * left * per_range_s if has_times else 1.0
        mass *= span * per_spread if has_starts else 1.0
        total += mass
        by_drift += mass * terms.by_drift
        by_bound += mass * terms.by_bound
        by_time += mass * terms.by_time
        by_start += mass * terms.by_start
        by_variance += mass * terms.by_variance
        by_collapse += mass * terms.by_collapse
        by_time_range += mass * terms.by_time * (time_s - middle_s)
        by_start_range += mass * terms.by_start * shift

    possible = window.possible and total > 0
    per_total = 1 / total if possible else 0.0
    by_start_range *= 2 * bound * per_spread
    if table[START_RANGE, i] > room:  # the range was narrowed, so it follows the start
        by_start += by_start_range * (2 if start < 0.5 else -2)
        by_start_range = 0.0
    table[EXPONENT, i] = peak if possible else IMPOSSIBLE
    table[FACTOR, i] = total if possible else 1.0
    table[BY + DRIFT, i] = by_drift * per_total
    table[BY + BOUND, i] = by_bound * per_total
    table[BY + NON_DECISION, i] = -by_time * per_total
    table[BY + START, i] = by_start * per_total
    table[BY + DRIFT_SD, i] = 2 * drift_sd * by_variance * per_total
    table[BY + START_RANGE, i] = by_start_range * per_total
    table[BY + NON_DECISION_RANGE, i] = by_time_range * per_range_s * per_total
    table[BY + COLLAPSE, i] = by_collapse * per_total


def kernel(pointer: Any, count: int) -> None:
    table = table_at(pointer)
    for i in range(count):
        _average(table, i)

"""The full model: the start and the non-decision time are each uniform over a range.

The density is the mean of `collapsing` over both ranges, and each slope is the mean of its slopes,
weighted by the density. Time is summed over log s, the logarithm of the clock on which the bounds
stand still, because the integrand is smooth in that from the leading edge to where the bounds meet.
"""

from math import pi
from typing import Any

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
    N_PARAMETERS,
    NON_DECISION,
    NON_DECISION_RANGE,
    RT,
    SIDE,
    START,
    START_RANGE,
    WIDTH,
    table_at,
)
from analysis.ddm.kernels.densities.collapsing import PARAMETERS as POINT_PARAMETERS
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

PARAMETERS = POINT_PARAMETERS | {"start_range", "non_decision_range_s"}

_NO_RANGE = 1e-7
"""A narrower range is a point, to all the digits that a sum over it would keep."""


# The rows of a plan. Times are on the clock s; a trial that is impossible has no time nodes.
_FIRST_S, _LOG_SPAN, _PEAK, _TIME_NODES, _START_NODES, _PLAN_HEIGHT = range(6)


@inlined
def _approach(table: np.ndarray, i: int) -> Approach:
    side, bound, start = table[SIDE, i], table[BOUND, i], table[START, i]
    distance = bound * (1 + side * (1 - 2 * start))
    half = bound * min(table[START_RANGE, i], 2 * min(start, 1 - start))
    speed = side * table[DRIFT, i] + table[COLLAPSE, i]
    return Approach(max(distance - half, 0.0), distance + half, speed, table[DRIFT_SD, i], bound)


@inlined
def _peak_exponent(approach: Approach, first_s: float, last_s: float, rate: float) -> float:
    """Roughly the largest exponent among the nodes. Terms are summed relative to it."""
    time_s = min(max(approach.nearest / (abs(approach.speed) + 1), first_s), last_s)
    distance = min(max(approach.speed * time_s, approach.nearest), approach.farthest)
    speed, variance = approach.speed - rate * distance, approach.drift_sd**2 + rate
    shortfall = (distance - speed * time_s) ** 2 / (2 * time_s * (1 + variance * time_s))
    return -shortfall - pi * pi * time_s / (8 * approach.bound**2)


@inlined
def _plan(table: np.ndarray, i: int, plan: np.ndarray) -> None:
    """Find the decision times that could have given the RT, and the nodes that they need."""
    approach, rate = _approach(table, i), table[COLLAPSE, i] / table[BOUND, i]
    middle_s, range_s = table[RT, i] - table[NON_DECISION, i], table[NON_DECISION_RANGE, i]
    first_s, last_s = max(middle_s - range_s / 2, 0.0), middle_s + range_s / 2
    possible = min(last_s, 1 - rate * first_s) > 1e-9
    first_s = first_s / (1 - rate * first_s) if possible else 1.0
    last_s = last_s / max(1 - rate * last_s, 1e-12) if possible else 1.0
    last_s = min(last_s, latest_s(approach, first_s))
    first_s = max(first_s, earliest_s(approach, last_s))
    log_span = max(log(last_s / first_s), 0.0)
    n_times = time_nodes(approach, first_s, last_s, log_span) if range_s > _NO_RANGE else 1.0
    n_starts = start_nodes(approach, first_s, last_s) if table[START_RANGE, i] > _NO_RANGE else 1.0
    plan[_FIRST_S, i], plan[_LOG_SPAN, i] = first_s, log_span
    plan[_PEAK, i] = _peak_exponent(approach, first_s, last_s, rate)
    plan[_TIME_NODES, i], plan[_START_NODES, i] = n_times if possible else 0.0, n_starts


@inlined
def _sum_over_nodes(table: np.ndarray, i: int, plan: np.ndarray) -> None:
    """Leave the density in FACTOR, and each slope multiplied by it."""
    side, drift, bound = table[SIDE, i], table[DRIFT, i], table[BOUND, i]
    start, drift_sd, collapse = table[START, i], table[DRIFT_SD, i], table[COLLAPSE, i]
    approach, middle_s = _approach(table, i), table[RT, i] - table[NON_DECISION, i]
    first_s, log_span, peak = plan[_FIRST_S, i], plan[_LOG_SPAN, i], plan[_PEAK, i]
    has_times, has_starts = plan[_TIME_NODES, i] > 1, plan[_START_NODES, i] > 1
    whole, rate = approach.farthest - approach.nearest, collapse / bound
    per_range_s = 1 / table[NON_DECISION_RANGE, i] if has_times else 0.0
    per_whole = 1 / whole if has_starts else 0.0

    total = by_drift = by_bound = by_time = by_start = by_variance = by_collapse = 0.0
    by_time_range = by_start_range = 0.0
    first, last = nodes_of(plan[_TIME_NODES, i], plan[_START_NODES, i])
    for node in range(first, last):
        clock_s = first_s * exp(log_span * TIMES[node])
        left = 1 / (1 + rate * clock_s)
        time_s = clock_s * left
        span = farthest_start(approach, time_s) - approach.nearest
        further = span * STARTS[node] - whole / 2  # from the bound than the middle start is
        own_start = start - side * further / (2 * bound)
        terms = collapsing(clock_s, side, drift, bound, own_start, drift_sd**2, collapse)
        mass = WEIGHTS[node] * terms.factor * exp(terms.exponent - peak)
        mass *= log_span * time_s * left * per_range_s if has_times else 1.0  # dt = t·r·d(log s)
        mass *= span * per_whole if has_starts else 1.0
        total += mass
        by_drift += mass * terms.by_drift
        by_bound += mass * terms.by_bound
        by_time += mass * terms.by_time
        by_start += mass * terms.by_start
        by_variance += mass * terms.by_variance
        by_collapse += mass * terms.by_collapse
        by_time_range += mass * terms.by_time * (time_s - middle_s)
        by_start_range += mass * terms.by_start * further

    table[FACTOR, i] = total
    table[BY + DRIFT, i] = by_drift
    table[BY + BOUND, i] = by_bound
    table[BY + NON_DECISION, i] = -by_time
    table[BY + START, i] = by_start
    table[BY + DRIFT_SD, i] = 2 * drift_sd * by_variance
    table[BY + START_RANGE, i] = -side * by_start_range * per_whole
    table[BY + NON_DECISION_RANGE, i] = by_time_range * per_range_s
    table[BY + COLLAPSE, i] = by_collapse


@inlined
def _finish(table: np.ndarray, i: int, plan: np.ndarray) -> None:
    total, start = table[FACTOR, i], table[START, i]
    possible = plan[_TIME_NODES, i] > 0 and total > 0
    table[EXPONENT, i] = plan[_PEAK, i] if possible else IMPOSSIBLE
    table[FACTOR, i] = total if possible else 1.0
    for parameter in range(N_PARAMETERS):
        table[BY + parameter, i] = table[BY + parameter, i] / total if possible else 0.0
    if table[START_RANGE, i] > 2 * min(start, 1 - start):  # narrowed, so it follows the start
        table[BY + START, i] += table[BY + START_RANGE, i] * (2 if start < 0.5 else -2)
        table[BY + START_RANGE, i] = 0.0


def kernel(pointer: Any, count: int) -> None:
    table, plan = table_at(pointer), np.empty((_PLAN_HEIGHT, WIDTH))
    for i in range(count):  # three loops, so that this one is vectorised over trials
        _plan(table, i, plan)
    for i in range(count):
        _sum_over_nodes(table, i, plan)
    for i in range(count):
        _finish(table, i, plan)

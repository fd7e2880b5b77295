"""The full model's density of one trial, as a sum of its own over both ranges.

It is the mean of `collapsing` over both ranges, and each derivative is the mean of its derivatives,
weighted by the density. Time is summed over log s, the logarithm of the clock on which the bounds
stand still, because the integrand is smooth in that from the leading edge to where the bounds meet.

Most trials need a few dozen nodes. One at the leading edge, with starts close to the bound, may
need hundreds. So each trial gets a Gauss-Legendre rule of its own size, over only that part of
the ranges which matters. The sizes were set against a far finer rule, for errors under 1e-4.
"""

import math
from functools import cache
from itertools import product
from math import pi
from typing import Any, NamedTuple

import numpy as np

from analysis.common.compiled import inlined
from analysis.models.ddm.densities import (
    SERIES_MEET,
    SERIES_ROWS,
    Terms,
    collapsing,
    drift_of,
    harmonics,
    images,
    keep_series,
    kept_series,
    non_decision_of,
    side_of,
    write_terms,
)
from analysis.models.ddm.parameters import (
    BOUND,
    COLLAPSE,
    DRIFT_SD,
    N_PARAMETERS,
    NON_DECISION_RANGE,
    START,
    START_RANGE,
)
from analysis.models.fastmath import exp, log
from analysis.models.kernels import (
    EXPONENT,
    FACTOR,
    GRADIENT,
    IMPOSSIBLE,
    LANES,
    RT,
    SHORTEST_S,
    WIDTH,
    whole_vectors,
)

unsigned: Any = np.uint64
"""An index of this type cannot count from the end, which spares the compiled code a test."""

NEGLIGIBLE = 13.0
"""What lies this many powers of e under the integrand's peak is left out."""

_TIME_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 48)
_START_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16)
_gauss_legendre = cache(np.polynomial.legendre.leggauss)


def _product_rule(n_times: int, n_starts: int) -> np.ndarray:
    """Rows of times, starts and weights on the unit square, filled up to whole vectors."""
    times, time_weights = _gauss_legendre(n_times)
    starts, start_weights = _gauss_legendre(n_starts)
    rule = np.tile([[0.5], [0.5], [0.0]], LANES * math.ceil(n_times * n_starts / LANES))
    rule[:, : n_times * n_starts] = (
        np.repeat(times + 1, n_starts) / 2,
        np.tile(starts + 1, n_times) / 2,
        np.outer(time_weights, start_weights).ravel() / 4,
    )
    return rule


_RULES = [_product_rule(*sizes) for sizes in product(_TIME_SIZES, _START_SIZES)]
TIMES, STARTS, WEIGHTS = np.hstack(_RULES)
_EDGES = np.cumsum([0, *(rule.shape[1] for rule in _RULES)]).astype(np.uint64)
_TIME_RULE = np.searchsorted(_TIME_SIZES, np.arange(_TIME_SIZES[-1] + 1))
_START_RULE = np.searchsorted(_START_SIZES, np.arange(_START_SIZES[-1] + 1))


class Approach(NamedTuple):
    """How the process comes to the bound that it reached."""

    nearest: float
    farthest: float
    """The distances of the two ends of the range of starts from that bound."""
    speed: float
    """The mean drift towards the bound, plus its collapse."""
    drift_sd: float
    bound: float


@inlined
def earliest_s(approach: Approach, last_s: float) -> float:
    """The time before which the density is negligible, beside its peak up to `last_s`.

    The density falls as exp(-z²/2), with z = (distance - speed·t)/√t. This solves for √t.
    """
    speed = abs(approach.speed) + 2 * approach.drift_sd
    distance = approach.nearest
    z_squared = max(distance - speed * last_s, 0.0) ** 2 / last_s + 2 * NEGLIGIBLE
    root = 2 * distance / (math.sqrt(z_squared) + math.sqrt(z_squared + 4 * speed * distance))
    return max(root * root, 1e-11 * last_s)


@inlined
def latest_s(approach: Approach, first_s: float) -> float:
    """The time after which it is negligible: between still bounds it falls as exp(-π²t/8B²)."""
    return first_s + approach.bound**2 * (1 + NEGLIGIBLE * 8 / (pi * pi))


@inlined
def farthest_start(approach: Approach, time_s: float) -> float:
    """The distance beyond which a start is negligible, for a decision at this time."""
    travelled = approach.speed * time_s
    variance = time_s * (1 + approach.drift_sd**2 * time_s)
    shortfall = max(approach.nearest - travelled, 0.0)
    return min(travelled + math.sqrt(shortfall**2 + 2 * NEGLIGIBLE * variance), approach.farthest)


@inlined
def time_nodes(approach: Approach, first_s: float, last_s: float, log_span: float) -> float:
    """How many nodes the times need. It grows with the powers of e that the density spans."""
    rise = approach.nearest**2 / 2 * (1 / first_s - 1 / last_s)
    fall = (approach.speed**2 / 2 + pi * pi / (8 * approach.bound**2)) * (last_s - first_s)
    return 1.01 + 1.3 * log_span + 1.35 * math.sqrt(rise + fall + log_span)


@inlined
def start_nodes(approach: Approach, first_s: float, last_s: float) -> float:
    """How many nodes the starts need, at the earliest time that has much weight."""
    time_s = min(max(approach.nearest**2 / 4, first_s), last_s)
    farthest = farthest_start(approach, time_s)
    whole = approach.farthest - approach.nearest
    share = whole / approach.bound
    powers = (farthest - approach.nearest) * farthest / time_s + whole * abs(approach.speed)
    return 1.01 + 1.9 * math.sqrt(share) + math.sqrt(powers + share * share)


@inlined
def nodes_of(n_times: float, n_starts: float) -> tuple[int, int]:
    """Where the smallest rule with at least so many nodes begins and ends in the tables."""
    time_rule = _TIME_RULE[math.ceil(n_times) if n_times < _TIME_SIZES[-1] else -1]
    start_rule = _START_RULE[math.ceil(n_starts) if n_starts < _START_SIZES[-1] else -1]
    rule = time_rule * len(_START_SIZES) + start_rule
    return _EDGES[rule], _EDGES[rule + 1]


NO_RANGE = 1e-7
"""A narrower range is a point, to all the digits that a sum over it would keep."""


# The rows of a plan. Times are on the clock s; a trial that is impossible has no time nodes.
_FIRST_S, _LOG_SPAN, _PEAK, _TIME_NODES, _START_NODES, _PLAN_HEIGHT = range(6)


@inlined
def approach_of(table: np.ndarray, i: int) -> Approach:
    side = side_of(table, i)
    bound, start = table[BOUND, i], table[START, i]
    distance = bound * (1 + side * (1 - 2 * start))
    half = bound * min(table[START_RANGE, i], 2 * min(start, 1 - start))
    speed = side * drift_of(table, i) + table[COLLAPSE, i]
    return Approach(max(distance - half, 0.0), distance + half, speed, table[DRIFT_SD, i], bound)


@inlined
def _peak_exponent(approach: Approach, first_s: float, last_s: float, rate: float) -> float:
    """Roughly the largest exponent among the nodes. Terms are summed relative to it."""
    time_s = min(max(approach.nearest / (abs(approach.speed) + 1), first_s), last_s)
    distance = min(max(approach.speed * time_s, approach.nearest), approach.farthest)
    speed = approach.speed - rate * distance
    variance = approach.drift_sd**2 + rate
    shortfall = (distance - speed * time_s) ** 2 / (2 * time_s * (1 + variance * time_s))
    return -shortfall - pi * pi * time_s / (8 * approach.bound**2)


@inlined
def _plan(table: np.ndarray, i: int, plan: np.ndarray) -> None:
    """Find the decision times that could have given the RT, and the nodes that they need."""
    approach = approach_of(table, i)
    rate = table[COLLAPSE, i] / table[BOUND, i]
    middle_s = table[RT, i] - non_decision_of(table, i)
    range_s = table[NON_DECISION_RANGE, i]
    first_s = max(middle_s - range_s / 2, 0.0)
    last_s = middle_s + range_s / 2
    possible = min(last_s, 1 - rate * first_s) > SHORTEST_S
    first_s = first_s / (1 - rate * first_s) if possible else 1.0
    last_s = last_s / max(1 - rate * last_s, 1e-12) if possible else 1.0
    last_s = min(last_s, latest_s(approach, first_s))
    first_s = max(first_s, earliest_s(approach, last_s))
    log_span = max(log(last_s / first_s), 0.0)
    n_times = time_nodes(approach, first_s, last_s, log_span) if range_s > NO_RANGE else 1.0
    n_starts = start_nodes(approach, first_s, last_s) if table[START_RANGE, i] > NO_RANGE else 1.0
    plan[_FIRST_S, i] = first_s
    plan[_LOG_SPAN, i] = log_span
    plan[_PEAK, i] = _peak_exponent(approach, first_s, last_s, rate)
    plan[_TIME_NODES, i] = n_times if possible else 0.0
    plan[_START_NODES, i] = n_starts


# The rows of one trial's nodes, after those of g.
_CLOCK_S, _TIME_S, _FURTHER, _WEIGHT, _NODES_HEIGHT = range(SERIES_ROWS, SERIES_ROWS + 5)
_MOST_NODES = (_TIME_SIZES[-1] * _START_SIZES[-1]) + LANES


@inlined
def _place_nodes(table: np.ndarray, i: int, plan: np.ndarray, nodes: np.ndarray) -> int:
    """Returns their number. A node's start is `further` from the bound than the middle start is."""
    approach = approach_of(table, i)
    first_s, log_span = plan[_FIRST_S, i], plan[_LOG_SPAN, i]
    has_times = plan[_TIME_NODES, i] > 1
    has_starts = plan[_START_NODES, i] > 1
    whole = approach.farthest - approach.nearest
    rate = table[COLLAPSE, i] / approach.bound
    per_range_s = 1 / table[NON_DECISION_RANGE, i]
    per_whole = 1 / whole

    first, last = nodes_of(plan[_TIME_NODES, i], plan[_START_NODES, i])
    for node in range(last - first):
        clock_s = first_s * exp(log_span * TIMES[first + node])
        per_left = 1 + rate * clock_s
        time_s = clock_s / per_left
        span = farthest_start(approach, time_s) - approach.nearest
        weight = WEIGHTS[first + node]
        weight *= log_span * clock_s * per_range_s if has_times else per_left * per_left
        weight *= span * per_whole if has_starts else 1.0
        nodes[_CLOCK_S, node] = clock_s
        nodes[_TIME_S, node] = time_s
        nodes[_FURTHER, node] = span * STARTS[first + node] - whole / 2
        nodes[_WEIGHT, node] = weight
    return np.int64(last - first)  # type: ignore[return-value]


@inlined
def _sum_series(table: np.ndarray, i: int, nodes: np.ndarray, count: int) -> None:
    """Most trials need only one of the series."""
    width = 2 * table[BOUND, i]
    middle_w = 1 - table[START, i] if side_of(table, i) > 0 else table[START, i]
    meet_s = SERIES_MEET * width * width
    n_early = 0
    for node in range(count):
        n_early += nodes[_CLOCK_S, node] < meet_s
    for node in range(count if n_early else 0):
        w = middle_w + nodes[_FURTHER, node] / width
        keep_series(nodes, node, images(width * width / nodes[_CLOCK_S, node], w))
    for node in range(count if n_early < count else 0):
        w = middle_w + nodes[_FURTHER, node] / width
        g = harmonics(nodes[_CLOCK_S, node] / (width * width), w)
        keep_series(nodes, node, kept_series(nodes, node) if nodes[_CLOCK_S, node] < meet_s else g)


@inlined
def _sum_over_nodes(table: np.ndarray, i: int, plan: np.ndarray, nodes: np.ndarray) -> None:
    """Leave the density in FACTOR, and each derivative multiplied by it."""
    count = _place_nodes(table, i, plan, nodes)
    _sum_series(table, i, nodes, count)
    side = side_of(table, i)
    drift = drift_of(table, i)
    bound, start = table[BOUND, i], table[START, i]
    drift_sd, collapse = table[DRIFT_SD, i], table[COLLAPSE, i]
    approach = approach_of(table, i)
    middle_s = table[RT, i] - non_decision_of(table, i)
    peak = plan[_PEAK, i]
    per_range_s = 1 / table[NON_DECISION_RANGE, i] if plan[_TIME_NODES, i] > 1 else 0.0
    per_whole = 1 / (approach.farthest - approach.nearest) if plan[_START_NODES, i] > 1 else 0.0

    total = d_drift = d_bound = d_time = d_start = d_variance = d_collapse = 0.0
    d_time_range = d_start_range = 0.0
    for node in range(count):
        time_s, further = nodes[_TIME_S, node], nodes[_FURTHER, node]
        own_start = start - side * further / (2 * bound)
        g = kept_series(nodes, node)
        terms = collapsing(
            g, nodes[_CLOCK_S, node], side, drift, bound, own_start, drift_sd**2, collapse
        )
        mass = nodes[_WEIGHT, node] * terms.factor * exp(terms.exponent - peak)
        total += mass
        d_drift += mass * terms.d_drift
        d_bound += mass * terms.d_bound
        d_time += mass * terms.d_time
        d_start += mass * terms.d_start
        d_variance += mass * terms.d_variance
        d_collapse += mass * terms.d_collapse
        d_time_range += mass * terms.d_time * (time_s - middle_s)
        d_start_range += mass * terms.d_start * further

    total = total if plan[_TIME_NODES, i] > 0 else 0.0
    sums = Terms(peak, total, d_time, d_drift, d_bound, d_start, d_variance, d_collapse)
    write_terms(table, i, sums, True)
    table[GRADIENT + START_RANGE, i] = -side * d_start_range * per_whole
    table[GRADIENT + NON_DECISION_RANGE, i] = d_time_range * per_range_s


@inlined
def finish(table: np.ndarray, i: int) -> None:
    """From the sums to the gradient of the logarithm. A trial whose sum is 0 is impossible."""
    total, start = table[FACTOR, i], table[START, i]
    possible = total > 0
    table[EXPONENT, i] = table[EXPONENT, i] if possible else IMPOSSIBLE
    table[FACTOR, i] = total if possible else 1.0
    for parameter in range(N_PARAMETERS):
        table[GRADIENT + parameter, i] = table[GRADIENT + parameter, i] / total if possible else 0.0
    if table[START_RANGE, i] > 2 * min(start, 1 - start):  # narrowed, so it follows the start
        table[GRADIENT + START, i] += table[GRADIENT + START_RANGE, i] * (2 if start < 0.5 else -2)
        table[GRADIENT + START_RANGE, i] = 0.0


@inlined
def sum_alone(table: np.ndarray, count: int, is_alone: np.ndarray) -> None:
    """Give each of these columns its own sums, which `finish` completes."""
    plan = np.empty((_PLAN_HEIGHT, WIDTH))
    nodes = np.empty((_NODES_HEIGHT, _MOST_NODES))
    n_planned = 0
    for i in range(count):
        if not is_alone[i]:
            continue
        if i >= n_planned:  # a whole vector of plans costs about as much as one
            n_planned = whole_vectors(i + 1)
            for lane in range(LANES):
                _plan(table, unsigned(n_planned - LANES + lane), plan)
        _sum_over_nodes(table, i, plan, nodes)

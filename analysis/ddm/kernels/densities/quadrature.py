"""Where the density is evaluated, to average it over the ranges of non-decision time and start.

Most trials need a few dozen nodes. One at the leading edge, with starts close to the bound, may
need hundreds. So each trial gets a Gauss-Legendre rule of its own size, over only that part of
the ranges which matters. The sizes were set against a far finer rule, for errors under 1e-4.
"""

import math
from itertools import product
from math import pi
from typing import NamedTuple

import numpy as np

from analysis.common.compiled import inlined
from analysis.ddm.kernels.batch import LANES

NEGLIGIBLE = 13.0
"""What lies this many powers of e under the integrand's peak is left out."""

_TIME_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 48)
_START_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16)


def _product_rule(n_times: int, n_starts: int) -> np.ndarray:
    """Rows of times, starts and weights on the unit square, filled up to whole vectors."""
    times, time_weights = np.polynomial.legendre.leggauss(n_times)
    starts, start_weights = np.polynomial.legendre.leggauss(n_starts)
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
    speed, distance = abs(approach.speed) + 2 * approach.drift_sd, approach.nearest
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
    farthest, whole = farthest_start(approach, time_s), approach.farthest - approach.nearest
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

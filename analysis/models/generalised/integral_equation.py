"""First-passage densities for dx = (v(t) - leak·x)·dt + dW between bounds at ±B(t).

They solve the integral equation of Buonocore et al. (1990) and Smith (2000, J Math Psych 44:408).
Without bounds, paths that stood at some place at some time spread into a normal density p, with a
mean m and a variance σ². Their flow through a bound at b, which moves at b', is

    flow = p(b) · [(b - m)/σ² - (b' - v + leak·b)]

The density at the upper bound is the flow of the paths from the start, less that of all the paths
that have already left by either bound. At the lower bound it is the same with the other sign.

The sum over earlier times is the trapezoid rule, on nodes that are close together wherever the
density changes quickly: early on, where the bounds are narrow or falling, and on both sides of a
jump in the drift. So one method serves smooth drifts and those that jump.

Without a leak, adding a constant to the drift only reweights the paths (Girsanov's theorem). If the
constant is normal, with a mean μ and an SD η, the density at a bound is multiplied by

    exp((η²d² + 2μd - μ²t) / (2(1 + η²t))) / √(1 + η²t)

where d is b - m for the paths from the start. So one solution serves every strength of stimulus,
and a drift that varies across trials.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import zeta

from analysis.common.compiled import compiled, inlined
from analysis.models.fastmath import NORMAL_PEAK, exp, log

LOWER, UPPER, SURVIVAL = range(3)
"""The rows of a solution."""
GAP = 2
PASSAGE_ROWS = 4
"""The rows of passages are each side's density and then, from `GAP` on, each side's d."""
SPARE_NODES = 4
"""Past the last time that is wanted, for the differences and the interpolation."""
NARROWEST = 1e-6
"""Bounds that have met are taken to stand this far from the middle."""

# Nodes for each time scale, at a fineness of 1. They were set against far finer grids.
_PER_LOG_TIME = 5.0
_PER_CROSSING = 4.0
_PER_LOG_BOUND = 5.0
_PER_LEAK = 2.5
_PER_LOG_DISTANCE = 2.5
_CLOSEST_TO_JUMP_S = 1e-3
_SURVEY_STEP = 0.04
_ALL_DECIDED = 20.0
"""The nodes end once the survival has surely fallen by this many powers of e."""

_LAGS = np.arange(1.0, 4.0)
_POWERS = np.arange(3)[:, None] + 0.5
_NEAR_WEIGHTS = np.linalg.solve(_LAGS**_POWERS, -zeta(-_POWERS[:, 0]))
"""The flow back through the same bound starts as √lag, which the trapezoid rule sums badly. These
further weights for the last three nodes put that right (Navot 1961, J Math Phys 40:271)."""

_BEFORE, _AT, _AFTER, _EARLY, _LATE, SAMPLES_PER_NODE = range(6)
_SLOPE_STEP = 0.01
_GAUSS_POINT = 0.5 / math.sqrt(3)
_LEFT_TO_ERROR = 1e-3
_STEEPEST_FALL = math.exp(-6)
_LEAST_DENSITY = 1e-200
_LOST_POWERS = 90.0
"""A density under exp(-90) is near the floor of `exp`, and so cannot be reweighted."""
LEAST_SURVIVAL = 1e-4
"""The survival is 1 less a sum, so it is known to about this much."""


class Grid(NamedTuple):
    """What the places of the nodes depend on."""

    distance: float
    """From the start to the nearer bound."""
    drift: float
    """At the start."""
    leak: float
    jumps_s: np.ndarray
    last_s: float
    fineness: float
    most_nodes: int


@inlined
def _first_s(grid: Grid) -> float:
    """Until then, next to no path has arrived."""
    return grid.distance**2 / (100 + 3 * abs(grid.drift) * grid.distance)


@compiled
def survey_times(grid: Grid) -> np.ndarray:
    """The times at which `place_nodes` needs the bound. They are evenly spaced in log time."""
    first_s = _first_s(grid)
    step = _SURVEY_STEP / grid.fineness
    times_s = np.empty(int(log(3 * max(grid.last_s / first_s, 1.0)) / step) + 3)
    for i in range(len(times_s)):
        times_s[i] = first_s * exp(step * i)
    return times_s


@inlined
def _between(values: np.ndarray, place: float) -> float:
    index = min(int(place), len(values) - 2)
    return values[index] + min(place - index, 1.0) * (values[index + 1] - values[index])


@compiled
def place_nodes(grid: Grid, surveyed_bounds: np.ndarray) -> np.ndarray:
    """Each step is the inverse of a sum of rates, so the nodes move smoothly with a parameter."""
    first_s = _first_s(grid)
    survey_step = _SURVEY_STEP / grid.fineness
    closest_s = _CLOSEST_TO_JUMP_S / grid.fineness**8
    per_log_time = math.sqrt(_PER_LOG_TIME**2 + abs(grid.drift) * grid.distance)
    nodes_s = np.empty(grid.most_nodes)
    time_s = first_s
    decided = 0.0
    count = n_spare = 0
    while count < len(nodes_s) and (n_spare < SPARE_NODES or count < 2 * SPARE_NODES):
        nodes_s[count] = time_s
        count += 1
        place = max(log(time_s / first_s), 0.0) / survey_step
        bound = max(_between(surveyed_bounds, place), NARROWEST)
        later = max(_between(surveyed_bounds, place + 0.2 / survey_step), NARROWEST)
        fall = min(abs(log(later / bound)), 1.0) / 0.2
        rate = (per_log_time + _PER_LOG_BOUND * fall) / time_s
        rate += _PER_CROSSING / bound**2 + _PER_LEAK * abs(grid.leak)
        for jump_s in grid.jumps_s:
            rate += _PER_LOG_DISTANCE / math.sqrt((time_s - jump_s) ** 2 + closest_s**2 + 1e-18)
        step_s = 1 / (rate * grid.fineness)
        for jump_s in grid.jumps_s:  # each is put midway between two nodes, where errors cancel
            ahead_s = jump_s - time_s
            if 0 < ahead_s < 1.5 * step_s:
                step_s = 2 * ahead_s if ahead_s < 0.75 * step_s else ahead_s - step_s / 2
        step_s = max(step_s, 1e-11 * time_s)
        decided += step_s * max(math.pi**2 / (8 * bound**2) - grid.leak / 2, 0.0)
        n_spare += time_s > grid.last_s or decided > _ALL_DECIDED
        time_s += step_s
    return nodes_s[:count]


@compiled
def sample_times(nodes_s: np.ndarray) -> np.ndarray:
    """The times at which `solve` needs the drift and the bound: at each node, just beside
    it for the bound's slope, and at two Gauss points of the step before it."""
    times_s = np.empty(SAMPLES_PER_NODE * len(nodes_s))
    previous_s = 0.0
    for i in range(len(nodes_s)):
        step_s = nodes_s[i] - previous_s
        own = times_s[SAMPLES_PER_NODE * i :]
        own[_BEFORE] = nodes_s[i] - _SLOPE_STEP * step_s
        own[_AT] = nodes_s[i]
        own[_AFTER] = nodes_s[i] + _SLOPE_STEP * step_s
        own[_EARLY] = previous_s + (0.5 - _GAUSS_POINT) * step_s
        own[_LATE] = previous_s + (0.5 + _GAUSS_POINT) * step_s
        previous_s = nodes_s[i]
    return times_s


@inlined
def _weight_s(nodes_s: np.ndarray, i: int) -> float:
    """The time that a node stands for: the derivative of the nodes' times by their index."""
    if not 2 <= i < len(nodes_s) - 2:
        return nodes_s[max(i, 1)] - nodes_s[max(i, 1) - 1]
    return (8 * (nodes_s[i + 1] - nodes_s[i - 1]) - (nodes_s[i + 2] - nodes_s[i - 2])) / 12


@inlined
def _flow(gap: float, variance: float, speed: float) -> float:
    precision = 1 / variance
    density = NORMAL_PEAK * math.sqrt(precision) * exp(-gap * gap * precision / 2)
    return density * (gap * precision - speed)


@inlined
def _faded_s(rate: float, time_s: float) -> float:
    """The integral of exp(-rate·t) from 0 to the time."""
    return -math.expm1(-rate * time_s) / rate if rate else time_s


@compiled
def solve(
    nodes_s: np.ndarray,
    drifts: np.ndarray,
    bounds: np.ndarray,
    added_drift: float,
    start: float,
    leak: float,
    passages: np.ndarray,
) -> None:
    """Fill `passages` for each node.

    `drifts` and `bounds` are at the `sample_times`, and `start` is a position. Source 0 is the
    start, and each node adds a source at each bound, whose mass is negative.
    """
    masses = np.empty(2 * len(nodes_s) + 1)
    means = np.empty(len(masses))
    variances = np.empty(len(masses))
    masses[0] = 1.0
    means[0] = start
    variances[0] = previous_s = 0.0
    for i in range(len(nodes_s)):
        drift = drifts[SAMPLES_PER_NODE * i :]
        sampled = bounds[SAMPLES_PER_NODE * i :]
        step_s = nodes_s[i] - previous_s
        previous_s = nodes_s[i]
        bound = max(sampled[_AT], NARROWEST)
        slope = (sampled[_AFTER] - sampled[_BEFORE]) / (2 * _SLOPE_STEP * step_s)
        upper_speed = slope + leak * bound - (drift[_AT] + added_drift)
        lower_speed = -slope - leak * bound - (drift[_AT] + added_drift)

        kept = exp(-leak * step_s)
        early_share = 1 / (1 + exp(2 * _GAUSS_POINT * leak * step_s))
        mean_drift = early_share * drift[_EARLY] + (1 - early_share) * drift[_LATE] + added_drift
        shift = mean_drift * _faded_s(leak, step_s)
        spread = _faded_s(2 * leak, step_s)
        n_sources = 2 * i + 1
        upper = lower = 0.0
        for j in range(n_sources):
            means[j] = means[j] * kept + shift
            variances[j] = variances[j] * kept * kept + spread
        for j in range(n_sources):
            upper += masses[j] * _flow(bound - means[j], variances[j], upper_speed)
            lower -= masses[j] * _flow(-bound - means[j], variances[j], lower_speed)
        for lag in range(min(len(_NEAR_WEIGHTS), i)):
            j = n_sources - 1 - 2 * lag
            near = _NEAR_WEIGHTS[lag]
            upper += near * masses[j] * _flow(bound - means[j], variances[j], upper_speed)
            lower -= near * masses[j - 1] * _flow(-bound - means[j - 1], variances[j], lower_speed)

        passages[LOWER, i] = lower
        passages[UPPER, i] = upper
        passages[GAP + LOWER, i] = -bound - means[0]
        passages[GAP + UPPER, i] = bound - means[0]
        weight_s = _weight_s(nodes_s, i)
        masses[n_sources] = -weight_s * lower
        masses[n_sources + 1] = -weight_s * upper
        means[n_sources] = -bound
        means[n_sources + 1] = bound
        variances[n_sources] = variances[n_sources + 1] = 0.0


@inlined
def _reweighting(gap: float, time_s: float, mean: float, sd: float) -> float:
    shrink = 1 / (1 + sd * sd * time_s)
    exponent = shrink * (sd * sd * gap * gap + 2 * mean * gap - mean * mean * time_s) / 2
    return exp(exponent) * math.sqrt(shrink) if gap * gap < 2 * _LOST_POWERS * time_s else 0.0


@compiled
def add_passages(
    nodes_s: np.ndarray,
    passages: np.ndarray,
    mean: float,
    sd: float,
    fineness: float,
    share: float,
    solution: np.ndarray,
) -> None:
    """Add a share of the densities to `solution`, as they are with this normal added drift."""
    survival = 1.0
    previous_total = 0.0
    for i, time_s in enumerate(nodes_s):
        lower, upper = passages[LOWER, i], passages[UPPER, i]
        if mean or sd:
            lower *= _reweighting(passages[GAP + LOWER, i], time_s, mean, sd)
            upper *= _reweighting(passages[GAP + UPPER, i], time_s, mean, sd)
        # The density is a difference, so once nearly all have decided, what is left is its error.
        is_falling = 0 < upper + lower < previous_total
        if not is_falling and not survival > _LEFT_TO_ERROR / fineness**4:
            return
        previous_total = upper + lower
        solution[LOWER, i] += share * lower
        solution[UPPER, i] += share * upper
        survival -= _weight_s(nodes_s, i) * (upper + lower)


@compiled
def take_logarithms(nodes_s: np.ndarray, solution: np.ndarray) -> None:
    """Fill in the survival, and make each row its logarithm, which interpolates far better. A
    density that its error has made 0 or less goes on falling instead."""
    left = 1.0
    previous = 0.0
    for i in range(len(nodes_s)):
        after = min(i + 1, len(nodes_s) - 1)
        leaving = _weight_s(nodes_s, i) * (solution[LOWER, i] + solution[UPPER, i])
        following = _weight_s(nodes_s, after) * (solution[LOWER, after] + solution[UPPER, after])
        survival = left - leaving / 2 + (following - previous) / 24  # Euler and Maclaurin
        solution[SURVIVAL, i] = log(min(max(survival, 0.0), 2.0) ** 2 + LEAST_SURVIVAL**2) / 2
        left -= leaving
        previous = leaving
    for side in (LOWER, UPPER):
        density = 0.0
        for i in range(len(nodes_s)):
            floor = max(density * _STEEPEST_FALL, _LEAST_DENSITY)
            density = solution[side, i] if floor < solution[side, i] < math.inf else floor
            solution[side, i] = log(density)


@compiled
def interpolate(log_nodes: np.ndarray, values: np.ndarray, log_time: float) -> float:
    """The cubic through the four nearest nodes. Outside the nodes, the nearest one's value."""
    x = min(max(log_time, log_nodes[0]), log_nodes[-1])
    first = 0
    end = len(log_nodes) - 3
    while end - first > 1:
        middle = (first + end) // 2
        if log_nodes[middle + 1] <= x:
            first = middle
        else:
            end = middle
    total = 0.0
    highest = values[first]
    for j in range(first, first + 4):
        numerator = denominator = 1.0
        for k in range(first, first + 4):
            numerator *= x - log_nodes[k] if k != j else 1.0
            denominator *= log_nodes[j] - log_nodes[k] if k != j else 1.0
        total += values[j] * numerator / denominator
        highest = max(highest, values[j])
    return min(total, highest + 0.5)  # it would overshoot beside a floor

"""The generalised model's kernel: the density or the survival, and its gradient.

The integral equation is solved once for all the trials of a table that have the same process, but
for a constant in the drift, for which the solution is reweighted. The gradient is by finite
differences, on the same nodes, so that it is free of the grid's error.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from analysis.common.compiled import helper, inlined
from analysis.models.family import MOST_PARAMETERS, STIMULUS_ROWS
from analysis.models.fastmath import NORMAL_PEAK, exp, log
from analysis.models.generalised.course import (
    DRIFT,
    DRIFT_BIAS,
    DRIFT_SD,
    JUST_AFTER_START_S,
    LEAK,
    NON_DECISION,
    NON_DECISION_RANGE,
    PROCESS_SIZE,
    SIGN,
    START,
    START_RANGE,
    course_at,
    jumps_of,
)
from analysis.models.generalised.integral_equation import (
    NARROWEST,
    PASSAGE_ROWS,
    SURVIVAL,
    Grid,
    add_passages,
    interpolate,
    place_nodes,
    sample_times,
    solve,
    survey_times,
    take_logarithms,
)
from analysis.models.kernels import (
    EXPONENT,
    FACTOR,
    GIVEN,
    GRADIENT,
    IMPOSSIBLE,
    OUTCOME,
    RT,
    UNFINISHED,
    table_at,
)

_COURSE_ADDRESS = GIVEN
"""It is 0 in a column that holds no trial."""
_FITTED = GIVEN + 1
"""Bit p is set if the model has the parameter in row p."""
_REWEIGHTED = GIVEN + 2
"""Bit p is set if that parameter acts by reweighting. With a leak, none does."""
_FINENESS = GIVEN + 3
_STIMULUS = GIVEN + 4
_NO_ROW = -1
"""Stands for no parameter moved."""

_MOST_NODES = 1000
_RELATIVE_STEP = 1e-5
_FALL_AFTER_LAST_NODE = 30.0
"""There the density is next to nothing, and falls as this power of time."""


def _unit_rule(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Legendre points and weights on (0, 1)."""
    points, weights = np.polynomial.legendre.leggauss(count)
    return (points + 1) / 2, weights / 2


_START_POINTS, _START_WEIGHTS = _unit_rule(6)
_TIME_POINTS, _TIME_WEIGHTS = _unit_rule(12)
_FARTHEST_Z = 5.0
_CLOSEST_Z = 0.2


class Plan(NamedTuple):
    """What stays the same while each parameter is moved."""

    address: int
    fineness: float
    nodes_s: np.ndarray
    log_nodes: np.ndarray
    times_s: np.ndarray
    """The nodes' `sample_times`, and last of all the start's."""
    z_step: float
    """Between the drifts that are each solved for, in SDs."""


class Mixture(NamedTuple):
    """The solutions for the starts and the drifts that are averaged over."""

    passages: np.ndarray
    shares: np.ndarray


@inlined
def _start_range(process: np.ndarray) -> float:
    """Narrowed until it fits between the bounds."""
    return min(process[START_RANGE], 1.98 * min(process[START], 1 - process[START]))


@helper
def _plan(
    address: int, fineness: float, process: np.ndarray, last_s: float, most_added: float
) -> Plan:
    """`most_added` is the largest drift that reweighting will add."""
    drifts, bounds = course_at(address, process, np.full(1, JUST_AFTER_START_S))
    nearest = min(process[START], 1 - process[START]) - _start_range(process) / 2
    grid = Grid(
        2 * max(bounds[0], NARROWEST) * nearest,
        abs(drifts[0] + process[DRIFT_BIAS]) + 2 * process[DRIFT_SD] + most_added,
        process[LEAK],
        jumps_of(process),
        last_s,
        fineness,
        int(_MOST_NODES * fineness),
    )
    nodes_s = place_nodes(grid, course_at(address, process, survey_times(grid))[1])
    log_nodes = np.empty(len(nodes_s))
    for node in range(len(nodes_s)):
        log_nodes[node] = log(nodes_s[node])
    sampled_s = sample_times(nodes_s)
    times_s = np.full(len(sampled_s) + 1, JUST_AFTER_START_S)
    for i in range(len(sampled_s)):
        times_s[i] = sampled_s[i]
    # At time t, the drifts that matter have an SD of 1/√(1 + SD²·t) of all the drifts'.
    z_step = 1.25 / math.sqrt(1 + process[DRIFT_SD] ** 2 * min(last_s, nodes_s[-1]))
    return Plan(address, fineness, nodes_s, log_nodes, times_s, max(z_step, _CLOSEST_Z))


@helper
def _solve(plan: Plan, process: np.ndarray) -> Mixture:
    drifts, bounds = course_at(plan.address, process, plan.times_s)
    n_drifts_a_side = int(_FARTHEST_Z / plan.z_step) if process[DRIFT_SD] > 0 else 0
    n_starts = len(_START_POINTS) if process[START_RANGE] > 0 else 1
    shares = np.ones((2 * n_drifts_a_side + 1) * n_starts)
    passages = np.empty((len(shares), PASSAGE_ROWS, len(plan.nodes_s)))
    for index in range(len(shares)):
        z = (index // n_starts - n_drifts_a_side) * plan.z_step
        added_drift = process[DRIFT_BIAS] + z * process[DRIFT_SD]
        start = process[START] + _start_range(process) * (_START_POINTS[index % n_starts] - 0.5)
        position = bounds[-1] * (2 * start - 1)
        solve(plan.nodes_s, drifts, bounds, added_drift, position, process[LEAK], passages[index])
        if n_drifts_a_side:
            shares[index] *= plan.z_step * NORMAL_PEAK * exp(-z * z / 2)
        if n_starts > 1:
            shares[index] *= _START_WEIGHTS[index % n_starts]
    return Mixture(passages, shares)


@helper
def _logarithms(plan: Plan, mixture: Mixture, mean: float, sd: float) -> np.ndarray:
    """Of the densities and the survival at the nodes, with this normal added drift."""
    solution = np.zeros((3, len(plan.nodes_s)))
    for index, share in enumerate(mixture.shares):
        passages = mixture.passages[index]
        add_passages(plan.nodes_s, passages, mean, sd, plan.fineness, share, solution)
    take_logarithms(plan.nodes_s, solution)
    return solution


@helper
def _log_term(
    log_nodes: np.ndarray, solution: np.ndarray, outcome: float, time_s: float, range_s: float
) -> float:
    """At a decision time, or averaged over a range of them by a sum over log time."""
    row = SURVIVAL if outcome == UNFINISHED else int(outcome)
    fall = 0.0 if row == SURVIVAL else _FALL_AFTER_LAST_NODE
    earliest_s = exp(log_nodes[0])
    if time_s + range_s / 2 <= earliest_s:
        return 0.0 if row == SURVIVAL else IMPOSSIBLE
    first_s = max(time_s - range_s / 2, earliest_s)
    log_first = log(first_s)
    if range_s == 0:
        late = max(log_first - log_nodes[-1], 0.0)
        return interpolate(log_nodes, solution[row], log_first) - fall * late

    log_span = math.log1p((time_s + range_s / 2 - first_s) / first_s)
    total_s = first_s - (time_s - range_s / 2) if row == SURVIVAL else 0.0
    for index in range(len(_TIME_POINTS)):
        log_time = log_first + log_span * _TIME_POINTS[index]
        late = max(log_time - log_nodes[-1], 0.0)
        value = interpolate(log_nodes, solution[row], log_time) - fall * late
        total_s += _TIME_WEIGHTS[index] * log_span * exp(value + log_time)
    return log(max(total_s / range_s, 1e-300))


@inlined
def _has(bits: int, row: int) -> bool:
    return row >= 0 and bits >> row & 1 == 1


@inlined
def _shaping_bits(table: np.ndarray, i: int) -> int:
    """The parameters that need a solution of their own. Those of time only shift it."""
    of_time = 1 << NON_DECISION | 1 << NON_DECISION_RANGE
    return int(table[_FITTED, i]) & ~int(table[_REWEIGHTED, i]) & ~of_time


@inlined
def _have_same_process(table: np.ndarray, i: int, j: int) -> bool:
    shaping = _shaping_bits(table, i)
    is_same = True
    for row in range(MOST_PARAMETERS):
        if _has(shaping, row) and table[row, i] != table[row, j]:
            return False
    for row in range(GIVEN, _STIMULUS + STIMULUS_ROWS):
        is_same &= table[row, i] == table[row, j]
    return is_same


@helper
def _added_drift(table: np.ndarray, i: int) -> tuple[float, float]:
    """The mean and the SD of what reweighting adds to this trial's drift."""
    reweighted = int(table[_REWEIGHTED, i])
    if not reweighted:
        return 0.0, 0.0
    steady = table[DRIFT, i] if _has(reweighted, DRIFT) else 0.0
    return steady + table[DRIFT_BIAS, i], table[DRIFT_SD, i]


@inlined
def _step(value: float) -> float:
    return _RELATIVE_STEP * (0.1 + abs(value))


@helper
def _fill_moved(
    table: np.ndarray, members: np.ndarray, plan: Plan, mixture: Mixture, row: int, step: float
) -> None:
    """The gradient by the parameter in this row or, for `_NO_ROW`, the term itself. The mixture is
    already of the moved process. A parameter that does not shape it is moved here."""
    solution = np.empty((3, 0))
    solved_for = (math.nan, math.nan)
    for i in members:
        value = table[row, i]
        table[row, i] = value + step
        added = _added_drift(table, i)
        time_s = table[RT, i] - table[NON_DECISION, i]
        range_s = table[NON_DECISION_RANGE, i]
        table[row, i] = value
        if added != solved_for:
            solution = _logarithms(plan, mixture, *added)
            solved_for = added
        term = _log_term(plan.log_nodes, solution, table[OUTCOME, i], time_s, range_s)
        if row == _NO_ROW:
            table[EXPONENT, i] = term
        else:
            is_possible = min(term, table[EXPONENT, i]) > IMPOSSIBLE
            table[GRADIENT + row, i] = (term - table[EXPONENT, i]) / step if is_possible else 0.0


@helper
def _fill_alike(table: np.ndarray, members: np.ndarray) -> None:
    """For the columns that have the same process."""
    first = members[0]
    process = np.empty(PROCESS_SIZE)
    for row in range(PROCESS_SIZE):
        own = table[row if row < SIGN else _STIMULUS + row - SIGN, first]
        process[row] = 0.0 if _has(int(table[_REWEIGHTED, first]), row) else own
    last_s = most_added = 0.0
    for i in members:
        time_s = table[RT, i] - table[NON_DECISION, i] + table[NON_DECISION_RANGE, i] / 2
        last_s = max(last_s, time_s)
        mean, sd = _added_drift(table, i)
        most_added = max(most_added, abs(mean) + 2 * sd)
    address, fineness = int(table[_COURSE_ADDRESS, first]), table[_FINENESS, first]
    plan = _plan(address, fineness, process, last_s, most_added)

    unmoved = _solve(plan, process)
    for row in range(_NO_ROW, MOST_PARAMETERS):
        if row != _NO_ROW and not _has(int(table[_FITTED, first]), row):
            continue
        step = _step(table[row, first]) if row != _NO_ROW else 0.0
        mixture = unmoved
        if _has(_shaping_bits(table, first), row):
            process[row] += step
            mixture = _solve(plan, process)
            process[row] = table[row, first]
        _fill_moved(table, members, plan, mixture, row, step)


def kernel(pointer: Any, count: int) -> None:
    table = table_at(pointer)
    is_done = np.empty(count, np.bool_)
    for i in range(count):
        is_done[i] = table[_COURSE_ADDRESS, i] == 0
        table[EXPONENT, i] = 0.0
        table[FACTOR, i] = 1.0
    members = np.empty(count, np.int64)
    for first in range(count):
        if is_done[first]:
            continue
        n_members = 0
        for i in range(first, count):
            if i == first or (not is_done[i] and _have_same_process(table, first, i)):
                is_done[i] = True
                members[n_members] = i
                n_members += 1
        _fill_alike(table, members[:n_members])

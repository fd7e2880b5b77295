"""The compiled likelihood: from coefficients to parameters, through a density, and back."""

import math
from typing import NamedTuple

import numpy as np

from analysis.common.compiled import compiled, helper, inlined, pasted
from analysis.ddm.kernels.batch import (
    BOUND,
    BY,
    COLLAPSE,
    DECIDED,
    EXPONENT,
    FACTOR,
    IMPOSSIBLE,
    LOG_LIKELIHOOD,
    N_PARAMETERS,
    NON_DECISION,
    NON_DECISION_RANGE,
    RT,
    SIDE,
    STRETCH,
    WIDTH,
    fill,
    new_table,
    whole_vectors,
)
from analysis.ddm.kernels.fastmath import exp, log
from analysis.ddm.kernels.parameters import POSSIBLE, Link

_LOWEST, _HIGHEST = (np.array(ends) for ends in zip(*POSSIBLE.values(), strict=True))
_IDENTITY, _LOG = Link.IDENTITY.value, Link.LOG.value
_LOGIT, _SQUARE = Link.LOGIT.value, Link.SQUARE.value

_nodes, _weights = np.polynomial.legendre.leggauss(24)
_LATE_NODES, _LATE_WEIGHTS = np.repeat((_nodes + 1) / 2, 2), np.repeat(_weights / 2, 2)


class Packed(NamedTuple):
    """A `Likelihood` as arrays and numbers."""

    density: int
    """The address of its kernel."""
    edges: np.ndarray
    rt_s: np.ndarray
    side: np.ndarray
    missed: np.ndarray
    log_lapse_density: np.ndarray
    attentive_share: float
    design: np.ndarray
    parameter_of_row: np.ndarray
    used: np.ndarray
    """The parameters that have a row."""
    links: np.ndarray


@inlined
def _set_parameters(
    data: Packed, first: int, count: int, coefficients: np.ndarray, table: np.ndarray
) -> None:
    for parameter in data.used:
        values, stretch = table[parameter], table[STRETCH + parameter]
        for i in range(whole_vectors(count)):
            values[i] = 0.0
        for row in range(len(coefficients)):
            if data.parameter_of_row[row] == parameter:
                terms, coefficient = data.design[row][first:], coefficients[row]
                for i in range(count):
                    values[i] += coefficient * terms[i]
        link, lowest, highest = data.links[parameter], _LOWEST[parameter], _HIGHEST[parameter]
        if link == _LOG:
            for i in range(whole_vectors(count)):
                values[i] = stretch[i] = exp(values[i])
        elif link == _LOGIT:
            for i in range(whole_vectors(count)):
                values[i] = 1 / (1 + exp(-values[i]))
                stretch[i] = values[i] * (1 - values[i])
        elif link == _SQUARE:
            for i in range(whole_vectors(count)):
                root = math.sqrt(max(values[i], 1e-8))  # just off 0, where the slope would be 0/0
                values[i], stretch[i] = root, 0.5 / root if values[i] >= 0 else 0.0
        if lowest > -math.inf:
            for i in range(whole_vectors(count)):
                held = min(max(values[i], lowest), highest)
                slope = 1.0 if link == _IDENTITY else stretch[i]
                values[i], stretch[i] = held, slope if held == values[i] else 0.0


@pasted
def _set_miss(density: int, table: np.ndarray, i: int, late: np.ndarray) -> None:
    """Put the chance of no answer by the deadline in place of trial i's density.

    It is the integral of both bounds' densities over all later times, summed over log time.
    """
    bound, range_s = table[BOUND, i], table[NON_DECISION_RANGE, i]
    origin_s = table[NON_DECISION, i] - range_s / 2
    first_s = table[RT, i] - origin_s
    meet_s = bound / table[COLLAPSE, i] if table[COLLAPSE, i] > 0 else math.inf
    last_s = min(first_s + 16 * bound * bound, meet_s) + range_s
    if first_s < 1e-4 or first_s >= last_s:
        table[EXPONENT, i], table[FACTOR, i] = 0.0 if first_s < 1e-4 else IMPOSSIBLE, 1.0
        for parameter in range(N_PARAMETERS):
            table[BY + parameter, i] = 0.0
        return
    count, log_span = len(_LATE_NODES), log(last_s / first_s)
    for parameter in range(N_PARAMETERS):
        for node in range(count):
            late[parameter, node] = table[parameter, i]
    for node in range(count):
        late[RT, node] = origin_s + first_s * exp(log_span * _LATE_NODES[node])
        late[SIDE, node] = 1 - 2 * (node % 2)
    fill(density, late, count)
    peak, total = IMPOSSIBLE, 0.0
    for node in range(count):
        peak = max(peak, late[EXPONENT, node])
    for node in range(count):
        step_s = (late[RT, node] - origin_s) * log_span * _LATE_WEIGHTS[node]
        late[FACTOR, node] *= step_s * exp(late[EXPONENT, node] - peak)
        total += late[FACTOR, node]
    table[EXPONENT, i], table[FACTOR, i] = peak, total
    for parameter in range(N_PARAMETERS):
        slope = 0.0
        for node in range(count):
            slope += late[FACTOR, node] * late[BY + parameter, node]
        table[BY + parameter, i] = slope / total


@helper
def _set_misses(density: int, missed: np.ndarray, table: np.ndarray) -> None:
    late = np.empty_like(table)
    for i in range(len(missed)):
        if missed[i]:
            _set_miss(density, table, i, late)


@inlined
def _mix_with_lapses(data: Packed, first: int, count: int, table: np.ndarray) -> None:
    """L = attentive share · density + lapse density. Slopes become those of log L, by the links."""
    lapses = data.log_lapse_density[first:]
    for i in range(count):
        table[DECIDED, i] = lapses[i]
    for i in range(whole_vectors(count)):
        exponent, lapse = table[EXPONENT, i], table[DECIDED, i]
        smaller = exp(-abs(exponent - lapse))
        decided = data.attentive_share * table[FACTOR, i] * (1.0 if exponent > lapse else smaller)
        total = decided + (smaller if exponent > lapse else 1.0)
        table[LOG_LIKELIHOOD, i] = max(exponent, lapse) + log(total)
        table[DECIDED, i] = decided / total if exponent > IMPOSSIBLE else 0.0
    decided_shares = table[DECIDED]
    for parameter in data.used:
        slopes, stretch = table[BY + parameter], table[STRETCH + parameter]
        for i in range(whole_vectors(count)):
            slopes[i] *= decided_shares[i] * stretch[i]


@compiled
def accumulate(
    data: Packed,
    people: np.ndarray,
    coefficients: np.ndarray,
    log_likelihoods: np.ndarray,
    gradients: np.ndarray,
    by_trial: np.ndarray,
) -> None:
    """Add each case's log likelihood and gradient to the arrays given.

    If `by_trial` has rows, the first gets each trial's log likelihood, case after case, and any
    others get its slopes.
    """
    table, n_done = new_table(), 0
    for case in range(len(people)):
        end = data.edges[people[case] + 1]
        for first in range(data.edges[people[case]], end, WIDTH):
            count = min(WIDTH, end - first)
            rt_s, side, missed = data.rt_s[first:], data.side[first:], data.missed[first:]
            n_missed = 0
            for i in range(count):
                table[RT, i], table[SIDE, i] = rt_s[i], side[i]
                n_missed += missed[i]
            _set_parameters(data, first, count, coefficients[case], table)
            fill(data.density, table, whole_vectors(count))
            if n_missed:
                _set_misses(data.density, missed[:count], table)
            _mix_with_lapses(data, first, count, table)

            total = 0.0
            for i in range(count):
                total += table[LOG_LIKELIHOOD, i]
            log_likelihoods[case] += total
            for row in range(len(data.design)):
                slopes, terms = table[BY + data.parameter_of_row[row]], data.design[row][first:]
                total = 0.0
                for i in range(count):
                    total += slopes[i] * terms[i]
                gradients[case, row] += total
            for row in range(len(by_trial)):
                source = table[BY + data.used[row - 1] if row else LOG_LIKELIHOOD]
                target = by_trial[row][n_done:]
                for i in range(count):
                    target[i] = source[i]
            n_done += count

"""The compiled likelihood: from coefficients to parameters, through a family's kernels, and back.

A "row" of the data is one process of one trial, and a trial's rows are next to one another.
"""

import math
from typing import Any, NamedTuple

import numba
import numpy as np

from analysis.common.compiled import compiled, helper, inlined, pasted
from analysis.models.family import Link
from analysis.models.fastmath import exp, log
from analysis.models.kernels import (
    DECIDED,
    DRIFT_POWER,
    EXPONENT,
    FACTOR,
    GIVEN,
    GRADIENT,
    GUESS_ODDS,
    IMPOSSIBLE,
    LAPSE_ODDS,
    LINK_DERIVATIVE,
    LOG_LAPSE_DENSITY,
    LOG_LIKELIHOOD,
    NOISE_SD,
    OUTCOME,
    RT,
    UNFINISHED,
    WIDTH,
    fill,
    new_table,
    whole_vectors,
)

_LOG = Link.LOG.value
_SQUARE = Link.SQUARE.value
_SMALLEST_SQUARE = 1e-8
"""Just off 0, where the derivative by a square would be 0/0."""
_NO_TRIAL_S = -1.0
"""The RT of the columns that only fill a vector. A kernel spends least on what is impossible."""
_DRIFT = 0
"""Its row, in every family."""
_LEAST_SHARE_KEPT = 1e-3
"""Of the decisions, by a cut. The survival function is not exact enough to tell less from 0."""


class Packed(NamedTuple):
    """A `Likelihood` as arrays and numbers. A "parameter" here is its row in the kernels' table."""

    density: int
    survival: int
    """The kernels' addresses."""
    defaults: np.ndarray
    n_processes: int
    edges: np.ndarray
    rt_s: np.ndarray
    outcome: np.ndarray
    decision_share: float
    """1 less the lapse rate."""
    log_lapse_density: np.ndarray
    """Of a lapse with this response at this time, the lapse rate included."""
    contaminant_densities: np.ndarray
    """Of a guess and of a lapse, by row. It is empty unless their odds are fitted."""
    design: np.ndarray
    parameter_of_coefficient: np.ndarray
    used: np.ndarray
    """The parameters that have a coefficient. The next two have an entry for each of them."""
    links: np.ndarray
    possible: np.ndarray
    given: np.ndarray
    """The rows of `Family.given`, if it has any."""
    in_noise_units: np.ndarray
    """The parameters that the noise divides. This and the next two are empty if not needed."""
    log_strength: np.ndarray
    """By row, for the drift's exponent. In a race, it is 0 but for the correct answer's row."""
    cut_s: np.ndarray
    """By row, the RT beyond which the trial would have been deleted."""


BY_ROW = (
    *("rt_s", "outcome", "log_lapse_density", "contaminant_densities"),
    *("design", "given", "log_strength", "cut_s"),
)
"""The fields of `Packed` whose last axis is the rows."""


@inlined
def _set_parameters(
    data: Packed, first: int, count: int, coefficients: np.ndarray, table: np.ndarray
) -> None:
    padded = whole_vectors(count)
    for place, parameter in enumerate(data.used):
        values, derivatives = table[parameter], table[LINK_DERIVATIVE + parameter]
        for i in range(padded):
            values[i] = 0.0
            derivatives[i] = 1.0
        for j in range(len(coefficients)):
            if data.parameter_of_coefficient[j] == parameter:
                covariate, coefficient = data.design[j][first:], coefficients[j]
                for i in range(count):
                    values[i] += coefficient * covariate[i]
        if data.links[place] == _LOG:
            for i in range(padded):
                values[i] = derivatives[i] = exp(values[i])
        elif data.links[place] == _SQUARE:
            for i in range(padded):
                root = math.sqrt(max(values[i], _SMALLEST_SQUARE))
                derivatives[i] = 0.5 / root if values[i] >= 0 else 0.0
                values[i] = root
        lowest, highest = data.possible[place, 0], data.possible[place, 1]
        if lowest > -math.inf:
            for i in range(padded):
                held = min(max(values[i], lowest), highest)
                derivatives[i] = derivatives[i] if held == values[i] else 0.0
                values[i] = held


@inlined
def _rival(i: int, n_processes: int) -> int:
    """Another accumulator of the same trial."""
    return i - 1 if i % n_processes else i + 1


@helper
def _rescale(
    log_strength: np.ndarray, divided: np.ndarray, count: int, n_processes: int, table: np.ndarray
) -> None:
    """Put the drift's exponent and the noise into the parameters that the kernels read."""
    for i in range(len(log_strength)):
        gain = math.exp((table[DRIFT_POWER, i] - 1) * log_strength[i])
        base = table[_DRIFT, _rival(i, n_processes)] if n_processes > 1 else 0.0
        table[_DRIFT, i] = base + gain * (table[_DRIFT, i] - base)
        table[LINK_DERIVATIVE + _DRIFT, i] *= gain
    for parameter in divided:
        for i in range(count):
            table[parameter, i] /= table[NOISE_SD, i]
            table[LINK_DERIVATIVE + parameter, i] /= table[NOISE_SD, i]


@helper
def _gradient_of_scales(
    log_strength: np.ndarray, divided: np.ndarray, count: int, n_processes: int, table: np.ndarray
) -> None:
    """By the chain rule, through the parameters that `_rescale` changed."""
    for i in range(count):
        by_log_scale = 0.0
        for parameter in divided:
            by_log_scale += table[GRADIENT + parameter, i] * table[parameter, i]
        table[GRADIENT + NOISE_SD, i] = -by_log_scale / table[NOISE_SD, i]
    for i in range(len(log_strength)):
        d_drift = table[GRADIENT + _DRIFT, i]
        advantage = table[_DRIFT, i]
        if n_processes > 1:
            rival = _rival(i, n_processes)
            rescaling = table[NOISE_SD, rival] / table[NOISE_SD, i] if len(divided) else 1.0
            advantage -= rescaling * table[_DRIFT, rival]
            gain = math.exp((table[DRIFT_POWER, i] - 1) * log_strength[i])
            table[GRADIENT + _DRIFT, rival] += (1 - gain) * rescaling * d_drift
        table[GRADIENT + DRIFT_POWER, i] = d_drift * advantage * log_strength[i]


@helper
def _multiply_processes(table: np.ndarray, count: int, n_processes: int) -> None:
    """Give each of a trial's rows the product of all of their terms."""
    for first in range(0, count, n_processes):
        exponent = 0.0
        factor = 1.0
        for i in range(first, first + n_processes):
            exponent += table[EXPONENT, i]
            factor *= table[FACTOR, i]
        for i in range(first, first + n_processes):
            table[EXPONENT, i] = max(exponent, IMPOSSIBLE)
            table[FACTOR, i] = factor


@helper
def _truncate(data: Packed, cut_s: np.ndarray, table: np.ndarray) -> None:
    """Divide each density by 1 - S, where S is the survival function at the trial's cut.

    S is costly, so it is found once for all the trials that have the same parameters and cut.
    """
    count, n_processes = len(cut_s), data.n_processes
    at_cut = np.empty_like(table)
    for row in range(len(table)):
        _copy(table[row], at_cut[row], WIDTH)
    place = np.empty(count, np.int64)
    n_distinct = 0
    for i in range(count):
        if cut_s[i] == math.inf:
            continue
        place[i] = n_distinct if n_processes > 1 else 0
        while place[i] < n_distinct:
            is_same = at_cut[RT, place[i]] == cut_s[i]
            for parameter in data.used:
                is_same = is_same and at_cut[parameter, place[i]] == table[parameter, i]
            for row in range(GIVEN, GIVEN + len(data.given)):
                is_same = is_same and at_cut[row, place[i]] == table[row, i]
            if is_same:
                break
            place[i] += 1
        if place[i] == n_distinct:
            for parameter in data.used:
                at_cut[parameter, n_distinct] = table[parameter, i]
            for row in range(GIVEN, GIVEN + len(data.given)):
                at_cut[row, n_distinct] = table[row, i]
            at_cut[RT, n_distinct] = cut_s[i]
            at_cut[OUTCOME, n_distinct] = UNFINISHED
            n_distinct += 1
    fill(data.density, at_cut, whole_vectors(n_distinct))
    if data.survival:
        fill(data.survival, at_cut, n_distinct)
    _multiply_processes(at_cut, n_distinct, n_processes)

    for i in range(count):
        if cut_s[i] < math.inf:
            lost = at_cut[FACTOR, place[i]] * math.exp(at_cut[EXPONENT, place[i]])
            kept = max(1 - lost, _LEAST_SHARE_KEPT)
            odds = lost / kept if kept > _LEAST_SHARE_KEPT else 0.0
            table[FACTOR, i] /= kept
            for parameter in data.used:
                table[GRADIENT + parameter, i] += odds * at_cut[GRADIENT + parameter, place[i]]


@inlined
def _mix_with_lapses(data: Packed, count: int, table: np.ndarray) -> None:
    """L = decision share · density + lapse density, summed relative to the larger exponent."""
    for i in range(whole_vectors(count)):
        exponent, log_lapse = table[EXPONENT, i], table[LOG_LAPSE_DENSITY, i]
        smaller = exp(-abs(exponent - log_lapse))
        decision = 1.0 if exponent > log_lapse else smaller
        decision *= data.decision_share * table[FACTOR, i]
        total = decision + (smaller if exponent > log_lapse else 1.0)
        table[LOG_LIKELIHOOD, i] = max(exponent, log_lapse) + log(total)
        table[DECIDED, i] = decision / total if exponent > IMPOSSIBLE else 0.0


@helper
def _mix_with_contaminants(
    guesses: np.ndarray, lapses: np.ndarray, n_processes: int, table: np.ndarray
) -> None:
    """With o for each contaminant's odds and u for its density, L becomes (L + Σ o·u)/(1 + Σ o)."""
    for i in range(len(guesses)):
        before = exp(table[LOG_LIKELIHOOD, i])
        total = before + table[GUESS_ODDS, i] * guesses[i] + table[LAPSE_ODDS, i] * lapses[i]
        all_odds = 1 + table[GUESS_ODDS, i] + table[LAPSE_ODDS, i]
        table[LOG_LIKELIHOOD, i] = log(total / all_odds)
        table[DECIDED, i] *= before / total
        table[GRADIENT + GUESS_ODDS, i] = (guesses[i] / total - 1 / all_odds) / n_processes
        table[GRADIENT + LAPSE_ODDS, i] = (lapses[i] / total - 1 / all_odds) / n_processes


@pasted
def _fill_table(
    data: Packed, first: int, count: int, coefficients: np.ndarray, table: np.ndarray
) -> None:
    """Each row's log likelihood, and its gradient by the linear predictors."""
    rt_s, outcome = data.rt_s[first:], data.outcome[first:]
    log_lapses = data.log_lapse_density[first:]
    n_unfinished = 0
    for i in range(count):
        table[RT, i] = rt_s[i]
        table[OUTCOME, i] = outcome[i]
        table[LOG_LAPSE_DENSITY, i] = log_lapses[i]
        n_unfinished += outcome[i] == UNFINISHED
    for i in range(count, whole_vectors(count)):
        table[RT, i] = _NO_TRIAL_S
    for row in range(len(data.given)):
        for i in range(whole_vectors(count)):
            table[GIVEN + row, i] = data.given[row, first + i] if i < count else 0.0
    _set_parameters(data, first, count, coefficients, table)
    log_strength = data.log_strength[first : first + count]
    is_rescaled = len(log_strength) or len(data.in_noise_units)
    if is_rescaled:
        _rescale(log_strength, data.in_noise_units, count, data.n_processes, table)
    fill(data.density, table, whole_vectors(count))
    if n_unfinished and data.survival:
        fill(data.survival, table, count)
    if data.n_processes > 1:
        _multiply_processes(table, count, data.n_processes)
    if len(data.cut_s):
        _truncate(data, data.cut_s[first : first + count], table)
    if is_rescaled:
        _gradient_of_scales(log_strength, data.in_noise_units, count, data.n_processes, table)
    _mix_with_lapses(data, count, table)
    if data.contaminant_densities.size:
        guesses = data.contaminant_densities[0][first : first + count]
        lapses = data.contaminant_densities[1][first : first + count]
        _mix_with_contaminants(guesses, lapses, data.n_processes, table)

    decided = table[DECIDED]
    for parameter in data.used:
        gradient, derivatives = table[GRADIENT + parameter], table[LINK_DERIVATIVE + parameter]
        is_of_decision = parameter != GUESS_ODDS and parameter != LAPSE_ODDS
        for i in range(count):
            gradient[i] *= derivatives[i] * (decided[i] if is_of_decision else 1.0)


@compiled
def add_log_likelihoods(
    data: Packed,
    units: np.ndarray,
    coefficients: np.ndarray,
    log_likelihoods: np.ndarray,
    gradients: np.ndarray,
    by_row: np.ndarray,
) -> None:
    """Add each case's log likelihood and gradient to the arrays given.

    A case is one unit's trials at one row of `coefficients`. Case after case, `by_row[0]` gets the
    trials' log likelihoods, and the rest the gradient by each used parameter, if it has room.
    """
    table = new_table(data.defaults, data.density)
    batch = WIDTH - WIDTH % data.n_processes
    n_done = 0
    for case in range(len(units)):
        end = data.edges[units[case] + 1]
        for first in range(data.edges[units[case]], end, batch):
            count = min(batch, end - first)
            _fill_table(data, first, count, coefficients[case], table)

            total = 0.0
            for i in range(count):
                total += table[LOG_LIKELIHOOD, i]
            log_likelihoods[case] += total / data.n_processes
            for j in range(len(data.design)):
                gradient = table[GRADIENT + data.parameter_of_coefficient[j]]
                covariate = data.design[j][first:]
                total = 0.0
                for i in range(count):
                    total += gradient[i] * covariate[i]
                gradients[case, j] += total

            if len(by_row):
                _copy(table[LOG_LIKELIHOOD], by_row[0][n_done:], count)
            for place in range(len(by_row) - 1):
                _copy(table[GRADIENT + data.used[place]], by_row[1 + place][n_done:], count)
            n_done += count


def signature_for(data: Packed) -> Any:
    """The types that `add_log_likelihoods` takes, which are the same for all data."""
    vector, matrix = numba.float64[::1], numba.float64[:, ::1]
    return numba.void(numba.typeof(data), numba.int64[::1], matrix, vector, matrix, matrix)


@inlined
def _copy(source: np.ndarray, target: np.ndarray, count: int) -> None:
    """Numba takes seconds to compile the same as an assignment to a slice."""
    for i in range(count):
        target[i] = source[i]

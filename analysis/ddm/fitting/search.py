"""Where the climbs start, so that one of them reaches the highest maximum."""

import numpy as np

from analysis.ddm.fitting.newton import best_of, is_integrated
from analysis.ddm.fitting.problem import Problem
from analysis.ddm.parameters import (
    BOUND,
    COLLAPSE,
    DRIFT,
    DRIFT_SD,
    EXTRAS,
    NON_DECISION,
    NON_DECISION_RANGE,
    START,
    START_RANGE,
    Parameter,
)
from analysis.trials.timeline import group_means

# Fast guesses give the likelihood a peak for each of the RTs that the non-decision time can stay
# under. A search starts from just under each of these RT quantiles.
START_QUANTILES = (0, 0.015, 0.04, 0.1, 0.25)
HOPS_S = (-0.08, -0.03, 0.03, 0.08)
_MOST_ROUNDS_OF_HOPS = 4


def maximum(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """Each participant's estimates and log likelihood.

    The basic model is fitted first, and is one of the starts of any model that extends it. So the
    larger model never fits worse.
    """
    is_basic = ~problem.belongs_to(*EXTRAS)
    basic = problem if is_basic.all() else problem.with_only(is_basic)
    found = _hopped(basic, *best_of(basic, _basic_starts(basic)))
    if is_basic.all():
        return found

    nested = np.zeros((len(problem.names), len(is_basic)))
    nested[:, is_basic], _ = found
    starts = np.stack([nested, *(_extended(problem, nested, size) for size in (0.5, 1))], axis=1)
    if not problem.belongs_to(NON_DECISION_RANGE).any():  # which would smooth the peaks away
        peaks = _basic_starts(problem).swapaxes(0, 1)
        others = np.stack([_extended(problem, peak, 0.5) for peak in peaks], axis=1)
        starts = np.concatenate([starts, others], axis=1)
    found = best_of(problem, starts)
    return found if is_integrated(problem) else _hopped(problem, *found)


def _basic_starts(problem: Problem) -> np.ndarray:
    """By participant, try and coefficient.

    Each matches the participant's accuracy, 1 / (1 + exp(-2·drift·bound)), and their mean decision
    time, (bound / drift)·tanh(drift·bound), which is about 1.3 times the median one.
    """
    line = problem.line
    *fast_s, median_s = _rt_quantiles(problem, [*START_QUANTILES, 0.5])
    # Without lapses, an RT under the non-decision time would be impossible.
    fast_s = fast_s if problem.model.lapse_rate else fast_s[:1]
    accuracy = np.nan_to_num(group_means(line.correct, line.person, line.correct >= 0), nan=0.5)
    drift_times_bound = np.arctanh(np.clip(2 * accuracy - 1, -0.96, 0.96)) + 1e-3

    units = {p: _unit(problem, p) for p in (DRIFT, BOUND, NON_DECISION, START)}
    starts = []
    for edge_s in fast_s:
        non_decision_s = edge_s - np.minimum(0.25 * (median_s - edge_s) + 0.01, 0.5 * edge_s)
        decision_s = 1.3 * (median_s - non_decision_s)
        bound = np.sqrt(decision_s * drift_times_bound / np.tanh(drift_times_bound))
        values = {
            DRIFT: drift_times_bound / bound,
            BOUND: np.log(bound),
            NON_DECISION: non_decision_s,
            START: np.full(len(bound), 0.5),
        }
        starts.append(sum(values[p][:, None] * units[p] for p in units))
    return np.stack(starts, axis=1)


def _rt_quantiles(problem: Problem, shares: list[float]) -> np.ndarray:
    """By share and participant."""
    rt_s, edges = problem.responses.rt_s, problem.responses.edges
    ordered = rt_s[np.lexsort((rt_s, problem.person))]
    places = edges[:-1] + np.diff(edges) * np.array(shares)[:, None]
    return ordered[places.astype(int)]


def _unit(problem: Problem, parameter: Parameter) -> np.ndarray:
    """By participant, the coefficients that come nearest to adding 1 to link(parameter) on every
    trial."""
    unit = np.zeros((len(problem.names), len(problem.coefficients)))
    own = np.flatnonzero(problem.belongs_to(parameter))
    if intercepts := [index for index in own if problem.coefficients[index].is_value]:
        unit[:, intercepts] = 1
    elif len(own) == 1:
        means = group_means(problem.covariates[own].ravel(), problem.person, problem.person >= 0)
        unit[:, own] = 1 / np.copysign(np.maximum(np.abs(means), 0.01), means)[:, None]
    elif len(own):
        covariates = problem.covariates[own]
        unit[:, own] = np.linalg.pinv(covariates @ covariates.T) @ covariates.sum(axis=1)
    return unit


def _extended(problem: Problem, basic: np.ndarray, size: float) -> np.ndarray:
    """The basic estimates with each extra parameter switched on; at size 1, to a value that is
    large for real people. The basic parameters make way for it."""
    start, values = basic.copy(), problem.likelihood.values(basic)
    everyone = problem.person >= 0
    bound = group_means(values[BOUND.name], problem.person, everyone)
    non_decision_s = group_means(values[NON_DECISION.name], problem.person, everyone)
    fast_s, slow_s = _rt_quantiles(problem, [0.1, 0.99])
    longest_decision_s = np.maximum(slow_s - non_decision_s, 0.05)
    range_s = size * np.maximum(1.5 * (fast_s - non_decision_s), 0.05)
    extras = {
        DRIFT_SD: size * 1.2 / bound,
        START_RANGE: np.full(len(bound), size * 0.6),
        NON_DECISION_RANGE: range_s,
        COLLAPSE: size * 0.6 * bound / longest_decision_s,
    }
    fitted = {each.parameter for each in problem.coefficients}
    for parameter in fitted & set(EXTRAS):
        start[:, problem.index(parameter.name)] = parameter.link.from_natural(extras[parameter])
    if NON_DECISION_RANGE in fitted:
        start += 0.45 * range_s[:, None] * _unit(problem, NON_DECISION)
    if COLLAPSE in fitted:
        start += 0.15 * size * _unit(problem, BOUND)
    if DRIFT_SD in fitted:
        start[:, problem.belongs_to(DRIFT)] *= 1 + 0.3 * size
    return start


def _hopped(
    problem: Problem, estimates: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where the non-decision time has several coefficients, each cell has peaks of its own, and
    the best of them need not go together. Move each coefficient alone, and climb again."""
    own = np.flatnonzero(problem.belongs_to(NON_DECISION))
    if len(own) == 1 or not problem.model.lapse_rate:
        return estimates, values
    steps = np.array([each.largest_step for each in problem.coefficients])
    directions = np.diag(steps / NON_DECISION.largest_step)[own]
    # Under treatment coding, the reference cell moves alone when the effects undo the intercept.
    directions = np.vstack([directions, directions[0] - directions[1:].sum(axis=0)])
    hops, people = np.vstack([hop_s * directions for hop_s in HOPS_S]), np.arange(len(values))
    for _ in range(_MOST_ROUNDS_OF_HOPS):
        found, found_values = best_of(problem, estimates[people, None] + hops, people)
        gains = found_values > values[people] + 1e-6
        if not len(people := people[gains]):
            break
        estimates[people], values[people] = found[gains], found_values[gains]
    return estimates, values

"""Where the searches start, so that one of them reaches the highest maximum."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from analysis.inference.estimator import Objective, best_of, maximise
from analysis.inference.limits import within_limits
from analysis.models.family import Parameter
from analysis.models.likelihood import Likelihood, Responses
from analysis.trials.timeline import NO_CHOICE, group_means

# Fast guesses give the likelihood a peak for each of the RTs that the non-decision time can stay
# under. A search starts from just under each of these RT quantiles.
START_QUANTILES = (0, 0.015, 0.04, 0.1, 0.25)
EDGE_QUANTILE = 0.02
"""With one start, the non-decision time is under this quantile, and so under all but guesses."""
RESTARTS_S = (-0.08, -0.03, 0.03, 0.08)
"""How far one cell's non-decision time is moved, to reach the peaks beside its present one."""
_MOST_ROUNDS_OF_RESTARTS = 4


def maximum(likelihood: Likelihood) -> tuple[np.ndarray, np.ndarray]:
    """Each unit's estimates and log likelihood.

    The basic model is fitted first, and is one of the starts of any model that extends it. So the
    larger model never fits worse.
    """
    if any(each.is_shared for each in likelihood.coefficients):
        return _shared_maximum(likelihood)
    if not _extensions(likelihood).any():
        basic_starts = _basic_starts(likelihood)
        found = _restarted(likelihood, *best_of(likelihood, basic_starts))
        return within_limits(likelihood, *found, basic_starts)

    nested = _nested_maximum(likelihood)
    starts = [nested, *(extended(likelihood, nested, size) for size in (0.5, 1))]
    # Where equations are solved, these further starts double the wait, for under 0.3 in log L.
    if not (likelihood.family.given or any(each.smooths_peaks for each in likelihood.parameters)):
        peaks = _basic_starts(likelihood).swapaxes(0, 1)
        starts += [extended(likelihood, peak, 0.5) for peak in peaks]
    found = best_of(likelihood, np.stack(starts, axis=1))
    if not likelihood.is_integrated:
        found = _restarted(likelihood, *found)
    return within_limits(likelihood, *found, np.stack(starts[:2], axis=1))


def _extensions(likelihood: Likelihood) -> np.ndarray:
    return np.array([each.parameter.is_extension for each in likelihood.coefficients])


def _nested_maximum(likelihood: Likelihood) -> np.ndarray:
    """The basic model's estimates, with nothing shared, and with 0 for each extension."""
    is_basic = ~_extensions(likelihood)
    basic = likelihood.with_only(is_basic)
    basic = replace(basic, coefficients=tuple(each.shared(False) for each in basic.coefficients))
    nested = np.zeros((likelihood.responses.n_units, len(is_basic)))
    nested[:, is_basic], _ = maximum(basic)
    return nested


def _shared_maximum(likelihood: Likelihood) -> tuple[np.ndarray, np.ndarray]:
    """From the units' own fits, with each shared coefficient at their median."""
    objective = Objective(likelihood)
    start = extended(likelihood, _nested_maximum(likelihood), 0.5)
    start[:, objective.shared] = np.median(start[:, objective.shared], axis=0)
    start, _ = maximise(Objective(holding_shared(likelihood, start)), start, tolerance=0.1)
    estimates, values = maximise(objective, start, tolerance=1e-3)
    if not likelihood.is_integrated:
        # With the shared values found, a unit may do better on another of its peaks.
        starts = np.concatenate([estimates[:, None], _basic_starts(likelihood)], axis=1)
        estimates, _ = best_of(holding_shared(likelihood, estimates), starts)
        estimates, values = maximise(objective, estimates, tolerance=1e-5)
    return within_limits(holding_shared(likelihood, estimates), estimates, values, start[:, None])


def holding_shared(likelihood: Likelihood, estimates: np.ndarray) -> Likelihood:
    """With each shared coefficient fixed at its estimate, so that the units are independent."""
    coefficients = tuple(
        each.shared(False).fixed_at(float(np.clip(value, each.low, each.high)))
        if each.is_shared
        else each
        for each, value in zip(likelihood.coefficients, estimates[0], strict=True)
    )
    return replace(likelihood, coefficients=coefficients)


def _basic_starts(likelihood: Likelihood) -> np.ndarray:
    """By unit, try and coefficient."""
    # Without lapses, an RT under the non-decision time would be impossible.
    shares = START_QUANTILES if likelihood.responses.lapse_rate else START_QUANTILES[:1]
    return starting_points(likelihood, shares)


def plain_diffusion(responses: Responses, shares: tuple[float, ...]) -> np.ndarray:
    """A rough drift, bound and non-decision time, each by share and unit. The last lies just under
    that quantile of the unit's RTs.

    As in the EZ-diffusion method, they give the unit's accuracy, 1 / (1 + exp(-2·drift·bound)), and
    its mean decision time, (bound / drift)·tanh(drift·bound), taken as 1.3 times the median one.
    """
    scored = ~responses.missed & (responses.target != NO_CHOICE)
    accuracy = group_means(responses.choice == responses.target, responses.unit, scored)
    above_chance = np.clip(2 * np.nan_to_num(accuracy, nan=0.5) - 1, -0.96, 0.96)
    drift_times_bound = np.arctanh(above_chance) + 1e-3

    edge_s = responses.quantiles_s(shares)
    median_s = responses.quantiles_s([0.5])
    non_decision_s = edge_s - np.minimum(0.25 * (median_s - edge_s) + 0.01, 0.5 * edge_s)
    decision_s = 1.3 * (median_s - non_decision_s)
    bound = np.sqrt(decision_s * drift_times_bound / np.tanh(drift_times_bound))
    return np.array([drift_times_bound / bound, bound, non_decision_s])


def starting_points(likelihood: Likelihood, shares: tuple[float, ...]) -> np.ndarray:
    """By unit, share and coefficient: the family's likeness of each `plain_diffusion`."""
    family = likelihood.family
    drift, bound, non_decision_s = plain_diffusion(likelihood.responses, shares).mT
    values = family.starting_values(drift, bound, 0) | {family.non_decision.name: non_decision_s}
    advantage = (
        family.starting_values(drift, bound, 1)[family.drift.name] - values[family.drift.name]
    )

    starts = (
        advantage[..., None] * _unit_increase(likelihood, family.drift, family.is_race)[:, None]
    )
    for each in likelihood.parameters:
        linear = (
            each.link.from_natural(values[each.name]) if each.name in values else usual_value(each)
        )
        starts += np.expand_dims(linear, -1) * _unit_increase(likelihood, each)[:, None]
    return starts


def usual_value(parameter: Parameter) -> float:
    """On the link's scale: its default or, if the link cannot reach that, its prior's mean."""
    linear = float(parameter.link.from_natural(parameter.default or 0))
    return linear if np.isfinite(linear) else parameter.prior.mean


def _unit_increase(
    likelihood: Likelihood, parameter: Parameter, only_matching: bool = False
) -> np.ndarray:
    """By unit, the coefficients that come nearest to adding 1 to link(parameter): on every row, or
    on those of the correct answer's accumulator."""
    found = np.zeros((likelihood.responses.n_units, len(likelihood.coefficients)))
    own = np.flatnonzero(likelihood.belongs_to(parameter))
    intercepts = [index for index in own if likelihood.coefficients[index].is_value]
    if intercepts and not only_matching:
        found[:, intercepts] = 1
    elif len(own) == 1:
        means = _unit_means(likelihood, likelihood.covariates[own]).T
        found[:, own] = 1 / np.copysign(np.maximum(np.abs(means), 0.01), means)
    else:
        covariates = likelihood.covariates[own]
        wanted = np.ones(covariates.shape[1])
        if only_matching:
            wanted = (likelihood.responses.target[:, None] == range(likelihood.n_processes)).ravel()
        found[:, own] = np.linalg.pinv(covariates @ covariates.T) @ covariates @ wanted
    return found


def _unit_means(likelihood: Likelihood, by_row: np.ndarray) -> np.ndarray:
    edges = likelihood.row_edges
    return np.add.reduceat(by_row, edges[:-1], axis=-1) / np.diff(edges)


def extended(
    likelihood: Likelihood, basic: np.ndarray, size: float, but: Collection[str] = ()
) -> np.ndarray:
    """The basic estimates with each extension switched on, as the family suggests, `but` for those
    that they already have."""
    terms = basic * _unit_means(likelihood, likelihood.covariates).T
    parameters = {each.name: each for each in likelihood.parameters}
    linear = {name: terms @ likelihood.belongs_to(each) for name, each in parameters.items()}
    means = {name: each.link.to_natural(linear[name]) for name, each in parameters.items()}
    means["fast_rt_s"], means["slow_rt_s"] = likelihood.responses.quantiles_s([0.1, 0.99])

    start = basic.copy()
    new = [name for name in parameters if name not in but]
    for name, value in likelihood.family.extended_values(means, new, size).items():
        change = parameters[name].link.from_natural(value) - linear[name]
        start += change[:, None] * _unit_increase(likelihood, parameters[name])
    return start


def _restarted(
    likelihood: Likelihood, estimates: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where the non-decision time has several coefficients, each cell has peaks of its own, and
    the best of them need not go together. Move each coefficient alone, and search again."""
    non_decision = likelihood.family.non_decision
    own = np.flatnonzero(likelihood.belongs_to(non_decision))
    if len(own) == 1 or not likelihood.responses.lapse_rate:
        return estimates, values
    steps = np.array([each.largest_step for each in likelihood.coefficients])
    directions = np.diag(steps / non_decision.largest_step)[own]
    # Under treatment coding, the reference cell moves alone when the effects undo the intercept.
    directions = np.vstack([directions, directions[0] - directions[1:].sum(axis=0)])
    moves = np.vstack([move_s * directions for move_s in RESTARTS_S])
    units = np.arange(len(values))
    for _ in range(_MOST_ROUNDS_OF_RESTARTS):
        found, found_values = best_of(likelihood, estimates[units, None] + moves, units)
        gains = found_values > values[units] + 1e-6
        units = units[gains]
        if not len(units):
            break
        estimates[units] = found[gains]
        values[units] = found_values[gains]
    return estimates, values

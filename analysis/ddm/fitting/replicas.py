"""Trials simulated from a fit, in the places of the real ones."""

import numpy as np

from analysis.ddm.fitting.problem import Problem
from analysis.ddm.kernels.first_passage import draw_trials
from analysis.ddm.parameters import DRIFT, DRIFT_SD


def replicate(
    problem: Problem,
    values: dict[str, np.ndarray],
    trials: np.ndarray,
    rng: np.random.Generator,
    lapse_rates: np.ndarray | float | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """An RT for each of the chosen trials, and whether it reached the upper bound.

    `values` are each trial's parameters, so any history is the one that really came before it.
    There are lapses, at the model's rate unless another is given. The RT is NaN if it passes
    the deadline or the model's longest RT.
    """
    fitted = {each.parameter.name for each in problem.coefficients}
    chosen = {name: values[name][trials] for name in fitted}
    chosen[DRIFT.name] = rng.normal(chosen[DRIFT.name], chosen.pop(DRIFT_SD.name, 0))
    rt_s, upper = draw_trials(rng, chosen)

    rates = problem.model.lapse_rate if lapse_rates is None else lapse_rates
    lapses = np.flatnonzero(rng.random(len(trials)) < rates)
    rt_s[lapses] = rng.random(len(lapses)) * problem.lapse_range_s[problem.person[trials[lapses]]]
    upper[lapses] = rng.random(len(lapses)) < 0.5

    return np.where(rt_s <= problem.limit_s[trials], rt_s, np.nan), upper


def hits(problem: Problem, upper: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """Whether each response is correct or, in data with no right answers, `right`."""
    return upper == (problem.towards[trials] >= 0)


def scored_trials(problem: Problem) -> np.ndarray:
    """The trials whose answer was, or would have been, a hit or not."""
    line = problem.line
    if not line.has_correct:
        return np.arange(len(problem.rows))
    return np.flatnonzero(~np.isnan(line.correct[problem.rows]) | problem.responses.missed)


def outcome_names(problem: Problem) -> tuple[str, str]:
    """What tables call a hit, and the other response."""
    return ("correct", "error") if problem.line.has_correct else ("right", "left")

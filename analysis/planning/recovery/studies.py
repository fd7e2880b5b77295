"""Studies simulated from a fit on the real trials, and fitted again."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.ddm.fitting.fits import Fit
from analysis.ddm.fitting.newton import Box
from analysis.ddm.fitting.problem import Problem
from analysis.ddm.fitting.responses import responses_of
from analysis.ddm.fitting.search import maximum
from analysis.ddm.fitting.replicas import hits, replicate


@dataclass(frozen=True)
class Study:
    truth: Fit
    """The generating model, at this study's people's true values."""
    refits: list[Fit]
    """One for each compared model."""


def simulate_study(source: Fit, compared: list[Fit], rng: np.random.Generator) -> Study:
    truth = Fit(source.problem, _new_people(source, rng), source.log_likelihoods)
    trials = np.arange(len(source.problem.rows))
    rt_s, upper = replicate(source.problem, truth.values(), trials, rng)
    is_hit = hits(source.problem, upper, trials)
    problems = [_answered(each.problem, rt_s, is_hit) for each in compared]
    return Study(truth, [Fit(problem, *maximum(problem)) for problem in problems])


def _new_people(fit: Fit, rng: np.random.Generator) -> np.ndarray:
    """Each is their group's mean, plus the whole deviation of a fitted person drawn at random.

    So the study's people vary from study to study, around a population whose means are the fit's.
    """
    means = np.zeros(fit.unbiased.shape)
    for index, design in enumerate(fit.problem.between.values()):
        known = ~np.isnan(fit.unbiased[:, index])
        weights = np.linalg.pinv(design.to_numpy()[known]) @ fit.unbiased[known, index]
        means[:, index] = design.to_numpy() @ weights
    deviations = np.nan_to_num(fit.unbiased - means)
    box = Box.of(fit.problem)
    return np.clip(means + rng.choice(deviations, len(deviations)), box.low, box.high)


def _answered(problem: Problem, rt_s: np.ndarray, is_hit: np.ndarray) -> Problem:
    """The problem with other answers. Its covariates stay, history included."""
    line, rows = problem.line, problem.rows

    def placed(values: np.ndarray, among: np.ndarray) -> np.ndarray:
        merged = among.astype(float)
        merged[rows] = values
        return merged

    has_sides = line.has_correct & (line.direction[rows] != 0)
    right = np.where(has_sides, is_hit == (line.direction[rows] > 0), is_hit)
    scored = line.has_correct & (problem.towards != 0) & ~np.isnan(rt_s)
    answered = replace(
        line,
        rt_s=placed(rt_s, line.rt_s),
        correct=placed(np.where(scored, is_hit, np.nan), line.correct),
        response=placed(np.where(right, 1, -1), line.response),
        deadline_s=np.fmin(line.deadline_s, problem.model.longest_rt_s),
    )
    responses, lapse_range_s = responses_of(answered, rows, problem.model)
    return replace(problem, responses=responses, lapse_range_s=lapse_range_s)

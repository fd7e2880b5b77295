"""Studies simulated from a fit on the real trials, and fitted again."""

from dataclasses import dataclass

import numpy as np

from analysis.ddm.fitting.fits import Fit
from analysis.ddm.fitting.newton import Box
from analysis.ddm.fitting.problem import Problem
from analysis.ddm.fitting.replicas import hits, replicate
from analysis.ddm.fitting.search import maximum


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
    means = np.zeros(fit.known.shape)
    for index, design in enumerate(fit.problem.between.values()):
        known = ~np.isnan(fit.known[:, index])
        weights = np.linalg.pinv(design.to_numpy()[known]) @ fit.known[known, index]
        means[:, index] = design.to_numpy() @ weights
    deviations = np.nan_to_num(fit.known - means)
    box = Box.of(fit.problem)
    return np.clip(means + rng.choice(deviations, len(deviations)), box.low, box.high)


def _answered(problem: Problem, rt_s: np.ndarray, is_hit: np.ndarray) -> Problem:
    """Models differ in which bound is the upper one, but not in which answer is a hit."""
    upper = is_hit == (problem.towards >= 0)
    return problem.with_answers(rt_s, upper, problem.model.lapse_rate)

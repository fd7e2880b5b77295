"""One model's maximum for each participant, and how well their data fixes it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.ddm.diffusion import Diffusion
from analysis.ddm.fitting.bias import bias_of
from analysis.ddm.fitting.newton import Box, information, is_integrated, uphill_inverse
from analysis.ddm.fitting.problem import Problem
from analysis.ddm.fitting.search import maximum
from analysis.ddm.parameters import BOUND, NON_DECISION, NON_DECISION_RANGE, START, START_RANGE
from analysis.trials.timeline import Timeline

_NO_CURVATURE = 1e-9


class Profiled(NamedTuple):
    """A parameter that shapes a covariate, and was fitted by profiling the likelihood."""

    name: str
    values: np.ndarray
    at_limit: np.ndarray
    slopes: Problem
    """The problem with one more term, last: the covariate's change with this parameter."""


@dataclass(frozen=True, eq=False)
class Fit:
    problem: Problem
    estimates: np.ndarray
    """By participant and coefficient, on the links' scales."""
    log_likelihoods: np.ndarray
    profiled: Profiled | None = None

    @property
    def name(self) -> str:
        return self.problem.model.name

    def of(self, name: str) -> np.ndarray:
        """Each participant's estimate of one coefficient."""
        return self.estimates[:, self.problem.index(name)]

    def values(self) -> dict[str, np.ndarray]:
        """Every parameter on each trial, in natural units and towards the upper bound."""
        return self.problem.likelihood.values(self.estimates)

    @property
    def n_trials(self) -> np.ndarray:
        return np.diff(self.problem.responses.edges)

    @property
    def n_parameters(self) -> int:
        return len(self.problem.coefficients) + (self.profiled is not None)

    @property
    def bic(self) -> np.ndarray:
        return self.n_parameters * np.log(self.n_trials) - 2 * self.log_likelihoods

    @cached_property
    def _all_covariances(self) -> np.ndarray:
        """The inverse of the observed information, with a profiled parameter last. It is NaN for a
        coefficient on its limit or with no curvature."""
        problem, at = self.problem, self.estimates
        if self.profiled is not None:
            problem, at = self.profiled.slopes, np.column_stack([at, np.zeros(len(at))])
        everyone, free = np.arange(len(at)), np.ones(len(problem.coefficients), bool)
        _, slopes = problem.likelihood.evaluate(everyone, at)
        matrix = information(problem, everyone, at, slopes, free)
        curved = np.diagonal(matrix, axis1=1, axis2=2) > _NO_CURVATURE
        inside = curved & ~Box.of(problem).on_limit(at)
        both_inside = inside[:, :, None] & inside[:, None, :]
        return np.where(both_inside, uphill_inverse(matrix, inside), np.nan)

    @property
    def covariances(self) -> np.ndarray:
        """By participant, coefficient and coefficient."""
        size = len(self.problem.coefficients)
        return self._all_covariances[:, :size, :size]

    @cached_property
    def standard_errors(self) -> np.ndarray:
        errors = np.sqrt(np.diagonal(self.covariances, axis1=1, axis2=2))
        return np.where(self.problem.confounded, np.nan, errors)

    @cached_property
    def at_limit(self) -> np.ndarray:
        """By participant and coefficient. A sum of coefficients can pass a limit that none of them
        does, and then all are flagged."""
        problem, flags = self.problem, Box.of(self.problem).on_limit(self.estimates)
        formulas = problem.design.formulas
        varying = [
            p for p in (BOUND, NON_DECISION, START) if p in formulas and formulas[p].variables
        ]
        values = self.values() if varying or is_integrated(problem) else {}
        for parameter in varying:
            linked = parameter.link.from_natural(values[parameter.name])
            outside = (linked < parameter.low - 1e-9) | (linked > parameter.high + 1e-9)
            flags |= self._on_any_trial(outside)[:, None] & problem.belongs_to(parameter)
        if START_RANGE in formulas:
            room = 2 * np.minimum(values[START.name], 1 - values[START.name])
            touching = self._on_any_trial(values[START_RANGE.name] > 0.98 * room)
            flags[:, problem.index(START_RANGE.name)] |= touching
        if NON_DECISION_RANGE in formulas:
            negative = values[NON_DECISION_RANGE.name] > 2 * values[NON_DECISION.name]
            flags[:, problem.index(NON_DECISION_RANGE.name)] |= self._on_any_trial(negative)
        return flags

    def _on_any_trial(self, holds: np.ndarray) -> np.ndarray:
        return np.logical_or.reduceat(holds, self.problem.responses.edges[:-1])

    @cached_property
    def known(self) -> np.ndarray:
        """The estimates, with NaN where the participant's trials say nothing of a coefficient."""
        on_limit = Box.of(self.problem).on_limit(self.estimates)
        unseen = self.problem.confounded | (np.isnan(self.standard_errors) & ~on_limit)
        return np.where(unseen, np.nan, self.estimates)

    @cached_property
    def unbiased(self) -> np.ndarray:
        """`known`, with the bias taken off each difference that a formula tests."""
        differences = {
            each.coefficient for each in self.problem.design.covariates if each.is_effect
        }
        corrected = np.array([each in differences for each in self.problem.coefficients])
        if not corrected.any():
            return self.known
        return self.known - corrected * bias_of(self.problem, self.estimates, self.covariances)

    @cached_property
    def not_identified(self) -> np.ndarray:
        """By participant and coefficient: whether very different values fit about as well."""
        problem = self.problem
        vague = self.standard_errors > [each.vague_error for each in problem.coefficients]
        # Of a bound that was never reached, the data shows only that it is far enough away.
        if START in problem.design.formulas:
            answered, upper = ~problem.responses.missed, problem.responses.upper
            both = self._on_any_trial(answered & upper) & self._on_any_trial(answered & ~upper)
            vague |= ~both[:, None] & problem.belongs_to(BOUND, START)
        return vague | np.isnan(self.known)

    def table(self) -> pd.DataFrame:
        problem, line = self.problem, self.problem.line
        names = [each.name for each in problem.coefficients]
        columns = {}
        for each, estimates, errors in zip(
            problem.coefficients, self.known.T, self.standard_errors.T, strict=True
        ):
            columns[each.name] = each.shown(estimates)
            columns[f"{each.name}_se"] = each.shown_error(estimates, errors)
        at_limit = dict(zip(names, self.at_limit.T, strict=True))
        if (profiled := self.profiled) is not None:
            columns[profiled.name] = profiled.values
            columns[f"{profiled.name}_se"] = np.sqrt(
                self._all_covariances[:, len(names), len(names)]
            )
            at_limit[profiled.name] = profiled.at_limit
        too_long = line.answered & ~problem.history.timed
        return pd.DataFrame(
            {
                "participant": problem.names,
                "model": self.name,
                "n_trials": self.n_trials,
                **columns,
                "log_likelihood": self.log_likelihoods,
                "n_parameters": self.n_parameters,
                "bic": self.bic,
                "n_set_aside": np.bincount(line.person[too_long], minlength=len(problem.names)),
                "at_limit": _flagged(at_limit),
                "not_identified": _flagged(dict(zip(names, self.not_identified.T, strict=True))),
            }
        )

    def thresholds(self) -> pd.DataFrame:
        """The fitted bound at the start of each trial that has a likelihood term."""
        problem, line = self.problem, self.problem.line
        table = pd.DataFrame(
            {
                "participant": problem.names[problem.person],
                "model": self.name,
                "session": line.session_name[problem.rows],
                "trial": line.trial[problem.rows].astype(int),
                "coherence": line.coherence[problem.rows],
                "bound": self.values()[BOUND.name],
            }
        )
        return table if line.difficulty.is_coherence else table.drop(columns="coherence")


def _flagged(flags: dict[str, np.ndarray]) -> list[str]:
    """For each participant, the names that are flagged."""
    names, by_person = np.array(list(flags)), np.column_stack(list(flags.values()))
    return [" ".join(names[own]) for own in by_person]


def fit(line: Timeline, model: Diffusion) -> Fit:
    """Fit each participant who has enough answers."""
    problem = Problem.of(line, model)
    return Fit(problem, *maximum(problem))

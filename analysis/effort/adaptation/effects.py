"""Instrumental estimates inside the diffusion model, with the participant as the unit.

For an effect θ on the log bound or the drift, each participant gives Σ w(t)·score(t; θ), where the
score is the trial's likelihood slope and w is an instrument. The estimate is the θ at which these
sum to zero. The p value is a t-test of them at θ = 0, and the interval is every θ that passes it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from analysis.behaviour.inference import Estimate, mean_of, p_of_larger, ratio_of
from analysis.common.errors import Unsupported
from analysis.ddm.fits import Fit, fit
from analysis.ddm.kernels.likelihood import scores
from analysis.ddm.model import DRIFT, GAMMA, MODELS, Model
from analysis.ddm.newton import climb
from analysis.ddm.problem import Problem
from analysis.effort.adaptation.schedule_instrument import (
    errors_before,
    expected_z,
    free_of_outcomes,
    purged,
)
from analysis.trials.timeline import Timeline

FORMS = ("hierarchical", "trend")
ALPHA = 0.05
MIN_PARTICIPANTS = 3
_PROBE = 0.05


class Slopes(NamedTuple):
    """Each trial's likelihood slopes, and where they were taken."""

    by_drift: np.ndarray
    by_log_bound: np.ndarray
    drift: np.ndarray
    bound: np.ndarray


Score = Callable[[Slopes], np.ndarray]


def by_bound(at: Slopes) -> np.ndarray:
    return at.by_log_bound


def by_bound_alone(at: Slopes) -> np.ndarray:
    """Blind to any change in drift, since the information I(bound, drift) is -drift·I(drift)."""
    return at.by_log_bound + at.drift * at.by_drift


def by_drift_alone(at: Slopes) -> np.ndarray:
    """Blind to a change in the bound: I(bound, drift) goes as bound·tanh(drift·bound)."""
    shared = at.bound * np.tanh(at.drift * at.bound) * at.by_log_bound
    return at.by_drift - shared * (at.by_drift @ shared) / (shared @ shared)


class Outcome(NamedTuple):
    estimate: Estimate
    p_corrected: float
    """Allowing for both forms having been tried."""
    in_bound: bool
    """Whether the effect still shows, one-sided, to a score that no change in drift can move."""

    @property
    def adapts(self) -> bool:
        return bool(self.p_corrected < ALPHA and self.in_bound)


@dataclass(frozen=True)
class Effects:
    """Estimates for one study, all starting from its fixed-threshold fit."""

    fixed: Fit
    used: np.ndarray
    """Which likelihood terms have two trials of history behind them."""

    @classmethod
    def of(cls, timeline: Timeline, options: Model = MODELS["simple"]) -> "Effects":
        """`options` gives the lapse settings. The test needs no bias and no drift variability."""
        lapses = {n: getattr(options, n) for n in ("lapse_rate", "lapse_range_s", "longest_rt_s")}
        return cls.around(fit(timeline, Model("simple", **lapses)))

    @classmethod
    def around(cls, fixed: Fit) -> "Effects":
        problem, line = fixed.problem, fixed.problem.history.timeline
        used = problem.history.age[problem.rows] >= 2
        if used.mean() < 0.2:
            raise Unsupported(
                "Too little trial history survives: the order is lost, or full of gaps."
            )
        if np.abs(line.ramp[problem.rows[used]]).mean() < 0.25:
            raise Unsupported(
                "Coherence seldom changes from one trial to the next, as in a blocked design or a "
                "sorted file. The schedule thus cannot tell adaptation from slow drift."
            )
        if (count := len(np.unique(problem.person[used]))) < MIN_PARTICIPANTS:
            raise Unsupported(
                f"The test is across participants. It needs {MIN_PARTICIPANTS}, and there "
                f"{'is' if count == 1 else 'are'} {count}."
            )
        return cls(fixed, used)

    @property
    def line(self) -> Timeline:
        return self.fixed.problem.history.timeline

    @cached_property
    def rows(self) -> np.ndarray:
        return self.fixed.problem.rows[self.used]

    @cached_property
    def _scheduled(self) -> list[np.ndarray]:
        z, history = expected_z(self.fixed), self.fixed.problem.history
        return [history.apply(MODELS[form].shift, z) for form in FORMS]

    @cached_property
    def instruments(self) -> dict[str, np.ndarray]:
        """For each form, h(t) as the schedule predicts it, at a fixed current coherence."""
        left = free_of_outcomes(self._scheduled, self.fixed.problem.history, self.rows)
        # Where the current coherence fixes the earlier ones, only rounding and edges are left.
        return {
            form: rest * (rest.var() > 0.02 * self._scheduled[0].var() > 0)
            for form, rest in zip(FORMS, left, strict=True)
        }

    @cached_property
    def _forms(self) -> dict[str, Problem]:
        problem, history = self.fixed.problem, self.fixed.problem.history
        shifts = {form: history.apply(MODELS[form].shift, history.z) for form in FORMS}
        return {form: problem.with_row(GAMMA, shifts[form]) for form in FORMS}

    def gamma(self, form: str, quarter: int | None = None, score: Score = by_bound) -> Estimate:
        within = 1 if quarter is None else self.line.quarter[self.rows] == quarter
        return self._solve(self._forms[form], 2, self.instruments[form] * within, score)

    def overall(self) -> dict[str, Outcome]:
        """The test of each form over the whole session."""
        found = {form: self.gamma(form) for form in FORMS}
        if all(np.isnan(estimate.value) for estimate in found.values()):
            raise Unsupported(
                "At a fixed current coherence, the earlier coherences do not measurably move the "
                "earlier RTs. This schedule, with this much data, cannot identify γ."
            )
        instruments = np.array(list(self.instruments.values()))
        correlation = np.corrcoef(instruments)[0, 1] if instruments.any(axis=1).all() else 1
        outcomes = {}
        for form, estimate in found.items():
            alone = mean_of(self._sums(self.fixed, self.instruments[form], by_bound_alone))
            in_bound = alone.t * estimate.t > 0 and alone.p / 2 < ALPHA
            outcomes[form] = Outcome(estimate, p_of_larger(estimate, correlation), in_bound)
        return outcomes

    def harder_minus_easier(self, form: str) -> float:
        """By how much the instrument is higher on trials that are harder than the one before."""
        (step,) = free_of_outcomes([self.line.ramp], self.fixed.problem.history, self.rows)
        return float(-2 * (step @ self.instruments[form]) / (step @ step + 1e-12))

    def post_error(self) -> Estimate:
        """The change in log bound just after an error, against the fourth trial after it. Slow
        drift in caution shows in both alike."""
        problem, history = self.fixed.problem, self.fixed.problem.history
        after, later = errors_before(history), errors_before(history, 4)
        # Under adaptation, these RTs set the bound at which the error was made. The error's own RT
        # must not be held fixed: where errors are slow, that would bias the estimate.
        controls = [*self._scheduled, *(history.lagged(history.z, lag) for lag in (2, 3))]
        (contrast,) = purged([after - later], self.line, self.rows, controls, knots=1)
        return self._solve(problem.with_row(GAMMA, after), 2, contrast, by_bound)

    def carry_over(self) -> Estimate:
        """The drift per unit of the previous trial's coherence."""
        problem, line = self.fixed.problem, self.line
        step = problem.history.lagged(line.coherence) - line.coherence * (problem.history.age > 0)
        (rest,) = free_of_outcomes([step], problem.history, self.rows)
        return self._solve(problem.with_row(DRIFT, step, drift=True), 1, rest, by_drift_alone)

    def _solve(self, problem: Problem, index: int, weights: np.ndarray, score: Score) -> Estimate:
        """The secant method, for the parameter at `index`. The others are refitted at each try."""
        free = problem.free & (np.arange(len(problem.parameters)) != index)
        at_zero, estimate = self._sums(self.fixed, weights, score), Estimate(_PROBE)
        for _ in range(4 if len(at_zero) >= MIN_PARTICIPANTS else 0):
            tried = estimate.value if abs(estimate.value) >= _PROBE / 5 else _PROBE / 5
            thetas = np.insert(self.fixed.thetas, index, tried, axis=1)
            refit = Fit(
                problem, *climb(problem, np.arange(len(thetas)), thetas, free, tolerance=0.01)
            )
            slopes = (at_zero - self._sums(refit, weights, score)) / tried
            estimate = ratio_of(at_zero, slopes) if slopes.sum() > 0 else Estimate()
            if not _PROBE < abs(estimate.value - tried) < problem.parameters[index].high:
                break
        return Estimate() if np.isnan(estimate.t) else estimate

    def _sums(self, at: Fit, weights: np.ndarray, score: Score) -> np.ndarray:
        """Σ weight·score for each participant who has any weight."""
        problem, person = at.problem, at.problem.person[self.used]
        slopes = Slopes(
            *scores(problem.data, at.thetas, True), *problem.drifts_and_bounds(at.thetas)
        )
        return np.bincount(person, weights * score(slopes)[self.used])[
            np.bincount(person, weights != 0) > 0
        ]

"""What does a factor, a covariate or a group do to each parameter?

A formula such as `--bound cue` holds everything else the same across `cue`, so whatever the cue
does is put in the bound. Here each term acts on every parameter at once, and `attribution` decides.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from analysis.behaviour.statistics import Estimate
from analysis.common.errors import Unsupported
from analysis.inference.attribution import (
    MIMICS,
    NOISE,
    PARAMETERS,
    Attribution,
    gain_of,
    relative_coherence,
    usual_terms,
)
from analysis.inference.estimator import Objective
from analysis.inference.jackknife import Jackknife
from analysis.inference.joint import (
    N_OWN,
    USUAL,
    JointFit,
    Key,
    PseudoValues,
    Term,
    Terms,
    acting_on,
)
from analysis.inference.problem import Problem
from analysis.models.ddm.family import DDM
from analysis.models.formulas.coding import Column
from analysis.models.likelihood import Likelihood
from analysis.models.model import Model
from analysis.models.segments import has_segments
from analysis.trials.timeline import Timeline, group_means

FEWEST_PARTICIPANTS = 5
"""With fewer, the errors come from runs of trials, and the test speaks of these people alone."""
N_RUNS = 24
FEWEST_IN_A_RUN = 8
OWN = ("drift", "bound", "non_decision_s")
"""In the order of a joint fit's own coefficients."""


@dataclass(frozen=True, eq=False)
class Cause:
    """One contrast or slope."""

    term: str
    pieces: Column
    column: np.ndarray
    """By trial, centred and divided by `scale`, so that one set of priors serves every term."""
    scale: float
    weights: np.ndarray | None
    """For a term between participants, each one's weight in its least-squares estimate."""
    residual_maker: np.ndarray | None = None

    @property
    def variables(self) -> str:
        """The columns that it is made of, as in `emphasis:group`."""
        return ":".join(piece.predictor.variable.label for piece in self.pieces)


@dataclass(frozen=True, eq=False)
class Effects:
    """The estimates of the effect test."""

    problem: Problem
    """Its bound has every term, and gives their columns."""

    @classmethod
    def of(cls, timeline: Timeline, formula: str, options: Model) -> "Effects":
        """`options` supplies the lapse settings."""
        if len(timeline.alternatives) > 2:
            raise Unsupported(
                "The effect test is for two alternatives, and these trials have more."
            )
        if has_segments(timeline):
            raise Unsupported(
                "The effect test is for a steady drift, and the coherence changed within these "
                "trials. A formula, such as --bound cue, still gives its own model's estimate."
            )
        model = Model(
            "effect test", bound=formula, bias=timeline.has_sides, **options.lapse_settings
        )
        effects = cls(Problem.of(timeline, model))
        if not effects.causes:
            raise Unsupported(f"{formula} never varies, so it has no effect to test.")
        if not effects.is_of_population:
            effects._check_runs_suffice()
        return effects

    @property
    def is_of_population(self) -> bool:
        return len(self.problem.names) >= FEWEST_PARTICIPANTS

    def _check_runs_suffice(self) -> None:
        if any(cause.weights is not None for cause in self.causes.values()):
            raise Unsupported(
                f"An effect between participants needs {FEWEST_PARTICIPANTS} of them."
            )
        if len(self.problem.rows) < N_RUNS * FEWEST_IN_A_RUN:
            raise Unsupported(
                f"The effect test needs {FEWEST_PARTICIPANTS} participants, or else "
                f"{N_RUNS * FEWEST_IN_A_RUN} trials."
            )

    @cached_property
    def causes(self) -> dict[str, Cause]:
        problem, person = self.problem, self.problem.responses.unit
        causes = {}
        for covariate in problem.design.covariates:
            if covariate.coefficient.parameter is not DDM.bound:
                continue
            within = problem.likelihood.covariates[
                problem.likelihood.index(covariate.coefficient.name)
            ]
            groups = problem.between[covariate.coefficient.name]
            solver = np.linalg.pinv(groups.to_numpy())
            for term, weights in zip(groups, solver, strict=True):
                if pieces := (*covariate.within, *covariate.between[term]):
                    column = within * groups[term].to_numpy()[person]
                    scale = 2 * column.std()
                    causes[term] = Cause(
                        term,
                        pieces,
                        (column - column.mean()) / scale,
                        scale,
                        weights=None if covariate.within else weights * scale,
                        residual_maker=np.eye(len(groups)) - groups.to_numpy() @ solver,
                    )
        return causes

    @cached_property
    def _strength(self) -> np.ndarray:
        """What a person's own drift multiplies: the coherence over its mean, or else 1."""
        timeline, person = self.problem.timeline, self.problem.responses.unit
        if not (timeline.difficulty.is_coherence and timeline.has_correct):
            return np.ones(len(person))
        return relative_coherence(timeline.coherence[self.problem.rows], person)

    @cached_property
    def fit(self) -> JointFit:
        problem, responses = self.problem, self.problem.responses
        columns = {name: cause.column for name, cause in self.causes.items()}
        biases = ("start", "drift_bias") if problem.timeline.has_correct else ("start",)
        terms = usual_terms(len(responses)) | acting_on(("guesses", "lapses"), columns)
        if problem.timeline.has_sides:
            terms |= acting_on(biases[1:], {USUAL: np.ones(len(responses))})
            terms |= acting_on(biases, columns)
        terms |= self._within_terms()
        spare = acting_on(MIMICS, columns)
        return JointFit.of(
            DDM, responses, np.arange(responses.n_units), self._strength, terms, spare
        )

    def _within_terms(self) -> Terms:
        """Of the three parameters that people have their own values of.

        A change of gain grows with the coherence and with the person's drift. Beside it stands
        what a change that is the same on every trial would add.
        """
        timeline, responses = self.problem.timeline, self.problem.responses
        person = responses.unit
        gain = gain_of(responses, self._strength) if timeline.has_correct else np.ones(len(person))
        even = 1 - gain / np.mean(gain**2)

        # The drift at each level need not be in proportion to its coherence.
        band = timeline.band[self.problem.rows]
        bands: list[int] = list(np.unique(band)[1:]) if timeline.has_correct else []
        terms = acting_on(["drift"], {f"level {each}": gain * (band == each) for each in bands})
        for name, cause in self.causes.items():
            if cause.weights is not None:
                continue
            column = cause.column - group_means(cause.column, person, person >= 0)[person]
            terms |= acting_on(("bound", "non_decision_s"), {name: column})
            if not self._is_difficulty(cause):
                terms[name, "drift"] = Term("drift", gain * column)
                terms[name, "drift on every trial"] = Term("drift", even * column)
        return terms

    def _is_difficulty(self, cause: Cause) -> bool:
        read = {name for piece in cause.pieces for name in piece.predictor.variable.current}
        return read == {self.problem.timeline.difficulty.column}

    @cached_property
    def attribution(self) -> Attribution:
        n_tests = len(self.causes) * len(PARAMETERS)
        return Attribution(
            causes=tuple(self.causes),
            by_person=self._by_person,
            spare=self.fit.spare,
            n_tests=dict.fromkeys(PARAMETERS, n_tests),
        )

    def _by_person(self, without: Collection[Key]) -> PseudoValues:
        if not self.is_of_population:
            return self.fit.by_person(without, self._jackknife_of_runs)
        # People's own coefficients take up a group's noise, so it is worked out from them.
        groups = [name for name, cause in self.causes.items() if cause.weights is not None]
        values = self.fit.by_person([*without, *((name, NOISE) for name in groups)])
        shared = np.column_stack(list(values.values()))
        for name in groups:
            cause = self.causes[name]
            values |= {(name, OWN[j]): self._between(cause, j, shared) for j in range(N_OWN)}
            if (name, NOISE) not in without and self.problem.timeline.has_correct:
                values |= self._as_noise(name, values, (name, "drift") in without)
        return values

    def _as_noise(self, name: str, values: PseudoValues, replaces_drift: bool) -> PseudoValues:
        """A group's effects on the drift and the bound, with one of them put down to the noise."""
        mean_drift = self.fit.mean_of("drift")
        log_bound = values[name, "bound"]
        log_gain = values[name, "drift"] / mean_drift
        if replaces_drift:
            return {(name, NOISE): -log_gain, (name, "bound"): log_bound - log_gain}
        return {(name, NOISE): -log_bound, (name, "drift"): mean_drift * (log_gain - log_bound)}

    def _between(self, cause: Cause, own_index: int, shared: np.ndarray) -> np.ndarray:
        """Pseudo-values of a regression of people's own estimates on a group term. Each person
        counts through their own residual, and through the shared values that all rest on."""
        jackknife, weights, residual_maker = self.fit.jackknife, cause.weights, cause.residual_maker
        assert weights is not None and residual_maker is not None
        response = jackknife.own_response[:, own_index]
        own = self.fit.estimates[:, own_index] - response @ (
            shared.mean(axis=0) - jackknife.estimates
        )
        left_out = residual_maker @ own / np.maximum(residual_maker.diagonal(), 1e-9)
        moves = (len(own) - 1) * weights * left_out - shared @ (weights @ response)
        return weights @ own + moves - moves.mean()

    @cached_property
    def _jackknife_of_runs(self) -> Jackknife:
        """For a few people, runs of trials are left out in turn: a block jackknife (Künsch 1989).

        Each run is made a unit. A person's own coefficients hold in all of their runs, so they
        become shared ones whose covariates are 0 on everybody else's trials.
        """
        objective, estimates = self.fit.linearised()
        likelihood = objective.likelihood
        responses = likelihood.responses
        n_runs = math.ceil(N_RUNS / responses.n_units)
        firsts = [np.linspace(*ends, n_runs, endpoint=False) for ends in pairwise(responses.edges)]
        edges = np.unique(np.append(firsts, len(responses)).astype(int))
        owner = responses.unit[edges[:-1]]

        coefficients = list(likelihood.coefficients[N_OWN:])
        covariates = [likelihood.covariates[N_OWN:]]
        for person in range(responses.n_units):
            coefficients += [each.shared() for each in likelihood.coefficients[:N_OWN]]
            covariates.append(likelihood.covariates[:N_OWN] * (responses.unit == person))
        runs = replace(responses, edges=edges, lapse_range_s=responses.lapse_range_s[owner])
        by_run = Likelihood(DDM, runs, tuple(coefficients), np.vstack(covariates))

        def in_every_run(by_person: np.ndarray) -> np.ndarray:
            return np.tile(np.append(by_person[0, N_OWN:], by_person[:, :N_OWN]), (len(owner), 1))

        assert objective.prior_means is not None
        objective = Objective(by_run, in_every_run(objective.prior_means))
        return Jackknife.of(objective, in_every_run(estimates), np.arange(len(owner)))

    def effect(self, term: str, parameter: str) -> Estimate:
        """For one level against its reference, or for one unit of a number."""
        estimate, scale = self.attribution.effect(term, parameter), self.causes[term].scale
        return estimate._replace(
            value=estimate.value / scale, low=estimate.low / scale, high=estimate.high / scale
        )

    def table(self) -> pd.DataFrame:
        attribution = self.attribution
        return pd.DataFrame(
            {"cause": cause.variables, "term": term, "parameter": parameter}
            | self.effect(term, parameter).columns("estimate")
            | {"p_corrected": attribution.p_corrected(term, parameter)}
            | {"found": int(attribution.found(term, parameter))}
            for term, cause in self.causes.items()
            for parameter in PARAMETERS
        )

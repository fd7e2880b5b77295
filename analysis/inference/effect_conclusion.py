"""The effect test as users get it: an answer for each term, a headline and a table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from analysis.behaviour.statistics import ALPHA, Estimate
from analysis.behaviour.summaries import side_labels
from analysis.common.notebook import as_html
from analysis.inference.attribution import PARAMETERS, parameter_label
from analysis.inference.claims import Comparison, Contrast
from analysis.inference.effect_test import Effects
from analysis.inference.tested_terms import columns_in, explaining, terms_in, with_main_effects
from analysis.inference.wording import Change, any_of, capitalised, trials_used
from analysis.models.ddm.family import DDM
from analysis.models.model import MODELS, Model
from analysis.trials.timeline import Timeline
from rdm_task.common.errors import UserError
from rdm_task.common.words import counted, joined


@dataclass(frozen=True)
class Answer:
    """What the test says of one contrast or slope."""

    term: str
    contrast: Contrast
    estimates: dict[str, Estimate]
    """By parameter, for those that the data gives an estimate of."""
    p_corrected: dict[str, float]
    changes: dict[str, Change]
    found: list[str]
    unplaced: list[str]
    """The parameters whose effect is significant, but which a change in variability mimics."""
    candidates: list[str]
    """Those, and their mimics."""

    @classmethod
    def of(cls, effects: Effects, term: str) -> "Answer":
        attribution = effects.attribution
        estimates = {name: effects.effect(term, name) for name in PARAMETERS}
        estimates = {name: each for name, each in estimates.items() if np.isfinite(each.t)}
        significant = [name for name in estimates if attribution.is_significant(term, name)]
        found = [name for name in significant if attribution.found(term, name)]
        return cls(
            term=term,
            contrast=Contrast.of(effects.causes[term].pieces, effects.problem.design, DDM.bound),
            estimates=estimates,
            p_corrected={name: attribution.p_corrected(term, name) for name in estimates},
            changes=_changes(effects.problem.timeline),
            found=found,
            unplaced=[name for name in significant if name not in found],
            candidates=attribution.candidates(term),
        )

    @property
    def clearest(self) -> str | None:
        return min(self.estimates, key=lambda name: self.estimates[name].p, default=None)

    @property
    def rank(self) -> tuple[bool, bool, float]:
        """Findings come first, then what is ambiguous, and within each the smallest p."""
        least_p = self.estimates[self.clearest].p if self.clearest else 1
        return not self.found, not self.unplaced, least_p

    def verdict(self, parameter: str) -> str:
        if parameter in self.found:
            return "changed"
        return "ambiguous" if parameter in self.unplaced else "no evidence"

    @property
    def in_brief(self) -> str:
        parts = [f"{parameter_label(name)} {self._size(name)}" for name in self.found]
        if self.unplaced:
            parts.append("an ambiguous change")
        return joined(parts) or "no change established"

    def _size(self, parameter: str) -> str:
        return self.changes[parameter].size(self.estimates[parameter].value)

    def sentences(self, asked: Collection[str] = ()) -> list[str]:
        """The parameters that were `asked` about get their numbers even if they did not move."""
        opening = capitalised(_context(self.contrast))
        if self.clearest is None:
            return [f"{opening}, the data gives no estimate."]
        unmoved = [name for name in self.estimates if name not in (*self.found, *self.candidates)]
        told = [name for name in unmoved if name in asked]
        if not (self.found or self.unplaced):
            if suggestive := [name for name in unmoved if self.estimates[name].p < ALPHA]:
                return [
                    f"{opening}, the result is inconclusive: a change in {any_of(suggestive)} "
                    "does not pass the correction for multiple tests.",
                    f"As estimated, {self._estimated(list(dict.fromkeys(suggestive + told)))}.",
                ]
            estimate = self._estimated(told or [self.clearest])
            return [
                f"{opening}, there is no evidence that any parameter changed.",
                f"As estimated, {estimate}." if told else f"At the closest, {estimate}.",
            ]
        sentences = [f"{opening}, {self._estimated(self.found)}."] if self.found else []
        if self.unplaced:
            subject = "A further change" if self.found else f"{opening}, the result"
            sentences += [
                f"{subject} is ambiguous: the data cannot say whether it was "
                f"{any_of(self.candidates)} that changed.",
                f"Taken at face value, {self._estimated(self.unplaced)}.",
            ]
        if unmoved:
            sentences.append(f"There is no evidence of a change in {any_of(unmoved)}.")
        if told:
            sentences.append(f"As estimated, {self._estimated(told)}.")
        return sentences

    def _estimated(self, parameters: Sequence[str]) -> str:
        clauses = []
        for name in parameters:
            change, estimate = self.changes[name], self.estimates[name]
            evidence = change.evidence(estimate, self.p_corrected[name])
            clauses.append(f"{change.clause(estimate.value)} ({evidence})")
        return joined(clauses)


def _changes(timeline: Timeline) -> dict[str, Change]:
    sides = side_labels(timeline)
    changes = {name: Change.of(DDM.by_name[name], sides) for name in PARAMETERS}
    changes["guesses"] = Change(DDM.by_name["guesses"], "higher", "lower")
    if not timeline.has_correct:  # the drift then points to a response
        bias = changes["drift_bias"]
        changes["drift"] = Change(DDM.drift, bias.rise, bias.fall)
    return changes


def _context(contrast: Contrast) -> str:
    """As in `with emphasis = speed rather than accuracy, at group = adult`."""
    compared = contrast.compared
    if contrast.interacting:
        parts = [_difference(each) for each in (*contrast.interacting, compared)]
        context = f"in the interaction of {joined(parts)}"
    elif compared.is_slope:
        context = f"for each unit of {compared.variable}"
    elif compared.level is None:
        context = f"along the contrast {compared.variable}"
    else:
        context = f"with {compared.variable} = {compared.level} rather than {compared.reference}"
    at = [f"{variable} = {level}" for variable, level in contrast.at.items()]
    return f"{context}, at {joined(at)}" if at else context


def _difference(compared: Comparison) -> str:
    if compared.level is None:
        return compared.variable
    return f"{compared.variable} ({compared.level} less {compared.reference})"


@dataclass(frozen=True)
class EffectTest:
    """What `effect_test` found.

    Attributes
    ----------
    attribution
        A row for each `term` of each `cause`, and each `parameter`: the `estimate` for one level
        against the reference or for one unit of a number, its 95% interval, and `p_corrected`. The
        bound's estimate is a log ratio. `found` is 1 where the headline claims the effect.

    Examples
    --------
    >>> result = analysis.effect_test(trials, "emphasis")
    >>> result.attribution.query("found == 1")[["cause", "term", "parameter"]]
          cause               term parameter
    0  emphasis  emphasis[T.speed]     bound
    """

    attribution: pd.DataFrame
    answers: list[Answer] = field(repr=False)
    counted: str = field(repr=False)
    effects: Effects = field(repr=False)

    @property
    def headline(self) -> str:
        """An answer for each term, the clearest first, and then what they rest on."""
        answers = [sentence for answer in self.answers for sentence in answer.sentences()]
        return " ".join([*answers, *self.remarks(), self.counted])

    def remarks(self) -> list[str]:
        """What a reader needs in order to take the answers rightly."""
        problem = self.effects.problem
        remarks = []
        if not self.effects.is_of_population:
            count = len(problem.names)
            people = "this participant" if count == 1 else f"these {count} participants"
            remarks.append(f"This speaks of {people} alone, and not of people in general.")
        if any("start" in (*each.found, *each.unplaced) for each in self.answers):
            remarks.append(
                "The starting point runs from 0 at “{left}” to 1 at “{right}”, and 0.5 favours "
                "neither.".format(**side_labels(problem.timeline))
            )
        if problem.responses.cut_s is not None:
            remarks.append(
                "Some RTs stop dead at a limit, so they were fitted as truncated: the slower ones "
                "are taken to have been removed."
            )
        if history := [each.text for each in problem.design.predictors if each.previous]:
            remarks.append(
                f"An effect of {joined(history, 'or')} is an association, which practice or "
                "tiredness alone can give."
            )
        return remarks

    def _repr_html_(self) -> str:
        return as_html(self.attribution, self.headline)


def effect_test(
    trials: pd.DataFrame | Timeline,
    effect_of: str | Sequence[str],
    options: Model = MODELS["simple"],
) -> EffectTest:
    """Test which parameters of the diffusion model a factor, a covariate or a group changed.

    Each term acts on all of them at once, so a change in one does not pass for a change in another.
    :doc:`The effect test <effects>` has the method and its error rates.

    Parameters
    ----------
    effect_of
        A column or a formula, or a list of them. An interaction brings its main effects with it.
    options
        Supplies the lapse settings.

    Raises
    ------
    Unsupported
        Where the trials cannot answer the question. The message says why.

    Examples
    --------
    >>> print(analysis.effect_test(trials, "emphasis").headline)  # doctest: +ELLIPSIS
    With emphasis = speed rather than accuracy, the bound was ...% lower (95% interval ...
    """
    columns = (trials.source if isinstance(trials, Timeline) else trials).columns
    terms = terms_in([effect_of] if isinstance(effect_of, str) else effect_of, columns)
    if not terms:
        raise UserError("Name a column or a formula whose effect is to be tested, such as 'cue'.")
    given = Timeline.of(trials, pool_conditions="condition" in columns_in(terms))
    formula = with_main_effects(terms)
    with explaining(formula):
        effects = Effects.of(given, formula, options)
    problem = effects.problem
    answers = [Answer.of(effects, term) for term in effects.causes]
    table = effects.table()
    estimates = [effects.effect(row.term, row.parameter) for row in table.itertuples()]
    unit = "participants" if effects.is_of_population else "runs of trials"
    used = trials_used(
        "effect test", given, problem.names, len(problem.rows), columns=columns_in(terms)
    )
    n_tests = counted(max(effects.attribution.n_tests.values()), "test")
    return EffectTest(
        attribution=table.assign(t=[e.t for e in estimates], df=[e.df for e in estimates]),
        answers=sorted(answers, key=lambda answer: answer.rank),
        counted=f"{used} Its t-tests are across {unit}. The p values are corrected for "
        f"{n_tests}, and the intervals are not.",
        effects=effects,
    )

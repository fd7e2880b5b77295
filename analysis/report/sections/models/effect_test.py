"""Which parameters a factor, a covariate or a group changed, with the behaviour behind it."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.behaviour.statistics import ALPHA
from analysis.behaviour.summaries import answers_of, label_of, range_label, summarise
from analysis.inference.attribution import MIMICS, parameter_label
from analysis.inference.claims import Claim, claims_of, has_claims
from analysis.inference.effect_conclusion import Answer, EffectTest
from analysis.inference.problem import Problem
from analysis.inference.tested_terms import design_models, terms_by_parameter
from analysis.models.formulas.coding import Predictor
from analysis.report.chapter import MOST_SPLIT_LEVELS, Chapter
from analysis.report.figures import effects as figures
from analysis.report.questions import effects_tested, suggested_factors
from analysis.report.section import Result, Section
from analysis.report.sections.models.fits import any_fits, leading_fit
from analysis.report.wording import number

MOST_IN_ANSWER = 3
MOST_DRAWN = 12
N_BANDS = 3


class Beside(NamedTuple):
    """An effect under the user's own model, and the test's answer on the same comparison."""

    claim: Claim
    answer: Answer
    is_of_race: bool
    """The test is of the diffusion model, whose parameters are not those of a race."""

    @property
    def disagreement(self) -> str:
        """What the test found in place of the model's result; empty where they agree."""
        name, own = self.claim.parameter.name, self.claim.effect.estimate
        if self.is_of_race or name not in self.answer.estimates or np.isnan(own.p):
            return ""
        tested = self.answer.estimates[name]
        is_alike = tested.low <= own.value <= tested.high
        if name in self.answer.found:
            if not own.p < ALPHA:
                return "change"
            if own.value * tested.value < 0:
                return "opposite"
            return "" if is_alike else "larger" if abs(tested.value) > abs(own.value) else "smaller"
        if not own.p < ALPHA:
            return ""
        if name in self.answer.unplaced:
            return "ambiguous"
        return "unconfirmed" if is_alike else "no change"

    @property
    def overlooked(self) -> list[str]:
        """The parameters that changed, but that the model holds the same."""
        return [each.label for each in self.claim.held_equal if each.name in self.answer.found]


def compute(chapter: Chapter) -> Result | None:
    test = chapter.once(effects_tested)
    if test is None:
        factors = suggested_factors(chapter)
        return Result({"test": None, "factors": factors}) if factors else None
    problem = test.effects.problem
    pieces = (piece for each in test.answers for piece in test.effects.causes[each.term].pieces)
    behaviour = {
        predictor.variable.label: _behaviour_by(problem, predictor)
        for predictor in dict.fromkeys(piece.predictor for piece in pieces)
    }
    measures = ["accuracy"] if problem.timeline.has_correct else []
    measures += ["mean_rt_s", "share_right"] if problem.timeline.has_sides else ["mean_rt_s"]
    biases = {"start", "drift_bias"}
    asked = {answer.term: _parameters_asked(chapter, test, answer) for answer in test.answers}
    facts = {
        "test": test,
        "problem": problem,
        "sentences": [answer.sentences(asked[answer.term]) for answer in test.answers],
        "most_in_answer": MOST_IN_ANSWER,
        "most_drawn": MOST_DRAWN,
        "behaviour": behaviour,
        "behaviour_table": pd.concat(behaviour, names=["variable"]).reset_index(),
        "measures": measures,
        "is_about_bias": any(
            biases & {*each.found, *each.unplaced, *asked[each.term]} for each in test.answers
        ),
        "is_users_model": bool(chapter.settings.choice.columns),
        "besides": _besides(chapter, test),
        "estimates": _estimates(test),
        "estimated": [parameter_label(name) for name in figures.estimated_in(test.answers)],
        "mimics": [parameter_label(name) for name in MIMICS],
    }
    drawings = {
        "effect_test": partial(figures.effect_test, test.answers[:MOST_DRAWN]),
        "effect_behaviour": partial(figures.behaviour, behaviour, measures, chapter.sides),
    }
    return Result(facts, {"attribution": test.attribution}, drawings)


def _parameters_asked(chapter: Chapter, test: EffectTest, answer: Answer) -> list[str]:
    """Those whose formula, in a model of the user's or the design's, has the term."""
    pieces = test.effects.causes[answer.term].pieces
    variables = {piece.predictor.variable.label for piece in pieces}
    models = [*chapter.settings.choice.named, *design_models(chapter.design)]
    return [
        parameter
        for parameter, term in terms_by_parameter(models)
        if variables <= {variable.label for variable in term}
    ]


def _besides(chapter: Chapter, test: EffectTest) -> list[Beside]:
    if not any(map(has_claims, any_fits(chapter))):
        return []
    fit = chapter.once(leading_fit)
    claims = claims_of(fit)
    return [
        Beside(claim, answer, fit.problem.family.is_race)
        for answer in test.answers
        for claim in claims
        if claim.contrast.is_like(answer.contrast)
    ]


def _behaviour_by(problem: Problem, predictor: Predictor) -> pd.DataFrame:
    """For each level, or band of a number, over the trials that the test used."""
    timeline, rows = problem.timeline, problem.rows
    readings = pd.Series(problem.readings[predictor])
    if predictor.levels is None and readings.nunique() > MOST_SPLIT_LEVELS:
        cuts = readings.quantile(np.arange(1, N_BANDS) / N_BANDS)
        groups = pd.Series(np.searchsorted(cuts, readings)).where(readings.notna())
    else:
        groups = readings
    answers = answers_of(timeline, with_sides=True).iloc[rows].reset_index(drop=True)
    table = summarise(answers, [groups], timeline.person[rows])
    if predictor.levels is None:
        ends = readings.groupby(groups).agg(["min", "max"]).map(lambda end: float(f"{end:.3g}"))
        names = [range_label(low, high) for low, high in ends.to_numpy()]
    else:
        names = [label_of(predictor.levels[int(index)]) for index in table.index]
    return table.set_axis(pd.Index(names, name="level")).query("n > 0")


def _estimates(test: EffectTest) -> pd.DataFrame:
    """As the page shows them, in the units of the sentences."""
    rows = []
    for answer in test.answers:
        for name, estimate in answer.estimates.items():
            title, scale = figures.effect_scale(name)
            digits = ".1f" if answer.changes[name].parameter.change_unit else ".3f"
            value, low, high = (number(scale(each), digits) for each in estimate[:3])
            rows.append(
                {
                    "term": answer.contrast.label,
                    "parameter": title,
                    "estimate": value,
                    "interval": f"{low} to {high}",
                    "t": estimate.t,
                    "p_corrected": answer.p_corrected[name],
                    "verdict": answer.verdict(name),
                }
            )
    return pd.DataFrame(rows)


SECTION = Section("models/effect_test", "Which parameters changed?", "fits", compute)

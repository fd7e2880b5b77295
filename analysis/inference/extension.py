"""The `extended` model: a fitted model, with whichever additions the data clearly calls for.

All of the additions are fitted at once, since each stands in for any other that is missing. They
are then taken away again, the weakest first, unless the model is clearly worse without them. Every
search starts from the last one's maximum, so the whole costs about as much as one full fit.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from analysis.common.progress import track
from analysis.inference.attribution import PARAMETERS
from analysis.inference.comparison import CLEAR_BIC
from analysis.inference.effect_test import Effects
from analysis.inference.estimator import Objective, Profile, maximise, positive_inverse
from analysis.inference.fit import Fit
from analysis.inference.limits import within_limits
from analysis.inference.problem import Problem
from analysis.inference.search import extended, holding_shared, usual_value
from analysis.inference.tested_terms import as_typed
from analysis.models.ddm.family import DDM
from analysis.models.family import DRIFT_EXPONENT, GUESSES, LAPSES, Parameter
from analysis.models.formulas.expressions import FormulaError
from analysis.models.formulas.parsing import Variable
from analysis.models.model import Model

EXTENDED = "extended"
TRIALS_FOR_OWN = 1000
"""With about so many each, participants have their own values of an addition. With fewer, they
share one. Lapses and guesses are too rare for that, and are always shared."""
_BEYOND_DOUBT = 4
"""An addition whose Wald statistic is so many times what it needs stays without a refit."""
_ROUGH_TOLERANCE = 0.5
_TOLERANCE = 0.01
_CURVE = "I(scale(difficulty) ** 2) + I(scale(difficulty) ** 3)"


@dataclass(frozen=True)
class Addition:
    """A parameter that the model lacks, or more terms for one."""

    parameter: Parameter
    terms: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    """What the terms are called in a sentence."""


@dataclass(frozen=True)
class Extension:
    base: Fit
    tried: list[Addition]
    kept: list[Addition]
    fit: Fit | None
    """None unless it clearly beats the base."""

    @property
    def newly_shared(self) -> list[Parameter]:
        """The base's own variabilities, where the extended model has one value for everyone."""
        own = {each.name for each in self.base.problem.coefficients if not each.is_shared}
        coefficients = self.fit.problem.coefficients if self.fit else ()
        shared = (each.parameter for each in coefficients if each.is_shared and each.name in own)
        return list(dict.fromkeys(shared))


def extend(base: Fit, tests: Sequence[Effects] = (), name: str = EXTENDED) -> Extension:
    """Beside the missing parameters, it tries each effect that one of the `tests` found."""
    problem = base.problem
    if problem.family.given is not None:
        return Extension(base, [], [], None)  # its density is solved numerically, and is too slow
    if problem.model.memory is not None:
        return Extension(base, [], [], None)  # a fitted memory allows nothing to be shared
    tried = [*_missing_parameters(problem), *_curved_drift(problem)]
    if problem.family.is_race:
        tried += _drift_of_the_others(problem)
    else:  # the effect test speaks of the diffusion model's parameters
        for effect in _missing_effects(problem, tests):
            with suppress(FormulaError):  # the model's own terms may already say the same
                _problem_with(problem, [effect])
                tried.append(effect)
    kept = list(tried)
    best = _fitted(base, kept, near=base)
    settled: list[Addition] = []
    for _ in track(tried, "Extending"):
        strengths = _strengths(base, best, [each for each in kept if each not in settled])
        weakest = min(strengths, key=lambda each: strengths[each])
        if strengths[weakest] > _BEYOND_DOUBT:
            break
        settled.append(weakest)
        fewer = [each for each in kept if each != weakest]
        simpler = _fitted(base, fewer, near=best)
        if simpler.bic.sum() < best.bic.sum() + CLEAR_BIC:
            kept = fewer
            best = simpler

    if best.problem.model != problem.model and best.bic.sum() < base.bic.sum() - CLEAR_BIC:
        return Extension(base, tried, kept, _finished(best, name))
    return Extension(base, tried, [], None)


def _missing_parameters(problem: Problem) -> list[Addition]:
    """The classic extensions. A leak or a curved bound is too slow to be tried unasked."""
    family = problem.family
    wanted = [each for each in family.parameters if each.is_extension and each.name in DDM.by_name]
    if DRIFT_EXPONENT.name in family.by_name and problem.can_have_exponent:
        wanted.append(DRIFT_EXPONENT)
    if not problem.timeline.has_correct and not family.is_race:
        wanted.append(family.by_name["start"])  # with no right answer, a bias does not cancel out
    wanted += [GUESSES, LAPSES]
    return [Addition(each) for each in wanted if each not in problem.design.formulas]


def _curved_drift(problem: Problem) -> list[Addition]:
    """For a difficulty that is no coherence, and has too many levels for a drift at each."""
    drift = problem.family.drift
    if problem.design.formulas[drift].text != "difficulty" or problem.model.drift is not None:
        return []
    return [Addition(drift, (_CURVE,), ("the square and the cube of the difficulty",))]


def _drift_of_the_others(problem: Problem) -> list[Addition]:
    """A race's usual drift lets the coherence speed up the correct answer's accumulator alone. If
    it slows the others too, accuracy rises more with the coherence than the RTs would suggest."""
    drift = problem.family.drift
    is_usual = problem.design.formulas[drift].text == "match:coherence"
    if not is_usual or problem.model.drift is not None or len(problem.timeline.levels) < 2:
        return []
    return [Addition(drift, ("coherence",), ("coherence",))]


def _missing_effects(problem: Problem, tests: Sequence[Effects]) -> list[Addition]:
    additions = []
    for parameter in (problem.family.by_name[name] for name in PARAMETERS):
        is_drift = parameter is problem.family.drift
        formula = problem.design.formulas.get(parameter)
        present = [set(term) for term in formula.terms] if formula else []
        found = [term for test in tests for term in _terms_found(test, parameter)]
        new = [term for term in found if not any(set(term) <= each for each in present)]
        if not new or (is_drift and problem.model.drift_per_level):
            continue
        gain = ["coherence"] if is_drift and problem.can_have_exponent else []
        terms = (":".join(dict.fromkeys([*gain, *map(as_typed, term)])) for term in new)
        names = (":".join(variable.label for variable in term) for term in new)
        additions.append(Addition(parameter, tuple(terms), tuple(names)))
    return additions


def _terms_found(test: Effects, parameter: Parameter) -> list[tuple[Variable, ...]]:
    """Groups need no term, since each participant has their own values."""
    groups = test.problem.design.group_predictors
    found = (
        tuple(piece.predictor.variable for piece in cause.pieces)
        for term, cause in test.causes.items()
        if not any(piece.predictor in groups for piece in cause.pieces)
        if test.attribution.found(term, parameter.name)
    )
    return list(dict.fromkeys(found))


def _model_with(base: Problem, additions: Sequence[Addition]) -> Model:
    model = base.model
    texts = {parameter: formula.text for parameter, formula in base.design.formulas.items()}
    for addition in additions:
        parameter = addition.parameter
        first = texts.get(parameter, parameter.usual_formula)
        texts[parameter] = " + ".join([first, *addition.terms]).removeprefix("1 + ")
        model = model.with_formula(parameter, texts[parameter])
        if parameter is LAPSES:
            model = replace(model, lapse_rate=0.0)
    return model


def _problem_with(base: Problem, additions: Sequence[Addition]) -> Problem:
    """What is new is shared, unless each person can carry it. So are the base's variabilities."""
    problem = Problem.of(base.timeline, _model_with(base, additions))
    has_many_trials = np.median(np.diff(problem.responses.edges)) >= TRIALS_FOR_OWN
    old = {each.name for each in base.coefficients if not each.parameter.is_extension}
    shared = [
        each.name
        for each in problem.coefficients
        if not (each.name in old or each.is_fixed or each.is_shared)
        if each.parameter in (GUESSES, LAPSES) or not has_many_trials
        if len(problem.names) > 1 and len(problem.between[each.name].columns) == 1
    ]
    model = replace(problem.model, shared=[*problem.model.shared, *shared])
    likelihood = replace(problem.likelihood, coefficients=model.constrained(problem.coefficients))
    return replace(problem, model=model, likelihood=likelihood)


def _fitted(base: Fit, additions: Sequence[Addition], near: Fit) -> Fit:
    """Well enough to compare BICs."""
    problem = _problem_with(base.problem, additions)
    likelihood = problem.likelihood
    known = {
        each.name: own
        for each, own in zip(near.problem.coefficients, near.estimates.T, strict=True)
    }
    start = np.zeros((len(problem.names), len(problem.coefficients)))
    for index, each in enumerate(problem.coefficients):
        start[:, index] = known.get(each.name, usual_value(each.parameter) if each.is_value else 0)
    had = [each.name for each in near.problem.design.formulas]
    start = extended(likelihood, start, size=0.5, but=had)

    objective = Objective(likelihood)
    start[:, objective.shared] = np.median(start[:, objective.shared], axis=0)
    estimates, _ = maximise(objective, start, tolerance=_ROUGH_TOLERANCE, roughly=True)
    return Fit(problem, estimates)


def _finished(fit: Fit, name: str) -> Fit:
    likelihood = fit.problem.likelihood
    estimates, values = maximise(Objective(likelihood), fit.estimates, tolerance=_TOLERANCE)
    typical = np.broadcast_to(np.median(estimates, axis=0), estimates.shape)
    held = holding_shared(likelihood, estimates)
    estimates, _ = within_limits(held, estimates, values, typical[:, None])
    return Fit(replace(fit.problem, model=replace(fit.problem.model, name=name)), estimates)


def _strengths(base: Fit, fit: Fit, additions: Sequence[Addition]) -> dict[Addition, float]:
    """Each addition's Wald statistic, over the gain in deviance that it needs in order to stay."""
    problem = fit.problem
    objective = Objective(problem.likelihood)
    shared = objective.shared
    point = objective.evaluate_with_scores(np.arange(len(fit.estimates)), fit.estimates)
    moving = objective.free & ~objective.on_limit(fit.estimates)
    profile = Profile.of(point.gradients, point.outer_products, shared, moving)
    variances = np.zeros(fit.estimates.shape)
    variances[:, ~shared] = np.diagonal(profile.own_inverse, axis1=1, axis2=2)
    information = profile.information.sum(axis=0)
    variances[:, shared] = positive_inverse(information, moving[0, shared]).diagonal()
    variances[variances == 0] = np.inf  # on its limit, it adds nothing

    old = {each.name for each in base.problem.coefficients}
    strengths = {}
    for addition in additions:
        wald = 0.0
        needed = CLEAR_BIC
        for index, each in enumerate(problem.coefficients):
            if each.parameter is addition.parameter and each.name not in old:
                squares = _distances(base, fit, index) ** 2 / variances[:, index]
                wald += squares[0] if each.is_shared else squares.sum()
                needed += np.log(fit.n_trials.sum() if each.is_shared else fit.n_trials).sum()
        strengths[addition] = wald / needed
    return strengths


def _distances(base: Fit, fit: Fit, index: int) -> np.ndarray:
    """How far a coefficient's estimates are from the value that the base model gives it."""
    coefficient, estimates = fit.problem.coefficients[index], fit.estimates[:, index]
    parameter = coefficient.parameter
    if not coefficient.is_value:
        return estimates
    if parameter in (GUESSES, LAPSES):  # 0 has no logarithm, so this is the relative distance
        assumed = base.problem.model.lapse_rate if parameter is LAPSES else 0
        return 1 - assumed / np.exp(estimates)
    return estimates - parameter.link.from_natural(parameter.default or 0)

"""Studies of the bundled designs, with `simulate`'s default people, judged by the report's steps.

Those people have practice, slow wander and sequential effects, which no fitted model has.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from analysis.common.errors import Unsupported
from analysis.effort.adaptation.evidence import Evidence
from analysis.inference.check import check_table
from analysis.io.account import ConditionData
from analysis.planning.simulation.people import PeopleKind
from analysis.planning.simulation.scenario import chosen_model, drawn_scenario
from analysis.planning.simulation.simulate import study_table
from analysis.report.chapter import Chapter
from analysis.report.questions import effects_tested
from analysis.report.sections.models.fits import resting_fit
from analysis.report.settings import ReportSettings
from rdm_task.design import as_condition

PEOPLE = 34
DESIGNS = (
    "speed-accuracy",
    "prior-cue",
    "experiment1",
    "experiment2",
    "effort-probe",
    "random-control",
    "classic-deadline",
    "confidence",
    "shadlen",
    "reward-rate",
    "staircase-ramp",
    "long-ramp",
    "pilot",
    "context",
    "four-choice",
    "noise-onset",
    "effort-choice",
    "motion-pulse",
)
"""The other two designs' reports fit no model."""


def study(name: str, rng: np.random.Generator) -> dict[str, float]:
    """Where the design's default people have an effect, a second study is without it."""
    usual, null = _populations(name)
    chapter = _chapter(name, usual, rng)
    moved = {effect.partition(":")[0] for effect, size in usual.effects.items() if size}
    check = check_table([resting_fit(chapter)], by=chapter.by)
    return {
        "claims under the null": _claims(_chapter(name, null, rng) if moved else chapter),
        "false claims beside its own effect": _claims(chapter, but=moved) if moved else np.nan,
        "misfit": check["misfit"].any(),
    }


@cache
def _populations(name: str) -> tuple[PeopleKind, PeopleKind]:
    design = as_condition(name)
    scenario = drawn_scenario(design, chosen_model(design, None), None, None)
    usual = scenario.kind()
    effects = {effect: 0.0 for effect, size in usual.effects.items() if size}
    return usual, replace(scenario, effects=effects).kind()


def _chapter(name: str, population: PeopleKind, rng: np.random.Generator) -> Chapter:
    design = as_condition(name)
    trials = study_table(design, population.draw(PEOPLE, rng), rng, lean=True)
    return Chapter(ConditionData(name, trials, design), ReportSettings(), files=[])


def _claims(chapter: Chapter, but: set[str] = frozenset()) -> float:
    """Whether the effect test claims any other parameter or, for a design with no factor, whether
    the adaptation test says "adapts"."""
    try:
        if test := chapter.once(effects_tested):
            return bool(set(test.attribution.query("found == 1")["parameter"]) - but)
        if "coherence" in chapter.design.chosen_columns:
            return np.nan  # the report refuses that test
        return Evidence.of(chapter.timeline).verdict == "adapts"
    except Unsupported:
        return np.nan

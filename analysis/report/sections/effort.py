"""The sections on the paper's question: our adaptation test, and the paper's own analyses."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.behaviour.statistics import ALPHA
from analysis.behaviour.summaries import label_of
from analysis.common.errors import Unsupported
from analysis.effort.adaptation.conclusion import Adaptation, adaptation_test
from analysis.effort.adaptation.course import differences_table
from analysis.effort.adaptation.course_wording import (
    course_sentence,
    differences_paragraphs,
    pairing,
)
from analysis.effort.adaptation.evidence import Evidence
from analysis.effort.adaptation.wording import headline
from analysis.effort.boosts import boost_tests, boosts_table
from analysis.effort.paper.metalearner import THRESHOLD
from analysis.effort.paper.model_comparison import paper_fit
from analysis.effort.paper.objective import EVALUATIONS
from analysis.effort.ramps import ramp_test
from analysis.report.chapter import Chapter
from analysis.report.figures import adaptation as figures
from analysis.report.figures import paper as paper_figures
from analysis.report.section import Result, Section
from analysis.report.settings import SECTIONS

WEAK_DELTA_BIC = 2
STRONG_DELTA_BIC = 10
"""The paper's marks for evidence."""

Family = dict[str, Evidence]
"""Studies that are compared with one another, by name."""


def _factors(chapter: Chapter) -> list[str]:
    """The columns that are held fixed: whatever the design or the user treats as a factor."""
    outcomes = chapter.design.outcome_columns if chapter.design else ()
    named = [*chapter.by, *chapter.settings.columns_named(chapter.all_trials.columns)]
    return [name for name in named if name not in outcomes]


def adaptation_tested(chapter: Chapter) -> Adaptation | None:
    settings = chapter.settings
    if not (chapter.suits_the_papers_question or settings.asks_for_adaptation):
        return None
    if chapter.design and "coherence" in chapter.design.chosen_columns:
        raise Unsupported(
            "Participants chose the difficulty themselves, so its effect on later trials cannot be "
            "told from whatever made them choose it."
        )
    return adaptation_test(
        chapter.timeline, settings.gamma_that_matters, settings.choice.first, _factors(chapter)
    )


def _adaptation(chapter: Chapter) -> Result | None:
    test = chapter.once(adaptation_tested)
    if test is None:
        return None
    evidence = test.evidence
    return Result(
        facts={
            "test": test,
            "sentences": headline(evidence),
            "courses": [course_sentence(evidence, cause) for cause in evidence.causes],
            "post_error": test.rivals.set_index("account").loc["post_error"],
        },
        tables={
            "attribution": test.attribution,
            "adaptation": test.overall,
            "adaptation_course": test.course,
            "adaptation_by_block": test.by_block,
            "adaptation_rivals": test.rivals,
        },
        figures={
            "attribution": partial(figures.attribution, evidence),
            "adaptation_course": partial(figures.course, {chapter.name: evidence}),
            "adaptation": partial(
                figures.gammas, test.overall, test.by_block, evidence.smallest_gamma
            ),
        },
    )


def _course(chapters: list[Chapter]) -> Result | None:
    """Whether conditions, or groups within one, differ in how the bound follows difficulty."""
    tests = {
        chapter.name: chapter.once(adaptation_tested)
        for chapter in chapters
        if chapter.has_result(adaptation_tested)
    }
    families = [{name: test.evidence for name, test in tests.items() if test}]
    families += [
        _split(chapter, column)
        for chapter in chapters
        if chapter.name in tests
        for column in ("condition", "group")
    ]
    families = [family for family in families if len(family) > 1]
    if not families:
        return None
    table = differences_table(*families)
    studies = {name: evidence for family in families for name, evidence in family.items()}
    drawn = [family for family in families if len(family) <= len(figures.STUDY_COLOURS)]
    pictures = {
        f"adaptation_courses-{number}": partial(figures.course, family)
        for number, family in enumerate(drawn, 1)
    }
    return Result(
        facts={
            "paragraphs": differences_paragraphs(table, studies),
            "studies": studies,
            "pairing": pairing(table),
            "pictures": list(pictures),
            "too_many_to_draw": len(drawn) < len(families),
            "levels_differ": not all(map(_share_their_levels, families)),
        },
        tables={"adaptation_differences": table},
        figures=pictures,
    )


def _split(chapter: Chapter, column: str) -> Family:
    timeline, settings = chapter.timeline, chapter.settings
    if column not in timeline.table or timeline.table[column].nunique() < 2:
        return {}
    family = {}
    for value, rows in timeline.table.groupby(column, observed=True).indices.items():
        label = label_of(value)
        name = label if column == "condition" else f"{chapter.name}, group {label}"
        with suppress(Unsupported):
            part = timeline.of_rows(np.isin(np.arange(len(timeline)), rows))
            family[name] = Evidence.of(
                part, settings.gamma_that_matters, settings.choice.first, _factors(chapter)
            )
    return family


def _share_their_levels(family: Family) -> bool:
    return len({tuple(evidence.sample.timeline.levels) for evidence in family.values()}) == 1


def _ramps(chapter: Chapter) -> Result | None:
    if not chapter.has_ramps:
        return None
    table, difficulty = ramp_test(chapter.timeline), chapter.timeline.difficulty
    levels = table[difficulty.column]
    facts = {
        "difficulty": difficulty,
        "pooled": _directions(levels, table["t"], table["p_bonferroni"]),
        "paired": _directions(levels, table["paired_t"], table["paired_p_bonferroni"]),
        "has_intervals": table["paired_t"].notna().any(),
    }
    figure = partial(paper_figures.ramps, table, difficulty)
    return Result(facts, {"ramp_test": table}, {"ramps": figure})


def _directions(levels: pd.Series, t: pd.Series, p: pd.Series) -> dict[str, list]:
    """The levels at which down ramps were reliably slower, and faster."""
    found = {"slower": levels[(p < ALPHA) & (t > 0)], "faster": levels[(p < ALPHA) & (t < 0)]}
    return {direction: at.tolist() for direction, at in found.items() if len(at)}


def _boosts(chapter: Chapter) -> Result | None:
    if not chapter.all_trials.reindex(columns=["boosted", "boosts_held"]).any(axis=None):
        return None
    timeline = chapter.timeline.on_levels()
    table, tests = boosts_table(timeline), boost_tests(timeline)
    return Result(
        facts={"hardest": tests.iloc[0]},
        tables={"boosts": table, "boost_tests": tests},
        figures={"boosts": partial(paper_figures.boosts, table)},
    )


class Preference(NamedTuple):
    """The paper's reading of ΔBIC, unless the noise of its own simulation is as large."""

    delta_bic: float
    error: float
    model: str | None
    is_strong: bool

    @classmethod
    def of(cls, pair: pd.DataFrame) -> "Preference":
        delta_bic = pair["delta_bic"].iloc[0]
        error = ((pair["bic_sd"] ** 2).sum() / EVALUATIONS) ** 0.5
        model = "hierarchical" if delta_bic > 0 else "simple"
        is_clear = abs(delta_bic) >= max(WEAK_DELTA_BIC, 2 * error)
        return cls(delta_bic, error, model if is_clear else None, abs(delta_bic) > STRONG_DELTA_BIC)


def _paper(chapter: Chapter) -> Result | None:
    settings = chapter.settings
    is_asked_for = set(settings.only) != set(SECTIONS) or settings.threshold != THRESHOLD
    if not (is_asked_for or (chapter.timeline.ordered and chapter.asks_about_effort)):
        return None
    fit = paper_fit(chapter.timeline, settings.seed, settings.threshold)
    is_overall = fit.comparison["block"] == "all"
    overall, blocks = (
        fit.comparison[is_overall],
        fit.comparison[~is_overall].drop_duplicates("block"),
    )
    facts = {
        "real": Preference.of(overall),
        "shuffled": Preference.of(fit.shuffled),
        "both_orders": pd.concat(
            [overall.assign(order="real"), fit.shuffled.assign(order="shuffled")]
        ),
        "blocks": blocks,
        "empty_blocks": blocks["block"][blocks["bic"].isna()].tolist(),
        "observed": fit.quantiles.iloc[0],
    }
    tables = {f"paper_{name}": table for name, table in vars(fit).items()}
    return Result(
        facts, tables, {"paper_quantiles": partial(paper_figures.paper_quantiles, fit.quantiles)}
    )


ADAPTATION = Section("effort/adaptation", "Does the threshold adapt?", "adaptation", _adaptation)
COURSE = Section("effort/course", "Does adaptation differ between them?", "adaptation", _course)
RAMPS = Section("effort/ramps", "Up and down ramps", "behaviour", _ramps)
BOOSTS = Section("effort/boosts", "Use of boosts", "behaviour", _boosts)
PAPER = Section("effort/paper", "The paper's model comparison", "paper", _paper)

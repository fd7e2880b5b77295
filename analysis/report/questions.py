"""What a condition's data is asked: the effect test of its terms, and what else might be one."""

import re
from typing import TYPE_CHECKING

import pandas as pd

from analysis.common.errors import Unsupported
from analysis.inference.claims import STIMULUS
from analysis.inference.effect_conclusion import EffectTest, effect_test
from analysis.inference.tested_terms import columns_in, tested_formula, varies_within
from analysis.models.formulas.expressions import FormulaError
from analysis.models.formulas.parsing import OUTCOMES
from analysis.trials.details import Declared
from analysis.trials.order import changes
from analysis.trials.table import FLAGS, NUMBERS
from analysis.trials.timeline import MOST_BANDS, Timeline
from rdm_task.common.columns import COLUMNS
from rdm_task.common.sheets import plain_name

if TYPE_CHECKING:
    from analysis.report.chapter import Chapter

_NEVER_FACTORS = {*COLUMNS, *OUTCOMES, *FLAGS, *NUMBERS, *STIMULUS, "file", "block"}
_NAME_OF_AN_ANSWER = re.compile(r"choice|resp|answer|press(ed)?$", re.IGNORECASE)
_MOST_AT_ONE_LEVEL = 0.95
"""A column with more of its trials at one level is a flag."""
_STIMULUS_AND_ANSWER = ("coherence", "correct", "choice", "target")


def possible_factors(timeline: Timeline) -> list[str]:
    """Another lab's further columns that look like a manipulation: they have a few levels, which
    change within a participant, and they neither count the trials nor repeat what is known."""
    table = timeline.table
    with_role = Declared.in_table(timeline.source).with_role
    known = pd.DataFrame({name: getattr(timeline, name) for name in _STIMULUS_AND_ANSWER})
    cell = known.groupby(list(known), dropna=False).ngroup()
    found = []
    for name in table:
        if name in _NEVER_FACTORS or plain_name(str(name)) in with_role:
            continue
        values = table[name]
        if (
            values.notna().all()
            and values.nunique() <= MOST_BANDS
            and varies_within(timeline, name)
        ):
            is_known = values.groupby(cell).nunique().max() == 1
            if not (is_known or _counts_up(values, timeline)):
                found.append(name)
    return found


def suggested_factors(chapter: "Chapter") -> list[str]:
    """Of the possible factors, those that do not look like a record of what the person did."""
    return [
        name
        for name in chapter.possible_factors
        if not _NAME_OF_AN_ANSWER.search(str(name))
        if chapter.timeline.table[name].value_counts(normalize=True).max() <= _MOST_AT_ONE_LEVEL
    ]


def _counts_up(values: pd.Series, timeline: Timeline) -> bool:
    if not pd.api.types.is_numeric_dtype(values):
        return False
    falls = values.astype(float).diff().to_numpy() < 0
    return not (falls & ~changes(timeline.session)).any()


def effects_tested(chapter: "Chapter") -> EffectTest | None:
    """For `chapter.once`. The test of the terms that the user named, or else of the design's."""
    if not chapter.named_terms and chapter.census.included.empty:
        return None
    timeline = chapter.timeline
    formula = tested_formula(timeline, chapter.design, chapter.named_terms)
    if not formula:
        return None
    for name in columns_in(chapter.named_terms):
        if name in timeline.source and timeline.source[name].isna().all():
            raise Unsupported(f"No trial of this condition has a value of {name}.")
    try:
        return effect_test(timeline, formula, chapter.settings.choice.first)
    except FormulaError as error:
        if chapter.settings.effect_of:
            raise
        # Each formula may be sound by itself. If one is not, the section that fits it says so.
        raise Unsupported(str(error)) from None

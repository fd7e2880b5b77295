"""What the sections are given: one condition's trials, its design and the report's settings."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import pandas as pd

from analysis.behaviour.quality import are_common, fast_answers
from analysis.behaviour.summaries import side_labels
from analysis.common.errors import Unsupported
from analysis.effort.ramps import has_ramps
from analysis.inference.claims import STIMULUS
from analysis.inference.tested_terms import columns_in, terms_by_parameter, terms_in, varies_within
from analysis.io.account import Census, ConditionData
from analysis.io.dataset import Dataset, InputFile
from analysis.io.merging.pieces import UNNAMED_CONDITION
from analysis.models.ddm.family import DDM
from analysis.models.formulas.expressions import FormulaError
from analysis.models.formulas.parsing import Term
from analysis.report.questions import possible_factors
from analysis.report.settings import ReportSettings
from analysis.trials.timeline import Timeline
from rdm_task.common.errors import UserError
from rdm_task.common.words import counted
from rdm_task.design import Condition

MAX_CONDITIONS = 50
MOST_SPLIT_LEVELS = 6
"""A tested column with more values than this does not split the behaviour level by level."""

Value = TypeVar("Value")


@dataclass
class Chapter:
    condition: ConditionData
    settings: ReportSettings
    files: list[InputFile]
    """Those that its trials are from."""
    _computed: dict[Callable, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.condition.name

    @property
    def title(self) -> str:
        """For headings. Data that names no condition goes by its file's name."""
        if self.name != UNNAMED_CONDITION or self.design:
            return self.name
        first, *others = self.files
        return f"{first.name} and {counted(len(others), 'more file')}" if others else first.name

    @property
    def design(self) -> Condition | None:
        return self.condition.design

    @property
    def all_trials(self) -> pd.DataFrame:
        return self.condition.trials

    @cached_property
    def simulated(self) -> bool:
        return bool(self.all_trials["simulated"].any())

    @cached_property
    def census(self) -> Census:
        return self.condition.census(self.settings.min_accuracy)

    @property
    def trials(self) -> pd.DataFrame:
        """Of the included participants."""
        if self.census.included.empty:
            raise Unsupported("Every participant was excluded.")
        return self.census.included

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline.of(self.trials, pool_conditions=True)

    @cached_property
    def sides(self) -> dict[str, str]:
        """What the data calls the responses `left` and `right`."""
        return side_labels(self.timeline)

    @property
    def unit(self) -> str:
        """What the intervals of its behaviour are across."""
        return "participant" if len(self.timeline.names) > 1 else "trial"

    @cached_property
    def fast_answers(self) -> pd.DataFrame:
        return fast_answers(self.timeline)

    @cached_property
    def has_many_fast_answers(self) -> bool:
        return are_common(self.fast_answers, self.census.n_answered)

    @cached_property
    def by(self) -> list[str]:
        """The columns that split the behaviour: those asked for, and the design's factors."""
        n_values = {
            name: self.all_trials[name].nunique()
            for name in (*self._design_factors, *columns_in(self._terms_of_option))
            if name in self.all_trials
        }
        asked = [name for name in self.settings.by if name in self.all_trials]
        factors = [name for name in self._design_factors if n_values.get(name, 0) > 1]
        few = [name for name, count in n_values.items() if 1 < count <= MOST_SPLIT_LEVELS]
        return list(dict.fromkeys([*asked, *factors, *few]))

    @property
    def _design_factors(self) -> list[str]:
        return list(self.design.factor_levels) if self.design else []

    @cached_property
    def _terms_of_option(self) -> list[Term]:
        """Those of `--effect-of`."""
        terms = terms_in(self.settings.effect_of, self.all_trials.columns)
        for variable in (variable for term in terms for variable in term):
            if self.design and (outcomes := self.design.outcome_columns & set(variable.current)):
                raise FormulaError.of_outcome(min(outcomes))
        return terms

    @cached_property
    def named_terms(self) -> list[Term]:
        """Whose effects the user asked about, with `--effect-of` or in a formula."""
        in_formulas = terms_by_parameter(self.settings.choice.named)
        return [*self._terms_of_option, *(term for _, term in in_formulas)]

    @cached_property
    def has_ramps(self) -> bool:
        return not self.census.included.empty and has_ramps(self.timeline)

    @cached_property
    def possible_factors(self) -> list[str]:
        """Columns of another lab's data that may be its factors, since it declares none."""
        if self.design or self.census.included.empty:
            return []
        return possible_factors(self.timeline)

    @cached_property
    def suits_the_papers_question(self) -> bool:
        """Whether it has a ramp, an expected difficulty, or nothing but an order of difficulty."""
        if self.census.included.empty:
            return False
        timeline = self.timeline
        if self.has_ramps or _is_filled(timeline.table, "expected_coherence"):
            return True
        if self.design:
            return not self.design.columns and self.design.model is None
        named = set(self.settings.columns_named(timeline.table.columns)) - STIMULUS
        has_factors = any(
            name in timeline.table and varies_within(timeline, name) for name in named
        )
        has_more = has_factors or self.possible_factors or _is_filled(timeline.table, "confidence")
        return timeline.ordered and len(timeline.levels) > 1 and not has_more

    @cached_property
    def asks_about_effort(self) -> bool:
        """Whether that is the report's own question. A user who names a term, or another family of
        models, asks something else."""
        families = {model.family for model in self.settings.choice.named}
        return self.suits_the_papers_question and not self.named_terms and families == {DDM.name}

    def has_result(self, compute: Callable[["Chapter"], Any]) -> bool:
        try:
            return self.once(compute) is not None
        except Unsupported:
            return False

    def once(self, compute: Callable[["Chapter"], Value]) -> Value:
        """`compute(chapter)`, worked out for the first section that needs it."""
        if compute not in self._computed:
            try:
                self._computed[compute] = compute(self)
            except Unsupported as reason:
                self._computed[compute] = reason
        if isinstance(value := self._computed[compute], Unsupported):
            raise value
        return value


def _is_filled(table: pd.DataFrame, column: str) -> bool:
    return column in table and bool(table[column].notna().any())


def chapters_of(data: Dataset, settings: ReportSettings) -> list[Chapter]:
    """One for each condition; or one in all, where `condition` is a predictor or a split."""
    conditions = list(data.conditions.values())
    if "condition" in settings.columns_named(data.trials.columns):
        conditions = [_pooled(data)]
    if len(conditions) > MAX_CONDITIONS:
        raise UserError(
            f"The data has {len(conditions)} conditions, and a report takes {MAX_CONDITIONS}. If "
            "that column does not name designs, add --column condition=none."
        )
    return [
        Chapter(each, settings, [data.files[index] for index in each.trials["file"].unique()])
        for each in conditions
    ]


def _pooled(data: Dataset) -> ConditionData:
    if data.trials["simulated"].nunique() > 1:
        raise UserError(
            "Simulated sessions are never pooled with real ones. Name only the real ones, or do "
            "not use the column 'condition' in an option or a formula."
        )
    conditions = data.conditions.values()
    return ConditionData(
        name=" + ".join(data.conditions),
        trials=data.trials,
        criterion=max(each.criterion for each in conditions),
        notes=list(dict.fromkeys(note for each in conditions for note in each.notes)),
        n_withdrawn=data.account.n_withdrawn,
        unmet_practice=[unmet for each in conditions for unmet in each.unmet_practice],
        without_trials=[who for each in conditions for who in each.without_trials],
    )


def slug(name: str) -> str:
    """A user's name for something, made safe for a file name."""
    return re.sub(r"[^\w-]+", "_", name).strip("_")[:40]

"""Which models to fit: those that the user named, or those that suit the data and its design."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationInfo, field_validator

from analysis.models.formulas.expressions import FormulaError
from analysis.models.formulas.parsing import read_formula
from analysis.models.model import MODELS, Model, as_model, as_models, design_model
from analysis.models.racing_diffusion import RACING_DIFFUSION
from analysis.models.segments import following_segments, has_segments
from analysis.trials.timeline import Timeline
from analysis.trials.truncation import with_cuts
from rdm_task.common.errors import UserError
from rdm_task.common.model_settings import FORMULA_SETTINGS, LAPSE_SETTINGS
from rdm_task.common.yaml_document import Document, read_document, validate
from rdm_task.design import Condition
from rdm_task.design.condition_file import SuitedModel

PAPERS_MODELS = ("simple", "hierarchical", "trend")
_FOR_ANY_QUESTION = {"bias", "drift_per_level", "drift_power", "drift_variability", *LAPSE_SETTINGS}
"""Someone who gives any other option is not asking about threshold rules."""
_FOR_ANY_FAMILY = {"bound", "non_decision", "drift_per_level", *LAPSE_SETTINGS}
"""With no other option, three or more alternatives get a race."""
_FOR_SEGMENTS: dict[str, Any] = {
    "name": "segments",
    "drift_variability": True,
    "non_decision_variability": True,
}
"""Such a model is not extended. With neither variability its gains come out a quarter too low, and
with the drift's alone their ratio comes out too low."""
MOST_MODELS = 20
_EXAMPLE = "as in 'caution: {bound: emphasis}'"


@dataclass(frozen=True)
class ModelChoice:
    """Either some models, or options for whichever models are the default."""

    models: Sequence[Model] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `Model`."""

    @classmethod
    def of(cls, given: "ModelChoice | Sequence[str | Model] | None") -> "ModelChoice":
        return given if isinstance(given, ModelChoice) else cls(as_models(given or []))

    def __post_init__(self) -> None:
        _ = self.first  # so that a mistake shows before any data is read

    @property
    def first(self) -> Model:
        """Its lapse settings serve the analyses that fit models of their own."""
        return self.models[0] if self.models else replace(MODELS["simple"], **self.options)

    @property
    def named(self) -> Sequence[Model]:
        """The user's own models, or the one that their options make."""
        return self.models or [self.first]

    @property
    def columns(self) -> list[str]:
        """The data's columns that the user's formulas name."""
        return [name for model in self.named for name in model.columns]

    def timeline(self, trials: pd.DataFrame | Timeline) -> Timeline:
        """Conditions are fitted together if a formula tells them apart. A cut that one model's
        columns reveal holds for all, or their likelihoods could not be compared."""
        timeline = Timeline.of(trials, pool_conditions="condition" in self.columns)
        return with_cuts(timeline, self.columns)

    def for_data(self, timeline: Timeline, design: Condition | None = None) -> list[Model]:
        models = list(self.models) or self._defaults(timeline, design)
        if design is not None:
            for model in models:
                _refuse_outcomes(model, design)
        if not has_segments(timeline):
            return models
        # A rule gives each trial an equation of its own to solve, which is too slow to do unasked.
        return [each if each.rule else following_segments(each) for each in models]

    def _defaults(self, timeline: Timeline, design: Condition | None) -> list[Model]:
        changes = {"drift": None} if self.options.get("drift_per_level") else {}
        if design and design.model and "family" in self.options:
            designs_family = design.model.options().get("family", Model.family)
            if self.options["family"] != designs_family:
                return [self.first]  # the design's settings are those of its own family
        if (own := design_model(design, **changes, **self.options)) is not None:
            # The options that name a formula or a coefficient are for the design's model alone.
            its_own = (*FORMULA_SETTINGS, "depends_on", "fixed", "shared", "priors")
            common = {name: value for name, value in self.options.items() if name not in its_own}
            return [own, replace(MODELS["simple"], **common)]
        if len(timeline.alternatives) > 2 and set(self.options) <= _FOR_ANY_FAMILY:
            return [replace(self.first, family=RACING_DIFFUSION.name)]
        has_own_question = bool(set(self.options) - _FOR_ANY_QUESTION)
        if has_segments(timeline) and not has_own_question:
            return [replace(self.first, **_FOR_SEGMENTS)]
        if has_own_question or not timeline.ordered:
            return [self.first]
        return [replace(MODELS[name], **self.options) for name in PAPERS_MODELS]


def _refuse_outcomes(model: Model, design: Condition) -> None:
    """A design can give an outcome, such as its rating, a name of its own."""
    for parameter, formula in model.formulas().items():
        if outcomes := [name for name in formula.current if name in design.outcome_columns]:
            raise FormulaError.of_outcome(outcomes[0]).within(parameter.name, formula.text)


class _Entry(SuitedModel):
    """One model in a file of models."""

    rule: str = "simple"

    @field_validator(*FORMULA_SETTINGS)
    @classmethod
    def _is_a_formula(cls, text: str | None, info: ValidationInfo) -> str | None:
        try:
            read_formula(text or "1", str(info.field_name))
        except UserError as error:
            raise ValueError(str(error)) from None
        return text


def load_models(path: str | Path, options: Mapping[str, Any] | None = None) -> list[Model]:
    """Read a YAML file of models: each name, with its settings or its `rule` under it.

    Parameters
    ----------
    options
        Settings that all of them get.

    Examples
    --------
    >>> _ = Path("models.yaml").write_text("constant: {}\\ncaution: {bound: emphasis}")
    >>> [model.name for model in analysis.load_models("models.yaml")]
    ['constant', 'caution']
    """
    document = read_document(Path(path))
    if not 0 < len(document.values) <= MOST_MODELS:
        raise UserError(f"{path} must hold from 1 to {MOST_MODELS} models, {_EXAMPLE}.")
    mistakes = [str(document.refusal())] if document.problems else []
    models = []
    for name in document.values:
        try:
            models.append(_model(document, name, options or {}))
        except UserError as mistake:
            mistakes.append(str(mistake))
    if mistakes:
        raise UserError("\n".join(mistakes))
    return models


def _model(document: Document, name: str, options: Mapping[str, Any]) -> Model:
    places = {at[1:]: place for at, place in document.places.items() if at[:1] == (name,)}
    part = Document(document.path, document.values[name] or {}, places)
    if not isinstance(part.values, dict):
        part.complain(
            (), f"'{name}' must be a model's name with its settings under it, {_EXAMPLE}."
        )
    elif name == "models" and all(isinstance(v, dict) for v in part.values.values()):
        part.complain((), "each model's name stands at the top level. Remove the line 'models:'.")
    elif not re.fullmatch(r"\w[\w +-]{0,39}", name):
        part.complain((), f"'{name[:60]}' cannot be a name. Use up to 40 letters, digits and -_+.")
    if part.problems:
        raise part.refusal()

    own = validate(part, _Entry).model_dump(exclude_unset=True, exclude_none=True)
    for setting in own.keys() & options.keys():
        if own[setting] != options[setting]:
            part.complain((setting,), "the command line gives another value. Remove one of them.")
    if part.problems:
        raise part.refusal()
    try:
        return replace(as_model(own.pop("rule", "simple")), name=name, **{**options, **own})
    except UserError as error:
        part.complain((), f"{name}: {error}")
        raise part.refusal() from None

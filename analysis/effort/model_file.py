"""A YAML file of several models: each name, with the fields of `Model` under it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator

from analysis.ddm.formulas.formula import read_formula
from analysis.effort.models import Model, as_model
from rdm_task.common.errors import UserError
from rdm_task.common.validation import validate
from rdm_task.common.yaml_document import Document, read_document

MOST_MODELS = 20
_EXAMPLE = "as in 'caution: {bound: emphasis}'"


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    rule: str = "simple"
    drift: str | None = None
    bound: str | None = None
    non_decision: str | None = None
    start: str | None = None
    bias: bool | None = None
    drift_per_level: bool | None = None
    drift_variability: bool | None = None
    start_variability: bool | None = None
    non_decision_variability: bool | None = None
    collapsing: bool | None = None
    lapse_rate: float | None = None
    lapse_range_s: float | None = None
    longest_rt_s: float | None = None

    @field_validator("drift", "bound", "non_decision", "start")
    @classmethod
    def _is_a_formula(cls, text: str, info: ValidationInfo) -> str:
        try:
            read_formula(text, str(info.field_name))
        except UserError as error:
            raise ValueError(str(error)) from None
        return text


def load_models(path: str | Path, options: Mapping[str, Any] | None = None) -> list[Model]:
    """Read a file of models. `options` are fields of `Model` that all of them get."""
    document = read_document(Path(path))
    if not 0 < len(document.values) <= MOST_MODELS:
        raise UserError(f"{path} must hold from 1 to {MOST_MODELS} models, {_EXAMPLE}.")
    mistakes, models = [str(document.refusal())] if document.problems else [], []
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

    own = validate(part, _Entry).model_dump(exclude_none=True)
    for setting in own.keys() & options.keys():
        if own[setting] != options[setting]:
            part.complain((setting,), "the command line gives another value. Remove one of them.")
    if part.problems:
        raise part.refusal()
    try:
        return replace(as_model(own.pop("rule")), name=name, **{**options, **own})
    except UserError as error:
        part.complain((), f"{name}: {error}")
        raise part.refusal() from None

"""A design's identity: what tells two experiments apart, whatever they are called."""

import hashlib
import json
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from rdm_task.design.fields import Section
from rdm_task.design.plan.orders import Explicit
from rdm_task.design.trial.changes import NAMEABLE, Change

if TYPE_CHECKING:
    from rdm_task.design.schema import Condition

_WORDING_COLUMNS = ("text.", "cue.text", "cue.picture")


def identity_of(condition: "Condition") -> str:
    """A hash of the settings. Defaults are left out, so a release that adds one changes none."""
    settings = json.dumps(_settings(condition, condition.factors), sort_keys=True)
    digest = hashlib.sha256(settings.encode()).hexdigest()
    return f"d{digest[:11]}"  # the letter keeps a spreadsheet from taking it for a number


def _settings(value: Any, factors: Collection[str]) -> Any:
    if isinstance(value, Section):
        value = _stated(value, factors)
    if isinstance(value, dict):
        return {name: _settings(inner, factors) for name, inner in value.items()}
    return [_settings(item, factors) for item in value] if isinstance(value, list) else value


def _stated(section: Section, factors: Collection[str]) -> dict[str, Any]:
    if isinstance(section, Change):
        values = section.given()
    else:
        fields = type(section).model_fields
        values = {
            n: getattr(section, n) for n in fields if getattr(section, n) != fields[n].default
        }
    values = {name: value for name, value in values.items() if name not in section.WORDING}
    if isinstance(section, Explicit):
        for name, cells in section.columns.items():
            if name in factors or (name in NAMEABLE and not name.startswith(_WORDING_COLUMNS)):
                values[f"column {name}"] = cells
    return values

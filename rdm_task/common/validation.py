"""Check a document against a schema, and say what is wrong in a researcher's words."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from rdm_task.common.errors import UserError
from rdm_task.common.yaml_document import Address, Document

Settings = TypeVar("Settings", bound=BaseModel)

_REMEDIES = {
    "missing": "this setting is required. Add it.",
    "union_tag_not_found": "needs a kind. Add one, as in 'kind: ramp' or 'kind: streak'.",
    "union_tag_invalid": "'{tag}' is not a kind. Use one of {expected_tags}.",
    "literal_error": "{value} is not a choice. Use {expected}.",
    "float_parsing": "{value} is not a number. Write one such as 0.5, with a point and no unit.",
    "int_parsing": "{value} is not a whole number. Write one such as 20.",
    "bool_parsing": "{value} is neither true nor false. Write one of those.",
    "string_type": "expected text. Put quotes around text that holds ': ' or starts with {{ or [.",
    "list_type": "expected a list. Write [a, b], or each item on a line that starts with '- '.",
    "model_type": "expected settings under this name, each indented on a line of its own.",
    "string_pattern_mismatch": "{value} cannot be used. Use up to 60 letters, digits, - and _.",
}
_REMEDIES["model_attributes_type"] = _REMEDIES["model_type"]


def validate(document: Document, schema: type[Settings]) -> Settings:
    """The document as settings, or one refusal that lists every mistake in it."""
    try:
        settings = schema.model_validate(document.values)
    except ValidationError as invalid:
        for error in invalid.errors():
            address, section = _follow(schema, error["loc"])
            document.complain(address, _explain(error, section))
        raise document.refusal() from None
    if document.problems:
        raise document.refusal()
    return settings


def changed(settings: Settings, changes: Mapping[str, object]) -> Settings:
    """A checked copy with other values, as typed or as they are. None leaves a value alone."""
    given = {name: value for name, value in changes.items() if value is not None}
    try:
        return settings.model_validate(settings.model_dump() | given)
    except ValidationError as invalid:
        problems = (f"{e['loc'][0]}: {_explain(e, type(settings))}" for e in invalid.errors())
        raise UserError("\n".join(problems)) from None


def sections_in(annotation: Any) -> list[type[BaseModel]]:
    """The kinds of section that a setting can hold; none for a plain value."""
    options = get_args(annotation) or (annotation,)
    return [kind for kind in options if isinstance(kind, type) and issubclass(kind, BaseModel)]


def kind_of(section: type[BaseModel]) -> str:
    return str(get_args(section.model_fields["kind"].annotation)[0])


def _follow(section: type[BaseModel], location: Address) -> tuple[Address, type[BaseModel]]:
    """An error's address without the `kind` that pydantic adds, and the section it is in."""
    if len(location) < 2 or not (options := sections_in(_annotation(section, location[0]))):
        return location, section
    rest = location[1:]
    if len(options) > 1:
        options, rest = [option for option in options if kind_of(option) == rest[0]], rest[1:]
    address, inner = _follow(options[0], rest)
    return (location[0], *address), inner


def _annotation(section: type[BaseModel], name: str | int) -> Any:
    return section.model_fields[str(name)].annotation


def _explain(error: Any, section: type[BaseModel]) -> str:
    if error["type"] == "extra_forbidden":
        return _unknown(str(error["loc"][-1]), section)
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    value = error["input"]
    shown = "this" if isinstance(value, dict | list) else repr(value)[:60]
    if error["type"] in _REMEDIES:
        return _REMEDIES[error["type"]].format(value=shown, **error.get("ctx", {}))
    unit = ", in seconds" if re.search(r"(?<!deg)_s$", str(error["loc"][-1])) else ""
    return f"{shown} cannot be used. {error['msg'].replace('Input', 'It')}{unit}."


def _unknown(name: str, section: type[BaseModel]) -> str:
    known = list(section.model_fields)
    if "schedule" in known:
        known.append("extends")
    if close := get_close_matches(name.lower(), known, 1):
        return f"no such setting. Did you mean '{close[0]}'?"
    return f"no such setting here. Check its indentation, or use one of {', '.join(known)}."

"""How to read another lab's files: from flags, or from a small YAML file."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from analysis.reading.roles import RIVALS, ROLES
from rdm_task.common.validation import validate
from rdm_task.common.yaml_document import read_document
from rdm_task.design.fields import Section


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) else value


def _as_texts(value: Any) -> Any:
    """One value or several. `{rt: 0}` is YAML's way to write `rt=0`."""
    if isinstance(value, dict):
        return [f"{name}={item}" for name, items in value.items() for item in _as_texts(items)]
    if isinstance(value, list | tuple | set | range):
        return [text for item in value for text in _as_texts(item)]
    return [_as_text(value)]


Text = Annotated[str, BeforeValidator(_as_text)]
Values = Annotated[list[str], BeforeValidator(_as_texts)]


class ReadOptions(Section):
    """What a file's own header and values leave open."""

    column: dict[str, Text] = {}
    """The column for each role whose name is not a usual one; `none` for no column.

    `cohort+id` joins two columns into one participant, session, block or condition.
    """
    keep: dict[str, Values] = {}
    """Keep a row only if each of these columns has one of its values. `4..15` is a range."""
    missing: Values = []
    """Values that mark a time-out, where they cannot be an entry. `rt=999` forces a column."""
    rt_unit: Literal["s", "ms"] | None = None
    right: Text | None = None
    """The response that means rightward, or the upper bound."""
    deadline_s: float | None = Field(None, gt=0, allow_inf_nan=False)
    """The response deadline, so that fits can count time-outs as slow answers."""
    unordered: bool = False
    """Whether the order of the trials is lost."""
    pool_designs: bool = False
    """Whether sessions that ran different designs under one name are analysed together."""

    @field_validator("column")
    @classmethod
    def _known_roles(cls, column: dict[str, str]) -> dict[str, str]:
        roles = {role.lower().replace("rt_s", "rt"): name for role, name in column.items()}
        if unknown := [role for role in roles if role not in ROLES]:
            raise ValueError(f"'{unknown[0]}' is not a role. Use one of {', '.join(ROLES)}.")
        named = {role for role, name in roles.items() if name.lower() != "none"}
        for one, other in RIVALS:
            if {one, other} <= named:
                raise ValueError(f"a file has either a {one} or a {other} column. Name only one.")
        return roles


def load_read_options(path: Path) -> ReadOptions:
    return validate(read_document(path), ReadOptions)


def typed(option: str, name: str, value: str) -> str:
    """An option as a message offers it, so that it can be pasted into any shell."""
    pair = f"{name}={value}"
    return f"{option} {pair}" if re.fullmatch(r"[\w=.+:/-]+", pair) else f'{option} "{pair}"'

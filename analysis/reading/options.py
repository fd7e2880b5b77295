"""How to read another lab's files: from flags, or from a small YAML file."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from analysis.reading.roles import ROLES
from rdm_task.common.validation import validate
from rdm_task.common.yaml_document import read_document
from rdm_task.design.fields import Section


def _as_texts(value: Any) -> Any:
    values = value if isinstance(value, list | tuple | set | range) else [value]
    return [str(item) if isinstance(item, int | float) else item for item in values]


Values = Annotated[list[str], BeforeValidator(_as_texts)]


class ReadOptions(Section):
    """What a file's own header and values leave open."""

    column: dict[str, str] = {}
    """The column for each role whose name is not a usual one; `none` for no column."""
    keep: dict[str, Values] = {}
    """Keep a row only if each of these columns has one of its values. `4..15` is a range."""
    missing: Values = []
    """Values of rt, correct or response that mark a time-out."""
    rt_unit: Literal["s", "ms"] | None = None
    right: str | None = None
    """The response that means rightward, where accuracy is implied by a signed coherence."""
    deadline_s: float | None = Field(None, gt=0)
    """The response deadline, so that fits can count time-outs as slow answers."""
    unordered: bool = False
    """Whether the order of the trials is lost."""

    @field_validator("column")
    @classmethod
    def _known_roles(cls, column: dict[str, str]) -> dict[str, str]:
        roles = {role.lower().replace("rt_s", "rt"): name for role, name in column.items()}
        if unknown := [role for role in roles if role not in ROLES]:
            raise ValueError(f"'{unknown[0]}' is not a role. Use one of {', '.join(ROLES)}.")
        return roles


def load_read_options(path: Path) -> ReadOptions:
    return validate(read_document(path), ReadOptions)

"""The `factors` section: each factor is a column of the data, and its levels change settings."""

from collections import Counter
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from rdm_task.design.fields import Label
from rdm_task.design.trial.changes import Changes, SettableName


class Level(Changes):
    """One level of a factor. It can also hold [changes to a trial](#changes-to-a-trial)."""

    weight: int = Field(1, ge=1, le=100)
    """How often the level comes, beside the factor's others."""


def _levels(value: Any) -> Any:
    """A list names levels that need no settings, and so does a name with nothing after it."""
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        if repeated := [name for name, count in Counter(value).items() if count > 1]:
            raise ValueError(
                f"'{repeated[0]}' is listed twice. To weight a level, give it a weight."
            )
        return {name: {} for name in value}
    if isinstance(value, dict):
        return {name: {} if level == "" else level for name, level in value.items()}
    return value


Factor = Annotated[
    dict[Label, Level], Field(min_length=2, max_length=100), BeforeValidator(_levels)
]
Factors = Annotated[dict[SettableName, Factor], Field(max_length=10)]

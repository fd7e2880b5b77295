"""The study file: `study.yaml` in the data folder, where every command finds it."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from rdm_task.common.validation import validate
from rdm_task.common.yaml_document import Document, read_document
from rdm_task.design.fields import OrNone, Section
from rdm_task.design.outputs.details import Details

FILE_NAME = "study.yaml"
EVERY_COMPUTER = ""


def _prefix(letters: str) -> str:
    if not (letters.isalpha() and len(letters) <= 10):
        raise ValueError(f"'{letters}' cannot start an ID. Use up to 10 letters, such as A.")
    return letters


def _by_computer(value: Any) -> Any:
    return {EVERY_COMPUTER: value} if isinstance(value, str) else value


Text = Annotated[str, Field(min_length=1)]
Sessions = Annotated[list[Text], Field(min_length=1, max_length=100)]


class StudySettings(Section):
    name: str = Field(pattern=r"^\w[\w .-]{0,59}$")
    people: int = Field(ge=1, le=10_000)
    """How many are to finish and meet the criterion, on all computers together."""
    conditions: list[Text] = Field(min_length=1, max_length=20)
    """Bundled names, or paths from the data folder."""
    order: Annotated[Literal["one-each", "as-listed", "counterbalanced"] | None, OrNone] = None
    orders: list[Sessions] = Field([], max_length=1000)
    """In place of `order`: the orders to share out, each a list of conditions."""
    one_visit: bool = True
    """Whether a person's sessions follow each other at once."""
    computers: list[Annotated[str, AfterValidator(_prefix)]] = Field(
        ["P"], min_length=1, max_length=50
    )
    """The letters that start each computer's IDs."""
    second_copy: Annotated[dict[str, Text] | None, BeforeValidator(_by_computer), OrNone] = None
    """A folder, or one for each computer."""
    participant_fields: Details = []
    """Asked beside those of the condition."""
    seed: int = Field(0, ge=0)
    """With the name, it fixes who gets which place."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.order and self.orders:
            raise ValueError("order and orders say the same thing. Keep one of them.")
        if len(self.conditions) > 1 and not (self.order or self.orders):
            raise ValueError(
                "say who runs which condition. Add 'order: one-each', 'order: as-listed' or "
                "'order: counterbalanced'."
            )
        if len({prefix.casefold() for prefix in self.computers}) < len(self.computers):
            raise ValueError("two computers have one prefix. Give each its own letters.")
        if (named := set(self.second_copy or [EVERY_COMPUTER])) not in (
            {EVERY_COMPUTER},
            set(self.computers),
        ):
            raise ValueError(
                f"second_copy has folders for {', '.join(sorted(named))}, but the computers are "
                f"{', '.join(self.computers)}. Give one folder, or one for each computer."
            )
        return self


def study_file(folder: Path) -> Path | None:
    """Refuses nothing: a folder without one is simply no study's."""
    names = (FILE_NAME, "study.yml", "study.yaml.txt")  # Notepad adds .txt, and Windows hides it
    return next(filter(Path.is_file, (folder / name for name in names)), None)


def read_settings(path: Path) -> tuple[StudySettings, Document]:
    document = read_document(path)
    return validate(document, StudySettings), document

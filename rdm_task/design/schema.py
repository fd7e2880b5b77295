"""Everything that a condition file may say."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from rdm_task.data.columns import FORMAT_1_CRITERION, Cell, Column
from rdm_task.design.dots import Dots
from rdm_task.design.fields import MAX_TRIALS, Colour, Count, Key, Levels, OrNone, Section
from rdm_task.design.orders import Schedule
from rdm_task.design.outputs.identity import identity_of
from rdm_task.design.outputs.suited_model import SuitedModel
from rdm_task.design.scoring import NoScoring, Scoring
from rdm_task.design.text import Text

Seconds = Annotated[float, Field(ge=0, le=20)]


class Practice(Section):
    """Unscored trials before the design proper, always with feedback."""

    trials: int = Field(0, ge=0, le=1000)
    """How many."""
    levels: Annotated[Levels | None, OrNone] = None
    """Their coherences, used evenly and shuffled; null is the schedule's."""


class Blocks(Section):
    """Breaks in the schedule."""

    trials: Annotated[Count | None, OrNone] = None
    """Trials between breaks; null is no breaks."""
    minimum_break_s: float = Field(0.0, ge=0, le=3600)
    """How long a break lasts before it can be ended."""


class Timing(Section):
    """Durations, rounded to whole refreshes."""

    fixation_s: Seconds = 0.5
    """The cross before the dots."""
    feedback_s: Seconds = 0.6
    """The feedback after an answer."""
    page_s: Seconds = 0.25
    """How long a page ignores keys, so that a double tap cannot skip it."""
    deadline_s: Annotated[Annotated[float, Field(gt=0, le=120)] | None, OrNone] = None
    """The time allowed for an answer; null is no limit."""


class Keys(Section):
    """Keys, named by their place on a US keyboard. Escape always pauses."""

    left: Key = "left"
    """The dots move left."""
    right: Key = "right"
    """The dots move right."""
    next: Key = "space"
    """Starts a trial and passes every other screen."""
    boost: Key = "b"
    """Spends a boost."""
    quit: Key = "q"
    """Ends a paused session."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        uses: dict[str, str] = {}
        for use, key in self:
            if uses.setdefault(key, use) != use:
                raise ValueError(f"'{key}' is bound to both {uses[key]} and {use}. Change one.")
        return self


class Colours(Section):
    """Colour names, or `"#rrggbb"` in quotes."""

    background: Colour = "#000000"
    """Behind everything."""
    dots: Colour = "#ffffff"
    """The dots and the cross."""
    text: Colour = "#e8e8e8"
    """Pages and prompts."""
    faint: Colour = "#8a8a8a"
    """Hints and the empty bar."""
    correct: Colour = "#56b4e9"
    """Feedback on a correct answer."""
    wrong: Colour = "#e69f00"
    """Feedback on an error or a missed deadline."""
    boost: Colour = "#f0e442"
    """The filled bar."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        from PIL.ImageColor import getrgb

        for use, colour in self:
            if use != "background" and getrgb(colour) == getrgb(self.background):
                raise ValueError(
                    f"{use} has the background's colour and cannot be seen. Change one."
                )
        return self


class Condition(Section):
    """One design."""

    name: str = Field(pattern=r"^\w[\w .-]{0,59}$")
    """The name in the data; by default the file's. It is not inherited."""
    schedule: Schedule
    """The order of the trials."""
    scoring: Scoring = NoScoring(kind="none")
    """What answers earn."""
    feedback: bool = True
    """Whether an answer is followed by right or wrong. When off, the score and the streak stay
    hidden until the end."""
    participant_fields: list[Annotated[str, Field(min_length=1, max_length=60)]] = Field(
        [], max_length=20
    )
    """Optional details that the start dialog asks for, saved in the sidecar."""
    criterion: float = Field(FORMAT_1_CRITERION, ge=0, le=1)
    """The accuracy that a participant needs on their easiest trials to be analysed; 0 is none."""
    model: Annotated[SuitedModel | None, OrNone] = None
    practice: Practice = Practice()
    blocks: Blocks = Blocks()
    dots: Dots = Dots()
    timing: Timing = Timing()
    keys: Keys = Keys()
    colours: Colours = Colours()
    text: Text

    @property
    def n_trials(self) -> int:
        """All trials, with the practice."""
        return self.practice.trials + self.schedule.n_trials

    @property
    def n_counted(self) -> int:
        return self.schedule.n_trials

    @property
    def n_groups(self) -> int:
        return self.schedule.n_groups

    @property
    def fixed(self) -> bool:
        """Whether the trials are known beforehand, whatever is answered."""
        return True

    @property
    def identity(self) -> str:
        return identity_of(self)

    @property
    def columns(self) -> tuple[Column, ...]:
        """The columns that the design adds to those of every session."""
        return ()

    @property
    def outcome_columns(self) -> frozenset[str]:
        return frozenset()

    @property
    def factor_levels(self) -> dict[str, tuple[Cell, ...]]:
        return {}

    def every_dots(self) -> list[Dots]:
        return [self.dots]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.schedule.kind == "file":
            return self
        if self.n_trials > MAX_TRIALS:
            raise ValueError(f"{self.n_trials:,} trials are over the limit of {MAX_TRIALS:,}.")
        if self.scoring.most_digits(self.n_trials) > 1000:
            raise ValueError("a perfect score would pass 1,000 digits. Lower the scoring factor.")
        return self

"""The `parts` section: stretches of a session, each with its own trials and its own end."""

from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from rdm_task.design.fields import Count, Label, OneOrMore, OrNone, Section
from rdm_task.design.plan.orders import Schedule
from rdm_task.design.plan.staircases import Staircase
from rdm_task.design.trial.changes import Changes
from rdm_task.design.trial.keys import Key
from rdm_task.design.trial.text import Sentence


class Until(Section):
    """Ends a part once the answers are good enough. The part's `trials` is the cap."""

    accuracy: float = Field(gt=0, le=1)
    """The share that must be correct. A missed deadline counts as an error."""
    last: int = Field(10, ge=1, le=1000)
    """Over how many of the latest trials."""


class Trigger(Section):
    """Makes a part wait for a scanner, whose pulses arrive as a key. They are all logged."""

    key: Key = "5"
    """The key that a pulse presses."""
    pulses: int = Field(1, ge=1, le=100)
    """The pulse on which the part starts; earlier ones are dummy scans."""


class Part(Changes):
    """One part. It can also hold [changes to a trial](#changes-to-a-trial)."""

    name: Annotated[Label | None, OrNone] = None
    """Its name in the column `part`; null is its place in the list, as in `part2`."""
    intro: Annotated[list[Sentence], Field(max_length=50), OneOrMore] = []
    """A page or pages before it, shown again when it is resumed."""
    practice: bool = False
    """Whether its trials are unscored and left out of the analysis. They have feedback unless the
    part says otherwise."""
    trials: Annotated[Count | None, OrNone] = None
    """Its trials, for which the schedule is cut or repeated; null is the schedule's own."""
    duration_s: Annotated[Annotated[float, Field(gt=0, le=36_000)] | None, OrNone] = None
    """No trial starts after so long. Pauses and breaks do not count."""
    set: dict[str, str] = {}
    """Factors that keep one level throughout, as in `{emphasis: speed}`."""
    mix: Annotated[list[str] | None, OrNone] = None
    """The factors that change from trial to trial; null is all the others. Any that is neither
    set nor mixed has no level here."""
    own_levels: Annotated[Annotated[int, Field(ge=1, le=100)] | None, OrNone] = None
    """So many levels in place of the schedule's, evenly spaced from the lowest to the highest
    coherence that the latest staircase found; or those very ones, if they are as many."""
    pinned: bool = False
    """Whether it keeps its place under `part_order`, as practice and staircases always do."""
    schedule: Annotated[Schedule | None, OrNone] = None
    """A `schedule` of its own, written whole; null is the condition's."""
    until: Annotated[Until | None, OrNone] = None
    staircase: Annotated[Staircase | None, OrNone] = None
    trigger: Annotated[Trigger | None, OrNone] = None

    WORDING: ClassVar = ("text", "intro")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.until or self.staircase) and not self.trials:
            raise ValueError("this part needs a limit. Give it one, as in 'trials: 60'.")
        if self.until and self.trials and self.until.last >= self.trials:
            raise ValueError("until can never end the part early. Raise trials, or lower last.")
        if self.staircase:
            for name in ("schedule", "own_levels", "until", "duration_s"):
                if getattr(self, name):
                    raise ValueError(f"a staircase sets its own trials. Remove {name}.")
        return self

    @property
    def open_ended(self) -> bool:
        """Whether it may end before its last planned trial."""
        return bool(self.until or self.duration_s)

    @property
    def movable(self) -> bool:
        return not (self.pinned or self.practice or self.staircase)

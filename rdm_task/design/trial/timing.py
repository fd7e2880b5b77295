"""The `timing` section, and the phases that it gives a trial."""

from itertools import pairwise
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from rdm_task.design.fields import OrNone, Section
from rdm_task.design.trial.durations import Duration, Seconds, shortest_s

Limit = Annotated[Annotated[float, Field(gt=0, le=120)] | None, OrNone]

OPENING = ("start", "cue", "fixation", "motion", "delay", "response", "interval", "rating")
CLOSING = ("feedback", "penalty", "gap")
PHASES = OPENING + CLOSING
"""Every phase in order. A trial's row is saved between the two groups."""

DRAWN = {
    "cue": "cue_s",
    "fixation": "fixation_s",
    "motion": "stimulus_s",
    "delay": "delay_s",
    "gap": "gap_s",
    "interval": "interval_s",
}
"""The phases that can draw their length, with its setting. A seed's draws go in this order, so a
new one goes last."""


class Phase(NamedTuple):
    name: str
    duration_s: float | None = None
    """None for a phase that a key ends."""


class Timing(Section):
    """Durations, rounded to whole refreshes. A phase that lasts 0 s is left out."""

    start: Literal["key", "auto"] = "key"
    """Whether a trial waits for the `next` key, or starts by itself."""
    cue_s: Duration = 1.0
    """The cue, if there is one."""
    fixation_s: Duration = 0.5
    """The fixation mark before the dots: the foreperiod."""
    stimulus_s: Annotated[Duration | None, OrNone] = None
    """The viewing time; null shows the dots until the answer."""
    answer: Literal["during", "throughout", "after"] = "during"
    """With a viewing time: `during` takes the answer from the first dots on, and ends the dots
    with it; `throughout` does too, but shows them to the end; `after` ignores keys until the dots
    and the delay are over."""
    delay_s: Duration = 0.0
    """The wait between the dots and an answer that comes `after` them."""
    deadline_s: Limit = None
    """The time allowed for an answer, from when one is first taken; null is no limit."""
    too_slow_s: Limit = None
    """A later answer is recorded, but is told that it was too slow."""
    too_fast_s: Limit = None
    """An earlier answer is recorded, but is told that it was too fast."""
    dots_after_s: Seconds = 0.0
    """For how long the dots go on after an answer `during` them, within any viewing time."""
    interval_s: Duration = 0.0
    """The blank between the answer and its rating."""
    feedback_s: Seconds = 0.6
    """The feedback after an answer."""
    error_timeout_s: Seconds = 0.0
    """A further blank after an error or a missed deadline."""
    too_fast_timeout_s: Seconds = 0.0
    """A further blank after an answer that was too fast."""
    gap_s: Duration = 0.0
    """The blank that ends a trial."""
    trial_s: Limit = None
    """The gap is lengthened so that a trial lasts at least this long, without its start prompt."""
    page_s: Seconds = 0.25
    """How long a page ignores keys, so that a double tap cannot skip it."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.stimulus_s is not None and not shortest_s(self.stimulus_s):
            raise ValueError("a stimulus_s of 0 shows no dots. Raise it, or write null.")
        limits = ("too_fast_s", "too_slow_s", "deadline_s")
        given = [name for name in limits if getattr(self, name)]
        for earlier, later in pairwise(given):
            if getattr(self, earlier) >= getattr(self, later):
                raise ValueError(f"{earlier} must be below {later}. Change one, or write null.")
        return self

    @property
    def answer_waits(self) -> bool:
        return self.answer == "after" and self.stimulus_s is not None

    @property
    def answer_ends_dots(self) -> bool:
        return self.answer == "during" or self.stimulus_s is None

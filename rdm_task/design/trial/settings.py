"""All that one trial runs by."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import model_validator

from rdm_task.design.fields import OrNone, Section
from rdm_task.design.trial.changes import Change, Changes, Setting, Share
from rdm_task.design.trial.dots import Dots
from rdm_task.design.trial.durations import Drawn, longest_s
from rdm_task.design.trial.keys import Keys
from rdm_task.design.trial.looks import Colours, Cue, Fixation, Labels, Rating
from rdm_task.design.trial.scoring import NoScoring, Scoring
from rdm_task.design.trial.text import Text
from rdm_task.design.trial.timing import DRAWN, PHASES, Timing

WAYS_TO_COUNT_DOTS = ("count", "density_per_deg2", "density_per_deg2_s")


class TrialSettings(Section):
    """The top level of a condition gives these. Parts, levels and a list's rows change them."""

    feedback: bool = True
    """Whether an answer is followed by right or wrong. When off, the score and the streak stay
    hidden until the end."""
    right_share: Share = None
    """The exact share of the trials that move `right`; null is a coin's toss on each. In a level,
    it ties the factor to the direction."""
    repeat_share: Share = None
    """In place of that, the chance that a trial moves the same way as the one before it."""
    scoring: Scoring = NoScoring(kind="none")
    dots: Dots = Dots()
    timing: Timing = Timing()
    cue: Annotated[Cue | None, OrNone] = None
    fixation: Fixation = Fixation()
    rating: Annotated[Rating | None, OrNone] = None
    keys: Keys = Keys()
    labels: Labels = Labels()
    colours: Colours = Colours()
    text: Text

    @model_validator(mode="after")
    def _check_directions(self) -> Self:
        if self.right_share is not None and self.repeat_share is not None:
            raise ValueError("give right_share or repeat_share, and set the other to null.")
        return self

    def changed(self, *changes: Changes) -> "TrialSettings":
        """These settings under several changes, of which the last prevails."""
        values = {name: getattr(self, name) for name in TrialSettings.model_fields}
        for change in changes:
            for name, new in change.given().items():
                if isinstance(new, Change):
                    values[name] = _merged(values[name], new.given())
                elif name in values:
                    values[name] = new
        return TrialSettings.model_validate(values)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A copy that works out anew whatever was cached."""
        copy = super().model_copy(update=update, deep=deep)
        for name in copy.__dict__.keys() - type(self).model_fields.keys():
            del copy.__dict__[name]
        return copy

    @cached_property
    def timed_phases(self) -> list[tuple[str, float | Drawn, int]]:
        """Each phase whose length a trial draws, its setting, and its turn among such draws."""
        settings = {phase: getattr(self.timing, DRAWN[phase]) for phase in DRAWN}
        return [
            (phase, duration, turn)
            for turn, (phase, duration) in enumerate(settings.items())
            if phase in self.own_phases and duration is not None
        ]

    @property
    def shown_dots(self) -> Dots:
        """The dots, with their colour filled in."""
        return self.dots.model_copy(update={"colour": self.dots.colour or self.colours.dots})

    @cached_property
    def own_phases(self) -> list[str]:
        """The phases that a trial can have, in order."""
        timing = self.timing
        told = self.feedback or timing.deadline_s or timing.too_slow_s or timing.too_fast_s
        present = {
            "start": timing.start == "key",
            "cue": self.cue and longest_s(timing.cue_s),
            "fixation": longest_s(timing.fixation_s),
            "motion": True,
            "delay": timing.answer_waits and longest_s(timing.delay_s),
            "response": timing.stimulus_s is not None,
            "interval": self.rating and longest_s(timing.interval_s),
            "rating": self.rating,
            "feedback": timing.feedback_s and (told or self.scoring.has_boosts),
            "penalty": timing.error_timeout_s or (timing.too_fast_s and timing.too_fast_timeout_s),
            "gap": longest_s(timing.gap_s) or timing.trial_s,
        }
        return [name for name in PHASES if present[name]]

    def idle(self) -> dict[Setting, str]:
        """The settings that the others leave with no effect, each with the reason."""
        timing, phases = self.timing, self.own_phases
        untimed = timing.stimulus_s is None
        rules: list[tuple[Any, list[Setting], str]] = [
            (not self.cue, [("timing", "cue_s")], "there is no cue"),
            (self.cue and not self.cue.stays and "cue" not in phases, [("cue",)], "cue_s is 0"),
            (untimed, [("timing", "answer"), ("text", "respond")], "there is no stimulus_s"),
            (not timing.answer_waits, [("timing", "delay_s")], "answer is not 'after'"),
            (not self.rating, [("timing", "interval_s")], "there is no rating"),
            (not timing.answer_ends_dots, [("timing", "dots_after_s")], "answer is not 'during'"),
            (timing.start == "auto", [("text", "ready")], "trials start by themselves"),
            (
                not timing.too_fast_s,
                [("timing", "too_fast_timeout_s"), ("scoring", "too_fast"), ("text", "too_fast")],
                "there is no too_fast_s",
            ),
            (not timing.too_slow_s, [("scoring", "too_slow")], "there is no too_slow_s"),
            (not timing.deadline_s, [("scoring", "missed")], "there is no deadline_s"),
            (
                timing.feedback_s and "feedback" not in phases,
                [("timing", "feedback_s")],
                "feedback is off",
            ),
            (
                "fixation" not in phases and not self.fixation.stays,
                [("fixation", "shape"), ("fixation", "colour")],
                "fixation_s is 0",
            ),
        ]
        idle = {setting: why for holds, settings, why in rules if holds for setting in settings}
        return idle | {("dots", name): why for name, why in self.dots.idle_settings.items()}


def _merged(before: Section | dict[str, Any] | None, given: dict[str, Any]) -> dict[str, Any]:
    section = dict(vars(before) if isinstance(before, Section) else before or {})
    if any(name in given for name in WAYS_TO_COUNT_DOTS):
        section |= dict.fromkeys(WAYS_TO_COUNT_DOTS)
    return section | given

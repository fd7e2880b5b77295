"""One trial as it is shown, and what came of it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple, Self

import numpy as np

from rdm_task.common.columns import Cell
from rdm_task.design.schedule import DesignCell, Slot, Trend, cell_of
from rdm_task.design.scoring import Outcome
from rdm_task.design.segments import FromColumn
from rdm_task.design.steps import Ask, Replies, Step, due_steps, time_in_s
from rdm_task.design.timing import DRAWN, OPENING, Phase, draw_s
from rdm_task.design.trial_settings import TrialSettings
from rdm_task.session.course import Course, cell_named, course_of
from rdm_task.stimulus.dots import DotPath

_COIN_STREAM = 2**31  # far from the streams that the dots spawn from their seed


class Press(NamedTuple):
    """Of an answer's key, at a time when it was no answer."""

    name: str
    time_s: float
    """On the RT's clock."""
    is_early: bool


class Answer(NamedTuple):
    """What came of a trial. A missed deadline has no response and no RT."""

    response: str | None = None
    rt_s: float | None = None
    """From the first dots, or from the segment that starts the RT."""
    onset_s: float | None = None
    """When that was, on the stage's clock."""
    frame_intervals_s: Sequence[float] = ()
    frames_shown: int = 0
    frames_dropped: int = 0
    realised_coherence: float | None = None
    """None where no dots were made."""
    bought: bool = False
    rating: int | None = None
    """From 1."""
    rating_rt_s: float | None = None
    shown_s: Mapping[str, float] = MappingProxyType({})
    """How long each phase was on the screen, where there was a screen."""
    replies: Replies = MappingProxyType({})
    """To the steps after the answer."""
    opt_out_rt_s: float | None = None
    other_presses: Sequence[Press] = ()

    @property
    def decided_s(self) -> float | None:
        """When the answer was given or declined."""
        return self.rt_s or self.opt_out_rt_s


class Trial(NamedTuple):
    """A slot of the schedule, with its direction, its dots' seed and its durations drawn."""

    number: int
    block: int
    coherence: float
    ramp: Trend
    direction: str
    """The correct answer."""
    seed: int
    settings: TrialSettings
    columns: Mapping[str, Cell]
    """The design's own columns, as far as they are known before the answer."""
    lengths_s: Mapping[str, float]
    """The length of each timed phase that the trial has."""
    slot: Slot
    course: Course = Course()

    @classmethod
    def of(cls, slot: Slot, session_seed: int, attempt: int = 0, resumes: int = 0) -> Self:
        """A void trial, or one that a crash may have cut off, is drawn anew."""
        entropy = np.random.SeedSequence([session_seed, slot.number, attempt, resumes])
        seed, coin, *draws = entropy.generate_state(2 + len(DRAWN)).tolist()
        settings = slot.settings
        if (named := _named_seed(slot)) is not None:
            seed = named
            (coin,) = (
                np.random.SeedSequence(seed, spawn_key=[_COIN_STREAM]).generate_state(1).tolist()
            )
        alternatives = settings.answers.alternatives
        direction = slot.fixed_direction or alternatives[coin % len(alternatives)]
        lengths_s = {
            phase: draw_s(duration, share=draws[turn] / 2**32)
            for phase, duration, turn in slot.settings.timed_phases
        }
        course = course_of(slot, direction, seed, lengths_s.get("motion"))
        columns = slot.columns
        if declared := slot.condition.layout.features:
            drawn: dict[str, Cell] = {DRAWN[phase]: lengths_s[phase] for phase in lengths_s}
            drawn["direction_deg"] = settings.heading_deg(direction)
            drawn["direction_label"] = dict(settings.labels).get(direction)
            drawn |= course.columns
            columns = {**{name: drawn[name] for name in drawn if name in declared}, **columns}
        return cls(
            slot.number,
            slot.block,
            slot.coherence,
            slot.ramp,
            direction,
            seed,
            slot.settings,
            columns,
            lengths_s,
            slot,
            course,
        )

    @property
    def practice(self) -> bool:
        return self.block == 0

    @property
    def sign(self) -> int:
        """-1 for the left of two sides, and 1 for any other direction."""
        return -1 if self.direction == "left" and self.settings.answers.has_sides else 1

    @property
    def cell(self) -> DesignCell:
        return cell_of(self.slot)

    @property
    def phases(self) -> list[Phase]:
        """From the start to the rating. Those after it depend on the answer."""
        opening = [name for name in self.settings.own_phases if name in OPENING]
        return [Phase(name, self.lengths_s.get(name)) for name in opening]

    @property
    def lead_s(self) -> float:
        """From the start to when the RT begins to count."""
        return self.lengths_s.get("cue", 0) + self.lengths_s.get("fixation", 0) + self.lead_in_s

    @property
    def lead_in_s(self) -> float:
        """For how long the dots are shown before that."""
        return self.course.rt_step / self.settings.dots.step_hz

    @property
    def stimulus_s(self) -> float | None:
        return self.lengths_s.get("motion")

    @property
    def wait_s(self) -> float:
        """On the RT's clock, when an answer is first taken."""
        if not self.settings.timing.answer_waits:
            return 0.0
        return self.lengths_s["motion"] + self.lengths_s.get("delay", 0)

    @property
    def deadline_s(self) -> float | None:
        """On the RT's clock."""
        allowed_s = self.settings.timing.deadline_s
        return round(self.wait_s + allowed_s, 6) if allowed_s and self.wait_s else allowed_s

    def dot_path(self) -> DotPath:
        """Its fields are in the design's order."""
        first, *others = self.settings.field_dots
        return self._path_of(first, beside=[self._path_of(field) for field in others])

    def _path_of(self, field: str, beside: Sequence[DotPath] = ()) -> DotPath:
        fields = self.settings.field_dots
        place = list(fields).index(field)
        seed = [self.seed, place] if place else self.seed
        changes = self.course.changes.get(field, ())
        return DotPath(fields[field], self.coherence, self.direction, seed, changes, beside)

    def realised_coherence(self, path: DotPath) -> float | None:
        """None where the dots begin with another coherence than the trial's, or are not judged."""
        judged = self.settings.judged_field(self.direction)
        if changes := self.course.changes.get(judged):
            first = changes[0]
            if (
                first.coherence != self.coherence
                or first.coherence_sd
                or self.settings.judge == "colour"
            ):
                return None
        paths = dict(zip(self.settings.field_dots, (path, *path.beside), strict=True))
        return paths[judged].realised_coherence

    def is_correct(self, response: str | None) -> bool:
        return response is not None and self.settings.answers.is_correct(response, self.direction)

    def outcome(self, answer: Answer) -> Outcome:
        if answer.bought:
            return "bought"
        if answer.opt_out_rt_s is not None:
            return "opted_out"
        if answer.response is None or answer.rt_s is None:
            return "missed"
        timing = self.settings.timing
        if timing.too_fast_s or timing.too_slow_s:
            took_s = round(answer.rt_s, 6) - self.wait_s  # as logged, so that a replay agrees
            if timing.too_fast_s and took_s < timing.too_fast_s:
                return "too_fast"
            if timing.too_slow_s and took_s > timing.too_slow_s:
                return "too_slow"
        return "correct" if self.is_correct(answer.response) else "wrong"

    def closing(self, outcome: Outcome) -> list[Phase]:
        """The phases after the answer and its rating."""
        timing = self.settings.timing
        is_told = self.settings.feedback or outcome not in ("correct", "wrong")
        penalty_s = timing.error_timeout_s if outcome in ("wrong", "missed") else 0.0
        phases = (
            Phase("feedback", timing.feedback_s if is_told else 0.0),
            Phase("penalty", timing.too_fast_timeout_s if outcome == "too_fast" else penalty_s),
            Phase("gap", self.lengths_s.get("gap", 0.0)),
        )
        return [phase for phase in phases if phase.duration_s]

    def closing_s(self, closing: Sequence[Phase], answer: Answer) -> float:
        """How long the closing phases last, with what `trial_s` adds to the gap."""
        phases_s = sum(phase.duration_s or 0.0 for phase in closing)
        trial_s = self.settings.timing.trial_s
        return max(phases_s, trial_s - self.time_taken_s(answer)) if trial_s else phases_s

    def time_taken_s(self, answer: Answer) -> float:
        """From the start to the end of the rating, if no frame is late."""
        if answer.bought:
            return 0.0
        decided_s = (
            answer.decided_s or (self.deadline_s or 0.0) + self.settings.timing.late_window_s
        )
        rated_s = self.lengths_s.get("interval", 0.0) + (answer.rating_rt_s or 0.0)
        if self.settings.after:
            rated_s += time_in_s(self.steps_after(answer), answer.replies)
        return self.lead_s + max(decided_s, self.viewing_s(answer.decided_s)) + rated_s

    @property
    def steps_before(self) -> list[Step]:
        """Those that were shown."""
        return due_steps(self.settings.before, self.slot.variant.levels, self.slot.replies)

    @property
    def before_s(self) -> float:
        return time_in_s(self.steps_before, self.slot.replies) if self.settings.before else 0.0

    def steps_after(self, answer: Answer) -> list[Step]:
        """Those that are due, given the replies so far. A trial with no answer has none."""
        if answer.rt_s is None or not self.settings.after:
            return []
        replies = {**self.slot.replies, **answer.replies}
        return due_steps(self.settings.after, self.slot.variant.levels, replies)

    def with_replies(self, answer: Answer, ask: Ask) -> Iterator[Answer]:
        """Go through the steps after an answer, and give the answer anew with each reply."""
        for step in self.settings.after:
            if step in self.steps_after(answer) and (reply := ask(step)):
                answer = answer._replace(replies={**answer.replies, str(step.column): reply})
                yield answer
                if reply.answer in step.ends:
                    return

    def ask_after(self, answer: Answer, ask: Ask) -> Answer:
        """The answer with all its replies, where nothing can interrupt."""
        return [answer, *self.with_replies(answer, ask)][-1] if self.settings.after else answer

    def answered_steps(self, answer: Answer) -> list[tuple[Step, str]]:
        """Each of its questions that was answered, with the answer."""
        if not (self.slot.replies or answer.replies):
            return []
        replies = {**self.slot.replies, **answer.replies}
        steps = (*self.steps_before, *self.steps_after(answer))
        return [(step, replies[step.column].answer) for step in steps if step.column in replies]

    def viewing_s(self, rt_s: float | None) -> float:
        """On the RT's clock, when the dots end if the answer comes then or never."""
        timing = self.settings.timing
        longest_s = self.stimulus_s or math.inf
        if not timing.answer_ends_dots:
            return longest_s
        return min(rt_s + timing.dots_after_s if rt_s else self.deadline_s or 0.0, longest_s)


def _named_seed(slot: Slot) -> int | None:
    seed = slot.settings.dots_seed
    number = cell_named(slot, seed) if isinstance(seed, FromColumn) else seed
    return None if number is None else int(number)

"""The next trial as a function of the design, the seed and the rows so far.

A `Sequencer` keeps running totals, so that each further row costs the same. It knows no screen
and no file: the window, a resumed session and a simulation all use it.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import zip_longest
from typing import NamedTuple, Self

import numpy as np

from rdm_task.common.columns import Cell
from rdm_task.design import Condition
from rdm_task.design.answers import error_deg
from rdm_task.design.data_columns import shown_column
from rdm_task.design.parts import Until
from rdm_task.design.resolved_parts import ResolvedPart
from rdm_task.design.schedule import Slot, make_schedule, reply_cells, with_reply
from rdm_task.design.scoring import Outcome, ScoreState, Tally
from rdm_task.design.steps import Ask, Reply, Step, due_steps
from rdm_task.design.timing import DRAWN, Phase
from rdm_task.session.course import course_of
from rdm_task.session.pages import Page, named_pages
from rdm_task.session.staircases import StaircaseResult, tracker_for
from rdm_task.session.trial import Answer, Press, Trial
from rdm_task.storage.rows import Record

_SAME_COHERENCE = 1e-3  # a staircase's arithmetic may differ a little between computers


class TrialResult(NamedTuple):
    outcome: Outcome
    correct: bool
    before: ScoreState
    after: ScoreState
    columns: dict[str, Cell]
    """All the design's own columns."""
    closing: list[Phase]
    """The phases that follow the answer."""
    closing_s: float
    taken_s: float
    """From the trial's start to those phases, if no frame is late."""
    planned_trials: int
    """The most that the session can now have."""


class Sequencer:
    def __init__(self, condition: Condition, seed: int, group: int = 1) -> None:
        self.condition = condition
        self.seed = seed
        self.state = ScoreState()
        self.found: list[StaircaseResult] = []
        """What each finished staircase found."""
        self.done = 0
        self.slot: Slot | None = None
        """The coming trial's slot; None once the session is over."""
        self._slots = make_schedule(condition, seed, group)
        self._ends = {slot.part: index + 1 for index, slot in enumerate(self._slots)}
        self._design_columns = condition.layout.columns
        self.last: Slot | None = None
        """The slot of the trial that was done last."""
        self._index = 0
        self._steps_done = 0
        self._chooses_coherence = "coherence" in condition.chosen_columns
        self._blocks_skipped = 0
        self._done_in_practice = 0
        self._progress = PartProgress(self._slots[0].part, self.found)
        self._load_slot()

    @classmethod
    def after(cls, condition: Condition, seed: int, group: int, records: Iterable[Record]) -> Self:
        """Replay a session's rows. Raises ValueError if they cannot be its own."""
        sequencer = cls(condition, seed, group)
        for record in records:
            sequencer.replay(record)
        return sequencer

    @property
    def finished(self) -> bool:
        return self.slot is None

    @property
    def can_boost(self) -> bool:
        part = self._progress.spec
        return self.state.boosts > 0 and not (part.practice or part.staircase)

    def next_trial(self, attempt: int = 0, resumes: int = 0) -> Trial | None:
        return self.slot and Trial.of(self.slot, self.seed, attempt, resumes)

    def pages(self, resuming: bool = False) -> list[Page]:
        """The pages that are due before the coming trial."""
        if self.slot is None or (self._in_same_block(self.slot) and not resuming):
            return []
        return [page for _, page in named_pages(self.last, self.slot, self.state, resuming)]

    def ask_before(self, ask: Ask) -> None:
        """Go through the steps before the coming trial, whose answers may change it.

        If it is interrupted, a further call goes on after the last answer.
        """
        assert self.slot
        for place, step in enumerate(self.slot.settings.before):
            slot = self.slot
            if place < self._steps_done or not due_steps([step], slot.variant.levels, slot.replies):
                continue
            if reply := ask(step):
                self.slot = self._with_trend(with_reply(slot, str(step.column), reply))
            if step.keys:
                self._steps_done = place + 1

    def take(self, trial: Trial, answer: Answer, spent_s: float | None = None) -> TrialResult:
        """Move on by one trial. `spent_s` is what it has taken so far by the clock, if known."""
        outcome = trial.outcome(answer)
        before = self.state
        correct = answer.bought or trial.is_correct(answer.response)
        self.state = self._score(trial, answer, outcome, correct)
        closing = trial.closing(outcome)
        closing_s = trial.closing_s(closing, answer)
        taken_s = trial.time_taken_s(answer)
        planned_s = trial.before_s + taken_s
        tally = self.state.tally
        tally = tally._replace(
            points=tally.points + self.state.points, time_s=tally.time_s + planned_s + closing_s
        )
        self.state = self.state._replace(tally=tally)
        if self._progress.spec.duration_s:
            spent_s = planned_s if spent_s is None else spent_s
            self._progress.time_s = round(self._progress.time_s + spent_s + closing_s, 6)

        columns = self._columns(trial, answer, outcome) if self._design_columns else {}
        self._progress.take(trial.coherence, answer.response is not None, correct)
        if staircase := self._advance(trial.slot):
            columns["settled"] = staircase.settled
        if any(given in step.ends for step, given in trial.answered_steps(answer)):
            self._index = len(self._slots)
            self._load_slot()
        planned = self.done + len(self._slots) - self._index
        return TrialResult(
            outcome, correct, before, self.state, columns, closing, closing_s, taken_s, planned
        )

    def replay(self, record: Record) -> Trial:
        """Take a logged row, and return the trial as it was shown."""
        if self.slot:
            self.ask_before(partial(self._logged_reply, record))
        trial = self.next_trial()
        if trial is None or not self._matches(trial, record):
            raise ValueError(f"trial {record.trial} is not the one that the design gives")
        lengths_s = dict(trial.lengths_s)
        for phase in lengths_s:
            if (logged_s := record.extra.get(DRAWN[phase])) is not None:
                lengths_s[phase] = float(logged_s)
        slot = trial.slot._replace(coherence=record.coherence)
        trial = trial._replace(
            coherence=record.coherence,
            direction=record.direction,
            seed=record.seed,
            lengths_s=lengths_s,
            course=course_of(slot, record.direction, record.seed, lengths_s.get("motion")),
        )
        answer = Answer(record.response, record.rt_s, bought=record.boosted)
        if trial.settings.answers.opt_out and (declined_s := record["opt_out_rt_s"]):
            answer = answer._replace(opt_out_rt_s=float(declined_s))
        if (rating := trial.settings.rating) and (rated_s := record[f"{rating.name}_rt_s"]):
            answer = answer._replace(rating_rt_s=float(rated_s))
        answer = trial.ask_after(answer, partial(self._logged_reply, record))
        ended_s = float(record.extra.get("part_time_s") or 0)
        closing_s = trial.closing_s(trial.closing(trial.outcome(answer)), answer)
        self.take(trial, answer, spent_s=ended_s - closing_s - self._progress.time_s)
        return trial

    def _logged_reply(self, record: Record, step: Step) -> Reply | None:
        if not step.column or (rt_s := record[f"{step.column}_rt_s"]) is None:
            return None
        for answer in step.answers.values():
            reply = Reply(answer, float(rt_s))
            if reply_cells(self.condition, step.column, reply)[step.column] == record[step.column]:
                return reply
        raise ValueError(f"trial {record.trial} has an answer that {step.column} cannot have")

    def _with_trend(self, slot: Slot) -> Slot:
        """Where a choice sets the coherence, the schedule cannot know whether it rose or fell."""
        last = self.last
        if (
            not self._chooses_coherence
            or slot.practice
            or last is None
            or last.part is not slot.part
        ):
            return slot
        if slot.coherence == last.coherence:
            return slot._replace(ramp=None)
        return slot._replace(ramp="up" if slot.coherence > last.coherence else "down")

    def _in_same_block(self, slot: Slot) -> bool:
        """Whether a slot is in the same part and block as the last trial."""
        last = self.last
        return last is not None and last.block == slot.block and last.part is slot.part

    def _matches(self, trial: Trial, record: Record) -> bool:
        part = self._progress.spec
        tolerance = _SAME_COHERENCE if part.staircase or part.own_levels else 0
        factors = self._design_columns.keys() & self.condition.factor_levels.keys()
        answers = self.condition.answers
        return (
            record.trial == trial.number
            and record.direction in answers.alternatives
            and (bool(answers.dial) or record.response in (None, *answers.alternatives))
            and abs(record.coherence - trial.coherence) <= tolerance
            and all(record.extra.get(name) == trial.columns.get(name) for name in factors)
        )

    def _columns(self, trial: Trial, answer: Answer, outcome: Outcome) -> dict[str, Cell]:
        settings = trial.settings
        cells: dict[str, Cell] = {
            "outcome": outcome,
            "part_time_s": self._progress.time_s if self._progress.spec.duration_s else None,
            "response_label": dict(settings.labels).get(answer.response or ""),
            "opt_out_rt_s": answer.opt_out_rt_s and round(answer.opt_out_rt_s, 6),
            **_press_columns(answer.other_presses),
        }
        if settings.answers.dial and answer.response:
            cells["response_deg"] = float(answer.response)
            cells["error_deg"] = error_deg(answer.response, trial.direction)
        for phase in DRAWN.keys() & answer.shown_s.keys():
            cells[shown_column(phase)] = round(answer.shown_s[phase], 6)
        if settings.rating and answer.rating_rt_s is not None:
            cells[settings.rating.name] = answer.rating
            cells[f"{settings.rating.name}_rt_s"] = round(answer.rating_rt_s, 6)
        features = self.condition.layout.features
        for column, reply in answer.replies.items():
            cells |= reply_cells(self.condition, column, reply)
        return {**trial.columns, **{name: cells[name] for name in cells if name in features}}

    def _score(self, trial: Trial, answer: Answer, outcome: Outcome, correct: bool) -> ScoreState:
        before = self.state
        tally = before.tally if self._in_same_block(trial.slot) else Tally()
        if answer.rt_s is not None:
            tally = tally.plus(correct, round(answer.rt_s, 6) - trial.wait_s)
        if trial.practice:
            return before._replace(points=0, tally=tally)
        scored = trial.settings.scoring.judged(before, outcome, trial.direction, correct)
        for step, given in trial.answered_steps(answer):
            points = step.scored(scored.points, given)
            scored = scored._replace(points=points, score=before.score + points)
        return scored._replace(trial=before.trial, tally=tally)

    def _advance(self, slot: Slot) -> StaircaseResult | None:
        """Go to the next slot, and return what a staircase found if this trial ended one."""
        self.last = slot
        self.done += 1
        self._index += 1
        self._steps_done = 0
        self._done_in_practice += slot.practice
        end = self._ends[slot.part]
        result = None
        if self._index == end or self._progress.ends_early:
            if result := self._progress.result():
                self.found.append(result)
            self._blocks_skipped += self._slots[end - 1].block - self._slots[self._index - 1].block
            self._index = end
            if end < len(self._slots):
                self._progress = PartProgress(self._slots[end].part, self.found)
        self._load_slot()
        return result

    def _load_slot(self) -> None:
        """Take up the next planned slot, renumbered if an earlier part ended early."""
        counted = self.done - self._done_in_practice
        if self._index == len(self._slots):
            self.slot = None
            self.state = self.state._replace(trial=counted)
            return
        slot = self._slots[self._index]
        if slot.number != self.done + 1:
            block = slot.block and slot.block - self._blocks_skipped
            slot = slot._replace(number=self.done + 1, block=block)
        self.slot = self._with_trend(self._progress.with_coherence(slot))
        alike = self._done_in_practice if slot.practice else counted
        self.state = self.state._replace(trial=alike + 1)


def _press_columns(presses: Sequence[Press]) -> dict[str, Cell]:
    return {
        "early_press_s": next((round(one.time_s, 6) for one in presses if one.is_early), None),
        "late_press_s": next((round(one.time_s, 6) for one in presses if not one.is_early), None),
        "other_presses": " ".join(f"{one.name}@{one.time_s:.4f}" for one in presses) or None,
    }


def staircase_warnings(records: Iterable[Record]) -> list[str]:
    """A sentence for each staircase in a session that did not settle."""
    return [
        f"The staircase '{record['part']}' did not settle, so the levels that it found may be far "
        "from the accuracies that it looked for."
        for record in records
        if record["settled"] is False
    ]


class PartProgress:
    """How far one part has got: whether it is over, and what its next coherence is."""

    def __init__(self, part: ResolvedPart, found: Sequence[StaircaseResult]) -> None:
        """`found` is what the staircases before this part found."""
        self.name = part.name
        self.spec = part.spec
        self.time_s = 0.0
        self._recent: deque[bool] = deque(maxlen=self.spec.until.last if self.spec.until else 0)
        self._tracker = tracker_for(self.spec.staircase) if self.spec.staircase else None
        self._levels = (
            _own_levels(found[-1], self.spec.own_levels) if self.spec.own_levels else None
        )

    def with_coherence(self, slot: Slot) -> Slot:
        """A planned slot, with the coherence that the answers so far give it."""
        if self._tracker:
            track, coherence = self._tracker.next()
            columns = {**slot.columns, "staircase": f"{self.name} {track}".strip()}
            return slot._replace(coherence=coherence, columns=columns)
        if self._levels is None:
            return slot
        # The schedule gave ranks, from 1, in place of coherences.
        columns = dict(slot.columns)
        if expected := columns.get("expected_coherence"):
            columns["expected_coherence"] = self._levels[int(expected) - 1]
        rank = int(columns["level"] or 0)
        return slot._replace(coherence=self._levels[rank - 1], columns=columns)

    def take(self, coherence: float, answered: bool, correct: bool) -> None:
        self._recent.append(correct)
        if self._tracker and answered:
            self._tracker.take(coherence, correct)

    @property
    def ends_early(self) -> bool:
        if self.spec.duration_s and self.time_s >= self.spec.duration_s:
            return True
        return self.spec.until is not None and _meets(self.spec.until, self._recent)

    def result(self) -> StaircaseResult | None:
        return self._tracker.result(self.name) if self._tracker else None


class UnmetCriterion(NamedTuple):
    """A part, usually practice, that reached its limit before its `until` was met."""

    part: str
    n_trials: int
    latest: list[bool]
    """Whether each of the trials that the criterion looked at last was correct."""
    until: Until

    def __str__(self) -> str:
        return (
            f"The part '{self.part}' ended at its limit, after {self.n_trials} trials, under its "
            f"criterion: {sum(self.latest)} of the last {len(self.latest)} were correct, and it "
            f"asks for {100 * self.until.accuracy:g}% of the last {self.until.last}."
        )


def unmet_criteria(
    condition: Condition, parts: Sequence[object], correct: Sequence[object], finished: bool
) -> list[UnmetCriterion]:
    """From one session's columns `part` and `correct`, practice included, in the trials' order.

    A part that the session was stopped in has not ended, and is not judged.
    """
    by_name = {part.name: part for part in condition.layout.parts}
    unmet = []
    answers: list[bool] = []
    for name, is_correct, next_name in zip_longest(parts, correct, parts[1:]):
        part = by_name.get(str(name))
        if not (part and (until := part.spec.until)):
            continue
        answers.append(is_correct == 1)
        latest = answers[-until.last :]
        is_left = finished if next_name is None else next_name != name
        # A further round of the same part may follow at once.
        if _meets(until, latest):
            answers = []
        elif is_left or len(answers) == part.n_trials:
            unmet.append(UnmetCriterion(part.name, len(answers), latest, until))
            answers = []
    return unmet


def _meets(until: Until, latest: Sequence[bool]) -> bool:
    return len(latest) == until.last and sum(latest) / until.last >= until.accuracy


def _own_levels(result: StaircaseResult, count: int) -> list[float]:
    found = sorted(result.coherences)
    if len(found) == count:
        return found
    return np.linspace(found[0], found[-1], count).round(4).tolist()

"""Taking simulated participants through a design.

`play` steps through the task's own flow. `play_quickly` is a shortcut for designs whose trials are
all known beforehand, and a test holds the two equal.
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.models.formulas.design import check_known
from analysis.models.model import Model
from analysis.planning.simulation.cohort import Answers, Cohort
from analysis.planning.simulation.trial_arrays import (
    CORE_COLUMNS,
    ArrayMaker,
    TrialArrays,
    doublings,
)
from analysis.trials.table import side_names
from rdm_task.common.columns import Cell
from rdm_task.common.errors import UserError
from rdm_task.design import Condition, Side
from rdm_task.design.schedule import Slot, make_schedule
from rdm_task.design.scoring import Points, ScoreState
from rdm_task.design.segments import COURSE
from rdm_task.design.steps import at_random
from rdm_task.session.sequencer import Sequencer, TrialResult
from rdm_task.session.trial import Answer, Trial

RATING_RT_S = 0.6
RATING_LOG_SD = 0.35
_SIDES: dict[int, Side | None] = {-1: "left", 0: None, 1: "right"}
_PLANNED_FEATURES = {"part", "expected_coherence", "surprise"}
MOST_GROUPS = 64
_SENSITIVITY = 7.5
"""In a rehearsal, the log odds of a correct answer for each unit of coherence."""


class Step(NamedTuple):
    """One trial of one participant."""

    trial: Trial
    answer: Answer
    result: TrialResult
    after_break: bool

    @property
    def row(self) -> dict[str, Cell]:
        """Its columns in a table of trials."""
        trial, answer, result, after_break = self
        missed = result.outcome == "missed"
        return {
            "block": trial.block,
            "trial": trial.number,
            "coherence": trial.coherence,
            "ramp": trial.ramp,
            "direction": trial.direction,
            "response": answer.response,
            "correct": None if missed else float(result.correct),
            "rt_s": answer.rt_s,
            "boosted": answer.bought,
            "timed_out": missed,
            "boosts_held": result.before.boosts,
            "deadline_s": trial.deadline_s,
            "after_break": after_break,
            "points": as_float(result.after.points),
            **result.columns,
        }


def as_float(points: int) -> float:
    """A streak's points can pass the largest float."""
    return float(min(points, 10**300))


class _Player:
    """One participant's place in their session."""

    def __init__(self, sequencer: Sequencer) -> None:
        self.sequencer = sequencer
        self.ask = at_random(random.Random(sequencer.seed))
        self.clock_s = 0.0
        self.steps: list[Step] = []
        self._look_ahead()

    def _look_ahead(self) -> None:
        """Someone who has finished keeps their last trial, whose answers go unused."""
        sequencer = self.sequencer
        if sequencer.finished:
            return
        sequencer.ask_before(self.ask)
        trial = sequencer.next_trial()
        assert trial
        pages = sequencer.pages()
        self.after_break = bool(self.steps) and (bool(pages) or trial.block != self.trial.block)
        self.trial: Trial = trial
        self.can_boost = sequencer.can_boost
        self.clock_s += sum(page.minimum_s for page in pages) + trial.before_s

    def take(
        self, rt_s: float, side: int, bought: bool, rating: int, turn: float, rating_rt_s: float
    ) -> None:
        trial = self.trial
        answers = trial.settings.answers
        response = (
            answers.turned(trial.direction, turn)
            if side and not answers.has_sides
            else _SIDES[side]
        )
        scale = trial.settings.rating
        rated = bool(scale and rating and rating_rt_s <= (scale.deadline_s or np.inf))
        answer = Answer(
            response=response,
            rt_s=round(rt_s, 6) if side else None,
            onset_s=None if bought else self.clock_s + trial.lead_s,
            bought=bought,
            rating=rating if rated else None,
            rating_rt_s=rating_rt_s if rated else None,
        )
        answer = trial.ask_after(answer, self.ask)
        result = self.sequencer.take(trial, answer)
        self.clock_s += result.taken_s + result.closing_s
        self.steps.append(Step(trial, answer, result, self.after_break))
        self._look_ahead()


def play(
    maker: ArrayMaker, seeds: Sequence[int], groups: np.ndarray, cohort: Cohort
) -> list[list[Step]]:
    """Each participant's whole session."""
    own = zip(seeds, groups.tolist(), strict=True)
    players = [_Player(Sequencer(maker.condition, seed, group)) for seed, group in own]
    stakes = np.zeros(len(players))
    while not all(player.sequencer.finished for player in players):
        after_break = np.array([player.after_break for player in players])
        shown = maker.of_trials([player.trial for player in players], groups, after_break)
        if cohort.habits.stake:
            stakes = np.array([doublings(one.trial.slot, one.sequencer.state) for one in players])
        answers = cohort.answer(shown, np.array([player.can_boost for player in players]), stakes)
        rating_rts_s = np.zeros(len(players))
        if answers.rating.any():
            rating_rts_s = RATING_RT_S * cohort.rng.lognormal(0, RATING_LOG_SD, len(players))
        each = (values.tolist() for values in (*answers, rating_rts_s))
        for player, *answer in zip(players, *each, strict=True):
            if not player.sequencer.finished:
                player.take(*answer)
        if recalled := cohort.people.kind.terms.design.previous:
            rows = [player.steps[-1].row for player in players]
            cohort.recall({name: [row.get(name) for row in rows] for name in recalled})
    return [player.steps for player in players]


class Schedules(NamedTuple):
    slots: list[list[Slot]]
    """By participant."""
    shown: TrialArrays
    """By trial and participant, with every planned column. A sign of 0 is left to chance."""

    def with_directions(self, tossed: np.ndarray) -> "Schedules":
        sign = np.where(self.shown.sign == 0, tossed, self.shown.sign)
        return Schedules(self.slots, replace(self.shown, sign=sign))


def _planned_columns(condition: Condition) -> list[str]:
    """The columns that a schedule gives."""
    features = condition.layout.features.keys() - _PLANNED_FEATURES
    own = [column.name for column in condition.columns if column.name not in features]
    return ["block", "trial", "coherence", "ramp", "deadline_s", "group", *own]


def has_shortcut(condition: Condition, model: Model, lean: bool) -> bool:
    """A `lean` table may lack what no test of an effect reads, such as ratings."""
    planned = _planned_columns(condition)
    is_whole = all(column.name in planned for column in condition.columns)
    return (
        condition.fixed
        and condition.answers.has_sides
        and COURSE not in condition.layout.features
        and not any(settings.timing.stimulus_s for settings in condition.variants)
        and not any(formula.previous for formula in model.formulas().values())
        and all(name in planned for name in model.columns)
        and (lean or (is_whole and not isinstance(condition.scoring, Points)))
    )


def make_schedules(condition: Condition, seeds: Sequence[int], groups: np.ndarray) -> Schedules:
    """A schedule that took no random number is the same for the whole group, and is made once."""
    maker = ArrayMaker(condition, _planned_columns(condition))
    made = []
    constant: dict[int, tuple[list[Slot], TrialArrays]] = {}
    for seed, group in zip(seeds, groups.tolist(), strict=True):
        if group in constant:
            made.append(constant[group])
            continue
        rng: Any = np.random.default_rng(seed)
        untouched = rng.bit_generator.state
        slots = make_schedule(condition, rng, group)
        made.append((slots, maker.of_schedule(slots, group)))
        if rng.bit_generator.state == untouched:
            constant[group] = made[-1]
    return Schedules(
        [slots for slots, _ in made], TrialArrays.side_by_side([one for _, one in made])
    )


def play_quickly(schedules: Schedules, cohort: Cohort, lean: bool) -> pd.DataFrame:
    """Every trial, practice included, with the participant's number in `person`."""
    shown = schedules.shown
    scheme = schedules.slots[0][0].settings.scoring
    keeps_score = scheme.has_boosts or cohort.habits.stake or (scheme.scored and not lean)
    states = [ScoreState()] * cohort.size
    stakes = np.zeros(cohort.size)
    held = np.zeros(shown.sign.shape, int)
    points = np.zeros(shown.sign.shape)
    answers = []
    for index in range(len(shown)):
        now = shown.take(index)
        if scheme.has_boosts:
            held[index] = [state.boosts for state in states]
        if cohort.habits.stake:
            own = zip(schedules.slots, states, strict=True)
            stakes = np.array([doublings(slots[index], state) for slots, state in own])
        answers.append(cohort.answer(now, (held[index] > 0) & ~now.practice, stakes))
        if keeps_score and not now.practice.any():
            bought = answers[-1].bought
            correct = bought | (answers[-1].response == now.sign)
            states = list(map(scheme.after, states, correct.tolist(), bought.tolist()))
            points[index] = 0 if lean else [as_float(state.points) for state in states]
    table = _table(shown, Answers(*map(np.array, zip(*answers, strict=True))), held)
    return table if lean else table.assign(points=points.T.ravel())


def _table(shown: TrialArrays, answers: Answers, held: np.ndarray) -> pd.DataFrame:
    n_trials, n_people = shown.sign.shape
    missed = (answers.response == 0) & ~answers.bought
    by_trial_and_person = {
        **shown.columns,
        "direction": shown.sign,
        "response": answers.response,
        "correct": np.where(missed, np.nan, answers.bought | (answers.response == shown.sign)),
        "rt_s": answers.rt_s.round(6),
        "boosted": answers.bought,
        "timed_out": missed,
        "boosts_held": held,
        "after_break": shown.after_break,
    }
    columns = {name: values.T.ravel() for name, values in by_trial_and_person.items()}
    columns |= {name: side_names(columns[name]) for name in ("direction", "response")}
    return pd.DataFrame({"person": np.arange(n_people).repeat(n_trials), **columns})


def current_columns(model: Model) -> list[str]:
    """Those that the formulas read of the trial at hand, and not with `previous()`."""
    formulas = model.formulas().values()
    return [name for each in formulas for name in each.current if name in model.columns]


def planned_session(condition: Condition, model: Model) -> TrialArrays:
    """Its counted trials, with every column of the model's. It does not depend on any seed."""
    groups = np.arange(min(condition.n_groups, MOST_GROUPS)) + 1
    if has_shortcut(condition, model, lean=True):
        planned = make_schedules(condition, groups.tolist(), groups).shown
    else:
        planned = _rehearsed(condition, model, groups)
    planned = planned.take(~planned.practice)
    columns = pd.DataFrame({name: planned.columns[name] for name in ["coherence", *model.columns]})
    complete = columns.notna().all(axis="columns").to_numpy()
    if not complete.any():
        raise UserError(f"No counted trial of {condition.name} has {' and '.join(columns)}.")
    return planned.take(complete)


def _rehearsed(condition: Condition, model: Model, groups: np.ndarray) -> TrialArrays:
    sessions = [_rehearse(condition, group) for group in groups.tolist()]
    steps = [step for session in sessions for step in session]
    groups = groups.repeat(list(map(len, sessions)))
    rows = pd.DataFrame([step.row for step in steps]).assign(group=groups)
    check_known(model.formulas(), [*rows, *model.supplied_columns])
    beforehand = {*CORE_COLUMNS, *condition.layout.columns} - condition.outcome_columns
    if late := [name for name in current_columns(model) if name not in beforehand]:
        raise UserError(
            f"{late[0]} is not known before the trial is answered. Put it inside previous()."
        )
    maker = ArrayMaker(condition, current_columns(model))
    after_break = rows["after_break"].to_numpy()
    shown = maker.of_trials([step.trial for step in steps], groups, after_break)
    columns = {name: rows[name].to_numpy() for name in model.columns}
    return replace(shown, columns=columns | shown.columns)


def _rehearse(condition: Condition, group: int) -> list[Step]:
    rng = np.random.default_rng(group)
    sequencer = Sequencer(condition, group, group)
    steps = []
    ask = at_random(random.Random(group))
    while not sequencer.finished:
        sequencer.ask_before(ask)
        trial = sequencer.next_trial()
        assert trial
        is_correct = rng.random() < expit(_SENSITIVITY * trial.coherence)
        scale = trial.settings.rating
        answer = Answer(
            response=trial.direction if is_correct else condition.answers.opposite(trial.direction),
            rt_s=trial.wait_s + rng.lognormal(0, 0.4),
            rating=trial.number % len(scale.keys) + 1 if scale else None,
            rating_rt_s=rng.lognormal(-0.5, 0.4) if scale else None,
        )
        answer = trial.ask_after(answer, ask)
        steps.append(Step(trial, answer, sequencer.take(trial, answer), after_break=False))
    return steps

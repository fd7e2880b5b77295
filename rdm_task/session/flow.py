"""The flow of a session. The window, the autopilot and the simulation each supply a `Stage`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from rdm_task.data.log import SessionLog
from rdm_task.data.record import Record
from rdm_task.design.orders import Side
from rdm_task.design.schedule import Trial, make_schedule
from rdm_task.design.scoring import Scheme, Standing
from rdm_task.stimulus.dots import DotPath


class Interrupted(Exception):
    """Escape, lost focus or a stall. A trial that was under way is void."""


class Stopped(Exception):
    """The session is to end now, and can be resumed."""


class Answer(NamedTuple):
    """What came of showing the dots. A missed deadline has no response and no RT."""

    response: Side | None = None
    rt_s: float | None = None
    onset_s: float | None = None
    """On the stage's clock."""
    frame_intervals_s: Sequence[float] = ()
    frames_shown: int = 0
    frames_dropped: int = 0


class Stage(Protocol):
    """Whatever stands in for the participant. The screens may raise `Interrupted` or `Stopped`."""

    def now(self) -> float: ...

    def page(self, sentence: str, standing: Standing, minimum_s: float = 0) -> None:
        """Show text until it is passed."""

    def ready(self, trial: Trial, standing: Standing, can_boost: bool) -> bool:
        """Wait for the trial to be started, or bought (True)."""

    def present(self, path: DotPath) -> Answer: ...

    def feedback(self, record: Record, standing: Standing) -> None: ...

    def pause(self, standing: Standing) -> None:
        """Ask whether to go on."""

    def cannot_save(self, cause: str, standing: Standing) -> None:
        """Say that the disk refuses the trial, and return when it is time to try again."""


def standing_after(scheme: Scheme, trials: Iterable[tuple[bool, bool]]) -> Standing:
    """The standing that scored trials, each given as (correct, boosted), lead to."""
    standing = Standing()
    for correct, boosted in trials:
        standing = scheme.after(standing, correct, boosted)
    return standing


def run_session(log: SessionLog, stage: Stage) -> Standing:
    """Run the trials that the log does not hold yet, saving each before the next starts."""
    flow = _Flow(log, stage)
    flow.run()
    return flow.standing


@dataclass
class _Flow:
    log: SessionLog
    stage: Stage

    def __post_init__(self) -> None:
        self.session = self.log.sidecar
        self.condition = self.session.condition
        scored = [(row.correct, row.boosted) for row in self.log.records if not row.practice]
        self.standing = standing_after(self.condition.scoring, scored)
        self.after_break = bool(self.session.resumes)
        self.resumes_to_allow_for = len(self.session.resumes)
        self.clock_offset_s = self.log.elapsed_s() - self.stage.now()

    def run(self) -> None:
        text = self.condition.text
        schedule = make_schedule(self.condition, self.session.seed, self.session.group)
        done = len(self.log.records)
        if done:
            self.page(text.resumed)
        else:
            rules = {"streak": text.streak_rules, "boost": text.boost_rules}
            for sentence in [*text.instructions, rules.get(self.condition.scoring.kind, "")]:
                self.page(sentence)
            self.page(text.practice_start if schedule[0].practice else "")
        for trial in schedule[done:]:
            before = schedule[max(trial.number - 2, 0)]
            if trial.block != before.block:
                self.after_break = True
                if before.practice:
                    self.page(text.practice_end)
                else:
                    self.page(text.rest, self.condition.blocks.minimum_break_s)
            self.play(trial)
        self.keep_trying(self.log.finish)

    def page(self, sentence: str, minimum_s: float = 0) -> None:
        while sentence:
            try:
                return self.stage.page(sentence, self.standing, minimum_s)
            except Interrupted:
                self.pause()
        return None

    def pause(self) -> None:
        self.after_break = True
        self.stage.pause(self.standing)

    def play(self, trial: Trial) -> None:
        attempt = 0
        while True:
            seed, path = self.draw_dots(trial, attempt)
            try:
                can_boost = self.standing.boosts > 0 and not trial.practice
                bought = self.stage.ready(trial, self.standing, can_boost)
                attempt += 1
                answer = Answer() if bought else self.stage.present(path)
                break
            except Interrupted:
                self.pause()
        record = self.score(trial, seed, path, answer, bought)
        self.after_break, self.resumes_to_allow_for = False, 0
        self.log.add(record, answer.frame_intervals_s)
        self.keep_trying(self.log.save)
        try:
            self.stage.feedback(record, self.standing)
        except Interrupted:
            self.pause()

    def draw_dots(self, trial: Trial, attempt: int) -> tuple[int, DotPath]:
        """A void trial, or one that a crash may have cut off, gets new dots and a new direction."""
        entropy = [self.session.seed, trial.number, attempt, self.resumes_to_allow_for]
        seed, coin = map(int, np.random.SeedSequence(entropy).generate_state(2))
        direction: Side = trial.fixed_direction or ("right" if coin % 2 else "left")
        return seed, DotPath(self.condition.dots, trial.coherence, direction, seed)

    def keep_trying(self, write: Callable[[], None]) -> None:
        while True:
            try:
                return write()
            except OSError as error:
                self.after_break = True
                self.stage.cannot_save(self.log.explain(error), self.standing)

    def score(self, trial: Trial, seed: int, path: DotPath, answer: Answer, bought: bool) -> Record:
        correct, before = bought or answer.response == path.direction, self.standing
        if not trial.practice:
            self.standing = self.condition.scoring.after(before, correct, bought)
        onset_s = answer.onset_s
        return Record(
            participant=self.session.participant,
            session=self.session.session,
            condition=self.condition.name,
            trial=trial.number,
            block=trial.block,
            coherence=trial.coherence,
            ramp=trial.ramp,
            direction=path.direction,
            response=answer.response,
            correct=correct,
            boosted=bought,
            timed_out=not bought and answer.response is None,
            rt_s=None if answer.rt_s is None else round(answer.rt_s, 6),
            onset_s=None if onset_s is None else round(onset_s + self.clock_offset_s, 6),
            points=self.standing.points,
            score=self.standing.score,
            boosts_held=before.boosts,
            deadline_s=self.condition.timing.deadline_s,
            practice=trial.practice,
            rehearsal=self.session.rehearsal,
            simulated=self.session.simulation is not None,
            after_break=self.after_break,
            override=self.session.latest_start.override is not None,
            group=self.session.group,
            seed=seed,
            realised_coherence=None if bought else round(path.realised_coherence, 6),
            frames_shown=answer.frames_shown,
            frames_dropped=answer.frames_dropped,
            planned_trials=self.condition.n_trials,
        )

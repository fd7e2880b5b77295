"""How far each person in some data folders has got."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from rdm_task.data.archive import Archive, Stored
from rdm_task.data.copies import Session
from rdm_task.data.sidecar import Assignment, Sidecar
from rdm_task.design.outputs.criterion import Judged, judge
from rdm_task.study.places import Place
from rdm_task.study.study import Study


class State(StrEnum):
    DONE = "done"
    UNFINISHED = "unfinished"
    UNDER_CRITERION = "under the criterion"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True)
class Visit:
    """One session, with the fullest of its copies. An erased one may have none."""

    session: Session
    copies: list[Stored]

    @property
    def stored(self) -> Stored:
        return self.copies[0]

    @property
    def sidecar(self) -> Sidecar | None:
        return next((copy.sidecar for copy in self.copies if copy.sidecar), None)


@dataclass(frozen=True)
class Person:
    visits: list[Visit]
    """By session number."""
    study: Study | None

    @property
    def participant(self) -> str:
        """Empty if all of their sessions are erased."""
        return next((v.session.participant for v in self.visits if not v.session.erased), "")

    @property
    def usable(self) -> list[Visit]:
        return [visit for visit in self.visits if not visit.session.barred]

    @cached_property
    def assignment(self) -> Assignment | None:
        """As it was given or, for sessions that were run without the study file, as they fit it."""
        if not self.study:
            return None
        settings = self.study.settings
        for sidecar in filter(None, (visit.sidecar for visit in self.visits)):
            if sidecar.assignment and sidecar.assignment.study == settings.name:
                return sidecar.assignment
        ran = tuple(visit.session.condition for visit in self.visits)
        order = next((order for order in self.study.orders if order[: len(ran)] == ran), None)
        if not (order and self.usable):
            return None
        prefix = self.participant.rstrip("0123456789")
        computer = prefix if prefix in settings.computers else settings.computers[0]
        group = next(filter(np.isfinite, self.usable[0].stored.numbers("group")), 1)
        return Assignment(study=settings.name, computer=computer, order=order, group=int(group))

    @property
    def place(self) -> Place | None:
        """The place in the study that they hold, unless they withdrew or are excluded."""
        if self.assignment and self.state in (State.DONE, State.UNFINISHED):
            return Place(tuple(self.assignment.order), self.assignment.group)
        return None

    @property
    def not_begun(self) -> list[str]:
        """The conditions that they still have to start, in order."""
        begun, left = Counter(visit.session.condition for visit in self.usable), []
        for condition in self.assignment.order if self.assignment else []:
            begun[condition] -= 1
            left += [condition] if begun[condition] < 0 else []
        return left

    @cached_property
    def shortfalls(self) -> dict[str, Judged]:
        """The conditions whose sessions they finished, with an accuracy under the criterion."""
        by_condition = defaultdict(list)
        for visit in self.usable:
            by_condition[visit.session.condition].append(visit.stored)
        return {
            condition: judged
            for condition, sessions in by_condition.items()
            if all(stored.finished for stored in sessions)
            and (judged := judge_sessions(sessions))
            and not judged.meets(max(stored.criterion for stored in sessions))
        }

    @cached_property
    def state(self) -> State:
        lost_one = len(self.usable) < len(self.visits)
        if not self.usable or (lost_one and self.not_begun):
            return State.WITHDRAWN
        if self.shortfalls:
            return State.UNDER_CRITERION
        if self.not_begun or not all(visit.stored.finished for visit in self.usable):
            return State.UNFINISHED
        return State.DONE


def people_in(archive: Archive, study: Study | None) -> list[Person]:
    """By ID. Rehearsals are nobody's."""
    visits: dict[Hashable, list[Visit]] = defaultdict(list)
    numbers: Counter[Hashable] = Counter()
    for session in sorted(archive.sessions, key=lambda session: (session.session, session.barred)):
        if not session.latest.rehearsal:
            # A second session with one ID and number is someone else's.
            numbers[session.person, session.session] += 1
            person = (session.person, numbers[session.person, session.session])
            visits[person].append(Visit(session, archive.copies_of(session)))
    people = [Person(theirs, study) for theirs in visits.values()]
    return sorted(people, key=lambda person: person.participant)


def judge_sessions(sessions: Sequence[Stored]) -> Judged | None:
    """One person's accuracy on their easiest trials, over some sessions."""

    def column(name: str) -> np.ndarray:
        return np.concatenate([stored.numbers(name) for stored in sessions])

    coherence, on_level = column("coherence"), np.isfinite(column("level"))
    correct = np.where(np.isfinite(column("rt_s")), column("correct"), np.nan)
    counted = np.isfinite(coherence) & (column("practice") != 1)
    return judge(coherence[counted], correct[counted], on_level[counted])

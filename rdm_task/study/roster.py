"""Whose turn it is at one of a study's computers, and what they run."""

import time
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from rdm_task.common.errors import UserError
from rdm_task.data.archive import Archive
from rdm_task.data.names import id_key
from rdm_task.data.sidecar import Assignment
from rdm_task.study.people import Person, State, people_in
from rdm_task.study.places import Place, free_places, spare_places
from rdm_task.study.second_copy import second_copy_of
from rdm_task.study.study import Study

SAME_VISIT_S = 6 * 3600


class Turn(NamedTuple):
    """A person's next session."""

    session: int
    condition: str
    assignment: Assignment


@dataclass(frozen=True)
class Roster:
    study: Study
    computer: str
    archive: Archive

    @classmethod
    def of(cls, study: Study, computer: str, folder: Path) -> Self:
        """The second copy counts too, so that emptying the data folder frees no ID or place."""
        second = second_copy_of(folder)
        return cls(study, computer, Archive([folder, second.second] if second else [folder]))

    @cached_property
    def people(self) -> list[Person]:
        return people_in(self.archive, self.study)

    @cached_property
    def held(self) -> list[Place]:
        return held_places(self.people, self.computer)

    @property
    def free(self) -> list[Place]:
        return free_places(self.study, self.computer, self.held)

    @property
    def new_id(self) -> str:
        return self.archive.next_participant(prefix=self.computer)

    @property
    def due_back(self) -> list[Person]:
        """Those who have finished what they began and have more to run, the latest first."""
        due = [
            person
            for person in self.people
            if person.state == State.UNFINISHED
            and person.not_begun
            and all(visit.stored.finished for visit in person.usable)
        ]
        return sorted(due, key=_last_seen, reverse=True)

    @property
    def next_id(self) -> str:
        """In a study of one visit, whoever has just finished a session and has more to run."""
        here = (p for p in self.people if p.assignment and p.assignment.computer == self.computer)
        latest = max(here, key=_last_seen, default=None)
        if self.study.settings.one_visit and latest and any(p is latest for p in self.due_back):
            is_still_here = time.time() - _last_seen(latest) < SAME_VISIT_S
            return latest.participant if is_still_here else self.new_id
        return self.new_id

    def find(self, participant: str) -> Person | None:
        theirs = (p for p in self.people if id_key(p.participant) == id_key(participant))
        return next(theirs, None)

    def turn_of(self, participant: str, first_condition: str | None = None) -> Turn:
        """A new person gets the next free place, or the next that starts with some condition."""
        if not (person := self.find(participant)):
            return self._first_turn(participant, first_condition)
        if not (person.assignment and person.not_begun and person.usable):
            state = "has withdrawn" if person.state == State.WITHDRAWN else "has no session left"
            raise UserError(
                f"{person.participant} {state} in this study. The next new ID is {self.new_id}."
            )
        number = person.visits[-1].session.session + 1
        return Turn(number, person.not_begun[0], person.assignment)

    def _first_turn(self, participant: str, condition: str | None) -> Turn:
        computers = self.study.settings.computers
        if len(computers) > 1 and participant.rstrip("0123456789") != self.computer:
            raise UserError(
                f"This computer knows no participant {participant}, and its new IDs are "
                f"{self.computer} and a number. The next is {self.new_id}. Someone who began at "
                "another computer goes on there."
            )
        places = [*self.free, *spare_places(self.study, self.held)]
        place = next((place for place in places if condition in (None, place.order[0])), None)
        if place is None:
            raise UserError(
                f"Nobody in this study begins with {condition}. Leave the condition out, and the "
                "study chooses it."
            )
        assignment = Assignment(
            study=self.study.settings.name, computer=self.computer, **place._asdict()
        )
        return Turn(1, place.order[0], assignment)


def held_places(people: list[Person], computer: str) -> list[Place]:
    return [
        person.place
        for person in people
        if person.place and person.assignment and person.assignment.computer == computer
    ]


def _last_seen(person: Person) -> float:
    starts: list[datetime] = [v.sidecar.latest_start.started for v in person.visits if v.sidecar]
    return max((start.timestamp() for start in starts), default=0)

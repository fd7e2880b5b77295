"""From the copies in any number of files to the sessions and the people that they are of."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rdm_task.common.errors import UserError
from rdm_task.data.copies.copy import Copy, Decision
from rdm_task.data.names import id_key


@dataclass
class Session:
    members: list[int]
    """Its copies, as places in the list that was settled. The fullest comes first."""
    latest: Copy
    """The copy that has its present ID and number."""
    session_id: str
    decision: Decision | None
    erased: bool
    rival_ids: list[str]
    """Other IDs that its copies have, where nothing says which is the right one."""
    person: Hashable = None
    """Equal for the sessions of one person."""
    barred_with_person: bool = False

    @property
    def participant(self) -> str:
        return self.latest.participant

    @property
    def session(self) -> int:
        return self.latest.session

    @property
    def condition(self) -> str:
        return self.latest.condition

    @property
    def barred(self) -> bool:
        """Whether it must be neither used nor passed on."""
        return self.erased or self.barred_with_person or (self.decision or Decision()).withdrawn

    @property
    def may_be_withdrawn(self) -> bool:
        """No copy can say whether it was."""
        return self.decision is None and not self.barred


def settle(copies: Sequence[Copy]) -> list[Session]:
    """Each session once, in the order of its first copy."""
    sessions = [_session_of(members, copies) for members in sorted(group_copies(copies), key=min)]
    by_id: dict[Hashable, list[Session]] = defaultdict(list)
    for session in sessions:
        by_id[session.latest.who].append(session)
    for namesakes in by_id.values():
        _tell_people_apart(namesakes)
        _bar_withdrawn_people(namesakes)
    return sessions


def group_copies(copies: Sequence[Copy]) -> list[list[int]]:
    """Copies are of one session if they have one identity or, where one has none, one content."""
    by_identity: dict[str, list[int]] = defaultdict(list)
    for index, copy in enumerate(copies):
        by_identity[copy.session_id].append(index)
    nameless = sorted(by_identity.pop("", []), key=lambda i: -len(copies[i].fingerprint.digits))
    groups = list(by_identity.values())
    if not nameless:
        return groups
    alike: dict[str, list[tuple[int, list[int]]]] = defaultdict(list)

    def file_under_its_keys(index: int, group: list[int]) -> None:
        for key in copies[index].fingerprint.lookup_keys():
            alike[key].append((index, group))

    for group in groups:
        for index in group:
            file_under_its_keys(index, group)
    for index in nameless:
        mine = copies[index].fingerprint
        candidates = (entry for key in mine.lookup_keys() for entry in alike.get(key, []))
        matching = (group for other, group in candidates if mine.matches(copies[other].fingerprint))
        if not (group := next(matching, [])):
            groups.append(group)
        group.append(index)
        file_under_its_keys(index, group)
    return groups


def _session_of(members: list[int], copies: Sequence[Copy]) -> Session:
    members = sorted(members, key=lambda i: (-copies[i].n_rows, not copies[i].has_sidecar, i))
    mine = [copies[index] for index in members]

    def authority(copy: Copy) -> tuple[str, bool]:
        return copy.renamed_at, copy.has_sidecar

    # Among equals the longer ID wins, since a spreadsheet drops leading zeros.
    latest = max(mine, key=lambda copy: (*authority(copy), len(copy.participant)))
    rivals = {
        copy.participant
        for copy in mine
        if authority(copy) == authority(latest)
        and id_key(copy.participant) != id_key(latest.participant)
    }
    return Session(
        members,
        latest,
        session_id=max(copy.session_id for copy in mine),
        decision=max((copy.decision for copy in mine if copy.decision is not None), default=None),
        erased=any(copy.erased_id for copy in mine),
        rival_ids=sorted(rivals - {""}),
    )


def _tell_people_apart(namesakes: list[Session]) -> None:
    """One ID is one person, unless two sessions have one number: then one in each condition."""
    conditions_of: dict[int, set[str]] = defaultdict(set)
    for session in namesakes:
        conditions_of[session.session].add(session.condition)
    several_people = any(len(conditions) > 1 for conditions in conditions_of.values())
    for session in namesakes:
        session.person = (*session.latest.who, session.condition if several_people else "")


def _bar_withdrawn_people(namesakes: list[Session]) -> None:
    """A person's withdrawal covers their other sessions, but for one that was reinstated since."""
    for source in namesakes:
        if not (source.decision and source.decision.withdrawn and source.decision.whole_person):
            continue
        for other in namesakes:
            is_someone_else = other.session == source.session
            is_overruled = (other.decision or Decision()).at > source.decision.at
            if other.person == source.person and not (is_someone_else or is_overruled):
                other.barred_with_person = True


def clashes(sessions: Sequence[Session]) -> list[tuple[Session, Session]]:
    """Pairs of usable sessions with one ID, number and condition: two people, or a mistyped ID."""
    first_of: dict[Hashable, Session] = {}
    pairs = []
    for session in sessions:
        if not session.barred:
            place = (session.latest.who, session.session, session.condition)
            if (first := first_of.setdefault(place, session)) is not session:
                pairs.append((first, session))
    return pairs


def refuse_clashes(sessions: Sequence[Session], paths: Sequence[Path]) -> None:
    """`paths` has the file of each copy that was settled."""
    for first, second in clashes(sessions):
        one, other = paths[first.members[0]], paths[second.members[0]]
        raise UserError(
            f"{one} and {other} are different sessions, and both are session {first.session} of "
            f"participant {first.participant} in {first.condition}. Give one of them an ID of its "
            f'own: rdm-task rename "{other}" NEW_ID'
        )

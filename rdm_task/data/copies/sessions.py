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
    def decided_at(self) -> str:
        return self.decision.at if self.decision else ""

    @property
    def withdrawn_itself(self) -> bool:
        return self.erased or (self.decision or Decision()).withdrawn

    @property
    def covers_person(self) -> bool:
        """Whether its withdrawal is of the whole person."""
        return self.decision.withdrawn and self.decision.whole_person if self.decision else False

    @property
    def barred(self) -> bool:
        """Whether it must be neither used nor passed on."""
        return self.withdrawn_itself or self.barred_with_person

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
    keys = [copy.fingerprint.lookup_keys() for copy in copies]
    alike: dict[str, list[tuple[int, list[int]]]] = defaultdict(list)

    def file_under_its_keys(index: int, group: list[int]) -> None:
        for key in keys[index]:
            alike[key].append((index, group))

    for group in groups:
        for index in group:
            file_under_its_keys(index, group)
    for index in nameless:
        mine = copies[index].fingerprint
        candidates = (entry for key in keys[index] for entry in alike.get(key, []))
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
    for source in (session for session in namesakes if session.covers_person):
        for other in namesakes:
            is_someone_else = other.session == source.session
            is_overruled = other.decided_at > source.decided_at
            if other.person == source.person and not (is_someone_else or is_overruled):
                other.barred_with_person = True


def clashes(sessions: Sequence[Session]) -> list[tuple[Session, Session]]:
    """Pairs of sessions with one ID, number and condition: two people, or a mistyped ID.

    The second is usable. The first is too, unless it is a person's withdrawal that bars a further
    session, which might be either's.
    """
    in_doubt = {s.person for s in sessions if s.barred_with_person and not s.withdrawn_itself}
    first_of: dict[Hashable, Session] = {}
    pairs = []
    for session in sorted(sessions, key=lambda session: not session.barred):
        if not session.barred or session.person in in_doubt:
            place = (session.latest.who, session.session, session.condition)
            first = first_of.setdefault(place, session)
            if first is not session and not session.barred:
                pairs.append((first, session))
    return pairs


def refuse_clashes(sessions: Sequence[Session], paths: Sequence[Path]) -> None:
    """`paths` has the file of each copy that was settled."""
    for first, second in clashes(sessions):
        raise UserError(clash_in_words(second, paths[first.members[0]], paths[second.members[0]]))


def clash_in_words(session: Session, one: Path, other: Path) -> str:
    return (
        f"{one} and {other} are different sessions, and both are session {session.session} of "
        f"participant {session.participant} in {session.condition}. Give one person an ID of their "
        f'own, in each of their sessions: rdm-task rename "{other}" NEW_ID'
    )

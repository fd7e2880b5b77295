"""All the sessions in some folders, each once."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from rdm_task.common.errors import UserError
from rdm_task.data.archive.stored import NotASession, Stored, read_stored
from rdm_task.data.copies import Session, is_erasure, read_erasure, settle
from rdm_task.data.files import sidecar_path
from rdm_task.data.names import SessionName, id_digest, next_id, refuse_if_among


class Archive:
    def __init__(self, folders: Iterable[Path], subfolders: bool = False) -> None:
        self.stored: list[Stored] = []
        """Every copy, and every record of an erasure."""
        self.unreadable: dict[Path, str] = {}
        """Files that are named like a session's, and what is wrong with each."""
        paths = (path for folder in folders for path in _candidates(folder, subfolders))
        for path in {path.resolve(): path for path in paths}.values():
            self._read(path)
        self.sessions = settle([stored.copy for stored in self.stored])

    @classmethod
    def around(cls, path: Path, subfolders: bool = True) -> tuple[Self, Session]:
        """The folder that a session's file lies in, and that session."""
        named = read_stored(path).path
        archive = cls([named.parent], subfolders)
        for session in archive.sessions:
            if any(_is_same(copy.path, named) for copy in archive.copies_of(session)):
                return archive, session
        raise UserError(f"{path} is not a session's CSV. Name a file that ends in .csv.")

    def copies_of(self, session: Session) -> list[Stored]:
        """The fullest first, without erasure records."""
        members = (self.stored[index] for index in session.members)
        return [stored for stored in members if not stored.copy.erased_id]

    def of_person(self, session: Session) -> list[Session]:
        """This session and the person's others. Where two people share the ID, folders tell."""
        namesakes = [other for other in self.sessions if other.person == session.person]
        if len({other.session for other in namesakes}) < len(namesakes):
            namesakes = [one for one in namesakes if self._folders(one) & self._folders(session)]
        theirs = [one for one in namesakes if one is session or one.session != session.session]
        return sorted(theirs, key=lambda one: one.session)

    def next_participant(self, rehearsal: bool = False, prefix: str | None = None) -> str:
        names = {*(session.latest.name for session in self.sessions)}
        names.update(filter(None, map(SessionName.of, self.unreadable)))
        taken = {name.participant for name in names if name.rehearsal == rehearsal}
        return next_id(taken, {stored.copy.erased_id for stored in self.stored}, prefix)

    def refuse_if_taken(
        self, folder: Path, name: SessionName, moving: Stored | None = None
    ) -> None:
        """Refuse a name for a new session, or for one that is `moving`, that is not free."""
        others = [
            stored for stored in self.stored if not (moving and _is_same(stored.path, moving.path))
        ]
        if any(
            (stored.copy.erased_id, stored.copy.session)
            == (id_digest(name.participant), name.session)
            and stored.copy.rehearsal == name.rehearsal
            for stored in others
        ):
            raise UserError(
                f"Session {name.session} of {name.participant} was erased, and its name is not "
                "used again. Choose another ID."
            )
        by_file_name = map(SessionName.of, [*self.unreadable, *(s.path for s in others)])
        by_content = (stored.copy.name for stored in others if not stored.copy.erased_id)
        refuse_if_among({*filter(None, by_file_name), *by_content}, name, folder)

    def _folders(self, session: Session) -> set[Path]:
        return {self.stored[index].path.parent for index in session.members}

    def _read(self, path: Path) -> None:
        try:
            stored = Stored(path, read_erasure(path)) if is_erasure(path) else read_stored(path)
            self.stored.append(stored)
        except (UserError, OSError) as error:
            has_sidecar = sidecar_path(path).exists() and not isinstance(error, NotASession)
            if SessionName.of(path) or is_erasure(path) or has_sidecar:
                self.unreadable[path] = str(error)


def _candidates(folder: Path, subfolders: bool) -> Iterator[Path]:
    for path in sorted(folder.glob("*")):
        if path.name.startswith((".", "~$")):
            continue
        if path.is_dir():
            yield from _candidates(path, True) if subfolders and not path.is_symlink() else ()
        elif path.suffix.lower() == ".csv":
            yield path
        elif path.suffix == ".json" and SessionName.of(path):
            yield path.with_suffix(".csv")


def _is_same(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    return one.resolve() == other.resolve()

"""Change a stored session's ID or withdrawal, in its CSV and its sidecar together."""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from rdm_task.common.disk import Changes, aside_path
from rdm_task.common.errors import UserError
from rdm_task.common.sheets import Sheet
from rdm_task.data.archive.folder import Archive
from rdm_task.data.archive.stored import Stored, read_stored
from rdm_task.data.columns import FORMAT_VERSION, STAMP_COLUMNS, Cell, Stamp
from rdm_task.data.copies import Copy, Decision, Session
from rdm_task.data.copies.copy import moment_after
from rdm_task.data.files import claim, found_files, moved_with, session_files, sidecar_path
from rdm_task.data.names import clean_id
from rdm_task.data.rows import csv_bytes, csv_text
from rdm_task.data.sidecar import RENAMED_NOTE


def annotate(
    path: Path, note: str = "", withdrawn: bool | None = None, whole_person: bool = False
) -> None:
    """Add a note, or withdraw or reinstate the session, or all of the person's."""
    named = read_stored(path)
    if note and not named.sidecar:
        raise UserError(
            f"A note is kept in {sidecar_path(named.path)}, which is missing. Put it beside the "
            "CSV, or leave the note out."
        )
    if withdrawn is None:
        with claimed([named]), Changes() as changes:
            restate(changes, named, named.copy, note)
        return
    archive, session = Archive.around(path)
    if session.erased and not withdrawn:
        raise UserError(f"{path} is a copy of an erased session, which cannot be reinstated.")
    theirs = archive.of_person(session)
    # Withdrawing again must not narrow a person's withdrawal to one session.
    stays_whole = session.covers_person and all(other.barred for other in theirs)
    decision = decide(theirs, withdrawn, whole_person or stays_whole)
    copies = []
    for every in map(archive.copies_of, theirs if whole_person else [session]):
        # One copy that says so is enough, and a backup in a subfolder may be read-only.
        beside = [stored for stored in every if stored.path.parent == named.path.parent]
        copies += beside or every[:1]
    with claimed(copies), Changes() as changes:
        for stored in copies:
            its_note = note if stored.path.resolve() == named.path.resolve() else ""
            restate(changes, stored, replace(stored.copy, decision=decision), its_note)


def decide(sessions: Sequence[Session], withdrawn: bool, whole_person: bool) -> Decision:
    """A decision that is later than any that was made about these sessions."""
    moment = moment_after(*(session.decided_at for session in sessions))
    return Decision(moment, withdrawn, withdrawn and whole_person)


def rename(path: Path, participant: str, number: int | None = None) -> Path:
    """Store a session under the right ID. The old files stay, under names that nothing reads."""
    stored = read_stored(path)
    archive, session = Archive.around(path, subfolders=False)
    renamed = replace(
        stored.copy,
        participant=clean_id(participant),
        session=number or stored.copy.session,
        renamed_at=moment_after(session.latest.renamed_at),
    )
    archive.refuse_if_taken(stored.path.parent, renamed.name, stored)
    with claimed([stored]), Changes() as changes:
        return move(changes, stored, renamed)


def move(changes: Changes, stored: Stored, renamed: Copy) -> Path:
    """Give a stored copy another ID or number, in its content and in the names of its files."""
    new_path = renamed.name.csv_path(stored.path.parent)
    for file in filter(Path.exists, (stored.path, sidecar_path(stored.path))):
        changes.write(aside_path(file, "mistyped"), file.read_bytes())
    old = stored.copy
    number = "" if old.session == renamed.session else f", session {old.session}"
    note = f"{RENAMED_NOTE} {old.participant}{number}."
    restate(changes, stored, renamed, note, keep_original=False)
    for file in [*session_files(stored.path), *found_files(stored.path)]:
        target = moved_with(file, stored.path, new_path)
        if target.exists() and not target.samefile(file):  # on Windows, p01 and P01 are one file
            raise UserError(f"{target} is in the way. Move it elsewhere, or choose another ID.")
        changes.move(file, target)
    return new_path


def restate(
    changes: Changes, stored: Stored, wanted: Copy, note: str = "", keep_original: bool = True
) -> None:
    """Make a stored copy say what `wanted` does. Format 1 becomes format 2."""
    decision = wanted.decision
    if sidecar := stored.sidecar:
        assert decision is not None  # a sidecar always has one
        updates = {
            "participant": wanted.participant,
            "session": wanted.session,
            "renamed_at": wanted.renamed_at,
            "withdrawn": decision.withdrawn,
            "withdrawn_person": decision.whole_person,
            "decided_at": decision.at,
            "notes": [*sidecar.notes, note] if note else sidecar.notes,
        }
        changes.write(sidecar_path(stored.path), sidecar.model_copy(update=updates).as_json())
    if stored.sheet and wanted != stored.copy:
        stamp = Stamp(
            session_id=wanted.session_id,
            design=stored.design,
            criterion=stored.criterion,
            renamed_at=wanted.renamed_at,
            withdrawn=decision.withdrawn if decision else None,
            withdrawn_person=decision.whole_person if decision else False,
            decided_at=decision.at if decision else "",
            format_version=FORMAT_VERSION,
        )
        named: dict[str, Cell] = {"participant": wanted.participant, "session": wanted.session}
        if keep_original and not _is_as_written(stored.sheet):
            changes.write(aside_path(stored.path, "found"), stored.path.read_bytes())
        changes.write(stored.path, _rewritten(stored.sheet, named | asdict(stamp)))


def _rewritten(sheet: Sheet, constants: dict[str, Cell]) -> bytes:
    """The sheet with some columns set, and every other cell as it is written."""
    columns: dict[str, list[Cell]] = {}
    for name, column in sheet.columns.items():
        if name not in STAMP_COLUMNS:  # those go last
            columns[name] = [column.name, *column.map(str, object)]
    for name, value in constants.items():
        columns[name] = [name, *[value] * len(sheet.rows)]
    return csv_bytes(zip(*columns.values(), strict=True))


def _is_as_written(sheet: Sheet) -> bool:
    """False if rewriting would lose something: a spreadsheet's layout, or a half-written line."""
    columns = ([column.name, *column.map(str, object)] for column in sheet.columns.values())
    as_read = csv_text(zip(*columns, strict=True)).encode()
    return as_read == sheet.path.read_bytes().removeprefix(codecs.BOM_UTF8)


@contextmanager
def claimed(copies: Sequence[Stored]) -> Iterator[None]:
    """Refuse to change a session that is running."""
    with ExitStack() as locks:
        places = {(s.path.parent.resolve(), s.copy.who, s.copy.session): s for s in copies}
        for stored in places.values():
            locks.enter_context(claim(stored.path.parent, stored.copy.name))
        yield

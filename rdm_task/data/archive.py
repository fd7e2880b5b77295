"""What a supervisor does with stored sessions: find, annotate and rename them."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rdm_task.common.disk import set_aside, write_whole
from rdm_task.common.errors import UserError
from rdm_task.data.log import SessionLog, claim, frames_path, session_files
from rdm_task.data.names import SessionName, clean_id, refuse_if_taken, sessions_in
from rdm_task.data.rows import read_records
from rdm_task.data.sidecar import Sidecar, read_sidecar, write_sidecar
from rdm_task.design.schedule import counterbalance_group


class Stored(NamedTuple):
    path: Path
    sidecar: Sidecar


def name_of(sidecar: Sidecar) -> SessionName:
    return SessionName(sidecar.participant, sidecar.session, sidecar.rehearsal)


def unfinished_sessions(folder: Path) -> Iterator[Stored]:
    """The sessions in a folder that can be resumed."""
    for name in sorted(sessions_in(folder)):
        with suppress(UserError):
            sidecar = read_sidecar(name.csv_path(folder))
            if sidecar.status != "finished" and not sidecar.withdrawn:
                yield Stored(name.csv_path(folder), sidecar)


def _claim_stored(path: Path) -> AbstractContextManager[Path]:
    return claim(path.parent, name_of(read_sidecar(path)))


def annotate(path: Path, note: str = "", withdrawn: bool | None = None) -> None:
    """Add a closing note, or mark a session as withdrawn (or as not withdrawn after all)."""
    with _claim_stored(path):
        sidecar = read_sidecar(path)
        sidecar.notes += [note] if note else []
        sidecar.withdrawn = sidecar.withdrawn if withdrawn is None else withdrawn
        write_sidecar(path, sidecar)


def rename(path: Path, participant: str) -> Path:
    """Store a session under the right ID. The old files stay, under names that nothing reads."""
    sidecar = read_sidecar(path)
    old = name_of(sidecar)
    new = old._replace(participant=clean_id(participant))
    counterbalance_group(sidecar.condition, new.participant)
    with _claim_stored(path):
        refuse_if_taken(path.parent, new, ignoring=old)
        records = [replace(row, participant=new.participant) for row in read_records(path)]
        sidecar.participant = new.participant
        sidecar.notes += [f"The ID was corrected from {old.participant}."]
        frames = frames_path(path).read_bytes() if frames_path(path).exists() else b""
        # Set aside first: on Windows, p01 and P01 are one file.
        for file in filter(Path.exists, session_files(path)):
            set_aside(file, "mistyped")
        renamed = new.csv_path(path.parent)
        write_sidecar(renamed, sidecar)
        SessionLog(renamed, sidecar, records).save()
        write_whole(frames_path(renamed), frames)
    return renamed

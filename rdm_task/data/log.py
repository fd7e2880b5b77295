"""The files of a running session. A finished trial is never lost and never overwritten."""

import errno
import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from rdm_task.common.disk import set_aside, sync, write_whole
from rdm_task.common.errors import UserError
from rdm_task.data import rows
from rdm_task.data.names import SessionName, id_key
from rdm_task.data.record import Record
from rdm_task.data.sidecar import Sidecar, Start, read_sidecar, sidecar_path, write_sidecar
from rdm_task.design.schedule import make_schedule


@contextmanager
def claim(folder: Path, name: SessionName) -> Iterator[Path]:
    """Keep other processes off a session, and give its CSV's path. A kill frees the lock."""
    same_person = name._replace(participant=id_key(name.participant))
    lock = FileLock(same_person.csv_path(folder / ".locks").with_suffix(".lock"), blocking=False)
    try:
        (folder / ".locks").mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise UserError(
            f"Session {name.session} of participant {name.participant} is running in another "
            "window. Finish it there, or use another ID."
        ) from None
    except OSError as error:
        raise UserError(
            f"The data folder {folder} cannot be written ({error.strerror}). "
            "Choose another with --data."
        ) from error
    try:
        yield name.csv_path(folder)
    finally:
        lock.release()


def frames_path(csv_path: Path) -> Path:
    return csv_path.with_suffix(".frames.jsonl")


class SessionLog:
    """`add` a trial, then `save` until it works. Hold the session's `claim` throughout."""

    def __init__(
        self, path: Path, sidecar: Sidecar, records: Sequence[Record] = (), durable: bool = True
    ) -> None:
        self.path, self.sidecar, self.records, self.durable = path, sidecar, list(records), durable
        self._content = bytearray(rows.header(sidecar.participant, sidecar.condition.name))
        self._content += b"".join(map(rows.row, records))
        self._saved = 0
        self._unsaved_frames = ""

    @classmethod
    def reopen(cls, path: Path) -> Self:
        """An unfinished session, checked against its own schedule. Nothing is written yet."""
        sidecar = read_sidecar(path)
        if sidecar.status == "finished" or sidecar.withdrawn:
            state = "withdrawn" if sidecar.withdrawn else "finished"
            raise UserError(f"{path} is {state}, so it cannot be resumed. Start a new session.")
        if not path.exists() and sidecar.status != "running":
            raise UserError(f"{path} is missing. Put it back to resume the session.")
        records = rows.read_records(path) if path.exists() else []
        schedule = make_schedule(sidecar.condition, sidecar.seed, sidecar.group)[: len(records)]
        planned = [(sidecar.participant, trial.number, trial.coherence) for trial in schedule]
        if [(row.participant, row.trial, row.coherence) for row in records] != planned:
            raise rows.changed_elsewhere(path)
        return cls(path, sidecar, records)

    def begin(self, resume: Start | None = None) -> None:
        self.sidecar.resumes += [resume] if resume else []
        self._set_status("running")
        with suppress(FileNotFoundError):
            frames = frames_path(self.path).read_bytes()
            self._unsaved_frames = "" if frames.endswith(b"\n") or not frames else "\n"
        self.save()

    def elapsed_s(self) -> float:
        """Time since the first start; past the last trial even if the clock was set back."""
        by_clock = (datetime.now().astimezone() - self.sidecar.started).total_seconds()
        return max([by_clock, *((row.onset_s or 0) + (row.rt_s or 0) for row in self.records)])

    def add(self, record: Record, frame_intervals_s: Sequence[float]) -> None:
        self.records.append(record)
        self._content += rows.row(record)
        if frame_intervals_s:
            intervals_ms = [round(1000 * interval, 2) for interval in frame_intervals_s]
            entry = {"trial": record.trial, "intervals_ms": intervals_ms}
            self._unsaved_frames += json.dumps(entry, separators=(",", ":")) + "\n"

    def save(self) -> None:
        """Put what was added on the disk. After an OSError it is safe to call again."""
        if not (self.path.exists() and self.path.stat().st_size == self._saved):
            self._take_stock()
        # Opened anew each time, so that a file that was moved or replaced is noticed.
        with self.path.open("r+b") as file:
            file.seek(self._saved)
            file.write(self._content[self._saved :])
            if self.durable:
                sync(file)
        self._saved = len(self._content)
        if self._unsaved_frames:
            with frames_path(self.path).open("ab") as file:
                file.write(self._unsaved_frames.encode())
            self._unsaved_frames = ""

    def _take_stock(self) -> None:
        """The file is new, or was cut short or changed. Keep whatever is not ours, and go on."""
        if self.path.exists() and not self._content.startswith(self.path.read_bytes()):
            set_aside(self.path, "found")
        if not self.path.exists():
            write_whole(self.path, bytes(self._content), self.durable)
        self._saved = self.path.stat().st_size

    def finish(self) -> None:
        self._set_status("finished")

    def interrupt(self) -> Path | None:
        """Mark the session as resumable. If a trial cannot be saved, return where a copy went."""
        try:
            self.save()
            self._set_status("interrupted")
        except OSError:
            if self._saved < len(self._content):
                spare = Path(tempfile.mkdtemp(prefix="rdm-unsaved-")) / self.path.name
                write_whole(spare, bytes(self._content))
                return spare
        return None

    def explain(self, error: OSError) -> str:
        remedies = {
            errno.ENOSPC: "The disk is full. Free some space.",
            errno.EACCES: "The file is locked or read-only. Close it in any spreadsheet program.",
        }
        remedy = remedies.get(error.errno or 0, f"{error.strerror}. Check the drive.")
        return f"{error.filename or self.path}\n{remedy}"

    def _set_status(self, status: str) -> None:
        changed = self.sidecar.model_copy(update={"status": status})
        write_sidecar(self.path, changed, self.durable)
        self.sidecar = changed


def session_files(csv_path: Path) -> list[Path]:
    return [csv_path, sidecar_path(csv_path), frames_path(csv_path)]

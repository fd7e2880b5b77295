"""Writes that are on the disk itself when they return."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self


def sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
    if sys.platform == "darwin":  # where fsync leaves the data in the drive's cache
        import fcntl

        with suppress(OSError):  # network drives do not offer it
            fcntl.fcntl(file.fileno(), fcntl.F_FULLFSYNC)


def write_whole(path: Path, content: bytes, durable: bool = True) -> None:
    """Write a file so that a crash leaves either all of the old content or all of the new."""
    draft = _hidden(path, "part")
    try:
        _write(draft, content, durable)
        draft.replace(path)
    except OSError:
        _discard(draft)
        raise
    if durable:
        _sync_folder(path.parent)


def aside_path(path: Path, reason: str) -> Path:
    """A free name beside a file, which no command reads."""
    number = 1
    while (aside := path.with_name(f"{path.name}.{reason}{number}")).exists():
        number += 1
    return aside


def set_aside(path: Path, reason: str) -> Path:
    return path.rename(aside_path(path, reason))


class Changes:
    """Changes to several files, made in order when the `with` block ends: all of them, or none.

    Whatever needs space is written to hidden drafts first. Only renames follow, and each is undone
    if a later one fails.
    """

    def __init__(self) -> None:
        self._steps: list[_Step] = []
        self._drafts: list[Path] = []

    def write(self, path: Path, content: bytes) -> None:
        former = self._draft(path, path.read_bytes()) if path.exists() else None
        self._steps.append(_Step(self._draft(path, content), path, former))

    def move(self, path: Path, free_name: Path) -> None:
        self._steps.append(_Step(path, free_name))

    def remove(self, path: Path) -> None:
        self.move(path, self._draft_name(path))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if failure is None:
                self._take_steps()
        finally:
            for draft in self._drafts:
                _discard(draft)

    def _draft_name(self, path: Path) -> Path:
        self._drafts.append(_hidden(path, f"part{len(self._drafts)}"))
        return self._drafts[-1]

    def _draft(self, path: Path, content: bytes) -> Path:
        _write(draft := self._draft_name(path), content, durable=True)
        return draft

    def _take_steps(self) -> None:
        taken: list[_Step] = []
        try:
            for step in self._steps:
                step.take()
                taken.append(step)
        except BaseException:
            drafts, self._drafts = self._drafts, []  # if undoing fails too, they are all there is
            for step in reversed(taken):
                step.undo()
            self._drafts = drafts
            raise
        for folder in {step.target.parent for step in taken}:
            _sync_folder(folder)


class _Step(NamedTuple):
    source: Path
    target: Path
    former: Path | None = None
    """A copy of the file that this step replaces."""

    def take(self) -> None:
        try:
            self.source.replace(self.target)
        except OSError as error:  # name the user's file, and not our draft
            shown = self.target if self.source.name.startswith(".") else self.source
            raise OSError(error.errno, error.strerror, str(shown)) from error

    def undo(self) -> None:
        if self.former:
            self.former.replace(self.target)
        else:
            self.target.replace(self.source)


def _hidden(path: Path, ending: str) -> Path:
    return path.with_name(f".{path.name}.{ending}")


def _write(path: Path, content: bytes, durable: bool) -> None:
    with path.open("wb") as file:
        file.write(content)
        if durable:
            sync(file)


def _discard(draft: Path) -> None:
    with suppress(OSError):
        draft.unlink()


def _sync_folder(folder: Path) -> None:
    if sys.platform != "win32":  # Windows cannot open a folder to sync it
        with suppress(OSError):  # nor do some network drives offer it
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

"""Writes that are on the disk itself when they return."""

import os
import sys
from pathlib import Path
from typing import BinaryIO


def sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
    if sys.platform == "darwin":  # where fsync leaves the data in the drive's cache
        import contextlib
        import fcntl

        with contextlib.suppress(OSError):  # network drives do not offer it
            fcntl.fcntl(file.fileno(), fcntl.F_FULLFSYNC)


def write_whole(path: Path, content: bytes, durable: bool = True) -> None:
    """Write a file so that a crash leaves either all of the old content or all of the new."""
    draft = path.with_name(f".{path.name}.part")
    with draft.open("wb") as file:
        file.write(content)
        if durable:
            sync(file)
    draft.replace(path)
    if durable and sys.platform != "win32":  # Windows cannot open a folder to sync it
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def set_aside(path: Path, reason: str) -> Path:
    """Rename a file to a free name that no command reads."""
    number = 1
    while (aside := path.with_name(f"{path.name}.{reason}{number}")).exists():
        number += 1
    return path.rename(aside)

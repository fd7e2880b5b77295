"""Which reports and exports on this computer hold which sessions. No ID or trial is kept."""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import platformdirs

from rdm_task.common.disk import write_whole
from rdm_task.data.copies.copy import Copy
from rdm_task.data.copies.fingerprint import Fingerprint
from rdm_task.data.copies.sessions import group_copies
from rdm_task.data.names import digest


def remember_output(output: Path, copies: Iterable[Copy], kind: str = "") -> None:
    """Note what a file or folder now holds. An output is worth having even if this fails."""
    held = [[copy.session_id, *copy.fingerprint] for copy in copies]
    entry = json.dumps({"output": str(output.resolve()), "sessions": held})
    with suppress(OSError):
        _folder().mkdir(parents=True, exist_ok=True)
        name = digest(os.fsencode(output.resolve()), kind)
        write_whole(_folder() / f"{name}.json", entry.encode(), durable=False)


def outputs_holding(copies: Sequence[Copy]) -> list[Path]:
    """The outputs that are still where they were written, and hold any of some sessions."""
    outputs = set()
    for file in _folder().glob("*.json"):
        with suppress(OSError, ValueError, KeyError, TypeError):
            entry = json.loads(file.read_bytes())
            output = Path(entry["output"])
            if output.exists() and _overlap(copies, entry["sessions"]):
                outputs.add(output)
    return sorted(outputs)


def _overlap(copies: Sequence[Copy], held: list[list[str]]) -> bool:
    others = [
        Copy("", 0, "", session_id, Fingerprint(digits, opening))
        for session_id, digits, opening in held
    ]
    groups = group_copies([*copies, *others])
    return any(min(group) < len(copies) <= max(group) for group in groups)


def _folder() -> Path:
    return platformdirs.user_state_path("rdm-task", appauthor=False) / "outputs"

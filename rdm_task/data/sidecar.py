"""The JSON file beside a session's CSV: everything about it that is not a trial."""

import json
import platform
from datetime import datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from rdm_task import __version__
from rdm_task.common.disk import write_whole
from rdm_task.common.errors import UserError
from rdm_task.common.sheets import read_text
from rdm_task.design import Condition
from rdm_task.rig.settings import Finding, Rig

FORMAT_VERSION = 1
MAX_BYTES = 20_000_000


@cache
def software(*libraries: str) -> dict[str, str]:
    ours = {"rdm-task": __version__, "python": platform.python_version()}
    return ours | {name: version(name) for name in libraries} | {"system": platform.platform()}


class Start(BaseModel):
    """The machine as it was when a session was started or resumed."""

    started: datetime = Field(default_factory=lambda: datetime.now().astimezone())
    software: dict[str, str] = Field(
        default_factory=lambda: software("psychopy", "psychtoolbox", "pyglet", "numpy")
    )
    rig: Rig | None = None
    keyboard_backend: str | None = None
    refresh_hz: float | None = None
    screen_px: tuple[int, int] | None = None
    px_per_deg: float | None = None
    findings: list[Finding] = []
    override: str | None = None
    """The supervisor's reason for starting in spite of a fault."""


class Sidecar(Start):
    format_version: int = FORMAT_VERSION
    participant: str
    session: int
    status: Literal["running", "interrupted", "finished"] = "running"
    withdrawn: bool = False
    notes: list[str] = []
    details: dict[str, str] = {}
    """Answers to the condition's `participant_fields`."""
    rehearsal: bool = False
    simulation: dict[str, Any] | None = None
    """The model and the true parameters of a simulated participant."""
    seed: int
    group: int = 1
    condition: Condition
    resumes: list[Start] = []

    @property
    def latest_start(self) -> Start:
        return self.resumes[-1] if self.resumes else self


def sidecar_path(csv_path: Path) -> Path:
    return csv_path.with_suffix(".json")


def read_sidecar(csv_path: Path) -> Sidecar:
    path = sidecar_path(csv_path)
    if not path.is_file():
        raise UserError(
            f"{path} is missing. Name a session's CSV that has its .json file beside it."
        )
    try:
        content = json.loads(read_text(path, MAX_BYTES))
        if content["format_version"] > FORMAT_VERSION:
            raise UserError(f"{path} was written by a newer rdm-task. Upgrade to read it.")
        return Sidecar.model_validate(content)
    except (ValidationError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise UserError(
            f"{path} is damaged, or is not a session's sidecar. Restore it from a backup, or move "
            "it away: the CSV alone can be analysed."
        ) from error


def write_sidecar(csv_path: Path, sidecar: Sidecar, durable: bool = True) -> None:
    write_whole(sidecar_path(csv_path), sidecar.model_dump_json(indent=2).encode(), durable)

"""Run one session at a real window, from the checks before it to the files after it."""

import secrets
import traceback
from dataclasses import dataclass, field
from pathlib import Path

from rdm_task.checks.automatic import check_folder, check_rig
from rdm_task.common.errors import UserError
from rdm_task.data.archive import Archive
from rdm_task.data.files import claim
from rdm_task.data.log import SessionLog
from rdm_task.data.names import SessionName
from rdm_task.data.sidecar import Sidecar, Start
from rdm_task.design import Condition
from rdm_task.design.schedule import counterbalance_group
from rdm_task.hardware.station import Station, open_station
from rdm_task.presentation.autopilot import Autopilot
from rdm_task.presentation.live import LiveStage
from rdm_task.rig.settings import Finding, Rig
from rdm_task.session.flow import Stopped, run_session

QUICK_CHECK_S = 0.5


class RigFault(UserError):
    """The rig would spoil the data. A supervisor can override this."""


@dataclass(frozen=True)
class Plan:
    """The session to run."""

    folder: Path
    name: SessionName
    condition: Condition
    resume: bool = False
    seed: int | None = None
    details: dict[str, str] = field(default_factory=dict)

    def check(self) -> None:
        """Refuse a new session that cannot be stored."""
        if not self.resume:
            Archive([self.folder]).refuse_if_taken(self.folder, self.name)
            counterbalance_group(self.condition, self.name.participant)


def launch(
    plan: Plan, rig: Rig, autopilot: bool = False, override: str | None = None
) -> SessionLog:
    """Run a session until it is finished or stopped; its sidecar's status says which."""
    with claim(plan.folder, plan.name) as path:
        plan.check()
        log = SessionLog.reopen(path) if plan.resume else None
        with open_station(plan.condition, rig) as station:
            start = _checked_start(plan, rig, station, override)
            log = log or SessionLog(path, _new_sidecar(plan, start))
            log.begin(start if plan.resume else None)
            if autopilot:
                _play(log, Autopilot(plan.condition, rig, station.frames, log.sidecar.seed))
            else:
                _play(log, LiveStage(plan.condition, rig, station.frames))
    return log


def _checked_start(plan: Plan, rig: Rig, station: Station, override: str | None) -> Start:
    findings: list[Finding] = []
    if not plan.name.rehearsal:
        findings = check_rig(plan.condition, rig, *station, QUICK_CHECK_S)
        findings.append(check_folder(plan.folder))
    faults = [str(finding) for finding in findings if finding.status == "fault"]
    if faults and not override:
        raise RigFault("This rig would spoil the data.\n\n" + "\n\n".join(faults))
    display = station.frames.display
    return Start(
        rig=rig,
        keyboard_backend=display.keyboard_backend,
        refresh_hz=round(station.frames.hz, 3),
        screen_px=display.size_px,
        px_per_deg=round(display.px_per_deg, 3),
        findings=findings,
        override=override if faults else None,
    )


def _new_sidecar(plan: Plan, start: Start) -> Sidecar:
    return Sidecar(
        **dict(start),
        **plan.name._asdict(),
        condition=plan.condition,
        details=plan.details,
        seed=secrets.randbits(32) if plan.seed is None else plan.seed,
        group=counterbalance_group(plan.condition, plan.name.participant),
    )


def _play(log: SessionLog, stage: LiveStage) -> None:
    try:
        stage.close(run_session(log, stage))
    except Stopped:
        _interrupt(log)
    except Exception as error:
        if log.sidecar.status != "finished":
            _interrupt(log)
        if isinstance(error, UserError):
            raise
        report = log.path.with_suffix(".crash.log")
        with report.open("a", encoding="utf-8") as file:
            traceback.print_exc(file=file)
        raise UserError(
            f"The program failed ({error!r}). All {len(log.records)} finished trials are saved: "
            f"start it again and resume the session. The details for a bug report are in {report}"
        ) from error


def _interrupt(log: SessionLog) -> None:
    if spare := log.interrupt():
        raise UserError(
            f"The last trial could not be saved in {log.path}. A whole copy is in {spare}. "
            "Once the folder can be written, put that copy in its place and resume the session."
        )

"""`rdm-task run`: settle which session to run, with or without dialogs, and see it through."""

import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from rdm_task.commands.run.closing_summary import summarise
from rdm_task.commands.run.in_window import Plan, RigFault, launch
from rdm_task.common.errors import UserError
from rdm_task.common.forms import Ask, Cancelled, Form, Question, ask_in_terminal
from rdm_task.data.archive import Archive, Stored, annotate
from rdm_task.data.files import claim
from rdm_task.data.log import SessionLog
from rdm_task.data.names import SessionName, clean_id
from rdm_task.design import bundled_conditions, load_condition
from rdm_task.hardware.station import find_rig, require_screen
from rdm_task.rig.settings import default_rig_path

DEFAULT_CONDITION = "experiment1"


@dataclass(frozen=True)
class Request:
    """What the command line said."""

    folder: Path
    condition: str | None = None
    participant: str | None = None
    session: int | None = None
    rig: Path | None = None
    seed: int | None = None
    resume: bool = False
    rehearse: bool = False
    autopilot: bool = False
    override: str | None = None

    @property
    def rehearsal(self) -> bool:
        return self.rehearse or self.autopilot


def supervise(request: Request) -> tuple[str, bool]:
    """Run a session. Return what to tell the supervisor, and whether it was finished."""
    if request.autopilot or request.resume or (request.condition and request.participant):
        plan = _resume_plan(request) if request.resume else _plan_from_flags(request)
        log = _run(plan, request, ask_in_terminal if sys.stdin.isatty() else None, None)
    else:
        if request.condition:
            load_condition(request.condition)  # its mistakes are better read in the terminal
        require_screen()
        from rdm_task.hardware.dialog import ask_in_dialog

        log = _with_dialogs(request, ask_in_dialog)
    return _outcome(log), log.sidecar.status == "finished"


def _with_dialogs(request: Request, ask: Ask) -> SessionLog:
    try:
        log = _run(_offer_resume(request, ask) or _ask_plan(request, ask), request, ask, ask)
    except UserError as error:
        with suppress(Cancelled):  # a desktop shortcut has no terminal to read this in
            ask(Form("The session cannot go on", str(error), [], lambda: None))
        raise
    with suppress(Cancelled):
        ask(_closing_form(log))
    return log


def _run(plan: Plan, request: Request, ask_rig: Ask | None, ask_override: Ask | None) -> SessionLog:
    plan.check()
    if request.rig and request.rig.suffix and not request.rig.exists() and ask_rig is None:
        raise UserError(f"There is no rig file {request.rig}. Make it with 'rdm-task rig --rig'.")
    rig = find_rig(request.rig, ask_rig, required=not plan.name.rehearsal)
    try:
        return launch(plan, rig, request.autopilot, request.override)
    except RigFault as fault:
        if ask_override is None:
            raise UserError(
                f'{fault}\n\nTo start in spite of this, add --override "your reason".'
            ) from None
        return launch(plan, rig, override=ask_override(_override_form(fault)))


def _plan_from_flags(request: Request) -> Plan:
    participant = request.participant
    if participant is None:
        participant = Archive([request.folder]).next_participant(rehearsal=True, prefix="autopilot")
    name = SessionName(clean_id(participant), request.session or 1, request.rehearsal)
    condition = load_condition(request.condition or DEFAULT_CONDITION)
    return Plan(request.folder, name, condition, seed=request.seed)


def _resumable(request: Request) -> list[Stored]:
    participant = request.participant and clean_id(request.participant)
    return [
        stored
        for stored in Archive([request.folder]).stored
        if stored.sidecar
        and stored.sidecar.status != "finished"
        and not stored.sidecar.withdrawn
        and participant in (None, stored.sidecar.participant)
        and request.session in (None, stored.sidecar.session)
        and stored.sidecar.rehearsal == request.rehearsal
    ]


def _resuming(stored: Stored) -> Plan:
    return Plan(stored.path.parent, stored.sidecar.name, stored.sidecar.condition, resume=True)


def _describe(stored: Stored) -> str:
    sidecar = stored.sidecar
    return (
        f"{sidecar.participant}, session {sidecar.session} "
        f"({sidecar.condition.name}, started {sidecar.started:%Y-%m-%d %H:%M})"
    )


def _resume_plan(request: Request) -> Plan:
    found = _resumable(request)
    if not found and not request.rehearsal:  # a rehearsal stays one, so its flag may be left out
        found = _resumable(replace(request, rehearse=True))
    if not found:
        whose = f" of participant {request.participant}" if request.participant else ""
        raise UserError(
            f"{request.folder} holds no unfinished session{whose} with a readable sidecar. "
            "Check the ID, the session and --data, or start a new session without --resume."
        )
    if len(found) > 1:
        raise UserError(
            "Several sessions are unfinished. Choose one with --participant and --session:\n"
            + "\n".join(map(_describe, found))
        )
    started_as = found[0].sidecar.condition.name
    if request.condition and load_condition(request.condition).name != started_as:
        raise UserError(f"That session was started as {started_as}. Resume it with no condition.")
    return _resuming(found[0])


def _offer_resume(request: Request, ask: Ask) -> Plan | None:
    choices = {f"Resume {_describe(stored)}": stored for stored in _resumable(request)}
    if not choices:
        return None
    # A new session is the default: a habitual Enter must not add to another person's data.
    new = "Start a new session"
    question = Question("What now?", new, [new, *choices])
    text = "These sessions were not finished, and can go on from where they stopped:\n"
    text += "\n".join(map(_describe, list(choices.values())[-10:]))
    chosen = ask(Form("Unfinished session", text, [question], choices.get))
    return _resuming(chosen) if chosen else None


def _ask_plan(request: Request, ask: Ask) -> Plan:
    own = [str(path) for path in sorted(request.folder.glob("conditions/*.y*ml"))]
    default = request.condition or DEFAULT_CONDITION

    def accept(participant: str, session: str, condition: str) -> Plan:
        if not session.isdecimal() or int(session) < 1:
            raise UserError("The session must be a whole number, such as 1.")
        typed = replace(request, participant=participant, session=int(session), condition=condition)
        plan = _plan_from_flags(typed)
        with claim(plan.folder, plan.name):
            plan.check()
        return plan

    suggestion = request.participant or Archive([request.folder]).next_participant(
        request.rehearsal
    )
    questions = [
        Question("Participant", suggestion),
        Question("Session", str(request.session or 1)),
        Question("Condition", default, [*own, *bundled_conditions()], free=True),
    ]
    text = f"Data folder: {request.folder.resolve()}\nRig: {request.rig or default_rig_path()}"
    plan = ask(Form("Rehearsal" if request.rehearsal else "New session", text, questions, accept))
    if not (names := [getattr(d, "name", d) for d in plan.condition.participant_fields]):
        return plan
    text = f"About participant {plan.name.participant}. Any of these may be left empty."
    answers = ask(Form("Participant details", text, list(map(Question, names)), lambda *a: a))
    return replace(plan, details={n: a for n, a in zip(names, answers, strict=True) if a})


def _override_form(fault: RigFault) -> Form[str]:
    def accept(reason: str) -> str:
        if not reason:
            raise UserError("Give a reason to start anyway, or press Cancel.")
        return reason

    text = f"{fault}\n\nIf you start anyway, your reason is saved and the report flags the session."
    return Form("Rig fault", text, [Question("Reason to start anyway")], accept)


def _closing_form(log: SessionLog) -> Form[None]:
    withdraw = "Withdrawn: leave it out of the analysis"
    return Form(
        "Session ended",
        _outcome(log),
        [Question("Note"), Question("This session", "Keep", ["Keep", withdraw])],
        lambda note, fate: annotate(log.path, note, fate == withdraw),
    )


def _outcome(log: SessionLog) -> str:
    sidecar = log.sidecar
    heading = f"Participant {sidecar.participant} finished {sidecar.condition.name}."
    if sidecar.status != "finished":
        heading = (
            f"Stopped after {len(log.records)} of {sidecar.condition.n_trials} trials, all saved. "
            "To go on, start again and resume the session (--resume)."
        )
    doubts = [f.line for f in sidecar.latest_start.findings if f.status != "ok"]
    label = ["This was a rehearsal, which the analysis leaves out."] if sidecar.rehearsal else []
    return "\n".join([heading, *label, "", summarise(log.records, log.path), *doubts])

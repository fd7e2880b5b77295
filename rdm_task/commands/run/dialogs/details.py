"""The last dialog before a session: who is about to run what, and their details."""

from dataclasses import replace

from rdm_task.commands.run.plan import Plan
from rdm_task.common.forms import Ask, Form, Question
from rdm_task.data.archive import Archive
from rdm_task.design.outputs.details import Detail
from rdm_task.study.study import Study


def ask_details(plan: Plan, study: Study | None, archive: Archive, ask: Ask) -> Plan:
    asked = [*plan.condition.participant_fields]
    asked += study.settings.participant_fields if study else []
    details = list({detail.name: detail for detail in asked}.values())
    if not (details or plan.assignment):
        return plan
    known = _known_details(plan, archive)

    def accept(*typed: str) -> Plan:
        answers = {detail.name: detail.read(t) for detail, t in zip(details, typed, strict=True)}
        return replace(plan, details={n: a for n, a in answers.items() if a is not None})

    questions = [
        Question(
            detail.label + (" (needed)" if detail.required else ""),
            str(known.get(detail.name, "")),
            ["", *detail.choices] if detail.choices else [],
        )
        for detail in details
    ]
    return ask(Form("Participant details", _text(plan, details), questions, accept, ok="Start"))


def _known_details(plan: Plan, archive: Archive) -> dict[str, str | int | float]:
    """What a returning participant has said before."""
    known: dict[str, str | int | float] = {}
    for session in sorted(archive.sessions, key=lambda session: session.session):
        if not session.barred and session.latest.name == plan.name._replace(
            session=session.session
        ):
            for stored in archive.copies_of(session):
                known |= stored.sidecar.details if stored.sidecar else {}
    return known


def _text(plan: Plan, details: list[Detail]) -> str:
    out_of = f" of {len(plan.assignment.order)}" if plan.assignment else ""
    text = f"{plan.name.participant}, session {plan.name.session}{out_of}: {plan.condition.name}."
    if all(detail.required for detail in details):
        return text
    but = ", unless it is needed" if any(detail.required for detail in details) else ""
    return f"{text}\nAny of these may be left empty{but}."

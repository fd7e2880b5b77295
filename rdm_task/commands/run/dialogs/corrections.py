"""The dialogs that correct an ID or record a withdrawal, so that neither needs a terminal."""

from collections.abc import Callable
from pathlib import Path

from rdm_task.commands.stored.corrections import (
    correct_id,
    describe,
    erase_data,
    reinstate,
    withdraw,
)
from rdm_task.common.errors import UserError
from rdm_task.common.forms import Ask, Form, Question, message
from rdm_task.data.archive import Archive

WITHDRAW = "Withdraw: leave the data out of the analysis"
ERASE = "Erase: delete the data for good"
REINSTATE = "Take back a withdrawal that was a mistake"
_DECISIONS: dict[str, Callable[[Path, None, Ask], str]] = {
    WITHDRAW: withdraw,
    ERASE: erase_data,
    REINSTATE: reinstate,
}


def ask_id_correction(archive: Archive, ask: Ask) -> None:
    sessions = _sessions_by_label(archive)

    def accept(label: str, participant: str, number: str) -> str:
        if number and not (number.isdecimal() and int(number)):
            raise UserError("The session must be a whole number, such as 2, or be left empty.")
        return correct_id(_chosen(sessions, label), participant, int(number) if number else None)[1]

    text = (
        "Choose the session whose ID was mistyped. Give a number only if that is wrong too, as "
        "when someone who came back was entered as new."
    )
    questions = [
        Question("Session", "", ["", *sessions]),
        Question("The right ID"),
        Question("The right session number"),
    ]
    ask(message("Done", ask(Form("Correct an ID", text, questions, accept))))


def ask_withdrawal(archive: Archive, ask: Ask) -> None:
    sessions = _sessions_by_label(archive)
    text = "If the person has several sessions, you are asked next whether all of them are meant."
    questions = [
        Question("Session", "", ["", *sessions]),
        Question("What to do", WITHDRAW, list(_DECISIONS)),
    ]

    def accept(label: str, decision: str) -> tuple[Path, str]:
        return _chosen(sessions, label), decision

    ask(message("Done", carry_out(*ask(Form("Withdrawal", text, questions, accept)), ask)))


def carry_out(path: Path, decision: str, ask: Ask) -> str:
    """Say what was done, or why nothing was."""
    try:
        return _DECISIONS[decision](path, None, ask)
    except UserError as error:
        return f"Nothing was changed. {error}"
    except OSError as error:
        return (
            f"Nothing was changed. {error.filename}: {error.strerror}. Close it in other programs, "
            "check the free space, and try again with Withdrawal in the first dialog."
        )


def _sessions_by_label(archive: Archive) -> dict[str, Path]:
    labelled = {}
    for session in sorted(archive.sessions, key=lambda session: session.latest.name):
        if copies := archive.copies_of(session):
            label = describe(session)
            label += ", rehearsal" * session.latest.rehearsal + ", withdrawn" * session.barred
            label += f", in {copies[0].path.name}" * (label in labelled)
            labelled[label] = copies[0].path
    return labelled


def _chosen(sessions: dict[str, Path], label: str) -> Path:
    if label not in sessions:
        raise UserError("Choose the session from the list.")
    return sessions[label]


DETOURS: dict[str, Callable[[Archive, Ask], None]] = {
    "Correct an &ID…": ask_id_correction,
    "&Withdrawal…": ask_withdrawal,
}

"""The dialog after a session."""

from contextlib import suppress
from pathlib import Path

from rdm_task.commands.run.dialogs.corrections import ERASE, WITHDRAW, carry_out
from rdm_task.commands.stored.corrections import add_note, correct_id
from rdm_task.common.forms import Ask, Cancelled, Form, Question, message
from rdm_task.data.log import SessionLog

_KEEP = "Keep"


def close_session(log: SessionLog, outcome: str, ask: Ask) -> list[str]:
    """Take a note, a corrected ID and a withdrawal. Return what to say of them."""
    path, participant, said = log.path, log.sidecar.participant, []

    def accept(note: str, fate: str, right_id: str) -> str:
        nonlocal path, participant
        if right_id not in ("", participant):
            path, done = correct_id(path, right_id)
            participant = right_id
            said.append(done)
        if note:
            add_note(path, note)
        return fate

    questions = [
        Question("Note"),
        Question("This session", _KEEP, [_KEEP, WITHDRAW, ERASE]),
        Question("The right ID, if it was mistyped"),
    ]
    with suppress(Cancelled):
        fate = ask(Form("Session ended", outcome, questions, accept))
        if fate != _KEEP:
            said.append(_decided(path, fate, ask))
        if said:
            ask(message("Done", "\n\n".join(said)))
    return said


def _decided(path: Path, fate: str, ask: Ask) -> str:
    try:
        return carry_out(path, fate, ask)
    except Cancelled:
        return "The session is still KEPT. To change that, use Withdrawal in the first dialog."

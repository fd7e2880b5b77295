"""The dialogs of a study, which knows who is next and what they run."""

from functools import partial
from pathlib import Path

from rdm_task.commands.run.plan import Plan, Request
from rdm_task.common.forms import Ask, Form, Question
from rdm_task.common.words import counted
from rdm_task.data.names import SessionName, clean_id
from rdm_task.study.computer import set_computer, this_computer
from rdm_task.study.roster import Roster
from rdm_task.study.study import Study

_MOST_LISTED = 8


def ask_computer(study: Study, folder: Path, ask: Ask) -> str:
    settings = study.settings
    if known := this_computer(settings, folder):
        return known
    text = (
        f"The study {settings.name} runs on {len(settings.computers)} computers. Each starts its "
        "IDs with letters of its own, so no two may make the same choice. This is asked once."
    )
    question = Question("This computer is", "", ["", *settings.computers])
    return ask(Form("Which computer?", text, [question], partial(set_computer, settings, folder)))


def next_person_form(request: Request, roster: Roster) -> Form[Plan]:
    def accept(typed: str) -> Plan:
        participant = clean_id(typed)
        turn = roster.turn_of(participant)
        return Plan(
            request.folder,
            SessionName(participant, turn.session),
            roster.study.conditions[turn.condition],
            seed=request.seed,
            assignment=turn.assignment,
        )

    choices = [roster.new_id, *(person.participant for person in roster.due_back)]
    default = request.participant or roster.next_id
    question = Question("Participant", default, choices, free=True)
    return Form("Next participant", _overview(request.folder, roster), [question], accept)


def _overview(folder: Path, roster: Roster) -> str:
    settings = roster.study.settings
    computer = f", computer {roster.computer}" if len(settings.computers) > 1 else ""
    left = f"{counted(len(roster.free), 'place')} left here"
    lines = [
        f"Study {settings.name}{computer}: {left}.",
        f"Data folder: {folder.resolve()}",
        "",
        f"A new participant gets the ID {roster.new_id}"
        + ("." if roster.free else ", and would go beyond the plan."),
    ]
    for person in roster.due_back[:_MOST_LISTED]:
        lines.append(f"{person.participant} is due for {person.not_begun[0]}.")
    if (more := len(roster.due_back) - _MOST_LISTED) > 0:
        lines.append(f"The list below has {more} more who are due.")
    return "\n".join(lines)

"""The commands that run sessions and look after their files."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from rdm_task.cli.options import DataFolder, RigFile, SessionFile
from rdm_task.common.command import CONDITION_HELP
from rdm_task.common.errors import UserError

commands = Typer()


@commands.command()
def run(
    condition: Annotated[str | None, Argument(help=CONDITION_HELP)] = None,
    participant: Annotated[str | None, Option(help="With CONDITION, no dialog opens.")] = None,
    session: Annotated[int | None, Option(min=1, help="From 1.", show_default="1")] = None,
    data: DataFolder = None,
    rig: RigFile = None,
    seed: Annotated[int | None, Option(min=0, help="Fixes the order and the dots.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with an unfinished session.")] = False,
    rehearse: Annotated[
        bool, Option("--rehearse", help="Skip the rig's checks; the analysis leaves it out.")
    ] = False,
    autopilot: Annotated[
        bool, Option("--autopilot", help="A quick rehearsal that presses its own keys.")
    ] = False,
    override: Annotated[
        str | None, Option(metavar="REASON", help="Start in spite of a fault in the rig.")
    ] = None,
) -> None:
    """Run a session."""
    from rdm_task.commands.run.choose_session import Request, supervise
    from rdm_task.common.forms import Cancelled
    from rdm_task.rig.settings import default_data_folder

    folder = data or default_data_folder()
    request = Request(
        folder, condition, participant, session, rig, seed, resume, rehearse, autopilot, override
    )
    try:
        outcome, finished = supervise(request)
    except Cancelled:
        raise UserError("Cancelled. No session was started.") from None
    print(outcome)
    raise Exit(0 if finished else 1)


@commands.command()
def scores(
    folder: Annotated[Path | None, Argument(show_default="~/rdm-data")] = None,
) -> None:
    """Rank the participants in a data folder by their scores."""
    from rdm_task.commands.scores import ranking, read_scores
    from rdm_task.rig.settings import default_data_folder

    print(ranking(read_scores(folder or default_data_folder())))


@commands.command()
def note(
    file: SessionFile,
    text: Annotated[str, Argument(help="A note to keep with the session.")] = "",
    withdrawn: Annotated[
        bool | None, Option("--withdraw/--reinstate", help="Leave it out of every analysis.")
    ] = None,
) -> None:
    """Add a note to a session, or mark it as withdrawn."""
    from rdm_task.data.archive import annotate

    if not text and withdrawn is None:
        raise UserError("There is nothing to save. Give a note, --withdraw or --reinstate.")
    annotate(file, text, withdrawn)
    print("Saved.")


@commands.command()
def rename(file: SessionFile, participant: Annotated[str, Argument(help="The right ID.")]) -> None:
    """Correct a session's mistyped participant ID."""
    from rdm_task.data import archive

    print(f"The session is now {archive.rename(file, participant)}")

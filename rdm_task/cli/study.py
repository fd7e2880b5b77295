"""The commands that follow a whole study."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from rdm_task.common.errors import UserError

commands = Typer()

Folders = Annotated[
    list[Path] | None,
    Argument(metavar="[FOLDER]...", help="One or more data folders.", show_default="~/rdm-data"),
]


@commands.command()
def status(folders: Folders = None) -> None:
    """Show who is done, what is left, and what has not reached the second copy."""
    from rdm_task.commands.stored.status import status
    from rdm_task.rig.settings import default_data_folder

    print(status(folders or [default_data_folder()]))


@commands.command()
def methods(folders: Folders = None) -> None:
    """Draft a paper's methods from the sessions as they were really run."""
    from rdm_task.rig.settings import default_data_folder
    from rdm_task.study.gather import gather
    from rdm_task.study.methods import draft_methods

    print(draft_methods(gather(folders or [default_data_folder()])))


@commands.command()
def backup(
    folder: Annotated[
        Path | None, Argument(metavar="[FOLDER]", help="A data folder.", show_default="~/rdm-data")
    ] = None,
) -> None:
    """Bring a study's second copy up to date."""
    from rdm_task.rig.settings import default_data_folder
    from rdm_task.study.second_copy import second_copy_of

    folder = folder or default_data_folder()
    if not (copy := second_copy_of(folder)):
        raise UserError(
            f"{folder} has no second copy on this computer. Name another folder as 'second_copy' "
            "in its study.yaml."
        )
    print(copy.update())

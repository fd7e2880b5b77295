"""The commands that check and show a design."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from rdm_task.cli.options import RigFile, SessionFile
from rdm_task.common.command import CONDITION_HELP, ConditionName
from rdm_task.common.errors import UserError

commands = Typer()


@commands.command()
def check(conditions: Annotated[list[str], Argument(help=CONDITION_HELP)]) -> None:
    """Check condition files, and give each one's trials, cells and expected duration."""
    from rdm_task.commands.check import describe
    from rdm_task.design.loading import examine_condition

    refusals = []
    for name in conditions:
        try:
            condition, remarks = examine_condition(name)
            print(describe(condition), *remarks, sep="\n")
        except UserError as error:
            refusals.append(str(error))
    if refusals:
        raise UserError("\n".join(refusals))


@commands.command()
def copy(
    condition: ConditionName, file: Annotated[Path, Argument(help="The new YAML file.")]
) -> None:
    """Copy a condition to edit, with the schema that gives editors completion."""
    from rdm_task.design.loading import copy_condition

    copy_condition(condition, file)
    print(f"Wrote {file}. Edit it, then run: rdm-task check {file}")


@commands.command()
def preview(
    condition: ConditionName,
    out: Annotated[Path, Option(help="The folder for the pictures.")] = Path("preview"),
) -> None:
    """Draw a design's schedule and screens, and animate its dots at each level."""
    from rdm_task.commands.preview import write_preview
    from rdm_task.design import load_condition

    for file in write_preview(load_condition(condition), out):
        print(f"Wrote {file}")


@commands.command()
def replay(
    file: SessionFile,
    trial: Annotated[int | None, Option(help="One trial.", show_default="all")] = None,
    movie: Annotated[Path | None, Option(help="Save an .mp4; needs no display.")] = None,
    rig: RigFile = None,
) -> None:
    """Show logged trials again, or save them as a movie."""
    from rdm_task.commands.replay import logged_trials, replay_on_screen, replay_to_movie
    from rdm_task.hardware.find_rig import find_rig

    condition, clips = logged_trials(file, trial)
    if movie:
        replay_to_movie(condition, clips, movie)
        print(f"Wrote {movie}")
    else:
        replay_on_screen(condition, clips, find_rig(rig, None, required=False))

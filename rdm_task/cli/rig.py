"""The commands that set up a computer."""

import sys
from typing import Annotated

from typer import Exit, Option, Typer

from rdm_task.cli.options import DataFolder, RigFile
from rdm_task.common.command import ConditionName

commands = Typer()


@commands.command(name="rig")
def check_station(
    condition: ConditionName = "experiment1",
    rig: RigFile = None,
    data: DataFolder = None,
    width_cm: Annotated[float | None, Option(help="The width of the picture.")] = None,
    distance_cm: Annotated[float | None, Option(help="From the eyes to the screen.")] = None,
    refresh_hz: Annotated[float | None, Option(help="The expected refresh rate.")] = None,
    screen: Annotated[int | None, Option(help="Which screen, from 0.")] = None,
    monitor: Annotated[str | None, Option(help="Take the sizes from Monitor Center.")] = None,
    photodiode: Annotated[str | None, Option(help="off, or a corner such as top-left.")] = None,
    unattended: Annotated[
        bool, Option("--unattended", help="Skip the key check and the ruler.")
    ] = False,
) -> None:
    """Describe this rig, and check it. Settings given here are remembered."""
    from rdm_task.checks.attended import examine_rig
    from rdm_task.common.forms import ask_in_terminal
    from rdm_task.design import load_condition
    from rdm_task.hardware.station import find_rig
    from rdm_task.rig.settings import default_data_folder

    design = load_condition(condition)
    changes = {"width_cm": width_cm, "distance_cm": distance_cm, "refresh_hz": refresh_hz}
    choices = {"screen": screen, "monitor": monitor, "photodiode": photodiode}
    found = find_rig(rig, ask_in_terminal if sys.stdin.isatty() else None, True, changes | choices)
    print("Rig:", ", ".join(f"{name} {value}" for name, value in found if value is not None))
    findings = examine_rig(design, found, data or default_data_folder(), not unattended)
    for finding in findings:
        print(finding.line)
    raise Exit(any(finding.status == "fault" for finding in findings))

"""The commands that plan a study."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

import analysis
from analysis.cli.options import Out, Seed, listed
from analysis.cli.read_options import Read, reads_data
from rdm_task.common.command import ConditionName
from rdm_task.common.errors import UserError

commands = Typer()


@commands.command()
def simulate(
    condition: ConditionName,
    participants: Annotated[int, Option(min=1, max=10_000, help="How many.")],
    out: Out,
    model: Annotated[
        str, Option(help="simple, hierarchical, trend, running or filter.")
    ] = "hierarchical",
    gamma: Annotated[float, Option(help="Every participant's true γ.")] = 0.0,
    seed: Seed = 0,
) -> None:
    """Play model participants through a design, and write their sessions, marked as simulated."""
    files = analysis.simulate_sessions(condition, participants, out, model, gamma, seed)
    print(f"Simulated sessions written in {out}: {len(files)} ({model}, γ = {gamma:g})")


@commands.command()
@reads_data
def calibrate(
    read: Read,
    out: Out = Path("calibration"),
    extends: Annotated[str, Option(help="The condition to give the levels to.")] = "experiment1",
    low: Annotated[float, Option(help="Accuracy at the lowest level.")] = 0.65,
    high: Annotated[float, Option(help="Accuracy at the highest level.")] = 0.95,
    levels: Annotated[int, Option(min=2, max=100, help="How many levels.")] = 5,
) -> None:
    """Fit a pilot's psychometric curve, and write a condition file with calibrated levels."""
    from analysis.planning.calibration_files import write_calibration
    from rdm_task.design import load_condition

    base, data = load_condition(extends), read()
    result = analysis.calibrate(data.trials, low, high, levels)
    file = write_calibration(result, data, base, extends, out)
    if data.trials["simulated"].any():
        print("This pilot is simulated.")
    print(f"The curve is in {out / 'psychometric.pdf'}")
    if result.problem:
        raise UserError(f"No condition file was written. {result.problem}")
    print(f"Levels: {', '.join(f'{level:g}' for level in result.levels)}")
    print(f"Run them with: rdm-task run {file}")


@commands.command()
def power(
    condition: ConditionName,
    participants: Annotated[
        list[str] | None, Option(help="Study sizes.", show_default="10,20,34,50")
    ] = None,
    gamma: Annotated[
        list[str] | None, Option(help="True values, besides 0.", show_default="0.1,0.2")
    ] = None,
    studies: Annotated[int, Option(min=1, max=100_000, help="For each size and γ.")] = 200,
    model: Annotated[str, Option(help="The true form: hierarchical or trend.")] = "hierarchical",
    pilot: Annotated[
        list[Path] | None, Option(help="Sessions to take the participants' parameters from.")
    ] = None,
    scheduler: Annotated[str | None, Option(help="A Dask scheduler's address.")] = None,
    seed: Seed = 0,
    out: Out = Path("power"),
) -> None:
    """Estimate a design's power, false-positive rate and recovery of γ from simulated studies."""
    from analysis.common.output import prepare_folder
    from analysis.planning.power import GAMMAS, PARTICIPANTS
    from analysis.planning.power_files import power_text, write_power
    from rdm_task.design import load_condition

    design, trials = load_condition(condition), analysis.read_trials(pilot) if pilot else None
    sizes, gammas = listed(participants, int) or PARTICIPANTS, listed(gamma, float) or GAMMAS
    prepare_folder(out)
    table = analysis.power_table(
        design, sizes, gammas, studies, model, trials, None, seed, scheduler
    )
    write_power(table, out)
    print(power_text(table))
    print(f"The plot is in {out / 'power.pdf'}")

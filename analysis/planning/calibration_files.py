"""What `rdm-analysis calibrate` writes: the curve, and a condition file that is ready to run."""

from pathlib import Path

import numpy as np
import yaml
from matplotlib.figure import Figure

from analysis.common.output import csv_bytes, figure_files, label_simulated, write_results
from analysis.planning.calibration import Calibration
from analysis.reading.dataset import Dataset
from rdm_task.common.errors import UserError
from rdm_task.common.plots import BLUE, GREY, RED, new_figure
from rdm_task.design import Condition, bundled_conditions


def write_calibration(
    result: Calibration, data: Dataset, base: Condition, base_name: str, folder: Path
) -> Path | None:
    """Return the condition file, if the pilot supports one. It is `base` with new levels."""
    simulated = bool(data.trials["simulated"].any())
    figure = _curve_figure(result)
    files = figure_files("psychometric", label_simulated(figure) if simulated else figure)
    files["psychometric.csv"] = csv_bytes(result.observed.assign(simulated=int(simulated)))
    text = _condition_text(result, data, base, base_name) if result.levels else None
    write_results(folder, "calibration", files)
    if text is None:  # an earlier condition file may be in use, and stays
        return None
    # Each base has results of its own, so that one folder can serve both experiments.
    name = f"{base.name}-calibrated.yaml"
    write_results(folder, f"calibration-{base.name}", {name: text.encode()})
    return folder / name


def _condition_text(result: Calibration, data: Dataset, base: Condition, base_name: str) -> str:
    if not hasattr(base.schedule, "levels"):
        raise UserError(f"{base.name} lists its trials one by one, and has no levels to calibrate.")
    # A design of the lab's own is written out in full, so that this one file can be moved.
    bundled = base_name in bundled_conditions()
    settings: dict = (
        {"extends": base_name, "schedule": {}} if bundled else base.model_dump(exclude={"name"})
    )
    settings["schedule"]["levels"] = result.levels
    if start := getattr(base.schedule, "start", None):
        share = base.schedule.levels.index(start) / (len(base.schedule.levels) - 1)
        settings["schedule"]["start"] = result.levels[round(share * (len(result.levels) - 1))]
    # The levels hold only for the dots that the pilot showed.
    sidecars = filter(None, (data.files[index].sidecar for index in data.trials["file"].unique()))
    piloted = {(sidecar.condition.dots, sidecar.condition.colours) for sidecar in sidecars}
    if len(piloted) > 1:
        raise UserError("The pilot sessions showed different dots. Calibrate each kind by itself.")
    for dots, colours in piloted:
        settings |= {"dots": dots.model_dump()} if dots != base.dots else {}
        settings |= {"colours": colours.model_dump()} if colours != base.colours else {}
    kind = "simulated participants" if data.trials["simulated"].any() else "participants"
    low, high = result.targets
    return (
        f"# Levels for {low:.0%} to {high:.0%} correct, from {result.observed['n'].sum()} answers "
        f"by {data.trials['participant'].nunique()} {kind}.\n"
        + yaml.safe_dump(settings, default_flow_style=None, sort_keys=False, allow_unicode=True)
    )


def _curve_figure(result: Calibration) -> Figure:
    figure, observed = new_figure(5.0, 3.2), result.observed
    axes, grid = figure.subplots(), np.linspace(0, observed["coherence"].max(), 200)
    for accuracy in result.targets:
        axes.axhline(accuracy, color=GREY, linewidth=0.7, linestyle=":")
    axes.plot(grid, result.curve.accuracy(grid), color=BLUE, label="Fitted curve")
    error = np.sqrt(observed["accuracy"] * (1 - observed["accuracy"]) / observed["n"])
    axes.errorbar(
        observed["coherence"],
        observed["accuracy"],
        error,
        fmt="ko",
        lw=0.8,
        label="Pilot, with 1 SE",
    )
    if len(levels := np.array(result.levels)):
        axes.plot(levels, result.curve.accuracy(levels), "D", color=RED, label="Chosen levels")
    axes.set(xlabel="Coherence", ylabel="Accuracy")
    axes.legend(loc="lower right")
    return figure

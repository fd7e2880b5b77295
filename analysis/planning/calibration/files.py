"""What `rdm-analysis calibrate` writes: the curve, and a condition file that is ready to run."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from analysis.common.output import (
    csv_bytes,
    figure_files,
    free_name,
    label_simulated,
    write_results,
)
from analysis.planning.calibration.curve import Calibration
from analysis.planning.calibration.design import calibrated_design
from analysis.reading.dataset import Dataset
from rdm_task.common.disk import write_whole
from rdm_task.common.errors import UserError
from rdm_task.common.plots import BLUE, GREY, RED, new_figure
from rdm_task.design import Condition, bundled_conditions, load_condition

_LONGEST_BASE_NAME = 45  # a design's name has up to 60 characters, and ours adds to the base's


class Written(NamedTuple):
    file: Path | None
    """The condition file, if the pilot supports one."""
    remarks: list[str]


def write_calibration(
    result: Calibration, data: Dataset, base: Condition, base_name: str, folder: Path
) -> Written:
    """The condition file is `base` with new levels. An earlier one may be in use, and stays."""
    if not result.levels:
        _write_curve(result, data, folder)
        return Written(None, [])
    kind = "simulated participants" if data.trials["simulated"].any() else "participants"
    about = f"{result.observed['n'].sum()} answers by {data.trials['participant'].nunique()} {kind}"
    is_bundled = base_name in bundled_conditions() and not Path(base_name).is_file()
    piloted = [file.sidecar.condition for file in data.files if file.sidecar]
    text, remarks = calibrated_design(
        result, base, base_name if is_bundled else None, piloted, about
    )

    usual = folder / f"{base.name[:_LONGEST_BASE_NAME]}-calibrated.yaml"
    file = free_name(usual, text.encode())
    if (n_trials := _loaded(text, file.name).n_trials) != base.n_trials:
        remarks.append(
            f"The design has {n_trials:,} trials, where {base.name} has {base.n_trials:,}."
        )
    if file != usual:
        remarks.append(f"{usual} may be in use, and is kept as it is.")
    _write_curve(result, data, folder)
    if not file.exists():
        write_whole(file, text.encode())
    return Written(file, remarks)


def _loaded(text: str, name: str) -> Condition:
    """As `rdm-task check` would load it."""
    with TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_bytes(text.encode())
        try:
            return load_condition(path)
        except UserError as error:
            raise UserError(
                "With these levels the design would not run, so nothing was written. Try other "
                f"--levels.\n{str(error).replace(str(path), name)}"
            ) from None


def _write_curve(result: Calibration, data: Dataset, folder: Path) -> None:
    simulated, figure = bool(data.trials["simulated"].any()), _curve_figure(result)
    files = figure_files("psychometric", label_simulated(figure) if simulated else figure)
    files["psychometric.csv"] = csv_bytes(result.observed.assign(simulated=int(simulated)))
    write_results(folder, "calibration", files, inputs=[file.path for file in data.files])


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

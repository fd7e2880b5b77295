"""`rdm-analysis export`."""

import sys
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pandas as pd

from analysis.common.output import write_results
from analysis.reading.dataset import Dataset
from rdm_task.common.errors import UserError
from rdm_task.common.words import counted

FORMATS = ("bids", "hssm", "xlsx")
"""Each is a module here with a function `files_of`."""


def writer_of(format: str) -> Callable[[Dataset], dict[str, bytes]]:
    if format not in FORMATS:
        raise UserError(f"There is no format '{format}'. Use one of {', '.join(FORMATS)}.")
    return import_module(f"analysis.export.{format}").files_of


def export_data(
    data: Dataset, format: str, out: str | Path, include_without_sidecar: bool = False
) -> list[Path]:
    """Write data from `read_data(..., for_export=True)` as bids, hssm or xlsx.

    A format 1 session kept its withdrawal in the sidecar alone. One that has lost it is left out,
    unless `include_without_sidecar` says that nobody among them withdrew.
    """
    files_of, folder = writer_of(format), Path(out)
    if not include_without_sidecar:
        data = _surely_not_withdrawn(data)
    files = files_of(data)
    write_results(folder, format, files, inputs=[file.path for file in data.files])
    paths = [folder / name for name in files]
    data.remember_output(paths[0] if len(paths) == 1 else folder, format)
    return paths


def _surely_not_withdrawn(data: Dataset) -> Dataset:
    def in_doubt(trials: pd.DataFrame) -> pd.Series:
        stamps = trials.reindex(columns=["format_version", "withdrawn"])
        return stamps["format_version"].notna() & stamps["withdrawn"].isna()

    doubtful = in_doubt(data.trials)
    if not doubtful.any():
        return data
    sessions = data.trials.loc[doubtful, ["condition", "participant", "session"]].drop_duplicates()
    problem = (
        f"{counted(len(sessions), 'session')} of format 1 had no sidecar, and so may have been "
        "withdrawn. Put each .json file beside its CSV or, if none was withdrawn, add "
        "--include-without-sidecar"
    )
    if doubtful.all():
        raise UserError(f"Nothing was exported: {problem}")
    print(f"Left out {counted(doubtful.sum(), 'trial')}: {problem}", file=sys.stderr)
    conditions = {
        name: replace(condition, trials=trials)
        for name, condition in data.conditions.items()
        if len(trials := condition.trials[~in_doubt(condition.trials)])
    }
    copies = [copy for copy in data.copies if copy.decision is not None]
    return replace(data, trials=data.trials[~doubtful], conditions=conditions, copies=copies)

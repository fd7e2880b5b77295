"""`rdm-analysis export`."""

from pathlib import Path

from analysis.common.output import write_results
from analysis.export.bids import bids_files
from analysis.export.hssm import hssm_files
from analysis.export.xlsx import xlsx_files
from analysis.reading.dataset import Dataset
from rdm_task.common.errors import UserError

FORMATS = {"bids": bids_files, "hssm": hssm_files, "xlsx": xlsx_files}


def export_data(data: Dataset, format: str, out: str | Path) -> list[Path]:
    """Write data from `read_data(..., for_export=True)` as bids, hssm or xlsx."""
    if format not in FORMATS:
        raise UserError(f"There is no format '{format}'. Use one of {', '.join(FORMATS)}.")
    files = FORMATS[format](data)
    write_results(Path(out), format, files)
    return [Path(out) / name for name in files]

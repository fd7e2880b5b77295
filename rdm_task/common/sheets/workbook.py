"""The one sheet of a workbook that holds the table."""

import zipfile
from pathlib import Path
from typing import Any

from rdm_task.common.errors import UserError
from rdm_task.common.sheets import files
from rdm_task.common.sheets.grid import Grid, Wanted, WorthReading, find_header, grid_of


def read_workbook(path: Path, wanted: Wanted, worth_reading: WorthReading) -> Grid:
    sheets = _sheets(path)
    headers = {name: find_header(map(_texts, rows), wanted) for name, rows in sheets.items()}
    best = max(headers, key=lambda name: headers[name].merit)
    header = headers[best]
    if not worth_reading(header.plain_names):
        return Grid(header)
    # One participant's sheet may have a column fewer than another's.
    rivals = [name for name in headers if headers[name].n_wanted >= min(header.n_wanted, 3) > 0]
    rivals = [name for name in rivals if worth_reading(headers[name].plain_names)]
    if len(rivals) > 1:
        raise UserError(
            f"{path} has several sheets that look like the table ({', '.join(rivals)}). "
            "Save each sheet that you want as a file of its own."
        )
    return grid_of(path, header, list(map(_texts, sheets[best][header.row :])))


def _sheets(path: Path) -> dict[str, list[list[Any]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    sheets = {}
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(part.file_size for part in archive.infolist())
            files.check_size(path, unpacked, files.MAX_BYTES)
        with CalamineWorkbook.from_path(path) as book:
            for name in book.sheet_names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                files.check_rows(path, sheet.height)
                sheets[name] = sheet.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(
            f"{path} cannot be read as a workbook ({error}). Open it and save it again."
        ) from error
    return sheets


def _texts(row: list[Any]) -> list[str]:
    return [
        str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
        for cell in row
    ]

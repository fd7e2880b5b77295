"""A workbook, in which text is stored as text and numbers as numbers, whatever the locale."""

import io

import pandas as pd
import xlsxwriter

from analysis.export.columns import DESCRIPTIONS, exported
from analysis.reading.dataset import Dataset
from rdm_task.common.errors import UserError

MAX_ROWS = 1_048_575


def xlsx_files(data: Dataset) -> dict[str, bytes]:
    table = exported(data.trials)
    if len(table) > MAX_ROWS:
        raise UserError(
            f"A sheet holds {MAX_ROWS:,} trials, not {len(table):,}. Export fewer files."
        )
    with xlsxwriter.Workbook(buffer := io.BytesIO(), {"constant_memory": True}) as book:
        _write_sheet(book, "trials", table)
        meanings = {"column": table.columns, "meaning": [DESCRIPTIONS[name] for name in table]}
        _write_sheet(book, "columns", pd.DataFrame(meanings))
    return {"trials.xlsx": buffer.getvalue()}


def _write_sheet(book: xlsxwriter.Workbook, name: str, table: pd.DataFrame) -> None:
    sheet, text = book.add_worksheet(name), book.add_format({"num_format": "@"})
    sheet.freeze_panes(1, 0)
    sheet.write_row(0, 0, table.columns, book.add_format({"bold": True}))
    for place, column in enumerate(table):
        sheet.set_column(
            place, place, 22 if column in ("points", "score", "column") else len(column) + 4
        )
    for number, row in enumerate(table.itertuples(index=False), 1):
        for place, cell in enumerate(row):
            if isinstance(cell, str):
                sheet.write_string(number, place, cell, text)
            elif not pd.isna(cell):
                sheet.write_number(number, place, cell)

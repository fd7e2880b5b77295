"""Text with commas, semicolons, tabs, bars or spaces between its cells."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from rdm_task.common.errors import UserError
from rdm_task.common.sheets import files
from rdm_task.common.sheets.column import Column
from rdm_task.common.sheets.grid import Grid, Header, Wanted, WorthReading, find_header, grid_of

SEPARATORS = ",;\t| "
TOP_SIGNS = 100_000
LONG_SIGNS = 200_000
"""From this length, Arrow's parser repays the time that it takes to start."""


def read_delimited(path: Path, wanted: Wanted, worth_reading: WorthReading) -> Grid:
    text = files.text_or_none(path, files.MAX_BYTES)
    try:
        top = _legible_top(path) if text is None else text[:TOP_SIGNS]
        separator, header = _separator_and_header(top, wanted)
    except csv.Error:
        separator, header = ",", Header()
    if not worth_reading(header.plain_names):
        return Grid(header)
    if text is None:
        raise files.not_text(path)
    n_lines = text.count("\n")
    files.check_rows(path, n_lines)
    if len(text) > LONG_SIGNS and (grid := _parsed_by_arrow(text, n_lines, separator, header)):
        return grid
    try:
        return _parsed(path, text, separator, header)
    except csv.Error as error:
        raise UserError(
            f"{path} cannot be read as a table ({error}). Look for a stray quotation mark."
        ) from error


def _legible_top(path: Path) -> str:
    """The ASCII of a file that cannot be read, which tells whether it is needed at all."""
    with path.open("rb") as file:
        top = file.read(TOP_SIGNS).decode("ascii", "ignore")
    return files.with_plain_line_ends(top.replace("\0", ""))


def _separator_and_header(top: str, wanted: Wanted) -> tuple[str, Header]:
    headers = {}
    for separator in SEPARATORS:
        headers[separator] = header = find_header(_split(top, separator), wanted)
        if header.is_certain and separator != " ":
            return separator, header
    # Any sentence splits at its spaces, so there the row below must be as wide.
    below = next(filter(any, islice(_split(top, " "), header.row, None)), [])
    if len(below) - len(header.cells) not in (0, top.startswith('"')):
        del headers[" "]
    return max(headers.items(), key=lambda choice: choice[1].merit)


def _split(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines: Iterable[str] = io.StringIO(text)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _parsed(path: Path, text: str, separator: str, header: Header) -> Grid:
    is_whole = text.endswith("\n")
    body = list(islice(_split(text, separator, strict=is_whole), header.row, None))
    if body and text.startswith('"') and _has_row_names(header, body):
        header = header._replace(cells=["", *header.cells])
    if body and not is_whole and body[-1] and "\n" in body[-1][-1]:
        raise csv.Error("a quoted cell never ends")
    cut_short = bool(body) and not is_whole and any(header.cells[len(body[-1]) :])
    return grid_of(path, header, body[:-1] if cut_short else body, cut_short)


def _has_row_names(header: Header, body: list[list[str]]) -> bool:
    """R's write.table quotes its header, and gives no name to its first column."""
    is_one_wider = all(len(row) == len(header.cells) + 1 and row[-1] for row in body)
    return is_one_wider and len({row[0] for row in body}) == len(body)


def _parsed_by_arrow(text: str, n_lines: int, separator: str, header: Header) -> Grid | None:
    """Several times as fast, for a table in which each line is a whole row. Otherwise None."""
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    if separator == " " or ('"' in text and (text.count('"') % 2 or f'{separator} "' in text)):
        return None
    places = [str(place) for place in range(len(header.cells))]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(text.encode()),
            arrow_csv.ReadOptions(skip_rows=header.row, column_names=places, block_size=1 << 23),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(places, pa.dictionary(pa.int32(), pa.string())),
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if table.num_rows != n_lines + (not text.endswith("\n")) - header.row:
        return None
    columns = []
    for name, chunks in zip(header.cells, table.columns, strict=True):
        cells = chunks.combine_chunks()
        values = list(map(str.strip, cells.dictionary.to_pylist()))
        columns.append(Column(name.strip(), values, cells.indices.to_numpy()))
    return Grid(header, columns, np.arange(table.num_rows) + header.row + 1)

"""Read a table as people save it: any usual separator, a title above it, or a workbook."""

import csv
import re
import zipfile
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import count, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rdm_task.common.errors import UserError

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".dat")
WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")
MAX_BYTES = 500_000_000
MAX_ROWS = 5_000_000
HEADER_WITHIN_ROWS = 50

Rows = Iterator[list[str]]
Wanted = Callable[[str], bool]


@dataclass(frozen=True)
class Column:
    """A column's cells, stored as distinct values so that each is interpreted only once."""

    name: str
    values: list[str]
    codes: np.ndarray

    def map(self, interpret: Callable[[str], Any], dtype: Any = None) -> np.ndarray:
        """One interpreted value for each row."""
        return np.array([interpret(value) for value in self.values], dtype=dtype)[self.codes]

    def cell(self, row: int) -> str:
        return self.values[self.codes[row]]

    def distinct(self, rows: np.ndarray) -> list[str]:
        return [self.values[code] for code in np.unique(self.codes[rows])]


@dataclass(frozen=True)
class Sheet:
    """The wanted columns of a table, by `plain_name`, and the spreadsheet row of each entry."""

    path: Path
    header: list[str]
    columns: dict[str, Column]
    rows: np.ndarray
    cut_short: bool
    """Whether a half-written last line was left out."""


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """A header without the differences that typing brings: `RT (s)` becomes `rt_s`."""
    return re.sub(r"[^\w.]+", "_", name.casefold()).strip("_")


def number(text: str) -> float:
    """A cell's number, with either decimal mark and an optional percent sign, or else NaN."""
    text = text.replace(",", ".").replace("−", "-")
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return np.nan


def read_text(path: Path, max_bytes: int) -> str:
    """A user's text file, which must be UTF-8."""
    _check_size(path, path.stat().st_size, max_bytes)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    # A power cut can leave zero bytes at the end; anywhere else they mean UTF-16 or no text.
    if text == "\0" or "\0" in text.rstrip("\0"):
        raise UserError(
            f"{path} is not UTF-8 text. Save it again as UTF-8 "
            "(in Excel: Save As, 'CSV UTF-8'; in Notepad: Save As, Encoding 'UTF-8')."
        )
    return text.rstrip("\0")


def read_sheet(
    path: Path, wanted: Wanted, worth_reading: Callable[[list[str]], bool] = any
) -> Sheet:
    """Read the columns whose plain names are `wanted`. The header is the row with most of them.

    If its plain names are not `worth_reading`, the sheet has a header and nothing else.
    """
    try:
        is_workbook = path.suffix.lower() in WORKBOOK_SUFFIXES
        table = _open_workbook(path, wanted) if is_workbook else _open_text(path, wanted)
        if not worth_reading(list(map(plain_name, table.header.cells))):
            return Sheet(path, table.header.names, {}, np.empty(0, int), cut_short=False)
        return _collect(path, table, wanted)
    except csv.Error as error:
        raise UserError(
            f"{path} cannot be read as a table ({error}). Look for a stray quotation mark."
        ) from error


class _Header(NamedTuple):
    merit: tuple[int, int] = (0, 0)
    """Wanted names, then filled cells."""
    row: int = 0
    cells: list[str] = []

    @property
    def names(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]


class _Table(NamedTuple):
    header: _Header
    rows: Rows
    may_be_cut: bool = False


def _find_header(rows: Rows, wanted: Wanted) -> _Header:
    headers = (
        _Header((sum(wanted(plain_name(cell)) for cell in row), sum(map(bool, row))), number, row)
        for number, row in enumerate(islice(rows, HEADER_WITHIN_ROWS), 1)
    )
    return max(headers, key=lambda header: header.merit, default=_Header())


def _open_text(path: Path, wanted: Wanted) -> _Table:
    text = read_text(path, MAX_BYTES)
    _check_rows(path, text.count("\n"))
    top = text[:100_000]
    headers = {mark: _find_header(_split(top, mark), wanted) for mark in ",;\t| "}
    # Any sentence splits at its spaces, so there the row below must be as wide.
    below = next(filter(any, islice(_split(top, " "), headers[" "].row, None)), [])
    if len(below) != len(headers[" "].cells):
        del headers[" "]
    separator, whole = max(headers, key=lambda mark: headers[mark].merit), text.endswith("\n")
    return _Table(headers[separator], _split(text, separator, strict=whole), not whole)


def _split(text: str, separator: str, strict: bool = False) -> Rows:
    lines: Iterable[str] = text.split("\n")
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _open_workbook(path: Path, wanted: Wanted) -> _Table:
    from python_calamine import CalamineError, CalamineWorkbook

    tables = {}
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                _check_size(path, sum(part.file_size for part in archive.infolist()), MAX_BYTES)
        with CalamineWorkbook.from_path(path) as book:
            for name in book.sheet_names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                _check_rows(path, sheet.height)
                cells = sheet.to_python(False)
                header = _find_header(map(_cell_texts, cells), wanted)
                tables[name] = _Table(header, map(_cell_texts, cells))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(
            f"{path} cannot be read as a workbook ({error}). Open it and save it again."
        ) from error
    most = max(table.header.merit[0] for table in tables.values())
    best = [name for name, table in tables.items() if table.header.merit[0] == most]
    if len(best) > 1 and most:
        raise UserError(
            f"{path} has several sheets that look like the table ({', '.join(best)}). "
            "Save each sheet that you want as a file of its own."
        )
    return tables[best[0]]


def _cell_texts(row: list[Any]) -> list[str]:
    return [str(int(c)) if isinstance(c, float) and c.is_integer() else str(c) for c in row]


def _collect(path: Path, table: _Table, wanted: Wanted) -> Sheet:
    header = table.header.cells
    places = _wanted_places(path, header, wanted)
    # Each column numbers its distinct values as they are first looked up.
    seen: list[dict[str, int]] = [defaultdict(count().__next__) for _ in places]
    codes, numbers = [array("i") for _ in places], array("i")
    body, last_width = _body(path, table), len(header)
    while batch := list(islice(body, 200)):
        batch_numbers, rows = zip(*batch, strict=True)
        numbers.extend(batch_numbers)
        last_width, cells = len(rows[-1]), list(zip_longest(*rows, header, fillvalue=""))
        for place, known, column in zip(places, seen, codes, strict=True):
            column.extend(map(known.__getitem__, cells[place][:-1]))
    cut_short = table.may_be_cut and any(header[last_width:])
    end = -1 if cut_short else None
    columns = {
        plain_name(header[place]): Column(
            header[place].strip(), list(map(str.strip, known)), np.array(column, int)[:end]
        )
        for place, known, column in zip(places, seen, codes, strict=True)
    }
    return Sheet(path, table.header.names, columns, np.array(numbers, int)[:end], cut_short)


def _body(path: Path, table: _Table) -> Iterator[tuple[int, list[str]]]:
    """The numbered rows under the header, without empty ones and repeats of the header."""
    _, at, header = table.header
    width = len(header)
    for number, row in enumerate(islice(table.rows, at, None), at + 1):
        if len(row) > width and "".join(row[width:]).strip():
            raise UserError(
                f"{path}, row {number}: {len(row)} cells under a header of {width}. Give every "
                "column a name, and put quotes around cells that hold the separator."
            )
        if any(map(str.strip, row)) and row != header:
            yield number, row


def _wanted_places(path: Path, header: list[str], wanted: Wanted) -> list[int]:
    places: dict[str, int] = {}
    for place, name in enumerate(map(plain_name, header)):
        if wanted(name) and places.setdefault(name, place) != place:
            raise UserError(f"{path} has two columns called '{header[place]}'. Rename one.")
    return list(places.values())


def _check_size(path: Path, size: int, limit: int) -> None:
    if size > limit:
        raise UserError(f"{path} is larger than the limit of {limit / 1e6:g} MB. Split it up.")


def _check_rows(path: Path, rows: int) -> None:
    if rows > MAX_ROWS:
        raise UserError(f"{path} has more than the limit of {MAX_ROWS:,} rows. Split it up.")

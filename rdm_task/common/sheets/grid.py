"""Rows of cells: finding their header, and turning those under it into columns."""

import math
from collections.abc import Callable, Iterable
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rdm_task.common.errors import UserError
from rdm_task.common.sheets.column import Column, number, plain_name

HEADER_WITHIN_ROWS = 50

Wanted = Callable[[str], bool]
WorthReading = Callable[[list[str]], bool]


class Header(NamedTuple):
    cells: list[str] = []
    row: int = 0
    """From 1."""
    n_wanted: int = 0

    @property
    def plain_names(self) -> list[str]:
        return [plain_name(cell) for cell in self.cells]

    @property
    def merit(self) -> tuple[float, int]:
        """A row of data can hold a wanted word, such as `accuracy`, but it has numbers too."""
        has_number = any(math.isfinite(number(cell.strip())) for cell in self.cells)
        return self.n_wanted - 1.5 * has_number, sum(map(bool, self.cells))

    @property
    def is_certain(self) -> bool:
        return self.n_wanted >= 3 and self.n_wanted > len(self.cells) / 2


class Grid(NamedTuple):
    """A table as it was saved. It has no columns if its header was not worth reading."""

    header: Header
    columns: list[Column] = []
    rows: np.ndarray = np.empty(0, int)
    """The number that a spreadsheet would give each row."""
    cut_short: bool = False


def find_header(rows: Iterable[list[str]], wanted: Wanted) -> Header:
    candidates = []
    for row, cells in enumerate(islice(rows, HEADER_WITHIN_ROWS), 1):
        header = Header(cells, row, sum(wanted(plain_name(cell)) for cell in cells))
        if header.is_certain:
            return header
        candidates.append(header)
    return max(candidates, key=lambda header: header.merit, default=Header())


def grid_of(path: Path, header: Header, body: list[list[str]], cut_short: bool = False) -> Grid:
    """The columns of the rows under a header. A short row is filled with empty cells."""
    width = len(header.cells)
    if max(map(len, body), default=0) > width:
        for row, cells in enumerate(body, header.row + 1):
            if "".join(cells[width:]).strip():
                raise UserError(
                    f"{path}, row {row}: {len(cells)} cells under a header of {width}. Give every "
                    "column a name, and put quotes around cells that hold the separator."
                )
    downwards = islice(zip_longest(header.cells, *body, fillvalue=""), width)
    columns = [Column.of(cells[0].strip(), cells[1:]) for cells in downwards]
    return Grid(header, columns, np.arange(len(body)) + header.row + 1, cut_short)

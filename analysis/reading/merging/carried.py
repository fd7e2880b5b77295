"""The columns that play no role get their types here, from all the files at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.reading.one_file.source import values
from analysis.trials import cells
from analysis.trials.table import NUMBERS
from rdm_task.common.sheets import Column
from rdm_task.data.columns import COLUMNS

EXACT_INTEGERS = ("points", "score")
"""They can outgrow a float, so exports get their digits as text."""


def joined(pieces: Sequence[Column | int]) -> Column:
    """One under the other. A number stands for so many empty cells."""
    if len(pieces) == 1 and isinstance(pieces[0], Column):
        return pieces[0]
    name = next(piece.name for piece in pieces if isinstance(piece, Column))
    distinct, codes = [""], []
    for piece in pieces:
        if isinstance(piece, Column):
            codes.append(piece.codes + np.int32(len(distinct)))
            distinct += piece.values
        else:
            codes.append(np.zeros(piece, np.int32))
    return Column(name, distinct, np.concatenate(codes))


def typed_cells(column: Column, kind: str | None, is_factor: bool, for_export: bool) -> Any:
    """Numbers if every cell is one, and text otherwise. `kind` is what a design has declared."""
    if column.name in NUMBERS:
        return values(column)
    is_text = kind == "text" or (for_export and column.name in EXACT_INTEGERS)
    numbers = None if is_text else _numbers(column)
    if numbers is None:
        # A design's own level can be called NA.
        is_missing = ("", "n/a").__contains__ if kind else cells.is_missing
        texts = [None if is_missing(cell) else cell for cell in column.values]
        cells_of_rows = pd.array(texts, dtype="str").take(column.codes)
    else:
        cells_of_rows = numbers[column.codes]
    return pd.Categorical(cells_of_rows) if is_factor else cells_of_rows


def _numbers(column: Column) -> np.ndarray | None:
    """For each of the column's values. Whole numbers without a gap are integers."""
    numbers = column.numbers.copy()
    for place in np.flatnonzero(~np.isfinite(numbers)).tolist():
        numbers[place] = cells.quantity(cell := column.values[place])
        if np.isnan(numbers[place]) and not (cells.is_missing(cell) or cell in ("None", "null")):
            return None
    if (np.floor(numbers) < numbers).any():
        return numbers
    if column.name not in COLUMNS and cells.LABEL_LIKE.search("\n".join(column.values)):
        return None
    return numbers.astype(np.int64) if (np.abs(numbers) < 2**53).all() else numbers

"""A long table through Arrow's parser, which gives the same cells several times as fast."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute, csv

from rdm_task.common.sheets.column import Column
from rdm_task.common.sheets.grid import Grid, Header

_FEW_VALUES = pa.dictionary(pa.int32(), pa.string())


def parsed_by_arrow(
    content: bytes, first_lines: bytes, separator: str, header: Header
) -> Grid | None:
    """None if a row is not whole, or anything about the quotation marks is odd."""
    if separator == " ":
        return None
    if b'"' in content and (content.count(b'"') % 2 or f'{separator} "'.encode() in content):
        return None
    try:
        sample = _table(first_lines, separator, header, [_FEW_VALUES] * len(header.cells))
        # Nearly every RT differs from the others, and looking for repeats would be wasted on them.
        repeats = (2 * len(cells.unique()) <= len(cells) for cells in sample.columns)
        types = [_FEW_VALUES if has_repeats else pa.string() for has_repeats in repeats]
        table = _table(content, separator, header, types)
    except pa.ArrowInvalid:
        return None
    named = zip(header.cells, table.columns, strict=True)
    columns = [_column(name.strip(), cells.combine_chunks()) for name, cells in named]
    return Grid(header, columns, np.arange(table.num_rows) + header.row + 1)


def _table(content: bytes, separator: str, header: Header, types: list[pa.DataType]) -> pa.Table:
    typed = {str(place): kind for place, kind in enumerate(types)}
    return csv.read_csv(
        pa.py_buffer(content),
        csv.ReadOptions(skip_rows=header.row, column_names=list(typed)),
        csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
        csv.ConvertOptions(column_types=typed),
    )


def _column(name: str, cells: pa.Array) -> Column:
    if cells.type != _FEW_VALUES:
        with suppress(pa.ArrowInvalid):
            return _Measurements.parsed(name, cells)
        cells = cells.dictionary_encode()
    return Column(
        name, list(map(str.strip, cells.dictionary.to_pylist())), cells.indices.to_numpy()
    )


@dataclass(frozen=True)
class _Texts(Sequence[str]):
    """They become Python's strings only when they are asked for."""

    cells: pa.Array

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, place: Any) -> Any:
        return self.cells[place].as_py()

    def __iter__(self) -> Iterator[str]:
        return iter(self.cells.to_pylist())


@dataclass(frozen=True)
class _Measurements(Column):
    """Plain numbers and empty cells. Only the empty ones share a value, which comes last."""

    values: _Texts
    parsed_numbers: np.ndarray

    @classmethod
    def parsed(cls, name: str, cells: pa.Array) -> Column:
        is_filled = compute.not_equal(cells, "")
        filled, places = cells.filter(is_filled), is_filled.to_numpy(zero_copy_only=False)
        numbers = np.append(filled.cast(pa.float64()).to_numpy(), np.nan)
        codes = np.where(places, np.cumsum(places, dtype=np.int32) - 1, len(filled))
        column = cls(name, _Texts(pa.concat_arrays([filled, pa.array([""])])), codes, numbers)
        return column._with_only(np.arange(len(filled)), codes) if places.all() else column

    @property
    def numbers(self) -> np.ndarray:
        return self.parsed_numbers

    def _with_only(self, places: np.ndarray, codes: np.ndarray) -> Column:
        texts = _Texts(self.values.cells.take(places))
        return _Measurements(self.name, texts, codes, self.parsed_numbers[places])

"""A file's columns by role, and the account of what was done with its rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from analysis.reading.options import ReadOptions, typed
from analysis.trials import cells
from rdm_task.common.errors import UserError
from rdm_task.common.sheets import Column, Sheet, number

WITHDRAWN = "withdrawn"
SESSION_MARKS = ("planned_trials", "format_version")
"""Only the task's own sessions have these columns, in their CSVs and in our exports."""


@dataclass
class Source:
    sheet: Sheet
    roles: dict[str, Column]
    named: dict[str, str]
    """The part of `options.column` that applies to this file."""
    options: ReadOptions
    kept: np.ndarray
    """The rows that are still taken as trials."""
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    used: set[str] = field(default_factory=set)
    """The options that had something to apply to, as they are typed."""
    is_entry: dict[tuple[str, str], bool] = field(default_factory=dict)
    """For each role whose column holds a value of --missing, whether it passed for a real entry."""

    @property
    def n_rows(self) -> int:
        """Kept or dropped, a half-written last line included."""
        return len(self.kept) + self.sheet.cut_short

    def drop(self, rows: np.ndarray, reason: str) -> None:
        """`rows` is a mask or a list of places."""
        if count := np.count_nonzero(self.kept[rows]):
            self.dropped[reason] += int(count)
            self.kept[rows] = False

    def note(self, sentence: str, applies: object = True) -> None:
        if applies:
            self.notes.append(sentence)

    def filled(self, role: str) -> np.ndarray:
        """The rows that have something in a role's column; none if the file lacks the role."""
        return filled(self.roles[role]) if role in self.roles else np.zeros(len(self.kept), bool)

    def per_participant(self, numbers: np.ndarray, summary: str) -> np.ndarray:
        """For each row, a summary of its participant's kept numbers."""
        who = self.roles["participant"].codes if "participant" in self.roles else self.kept * 0
        kept = pd.Series(np.where(self.kept, numbers, np.nan))
        return kept.groupby(who).transform(summary).to_numpy()

    def refuse(self, column: Column, rows: np.ndarray, problem: str) -> None:
        """Stop at the first kept row among these. `{cell}` in the problem stands for its text."""
        if (wrong := rows & self.kept).any():
            first = int(wrong.argmax())
            raise UserError(
                f"{self.sheet.path}, row {self.sheet.rows[first]}, column '{column.name}': "
                + problem.replace("{cell}", column.cell(first)[:40])
            )

    def refuse_time_out(self, role: str, rows: np.ndarray, problem: str) -> None:
        """`refuse` a cell that may mark a time-out, and offer the option that says so."""
        if (wrong := rows & self.kept).any():
            column = self.roles[role]
            remedy = typed("--missing", role, column.cell(int(wrong.argmax())))
            self.refuse(column, rows, f"{problem} If it marks a time-out, add {remedy}")


def is_ours(sheet: Sheet) -> bool:
    """Whether the task or an export wrote it, so that its columns need no explaining."""
    return {"rehearsal", "simulated", "after_break"} <= sheet.columns.keys()


def is_session(sheet: Sheet) -> bool:
    return any(name in sheet.columns for name in SESSION_MARKS)


def varies(array: np.ndarray) -> bool:
    return bool(np.count_nonzero(array != array[:1]))


def values(column: Column) -> np.ndarray:
    """`cells.value` for each row."""
    numbers = column.numbers.copy()
    for place in _words(column):
        numbers[place] = cells.value(column.values[place])
    return numbers[column.codes]


def filled(column: Column) -> np.ndarray:
    has_something = np.ones(len(column.values), bool)
    for place in _words(column):
        has_something[place] = bool(cells.bare(column.values[place]))
    return has_something[column.codes]


def among(column: Column, wanted: Sequence[str]) -> np.ndarray:
    """The rows whose cell equals one of some values, or lies in a range such as `4..15`."""
    codes = {_code(text) for text in wanted}
    found = np.isin(column.numbers, [code for code in codes if isinstance(code, float)])
    for place in _words(column):
        found[place] = _code(column.values[place]) in codes
    for low, high in (text.split("..") for text in wanted if text.count("..") == 1):
        found |= (number(low) <= column.numbers) & (column.numbers <= number(high))
    return found[column.codes]


def _code(cell: str) -> float | str:
    """`none` stays apart from an empty cell, since it can be the name of a level."""
    code = cells.canonical(cell)
    return cell.casefold() if code == "" and not cells.is_missing(cell) else code


def _words(column: Column) -> list[int]:
    """The places of the values that are not plain numbers. Only they need reading one by one."""
    return np.flatnonzero(~np.isfinite(column.numbers)).tolist()

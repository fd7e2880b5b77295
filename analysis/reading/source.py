"""A file's columns by role, and the account of what was done with its rows."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from analysis.trials import cells
from analysis.reading.options import ReadOptions
from rdm_task.common.errors import UserError
from rdm_task.common.sheets import Column, Sheet

_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


@dataclass
class Source:
    sheet: Sheet
    roles: dict[str, Column]
    options: ReadOptions
    kept: np.ndarray
    """The rows that are still taken as trials."""
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def drop(self, rows: np.ndarray, reason: str) -> None:
        if count := int((rows & self.kept).sum()):
            self.dropped[reason] += count
        self.kept = self.kept & ~rows

    def where(self, role: str, test: Callable[[str], object]) -> np.ndarray:
        """The rows whose cell passes a test; none if the file lacks the role."""
        if role not in self.roles:
            return np.zeros(len(self.kept), bool)
        return self.roles[role].map(test, bool)

    def note(self, sentence: str, applies: object = True) -> None:
        if applies:
            self.notes.append(sentence)

    def per_participant(self, values: np.ndarray, summary: str) -> np.ndarray:
        """For each row, a summary of its participant's kept values."""
        who = self.roles["participant"].codes if "participant" in self.roles else self.kept * 0
        return (
            pd.Series(np.where(self.kept, values, np.nan))
            .groupby(who)
            .transform(summary)
            .to_numpy()
        )

    def refuse(self, column: Column, rows: np.ndarray, problem: str) -> None:
        """Stop at the first kept row among these. `{cell}` in the problem stands for its text."""
        if (bad := np.flatnonzero(rows & self.kept)).size:
            cell = column.cell(bad[0])[:40]
            raise UserError(
                f"{self.sheet.path}, row {self.sheet.rows[bad[0]]}, column '{column.name}': "
                + problem.replace("{cell}", cell or '""')
            )

    def refuse_thousands(self, column: Column, numbers: np.ndarray, rows: np.ndarray) -> None:
        """`1,234` beside `987` may be a little over one or over a thousand."""
        if (numbers[rows] >= 100).any() and (numbers[rows] % 1).any():
            marked = column.map(_THOUSANDS.fullmatch, bool)
            if (marked | (numbers % 1 == 0))[rows].all():
                self.refuse(
                    column,
                    marked & rows,
                    "'{cell}' may hold a thousands separator. Save the numbers without one.",
                )

    def sides(self, role: str) -> np.ndarray:
        if role not in self.roles:
            return np.zeros(len(self.kept))
        return self.roles[role].map(cells.side, float)

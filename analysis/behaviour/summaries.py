"""Accuracy and RT by difficulty, and by any other columns."""

from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from analysis.trials.timeline import Timeline
from rdm_task.common.errors import UserError

MOST_CELLS = 200
NO_VALUE = "(none)"


def by_coherence(trials: pd.DataFrame | Timeline, by: Sequence[str] = ()) -> pd.DataFrame:
    """Answered trials at each level, untrimmed and pooled over participants.

    Parameters
    ----------
    by
        Further columns to split by.

    Returns
    -------
    DataFrame
        `n`, `accuracy` and `mean_rt_s`. The level is `coherence`, or `difficulty` for data that has
        named levels or other units. Where there are no right answers, `share_right` is added.
    """
    line = Timeline.of(trials, pool_conditions="condition" in by)
    check_splits(line.source, by)
    cells = cells_of(line, by)
    table = summarise(answers_of(line), [*cells.values(), line.level])
    level = table.index.get_level_values(-1)
    keys = {name: table.index.get_level_values(place) for place, name in enumerate(cells)}
    if column := line.difficulty.column:
        keys[column] = line.difficulty.labels[level]
    return pd.concat([pd.DataFrame(keys), table.reset_index(drop=True)], axis=1)


def answers_of(line: Timeline) -> pd.DataFrame:
    """What each trial adds to a summary: nothing, if it was bought or missed."""
    columns = {"accuracy": line.correct, "mean_rt_s": line.rt_s}
    if not line.has_correct:
        columns["share_right"] = (line.response > 0).astype(float)
    return pd.DataFrame({name: np.where(line.answered, x, np.nan) for name, x in columns.items()})


def summarise(answers: pd.DataFrame, keys: list) -> pd.DataFrame:
    groups = answers.groupby(keys, observed=True)
    return pd.concat([groups["mean_rt_s"].count().rename("n"), groups.mean()], axis=1)


def cells_of(line: Timeline, by: Sequence[str]) -> dict[str, pd.Series]:
    """Each trial's value of the columns. A trial that has none is in a cell of its own."""
    cells = {}
    for name in (name for name in by if name != line.difficulty.column):
        values = line.table[name].astype("category")
        if values.isna().any():
            values = values.cat.add_categories(NO_VALUE).fillna(NO_VALUE)
        cells[name] = values
    return cells


def check_splits(trials: pd.DataFrame, by: Sequence[str]) -> None:
    for name in by:
        if name not in trials:
            columns = [str(column) for column in trials.columns]
            close = [c for c in columns if c.lower() == name.lower()]
            close += get_close_matches(name, columns, 1)
            hint = f"Did you mean '{close[0]}'?" if close else f"It has: {', '.join(columns)}."
            raise UserError(f"--by {name}: the data has no such column. {hint}")
    if by and (count := len(trials[list(dict.fromkeys(by))].drop_duplicates())) > MOST_CELLS:
        raise UserError(
            f"--by {' '.join(by)} makes {count:,} cells, and a table takes {MOST_CELLS}. Split by "
            "columns with fewer values."
        )

"""The order of a file's trials: from its counters, or from its rows."""

import numpy as np
import pandas as pd

from analysis.reading.one_file.identities import Labels
from analysis.reading.one_file.source import Source, filled, values
from analysis.reading.options import typed
from rdm_task.common.sheets import Column

_MOST_GROUPS = 100


def block_numbers(source: Source) -> np.ndarray:
    """Named blocks are numbered as they come. A row with none is in the block before it."""
    column = source.roles.get("block")
    if column is None:
        return np.ones(len(source.kept), int)
    numbers, has_block = values(column), filled(column)
    if not _is_whole(numbers[source.kept & has_block]).all():
        numbers = np.where(has_block, column.codes + 1, np.nan)
    if not has_block.all():
        numbers = pd.Series(numbers).ffill().bfill().to_numpy()
    return np.where(_is_whole(numbers), numbers, 0).astype(int)


def trial_numbers(
    source: Source, labels: Labels, restarts: list[np.ndarray], was_trial: np.ndarray
) -> np.ndarray:
    """`restarts` are the further arrays within whose values a counter may start again."""
    role = "trial" if "trial" in source.roles else "order"
    numbers = np.arange(len(was_trial), dtype=float)
    if column := source.roles.get(role):
        numbers = values(column)
        advice = f"Leave such rows out with --keep, or use --column {role}=none"
        source.refuse(column, ~_is_whole(numbers), f"'{{cell}}' is not a trial number. {advice}")
        keys = [*(label.codes for label in labels), *restarts, numbers]
        if (repeated := _repeated(keys, source.kept)).any():
            problem = f"trial number {{cell}} is repeated. {_ways_to_part(source, keys, role)}"
            source.refuse(column, repeated, problem)
    if role == "trial":
        return np.where(_is_whole(numbers), numbers, 0).astype(int)
    # Trials that were dropped are counted too, so that they leave a gap in the history.
    counted = pd.Series(np.where(was_trial, numbers, np.nan))
    within = counted.groupby([labels.participant.codes, labels.session.codes], sort=False)
    return within.rank().fillna(0).to_numpy(int)


def _is_whole(numbers: np.ndarray) -> np.ndarray:
    return (np.floor(numbers) == numbers) & (np.abs(numbers) < 1e15)


def _repeated(keys: list[np.ndarray], kept: np.ndarray) -> np.ndarray:
    """The kept rows that an earlier one equals in every key."""
    rows = np.flatnonzero(kept)
    rows = rows[np.lexsort([key[rows] for key in reversed(keys)])]
    repeated = np.zeros(len(kept), bool)
    repeated[rows[1:]] = np.all([key[rows[1:]] == key[rows[:-1]] for key in keys], axis=0)
    return repeated


def _ways_to_part(source: Source, keys: list[np.ndarray], role: str) -> str:
    parting = _parting_column(source, keys)
    if parting is None:
        return (
            "If the count restarts, name what it restarts in with --column block=NAME, --column "
            "session=NAME or --column participant=NAME, or choose rows with --keep NAME=VALUE.\n"
            f"If the rows are one person's and in order, use --column {role}=none"
        )

    def option(role: str) -> str:
        present = f"+{source.roles[role].name}" if role in source.roles else ""
        return typed("--column", role, parting.name + present)

    return (
        f"The column '{parting.name}' tells such rows apart.\n"
        f"If they are different people, add {option('participant')}\n"
        f"If they are one person's sessions, add {option('session')}\n"
        f"If they are blocks, add {option('block')}"
    )


def _parting_column(source: Source, keys: list[np.ndarray]) -> Column | None:
    """Of the columns with no role that make the numbers unique, the one with the fewest values."""
    in_roles = {column.name for column in source.roles.values()}
    most = min(_MOST_GROUPS, max(2, len(source.kept) // 2))
    candidates = [
        column
        for column in source.sheet.columns.values()
        if column.name not in in_roles and 1 < len(column.values) <= most
    ]
    for column in sorted(candidates, key=lambda column: len(column.values)):
        if not _repeated([column.codes, *keys], source.kept).any():
            return column
    return None


def order_survives(source: Source, rt_s: np.ndarray, correct: np.ndarray) -> bool:
    if source.options.unordered:
        return False
    if "trial" in source.roles:
        return True
    if "order" in source.roles:
        source.note(f"Trial order was taken from the row counter {source.roles['order'].name}.")
        return True
    if _looks_sorted(rt_s[source.kept], correct[source.kept]):
        source.note("The rows are sorted by RT or accuracy, so their order is lost.")
        return False
    source.note("Trial order was taken from row order. If that is wrong, add --unordered.")
    return True


def _looks_sorted(rt_s: np.ndarray, correct: np.ndarray) -> bool:
    steps = np.diff(rt_s[~np.isnan(rt_s)])
    steps, outcomes = steps[steps != 0], correct[~np.isnan(rt_s + correct)]
    by_rt = len(steps) >= 30 and not 0.25 < (steps > 0).mean() < 0.75
    if by_rt or len(outcomes) < 30:
        return by_rt
    # In their true order, outcomes switch about twice as often as their variance.
    return bool(outcomes.var() > 0.05 and np.abs(np.diff(outcomes)).mean() < 0.7 * outcomes.var())

"""The order of a file's trials: from its counters, or from its rows."""

import numpy as np
import pandas as pd

from analysis.trials import cells
from analysis.reading.source import Source


def trial_numbers(
    source: Source, columns: dict[str, np.ndarray], is_trial: np.ndarray
) -> np.ndarray:
    role = "trial" if "trial" in source.roles else "order"
    numbers = np.arange(len(is_trial), dtype=float)
    keys = {name: columns[name] for name in ("participant", "session")}
    if column := source.roles.get(role):
        numbers = column.map(cells.value, float)
        advice = f"Leave such rows out with --keep, or use --column {role}=none."
        source.refuse(column, numbers % 1 != 0, f"'{{cell}}' is not a trial number. {advice}")
        within = keys | {name: columns[name] for name in ("condition", "block", "practice")}
        repeated = np.zeros(len(numbers), bool)
        repeated[source.kept] = pd.DataFrame(within | {"n": numbers})[source.kept].duplicated()
        source.refuse(
            column,
            repeated,
            "trial number {cell} is repeated. If the count restarts, name what it restarts in with "
            "--column block=NAME or --column session=NAME; or choose rows with --keep NAME=VALUE.",
        )
    if role == "trial":
        return np.nan_to_num(numbers).astype(int)
    source.note(
        f"Trial order was taken from {f'the row counter {column.name}' if column else 'row order'}."
    )
    # Trials that --keep removes are counted too, so that they leave a gap in the history.
    counted = pd.DataFrame(keys | {"n": np.where(is_trial, numbers, np.nan)})
    return counted.groupby(list(keys), sort=False)["n"].rank().fillna(0).to_numpy(int)


def order_survives(source: Source, rt_s: np.ndarray, correct: np.ndarray) -> bool:
    if source.options.unordered or "trial" in source.roles or "order" in source.roles:
        return not source.options.unordered
    rows = source.kept & ~np.isnan(rt_s)
    steps, outcomes = np.diff(rt_s[rows]), correct[rows & ~np.isnan(correct)]
    if np.count_nonzero(steps) < 30 or len(outcomes) < 30:
        return True
    by_rt = not 0.25 < (steps[steps != 0] > 0).mean() < 0.75
    # In their true order, outcomes switch about twice as often as their variance.
    by_outcome = outcomes.var() > 0.05 and np.abs(np.diff(outcomes)).mean() < 0.7 * outcomes.var()
    source.note(
        "The rows are sorted by RT or accuracy, so their order is lost.", by_rt or by_outcome
    )
    return not (by_rt or by_outcome)

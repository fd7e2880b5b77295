"""The columns that formulas read, taken from the trials."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from analysis.common.errors import Unsupported
from analysis.ddm.diffusion import PROPORTIONAL_DRIFT, Diffusion
from analysis.ddm.formulas.errors import FormulaError
from analysis.ddm.formulas.expressions import previous_name
from analysis.ddm.formulas.formula import OUTCOMES, Formula
from analysis.ddm.parameters import Parameter
from analysis.trials.history import History
from analysis.trials.timeline import Timeline

MOST_DRIFT_LEVELS = 20
MOST_NAMES_LISTED = 40


def usual_drift(line: Timeline, model: Diffusion) -> str:
    """The drift's formula for a model that gives none."""
    difficulty, n_levels = line.difficulty, len(line.levels)
    if model.drift_per_level and n_levels > MOST_DRIFT_LEVELS:
        raise Unsupported(f"A drift for each coherence needs at most {MOST_DRIFT_LEVELS} of them.")
    if difficulty.is_coherence and not model.drift_per_level:
        return PROPORTIONAL_DRIFT
    if n_levels == 1 and not difficulty.is_coherence:
        return "1"
    if difficulty.kind == "units" and n_levels > MOST_DRIFT_LEVELS:
        return "difficulty"
    return f"0 + C({difficulty.column})"


def formula_columns(
    formulas: dict[Parameter, Formula], history: History, rows: np.ndarray
) -> dict[str, Any]:
    """What the formulas read, at these entries of the timeline."""
    line = history.timeline
    current = {name for formula in formulas.values() for name in formula.current}
    previous = {name for formula in formulas.values() for name in formula.previous}
    if current | previous <= {"coherence"} and line.difficulty.is_coherence:
        table = pd.DataFrame({"coherence": line.coherence})  # sooner had than the whole table
    else:
        table = line.table
    check_known(formulas, list(table))
    columns = {name: _plain(table[name]).iloc[rows] for name in current}
    in_run = history.age[rows] >= 1
    for name in previous:
        columns[previous_name(name)] = _plain(table[name]).iloc[rows - 1].where(in_run)
    return columns


def check_known(formulas: dict[Parameter, Formula], known: Sequence[str]) -> None:
    for parameter, formula in formulas.items():
        for name in formula.all_columns:
            if name not in known:
                error = FormulaError(f"the data has no column '{name}'. {_advice(name, known)}")
                raise error.within(parameter.name, formula.text)


def _advice(name: str, known: Sequence[str]) -> str:
    by_lower_case = {str(column).lower(): column for column in known}
    if close := get_close_matches(name.lower(), list(by_lower_case), 1, cutoff=0.65):
        column = by_lower_case[close[0]]
        return f"Did you mean {column if column.isidentifier() else f'`{column}`'}?"
    usable = [str(column) for column in known if column not in OUTCOMES]
    return f"Use one of {', '.join(usable[:MOST_NAMES_LISTED])}."


def _plain(column: pd.Series) -> pd.Series:
    """With NaN for a missing number, so that NumPy takes the column as numbers."""
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        return column.astype(float)
    return column

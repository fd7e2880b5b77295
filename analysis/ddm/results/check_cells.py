"""The cells in which a fit is checked.

They cross the difficulty with every factor that any of the compared models uses. A model that
ignores a factor is thus checked at each of its levels too.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.ddm.fitting.fits import Fit
from analysis.ddm.fitting.problem import Problem
from analysis.ddm.fitting.replicas import scored_trials
from analysis.ddm.formulas.coding import level_name
from analysis.ddm.parameters import START

MOST_CELLS = 48
MOST_LEVELS = 12


class CheckCell(NamedTuple):
    levels: dict[str, str]
    """By factor. A cell with none holds all trials."""
    trials: np.ndarray
    """Places among the scored trials."""


def check_cells(fit: Fit, compared: Sequence[Fit], by: Sequence[str] = ()) -> list[CheckCell]:
    """All trials, and then each cell. If crossing gives too many, each factor is taken alone."""
    trials = scored_trials(fit.problem)
    factors = pd.DataFrame(_factors(fit.problem, compared, by), range(len(fit.problem.rows)))
    factors = factors.iloc[trials].reset_index(drop=True)
    names = [name for name in factors if 1 < factors[name].nunique() <= MOST_LEVELS]
    crossed = len(factors[names].drop_duplicates()) <= MOST_CELLS
    cells = [CheckCell({}, np.arange(len(trials)))]
    for together in [names] if crossed and names else [[name] for name in names]:
        for levels, rows in factors.groupby(together, observed=True):
            named = dict(zip(together, map(str, levels), strict=True))
            cells.append(CheckCell(named, rows.index.to_numpy()))
    return cells


def _factors(
    problem: Problem, compared: Sequence[Fit], by: Sequence[str]
) -> dict[str, pd.Categorical]:
    """Each factor's level on each of the problem's trials. The difficulty is last."""
    line, factors = problem.line, {}
    for name in by:
        if name in line.table:
            codes, levels = pd.factorize(line.table[name].iloc[problem.rows], sort=True)
            factors[name] = pd.Categorical.from_codes(codes, list(map(level_name, levels)))
    for other in (each.problem for each in compared):
        if not np.array_equal(other.rows, problem.rows):
            continue
        for predictor, codes in other.readings.items():
            if predictor.levels is not None:
                known = np.nan_to_num(codes, nan=-1).astype(int)
                levels = pd.Categorical.from_codes(known, predictor.level_names)
                factors[predictor.variable.label] = levels
        # A start that leans one way helps on one side's trials as much as it harms on the other's.
        if START in other.design.formulas and line.has_correct:
            sides = np.select([line.direction < 0, line.direction > 0], [0, 1], -1)[problem.rows]
            factors["direction"] = pd.Categorical.from_codes(sides, ["left", "right"])
    if (column := line.difficulty.column) is not None:
        factors.pop(column, None)
        factors[column] = _bands(problem)
    return factors


def _bands(problem: Problem) -> pd.Categorical:
    """The levels of difficulty, with neighbours merged where there are very many."""
    line, names = problem.line, []
    for band in range(line.band.max() + 1):
        levels = line.level[line.band == band]
        ends = line.difficulty.labels[np.unique([levels.min(), levels.max()])]
        names.append(
            " to ".join(f"{end:.4g}" if isinstance(end, float) else str(end) for end in ends)
        )
    distinct, codes = list(dict.fromkeys(names)), line.band[problem.rows]
    return pd.Categorical.from_codes(np.array(list(map(distinct.index, names)))[codes], distinct)

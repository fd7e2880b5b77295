"""Each parameter in each cell of its factors, in natural units."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from analysis.behaviour.inference import Estimate
from analysis.ddm.fitting.fits import Fit
from analysis.ddm.formulas.coding import Predictor
from analysis.ddm.parameters import DRIFT, Parameter
from analysis.ddm.results.population import population_means

ALL_TRIALS = "all"
_TAKEN_NAMES = {"condition", "simulated", "model", "parameter", "cell", "estimate", "statistic"}
_TAKEN_NAMES |= {"ci_low", "ci_high", "held_at", "observed", "predicted", "misfit", "n_trials"}


@dataclass(frozen=True)
class Cell:
    parameter: Parameter
    levels: dict[str, str]
    """By factor."""
    held_at: dict[str, float]
    """The formula's numbers, each at its mean."""
    estimate: Estimate
    """The mean across participants."""
    own_values: np.ndarray
    """Each participant's value; NaN for one who is in another group, or lacks the cell."""


def cell_name(levels: dict[str, str]) -> str:
    return ", ".join(f"{factor} = {level}" for factor, level in levels.items()) or ALL_TRIALS


def level_columns(levels: dict[str, str]) -> dict[str, str]:
    """A column for each factor, clear of the tables' own names."""
    return {f"{n}_level" if n in _TAKEN_NAMES else n: level for n, level in levels.items()}


def cells_of(fit: Fit, parameter: Parameter) -> list[Cell]:
    """Each participant's value in a cell is taken to natural units, and then they are averaged."""
    problem, design = fit.problem, fit.problem.design
    predictors = [design.predictors[each] for each in design.formulas[parameter].variables]
    factors = [each for each in predictors if each.levels is not None]
    means = {p: float(np.nanmean(problem.readings[p])) for p in predictors if p.levels is None}
    grid = _grid(fit, factors)
    readings = dict(zip(factors, grid.T, strict=True))
    readings |= {predictor: np.full(len(grid), mean) for predictor, mean in means.items()}

    covariates = [each for each in design.covariates if each.coefficient.parameter is parameter]
    indices = [problem.index(each.coefficient.name) for each in covariates]
    weights = design.matrix((each.within for each in covariates), readings, len(grid))
    known = fit.known[:, indices]
    linked = np.where(np.isnan(known) @ (weights != 0), np.nan, np.nan_to_num(known) @ weights)
    natural = parameter.link.to_natural(linked)

    group_terms = list(dict.fromkeys(c for each in covariates for c in each.between.values()))
    firsts = {p: problem.readings[p][problem.responses.edges[:-1]] for p in predictors}
    groups = design.matrix(group_terms, firsts, len(known)).T
    groups_of_cells = design.matrix(group_terms, readings, len(grid)).T

    cells = []
    for number, codes in enumerate(grid):
        in_group = np.ones(len(known), bool)
        for factor in set(factors) & design.group_predictors:
            in_group &= firsts[factor] == readings[factor][number]
        if len(known) == 1:
            estimate = _of_one_person(fit, parameter, indices, weights[:, number])
        else:
            (estimate,) = population_means(groups, natural[:, number], groups_of_cells[[number]])
        if parameter is not DRIFT and estimate.value >= 0:
            estimate = estimate._replace(low=float(np.maximum(estimate.low, 0)))
        levels = {
            f.variable.label: f.level_names[int(c)] for f, c in zip(factors, codes, strict=True)
        }
        held_at = {predictor.variable.text: mean for predictor, mean in means.items()}
        own_values = np.where(in_group, natural[:, number], np.nan)
        cells.append(Cell(parameter, levels, held_at, estimate, own_values))
    return cells


def _grid(fit: Fit, factors: list[Predictor]) -> np.ndarray:
    """By cell and factor, the index of its level. Only cells that some trial is in."""
    if len(factors) < 2:
        return np.array(list(product(*(range(len(f.level_names)) for f in factors))), float)
    seen = pd.DataFrame(np.column_stack([fit.problem.readings[factor] for factor in factors]))
    return np.unique(seen.dropna().drop_duplicates().to_numpy(), axis=0)


def _of_one_person(
    fit: Fit, parameter: Parameter, indices: list[int], weights: np.ndarray
) -> Estimate:
    """With nobody to compare, the interval is the fit's own: Wald's, on the link's scale."""
    used, weights = np.array(indices)[weights != 0], weights[weights != 0]
    (known,), (covariances,) = fit.known, fit.covariances
    error = np.sqrt(weights @ covariances[np.ix_(used, used)] @ weights)
    linked = Estimate.with_error(float(known[used] @ weights), error, np.inf)
    return Estimate(*parameter.link.to_natural([linked.value, linked.low, linked.high]))


def cells_table(fits: Sequence[Fit]) -> pd.DataFrame:
    """A row for each model, parameter and cell. Each factor also has a column of its own."""
    rows = [
        {
            "model": fit.name,
            "parameter": parameter.name,
            "cell": cell_name(cell.levels),
            "estimate": cell.estimate.value,
            "ci_low": cell.estimate.low,
            "ci_high": cell.estimate.high,
            "n_participants": np.isfinite(cell.own_values).sum(),
            "held_at": ", ".join(f"{name} = {mean:.4g}" for name, mean in cell.held_at.items()),
            **level_columns(cell.levels),
        }
        for fit in fits
        for parameter in fit.problem.design.formulas
        for cell in cells_of(fit, parameter)
    ]
    return pd.DataFrame(rows)

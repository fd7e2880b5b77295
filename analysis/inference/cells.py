"""Each parameter in each cell of its factors, in natural units."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.behaviour.statistics import Estimate, mean_of
from analysis.inference.effects import population_means
from analysis.inference.maximum import Maximum
from analysis.inference.problem import Problem
from analysis.models.family import Parameter
from analysis.models.formulas.coding import Predictor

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


class Layout(NamedTuple):
    """The cells of a parameter's formula that some trial is in."""

    factors: list[Predictor]
    grid: np.ndarray
    """By cell and factor, the index of its level."""
    means: dict[Predictor, float]
    """Of the formula's numbers."""


def cell_name(levels: dict[str, str]) -> str:
    return ", ".join(f"{factor} = {level}" for factor, level in levels.items()) or ALL_TRIALS


def level_columns(levels: dict[str, str]) -> dict[str, str]:
    """A column for each factor, clear of the tables' own names."""
    return {f"{n}_level" if n in _TAKEN_NAMES else n: level for n, level in levels.items()}


def layout_of(problem: Problem, parameter: Parameter) -> Layout:
    design = problem.design
    predictors = [design.predictors[each] for each in design.formulas[parameter].variables]
    factors = [each for each in predictors if each.levels is not None]
    means = {p: float(np.nanmean(problem.readings[p])) for p in predictors if p.levels is None}
    return Layout(factors, _grid(problem, factors), means)


def fitted_cells(fit: Maximum, parameter: Parameter) -> list[Cell]:
    """Each participant's value in a cell is taken to natural units, and then they are averaged."""
    problem, design = fit.problem, fit.problem.design
    factors, grid, means = layout_of(problem, parameter)
    held_at = {predictor.variable.text: mean for predictor, mean in means.items()}
    readings = dict(zip(factors, grid.T, strict=True))
    readings |= {predictor: np.full(len(grid), mean) for predictor, mean in means.items()}

    covariates = [each for each in design.covariates if each.coefficient.parameter is parameter]
    indices = np.array([problem.likelihood.index(each.coefficient.name) for each in covariates])
    weights = design.matrix((each.within for each in covariates), readings, len(grid))
    group_terms = list(dict.fromkeys(c for each in covariates for c in each.between.values()))
    groups_of_people = design.matrix(group_terms, problem.first_readings, len(problem.names)).T
    groups_of_cells = design.matrix(group_terms, readings, len(grid)).T

    cells = []
    for codes, cell_weights, groups in zip(grid, weights.T, groups_of_cells, strict=True):
        used = indices[cell_weights != 0]
        cell_weights = cell_weights[cell_weights != 0]
        own_values = parameter.link.to_natural(fit.counted[:, used] @ cell_weights)
        own_values[np.isclose(own_values, 0, atol=1e-6)] = 0  # a limit, to within rounding
        coefficients = [problem.coefficients[index] for index in used]
        if len(own_values) == 1:
            estimate = _with_the_fits_own_error(fit, parameter, used, cell_weights)
        elif all(each.is_shared or each.is_fixed for each in coefficients):
            estimate = _with_the_jackknifes_error(fit, parameter, used, cell_weights)
        else:
            (estimate,) = population_means(groups_of_people, own_values, groups[None])
        if parameter.limits[0] >= 0 and estimate.value >= 0:
            estimate = estimate._replace(low=float(np.maximum(estimate.low, 0)))

        levels = {}
        for factor, code in zip(factors, codes, strict=True):
            levels[factor.variable.label] = factor.level_names[int(code)]
            if factor in design.group_predictors:
                own_values = np.where(problem.first_readings[factor] == code, own_values, np.nan)
        cells.append(Cell(parameter, levels, held_at, estimate, own_values))
    return cells


def _grid(problem: Problem, factors: list[Predictor]) -> np.ndarray:
    if len(factors) < 2:
        return np.array(list(product(*(range(len(f.level_names)) for f in factors))), float)
    seen = pd.DataFrame(np.column_stack([problem.readings[factor] for factor in factors]))
    return np.unique(seen.dropna().drop_duplicates().to_numpy(), axis=0)


def _with_the_fits_own_error(
    fit: Maximum, parameter: Parameter, used: np.ndarray, weights: np.ndarray
) -> Estimate:
    """With no people to compare, the interval is Wald's, on the link's scale."""
    known, covariances = fit.known[0], fit.covariances[0]
    error = np.sqrt(weights @ covariances[np.ix_(used, used)] @ weights)
    linked = Estimate.with_error(float(known[used] @ weights), error, np.inf)
    return Estimate(*parameter.link.to_natural([linked.value, linked.low, linked.high]))


def _with_the_jackknifes_error(
    fit: Maximum, parameter: Parameter, used: np.ndarray, weights: np.ndarray
) -> Estimate:
    """For a value that is the same for everyone. As in `effects`, the participant is the unit."""
    value = float(parameter.link.to_natural(fit.known[0, used] @ weights))
    if fit.at_limit[0, used].any():
        return Estimate(value)  # it stays there whoever is left out, so it has no interval
    linked = mean_of(fit.for_tests[:, used] @ weights)
    return Estimate(value, *parameter.link.to_natural([linked.low, linked.high]))


def cells_table(fits: Sequence[Maximum]) -> pd.DataFrame:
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
        for cell in fitted_cells(fit, parameter)
    ]
    return pd.DataFrame(rows)

"""What a failed check of the fit suggests trying."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.ddm.fitting.fits import Fit
from analysis.ddm.results.cells import ALL_TRIALS
from analysis.ddm.results.check import COLUMNS

_CLEAR_GAP = 0.03
"""Errors that are this share slower or faster than predicted, beside the correct answers."""


@dataclass(frozen=True)
class Misfit:
    n_outside: int
    n_statistics: int
    worst: pd.Series
    """The row of the check that lies furthest outside its interval."""
    ignored_factors: list[str]
    """Factors that the model lacks, and between whose levels it errs in opposite ways."""
    options: list[str]
    """Fields of `Model` that might cure it, the likeliest first."""


def misfit_of(fit: Fit, check: pd.DataFrame) -> Misfit | None:
    """From the table of checks, which may hold other models' too. None if the model fits."""
    rows = check[check["model"] == fit.name]
    if not rows["misfit"].any():
        return None
    gap = rows["observed"] - rows["predicted"]
    reach = np.where(
        gap > 0, rows["ci_high"] - rows["predicted"], rows["predicted"] - rows["ci_low"]
    )
    rows = rows.assign(distance=gap / np.maximum(reach, 1e-9))
    model = fit.problem.model
    options = [name for name in dict.fromkeys(_cures(fit, rows)) if not getattr(model, name)]
    return Misfit(
        n_outside=int(rows["misfit"].sum()),
        n_statistics=len(rows),
        worst=rows.iloc[int(rows["distance"].abs().argmax())],
        ignored_factors=_ignored_factors(fit, rows),
        options=options[:3],
    )


def _cures(fit: Fit, rows: pd.DataFrame) -> list[str]:
    """Each variability leaves a known mark on the RT distributions (Ratcliff and Rouder, 1998)."""
    outside, model = rows[rows["misfit"] == 1], fit.problem.model
    edge, tail = (outside[outside["statistic"].str.endswith(q)] for q in ("_q10_s", "_q90_s"))
    cures = []
    errors_later = _errors_later(rows)
    if errors_later > _CLEAR_GAP:
        cures += ["drift_variability", "collapsing"]
    if len(edge):
        cures.insert(int(errors_later > _CLEAR_GAP), "non_decision_variability")
    if errors_later < -_CLEAR_GAP:
        cures.append("start_variability")
    proportional = model.drift is None and fit.problem.line.difficulty.is_coherence
    accuracy = outside[outside["statistic"] == "accuracy"]
    if proportional and 2 < len(fit.problem.line.levels) <= 20 and len(accuracy):
        cures.append("drift_per_level")
    if len(tail):
        cures.append("collapsing" if tail["distance"].mean() < 0 else "drift_variability")
    return [*cures, "non_decision_variability", "drift_variability"]


def _errors_later(rows: pd.DataFrame) -> float:
    """The log of observed over predicted median RT: the errors', less the correct answers'."""
    pooled = rows[rows["cell"] == ALL_TRIALS].set_index("statistic")
    ratios = np.log(pooled["observed"].clip(lower=1e-9) / pooled["predicted"].clip(lower=1e-9))
    return float(ratios.get("error_q50_s", np.nan) - ratios.get("correct_q50_s", np.nan))


def _ignored_factors(fit: Fit, rows: pd.DataFrame) -> list[str]:
    design, ignored = fit.problem.design, []
    used = {variable.label for variable in design.predictors}
    used |= {fit.problem.line.difficulty.column or "", "direction", "distance", *COLUMNS}
    for column in rows:
        if (factor := column.removesuffix("_level")) not in used and column not in used:
            by_level = rows.groupby(["statistic", column])["distance"].mean().groupby("statistic")
            if (by_level.max() - by_level.min() > 1).any():
                ignored.append(factor)
    return ignored

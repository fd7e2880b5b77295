"""The paper's Tables 1 to 3: both models fitted, then compared overall and by block."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.common.errors import Unsupported
from analysis.effort.paper.metalearner import (
    LIMITS,
    THRESHOLD,
    check_threshold,
    summed_changes,
    thresholds,
)
from analysis.effort.paper.objective import QUANTILES, Observed, Predicted
from analysis.effort.paper.observer import Observer
from analysis.effort.paper.search import best_of, predict, search
from analysis.trials.history import History
from analysis.trials.timeline import Timeline

EVALUATIONS = 20
BLOCKS = ("all", "1", "2", "3", "4")
N_PARAMETERS = {"simple": 3, "hierarchical": 4}


@dataclass(frozen=True)
class PaperFit:
    """The paper's analysis of one condition.

    Attributes
    ----------
    comparison
        AIC and BIC, as the mean and SD of 20 evaluations, overall and by block. `delta_bic` is
        simple minus hierarchical, so that a positive value favours `hierarchical`.
    shuffled
        The overall comparison again, after shuffling each participant's trials.
    parameters
        The optima, their DDM equivalents, and the share of trials on which λ was clipped.
    quantiles
        Observed and predicted accuracy and RT quantiles.
    """

    comparison: pd.DataFrame
    shuffled: pd.DataFrame
    parameters: pd.DataFrame
    quantiles: pd.DataFrame


def paper_fit(trials: pd.DataFrame, seed: int = 0, threshold: float = THRESHOLD) -> PaperFit:
    """Fit both models by the paper's method, with λ starting at `threshold`."""
    check_threshold(threshold)
    line = Timeline.of(trials)
    history = History(line)
    rows = history.remembered & ~np.isnan(history.rt_s) & ~np.isnan(line.correct)
    rt_s, correct, quarter = history.rt_s[rows], line.correct[rows] == 1, line.quarter[rows]
    observed = Observed.of(rt_s, correct)
    changes = summed_changes(history, history.rt_s)[rows]
    mixed = summed_changes(history, _shuffled_rts(history, np.random.default_rng(seed)))[rows]

    # The simple model is the hierarchical one at γ = 0, so each may take the other's finds.
    fixed, moving, refitted = (search(observed, x, threshold, seed) for x in (None, changes, mixed))
    stilled = [observer._replace(gamma=0.0) for observer in moving.observers + refitted.observers]
    simple = best_of(fixed.observers + stilled, changes, threshold, observed, seed)
    optima = {
        "simple": simple,
        "hierarchical": best_of([*moving.observers, simple], changes, threshold, observed, seed),
    }

    def row(block: str, model: str, observer: Observer, moves: np.ndarray) -> dict:
        k, within = N_PARAMETERS[model], quarter >= 0 if block == "all" else quarter == int(block)
        cells = {"block": block, "model": model, "n_parameters": k}
        with suppress(Unsupported):  # a block with too few errors stays empty
            part = Observed.of(rt_s[within], correct[within])
            predicted = predict(observer, moves[within], threshold, part, seed, EVALUATIONS)
            misfits = -2 * predicted.log_likelihood(part, np.array([observer.non_decision_s]))
            mean, sd = misfits.mean(), misfits.std(ddof=1)
            cells |= {"aic": mean + 2 * k, "bic": mean + k * np.log(part.n_trials)}
            cells |= {"aic_sd": sd, "bic_sd": sd, "n_trials": part.n_trials}
        return cells

    comparison = [row(block, *optimum, changes) for block in BLOCKS for optimum in optima.items()]
    despite_shuffle = best_of([*refitted.observers, simple], mixed, threshold, observed, seed)
    shuffled = [comparison[0], row("all", "hierarchical", despite_shuffle, mixed)]

    parameters, quantiles = [], []
    for (model, observer), shortlist in zip(optima.items(), (fixed, moving), strict=True):
        moved = thresholds(changes, np.array([observer.gamma]), threshold)
        parameters.append(
            {"model": model, **observer._asdict(), "threshold": threshold}
            | observer.as_ddm(threshold)
            | {"share_clipped": np.isin(moved, LIMITS).mean(), "on_edge": int(shortlist.on_edge)}
        )
        predicted = predict(observer, changes, threshold, observed, seed, count=1)
        quantiles.append(_quantile_table(model, observer, observed, predicted))
    return PaperFit(
        _with_difference(comparison),
        _with_difference(shuffled),
        pd.DataFrame(parameters),
        pd.concat(quantiles, ignore_index=True),
    )


def _shuffled_rts(history: History, rng: np.random.Generator) -> np.ndarray:
    rows = np.flatnonzero(history.remembered)
    rt_s = np.full(len(history.rt_s), np.nan)
    order = np.lexsort((rng.random(len(rows)), history.timeline.person[rows]))
    rt_s[rows] = history.rt_s[rows[order]]
    return rt_s


def _with_difference(rows: list[dict]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    return table.assign(delta_bic=np.repeat(-np.diff(table["bic"])[::2], 2))


def _quantile_table(
    model: str, observer: Observer, observed: Observed, predicted: Predicted
) -> pd.DataFrame:
    count = len(QUANTILES)
    return pd.DataFrame(
        {
            "model": model,
            "outcome": np.repeat(["error", "correct"], count),
            "quantile": np.tile(QUANTILES, 2),
            "observed_s": observed.quantiles_s.ravel(),
            "predicted_s": predicted.quantiles_s.ravel() + observer.non_decision_s,
            "observed_accuracy": observed.accuracy,
            "predicted_accuracy": predicted.accuracy[0],
        }
    )

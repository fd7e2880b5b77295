"""The trials as the paper's method sees them: everybody's together, with bought ones filled in."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.common.errors import Unsupported
from analysis.effort.paper.metalearner import summed_changes
from analysis.effort.paper.objective import MOST_STEPS, Observed
from analysis.effort.paper.observer import STEP_S
from analysis.trials.history import History
from analysis.trials.timeline import Timeline

LONGEST_QUANTILE_S = MOST_STEPS * STEP_S / 2


class Pooled(NamedTuple):
    """Each array has an entry for each trial that was answered or bought."""

    observed: Observed
    rt_s: np.ndarray
    correct: np.ndarray
    bought: np.ndarray
    quarter: np.ndarray
    changes: np.ndarray
    """The metalearner's sum of Δ."""
    shuffled_changes: np.ndarray
    """The same, after shuffling each participant's RTs."""


def pool_trials(trials: pd.DataFrame | Timeline, rng: np.random.Generator) -> Pooled:
    line = Timeline.of(trials)
    history = History(line)
    if not line.has_correct:
        raise Unsupported(
            "The paper's method fits accuracy, and these trials have no right answer."
        )
    if not (history.age >= 2).any():
        raise Unsupported("The metalearner needs trials in their order, and three in a row.")
    rows = history.remembered & ~np.isnan(history.rt_s) & ~np.isnan(line.correct)
    rt_s, correct = history.rt_s[rows], line.correct[rows] == 1
    observed = Observed.of(rt_s, correct)
    _check_reach(observed)
    shuffled_s = _shuffled_within(history.rt_s, line.person, rng)
    return Pooled(
        observed=observed,
        rt_s=rt_s,
        correct=correct,
        bought=line.boosted[rows],
        quarter=line.quarter[rows],
        changes=np.nan_to_num(summed_changes(history.rt_s, history.age))[rows],
        shuffled_changes=np.nan_to_num(summed_changes(shuffled_s, history.age))[rows],
    )


def _check_reach(observed: Observed) -> None:
    if observed.accuracy < 0.5 + 2 * observed.accuracy_se:
        raise Unsupported(
            f"Accuracy is {observed.accuracy:.1%}, which is not clearly above chance, so the "
            "observer's noise has no optimum."
        )
    if observed.quantiles_s.max() > LONGEST_QUANTILE_S:
        raise Unsupported(
            f"Over a tenth of the correct answers or of the errors took more than "
            f"{LONGEST_QUANTILE_S:g} s, which is too slow for an observer with steps of 125 ms."
        )


def _shuffled_within(rt_s: np.ndarray, person: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    rows = np.flatnonzero(~np.isnan(rt_s))
    order = np.lexsort((rng.random(len(rows)), person[rows]))
    shuffled_s = rt_s.copy()
    shuffled_s[rows] = rt_s[rows[order]]
    return shuffled_s

"""The check of a fit: each cell's accuracy and RT quantiles, against replicas of the study.

A replica has the study's own trials, each simulated at its participant's estimates. The lapse
rate is assumed and not fitted, so each replica draws its own, from 0 to twice that. The interval
of a statistic is the replicas' mean ± t·SD, on a scale where they are close to normal: the
logarithm of an RT, and the arcsine of a share's square root. Bonferroni's t makes all of a model's
intervals hold together, so a single statistic outside its own is a misfit.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from analysis.common.progress import track
from analysis.ddm.fitting.fits import Fit
from analysis.ddm.fitting.replicas import hits, outcome_names, replicate, scored_trials
from analysis.ddm.results.cells import cell_name, level_columns
from analysis.ddm.results.check_cells import CheckCell, check_cells
from analysis.ddm.results.predictions import QUANTILES

FALSE_ALARM_RATE = 0.1
"""At most. The estimates come from the same data, so the real rate is far lower."""
# No model is exactly true, and enough data shows it. A gap under these is never called a misfit.
SMALLEST_SHARE_GAP = 0.02
SMALLEST_RT_GAP = 0.025
"""As a share of the predicted RT."""
MIN_FOR_SHARE = 10
MIN_BEYOND_QUANTILE = 5
"""The RTs that must lie on each side of a quantile, so 50 in all for the 10% one."""

REPLICAS = (40, 200)
"""The fewest and the most. Between these, there are as many as `SIMULATED_TRIALS` allows."""
SIMULATED_TRIALS = 600_000

COLUMNS = (
    *("model", "cell", "statistic", "n_trials"),
    *("observed", "predicted", "ci_low", "ci_high", "misfit"),
)
"""A column for each factor follows these."""

_SHARES = ("accuracy", "missed")
_IS_SHARE = np.array([True] * len(_SHARES) + [False] * 2 * len(QUANTILES))
_MIN_TRIALS = np.array(
    [MIN_FOR_SHARE] * len(_SHARES)
    + [round(MIN_BEYOND_QUANTILE / min(q, 1 - q)) for q in QUANTILES] * 2
)


def check_table(fits: Sequence[Fit], seed: int = 0, by: Sequence[str] = ()) -> pd.DataFrame:
    """A row for each model, cell and statistic. `by` names more columns that divide the cells."""
    tables = [_checked(fit, check_cells(fit, fits, by), seed) for fit in track(fits, "Checking")]
    return pd.concat(tables, ignore_index=True)


def _checked(fit: Fit, cells: list[CheckCell], seed: int) -> pd.DataFrame:
    problem, responses, trials = fit.problem, fit.problem.responses, scored_trials(fit.problem)
    observed_s = np.where(responses.missed, np.nan, responses.rt_s)[trials]
    observed_hits = hits(problem, responses.upper[trials], trials)
    observed, counts = (
        only[:, 0] for only in _statistics(observed_s[None], observed_hits[None], cells)
    )
    replicas = _replicas(fit, trials, cells, np.random.default_rng(seed))

    usable = (counts >= _MIN_TRIALS) & (np.isnan(replicas).mean(axis=1) <= 0.1)
    usable[:, _SHARES.index("missed")] &= np.isfinite(problem.line.deadline_s[problem.rows]).any()
    cell, statistic = np.nonzero(usable)
    predicted, low, high = _intervals(replicas[cell, :, statistic], _IS_SHARE[statistic], cell == 0)

    hit_name, other_name = outcome_names(problem)
    names = ["accuracy" if problem.line.has_correct else "share_right", "share_missed"]
    names += [f"{kind}_q{100 * q:.0f}_s" for kind in (hit_name, other_name) for q in QUANTILES]
    table = pd.DataFrame(
        {
            "model": fit.name,
            "cell": np.array([cell_name(each.levels) for each in cells])[cell],
            "statistic": np.array(names)[statistic],
            "n_trials": counts[usable],
            "observed": observed[usable],
            "predicted": predicted,
            "ci_low": low,
            "ci_high": high,
            "misfit": ((observed[usable] < low) | (observed[usable] > high)).astype(int),
        }
    )
    levels = pd.DataFrame([level_columns(each.levels) for each in cells], range(len(cells)))
    return table.join(levels.iloc[cell].reset_index(drop=True))


def _replicas(
    fit: Fit, trials: np.ndarray, cells: list[CheckCell], rng: np.random.Generator
) -> np.ndarray:
    """By cell, replica and statistic. They are made in batches, to bound the memory."""
    wanted = int(np.clip(SIMULATED_TRIALS // len(trials), *REPLICAS))
    batch, values = max(SIMULATED_TRIALS // 4 // len(trials), 1), fit.values()
    found = []
    for done in range(0, wanted, batch):
        size = min(batch, wanted - done)
        repeated = np.tile(trials, size)
        lapse_rates = rng.uniform(0, 2 * fit.problem.model.lapse_rate, size).repeat(len(trials))
        rt_s, upper = replicate(fit.problem, values, repeated, rng, lapse_rates)
        is_hit = hits(fit.problem, upper, repeated)
        statistics, _ = _statistics(rt_s.reshape(size, -1), is_hit.reshape(size, -1), cells)
        found.append(statistics)
    return np.concatenate(found, axis=1)


def _statistics(
    rt_s: np.ndarray, is_hit: np.ndarray, cells: list[CheckCell]
) -> tuple[np.ndarray, np.ndarray]:
    """From arrays by study and trial: each statistic, and the trials that it rests on, by cell,
    study and statistic."""
    by_outcome = np.where([is_hit, ~is_hit], rt_s, np.nan).astype(np.float32)
    values, counts = [], []
    for cell in cells:
        ordered = np.sort(by_outcome[..., cell.trials])  # NaN goes last
        n_hits, n_others = sizes = np.isfinite(ordered).sum(axis=2)
        n_answers, n_trials = n_hits + n_others, np.full(len(rt_s), len(cell.trials))
        accuracy = np.where(n_answers > 0, n_hits / np.maximum(n_answers, 1), np.nan)
        quantiles = _quantiles(ordered, sizes)
        values.append(np.column_stack([accuracy, 1 - n_answers / n_trials, *quantiles]))
        counts.append(np.column_stack([n_answers, n_trials, *sizes.repeat(len(QUANTILES), axis=0)]))
    return np.array(values), np.array(counts)


def _quantiles(ordered: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """As `np.nanquantile` gives, which would loop over the rows in Python."""
    places = np.maximum(sizes - 1, 0)[..., None] * np.array(QUANTILES)
    below, above = (
        np.take_along_axis(ordered, whole(places).astype(int), axis=2).astype(float)
        for whole in (np.floor, np.ceil)
    )
    quantiles = (below + (above - below) * (places % 1)).round(6)
    return np.where(sizes[..., None] >= MIN_BEYOND_QUANTILE, quantiles, np.nan)


def _intervals(
    replicas: np.ndarray, is_share: np.ndarray, is_pooled: np.ndarray
) -> tuple[np.ndarray, ...]:
    """From values by statistic and replica: the prediction, and its interval's two ends.

    The few statistics of all trials, which show the most, share half of the false alarms.
    """
    _, n_replicas = replicas.shape
    n_sharing = np.where(is_pooled, is_pooled.sum(), (~is_pooled).sum())
    normal = np.empty(replicas.shape)
    normal[is_share] = np.arcsin(np.sqrt(replicas[is_share]))
    normal[~is_share] = np.log(replicas[~is_share])
    t = stdtrit(n_replicas - 1, 1 - FALSE_ALARM_RATE / 4 / n_sharing)
    middle = np.nanmean(normal, axis=1)
    margin = t * np.nanstd(normal, axis=1, ddof=1) * np.sqrt(1 + 1 / n_replicas)

    def natural(values: np.ndarray) -> np.ndarray:
        return np.where(is_share, np.sin(np.clip(values, 0, np.pi / 2)) ** 2, np.exp(values))

    predicted = np.nanmean(replicas, axis=1)
    least = np.where(is_share, SMALLEST_SHARE_GAP, SMALLEST_RT_GAP * predicted)
    low = np.maximum(np.minimum(natural(middle - margin), predicted - least), 0)
    high = np.maximum(natural(middle + margin), predicted + least)
    return predicted, low, np.where(is_share, np.minimum(high, 1), high)

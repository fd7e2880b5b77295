"""Observed against predicted accuracy and RT distributions, by difficulty."""

import numpy as np
import pandas as pd

from analysis.ddm.fitting.fits import Fit
from analysis.ddm.fitting.replicas import hits, outcome_names, replicate, scored_trials

QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
SIMULATED_TRIALS = 100_000
MIN_FOR_QUANTILES = 5


def predictions(fit: Fit, seed: int) -> pd.DataFrame:
    """By difficulty and outcome: the share of answers and their RT quantiles, pooled over people.

    Each trial is simulated at its fitted threshold, with lapses, the deadline and the RT limit.
    A time-out, real or simulated, is no answer.
    """
    problem, line, responses = fit.problem, fit.problem.line, fit.problem.responses
    bands, scored = line.band[problem.rows], scored_trials(problem)
    repeated = np.tile(scored, 1 + SIMULATED_TRIALS // len(bands))
    observed_s = np.where(responses.missed, np.nan, responses.rt_s)
    sources = {
        "observed": (scored, observed_s[scored], responses.upper[scored]),
        "predicted": (
            repeated,
            *replicate(problem, fit.values(), repeated, np.random.default_rng(seed)),
        ),
    }
    hit_name, other_name = outcome_names(problem)
    rows = []
    for band in np.unique(bands[scored][~responses.missed[scored]]):
        where = {"model": fit.name} | _difficulty(fit, bands == band)
        for source, (trials, rt_s, upper) in sources.items():
            answers = np.flatnonzero((bands[trials] == band) & ~np.isnan(rt_s))
            is_hit = hits(problem, upper[answers], trials[answers])
            for outcome, chosen in ((other_name, answers[~is_hit]), (hit_name, answers[is_hit])):
                share = len(chosen) / max(len(answers), 1)
                summary = {"source": source, "outcome": outcome, "share": share}
                rows.append(where | summary | _quantiles(rt_s[chosen]))
    return pd.DataFrame(rows)


def _difficulty(fit: Fit, trials: np.ndarray) -> dict[str, object]:
    """The column that names these trials' difficulty, if the data has one."""
    line, rows = fit.problem.line, fit.problem.rows[trials]
    if line.difficulty.column is None:
        return {}
    labels = np.asarray(line.difficulty.labels)[line.level[rows]]
    is_named = line.difficulty.kind == "named"
    return {line.difficulty.column: labels[0] if is_named else labels.astype(float).mean().round(6)}


def _quantiles(rt_s: np.ndarray) -> dict[str, float]:
    enough = rt_s if len(rt_s) >= MIN_FOR_QUANTILES else [np.nan]
    found = np.quantile(enough, QUANTILES)
    return {f"rt_q{100 * q:.0f}_s": value for q, value in zip(QUANTILES, found, strict=True)}

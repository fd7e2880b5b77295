"""Observed against predicted accuracy and RT distributions."""

import numpy as np
import pandas as pd

from analysis.ddm import fits
from analysis.ddm.fits import Fit
from analysis.ddm.kernels.first_passage import simulate_wiener
from analysis.ddm.model import Model, as_model
from analysis.trials.timeline import Timeline

QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
SIMULATED_TRIALS = 100_000
MIN_FOR_QUANTILES = 5


def fit_predictions(
    trials: pd.DataFrame, model: str | Model = "simple", seed: int = 0
) -> pd.DataFrame:
    """Fit a model, and set its accuracy and RT quantiles beside the observed ones."""
    return predictions(fits.fit(Timeline.of(trials), as_model(model)), seed)


def predictions(fit: Fit, seed: int) -> pd.DataFrame:
    """By coherence and outcome: the share of answers and their RT quantiles, pooled over people.

    Each trial is simulated at its fitted threshold, with lapses, the deadline and the RT limit.
    """
    problem, line = fit.problem, fit.problem.history.timeline
    bins = line.band[problem.rows]
    rng = np.random.default_rng(seed)
    scored = ~np.isnan(line.correct[problem.rows])
    terms = np.tile(np.flatnonzero(scored | problem.data.missed), 1 + SIMULATED_TRIALS // len(bins))
    rt_s, correct = _simulate(fit, terms, rng)
    limit_s = np.fmin(line.deadline_s[problem.rows[terms]], problem.model.longest_rt_s)
    sources = {
        "observed": (bins[scored], problem.data.rt_s[scored], line.correct[problem.rows[scored]]),
        "predicted": tuple(values[rt_s <= limit_s] for values in (bins[terms], rt_s, correct)),
    }
    rows = []
    for level in np.unique(bins[scored]):
        coherence = line.coherence[problem.rows][bins == level].mean().round(6)
        for source, (levels, times_s, outcomes) in sources.items():
            for outcome, name in enumerate(("error", "correct")):
                chosen = times_s[(levels == level) & (outcomes == outcome)]
                enough = chosen if len(chosen) >= MIN_FOR_QUANTILES else [np.nan]
                rows.append(
                    {"model": problem.model.name, "coherence": coherence, "source": source}
                    | {"outcome": name, "share": len(chosen) / max((levels == level).sum(), 1)}
                    | {f"rt_q{100 * q:.0f}_s": np.quantile(enough, q) for q in QUANTILES}
                )
    return pd.DataFrame(rows)


def _simulate(
    fit: Fit, terms: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    problem, line = fit.problem, fit.problem.history.timeline
    drift, bound = (values[terms] for values in problem.drifts_and_bounds(fit.thetas))
    delay_s, start, spread = fit.thetas[problem.person[terms], -3:].T
    rt_s, upper = simulate_wiener(rng.normal(drift, spread), bound, delay_s, start, rng)
    lapses = rng.random(len(terms)) < problem.model.lapse_rate
    rt_s[lapses] = rng.random(lapses.sum()) * problem.lapse_range_s[problem.person[terms[lapses]]]
    upper[lapses] = rng.random(lapses.sum()) < 0.5
    return rt_s, upper == (line.direction[problem.rows[terms]] > 0 if problem.model.bias else True)

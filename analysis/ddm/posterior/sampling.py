"""Sample the multilevel posterior until there are enough draws, and summarise it."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.common.errors import Unsupported
from analysis.ddm.fitting.fits import Fit
from analysis.ddm.fitting.newton import is_integrated
from analysis.ddm.fitting.problem import Problem
from analysis.ddm.posterior.diagnostics import diagnose
from analysis.ddm.posterior.loo import Loo, leave_one_out
from analysis.ddm.posterior.multilevel import Multilevel
from analysis.ddm.posterior.sampler.chains import CHAINS, Sampler
from analysis.ddm.posterior.sampler.sweeps import Draws
from analysis.ddm.posterior.saving import Sample, inference_data, save
from rdm_task.common.errors import UserError

MAX_R_HAT = 1.01
MAX_DIVERGENT_SHARE = 0.01
ENOUGH_ESS = 1000
ENOUGH_ESS_WITH_RANGES = 400
"""Their likelihood costs forty times as much."""
LOO_DRAWS = 1000

_FEWEST_DRAWS = 100
_MOST_SWEEPS_PER_DRAW = 32
_HOPELESS_ESS = 200
"""A run stops early if, at its present rate, it would not reach this by the limit."""


@dataclass(frozen=True, eq=False)
class Posterior:
    """A sampled multilevel model, in the units of the table of fits.

    Attributes
    ----------
    summary
        For each coefficient, the population's median, any group effects, and the SD between
        participants (`_between`). If the run did not converge, only the diagnostics are filled in.
    worst_r_hat, worst_ess
        Over all parameters, each participant's included.
    divergences
        How many of the participants' paths to a draw diverged.
    """

    converged: bool
    worst_r_hat: float
    worst_ess: float
    divergences: int
    summary: pd.DataFrame
    sample: Sample

    @cached_property
    def loo(self) -> Loo:
        """Leave-one-trial-out cross-validation: `elpd`, its `se`, and each trial's `pointwise`."""
        chosen = self.sample.spaced(LOO_DRAWS)
        return leave_one_out(self.sample.problem.likelihood, self.sample.coefficients_at(chosen))

    @cached_property
    def draws(self) -> Any:
        """ArviZ's InferenceData, as `save` writes it. Participants' own values are named
        `participant_...`."""
        return inference_data(self.sample)

    def save(self, path: str | Path, whole: bool = False) -> None:
        """Write a file for `arviz.from_netcdf`. Unless `whole`, each trial's log likelihood and
        predictions are kept for only some of the draws."""
        save(self.sample, Path(path), whole)


def enough_ess(problem: Problem) -> int:
    return ENOUGH_ESS_WITH_RANGES if is_integrated(problem) else ENOUGH_ESS


def posterior_of(fit: Fit, seed: int = 0, draws: int = 1000) -> Posterior:
    """Four chains of `draws`. While that gives too few effective draws, the chains run on, and
    are thinned to the same number."""
    problem = fit.problem
    if len(problem.names) < 2:
        raise Unsupported("A multilevel model needs at least two participants, and there is one.")
    if draws < _FEWEST_DRAWS:
        raise UserError(f"draws must be at least {_FEWEST_DRAWS}, or no chain can be checked.")
    model = Multilevel.of(problem)
    start = model.start(fit.estimates)
    sampler = Sampler(problem.likelihood.packed, model.hierarchy, start, seed, fit.name)
    kept, sweeps_per_draw = sampler.draw(draws), 1
    while True:
        coefficients = model.coefficients(kept.values)
        sample = Sample(problem, model.variables(kept), coefficients, kept.n_diverged, seed)
        posterior = summarise(sample)
        shortfall = min(enough_ess(problem), draws) / posterior.summary["ess_bulk"].min()
        if posterior.converged and shortfall <= 1:
            return posterior
        reachable = posterior.worst_ess * _MOST_SWEEPS_PER_DRAW / sweeps_per_draw
        stuck = sweeps_per_draw > 2 and reachable < _HOPELESS_ESS
        if stuck or sweeps_per_draw == _MOST_SWEEPS_PER_DRAW:
            return posterior
        growth = min(max(1.1 * shortfall, 1.1 if posterior.converged else 1.4), 3)
        longer = min(math.ceil(growth * sweeps_per_draw), _MOST_SWEEPS_PER_DRAW)
        n_old = draws * sweeps_per_draw // longer
        sampler.learn_from(kept)
        kept = _joined(kept, n_old, sampler.draw(draws - n_old, longer))
        sweeps_per_draw = longer


def _joined(earlier: Draws, n_earlier: int, later: Draws) -> Draws:
    """So many of the earlier draws, evenly spaced, and then the later ones."""
    chosen = np.arange(n_earlier) * earlier.values.shape[1] // n_earlier
    pairs = zip(earlier, later, strict=True)
    return Draws(*(np.concatenate([old[:, chosen], new], axis=1) for old, new in pairs))


def summarise(sample: Sample) -> Posterior:
    variables = sample.variables
    r_hats, sizes = {}, {}
    for name, values in variables.items():
        r_hats[name], sizes[name] = diagnose(values)
    worst_r_hat = float(np.concatenate(list(r_hats.values())).max())
    worst_ess = float(np.concatenate(list(sizes.values())).min())
    divergences = int(sample.n_diverged.sum())
    n_paths = sample.n_diverged.size * len(sample.problem.names)
    converged = worst_r_hat <= MAX_R_HAT and divergences <= MAX_DIVERGENT_SHARE * n_paths

    rows = []
    for name, values in variables.items():
        if not name.startswith("participant_"):
            shown = values if converged else np.full(CHAINS, math.nan)
            low, high = np.quantile(shown, [0.025, 0.975])
            rows.append(
                {
                    "model": sample.problem.model.name,
                    "parameter": name,
                    "mean": shown.mean(),
                    "sd": shown.std(),
                    "ess_bulk": sizes[name].item(),
                    "r_hat": r_hats[name].item(),
                    "ci_low": low,
                    "ci_high": high,
                }
            )
    summary = pd.DataFrame(rows).assign(divergences=divergences, converged=int(converged))
    return Posterior(converged, worst_r_hat, worst_ess, divergences, summary, sample)

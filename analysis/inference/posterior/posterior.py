"""Sample the multilevel posterior until there are enough draws, and summarise it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.common.errors import Unsupported
from analysis.common.notebook import as_html
from analysis.inference.maximum import Maximum
from analysis.inference.posterior.approximation import Approximation
from analysis.inference.posterior.bayes_factors import (
    WIDTHS,
    bayes_factor_table,
    tail_probability,
    term_named,
    terms_with,
)
from analysis.inference.posterior.contrasts import contrast_table, described, posterior_cells
from analysis.inference.posterior.correlations import Score, correlation_table
from analysis.inference.posterior.diagnostics import Loo, diagnose, leave_one_out
from analysis.inference.posterior.multilevel import Multilevel, Sample
from analysis.inference.posterior.netcdf import inference_data, save
from analysis.inference.posterior.sampler import CHAINS, Sampler
from analysis.inference.posterior.state import Data, Draws
from analysis.inference.problem import Problem
from rdm_task.common.errors import UserError

MAX_R_HAT = 1.01  # Vehtari et al. (2021)
MAX_DIVERGENT_SHARE = 0.01  # a rare divergence is only a refused move
ENOUGH_ESS = 1000  # a mean's Monte Carlo error is then 3% of the posterior SD
ENOUGH_ESS_WITH_RANGES = 400  # their likelihood costs forty times as much
LOO_DRAWS = 1000  # of all chains' draws, so few are nearly independent

_COLUMNS = ["model", "parameter", "mean", "sd", "ess_bulk", "r_hat", "ci_low", "ci_high", "median"]
_MIN_DRAWS = 100
_MAX_THINNING = 32.0  # bounds the wait for chains that do not mix
_HOPELESS_ESS = 200  # a run stops early if its present rate would not reach this by the limit
_APART_R_HAT = 1.05  # chains so far apart are still warming up, and their draws are not kept,
_MAX_RESTARTS = 2  # unless that has not helped
_MARGIN = 1.1  # a run is lengthened by a little more than its ESS calls for,
_MIN_GROWTH_UNCONVERGED = 1.4  # by enough to change an R-hat that is too large,
_MAX_GROWTH = 3  # and not by much at once, because a refit may speed it up


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """A sampled multilevel model, in the units of the table of fits.

    Attributes
    ----------
    summary
        For each coefficient, the population's median, any group effects, and the SD between
        participants (`_between`). If the run did not converge, only the diagnostics are filled in.
    worst_r_hat, worst_ess
        Over all parameters, each participant's included.
    participant_r_hats
        The worst of each participant's own.
    divergences
        How many of the participants' paths to a draw diverged.

    Examples
    --------
    >>> posterior = analysis.fit(trials, analysis.Model("caution", bound="emphasis")).sample()
    >>> effect = posterior.summary.set_index("parameter").loc["bound:emphasis[T.speed]"]
    >>> print(round(effect["mean"], 1), effect["ci_high"] < 0)
    -0.3 True
    >>> posterior.contrast("bound", "speed - accuracy")[["scale", "mean"]].round(1)
         scale  mean
    0  natural  -0.1
    1      log  -0.3
    >>> posterior.save("caution.nc")
    """

    converged: bool
    worst_r_hat: float
    worst_ess: float
    divergences: int
    summary: pd.DataFrame
    sample: Sample
    participant_r_hats: np.ndarray

    @cached_property
    def loo(self) -> Loo:
        """Leave-one-trial-out cross-validation: `elpd`, its `se`, and each trial's `pointwise`."""
        coefficients = self.sample.model.coefficients(self.sample.thinned(LOO_DRAWS).values)
        problem = self.sample.problem
        found = leave_one_out(problem.likelihood, coefficients)
        return replace(found, pointwise=found.pointwise + problem.log_error_shares)

    @cached_property
    def draws(self) -> Any:
        """ArviZ's InferenceData, as `save` writes it. Participants' own values are named
        `participant_...`."""
        return inference_data(self.sample)

    def save(self, path: str | Path, whole: bool = False) -> None:
        """Write a file for `arviz.from_netcdf`. Unless `whole`, each trial's log likelihood and
        predictions are kept for only some of the draws."""
        save(self.sample, Path(path), whole)

    def cells(self) -> pd.DataFrame:
        """Each parameter of the median participant in each of its cells, in natural units."""
        return posterior_cells(self._trusted)

    def contrast(self, parameter: str, cells: str | Mapping[str, float]) -> pd.DataFrame:
        """A weighted sum of a parameter's cells, such as `"speed - accuracy"` or `{"speed": 1,
        "accuracy": -1}`, with its 95% interval and the probability that it is positive. A
        parameter with a log link has a second row, for the same sum of logarithms."""
        return contrast_table(self._trusted, parameter, cells)

    def bayes_factor(self, effect: str, widths: Sequence[float] = WIDTHS) -> pd.DataFrame:
        """The evidence for an effect, named as in `summary`, against a population mean of 0. There
        is a row for each of these multiples of its prior's width."""
        term = term_named(self._trusted, effect)
        return bayes_factor_table(self._approximation, [term], effect, widths)

    def factor_test(
        self, parameter: str, factor: str, widths: Sequence[float] = WIDTHS
    ) -> pd.DataFrame:
        """As `bayes_factor`, for all of a parameter's terms that hold the factor, or the factors
        of `a:b`. `p` is the share of the posterior that is farther out than "no effect" is."""
        terms = terms_with(self._trusted, parameter, factor)
        table = bayes_factor_table(self._approximation, terms, f"{parameter}:{factor}", widths)
        return table.assign(n_terms=len(terms), p=tail_probability(self.sample, terms))

    def correlation(self, first: str, second: Score, reliability: float = 1.0) -> pd.DataFrame:
        """The correlation of a coefficient across participants, allowing for the error in each.
        `second` is another coefficient, or a score with this `reliability`: a column of the
        trials, or values by participant."""
        return correlation_table(self._approximation, first, second, reliability)

    @property
    def _trusted(self) -> Sample:
        if not self.converged:
            raise Unsupported(
                f"The posterior of '{self.sample.problem.model.name}' did not converge, so it "
                "answers nothing. Sample it with more draws, or use a simpler model."
            )
        return self.sample

    @cached_property
    def _approximation(self) -> Approximation:
        return Approximation.of(self._trusted)

    def __repr__(self) -> str:
        return self.summary.to_string(float_format="{:.4g}".format)

    def _repr_html_(self) -> str:
        return as_html(self.summary)


def enough_ess(problem: Problem) -> int:
    return ENOUGH_ESS_WITH_RANGES if problem.likelihood.is_integrated else ENOUGH_ESS


def posterior_of(fit: Maximum, seed: int = 0, draws: int = 1000) -> Posterior:
    """Four chains of `draws`. While that gives too few effective draws, the chains run on, and
    are thinned to the same number."""
    problem = fit.problem
    if len(problem.names) < 2:
        raise Unsupported("A multilevel model needs at least two participants, and there is one.")
    if draws < _MIN_DRAWS:
        raise UserError(f"draws must be at least {_MIN_DRAWS}, or no chain can be checked.")
    model = Multilevel.of(problem)
    data = Data.of(problem.likelihood.packed_for_sums)
    sampler = Sampler(data, model.hierarchy, model.start(fit.estimates), seed, fit.name)

    def summary_of(kept: Draws) -> Posterior:
        return summarise(Sample(problem, model, model.points(kept), kept.n_diverged, seed))

    kept = sampler.draw(draws)
    thinning = 1.0
    n_restarts = 0
    while True:
        posterior = summary_of(kept)
        shortfall = min(enough_ess(problem), draws) / posterior.summary["ess_bulk"].min()
        if shortfall <= 1 and _only_participants_lag(posterior):
            sampler.refresh(kept, posterior.participant_r_hats > MAX_R_HAT)
            posterior = summary_of(kept)
        if posterior.converged and shortfall <= 1:
            return posterior
        if posterior.worst_r_hat > _APART_R_HAT and n_restarts < _MAX_RESTARTS:
            n_restarts += 1
            sampler.refit(kept)
            kept = sampler.draw(draws, thinning)
            continue
        reachable = posterior.worst_ess * _MAX_THINNING / thinning
        stuck = thinning > 2 and reachable < _HOPELESS_ESS
        if stuck or thinning == _MAX_THINNING:
            return posterior
        min_growth = _MARGIN if posterior.converged else _MIN_GROWTH_UNCONVERGED
        growth = min(max(_MARGIN * shortfall, min_growth), _MAX_GROWTH)
        longer = min(growth * thinning, _MAX_THINNING)
        n_old = int(draws * thinning / longer)
        sampler.refit(kept)
        kept = _joined(kept, n_old, sampler.draw(draws - n_old, longer))
        thinning = longer


def _only_participants_lag(posterior: Posterior) -> bool:
    """Chains that are far apart for anyone may have misled the population too."""
    return posterior.summary["r_hat"].max() <= MAX_R_HAT < posterior.worst_r_hat <= _APART_R_HAT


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
            rows.append(
                {
                    "model": sample.problem.model.name,
                    "parameter": name,
                    **described(shown),
                    "ess_bulk": sizes[name].item(),
                    "r_hat": r_hats[name].item(),
                    "median": np.median(shown),
                }
            )
    summary = pd.DataFrame(rows, columns=_COLUMNS).assign(
        divergences=divergences, converged=int(converged)
    )
    own = [each for name, each in r_hats.items() if name.startswith("participant_")]
    by_participant = np.max([np.ones(len(sample.problem.names)), *own], axis=0)
    return Posterior(
        converged, worst_r_hat, worst_ess, divergences, summary, sample, by_participant
    )

"""The report's section on the multilevel posterior."""

from functools import partial

import pandas as pd

from analysis.common.errors import Unsupported
from analysis.inference.posterior.diagnostics import MAX_PARETO_K
from analysis.inference.posterior.posterior import (
    ENOUGH_ESS,
    MAX_R_HAT,
    Posterior,
    enough_ess,
)
from analysis.report.ahead import wait_for_sampler
from analysis.report.chapter import Chapter, slug
from analysis.report.figures.styles import label
from analysis.report.section import Result, Section
from analysis.report.sections.models.fits import any_fits, fitted

MOST_HARMLESS_DIVERGENCES = 40
"""One in a hundred of the usual four thousand draws."""
_SLOW_FAMILIES = ("gddm",)
_ONLY_WHEN_ASKED = (
    "The posterior of a model with a leak, a curved bound or segments takes many minutes. To draw "
    "it, add --only fits,posterior."
)


def posteriors(chapter: Chapter) -> dict[str, Posterior]:
    fits = chapter.once(fitted)
    if not chapter.settings.asks_for_posterior and len(chapter.timeline.names) > 1:
        fits = [fit for fit in fits if fit.problem.family.name not in _SLOW_FAMILIES]
    if not fits:
        raise Unsupported(_ONLY_WHEN_ASKED)
    wait_for_sampler()
    return {fit.name: fit.sample(chapter.settings.seed) for fit in fits}


def compute(chapter: Chapter) -> Result | None:
    is_explained = "fits" in chapter.settings.only and not chapter.settings.asks_for_posterior
    if is_explained and not any_fits(chapter):
        return None  # the section on the fits says why there are none
    runs, whole = chapter.once(posteriors), chapter.settings.whole_posterior
    table = pd.concat([run.summary for run in runs.values()], ignore_index=True)
    estimates = table[table["converged"] == 1]
    checks = pd.DataFrame([_checks(name, run) for name, run in runs.items()])
    facts = {
        "estimates": estimates.assign(label=estimates["parameter"].map(label)),
        "checks": checks,
        "left_out": _ONLY_WHEN_ASKED if len(runs) < len(chapter.once(fitted)) else "",
        "failed": [name for name, run in runs.items() if not run.converged],
        "rough": estimates.loc[estimates["ess_bulk"] < ENOUGH_ESS, "model"].unique().tolist(),
        "divergent": [
            name
            for name, run in runs.items()
            if run.converged and run.divergences > MOST_HARMLESS_DIVERGENCES
        ],
        "has_gamma": (estimates["parameter"] == "gamma").any(),
        "has_history": estimates["parameter"].str.contains("previous(", regex=False).any(),
        "replaced": [
            f"{name} ~ {run.sample.model.priors[name]} in {model}"
            for model, run in runs.items()
            for name in run.sample.problem.model.priors
        ],
        "max_r_hat": MAX_R_HAT,
        "enough_ess": ENOUGH_ESS,
        "least_ess": min(enough_ess(run.sample.problem) for run in runs.values()),
        "max_pareto_k": MAX_PARETO_K,
    }
    files = {_file_name(name, run): partial(run.save, whole=whole) for name, run in runs.items()}
    return Result(facts=facts, tables={"posterior": table}, files=files)


def _checks(name: str, run: Posterior) -> dict[str, str | float]:
    return {
        "model": name,
        "worst_r_hat": run.worst_r_hat,
        "worst_ess": run.worst_ess,
        "divergences": run.divergences,
        "n_unreliable": run.loo.n_unreliable if run.converged else float("nan"),
    }


def _file_name(name: str, run: Posterior) -> str:
    return f"posterior/{slug(name)}{'' if run.converged else '-not-converged'}.nc"


SECTION = Section("models/posterior", "Multilevel posterior", "posterior", compute, folded=True)

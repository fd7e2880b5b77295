"""The report's section on the multilevel posterior."""

import tempfile
from pathlib import Path

import pandas as pd

from analysis.ddm.posterior.sampling import MAX_R_HAT
from analysis.effort.fitting import sample_posterior
from analysis.report.chapter import Chapter, listing, slug
from analysis.report.figures.styles import label

_INTERVAL = {"ci_low": ("95% from", ".3f"), "ci_high": ("to", ".3f")}


def posterior(chapter: Chapter) -> None:
    with chapter.section("Multilevel posterior"):
        trials = chapter.trials
        runs = {
            m.name: sample_posterior(trials, m, chapter.settings.seed)
            for m in chapter.settings.declared_models
        }
        chapter.tables["posterior"] = table = pd.concat(run.summary for run in runs.values())
        chapter.say(
            "Each parameter varies between participants around the population's median. The γ here "
            "is the ordinary one, so an interval that leaves out 0 does not show adaptation. "
            "The draws are in the posterior folder, for ArviZ."
        )
        columns = {"model": ("Model", ""), "worst_r_hat": ("Worst R-hat", ".3f")}
        columns |= {"worst_ess": ("Least bulk ESS", ",.0f"), "divergences": ("Divergences", "d")}
        checks = pd.DataFrame(vars(run) | {"model": name} for name, run in runs.items())
        chapter.show(
            checks, columns, "Diagnostics over all parameters, each participant's included."
        )
        if failed := [name for name, run in runs.items() if not run.converged]:
            chapter.caution(
                f"No posterior is given for {listing(failed)}: the sampler did not converge (R-hat "
                f"above {MAX_R_HAT}, or over 1% of draws divergent). Too few participants, fast "
                "guesses or a model that fits badly can cause this.",
                "data",
            )
        if len(good := table[table["converged"] == 1]):
            columns = {
                "model": ("Model", ""),
                "parameter": ("Parameter", ""),
                "mean": ("Mean", ".3f"),
            }
            columns |= {
                "sd": ("SD", ".3f"),
                **_INTERVAL,
                "ess_bulk": ("ESS", ",.0f"),
                "r_hat": ("R-hat", ".3f"),
            }
            chapter.show(
                good.assign(parameter=good["parameter"].map(label)),
                columns,
                "Population parameters, in natural units.",
            )
        with tempfile.TemporaryDirectory() as folder:
            for index, (name, run) in enumerate(runs.items()):
                run.save(file := Path(folder, f"{index}.nc"))
                state = "" if run.converged else "-not-converged"
                chapter.files[f"posterior/{chapter.prefix}{slug(name)}{state}.nc"] = (
                    file.read_bytes()
                )

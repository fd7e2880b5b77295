"""Whether each model reproduces the accuracy and the RT distributions."""

from dataclasses import dataclass
from functools import partial

import pandas as pd

from analysis.common.progress import track
from analysis.inference import check
from analysis.inference.check import predictions
from analysis.inference.comparison import CLEAR_BIC
from analysis.inference.extension import TRIALS_FOR_OWN
from analysis.inference.misfit import Misfit, misfit_of
from analysis.report.chapter import Chapter
from analysis.report.figures import fits as figures
from analysis.report.questions import effects_tested
from analysis.report.section import Result, Section
from analysis.report.sections.effort import adaptation_tested
from analysis.report.sections.models.fits import all_fits, any_fits, extension, resting_fit


@dataclass(frozen=True)
class Checks:
    table: pd.DataFrame
    misfits: dict[str, Misfit | None]
    """By model."""


def checks(chapter: Chapter) -> Checks:
    fits = all_fits(chapter)
    table = check.check_table(fits, chapter.settings.seed, chapter.by)
    return Checks(table, {fit.name: misfit_of(fit, table) for fit in fits})


def compute(chapter: Chapter) -> Result | None:
    if not any_fits(chapter):
        return None
    found = chapter.once(checks)
    resting = chapter.once(resting_fit)
    own = found.table[found.table["model"] == resting.name]
    counts = found.table.groupby("model", sort=False)["misfit"].agg(["size", "sum"])
    seed = chapter.settings.seed
    predicted = [predictions(fit, seed) for fit in track(all_fits(chapter), "Predicting")]
    facts = {
        "resting": resting,
        "extension": chapter.once(extension),
        "misfit": found.misfits[resting.name],
        # Asked when the page is worded, so that this section does not run a later one's test.
        "name_own_test": partial(_test_with_its_own_model, chapter),
        "clear_bic": CLEAR_BIC,
        "trials_for_own": TRIALS_FOR_OWN,
        "counts": counts.reset_index(),
        "own": own,
        "n_participants": len(resting.problem.names),
        "limits": check,
    }
    return Result(
        facts=facts,
        tables={"fit_check": found.table, "predictions": pd.concat(predicted)},
        figures={"fit_check": partial(figures.fit_check, own, chapter.sides)} if len(own) else {},
    )


def _test_with_its_own_model(chapter: Chapter) -> str:
    if chapter.asks_about_effort and "adaptation" in chapter.settings.only:
        return "adaptation test" if chapter.has_result(adaptation_tested) else ""
    return "effect test" if chapter.has_result(effects_tested) else ""


SECTION = Section("models/fit_check", "Do the models fit?", "fits", compute)

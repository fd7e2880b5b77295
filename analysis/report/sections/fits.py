"""The report's section on each participant's fits."""

import pandas as pd

from analysis.ddm.fits import fit, fits_table
from analysis.ddm.predictions import predictions
from analysis.ddm.problem import MIN_TRIALS
from analysis.report.chapter import Chapter, listing
from analysis.report.figures import fits as model_figures
from analysis.report.figures.styles import label
from analysis.trials.timeline import Timeline


def fits(chapter: Chapter) -> None:
    with chapter.section("Fits for each participant"):
        line = Timeline.of(chapter.trials)
        fitted = [fit(line, model) for model in chapter.settings.declared_models]
        chapter.tables["fits"] = table = fits_table(fitted)
        chapter.say(
            "Each model was fitted to each participant by maximum likelihood. A better BIC for a "
            "moving threshold is not evidence of adaptation, since practice and slow drift "
            "give one too. Every estimate and its standard error is in tables/fits.csv."
        )
        names = [name for name in table if f"{name}_se" in table and table[name].notna().any()]
        grouped = table.groupby("model", sort=False)
        summary = grouped[names].median().assign(bic=grouped["bic"].sum()).reset_index()
        columns = {"model": ("Model", ""), **{n: (label(n), ".3f") for n in names}}
        caption = f"Medians across participants (n = {len(fitted[0].thetas)})."
        chapter.show(summary, columns | {"bic": ("Summed BIC", ",.1f")}, caption)
        if unfitted := sorted(set(line.names) - set(table["participant"])):
            chapter.caution(
                f"A fit needs {MIN_TRIALS} usable RTs. Participant {listing(unfitted)} had too few."
            )
        if len(limited := table[table["at_limit"] != ""]):
            cases = limited.groupby("participant")["at_limit"].agg(
                lambda v: listing(dict.fromkeys(" ".join(v).split()))
            )
            named = listing(f"{who} ({what})" for who, what in cases.items())
            chapter.caution(f"On a limit, and so not to be trusted: {named}.")
        if table["participant"].nunique() > 1:
            caption = "Each participant's estimates; the bars are medians."
            chapter.draw("fits", model_figures.estimates(table, names), caption)

        chapter.tables["predictions"] = predicted = pd.concat(
            predictions(f, chapter.settings.seed) for f in fitted
        )
        if len(predicted):
            caption = (
                "Observed (points) and predicted (lines): accuracy, and the 10, 30, 50, 70 "
                "and 90% quantiles of RT."
            )
            chapter.draw("predictions", model_figures.predictions(predicted), caption)
        if moving := [one.thresholds() for one in fitted if one.problem.model.rule]:
            chapter.tables["thresholds"] = thresholds = pd.concat(moving)
            caption = (
                "The fitted bound, trial by trial, for the first participants. All are in "
                "tables/thresholds.csv."
            )
            chapter.draw("thresholds", model_figures.thresholds(thresholds), caption)

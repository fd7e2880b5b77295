"""What the formulas' terms do to the parameters, in the models that have them."""

from functools import partial

import pandas as pd

from analysis.inference.cells import cells_table, fitted_cells
from analysis.inference.claims import Claim, claims_of, has_claims
from analysis.inference.fit import Fit
from analysis.report.chapter import Chapter
from analysis.report.figures import effects as figures
from analysis.report.figures.styles import label
from analysis.report.questions import effects_tested
from analysis.report.section import Result, Section
from analysis.report.sections.models.fit_check import checks
from analysis.report.sections.models.fits import any_fits, resting_fit

MOST_IN_FINDING = 2
MOST_DRAWN = 30


def compute(chapter: Chapter) -> Result | None:
    fits = [fit for fit in any_fits(chapter) if fit.problem.model.columns or has_claims(fit)]
    if not fits:
        return None
    claims = {fit.name: claims_of(fit) for fit in fits}
    resting = chapter.once(resting_fit) if any(claims.values()) else fits[0]
    own = claims.pop(resting.name, None) or claims_of(resting)
    misfit = chapter.once(checks).misfits[resting.name]
    compared = dict.fromkeys(claim.contrast.compared.variable for claim in own)
    clearest = sorted(own, key=lambda claim: claim.effect.estimate.p)[:MOST_IN_FINDING]

    drawn = {}
    if own:
        drawn["effects"] = partial(figures.effects, _rows(own[:MOST_DRAWN]))
    cells = {p.name: fitted_cells(resting, p) for p in resting.problem.design.formulas}
    if varying := {name: each for name, each in cells.items() if 1 < len(each) <= MOST_DRAWN}:
        drawn["cells"] = partial(figures.cells, varying)
    facts = {
        "resting": resting.name,
        "n_participants": len(resting.problem.names),
        "n_trials": len(resting.problem.rows),
        "misfit": misfit,
        "in_doubt": [name for name in compared if misfit and misfit.bears_on(name)],
        "claims": own,
        "first": [claim for claim in own if claim in clearest],
        "others": {name: each for name, each in claims.items() if each},
        "is_tested": chapter.has_result(effects_tested),
        "cells": cells_table([resting]).assign(label=lambda table: table["parameter"].map(label)),
        "variables": _variables(fits),
        "drawn": list(drawn),
        "most_drawn": MOST_DRAWN,
    }
    return Result(facts=facts, figures=drawn)


def _rows(claims: list[Claim]) -> pd.DataFrame:
    return pd.DataFrame(
        {"parameter": claim.parameter.name, "term": claim.contrast.label}
        | claim.effect.estimate.columns("estimate")
        for claim in claims
    )


def _variables(fits: list[Fit]) -> list[dict[str, object]]:
    """How each of the formulas' variables was taken."""
    found = {
        variable.text: {
            "name": variable.text,
            "levels": predictor.level_names,
            "is_between": predictor in fit.problem.design.group_predictors,
        }
        for fit in fits
        for variable, predictor in fit.problem.design.predictors.items()
    }
    return list(found.values())


SECTION = Section("models/effects", "Effects in the fitted models", "fits", compute)

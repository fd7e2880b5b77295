"""The adaptation test as tables, and the conclusion that they allow."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from analysis.behaviour.inference import mean_of, p_value
from analysis.ddm.fits import fit
from analysis.ddm.model import MODELS, Model
from analysis.effort.adaptation.effects import ALPHA, FORMS, Effects, by_bound_alone
from analysis.trials.timeline import Timeline

SMALLEST_GAMMA = 0.1
"""The smallest |γ| of interest: an RT one SD from usual moves the next bound by 10%."""

Verdict = Literal["adapts", "ambiguous", "no evidence", "evidence of none"]


@dataclass(frozen=True)
class Adaptation:
    """What `adaptation_test` found.

    Attributes
    ----------
    overall
        For each form, the schedule-caused γ with its 95% interval, and the ordinary γ beside it.
        `adapts` is the decision: `p_corrected` is under 0.05, and drift cannot explain it.
        `harder_percent` is how much higher the bound is on a trial that is harder than the one
        before than on an equally hard trial that is easier than the one before.
    by_block
        The schedule-caused γ in each quarter of the session, with uncorrected p values.
    rivals
        Post-error slowing, carry-over into the drift, and γ with any carry-over allowed for.
    """

    verdict: Verdict
    headline: str
    overall: pd.DataFrame
    by_block: pd.DataFrame
    rivals: pd.DataFrame


def adaptation_test(
    trials: pd.DataFrame, smallest_gamma: float = SMALLEST_GAMMA, options: Model = MODELS["simple"]
) -> Adaptation:
    """Test whether the threshold follows past RTs, from the variation that the schedule causes.

    `options` supplies the lapse settings. Raises `Unsupported` where γ cannot be identified.
    """
    effects = Effects.of(Timeline.of(trials), options)
    rows = []
    for form, outcome in effects.overall().items():
        estimate = outcome.estimate
        model = replace(effects.fixed.problem.model, rule=MODELS[form].rule)
        ordinary = mean_of(fit(effects.line, model).thetas[:, 2])
        harder = estimate.value * effects.harder_minus_easier(form)
        rows.append(
            {"model": form, **estimate.columns("gamma"), "p_corrected": outcome.p_corrected}
            | {"adapts": int(outcome.adapts)}
            | {"n_participants": estimate.df + 1, "harder_percent": 100 * np.expm1(harder)}
            | ordinary.columns("gamma", prefix="ordinary_")
        )
    by_block = [
        {"model": form, "block": quarter, **effects.gamma(form, quarter).columns("gamma")}
        for form in FORMS
        for quarter in range(1, 5)
    ]
    rivals = {"post_error": effects.post_error(), "carry_over": effects.carry_over()} | {
        f"{form}_despite_carry_over": effects.gamma(form, score=by_bound_alone) for form in FORMS
    }
    overall = pd.DataFrame(rows)
    rival_table = pd.DataFrame({"account": k, **e.columns("estimate")} for k, e in rivals.items())
    verdict, headline = conclude(overall, smallest_gamma)
    if "trial" not in trials or np.any(trials.get("order_assumed", False)):
        # Shuffled rows would look just like a threshold that stays fixed.
        assumption = "If the rows are in the order of the trials, which nothing here confirms"
        headline = f"{assumption}: {headline[0].lower()}{headline[1:]}"
    return Adaptation(verdict, headline, overall, pd.DataFrame(by_block), rival_table)


def conclude(overall: pd.DataFrame, smallest: float) -> tuple[Verdict, str]:
    best = overall.loc[overall["p_corrected"].idxmin()]
    if len(adapting := overall[overall["adapts"] == 1]):
        # Adaptation of one form shows in the other too, but there with a wild estimate.
        best = adapting.loc[(adapting["ci_high"] - adapting["ci_low"]).idxmin()]
    numbers = (
        f"{best.model} form: γ = {best.gamma:.3f}, 95% interval {best.ci_low:.3f} to "
        f"{best.ci_high:.3f}, {p_value(best.p_corrected)} allowing for two forms"
    )
    if best.p_corrected >= ALPHA:
        if (overall[["ci_low", "ci_high"]].abs() < smallest).all(axis=None):
            return "evidence of none", (
                f"The threshold does not adapt by any amount that matters: both forms rule out a γ "
                f"of ±{smallest:g} or more ({numbers})."
            )
        return "no evidence", (
            f"There is no evidence that the threshold adapts ({numbers}). This is not evidence "
            f"that it stays fixed: the data cannot rule out a γ of ±{smallest:g}."
        )
    if not best.adapts:
        return "ambiguous", (
            f"Earlier difficulty changes behaviour ({numbers}), but the data cannot place the "
            "change in the threshold: earlier coherence carrying over into the drift could "
            "explain it."
        )
    change, side = ("more", "higher") if best.harder_percent > 0 else ("less", "lower")
    return "adapts", (
        f"The threshold adapts: participants were {change} cautious as trials got harder. At the "
        f"same coherence, the bound was {abs(best.harder_percent):.1f}% {side} after an easier "
        f"trial than after a harder one ({numbers})."
    )

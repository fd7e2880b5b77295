"""The evidence in words. Every effect is told in one direction: what a harder trial does."""

import numpy as np
import pandas as pd

from analysis.behaviour.inference import Estimate, p_value
from analysis.effort.adaptation.evidence import ALPHA, PARAMETERS, Evidence

WHEN = {"previous": "after harder trials", "expected": "when a harder trial was due"}
_ADAPTS_BY = {"previous": "reacts to the last trial", "expected": "anticipates the next trial"}
_LEVEL = {"previous": "the last trial's difficulty", "expected": "the expected difficulty"}
_RIVALS = {
    "drift": ("the drift was {way} (by {size:.2f})", "stronger", "weaker"),
    "non_decision_s": ("the non-decision time was {way} (by {ms:.0f} ms)", "longer", "shorter"),
    "start": ("the start leaned {way} towards the last response (by {size:.3f})", "more", "less"),
    "drift_bias": ("the drift favoured the last response {way} (by {size:.2f})", "more", "less"),
    "guesses": ("fast guesses were {way} common", "more", "less"),
}
"""For each: a sentence, and its words for a rise and for a fall."""


def percent(log_ratio: float) -> float:
    return 100 * np.expm1(np.minimum(log_ratio, 20))


def headline(evidence: Evidence) -> str:
    sentences = [_OPENINGS[evidence.verdict](evidence), *_other_changes(evidence)]
    if evidence.confounds_prediction:
        sentences.append(
            "In this order the expected difficulty is always the actual one, so the design cannot "
            "tell reacting from predicting, and cannot rule prediction out; effort-probe can."
        )
    text = " ".join(sentences)
    if evidence.sample.line.order_assumed:
        # Shuffled rows would look just like a threshold that stays fixed.
        assumption = "If the rows are in the order of the trials, which nothing here confirms"
        return f"{assumption}: {text[0].lower()}{text[1:]}"
    return text


def _adapts(evidence: Evidence) -> str:
    found = [cause for cause in evidence.causes if evidence.found(cause, "bound")]
    changes = "; and ".join(_change(evidence, cause) for cause in found)
    lean = "the lean to the last response" if evidence.sample.has_sides else "the range of starts"
    text = (
        f"The threshold adapts: {changes}, allowing for changes in the drift, the non-decision "
        f"time and {lean}."
    )
    if "expected" not in evidence.causes:
        return text
    text += f" So it {' and '.join(_ADAPTS_BY[cause] for cause in found)}"
    for cause in (cause for cause in evidence.causes if cause not in found):
        text += f", with no evidence that it {_ADAPTS_BY[cause]}: {_unsure(evidence, cause)}"
    return f"{text}."


def _none(evidence: Evidence) -> str:
    follows = " or ".join(_LEVEL[cause] for cause in evidence.causes)
    return (
        f"The threshold does not follow {follows} by any amount that matters, whatever else moved: "
        f"the data rules out {_smallest(evidence)}. {_capital(_all_unsure(evidence))}."
    )


def _no_evidence(evidence: Evidence) -> str:
    return (
        f"There is no evidence that the threshold adapts: {_all_unsure(evidence)}. This is not "
        f"evidence that it stays fixed: {_left_open(evidence)}."
    )


def _ambiguous(evidence: Evidence) -> str:
    return (
        "The order of difficulty changes behaviour, but the data cannot place the change in the "
        f"threshold: {_all_unsure(evidence)}. Nor is the threshold shown to stay fixed: "
        f"{_left_open(evidence)}."
    )


_OPENINGS = {
    "adapts": _adapts,
    "evidence of none": _none,
    "no evidence": _no_evidence,
    "ambiguous": _ambiguous,
}


def _other_changes(evidence: Evidence) -> list[str]:
    clauses = []
    for cause in evidence.causes:
        moved = [name for name in PARAMETERS if name != "bound" and evidence.found(cause, name)]
        changes = [_rival_change(name, evidence.effect(cause, name).value) for name in moved]
        clauses += [f"{WHEN[cause]}, {' and '.join(changes)}"] if changes else []
    opening = "Something else moved too" if evidence.verdict == "adapts" else "What did move"
    return [f"{opening}, over that range: {'; '.join(clauses)}."] if clauses else []


def _rival_change(parameter: str, value: float) -> str:
    sentence, rise, fall = _RIVALS[parameter]
    return sentence.format(way=rise if value > 0 else fall, size=abs(value), ms=1000 * abs(value))


def _change(evidence: Evidence, cause: str) -> str:
    """For an effect whose interval leaves out 0, so that both of its ends share its sign."""
    effect = evidence.effect(cause, "bound")
    least, most = sorted(abs(percent(end)) for end in (effect.low, effect.high))
    return (
        f"the bound was {'higher' if effect.value > 0 else 'lower'} {WHEN[cause]}, by "
        f"{abs(percent(effect.value)):.1f}% from the easiest level to the hardest (95% interval "
        f"{least:.1f}% to {most:.1f}%, {_corrected(evidence, cause)})"
    )


def _unsure(evidence: Evidence, cause: str) -> str:
    size = signed_percent(evidence.effect(cause, "bound"), _corrected(evidence, cause))
    return f"{WHEN[cause]}, the bound changed by {size}"


def _corrected(evidence: Evidence, cause: str) -> str:
    p = p_value(evidence.p_corrected(cause, "bound"))
    return p if len(evidence.causes) == 1 else f"corrected {p}"


def _all_unsure(evidence: Evidence) -> str:
    changes = "; and ".join(_unsure(evidence, cause) for cause in evidence.causes)
    return f"{changes}, from the easiest level to the hardest"


def _smallest(evidence: Evidence) -> str:
    return (
        f"a change of {percent(evidence.smallest_effect):.1f}% of the bound, which a γ of "
        f"±{evidence.smallest_gamma:g} would give"
    )


def _left_open(evidence: Evidence) -> str:
    if np.isnan(evidence.gamma("hierarchical").value):
        return "difficulty moves these RTs too little for any γ to be ruled out"
    if not all(evidence.is_small(cause) for cause in evidence.causes):
        return f"the data cannot rule out {_smallest(evidence)}"
    if evidence.leaves_prediction_open:
        return "the bound may differ with the current level, as in people who know the cycle"
    return f"the data cannot rule out a γ of ±{evidence.smallest_gamma:g} in both forms of the rule"


def signed_percent(estimate: Estimate, *notes: str) -> str:
    numbers = (estimate.value, estimate.low, estimate.high)
    value, low, high = (f"{percent(x):+.1f}%".replace("-", "−") for x in numbers)
    return f"{value} ({', '.join([f'95% interval {low} to {high}', *notes])})"


def course_sentence(course: pd.DataFrame, cause: str) -> str:
    """From a table of one study's course."""
    rows = course[course["cause"] == cause].set_index("measure")
    start, end = _estimate(rows.loc["start"]), _estimate(rows.loc["end"])
    p = min(rows.loc["change", "p"] * course["cause"].nunique(), 1)
    if np.isnan(p):
        return f"The data cannot give the course of the bound's change {WHEN[cause]}."
    if p >= ALPHA:
        finding = "There is no evidence that it changed over the session"
    elif start.high < 0 < end.low or end.high < 0 < start.low:
        finding = "It reversed over the session"
    elif abs(end.value) > abs(start.value):
        finding = "It grew over the session"
    else:
        finding = "It faded over the session"
    return (
        f"The bound's change {WHEN[cause]} was {signed_percent(start)} at the start and "
        f"{signed_percent(end)} at the end. {finding} ({p_value(p)})."
    )


def differences_sentence(differences: pd.DataFrame) -> str:
    """Every difference that was found or, if there is none, how little the data rules out."""
    found = differences[differences["p_corrected"] < ALPHA]
    if len(found):
        told = "; and ".join(_difference(row) for _, row in found.iterrows())
        return f"The bound's response to difficulty differs: {told}."
    closest = differences.sort_values("p").iloc[0]
    return (
        "There is no evidence that the bound's response to difficulty differs, on average or in "
        f"its course; that does not show it to be the same. At the closest, {_difference(closest)}."
    )


def _difference(row: pd.Series) -> str:
    measure = "mean over the session" if row["measure"] == "mean" else "rise from start to end"
    return (
        f"for its change {WHEN[row['cause']]}, the {measure} in {row['second']} differed from that "
        f"in {row['first']} by {signed_percent(_estimate(row))} of the bound, "
        f"{p_value(row['p_corrected'])}"
    )


def _estimate(row: pd.Series) -> Estimate:
    return Estimate(row["estimate"], row["ci_low"], row["ci_high"])


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]

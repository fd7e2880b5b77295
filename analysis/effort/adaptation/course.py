"""The course of the bound's effects over a session, and whether two sets of people differ in it.

The course is a straight line. Four separate quarters ask more than a study of this size can give.
"""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.behaviour.inference import Estimate, mean_of, ratio_of
from analysis.effort.adaptation.evidence import FORMS, Evidence

MEASURES = {"start": (1, -0.5), "mean": (1, 0), "end": (1, 0.5), "change": (0, 1)}
"""Each as so much of the effect at mid-session, and so much of its change from start to end."""
COMPARED = ("mean", "change")


def effect_by_person(
    evidence: Evidence, cause: str, weights: tuple[float, float], form: str = "hierarchical"
) -> np.ndarray:
    slopes, (of_middle, of_change) = evidence.courses[form], weights
    middle = of_middle * slopes.by_person(cause, "bound")
    return middle + of_change * slopes.by_person(f"{cause} change", "bound")


def effect_at(evidence: Evidence, cause: str, share_done: float) -> Estimate:
    """The effect on the log bound when that share of the session has gone by."""
    return mean_of(effect_by_person(evidence, cause, (1, share_done - 0.5)))


def course_table(evidence: Evidence) -> pd.DataFrame:
    return pd.DataFrame(
        {"cause": cause, "measure": measure}
        | mean_of(effect_by_person(evidence, cause, weights)).columns("estimate")
        for cause in evidence.causes
        for measure, weights in MEASURES.items()
    )


def by_block_table(evidence: Evidence) -> pd.DataFrame:
    """γ on the line, at the middle of each quarter."""
    rows = []
    for form in FORMS:
        pull = evidence.pull_on_rule(form)
        for block in range(1, 5):
            effect = effect_by_person(evidence, "previous", (1, (block - 2.5) / 4), form)
            rows.append({"model": form, "block": block} | ratio_of(effect, pull).columns("gamma"))
    return pd.DataFrame(rows)


def differences_table(*families: Mapping[str, Evidence]) -> pd.DataFrame:
    """`second` less `first`, for each pair of studies within each family. `p_corrected` is
    Bonferroni's, over all the rows."""
    table = pd.DataFrame(
        {"first": first, "second": second, "cause": cause, "measure": measure}
        | _difference(studies[first], studies[second], cause, measure).columns("estimate")
        for studies in families
        for first, second in combinations(studies, 2)
        for cause in studies[first].causes
        if cause in studies[second].causes
        for measure in COMPARED
    )
    return table.assign(p_corrected=np.minimum(table["p"] * table["p"].count(), 1))


def _difference(first: Evidence, second: Evidence, cause: str, measure: str) -> Estimate:
    """Each ID counts once in the error, so the same people may have taken part in both."""
    means, influences = [], []
    for evidence in (first, second):
        values = effect_by_person(evidence, cause, MEASURES[measure])
        count = len(values)
        means.append(values.mean())
        influence = (values - values.mean()) / np.sqrt(count * (count - 1))
        influences.append(pd.Series(influence, evidence.sample.names))
    error = float(np.linalg.norm(influences[1].sub(influences[0], fill_value=0)))
    return Estimate.with_error(means[1] - means[0], error, min(map(len, influences)) - 1)

"""Ratings given after the choice, and whether they tell right answers from wrong ones."""

import numpy as np
import pandas as pd

from analysis.behaviour.inference import Estimate, mean_of
from analysis.behaviour.summaries import cells_of
from analysis.trials.timeline import Timeline


def rated_trials(line: Timeline, column: str) -> pd.DataFrame:
    """The answers that have a rating, with their place in the timeline as the index."""
    rt_column = f"{column}_rt_s"
    table = pd.DataFrame(
        {
            "person": line.person,
            "level": line.level,
            "band": line.band,
            "coherence": line.coherence,
            "correct": line.correct,
            "rt_s": line.rt_s,
            "rating": pd.to_numeric(line.table[column], errors="coerce"),
            "rating_rt_s": line.table.get(rt_column, np.nan),
        }
    )
    return table[line.answered].dropna(subset=["correct", "rating"])


def by_rating(line: Timeline, rated: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """How often each rating was given, and the accuracy and times that went with it."""
    cells = {name: values[rated.index] for name, values in cells_of(line, by).items()}
    table = rated.groupby([*cells.values(), "rating"], observed=True).agg(
        n=("correct", "size"),
        accuracy=("correct", "mean"),
        mean_rt_s=("rt_s", "mean"),
        mean_rating_rt_s=("rating_rt_s", "mean"),
    )
    return table.reset_index()


def right_minus_wrong(rated: pd.DataFrame) -> Estimate:
    """The mean rating of correct answers less that of errors, with the participant as the unit.

    It is taken within each level of difficulty, so that easy trials, which are both right and
    rated highly, do not pass for insight. A level counts by n₁·n₀ / (n₁ + n₀), its precision.
    """
    cells = rated.groupby(["person", "band"])
    rightness = rated["correct"] - cells["correct"].transform("mean")
    covariation = (rightness * rated["rating"]).groupby(rated["person"]).sum()
    precision = (rightness**2).groupby(rated["person"]).sum()
    return mean_of((covariation / precision.where(precision > 0)).to_numpy())

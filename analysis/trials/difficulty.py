"""What makes a trial easy or hard: a coherence, other units, named levels, or nothing."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

Kind = Literal["coherence", "units", "named", "single"]


@dataclass(frozen=True)
class Difficulty:
    kind: Kind
    labels: np.ndarray
    """What to print for each level, from the hardest to the easiest."""

    @property
    def is_coherence(self) -> bool:
        return self.kind == "coherence"

    @property
    def column(self) -> str | None:
        """The column of the trial table that holds it."""
        if self.kind == "single":
            return None
        return "coherence" if self.is_coherence else "difficulty"

    @property
    def title(self) -> str:
        return "Coherence" if self.is_coherence else "Difficulty"


def ranked(
    levels: pd.Series, correct: np.ndarray, rt_s: np.ndarray
) -> tuple[np.ndarray, Difficulty]:
    """Each trial's rank, from 1 at the hardest level, for levels that are not coherences.

    Nothing in a name or a unit says which end is easy, so the answers decide. Names are ranked by
    their accuracy, and then by their speed. Numbers keep their order, or have it reversed.
    """
    codes, labels = pd.factorize(levels, sort=True)
    outcomes = pd.DataFrame({"accuracy": correct, "speed": -rt_s})
    in_units = pd.api.types.is_numeric_dtype(levels)
    if in_units:
        trends = (outcomes - outcomes.mean()).mul(codes, axis="index").sum().round(9)
        falls = (trends["accuracy"] or trends["speed"]) < 0
        hardest_first = np.arange(len(labels))[:: -1 if falls else 1]
    else:
        means = outcomes.groupby(codes).mean().fillna(0)
        hardest_first = means.sort_values(["accuracy", "speed"], kind="stable").index.to_numpy()
    ranks = np.argsort(hardest_first) + 1.0
    kind: Kind = "units" if in_units else "named"
    return ranks[codes], Difficulty(kind, np.asarray(labels)[hardest_first])

"""Trials as simulated participants meet them, in arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Shown:
    """Every array has an entry for each trial."""

    columns: dict[str, np.ndarray]
    """The coherence, and whatever else the model's formulas read."""
    number: np.ndarray
    practice: np.ndarray
    after_break: np.ndarray
    sign: np.ndarray
    """1 for right and -1 for left."""
    hardness: np.ndarray
    """From -0.5 at the design's easiest level to 0.5 at its hardest."""
    expected: np.ndarray
    """The hardness that was due, or 0 if it could not be foreseen."""
    stimulus_s: np.ndarray
    """This and the deadline are infinite where there is none."""
    wait_s: np.ndarray
    deadline_s: np.ndarray
    limit_s: np.ndarray
    """How long a decision may take, before it is missed or too slow."""
    n_ratings: np.ndarray
    """The steps of the rating's scale, or 0."""

    def __len__(self) -> int:
        return len(self.sign)

    def take(self, places: int | np.ndarray) -> Self:
        columns, *arrays = vars(self).values()
        taken = {name: values[places] for name, values in columns.items()}
        return type(self)(taken, *(values[places] for values in arrays))

    @classmethod
    def side_by_side(cls, sessions: Sequence[Self]) -> Self:
        """Sessions of one length, in arrays by trial and session."""
        columns, *arrays = zip(*(vars(session).values() for session in sessions), strict=True)
        stacked = {name: np.stack([own[name] for own in columns], axis=1) for name in columns[0]}
        return cls(stacked, *(np.stack(values, axis=1) for values in arrays))

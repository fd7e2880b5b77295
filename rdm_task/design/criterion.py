"""The accuracy criterion: which of a person's answers it is applied to."""

from typing import NamedTuple

import numpy as np

CRITERION = 0.85

ENOUGH_ANSWERS = 10
"""An easiest level is judged by itself if it has this many answers, or one in this many."""
WIDENED_ANSWERS = 20
"""Otherwise the next easiest are added, up to this many answers or a third of all."""


class Judged(NamedTuple):
    """The answers that a person is judged on."""

    accuracy: float
    n_answers: int
    lowest: float
    highest: float
    """The range of their coherences."""

    def meets(self, criterion: float) -> bool:
        return self.accuracy >= criterion - 1e-12


def easiest_answers(coherence: np.ndarray, on_level: np.ndarray) -> np.ndarray:
    """Which of one person's answers count. A staircase's do only if none is `on_level`."""
    counted = on_level if on_level.any() else np.ones(len(coherence), bool)
    easiest_first = -np.sort(-coherence[counted])
    if not (n_answers := len(easiest_first)):
        return counted
    n_at_top = np.count_nonzero(easiest_first == easiest_first[0])
    is_enough = n_at_top >= min(ENOUGH_ANSWERS, n_answers // ENOUGH_ANSWERS)
    wanted = 1 if is_enough else min(WIDENED_ANSWERS, n_answers // 3)
    return counted & (coherence >= easiest_first[wanted - 1])


def judge(coherence: np.ndarray, correct: np.ndarray, on_level: np.ndarray) -> Judged | None:
    """From a person's answered trials, without the practice. None if there are none."""
    if not (judged := easiest_answers(coherence, on_level)).any():
        return None
    levels = coherence[judged]
    return Judged(float(correct[judged].mean()), len(levels), levels.min(), levels.max())

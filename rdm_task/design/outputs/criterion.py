"""The accuracy criterion: which of a person's answers it is applied to."""

from typing import NamedTuple

import numpy as np

ENOUGH_ANSWERS = 10
"""An easiest level is judged by itself if it has this many answers, or one in this many."""
FEWEST_ANSWERS = 5
"""A level that has enough trials, but for those bought or missed, needs only this many answers."""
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


def easiest_answers(
    coherence: np.ndarray, on_level: np.ndarray, answered: np.ndarray
) -> np.ndarray:
    """Which of one person's trials count. A staircase's do only if no answer is `on_level`."""
    eligible = on_level if (on_level & answered).any() else np.ones(len(coherence), bool)
    counted = eligible & answered
    easiest_first = -np.sort(-coherence[counted])
    if not (n_answers := len(easiest_first)):
        return counted
    at_top = eligible & (coherence == easiest_first[0])
    needed = FEWEST_ANSWERS if at_top.sum() >= ENOUGH_ANSWERS else ENOUGH_ANSWERS
    is_enough = (at_top & answered).sum() >= min(needed, n_answers // ENOUGH_ANSWERS)
    wanted = 1 if is_enough else min(WIDENED_ANSWERS, n_answers // 3)
    return counted & (coherence >= easiest_first[wanted - 1])


def judge(coherence: np.ndarray, correct: np.ndarray, on_level: np.ndarray) -> Judged | None:
    """From a person's trials but the practice. `correct` is NaN where one was bought or missed."""
    if not (judged := easiest_answers(coherence, on_level, ~np.isnan(correct))).any():
        return None
    levels = coherence[judged]
    return Judged(float(correct[judged].mean()), len(levels), levels.min(), levels.max())

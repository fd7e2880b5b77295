"""QUEST+ (Watson, 2017), on the prior and the likelihoods that the `questplus` library builds.

The library's own step goes through xarray, which is far too slow to simulate studies with. The
same step is two matrix products here, and a test holds its choices equal to the library's.
"""

from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rdm_task.design.plan.staircases import Quest
from rdm_task.session.staircases.tracker import Finding

if TYPE_CHECKING:
    from questplus import QuestPlus

N_COHERENCES, N_THRESHOLDS = 41, 36
SLOPES = np.geomspace(0.6, 3.0, 9)
USUAL_SLOPE, LOG_SLOPE_SD = 1.25, 0.3
LAPSE_RATES, LAPSE_PRIOR = [0.003, 0.015, 0.04], [0.5, 0.35, 0.15]
WIDEST_ACCURACY_SD = 0.075
"""A staircase has settled if the accuracy at what it found is known at least so well."""


def library_quest(lowest: float, highest: float) -> "QuestPlus":
    """Accuracy is 1 − lapse − (0.5 − lapse)·exp(−(coherence / threshold)^slope)."""
    from questplus import QuestPlus

    slope_prior = np.exp(-0.5 * (np.log(SLOPES / USUAL_SLOPE) / LOG_SLOPE_SD) ** 2)
    return QuestPlus(
        stim_domain={"intensity": np.unique(np.geomspace(lowest, highest, N_COHERENCES).round(4))},
        param_domain={
            # Past both ends, so that someone whose threshold is out of reach can be seen to be so.
            "threshold": np.geomspace(lowest / 2, highest * 3, N_THRESHOLDS),
            "slope": SLOPES,
            "lower_asymptote": [0.5],
            "lapse_rate": LAPSE_RATES,
        },
        outcome_domain={"response": ["correct", "wrong"]},
        prior={"slope": slope_prior, "lapse_rate": LAPSE_PRIOR},
        func="weibull",
        stim_scale="linear",
    )


class _Tables(NamedTuple):
    coherences: np.ndarray
    prior: np.ndarray
    """For each curve."""
    accuracy: np.ndarray
    """For each coherence and curve."""
    entropy: np.ndarray
    """Of the answer, for each coherence and curve."""


def _entropy(chance: np.ndarray) -> np.ndarray:
    return -chance * np.log(chance) - (1 - chance) * np.log1p(-chance)


@cache
def _tables(lowest: float, highest: float) -> _Tables:
    quest = library_quest(lowest, highest)
    coherences = quest.stim_domain["intensity"]
    correct = quest.likelihoods.sel(response="correct").transpose("intensity", *quest.prior.dims)
    accuracy = np.ascontiguousarray(correct.values.reshape(len(coherences), -1))
    return _Tables(coherences, quest.prior.values.ravel(), accuracy, _entropy(accuracy))


class QuestTracker:
    def __init__(self, settings: Quest) -> None:
        self._settings = settings
        self._tables = _tables(settings.lowest, settings.highest)
        self._posterior = self._tables.prior

    def next(self) -> tuple[str, float]:
        """Least expected entropy is most information, H(mean accuracy) − mean H(accuracy)."""
        tables, posterior = self._tables, self._posterior
        information = _entropy(tables.accuracy @ posterior) - tables.entropy @ posterior
        return "", float(tables.coherences[information.argmax()])

    def take(self, coherence: float, correct: bool) -> None:
        accuracy = self._accuracy_near(coherence)
        posterior = self._posterior * (accuracy if correct else 1 - accuracy)
        self._posterior = posterior / posterior.sum()

    def finding(self, part: str) -> Finding:
        """The coherences at which the expected accuracy is the one that was asked for."""
        expected = self._tables.accuracy @ self._posterior
        targets = self._settings.accuracies
        found = np.exp(np.interp(targets, expected, np.log(self._tables.coherences))).round(4)
        problem = None
        if max(targets) > expected[-1]:
            problem = f"even its highest coherence gives only about {expected[-1]:.0%} correct"
        elif min(targets) < expected[0]:
            problem = f"even its lowest coherence gives about {expected[0]:.0%} correct"
        elif (widest := max(map(self._accuracy_sd, found))) > WIDEST_ACCURACY_SD:
            problem = f"the accuracy at what it found is known only to ±{100 * widest:.0f} points"
        return Finding(part, found.tolist(), problem)

    def _accuracy_near(self, coherence: float) -> np.ndarray:
        return self._tables.accuracy[np.abs(self._tables.coherences - coherence).argmin()]

    def _accuracy_sd(self, coherence: float) -> float:
        accuracy = self._accuracy_near(coherence)
        return float(np.sqrt((accuracy - accuracy @ self._posterior) ** 2 @ self._posterior))

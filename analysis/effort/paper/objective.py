"""The paper's log likelihood: accuracy and 14 RT quantiles, weighted over 30 simulated runs."""

from typing import NamedTuple

import numpy as np

from analysis.common.errors import Unsupported
from analysis.effort.paper.observer import STEP_S

QUANTILES = np.array([0.02, 0.05, 0.1, 0.3, 0.5, 0.7, 0.9])
RUNS = 30
MIN_PER_OUTCOME = 10


class Observed(NamedTuple):
    n_trials: int
    accuracy: float
    quantiles_s: np.ndarray
    """Of the errors, then of the correct answers."""

    @classmethod
    def of(cls, rt_s: np.ndarray, correct: np.ndarray) -> "Observed":
        for name, count in (("errors", (~correct).sum()), ("correct answers", correct.sum())):
            if count < MIN_PER_OUTCOME:
                raise Unsupported(
                    f"There are too few {name} for seven RT quantiles: {count}, where at least "
                    f"{MIN_PER_OUTCOME} are needed."
                )
        quantiles = [np.quantile(rt_s[correct == outcome], QUANTILES) for outcome in (False, True)]
        return cls(len(rt_s), float(correct.mean()), np.array(quantiles))

    @property
    def most_steps(self) -> int:
        """A simulated decision this long is far beyond every quantile that is compared."""
        return int(np.clip(3 * self.quantiles_s.max() / STEP_S, 16, 2000))


class Predicted(NamedTuple):
    """Means and variances over the runs, for each observer, without the non-decision time."""

    accuracy: np.ndarray
    accuracy_variance: np.ndarray
    quantiles_s: np.ndarray
    quantile_variances: np.ndarray

    @classmethod
    def of(cls, counts: np.ndarray) -> "Predicted":
        totals = counts.sum(axis=3)
        accuracy = totals[..., 1] / totals.sum(axis=2)
        quantiles = _lattice_quantiles(counts) * STEP_S
        seen = (totals > 0)[..., None]  # a run without errors has no error quantiles
        runs = seen.sum(axis=1)
        mean = (quantiles * seen).sum(axis=1) / np.maximum(runs, 1)
        variance = ((quantiles - mean[:, None]) ** 2 * seen).sum(axis=1) / np.maximum(runs - 1, 1)
        # Simulated RTs lie on a lattice, where a quantile often does not vary at all. The floor is
        # the variance of rounding to that lattice; likewise for accuracy.
        return cls(
            accuracy.mean(axis=1),
            np.maximum(accuracy.var(axis=1, ddof=1), 1 / (12 * float(totals[0, 0].sum()) ** 2)),
            mean,
            np.maximum(variance, STEP_S**2 / 12),
        )

    def best_non_decision_s(self, observed: Observed) -> np.ndarray:
        """It only shifts the quantiles, so its optimum is a weighted mean and needs no grid."""
        gaps = observed.quantiles_s - self.quantiles_s
        return np.maximum(np.average(gaps, axis=(1, 2), weights=1 / self.quantile_variances), 0)

    def log_likelihood(self, observed: Observed, non_decision_s: np.ndarray) -> np.ndarray:
        gaps = observed.quantiles_s - self.quantiles_s - non_decision_s[:, None, None]
        by_accuracy = (observed.accuracy - self.accuracy) ** 2 / self.accuracy_variance
        return -by_accuracy - (gaps**2 / self.quantile_variances).sum(axis=(1, 2))


def _lattice_quantiles(counts: np.ndarray) -> np.ndarray:
    """What np.quantile would give for the steps that the last axis counts."""
    passed = counts.cumsum(axis=-1)[..., None, :]
    rank = np.maximum(passed[..., -1] - 1, 0) * QUANTILES
    below, above = ((passed <= side(rank)[..., None]).sum(axis=-1) for side in (np.floor, np.ceil))
    return below + (above - below) * (rank % 1)

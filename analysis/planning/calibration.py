"""The paper's calibration pilot: from a psychometric curve to the levels of a design."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, logit

from analysis.behaviour.summaries import by_coherence
from analysis.common.errors import Unsupported
from rdm_task.common.errors import UserError

LOW_ACCURACY, HIGH_ACCURACY, N_LEVELS = 0.65, 0.95, 5
MIN_TRIALS, MIN_LEVELS = 100, 3
MOST_LAPSES = 0.2


@dataclass(frozen=True)
class Curve:
    """Accuracy is lapse/2 + (1 - lapse)·logistic((coherence/scale)^shape).

    With a shape of 1 and no lapses, this is the diffusion model's own curve.
    """

    scale: float
    shape: float
    lapse: float

    def accuracy(self, coherence: np.ndarray) -> np.ndarray:
        return self.lapse / 2 + (1 - self.lapse) * expit((coherence / self.scale) ** self.shape)

    def coherence(self, accuracy: float) -> float:
        """Infinite if the curve levels off below that accuracy."""
        attentive = (accuracy - self.lapse / 2) / (1 - self.lapse)
        return self.scale * logit(attentive) ** (1 / self.shape) if attentive < 1 else np.inf


@dataclass(frozen=True)
class Calibration:
    """`levels` is empty, and `problem` says why, if the pilot cannot support a design."""

    observed: pd.DataFrame
    curve: Curve
    targets: tuple[float, float]
    levels: list[float]
    problem: str = ""


def calibrate(
    trials: pd.DataFrame,
    low: float = LOW_ACCURACY,
    high: float = HIGH_ACCURACY,
    count: int = N_LEVELS,
) -> Calibration:
    """Evenly spaced coherences, from `low` to `high` accuracy for the pilot group as a whole.

    Nobody is excluded.
    """
    if not 0.5 < low < high < 1:
        raise UserError("The accuracies must rise from above 0.5 to below 1, as in 0.65 and 0.95.")
    observed = by_coherence(trials).dropna(subset="accuracy")
    if observed["n"].sum() < MIN_TRIALS or (observed["coherence"] > 0).sum() < MIN_LEVELS:
        raise Unsupported(
            f"A curve needs {MIN_TRIALS} answers at {MIN_LEVELS} or more coherences, and there are "
            f"{observed['n'].sum()} at {len(observed)}. Run the pilot condition first."
        )
    curve = _fit_curve(observed)
    ends = curve.coherence(low), curve.coherence(high)
    tested = observed["coherence"][observed["coherence"] > 0]
    at_lowest, at_highest = curve.accuracy(np.array([tested.min(), tested.max()]))
    problem = ""
    if ends[1] > tested.max():
        problem = (
            f"Accuracy reaches only {at_highest:.1%} at the pilot's highest coherence, "
            f"{tested.max():g}, and not {high:.0%}. Check that the participants understood the "
            "task; then pilot higher coherences, or easier dots."
        )
    elif ends[0] < tested.min():
        problem = (
            f"Accuracy is already {at_lowest:.1%} at the pilot's lowest coherence, "
            f"{tested.min():g}, which is above {low:.0%}. Pilot lower coherences, or harder dots."
        )
    elif not tested.between(*ends).any():
        problem = (
            f"The pilot has no coherence between {ends[0]:.3f} and {ends[1]:.3f}, where accuracy "
            "rises. Pilot again with levels in that range."
        )
    if problem:
        return Calibration(observed, curve, (low, high), [], problem)
    step = np.floor((ends[1] - ends[0]) / (count - 1) * 1e4) / 1e4
    levels = [round(float(round(ends[0], 4) + index * step), 4) for index in range(count)]
    return Calibration(observed, curve, (low, high), levels)


def _fit_curve(observed: pd.DataFrame) -> Curve:
    coherence, n, accuracy = observed[["coherence", "n", "accuracy"]].to_numpy().T

    def curve(x: np.ndarray) -> Curve:
        return Curve(float(np.exp(x[0])), float(x[1]), float(x[2]))

    def misfit(x: np.ndarray) -> float:
        p = np.clip(curve(x).accuracy(coherence), 1e-9, 1 - 1e-9)
        return -float(n @ (accuracy * np.log(p) + (1 - accuracy) * np.log1p(-p)))

    limits = [(np.log(1e-4), np.log(100)), (0.4, 5), (0, MOST_LAPSES)]
    starts = [(np.log(scale), 1, 0.01) for scale in (0.02, 0.1, 0.5)]
    return curve(min((minimize(misfit, x, bounds=limits) for x in starts), key=lambda r: r.fun).x)

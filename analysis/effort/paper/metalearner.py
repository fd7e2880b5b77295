"""The paper's equations 5 and 6: the threshold λ follows the observed RTs."""

import numpy as np

from analysis.effort.rules import hierarchical
from analysis.trials.history import History
from rdm_task.common.errors import UserError

THRESHOLD = 0.9
"""λ at the start. It trades off exactly with σ̂, so it is fixed; the paper does not give it."""
LIMITS = (0.501, 0.999)


def check_threshold(start: float) -> None:
    if not LIMITS[0] < start < LIMITS[1]:
        raise UserError(f"λ must start between {LIMITS[0]} and {LIMITS[1]}, such as {THRESHOLD}.")


def summed_changes(history: History, rt_s: np.ndarray) -> np.ndarray:
    """The sum of Δ up to each trial, with RTs z-scored over all participants."""
    known = rt_s[~np.isnan(rt_s)]
    z = np.nan_to_num((rt_s - known.mean()) / (known.std() or 1))
    return history.apply(hierarchical, z)


def thresholds(changes: np.ndarray, gammas: np.ndarray, start: float) -> np.ndarray:
    """λ by trial and by γ."""
    return np.clip(start + changes[:, None] * gammas, *LIMITS)

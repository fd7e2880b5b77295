"""A model is declared here once. Fitting, sampling and simulating all use the declaration."""

import math
from typing import NamedTuple

import numpy as np

from analysis.effort.models import MEMORY_LIMITS, MODELS, USUAL_MODELS, Model, as_model

__all__ = ["MEMORY_LIMITS", "MODELS", "USUAL_MODELS", "Model", "as_model"]


class Parameter(NamedTuple):
    """Limits and steps are on the likelihood's scale, which for the bound is its logarithm."""

    name: str
    low: float
    high: float
    largest_step: float
    prior_mean: float
    prior_sd: float
    prior_spread: float
    """The scale of the half-normal prior on the SD between participants."""
    log_normal: bool = False
    """Whether the population and its priors are on the logarithm of the likelihood's value."""

    def natural(self, value: np.ndarray) -> np.ndarray:
        return np.exp(value) if self.name == "bound" else value


DRIFT = Parameter("drift_per_coherence", -300, 300, 10, 0, 100, 20)
BOUND = Parameter("bound", math.log(0.02), math.log(10), 0.5, 0, 2, 1)
GAMMA = Parameter("gamma", -2, 2, 0.3, 0, 1, 0.3)
NON_DECISION = Parameter("non_decision_s", 0, 20, 0.15, math.log(0.3), 1, 1, log_normal=True)
START = Parameter("start", 0.02, 0.98, 0.1, 0.5, 0.2, 0.1)
DRIFT_SD = Parameter("drift_sd", 0, 10, 0.5, math.log(0.5), 1, 0.5, log_normal=True)

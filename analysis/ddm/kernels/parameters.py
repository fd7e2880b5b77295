"""The eight parameters of a trial, and the links between them and a model's coefficients."""

import enum
import math

import numpy as np
from numpy.typing import ArrayLike

DEFAULTS = {
    "drift": 0.0,
    "bound": 1.0,
    "non_decision_s": 0.0,
    "start": 0.5,
    "drift_sd": 0.0,
    "start_range": 0.0,
    "non_decision_range_s": 0.0,
    "collapse_per_s": 0.0,
}
"""The value of a parameter that a model does not have."""

PARAMETERS = tuple(DEFAULTS)

POSSIBLE = {
    "drift": (-math.inf, math.inf),
    "bound": (1e-6, 1e6),
    "non_decision_s": (-math.inf, math.inf),
    "start": (0.001, 0.999),
    "drift_sd": (0.0, math.inf),
    "start_range": (0.0, math.inf),
    "non_decision_range_s": (0.0, math.inf),
    "collapse_per_s": (0.0, math.inf),
}
"""A likelihood holds each value within these, so that no coefficients give NaN."""


class Link(enum.IntEnum):
    """The function of a parameter that is a weighted sum of the rows of a design."""

    IDENTITY = 0
    LOG = 1
    LOGIT = 2
    SQUARE = 3
    """For an SD or a range. The likelihood is even in those, so its slope by them is always 0 at
    0, where a search would stick. Its slope by their square is not."""

    def to_natural(self, linear: ArrayLike) -> np.ndarray:
        match self:
            case Link.LOG:
                return np.exp(linear)
            case Link.LOGIT:
                return (1 + np.tanh(np.divide(linear, 2))) / 2
            case Link.SQUARE:
                return np.sqrt(np.maximum(linear, 0))
        return np.asarray(linear, float)

    def from_natural(self, value: ArrayLike) -> np.ndarray:
        match self:
            case Link.LOG:
                return np.log(value)
            case Link.LOGIT:
                return np.log(np.divide(value, np.subtract(1, value)))
            case Link.SQUARE:
                return np.square(value)
        return np.asarray(value, float)

    def slope(self, linear: ArrayLike) -> np.ndarray:
        """The slope of `to_natural`."""
        value = self.to_natural(linear)
        match self:
            case Link.LOG:
                return value
            case Link.LOGIT:
                return value * (1 - value)
            case Link.SQUARE:
                return np.divide(0.5, value, out=np.full(value.shape, np.inf), where=value > 0)
        return np.ones_like(value)

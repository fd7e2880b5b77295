"""The model's parameters, and the coefficients that their formulas give them.

On each trial, link(parameter) = Σ coefficient · covariate. Limits, steps and errors are on the
link's scale.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from analysis.ddm.kernels.parameters import Link

INTERCEPT = "Intercept"


@dataclass(frozen=True)
class Prior:
    """The multilevel model's priors for one coefficient."""

    mean: float
    sd: float
    """With `mean`, the normal prior on the population's mean."""
    spread: float
    """The scale of the half-normal prior on the SD between participants."""
    log_normal: bool = False
    """Whether the population is normal in the logarithm of the natural value, and not in the
    coefficient itself."""


@dataclass(frozen=True)
class Parameter:
    name: str
    link: Link
    low: float
    high: float
    largest_step: float
    """The furthest that a search moves it at once."""
    vague_error: float
    """With a larger standard error, the data has not identified it."""
    prior: Prior
    effect_sd: float
    """The prior SD of an effect on it."""


DRIFT = Parameter(
    "drift",
    Link.IDENTITY,
    low=-50,
    high=50,
    largest_step=2,
    vague_error=5,
    prior=Prior(mean=0, sd=20, spread=20),
    effect_sd=5,
)
BOUND = Parameter(
    "bound",
    Link.LOG,
    low=math.log(0.02),
    high=math.log(10),
    largest_step=0.5,
    vague_error=1,
    prior=Prior(mean=0, sd=2, spread=1),
    effect_sd=1,
)
NON_DECISION = Parameter(
    "non_decision_s",
    Link.IDENTITY,
    low=0,
    high=20,
    largest_step=0.15,
    vague_error=0.5,
    prior=Prior(mean=math.log(0.3), sd=1, spread=1, log_normal=True),
    effect_sd=0.3,
)
START = Parameter(
    "start",
    Link.IDENTITY,
    low=0.02,
    high=0.98,
    largest_step=0.1,
    vague_error=0.25,
    prior=Prior(mean=0.5, sd=0.2, spread=0.1),
    effect_sd=0.2,
)
DRIFT_SD = Parameter(
    "drift_sd",
    Link.SQUARE,
    low=0,
    high=10**2,
    largest_step=2,
    vague_error=3**2,
    prior=Prior(mean=math.log(0.5), sd=1, spread=0.5, log_normal=True),
    effect_sd=1,
)
START_RANGE = Parameter(
    "start_range",
    Link.SQUARE,
    low=0,
    high=0.95**2,
    largest_step=0.1,
    vague_error=0.5**2,
    prior=Prior(mean=math.log(0.2), sd=0.7, spread=0.5, log_normal=True),
    effect_sd=0.1,
)
NON_DECISION_RANGE = Parameter(
    "non_decision_range_s",
    Link.SQUARE,
    low=0,
    high=3**2,
    largest_step=0.05,
    vague_error=0.5**2,
    prior=Prior(mean=math.log(0.15), sd=1, spread=0.5, log_normal=True),
    effect_sd=0.1,
)
COLLAPSE = Parameter(
    "collapse_per_s",
    Link.IDENTITY,
    low=0,
    high=30,
    largest_step=0.5,
    vague_error=2,
    prior=Prior(mean=math.log(0.3), sd=1.5, spread=0.7, log_normal=True),
    effect_sd=1,
)

EXTRAS = (DRIFT_SD, START_RANGE, NON_DECISION_RANGE, COLLAPSE)
"""These take no formula, and with all four at 0 the model is the basic one."""


@dataclass(frozen=True)
class Coefficient:
    """One number that is fitted for each participant."""

    name: str
    """Its column in the table of fits."""
    parameter: Parameter
    term: str
    low: float
    high: float
    largest_step: float
    vague_error: float
    prior: Prior
    is_value: bool = False
    """Whether tables show it in natural units. The others stay on the link's scale."""

    @classmethod
    def level(cls, parameter: Parameter, term: str = INTERCEPT) -> "Coefficient":
        """The parameter's own value: on every trial, at the reference levels, or in one cell."""
        return cls(
            name=parameter.name if term == INTERCEPT else f"{parameter.name}:{term}",
            parameter=parameter,
            term=term,
            low=parameter.low,
            high=parameter.high,
            largest_step=parameter.largest_step,
            vague_error=parameter.vague_error,
            prior=parameter.prior,
            is_value=term == INTERCEPT,
        )

    @classmethod
    def slope(cls, name: str, parameter: Parameter, scale: float = 1.0) -> "Coefficient":
        """An effect on the parameter, of a covariate that varies by about `scale`."""
        reach = (parameter.high - parameter.low) / scale
        prior_sd = parameter.effect_sd / scale
        return cls(
            name=name,
            parameter=parameter,
            term=name.removeprefix(f"{parameter.name}:"),
            low=-reach,
            high=reach,
            largest_step=parameter.largest_step / scale,
            vague_error=2 * parameter.vague_error / scale,
            prior=Prior(mean=0, sd=prior_sd, spread=prior_sd / 2),
        )

    def extrapolated(self, distance: float) -> "Coefficient":
        """For a level that stands where the covariates are 0, `distance` SDs from the data.

        No trial need have that value, so it may lie outside the parameter's limits.
        """
        stretch, reach = 1 + distance, (self.high - self.low) * distance
        prior = self.prior
        mean = math.exp(prior.mean) if prior.log_normal else prior.mean
        sd = self.parameter.effect_sd if prior.log_normal else prior.sd
        spread = self.parameter.effect_sd if prior.log_normal else prior.spread
        return replace(
            self,
            low=self.low - reach,
            high=self.high + reach,
            largest_step=self.largest_step * stretch,
            vague_error=self.vague_error * stretch,
            prior=Prior(mean, sd * stretch, spread * stretch),
        )

    def shown(self, estimates: np.ndarray) -> np.ndarray:
        """As tables give it."""
        return self.parameter.link.to_natural(estimates) if self.is_value else estimates

    def shown_error(self, estimates: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """The standard error of `shown`, by the delta method."""
        if not self.is_value:
            return errors
        with np.errstate(divide="ignore", invalid="ignore"):
            return errors * self.parameter.link.slope(estimates)

    def from_shown(self, values: np.ndarray) -> np.ndarray:
        return self.parameter.link.from_natural(values) if self.is_value else values


DRIFT_PER_COHERENCE = Coefficient(
    "drift_per_coherence",
    DRIFT,
    term="coherence",
    low=-300,
    high=300,
    largest_step=10,
    vague_error=50,
    prior=Prior(mean=0, sd=100, spread=20),
)

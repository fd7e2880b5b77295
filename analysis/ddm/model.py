"""A model is declared here once. Fitting, sampling and simulating all use the declaration."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from analysis.effort import rules
from rdm_task.common.errors import UserError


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
MEMORY_LIMITS = (0.0, 0.95)


@dataclass(frozen=True)
class Model:
    """A drift diffusion model.

    Parameters
    ----------
    name
        What the tables call it.
    rule
        How past RTs move the threshold (see `analysis.effort.rules`); None keeps it fixed.
    memory
        If not None, the rule takes a third argument from 0 to 0.95. Fits estimate it; simulation
        and the posterior use this value.
    bias
        Whether the starting point is fitted. Above 0.5 it favours the response `right`.
    drift_variability
        Whether the drift's SD across trials is fitted.
    drift_per_level
        Whether each coherence has a drift of its own, in place of k·coherence.
    lapse_rate
        The share of trials with a random response at a uniform time.
    lapse_range_s
        The end of that uniform range; None is the participant's longest RT.
    longest_rt_s
        A longer RT is counted and set aside as a break.
    """

    name: str
    rule: rules.Rule | None = None
    memory: float | None = None
    bias: bool = False
    drift_variability: bool = False
    drift_per_level: bool = False
    lapse_rate: float = 0.02
    lapse_range_s: float | None = None
    longest_rt_s: float = 20.0

    def __post_init__(self) -> None:
        if not 0 <= self.lapse_rate < 1:
            raise UserError("The lapse rate must be at least 0 and under 1, such as 0.02.")
        if not (self.longest_rt_s > 0 and (self.lapse_range_s is None or self.lapse_range_s > 0)):
            raise UserError("The lapse range and the longest RT must be seconds above 0.")

    def shift(
        self, z: np.ndarray, state: np.ndarray, memory: np.ndarray | None = None
    ) -> np.ndarray:
        """h for the trials that follow those with these z."""
        if self.rule is None:
            return np.zeros_like(z)
        if self.memory is None:
            return self.rule(z, state)
        return self.rule(z, state, self.memory if memory is None else memory)


MODELS = {
    model.name: model
    for model in (
        Model("simple"),
        Model("hierarchical", rules.hierarchical),
        Model("trend", rules.trend),
        Model("running", rules.running),
        Model("filter", rules.leaky, memory=0.5),
    )
}
USUAL_MODELS = ("simple", "hierarchical", "trend")


def as_model(model: str | Model) -> Model:
    if isinstance(model, Model):
        return model
    if model not in MODELS:
        raise UserError(f"There is no model '{model}'. Use one of {', '.join(MODELS)}.")
    return MODELS[model]

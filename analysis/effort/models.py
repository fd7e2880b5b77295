"""Diffusion models whose threshold follows a rule, and the ones that have names."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.ddm.diffusion import Diffusion
from analysis.ddm.formulas.errors import FormulaError
from analysis.ddm.parameters import BOUND, Coefficient, Prior
from analysis.effort import rules
from analysis.trials.history import History
from rdm_task.common.errors import UserError
from rdm_task.design import Condition

GAMMA = Coefficient(
    "gamma",
    BOUND,
    term="gamma",
    low=-2,
    high=2,
    largest_step=0.3,
    vague_error=1,
    prior=Prior(mean=0, sd=1, spread=0.3),
)
MEMORY_LIMITS = (0.0, 0.95)


@dataclass(frozen=True)
class Model(Diffusion):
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
    drift, bound, non_decision, start
        A formula's right-hand side, such as "emphasis * group". The drift is towards the correct
        answer, and by default proportional to coherence. The bound's formula is for its logarithm.
        With no formula, the start is midway.
    bias
        Whether the starting point is fitted, as with `start="1"`. Above 0.5 it favours `right`.
    drift_per_level
        Whether each coherence has a drift of its own, in place of k·coherence.
    drift_variability
        Whether the drift's SD across trials is fitted.
    start_variability, non_decision_variability
        Whether the full width of each one's uniform range across trials is fitted.
    collapsing
        Whether the bounds close in a straight line, at a fitted rate.
    lapse_rate
        The share of trials with a random response at a uniform time.
    lapse_range_s
        The end of that uniform range; None is the participant's longest RT.
    longest_rt_s
        A longer RT is counted and set aside as a break.
    """

    rule: rules.Rule | None = None
    memory: float | None = None

    @property
    def needs_order(self) -> bool:
        return self.rule is not None or super().needs_order

    def shift(
        self, z: np.ndarray, state: np.ndarray, memory: np.ndarray | None = None
    ) -> np.ndarray:
        """h for the trials that follow those with these z."""
        if self.rule is None:
            return np.zeros_like(z)
        if self.memory is None:
            return self.rule(z, state)
        return self.rule(z, state, self.memory if memory is None else memory)

    def covariates(self, history: History) -> dict[Coefficient, np.ndarray]:
        """The rule is one more term in the log bound: γ·h(t)."""
        return {} if self.rule is None else {GAMMA: history.apply(self.shift, history.z)}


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
DESIGN_MODEL = "design"


def as_model(model: str | Model) -> Model:
    if isinstance(model, Model):
        return model
    if model not in MODELS:
        raise UserError(f"There is no model '{model}'. Use one of {', '.join(MODELS)}.")
    return MODELS[model]


def as_models(models: Sequence[str | Model]) -> list[Model]:
    """Tables tell models apart by name, so two different ones may not share it."""
    distinct = list(dict.fromkeys(map(as_model, [models] if isinstance(models, str) else models)))
    names = [model.name for model in distinct]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise UserError(f"Two models are called '{repeated[0]}'. Give each a name of its own.")
    return distinct


def design_model(design: Condition | None, **changes: Any) -> Model | None:
    """The model that a condition file names as suiting it, with any of its fields changed."""
    if design is None or design.model is None:
        return None
    options: dict[str, Any] = design.model.options() | changes
    try:
        return Model(DESIGN_MODEL, **options)
    except FormulaError as error:
        raise FormulaError(
            f"The model of the condition {design.name} cannot be used. {error} For sessions that "
            "are already recorded, give the right formula as an option, or use --model simple."
        ) from None

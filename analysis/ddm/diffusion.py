"""A model is declared here once. Fitting, sampling and simulating all use the declaration."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from analysis.ddm.formulas.formula import Formula, read_formula
from analysis.ddm.parameters import (
    BOUND,
    COLLAPSE,
    DRIFT,
    DRIFT_SD,
    NON_DECISION,
    NON_DECISION_RANGE,
    START,
    START_RANGE,
    Coefficient,
    Parameter,
)
from analysis.trials.history import History
from rdm_task.common.errors import UserError

PROPORTIONAL_DRIFT = "0 + coherence"


@dataclass(frozen=True)
class Diffusion:
    """A drift diffusion model. `analysis.Model` adds a threshold rule, and explains each field."""

    name: str
    _: KW_ONLY
    drift: str | None = None
    bound: str = "1"
    non_decision: str = "1"
    start: str | None = None
    bias: bool = False
    drift_per_level: bool = False
    drift_variability: bool = False
    start_variability: bool = False
    non_decision_variability: bool = False
    collapsing: bool = False
    lapse_rate: float = 0.02
    lapse_range_s: float | None = None
    longest_rt_s: float = 20.0

    def __post_init__(self) -> None:
        if not 0 <= self.lapse_rate < 1:
            raise UserError("The lapse rate must be at least 0 and under 1, such as 0.02.")
        if not (self.longest_rt_s > 0 and (self.lapse_range_s is None or self.lapse_range_s > 0)):
            raise UserError("The lapse range and the longest RT must be seconds above 0.")
        if self.drift_per_level and self.drift is not None:
            raise UserError(
                "The drift is given twice: by a formula, and as a drift per level. Keep the "
                "formula, in which 0 + C(coherence) gives each level a drift."
            )
        self.formulas()  # so that a slip shows before any data is read

    def formulas(self, usual_drift: str = PROPORTIONAL_DRIFT) -> dict[Parameter, Formula]:
        """For each parameter that is fitted. `usual_drift` serves if the model gives none."""
        texts = {
            DRIFT: usual_drift if self.drift is None else self.drift,
            BOUND: self.bound,
            NON_DECISION: self.non_decision,
        }
        if self.fits_start:
            texts[START] = "1" if self.start is None else self.start
        extras = {
            DRIFT_SD: self.drift_variability,
            START_RANGE: self.start_variability,
            NON_DECISION_RANGE: self.non_decision_variability,
            COLLAPSE: self.collapsing,
        }
        texts |= {parameter: "1" for parameter, fitted in extras.items() if fitted}
        return {parameter: read_formula(text, parameter.name) for parameter, text in texts.items()}

    @property
    def fits_start(self) -> bool:
        return self.bias or self.start is not None

    @property
    def columns(self) -> list[str]:
        """The data's columns that the model's own formulas use, on this trial or the one before."""
        formulas = self.formulas(usual_drift="1").values()
        return list(dict.fromkeys(name for each in formulas for name in each.all_columns))

    @property
    def needs_order(self) -> bool:
        return any(formula.previous for formula in self.formulas().values())

    def covariates(self, history: History) -> dict[Coefficient, np.ndarray]:
        """Terms beyond the formulas', each with a value for every entry of the timeline."""
        return {}

"""Which models to fit: those that the user named, or those that suit the data and its design."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from analysis.ddm.formulas.errors import FormulaError
from analysis.effort.models import MODELS, USUAL_MODELS, Model, as_models, design_model
from analysis.trials.timeline import Timeline
from rdm_task.design import Condition

FORMULAS = ("drift", "bound", "non_decision", "start")
_OTHER_QUESTIONS = {*FORMULAS, "start_variability", "non_decision_variability", "collapsing"}
"""Someone who gives one of these options is not asking about threshold rules."""


@dataclass(frozen=True)
class ModelChoice:
    """Either some models, or options for whichever models are the default."""

    models: Sequence[Model] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `Model`."""

    @classmethod
    def of(cls, given: "ModelChoice | Sequence[str | Model] | None") -> "ModelChoice":
        return given if isinstance(given, ModelChoice) else cls(as_models(given or []))

    def __post_init__(self) -> None:
        _ = self.first  # so that a slip shows before any data is read

    @property
    def first(self) -> Model:
        """Its lapse settings serve the analyses that fit models of their own."""
        return self.models[0] if self.models else replace(MODELS["simple"], **self.options)

    @property
    def columns(self) -> list[str]:
        """The data's columns that the user's formulas name."""
        return [name for model in self.models or [self.first] for name in model.columns]

    def for_data(self, line: Timeline, design: Condition | None = None) -> list[Model]:
        models = list(self.models) or self._defaults(line, design)
        if design is not None:
            for model in models:
                _refuse_outcomes(model, design)
        return models

    def _defaults(self, line: Timeline, design: Condition | None) -> list[Model]:
        changes = {"drift": None} if self.options.get("drift_per_level") else {}
        if (own := design_model(design, **changes, **self.options)) is not None:
            shared = {name: self.options[name] for name in self.options if name not in FORMULAS}
            return [own, replace(MODELS["simple"], **shared)]
        if _OTHER_QUESTIONS & set(self.options) or not line.ordered:
            return [self.first]
        return [replace(MODELS[name], **self.options) for name in USUAL_MODELS]


def _refuse_outcomes(model: Model, design: Condition) -> None:
    """A design can give an outcome, such as its rating, a name of its own."""
    for parameter, formula in model.formulas().items():
        if outcomes := [name for name in formula.current if name in design.outcome_columns]:
            raise FormulaError.of_outcome(outcomes[0]).within(parameter.name, formula.text)

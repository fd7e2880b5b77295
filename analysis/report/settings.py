"""The choices behind a report."""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.ddm.model import USUAL_MODELS, Model, as_model
from analysis.effort.adaptation.conclusion import SMALLEST_GAMMA
from analysis.effort.paper.metalearner import THRESHOLD, check_threshold
from rdm_task.common.errors import UserError
from rdm_task.design.criterion import CRITERION

SECTIONS = ("behaviour", "paper", "fits", "adaptation", "posterior")


@dataclass(frozen=True)
class ReportSettings:
    """See the options of `rdm-analysis report`. The first model's lapse settings are also those of
    the adaptation test."""

    only: Sequence[str] = SECTIONS
    min_accuracy: float = CRITERION
    seed: int = 0
    models: Sequence[str | Model] = USUAL_MODELS
    smallest_gamma: float = SMALLEST_GAMMA
    threshold: float = THRESHOLD

    def __post_init__(self) -> None:
        if unknown := [name for name in self.only if name not in SECTIONS]:
            raise UserError(
                f"There is no section '{unknown[0]}'. Choose from {','.join(SECTIONS)}."
            )
        if not 0 <= self.min_accuracy <= 1:
            raise UserError("The least accuracy is a share from 0 to 1, such as 0.85.")
        if not (self.declared_models and self.smallest_gamma > 0):
            raise UserError("A report needs a model, and a smallest γ above 0.")
        check_threshold(self.threshold)

    @property
    def declared_models(self) -> list[Model]:
        return list({model.name: model for model in map(as_model, self.models)}.values())

"""The `model` section: plain data, which the analysis turns into a model."""

from typing import Annotated

from pydantic import Field

from rdm_task.design.fields import OrNone, Section

Formula = Annotated[Annotated[str, Field(min_length=1, max_length=500)] | None, OrNone]


class SuitedModel(Section):
    """The diffusion model that the report fits unless it is told otherwise. Formulas are those of
    [the models](models.md)."""

    drift: Formula = None
    """The drift's formula; null is `0 + coherence`."""
    bound: Formula = None
    """The bound's formula; null is one value."""
    non_decision: Formula = None
    """The non-decision time's formula; null is one value."""
    start: Formula = None
    """The starting point's formula; null is midway."""
    drift_variability: bool = False
    """Whether the drift varies from trial to trial."""
    start_variability: bool = False
    """Whether the starting point does."""
    non_decision_variability: bool = False
    """Whether the non-decision time does."""
    collapsing: bool = False
    """Whether the bounds close in a straight line."""

    def options(self) -> dict[str, str | bool]:
        """What the file asks for, by the names of `analysis.Model`'s arguments."""
        return self.model_dump(exclude_defaults=True)

"""A part's `staircase`: the settings of each method. `rdm_task.session.staircases` runs them."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rdm_task.design.fields import Coherence, OneOrMore, Section


class Search(Section):
    """What every staircase has."""

    lowest: Annotated[Coherence, Field(ge=0.001)] = 0.01
    """The lowest coherence that it may show."""
    highest: Coherence = 1.0
    """The highest."""

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.lowest >= self.highest:
            raise ValueError("lowest must be below highest. Change one.")
        return self

    @property
    def n_found(self) -> int:
        """How many coherences it finds."""
        raise NotImplementedError


class Quest(Search):
    """QUEST+ (Watson, 2017). It shows the coherence that tells most about the threshold, slope and
    lapses of a Weibull curve, and so finds several accuracies at once."""

    kind: Literal["quest"]
    accuracies: Annotated[
        list[Annotated[float, Field(ge=0.55, le=0.96)]],
        Field(min_length=1, max_length=10),
        OneOrMore,
    ] = [0.75]
    """The accuracies whose coherences it finds."""

    @property
    def n_found(self) -> int:
        return len(self.accuracies)


class UpDown(Search):
    """Coherence goes up after an error, and down after a run of correct answers. What it finds is
    the geometric mean of its reversals, without the first two."""

    kind: Literal["up-down"]
    down: Annotated[
        list[Annotated[int, Field(ge=2, le=20)]],
        Field(min_length=1, max_length=10),
        OneOrMore,
    ] = [2]
    """The run that it takes: 2 finds 71% correct, 3 finds 79% and 4 finds 84%. With several, as
    many tracks take turns."""
    start: Coherence = 0.5
    """The first coherence."""
    step_factor: float = Field(1.25, gt=1, le=4)
    """What a step multiplies or divides the coherence by. Until the second reversal, two steps
    are taken at once."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.lowest <= self.start <= self.highest:
            raise ValueError("start must lie between lowest and highest. Change it.")
        return self

    @property
    def n_found(self) -> int:
        return len(self.down)


Staircase = Annotated[Quest | UpDown, Field(discriminator="kind")]

"""Trials that break a ramp's pattern, so that expecting can be told from reacting."""

from itertools import cycle
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from rdm_task.design.fields import Levels, OrNone, Section

if TYPE_CHECKING:
    from numpy.random import Generator


class Surprises(Section):
    """Some trials of the ramp show another coherence than the one that is due. They are spread
    evenly over the places of the cycle, and the ramp goes on beneath them."""

    share: float = Field(gt=0, le=0.75)
    """The share of the trials that are surprises."""
    levels: Annotated[Levels | None, OrNone] = None
    """Their coherences; null is the two ends of the ramp."""

    def levels_for(self, ramp_levels: list[float]) -> list[float]:
        return self.levels or [ramp_levels[0], ramp_levels[-1]]

    def check_room(self, ramp_levels: list[float]) -> None:
        if self.levels and len(self.levels) == 1 and self.levels[0] in ramp_levels:
            raise ValueError(
                f"a surprise at {self.levels[0]:g} is none where the ramp is at that level. Give "
                "surprises a second level, or one that is not on the ramp."
            )

    def put_into(
        self, expected: list[float], ramp_levels: list[float], rng: "Generator"
    ) -> list[float]:
        """The coherences that are shown in place of a ramp's own."""
        period, shown = 2 * len(ramp_levels) - 2, list(expected)
        count = round(self.share * len(expected))
        rounds, left_over = divmod(count, period)
        turns = rng.permutation(period).tolist()
        turns.sort(key=lambda place: -len(expected[place::period]))  # the fullest take the rest
        for turn, place in enumerate(turns[: len(expected)]):
            trials = rng.permutation(range(place, len(expected), period)).tolist()
            others = [level for level in self.levels_for(ramp_levels) if level != expected[place]]
            deck = cycle(rng.permutation(others).tolist())
            for trial in trials[: rounds + (turn < left_over)]:
                shown[trial] = next(deck)
        return shown

"""A duration: a number of seconds, or a rule by which each trial draws its own."""

import math
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from rdm_task.design.fields import OrNone, Section

Seconds = Annotated[float, Field(ge=0, le=20)]


class Drawn(Section):
    """In place of a number of seconds, each trial can draw its own, to the millisecond. Give one
    of `uniform`, `exponential` and `choice`."""

    uniform: Annotated[
        Annotated[list[Seconds], Field(min_length=2, max_length=2)] | None, OrNone
    ] = None
    """The shortest and the longest, as in `[0.5, 1.5]`."""
    exponential: Annotated[Annotated[float, Field(gt=0, le=20)] | None, OrNone] = None
    """The mean of an exponential time that is added to `min`. A draw past `max` is made again."""
    min: Seconds = 0.0
    """The shortest `exponential` time."""
    max: Annotated[Seconds | None, OrNone] = None
    """The longest `exponential` time, which must be given."""
    choice: Annotated[
        Annotated[list[Seconds], Field(min_length=2, max_length=100)] | None, OrNone
    ] = None
    """Times that are equally likely."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(map(bool, (self.uniform, self.exponential, self.choice))) != 1:
            raise ValueError("give a number of seconds, or one of uniform, exponential and choice.")
        if not self.exponential and (self.min or self.max is not None):
            raise ValueError("min and max go only with exponential. Remove them.")
        if self.exponential and self.max is None:
            raise ValueError("an exponential time has no end. Add one, as in 'max: 3'.")
        if self.shortest_s >= self.longest_s:
            raise ValueError("the shortest time must come first, and be below the longest.")
        return self

    @property
    def shortest_s(self) -> float:
        return min(self.choice) if self.choice else self.uniform[0] if self.uniform else self.min

    @property
    def longest_s(self) -> float:
        if self.choice:
            return max(self.choice)
        return self.uniform[-1] if self.uniform else self.max or 0.0

    def quantile_s(self, share: float) -> float:
        """The time that this share of the draws fall below. A uniform share gives a draw."""
        if self.choice:
            return sorted(self.choice)[int(share * len(self.choice))]
        span_s = self.longest_s - self.shortest_s
        if not self.exponential:
            return round(self.shortest_s + share * span_s, 3)
        # The inverse of F(t) = (1 − exp(−t/mean)) / (1 − exp(−span/mean)).
        kept = -math.expm1(-span_s / self.exponential)
        return round(self.min - self.exponential * math.log1p(-share * kept), 3)

    def __str__(self) -> str:
        if self.choice:
            return f"one of {', '.join(f'{time_s:g}' for time_s in self.choice)} s, at random"
        span = f"{self.shortest_s:g} to {self.longest_s:g} s"
        if self.exponential:
            return (
                f"{span} (a truncated exponential with a time constant of {self.exponential:g} s)"
            )
        return f"{span} (uniform)"


def _form(value: Any) -> str:
    return "drawn" if isinstance(value, dict | Drawn) else "seconds"


def _no_list(value: Any) -> Any:
    if isinstance(value, list):
        times = f"[{', '.join(map(str, value))}]"
        raise ValueError(
            f"a list does not say how to draw. Write {{uniform: {times}}} for a range, "
            f"or {{choice: {times}}}."
        )
    return value


Duration = Annotated[
    Annotated[Seconds, Tag("seconds")] | Annotated[Drawn, Tag("drawn")],
    Discriminator(_form),
    BeforeValidator(_no_list),
]


def draw_s(duration: float | Drawn, share: float) -> float:
    return duration.quantile_s(share) if isinstance(duration, Drawn) else duration


def shortest_s(duration: float | Drawn) -> float:
    return duration.shortest_s if isinstance(duration, Drawn) else duration


def longest_s(duration: float | Drawn) -> float:
    return duration.longest_s if isinstance(duration, Drawn) else duration


def mean_s(duration: float | Drawn) -> float:
    steps = 200
    return sum(draw_s(duration, (step + 0.5) / steps) for step in range(steps)) / steps

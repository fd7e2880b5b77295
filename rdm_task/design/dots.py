"""The `dots` section: the stimulus."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rdm_task.design.fields import OrNone, Section

MAX_DOTS = 20_000


class Dots(Section):
    """The stimulus, in degrees of visual angle and seconds."""

    motion: Literal["brownian", "direction", "walk", "position"] = "brownian"
    """`brownian` is the paper's. In the others, signal dots move straight, and a noise dot keeps
    one random `direction`, takes a random `walk`, or jumps to a random `position`."""
    signal: Literal["kept", "redrawn"] = "kept"
    """Whether the same dots carry the signal throughout, or are drawn anew at each step."""
    count: Annotated[Annotated[int, Field(ge=1, le=MAX_DOTS)] | None, OrNone] = None
    """Dots in the field; 200 if neither this nor the density is given."""
    density_per_deg2: Annotated[Annotated[float, Field(gt=0)] | None, OrNone] = None
    """Dots in a square degree, in place of `count`."""
    size_deg: float = Field(0.12, gt=0, le=1)
    """A dot's diameter."""
    speed_deg_s: float = Field(2.0, gt=0, le=100)
    """The mean horizontal speed of a signal dot."""
    jitter_deg_s: float = Field(2.5, ge=0, le=100)
    """The SD of a dot's vertical speed within a step, in `brownian` motion."""
    field_deg: float = Field(12.0, ge=1, le=90)
    """The field's width and height."""
    field_shape: Literal["square", "circle"] = "square"
    """A circle shows the middle of a wrapping square, so its count is a mean."""
    lifetime_s: Annotated[Annotated[float, Field(gt=0, le=60)] | None, OrNone] = None
    """How long a dot lasts before it is put somewhere else; null is for ever."""
    step_hz: float = Field(60.0, ge=10, le=500)
    """Steps of motion in a second, on any monitor."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.count is not None and self.density_per_deg2 is not None:
            raise ValueError("give count or density_per_deg2, and set the other to null.")
        if not 1 <= self.visible <= MAX_DOTS:
            raise ValueError(f"that density gives {self.visible:.0f} dots. Use 1 to {MAX_DOTS:,}.")
        if self.lifetime_s is not None and round(self.lifetime_s * self.step_hz) < 2:
            raise ValueError("a dot that lives for under two steps never moves. Raise lifetime_s.")
        return self

    @property
    def visible_share(self) -> float:
        return math.pi / 4 if self.field_shape == "circle" else 1.0

    @property
    def visible(self) -> float:
        """The mean number of dots on view."""
        if self.density_per_deg2 is None:
            return self.count or 200
        return self.density_per_deg2 * self.field_deg**2 * self.visible_share

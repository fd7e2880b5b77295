"""What simulated participants carry from one trial to the next."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from analysis.trials.history import STATE_ROWS

WANDER_MEMORY = 0.97


@dataclass
class Past:
    """Each array has an entry for each participant. After a break, each is at its neutral value."""

    known: np.ndarray
    """Whether a trial came just before."""
    coherence: np.ndarray
    hardness: np.ndarray
    """From -0.5 at the easiest level to 0.5 at the hardest."""
    response: np.ndarray
    """1 for right, -1 for left, 0 for none."""
    erred: np.ndarray
    rt_deviation_s: np.ndarray
    shift: np.ndarray
    """h, from the threshold rule."""
    rule_state: np.ndarray

    @classmethod
    def blank(cls, size: int) -> Self:
        return cls(
            known=np.zeros(size, bool),
            coherence=np.zeros(size),
            hardness=np.zeros(size),
            response=np.zeros(size),
            erred=np.zeros(size, bool),
            rt_deviation_s=np.zeros(size),
            shift=np.zeros(size),
            rule_state=np.zeros((STATE_ROWS, size)),
        )

    def forget(self, who: np.ndarray) -> None:
        if who.any():
            for values in vars(self).values():
                values[..., who] = 0


class Wander:
    """A slow random drift with a steady SD: x(t) = m·x(t−1) + √(1 − m²)·SD·noise."""

    def __init__(self, sd: float, size: int, rng: np.random.Generator) -> None:
        self.sd, self.rng = sd, rng
        self.value = rng.normal(0, sd, size)

    def next(self) -> np.ndarray:
        if self.sd:
            jolt = self.rng.normal(0, self.sd * (1 - WANDER_MEMORY**2) ** 0.5, len(self.value))
            self.value = WANDER_MEMORY * self.value + jolt
        return self.value

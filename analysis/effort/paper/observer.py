"""The Bayesian observer of Bitzer et al. (2014): the paper's equations 2 to 4.

Each sample x ~ N(1, Δt·σ²) adds 2x/(Δt·σ̂²) to the log posterior odds of the right answer, and the
observer answers when a posterior reaches λ. In units of a step's SD, that is a walk with mean step
1/(σ√Δt) between bounds at ±logit(λ)·σ̂²·√Δt/(2σ).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from analysis.common.compiled import compiled

STEP_S = 0.125


class Observer(NamedTuple):
    noise: float
    """σ, the true noise of a sample."""
    believed_noise: float
    """σ̂, the noise that the observer assumes."""
    non_decision_s: float = 0.0
    gamma: float = 0.0

    def as_ddm(self, threshold: float) -> dict[str, float]:
        """The drift v, diffusion s and bound B of the paper's equation 1."""
        return {
            "ddm_drift": 2 / (STEP_S * self.believed_noise) ** 2,
            "ddm_diffusion": 2 * self.noise / (STEP_S * self.believed_noise**2),
            "ddm_bound": math.log(threshold / (1 - threshold)),
        }


class Bounds(NamedTuple):
    """Several observers' bounds on each trial, in rising order, so that one walk serves all."""

    heights: np.ndarray
    observers: np.ndarray

    @classmethod
    def of(cls, thresholds: np.ndarray, noise_ratios: np.ndarray) -> "Bounds":
        """For each pair of a ratio σ̂/σ and a column of λ by trial, the ratio varying slowest."""
        odds = np.log(thresholds / (1 - thresholds))
        heights = (noise_ratios[:, None] ** 2 * odds[:, None, :]).reshape(len(odds), -1)
        return cls(np.sort(heights, axis=1), np.argsort(heights, axis=1).astype(np.int16))


def decide(
    noise: float, bounds: Bounds, runs: int, most_steps: int, rng: Generator, step_s: float = STEP_S
) -> np.ndarray:
    """Counts of trials by observer, run, outcome (error, correct) and number of steps.

    A walk that is still going at `most_steps` is ended there, with the side that it is on.
    """
    spread = noise * math.sqrt(step_s)
    return _walk(rng, 1 / spread, spread / 2, *bounds, runs, most_steps).swapaxes(0, 1)


@compiled
def _walk(
    rng: Generator,
    mean_step: float,
    scale: float,
    heights: np.ndarray,
    observers: np.ndarray,
    runs: int,
    most_steps: int,
) -> np.ndarray:
    trials, count = heights.shape
    counts = np.zeros((runs, count, 2, most_steps + 1), np.int32)
    for run in range(runs):
        for trial in range(trials):
            position, steps, reached = 0.0, 0, 0
            while reached < count:
                position += mean_step + rng.standard_normal()
                steps += 1
                extent = abs(position) / scale if steps < most_steps else math.inf
                while reached < count and extent >= heights[trial, reached]:
                    counts[run, observers[trial, reached], int(position > 0), steps] += 1
                    reached += 1
    return counts

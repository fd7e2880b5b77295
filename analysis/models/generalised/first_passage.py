"""The densities for a user's own drift and bound, to a stated accuracy."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from analysis.models.generalised import integral_equation as equation
from analysis.models.generalised.course import JUST_AFTER_START_S

InTime = float | Callable[[np.ndarray], ArrayLike]

MOST_NODES = 20_000
"""The work grows as their square, and so many take a second or two."""
_SMALL_DENSITY = 0.01
"""Under this, it is the absolute error that counts."""
_SEARCHED_TIMES = 20_000
_EARLIEST_JUMP_S = 5e-4
"""Before this, a curve that begins steeply would pass for a corner."""
_LEAST_JUMP = 1e-3
_SLOPE_STEP_S = 1e-8


def first_passage_density(
    times_s: ArrayLike,
    drift: InTime,
    bound: InTime,
    start: float = 0.5,
    leak_per_s: float = 0.0,
) -> tuple[np.ndarray, np.ndarray]:
    """The densities of reaching each bound, where dx = (drift − leak·x)·dt + dW.

    The grid is refined until the relative error is under 1e-3 wherever a density is over 0.01.

    Parameters
    ----------
    times_s
        Decision times, without any non-decision time.
    drift
        Towards the upper bound: a number, or a function of an array of times. It may jump.
    bound
        The bounds are at ±bound: a number, or a function of an array of times. It may have corners
        and may fall to 0, but may not jump.
    start
        The starting point, as a fraction of the way from the lower bound to the upper.
    leak_per_s
        How fast the evidence decays towards 0. A negative leak makes it grow.

    Returns
    -------
    upper, lower
        Each has the shape of `times_s`.

    Examples
    --------
    >>> pulse = lambda t: 1 + 3 * ((t > 0.2) & (t < 0.3))
    >>> upper, lower = analysis.first_passage_density([0.25, 0.5], pulse, lambda t: 1.2 / (1 + t))
    >>> upper.round(2), lower.round(2)
    (array([2.94, 0.96]), array([0.05, 0.11]))
    """
    times_s = np.asarray(times_s, float)
    if not np.isfinite(times_s).all():
        raise ValueError("times_s must be finite numbers.")
    if not (0 < start < 1 and np.isfinite(leak_per_s)):
        raise ValueError("start must lie between 0 and 1, the two bounds, and the leak be finite.")
    process = Process(drift, bound, start, float(leak_per_s), float(times_s.max(initial=1e-3)))
    _, (lower, upper) = process.refined(times_s.ravel(), fineness=2, tolerance=5e-4)
    return upper.reshape(times_s.shape), lower.reshape(times_s.shape)


def at_times(function: InTime, times_s: np.ndarray, name: str) -> np.ndarray:
    values = np.full(times_s.shape, function(times_s) if callable(function) else function, float)
    if not (is_finite := np.isfinite(values)).all():
        raise ValueError(f"The {name} is not a finite number at {times_s[~is_finite][0]:.3g} s.")
    return values


@dataclass(frozen=True)
class Process:
    drift: InTime
    bound: InTime
    start: float
    leak_per_s: float
    last_s: float

    def drifts(self, times_s: np.ndarray) -> np.ndarray:
        return at_times(self.drift, times_s, "drift")

    def bounds(self, times_s: np.ndarray) -> np.ndarray:
        return at_times(self.bound, times_s, "bound")

    @cached_property
    def jumps_s(self) -> np.ndarray:
        """Where the drift jumps, or the bound has a corner, which has the same effect."""
        times_s = np.linspace(_EARLIEST_JUMP_S, self.last_s, _SEARCHED_TIMES)
        if (closed := np.flatnonzero(self.bounds(times_s) <= 0)).size:
            times_s = times_s[: closed[0]]
        if (steps_s := _jumps_s(self.bounds, times_s)).size:
            raise ValueError(
                f"The bound jumps at {steps_s[0]:.3g} s, where there would be no density. Let it "
                "move over a few milliseconds."
            )
        corners_s = _jumps_s(self._slopes, times_s, shortest_s=2 * _SLOPE_STEP_S)
        return np.union1d(_jumps_s(self.drifts, times_s), corners_s)

    def _slopes(self, times_s: np.ndarray) -> np.ndarray:
        return (self.bounds(times_s + _SLOPE_STEP_S) - self.bounds(times_s)) / _SLOPE_STEP_S

    def refined(
        self, times_s: np.ndarray, fineness: float, tolerance: float
    ) -> tuple[float, np.ndarray]:
        """The first fineness that doubling hardly changes, and the densities at twice that."""
        coarse = self.densities(times_s, fineness)
        while True:
            fine = self.densities(times_s, 2 * fineness)
            if (np.abs(fine - coarse) <= tolerance * np.maximum(fine, _SMALL_DENSITY)).all():
                return fineness, fine
            coarse = fine
            fineness *= 2

    def densities(self, times_s: np.ndarray, fineness: float) -> np.ndarray:
        """By side, the lower first, and by time."""
        at_start = np.array([JUST_AFTER_START_S])
        (first_bound,) = self.bounds(at_start)
        if not first_bound > 0:
            raise ValueError("The bound must start above 0.")
        position = first_bound * (2 * self.start - 1)
        grid = equation.Grid(
            distance=first_bound - abs(position),
            drift=self.drifts(at_start)[0],
            leak=self.leak_per_s,
            jumps_s=self.jumps_s,
            last_s=self.last_s,
            fineness=float(fineness),
            most_nodes=MOST_NODES,
        )
        nodes_s = equation.place_nodes(grid, self.bounds(equation.survey_times(grid)))
        if len(nodes_s) == MOST_NODES:
            raise ValueError(
                f"The drift or the bound changes too often to be followed for {self.last_s:.3g} s. "
                "Ask for earlier times, or smooth it."
            )
        sampled_s = equation.sample_times(nodes_s)
        solution = np.zeros((3, len(nodes_s)))
        course = (self.drifts(sampled_s), self.bounds(sampled_s))
        passages = np.empty((equation.PASSAGE_ROWS, len(nodes_s)))
        equation.solve(nodes_s, *course, 0.0, position, grid.leak, passages)
        equation.add_passages(nodes_s, passages, 0.0, 0.0, grid.fineness, 1.0, solution)
        equation.take_logarithms(nodes_s, solution)

        found = np.zeros((2, len(times_s)))
        inside = (times_s >= nodes_s[0]) & (times_s <= nodes_s[-1])
        log_nodes = np.log(nodes_s)
        log_times = np.log(times_s[inside]).tolist()
        for side in (equation.LOWER, equation.UPPER):
            logs = [equation.interpolate(log_nodes, solution[side], each) for each in log_times]
            found[side, inside] = np.exp(logs)
        return found


def _jumps_s(
    function: Callable[[np.ndarray], np.ndarray], times_s: np.ndarray, shortest_s: float = 1e-11
) -> np.ndarray:
    """Each step is halved again and again, keeping the half over which the function changes more.
    A smooth change soon vanishes, and a jump stays."""
    starts_s = times_s[:-1]
    ends_s = times_s[1:]
    while (ends_s - starts_s > shortest_s * np.maximum(ends_s, 1)).any():
        middles_s = (starts_s + ends_s) / 2
        middles = function(middles_s)
        early = np.abs(middles - function(starts_s))
        late = np.abs(function(ends_s) - middles)
        has_changed = np.maximum(early, late) > _LEAST_JUMP
        starts_s = np.where(early > late, starts_s, middles_s)[has_changed]
        ends_s = np.where(early > late, middles_s, ends_s)[has_changed]
    return ends_s

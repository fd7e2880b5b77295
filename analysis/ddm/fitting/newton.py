"""Newton's method within limits, for many small problems at once.

SciPy's optimisers take one problem a call, and their overhead is many times our likelihood's cost.
A "case" is one participant at one vector of coefficients.
"""

from typing import NamedTuple

import numpy as np

from analysis.ddm.fitting.problem import Problem
from analysis.ddm.parameters import NON_DECISION_RANGE, START_RANGE

_MOST_STEPS = 200
_MOST_SHORTENINGS = 12
_FLATTEST = 1e-6
"""The least curvature that a step assumes, as a share of the coefficients' own curvatures."""


class Box(NamedTuple):
    """Each coefficient's limits and largest step."""

    low: np.ndarray
    high: np.ndarray
    largest_step: np.ndarray

    @classmethod
    def of(cls, problem: Problem) -> "Box":
        sides = [(each.low, each.high, each.largest_step) for each in problem.coefficients]
        return cls(*np.array(sides, float).T)

    def on_limit(self, estimates: np.ndarray) -> np.ndarray:
        margin = np.minimum(1e-4, 1e-3 * self.largest_step)
        return (estimates < self.low + margin) | (estimates > self.high - margin)

    def blocks(self, estimates: np.ndarray, gradients: np.ndarray) -> np.ndarray:
        """Where the way uphill leads out of the box."""
        below = (estimates <= self.low) & (gradients < 0)
        above = (estimates >= self.high) & (gradients > 0)
        return below | above


def is_integrated(problem: Problem) -> bool:
    """Whether the density is a numerical integral, and so has fewer true digits."""
    return bool(problem.belongs_to(START_RANGE, NON_DECISION_RANGE).any())


def climb(
    problem: Problem,
    people: np.ndarray,
    starts: np.ndarray,
    free: np.ndarray | None = None,
    tolerance: float | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """From each start, the nearest maximum over the free coefficients, and its log likelihood.

    With g the gradient and I minus the Hessian, the step is I⁻¹g. A case is done when the gain
    that this promises, gᵀI⁻¹g, is under the tolerance, or when no shorter step gains.
    """
    box, evaluate = Box.of(problem), problem.likelihood.evaluate
    free = np.ones(len(problem.coefficients), bool) if free is None else free
    tolerance = tolerance or (1e-4 if is_integrated(problem) else 1e-8)
    estimates = np.clip(starts, box.low, box.high)
    values, gradients = evaluate(people, estimates)

    def advance(cases: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Shorten each step until it gains, and take it. Return the cases that none helped."""
        for _ in range(_MOST_SHORTENINGS):
            if not len(cases):
                break
            tried = np.clip(estimates[cases] + steps, box.low, box.high)
            tried_values, tried_gradients = evaluate(people[cases], tried)
            gains = tried_values > values[cases]
            estimates[cases[gains]] = tried[gains]
            values[cases[gains]] = tried_values[gains]
            gradients[cases[gains]] = tried_gradients[gains]
            cases, steps = cases[~gains], steps[~gains] / 3
        return cases

    active = np.arange(len(people))
    for _ in range(_MOST_STEPS):
        at, slopes = estimates[active], gradients[active]
        curvature = information(problem, people[active], at, slopes, free)
        steps = _steps(box, at, slopes, curvature, free & ~box.blocks(at, slopes))
        promising = (steps * slopes).sum(axis=1) > tolerance
        active, steps = active[promising], steps[promising]
        overshoot = np.abs(steps / box.largest_step).max(axis=1, keepdims=True)
        stuck = advance(active, steps / np.maximum(overshoot, 1))
        active = np.setdiff1d(active, stuck, assume_unique=True)
        if not len(active):
            break
    return estimates, values


def _steps(
    box: Box, at: np.ndarray, slopes: np.ndarray, curvature: np.ndarray, moving: np.ndarray
) -> np.ndarray:
    """Newton's steps. A coefficient that its step would push through the limit on which it lies is
    held, since the others' steps would count on a move that cannot be made."""
    steps = np.vecdot(uphill_inverse(curvature, moving), slopes[:, None])
    blocked = box.blocks(at, steps)
    if (again := blocked.any(axis=1)).any():
        inverse = uphill_inverse(curvature[again], (moving & ~blocked)[again])
        steps[again] = np.vecdot(inverse, slopes[again, None])
    return steps


def information(
    problem: Problem, people: np.ndarray, at: np.ndarray, slopes: np.ndarray, free: np.ndarray
) -> np.ndarray:
    """Minus the Hessian, from differences of the exact gradient; zero for fixed coefficients."""
    matrix = np.zeros((*at.shape, at.shape[1]))
    share = 1e-4 if is_integrated(problem) else 1e-6
    for index in np.flatnonzero(free):
        nudge, nudged = share * problem.coefficients[index].largest_step, at.copy()
        nudged[:, index] += nudge
        _, nudged_slopes = problem.likelihood.evaluate(people, nudged)
        matrix[:, index] = free * (slopes - nudged_slopes) / nudge
    return (matrix + matrix.mT) / 2


def uphill_inverse(matrix: np.ndarray, moving: np.ndarray) -> np.ndarray:
    """The inverse over the moving coefficients, with every curvature made positive, so that a
    step always leads uphill."""
    own_curvatures = np.abs(np.diagonal(matrix, axis1=1, axis2=2))
    scale = moving / np.sqrt(np.maximum(own_curvatures, 1e-12))
    scaling = scale[:, :, None] * scale[:, None, :]
    curvatures, axes = np.linalg.eigh(np.nan_to_num(matrix * scaling))
    flattened = axes / np.maximum(np.abs(curvatures), _FLATTEST)[:, None, :]
    return flattened @ axes.mT * scaling


def best_of(
    problem: Problem, starts: np.ndarray, people: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each participant's highest maximum, from starts by participant, try and coefficient."""
    n_people, n_tries, n_coefficients = starts.shape
    people = np.arange(n_people) if people is None else people
    estimates, values = climb(problem, people.repeat(n_tries), starts.reshape(-1, n_coefficients))
    best = np.arange(n_people) * n_tries + values.reshape(n_people, n_tries).argmax(axis=1)
    return estimates[best], values[best]

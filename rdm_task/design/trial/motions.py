"""The rules by which dots move. A rule in `MOTIONS` is at once a value of `dots.motion`.

A rule works as if the axis of motion were horizontal, in a field without edges. Its docstring
goes into the reference page.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Swarm(NamedTuple):
    """What a rule knows of the dots that it moves."""

    rng: np.random.Generator
    is_signal: np.ndarray
    sign: int
    """1 if the signal goes right, and -1 if it goes left."""
    stride_deg: float
    """The mean length of a signal dot's move."""
    jitter_deg: float
    own_headings: np.ndarray
    """A random unit vector that each dot keeps throughout, shape (2, n)."""


class Move(NamedTuple):
    shifts_deg: np.ndarray
    """Each dot's shift along the axis and across it, shape (2, n)."""
    jumps: np.ndarray | None = None
    """Which dots are then put in a random place."""


def random_headings(rng: np.random.Generator, count: int) -> np.ndarray:
    angles = 2 * np.pi * rng.random(count)
    return np.array([np.cos(angles), np.sin(angles)])


def brownian(swarm: Swarm) -> Move:
    """The paper's: every dot jitters, and a signal dot never steps backward."""
    # Along the axis by U(0, m) for signal and U(-m, m) for noise; across it by a normal.
    count, longest_deg = len(swarm.is_signal), 2 * swarm.stride_deg
    share = swarm.rng.random(count)
    along = np.where(swarm.is_signal, swarm.sign * share, 2 * share - 1) * longest_deg
    across = swarm.rng.normal(0, swarm.jitter_deg, count)
    return Move(np.array([along, across]))


def direction(swarm: Swarm) -> Move:
    """Signal dots move straight, and each noise dot keeps one random direction."""
    return Move(_straight_signal(swarm, swarm.own_headings))


def walk(swarm: Swarm) -> Move:
    """Signal dots move straight, and a noise dot takes a new direction at each step."""
    return Move(_straight_signal(swarm, random_headings(swarm.rng, len(swarm.is_signal))))


def position(swarm: Swarm) -> Move:
    """Signal dots move straight, and a noise dot jumps to a random place at each step."""
    return Move(_straight_signal(swarm, noise_headings=np.zeros(1)), jumps=~swarm.is_signal)


def _straight_signal(swarm: Swarm, noise_headings: np.ndarray) -> np.ndarray:
    return swarm.stride_deg * np.where(swarm.is_signal, [[swarm.sign], [0]], noise_headings)


MOTIONS: dict[str, Callable[[Swarm], Move]] = {
    rule.__name__: rule for rule in (brownian, direction, walk, position)
}

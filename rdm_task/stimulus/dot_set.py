"""One set of dots. They move on a rectangle that wraps, so their density stays even."""

import math

import numpy as np

from rdm_task.design.trial.dots import Dots
from rdm_task.design.trial.motions import MOTIONS, Move, Swarm, random_headings


class DotSet:
    """Places are in degrees from the field's centre, with shape (2, n).

    The order of the random draws is part of the data format: a logged seed must give its dots.
    """

    def __init__(
        self, dots: Dots, count: int, coherence: float, sign: int, rng: np.random.Generator
    ) -> None:
        self._dots, self._count, self._coherence, self._rng = dots, count, coherence, rng
        self._field_deg = np.array(dots.field_size_deg)[:, np.newaxis]
        self._onto_axis = _rotation(dots.axis_deg) if dots.axis_deg else None
        self._lifetime = dots.lifetime_moves

        is_signal = self._draw_signal()
        self._places_deg = self._scatter(count)
        self._swarm = Swarm(
            rng,
            is_signal,
            sign,
            stride_deg=dots.speed_deg_s / dots.move_hz,
            jitter_deg=dots.jitter_deg_s / dots.move_hz,
            own_headings=random_headings(rng, count),
        )
        self._births = rng.integers(max(self._lifetime, 1), size=count)
        self._moves_made = 0
        self._next = self._plan_move()

    @property
    def is_signal(self) -> np.ndarray:
        return self._swarm.is_signal

    def after(self, moves: float) -> np.ndarray:
        """The places after so many moves, or part of the way through one. Time only goes on."""
        while self._moves_made + 1 <= moves:
            self._move()
        if part := max(moves - self._moves_made, 0):
            return self._wrap(self._places_deg + part * self._next.shifts_deg)
        return self._places_deg

    def _move(self) -> None:
        shifts_deg, jumps = self._next
        self._places_deg = self._wrap(self._places_deg + shifts_deg)
        if jumps is not None:
            (jumping,) = jumps.nonzero()
            self._places_deg[:, jumping] = self._scatter(len(jumping))
        if self._dots.signal == "redrawn":
            self._swarm = self._swarm._replace(is_signal=self._draw_signal())
        self._moves_made += 1
        self._next = self._plan_move()

    def _plan_move(self) -> Move:
        shifts_deg, jumps = MOTIONS[self._dots.motion](self._swarm)
        if self._onto_axis is not None:
            shifts_deg = self._onto_axis @ shifts_deg
        if self._lifetime:
            dying = self._births == self._moves_made % self._lifetime
            jumps = dying if jumps is None else dying | jumps
        return Move(shifts_deg, jumps)

    def _draw_signal(self) -> np.ndarray:
        return self._rng.random(self._count) < self._coherence

    def _scatter(self, count: int) -> np.ndarray:
        return (self._rng.random((2, count)) - 0.5) * self._field_deg

    def _wrap(self, places_deg: np.ndarray) -> np.ndarray:
        return places_deg - self._field_deg * np.rint(places_deg / self._field_deg)


def _rotation(angle_deg: float) -> np.ndarray:
    cos, sin = math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))
    return np.array([[cos, -sin], [sin, cos]])

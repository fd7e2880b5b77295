"""Dot motion in degrees: one path for one seed, whatever the monitor."""

from collections.abc import Callable

import numpy as np

from rdm_task.design.dots import Dots
from rdm_task.design.orders import Side


class DotPath:
    """The dots of one trial. They move on a square that wraps, so density stays even."""

    def __init__(self, dots: Dots, coherence: float, direction: Side, seed: int) -> None:
        self.dots = dots
        self.coherence = coherence
        self.direction = direction
        self.sign = 1 if direction == "right" else -1
        self.rng = np.random.default_rng(seed)
        self.count = round(dots.visible / dots.visible_share)
        self.stride_deg = dots.speed_deg_s / dots.step_hz
        self.signal = self.uniform() < coherence
        self.realised_coherence = float(self.signal.mean())
        """The share of signal dots as the trial starts."""
        self.positions = self.scatter(self.count)
        self.headings = self.random_headings()
        self._life_steps = round((dots.lifetime_s or 0) * dots.step_hz)
        self._births = self.rng.integers(max(self._life_steps, 1), size=self.count)
        self._step = 0
        self._plan_step()

    def at(self, steps: float) -> np.ndarray:
        """The visible dots' x and y, shape (2, n), after so many steps. Time only goes forward."""
        while self._step + 1 <= steps:
            self.positions = self._wrap(self.positions + self._moves)
            if self._jumps is not None:
                self.positions[:, self._jumps] = self.scatter(int(self._jumps.sum()))
            if self.dots.signal == "redrawn":
                self.signal = self.uniform() < self.coherence
            self._step += 1
            self._plan_step()
        shown = self.positions
        if steps > self._step:
            shown = self._wrap(shown + (steps - self._step) * self._moves)
        if self.dots.field_shape == "circle":
            return shown[:, shown[0] ** 2 + shown[1] ** 2 <= (self.dots.field_deg / 2) ** 2]
        return shown

    def uniform(self) -> np.ndarray:
        return self.rng.random(self.count)

    def scatter(self, count: int) -> np.ndarray:
        return (self.rng.random((2, count)) - 0.5) * self.dots.field_deg

    def random_headings(self) -> np.ndarray:
        angles = 2 * np.pi * self.uniform()
        return np.array([np.cos(angles), np.sin(angles)])

    def _plan_step(self) -> None:
        self._moves, self._jumps = MOTIONS[self.dots.motion](self)
        if self._life_steps:
            dying = self._births == self._step % self._life_steps
            self._jumps = dying if self._jumps is None else dying | self._jumps

    def _wrap(self, positions: np.ndarray) -> np.ndarray:
        return positions - self.dots.field_deg * np.rint(positions / self.dots.field_deg)


Step = tuple[np.ndarray, np.ndarray | None]
"""Each dot's move during the next step, and which dots then jump to a random place."""


def brownian(path: DotPath) -> Step:
    """The paper's rule: across by U(0, m) for signal and U(-m, m) for noise; up by a normal."""
    share = path.uniform()
    sideways = np.where(path.signal, path.sign * share, 2 * share - 1) * (2 * path.stride_deg)
    vertical = path.rng.normal(0, path.dots.jitter_deg_s / path.dots.step_hz, path.count)
    return np.array([sideways, vertical]), None


def _classic(path: DotPath, noise_headings: np.ndarray) -> np.ndarray:
    return path.stride_deg * np.where(path.signal, [[path.sign], [0]], noise_headings)


MOTIONS: dict[str, Callable[[DotPath], Step]] = {
    "brownian": brownian,
    "direction": lambda path: (_classic(path, path.headings), None),
    "walk": lambda path: (_classic(path, path.random_headings()), None),
    "position": lambda path: (_classic(path, np.zeros(1)), ~path.signal),
}


def frames_per_step(refresh_hz: float, step_hz: float) -> float:
    """Refreshes in one step: a whole number on a display within 1% of a multiple of the rate."""
    ratio = refresh_hz / step_hz
    return round(ratio) if abs(ratio - round(ratio)) <= 0.01 * round(ratio) else ratio

"""Start four chains, warm them up, and draw from them side by side."""

from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

import numpy as np

from analysis.common.progress import track
from analysis.ddm.kernels.loops import Packed
from analysis.ddm.posterior.sampler.guide import guide_at, guide_from
from analysis.ddm.posterior.sampler.start import new_chain, plausible_place
from analysis.ddm.posterior.sampler.state import Hierarchy
from analysis.ddm.posterior.sampler.sweeps import Draws, sweep

CHAINS = 4

_WARM_UP = ((20, 0.6), (40, 0.4), (80, 0.2))
"""Sweeps and their rate of learning. After each stretch, the guide is learnt from its draws."""
_SETTLING = (40, 0.15)
_SWEEPS_AT_ONCE = 40
"""Progress is shown, and Ctrl+C is heard, only between such pieces."""


class Sampler:
    """Each chain has its own random numbers, so the draws do not depend on the number of cores."""

    def __init__(
        self, data: Packed, hierarchy: Hierarchy, start: np.ndarray, seed: int, name: str
    ) -> None:
        self._data, self._hierarchy, self._name = data, hierarchy, name
        self._rngs = np.random.default_rng(seed).spawn(CHAINS)
        place = plausible_place(data, hierarchy, start)
        self._guide = guide_at(data, hierarchy, place)
        self._chains = [new_chain(rng, data, hierarchy, self._guide, place) for rng in self._rngs]
        for n_sweeps, learning in track(_WARM_UP, f"Warming up the posterior of {name}"):
            self.learn_from(self._run(n_sweeps, 1, learning))
        n_sweeps, learning = _SETTLING
        self._run(n_sweeps, 1, learning)

    def draw(self, n_draws: int, sweeps_per_draw: int = 1) -> Draws:
        return self._run(n_draws, sweeps_per_draw, learning=0.0)

    def learn_from(self, draws: Draws) -> None:
        """Improve the guide. The first quarter of the draws may not have settled."""
        first, shape = draws.values.shape[1] // 4, self._guide.pull.shape
        later = (one[:, first:].reshape(-1, *shape) for one in (draws.values, draws.slopes))
        self._guide = guide_from(self._hierarchy, self._guide, *later)

    def _run(self, n_draws: int, sweeps_per_draw: int, learning: float) -> Draws:
        shape, chain = (CHAINS, n_draws), self._chains[0]
        draws = Draws(
            values=np.empty(shape + chain.place.values.shape),
            slopes=np.empty(shape + chain.place.slopes.shape),
            weights=np.empty(shape + chain.weights.shape),
            sds=np.empty(shape + chain.sds.shape),
            n_diverged=np.empty(shape, np.int64),
        )

        def advance(index: int, piece: slice) -> None:
            own = Draws(*(whole[index, piece] for whole in draws))
            given = (self._data, self._hierarchy, self._guide, self._chains[index])
            sweep(self._rngs[index], *given, learning, sweeps_per_draw, own)

        at_once = max(_SWEEPS_AT_ONCE // sweeps_per_draw, 1)
        firsts = range(0, n_draws, at_once)
        with ThreadPoolExecutor(CHAINS) as pool:
            for first in firsts if learning else track(firsts, f"Posterior of {self._name}"):
                list(pool.map(advance, range(CHAINS), repeat(slice(first, first + at_once))))
        return draws

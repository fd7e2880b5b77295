"""A small factorial study, from the benchmark's random walk, which shares no code with the fits."""

import numpy as np

from analysis import Model
from benchmarks.model_rates import Row, simulate

SPEED = "bound:emphasis[T.speed]"


def factorial_study(true=None, participants=12, trials=160, seed=0, **others):
    """It has `emphasis`, `cue`, `group` and four coherences; k is about 6, B 1 and t0 0.35 s."""
    row = Row("", Model("unused"), true or {}, participants, trials, **others)
    return simulate(row, np.random.default_rng(seed))

"""From one trial's parameters to a decision, and to how sure of it someone is."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from analysis.ddm.kernels.first_passage import draw_trials

SECOND_THOUGHTS_S = 0.5
"""How long evidence goes on arriving after a decision, to shape its rating."""

_CELLS = (np.arange(64) + 0.5) / 32 - 1
"""The middles of equal cells between bounds at ±1."""
_IMAGES = np.arange(-4, 5)[:, None, None]


class Decisions(NamedTuple):
    time_s: np.ndarray
    """Without the non-decision time."""
    evidence: np.ndarray
    """At that time: above 0 for right, and below for left."""
    drift: np.ndarray
    """This trial's own, towards right."""


def decide(
    values: dict[str, np.ndarray], stimulus_s: np.ndarray, rng: np.random.Generator
) -> Decisions:
    """A decision falls at a bound or, if the dots end first, by the evidence so far.

    `values` holds the parameters of `draw_trials`, with the drift towards right.
    """
    bound, collapse = values["bound"], values["collapse_per_s"]
    drift = values["drift"] + values["drift_sd"] * rng.standard_normal(len(bound))
    start = values["start"] + values["start_range"] * (rng.random(len(bound)) - 0.5)
    start = np.minimum(np.maximum(start, 0.01), 0.99)
    walk = {"drift": drift, "bound": bound, "start": start, "collapse_per_s": collapse}
    time_s, upper = draw_trials(rng, walk)

    cut_short, time_s = time_s > stimulus_s, np.minimum(time_s, stimulus_s)
    reach = bound - collapse * time_s
    evidence = np.where(upper, reach, -reach)
    if cut_short.any():
        evidence[cut_short] = reach[cut_short] * _place_between_bounds(
            drift=(drift * bound)[cut_short],
            start=2 * start[cut_short] - 1,
            time=(time_s / bound**2)[cut_short],
            rng=rng,
        )
    return Decisions(time_s, evidence, drift)


def _place_between_bounds(
    drift: np.ndarray, start: np.ndarray, time: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Where a walk stands that has not reached ±1. By the method of images, the density is

        exp(v·x)·Σ [φ((x − x₀ − 4k)/√t) − φ((x + x₀ − 2 − 4k)/√t)],  over whole k.

    It hardly changes after t = 4, where the sum would cancel. A collapse is left out.
    """
    start, time = start[:, None], np.clip(time, 1e-3, 4)[:, None]
    pull = drift[:, None] * _CELLS
    direct = pull - (_CELLS - start - 4 * _IMAGES) ** 2 / (2 * time)
    mirrored = pull - (_CELLS + start - 2 - 4 * _IMAGES) ** 2 / (2 * time)
    peak = direct.max(axis=(0, 2))[:, None]
    below = (np.exp(direct - peak) - np.exp(mirrored - peak)).sum(axis=0).cumsum(axis=1)
    chosen = (below < rng.random((len(start), 1)) * below[:, -1:]).sum(axis=1)
    return _CELLS[chosen]


def rate(decisions: Decisions, n_ratings: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Ratings from 1, by the evidence for the choice a little later, against the time it took."""
    later = rng.normal(decisions.drift * SECOND_THOUGHTS_S, SECOND_THOUGHTS_S**0.5)
    support = (decisions.evidence + later) * np.sign(decisions.evidence)
    sureness = 2 * ndtr(0.7 * support / np.sqrt(decisions.time_s + SECOND_THOUGHTS_S)) - 1
    return np.clip(np.ceil(sureness * n_ratings), 1, n_ratings).astype(int)

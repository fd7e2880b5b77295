"""Where the chains begin."""

import numpy as np
from numpy.random import Generator

from analysis.ddm.kernels.loops import Packed
from analysis.ddm.posterior.sampler.guide import guide_at, place_at
from analysis.ddm.posterior.sampler.participants import QUARTER_TURN
from analysis.ddm.posterior.sampler.state import Chain, Guide, Hierarchy, Place

_NEWTON_STEPS = 6
_SHORTENINGS = (1, 0.3, 0.1)


def plausible_place(data: Packed, hierarchy: Hierarchy, own_fits: np.ndarray) -> Place:
    """Own fits can be wild, so take everyone to their best place under a rough population."""
    ordinary = np.arange(own_fits.shape[1]) < hierarchy.n_ordinary
    low, middle, high = np.quantile(own_fits, [0.25, 0.5, 0.75], axis=0)
    precisions = np.clip(2 * (high - low), 0.05 * hierarchy.spreads, hierarchy.spreads) ** -2

    def height(place: Place) -> np.ndarray:
        return place.log_likelihoods - (place.values - middle) ** 2 @ (ordinary * precisions) / 2

    def better(place: Place, values: np.ndarray) -> Place:
        gains = height(place_at(data, hierarchy, values)) > height(place)
        return place_at(data, hierarchy, np.where(gains[:, None], values, place.values))

    place = place_at(data, hierarchy, own_fits)
    place = better(place, np.where(ordinary, middle, own_fits))
    for _ in range(_NEWTON_STEPS):
        curvatures = guide_at(data, hierarchy, place).information + np.diag(precisions)
        slopes = place.slopes - precisions * (place.values - middle)
        inverses = np.linalg.inv(curvatures[:, ordinary][:, :, ordinary])
        here, steps = place.values, np.zeros(own_fits.shape)
        steps[:, ordinary] = np.matvec(inverses, slopes[:, ordinary])
        for share in _SHORTENINGS:
            place = better(place, here + share * steps)
    return place


def new_chain(
    rng: Generator, data: Packed, hierarchy: Hierarchy, guide: Guide, around: Place
) -> Chain:
    """Scattered around a place, so that chains which come to agree have mixed."""
    (count, size), n = around.values.shape, hierarchy.n_ordinary
    normal = around.values.copy()
    normal[:, n:] = np.log(normal[:, n:]) / hierarchy.powers[n:]
    sds = np.clip(normal.std(axis=0), 0.05 * hierarchy.spreads, hierarchy.spreads)
    covariances = np.linalg.inv(guide.information[:, :n, :n] + np.diag(sds[:n] ** -2))
    scattered = around.values.copy()
    scattered[:, :n] += np.matvec(np.linalg.cholesky(covariances), rng.standard_normal((count, n)))
    losses = around.log_likelihoods - place_at(data, hierarchy, scattered).log_likelihoods

    owners = np.repeat(np.arange(size), np.diff(hierarchy.term_edges))
    weights = (hierarchy.basis * normal.T[owners]).mean(axis=1)
    return Chain(
        place=place_at(
            data, hierarchy, np.where(losses[:, None] < 3 * n, scattered, around.values)
        ),
        weights=weights + sds[owners] * rng.normal(0, 0.5, len(owners)),
        sds=sds * rng.lognormal(0, 0.5, size),
        step_sizes=np.full(count, QUARTER_TURN),
        block_size=np.array([size], float),
    )

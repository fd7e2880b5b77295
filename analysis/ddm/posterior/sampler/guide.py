"""Learn the normal approximation to each participant's likelihood."""

import numpy as np

from analysis.ddm.kernels.loops import Packed
from analysis.ddm.posterior.sampler.state import Guide, Hierarchy, Place, evaluate

_LEAST_INFORMATION = 0.05
"""In any direction, with each coefficient in `units_of`."""


def units_of(hierarchy: Hierarchy) -> np.ndarray:
    """By how much each value may differ between people, before any data."""
    units, extras = hierarchy.spreads.copy(), slice(hierarchy.n_ordinary, None)
    large = (hierarchy.prior_means + hierarchy.prior_sds)[hierarchy.term_edges[:-1]]
    units[extras] = np.exp(hierarchy.powers[extras] * large[extras])
    return units


def place_at(data: Packed, hierarchy: Hierarchy, values: np.ndarray) -> Place:
    place = Place(np.array(values, order="C"), np.zeros(len(values)), np.zeros(values.shape))
    evaluate(data, hierarchy, np.arange(len(values)), place)
    return place


def guide_at(data: Packed, hierarchy: Hierarchy, place: Place) -> Guide:
    """From the curvature at one place."""
    nudges = 1e-4 * units_of(hierarchy)
    nudged = (place_at(data, hierarchy, place.values + nudge) for nudge in np.diag(nudges))
    information = np.stack([place.slopes - one.slopes for one in nudged], axis=-1) / nudges
    return _guide(hierarchy, information, place.values, place.slopes)


def guide_from(
    hierarchy: Hierarchy, earlier: Guide, values: np.ndarray, slopes: np.ndarray
) -> Guide:
    """From draws, by regressing the slopes on the values. That gives the curvature averaged over
    the posterior. A few imagined draws that obey the earlier guide keep it well posed."""
    centres, mean_slopes = values.mean(axis=0), slopes.mean(axis=0)
    offsets = (values - centres).transpose(1, 2, 0)  # by participant, coefficient and draw
    imagined = np.linalg.inv(earlier.information + np.diag(1 / values.var(axis=(0, 1))))
    spread = offsets @ offsets.mT + imagined
    fall = imagined @ earlier.information - offsets @ (slopes - mean_slopes).swapaxes(0, 1)
    return _guide(hierarchy, np.linalg.solve(spread, fall), centres, mean_slopes)


def _guide(
    hierarchy: Hierarchy, information: np.ndarray, values: np.ndarray, slopes: np.ndarray
) -> Guide:
    """With these slopes at these values, and curved downwards in every direction."""
    units = np.outer(units_of(hierarchy), units_of(hierarchy))
    curvatures, axes = np.linalg.eigh(units * (information + information.mT) / 2)
    information = (axes * np.maximum(curvatures, _LEAST_INFORMATION)[:, None]) @ axes.mT / units
    return Guide(np.ascontiguousarray(information), slopes + np.matvec(information, values))

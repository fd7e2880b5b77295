"""The densities, each in a file with its `PARAMETERS` and its `kernel` (see `batch`)."""

from collections.abc import Iterable

from analysis.ddm.kernels.batch import address_of
from analysis.ddm.kernels.densities import centred, collapsing, ranges, wiener

DENSITIES = (centred, wiener, collapsing, ranges)
"""The cheapest first."""


def density_for(parameters: Iterable[str]) -> int:
    """The address of the cheapest kernel that has all these parameters."""
    needed = set(parameters)
    for density in DENSITIES:
        if needed <= density.PARAMETERS:
            return address_of(density.kernel)
    raise ValueError(f"No density has all of {', '.join(sorted(needed))}.")

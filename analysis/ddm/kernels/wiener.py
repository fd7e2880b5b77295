"""The log density for arrays of parameters, and the checks on parameters that users give."""

import math

import numpy as np
from numpy.typing import ArrayLike

from analysis.common.compiled import compiled
from analysis.ddm.kernels.batch import (
    DRIFT,
    EXPONENT,
    FACTOR,
    IMPOSSIBLE,
    N_PARAMETERS,
    NON_DECISION,
    RT,
    SIDE,
    WIDTH,
    fill,
    new_table,
)
from analysis.ddm.kernels.densities import density_for
from analysis.ddm.kernels.densities.centred import centred
from analysis.ddm.kernels.fastmath import log
from analysis.ddm.kernels.parameters import DEFAULTS


def wiener_log_density(
    rt_s: ArrayLike,
    upper: ArrayLike,
    drift: ArrayLike,
    bound: ArrayLike,
    non_decision_s: ArrayLike = 0.0,
    start: ArrayLike = 0.5,
    drift_sd: ArrayLike = 0.0,
    start_range: ArrayLike = 0.0,
    non_decision_range_s: ArrayLike = 0.0,
    collapse_per_s: ArrayLike = 0.0,
) -> np.ndarray:
    """The log density of reaching one bound at a time. All arguments broadcast.

    Parameters
    ----------
    rt_s
        Response times. One that the model cannot give has minus infinity.
    upper
        True (or above 0) where the upper bound was reached.
    drift
        Towards the upper bound, with unit diffusion.
    bound
        The bounds start at ±bound. Other tools' `a` is often twice this.
    non_decision_s
        The part of an RT that is not spent deciding.
    start
        The starting point, as a fraction of the way from the lower bound to the upper.
    drift_sd
        The SD of a normal drift across trials.
    start_range, non_decision_range_s
        The full widths of uniform distributions, centred on `start` and on `non_decision_s`.
    collapse_per_s
        How fast each bound moves towards the middle, from the start of the decision.
    """
    upper = np.asarray(upper)
    upper = upper if upper.dtype == bool else np.asarray(upper > 0)
    optional = {
        "start": start,
        "drift_sd": drift_sd,
        "start_range": start_range,
        "non_decision_range_s": non_decision_range_s,
        "collapse_per_s": collapse_per_s,
    }
    if all(isinstance(one, float) and one == DEFAULTS[name] for name, one in optional.items()):
        time_s = np.asarray(np.subtract(rt_s, non_decision_s, dtype=float))
        drift, bound = np.asarray(drift, float), np.asarray(bound, float)
        _check_bound(bound)
        shape, arrays = _flat_arrays(time_s, upper, drift, bound)
        return _basic(*arrays).reshape(shape)

    values = checked(drift=drift, bound=bound, non_decision_s=non_decision_s, **optional)
    density = density_for(name for name in values if (values[name] != DEFAULTS[name]).any())
    rt_s = np.asarray(rt_s, float)
    shape = np.broadcast(rt_s, upper, *values.values()).shape
    rt_s, upper, *columns = (_one_or_all(one, shape) for one in (rt_s, upper, *values.values()))
    log_densities = np.empty(shape)
    _any(density, rt_s, upper, tuple(columns), log_densities.reshape(-1))
    return log_densities


def checked(**given: ArrayLike) -> dict[str, np.ndarray]:
    """All the parameters, in their usual order, as arrays."""
    values = {name: np.asarray(given.get(name, usual), float) for name, usual in DEFAULTS.items()}
    _check_bound(values["bound"])
    room = 2 * np.minimum(values["start"], 1 - values["start"])
    if not (room > 0).all():
        raise ValueError("start must lie between 0 (the lower bound) and 1 (the upper bound).")
    for name in ("drift_sd", "start_range", "non_decision_range_s", "collapse_per_s"):
        if not ((values[name] >= 0) & (values[name] < math.inf)).all():
            raise ValueError(f"{name} must be a number, 0 or more.")
    if (values["start_range"] > room + 1e-12).any():
        raise ValueError("start ± start_range / 2 must lie between 0 and 1, the two bounds.")
    range_s = values["non_decision_range_s"]
    if range_s.any() and ((range_s > 0) & (range_s > 2 * values["non_decision_s"])).any():
        raise ValueError("non_decision_range_s must be at most twice non_decision_s, its middle.")
    return values


def _check_bound(bound: np.ndarray) -> None:
    if not bound.min(initial=1) > 0:
        raise ValueError(
            "bound must be above 0: it is the distance from the middle to either bound."
        )


def _flat_arrays(*arrays: np.ndarray) -> tuple[tuple[int, ...], list[np.ndarray]]:
    """The shape that arrays broadcast to, and each as one contiguous row of that size."""
    shape = np.broadcast(*arrays).shape
    return shape, [(a if a.shape == shape else np.full(shape, a)).ravel() for a in arrays]


def _one_or_all(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A row with the one value that all trials share, or with a value for each."""
    whole = array if array.size == 1 or array.shape == shape else np.full(shape, array)
    return np.require(whole.ravel(), requirements="W")


@compiled
def _basic(
    time_s: np.ndarray, upper: np.ndarray, drift: np.ndarray, bound: np.ndarray
) -> np.ndarray:
    """Twice as fast as `_any`, because the compiler drops the slopes."""
    log_densities = np.empty(len(time_s))
    for i in range(len(time_s)):
        terms = centred(time_s[i], 1.0 if upper[i] else -1.0, drift[i], bound[i])
        impossible = time_s[i] <= 0 or time_s[i] == math.inf
        log_densities[i] = -math.inf if impossible else terms.exponent + log(terms.factor)
    return log_densities


@compiled
def _any(
    density: int,
    rt_s: np.ndarray,
    upper: np.ndarray,
    columns: tuple[np.ndarray, ...],
    log_densities: np.ndarray,
) -> None:
    table = new_table()
    for first in range(0, len(log_densities), WIDTH):
        count, found = min(WIDTH, len(log_densities) - first), log_densities[first:]
        for i in range(count):
            table[RT, i] = rt_s[min(first + i, len(rt_s) - 1)]
            table[SIDE, i] = 1.0 if upper[min(first + i, len(upper) - 1)] else -1.0
        for parameter in range(N_PARAMETERS):
            column = columns[parameter]
            if len(column) > 1 or first == 0:
                for i in range(count):
                    table[parameter, i] = column[min(first + i, len(column) - 1)]
        fill(density, table, count)
        for i in range(count):
            value = table[EXPONENT, i] + log(table[FACTOR, i])
            unknown = math.isnan(table[RT, i] + table[DRIFT, i] + table[NON_DECISION, i])
            found[i] = math.nan if unknown else value if value > IMPOSSIBLE else -math.inf

"""The density for bounds at ±(B - ct), which meet at T = B/c. It is exact, and needs no grid.

Divide the process by r = 1 - t/T, and read it on the clock s = t/r. Its bounds then stand still at
±B, and it is again a Wiener process from the same start x₀: the part of its noise that is a
Brownian bridge over (0, T) has become the new noise, and the rest a random drift. So

    f(t | v, η², c) = f(s | v + x₀/T, η² + 1/T, 0) / r²
"""

from typing import Any, NamedTuple

from analysis.common.compiled import inlined
from analysis.ddm.kernels.batch import (
    BOUND,
    BY,
    COLLAPSE,
    DRIFT,
    DRIFT_SD,
    EXPONENT,
    FACTOR,
    IMPOSSIBLE,
    NON_DECISION,
    RT,
    SIDE,
    START,
    table_at,
)
from analysis.ddm.kernels.densities.wiener import wiener

PARAMETERS = {"drift", "bound", "non_decision_s", "start", "drift_sd", "collapse_per_s"}


class Terms(NamedTuple):
    """A density of factor·exp(exponent), and the slopes of its logarithm."""

    exponent: float
    factor: float
    by_time: float
    by_drift: float
    by_bound: float
    by_start: float
    by_variance: float
    by_collapse: float


@inlined
def collapsing(
    clock_s: float,
    side: float,
    drift: float,
    bound: float,
    start: float,
    variance: float,
    collapse: float,
) -> Terms:
    """At the time t for which the clock s reads `clock_s`."""
    rate, offset = collapse / bound, 2 * start - 1  # 1/T and x₀/B
    per_r = 1 + rate * clock_s
    still = wiener(clock_s, side, drift + collapse * offset, bound, start, variance + rate)
    by_rate = still.by_variance + clock_s * (still.by_time * clock_s + 2)
    return Terms(
        exponent=still.exponent,
        factor=still.factor * per_r * per_r,
        by_time=per_r * (still.by_time * per_r + 2 * rate),
        by_drift=still.by_drift,
        by_bound=still.by_bound - by_rate * rate / bound,
        by_start=still.by_start + 2 * collapse * still.by_drift,
        by_variance=still.by_variance,
        by_collapse=by_rate / bound + offset * still.by_drift,
    )


def kernel(pointer: Any, count: int) -> None:
    table = table_at(pointer)
    for i in range(count):
        time_s, drift_sd = table[RT, i] - table[NON_DECISION, i], table[DRIFT_SD, i]
        left = 1 - time_s * table[COLLAPSE, i] / table[BOUND, i]
        possible = min(time_s, left) > 1e-9
        terms = collapsing(
            time_s / left if possible else 1.0,
            table[SIDE, i],
            table[DRIFT, i],
            table[BOUND, i],
            table[START, i],
            drift_sd * drift_sd,
            table[COLLAPSE, i],
        )
        table[EXPONENT, i] = terms.exponent if possible else IMPOSSIBLE
        table[FACTOR, i] = terms.factor
        table[BY + DRIFT, i] = terms.by_drift
        table[BY + BOUND, i] = terms.by_bound
        table[BY + NON_DECISION, i] = -terms.by_time
        table[BY + START, i] = terms.by_start
        table[BY + DRIFT_SD, i] = 2 * drift_sd * terms.by_variance
        table[BY + COLLAPSE, i] = terms.by_collapse

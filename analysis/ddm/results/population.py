"""From each participant's estimate to the population's mean, with the participant as the unit."""

import numpy as np

from analysis.behaviour.inference import Estimate


def population_means(design: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> list[Estimate]:
    """Regress the values on the design, and estimate each row of `wanted` times its weights.

    Least squares makes an estimate Σ aᵢ·yᵢ over participants. Its variance is the HC2 sandwich,
    Σ aᵢ²·eᵢ² / (1 - hᵢ), for residuals e and leverages h, so groups may differ in spread. The
    degrees of freedom are Satterthwaite's, (Σ aᵢ²)² / Σ aᵢ⁴ / (1 - hᵢ). With a design of ones this
    is the one-sample t-test, and with two groups the standard error is Welch's.

    Participants whose value is NaN are left out. This is ten lines, and statsmodels loads slowly.
    """
    design, values = design[~np.isnan(values)], values[~np.isnan(values)]
    solver = np.linalg.pinv(design)
    residuals = values - design @ (solver @ values)
    freedom = 1 - np.vecdot(design, solver.T)
    estimates = []
    for combination in wanted:
        shares = combination @ solver
        counted = np.abs(shares) > 1e-9 * np.abs(shares).max(initial=0)
        if not (counted.any() and np.allclose(shares @ design, combination, atol=1e-6)):
            estimates.append(Estimate())  # nobody is left in one of the groups
        elif freedom[counted].min() < 1e-9:
            estimates.append(Estimate(float(shares @ values)))  # a group of one has no spread
        else:
            squares = shares[counted] ** 2
            variance = (squares * residuals[counted] ** 2 / freedom[counted]).sum()
            df = squares.sum() ** 2 / (squares**2 / freedom[counted]).sum()
            estimates.append(Estimate.with_error(float(shares @ values), variance**0.5, float(df)))
    return estimates

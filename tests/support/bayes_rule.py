"""The paper's observer, step by step, sharing no code with the analysis."""

import numpy as np


def by_bayes_rule(noise, believed, thresholds, seed=1):
    """Equations 2 to 4 as they are printed: each trial's accuracy and decision time."""
    rng = np.random.default_rng(seed)
    belief, steps = np.full(thresholds.shape, 0.5), np.zeros(thresholds.shape)
    while (going := np.maximum(belief, 1 - belief) < thresholds).any():
        x = rng.normal(1, noise * 0.125**0.5, going.sum())
        right, wrong = (np.exp(-((x - mean) ** 2) / (2 * 0.125 * believed**2)) for mean in (1, -1))
        prior = belief[going]
        belief[going] = right * prior / (right * prior + wrong * (1 - prior))
        steps += going
    return belief > 0.5, 0.125 * steps

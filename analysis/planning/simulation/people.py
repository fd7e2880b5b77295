"""The true parameters of simulated participants."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rdm_task.common.errors import UserError

PARAMETERS = ["drift_per_coherence", "bound", "non_decision_s"]

# On the paper's levels, these give about 65% to 95% correct and RTs of about 1.5 s.
MEDIANS = (3.0, 1.25, 0.3)
LOG_SDS = (0.2, 0.15, 0.2)


@dataclass(frozen=True)
class Habits:
    """What real people do that is not adaptation, for testing whether an analysis is fooled.

    Parameters
    ----------
    practice
        How much higher the log bound starts; the excess decays over about 40 trials.
    wander_bound, wander_drift, wander_non_decision
        The SD of a slow random drift in the logarithm of each, correlated 0.97 between trials.
    drift_exponent
        Drift grows as coherence to this power, and is unchanged at coherence 0.25.
    lapse_rate
        The share of trials with a random response at a uniform time up to 5 s.
    post_error
        Added to the log bound after an error.
    carry_over
        The weight of the previous trial's coherence in the drift.
    patient_share
        The share of participants who keep a boost for the hardest trials; the rest spend at once.
    """

    practice: float = 0.0
    wander_bound: float = 0.0
    wander_drift: float = 0.0
    wander_non_decision: float = 0.0
    drift_exponent: float = 1.0
    lapse_rate: float = 0.0
    post_error: float = 0.0
    carry_over: float = 0.0
    patient_share: float = 0.6


def draw_people(
    count: int, gamma: float, rng: np.random.Generator, like: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Participants who differ from one another, or are drawn from the fitted ones in `like`."""
    if not abs(gamma) <= 0.5:
        raise UserError("γ must lie between -0.5 and 0.5. At 0.1 the bound already moves by 10%.")
    if like is None:
        values = np.array(MEDIANS) * np.exp(LOG_SDS * rng.standard_normal((count, len(PARAMETERS))))
    else:
        values = rng.choice(like[PARAMETERS].to_numpy(), count)
    return pd.DataFrame(values, columns=PARAMETERS).assign(gamma=float(gamma))

"""A trial's likelihood: a full diffusion decision, a fast guess, or a lapse."""

from dataclasses import dataclass

import numpy as np

from analysis.ddm.kernels.interface import Likelihood, Responses
from analysis.ddm.kernels.parameters import PARAMETERS, Link
from analysis.effort.adaptation.sample import Sample
from analysis.trials.order import changes

CONTAMINANTS = ("guesses", "lapses")
"""Each is the log odds of such a trial against a decision."""
QUANTITIES = (*PARAMETERS, *CONTAMINANTS)
GUESS_QUANTILE = 0.1
"""A fast guess comes at any time up to this quantile of the stretch's RTs."""

# On the logarithm, a variability needs no limit at 0, and fades away where the data has none.
_LINKS = dict.fromkeys(
    ("bound", "drift_sd", "start_range", "non_decision_range_s", "collapse_per_s"), Link.LOG
)


@dataclass(frozen=True)
class Mixture:
    responses: Responses
    towards: np.ndarray
    """The sign of the correct answer, with the upper bound as +1; 0 where there is none."""
    densities: np.ndarray
    """For each contaminant and trial, the density of that response at that time."""
    fast_rt_s: np.ndarray
    """For each stretch, the RT at `GUESS_QUANTILE`."""

    @classmethod
    def of(cls, sample: Sample, lapse_rate: float, lapse_range_s: float | None) -> "Mixture":
        """The upper bound is the response `right` or, where sides are unknown, the correct one."""
        line, rows = sample.line, sample.rows
        missed = ~line.answered[rows]
        rt_s = np.where(missed, line.deadline_s[rows], line.rt_s[rows])
        if sample.has_sides:
            upper, towards = line.response[rows] > 0, line.direction[rows]
            towards = np.where(missed & (towards == 0), 1.0, towards)
        else:
            upper, towards = line.correct[rows] == 1, 1.0 * (missed | (line.correct[rows] >= 0))

        in_order = rt_s[np.lexsort((rt_s, sample.stretch))]
        places = sample.edges[:-1] + GUESS_QUANTILE * np.diff(sample.edges)
        fast_rt_s = in_order[places.astype(int)]
        longest_s = np.maximum.reduceat(rt_s, np.flatnonzero(changes(sample.person)))

        def uniform(up_to_s: np.ndarray | float) -> np.ndarray:
            return (~missed & (rt_s <= up_to_s)) / (2 * up_to_s)

        guess = uniform(fast_rt_s[sample.stretch])
        lapse = uniform(lapse_range_s or longest_s[sample.person])
        everyone = np.array([0, len(rows)])
        responses = Responses(everyone, rt_s, upper, missed, lapse_rate * lapse, lapse_rate)
        return cls(responses, towards, np.array([guess, lapse]), fast_rt_s)

    def evaluate(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """The log likelihood, and its slope by each of `values[quantity, trial]`.

        With f for the decision's density, and u and o for each contaminant's density and odds,
        a trial's likelihood is (f + Σ o·u) / (1 + Σ o).
        """
        parameters, log_odds = np.split(values, [len(PARAMETERS)])
        likelihood = Likelihood(self.responses, parameters, PARAMETERS, _LINKS)
        decision = likelihood.by_trial(np.ones((1, len(PARAMETERS))))
        decided, odds = np.exp(decision.log_likelihood), np.exp(log_odds)
        strayed = odds * self.densities
        density, whole = decided + strayed.sum(axis=0) + 1e-300, 1 + odds.sum(axis=0)
        by_parameter = np.array([decision.slopes[name] for name in PARAMETERS]) * decided / density
        by_log_odds = strayed / density - odds / whole
        return float(np.log(density / whole).sum()), np.vstack([by_parameter, by_log_odds])

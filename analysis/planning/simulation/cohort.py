"""Model participants who answer trial by trial, each RT feeding into the next threshold."""

import numpy as np
import pandas as pd

from analysis.ddm.kernels.first_passage import first_passages
from analysis.ddm.kernels.wiener import wiener_log_density
from analysis.ddm.model import Model
from analysis.effort.rules import STATE_ROWS
from analysis.planning.simulation.people import PARAMETERS, Habits

LAPSE_RANGE_S = 5.0
_WANDER_MEMORY = 0.97
_DECISION_TIMES = np.geomspace(0.01, 12, 24)  # in units of the bound squared


class Cohort:
    """Every array has an entry for each participant, and all take their trials in step.

    `people` holds the parameters in the columns of `fit_models`; `start` and `drift_sd` may be
    among them. `coherences` are those of the whole session.
    """

    def __init__(
        self,
        people: pd.DataFrame,
        model: Model,
        habits: Habits,
        coherences: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.model, self.habits, self.rng, self.size = model, habits, rng, len(people)
        self.gain, self.bound, self.delay_s, self.gamma = (
            people[[*PARAMETERS, "gamma"]].to_numpy().T
        )
        self.start = np.full(self.size, people.get("start", 0.5))
        self.drift_sd = np.full(self.size, people.get("drift_sd", 0.0))
        self.patient = rng.random(self.size) < habits.patient_share
        self.levels, counts = np.unique(coherences.round(2), return_counts=True)
        self._expect(counts / counts.sum())
        self._state, self._shift = np.zeros((STATE_ROWS, self.size)), np.zeros(self.size)
        self._erred, self._last_coherence, self._trial = np.zeros(self.size, bool), coherences[0], 0
        wander = (habits.wander_bound, habits.wander_drift, habits.wander_non_decision)
        self._wander_sd = np.array(wander)[:, None] if any(wander) else None
        self._wander = np.array(wander)[:, None] * rng.standard_normal((3, self.size))

    def _expect(self, shares: np.ndarray) -> None:
        """The mean and SD of log RT at γ = 0, which stand in for the session's unknown ones."""
        bound = self.bound[:, None, None]
        drift = self.gain[:, None, None] * self._strength(self.levels)[:, None]
        times_s = bound**2 * _DECISION_TIMES / np.maximum(np.abs(drift) * bound, 1)
        # Between centred bounds, correct answers and errors take equally long.
        mass = times_s * np.exp(wiener_log_density(times_s, True, np.abs(drift), bound))
        mass /= mass.sum(axis=2, keepdims=True)
        rt_s = times_s + self.delay_s[:, None, None]
        self._mean_rt_s = (mass * rt_s).sum(axis=2)
        self._log_mean = (mass * np.log(rt_s)).sum(axis=2) @ shares
        self._log_sd = np.sqrt((mass * np.log(rt_s) ** 2).sum(axis=2) @ shares - self._log_mean**2)

    def _strength(self, coherence: np.ndarray) -> np.ndarray:
        return 0.25 * (coherence / 0.25) ** self.habits.drift_exponent

    def would_boost(self, coherence: np.ndarray) -> np.ndarray:
        """The patient wait for the hardest level, and now and then take the next hardest."""
        rank = np.searchsorted(self.levels, coherence.round(2))
        return ~self.patient | (rank == 0) | ((rank == 1) & (self.rng.random(self.size) < 0.25))

    def forget(self, who: np.ndarray | slice = slice(None)) -> None:
        """Start the history afresh, as after a break."""
        self._state[:, who], self._shift[who], self._erred[who] = 0, 0, False

    def take_trial(
        self, coherence: np.ndarray, direction: np.ndarray, bought: np.ndarray, deadline_s: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each RT (NaN if bought or missed), and whether the trial counts as correct.

        `direction` is 1 for right and -1 for left.
        """
        rt_s, correct = self._answer(coherence, direction)
        missed = (rt_s > deadline_s) & ~bought
        remembered_s = rt_s
        if bought.any():
            level = np.searchsorted(self.levels, coherence.round(2))
            remembered_s = np.where(bought, self._mean_rt_s[np.arange(self.size), level], rt_s)
        z = (np.log(remembered_s) - self._log_mean) / self._log_sd
        self._shift = self.model.shift(z, self._state).copy()
        self._erred, self._last_coherence = ~(correct | bought), coherence
        self._trial += 1
        if (broken := missed | (remembered_s > self.model.longest_rt_s)).any():
            self.forget(broken)
        return np.where(bought | missed, np.nan, rt_s), (correct & ~missed) | bought

    def _answer(
        self, coherence: np.ndarray, direction: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        habits, rng = self.habits, self.rng
        log_scale = self.gamma * self._shift + habits.post_error * self._erred
        log_scale += habits.practice * np.exp(-self._trial / 40)
        felt = coherence + habits.carry_over * (self._last_coherence - coherence)
        drift, delay_s = self.gain * self._strength(felt), self.delay_s
        if self._wander_sd is not None:
            jolt = self._wander_sd * rng.standard_normal((3, self.size))
            self._wander = _WANDER_MEMORY * self._wander + np.sqrt(1 - _WANDER_MEMORY**2) * jolt
            log_scale += self._wander[0]
            drift, delay_s = drift * np.exp(self._wander[1]), delay_s * np.exp(self._wander[2])
        if self.drift_sd.any():
            drift = drift + self.drift_sd * rng.standard_normal(self.size)
        bound = self.bound * np.exp(np.minimum(log_scale, 5))
        times_s, right = first_passages(rng, drift * direction, bound, self.start)
        rt_s, correct = times_s + delay_s, right == (direction > 0)
        if habits.lapse_rate:
            lapses, when, coin = rng.random((3, self.size))
            lapses = lapses < habits.lapse_rate
            rt_s = np.where(lapses, LAPSE_RANGE_S * (1 - when), rt_s)
            correct = np.where(lapses, coin < 0.5, correct)
        return rt_s, correct

"""A model laid over trials: its likelihood, its parameters, and where a search should start."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analysis.common.errors import Unsupported
from analysis.ddm.kernels.likelihood import IMPOSSIBLE, Likelihood, evaluate
from analysis.ddm.model import BOUND, DRIFT, DRIFT_SD, GAMMA, NON_DECISION, START, Model, Parameter
from analysis.trials.history import History
from analysis.trials.timeline import Timeline, group_means

MIN_TRIALS = 10
MAX_DRIFT_LEVELS = 20

# Fast guesses give the likelihood a peak for each of the RTs that the non-decision time can stay
# under. A search starts from just under each of these RT quantiles.
START_QUANTILES = (0, 0.015, 0.04, 0.1, 0.25)


@dataclass(frozen=True)
class Problem:
    model: Model
    history: History
    rows: np.ndarray
    """The timeline's entries that have a likelihood term."""
    data: Likelihood
    parameters: tuple[Parameter, ...]
    """One for each entry of a parameter vector, fitted or not."""
    lapse_range_s: np.ndarray
    """For each participant."""

    @classmethod
    def of(cls, timeline: Timeline, model: Model, memory: np.ndarray | None = None) -> "Problem":
        """For the participants with enough trials. `memory` has a value for each of those."""
        history = History(timeline, model.longest_rt_s)
        enough = np.bincount(timeline.person, history.timed, len(timeline.names)) >= MIN_TRIALS
        if not enough.any():
            raise Unsupported(f"No participant has the {MIN_TRIALS} answers that a fit needs.")
        if not enough.all():
            return cls.of(timeline.of_people(enough), model, memory)
        problem = _fixed_threshold(history, model)
        if model.rule is None:
            return problem
        return problem.with_row(GAMMA, problem.shifts(memory))

    def shifts(self, memory: np.ndarray | None = None) -> np.ndarray:
        """h(t) for every entry of the timeline."""
        memories = () if memory is None else (memory[self.history.timeline.person],)
        return self.history.apply(self.model.shift, self.history.z, *memories)

    def with_row(self, parameter: Parameter, values: np.ndarray, drift: bool = False) -> "Problem":
        """The same problem with one more term, per timeline entry, in the log bound or drift."""
        at = self.data.n_drift_rows if drift else len(self.data.design)
        data = self.data._replace(
            design=np.insert(self.data.design, at, values[self.rows], axis=0),
            n_drift_rows=self.data.n_drift_rows + drift,
        )
        parameters = (*self.parameters[:at], parameter, *self.parameters[at:])
        return replace(self, data=data, parameters=parameters)

    @property
    def names(self) -> np.ndarray:
        return self.history.timeline.names

    @cached_property
    def person(self) -> np.ndarray:
        return self.history.timeline.person[self.rows]

    @property
    def plain(self) -> bool:
        return not (self.model.bias or self.model.drift_variability)

    @property
    def free(self) -> np.ndarray:
        return np.array(
            [*[True] * len(self.parameters[:-2]), self.model.bias, self.model.drift_variability]
        )

    def evaluate(self, people: np.ndarray, thetas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return evaluate(self.data, people, np.ascontiguousarray(thetas), self.plain)

    def drifts_and_bounds(self, thetas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each trial's drift towards the upper bound, and its bound."""
        terms = self.data.design * thetas[self.person, :-3].T
        split = self.data.n_drift_rows
        return terms[:split].sum(axis=0), np.exp(terms[split:].sum(axis=0))

    def starts(self) -> np.ndarray:
        """Parameter vectors by participant and start, matched to accuracy and the median RT."""
        line, edges = self.history.timeline, self.data.edges
        ordered = self.data.rt_s[np.lexsort((self.data.rt_s, self.person))]
        places = edges[:-1, None] + np.diff(edges)[:, None] * np.array([*START_QUANTILES, 0.5])
        *fast, median = ordered[places.astype(int)].T
        delay_s = np.array(fast) - np.minimum(0.25 * (median - fast) + 0.01, 0.5 * np.array(fast))
        accuracy = np.nan_to_num(group_means(line.correct, line.person, line.correct >= 0), nan=0.5)
        pull = np.arctanh(np.clip(2 * accuracy - 1, -0.96, 0.96)) + 1e-3  # drift times bound
        bound = np.sqrt(1.3 * (median - delay_s) * pull / np.tanh(pull))
        mean_coherence = np.maximum(
            group_means(line.coherence, line.person, self.history.timed), 0.01
        )
        thetas = np.zeros((*delay_s.shape, len(self.parameters)))
        split = self.data.n_drift_rows
        per_unit = pull / bound / (1 if self.model.drift_per_level else mean_coherence)
        thetas[..., :split] = per_unit[..., None]
        thetas[..., split], thetas[..., -3], thetas[..., -2] = np.log(bound), delay_s, 0.5
        thetas[..., -1] = 0.5 * self.model.drift_variability
        # Without lapses, an RT under the non-decision time would be impossible.
        return thetas[: None if self.model.lapse_rate else 1].swapaxes(0, 1)


def _fixed_threshold(history: History, model: Model) -> Problem:
    line = history.timeline
    missed = ~line.answered & ~line.boosted & ~np.isnan(line.deadline_s)
    rows = np.flatnonzero(history.timed | missed)
    person, missed = line.person[rows], missed[rows]
    rt_s = np.where(missed, line.deadline_s[rows], line.rt_s[rows])
    edges = np.searchsorted(person, np.arange(len(line.names) + 1))

    longest_s = np.maximum.reduceat(rt_s * ~missed, edges[:-1])
    range_s = np.full(len(longest_s), model.lapse_range_s or longest_s, float)
    lapse = np.where(rt_s <= range_s[person], model.lapse_rate / (2 * range_s[person]), 0)
    upper, towards = _sides(line, rows, missed, model.bias)
    drift_rows, drifts = line.coherence[None, rows], [DRIFT]
    if model.drift_per_level:
        if len(line.levels) > MAX_DRIFT_LEVELS:
            raise Unsupported(
                f"A drift for each coherence needs at most {MAX_DRIFT_LEVELS} of them."
            )
        drift_rows = line.coherence[rows] == line.levels[:, None]
        drifts = [
            DRIFT._replace(name=f"drift_{level:g}", low=-50, high=50, largest_step=2, prior_sd=20)
            for level in line.levels
        ]
    data = Likelihood(
        edges=edges,
        rt_s=rt_s,
        upper=upper,
        missed=missed,
        lapse_log_density=np.log(lapse, out=np.full(len(rows), IMPOSSIBLE), where=lapse > 0),
        attentive_share=1.0 - model.lapse_rate,
        design=np.ascontiguousarray(np.vstack([drift_rows * towards, np.ones(len(rows))])),
        n_drift_rows=len(drifts),
    )
    parameters = (*drifts, BOUND, NON_DECISION, START, DRIFT_SD)
    return Problem(model, history, rows, data, parameters, range_s)


def _sides(
    line: Timeline, rows: np.ndarray, missed: np.ndarray, by_side: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Which bound was reached, and the sign of the drift towards the upper one.

    The upper bound is the correct answer or, where a bias is fitted, the response `right`.
    """
    if not by_side:
        no_right_answer = np.isnan(line.correct[rows]) & ~missed
        return line.correct[rows] == 1, np.where(no_right_answer, 0.0, 1.0)
    if not line.response[rows[~missed]].all():
        raise Unsupported("A starting bias needs each trial's response, as left or right.")
    return line.response[rows] > 0, line.direction[rows]

"""Maximum-likelihood fits, one for each participant and model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.ddm.model import GAMMA, MEMORY_LIMITS, USUAL_MODELS, Model, as_model
from analysis.ddm.newton import best_of, on_limit, standard_errors
from analysis.ddm.problem import Problem
from analysis.trials.timeline import Timeline

_FIRST_COLUMNS = [
    *("participant", "model", "n_trials"),
    *("drift_per_coherence", "bound", "non_decision_s", "gamma", "log_likelihood"),
]


@dataclass(frozen=True)
class Fit:
    """One model's optimum for each participant."""

    problem: Problem
    thetas: np.ndarray
    log_likelihoods: np.ndarray
    memory: np.ndarray | None = None

    def of_people(self, chosen: np.ndarray) -> "Fit":
        """The same fits, for the participants for whom `chosen` is true."""
        line, memory = self.problem.history.timeline, self.memory
        memory = None if memory is None else memory[chosen]
        problem = Problem.of(line.of_people(chosen), self.problem.model, memory)
        return Fit(problem, self.thetas[chosen], self.log_likelihoods[chosen], memory)

    def table(self) -> pd.DataFrame:
        problem, line = self.problem, self.problem.history.timeline
        errors, memory_errors = self._standard_errors()
        limited = on_limit(problem, self.thetas) & problem.free
        flags = {p.name: limited[:, index] for index, p in enumerate(problem.parameters)}
        columns = {}
        for index in np.flatnonzero(problem.free):
            parameter = problem.parameters[index]
            values = parameter.natural(self.thetas[:, index])
            unseen = np.isnan(errors[:, index]) & ~limited[:, index]
            columns[parameter.name] = np.where(unseen, np.nan, values)
            scale = values if parameter.name == "bound" else 1  # the delta method
            columns[f"{parameter.name}_se"] = errors[:, index] * scale
        if self.memory is not None:
            columns |= {"memory": self.memory, "memory_se": memory_errors}
            flags["memory"] = np.isin(self.memory, MEMORY_LIMITS)
        n_trials = np.diff(problem.data.edges)
        n_parameters = int(problem.free.sum()) + (self.memory is not None)
        too_long = line.answered & ~problem.history.timed
        return pd.DataFrame(
            {
                "participant": problem.names,
                "model": problem.model.name,
                "n_trials": n_trials,
                **columns,
                "log_likelihood": self.log_likelihoods,
                "n_parameters": n_parameters,
                "bic": n_parameters * np.log(n_trials) - 2 * self.log_likelihoods,
                "n_set_aside": np.bincount(line.person[too_long], minlength=len(n_trials)),
                "at_limit": [
                    " ".join(name for name in flags if flags[name][person])
                    for person in range(len(n_trials))
                ],
            }
        )

    def _standard_errors(self) -> tuple[np.ndarray, np.ndarray]:
        if self.memory is None:
            return standard_errors(self.problem, self.thetas), np.empty(0)
        # Near the optimum, a change of memory acts as one more term in the log bound.
        problem = self.problem
        slope = (problem.shifts(self.memory + 1e-6) - problem.shifts(self.memory)) / 1e-6
        weight = self.thetas[:, -4] * ~np.isin(self.memory, MEMORY_LIMITS)
        wider = problem.with_row(GAMMA, slope * weight[problem.history.timeline.person])
        errors = standard_errors(wider, np.insert(self.thetas, -3, 0, axis=1))
        return np.delete(errors, -4, axis=1), errors[:, -4]

    def thresholds(self) -> pd.DataFrame:
        """The fitted bound on each trial that has a likelihood term."""
        problem, line = self.problem, self.problem.history.timeline
        return pd.DataFrame(
            {
                "participant": problem.names[problem.person],
                "model": problem.model.name,
                "session": line.session_name[problem.rows],
                "trial": line.trial[problem.rows].astype(int),
                "coherence": line.coherence[problem.rows],
                "bound": problem.drifts_and_bounds(self.thetas)[1],
            }
        )


def fit(timeline: Timeline, model: Model) -> Fit:
    problem = Problem.of(timeline, model)
    best = Fit(problem, *best_of(problem, problem.starts()))
    return best if model.memory is None else _fit_memory(best)


def _fit_memory(first: Fit) -> Fit:
    """Profile the likelihood over a grid of memories, then close in on each person's best."""
    timeline, model, count = first.problem.history.timeline, first.problem.model, len(first.thetas)
    memory, thetas, values = np.zeros(count), first.thetas.copy(), np.full(count, -np.inf)

    def attempt(tried: np.ndarray) -> None:
        problem = Problem.of(timeline, model, tried)
        found, value = best_of(problem, np.stack([thetas, first.thetas], axis=1))
        better = value > values
        memory[better], thetas[better], values[better] = tried[better], found[better], value[better]

    for point in np.linspace(*MEMORY_LIMITS, 11):
        attempt(np.full(count, point))
    for step in 0.05 / 2 ** np.arange(6):
        for tried in (memory - step, memory + step):
            attempt(np.clip(tried, *MEMORY_LIMITS))
    return Fit(Problem.of(timeline, model, memory), thetas, values, memory)


def fits_table(fits: Sequence[Fit]) -> pd.DataFrame:
    table = pd.concat([one.table() for one in fits], ignore_index=True)
    table = table.reindex(columns=list(dict.fromkeys([*_FIRST_COLUMNS, *table.columns])))
    return table.sort_values("participant", kind="stable", ignore_index=True)


def fit_models(trials: pd.DataFrame, models: Sequence[str | Model] = USUAL_MODELS) -> pd.DataFrame:
    """Fit each model to each participant who has at least 10 answers.

    Returns
    -------
    DataFrame
        A row for each participant and model: estimates, their standard errors (`_se`), the log
        likelihood, and in `at_limit` the names of any parameters that lie on a limit.
    """
    timeline = Timeline.of(trials)
    return fits_table([fit(timeline, as_model(model)) for model in models])


def fit_thresholds(trials: pd.DataFrame, model: str | Model = "hierarchical") -> pd.DataFrame:
    """Fit a model, and give its bound on each trial."""
    return fit(Timeline.of(trials), as_model(model)).thresholds()

"""`rdm-analysis simulate`: model participants go through the task's own session flow."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from analysis.common.progress import track
from analysis.ddm.model import Model, as_model
from analysis.planning.simulation.cohort import Cohort
from analysis.planning.simulation.people import Habits, draw_people
from analysis.planning.simulation.study import simulated_names
from rdm_task.common.errors import UserError
from rdm_task.data.log import SessionLog
from rdm_task.data.names import SessionName, sessions_in
from rdm_task.data.record import Record
from rdm_task.data.sidecar import Sidecar
from rdm_task.design import Condition, as_condition
from rdm_task.design.schedule import Trial, counterbalance_group, make_schedule
from rdm_task.design.scoring import Standing
from rdm_task.session.flow import Answer, run_session
from rdm_task.stimulus.dots import DotPath


class SimulatedStage:
    """A `Stage` with no screen, at which a cohort of one answers."""

    def __init__(self, condition: Condition, participant: Cohort) -> None:
        self.timing, self.participant, self.clock_s = condition.timing, participant, 0.0

    def now(self) -> float:
        return self.clock_s

    def page(self, sentence: str, standing: Standing, minimum_s: float = 0) -> None:
        self.clock_s += minimum_s
        self.participant.forget()

    def ready(self, trial: Trial, standing: Standing, can_boost: bool) -> bool:
        bought = can_boost and bool(self.participant.would_boost(np.array([trial.coherence]))[0])
        if bought:
            self._take(trial.coherence, 1, bought=True)
        return bought

    def present(self, path: DotPath) -> Answer:
        sign = 1 if path.direction == "right" else -1
        rt_s, correct = self._take(path.coherence, sign, bought=False)
        onset_s = self.clock_s + self.timing.fixation_s
        if np.isnan(rt_s):
            self.clock_s = onset_s + (self.timing.deadline_s or 0)
            return Answer(onset_s=onset_s)
        self.clock_s = onset_s + rt_s
        return Answer("right" if correct == (sign > 0) else "left", rt_s, onset_s)

    def feedback(self, record: Record, standing: Standing) -> None:
        self.clock_s += self.timing.feedback_s

    def pause(self, standing: Standing) -> None:
        """Nothing interrupts a simulation."""

    def cannot_save(self, cause: str, standing: Standing) -> None:
        raise UserError(cause)

    def _take(self, coherence: float, sign: float, bought: bool) -> tuple[float, bool]:
        trial = np.array([coherence]), np.array([sign], float), np.array([bought])
        rt_s, correct = self.participant.take_trial(*trial, self.timing.deadline_s or np.inf)
        return float(rt_s[0]), bool(correct[0])


def simulate_sessions(
    condition: str | Condition,
    participants: int,
    out: str | Path,
    model: str | Model = "hierarchical",
    gamma: float = 0.0,
    seed: int = 0,
    habits: Habits | None = None,
) -> list[Path]:
    """Write the files that real sessions would, marked as simulated. Nothing is overwritten.

    Each sidecar holds its participant's true parameters. See `simulate_trials` for the arguments.
    """
    design = as_condition(condition)
    folder, model, habits = Path(out), as_model(model), habits or Habits()
    if gamma and model.rule is None:
        raise UserError(f"The {model.name} model has no γ. Leave it out, or choose another model.")
    names = [SessionName(name, 1) for name in simulated_names(participants)]
    if taken := sorted(sessions_in(folder) & set(names)):
        raise UserError(f"{taken[0].csv_path(folder)} already exists. Choose another folder.")
    rng = np.random.default_rng(seed)
    people = draw_people(participants, gamma, rng)
    folder.mkdir(parents=True, exist_ok=True)
    for index, name in enumerate(track(names, "Simulating")):
        truth = {"model": model.name, **people.iloc[index], "habits": asdict(habits)}
        sidecar = Sidecar(
            **name._asdict(),
            condition=design,
            seed=int(rng.integers(2**32)),
            group=counterbalance_group(design, name.participant),
            simulation=truth,
        )
        schedule = make_schedule(design, sidecar.seed, sidecar.group)
        coherences = np.array([trial.coherence for trial in schedule])
        cohort = Cohort(
            people.iloc[[index]], model, habits, coherences[design.practice.trials :], rng
        )
        log = SessionLog(name.csv_path(folder), sidecar, durable=False)
        log.begin()
        run_session(log, SimulatedStage(design, cohort))
    return [name.csv_path(folder) for name in names]

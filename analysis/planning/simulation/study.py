"""A whole simulated study as a table, quickly enough to run thousands."""

import numpy as np
import pandas as pd

from analysis.ddm.model import Model, as_model
from analysis.planning.simulation.cohort import Cohort
from analysis.planning.simulation.people import Habits, draw_people
from rdm_task.design import Condition, as_condition
from rdm_task.design.schedule import make_schedule
from rdm_task.design.scoring import Standing


def simulate_trials(
    condition: str | Condition,
    participants: int | pd.DataFrame = 34,
    model: str | Model = "hierarchical",
    gamma: float = 0.0,
    seed: int | np.random.Generator = 0,
    habits: Habits | None = None,
) -> pd.DataFrame:
    """Simulate one study of a design, without its practice, and write nothing.

    Parameters
    ----------
    participants
        How many to draw; or a table of their parameters, in the columns of `fit_models`.
    gamma
        Every drawn participant's γ.
    habits
        Practice, slow drift, lapses and the like.
    """
    design = as_condition(condition)
    rng = np.random.default_rng(seed)
    people = (
        draw_people(participants, gamma, rng) if isinstance(participants, int) else participants
    )
    coherence, direction, block = _schedules(design, len(people), rng)
    cohort = Cohort(people, as_model(model), habits or Habits(), coherence[:, 0], rng)
    rt_s, correct = np.empty(coherence.shape), np.empty(coherence.shape, bool)
    bought, held = np.zeros(coherence.shape, bool), np.zeros(coherence.shape, int)
    standings, deadline_s = [Standing()] * len(people), design.timing.deadline_s
    for t in range(len(block)):
        if block[t] != block[max(t - 1, 0)]:
            cohort.forget()
        if design.scoring.kind == "boost":
            held[t] = [standing.boosts for standing in standings]
            bought[t] = (held[t] > 0) & cohort.would_boost(coherence[t])
        rt_s[t], correct[t] = cohort.take_trial(
            coherence[t], direction[t], bought[t], deadline_s or np.inf
        )
        if design.scoring.kind == "boost":
            standings = list(
                map(design.scoring.after, standings, correct[t].tolist(), bought[t].tolist())
            )

    def sides(signs: np.ndarray) -> pd.Categorical:
        return pd.Categorical.from_codes(signs.T.ravel(), ["left", "right"])

    response = np.where(np.isnan(rt_s), -1, correct == (direction > 0))
    return pd.DataFrame(
        {
            "participant": pd.Series(simulated_names(len(people))).repeat(len(block)).array,
            "block": np.tile(block, len(people)),
            "trial": np.tile(np.arange(len(block)) + 1, len(people)),
            "coherence": coherence.T.ravel(),
            "direction": sides((direction > 0).astype(int)),
            "response": sides(response),
            "correct": correct.T.ravel().astype(float),
            "rt_s": rt_s.T.ravel(),
            "boosted": bought.T.ravel(),
            "boosts_held": held.T.ravel(),
            "deadline_s": deadline_s or np.nan,
            "simulated": True,
        }
    )


def simulated_names(count: int) -> list[str]:
    return [f"sim{number + 1:0{max(3, len(str(count)))}d}" for number in range(count)]


def _schedules(
    design: Condition, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Coherence and direction by trial and participant, and each trial's block."""
    order = design.schedule
    slots = [order.slots(person % order.n_groups, rng) for person in range(count)]
    coherence = np.array([[level for level, _ in own] for own in slots]).T
    fixed = np.array(
        [[{"left": -1, "right": 1, None: 0}[side] for _, side in own] for own in slots]
    ).T
    direction = np.where(fixed == 0, rng.choice([-1.0, 1.0], fixed.shape), fixed)
    block = [trial.block for trial in make_schedule(design, seed=0) if not trial.practice]
    return np.ascontiguousarray(coherence), np.ascontiguousarray(direction), np.array(block)

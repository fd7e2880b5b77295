"""How often the adaptation test is fooled, how often it finds a true γ, and its coverage.

Run: python -m benchmarks.validity [STUDIES]
"""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from analysis.behaviour.inference import mean_of
from analysis.common.errors import Unsupported
from analysis.effort.adaptation.conclusion import adaptation_test
from analysis.planning.simulation.people import Habits, draw_people
from analysis.planning.simulation.study import simulate_trials
from rdm_task.design import load_condition

KEEN = 1.4  # this much more drift gives about 74% to 98% correct


class Kind(NamedTuple):
    name: str
    habits: Habits = Habits()
    gamma: float = 0.0
    model: str = "hierarchical"
    condition: str = "experiment1"
    drift_factor: float = 1.0


KINDS = [
    Kind("none: participants differ"),
    Kind("none: practice", Habits(practice=0.4)),
    Kind("none: slow drift in threshold", Habits(wander_bound=0.2)),
    Kind("none: slow drift in drift rate", Habits(wander_drift=0.4)),
    Kind("none: slow drift in non-decision time", Habits(wander_non_decision=0.3)),
    Kind("none: drift not linear, with lapses", Habits(drift_exponent=1.4, lapse_rate=0.04)),
    Kind("none: post-error slowing", Habits(post_error=0.2)),
    Kind("none: boosts on the hardest trials", Habits(patient_share=1), condition="experiment2"),
    Kind("none: 30% carry-over into the drift", Habits(carry_over=0.3)),
    Kind("γ = +0.1", gamma=0.1),
    Kind("γ = −0.1", gamma=-0.1),
    Kind("γ = +0.1, keener participants", gamma=0.1, drift_factor=KEEN),
    Kind("γ = −0.1, keener participants", gamma=-0.1, drift_factor=KEEN),
    Kind("γ = +0.1 in trend", gamma=0.1, model="trend"),
    Kind("γ = +0.1, random order", gamma=0.1, condition="random-control"),
]


def paired_ramp_p(trials: pd.DataFrame) -> float:
    """The plain alternative: each participant's mean RT on down ramps minus up ramps."""
    step = np.sign(trials.groupby("participant")["coherence"].diff())
    middle = ~trials["coherence"].isin(trials["coherence"].agg(["min", "max"]))
    means = trials[middle].groupby(["participant", "coherence", step[middle]])["rt_s"].mean()
    difference = means.xs(-1, level=2) - means.xs(1, level=2)
    return mean_of(difference.groupby("participant").mean().to_numpy()).p


def one_study(kind: Kind, design, seed: list[int]) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    people = draw_people(34, kind.gamma, rng)
    people["drift_per_coherence"] *= kind.drift_factor
    trials = simulate_trials(design, people, kind.model, seed=rng, habits=kind.habits)
    try:
        result = adaptation_test(trials)
    except Unsupported:
        return {"headline": False, "own form": False, "coverage": False}
    own = result.overall.set_index("model").loc[kind.model]
    return {
        "headline": result.verdict == "adapts",
        "own form": own.p < 0.05,
        "coverage": own.ci_low <= kind.gamma <= own.ci_high,
        "ordinary γ": own.ordinary_p < 0.05,
        "paired ramp test": paired_ramp_p(trials) < 0.05,
        "mean γ": own.gamma,
    }


def main(studies: int = 500) -> None:
    for index, kind in enumerate(KINDS):
        design = load_condition(kind.condition)
        jobs = (delayed(one_study)(kind, design, [2027, index, study]) for study in range(studies))
        means = pd.DataFrame(Parallel(-1)(jobs)).mean()
        if not index:
            print("| truth |", " | ".join(means.index), "|\n" + "|---" * (len(means) + 1) + "|")
        cells = [f"{share:.1%}" for share in means.iloc[:-1]] + [f"{means.iloc[-1]:+.3f}"]
        print(f"| {kind.name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""The paper's evaluation of an observer: 20 times over, the experiment is simulated 30 times."""

import numpy as np

from analysis.effort.paper.metalearner import rung_shares, rungs_climbed
from analysis.effort.paper.objective import RUNS, Predicted
from analysis.effort.paper.observer import Observer, Walks

EVALUATIONS = 20
GROUPS = 8


def simulate_runs(
    observer: Observer, walks: Walks, changes: np.ndarray, threshold: float, seed: int
) -> Predicted:
    """A prediction for each evaluation, from its own runs through the trials of `changes`.

    A run needs only the counts of outcomes and steps. They are drawn at once from their
    probabilities, for each group of trials with like thresholds, at the same cost for any study.
    """
    rng = np.random.default_rng([seed, len(changes)])
    (endings,) = walks.endings(np.array([observer.noise]))
    rungs = np.sort(observer.rung(threshold) + rungs_climbed(changes, observer.gamma, threshold))
    counts = np.zeros((EVALUATIONS, RUNS, endings[0].size), int)
    for group in np.array_split(rungs, GROUPS if observer.gamma else 1):
        shares = rung_shares(group, np.ones(len(group)), len(endings))
        chances = shares @ endings.reshape(len(endings), -1)
        counts += rng.multinomial(len(group), chances / chances.sum(), (EVALUATIONS, RUNS))
    return Predicted.of_runs(counts.reshape(EVALUATIONS, RUNS, *endings[0].shape))

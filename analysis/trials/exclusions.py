"""Who is analysed: the paper keeps those at least 85% correct at the highest coherence."""

import numpy as np
import pandas as pd

from analysis.trials.timeline import Timeline, group_means
from rdm_task.design.criterion import CRITERION


def participants_table(trials: pd.DataFrame, min_accuracy: float = CRITERION) -> pd.DataFrame:
    """Each participant's accuracy on answered trials at the highest coherence, and the verdict."""
    line = Timeline.of(trials)
    top = line.coherence.max(initial=0)
    scored = line.answered & ~np.isnan(line.correct)
    accuracy = group_means(line.correct, line.person, scored & (line.coherence == top))
    answers = np.bincount(line.person, line.answered).astype(int)

    def reason(share: float, count: int) -> str:
        if not count:
            return "no answered trials"
        if min_accuracy and np.isnan(share):
            return f"no answer at the highest coherence, {top:g}"
        if share < min_accuracy - 1e-12:
            return f"{share:.1%} correct at coherence {top:g}, under {100 * min_accuracy:g}%"
        return ""

    reasons = list(map(reason, accuracy, answers))
    return pd.DataFrame(
        {
            "participant": line.names,
            "n_trials": np.bincount(line.person),
            "top_accuracy": accuracy,
            "included": [int(not why) for why in reasons],
            "reason": reasons,
            "n_answered": answers,
        }
    )


def included_trials(trials: pd.DataFrame, min_accuracy: float = CRITERION) -> pd.DataFrame:
    """The trials of the participants who meet the criterion."""
    table = participants_table(trials, min_accuracy)
    return trials[
        trials["participant"].astype(str).isin(table["participant"][table["included"] == 1])
    ]

"""How well each session was timed."""

import pandas as pd

from analysis.common.errors import Unsupported
from analysis.trials.table import validated

_COUNTS = ["frames_shown", "frames_dropped", "override"]


def has_frames(trials: pd.DataFrame) -> bool:
    logged = "frames_shown" in trials and "frames_dropped" in trials
    return logged and bool(trials["frames_shown"].any())


def timing_quality(trials: pd.DataFrame) -> pd.DataFrame:
    """Each session's dropped frames, breaks and overridden checks."""
    trials = validated(trials)
    if not has_frames(trials):
        raise Unsupported("These files hold no record of frames.")
    defaults = {"session": 1, "after_break": False, "override": False}
    trials = trials.assign(**{name: defaults[name] for name in defaults if name not in trials})
    table = (
        trials.assign(affected=trials["frames_dropped"] > 0)
        .groupby(["participant", "session"], as_index=False, observed=True)
        .agg(
            n_trials=("affected", "size"),
            frames_shown=("frames_shown", "sum"),
            frames_dropped=("frames_dropped", "sum"),
            trials_with_drops=("affected", "sum"),
            breaks=("after_break", "sum"),
            override=("override", "max"),
        )
        .astype(dict.fromkeys(_COUNTS, int))
    )
    due = table["frames_shown"] + table["frames_dropped"]
    return table.assign(share_dropped=table["frames_dropped"] / due)

"""Accuracy and RT by coherence, the paper's ramp test, and each session's timing."""

import numpy as np
import pandas as pd

from analysis.behaviour.inference import difference_of, mean_of
from analysis.common.errors import Unsupported
from analysis.trials.timeline import Timeline, group_means

MOST_RAMP_LEVELS = 100


def by_coherence(trials: pd.DataFrame) -> pd.DataFrame:
    """Answered trials, untrimmed and pooled over participants."""
    line = Timeline.of(trials)
    scored = line.answered & ~np.isnan(line.correct)
    return pd.DataFrame(
        {
            "coherence": line.levels,
            "n": np.bincount(line.level, line.answered).astype(int),
            "accuracy": group_means(line.correct, line.level, scored),
            "mean_rt_s": group_means(line.rt_s, line.level, line.answered),
        }
    )


def ramp_test(trials: pd.DataFrame) -> pd.DataFrame:
    """The paper's Figure 2: RT on down ramps against up ramps, at each level that has both.

    `t` and `p_bonferroni` are the paper's two-sample test on all trials; the `paired_` columns have
    the participant as the unit. A positive t means that down ramps are slower.
    """
    line = Timeline.of(trials)
    if len(line.levels) > MOST_RAMP_LEVELS:
        raise Unsupported(f"With over {MOST_RAMP_LEVELS} coherences, there are no levels to test.")
    rows = []
    for coherence in line.levels:
        here = line.answered & (line.coherence == coherence)
        up, down = here & (line.ramp > 0), here & (line.ramp < 0)
        if up.any() and down.any():
            pooled = difference_of(line.rt_s[down], line.rt_s[up])
            means = [group_means(line.rt_s, line.person, side) for side in (down, up)]
            paired = mean_of(means[0] - means[1])
            rows.append(
                {"coherence": coherence, "n_up": up.sum(), "n_down": down.sum()}
                | {"mean_up_s": line.rt_s[up].mean(), "mean_down_s": line.rt_s[down].mean()}
                | {"t": pooled.t, "p_bonferroni": pooled.p}
                | {
                    "sd_up_s": pd.Series(line.rt_s[up]).std(),
                    "sd_down_s": pd.Series(line.rt_s[down]).std(),
                }
                | {"paired_n": paired.df + 1, "paired_difference_s": paired.value}
                | {"paired_ci_low_s": paired.low, "paired_ci_high_s": paired.high}
                | {"paired_t": paired.t, "paired_p_bonferroni": paired.p}
            )
    if not rows:
        raise Unsupported(
            "No coherence is reached both from below and from above in a known order, so there are "
            "no ramps to compare."
        )
    table = pd.DataFrame(rows)
    for column in ("p_bonferroni", "paired_p_bonferroni"):
        table[column] = np.minimum(table[column] * len(table), 1)
    return table


def timing_quality(trials: pd.DataFrame) -> pd.DataFrame:
    """Each session's dropped frames, breaks and overridden checks."""
    if not {"frames_shown", "frames_dropped"} <= set(trials) or not trials["frames_shown"].any():
        raise Unsupported("These files hold no record of frames.")
    table = (
        trials.assign(affected=trials["frames_dropped"] > 0)
        .groupby(["participant", "session"], as_index=False)
        .agg(
            n_trials=("trial", "size"),
            frames_shown=("frames_shown", "sum"),
            frames_dropped=("frames_dropped", "sum"),
            trials_with_drops=("affected", "sum"),
            breaks=("after_break", "sum"),
            override=("override", "max"),
        )
        .astype(dict.fromkeys(["frames_shown", "frames_dropped", "override"], int))
    )
    due = table["frames_shown"] + table["frames_dropped"]
    return table.assign(share_dropped=table["frames_dropped"] / due)

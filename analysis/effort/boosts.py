"""Experiment 2: on which trials the boosts were spent."""

from functools import partial

import numpy as np
import pandas as pd

from analysis.behaviour.statistics import binomial_p, mean_of
from analysis.common.errors import Unsupported
from analysis.trials.timeline import Timeline, changes, group_means
from rdm_task.design.scoring import Boost, ScoreState


def boosts_table(trials: pd.DataFrame | Timeline) -> pd.DataFrame:
    """Boosts by coherence.

    `chance` is the level's share of the schedule, and `chance_when_held` of trials with a full bar.

    Examples
    --------
    >>> len(analysis.boosts_table(analysis.simulate_trials("experiment2", 4)))
    5
    """
    timeline = _with_boosts(trials)
    spent = np.bincount(timeline.level, timeline.boosted)
    held = np.bincount(timeline.level, _held(timeline))
    buyable = np.bincount(timeline.level, _buyable(timeline))
    return pd.DataFrame(
        {
            "coherence": timeline.levels,
            "n_boosts": spent.astype(int),
            "share": spent / spent.sum(),
            "chance": buyable / buyable.sum(),
            "chance_when_held": held / held.sum() if held.any() else np.nan,
        }
    )


def boost_tests(trials: pd.DataFrame | Timeline) -> pd.DataFrame:
    """Whether boosts went to the hardest level, and to the two hardest.

    `p` is a binomial test of all boosts against the schedule. The `held_` columns compare each
    participant's share with their own chance while holding a full bar, in a t-test.

    Examples
    --------
    >>> analysis.boost_tests(analysis.simulate_trials("experiment2", 4))["up_to_coherence"].tolist()
    [0.1, 0.175]
    """
    timeline = _with_boosts(trials)
    if len(timeline.levels) < 2:
        raise Unsupported("There is only one coherence, so no trial is harder than another.")
    held = _held(timeline)
    rows = []
    for level in range(min(2, len(timeline.levels) - 1)):
        hard = timeline.level <= level
        spent = hard[timeline.boosted]
        chance = hard[_buyable(timeline)].mean()
        share_by_person = partial(group_means, hard, timeline.person)
        excess = mean_of(share_by_person(timeline.boosted) - share_by_person(held))
        row = {
            "up_to_coherence": timeline.levels[level],
            "n_boosts": spent.sum(),
            "share": spent.mean(),
            "chance": chance,
            "p": binomial_p(spent.sum(), len(spent), chance),
            "held_n": excess.df + 1,
            "held_excess": excess.value,
            "held_t": excess.t,
            "held_p": 1.0 if excess.low == 0 == excess.high else excess.p,
        }
        rows.append(row)
    return pd.DataFrame(rows)


def _with_boosts(trials: pd.DataFrame | Timeline) -> Timeline:
    timeline = Timeline.of(trials)
    if not timeline.boosted.any():
        raise Unsupported("No boost was spent.")
    return timeline


def _buyable(timeline: Timeline) -> np.ndarray:
    """A session's first trial never is. The paper's 160 others give its 12.5% and 37.5%."""
    return ~changes(timeline.session) | timeline.boosted


def _held(timeline: Timeline) -> np.ndarray:
    """From the log or, in a file without that column, from the paper's rule if the rows obey it."""
    if not np.isnan(timeline.boosts_held).any():
        return timeline.boosts_held > 0
    scheme = Boost(kind="boost")
    state = ScoreState()
    held = []
    rows = zip(changes(timeline.session), timeline.correct, timeline.boosted, strict=True)
    for first, correct, bought in rows:
        state = ScoreState() if first else state
        held.append(state.boosts > 0)
        state = scheme.after(state, bool(correct == 1), bool(bought))
    return np.array(held) & np.array(held)[timeline.boosted].all()

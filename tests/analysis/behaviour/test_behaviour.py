import numpy as np
import pandas as pd
import pytest
from scipy import stats

import analysis
from analysis.behaviour.ratings import rated_trials, right_minus_wrong
from analysis.trials.timeline import Timeline
from rdm_task.common.errors import UserError

CUED = pd.DataFrame(
    {
        "participant": "a",
        "cue": ["fast", "fast", "slow", "slow", "slow", None],
        "coherence": [0.1, 0.1, 0.1, 0.4, 0.4, 0.4],
        "correct": [1, 0, 1, 1, np.nan, 0],
        "rt_s": [0.4, 0.6, 1.0, 0.8, np.nan, 0.3],
    }
)


def test_a_split_counts_each_answer_once_even_where_its_column_is_empty():
    assert analysis.by_coherence(CUED, by=["cue"]).to_numpy().tolist() == [
        ["fast", 0.1, 2, 0.5, 0.5],
        ["slow", 0.1, 1, 1.0, 1.0],
        ["slow", 0.4, 1, 1.0, 0.8],
        ["(none)", 0.4, 1, 0.0, 0.3],
    ]


def test_data_with_no_coherence_is_one_level():
    table = analysis.by_coherence(CUED.drop(columns="coherence"))
    assert table.to_dict("records") == [{"n": 5, "accuracy": 0.6, "mean_rt_s": pytest.approx(0.62)}]


def test_a_mistyped_split_is_refused_with_the_likely_column():
    with pytest.raises(UserError, match="Did you mean 'cue'"):
        analysis.by_coherence(CUED, by=["Cue"])


def rated(rating_of):
    """Twelve people who are 60% right on hard trials, and 95% right on easy ones."""
    rng = np.random.default_rng(3)
    coherence = np.tile([0.1, 0.4], 12 * 100)
    correct = rng.random(len(coherence)) < np.where(coherence > 0.2, 0.95, 0.6)
    columns = {"coherence": coherence, "correct": correct.astype(int), "rt_s": 1.0}
    trials = pd.DataFrame(columns).assign(participant=np.repeat(list("abcdefghijkl"), 200))
    trials["confidence"] = rating_of(trials) + rng.normal(0, 0.3, len(trials))
    return rated_trials(Timeline.of(trials), "confidence")


def test_ratings_that_follow_only_difficulty_do_not_pass_for_insight():
    trials = rated(lambda t: 10 * t["coherence"])
    assert trials.groupby("correct")["rating"].mean().diff().iloc[-1] > 1
    assert right_minus_wrong(trials).value == pytest.approx(0, abs=0.05)


def test_the_gap_in_ratings_is_recovered():
    gap = right_minus_wrong(rated(lambda t: 10 * t["coherence"] + 0.7 * t["correct"]))
    assert gap.value == pytest.approx(0.7, abs=0.05)
    assert gap.p == pytest.approx(2 * stats.t.sf(gap.t, 11))

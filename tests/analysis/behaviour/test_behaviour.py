import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import analysis
from analysis.behaviour.statistics import binomial_p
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


def people(rng, n_people, n_trials):
    """They differ far more than their trials do. On average they are 80% right, in 1 s."""
    accuracy = np.repeat(rng.beta(8, 2, n_people), n_trials)
    speed_s = np.repeat(rng.normal(0.8, 0.15, n_people), n_trials)
    return pd.DataFrame(
        {
            "participant": np.repeat(np.arange(n_people), n_trials),
            "correct": (rng.random(len(accuracy)) < accuracy).astype(int),
            "rt_s": speed_s + rng.exponential(0.2, len(accuracy)),
        }
    )


def test_the_interval_of_an_rt_is_the_t_interval_of_the_participants_means():
    trials = people(np.random.default_rng(0), 7, 30)
    row = analysis.by_coherence(trials, intervals=True).iloc[0]
    means = trials.groupby("participant")["rt_s"].mean()
    expected = stats.ttest_1samp(means, 0).confidence_interval()
    assert (row["mean_rt_low_s"], row["mean_rt_high_s"]) == pytest.approx(expected)


def test_one_persons_accuracy_has_wilsons_interval():
    trials = people(np.random.default_rng(0), 1, 400)
    row = analysis.by_coherence(trials, intervals=True).iloc[0]
    expected = stats.binomtest(trials["correct"].sum(), 400).proportion_ci(method="wilson")
    assert (row["accuracy_low"], row["accuracy_high"]) == pytest.approx(expected, abs=0.001)


def test_intervals_hold_the_populations_values_in_95_studies_of_100():
    rng = np.random.default_rng(1)
    studies = pd.concat(people(rng, 12, 40).assign(study=number) for number in range(200))
    table = analysis.by_coherence(studies, by=["study"], intervals=True)
    assert 0.91 <= table.eval("accuracy_low < 0.8 < accuracy_high").mean() <= 0.99
    assert 0.91 <= table.eval("mean_rt_low_s < 1 < mean_rt_high_s").mean() <= 0.99


def test_a_split_may_be_called_as_one_of_the_tables_own_columns():
    table = analysis.by_coherence(CUED.rename(columns={"cue": "n"}), by=["n"])
    assert table.groupby("n_level")["n"].sum().to_dict() == {"fast": 2, "slow": 2, "(none)": 1}


@given(st.integers(1, 3000), st.floats(0, 1), st.sampled_from([0, 0.125, 0.375, 0.5, 1]))
def test_the_binomial_test_is_scipys(trials, share, chance):
    successes = round(share * trials)
    expected = stats.binomtest(successes, trials, chance).pvalue
    assert binomial_p(successes, trials, chance) == pytest.approx(expected, rel=1e-8, abs=1e-250)

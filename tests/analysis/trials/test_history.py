import numpy as np
import pandas as pd
import pytest

from analysis import MODELS
from analysis.trials.history import History
from analysis.trials.timeline import Timeline


def history(rt_s, **columns):
    table = pd.DataFrame(
        {"participant": "a", "coherence": 0.1, "correct": 1, "rt_s": rt_s} | columns
    )
    return History(Timeline.of(table), longest_rt_s=20)


def shifts(history, model):
    return history.apply(MODELS[model].shift, history.z).tolist()


def test_the_rules_on_a_worked_example():
    worked = history(np.exp([-1, 1, 1, -1]))
    assert worked.z.tolist() == pytest.approx([-1, 1, 1, -1])
    assert shifts(worked, "hierarchical") == pytest.approx([0, -1, 1, 1])
    assert shifts(worked, "trend") == pytest.approx([0, -1, 2, 0])
    assert shifts(worked, "running") == pytest.approx([0, 0, 1, 0.5**0.5])
    assert shifts(worked, "filter") == pytest.approx([0, -0.5, 0.25, 0.625])


def test_the_running_rule_knows_nothing_of_later_trials():
    assert shifts(history([1, 2, 4, 3, 1]), "running") == pytest.approx(
        shifts(history([1, 2, 4, 3, 15]), "running")
    )


@pytest.mark.parametrize(
    "cause",
    [
        {"after_break": [0, 0, 1, 0]},
        {"trial": [1, 2, 4, 5]},
        {"block": [1, 1, 2, 2]},
        {"block": [1, 1, 2, 2], "trial": [1, 2, 1, 2]},
    ],
)
def test_history_starts_afresh(cause):
    assert shifts(history(np.exp([-1, 1, 1, -1]), **cause), "trend") == pytest.approx([0, -1, 0, 1])


@pytest.mark.parametrize("rt_s", [np.nan, 60])
def test_a_missed_trial_or_a_very_long_one_is_a_break(rt_s):
    assert shifts(history([1 / np.e, rt_s, np.e]), "hierarchical") == pytest.approx([0, -1, 0])


def test_each_session_has_its_own_scale_whatever_the_order_of_the_rows():
    two = history([9, 1, 3, 2], session=[2, 1, 2, 1], trial=[1, 1, 2, 2])
    assert two.z.tolist() == pytest.approx([-1, 1, 1, -1])


def test_a_bought_trial_is_remembered_as_the_mean_rt_at_its_coherence():
    bought = history(
        [1, 3, 9, np.nan, 1], boosted=[0, 0, 0, 1, 0], coherence=[0.1, 0.1, 0.2, 0.1, 0.2]
    )
    assert bought.rt_s[3] == 2
    assert bought.age.tolist() == [0, 1, 2, 3, 4]

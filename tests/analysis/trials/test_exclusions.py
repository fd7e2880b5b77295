import numpy as np
import pandas as pd
import pytest

from analysis import included_trials, participants_table
from rdm_task.common.errors import UserError


def person(name, *runs, **columns):
    """Each run is a coherence, a number of correct answers and a number of errors."""
    rows = [(level, int(n < right)) for level, right, wrong in runs for n in range(right + wrong)]
    table = pd.DataFrame(rows, columns=["coherence", "correct"])
    return table.assign(participant=name, rt_s=1.0, **columns)


def verdicts(*people, least=0.85):
    return participants_table(pd.concat(people), least)["reason"].tolist()


def test_the_criterion_is_met_at_exactly_85_percent_of_the_easiest_level():
    assert verdicts(person("a", (0.1, 0, 9), (0.4, 17, 3)), person("b", (0.4, 16, 4))) == [
        "",
        "80.0% correct at coherence 0.4, under 85%",
    ]


def test_bought_and_missed_trials_are_not_answers():
    answers = person("a", (0.4, 8, 2), boosted=False)
    bought = person("a", (0.4, 20, 0), boosted=True).assign(rt_s=np.nan)
    missed = person("a", (0.4, 0, 5), boosted=False).assign(rt_s=np.nan)
    assert participants_table(pd.concat([answers, bought, missed]))["top_accuracy"].tolist() == [
        0.8
    ]


def test_someone_who_bought_many_of_the_easiest_trials_is_still_judged_on_the_rest():
    answers = person("a", (0.3, 70, 50), (0.4, 7, 0), boosted=False)
    bought = person("a", (0.4, 13, 0), boosted=True).assign(rt_s=np.nan)
    assert verdicts(pd.concat([answers, bought])) == [""]


def test_each_person_has_their_own_easiest_level():
    assert verdicts(person("a", (0.5, 20, 0)), person("b", (0.1, 9, 9), (0.3, 20, 0))) == ["", ""]


def test_one_slip_at_the_start_of_a_staircase_excludes_nobody():
    steps = [(round(0.8 - step / 100, 2), 1, 0) for step in range(1, 60)]
    assert participants_table(person("a", (0.8, 0, 1), *steps))["top_accuracy"].tolist() == [0.95]


def test_one_lucky_easy_trial_saves_nobody():
    assert verdicts(person("a", (0.9, 1, 0), (0.4, 30, 30))) == [
        "50.8% correct at coherence 0.4 and easier, under 85%"
    ]


def test_someone_who_stopped_at_once_cannot_be_judged():
    assert verdicts(person("a", (0.4, 20, 0)), person("b", (0.1, 3, 0)))[1].startswith("too few")


@pytest.mark.parametrize(("columns", "n_trials"), [({}, 20), ({"criterion": 0.85}, 0)])
def test_by_default_the_criterion_is_the_tables_or_none(columns, n_trials):
    assert len(included_trials(person("a", (0.4, 10, 10), **columns))) == n_trials


@pytest.mark.parametrize("least", [85, -1, float("nan")])
def test_a_criterion_that_is_no_share_is_refused(least):
    with pytest.raises(UserError, match="from 0 to 1"):
        verdicts(person("a", (0.4, 1, 0)), least=least)


def test_a_criterion_is_refused_where_no_answer_is_right():
    with pytest.raises(UserError, match="no right answers"):
        verdicts(person("a", (0.4, 5, 0)).assign(correct=np.nan, response="left"))

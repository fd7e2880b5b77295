import numpy as np
import pandas as pd
import pytest
from scipy import stats

import analysis
from analysis import Habits, simulate_trials


def test_the_criterion_is_85_percent_of_answered_trials_at_the_top():
    def person(name, right, wrong, bought=0, coherence=0.4):
        rt_s = [1.0] * (right + wrong) + [np.nan] * bought
        columns = {
            "correct": [1] * right + [0] * wrong + [1] * bought,
            "rt_s": rt_s,
            "boosted": np.isnan(rt_s),
        }
        return pd.DataFrame(columns).assign(participant=name, coherence=coherence)

    trials = pd.concat(
        [
            person("a", 17, 3),
            person("b", 16, 3, 5),
            person("c", 9, 0, coherence=0.1),
            person("a", 0, 9, coherence=0.1),
        ]
    )
    table = analysis.participants_table(trials)
    assert table[["n_trials", "included"]].to_numpy().tolist() == [[29, 1], [24, 0], [9, 0]]
    assert table["reason"].tolist() == [
        "",
        "84.2% correct at coherence 0.4, under 85%",
        "no answer at the highest coherence, 0.4",
    ]
    assert set(analysis.included_trials(trials)["participant"]) == {"a"}
    assert analysis.participants_table(trials, 0)["included"].all()


def test_the_t_tests_match_scipy_on_the_same_rows():
    trials = simulate_trials("experiment2", 12, gamma=0.2)
    trials["down"] = (trials["trial"] - 1) % 8 > 4
    table = analysis.ramp_test(trials)
    assert table["coherence"].tolist() == [0.175, 0.25, 0.325]
    for row in table.itertuples():
        rows = trials[(trials["coherence"] == row.coherence) & ~trials["boosted"]]
        up, down = (side["rt_s"] for _, side in rows.groupby("down"))
        t, p = stats.ttest_ind(down, up)
        assert (row.n_up, row.n_down, row.mean_up_s) == pytest.approx(
            (len(up), len(down), up.mean())
        )
        assert (row.t, row.p_bonferroni) == pytest.approx((t, min(1, 3 * p)))
        means = rows.pivot_table("rt_s", "participant", "down").dropna()
        t, p = stats.ttest_rel(means[True], means[False])
        assert (row.paired_t, row.paired_p_bonferroni) == pytest.approx((t, min(1, 3 * p)))


def test_simulated_participants_differ_and_run_from_about_65_to_95_percent():
    trials = simulate_trials("experiment1", 300)
    accuracy = analysis.by_coherence(trials)["accuracy"]
    assert accuracy.is_monotonic_increasing and accuracy.iloc[[0, -1]].tolist() == pytest.approx(
        [0.65, 0.95], abs=0.04
    )
    assert trials.groupby("participant")["rt_s"].mean().std() > 0.2


def test_chance_comes_from_the_schedule_as_in_the_paper():
    trials = simulate_trials("experiment2", 20, habits=Habits(patient_share=1))
    table, tests = analysis.boosts_table(trials), analysis.boost_tests(trials)
    assert table["chance"].tolist() == [0.125, 0.25, 0.25, 0.25, 0.125]
    assert table["n_boosts"].tolist() == trials.groupby("coherence")["boosted"].sum().tolist()
    assert tests["chance"].tolist() == [0.125, 0.375] and (tests[["p", "held_p"]] < 0.001).all(
        axis=None
    )
    pd.testing.assert_frame_equal(analysis.boost_tests(trials.drop(columns="boosts_held")), tests)


def test_spending_at_once_beats_the_schedules_chance_but_not_the_chance_with_a_full_bar():
    tests = analysis.boost_tests(
        simulate_trials("experiment2", 400, habits=Habits(patient_share=0))
    )
    assert tests["p"].min() < 0.01 and (tests["held_p"] == 1).all()

import pandas as pd
import pytest
from scipy import stats

import analysis
from analysis import Habits, simulate_trials
from analysis.effort.ramps import has_ramps
from analysis.trials.timeline import Timeline


def test_the_t_tests_match_scipy_on_the_same_rows():
    trials = simulate_trials("experiment2", 12, gamma=0.2)
    trials["down"] = (trials["trial"] - 1) % 8 > 4
    table = analysis.ramp_test(trials)
    assert table["coherence"].tolist() == [0.175, 0.25, 0.325]
    for row in table.itertuples():
        rows = trials[(trials["coherence"] == row.coherence) & ~trials["boosted"]]
        up, down = (side["rt_s"] for _, side in rows.groupby("down"))
        assert (row.n_up, row.n_down) == (len(up), len(down))
        assert row.mean_up_s == pytest.approx(up.mean())
        t, p = stats.ttest_ind(down, up)
        assert (row.t, row.p_bonferroni) == pytest.approx((t, min(1, 3 * p)))
        means = rows.pivot_table("rt_s", "participant", "down").dropna()
        t, p = stats.ttest_rel(means[True], means[False])
        assert (row.paired_t, row.paired_p_bonferroni) == pytest.approx((t, min(1, 3 * p)))


@pytest.mark.parametrize(
    ("design", "expected"),
    [
        ("experiment1", True),
        ("long-ramp", True),
        ("staircase-ramp", True),
        ("random-control", False),
        ("speed-accuracy", False),
    ],
)
def test_only_a_ramp_has_ramps(design, expected):
    assert has_ramps(Timeline.of(simulate_trials(design, 2))) == expected


def test_a_staircases_trials_stay_out_and_own_levels_pool():
    table = analysis.ramp_test(simulate_trials("staircase-ramp", 3))
    assert table["n_up"].tolist() == [3 * 20] * 3
    assert table["n_down"].tolist() == [3 * 20] * 3


def test_chance_for_boosts_comes_from_the_schedule_as_in_the_paper():
    trials = simulate_trials("experiment2", 20, habits=Habits(patient_share=1))
    table, tests = analysis.boosts_table(trials), analysis.boost_tests(trials)
    assert table["chance"].tolist() == [0.125, 0.25, 0.25, 0.25, 0.125]
    assert table["n_boosts"].tolist() == trials.groupby("coherence")["boosted"].sum().tolist()
    assert tests["chance"].tolist() == [0.125, 0.375]
    assert (tests[["p", "held_p"]] < 0.001).all(axis=None)
    pd.testing.assert_frame_equal(analysis.boost_tests(trials.drop(columns="boosts_held")), tests)


def test_spending_at_once_beats_the_schedules_chance_but_not_the_chance_with_a_full_bar():
    trials = simulate_trials("experiment2", 400, habits=Habits(patient_share=0))
    tests = analysis.boost_tests(trials)
    assert tests["p"].min() < 0.01
    assert (tests["held_p"] == 1).all()

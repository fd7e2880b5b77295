import numpy as np
import pandas as pd
import pytest

from analysis.trials.timeline import Timeline


def line_of(pool_conditions=False, **columns):
    table = pd.DataFrame({"participant": "a", "correct": 1, "rt_s": 1.0} | columns)
    return Timeline.of(table, pool_conditions)


def test_the_table_is_aligned_with_the_arrays():
    line = line_of(
        participant=list("baba"), trial=[2, 2, 1, 1], cue=list("wxyz"), practice=[0, 0, 1, 0]
    )
    assert line.table["cue"].tolist() == ["z", "x", "w"]
    assert line.of_people(np.array([False, True])).table["cue"].tolist() == ["w"]


def test_a_row_that_is_left_out_breaks_the_run():
    line = line_of(trial=[1, 2, 3, 4]).of_rows(np.array([True, False, True, True]))
    assert line.follows.tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("columns", "known"),
    [
        ({"trial": [1, 2]}, (True, False)),
        ({"cue": [1, 2]}, (True, True)),
        ({"trial": [1, 2], "ordered": False}, (False, False)),
    ],
)
def test_it_says_whether_the_order_is_known(columns, known):
    line = line_of(**columns)
    assert (line.ordered, line.order_assumed) == known


def test_named_levels_keep_their_ranks_in_a_subset():
    line = line_of(difficulty=["mid", "easy", "hard", "mid"], correct=[1, 1, 0, 0])
    assert line.coherence.tolist() == [2, 3, 1, 2]
    assert line.of_rows(line.coherence > 1).difficulty.labels.tolist() == ["mid", "easy"]


def test_peoples_own_coherences_pool_by_level():
    line = line_of(
        participant=list("aaabbb"),
        level=[np.nan, 1, 2] * 2,
        coherence=[0.9, 0.1, 0.3, 0.9, 0.2, 0.5],
    )
    assert line.on_levels().coherence.tolist() == [0.15, 0.4, 0.15, 0.4]


def test_a_column_called_level_that_means_something_else_pools_nothing():
    line = line_of(level=[1, 1, 2, 2], coherence=[0.1, 0.2, 0.1, 0.2])
    assert line.on_levels().coherence.tolist() == [0.1, 0.2, 0.1, 0.2]


@pytest.mark.parametrize(("more", "people"), [({}, 1), ({"unique_id": ["a (x)", "a (y)"]}, 2)])
def test_pooled_conditions_keep_their_sessions_and_their_own_people_apart(more, people):
    line = line_of(True, condition=["x", "y"], trial=1, **more)
    assert line.session.tolist() == [0, 1]
    assert len(line.names) == people

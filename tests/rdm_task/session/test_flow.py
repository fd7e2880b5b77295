import json
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from rdm_task.data.log import frames_path
from tests.support.desktop import rows_of
from tests.support.scripted import Scripted, new_log, play, resumed


def test_each_trial_is_on_disk_before_the_next_starts(tmp_path):
    log, seen = new_log(tmp_path), []

    class Watching(Scripted):
        def ready(self, trial, standing, can_boost):
            seen.append(len(rows_of(log.path)))
            return super().ready(trial, standing, can_boost)

    play(log, Watching("cec"))
    assert seen == [0, 1, 2, 3]
    assert json.loads(frames_path(log.path).read_text().splitlines()[2]) == {
        "trial": 3,
        "intervals_ms": [16.67],
    }


def test_a_void_trial_is_shown_again_with_new_dots_and_flagged(tmp_path):
    stage = play(log := new_log(tmp_path), "c" + "v" * 12 + "cc")
    rows = rows_of(log.path)
    assert [(row["trial"], row["after_break"]) for row in rows] == [
        ("1", "0"),
        ("2", "1"),
        ("3", "0"),
    ]
    attempts = stage.trials[1:-1]
    assert len({path.seed for path in attempts}) == 13
    assert {path.direction for path in attempts} == {"left", "right"}
    assert {path.coherence for path in attempts} == {0.175}


def test_directions_are_even_and_do_not_repeat_in_a_pattern(tmp_path):
    play(log := new_log(tmp_path), "c" * 161)
    sides = [row["direction"] for row in rows_of(log.path)]
    assert 60 < sides.count("left") < 101
    assert 60 < sum(a == b for a, b in pairwise(sides)) < 101


def test_practice_is_unscored_and_breaks_are_flagged(tmp_path, design):
    condition = design("practice: {trials: 2}\nblocks: {trials: 2}\ntiming: {deadline_s: 2}")
    stage = play(log := new_log(tmp_path, condition), "ccctc")
    names = ("practice", "block", "after_break", "score", "timed_out")
    assert ["".join(row[name] for name in names) for row in rows_of(log.path)] == [
        "10000",
        "10000",
        "011100",
        "010101",
        "021200",
    ]
    text = condition.text
    assert stage.pages == [
        *text.instructions,
        text.streak_rules,
        text.practice_start,
        text.practice_end,
        text.rest,
    ]


@given(st.text("ce", min_size=2, max_size=25), st.data())
def test_a_resumed_session_goes_on_as_if_it_had_not_stopped(tmp_path_factory, script, data):
    folder, cut = tmp_path_factory.mktemp("resume"), data.draw(st.integers(0, len(script) - 1))
    name = data.draw(st.sampled_from(["experiment1", "experiment2", "pilot"]))
    play(whole := new_log(folder, name, "1"), script)
    play(parted := new_log(folder, name, "2"), script[:cut])
    play(resumed(parted.path), script[cut:])
    for number, (one, other) in enumerate(
        zip(rows_of(whole.path), rows_of(parted.path), strict=True)
    ):
        assert all(one[column] == other[column] for column in ("coherence", "score", "boosts_held"))
        assert (one["seed"] != other["seed"]) == (other["after_break"] == "1") == (number == cut)

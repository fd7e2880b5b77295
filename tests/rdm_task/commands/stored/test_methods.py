import re

import pytest

from rdm_task.data.sidecar import Start
from rdm_task.design import bundled_conditions, load_condition
from rdm_task.rig.settings import Finding, Rig
from rdm_task.study.methods.procedure import procedure
from tests.support.stored import store, write_study

SCREEN = {
    "rig": Rig(width_cm=52, distance_cm=60, refresh_hz=60),
    "screen_px": (1920, 1080),
    "refresh_hz": 59.95,
    "keyboard_backend": "ptb",
}


@pytest.fixture
def said(task, tmp_path):
    fields = "participant_fields: [{name: hand, choices: [left, right]}, town]"
    write_study(tmp_path, fields, "[experiment1]")
    fault = Finding(status="fault", check="Dropped frames", detail="")
    troubled = {"findings": [fault], "override": "Zelda had to leave", "resumes": [Start(**SCREEN)]}
    store(tmp_path, "Anna1", details={"age": 20, "hand": "left", "town": "Ordon"}, **SCREEN)
    store(tmp_path, "Anna2", details={"age": 24, "hand": "right"}, **SCREEN, **troubled)
    store(tmp_path, "Anna3", details={"age": 31}, accuracy=0.5, **SCREEN | {"refresh_hz": 144})
    task("note", store(tmp_path, "Anna4", details={"age": 99}, **SCREEN), "--withdraw")
    return task("methods", tmp_path)[1]


@pytest.mark.parametrize(
    "sentence",
    [
        "4 people took part. The data of 1 was withdrawn",
        "Age: mean 25, SD 5.57, range 20 to 31.",
        "Hand: 1 left and 1 right; not given by 1.",
        "85% correct on a person's easiest trials; 1 of 3 finished below it.",
        "52 cm wide, at a measured 60 Hz) was viewed from 60 cm (2 sessions).",
        "at a measured 144 Hz) was viewed from 60 cm (1 session).",
        "1 was interrupted and resumed.",
        "1 was run in spite of a failed check of the rig (dropped frames).",
        "0 of 6,000 frames of dots were dropped, in 0 of 120 trials.",
    ],
)
def test_it_tells_what_was_really_run(said, sentence):
    assert sentence in said


def test_it_has_no_id_no_free_text_and_nothing_of_the_withdrawn(said):
    assert re.findall(r"Anna|Zelda|Ordon|\b99\b", said) == []


def test_a_design_that_changed_under_one_name_is_described_twice(task, tmp_path, design):
    store(tmp_path, "P1", condition=design())
    store(tmp_path, "P2", condition=design("dots: {count: 50}"))
    counts = re.findall(r"design (\d); 1 session.*?(\d+) dots", task("methods", tmp_path)[1])
    assert counts == [("1", "200"), ("2", "50")]


def test_simulated_sessions_are_called_so_and_have_no_apparatus(task, tmp_path):
    store(tmp_path, "P1", simulation={"model": "simple"})
    said = task("methods", tmp_path)[1]
    assert said.startswith("SIMULATED DATA")
    assert "Apparatus" not in said


def test_without_a_sidecar_nothing_is_made_up(task, tmp_path):
    store(tmp_path, "P1").with_suffix(".json").unlink()
    assert task("methods", tmp_path)[0] == 1


@pytest.mark.parametrize("name", bundled_conditions())
def test_every_bundled_design_has_words_for_all_of_its_trials(name):
    assert re.findall(r"None|[{\[]|On some trials", " ".join(procedure(load_condition(name)))) == []


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("experiment1", "had 161 trials. Coherence rose and fell stepwise through 0.1, 0.175,"),
        ("prior-cue", "Where cue was right, 80% of trials moved right"),
        ("shadlen", "(16.7 dots/deg²/s)"),
        ("staircase-ramp", "to find 65% and 95% correct"),
    ],
)
def test_a_designs_own_feature_is_told(name, sentence):
    assert sentence in " ".join(procedure(load_condition(name)))


def test_what_a_part_or_a_row_changes_is_said_of_it_alone(design):
    rows = "{kind: explicit, coherences: [0.1, 0.2], columns: {speed_deg_s: [2, 7]}}"
    parts = f"parts: [{{timing: {{deadline_s: 2}}}}, {{schedule: {rows}}}]"
    said = " ".join(procedure(design(f"dots: {{axis_deg: 90}}\n{parts}")))
    assert "the deadline was 2 s. Part 2 had 2 trials." in said
    assert "On some trials, signal dots moved down or up at a mean of 7°/s." in said


@pytest.mark.parametrize(
    ("setting", "ending"),
    [
        (
            "parts: [{trials: 8}, {trials: 9}]\nrounds: 3",
            "0.4. Parts 1 to 2 were run 3 times in all.",
        ),
        ("repeat_share: 0.8", "repeated with a probability of 0.8."),
        ("timing: {dots_after_s: 0.3}", "The dots then went on for 0.3 s."),
        ("rating: {name: certainty}\ntiming: {interval_s: 1}", "blank of 1 s, certainty was rated"),
    ],
)
def test_a_rarer_setting_is_told_once(design, setting, ending):
    assert " ".join(procedure(design(setting))).count(ending) == 1

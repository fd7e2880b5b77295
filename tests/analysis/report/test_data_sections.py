"""Who was counted and what they did, as the report says it."""

import re

import pytest

from analysis import simulate_sessions
from rdm_task.cli import main as task
from tests.support.desktop import rows_of
from tests.support.scripted import new_log, play

pytestmark = pytest.mark.usefixtures("blank_figures")

BEHAVIOUR = ("--only", "behaviour")


def test_conditions_stay_apart_and_irregular_sessions_are_named(data, report_on):
    play(new_log(data, "experiment1", "early"), "c" * 40)
    play(new_log(data, "experiment2", "forced", override="no time"), "c" * 161)
    report = report_on(data, *BEHAVIOUR)
    counts = report.tables["by_coherence"].groupby("condition")["n"].sum()
    assert counts.to_dict() == {"experiment1": 40, "experiment2": 161}
    assert re.search(r"Unfinished[^\n]*early \(session 1\)", report.said)
    assert re.search(r"fault in the rig[^\n]*forced", report.said)
    assert "no time" not in report.text  # a supervisor's reason stays in the lab
    assert "No boost was spent" in report.text
    for caption in re.findall(r"<figcaption>(.*?)</figcaption>", report.html, re.S):
        assert re.match(r"<strong>experiment[12]\.", caption)


@pytest.mark.real_figures
def test_nothing_that_is_shared_has_a_withdrawn_id_a_path_or_an_unread_file(
    tmp_path, data, command, report_on
):
    play(new_log(data, participant="stays"), "c" * 161)
    play(gone := new_log(data, participant="Zebedee"), "c" * 160 + "e")
    assert command(task, "note", gone.path, "--withdraw")[0] == 0
    (data / "consent-Quixote.csv").write_text("name,signed\nQuixote,yes\n")
    report = report_on(data, *BEHAVIOUR)
    assert "1 participant withdrew" in report.first_screen
    for file in filter(lambda path: path.is_file(), (tmp_path / "out").rglob("*")):
        for secret in ("Zebedee", "Quixote", str(tmp_path)):
            assert secret.encode() not in file.read_bytes(), file


def test_every_trial_and_person_is_counted_once(data, report_on):
    play(new_log(data, "experiment2", "buyer"), "cccb" * 40 + "c")
    play(new_log(data, "experiment2", "guesser"), "e" * 161)
    play(new_log(data, "experiment2", "absent"), "")
    shown = report_on(data, *BEHAVIOUR).first_screen
    assert "1 of 3 participants included, with 161 trials (121 answered, 40 bought)" in shown
    assert "Excluded, with 161 trials" in shown
    assert "absent (stopped before trial 1)" in shown


def test_many_exclusions_are_named_first_and_explained_below(data, report_on):
    for name in "abcd":
        play(new_log(data, "experiment1", name), "e" * 161)
    report = report_on(data, *BEHAVIOUR)
    assert "Excluded, with 644 trials: a, b, c and d." in report.first_screen
    assert report.text.count("0.0% correct at coherence 0.4, under 85%") == 4


def test_both_gaps_in_the_use_of_boosts_are_named(data, report_on):
    simulate_sessions("experiment2", 6, data)
    text = report_on(data, *BEHAVIOUR).text
    assert "With all boosts pooled, as in the figure" in text
    assert "With each participant counting once, as in the test" in text


def test_a_designs_factors_split_the_behaviour_with_no_option(data, report_on):
    files = simulate_sessions("speed-accuracy", 2, data)
    rows = [row for file in files for row in rows_of(file) if row["practice"] == "0"]
    fast = [float(row["rt_s"]) for row in rows if row["emphasis"] == "speed" and row["rt_s"]]
    table = report_on(data, *BEHAVIOUR).tables["by_coherence"].query("emphasis == 'speed'")
    assert table["n"].sum() == len(fast)
    assert table["n"] @ table["mean_rt_s"] == pytest.approx(sum(fast))


@pytest.mark.real_figures
def test_by_condition_puts_conditions_in_one_table_and_one_figure(tmp_path, data, report_on):
    play(new_log(data, "experiment1", "a"), "c" * 161)
    play(new_log(data, "random-control", "b"), "c" * 40)
    table = report_on(data, *BEHAVIOUR, "--by", "condition").tables["by_coherence"]
    assert table.groupby("condition")["n"].sum().tolist() == [161, 40]
    assert len(list(tmp_path.glob("out/figures/*by_coherence.svg"))) == 1


@pytest.mark.real_figures
def test_a_staircase_that_did_not_settle_is_flagged_beside_the_answer(data, design, report_on):
    search = design("parts: [{trials: 30, staircase: {kind: up-down}}]\ncriterion: 0")
    play(new_log(data, search, "steady"), "cce" * 10)
    play(new_log(data, search, "perfect"), "c" * 30)
    report = report_on(data, *BEHAVIOUR)
    settled = report.tables["staircases"].set_index("participant")["settled"]
    assert settled.to_dict() == {"perfect": 0, "steady": 1}
    assert re.search(r"did not settle[^.]*perfect", report.first_screen)


def test_unordered_data_gets_nothing_that_needs_the_order(public_data, report_on):
    report = report_on(public_data / "roitman2002", "--unordered")
    assert not {"adaptation", "ramp_test", "paper_shuffled", "thresholds"} & set(report.tables)
    assert set(report.tables["fits"]["model"]) == {"simple", "extended"}
    for words in ("row order", "shuffled", "quarter", "Figure 1B", "The order of the trials in"):
        assert words not in report.text


def test_only_included_peoples_missed_trials_are_counted(public_data, report_on):
    flags = "--keep block=4..15 --missing -99 --deadline 5 --min-accuracy 0.85"
    report = report_on(public_data / "herregods2023", *BEHAVIOUR, *flags.split())
    assert "14 trials had no answer" in report.text


@pytest.mark.real_figures
def test_a_split_of_real_data_with_no_coherence(public_data, report_on):
    flags = "--column direction=S --column response=R --by E"
    table = report_on(public_data / "forstmann2008", *BEHAVIOUR, *flags.split()).tables
    assert table["by_coherence"][["E", "n", "accuracy", "mean_rt_s"]].round(4).values.tolist() == [
        ["accuracy", 5313, 0.8745, 0.5277],
        ["neutral", 5212, 0.8674, 0.4929],
        ["speed", 5293, 0.7797, 0.4079],
    ]

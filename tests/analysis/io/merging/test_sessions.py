"""Copies count once, withdrawals hold, and people and designs stay apart."""

import re
import shlex

import pandas as pd
import pytest

from analysis import export_data, read_data
from rdm_task.cli import main as task
from rdm_task.storage.revision import annotate, rename
from tests.support.reading import read_with, refusal, sizes
from tests.support.stored import as_format_1, copy_to, save_as_german_excel, store

ONLY_P002 = {("experiment1", "P002", 1): 40}
BOTH = {("experiment1", "P001", 1): 40} | ONLY_P002


@pytest.fixture(params=["format 1", "format 2"])
def session(request, tmp_path):
    """P001's session, in a folder with P002's."""
    paths = [store(tmp_path / "data", who) for who in ("P001", "P002")]
    for path in paths if request.param == "format 1" else []:
        as_format_1(path)
    return paths[0]


def exported(format):
    def make(session):
        data = read_data(session.parent, for_export=True)
        export_data(data, format, session.parent / "export")

    return make


def some_columns(session):
    table = pd.read_csv(session)[["trial", "coherence", "correct", "rt_s"]]
    table.to_csv(session.with_name("for my student.csv"), index=False)


def a_few_rows(session):
    table = pd.read_csv(session)[["participant", "correct", "coherence", "rt_s"]].round(3)
    table.nlargest(8, "rt_s").to_csv(session.with_name("slowest.csv"), index=False)


COPIES = {
    "a backup": lambda path: copy_to(path.parent / "backup", path),
    "a CSV alone": lambda path: copy_to(path.parent / "backup", path, csv_only=True),
    "another name": lambda path: copy_to(path.parent, path, csv_only=True, stem="final (2)"),
    "a spreadsheet's": lambda path: save_as_german_excel(copy_to(path.parent, path, True, "xl")),
    "some columns": some_columns,
    "bids": exported("bids"),
    "xlsx": exported("xlsx"),
    "hssm": exported("hssm"),
}


@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_counts_once(session, kind):
    clean = read_data(session.parent).trials
    COPIES[kind](session)
    pd.testing.assert_frame_equal(read_data(session.parent).trials, clean)


@pytest.mark.parametrize("kind", COPIES)
def test_a_withdrawal_covers_an_earlier_copy(session, kind):
    COPIES[kind](session)
    annotate(session, withdrawn=True)
    assert sizes(read_data(session.parent)) == ONLY_P002


@pytest.mark.parametrize("kind", COPIES)
def test_an_erasure_bars_a_copy_that_turns_up_later(session, command, kind):
    elsewhere = copy_to(session.parent.with_name("elsewhere"), session)
    COPIES[kind](elsewhere)
    elsewhere.unlink()
    elsewhere.with_suffix(".json").unlink()
    command(task, "erase", session, "--yes")
    assert sizes(read_data([session.parent, elsewhere.parent])) == ONLY_P002


@pytest.mark.parametrize(("withdrawn", "left"), [(False, BOTH), (True, ONLY_P002)])
def test_a_few_saved_rows_are_known_by_their_id_and_rts(session, withdrawn, left):
    a_few_rows(session)
    annotate(session, withdrawn=withdrawn)
    assert sizes(read_data(session.parent)) == left


def test_another_labs_file_is_not_merged_into_one_of_our_sessions(session):
    text = "participant,session,condition,coherence,correct,rt\nP001,1,experiment1,0.4,1,9\n"
    session.with_name("other.csv").write_text(text)
    assert "with different trials" in refusal(session.parent)


def test_naming_a_withdrawn_person_in_keep_does_not_share_their_id(session):
    store(session.parent, "P003")
    annotate(session, withdrawn=True)
    data = read_with(session.parent, "--keep participant=P001 --keep participant=P002")
    assert "P001" not in repr(data.account)


@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_counts_under_the_latest_id(session, kind):
    COPIES[kind](session)
    rename(session, "P007")
    assert sizes(read_data(session.parent)) == ONLY_P002 | {("experiment1", "P007", 1): 40}


def test_a_withdrawal_holds_when_only_the_csvs_are_copied(session, tmp_path):
    annotate(session, withdrawn=True)
    for path in session.parent.glob("*.csv"):
        copy_to(tmp_path / "stick", path, csv_only=True)
    assert sizes(read_data(tmp_path / "stick")) == ONLY_P002


def test_a_withdrawal_holds_when_a_shell_names_every_file(session):
    exported("hssm")(session)
    annotate(session, withdrawn=True)
    assert sizes(read_data(session.parent.rglob("[!.]*.csv"))) == ONLY_P002


def test_a_withdrawal_survives_a_spreadsheets_words_for_true(tmp_path):
    annotate(session := store(tmp_path, "P001"), withdrawn=True)
    store(tmp_path, "P002")
    session.with_suffix(".json").unlink()
    pd.read_csv(session).assign(withdrawn="WAHR").to_csv(session, index=False)
    assert sizes(read_data(tmp_path)) == ONLY_P002


def test_a_format_1_withdrawal_holds_when_the_csv_has_been_renamed(tmp_path):
    session = as_format_1(store(tmp_path, "P001"), withdrawn=True)
    store(tmp_path, "P002")
    session.rename(tmp_path / "first.csv")
    assert sizes(read_data(tmp_path)) == ONLY_P002


def test_among_copies_the_latest_decision_wins(session):
    annotate(session, withdrawn=True)
    copy_to(session.parent / "backup", session)
    annotate(session, withdrawn=False)
    assert sizes(read_data(session.parent)) == BOTH


@pytest.mark.parametrize(("whole_person", "counts"), [(False, (80, 0, 1)), (True, (40, 1, 0))])
def test_a_withdrawal_is_of_the_session_or_of_the_person(session, whole_person, counts):
    annotate(store(session.parent, "P001", 2), withdrawn=True, whole_person=whole_person)
    account = read_data(session.parent).account
    assert (account.n_trials, account.n_withdrawn, account.n_withdrawn_sessions) == counts


def test_what_is_shared_has_a_count_and_no_id(session, capsys):
    annotate(session, withdrawn=True)
    data = read_with(session.parent)
    census = data.conditions["experiment1"].census()
    said = capsys.readouterr().out
    assert "1 participant withdrew." in said
    assert census.sentences()[0].startswith("1 of 2 participants included")
    assert "P001" not in f"{said} {data.account} {census} {[file.name for file in data.files]}"


def test_two_computers_p001_in_one_condition_is_refused_until_renamed(session, tmp_path, command):
    copy_to(session.parent, store(tmp_path / "other", "P001"), stem="sub-P001_ses-1 (2)")
    remedy = re.search(r"rdm-task (rename .*) NEW_ID", refusal(session.parent))[1]
    assert command(task, *shlex.split(remedy), "P003")[0] == 0
    assert sizes(read_data(session.parent)) == BOTH | {("experiment1", "P003", 1): 40}


@pytest.mark.parametrize(("number", "people"), [(1, 3), (2, 2)])
def test_p001_in_two_conditions_is_one_person_only_in_different_sessions(session, number, people):
    store(session.parent / "other", "P001", number, "experiment2")
    trials = read_data(session.parent).trials
    assert trials.get("unique_id", trials["participant"]).nunique() == people


def test_details_that_conflict_are_flagged(tmp_path):
    store(tmp_path, "P001", 1, details={"age": 20, "sex": "f"})
    store(tmp_path, "P001", 2, details={"age": 61, "sex": "F"})
    (note,) = read_data(tmp_path).conditions["experiment1"].notes
    assert "P001 differ in age, and" in note


def test_copies_that_disagree_are_refused(session):
    copy = copy_to(session.parent, session, csv_only=True, stem="edited")
    table = pd.read_csv(copy)
    table.loc[5, "rt_s"] = 9
    table.to_csv(copy, index=False)
    assert "with different trials" in refusal(session.parent)


def test_copies_that_disagree_within_one_file_are_refused(session, tmp_path):
    table = pd.read_csv(session)
    edited = table.assign(participant="P009", rt_s=table["rt_s"].mask(table.index == 5, 9))
    pd.concat([table, edited]).to_csv(tmp_path / "merged.csv", index=False)
    assert "twice, with different trials" in refusal(tmp_path / "merged.csv")


def test_ids_that_a_spreadsheet_would_confuse_are_refused(tmp_path):
    store(tmp_path / "a", "007", 1)
    store(tmp_path / "b", "7", 2)
    assert "may be one person" in refusal(tmp_path)


def test_a_backup_made_halfway_adds_nothing(session):
    copy = copy_to(session.parent / "backup", session, csv_only=True)
    copy.write_text("".join(copy.read_text().splitlines(True)[:5]))
    data = read_data(session.parent)
    assert sizes(data) == BOTH
    assert not data.trials["unfinished"].any()


def test_someone_who_stopped_before_the_first_trial_is_counted(session):
    store(session.parent, "P003", trials=0)
    people = read_data(session.parent).conditions["experiment1"].census().people
    assert people.set_index("participant")["n_trials"].to_dict() == {
        "P001": 40,
        "P002": 40,
        "P003": 0,
    }


@pytest.mark.parametrize("change", ["dots: {count: 50}", "schedule: {levels: [0.2, 0.5]}"])
@pytest.mark.parametrize("csv_only", [False, True])
def test_designs_under_one_name_are_apart_unless_pooled(tmp_path, design, change, csv_only):
    for who, text in [("a", ""), ("b", change), ("c", "text: {correct: Good}")]:
        copy_to(tmp_path / "data", store(tmp_path / "run", who, condition=design(text)), csv_only)
    apart = read_with(tmp_path / "data").trials.groupby("condition")["participant"].agg(set)
    assert apart.to_dict() == {"mine (design 1)": {"a", "c"}, "mine (design 2)": {"b"}}
    (note,) = read_with(tmp_path / "data", "--pool-designs").conditions["mine"].notes
    assert "pooled as --pool-designs asks: a (session 1) and c (session 1); b (session 1)" in note


def test_format_1_csvs_alone_are_told_apart_by_their_levels(tmp_path):
    for who, level in [("a", 0.4), ("b", 0.3), ("c", 0.4)]:
        path = copy_to(tmp_path / "data", as_format_1(store(tmp_path, who)), csv_only=True)
        pd.read_csv(path).assign(coherence=level).to_csv(path, index=False)
    apart = read_data(tmp_path / "data").trials.groupby("condition")["participant"].agg(set)
    assert apart.tolist() == [{"a", "c"}, {"b"}]


@pytest.mark.parametrize("csv_only", [False, True])
def test_our_experiments_keep_their_85_percent(session, tmp_path, csv_only):
    poor = store(tmp_path, "P003", accuracy=0.8)
    is_format_1 = "format_version" not in session.read_text()
    copy_to(session.parent, as_format_1(poor) if is_format_1 else poor, csv_only)
    people = read_data(session.parent).conditions["experiment1"].census().people
    assert people["included"].tolist() == [1, 1, 0]


def test_a_designs_own_criterion_holds_without_the_sidecar(tmp_path, design):
    session = store(tmp_path, "a", condition=design("criterion: 0"), accuracy=0.5)
    census = read_data(copy_to(tmp_path / "stick", session, True)).conditions["mine"].census()
    assert len(census.included) == 40


def test_other_labs_files_exclude_nobody_unless_asked(tmp_path):
    (tmp_path / "a.csv").write_text("coh,cor,rt,criterion\n" + "0.4,1,1,0.9\n0.4,0,2,0.9\n" * 10)
    condition = read_data(tmp_path).conditions["data"]
    assert [len(condition.census(least).included) for least in (None, 0.85)] == [20, 0]


@pytest.mark.parametrize("format", ["bids", "xlsx"])
def test_another_labs_files_count_once_beside_their_export(tmp_path, format):
    rows = "".join(f"{who},{n % 2},{500 + 7 * n}\n" for who in ("Zoë", "007") for n in range(9))
    (tmp_path / "theirs.csv").write_text(f"who,ok,rt\n{rows}", encoding="utf-8")
    flags = "--column participant=who --column correct=ok --rt-unit ms"
    export_data(read_with(tmp_path, flags), format, tmp_path / "export")
    assert sizes(read_with(tmp_path, flags)) == {("data", "007", 1): 9, ("data", "Zoë", 1): 9}


def test_two_files_of_one_participant_are_two_sessions_unless_one_is_a_copy(tmp_path):
    (tmp_path / "unnamed").mkdir()
    for name, first_ms in [("day1", 300), ("day2", 700), ("day2 - Copy", 700)]:
        rows = [f"0.1,1,{(first_ms + 37 * n % 25 * 9) / 1000}\n" for n in range(25)]
        (tmp_path / f"{name}.csv").write_text("id,coh,cor,rt\na," + "a,".join(rows))
        (tmp_path / "unnamed" / f"{name}.csv").write_text("coh,cor,rt\n" + "".join(rows))
    assert sizes(read_data(tmp_path.glob("*.csv"))) == {("data", "a", 1): 25, ("data", "a", 2): 25}
    assert set(read_data(tmp_path / "unnamed").trials["participant"]) == {"day1", "day2"}


def test_two_other_files_that_disagree_about_one_session_are_refused(tmp_path):
    for name, rt_s in [("a", 1), ("b", 2)]:
        (tmp_path / f"{name}.csv").write_text(f"id,session,cor,rt\np,1,1,{rt_s}\n")
    assert "both hold session 1 of participant p" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("cues", "names"),
    [
        (("ACCURATE", "FAST"), ["mine (design 1)", "mine (design 2)"]),
        (("FAST", "ACURATE"), ["mine"]),
    ],
)
def test_swapped_cues_make_two_designs_and_a_spelling_does_not(tmp_path, design, cues, names):
    factor = "factors: {emphasis: {speed: {cue: {text: %s}}, accuracy: {cue: {text: %s}}}}"
    store(tmp_path / "data", "a", condition=design(factor % ("FAST", "ACCURATE")))
    store(tmp_path / "data", "b", condition=design(factor % cues))
    assert list(read_data(tmp_path / "data").conditions) == names


def test_two_people_with_one_id_are_not_pooled_under_different_numbers(tmp_path):
    store(tmp_path / "a", "P001", 1, "experiment1")
    store(tmp_path / "b", "P001", 1, "experiment2")
    store(tmp_path / "b", "P001", 2, "experiment1")
    assert "sessions of different people" in refusal(tmp_path)

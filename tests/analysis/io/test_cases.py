"""Files of the kinds that real data sets showed, and those data sets, with their right values."""

import re

import pytest

from analysis import Model, Unsupported, by_coherence, export_data, fit_models
from analysis.behaviour.ratings import RatedCells, rated_trials
from analysis.trials.timeline import Timeline
from tests.support.reading import read_with, refusal, remedies, settled, summary

CLEAN = [20, 0.8, 1.0914, 20, 0.8, 0.8273]
WITH_TIME_OUTS = [13, 0.7692, 0.6998, 18, 0.8333, 0.7429]
RT_ZERO = [20, 0.8, 1.0913, 18, 0.7778, 0.8272]
EARLY_PRESSES = [37, 0.8378, 1.0406, 38, 0.9737, 0.6847]
ERROR_COLUMN = [40, 0.875, 0.9296, 40, 1, 0.7547]


def close(figures):
    return pytest.approx(figures, abs=1.1e-4)


@pytest.mark.parametrize(
    ("name", "flags", "right"),
    [
        ("rt-zero.csv", "--missing 0", RT_ZERO),
        ("errors-minus-one.csv", "", CLEAN),
        ("errors-minus-one.csv", "--missing -1", CLEAN),
        ("timeout-none.csv", "", WITH_TIME_OUTS),
        ("timeout-empty.csv", "", WITH_TIME_OUTS),
        ("no-coherence.csv", "", [40, 0.8, 0.9593]),
        ("signed-direction.csv", "--column direction=stimulus", CLEAN),
        ("numbered-responses.csv", "", CLEAN),
        ("trials.json", "", CLEAN),
        ("utf16.txt", "", CLEAN),
        ("mouse-answers.csv", "--column rt=mouse.time", [90, 0.9222, 1.043]),
        ("mouse-answers.csv", "", [90, 0.9222, 1.043]),
        ("error-column.csv", "", ERROR_COLUMN),
        ("training-flag.csv", "", [34, 0.8824, 0.8422, 26, 0.9231, 0.6822]),
        (
            "coherence-as-direction.csv",
            "--column response=pressed --column direction=coherence",
            [40, 0.875, 0.8877, 40, 0.975, 0.721],
        ),
        ("signed-rt.csv", "", [40, 0.85, 0.9444, 40, 0.95, 0.7148]),
        (
            "two-keyboards.csv",
            "--column response=answer.keys",
            [20, 0.85, 0.7796, 20, 0.95, 0.7603],
        ),
        ("trials.parquet", "", EARLY_PRESSES),
    ],
)
def test_a_file_gives_its_right_figures(cases, name, flags, right):
    assert summary(read_with(cases / name, flags)) == close(right)


@pytest.mark.parametrize(
    ("name", "right"),
    [
        ("rt-zero.csv", RT_ZERO),
        ("stray-key.csv", [20, 0.8, 1.0914, 19, 0.7895, 0.8208]),
        ("trial-restarts.csv", [20, 0.6, 1.0051, 20, 0.95, 0.5922]),
    ],
)
def test_the_remedy_that_is_offered_gives_the_right_figures(cases, name, right):
    (remedy,) = remedies(refusal(cases / name))
    assert summary(read_with(cases / name, remedy)) == close(right)


@pytest.mark.parametrize(
    ("name", "flags", "right"),
    [
        ("error-column.csv", "--column correct=error", ERROR_COLUMN),
        ("swapped-keys.csv", "--right l", [80, 0.875, 0.9518, 80, 1, 0.6731]),
        ("two-sheets.xlsx", "--missing rt=0", [60, 0.9, 0.9748]),
        ("screen-rows.csv", "", [40, 0.9, 0.8919, 40, 1, 0.725]),
        ("clock-times.csv", "--column rt=key_at", [100, 0.83, 0.9327, 100, 1, 0.7191]),
        ("clock-times.csv", "--column rt=key_at --rt-unit ms", [100, 0.83, 0.9327, 100, 1, 0.7191]),
        ("early-presses.csv", "", EARLY_PRESSES),
        ("no-header.txt", "", [40, 0.875, 1.0519, 40, 1, 0.7127]),
        (
            "two-tasks",
            "--column response=picked --column direction=side",
            [40, 0.875, 0.9958, 40, 0.95, 0.6207],
        ),
    ],
)
def test_the_command_that_is_printed_gives_the_right_figures(cases, name, flags, right):
    assert summary(settled(cases / name, flags)) == close(right)


def test_those_whose_keys_were_swapped_are_named(cases):
    message = refusal(cases / "swapped-keys.csv", "--right l")
    assert re.search("m3 .* and m4 .*--swap-keys keymap=2", message)


def test_the_sheet_whose_errors_have_no_rt_stops_the_run(cases):
    flags = "--sheet 'correct only' --missing rt=0"
    assert "all 6 errors count as time-outs" in refusal(cases / "two-sheets.xlsx", flags)


def test_ids_under_an_unknown_name_are_offered_and_can_be_declined(cases):
    path = cases / "unknown-id.csv"
    tables = [read_with(path, remedy).trials for remedy in remedies(refusal(path))]
    assert [table["participant"].nunique() for table in tables] == [3, 1]


def test_a_go_no_go_task_gives_its_right_figures_by_the_printed_command(cases):
    data = settled(cases / "go-no-go.csv")
    table = by_coherence(data.trials, by=["stimulus"])
    assert table["n"].tolist() == [55, 65]
    assert table["accuracy"].tolist() == pytest.approx([0.9091, 0.8923], abs=1e-4)
    assert "(57 answered, 63 withheld)" in data.conditions["data"].census().sentences()[0]
    with pytest.raises(Unsupported, match="go/no-go"):
        fit_models(data.trials, ["simple"])
    assert "--go-no-go cannot apply" in refusal(cases / "late-learner.csv", "--go-no-go")


def test_a_go_no_go_export_reads_back_with_its_withheld_responses(cases, tmp_path):
    data = read_with(cases / "go-no-go.csv", "--go-no-go")
    export_data(data, "xlsx", tmp_path / "out")
    columns = ["correct", "response_withheld", "timed_out"]
    assert read_with(tmp_path / "out").trials[columns].equals(data.trials[columns])


def test_a_late_learner_keeps_the_order_of_the_trials(cases):
    assert read_with(cases / "late-learner.csv").trials["ordered"].all()


def test_a_file_with_no_errors_is_read(cases):
    assert read_with(cases / "errors-removed.csv").trials["correct"].tolist() == [1] * 317


@pytest.mark.parametrize("mark", ["-99", "correct=-99"])
def test_a_rating_has_a_role_and_loses_its_missing_codes(public_data, mark):
    read = read_with if mark == "-99" else settled
    flags = f"--keep block=4..15 --missing {mark} --deadline 5 --column rating=cj"
    timeline = Timeline.of(read(public_data / "herregods2023", flags).trials)
    rated = rated_trials(timeline, "confidence")
    by_coherence = rated.groupby(["person", "band"]).ngroup().to_numpy()
    insight = RatedCells(rated, by_coherence, conditions={}, between=[]).gap
    assert [insight.value, insight.low, insight.high] == pytest.approx([0.59, 0.38, 0.8], abs=0.005)


def test_a_stray_key_is_named(cases):
    assert "row 9, column 'response': 'other'" in refusal(cases / "stray-key.csv")


@pytest.mark.parametrize(
    ("name", "missed"),
    [("timeout-none.csv", 9), ("timeout-empty.csv", 9), ("nan-condition.csv", 2)],
)
def test_time_outs_are_counted(cases, name, missed):
    (condition,) = read_with(cases / name).conditions.values()
    assert condition.census().n_missed == missed


@pytest.mark.parametrize(("name", "people"), [("bids-runs", 2), ("subjects-column.csv", 3)])
def test_participants_are_found(cases, name, people):
    assert read_with(cases / name).trials["participant"].nunique() == people


def test_ids_that_restart_can_take_two_columns(cases):
    as_people, *_ = remedies(refusal(cases / "ids-restart.csv"))
    trials = read_with(cases / "ids-restart.csv", as_people).trials
    assert trials.groupby("participant")["cohort"].first().to_dict() == {
        "old-1": "old",
        "young-1": "young",
    }


def test_each_person_is_judged_at_their_own_top_level(cases):
    census = read_with(cases / "own-levels.csv").conditions["data"].census(0.85)
    assert census.people["included"].tolist() == [1, 1, 1]


def test_right_names_the_upper_bound_among_numbered_responses(cases):
    trials = read_with(cases / "numbered-responses.csv", "--right 2").trials
    fit = fit_models(trials, [Model("simple", bias=True)]).iloc[0]
    estimates = fit[["drift_per_coherence", "bound", "non_decision_s", "start"]].tolist()
    assert estimates == pytest.approx([2.929, 0.858, 0.315, 0.597], abs=2e-3)


def test_a_row_of_data_is_not_taken_for_the_header(cases):
    assert "Its columns are: who, E, S, R, rt." in refusal(cases / "r-row-names.csv")


@pytest.mark.parametrize(
    ("name", "flags", "by", "right"),
    [
        (
            "forstmann2008",
            "--column direction=S --column response=R",
            "E",
            {"accuracy": [5313, 0.8745, 0.5277], "speed": [5293, 0.7797, 0.4079]},
        ),
        (
            "herregods2023",
            "--keep block=4..15 --missing -99 --deadline 5",
            "coherence",
            {0.1: [2858, 0.6337, 1.5051], 0.4: [2873, 0.8667, 1.1237]},
        ),
        ("palmer2005", "", "coherence", {0.032: [564, 0.6809, 0.8308], 0.512: [565, 1, 0.4278]}),
    ],
)
def test_public_data_gives_its_published_figures(public_data, name, flags, by, right):
    groups = read_with(public_data / name, flags).trials.groupby(by)
    figures = groups.agg(n=("rt_s", "count"), accuracy=("correct", "mean"), rt_s=("rt_s", "mean"))
    assert figures.loc[list(right)].to_numpy().ravel().tolist() == close(
        [figure for level in right.values() for figure in level]
    )


@pytest.mark.parametrize(
    ("name", "flags", "people"),
    [
        ("roitman2002", "--unordered", 2),
        ("cavanagh2011", "--column correct=response", 14),
        (
            "trueblood2018",
            "--column participant=group+id --column direction=classification --missing -0.001",
            55,
        ),
    ],
)
def test_public_data_has_its_people(public_data, name, flags, people):
    assert read_with(public_data / name, flags).trials["participant"].nunique() == people


def test_a_task_can_be_read_without_right_answers(public_data):
    flags = "--keep outlier=false --column correct=none --right light"
    trials = read_with(public_data / "ratcliff1998", flags).trials
    counts = trials.groupby(["participant", "instruction"])["response"].count()
    assert counts[["jf", "kr"]].tolist() == [3826, 3909, 3785, 3796]


def test_the_missed_trials_of_excluded_people_are_not_counted_as_fitted(public_data):
    data = read_with(public_data / "herregods2023", "--keep block=4..15 --missing -99")
    assert data.conditions["data"].census(0.85).n_missed == 14

"""Small files in the forms that public data sets take."""

import numpy as np
import pytest

from analysis import ReadOptions, read_data
from analysis.cli import main
from analysis.trials.history import History
from analysis.trials.timeline import Timeline
from rdm_task.common.errors import UserError

THREE_TRIALS = [[0.1, 1, 0.5], [0.2, 0, 1.25], [0.4, 1, 0.75]]

BUILDER = """\
coherence,intro.keys,intro.rt,key_resp.keys,key_resp.corr,key_resp.rt,trials.thisN,text,participant,
,space,3.2,,,,,"Two lines,
and a ""quote\"\"",p1,
0.1,,,['left'],1,[0.5],0,,p1,
0.2,,,"['left', 'right']",0,"[1.25, 1.9]",1,,p1,
0.4,,,right,1,0.75,2,,p1,
"""
JSPSYCH = """\
"rt","trial_type","trial_index","coherence","correct","coherent_direction","response"
"8000","instructions","0","","","","{""a"":1}"
"null","fixation","1","0.1","","","null"
"500","rdk","2","0.1","true","180","a"
"null","fixation","3","0.2","","","null"
"1250","rdk","4","0.2","false","0","a"
"750","rdk","7","0.4","true","0","l"
"""


@pytest.fixture
def read(tmp_path):
    def reading(text, **options):
        (tmp_path / "p1.csv").write_text(text, encoding="utf-8")
        return read_data(tmp_path / "p1.csv", ReadOptions(**options))

    return reading


def ages(data):
    return History(Timeline.of(data.trials)).age.tolist()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Subject,Coh,ACC,RT\np1,0.1,1,0.5\np1,0.2,0,1.25\np1,0.4,1,0.75\n", {}),
        (BUILDER, {}),
        (JSPSYCH, {"rt_unit": "ms"}),
        (
            JSPSYCH,
            {"rt_unit": "ms", "column": {"trial": "trial_index"}, "keep": {"trial_type": "rdk"}},
        ),
        ("# lab 2\n  coh   correct \t rt\n  0.1   1   0.5\n0.2 0\t1.25 \n  .4   1   0.75\n", {}),
        ("coherence;correct;RT (ms)\n10;yes;500\n20;no;1250\n40;yes;750\n", {}),
        ("coh,choice,rt\n-0.1,0,0.5\n-0.2,1,1.25\n0.4,1,0.75\n", {}),
        ("coh,choice,rt\n-10,-1,0.5\n20,-1,1.25\n40,1,0.75\n", {"missing": -1}),
        ("coh,resp,rt\n-0.1,F,0.5\n-0.2,j,1.25\n0.4,j,0.75\n", {"right": "j"}),
        ("coh,direction,response,rt\n0.1,L,left,0.5\n0.2,R,left,1.25\n0.4,R,ArrowRight,0.75\n", {}),
        ("coh,corrAns,resp,rt\n0.1,f,f,0.5\n0.2,j,f,1.25\n0.4,j,j,0.75\n", {}),
        (
            "level,ok,latency,rt\n0.1,1,0.5,9\n0.2,0,1.25,9\n0.4,1,0.75,9\n",
            {"column": {"coherence": "Level", "correct": "ok", "rt": "latency"}},
        ),
        (
            "coh,cor,rt,phase\n0.9,7,x,warm\n0.1,1,0.5,a\n0.2,0,1.25,b\n0.4,1,0.75,a\n",
            {"keep": {"phase": ["A", "b"]}},
        ),
        (
            "coh,cor,rt,day\n0.9,1,2,3\n0.1,1,0.5,4.0\n0.2,0,1.25,5\n0.4,1,0.75,10\n",
            {"keep": {"day": "4..10"}},
        ),
        ("coh,cor,rt\n0.1,1,0.5\ncoh,cor,rt\n0.2,0,1.25\n0.4,1,0.75", {}),
    ],
    ids=lambda value: value[:22] if isinstance(value, str) else "",
)
def test_each_form_gives_the_same_three_trials(read, text, options):
    data = read(text, **options)
    assert data.trials[["coherence", "correct", "rt_s"]].to_numpy().tolist() == THREE_TRIALS
    assert set(data.trials["participant"]) == {"p1"} and ages(data) == [0, 1, 2]
    assert any("order was taken from" in note for note in data.files[0].notes)


@pytest.mark.parametrize(
    ("row", "missing"),
    [
        ("0,,-1", "-1"),
        ("-99,x,5.01", "-99"),
        ("0,timeout,2.0", "TIMEOUT"),
        ("0,,too slow", "too slow"),
        ("0,None,", None),
        ("NA,NA,NA", None),
    ],
)
def test_a_time_out_is_no_answer_and_breaks_the_history(read, row, missing):
    text = f"coh,cor,resp,rt\n0.1,1,f,0.5\n0.2,{row}\n0.2,0,j,1.25\n"
    data = read(text, missing=[missing] if missing else [])
    assert data.trials[["correct", "rt_s"]].isna().to_numpy().tolist() == [
        [False] * 2,
        [True] * 2,
        [False] * 2,
    ]
    assert ages(data) == [0, 1, 0]
    if missing:
        with pytest.raises(UserError, match=f"p1.csv, row 3, column .*--missing {missing.lower()}"):
            read(text)


def test_zero_coherence_has_an_rt_but_no_implied_accuracy(read):
    trials = read("coh,choice,rt\n-0.0,0,1\n0,1,2\n-0.2,0,1\n").trials
    assert trials["rt_s"].tolist() == [1, 2, 1] and trials["correct"].isna().tolist() == [
        True,
        True,
        False,
    ]


def test_counters_that_restart_have_gaps_or_outlast_a_blocks_name(read):
    restarting = read(
        "block,trial,coh,cor,rt\n10,0,0.1,1,3\n9,1,0.1,1,2\n9,0,0.1,1,1\n10,1,0.1,1,4\n10,3,0.1,1,5\n"
    )
    assert restarting.trials["rt_s"].tolist() == [1, 2, 3, 4, 5] and ages(restarting) == [
        0,
        1,
        0,
        1,
        0,
    ]
    named = read("block,trial,coh,cor,rt\nb,1,0.1,1,1\na,2,0.1,1,2\nb,3,0.1,1,3\nb,4,0.1,1,4\n")
    assert named.trials["rt_s"].tolist() == [1, 2, 3, 4] and ages(named) == [0, 0, 0, 1]


def test_a_trial_that_keep_removes_leaves_a_gap(read):
    data = read("coh,cor,rt,ok\n0.1,1,1,1\n0.1,1,2,0\n0.1,1,3,1\n", keep={"ok": "TRUE"})
    assert ages(data) == [0, 0] and data.files[0].dropped == {"not among --keep ok=TRUE": 1}


@pytest.mark.parametrize("by", [1, 2, None])
def test_sorted_rows_keep_no_history(read, by):
    rng = np.random.default_rng(0)
    rows = np.column_stack(
        [rng.choice([0.1, 0.2], 80), rng.random(80) < 0.7, rng.uniform(0.3, 2, 80)]
    )
    rows = rows[rows[:, by].argsort(kind="stable")] if by else rows
    text = "coh,cor,rt\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows)
    assert max(ages(read(text))) == (0 if by else 79)
    assert max(ages(read(text, unordered=True))) == 0


def test_ids_stay_text(read):
    names = ["007", "1e5", "7", "NA"]
    assert (
        read("id,coh,cor,rt\n" + "".join(f"{n},0.1,1,1\n" for n in names))
        .trials["participant"]
        .tolist()
        == names
    )


def test_two_files_of_one_participant_are_two_sessions_unless_one_is_a_copy(tmp_path):
    for name, first_ms in [("day1", 300), ("day2", 700), ("day2 - Copy", 700)]:
        rows = [f"0.1,1,{(first_ms + 37 * n % 25 * 9) / 1000}\n" for n in range(25)]
        (tmp_path / f"{name}.csv").write_text(
            "id,coh,cor,rt\n" + "".join(f"a,{row}" for row in rows)
        )
        (tmp_path / "unnamed").mkdir(exist_ok=True)
        (tmp_path / "unnamed" / f"{name}.csv").write_text("coh,cor,rt\n" + "".join(rows))
    assert read_data(tmp_path.glob("*.csv")).trials.groupby("session").size().to_dict() == {
        1: 25,
        2: 25,
    }
    assert read_data(tmp_path / "unnamed").trials["participant"].nunique() == 2


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("coh,cor,rt\n0.1,1,640\n", {}, "column 'rt'.*milliseconds.*--rt-unit ms"),
        ("coh,cor,rt\n0.1,1,0.64\n", {"rt_unit": "ms"}, "seconds.*--rt-unit s"),
        ("coh;cor;rt\n0,1;1;640\n0,1;1;1.234\n", {"rt_unit": "ms"}, "thousands"),
        ("coh,cor,rt\n0.1,2,1\n", {}, "column 'cor'.*--missing 2"),
        ("coh,cor,rt,trial\n0.1,1,1,1\n0.1,1,2,1\n", {}, "column 'trial'.*--column block=NAME"),
        ("coh,cor,rt,trial\n0.1,1,1,one\n", {}, "not a trial number"),
        ("coh,cor,latency\n0.1,1,1\n", {}, "--column rt=NAME.*coh, cor, latency"),
        ("coh,choice,rt\n0.1,1,1\n", {}, "--column correct=NAME"),
        ("coh,cor,rt,reaction_time\n0.1,1,1,1\n", {}, "any of 'rt', 'reaction_time'"),
        ("coh,cor,rt,RT\n0.1,1,1,1\n", {}, "two columns"),
        ("coh,cor,rt\n0.1,1,1\n", {"keep": {"phase": 1}}, "no column 'phase'"),
        ("coh,cor,rt\n512,1,1\n", {}, "not a coherence"),
        ("coh,cor,rt\n0.1,1,1\n25,1,1\n0.4,1,1\n", {}, "row 3.*above 1"),
        ("id,coh,cor,rt\na,0.1,1,0.6\na,0.1,1,0.7\nb,0.1,1,600\n", {}, "row 4.*one unit"),
        ("id,coh,cor,rt\na,10,1,1\na,20,1,1\nb,0.1,1,1\n", {}, "one scale"),
        ("coh,cor,rt\n" + "0.1,1,0.6\n" * 9 + "0.1,0,999\n" * 3, {}, "row 11.*--missing 999"),
        ("id,coh,cor,rt\n" + "".join(f"{n},0.1,1,1\n" for n in range(40)), {}, "participant=NAME"),
        ("coh,cor,rt\n0,1,1,0,5\n", {}, "5 cells under a header of 3"),
        ('coh,cor,rt\n0.1,1,"1\n0.1,1,1\n', {}, "quotation mark"),
        ("id,coh,cor,rt\na,0.1,1,1\n,0.1,1,1\n", {}, "has no participant"),
        ("coh,choice,rt\n-0.1,1,1\n0.1,2,1\n", {}, "--right VALUE"),
        ("coh,choice,rt\n" + "-0.1,1,1\n0.1,0,1\n" * 9, {}, "reversed"),
    ],
    ids=lambda value: value[:22] if isinstance(value, str) else "",
)
def test_nothing_doubtful_is_guessed(read, text, options, message):
    with pytest.raises(UserError, match=f"p1.csv.*{message}"):
        read(text, **options)


def test_flags_and_a_mapping_file_do_the_same(tmp_path, command):
    (data := tmp_path / "data.csv").write_text(
        "who,level,cor,rt,b\na,10,1,500,1\na,10,-99,900,2\na,10,1,700,2\na,10,0,100,3\n"
    )
    (mapping := tmp_path / "map.yaml").write_text(
        "column: {participant: who, coherence: level}\nkeep: {b: [1, 2]}\nmissing: -99\nrt_unit: ms"
    )
    flags = (
        "--column participant=who --column coherence=level --keep b=1 --keep b=2 --missing "
        "-99 --rt-unit ms"
    )
    for way in (flags.split(), ["--mapping", mapping]):
        assert (
            command(main, "report", data, "--out", tmp_path / "out", "--only", "behaviour", *way)[0]
            == 0
        )
        assert "data,0.1,2,1,0.6," in (tmp_path / "out" / "tables" / "by_coherence.csv").read_text()


def test_an_answer_with_no_coherence_is_reported_and_leaves_a_gap(read):
    data = read("coh,cor,rt\n0.1,1,1\n,1,2\n0.1,1,3\n")
    assert ages(data) == [0, 0] and data.files[0].dropped == {"an answer with no coherence": 1}


@pytest.mark.parametrize(
    ("name", "marks"), [("practice_trials.thisN", ("0", "")), ("Phase", ("Practice", "test"))]
)
def test_rows_that_are_called_practice_stay_out(read, name, marks):
    text = f"coh,cor,rt,{name}\n0.9,1,1,{marks[0]}\n0.1,1,2,{marks[1]}\n"
    assert read(text).trials["coherence"].tolist() == [0.1]
    assert len(read(text, column={"practice": "none"}).trials) == 2

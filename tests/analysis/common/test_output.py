import errno
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from analysis.common.output import csv_bytes, free_name, write_results
from rdm_task.common.errors import UserError
from tests.support.stored import contents

FIRST = {"page.html": b"one", "sub-a/t.csv": b"1", "sub-b/t.csv": b"2"}
SECOND = {"page.html": b"two", "sub-b/t.csv": b"3", "sub-c/t.csv": b"4"}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def visible(folder):
    files = contents(folder).items()
    return {Path(name).as_posix(): content for name, content in files if Path(name).name[0] != "."}


def test_a_second_run_leaves_nothing_of_the_first(tmp_path):
    write_results(tmp_path, "report", FIRST)
    write_results(tmp_path, "report", SECOND)
    assert visible(tmp_path) == SECOND
    assert not (tmp_path / "sub-a").exists()


@pytest.mark.parametrize("was_ours", [False, True])
def test_a_file_of_the_users_is_kept_beside_the_folder_and_they_are_told(out, capsys, was_ours):
    write_results(out, "report", FIRST if was_ours else {})
    for edit in (b"mine", b"mine too"):
        (out / "page.html").write_bytes(edit)
        write_results(out, "report", SECOND)
    assert visible(out) == SECOND
    kept = out.with_name("out-kept")
    assert visible(kept) == {"page.html.kept1": b"mine", "page.html.kept2": b"mine too"}
    assert str(kept / "page.html.kept1") in capsys.readouterr().err


def test_what_an_earlier_release_kept_or_a_killed_run_left_moves_out(out):
    write_results(out, "report", FIRST)
    (out / "sub-gone").mkdir()
    left = {"page.html": b"0", "page.html.kept1": b"1", "sub-gone/t.csv.kept1": b"2"}
    left |= {"sub-a/.draft-t.csv": b"3"}
    for name, content in left.items():
        (out / name).write_bytes(content)
    write_results(out, "report", SECOND)
    assert sorted(path.name for path in out.iterdir() if path.is_dir()) == ["sub-b", "sub-c"]
    assert visible(out) == SECOND
    assert sorted(contents(out.with_name("out-kept")).values()) == sorted(left.values())


def test_nothing_is_kept_in_an_outer_folder_of_results_either(out):
    write_results(out, "report", FIRST)
    write_results(out / "export", "xlsx", {"a": b"1"})
    (out / "export" / "a").write_bytes(b"mine")
    write_results(out / "export", "xlsx", {"a": b"2"})
    assert visible(out.with_name("out-kept")) == {"export/a.kept1": b"mine"}


def test_if_an_edit_cannot_be_kept_nothing_changes_until_it_is_moved(out):
    write_results(out, "report", FIRST)
    (out / "page.html").write_bytes(b"mine")
    out.with_name("out-kept").write_bytes(b"in the way")
    before = contents(out.parent)
    with pytest.raises(UserError, match="Move it out of the folder"):
        write_results(out, "report", SECOND)
    assert contents(out.parent) == before
    (out / "page.html").rename(out.with_name("mine.html"))
    write_results(out, "report", SECOND)
    assert visible(out) == SECOND


def test_other_files_in_the_folder_stay_and_are_named(out, capsys):
    write_results(out, "report", FIRST)
    assert capsys.readouterr().err == ""
    write_results(out, "hssm", {"hssm.csv": b"older"})
    (out / "sub-b" / "mine.txt").write_bytes(b"mine")
    capsys.readouterr()
    write_results(out, "report", SECOND)
    assert visible(out) == SECOND | {"hssm.csv": b"older", "sub-b/mine.txt": b"mine"}
    assert "did not write there: hssm.csv and sub-b/mine.txt." in capsys.readouterr().err


@pytest.mark.parametrize(
    ("step", "failing"),
    [*(("write_bytes", n) for n in range(4)), *(("replace", n) for n in range(9))],
)
def test_a_failure_at_any_step_changes_nothing(out, monkeypatch, step, failing):
    write_results(out, "report", FIRST)
    (out / "page.html").write_bytes(b"mine")
    before, real, calls = contents(out.parent), getattr(Path, step), iter(range(99))

    def fail_once(*arguments):
        if next(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments)

    monkeypatch.setattr(Path, step, fail_once)
    with pytest.raises(OSError, match="No space"):
        write_results(out, "report", SECOND)
    assert contents(out.parent) == before
    assert not (out / "sub-c").exists()
    assert not out.with_name("out-kept").exists()


def test_an_input_is_never_replaced(tmp_path):
    write_results(tmp_path, "report", FIRST)
    with pytest.raises(UserError, match="was read as data"):
        write_results(tmp_path, "report", SECOND, inputs=[tmp_path / "sub-a" / "t.csv"])
    assert visible(tmp_path) == FIRST


def test_a_file_that_may_be_in_use_gets_a_free_name(tmp_path):
    (tmp_path / "a.yaml").write_bytes(b"1")
    names = [free_name(tmp_path / "a.yaml", content).name for content in (b"1", b"2")]
    assert names == ["a.yaml", "a-2.yaml"]


def test_formulas_stay_text_and_negative_numbers_stay_numbers():
    table = pd.DataFrame({"=a": pd.Categorical(["=1+1", "-2+3", "-5"]), "b": [-1, 2, 3]})
    assert csv_bytes(table) == b"'=a,b\n'=1+1,-1\n'-2+3,2\n-5,3\n"


def test_a_large_file_can_write_itself_and_is_then_ours(tmp_path):
    for content in (b"first", b"second"):
        write_results(tmp_path, "report", {"a/b.nc": partial(Path.write_bytes, data=content)})
    assert visible(tmp_path) == {"a/b.nc": b"second"}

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


def visible(folder):
    files = contents(folder).items()
    return {Path(name).as_posix(): content for name, content in files if name[0] != "."}


def test_a_second_run_leaves_nothing_of_the_first(tmp_path):
    write_results(tmp_path, "report", FIRST)
    write_results(tmp_path, "report", SECOND)
    assert visible(tmp_path) == SECOND
    assert not (tmp_path / "sub-a").exists()


@pytest.mark.parametrize("was_ours", [False, True])
def test_a_file_of_the_users_is_kept_and_they_are_told(tmp_path, capsys, was_ours):
    write_results(tmp_path, "report", FIRST if was_ours else {})
    (tmp_path / "page.html").write_bytes(b"mine")
    write_results(tmp_path, "report", SECOND)
    assert visible(tmp_path) == SECOND | {"page.html.kept1": b"mine"}
    assert "page.html.kept1" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("step", "failing"),
    [*(("write_bytes", n) for n in range(3)), *(("replace", n) for n in range(8))],
)
def test_a_failure_at_any_step_changes_nothing(tmp_path, monkeypatch, step, failing):
    write_results(tmp_path, "report", FIRST)
    (tmp_path / "page.html").write_bytes(b"mine")
    before, real, calls = contents(tmp_path), getattr(Path, step), iter(range(99))

    def fail_once(*arguments):
        if next(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments)

    monkeypatch.setattr(Path, step, fail_once)
    with pytest.raises(OSError, match="No space"):
        write_results(tmp_path, "report", SECOND)
    assert contents(tmp_path) == before
    assert not (tmp_path / "sub-c").exists()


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

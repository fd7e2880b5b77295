import errno
from pathlib import Path

import pytest

from rdm_task.common.disk import Changes
from tests.support.stored import contents


@pytest.fixture
def folder(tmp_path):
    for name in "abc":
        (tmp_path / name).write_text(name)
    return tmp_path


def change(folder):
    with Changes() as changes:
        changes.write(folder / "a", b"changed")
        changes.move(folder / "a", folder / "moved")
        changes.remove(folder / "b")
        changes.write(folder / "new", b"new")


def test_changes_are_made_in_order_and_leave_no_draft(folder):
    change(folder)
    assert contents(folder) == {"moved": b"changed", "c": b"c", "new": b"new"}


@pytest.mark.parametrize("failing", range(4))
def test_whichever_step_fails_nothing_changes(folder, monkeypatch, failing):
    real, calls = Path.replace, []

    def replace(self, target):
        calls.append(self)
        if len(calls) == failing + 1:
            raise OSError(errno.EACCES, "Permission denied")
        return real(self, target)

    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(PermissionError) as failure:
        change(folder)
    assert contents(folder) == {"a": b"a", "b": b"b", "c": b"c"}
    assert Path(failure.value.filename).name == ["a", "a", "b", "new"][failing]

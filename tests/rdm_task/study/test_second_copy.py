import pytest

from rdm_task.cli import main
from rdm_task.common import disk
from tests.support.desktop import rows_of
from tests.support.stored import contents, save_as_german_excel, store, write_study


@pytest.fixture
def data(tmp_path):
    return write_study(tmp_path / "data", "second_copy: ../stick", "[experiment1]")


@pytest.fixture
def stick(tmp_path):
    (tmp_path / "stick").mkdir()
    return tmp_path / "stick"


@pytest.fixture
def task(command):
    return lambda *arguments: command(main, *arguments)


@pytest.fixture
def path(data, stick, task):
    """A session that has been copied."""
    path = store(data, "P1")
    path.with_suffix(".frames.jsonl").write_text("{}\n")
    task("backup", data)
    return path


def live_files(folder):
    files = contents(folder).items()
    return {name: held for name, held in files if name[0] in "se" and name[-1] in "vnl"} | {
        "study.yaml": None
    }


def test_sessions_are_copied_whole_and_rehearsals_are_not(task, data, stick, path):
    store(data, "P2", rehearsal=True)
    assert task("backup", data)[0] == 0
    assert contents(stick) == {file.name: file.read_bytes() for file in data.glob("sub-*")}


@pytest.mark.parametrize("away", [False, True])
@pytest.mark.parametrize("action", [["rename", "P7"], ["note", "--withdraw"], ["erase", "--yes"]])
def test_a_correction_reaches_it_now_or_later(task, data, stick, path, action, away):
    before = live_files(stick)
    elsewhere = stick.rename(stick.with_name("unplugged")) if away else stick
    said = task(action[0], path, *action[1:])[1]
    assert ("NOT up to date" in said) == away
    assert stick.exists() != away
    if away:
        assert "1 not there yet" in task("status", data)[1]
        elsewhere.rename(stick)
        task("backup", data)
    assert live_files(stick) == live_files(data) != before
    assert "complete." in task("status", data)[1]


def test_while_it_is_away_status_goes_by_the_last_check(task, data, stick, path):
    stick.rename(stick.with_name("unplugged"))
    store(data, "P2")
    assert task("backup", data)[0] == 1
    assert task("status", data)[1].splitlines()[-2] == "  sub-P2_ses-1.csv"
    assert "1 not there yet" in task("status", data)[1]


def test_a_withdrawal_made_in_the_second_folder_is_not_copied_over(task, data, stick, path):
    task("note", stick / path.name, "--withdraw")
    task("backup", data)
    assert rows_of(path)[0]["withdrawn"] == "1"


def test_two_ids_that_were_swapped_while_it_was_away(task, data, stick, path):
    store(data, "P2")
    task("backup", data)
    elsewhere = stick.rename(stick.with_name("unplugged"))
    for old, new in [("P1", "P9"), ("P2", "P1"), ("P9", "P2")]:
        task("rename", data / f"sub-{old}_ses-1.csv", new)
    elsewhere.rename(stick)
    assert task("backup", data)[0] == 0
    assert live_files(stick) == live_files(data)


def test_a_damaged_copy_is_noticed_and_mended(task, data, stick, path):
    (stick / path.name).write_bytes(b"\0" * 100)
    assert "1 not there yet" in task("status", data)[1]
    task("backup", data)
    assert (stick / path.name).read_bytes() == path.read_bytes()


def test_a_drive_that_garbles_what_it_is_given_is_found_out(task, data, stick, monkeypatch):
    store(data, "P1")
    real = disk._write
    monkeypatch.setattr(disk, "_write", lambda path, held, durable: real(path, held[:-1], durable))
    assert "reads back unlike" in task("backup", data)[1]


@pytest.mark.parametrize(
    "spoil",
    [save_as_german_excel, lambda path: path.write_text("".join(path.open().readlines()[:9]))],
)
def test_damage_in_the_data_folder_never_destroys_the_good_copy(task, data, stick, path, spoil):
    good = path.read_bytes()
    spoil(path)
    task("backup", data)
    assert good in contents(stick).values()


@pytest.mark.parametrize("ending", [b"", b"\xff"], ids=["readable", "damaged"])
def test_another_computers_session_with_the_same_name_is_not_replaced(task, data, stick, ending):
    other = store(stick, "P1")
    other.write_bytes(other.read_bytes() + ending)
    theirs = contents(stick)
    store(data, "P1")
    assert "another session with the same name" in task("backup", data)[1]
    assert contents(stick) == theirs


def test_a_slip_in_the_study_file_does_not_block_a_withdrawal(task, data, path):
    write_study(data, "colour: blue")
    assert "no such setting" in task("note", path, "--withdraw")[1]
    assert rows_of(path)[0]["withdrawn"] == "1"

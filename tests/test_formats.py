"""Files in each released format still open. They are never regenerated."""

import shutil
from pathlib import Path

from analysis import read_trials
from rdm_task.data.sidecar import read_sidecar
from rdm_task.design import load_condition
from tests.support.desktop import rows_of
from tests.support.scripted import play, resumed


def test_format_1_is_analysed_and_resumed(tmp_path):
    shutil.copytree(Path(__file__).parent / "formats" / "1", tmp_path, dirs_exist_ok=True)
    path = tmp_path / "sub-007_ses-1.csv"
    assert read_trials(path)["correct"].tolist() == [1, 1, 1, 1, 0, 1]
    assert read_sidecar(path).condition == load_condition(tmp_path / "experiment2.yaml")
    play(resumed(path), "ccb")
    assert [row["score"] for row in rows_of(path)][-4:] == ["50", "60", "70", "80"]

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from analysis import read_trials
from analysis.cli import main
from tests.support.scripted import new_log, play


@pytest.fixture
def export(tmp_path, command, design):
    (data := tmp_path / "data").mkdir()
    play(new_log(data), "c" * 161)
    play(
        new_log(
            data, design("practice: {trials: 1}\ntiming: {deadline_s: 2}", "experiment2"), "Zoë"
        ),
        "ccccbtec",
    )
    (data / "other.csv").write_text(
        "id,coh,cor,rt\n=1+1,0.1,1,0.5\nZoe,0.1,0,0.7\n参与者,0.2,1,0.9\n", encoding="utf-8"
    )

    def exporting(form):
        assert command(main, "export", data, "--format", form, "--out", tmp_path / "out")[0] == 0
        return tmp_path / "out"

    return exporting


def test_the_official_validator_accepts_the_bids_export(export):
    folder = export("bids")
    validator = Path(sys.executable).with_name("bids-validator-deno")
    result = subprocess.run([validator, folder, "--json"], capture_output=True, text=True)
    issues = json.loads(result.stdout)["issues"]["issues"]
    assert [
        issue for issue in issues if issue["severity"] == "error"
    ] == [] and result.returncode == 0
    people = pd.read_csv(folder / "participants.tsv", sep="\t", dtype=str)
    assert people["participant_id"].is_unique and set(people["original_id"]) == {
        "007",
        "Zoë",
        "Zoe",
        "'=1+1",
        "参与者",
    }
    rows = pd.read_csv(next(folder.glob("sub-*/ses-1/beh/*task-mine_beh.tsv")), sep="\t")
    assert rows["response_time"].isna().tolist() == [step in "bt" for step in "ccccbtec"]


def test_the_workbook_keeps_text_as_text_and_reads_back(export, tmp_path):
    path = export("xlsx") / "trials.xlsx"
    cells = {
        cell.value: cell.data_type for row in openpyxl.load_workbook(path)["trials"] for cell in row
    }
    assert [cells[value] for value in ("007", "=1+1", "450359962737049570", 0.175)] == [
        "s",
        "s",
        "s",
        "n",
    ]
    columns = ["condition", "participant", "trial", "coherence", "correct", "rt_s", "boosted"]
    pd.testing.assert_frame_equal(
        read_trials(path)[columns], read_trials(tmp_path / "data")[columns]
    )


def test_the_hssm_table_has_answered_trials_with_their_history(export):
    table = pd.read_csv(export("hssm") / "hssm.csv", dtype={"participant_id": str})
    assert table.columns[:2].tolist() == ["rt", "response"] and not table.isna().any(axis=None)
    assert table.query("participant_id == 'Zoë'")["response"].tolist() == [1, 1, 1, -1, 1]
    own = table.query("participant_id == '007'")
    z = np.log(own["rt"].to_numpy())
    z = (z - z.mean()) / z.std()
    assert own["history_hierarchical"].tolist() == pytest.approx([0, *z[:-1]])
    assert own["history_trend"].tolist()[2:] == pytest.approx(np.diff(z)[:-1])

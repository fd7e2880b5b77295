"""A BIDS behavioural data set."""

import json
import re
import unicodedata

import pandas as pd

from analysis.common.output import as_text
from analysis.export.columns import DESCRIPTIONS, exported
from analysis.reading.dataset import Dataset
from rdm_task import __version__

BIDS_VERSION = "1.10.0"
_IN_FILE_NAME = ["condition", "participant", "session"]


def bids_files(data: Dataset) -> dict[str, bytes]:
    trials = exported(data.trials)
    task, subject, session = (_labels(trials[name]) for name in _IN_FILE_NAME)
    columns = trials.drop(columns=_IN_FILE_NAME).rename(columns={"rt_s": "response_time"})
    described = {
        name: {"Description": DESCRIPTIONS["rt_s" if name == "response_time" else name]}
        | ({"Units": "s"} if name.endswith(("_s", "_time")) else {})
        for name in columns
    }
    files = {}
    for (condition, who, number), rows in columns.groupby([trials[name] for name in _IN_FILE_NAME]):
        sub, ses = f"sub-{subject[who]}", f"ses-{session[number]}"
        files[f"{sub}/{ses}/beh/{sub}_{ses}_task-{task[condition]}_beh.tsv"] = _tsv(rows)
    for condition, label in task.items():
        files[f"task-{label}_beh.json"] = _json({"TaskName": condition, **described})

    people = {
        "participant_id": [f"sub-{label}" for label in subject.values()],
        "original_id": list(subject),
    }
    name = "Random-dot motion" + (" (holds simulated data)" if trials["simulated"].any() else "")
    description = {"Name": name, "BIDSVersion": BIDS_VERSION, "DatasetType": "raw"}
    return files | {
        "participants.tsv": _tsv(pd.DataFrame(people)),
        "participants.json": _json({"original_id": {"Description": "The ID before BIDS's rules."}}),
        "dataset_description.json": _json(
            description | {"GeneratedBy": [{"Name": "rdm-task", "Version": __version__}]}
        ),
        "README": (
            f"{name}\n\nParticipants judged whether moving dots drifted left or right. Each file "
            "has a row for each trial, and the task's JSON file describes the columns.\n\nBefore "
            "sharing, add Authors and a License to dataset_description.json.\n"
        ).encode(),
    }


def _labels(names: pd.Series) -> dict[str, str]:
    """BIDS allows only ASCII letters and digits, and two labels may not differ in case alone."""
    labels: dict[str, str] = {}
    taken = set()
    for name in sorted(names.unique(), key=lambda name: (not str(name).isalnum(), name)):
        plain = re.sub(r"[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", str(name)))[:40] or "x"
        label, copy = plain, 1
        while label.lower() in taken:
            copy += 1
            label = f"{plain}v{copy}"
        taken.add(label.lower())
        labels[name] = label
    return labels


def _tsv(table: pd.DataFrame) -> bytes:
    table = as_text(table.replace("", None).replace(r"[\t\r\n]", " ", regex=True))
    return table.to_csv(
        sep="\t", na_rep="n/a", index=False, float_format="%.12g", lineterminator="\n"
    ).encode()


def _json(content: dict) -> bytes:
    return json.dumps(content, indent=2, ensure_ascii=False).encode() + b"\n"

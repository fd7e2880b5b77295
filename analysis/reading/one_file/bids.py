"""What a BIDS data set says about one of its files: whose it is, and that person's details."""

import json
from contextlib import suppress
from pathlib import Path

from analysis.reading.one_file.identities import labels_in_name
from rdm_task.common.sheets import read_sheet

DESCRIPTION = "dataset_description.json"
_DEPTH = 4  # sub-01/ses-1/beh/FILE


class BidsSets:
    """Reads each data set's list of participants once."""

    def __init__(self) -> None:
        self._people: dict[Path, dict[str, dict[str, str]]] = {}

    def about(self, path: Path) -> tuple[dict[str, str], dict[str, str]]:
        """The names that our export had to cut down for BIDS, and the participant's details."""
        labels = labels_in_name(path)
        if "condition" not in labels or not (root := _root_of(path)):
            return {}, {}
        if root not in self._people:
            self._people[root] = _people_of(root)
        details = dict(self._people[root].get(f"sub-{labels['participant']}", {}))
        known = {}
        if original_id := details.pop("original_id", ""):
            known["participant"] = original_id.removeprefix("'")
            with suppress(OSError, ValueError, KeyError, TypeError):
                task = json.loads((root / f"task-{labels['condition']}_beh.json").read_bytes())
                known["condition"] = str(task["TaskName"])
        return known, details

    def describes(self, path: Path) -> bool:
        return path.name == "participants.tsv" and (path.parent / DESCRIPTION).exists()


def _root_of(path: Path) -> Path | None:
    folders = path.resolve().parents[:_DEPTH]
    return next((folder for folder in folders if (folder / DESCRIPTION).exists()), None)


def _people_of(root: Path) -> dict[str, dict[str, str]]:
    if not (root / "participants.tsv").exists():
        return {}
    sheet = read_sheet(root / "participants.tsv", "participant_id".__eq__)
    rows = (
        {column.name: column.cell(row) for column in sheet.columns.values()}
        for row in range(len(sheet.rows))
    )
    return {row.pop("participant_id", ""): row for row in rows}

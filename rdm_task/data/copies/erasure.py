"""What is left of an erased session: enough to bar its copies, and nothing about the person.

The record is a CSV, so that it travels with the sessions' CSVs. Each has a file of its own, so that
merging two folders loses none.
"""

from dataclasses import replace
from pathlib import Path

from rdm_task.common.errors import UserError
from rdm_task.common.sheets import read_sheet
from rdm_task.data.columns import Cell
from rdm_task.data.copies.copy import Copy, Decision
from rdm_task.data.copies.fingerprint import Fingerprint
from rdm_task.data.names import digest
from rdm_task.data.rows import csv_bytes

_PREFIX = "erased-"
_NEEDED = ("erased_id", "session_id", "rt_digits", "opening")


def is_erasure(path: Path) -> bool:
    return path.name.lower().startswith(f"{_PREFIX}s") and path.suffix.lower() == ".csv"


def erasure_file(copy: Copy, decision: Decision) -> tuple[str, bytes]:
    """The name and the content of the record."""
    erased_id, _, _ = copy.who
    cells: dict[str, Cell] = {
        "session_id": copy.session_id,
        "erased_id": erased_id,
        "session": copy.session,
        "condition": copy.condition,
        "rehearsal": copy.rehearsal,
        "simulated": copy.simulated,
        "opening": copy.fingerprint.opening,
        "rt_digits": copy.fingerprint.digits,
        "decided_at": decision.at,
        "withdrawn_person": decision.whole_person,
        "withdrawn": True,
    }
    identity = copy.session_id if copy.session_id.isalnum() else "s" + digest(*cells.values())
    return f"{_PREFIX}{identity}.csv", csv_bytes([cells, cells.values()])


def read_erasure(path: Path) -> Copy:
    sheet = read_sheet(path, _NEEDED.__contains__)
    if len(sheet.rows) != 1 or not all(name in sheet.columns for name in _NEEDED):
        raise UserError(
            f"{path} is named like the record of an erased session, but is damaged or is something "
            "else. Restore it from a backup, or give it another name."
        )
    row = {name: column.cell(0) for name, column in sheet.columns.items()}
    fingerprint = Fingerprint(row["rt_digits"], row["opening"])
    copy = Copy.of_cells(row | {"participant": ""}, fingerprint, n_rows=0)
    return replace(copy, erased_id=row["erased_id"])

"""Read a trial list from a CSV file or a workbook."""

from pathlib import Path

from rdm_task.common.errors import UserError
from rdm_task.common.sheets import number, read_sheet
from rdm_task.common.yaml_document import Place, Problem
from rdm_task.design.fields import MAX_TRIALS
from rdm_task.design.orders import Side, Slot

_NAMES = {"coherence": ("coherence", "coh"), "direction": ("direction", "dir")}
_SIDES: dict[str, Side | None] = {
    "left": "left",
    "right": "right",
    "180": "left",
    "0": "right",
    "": None,
}


def read_trial_file(path: Path) -> tuple[list[Slot], list[Problem]]:
    """The trials in a file, and the rows that are wrong. Other columns are ignored."""
    sheet = read_sheet(path, lambda name: any(name in names for names in _NAMES.values()))
    coherences, directions = (
        next((sheet.columns[name] for name in names if name in sheet.columns), None)
        for names in _NAMES.values()
    )
    if coherences is None:
        raise UserError(f"{path} has no 'coherence' column. Name one so in its header.")
    if sheet.cut_short:
        raise UserError(f"{path} ends in a row with too few cells. Complete it.")
    if not 1 <= len(sheet.rows) <= MAX_TRIALS:
        raise UserError(f"{path} lists {len(sheet.rows):,} trials. List 1 to {MAX_TRIALS:,}.")
    slots, problems = [], []
    for index, row in enumerate(sheet.rows):
        coherence, side = coherences.cell(index), directions.cell(index) if directions else ""
        side = f"{number(side):g}" if number(side) in (0, 180) else side.lower()
        if not 0 <= number(coherence) <= 1:
            message = f"'{coherence}' is not a coherence. Write one from 0 to 1, such as 0.25."
            problems.append(Problem(Place(path, row), message))
        elif side not in _SIDES:
            message = f"'{side}' is not a direction. Write left or right, or leave it empty."
            problems.append(Problem(Place(path, row), message))
        else:
            slots.append((round(number(coherence), 12), _SIDES[side]))
    return slots, problems

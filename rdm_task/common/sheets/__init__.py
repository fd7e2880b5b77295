"""Read a table as people save it: any usual separator, a title above it, a workbook or JSON."""

from rdm_task.common.sheets.column import Column, flag, number, plain_name
from rdm_task.common.sheets.files import SUFFIXES, UNREADABLE_SUFFIXES, read_text
from rdm_task.common.sheets.sheet import Sheet, read_sheet

__all__ = [
    "SUFFIXES",
    "UNREADABLE_SUFFIXES",
    "Column",
    "Sheet",
    "flag",
    "number",
    "plain_name",
    "read_sheet",
    "read_text",
]

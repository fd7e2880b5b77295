"""Records as the text of a session's CSV, and back."""

import csv
import io
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path

from pydantic import TypeAdapter

from rdm_task.common.errors import UserError
from rdm_task.data.record import Record

COLUMNS = [column.name for column in fields(Record)]


def header(*names: str) -> bytes:
    """The first line. Excel needs a byte-order mark to show names that are not ASCII."""
    return _line(COLUMNS).encode("utf-8" if "".join(names).isascii() else "utf-8-sig")


def row(record: Record) -> bytes:
    values = (getattr(record, column) for column in COLUMNS)
    return _line(int(value) if isinstance(value, bool) else value for value in values).encode()


def _line(cells: Iterable[object]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue()


def read_records(path: Path) -> list[Record]:
    """The whole rows of a CSV as the task wrote it; a half-written last line is left out."""
    whole_lines = path.read_bytes().rpartition(b"\n")[0]
    try:
        rows = csv.DictReader(whole_lines.decode("utf-8-sig").splitlines())
        cells = [{name: cell or None for name, cell in row.items()} for row in rows]
        return TypeAdapter(list[Record]).validate_python(cells)
    except (ValueError, csv.Error) as error:
        raise changed_elsewhere(path) from error


def changed_elsewhere(path: Path) -> UserError:
    return UserError(
        f"{path} is not as the task wrote it; a spreadsheet may have saved it. It can still be "
        "analysed. For this command, put the original file back."
    )

"""Text with commas, semicolons, tabs, bars or spaces between its cells."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from rdm_task.common.errors import UserError
from rdm_task.common.sheets import files
from rdm_task.common.sheets.grid import Grid, Header, Wanted, WorthReading, find_header, grid_of

SEPARATORS = ",;\t| "
TOP_SIGNS = 100_000
LONG_BYTES = 200_000
"""From this length, Arrow's parser repays the time that it takes to start."""


def read_delimited(path: Path, wanted: Wanted, worth_reading: WorthReading) -> Grid:
    content = files.read_bytes(path, files.MAX_BYTES)
    if len(content) > LONG_BYTES and (grid := _long_table(path, content, wanted, worth_reading)):
        return grid
    text = files.text_or_none(content)
    top = _legible_top(content) if text is None else text[:TOP_SIGNS]
    separator, header = _separator_and_header(top, wanted)
    if not worth_reading(header.plain_names):
        return Grid(header)
    if text is None:
        raise files.not_text(path)
    files.check_rows(path, text.count("\n"))
    try:
        return _parsed(path, text, separator, header)
    except csv.Error as error:
        raise UserError(
            f"{path} cannot be read as a table ({error}). Look for a stray quotation mark."
        ) from error


def _long_table(
    path: Path, content: bytes, wanted: Wanted, worth_reading: WorthReading
) -> Grid | None:
    """None for anything but a regular table in UTF-8."""
    from rdm_task.common.sheets.long_text import parsed_by_arrow

    first_lines = content[: content.rfind(b"\n", 0, TOP_SIGNS) + 1]
    if b"\0" in content or not (top := files.text_or_none(first_lines)):
        return None
    separator, header = _separator_and_header(top, wanted)
    if not worth_reading(header.plain_names):
        return Grid(header)
    files.check_rows(path, n_lines := content.count(b"\n") + (not content.endswith(b"\n")))
    grid = parsed_by_arrow(content, first_lines, separator, header)
    return grid if grid and len(grid.rows) == n_lines - header.row else None


def _legible_top(content: bytes) -> str:
    """The ASCII of a file that cannot be read, which tells whether it is needed at all."""
    top = content[:TOP_SIGNS].decode("ascii", "ignore")
    return files.with_plain_line_ends(top.replace("\0", ""))


def _separator_and_header(top: str, wanted: Wanted) -> tuple[str, Header]:
    headers = {}
    for separator in SEPARATORS:
        headers[separator] = header = find_header(_split(top, separator), wanted)
        if header.is_certain and separator != " ":
            return separator, header
    # Any sentence splits at its spaces, so there the row below must be as wide.
    below = next(filter(any, islice(_split(top, " "), header.row, None)), [])
    if len(below) - len(header.cells) not in (0, top.startswith('"')):
        del headers[" "]
    return max(headers.items(), key=lambda choice: choice[1].merit)


def _split(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines: Iterable[str] = io.StringIO(text)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _parsed(path: Path, text: str, separator: str, header: Header) -> Grid:
    is_whole = text.endswith("\n")
    body = list(islice(_split(text, separator, strict=is_whole), header.row, None))
    if body and text.startswith('"') and _has_row_names(header, body):
        header = header._replace(cells=["", *header.cells])
    if body and not is_whole and body[-1] and "\n" in body[-1][-1]:
        raise csv.Error("a quoted cell never ends")
    cut_short = bool(body) and not is_whole and any(header.cells[len(body[-1]) :])
    return grid_of(path, header, body[:-1] if cut_short else body, cut_short)


def _has_row_names(header: Header, body: list[list[str]]) -> bool:
    """R's write.table quotes its header, and gives no name to its first column."""
    is_one_wider = all(len(row) == len(header.cells) + 1 and row[-1] for row in body)
    return is_one_wider and len({row[0] for row in body}) == len(body)

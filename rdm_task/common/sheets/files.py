"""Which files can be read, how large they may be, and their text."""

import codecs
from pathlib import Path

from rdm_task.common.errors import UserError

MAX_BYTES = 500_000_000
MAX_ROWS = 5_000_000

WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".json", *WORKBOOK_SUFFIXES)

_MATLAB = (
    "a MATLAB file. In MATLAB, load it and write its trials with writetable(T, 'trials.csv'), "
    "where T is a table, or struct2table or array2table of your data"
)
_R = (
    "an R data file. In R, {} and write its trials with "
    "write.csv(d, 'trials.csv', fileEncoding = 'UTF-8'), where d is the data frame"
)
_UNREADABLE = {
    ".mat": _MATLAB,
    ".rda": _R.format("load() it"),
    ".rdata": _R.format("load() it"),
    ".rds": _R.format("read it with readRDS()"),
    ".sav": "an SPSS file. In SPSS, choose File, Export, CSV Data, with the encoding UTF-8",
    ".psydat": "PsychoPy's own record of a session. Use the CSV file that it saved beside it",
}
UNREADABLE_SUFFIXES = tuple(_UNREADABLE)


def refuse_unreadable(path: Path) -> None:
    if kind := _UNREADABLE.get(path.suffix.lower()):
        raise UserError(f"{path} is {kind}.")


def read_text(path: Path, max_bytes: int) -> str:
    """A user's text file: UTF-8, or UTF-16 with a byte-order mark."""
    text = text_or_none(read_bytes(path, max_bytes))
    if text is None:
        raise not_text(path)
    return text


def read_bytes(path: Path, max_bytes: int) -> bytes:
    check_size(path, path.stat().st_size, max_bytes)
    return path.read_bytes()


def text_or_none(content: bytes) -> str | None:
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        # A power cut can leave zero bytes at the end; anywhere else they mean that it is no text.
        text = content.decode("utf-16" if is_utf16 else "utf-8-sig").rstrip("\0")
    except UnicodeDecodeError:
        return None
    return None if "\0" in text else with_plain_line_ends(text)


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def not_text(path: Path) -> UserError:
    return UserError(
        f"{path} is not UTF-8 text; it may be in a Windows code page. Save it again as UTF-8 "
        "(in Excel: Save As, 'CSV UTF-8'; in Notepad: Save As, Encoding 'UTF-8')."
    )


def check_size(path: Path, size: int, limit: int) -> None:
    if size > limit:
        raise UserError(f"{path} is larger than the limit of {limit / 1e6:g} MB. Split it up.")


def check_rows(path: Path, n_rows: int) -> None:
    if n_rows > MAX_ROWS:
        raise UserError(f"{path} has more than the limit of {MAX_ROWS:,} rows. Split it up.")

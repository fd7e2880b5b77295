"""What one cell means."""

import math
import re
from collections.abc import Callable, Sequence

from rdm_task.common.sheets import number

_BLANK = {"", "na", "n/a", "#n/a", "nan", "null", "none", "undefined", "[]"}
# Excel writes its own language's words for true and false.
_TRUE = {"true", "yes", "t", "y", "correct", "right", "wahr", "vrai", "verdadero", "vero", "waar"}
_FALSE = {
    "false",
    "no",
    "f",
    "n",
    "incorrect",
    "wrong",
    "error",
    "falsch",
    "faux",
    "falso",
    "onwaar",
}
_SIDES = {
    **dict.fromkeys(["left", "l", "arrowleft", "leftarrow", "left_arrow"], -1.0),
    **dict.fromkeys(["right", "r", "arrowright", "rightarrow", "right_arrow"], 1.0),
}
_TIME_OUT = re.compile(r"-9+|-1(\.0)?|tim.*out|miss.*|.*slow|.*late|no.?resp.*")


def bare(cell: str) -> str:
    """In lower case; empty if it says there is nothing; and the first item if it is a list."""
    if cell.startswith("["):
        cell = cell[1:].rstrip("]").split(",")[0].strip(" '\"")
    cell = cell.casefold()
    return "" if cell in _BLANK else cell


def value(cell: str) -> float:
    """A finite number, or NaN."""
    try:
        found = float(cell)
    except ValueError:
        found = number(bare(cell))
    return found if math.isfinite(found) else math.nan


def truth(cell: str) -> float:
    """1, 0, or NaN for anything else."""
    if (word := bare(cell)) in _TRUE or word in _FALSE:
        return float(word in _TRUE)
    return value(cell) if value(cell) in (0, 1) else math.nan


def side(cell: str) -> float:
    """1 for right, -1 for left, 0 for anything else."""
    return _SIDES.get(bare(cell), 0.0)


def looks_like_time_out(cell: str) -> bool:
    return bool(_TIME_OUT.fullmatch(bare(cell)))


def canonical(cell: str) -> float | str:
    """Equal for `4` and `4.0`, and for `TRUE` and `1`."""
    word = bare(cell)
    found = float(word == "true") if word in ("true", "false") else value(cell)
    return word if math.isnan(found) else found


def one_of(wanted: Sequence[str]) -> Callable[[str], bool]:
    """A test for cells that equal one of the values, or lie in a range such as `4..15`."""
    ends = [[number(end) for end in text.split("..")] for text in wanted if text.count("..") == 1]
    values = {canonical(text) for text in wanted}
    return lambda cell: canonical(cell) in values or any(a <= value(cell) <= b for a, b in ends)

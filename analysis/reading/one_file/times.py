"""A file's response times, in seconds."""

import re

import numpy as np

from analysis.reading.one_file.source import Source, is_ours, values
from analysis.reading.one_file.time_outs import FAR_ABOVE
from analysis.trials.table import LONGEST_MEDIAN_RT_S

SHORTEST_MEDIAN_RT_S = 0.02
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def response_times(source: Source, answered: np.ndarray) -> np.ndarray:
    column = source.roles["rt"]
    numbers = np.where(answered, values(column), np.nan)
    source.refuse_time_out("rt", answered & ~(numbers > 0), "'{cell}' is not a response time.")
    if not (rows := answered & source.kept).any():
        return numbers
    _refuse_thousands(source, numbers, rows)
    words = (column.values[place] for place in np.flatnonzero(np.isnan(column.numbers)))
    has_lists = any(cell.startswith("[") and "," in cell for cell in words)
    source.note("Where a trial lists several key presses, the first was taken.", has_lists)
    is_longest = numbers == numbers[rows].max()
    next_longest = numbers[rows & ~is_longest].max(initial=0)
    if is_longest[rows].sum() > 2 and numbers[rows].max() > FAR_ABOVE * next_longest > 0:
        source.refuse_time_out("rt", is_longest, "'{cell}' recurs, far above all other RTs.")
    return _in_seconds(source, numbers, rows)


def _refuse_thousands(source: Source, numbers: np.ndarray, rows: np.ndarray) -> None:
    """`1,234` beside `987` may be a little over one or over a thousand."""
    if (numbers[rows] >= 100).any() and (numbers[rows] % 1).any():
        column = source.roles["rt"]
        is_marked = column.map(_THOUSANDS.fullmatch, bool)
        if (is_marked | (numbers % 1 == 0))[rows].all():
            problem = "'{cell}' may hold a thousands separator. Save the numbers without one."
            source.refuse(column, is_marked & rows, problem)


def _in_seconds(source: Source, numbers: np.ndarray, rows: np.ndarray) -> np.ndarray:
    column = source.roles["rt"]
    name, unit = column.name.lower(), source.options.rt_unit
    # Our own files stay in seconds, beside another lab's in milliseconds.
    is_seconds = (name == "rt_s" or is_ours(source.sheet)) and unit == "ms"
    if is_seconds and np.median(numbers[rows]) <= LONGEST_MEDIAN_RT_S:
        unit = None
    elif unit:
        source.used.add(f"--rt-unit {unit}")
    unit = unit or ("ms" if re.search(r"(\b|_)(ms|msec)\b", name) else None)

    if unit == "ms":
        is_odd = source.per_participant(numbers, "median") / 1000 < SHORTEST_MEDIAN_RT_S
        _refuse_unit(source, is_odd, rows, "seconds", "s")
        source.note("RTs were read as milliseconds.")
        numbers = numbers / 1000
    if numbers[rows].max() > LONGEST_MEDIAN_RT_S:
        is_odd = source.per_participant(numbers, "median") > LONGEST_MEDIAN_RT_S
        if unit == "ms":
            problem = f"RTs such as '{{cell}}' are over {LONGEST_MEDIAN_RT_S} s. Check their unit."
            source.refuse(column, is_odd & rows, problem)
        _refuse_unit(source, is_odd, rows, "milliseconds", "ms")
    return numbers


def _refuse_unit(
    source: Source, is_odd: np.ndarray, rows: np.ndarray, word: str, unit: str
) -> None:
    remedy = f"If they are, use --rt-unit {unit}"
    if not is_odd[rows].all():
        remedy = "Other participants' do not: put all in one unit."
    problem = f"RTs such as '{{cell}}' look like {word}. {remedy}"
    source.refuse(source.roles["rt"], is_odd & rows, problem)

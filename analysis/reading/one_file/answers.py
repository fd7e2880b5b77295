"""A file's responses, directions and accuracy, each worked out from the others where it must be."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from analysis.reading.one_file.levels import Levels
from analysis.reading.one_file.source import Source, is_ours, values
from analysis.reading.options import typed
from analysis.reading.roles import listing
from analysis.trials import cells
from rdm_task.common.errors import UserError
from rdm_task.common.sheets import Column

MOST_CONTRADICTED = 0.05
"""A few can be trials with two key presses. More mean that a column is not what it is taken for."""

Code = float | str


class Outcomes(NamedTuple):
    correct: np.ndarray
    """1, 0, or NaN where there is no right answer."""
    response: np.ndarray
    direction: np.ndarray
    """Both are 1 for right, -1 for left and 0 for unknown."""
    answered: np.ndarray


def outcomes(source: Source, levels: Levels, answered: np.ndarray) -> Outcomes:
    rows = answered & source.kept
    is_stated = "correct" in source.roles
    _refuse_strays(source, rows, only_if_named_so=is_stated and source.options.right is None)
    right, is_assumed = _right_code(source, rows)
    response = _sides(source.roles.get("response"), right, len(rows)) * answered
    shares_codes = _shares_codes(source, rows)
    direction = _directions(source, levels, right if shares_codes else None)
    # Where we had to pick the response that is rightward, only its own codes can be compared.
    is_comparable = not is_assumed or (shares_codes and not levels.sign.any())

    if is_stated:
        correct = _stated_accuracy(source, answered)
        if not is_comparable and direction.any():
            response, is_assumed = np.zeros(len(rows)), False
        _refuse_contradiction(source, correct, response * direction * levels.has_signal * rows)
        has_outcome = ~np.isnan(correct) | ~levels.has_signal | is_ours(source.sheet)
    elif direction[rows].any() or not rows.any():
        if shares_codes:
            direction = _sides(source.roles["direction"], right, len(rows))
        correct = np.where(response * direction == 0, np.nan, response == direction)
        if is_assumed and not shares_codes:
            _check_assumed_coding(source, right, correct[rows & levels.has_signal])
        source.note("Accuracy was worked out from the response and the motion's direction.")
        has_outcome = response != 0
    elif source.options.right is not None and "direction" not in source.roles:
        source.note("No column gives a right answer, so the trials have no accuracy.")
        correct, has_outcome = np.full(len(rows), np.nan), response != 0
    else:
        raise _no_accuracy(source, rows)

    shown = f"{right:g}" if isinstance(right, float) else right
    source.note(f"Response {shown} was taken as rightward; --right names another.", is_assumed)
    answered = answered & has_outcome
    agreement = np.nan_to_num(2 * correct - 1) * answered
    response = np.where(response == 0, direction * agreement, response) * answered
    direction = np.where(direction == 0, response * agreement, direction)
    return Outcomes(np.where(answered, correct, np.nan), response, direction, answered)


def answer_codes(source: Source, rows: np.ndarray) -> list[Code]:
    """The two responses that are answers: the directions' own codes, or else the commonest."""
    counts = _counts(source.roles.get("response"), rows & source.kept)
    directions = _counts(source.roles.get("direction"), source.kept)
    codes = [code for code in counts if not cells.looks_like_time_out(str(code))]
    is_shared = len(directions) == 2 and directions.keys() <= counts.keys()
    return sorted(codes, key=lambda code: (is_shared and code not in directions, -counts[code]))[:2]


def errors_are_minus_one(source: Source, answered: np.ndarray) -> bool:
    return _counts(source.roles["correct"], answered & source.kept).keys() == {1, -1}


def _counts(column: Column | None, rows: np.ndarray) -> Counter[Code]:
    counts: Counter[Code] = Counter()
    if column:
        for place, count in enumerate(np.bincount(column.codes[rows]).tolist()):
            if count and (code := cells.canonical(column.values[place])) != "":
                counts[code] += count
    return counts


def _refuse_strays(source: Source, rows: np.ndarray, only_if_named_so: bool) -> None:
    """Where accuracy is stated, a task may have more keys, so only a word like `timeout` counts."""
    if column := source.roles.get("response"):
        answers = answer_codes(source, rows)

        def is_stray(cell: str) -> bool:
            is_third = cells.canonical(cell) not in ("", *answers) and not cells.side(cell)
            is_named_so = cells.looks_like_time_out(cell) or cells.value(cell) == -1
            return is_third and (is_named_so or not only_if_named_so)

        problem = "'{cell}' is a third kind of response, which cannot be analysed."
        source.refuse_time_out("response", rows & column.map(is_stray, bool), problem)


def _right_code(source: Source, rows: np.ndarray) -> tuple[Code | None, bool]:
    """The response that is rightward, if the responses do not say; and whether we assumed it."""
    codes = _counts(source.roles.get("response"), rows).keys()
    if source.options.right is not None and codes and not is_ours(source.sheet):
        right = cells.canonical(source.options.right)
        if right in codes:
            source.used.add(f"--right {source.options.right}")
        elif len(codes) > 1:
            raise _no_right(source, rows, f"none is '{source.options.right}', which --right names")
        return right, False
    if all(cells.side(str(code)) for code in codes) or len(codes) > 2 or _is_accuracy(source, rows):
        return None, False
    if codes <= {0, 1} or codes <= {-1, 1}:
        return 1.0, True
    codes |= (
        _counts(source.roles["direction"], rows).keys() if _shares_codes(source, rows) else set()
    )
    if len(codes) < 2 and "correct" in source.roles:
        return None, False
    return max(codes, key=lambda code: (isinstance(code, str), code)), True


def _is_accuracy(source: Source, rows: np.ndarray) -> bool:
    """Whether the response column only repeats the accuracy, as for HDDM and HSSM."""
    if "correct" not in source.roles:
        return False
    is_one = [values(source.roles[role])[rows] == 1 for role in ("response", "correct")]
    return bool(np.array_equal(*is_one) and is_one[0].any())


def _shares_codes(source: Source, rows: np.ndarray) -> bool:
    given, wanted = (
        _counts(source.roles.get(role), rows).keys() for role in ("response", "direction")
    )
    return bool(given & wanted) and len(given | wanted) <= 2


def _sides(column: Column | None, right: Code | None, count: int) -> np.ndarray:
    if column is None:
        return np.zeros(count)
    if right is None:
        return column.map(cells.side, float)
    return column.map(lambda cell: {right: 1, "": 0}.get(cells.canonical(cell), -1), float)


def _directions(source: Source, levels: Levels, right: Code | None) -> np.ndarray:
    """`right` is given if the column has the responses' codes."""
    column = source.roles.get("direction")
    if levels.sign.any() or column is None:
        return levels.sign
    if right is None and np.isfinite(column.numbers).any():
        numbers = values(column)
        seen = set(numbers[source.kept & ~np.isnan(numbers)].tolist())
        if seen == {0, 180}:
            return np.nan_to_num(np.sign(90 - numbers))
        if min(seen, default=0) < 0 < max(seen):
            return np.nan_to_num(np.sign(numbers))
    return _sides(column, right, len(source.kept))


def _stated_accuracy(source: Source, answered: np.ndarray) -> np.ndarray:
    column = source.roles["correct"]
    correct = column.map(cells.truth, float)
    if errors_are_minus_one(source, answered):
        source.note(f"-1 in {column.name} was read as an error.")
        correct = np.where(values(column) == -1, 0, correct)
    is_unclear = answered & np.isnan(correct) & source.filled("correct")
    source.refuse_time_out("correct", is_unclear, "'{cell}' is neither right (1) nor wrong (0).")
    return correct


def _refuse_contradiction(source: Source, correct: np.ndarray, agreement: np.ndarray) -> None:
    """`agreement` is 1 where the response and the direction agree, -1 where not, and else 0."""
    is_contradicted = agreement * (2 * correct - 1) < 0
    count, n_compared = is_contradicted.sum(), np.count_nonzero(agreement)
    column = source.roles["correct"]
    if count > MOST_CONTRADICTED * n_compared:
        source.refuse(
            column,
            is_contradicted,
            f"it contradicts the response and the direction, as on {count:,} of {n_compared:,} "
            "trials. Check any --right.\nIf they are right, add --column correct=none\n"
            "If it is right, add --column response=none",
        )
    sentence = f"On a few trials {column.name} contradicts the response and the direction. It won."
    source.note(sentence, count)


def _check_assumed_coding(source: Source, right: Code | None, correct: np.ndarray) -> None:
    """1 is rightward by custom, among 0 and 1 or -1 and 1, unless the answers then look wrong."""
    rows = source.kept & source.filled("rt")
    if right != 1:
        raise _no_right(source, rows, "accuracy has to come from them")
    scored = correct[~np.isnan(correct)]
    if scored.size and (0.5 - scored.mean()) * scored.size**0.5 > 1:
        problem = f"only {scored.mean():.0%} would be correct, so their coding may be reversed"
        raise _no_right(source, rows, problem)


def _no_right(source: Source, rows: np.ndarray, problem: str) -> UserError:
    column = source.roles["response"]
    return UserError(
        f"{source.sheet.path}, column '{column.name}': the responses are "
        f"{', '.join(column.distinct(rows)[:8])}, and {problem}. Name the one that means "
        "rightward (a positive coherence) with --right VALUE."
    )


def _no_accuracy(source: Source, rows: np.ndarray) -> UserError:
    response, sheet = source.roles["response"], source.sheet
    if direction := source.roles.get("direction"):
        given, wanted = (", ".join(column.distinct(rows)[:8]) for column in (response, direction))
        return UserError(
            f"{sheet.path}: the responses ({given}) cannot be compared with the directions "
            f"({wanted}). Code both alike, or name a column of accuracy with --column "
            f"correct=NAME. {listing(sheet)}"
        )
    ways = "Name one with --column correct=NAME, or the right answer with --column direction=NAME."
    if _counts(response, rows).keys() in ({0, 1}, {-1, 1}):
        as_accuracy = typed("--column", "correct", response.name)
        ways += f"\nIf a response of 1 means correct, add {as_accuracy}"
    return UserError(
        f"{sheet.path} has no column for 'correct'. {ways}\nIf the task has no right answers, name "
        f"the upper bound's response with --right VALUE.\n{listing(sheet)}"
    )

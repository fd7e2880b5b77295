"""A file's coherences, RTs, responses and accuracy."""

import re

import numpy as np

from analysis.trials import cells
from analysis.reading.roles import missing_role
from analysis.reading.source import Source
from rdm_task.common.errors import UserError

PLAUSIBLE_MEDIAN_S = (0.02, 30)


def signed_coherences(source: Source) -> np.ndarray:
    column = source.roles["coherence"]
    values = column.map(cells.value, float)
    source.refuse(
        column,
        ~(np.abs(values) <= 100),
        "'{cell}' is not a coherence, as a share or in percent. Leave such rows out with --keep, "
        "or name another column with --column coherence=NAME.",
    )
    plain = ~source.where("coherence", lambda cell: cell.endswith("%"))
    named, large = re.search(r"%|percent|pct", column.name.lower()), np.abs(values) > 1
    if not named and large[source.kept].any():
        shares = source.per_participant(np.where(values == 0, np.nan, large), "mean")
        if (shares[source.kept] < 0.5).any():
            remedy = "Put all on one scale or, if all are percentages, put % in the column's name."
            source.refuse(
                column, large, f"'{{cell}}' is above 1, and many others are not. {remedy}"
            )
    if named or large[source.kept].any():
        values = np.where(plain, values / 100, values)
        source.note("Coherence was read as a percentage.", plain[source.kept].any())
    return values.round(10)


def time_outs(source: Source, boosted: np.ndarray) -> np.ndarray:
    """The rows that were shown but have no answer."""
    flagged = np.zeros(len(boosted), bool)
    if source.options.missing:
        is_missing = cells.one_of(source.options.missing)
        flagged = source.where("rt", is_missing) | source.where("correct", is_missing)
        # --missing -1 must not remove the leftward responses of a file that codes them as -1.
        if _response_codes(source, ~flagged) != {-1, 1}:
            flagged |= source.where("response", is_missing)
    return (flagged | ~source.where("rt", cells.bare)) & ~boosted


def _response_codes(source: Source, rows: np.ndarray) -> set[float | str]:
    column = source.roles.get("response")
    return (
        set(map(cells.canonical, column.distinct(rows & source.kept))) - {""} if column else set()
    )


def response_times(source: Source, answered: np.ndarray) -> np.ndarray:
    column = source.roles["rt"]
    values = np.where(answered, column.map(cells.value, float), np.nan)
    source.refuse(
        column,
        answered & ~(values > 0),
        "'{cell}' is not a response time. If it marks a time-out, add --missing {cell}",
    )
    if not (rows := answered & source.kept).any():
        return values
    source.refuse_thousands(column, values, rows)
    several = any(cell.startswith("[") and "," in cell for cell in column.values)
    source.note("Where a trial lists several key presses, the first was taken.", several)
    longest = values == values[rows].max()
    if (
        longest[rows].sum() > 2
        and values[rows].max() > 3 * values[rows & ~longest].max(initial=0) > 0
    ):
        problem = "'{cell}' recurs, far above all other RTs. If it marks a time-out, add --missing"
        source.refuse(column, longest, problem + " {cell}")
    return _in_seconds(source, values, rows)


def _in_seconds(source: Source, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    column, (least, most) = source.roles["rt"], PLAUSIBLE_MEDIAN_S
    name, medians = column.name.lower(), source.per_participant(values, "median")
    unit = source.options.rt_unit or ("ms" if re.search(r"(\b|_)ms\b", name) else None)
    if name == "rt_s" and medians[rows].max() <= most:  # our own files, beside another lab's in ms
        unit = "s"
    if unit != "s":
        odd, looks = (medians / 1000 < least, "s") if unit else (medians > most, "ms")
        remedy = f"If they are, add --rt-unit {looks}"
        if not odd[rows].all():
            remedy = "Other participants' do not: put all in one unit."
        word = "seconds" if unit else "milliseconds"
        source.refuse(column, odd & rows, f"RTs such as '{{cell}}' look like {word}. {remedy}")
    source.note("RTs were read as milliseconds.", unit == "ms")
    return values / 1000 if unit == "ms" else values


def outcomes(
    source: Source, signed: np.ndarray, answered: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Whether each answer was correct (NaN if it cannot be), its side, and the motion's side."""
    if "response" in source.roles and len(_response_codes(source, answered)) > 2:
        source.refuse(
            source.roles["response"],
            answered & source.where("response", cells.looks_like_time_out),
            "'{cell}' is a third kind of response. If it marks a time-out, add --missing {cell}",
        )
    response, direction = source.sides("response"), _directions(source, signed)
    if "correct" in source.roles:
        column = source.roles["correct"]
        correct = column.map(cells.truth, float)
        source.refuse(
            column,
            answered & np.isnan(correct) & source.where("correct", cells.bare),
            "'{cell}' is neither right (1) nor wrong (0). If it marks a time-out, add "
            "--missing {cell}",
        )
    elif _shares_codes_with_direction(source, answered):
        given, wanted = (
            source.roles[r].map(cells.canonical, object) for r in ("response", "direction")
        )
        correct = np.where(given == "", np.nan, given == wanted)
        source.note("An answer was taken as correct where the response equals the direction.")
    elif direction[source.kept].any():
        response = _coded_responses(source, answered)
        correct = np.where(response * direction == 0, np.nan, response == direction)
        _check_not_reversed(source, correct, np.abs(signed), answered)
    else:
        raise missing_role(source.sheet, "correct")
    agreement = np.nan_to_num(2 * correct - 1)
    response = np.where(response == 0, direction * agreement, response) * answered
    return correct, response, np.where(direction == 0, response * agreement, direction)


def _directions(source: Source, signed: np.ndarray) -> np.ndarray:
    if (signed[source.kept] < 0).any():
        return np.sign(signed)
    column = source.roles.get("direction")
    if column and set(map(cells.canonical, column.distinct(source.kept))) == {0, 180}:
        return np.sign(90 - column.map(cells.value, float))
    return source.sides("direction")


def _shares_codes_with_direction(source: Source, answered: np.ndarray) -> bool:
    if "direction" not in source.roles:
        return False
    directions = source.roles["direction"].distinct(answered & source.kept)
    return set(map(cells.canonical, directions)) == _response_codes(source, answered)


def _coded_responses(source: Source, answered: np.ndarray) -> np.ndarray:
    column, codes = source.roles["response"], _response_codes(source, answered)
    given, right = source.where("response", cells.bare), source.options.right
    if right is None and source.sides("response")[answered & given & source.kept].all():
        source.note("Accuracy was worked out from the response and the motion's direction.")
        return source.sides("response")
    if right is None and (codes <= {0, 1} or codes <= {-1, 1}):
        right = "1"
    if right is None or len(codes - {cells.canonical(right)}) > 1:
        raise UserError(
            f"{source.sheet.path}, column '{column.name}': accuracy has to come from these "
            f"responses: {', '.join(column.distinct(answered & source.kept)[:8])}. Name the one "
            "that means rightward (a positive coherence) with --right VALUE, and any that marks a "
            "time-out with --missing VALUE."
        )
    source.note(f"Accuracy was worked out with response {right} as rightward (positive).")
    return given * np.where(source.where("response", cells.one_of([right])), 1.0, -1.0)


def _check_not_reversed(
    source: Source, correct: np.ndarray, coherence: np.ndarray, answered: np.ndarray
) -> None:
    scored = correct[answered & source.kept & (coherence > 0) & ~np.isnan(correct)]
    if (
        source.options.right is None
        and scored.size
        and (0.5 - scored.mean()) * scored.size**0.5 > 1
    ):
        raise UserError(
            f"{source.sheet.path}, column '{source.roles['response'].name}': only "
            f"{scored.mean():.0%} of the answers would be correct, so the coding may be reversed. "
            "Name the response that goes with a positive coherence with --right VALUE."
        )

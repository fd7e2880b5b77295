"""Look at what came of reading other labs' files, for results that no real study gives."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.io.merging.pieces import Piece
from analysis.io.one_file import responses
from analysis.io.one_file.source import Source, is_foreign
from analysis.io.read_options import ReadOptions
from analysis.io.remedies import Flag, ReadingError, Remedy, raise_any, remedy
from analysis.io.roles import ID_NAME, PERSON_NAME, STRUCTURE_NAME, free_columns
from analysis.trials import entries
from analysis.trials.order import changes
from rdm_task.common.sheets import Column, plain_name
from rdm_task.common.words import abridged, counted, joined

MOST_LEVELS = 12
"""A column with more is no grouping of trials."""
CLEAR_Z = 3.1
"""Standard errors from chance. Someone who guesses is that far under it once in a thousand."""
MANY_PEOPLE = 0.2
"""Two or more under chance are a misreading if they are this share of all."""
FEWEST_ROWS = 10
"""For a level, or a person, to show a pattern."""
FEWEST_CASES = 3
"""Fewer errors or time-outs than this can be anything."""
_LEAST_WITHHELD = 0.05
_LEAST_LOST_ERRORS = 0.02
"""Both are shares of all trials."""
_LOPSIDED = 0.2
"""A level with a smaller share of responses to one side stands for a side, not for a key map."""
_MIRROR_TOLERANCE = 0.15
"""Swapped keys turn an accuracy of p into 1 - p, give or take this much."""
_SCREEN_NAME = re.compile(
    r"fix(ation)?(_?cross)?|pause|break|rest|blank|iti|isi|feedback|instructions?|intro|welcome|"
    r"consent|survey|debrief|goodbye"
)


class PooledTrials:
    """Each array has an entry for each trial. Practice, and the task's own rows, are left out."""

    def __init__(self, pieces: list[Piece]) -> None:
        rows: dict[int, list[np.ndarray]] = {}
        files = {}
        for piece in pieces:
            if not piece.own and is_foreign(piece.file.source.sheet):
                files[id(piece.file)] = piece.file
                rows.setdefault(id(piece.file), []).append(piece.rows[~piece.of("practice")])
        self.files = list(files.values())
        self.rows = [np.sort(np.concatenate(each)) for each in rows.values()]
        """For each file, the places of its trials."""

    def __len__(self) -> int:
        return sum(map(len, self.rows))

    @property
    def source(self) -> Source:
        """The first file's, whose columns a message names."""
        return self.files[0].source

    @property
    def where(self) -> str:
        others = f" and {counted(len(self.files) - 1, 'other file')}" if self.files[1:] else ""
        return f"{self.source.sheet.path}{others}"

    def core(self, name: str) -> np.ndarray:
        files = zip(self.files, self.rows, strict=True)
        return np.concatenate([file.core[name][rows] for file, rows in files])

    @cached_property
    def correct(self) -> np.ndarray:
        """NaN for a trial with no answer, or with no right one."""
        return self.core("correct")

    @cached_property
    def is_missed(self) -> np.ndarray:
        return self.core("timed_out")

    @cached_property
    def stated(self) -> np.ndarray:
        """The accuracy that the files give, which they may do for missed trials too."""
        return entries.truths(self.role("correct"))

    @cached_property
    def people(self) -> Column:
        return self._stacked("participant", [file.labels.participant for file in self.files])

    @cached_property
    def by_person(self) -> pd.DataFrame:
        """The `tally` of those who have a scored answer."""
        people = tally(self.people, self.correct)
        return people[people["n"] > 0]

    @cached_property
    def chance(self) -> float:
        """A task may have more than two answers. A rare response is taken for a slip."""
        given = entries.counts(self.role("response"), ~self.is_missed)
        n_answers = sum(count > given.total() / (2 * MOST_LEVELS) for count in given.values())
        return 1 / max(n_answers, 2)

    def role(self, role: str) -> Column:
        return self._stacked(role, [file.source.roles.get(role) for file in self.files])

    @cached_property
    def groupings(self) -> list[Column]:
        """The columns with a few levels, but for those of the stimulus's side and the answer."""
        return [column for column in self._groupings() if 1 < len(column.values) <= MOST_LEVELS]

    def _groupings(self) -> Iterator[Column]:
        descriptive = ("session", "block", "condition")
        taken = {each.name for role, each in self.source.roles.items() if role not in descriptive}
        for name, first in self.source.sheet.columns.items():
            columns = [file.source.sheet.columns.get(name) for file in self.files]
            is_few = all(column and len(column.values) <= 3 * MOST_LEVELS for column in columns)
            if is_few and first.name not in taken:
                yield self._stacked(first.name, columns)

    def _stacked(self, name: str, columns: list[Column | None]) -> Column:
        """One column from each file, end to end. A file may lack it."""
        of_trials = [
            replace(column, codes=column.codes[rows])
            if column
            else Column.constant("", "", len(rows))
            for column, rows in zip(columns, self.rows, strict=True)
        ]
        return entries.stacked(name, of_trials).of_rows(slice(None))


def tally(groups: Column, correct: np.ndarray) -> pd.DataFrame:
    """For each value: its `n_trials`, the `n` that are scored, and their `n_correct`."""
    size = len(groups.values)
    counts = {
        "n_trials": np.bincount(groups.codes, minlength=size),
        "n": np.bincount(groups.codes[~np.isnan(correct)], minlength=size),
        "n_correct": np.bincount(groups.codes[correct == 1], minlength=size),
    }
    return pd.DataFrame(counts, index=list(groups.values))


class Sign(NamedTuple):
    gist: str
    """It can be shared, so it has no path, and no cell but an ID."""
    details: str = ""
    remedies: tuple[Remedy, ...] = ()
    if_true: str = "If the study really is so"


def check_signs(pooled: PooledTrials, options: ReadOptions) -> list[str]:
    """Stop at signs of a misreading. Returns what is to be said if the run goes on."""
    if not len(pooled):
        return []
    checks = (
        _withheld_answers,
        _rows_that_are_not_trials,
        _unused_id,
        _unnamed_coherence,
        _under_chance,
        _errors_without_rts,
    )
    signs = [sign for check in checks for sign in check(pooled)]
    if not options.as_read:
        raise_any([_as_problem(sign, pooled.where) for sign in signs])
    notes = [f"Read with --as-read, although {sign.gist}." for sign in signs]
    return notes or _odd_people(pooled)


def _as_problem(sign: Sign, where: str) -> ReadingError:
    finding = f"{where}: {sign.gist}. {sign.details}".strip()
    return ReadingError(finding, *sign.remedies, afterword=f"{sign.if_true}, add --as-read")


def _rows_that_are_not_trials(pooled: PooledTrials) -> Iterator[Sign]:
    """Some programs log a fixation or a pause as a row, and score it as an error."""
    for column in pooled.groupings:
        levels = tally(column, pooled.correct)
        is_never_right = levels["n_correct"] == 0
        trials = levels[~is_never_right]
        if trials.empty or not is_never_right.any():
            continue
        is_screen = np.array([bool(_SCREEN_NAME.fullmatch(plain_name(n))) for n in column.values])
        is_word = np.isnan(column.numbers) & (levels.index != "")
        # A column that records the outcome, such as the feedback, has a level with no errors.
        is_outcome = (trials["n"] - trials["n_correct"] < FEWEST_CASES).any()
        is_telling = is_word & (levels["n"] >= FEWEST_ROWS) & (not is_outcome)
        screens = levels[is_never_right & (is_telling | is_screen)]
        if screens.empty:
            continue
        pairs = (f"{column.name}={level}" for level in screens.index)
        yield Sign(
            f"{counted(screens['n_trials'].sum(), 'row')} may not be trials",
            f"No answer is correct where '{column.name}' is {joined(screens.index, 'or')}.",
            (remedy("If those rows are not trials", "--drop", *pairs),),
        )
        return


def _unused_id(pooled: PooledTrials) -> Iterator[Sign]:
    """Several people in one file would be analysed as one."""
    for file, rows in zip(pooled.files, pooled.rows, strict=True):
        source = file.source
        if "participant" in source.named or len(file.labels.participant.distinct(rows)) != 1:
            continue
        is_only_clue = (
            len(pooled.files) == 1 and not file.known and "participant" not in source.roles
        )
        free = [
            column.of_rows(rows)
            for column in free_columns(source.sheet, source.roles)
            if is_only_clue or PERSON_NAME.search(plain_name(column.name))
        ]
        found = [column for column in free if _looks_like_ids(column, is_only_clue)]
        found.sort(key=lambda column: not PERSON_NAME.search(plain_name(column.name)))
        if found:
            name = found[0].name
            as_one = source.roles["participant"].name if "participant" in source.roles else "none"
            yield Sign(
                f"all rows of a file count as one person, and '{name}' looks like a column of IDs",
                f"It has {len(found[0].values):,} values.",
                (
                    remedy("If they are people", "--column", f"participant={name}"),
                    remedy("If the file is one person's", "--column", f"participant={as_one}"),
                ),
            )
            return


def _looks_like_ids(column: Column, is_only_clue: bool) -> bool:
    """By its name; or, where nothing else says whose the rows are, by each value's one long run."""
    name = plain_name(column.name)
    if not 1 < len(column.values) <= len(column.codes) / FEWEST_ROWS:
        return False
    if STRUCTURE_NAME.search(name) or (np.nan_to_num(column.numbers) % 1).any():
        return False
    is_in_runs = changes(column.codes).sum() == len(column.values)
    if PERSON_NAME.search(name):
        return is_in_runs or np.bincount(column.codes).min() >= FEWEST_ROWS
    could_be_two_blocks = len(column.values) == 2 and not ID_NAME.search(name)
    return is_only_clue and is_in_runs and not could_be_two_blocks


def _unnamed_coherence(pooled: PooledTrials) -> Iterator[Sign]:
    """In a file with no header, no name can give it away."""
    source = pooled.source
    if source.sheet.has_header or {"coherence", "difficulty"} & source.named.keys():
        return
    for column in pooled.groupings:
        if (np.abs(column.numbers) <= 1).all() and (column.numbers % 1).any():
            yield Sign(
                f"all trials count as one level, and column {column.name} looks like a coherence",
                remedies=(
                    remedy("If it is one", "--column", f"coherence={column.name}"),
                    remedy("If it is not", "--column", "coherence=none"),
                ),
            )
            return


def _z_scores(counts: pd.DataFrame, chance: float) -> pd.Series:
    standard_error = np.sqrt(counts["n"] * chance * (1 - chance))
    return ((counts["n_correct"] - counts["n"] * chance) / standard_error).fillna(0)


def _odd_people(pooled: PooledTrials) -> list[str]:
    odd = pooled.by_person[_z_scores(pooled.by_person, pooled.chance) < -CLEAR_Z]
    if odd.empty:
        return []
    return [f"Clearly under chance: {_with_accuracy(odd)}. Check their keys and their coding."]


def _with_accuracy(counts: pd.DataFrame) -> str:
    accuracy = counts["n_correct"] / counts["n"]
    return abridged([f"{name} ({share:.0%} correct)" for name, share in accuracy.items()])


def _under_chance(pooled: PooledTrials) -> Iterator[Sign]:
    """Everybody, as under a reversed coding; or some people or blocks, as under swapped keys."""
    source = pooled.source
    people = pooled.by_person
    if people.empty:
        return
    z_scores = _z_scores(people, pooled.chance)
    overall = people.sum().to_frame().T
    overall_z = _z_scores(overall, pooled.chance).item()
    # A coding that was only assumed is doubted at one standard error under chance.
    is_doubted = overall_z < (-1 if source.right_is_assumed else -CLEAR_Z)
    if is_doubted and not (z_scores > CLEAR_Z).any():
        accuracy = np.nanmean(pooled.correct)
        gist = f"only {accuracy:.0%} of the answers are correct, so their coding may be reversed"
        yield Sign(gist, remedies=_reversals(source))
        return

    under = people[z_scores < -CLEAR_Z]
    are_many = len(under) >= max(2, MANY_PEOPLE * len(people)) or 2 * len(under) >= len(people)
    can_swap = "correct" not in source.roles and not any(file.choices for file in pooled.files)
    swapped = _swapped_level(pooled) if can_swap else None
    if are_many:
        gist = f"{_with_accuracy(under)} did clearly worse than chance"
        if not can_swap:
            column = source.roles.get("correct") or source.roles["response"]
            yield Sign(gist, f"Check how '{column.name}' is coded for them.")
            return
        pairs = [swapped] if swapped else [f"participant={name}" for name in under.index]
        yield Sign(gist, remedies=(remedy("If their keys were swapped", "--swap-keys", *pairs),))
    elif swapped and under.empty:
        name, _, level = swapped.partition("=")
        yield Sign(
            f"at one level of '{name}' the answers are clearly worse than chance",
            f"It is {level}.",
            (remedy("If the keys were swapped there", "--swap-keys", swapped),),
        )


def _reversals(source: Source) -> tuple[Remedy, ...]:
    if column := source.roles.get("error"):
        return (remedy("If 1 means correct", "--column", f"correct={column.name}"),)
    if column := source.roles.get("correct"):
        if column.name == source.roles["rt"].name:  # from its sign
            return (remedy("If the sign of the RT is a side", "--rt-sign", "response"),)
        return (remedy("If 1 means an error", "--column", f"error={column.name}"),)
    if responses.alternatives(source, source.kept):
        return ()
    response = source.roles["response"]
    codes = [entries.shown(code) for code in responses.answer_codes(source, source.kept)]
    coding = responses.coding_of(source, source.kept & source.filled("rt"))
    if coding.right is not None and not coding.is_shared:
        others = (code for code in codes if code != entries.shown(coding.right))
        return tuple(remedy(f"If {code} means rightward", "--right", code) for code in others)
    pairs = (f"{response.name}={code}" for code in codes)
    return (remedy("If each response means the other side", "--swap-keys", *pairs),)


def _swapped_level(pooled: PooledTrials) -> str | None:
    """As NAME=VALUE, in a column of two levels where one's accuracy mirrors the other's."""
    is_rightward = pooled.core("response") > 0
    for column in (column for column in pooled.groupings if len(column.values) == 2):
        levels = tally(column, pooled.correct)
        z_scores = _z_scores(levels, 0.5).to_numpy()
        if not (z_scores.min() < -CLEAR_Z and z_scores.max() > CLEAR_Z):
            continue
        worse = int(z_scores.argmin())
        accuracy = (levels["n_correct"] / levels["n"]).to_numpy()
        is_outcome = accuracy[worse] == 0 or accuracy[1 - worse] == 1
        is_a_side = not _LOPSIDED < is_rightward[column.codes == worse].mean() < 1 - _LOPSIDED
        n_levels_by_person = pd.Series(column.codes).groupby(pooled.people.codes).nunique()
        is_by_person = (n_levels_by_person == 1).all()
        is_mirrored = abs(accuracy.sum() - 1) < _MIRROR_TOLERANCE
        if is_by_person or (is_mirrored and not is_outcome and not is_a_side):
            return f"{column.name}={column.values[worse]}"
    return None


def _withheld_answers(pooled: PooledTrials) -> Iterator[Sign]:
    """In a go/no-go task, giving no answer can be right."""
    is_withheld = pooled.is_missed & (pooled.stated == 1)
    if is_withheld.sum() < max(FEWEST_CASES, _LEAST_WITHHELD * len(pooled)):
        return
    for column in pooled.groupings:
        levels = tally(column, pooled.stated).query("n > 0")
        withheld = tally(column, np.where(is_withheld, 1.0, np.nan))["n"][levels.index]
        if not ((withheld == 0) | (withheld == levels["n_correct"])).all():
            continue
        if (withheld == levels["n_trials"]).any():  # it only records that there was no answer
            continue
        yield Sign(
            f"{counted(is_withheld.sum(), 'trial')} with no RT are scored as correct, as in a "
            "go/no-go task",
            remedies=(Remedy("If giving no answer was a response", [Flag("--go-no-go")]),),
            if_true="If those trials were only missed",
        )
        return


def _errors_without_rts(pooled: PooledTrials) -> Iterator[Sign]:
    """As where errors' RTs were blanked, or a column of other keys was taken for the response."""
    n_lost = np.count_nonzero(pooled.is_missed & (pooled.stated == 0))
    if (
        n_lost >= max(FEWEST_CASES, _LEAST_LOST_ERRORS * len(pooled))
        and not (pooled.correct == 0).any()
    ):
        yield Sign(
            f"all {n_lost:,} errors count as time-outs, so every answer is correct",
            f"If '{pooled.source.roles['rt'].name}' was cleared on errors, name a column or a "
            "sheet that has their RTs too, with --column rt=NAME or --sheet NAME. Check any "
            "--missing.",
        )

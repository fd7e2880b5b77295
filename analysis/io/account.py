"""The account of every row and person, and each condition's trials.

It names no file or path, so it can be shared.
"""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from analysis.io.merging.persons import Absent, UnmetPractice, doubts_about_people, unmet_practice
from analysis.io.merging.pieces import UNNAMED_CONDITION, Piece
from analysis.io.remedies import ReadingError, remedy
from analysis.trials.exclusions import participants_table, trials_of
from analysis.trials.table import validated
from rdm_task.common.columns import COLUMNS
from rdm_task.common.words import abridged, counted
from rdm_task.design import Condition

MOST_REASONS = 3


@dataclass(frozen=True)
class Account:
    """What became of the rows of all files: `n_rows` is `n_trials` and all that were `dropped`.

    Examples
    --------
    >>> account = analysis.read_data("data").account
    >>> account.n_rows == account.n_trials + sum(account.dropped.values())
    True
    """

    n_files: int
    n_skipped: int
    """Files that are not tables of trials."""
    n_rows: int
    n_trials: int
    dropped: dict[str, int]
    """The number of rows for each reason."""
    n_withdrawn: int
    """People, all of whose sessions were withdrawn or erased."""
    n_withdrawn_sessions: int
    """Withdrawn sessions of people who have others."""
    notes: list[str]

    def sentences(self) -> list[str]:
        read = f"Read {counted(self.n_rows, 'row')} in {counted(self.n_files, 'file')}"
        said = [f"{read}, and kept {counted(self.n_trials, 'trial')}."]
        if self.dropped:
            said.append(f"Rows left out: {self.reasons()}.")
        if self.n_withdrawn:
            said.append(f"{counted(self.n_withdrawn, 'participant')} withdrew.")
        if self.n_withdrawn_sessions:
            sessions = counted(self.n_withdrawn_sessions, "withdrawn session")
            said.append(f"Left out {sessions} of people whose other sessions count.")
        return said + self.notes

    def reasons(self) -> str:
        return "; ".join(f"{reason} ({count:,})" for reason, count in self.dropped.items())


@dataclass(frozen=True)
class Census:
    """One condition's people and trials under a criterion.

    Its trials are the answered, withheld, bought and missed ones of the included people, and those
    of the excluded. Its people are the rows of `people`, and those who withdrew.

    Examples
    --------
    >>> census = analysis.read_data("data").conditions["experiment1"].census(min_accuracy=0)
    >>> len(census.people), census.n_excluded_trials
    (4, 0)
    """

    criterion: float
    """0 if there is none."""
    people: pd.DataFrame
    """As `participants_table` gives it, with those who stopped before their first trial."""
    included: pd.DataFrame
    """The trials of the included people."""
    n_withdrawn: int
    n_answered: int
    n_bought: int
    n_missed: int
    n_withheld: int
    n_excluded_trials: int

    def sentences(self) -> list[str]:
        excluded = self.people[self.people["included"] == 0]
        everyone = counted(len(self.people) + self.n_withdrawn, "participant")
        kinds = {
            "answered": self.n_answered,
            "withheld": self.n_withheld,
            "bought": self.n_bought,
            "missed": self.n_missed,
        }
        trials = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
        said = [
            f"{len(self.people) - len(excluded)} of {everyone} included, with "
            f"{counted(len(self.included), 'trial')}" + (f" ({trials})." if trials else "."),
            f"The criterion is {100 * self.criterion:g}% correct on each person's easiest trials."
            if self.criterion
            else "No accuracy criterion was applied.",
        ]
        if len(excluded):
            trials = counted(self.n_excluded_trials, "trial")
            said.append(f"Excluded, with {trials}: {_who_and_why(excluded)}.")
        if self.n_withdrawn:
            said.append(f"{counted(self.n_withdrawn, 'participant')} withdrew.")
        return said


def _who_and_why(excluded: pd.DataFrame) -> str:
    """Many reasons would crowd out the result, and the table of participants has them all."""
    if len(excluded) > MOST_REASONS:
        return abridged(excluded["participant"])
    return "; ".join(f"{row.participant} ({row.reason})" for row in excluded.itertuples())


@dataclass(frozen=True)
class ConditionData:
    """One condition's `trials`, with its `design` and its `criterion` for inclusion.

    Examples
    --------
    >>> analysis.read_data("data").conditions["experiment1"].design.name
    'experiment1'
    """

    name: str
    trials: pd.DataFrame
    design: Condition | None = None
    """From a sidecar; None for other labs' files, and for CSVs alone."""
    criterion: float = 0
    """The design's, or 0 for none."""
    notes: list[str] = field(default_factory=list)
    """How its files were read, and what was pooled or kept apart. They can be shared."""
    n_withdrawn: int = 0
    without_trials: list[str] = field(default_factory=list)
    """The people who stopped before their first trial."""
    unmet_practice: list[UnmetPractice] = field(default_factory=list)
    """The sessions whose practice ended at its limit, under its criterion."""

    def result(self) -> str:
        """Its size, accuracy and median RT, before anyone is excluded."""
        has_no_answer = self.trials["timed_out"] | self.trials["boosted"]
        answers = self.trials.loc[~has_no_answer, ["correct", "rt_s"]]
        figures = [
            counted(self.trials["participant"].nunique(), "participant"),
            counted(len(answers), "answer"),
            f"{self.trials['timed_out'].sum():,} missed",
        ]
        if answers["correct"].count():
            figures.append(f"{answers['correct'].mean():.1%} correct")
        if answers["rt_s"].count():
            figures.append(f"median RT {answers['rt_s'].median():.3f} s")
        whose = "in all" if self.name == UNNAMED_CONDITION else f"for {self.name}"
        return f"Read {whose}: {', '.join(figures)}."

    def census(self, min_accuracy: float | None = None) -> Census:
        """Who is included: by the design's criterion, unless another is given."""
        people = participants_table(self.trials, min_accuracy)
        included = trials_of(self.trials, people)
        if self.without_trials:
            stopped = {"participant": self.without_trials, "reason": "stopped before trial 1"}
            nothing = {"n_trials": 0, "included": 0, "n_answered": 0}
            people = pd.concat([people, pd.DataFrame(stopped | nothing)], ignore_index=True)
        n_answered = int(included["rt_s"].count())
        n_bought = int(included["boosted"].sum())
        n_withheld = int(np.sum(included.get("response_withheld", 0)))
        return Census(
            criterion=self.criterion if min_accuracy is None else min_accuracy,
            people=people,
            included=included,
            n_withdrawn=self.n_withdrawn,
            n_answered=n_answered,
            n_bought=n_bought,
            n_missed=len(included) - n_answered - n_bought - n_withheld,
            n_withheld=n_withheld,
            n_excluded_trials=len(self.trials) - len(included),
        )


def conditions_of(
    trials: pd.DataFrame, pieces: list[Piece], absent: Absent, design_notes: dict[str, list[str]]
) -> dict[str, ConditionData]:
    """`trials` is the table that the pieces make."""
    pieces_of: dict[str, list[Piece]] = defaultdict(list)
    for piece in pieces:
        pieces_of[piece.condition].append(piece)
    doubts = doubts_about_people(pieces)
    conditions: dict[str, ConditionData] = {}
    counted_names: set[str] = set()
    for name, table in _split(trials).items():
        own = [piece.own for piece in pieces_of[name] if piece.own]
        notes = [note for piece in pieces_of[name] for note in piece.file.source.notes]
        notes += [*design_notes.get(name, []), *doubts.get(name, [])]
        criteria = {session.criterion for session in own}
        if len(criteria) > 1:
            notes.append("The sessions name different criteria. Each person has their own.")
        # People with no trials are counted with the first condition that ran under their name.
        names = {session.settled.condition for session in own} - counted_names
        counted_names |= names
        conditions[name] = ConditionData(
            name,
            table,
            design=next((session.sidecar.condition for session in own if session.sidecar), None),
            criterion=max(criteria, default=0),
            notes=list(dict.fromkeys(notes)),
            n_withdrawn=sum(absent.withdrawn[name] for name in names),
            without_trials=sorted({who for name in names for who in absent.stopped.get(name, [])}),
            unmet_practice=unmet_practice(pieces_of[name]),
        )
    return conditions


def _split(trials: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Each without the columns and levels that only other conditions have. They come sorted."""
    codes, names = pd.factorize(trials["condition"])
    starts = np.searchsorted(codes, np.arange(len(names) + 1))
    tables = {}
    for name, start, end in zip(names, starts, starts[1:], strict=False):
        table = trials.iloc[start:end]
        if len(names) > 1:
            optional = [c for c in table if c not in COLUMNS or c == "coherence"]
            table = table.drop(columns=[c for c in optional if table[c].isna().all()])
            for column in table.select_dtypes("category"):
                table[column] = table[column].cat.remove_unused_categories()
        _refuse_mixed_levels(name, table)
        validated(table)  # no analysis may find a fault that reading let through
        tables[name] = table
    return tables


def _refuse_mixed_levels(name: str, trials: pd.DataFrame) -> None:
    column = "coherence" if "coherence" in trials else "difficulty"
    if column in trials and trials[column].isna().any():
        lacking = trials["participant"][trials[column].isna()].iloc[0]
        raise ReadingError(
            f"Some files of the condition '{name}' give a {column}, and {lacking}'s does not. Give "
            f"the column one name in all of them.",
            remedy("To ignore it", "--column", f"{column}=none"),
        )

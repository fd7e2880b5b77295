"""Every row and every person, counted once. All of it can be shared: it names no file or path."""

from dataclasses import dataclass

import pandas as pd

from rdm_task.common.words import counted

MOST_REASONS = 3


@dataclass(frozen=True)
class Account:
    """What became of the rows of all files: `n_rows` is `n_trials` and all that were `dropped`."""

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

    Its trials are the answered, bought and missed ones of the included people, and those of the
    excluded. Its people are the rows of `people`, and those who withdrew.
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
    n_excluded_trials: int

    def sentences(self) -> list[str]:
        excluded = self.people[self.people["included"] == 0]
        everyone = counted(len(self.people) + self.n_withdrawn, "participant")
        kinds = {"answered": self.n_answered, "bought": self.n_bought, "missed": self.n_missed}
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
        return some_of(list(excluded["participant"]))
    return "; ".join(f"{row.participant} ({row.reason})" for row in excluded.itertuples())


def some_of(names: list[str], most: int = 12) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more

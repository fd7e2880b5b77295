"""Many files as one table, with an account of everything that was read and dropped."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

import pandas as pd

from analysis.common.output import sha256_of
from analysis.io.account import Account, ConditionData, conditions_of
from analysis.io.diagnosis import check_options_applied, read_or_diagnose
from analysis.io.discovery import Found, read_files
from analysis.io.merging.assembly import assemble, declared_columns
from analysis.io.merging.other_labs import foreign_pieces
from analysis.io.merging.own_sessions import own_sessions
from analysis.io.merging.persons import Absent, absent_people
from analysis.io.merging.pieces import OwnSession, Piece
from analysis.io.merging.pooling import name_conditions
from analysis.io.misreadings import PooledTrials, check_signs
from analysis.io.one_file.file_trials import FileTrials
from analysis.io.read_options import ReadOptions
from analysis.trials.details import details_in
from rdm_task.common.errors import UserError
from rdm_task.common.words import abridged, counted
from rdm_task.storage.copies import Copy
from rdm_task.storage.erasure import remember_output
from rdm_task.storage.sidecar import Sidecar

Paths = str | Path | Iterable[str | Path]
_REHEARSAL = "a rehearsal, which --include-rehearsals keeps"
_BOOKKEEPING = [
    "file",
    "renamed_at",
    "withdrawn",
    "withdrawn_person",
    "decided_at",
    "format_version",
]


@dataclass
class InputFile:
    path: Path
    """Of this computer. What is shared gives the `name` alone."""
    name: str
    n_rows: int
    columns: dict[str, str]
    """The column that played each role."""
    dropped: Counter[str]
    notes: list[str]
    sidecar: Sidecar | None
    overridden: list[str]
    """The rig's checks in spite of which the session ran. The reason given for it is a note."""
    sheet: str
    """Of a file that has several. It may be called after a person, so it is not for sharing."""

    @cached_property
    def sha256(self) -> str:
        return sha256_of(self.path)


@dataclass(frozen=True)
class Dataset:
    """What `read_data` found.

    Attributes
    ----------
    trials
        A row for each trial, in order. A missed trial has no `correct` and no `rt_s`, and a bought
        one no `rt_s`. `file` indexes `files`.
    conditions
        The same trials by the name that they are analysed under, each with its design.
    account
        What became of every row.
    files
        The files that the trials are from.
    skipped
        Files in a folder that are not tables of trials. Their names are not for sharing.

    Examples
    --------
    >>> data = analysis.read_data("data")
    >>> len(data.files), list(data.conditions)
    (4, ['experiment1'])
    """

    trials: pd.DataFrame
    conditions: dict[str, ConditionData]
    account: Account
    files: list[InputFile]
    skipped: list[Path] = field(default_factory=list)
    copies: list[Copy] = field(default_factory=list, repr=False)
    as_read: bool = False
    """Whether the user has vouched for an unusual study, with --as-read."""

    def results(self) -> list[str]:
        """The sheets and the figures by which a researcher would notice a misreading."""
        sheets = list(dict.fromkeys(file.sheet for file in self.files if file.sheet))
        said = [f"Sheet read: {abridged(sheets)}."] if sheets else []
        return said + [condition.result() for condition in self.conditions.values()]

    @property
    def details(self) -> list[str]:
        """The columns that hold participants' details."""
        return list(details_in(self.trials))

    def remember_output(self, output: Path, kind: str) -> None:
        """Note that a file or folder holds these sessions, so that a withdrawal can name it."""
        remember_output(output, self.copies, kind)


def read_trials(
    paths: Paths, options: ReadOptions | None = None, include_rehearsals: bool = False
) -> pd.DataFrame:
    """The trials in files and folders, without practice, withdrawn sessions and copies.

    Beside the core columns it has every other column of the files, and participants' details.

    Examples
    --------
    >>> analysis.read_trials("data")["participant"].nunique()
    4
    """
    trials = read_data(paths, options, include_rehearsals).trials
    return trials.drop(columns=_BOOKKEEPING, errors="ignore")


def read_data(
    paths: Paths,
    options: ReadOptions | None = None,
    include_rehearsals: bool = False,
    for_export: bool = False,
    include_without_sidecar: bool = True,
) -> Dataset:
    """Read as `read_trials` does, with each condition's design and an account of every row.

    Parameters
    ----------
    for_export
        Keep the practice, and exact scores.
    include_without_sidecar
        False leaves out format 1 sessions that have no sidecar, and so may have been withdrawn.

    Examples
    --------
    >>> analysis.read_data("data").account.n_files
    4
    """
    roots = [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]

    def read(options: ReadOptions) -> Dataset:
        found = read_files(roots, options)
        notes = check_options_applied(options, [table.source for table in found.tables])
        if not include_rehearsals:
            for table in found.tables:
                table.source.drop(table.core["rehearsal"], _REHEARSAL)
        elif not any(table.core["rehearsal"].any() for table in found.tables):
            notes.append("--include-rehearsals found no rehearsal.")
        own = own_sessions(found, include_rehearsals, include_without_sidecar)
        return _merged(found, own, options, notes, for_export)

    return read_or_diagnose(read, _reading, options or ReadOptions())


def _reading(data: Dataset) -> list[str]:
    """How the first of another lab's files was read, and what came of all."""
    roles = (file.notes[0] for file in data.files if file.notes and not file.sidecar)
    return [*islice(roles, 1), *data.results()]


def _merged(
    found: Found, own: list[OwnSession], options: ReadOptions, notes: list[str], for_export: bool
) -> Dataset:
    pieces = [piece for session in own for piece in session.pieces] + foreign_pieces(
        found.tables, own
    )
    if not for_export:
        for piece in pieces:
            piece.drop("practice", piece.of("practice"))
    pieces = [piece for piece in pieces if piece.rows.size]
    if options.pool_designs and not own:
        raise UserError("--pool-designs cannot apply: these files name no design. Leave it out.")
    notes += check_signs(PooledTrials(pieces), options)
    design_notes = name_conditions(pieces, options.pool_designs)
    absent = absent_people(own)
    account = _account(found, pieces, absent, notes)
    if not pieces:
        reasons = f"Rows left out: {account.reasons()}" if account.dropped else "There are no rows"
        raise UserError(f"No trial is left to analyse. {reasons}.")

    tables = list({id(piece.file): piece.file for piece in pieces}.values())
    trials = assemble(pieces, tables, for_export)
    declared_columns(pieces).attach_to(trials)
    conditions = conditions_of(trials, pieces, absent, design_notes)
    copies = [session.copies[0].copy for session in own if _is_in_outputs(session)]
    files = _input_files(tables, own)
    return Dataset(trials, conditions, account, files, found.skipped, copies, options.as_read)


def _is_in_outputs(session: OwnSession) -> bool:
    """Someone who stopped before their first trial is named too."""
    is_left_out = session.settled.barred or session.is_held_back
    return not is_left_out and bool(session.pieces or not session.copies[0].rows.size)


def _account(found: Found, pieces: list[Piece], absent: Absent, notes: list[str]) -> Account:
    sources = [table.source for table in found.tables]
    analysed = {piece.own.settled.condition for piece in pieces if piece.own}
    if count := sum(len(who) for name, who in absent.stopped.items() if name not in analysed):
        notes = [*notes, f"{counted(count, 'further participant')} stopped before trial 1."]
    dropped: Counter[str] = sum((source.dropped for source in sources), Counter())
    return Account(
        n_files=len(sources),
        n_skipped=len(found.skipped),
        n_rows=sum(source.n_rows for source in sources),
        n_trials=sum(len(piece.rows) for piece in pieces),
        dropped=dict(dropped),
        n_withdrawn=absent.n_withdrawn,
        n_withdrawn_sessions=absent.n_withdrawn_sessions,
        notes=notes,
    )


def _input_files(tables: list[FileTrials], own: list[OwnSession]) -> list[InputFile]:
    sidecars = {id(stored.file): stored.sidecar for each in own for stored in each.copies}
    files = []
    for table in tables:
        source = table.source
        sidecar = sidecars.get(id(table))
        file = InputFile(
            path=source.sheet.path,
            name=source.sheet.path.name,
            n_rows=source.n_rows,
            columns=source.column_names,
            dropped=source.dropped,
            notes=source.notes,
            sidecar=sidecar,
            overridden=_overridden_checks(sidecar) if sidecar else [],
            sheet=source.sheet.tab,
        )
        files.append(file)
    return files


def _overridden_checks(sidecar: Sidecar) -> list[str]:
    starts = (start for start in (sidecar, *sidecar.resumes) if start.override)
    faults = (
        finding for start in starts for finding in start.findings if finding.status == "fault"
    )
    return list(dict.fromkeys(finding.check for finding in faults))

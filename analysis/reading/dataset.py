"""Many files as one table, with an account of everything that was read and dropped."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.common.progress import track
from analysis.reading.duplicates import settle
from analysis.reading.files import find_files
from analysis.reading.options import ReadOptions
from analysis.reading.table import open_sheet, read_table
from rdm_task.common.errors import UserError
from rdm_task.data.names import SessionName
from rdm_task.data.sidecar import Sidecar, read_sidecar, sidecar_path

Paths = str | Path | Iterable[str | Path]
UNNAMED_CONDITION = "data"
_SESSION = ["condition", "participant", "session"]


@dataclass
class InputFile:
    path: Path
    sha256: str
    n_rows: int
    columns: dict[str, str]
    """The column that played each role."""
    dropped: Counter[str]
    notes: list[str]
    sidecar: Sidecar | None


@dataclass(frozen=True)
class Dataset:
    """What `read_data` found.

    Attributes
    ----------
    trials
        A row for each trial, in order. A missed trial has no `correct` and no `rt_s`, and a bought
        one no `rt_s`. `file` indexes `files`.
    skipped
        Files in a folder that are not tables of trials.
    withdrawn
        The condition, participant and session of each session that was withdrawn.
    """

    trials: pd.DataFrame
    files: list[InputFile]
    skipped: list[Path] = field(default_factory=list)
    withdrawn: pd.DataFrame = field(default_factory=pd.DataFrame)


def read_trials(
    paths: Paths, options: ReadOptions | None = None, include_rehearsals: bool = False
) -> pd.DataFrame:
    """The trials in files and folders, without practice, withdrawn sessions and copies."""
    return read_data(paths, options, include_rehearsals).trials.drop(columns="file")


def read_data(
    paths: Paths,
    options: ReadOptions | None = None,
    include_rehearsals: bool = False,
    for_export: bool = False,
) -> Dataset:
    """`read_trials`, with the account. `for_export` keeps the practice and every column of ours."""
    options = options or ReadOptions()
    roots = [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
    tables, files, skipped = _read_files(find_files(roots), options, for_export)
    if not files:
        raise UserError(
            f"No trials were found in {', '.join(map(str, roots))}. Name CSV, TSV or xlsx files, "
            "or a folder that holds them."
        )
    trials = pd.concat(tables, ignore_index=True)

    def drop(rows: pd.Series | np.ndarray, reason: str) -> pd.DataFrame:
        for index, count in trials["file"][rows].value_counts().items():
            files[index].dropped[reason] += count
        return trials[~rows].reset_index(drop=True)

    if not include_rehearsals:
        trials = drop(trials["rehearsal"], "a rehearsal (--include-rehearsals keeps it)")
    trials["condition"] = _condition_names(trials)
    best_first = sorted(range(len(files)), key=lambda i: (not files[i].sidecar, -files[i].n_rows))
    trials, copies = settle(trials, [file.path for file in files], best_first)
    marked = trials["file"].isin(
        [i for i, f in enumerate(files) if f.sidecar and f.sidecar.withdrawn]
    )
    trials["withdrawn"] = marked.groupby([trials[name] for name in _SESSION]).transform("any")
    trials = drop(copies, "a copy of a session in another file")
    withdrawn = trials.loc[trials["withdrawn"], _SESSION].drop_duplicates()
    trials = drop(trials["withdrawn"], "withdrawn").drop(columns="withdrawn")
    if "planned_trials" in trials and not options.keep:
        last = trials.groupby(_SESSION)["trial"].transform("max")
        trials["unfinished"] = last < trials["planned_trials"]
    if not for_export:
        trials = drop(trials["practice"], "practice")
    if trials.empty:
        reasons = sum((file.dropped for file in files), Counter())
        listed = "; ".join(f"{count} rows: {reason}" for reason, count in reasons.items())
        raise UserError(f"No trial is left to analyse. {listed or 'The files have no rows'}.")
    return Dataset(_in_order(trials), files, skipped, withdrawn)


def _read_files(
    found: dict[Path, bool], options: ReadOptions, for_export: bool
) -> tuple[list[pd.DataFrame], list[InputFile], list[Path]]:
    tables: list[pd.DataFrame] = []
    files, skipped, seen = [], [], set()
    for path, named in track(found.items(), "Reading"):
        sheet = open_sheet(path, options, for_export, named)
        if not (named or sheet.columns):
            skipped.append(path)
            continue
        table, source = read_table(sheet, options)
        # Where the file's name is the ID, a renamed copy would pass for one more participant.
        if "participant" not in source.roles and table["rt_s"].nunique() >= 20:
            if (fingerprint := np.sort(table["rt_s"].round(4)).tobytes()) in seen:
                source.drop(source.kept, "a copy of a session in another file")
                table = table.iloc[:0]
            seen.add(fingerprint)
        ours = SessionName.of(path) or "planned_trials" in table
        sidecar = read_sidecar(path) if ours and sidecar_path(path).exists() else None
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        roles = {role: column.name for role, column in source.roles.items()}
        n_rows = len(sheet.rows) + sheet.cut_short
        files.append(InputFile(path, digest, n_rows, roles, source.dropped, source.notes, sidecar))
        tables.append(table.assign(file=len(tables)))
    if skipped and not files:  # say what the likeliest of them lacks
        largest = max(skipped, key=lambda path: path.stat().st_size)
        read_table(open_sheet(largest, options, for_export, named=True), options)
    return tables, files, skipped


def _condition_names(trials: pd.DataFrame) -> pd.Series:
    """Simulated sessions and rehearsals are never pooled with real ones."""
    names = trials["condition"].astype(str).replace("", UNNAMED_CONDITION)
    for flag in ("simulated", "rehearsal"):
        if trials[flag].any():
            mixed = trials[flag] & ~trials[flag].groupby(names).transform("all")
            names = names.mask(mixed, names + f" ({flag})")
    return names


def _in_order(trials: pd.DataFrame) -> pd.DataFrame:
    sessions = trials["session"].replace("", "1")
    numbered = all(name.isdecimal() and len(name) < 16 for name in sessions.unique())
    trials["session"] = sessions.astype(int) if numbered else sessions
    restarts = trials.duplicated([*_SESSION, "trial"]).any()
    order = [*_SESSION, *(["block"] if restarts else []), "trial"]
    first = [*_SESSION, "block", "trial", "coherence", "direction", "response", "correct", "rt_s"]
    columns = list(dict.fromkeys([*first, *trials.columns]))
    return trials.sort_values(order, ignore_index=True)[columns]

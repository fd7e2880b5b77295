"""`rdm-task scores`: the paper rewards the highest scorer."""

from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from rdm_task.common.errors import UserError
from rdm_task.common.sheets import number, read_sheet
from rdm_task.data.names import sessions_in
from rdm_task.data.sidecar import read_sidecar
from rdm_task.session.flow import standing_after


class Score(NamedTuple):
    condition: str
    score: int
    participant: str
    session: int
    remark: str
    """Why the session does not compete; empty if it does."""


def read_scores(folder: Path) -> list[Score]:
    """Each real session's score, by condition and then from the highest down."""
    names = [name for name in sessions_in(folder) if not name.rehearsal]
    if not names:
        raise UserError(f"{folder} holds no sessions, rehearsals apart. Name the data folder.")
    found = []
    for name in names:
        try:
            found.append(_score(name.csv_path(folder)))
        except UserError as error:
            found.append(Score("unreadable", 0, name.participant, name.session, str(error)))
    return sorted(found, key=lambda s: (s.condition, bool(s.remark), -s.score, s.participant))


def _score(path: Path) -> Score:
    """Worked out from the answers, since a spreadsheet rounds a score of over 15 digits."""
    sidecar = read_sidecar(path)
    names = ("trial", "practice", "correct", "boosted")
    columns = read_sheet(path, names.__contains__).columns if path.exists() else {}
    if path.exists() and len(columns) < len(names):
        raise UserError(f"{path} needs the columns {', '.join(names)}. Restore the original file.")
    cells = [
        columns[name].map(lambda cell: 1 if cell.lower() == "true" else number(cell), float)
        for name in (names if columns else ())
    ]
    trials = [(c == 1, b == 1) for _, p, c, b in sorted(zip(*cells, strict=True)) if p != 1]
    score = standing_after(sidecar.condition.scoring, trials).score
    unfinished = len(trials) < sidecar.condition.schedule.n_trials
    remark = "withdrawn" if sidecar.withdrawn else "unfinished" if unfinished else ""
    condition = sidecar.condition.name + (" (simulated)" if sidecar.simulation else "")
    return Score(condition, score, sidecar.participant, sidecar.session, remark)


def ranking(scores: list[Score]) -> str:
    """The scores as text, a list for each condition. Equal scores share a rank."""
    lines = []
    for condition, group in groupby(scores, lambda score: score.condition):
        entries = list(group)
        competing = [entry.score for entry in entries if not entry.remark]
        width = max(len(str(entry.score)) for entry in entries)
        lines.append(condition)
        for entry in entries:
            rank = "-" if entry.remark else competing.index(entry.score) + 1
            remark = f" ({entry.remark})" if entry.remark else ""
            who = f"{entry.participant}, session {entry.session}{remark}"
            lines.append(f"{rank:>4}  {entry.score:>{width}}  {who}")
    return "\n".join(lines)

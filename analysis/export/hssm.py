"""The table that HSSM and HDDM take, with our history regressors."""

import numpy as np
import pandas as pd

from analysis.common.errors import Unsupported
from analysis.common.output import csv_bytes
from analysis.effort.models import MODELS
from analysis.export.columns import without_clashes
from analysis.reading.dataset import Dataset
from analysis.trials.exclusions import participants_table
from analysis.trials.history import History
from analysis.trials.table import FLAGS
from analysis.trials.timeline import Timeline
from rdm_task.data.columns import COLUMNS

_NOT_PASSED_ON = ({*COLUMNS, *FLAGS, "file", "unique_id"}) - {"block", "direction", "group"}


def hssm_table(trials: pd.DataFrame) -> pd.DataFrame:
    """One condition's answered trials, with any further columns that they have.

    `response` is 1 if correct and -1 if not, as HSSM wants; `accuracy` is the 1 or 0 that HDDM
    wants in its place. In a task with no right answers, `response` is 1 for right and -1 for left.
    """
    line = Timeline.of(trials)
    history = History(line, MODELS["simple"].longest_rt_s)
    previous_coherence = np.where(history.age > 0, history.lagged(line.coherence), line.coherence)
    table = pd.DataFrame(
        {
            "rt": line.rt_s,
            "response": 2 * line.correct - 1 if line.has_correct else line.response,
            "accuracy": line.correct,
            "participant_id": line.table.get("unique_id", line.names[line.person]),
            "session": line.session_name,
            "trial": line.trial,
            "coherence": line.coherence,
            "history_hierarchical": history.apply(MODELS["hierarchical"].shift, history.z),
            "history_trend": history.apply(MODELS["trend"].shift, history.z),
            "previous_error": history.lagged(line.correct == 0),
            "previous_coherence": previous_coherence,
            "has_history": (history.age > 0).astype(int),
            "included": participants_table(line)["included"].to_numpy()[line.person],
        }
    )
    if not line.difficulty.is_coherence:
        table = table.drop(columns=["coherence", "previous_coherence"])
    further = line.table[[name for name in line.table if name not in _NOT_PASSED_ON]]
    table = table.join(without_clashes(further, {*table, "subj_idx"}))
    return table[history.timed & table["response"].notna()].dropna(axis="columns", how="all")


def files_of(data: Dataset) -> dict[str, bytes]:
    tables = [
        hssm_table(condition.trials).assign(
            condition=name, simulated=int(condition.trials["simulated"].any())
        )
        for name, condition in data.conditions.items()
        if (condition.trials["rt_s"].notna() & ~condition.trials["practice"]).any()
    ]
    if not any(len(table) for table in tables):
        raise Unsupported("No trial outside the practice has an answer, so there is no table.")
    table = pd.concat(tables)
    table.insert(3, "subj_idx", pd.factorize(table["participant_id"], sort=True)[0])
    return {"hssm.csv": csv_bytes(table)}

"""The table that HSSM and HDDM take, with our history regressors."""

import numpy as np
import pandas as pd

from analysis.common.output import csv_bytes
from analysis.ddm.model import MODELS
from analysis.effort.adaptation.instrument import errors_before
from analysis.reading.dataset import Dataset
from analysis.trials.exclusions import participants_table
from analysis.trials.history import History
from analysis.trials.timeline import Timeline


def hssm_table(trials: pd.DataFrame) -> pd.DataFrame:
    """One condition's answered trials. `response` is 1 if correct and -1 if not, as HSSM wants;
    `accuracy` is the 1 or 0 that HDDM wants in its place."""
    line = Timeline.of(trials)
    history = History(line, MODELS["simple"].longest_rt_s)
    table = pd.DataFrame(
        {
            "rt": line.rt_s,
            "response": 2 * line.correct - 1,
            "accuracy": line.correct,
            "participant_id": line.names[line.person],
            "session": line.session_name,
            "trial": line.trial,
            "coherence": line.coherence,
            "history_hierarchical": history.apply(MODELS["hierarchical"].shift, history.z),
            "history_trend": history.apply(MODELS["trend"].shift, history.z),
            "previous_error": errors_before(history),
            "previous_coherence": np.where(
                history.age > 0, history.lagged(line.coherence), line.coherence
            ),
            "has_history": (history.age > 0).astype(int),
            "included": participants_table(trials)["included"].to_numpy()[line.person],
        }
    )
    return table[history.timed & ~np.isnan(line.correct)]


def hssm_files(data: Dataset) -> dict[str, bytes]:
    table = pd.concat(
        hssm_table(trials).assign(condition=name, simulated=int(trials["simulated"].any()))
        for name, trials in data.trials[~data.trials["practice"]].groupby("condition")
    )
    table.insert(3, "subj_idx", pd.factorize(table["participant_id"], sort=True)[0])
    return {"hssm.csv": csv_bytes(table)}

"""Real answers dealt at random into a ramp, so that no trial can have affected the next."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

TRIALS = 161


@cache
def palmer2005(folder: Path) -> pd.DataFrame:
    """Six practised people, at five coherences from 0.032 to 0.512."""
    rows = pd.concat(pd.read_csv(path) for path in sorted(folder.glob("palmer2005/*.csv")))
    rows = rows[rows["cohs"] != 0]
    return _answers(
        rows["subject"], rows["cohs"].abs(), rows["cohs"] > 0, rows["choice"] == 1, rows["rt"]
    )


@cache
def herregods2023(folder: Path) -> pd.DataFrame:
    """Twelve volunteers, at three coherences, without their practice and time-outs."""
    rows = pd.concat(pd.read_csv(path) for path in sorted(folder.glob("herregods2023/*.csv")))
    rows = rows[(rows["block"] >= 4) & rows["cor"].isin([0, 1])]
    to_right = rows["cresp"] == "right"
    return _answers(
        rows["sub"], rows["coherence"], to_right, to_right == (rows["cor"] == 1), rows["rt"]
    )


def deal(
    answers: pd.DataFrame, delay_s: float, rng: np.random.Generator, participants: int = 34
) -> pd.DataFrame:
    """Each participant gets one real person's answers, and `delay_s` more on down ramps."""
    levels = np.unique(answers["coherence"])
    ramp = np.resize([*levels, *levels[-2:0:-1]], TRIALS)
    pools = answers.groupby(["person", "coherence"]).indices
    chosen = np.empty((participants, TRIALS), int)
    for hand, person in zip(
        chosen, np.resize(answers["person"].unique(), participants), strict=True
    ):
        for level in levels:
            places = ramp == level
            hand[places] = rng.choice(pools[person, level], places.sum(), replace=False)
    table = answers.iloc[chosen.ravel()].reset_index(drop=True)
    is_down = np.tile(np.diff(ramp, prepend=0) < 0, participants)
    return table.assign(
        participant=np.repeat([f"S{number:04}" for number in range(participants)], TRIALS),
        trial=np.tile(np.arange(1, TRIALS + 1), participants),
        rt_s=table["rt_s"] + delay_s * is_down,
    )


def _answers(
    person: pd.Series,
    coherence: pd.Series,
    moved_right: pd.Series,
    chose_right: pd.Series,
    rt_s: pd.Series,
) -> pd.DataFrame:
    sides = {True: "right", False: "left"}
    columns = {"person": person, "coherence": coherence, "rt_s": rt_s}
    columns |= {"direction": moved_right.map(sides), "response": chose_right.map(sides)}
    return pd.DataFrame({name: column.to_numpy() for name, column in columns.items()})

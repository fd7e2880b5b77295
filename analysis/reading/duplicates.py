"""A session that is present twice is counted once."""

from pathlib import Path

import numpy as np
import pandas as pd

from rdm_task.common.errors import UserError
from rdm_task.data.names import id_key

_PLACE = ["practice", "block", "trial"]
_RT_TOLERANCE_S = 0.006  # a spreadsheet may have rounded one copy to two decimals


def settle(
    trials: pd.DataFrame, paths: list[Path], best_first: list[int]
) -> tuple[pd.DataFrame, np.ndarray]:
    """The trials with sessions and IDs settled, and which rows are copies.

    `trials.file` indexes `paths`. Of two copies, the one from the file that comes earlier in
    `best_first` is kept.
    """
    trials = trials.assign(
        key=trials["participant"].map({n: id_key(n) for n in trials["participant"].unique()})
    )
    copies, rank = np.zeros(len(trials), bool), np.argsort(best_first)
    sessions = trials.groupby(["condition", "rehearsal", "key", "session"], sort=False)
    for _, rows in trials[sessions["file"].transform("nunique") > 1].groupby(
        sessions.keys, sort=False
    ):
        parts = [part for _, part in rows.groupby(["file", "participant"])]
        parts.sort(key=lambda part: (-len(part["participant"].iloc[0]), rank[part["file"].iloc[0]]))
        kept: list[pd.DataFrame] = []
        for part in parts:
            for index, earlier in enumerate(kept):
                if (repeated := _repeated_rows(earlier, part)) is not None:
                    copies[part.index[repeated]] = True
                    trials.loc[part.index, "participant"] = earlier["participant"].iloc[0]
                    trials.loc[part.index, "session"] = trials.loc[earlier.index[0], "session"]
                    kept[index] = pd.concat([earlier, part[~repeated]])
                    break
            else:
                if kept and part["session"].iloc[0]:
                    raise _conflict(paths, kept[0], part)
                if kept:  # with no session column, each file is a session
                    trials.loc[part.index, "session"] = str(len(kept) + 1)
                kept.append(part)
    _refuse_lookalikes(trials, paths)
    return trials.drop(columns="key"), copies


def _repeated_rows(earlier: pd.DataFrame, part: pd.DataFrame) -> np.ndarray | None:
    """Which rows of a part the earlier one has too; None if the two are different sessions."""
    if len(earlier) == len(part) and _alike(np.sort(earlier["rt_s"]), np.sort(part["rt_s"])):
        return np.ones(len(part), bool)
    both = part[[*_PLACE, "rt_s"]].merge(earlier[[*_PLACE, "rt_s"]], "left", _PLACE, indicator=True)
    shared = (both["_merge"] == "both").to_numpy()
    return shared if _alike(both["rt_s_x"][shared], both["rt_s_y"][shared]) else None


def _alike(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(np.allclose(first, second, rtol=0, atol=_RT_TOLERANCE_S, equal_nan=True))


def _conflict(paths: list[Path], first: pd.DataFrame, second: pd.DataFrame) -> UserError:
    one, other = first.iloc[0], second.iloc[0]
    return UserError(
        f"{paths[one.file]} and {paths[other.file]} both hold session {one.session} of participant "
        f"{one.participant}, with different trials. Remove the wrong file, or correct its ID "
        "or session."
    )


def _refuse_lookalikes(trials: pd.DataFrame, paths: list[Path]) -> None:
    names = trials[["condition", "key", "participant", "file"]].drop_duplicates()
    names = names[names.groupby(["condition", "key"])["participant"].transform("nunique") > 1]
    for _, alike in names.groupby(["condition", "key"]):
        if not alike["file"].duplicated().any():  # one file that has both tells them apart
            one, other = alike.drop_duplicates("participant").iloc[:2].itertuples()
            raise UserError(
                f"Participant '{one.participant}' in {paths[one.file]} and "
                f"'{other.participant}' in {paths[other.file]} may be one person. Write the "
                "ID alike in both files if so, and otherwise give one of them another ID."
            )

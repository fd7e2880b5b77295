"""One condition's trials as arrays, in the order in which they happened."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rdm_task.common.errors import UserError

REQUIRED = ("participant", "coherence", "correct", "rt_s")
MOST_BANDS = 12


@dataclass(frozen=True)
class Timeline:
    """Every array but `names` has an entry for each trial, bought and missed ones included."""

    names: np.ndarray
    person: np.ndarray
    """An index into `names`, never falling."""
    session: np.ndarray
    """Counts through all participants' sessions."""
    session_name: np.ndarray
    trial: np.ndarray
    follows: np.ndarray
    """Whether the entry before is the trial that came just before, with or without a break."""
    after_break: np.ndarray
    coherence: np.ndarray
    correct: np.ndarray
    """1, 0, or NaN where there is no right answer or no answer."""
    rt_s: np.ndarray
    """NaN for a trial that was bought or missed."""
    response: np.ndarray
    """1 for right, -1 for left, 0 if unknown."""
    direction: np.ndarray
    boosted: np.ndarray
    boosts_held: np.ndarray
    deadline_s: np.ndarray

    @classmethod
    def of(cls, trials: "pd.DataFrame | Timeline") -> "Timeline":
        """From a table with at least participant, coherence, correct and rt_s."""
        if isinstance(trials, Timeline):
            return trials
        _check(trials)
        if "practice" in trials:
            trials = trials[trials["practice"].ne(1)]

        def column(name: str, default: Any, dtype: Any = float) -> np.ndarray:
            if name not in trials:
                return np.full(len(trials), default, dtype)
            return trials[name].to_numpy(dtype, na_value=default)

        person, names = pd.factorize(trials["participant"].astype(str), sort=True)
        session, block = (
            pd.factorize(trials[name], sort=True)[0] if name in trials else np.zeros_like(person)
            for name in ("session", "block")
        )
        trial = column("trial", np.nan) if "trial" in trials else np.zeros(len(trials))
        order = np.lexsort((trial, session, person))
        new_session = changes(person[order]) | changes(session[order])
        if "trial" in trials and not (new_session | changes(trial[order])).all():
            order = np.lexsort((trial, block, session, person))  # it restarts in each block
        new_block = changes(block[order])
        trial = trial[order] if "trial" in trials else places_in_runs(new_session) + 1
        step = np.diff(trial, prepend=np.nan)
        if ((step == 0) & ~new_session & ~new_block).any():
            raise UserError("Trial numbers repeat. Add a session or block column that parts them.")
        correct = column("correct", np.nan)
        response, direction = _side(trials, "response"), _side(trials, "direction")
        direction = np.where(direction == 0, response * np.nan_to_num(2 * correct - 1), direction)
        return cls(
            names=np.asarray(names, dtype=object),
            person=person[order],
            session=np.cumsum(new_session) - 1,
            session_name=column("session", 1, object)[order],
            trial=trial,
            follows=(step == 1) & ~new_session & column("ordered", True, bool)[order],
            after_break=column("after_break", False, bool)[order] | new_block,
            coherence=np.abs(column("coherence", np.nan))[order],
            correct=correct[order],
            rt_s=column("rt_s", np.nan)[order],
            response=response[order],
            direction=direction[order],
            boosted=column("boosted", False, bool)[order],
            boosts_held=column("boosts_held", np.nan)[order],
            deadline_s=column("deadline_s", np.nan)[order],
        )

    def __len__(self) -> int:
        return len(self.person)

    @cached_property
    def answered(self) -> np.ndarray:
        return ~np.isnan(self.rt_s) & ~self.boosted

    @cached_property
    def levels(self) -> np.ndarray:
        return np.unique(self.coherence)

    @cached_property
    def level(self) -> np.ndarray:
        return np.searchsorted(self.levels, self.coherence)

    @cached_property
    def band(self) -> np.ndarray:
        """`level`, with neighbouring coherences merged where there are very many."""
        if len(self.levels) <= MOST_BANDS:
            return self.level
        cuts = np.quantile(self.coherence, np.linspace(0, 1, MOST_BANDS + 1)[1:-1])
        return np.unique(np.searchsorted(cuts, self.coherence), return_inverse=True)[1]

    @cached_property
    def ramp(self) -> np.ndarray:
        """1 where coherence rose from the trial before, -1 where it fell, and otherwise 0."""
        return np.nan_to_num(np.sign(self.coherence - self.previous(self.coherence)))

    @cached_property
    def quarter(self) -> np.ndarray:
        """The paper's blocks: 1 to 4 for equal quarters of a session, 0 for what is left over."""
        place = places_in_runs(changes(self.session))
        sizes = np.bincount(self.session)
        # An unfinished session is cut as the usual one is, so that its quarters match in time.
        size = np.maximum(np.maximum(sizes, int(np.median(sizes))) // 4, 1)[self.session]
        return np.where(place < 4 * size, place // size + 1, 0)

    def previous(self, values: np.ndarray, missing: Any = np.nan) -> np.ndarray:
        """Each trial's predecessor's value."""
        return np.where(self.follows, np.roll(values, 1), missing)

    def of_people(self, chosen: np.ndarray) -> "Timeline":
        """The trials of the participants for whom `chosen` is true."""
        rows = chosen[self.person]
        arrays = {field.name: getattr(self, field.name)[rows] for field in fields(self)[1:]}
        arrays["person"] = (np.cumsum(chosen) - 1)[arrays["person"]]
        arrays["session"] = np.cumsum(changes(arrays["session"])) - 1
        return replace(self, names=self.names[chosen], **arrays)


def _side(trials: pd.DataFrame, name: str) -> np.ndarray:
    if name not in trials:
        return np.zeros(len(trials))
    return trials[name].eq("right").to_numpy(float) - trials[name].eq("left").to_numpy(float)


def _check(trials: pd.DataFrame) -> None:
    if missing := [name for name in REQUIRED if name not in trials]:
        raise UserError(f"The table lacks {', '.join(missing)}. analysis.read_trials maps names.")
    if "condition" in trials and trials["condition"].nunique() > 1:
        raise UserError("The table mixes conditions. Analyse each: trials.groupby('condition').")
    if not trials["coherence"].abs().le(1).all() or trials["rt_s"].le(0).any():
        raise UserError("Each trial needs a coherence from 0 to 1, and an RT above 0 or none.")
    if not trials["correct"].dropna().isin([0, 1]).all():
        raise UserError("correct must be 1, 0 or missing. analysis.read_trials takes other codes.")


def changes(values: np.ndarray) -> np.ndarray:
    """True for the first entry, and wherever a value differs from the one before."""
    return np.concatenate([np.ones(min(len(values), 1), bool), values[1:] != values[:-1]])


def places_in_runs(starts: np.ndarray) -> np.ndarray:
    """0 at each true entry, counting up from there."""
    index = np.arange(len(starts))
    return index - np.maximum.accumulate(np.where(starts, index, 0))


def group_means(values: np.ndarray, groups: np.ndarray, where: np.ndarray) -> np.ndarray:
    """The mean of the chosen values in each group; NaN in a group with none."""
    counts = np.bincount(groups, where)
    totals = np.bincount(groups, np.where(where, values, 0))
    return np.divide(totals, counts, out=np.full(len(counts), np.nan), where=counts > 0)

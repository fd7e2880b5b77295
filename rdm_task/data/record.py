"""One trial's row in a session's CSV."""

from dataclasses import dataclass
from typing import Literal

from rdm_task.design.orders import Side


@dataclass(frozen=True, slots=True)
class Record:
    """The fields are the CSV's columns, in order. docs/data.md describes each."""

    participant: str
    session: int
    condition: str
    trial: int
    block: int
    coherence: float
    ramp: Literal["up", "down"] | None
    direction: Side
    response: Side | None
    correct: bool
    boosted: bool
    timed_out: bool
    rt_s: float | None
    onset_s: float | None
    points: int
    score: int
    boosts_held: int
    deadline_s: float | None
    practice: bool
    rehearsal: bool
    simulated: bool
    after_break: bool
    override: bool
    group: int
    seed: int
    realised_coherence: float | None
    frames_shown: int
    frames_dropped: int
    # Last and never empty, so that a half-written row can always be told from a whole one.
    planned_trials: int

"""Transformed up-down staircases (Levitt, 1971), on a logarithmic scale of coherence."""

from dataclasses import dataclass, field
from statistics import geometric_mean

from rdm_task.design.plan.staircases import UpDown
from rdm_task.session.staircases.tracker import Finding

EARLY_REVERSALS = 2
ENOUGH_REVERSALS = 6
MOST_AT_A_LIMIT = 0.25


@dataclass
class _Track:
    down: int
    coherence: float
    run: int = 0
    heading: int = 0
    """1 if the last step was up, and -1 if it was down."""
    reversals: list[float] = field(default_factory=list)
    shown: list[float] = field(default_factory=list)

    @property
    def found(self) -> float:
        return round(geometric_mean(self.reversals[EARLY_REVERSALS:] or [self.coherence]), 4)


class UpDownTracker:
    def __init__(self, settings: UpDown) -> None:
        self._settings = settings
        self._tracks = [_Track(down, settings.start) for down in settings.down]
        self._turn = 0

    def next(self) -> tuple[str, float]:
        track = self._tracks[self._turn]
        name = f"track {self._turn + 1}" if len(self._tracks) > 1 else ""
        return name, round(track.coherence, 4)

    def take(self, coherence: float, correct: bool) -> None:
        track, settings = self._tracks[self._turn], self._settings
        self._turn = (self._turn + 1) % len(self._tracks)
        track.shown.append(track.coherence)
        track.run = track.run + 1 if correct else 0
        if correct and track.run < track.down:
            return
        heading = -1 if correct else 1
        if heading == -track.heading:
            track.reversals.append(track.coherence)
        track.run, track.heading = 0, heading
        steps = 2 if len(track.reversals) < EARLY_REVERSALS else 1
        moved = track.coherence * settings.step_factor ** (heading * steps)
        track.coherence = min(max(moved, settings.lowest), settings.highest)

    def finding(self, part: str) -> Finding:
        problem = next(filter(None, map(self._problem, self._tracks)), None)
        return Finding(part, [track.found for track in self._tracks], problem)

    def _problem(self, track: _Track) -> str | None:
        late = track.shown[len(track.shown) // 2 :]
        limits = (self._settings.lowest, self._settings.highest)
        if sum(coherence in limits for coherence in late) > MOST_AT_A_LIMIT * len(late):
            return "it kept running into its lowest or highest coherence"
        if len(track.reversals) < EARLY_REVERSALS + ENOUGH_REVERSALS:
            return f"it reversed only {len(track.reversals)} times"
        return None

"""What every running staircase can do."""

from typing import NamedTuple, Protocol


class Finding(NamedTuple):
    part: str
    coherences: list[float]
    problem: str | None
    """Why it did not settle, if it did not."""

    @property
    def settled(self) -> bool:
        return self.problem is None


class Tracker(Protocol):
    def next(self) -> tuple[str, float]:
        """The coming trial's track, which has no name if it is the only one, and its coherence."""

    def take(self, coherence: float, correct: bool) -> None:
        """Learn from an answer. A missed deadline is none."""

    def finding(self, part: str) -> Finding: ...

"""A scripted responder at the live stage, for rehearsals. It is not a model of anyone."""

import math
import random

from rdm_task.design import Condition
from rdm_task.design.schedule import Trial, make_schedule
from rdm_task.design.scoring import Standing
from rdm_task.presentation.display import Event
from rdm_task.presentation.live import LiveStage
from rdm_task.presentation.refresh import Frames
from rdm_task.rig.settings import Rig
from rdm_task.session.flow import Answer
from rdm_task.stimulus.dots import DotPath


def _hurried(condition: Condition) -> Condition:
    """The same design with its pauses cut short."""
    timing = condition.timing.model_copy(update={"fixation_s": 0, "feedback_s": 0.01, "page_s": 0})
    return condition.model_copy(update={"timing": timing})


class Autopilot(LiveStage):
    """Taps the key that each screen wants until the screen takes it. Escape still pauses."""

    def __init__(self, condition: Condition, rig: Rig, frames: Frames, seed: int) -> None:
        super().__init__(_hurried(condition), rig, frames)
        self._random = random.Random(seed)
        trials = make_schedule(condition, seed)
        self._easiest = max(trial.coherence for trial in trials if not trial.practice) or 1
        self._key, self._delay_s, self._due_s = "", math.inf, math.inf
        self._escaped = False

    def page(self, sentence: str, standing: Standing, minimum_s: float = 0) -> None:
        self._tap(self.keys.next, 0.15)
        super().page(sentence, standing)

    def ready(self, trial: Trial, standing: Standing, can_boost: bool) -> bool:
        buys = can_boost and self._random.random() < 0.3
        self._tap(self.keys.boost if buys else self.keys.next, 0)
        return super().ready(trial, standing, can_boost)

    def present(self, path: DotPath) -> Answer:
        difficulty = max(1 - path.coherence / self._easiest, 0)
        errs = self._random.random() < 0.45 * difficulty
        key = self.keys.right if (path.direction == "right") != errs else self.keys.left
        self._tap(key, 0.045 + 0.03 * difficulty + 0.02 * self._random.lognormvariate(-0.5, 0.7))
        return super().present(path)

    def pause(self, standing: Standing) -> None:
        # A person asked for this pause, unless the machine merely stalled.
        self._tap(self.keys.next, math.inf if self._escaped else 1.0)
        super().pause(standing)

    def events(self) -> list[Event]:
        events = super().events()
        self._escaped |= any(event.key == "escape" for event in events)
        if self.now() >= self._due_s:
            events.append(Event(self._due_s if self._delay_s else self.now(), "key", self._key))
            self._due_s = self.now() + self._delay_s
        return events

    def _tap(self, key: str, delay_s: float) -> None:
        self._key, self._delay_s, self._due_s = key, delay_s, self.now() + delay_s
        self._escaped = False

"""The stage that a person sits at: screens on a display, answered with keys."""

import gc
import math
from collections.abc import Callable
from contextlib import suppress

from rdm_task.data.record import Record
from rdm_task.design import Condition
from rdm_task.design.orders import Side
from rdm_task.design.schedule import Trial
from rdm_task.design.scoring import Standing
from rdm_task.presentation.display import Event, Scene
from rdm_task.presentation.frame_loop import Stimulus
from rdm_task.presentation.refresh import Frames
from rdm_task.presentation.screens import Screens, on_bar, photodiode_patch
from rdm_task.rig.settings import Rig
from rdm_task.session.flow import Answer, Interrupted, Stopped
from rdm_task.stimulus.dots import DotPath

RETRY_SAVE_S = 1.0


class LiveStage:
    def __init__(self, condition: Condition, rig: Rig, frames: Frames) -> None:
        self.rig, self.frames, self.display = rig, frames, frames.display
        self.keys, self.timing = condition.keys, condition.timing
        self.screens = Screens(condition)
        self._unread: list[Event] = []
        self.display.events()  # a window loses and regains the focus as it opens

    def now(self) -> float:
        return self.display.now()

    def page(self, sentence: str, standing: Standing, minimum_s: float = 0) -> None:
        self._hold(self.screens.page(sentence, standing, False), minimum_s)
        scene = self.screens.page(sentence, standing, True)
        self._wait(scene, lambda event: event.key == self.keys.next, self.timing.page_s)

    def ready(self, trial: Trial, standing: Standing, can_boost: bool) -> bool:
        def buys(event: Event) -> bool:
            clicked = event.kind == "click" and on_bar(event.place)
            return can_boost and (clicked or event.key == self.keys.boost)

        gc.collect()  # now, so that none is due during the trial
        scene = self.screens.ready(trial, standing)
        return buys(self._wait(scene, lambda event: event.key == self.keys.next or buys(event)))

    def present(self, path: DotPath) -> Answer:
        sides: dict[str, Side] = {self.keys.left: "left", self.keys.right: "right"}
        deadline_s = self.timing.deadline_s or math.inf
        self._hold(self.screens.fixation(), self.timing.fixation_s)
        self._prepare((), lit=True)
        press = None
        with Stimulus(self.frames, path) as stimulus:
            for flip_s in stimulus:
                press = self._first(lambda event: event.key in sides, stimulus.onset_s)
                if press or flip_s - stimulus.onset_s >= deadline_s:
                    break
        if stimulus.stalled:
            raise Interrupted
        # Blank the screen, so that the dots do not stand frozen while the row is saved.
        self._prepare(())
        self.frames.flip()
        answer = Answer(
            None, None, stimulus.onset_s, stimulus.intervals_s, stimulus.shown, stimulus.dropped
        )
        if press and press.time_s - stimulus.onset_s <= deadline_s:
            return answer._replace(response=sides[press.key], rt_s=press.time_s - stimulus.onset_s)
        return answer

    def feedback(self, record: Record, standing: Standing) -> None:
        if scene := self.screens.feedback(record, standing):
            self._hold(scene, self.timing.feedback_s)

    def pause(self, standing: Standing) -> None:
        scene = self.screens.message(self.screens.text.paused, standing)
        while True:
            with suppress(Interrupted):
                choice = self._wait(scene, lambda e: e.key in (self.keys.next, self.keys.quit))
                break
        if choice.key == self.keys.quit:
            raise Stopped

    def cannot_save(self, cause: str, standing: Standing) -> None:
        detail = f"{cause}\nThe session goes on by itself once the trial is saved."
        try:
            self._hold(
                self.screens.message(self.screens.text.cannot_save, standing, detail), RETRY_SAVE_S
            )
        except Interrupted:
            self.pause(standing)

    def close(self, standing: Standing) -> None:
        """The last screen. The data is complete, so any way out of it will do."""
        with suppress(Interrupted, Stopped):
            self.page(self.screens.closing(), standing)

    def events(self) -> list[Event]:
        return self.display.events()

    def _prepare(self, scene: Scene, lit: bool = False) -> None:
        width, height = self.display.size_px
        self.display.prepare(scene + photodiode_patch(self.rig, width / height, lit))

    def _hold(self, scene: Scene, duration_s: float) -> None:
        """Show a scene for a whole number of refreshes."""
        if refreshes := round(duration_s * self.frames.hz):
            self._prepare(scene)
            last_flip_s = self.frames.flip() + (refreshes - 1.5) / self.frames.hz
            self._first(lambda event: False, math.inf)
            while refreshes > 1 and self.frames.flip() < last_flip_s:
                self._first(lambda event: False, math.inf)

    def _wait(self, scene: Scene, accepts: Callable[[Event], bool], deaf_s: float = 0) -> Event:
        self._prepare(scene)
        from_s = self.frames.flip() + deaf_s
        while not (event := self._first(accepts, from_s)):
            self.frames.flip()
        return event

    def _first(self, accepts: Callable[[Event], bool], from_s: float) -> Event | None:
        """The first accepted event after a time. What came after it waits for the next screen."""
        self._unread += self.events()
        while self._unread:
            event = self._unread.pop(0)
            if event.kind == "stop":
                raise Stopped
            if event.kind == "away" or event.key == "escape":
                raise Interrupted
            if event.time_s > from_s and accepts(event):
                return event
        return None

"""The full-screen PsychoPy window."""

import gc
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache

import numpy as np
import pyglet
from PIL.ImageColor import getrgb
from psychopy import logging, monitors, visual

from rdm_task.common.errors import UserError
from rdm_task.design import Condition
from rdm_task.design.fonts import font_path
from rdm_task.hardware.dot_renderer import DotRenderer
from rdm_task.hardware.inputs import Inputs
from rdm_task.presentation.display import Box, Event, Label, Scene
from rdm_task.presentation.paint import paint
from rdm_task.rig.settings import Rig

REHEARSAL_HEIGHT_DEG = 24


@contextmanager
def open_display(condition: Condition, rig: Rig) -> Iterator["WindowDisplay"]:
    """Open the window, and give the screen back however the session ends."""
    logging.console.setLevel(logging.ERROR)
    if rig.screen >= (count := _count_screens(rig.screen)):
        raise UserError(
            f"The rig names screen {rig.screen}, and only {count} connected (counted from 0). "
            "Connect it, or change the rig with 'rdm-task rig --screen'."
        )
    window = visual.Window(
        fullscr=True,
        screen=rig.screen,
        # Sizes come from the rig. This stops PsychoPy from looking for a monitor of its own.
        monitor=monitors.Monitor("rdm-task", autoLog=False),
        units="norm",
        color=getrgb(condition.colours.background),
        colorSpace="rgb255",
        winType="pyglet",
        checkTiming=False,
        gammaErrorPolicy="ignore",
        autoLog=False,
    )
    with closing(window), closing(Inputs(window.winHandle)) as inputs:
        window.winHandle.set_caption("rdm-task")
        display = WindowDisplay(window, inputs, condition, rig)
        gc.freeze()  # a collection would otherwise walk all of PsychoPy, for several frames
        yield display


def _count_screens(wanted: int) -> int:
    """PsychoPy would fall back to the first screen, whose size is not the rig's."""
    count = len(pyglet.canvas.get_display().get_screens())
    if wanted >= count and pyglet.compat_platform.startswith("linux"):
        from pyglet.canvas.xlib import NoSuchDisplayException

        try:  # a separate X screen
            pyglet.canvas.Display(x_screen=wanted)
        except NoSuchDisplayException:
            return count
        return wanted + 1
    return count


class WindowDisplay:
    """A `Display`. All sizes are in the frame buffer's own pixels, so scaling cannot alter them."""

    def __init__(
        self, window: visual.Window, inputs: Inputs, condition: Condition, rig: Rig
    ) -> None:
        self.window, self._inputs = window, inputs
        self.keyboard_backend = inputs.backend
        width, height = map(int, window.frameBufferSize)
        self.size_px = (width, height)
        dots = condition.dots
        unmeasured = height / max(REHEARSAL_HEIGHT_DEG, 1.1 * dots.field_deg)
        self.px_per_deg = rig.px_per_deg(width) or unmeasured
        colour = getrgb(condition.colours.dots)
        self.renderer = DotRenderer(self.size_px, self.px_per_deg, dots.size_deg, colour)
        self._font = font_path(condition.text.font)
        self._picture = lru_cache(maxsize=48)(self._make_picture)
        self._pictures: list[visual.ImageStim] = []
        self._pointer_shown = True

    def now(self) -> float:
        return time.perf_counter()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def prepare(self, scene: Scene) -> None:
        self._pictures = [self._picture(part) for part in scene if getattr(part, "text", True)]
        clickable = any(isinstance(part, Box) and part.rounded for part in scene)
        if clickable != self._pointer_shown:
            self.window.mouseVisible = self._pointer_shown = clickable

    def flip(self, dots_deg: np.ndarray | None = None) -> float:
        for picture in self._pictures:
            picture.draw()
        if dots_deg is not None:
            self.renderer.draw(dots_deg)
        # Stamped straight after the swap has finished, before PsychoPy's own bookkeeping.
        self.window.callOnFlip(self._stamp)
        self.window.flip()
        return self._flip_s

    def events(self) -> list[Event]:
        return self._inputs.read()

    def _stamp(self) -> None:
        self._flip_s = time.perf_counter()

    def _make_picture(self, part: Label | Box) -> visual.ImageStim:
        screen = np.array(self.size_px)
        picture = paint(part, self.size_px[1], self._font)
        place_px = np.round(np.array([part.x, part.y]) * screen[1])
        return visual.ImageStim(
            self.window,
            picture,
            units="norm",
            pos=2 * place_px / screen,
            size=2 * np.array(picture.size) / screen,
            autoLog=False,
        )

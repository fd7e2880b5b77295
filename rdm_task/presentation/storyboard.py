"""A picture of each kind of trial, screen by screen, from the scenes that the window shows."""

from PIL import Image

from rdm_task.design import Condition, font_path
from rdm_task.design.trial.scoring import Standing
from rdm_task.design.trial.timing import DRAWN
from rdm_task.presentation.display import Label, Scene
from rdm_task.presentation.paint import paint
from rdm_task.presentation.screens import Screens
from rdm_task.session.course import Result
from rdm_task.session.trial import Trial
from rdm_task.stimulus.dots import DotPath
from rdm_task.stimulus.film import draw_dots

SCREEN_PX = (800, 600)
SHRINK = 2
SCREEN_HEIGHT_DEG = 20
TITLE_PX, MARGIN_PX, MOST_ROWS = 58, 8, 8


def storyboard(condition: Condition, trials: list[Trial]) -> Image.Image:
    """A row for each kind of trial, with a correct answer."""
    chosen: list[Trial] = []
    for trial in sorted(trials, key=lambda trial: trial.practice):
        if len(chosen) < MOST_ROWS and all(trial.settings != one.settings for one in chosen):
            chosen.append(trial)
    chosen.sort(key=_title)
    rows = [_row(condition, trial) for trial in chosen]
    width, height = (side // SHRINK + MARGIN_PX for side in SCREEN_PX)
    size = (max(map(len, rows)) * width + MARGIN_PX, len(rows) * (height + TITLE_PX))
    sheet = Image.new("RGB", size, "white")
    for row, (trial, screens) in enumerate(zip(chosen, rows, strict=True)):
        top = row * (height + TITLE_PX)
        _write(sheet, _title(trial), MARGIN_PX, top + 4)
        for column, (caption, screen) in enumerate(screens):
            _write(sheet, caption, MARGIN_PX + column * width, top + 30)
            sheet.paste(screen.reduce(SHRINK), (MARGIN_PX + column * width, top + TITLE_PX))
    return sheet


def _title(trial: Trial) -> str:
    levels = [f"{factor}: {level}" for factor, level in trial.slot.variant.levels]
    part = [trial.slot.part.name] if trial.practice or "part" in trial.columns else []
    return ", ".join(part + levels) or "A trial"


def _write(sheet: Image.Image, words: str, left: int, top: int) -> None:
    picture = paint(Label(words, "black", 0, width=3), 460, font_path(""))
    sheet.paste(picture, (left, top), picture)


def _row(condition: Condition, trial: Trial) -> list[tuple[str, Image.Image]]:
    settings, before = trial.settings, Standing()
    height_deg = max(SCREEN_HEIGHT_DEG, 1.1 * max(settings.dots.span_deg))
    screens = Screens(condition, 1 / height_deg)
    scored = settings.scoring.judged(before, "correct", trial.direction, correct=True)
    result = Result("correct", True, before, before if trial.practice else scored, {}, [], 0, 0)
    row = []
    for name, duration_s in (*trial.phases, *trial.closing("correct")):
        if name == "start":
            scene = screens.ready(trial, before, can_boost=False)
        elif name == "feedback":
            scene = screens.feedback(trial, result)
        else:
            scene = screens.phase(name, trial, before)
        picture = (
            _with_dots(condition, trial, height_deg) if name == "motion" else _blank(condition)
        )
        _paint_onto(picture, scene, condition)
        length = getattr(settings.timing, DRAWN[name]) if name in DRAWN else duration_s
        row.append((f"{name}: {_in_words(length)}", picture))
    return row


def _in_words(length: object) -> str:
    if isinstance(length, float):
        return f"{length:g} s"
    return "until a key" if length is None else str(length).partition(" (")[0]


def _paint_onto(picture: Image.Image, scene: Scene, condition: Condition) -> None:
    width_px, height_px = SCREEN_PX
    for element in scene:
        painted = paint(element, height_px, font_path(condition.text.font))
        left = (width_px - painted.width) / 2 + element.x * height_px
        top = (height_px - painted.height) / 2 - element.y * height_px
        picture.paste(painted, (round(left), round(top)), painted)


def _with_dots(condition: Condition, trial: Trial, height_deg: float) -> Image.Image:
    width_px, height_px = SCREEN_PX
    path = DotPath(trial.settings.shown_dots, trial.coherence, trial.direction, trial.seed)
    picture = _blank(condition)
    dots = draw_dots(condition, path.frame(0), height_px, height_deg)
    picture.paste(dots, ((width_px - height_px) // 2, 0))
    return picture


def _blank(condition: Condition) -> Image.Image:
    return Image.new("RGB", SCREEN_PX, condition.colours.background)

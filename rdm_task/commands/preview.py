"""`rdm-task preview`: see a design without running it."""

from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image

from rdm_task.common.plots import schedule_figure
from rdm_task.design import Condition
from rdm_task.design.fonts import font_path
from rdm_task.design.schedule import make_schedule
from rdm_task.presentation.display import Label
from rdm_task.presentation.paint import paint
from rdm_task.stimulus.dots import DotPath
from rdm_task.stimulus.film import film

PANEL_PX, GAP_PX, CAPTION_PX, MOST_PANELS, COLUMNS = 280, 20, 30, 12, 4
GIF_HZ = 50  # GIF counts in hundredths of a second, and browsers slow down anything faster


def write_preview(condition: Condition, folder: Path) -> list[Path]:
    """Write a plot of the schedule and an animation of the dots at each level."""
    folder.mkdir(parents=True, exist_ok=True)
    plot, animation = (folder / f"{condition.name}-{end}" for end in ("schedule.png", "dots.gif"))
    trials = make_schedule(condition, seed=0)
    breaks = [b.number for a, b in pairwise(trials) if a.block != b.block and not a.practice]
    coherences = [trial.coherence for trial in trials]
    schedule_figure(coherences, breaks, condition.practice.trials).savefig(plot, dpi=150)

    levels = np.unique([trial.coherence for trial in trials if not trial.practice])
    shown = levels[np.unique(np.linspace(0, len(levels) - 1, MOST_PANELS).round().astype(int))]
    first, *rest = _panels(condition, shown.tolist())
    first.save(animation, save_all=True, append_images=rest, duration=1000 // GIF_HZ, loop=0)
    return [plot, animation]


def _panels(condition: Condition, levels: list[float]) -> list[Image.Image]:
    columns = len(levels) if len(levels) <= 5 else COLUMNS
    size = (columns * PANEL_PX, -(-len(levels) // columns) * (PANEL_PX + CAPTION_PX))
    sheet = Image.new("RGB", size, condition.colours.background)
    pictures = [sheet.copy() for _ in range(round(1.5 * GIF_HZ))]
    for index, level in enumerate(levels):
        x, y = index % columns * PANEL_PX, index // columns * (PANEL_PX + CAPTION_PX)
        caption = paint(Label(f"{level:g} →", condition.colours.text, 0), 450, font_path(""))
        path = DotPath(condition.dots, level, "right", seed=index)
        for picture, panel in zip(
            pictures, film(condition, path, 1.5, GIF_HZ, PANEL_PX - 2 * GAP_PX), strict=True
        ):
            picture.paste(panel, (x + GAP_PX, y + CAPTION_PX))
            picture.paste(caption, (x + (PANEL_PX - caption.width) // 2, y + 6), caption)
    return pictures

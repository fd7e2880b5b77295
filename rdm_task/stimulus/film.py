"""Dots as pictures, with no window: for previews and for movies of logged trials."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from rdm_task.design import Condition
from rdm_task.stimulus.dots import DotPath


def draw_dots(condition: Condition, dots_deg: np.ndarray, side_px: int) -> Image.Image:
    """A square picture of the field, drawn at three times the size so that edges are smooth."""
    fine_px = 3 * side_px
    px_per_deg = fine_px / (1.08 * condition.dots.field_deg)
    radius = max(condition.dots.size_deg * px_per_deg / 2, 2)
    mask = Image.new("L", (fine_px, fine_px))
    pen = ImageDraw.Draw(mask)
    for x, y in (dots_deg.T * px_per_deg).tolist():
        pen.circle((fine_px / 2 + x, fine_px / 2 - y), radius, fill=255)
    return ImageOps.colorize(mask.reduce(3), condition.colours.background, condition.colours.dots)


def film(
    condition: Condition, path: DotPath, duration_s: float, rate_hz: float, side_px: int
) -> Iterator[Image.Image]:
    for frame in range(max(1, round(duration_s * rate_hz))):
        yield draw_dots(condition, path.at(frame * condition.dots.step_hz / rate_hz), side_px)


def save_movie(file: Path, pictures: Iterable[Image.Image], rate_hz: float, side_px: int) -> None:
    import imageio_ffmpeg

    writer = imageio_ffmpeg.write_frames(
        str(file.resolve()), (side_px, side_px), fps=rate_hz, quality=8
    )
    writer.send(None)
    for picture in pictures:
        writer.send(picture.tobytes())
    writer.close()

"""Dots as pictures, with no window: for previews and for movies of logged trials."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from PIL import Image, ImageDraw

from rdm_task.design import Condition
from rdm_task.stimulus.dots import DotFrame, DotPath

_OVERSAMPLING = 3  # for smooth edges
_MARGIN = 1.08


def draw_dots(condition: Condition, frame: DotFrame, side_px: int) -> Image.Image:
    """A square picture of the middle of the screen, wide enough to hold the field."""
    fine_px = _OVERSAMPLING * side_px
    px_per_deg = fine_px / (_MARGIN * max(*condition.dots.span_deg, *frame.dots.span_deg))
    radius = max(frame.dots.size_deg * px_per_deg / 2, 2)
    picture = Image.new("RGB", (side_px, side_px), condition.colours.background)
    for colour, places_deg in frame.by_colour(condition.colours.dots):
        mask = Image.new("L", (fine_px, fine_px))
        pen = ImageDraw.Draw(mask)
        for x, y in (places_deg.T * px_per_deg).tolist():
            pen.circle((fine_px / 2 + x, fine_px / 2 - y), radius, fill=255)
        picture.paste(colour, mask=mask.reduce(_OVERSAMPLING))
    return picture


def film(
    condition: Condition, path: DotPath, duration_s: float, rate_hz: float, side_px: int
) -> Iterator[Image.Image]:
    for frame in range(max(1, round(duration_s * rate_hz))):
        yield draw_dots(condition, path.frame(frame * path.dots.step_hz / rate_hz), side_px)


def save_movie(file: Path, pictures: Iterable[Image.Image], rate_hz: float, side_px: int) -> None:
    import imageio_ffmpeg

    writer = imageio_ffmpeg.write_frames(
        str(file.resolve()), (side_px, side_px), fps=rate_hz, quality=8
    )
    writer.send(None)
    for picture in pictures:
        writer.send(picture.tobytes())
    writer.close()

"""Turn labels and boxes into pictures, with the very font that `check` examined."""

import re
from functools import lru_cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from rdm_task.presentation.display import Box, Label

_LINE_HEIGHT = 1.45


def paint(element: Label | Box, screen_height_px: int, font: Path) -> Image.Image:
    """An RGBA picture with even sides, so that its pixels fall on the screen's."""
    if isinstance(element, Label):
        mask = _label_mask(element, screen_height_px, font)
    else:
        mask = _box_mask(element, screen_height_px)
    picture = Image.new("RGBA", mask.size, element.colour)
    picture.putalpha(mask)
    return picture


def _even(pixels: float) -> int:
    return 2 * max(1, round(pixels / 2))


def _box_mask(box: Box, scale: int) -> Image.Image:
    width, height = _even(box.width * scale), _even(box.height * scale)
    fine = Image.new("L", (4 * width, 4 * height))
    radius = min(width, height) if box.rounded else 0
    ImageDraw.Draw(fine).rounded_rectangle((0, 0, 4 * width - 1, 4 * height - 1), radius, fill=255)
    return fine.reduce(4)


def _label_mask(label: Label, scale: int, font_file: Path) -> Image.Image:
    size = round(label.size * scale)
    while True:  # shrink long text until it fits
        font = _font(font_file, size)
        lines = _wrap(label.text, font, label.width * scale)
        if len(lines) * size * _LINE_HEIGHT <= label.height * scale or size <= 8:
            break
        size = int(size * 0.9)
    width = _even(max(map(font.getlength, lines)) + size)
    mask = Image.new("L", (width, _even(len(lines) * size * _LINE_HEIGHT)))
    for index, line in enumerate(lines):
        place = (width / 2, round((index + 0.5) * size * _LINE_HEIGHT))
        ImageDraw.Draw(mask).text(place, line, fill=255, font=font, anchor="mm")
    return mask


@lru_cache
def _font(file: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size)


def _wrap(text: str, font: ImageFont.FreeTypeFont, width_px: float) -> list[str]:
    """Break at spaces, or anywhere in a run too long for a line (Chinese has no spaces)."""
    lines = []
    for paragraph in text.split("\n"):
        line = ""
        for word in re.findall(r"[^ ]+ *", paragraph):
            for piece in word if font.getlength(word) > width_px else [word]:
                if line and font.getlength((line + piece).rstrip()) > width_px:
                    lines.append(line.rstrip())
                    line = ""
                line += piece
        lines.append(line.rstrip())
    return lines

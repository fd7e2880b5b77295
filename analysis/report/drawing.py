"""Finish a figure, whichever section drew it: say whose it is, and keep its labels legible."""

import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from analysis.common.output import figure_files
from analysis.report.figures.styles import shortened
from rdm_task.common.plots import FONT, GREY

LONGEST_LINE, LONGEST_TICK = 70, 36


def drawn(draw: Callable[[], Figure], stem: str, whose: str, simulated: bool) -> dict[str, bytes]:
    """The figure's files. Each names its condition, since it may travel without its report."""
    figure = draw()
    title = shortened(whose, LONGEST_LINE - 20) + (" · Simulated data" if simulated else "")
    figure.suptitle(title, x=0.995, ha="right", fontsize=8, color=GREY)
    _shorten_labels(figure)
    _find_fonts(figure)
    return figure_files(stem, figure)


def quiet_about_glyphs() -> None:
    """A browser finds its own font for the SVG, even where this computer has none for the PDF."""
    warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")


def _shorten_labels(figure: Figure) -> None:
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            labels = [tick.label1.get_text() for tick in axis.majorTicks]
            if (shorter := [shortened(label, LONGEST_TICK) for label in labels]) != labels:
                places = axis.get_majorticklocs()
                axis.set_ticks(places, shorter[: len(places)])
    for text in figure.findobj(Text):
        text.set_text(shortened(text.get_text(), LONGEST_LINE))


def _find_fonts(figure: Figure) -> None:
    """Give each label in another script the installed fonts that can draw it."""
    for text in figure.findobj(Text):
        families = dict.fromkeys(filter(None, map(_other_family, text.get_text())))
        if families:
            text.set_fontfamily([FONT, *families, "sans-serif"])


@cache
def _other_family(letter: str) -> str | None:
    """An installed font with a letter that ours lacks."""
    if letter.isascii() or _has(font_manager.findfont(FONT), letter):
        return None
    upright = (font for font in font_manager.fontManager.ttflist if font.style == "normal")
    usable = (f for f in upright if Path(f.fname).exists() and "Last Resort" not in f.name)
    return next((font.name for font in usable if _has(font.fname, letter)), None)


def _has(font_file: str, letter: str) -> bool:
    return font_manager.get_font(font_file).get_char_index(ord(letter)) != 0

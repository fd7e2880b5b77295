"""The figure of a model's check."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analysis.ddm.results.cells import ALL_TRIALS
from rdm_task.common.plots import BLUE, RED, new_figure

MOST_CELLS_SIDE_BY_SIDE = 18
_TITLES = {
    "accuracy": "Accuracy",
    "share_right": "Share of right",
    "share_missed": "Share missed",
    "correct": "Correct RT (s)",
    "error": "Error RT (s)",
    "right": "RT of right (s)",
    "left": "RT of left (s)",
}


def fit_check(rows: pd.DataFrame) -> Figure:
    """For one model's rows: a panel for each kind of statistic, with the cells along the bottom."""
    cells = list(rows["cell"].unique())
    factors, names = _cell_names(cells)
    rows = rows.assign(place=pd.Categorical(rows["cell"], cells).codes)
    kinds = rows["statistic"].str.replace(r"_q\d+_s$", "", regex=True)
    panels = [(title, rows[kinds == kind]) for kind, title in _TITLES.items() if kind in set(kinds)]
    panels = [(title, own) for title, own in panels if own["observed"].any() or own["misfit"].any()]
    stacked = len(cells) * len(panels) > MOST_CELLS_SIDE_BY_SIDE or (
        len(cells) > 1 and "×" in factors
    )
    figure = new_figure(height_in=1.4 * len(panels) + 0.9 if stacked else 2.7)
    shape = (len(panels), 1) if stacked else (1, len(panels))
    grid = figure.subplots(*shape, squeeze=False).ravel()
    for axes, (title, own) in zip(grid, panels, strict=True):
        _draw(axes, own)
        axes.set(ylabel=title, xlim=(-0.6, len(cells) - 0.4))
        axes.yaxis.set_major_locator(MaxNLocator(4))
        if stacked and axes is not grid[-1]:
            axes.set_xticks([])
            continue
        room = (90 if stacked else 80 // len(panels)) / len(cells)
        crowded = max(len(line) for name in names for line in name.split("\n")) > room
        shown = [name.replace("\n", ", ") for name in names] if crowded else names
        axes.set_xticks(range(len(cells)), shown, rotation=90 if crowded else 0, fontsize=8)
    figure.supxlabel(factors, fontsize=9)
    return figure


def _draw(axes: Axes, rows: pd.DataFrame) -> None:
    """A cell's quantiles stand a little apart, since their intervals can overlap."""
    percent = rows["statistic"].str.extract(r"_q(\d+)_s", expand=False).astype(float).fillna(50)
    places, outside = rows["place"] + (percent - 50) / 150, rows["misfit"] == 1
    axes.vlines(places, rows["ci_low"], rows["ci_high"], BLUE, alpha=0.45, linewidth=2.5)
    axes.plot(places[~outside], rows["observed"][~outside], ".", color="black", markersize=3.5)
    axes.plot(places[outside], rows["observed"][outside], "x", color=RED, markersize=4)


def _cell_names(cells: list[str]) -> tuple[str, list[str]]:
    """The axis's title and its labels. Factors that every cell has are named once, in the title."""
    pairs = [[part.partition(" = ") for part in cell.split(", ")] for cell in cells]
    factors = {
        tuple(p[0] for p in own) for own, c in zip(pairs, cells, strict=True) if c != ALL_TRIALS
    }
    if len(factors) != 1:
        return "", [cell[:30] for cell in cells]
    names = ["\n".join((level or factor)[:14] for factor, _, level in own) for own in pairs]
    return " × ".join(*factors)[:70], names

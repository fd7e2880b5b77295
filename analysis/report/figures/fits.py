"""Figures of fitted models: the estimates, their comparison, and the check of a fit."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analysis.inference.cells import ALL_TRIALS
from analysis.inference.check import COLUMNS
from analysis.report.figures.styles import draw_intervals, label, measure_titles, model_styles
from rdm_task.common.plots import BLUE, GREY, RED, new_figure

# With more than these, a figure cannot be read. Its caption says what is left out.
MOST_ESTIMATES = 12
MOST_PARTICIPANTS = 3
MOST_TRIALS = 2000

PANELS_IN_A_ROW = 4
MOST_CELLS_SIDE_BY_SIDE = 18


def estimates(table: pd.DataFrame, names: list[str]) -> Figure:
    """A panel for each coefficient, and in it a strip of participants for each model."""
    n_rows = math.ceil(len(names) / PANELS_IN_A_ROW)
    styles = model_styles(table["model"])
    figure = new_figure(height_in=0.4 + 1.8 * n_rows)
    for index, name in enumerate(names, 1):
        axes = figure.add_subplot(n_rows, min(len(names), PANELS_IN_A_ROW), index)
        for place, (model, style) in enumerate(styles.items()):
            values = table.loc[table["model"] == model, name].dropna().to_numpy()
            _strip(axes, place, values, style)
        axes.set_title(label(name).replace(": ", ":\n", 1), fontsize=8, y=1)
        axes.set(xticks=[], xlim=(-0.6, len(styles) - 0.4))
        axes.yaxis.set_major_locator(MaxNLocator(4))
    if len(styles) > 1:
        handles = [axes.plot([], [], "o", color=style["color"])[0] for style in styles.values()]
        figure.legend(handles, list(styles))
    return figure


def comparison(bic: pd.DataFrame) -> Figure:
    """From a column of BICs for each model: each participant's, less that of the best in sum."""
    best = bic.sum().idxmin()
    styles = model_styles(pd.Series(bic.columns))
    others = [name for name in bic if name != best]
    figure = new_figure(width_in=min(7, 2.5 + len(others)), height_in=2.2)
    axes = figure.subplots()
    axes.axhline(0, color=GREY, linewidth=0.7)
    for place, name in enumerate(others):
        differences = (bic[name] - bic[best]).to_numpy()
        if len(differences) > 1:
            _strip(axes, place, differences, styles[name])
        else:
            axes.bar(place, differences, width=0.5, color=styles[name]["color"])
    axes.set_xticks(range(len(others)), others)
    axes.set(xlabel="Model", ylabel=f"BIC minus that of\n“{best}”", xlim=(-0.6, len(others) - 0.4))
    axes.yaxis.set_major_locator(MaxNLocator(4))
    return figure


def _strip(axes: Axes, place: int, values: np.ndarray, style: dict) -> None:
    """A point for each participant, and a bar at the median."""
    if len(values):
        spread = np.linspace(-0.25, 0.25, len(values) + 2)[1:-1]
        axes.plot(place + spread, values, ".", color=style["color"], alpha=0.6)
        axes.plot([place - 0.35, place + 0.35], [np.median(values)] * 2, "k", linewidth=1.2)


def thresholds(table: pd.DataFrame) -> Figure:
    people = table["participant"].unique()[:MOST_PARTICIPANTS]
    styles = model_styles(table["model"])
    figure = new_figure(height_in=1.1 + 0.75 * len(people))
    grid = figure.subplots(len(people), squeeze=False).ravel()
    shown = table[table["participant"].isin(people)]
    longest = min(shown.groupby(["participant", "model"]).size().max(), MOST_TRIALS)
    lines = {}
    for axes, who in zip(grid, people, strict=True):
        for model, rows in shown[shown["participant"] == who].groupby("model", sort=False):
            bounds = rows["bound"].to_numpy()[:MOST_TRIALS]
            style = styles[model] | {"lw": 0.7}
            (lines[model],) = axes.plot(np.arange(len(bounds)) + 1, bounds, **style)
        axes.set(ylabel="Bound", xlim=(0, longest + 1))
        axes.set_title(who, pad=2, y=1)
        axes.yaxis.set_major_locator(MaxNLocator(2))
        if axes is not grid[-1]:
            axes.set_xticks([])
    axes.set_xlabel("Fitted trial")
    figure.legend(list(lines.values()), list(lines))
    return figure


def fit_check(rows: pd.DataFrame, sides: dict[str, str]) -> Figure:
    """For one model's rows: a panel for each kind of statistic, with the cells along the bottom."""
    titles = measure_titles(sides) | {
        "share_missed": "Share missed",
        "correct": "Correct RT (s)",
        "error": "Error RT (s)",
        "right": f"RT of “{sides['right']}” (s)",
        "left": f"RT of “{sides['left']}” (s)",
    }
    cells = list(rows["cell"].unique())
    factors, names = _cell_names(rows.replace({"direction": sides}))
    rows = rows.assign(place=pd.Categorical(rows["cell"], cells).codes)
    kinds = rows["statistic"].str.replace(r"_q\d+_s$", "", regex=True)
    panels = [(title, rows[kinds == kind]) for kind, title in titles.items() if kind in set(kinds)]
    panels = [(title, own) for title, own in panels if own["observed"].any() or own["misfit"].any()]
    is_crossed = len(cells) > 1 and "×" in factors
    stacked = is_crossed or len(cells) * len(panels) > MOST_CELLS_SIDE_BY_SIDE
    figure = new_figure(height_in=1.4 * len(panels) + 0.7 if stacked else 2.7)
    shape = (len(panels), 1) if stacked else (1, len(panels))
    grid = figure.subplots(*shape, squeeze=False).ravel()
    for axes, (title, own) in zip(grid, panels, strict=True):
        _observed_and_predicted(axes, own)
        axes.set(ylabel=title, xlim=(-0.6, len(cells) - 0.4))
        axes.yaxis.set_major_locator(MaxNLocator(4))
        if stacked and axes is not grid[-1]:
            axes.set_xticks([])
            continue
        axes.set_xticks(range(len(cells)), names, fontsize=8)
        axes.set_xlabel(factors)
    return figure


def _observed_and_predicted(axes: Axes, rows: pd.DataFrame) -> None:
    """A cell's quantiles stand a little apart, since their intervals can overlap."""
    percent = rows["statistic"].str.extract(r"_q(\d+)_s", expand=False).astype(float).fillna(50)
    places = rows["place"] + (percent - 50) / 150
    outside = rows["misfit"] == 1
    axes.plot(places[~outside], rows["observed"][~outside], ".", color="black", markersize=3.5)
    axes.plot(places[outside], rows["observed"][outside], "x", color=RED, markersize=4)
    style = {"alpha": 0.45, "linewidth": 2.5, "zorder": 1}
    draw_intervals(axes, places, rows["ci_low"], rows["ci_high"], BLUE, **style)


def _cell_names(rows: pd.DataFrame) -> tuple[str, list[str]]:
    """The axis's title and its labels. Factors that every cell has are named once, in the title."""
    cells = rows.drop_duplicates("cell").set_index("cell")
    levels = cells.drop(index=ALL_TRIALS, columns=list(COLUMNS), errors="ignore")
    levels = levels.dropna(axis="columns", how="all")
    if levels.isna().any(axis=None):
        return "", list(cells.index)
    names = {cell: "\n".join(own) for cell, own in levels.iterrows()}
    return " × ".join(levels.columns), [names.get(cell, cell) for cell in cells.index]

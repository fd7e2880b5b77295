"""Figures of effects and of cells."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from analysis.behaviour.statistics import Estimate
from analysis.behaviour.summaries import interval_columns
from analysis.inference import attribution
from analysis.inference.cells import Cell
from analysis.inference.effect_conclusion import Answer
from analysis.inference.wording import capitalised
from analysis.models.model import PARAMETERS
from analysis.report.figures.styles import (
    change_label,
    draw_cells,
    draw_intervals,
    label,
    measure_titles,
)
from rdm_task.common.plots import BLUE, GREY, RED, new_figure

_VERDICT_STYLES = {
    "changed": {"color": BLUE, "marker": "o"},
    "ambiguous": {"color": RED, "marker": "D", "markerfacecolor": "white"},
    "no evidence": {"color": GREY, "marker": "o", "markerfacecolor": "white"},
}


def draw_effect(
    axes: Axes, place: int, estimate: Estimate, scale: Callable[[float], float], verdict: str
) -> Line2D:
    """An estimate and its interval, in the style of its verdict. Returns the point."""
    style: dict[str, Any] = _VERDICT_STYLES[verdict]
    ends = [scale(estimate.low), scale(estimate.high)]
    axes.plot(ends, [place, place], color=style["color"], linewidth=1.6)
    return axes.plot(scale(estimate.value), place, linestyle="", markersize=6, **style)[0]


def name_verdicts(figure: Figure, points: Mapping[str, Line2D]) -> None:
    if drawn := [verdict for verdict in _VERDICT_STYLES if verdict in points]:
        figure.legend([points[verdict] for verdict in drawn], list(map(capitalised, drawn)))


def estimated_in(answers: Sequence[Answer]) -> list[str]:
    return [name for name in attribution.PARAMETERS if any(name in a.estimates for a in answers)]


def effect_scale(name: str) -> tuple[str, Callable[[float], float]]:
    """A parameter's title with the unit in which its change is shown, and what converts to it."""
    if name == "guesses":
        return "Log odds of a fast guess", float
    parameter = PARAMETERS[name]
    unit = f" ({parameter.change_unit})" if parameter.change_unit else ""
    return capitalised(parameter.label) + unit, lambda change: float(parameter.shown_change(change))


def effect_test(answers: Sequence[Answer]) -> Figure:
    """A panel for each parameter, and in each a line for every term."""
    names = estimated_in(answers)
    n_rows = max(math.ceil(len(names) / 3), 1)
    figure = new_figure(height_in=0.25 + n_rows * (0.5 + 0.38 * len(answers)))
    grid = figure.subplots(n_rows, math.ceil(len(names) / n_rows) or 1, sharey=True, squeeze=False)
    legend: dict[str, Line2D] = {}
    for axes, name in zip(grid.flat, names, strict=False):
        title, scale = effect_scale(name)
        axes.axvline(0, color=GREY, linewidth=0.7)
        for place, answer in enumerate(answers):
            if name in answer.estimates:
                estimate, verdict = answer.estimates[name], answer.verdict(name)
                legend[verdict] = draw_effect(axes, place, estimate, scale, verdict)
        axes.set(xlabel=title)
        axes.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])
    for unused in grid.flat[len(names) :]:
        unused.remove()
    labels = [answer.contrast.label.replace(": ", ":\n", 1) for answer in answers]
    for axes in figure.axes[:1]:
        axes.set_yticks(range(len(answers)), labels)
        axes.set_ylim(len(answers) - 0.4, -0.6)
    name_verdicts(figure, legend)
    return figure


def behaviour(
    by_variable: Mapping[str, pd.DataFrame], measures: Sequence[str], sides: Mapping[str, str]
) -> Figure:
    """A row of panels for each variable, with each measure's mean at its levels."""
    titles = measure_titles(sides)
    figure = new_figure(height_in=0.2 + 1.9 * len(by_variable))
    grid = figure.subplots(len(by_variable), len(measures), squeeze=False)
    for row, (variable, levels) in zip(grid, by_variable.items(), strict=True):
        places = np.arange(len(levels))
        for axes, measure in zip(row, measures, strict=True):
            axes.plot(places, levels[measure], "o", color=BLUE)
            low, high = (levels[column] for column in interval_columns(measure))
            draw_intervals(axes, places, low, high, BLUE)
            if measure == "share_right":
                axes.axhline(0.5, color=GREY, linewidth=0.7, linestyle=":")
            axes.set_xticks(places, levels.index)
            axes.set(xlabel=variable, ylabel=titles[measure], xlim=(-0.5, len(levels) - 0.5))
    return figure


def effects(table: pd.DataFrame) -> Figure:
    """A panel for each parameter, and a line for each of its effects."""
    panels = list(table.groupby("parameter", sort=False))
    heights_in = [0.65 + 0.32 * len(rows) for _, rows in panels]
    figure = new_figure(height_in=sum(heights_in) + 0.2)
    ratios = [len(rows) + 0.5 for _, rows in panels]
    grid = figure.subplots(len(panels), squeeze=False, height_ratios=ratios)
    for axes, (parameter, rows) in zip(grid.ravel(), panels, strict=True):
        estimate, low, high = (
            PARAMETERS[parameter].shown_change(rows[column].to_numpy())
            for column in ("estimate", "ci_low", "ci_high")
        )
        places = np.arange(len(rows))
        axes.axvline(0, color=GREY, linewidth=0.7)
        axes.hlines(places, low, high, BLUE, linewidth=1.4)
        axes.plot(estimate, places, "o", color=BLUE)
        axes.set_yticks(places, rows["term"])
        axes.set(xlabel=change_label(parameter), ylim=(len(rows) - 0.4, -0.6))
    return figure


def cells(by_parameter: dict[str, list[Cell]]) -> Figure:
    """A panel for each parameter: every participant's values, and each cell's mean and interval."""
    counts = [len(own) for own in by_parameter.values()]
    stacked = sum(counts) > 9
    figure = new_figure(
        width_in=7 if stacked else min(7, 1.6 * len(counts) + 0.9 * sum(counts)),
        height_in=2.4 * len(counts) if stacked else 2.6,
    )
    if stacked:
        grid = figure.subplots(len(counts), squeeze=False)
    else:
        grid = figure.subplots(1, len(counts), squeeze=False, width_ratios=counts)
    for axes, (parameter, own) in zip(grid.ravel(), by_parameter.items(), strict=True):
        people = np.array([cell.own_values for cell in own])
        draw_cells(axes, people, [cell.estimate for cell in own])
        if (neutral := PARAMETERS[parameter].neutral) and PARAMETERS[parameter].favours_a_response:
            axes.axhline(neutral, color=GREY, linewidth=0.7, linestyle=":")
        names = ["\n".join(cell.levels.values()) for cell in own]
        axes.set_xticks(range(len(own)), names)
        axes.set(xlabel=" × ".join(own[0].levels), ylabel=label(parameter))
    return figure

"""Figures of what participants did."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from analysis.behaviour.summaries import answers_of
from analysis.trials.timeline import MOST_BANDS, Timeline
from rdm_task.common.plots import BLUE, GREEN, GREY, PINK, RED, new_figure, schedule_figure

MOST_LINES = 12
_COLOURS = (BLUE, RED, GREEN, PINK, "#e69f00", "#000000")
_MARKERS = "osD^v"


def label_of(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def by_difficulty(line: Timeline, cells: dict[str, pd.Series]) -> Figure:
    """Choices and RTs. With one level of difficulty, the cells take its place on the axis."""
    answers = answers_of(line).assign(person=line.person, band=line.band, x=line.coherence)
    answers["cell"], names = _cell_codes(line, cells)
    answers = answers[line.answered & (answers["cell"] < MOST_LINES)]
    names, is_single = names[:MOST_LINES], line.difficulty.column is None
    if is_single:
        answers = answers.assign(band=answers["cell"], x=answers["cell"], cell=0)
    choices = {"accuracy": "Accuracy"} if line.has_correct else {"share_right": "Share rightward"}

    figure = new_figure(height_in=2.8)
    panels = zip(
        figure.subplots(1, 2), (choices | {"mean_rt_s": "Mean RT (s)"}).items(), strict=True
    )
    for axes, (column, label) in panels:
        if len(line.names) > 1 and (is_single or not cells):
            _each_participant(axes, answers, column)
        styles = zip(answers.groupby("cell"), cycle(_COLOURS), cycle(_MARKERS), strict=False)
        for (cell, own), colour, marker in styles:
            means = own.groupby("band")[["x", column]].mean()
            axes.plot(means["x"], means[column], marker=marker, color=colour, label=names[cell])
        axes.set_ylabel(label)
        if is_single:
            axes.set_xticks(range(len(names)), names, rotation=30 * (len(names) > 3))
            axes.set(xlabel=", ".join(cells), xlim=(-0.5, len(names) - 0.5))
        else:
            _name_levels(axes, line, "x")
    if cells and not is_single:
        entries = figure.axes[0].get_legend_handles_labels()
        figure.legend(*entries, title=", ".join(cells), loc="outside right center")
    return figure


def schedule(line: Timeline) -> Figure:
    figure = schedule_figure(line.coherence.tolist())
    _name_levels(figure.axes[0], line, "y")
    return figure


def ratings(line: Timeline, scales: dict[str, pd.DataFrame]) -> Figure:
    figure = new_figure(height_in=0.4 + 2.2 * len(scales))
    rows = figure.subplots(len(scales), 2, squeeze=False)
    for (by_level, by_rating), (scale, rated) in zip(rows, scales.items(), strict=True):
        for correct, colour, style, label in ((1, BLUE, "o-", "Correct"), (0, RED, "s--", "Error")):
            means = rated[rated["correct"] == correct].groupby("band").mean()
            by_level.plot(means["coherence"], means["rating"], style, color=colour, label=label)
        by_level.set_ylabel(f"Mean {scale}")
        by_level.legend()
        _name_levels(by_level, line, "x")

        steps = rated["rating"]
        is_continuous = steps.nunique() > MOST_BANDS
        groups = pd.qcut(steps, 6, duplicates="drop") if is_continuous else steps.to_numpy()
        means = rated.groupby(groups, observed=True)[["rating", "correct"]].mean()
        by_rating.plot(means["rating"], means["correct"], "o-", color=BLUE)
        by_rating.set(xlabel=scale.capitalize(), ylabel="Accuracy")
        if not is_continuous:
            by_rating.set_xticks(means["rating"])
    return figure


def staircases(tracks: list[tuple[np.ndarray, bool]]) -> Figure:
    """Each track is its coherences, and whether it settled."""
    figure = new_figure()
    axes, faintness = figure.subplots(), max(0.08, len(tracks) ** -0.5)
    for settled, colour, alpha in ((True, BLUE, faintness), (False, RED, 0.8)):
        own = [steps for steps, verdict in tracks if verdict == settled]
        paths = [np.column_stack([np.arange(len(steps)) + 1, steps]) for steps in own]
        axes.add_collection(LineCollection(paths, colors=colour, alpha=alpha, linewidths=0.7))
    axes.autoscale()
    axes.set(xlabel="Trial of the staircase", ylabel="Coherence", ylim=(0, None))
    return figure


def _cell_codes(line: Timeline, cells: dict[str, pd.Series]) -> tuple[np.ndarray, list[str]]:
    if not cells:
        return np.zeros(len(line), int), ["All trials"]
    groups = pd.DataFrame(cells).groupby(list(cells), observed=True)
    names = [", ".join(map(label_of, key)) for key, _ in groups]
    return groups.ngroup().to_numpy(), names


def _each_participant(axes: Axes, answers: pd.DataFrame, column: str) -> None:
    means = answers.groupby(["person", "band"])[["x", column]].mean()
    if answers["band"].nunique() == 1:
        axes.plot(np.linspace(-0.2, 0.2, len(means)) + means["x"], means[column], ".", color=GREY)
        return
    starts = np.flatnonzero(np.diff(means.index.get_level_values("person"))) + 1
    curves = np.split(means.to_numpy(), starts)
    axes.add_collection(LineCollection(curves, colors=GREY, alpha=0.3, linewidths=0.6))


def _name_levels(axes: Axes, line: Timeline, which: str) -> None:
    """Levels that are not coherences stand at their ranks, under their own names."""
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_label_text(line.difficulty.title)
    if not line.difficulty.is_coherence:
        every = 1 + len(line.levels) // 8
        labels = [label_of(label) for label in line.difficulty.labels[::every]]
        axis.set_ticks(line.levels[::every], labels)

"""Figures of what participants did."""

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from analysis.trials.timeline import Timeline
from rdm_task.common.plots import BLUE, GREY, RED, new_figure


def by_coherence(trials: pd.DataFrame) -> Figure:
    line = Timeline.of(trials)
    columns = {
        name: getattr(line, name) for name in ("person", "band", "coherence", "correct", "rt_s")
    }
    answers = pd.DataFrame(columns)[line.answered]
    overall, each = answers.groupby("band").mean(), answers.groupby(["person", "band"]).mean()
    figure = new_figure()
    for axes, name, label in zip(
        figure.subplots(1, 2), ("correct", "rt_s"), ("Accuracy", "Mean RT (s)"), strict=True
    ):
        points = each[["coherence", name]].to_numpy()
        curves = np.split(points, np.flatnonzero(np.diff(each.index.codes[0])) + 1)
        axes.add_collection(LineCollection(curves, colors=GREY, alpha=0.3, linewidths=0.6))
        axes.plot(overall["coherence"], overall[name], "o-", color=BLUE)
        axes.set(xlabel="Coherence", ylabel=label)
    return figure


def ramps(table: pd.DataFrame) -> Figure:
    figure = new_figure()
    bars, paired = figure.subplots(1, 2)
    places, step = np.arange(len(table)), 1 + len(table) // 9
    for shift, side, colour, label in (
        (-0.2, "up", BLUE, "Up (easier)"),
        (0.2, "down", RED, "Down (harder)"),
    ):
        means, sds = table[f"mean_{side}_s"], table[f"sd_{side}_s"]
        bars.bar(
            places + shift, means, 0.38, yerr=sds, color=colour, label=label, error_kw={"lw": 0.8}
        )
    bars.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    bars.set(ylabel="RT (s)", ylim=(0, None))
    if table["paired_difference_s"].notna().any():
        paired.vlines(
            places, 1000 * table["paired_ci_low_s"], 1000 * table["paired_ci_high_s"], "k", lw=1
        )
        paired.plot(places, 1000 * table["paired_difference_s"], "ko")
    paired.axhline(0, color=GREY, linewidth=0.7)
    paired.set(ylabel="Down minus up (ms)", xlim=(-0.6, len(table) - 0.4))
    for axes in (bars, paired):
        axes.set_xticks(places[::step], [f"{level:g}" for level in table["coherence"][::step]])
        axes.set_xlabel("Coherence")
    return figure


def boosts(table: pd.DataFrame) -> Figure:
    figure = new_figure(height_in=2.4)
    axes, labels = figure.subplots(), [f"{level:g}" for level in table["coherence"]]
    axes.bar(labels, 100 * table["share"], 0.6, color=BLUE, alpha=0.8, label="Boosts spent")
    axes.plot(labels, 100 * table["chance"], "k_", markersize=30, label="Chance, by the schedule")
    axes.plot(
        labels, 100 * table["chance_when_held"], "D", color=RED, label="Chance, with a full bar"
    )
    axes.set(xlabel="Coherence", ylabel="Share (%)")
    figure.legend(loc="outside right center", markerscale=0.7)
    return figure

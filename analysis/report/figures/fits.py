"""Figures of models and their parameters."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.report.figures.styles import label, model_styles
from rdm_task.common.plots import new_figure

MOST_PANELS, MOST_TRIALS = 4, 200


def estimates(table: pd.DataFrame, names: list[str]) -> Figure:
    rows = -(-len(names) // 4)
    figure, styles = new_figure(height_in=2.3 * rows), model_styles(table["model"])
    for index, name in enumerate(names):
        axes = figure.add_subplot(rows, min(len(names), 4), index + 1)
        for place, (model, style) in enumerate(styles.items()):
            if len(values := table.loc[table["model"] == model, name].dropna()):
                spread = np.linspace(-0.22, 0.22, len(values) + 2)[1:-1]
                axes.plot(place + spread, values, ".", color=style["color"], alpha=0.6)
                axes.hlines(values.median(), place - 0.35, place + 0.35, "k", lw=1.2)
        axes.set_xticks(range(len(styles)), list(styles), rotation=30, ha="right")
        axes.set(title=label(name), xlim=(-0.6, len(styles) - 0.4))
    return figure


def predictions(table: pd.DataFrame) -> Figure:
    figure, styles = new_figure(height_in=2.8), model_styles(table["model"])
    accuracy, *times = figure.subplots(1, 3)
    times[1].sharey(times[0])
    quantiles = [name for name in table if name.startswith("rt_q")]
    observed = table[(table["source"] == "observed") & (table["model"] == table["model"].iloc[0])]
    predicted = table[table["source"] == "predicted"].groupby("model", sort=False)
    points = {"color": "k", "linestyle": "", "marker": "o", "markersize": 3}
    for name, rows in [*predicted, ("observed", observed)]:
        style, (errors, correct) = styles.get(name, points), (rows.iloc[::2], rows.iloc[1::2])
        accuracy.plot(correct["coherence"], correct["share"], label=name, **style)
        for axes, outcome in zip(times, (correct, errors), strict=True):
            axes.plot(outcome["coherence"], outcome[quantiles], **style)
    for axes, title in zip(
        figure.axes, ("Accuracy", "Correct RT (s)", "Error RT (s)"), strict=True
    ):
        axes.set(xlabel="Coherence", ylabel=title)
    figure.legend(loc="outside lower center", ncols=6)
    return figure


def thresholds(table: pd.DataFrame) -> Figure:
    people, styles = table["participant"].unique()[:MOST_PANELS], model_styles(table["model"])
    figure = new_figure(height_in=0.7 + 0.85 * len(people))
    for axes, who in zip(
        figure.subplots(len(people), squeeze=False, sharex=True)[:, 0], people, strict=True
    ):
        for model, rows in table[table["participant"] == who].groupby("model", sort=False):
            bounds = rows["bound"].to_numpy()[:MOST_TRIALS]
            axes.plot(
                np.arange(len(bounds)) + 1, bounds, label=model, **styles[model] | {"lw": 0.7}
            )
        axes.set_ylabel("Bound")
        axes.set_title(who[:60], loc="left", pad=2)
    axes.set_xlabel("Answered trial")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=6)
    return figure

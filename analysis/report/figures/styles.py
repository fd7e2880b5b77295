"""How models and parameters are named and drawn."""

import re
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from analysis.behaviour.statistics import Estimate
from analysis.models.family import Link
from analysis.models.model import GAMMA, PARAMETERS
from rdm_task.common.plots import BLUE, GREEN, GREY, PINK, RED

CUT_END = "_cut end of an interval"
"""Marks an arrowhead, so that the caption can explain it."""

MODEL_COLOURS = {"simple": GREY, "hierarchical": BLUE, "trend": RED}
_OTHER_COLOURS = (GREEN, PINK, "#e69f00", "#56b4e9", "black")  # the rest of Okabe and Ito's
_RACE_DRIFTS = {
    "drift:match": "Extra drift of the correct answer",
    "drift:match:coherence": "Extra drift of the correct answer per coherence",
}


def label(column: str) -> str:
    """For a column of the table of fits, or a row of the posterior's."""
    if column.endswith("_between"):
        return f"{label(column.removesuffix('_between'))}: SD between participants"
    if column in _RACE_DRIFTS:
        return _RACE_DRIFTS[column]
    name, _, term = column.partition(":")
    if name not in PARAMETERS:
        return "γ" if name == GAMMA else name.replace("_", " ").capitalize()
    parameter = PARAMETERS[name]
    if not term:
        return parameter.title
    title = f"Log {parameter.label}" if parameter.link is Link.LOG else parameter.title
    if "[T." in term:  # a level against the reference
        title = f"Change in the {title[0].lower()}{title[1:]}"
    return f"{title}: {_in_words(term)}"


def _in_words(term: str) -> str:
    """`coherence:C(cue)[T.left]` is `coherence × cue = left`."""
    term = re.sub(r":(?![^\[]*\])", " × ", term)
    term = re.sub(r"\bC\((\w+)\)(?=\[)", r"\1", term)
    return re.sub(r"\[(?:T\.)?([^\]]*)\]", r" = \1", term)


def measure_titles(sides: Mapping[str, str]) -> dict[str, str]:
    """For an axis of behaviour, by the measure's name."""
    return {
        "accuracy": "Accuracy",
        "share_right": f"Share of “{sides['right']}”",
        "mean_rt_s": "Mean RT (s)",
        "absolute_error_deg": "Mean absolute error (°)",
    }


def change_label(name: str) -> str:
    """For an axis of a parameter's `shown_change`."""
    parameter = PARAMETERS[name]
    unit = f" ({parameter.change_unit})" if parameter.change_unit else ""
    return f"Change in the {parameter.label}{unit}"


def draw_intervals(
    axes: Axes, places: ArrayLike, low: ArrayLike, high: ArrayLike, colours: Any, **style: Any
) -> None:
    """Vertical bars, on axes that already hold their points.

    One wide interval must not flatten everything else. So the axis grows by at most the points'
    own range each way, and an arrowhead marks an interval that goes on.
    """
    places, low, high = (np.asarray(each, float) for each in (places, low, high))
    lengths = (high - low)[np.isfinite(high - low)]
    if not len(lengths):
        return
    bottom, top = axes.dataLim.intervaly
    room = max(top - bottom, np.median(lengths))
    shown_low = np.maximum(low, bottom - room)
    shown_high = np.minimum(high, top + room)
    style.setdefault("linewidth", 1)
    axes.vlines(places, shown_low, shown_high, colours, **style)
    for end, is_cut, head in (
        (shown_low, low < shown_low, "v"),
        (shown_high, high > shown_high, "^"),
    ):
        if is_cut.any():
            own_colours = np.broadcast_to(colours, len(places))[is_cut]
            axes.scatter(places[is_cut], end[is_cut], 8, own_colours, marker=head, label=CUT_END)


def draw_cells(axes: Axes, people: np.ndarray, means: Sequence[Estimate]) -> None:
    """From values by cell and participant: a grey line for each, and the means with intervals."""
    places = np.arange(len(means))
    # One path, broken between participants, is drawn far sooner than a line for each.
    broken = np.vstack([people, np.full(people.shape[1], np.nan)])
    across = np.tile([*places, np.nan], people.shape[1])
    axes.plot(across, broken.T.ravel(), ".-", color=GREY, alpha=0.35, lw=0.5, markersize=2.5)
    value, low, high = np.array([mean[:3] for mean in means]).T
    axes.vlines(places, low, high, BLUE, linewidth=1.8, zorder=3)
    axes.plot(places, value, "o", color=BLUE, zorder=4)
    axes.set_xlim(-0.5, len(means) - 0.5)
    axes.yaxis.set_major_locator(MaxNLocator(4))


def model_styles(models: pd.Series) -> dict[str, dict]:
    """Lines differ in dash as well as colour, for printing in grey."""
    others = cycle(_OTHER_COLOURS)
    dashes = cycle(["-", "--", ":", "-."])
    return {
        name: {
            "color": MODEL_COLOURS.get(name) or next(others),
            "linestyle": next(dashes),
            "lw": 1.1,
        }
        for name in models.unique()
    }

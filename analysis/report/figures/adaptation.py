"""The figures of the adaptation test. No interval is cut: each panel has a scale of its own."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from analysis.effort.adaptation.course import common_scale, effect_at
from analysis.effort.adaptation.evidence import CAUSES, Evidence
from analysis.effort.adaptation.wording import percent
from analysis.report.figures.effects import draw_effect, effect_scale, name_verdicts
from analysis.report.figures.styles import MODEL_COLOURS
from rdm_task.common.plots import BLUE, GREEN, GREY, PINK, RED, new_figure

STUDY_COLOURS = (BLUE, RED, GREEN, PINK, GREY)
_BAND = "#e8e8e8"
_CAUSE_LABELS = {"previous": "After a harder trial", "expected": "Expecting a harder trial"}
_OTHER_PARAMETERS = ("drift", "non_decision_s", "start", "drift_bias")


def attribution(evidence: Evidence) -> Figure:
    """The bound's effects, on which the verdict rests, above those of the other parameters."""
    figure = new_figure(height_in=2.75 + 0.5 * len(evidence.causes))
    top, bottom = figure.subfigures(2, 1, squeeze=False)[:, 0]
    axes = top.subplots()
    smallest = evidence.smallest_effect
    axes.axvspan(percent(-smallest), percent(smallest), color=_BAND, linewidth=0)
    legend = _effects(axes, evidence, "bound", percent)
    for place, cause in enumerate(evidence.causes):
        size = percent(evidence.effect(cause, "bound").value)
        label = f"{size:+.1f}%".replace("-", "−")
        axes.annotate(label, (size, place), (0, 6), textcoords="offset points", ha="center")
    axes.set(xlabel="Change in the bound, from the easiest level to the hardest (%)")
    _name_causes(axes, evidence)

    # A choice bias has no estimate where the data does not say which side was answered.
    estimated = [name for name in _OTHER_PARAMETERS if _is_estimated(evidence, name)]
    panels = bottom.subplots(1, len(estimated), sharey=True, squeeze=False)[0]
    for axes, parameter in zip(panels, estimated, strict=True):
        label, scale = effect_scale(parameter)
        legend |= _effects(axes, evidence, parameter, scale)
        axes.set(xlabel=label)
        axes.locator_params(axis="x", nbins=3, steps=[1, 2, 5, 10])
    _name_causes(panels[0], evidence)
    name_verdicts(figure, legend)
    return figure


def course(studies: Mapping[str, Evidence]) -> Figure:
    """Each study's line through the session, with its 95% band. Several are drawn on the scale on
    which they are compared."""
    causes = [cause for cause in CAUSES if any(cause in one.causes for one in studies.values())]
    figure, done = new_figure(), np.linspace(0, 1, 21)
    for axes, cause in zip(figure.subplots(1, len(causes), squeeze=False)[0], causes, strict=True):
        scale = common_scale(studies.values(), cause) if len(studies) > 1 else "log_bound"
        axes.axhline(0, color=GREY, linewidth=0.7)
        for (name, evidence), colour in zip(studies.items(), STUDY_COLOURS, strict=False):
            if cause in evidence.causes:
                effects = np.array([effect_at(evidence, cause, share, scale)[:3] for share in done])
                middle, low, high = (effects if scale == "gamma" else percent(effects)).T
                axes.fill_between(100 * done, low, high, color=colour, alpha=0.15, linewidth=0)
                axes.plot(100 * done, middle, color=colour, label=name)
        axes.set(title=_CAUSE_LABELS[cause], xlabel="Share of the session done (%)", xlim=(0, 100))
        axes.set(ylabel="γ" if scale == "gamma" else "Change in the bound (%)")
    if len(studies) > 1:
        figure.legend(figure.axes[0].lines[1:], list(studies))
    return figure


def gammas(overall: pd.DataFrame, by_block: pd.DataFrame, smallest: float) -> Figure:
    figure, names = new_figure(), ["Overall", "1", "2", "3", "4", "Ordinary"]
    for axes, row in zip(figure.subplots(1, 2), overall.itertuples(), strict=True):
        blocks = by_block.loc[by_block["model"] == row.model, ["gamma", "ci_low", "ci_high"]]
        ordinary = (row.ordinary_gamma, row.ordinary_ci_low, row.ordinary_ci_high)
        value, low, high = np.vstack([(row.gamma, row.ci_low, row.ci_high), blocks, ordinary]).T
        colours = [MODEL_COLOURS[row.model]] * 5 + [GREY]
        axes.axhspan(-smallest, smallest, color=_BAND, linewidth=0)
        axes.axhline(0, color=GREY, linewidth=0.7)
        axes.vlines(range(6), low, high, colours, lw=[2.2, 1, 1, 1, 1, 1])
        axes.scatter(range(6), value, [40, 14, 14, 14, 14, 14], colours, zorder=3)
        axes.set_xticks(range(6), names)
        axes.set(title=row.model, xlabel="Quarter of the session", ylabel="γ", xlim=(-0.6, 5.6))
        if np.isnan(row.gamma):
            _explain_gap(axes, "Difficulty moves RTs too little\nto identify this γ")
    return figure


def _effects(
    axes: Axes, evidence: Evidence, parameter: str, scale: Callable[[float], float]
) -> dict[str, Line2D]:
    """Returns a point for each verdict that it drew."""
    axes.axvline(0, color=GREY, linewidth=0.7)
    points = {}
    for place, cause in enumerate(evidence.causes):
        verdict = "no evidence"
        if evidence.attribution.is_significant(cause, parameter):
            verdict = "changed" if evidence.found(cause, parameter) else "ambiguous"
        points[verdict] = draw_effect(
            axes, place, evidence.effect(cause, parameter), scale, verdict
        )
    return points


def _is_estimated(evidence: Evidence, parameter: str) -> bool:
    return not np.isnan(evidence.effect("previous", parameter).value)


def _name_causes(axes: Axes, evidence: Evidence) -> None:
    labels = [_CAUSE_LABELS[cause] for cause in evidence.causes]
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.7)


def _explain_gap(axes: Axes, reason: str) -> None:
    style = {"facecolor": "white", "edgecolor": "none"}
    axes.text(0.5, 0.5, reason, ha="center", va="center", transform=axes.transAxes, bbox=style)

"""The figures of the adaptation test."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.report.figures.styles import MODEL_COLOURS
from rdm_task.common.plots import GREY, new_figure


def adaptation(overall: pd.DataFrame, by_block: pd.DataFrame, smallest: float) -> Figure:
    figure = new_figure()
    names = ["Overall", "1", "2", "3", "4", "Ordinary"]
    for axes, row in zip(figure.subplots(1, 2, sharey=True), overall.itertuples(), strict=True):
        blocks = by_block.loc[by_block["model"] == row.model, ["gamma", "ci_low", "ci_high"]]
        ordinary = (row.ordinary_gamma, row.ordinary_ci_low, row.ordinary_ci_high)
        value, low, high = np.vstack([(row.gamma, row.ci_low, row.ci_high), blocks, ordinary]).T
        colours = [MODEL_COLOURS[row.model]] * 5 + [GREY]
        axes.axhspan(-smallest, smallest, color="#eeeeee")
        axes.axhline(0, color=GREY, linewidth=0.7)
        axes.vlines(range(6), low, high, colours, lw=[2.2, 1, 1, 1, 1, 1])
        axes.scatter(range(6), value, [40, 14, 14, 14, 14, 14], colours, zorder=3)
        axes.set_xticks(range(6), names)
        axes.set(title=row.model, xlabel="Block", xlim=(-0.6, 5.6))
    # One block's very wide interval should not flatten the rest.
    reach = 3 * max(smallest, np.nanmax(overall[["ci_low", "ci_high"]].abs()))
    bottom, top = axes.get_ylim()
    figure.axes[0].set(ylabel="γ", ylim=(max(bottom, -reach), min(top, reach)))
    return figure

"""What `rdm-analysis power` writes and prints."""

from itertools import cycle
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from analysis.common.output import csv_bytes, figure_files, label_simulated, write_results
from rdm_task.common.plots import BLUE, GREEN, GREY, PINK, RED, new_figure


def write_power(table: pd.DataFrame, folder: Path) -> None:
    files = figure_files("power", label_simulated(_power_figure(table)))
    write_results(folder, "power", files | {"power.csv": csv_bytes(table)})


def power_text(table: pd.DataFrame) -> str:
    columns = {
        "gamma": ("true γ", "{:g}"),
        "participants": ("participants", "{}"),
        "power": ("finds adaptation", "{:.1%}"),
        "identified": ("γ identified", "{:.0%}"),
        "mean_estimate": ("mean estimate", "{:.3f}"),
        "sd_estimate": ("SD", "{:.3f}"),
        "coverage": ("95% coverage", "{:.1%}"),
    }
    cells = {
        title: table[name].map(form.format, "ignore") for name, (title, form) in columns.items()
    }
    return (
        f"{table['studies'].iloc[0]} simulated studies of {table['condition'].iloc[0]} in "
        "each row. At γ = 0, what is found is a false positive.\n"
        + pd.DataFrame(cells).to_string(index=False, na_rep="-")
    )


def _power_figure(table: pd.DataFrame) -> Figure:
    figure = new_figure(height_in=3.0)
    found, recovered = figure.subplots(1, 2, sharex=True)
    styles = zip(cycle([BLUE, RED, GREEN, PINK]), cycle("osD^v"))
    for gamma, rows in table.groupby("gamma"):
        colour, marker = next(styles) if gamma else (GREY, "x")
        style = {"color": colour, "marker": marker, "lw": 1}
        name = f"γ = {gamma:g}" + ("" if gamma else " (false positives)")
        found.errorbar(rows["participants"], rows["power"], rows["power_se"], label=name, **style)
        recovered.errorbar(
            rows["participants"], rows["mean_estimate"], rows["sd_estimate"], **style
        )
        recovered.axhline(gamma, color=colour, linewidth=0.6, linestyle=":")
    for level in (0.05, 0.8):
        found.axhline(level, color=GREY, linewidth=0.6, linestyle=":")
    found.set(xlabel="Participants", ylabel="Power, with 1 SE", ylim=(-0.04, 1.04))
    found.set_yticks([0.05, 0.2, 0.4, 0.6, 0.8, 1])
    recovered.set(xlabel="Participants", ylabel="Estimated γ, with 1 SD")
    found.set_xticks(table["participants"].unique())
    figure.legend(loc="outside lower center", ncols=4)
    return figure

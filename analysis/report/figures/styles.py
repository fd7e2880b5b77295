"""How models and parameters are named and drawn."""

from itertools import cycle

import pandas as pd

from rdm_task.common.plots import BLUE, GREEN, GREY, PINK, RED

_LABELS = {
    "drift_per_coherence": "Drift per coherence",
    "bound": "Bound",
    "non_decision_s": "Non-decision (s)",
    "gamma": "γ",
    "drift_sd": "Drift SD",
}


MODEL_COLOURS = {"simple": GREY, "hierarchical": BLUE, "trend": RED}


def label(parameter: str) -> str:
    if parameter.endswith("_between"):
        return f"{label(parameter.removesuffix('_between'))}: SD between participants"
    return _LABELS.get(parameter, parameter.replace("_", " ").capitalize())


def model_styles(models: pd.Series) -> dict[str, dict]:
    """Lines differ in dash as well as colour, for printing in grey."""
    others, dashes = cycle([GREEN, PINK]), cycle(["-", "--", ":", "-."])
    return {
        name: {
            "color": MODEL_COLOURS.get(name) or next(others),
            "linestyle": next(dashes),
            "lw": 1.1,
        }
        for name in models.unique()
    }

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
    "non_decision_range_s": "Non-decision range (s)",
    "collapse_per_s": "Collapse (per s)",
}

MODEL_COLOURS = {"simple": GREY, "hierarchical": BLUE, "trend": RED}
_OTHER_COLOURS = (GREEN, PINK, "#e69f00", "#56b4e9", "black")  # the rest of Okabe and Ito's


def label(parameter: str) -> str:
    if parameter.endswith("_between"):
        return f"{label(parameter.removesuffix('_between'))}: SD between participants"
    if ":" in parameter:
        name, _, term = parameter.partition(":")
        return f"{'Log bound' if name == 'bound' else label(name)}: {term}"
    return _LABELS.get(parameter, parameter.replace("_", " ").capitalize())


def shortened(text: str, most: int) -> str:
    """Without its middle, since long IDs tend to differ at their ends."""
    half = most // 2
    lines = text.split("\n")
    return "\n".join(f"{s[:half]}…{s[1 - half :]}" if len(s) > most else s for s in lines)


def model_styles(models: pd.Series) -> dict[str, dict]:
    """Lines differ in dash as well as colour, for printing in grey."""
    others, dashes = cycle(_OTHER_COLOURS), cycle(["-", "--", ":", "-."])
    return {
        name: {
            "color": MODEL_COLOURS.get(name) or next(others),
            "linestyle": next(dashes),
            "lw": 1.1,
        }
        for name in models.unique()
    }

"""How untidy real people are, beside the simulation's default people, measured in the same way.

Run: python -m benchmarks.people FOLDER, where the folder holds the public data sets.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import analysis

PUBLIC = {
    "herregods2023": {"keep": {"block": "4..15"}, "missing": -99, "deadline_s": 5},
    "trueblood2018": {
        "column": {"participant": "group+id", "direction": "classification"},
        "right": "blast",
        "missing": -0.001,
    },
    "forstmann2008": {"column": {"direction": "S", "response": "R"}},
}
INSTRUCTIONS = {"herregods2023": "manipulation", "forstmann2008": "E"}
LAPSE_RATES = (0.0005, 0.003, 0.01, 0.02, 0.05)
LAGS = {"1": [1], "2 to 5": range(2, 6), "6 to 15": range(6, 16), "16 to 40": range(16, 41)}


def read_public(folder: Path, name: str) -> pd.DataFrame:
    trials = analysis.read_trials(folder / name, analysis.ReadOptions(**PUBLIC[name]))
    return trials.assign(instruction=trials[INSTRUCTIONS[name]]) if name in INSTRUCTIONS else trials


def cells(trials: pd.DataFrame) -> list[str]:
    return [name for name in ("coherence", "difficulty", "instruction") if name in trials]


def autocorrelations(trials: pd.DataFrame) -> pd.DataFrame:
    """For each participant: of log RT less the mean of its cell, over several ranges of lags."""
    log_rt = np.log(trials["rt_s"])
    keys = [trials[name] for name in ("participant", *cells(trials))]
    residuals = (log_rt - log_rt.groupby(keys).transform("mean")).groupby(trials["participant"])
    return pd.DataFrame(
        {
            f"RT autocorrelation, lag {name}": sum(
                residuals.apply(pd.Series.autocorr, lag) for lag in lags
            )
            / len(lags)
            for name, lags in LAGS.items()
        }
    )


def fitted_habits(trials: pd.DataFrame) -> pd.DataFrame:
    """For each participant: the full DDM with history terms, at their best lapse rate."""
    by_person = trials.groupby("participant")
    trials = trials.assign(
        early=np.exp(-by_person.cumcount() / 40),
        erred=by_person["correct"].shift().eq(0).astype(float),
        last=by_person["response"].shift().map({"left": -1.0, "right": 1.0}).fillna(0),
    )
    formulas = {
        "drift": "0 + C(coherence)" if "coherence" in trials else None,
        "bound": "early + erred" + " + instruction" * ("instruction" in trials),
        "start": "last",
    }
    full = ("drift_variability", "start_variability", "non_decision_variability")
    options = formulas | dict.fromkeys(full, True)
    models = [analysis.Model(str(rate), lapse_rate=rate, **options) for rate in LAPSE_RATES]
    fits = analysis.fit_models(trials, models)
    best = fits.loc[fits.groupby("participant")["log_likelihood"].idxmax()].set_index("participant")
    names = ["drift_sd", "start_range", "non_decision_range_s"]
    habits = {"bound:early": "practice", "bound:erred": "post_error", "start:last": "choice_lean"}
    table = best[[*names, *habits]].rename(columns=habits)
    return table.assign(lapse_rate=best["model"].astype(float))


def described(trials: pd.DataFrame) -> pd.Series:
    """The median across participants, and half the range of the middle two thirds."""
    measures = pd.concat([fitted_habits(trials), autocorrelations(trials)], axis="columns")
    spread = (measures.quantile(5 / 6) - measures.quantile(1 / 6)) / 2
    return measures.median().map("{:.2f}".format) + spread.map(" ± {:.2f}".format)


def main(folder: Path) -> None:
    studies = {name: read_public(folder, name) for name in PUBLIC}
    studies["default people"] = analysis.simulate_trials("pilot", 60)
    print(pd.DataFrame({name: described(trials) for name, trials in studies.items()}).to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]))

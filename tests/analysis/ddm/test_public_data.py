"""Published figures. The data sets are not in the repository: see docs/development.md."""

import numpy as np
import pandas as pd
import pytest

import analysis
from analysis import Model, ReadOptions, by_coherence, fit_models, read_trials


def test_roitman_and_shadlen(public_data):
    trials = read_trials(
        public_data / "roitman2002", ReadOptions(keep={"monkey": 1}, unordered=True)
    )
    trials = trials[trials["rt_s"].between(0.1, 1.65, inclusive="neither")]
    found = fit_models(trials, [Model("simple", lapse_range_s=2)]).iloc[0]
    assert found.n_trials == 2611 and found.log_likelihood == pytest.approx(-205.487, abs=0.001)
    assert found[["drift_per_coherence", "bound", "non_decision_s"]].tolist() == pytest.approx(
        [10.308, 0.746, 0.308], rel=0.002
    )


@pytest.mark.parametrize(
    ("who", "instruction", "width", "delay_s", "start", "drifts", "misfit"),
    [
        (
            "jf",
            "speed",
            0.86631,
            0.19358,
            0.46593,
            [-2.78287, -2.17410, -0.05558, 1.77511, 2.83645],
            -3185.509,
        ),
        (
            "jf",
            "accuracy",
            1.89853,
            0.22013,
            0.49021,
            [-2.22583, -1.38277, -0.01066, 1.09115, 1.89555],
            1311.771,
        ),
        (
            "kr",
            "speed",
            0.80963,
            0.19344,
            0.47382,
            [-2.83291, -1.57260, 0.54702, 2.10292, 3.12188],
            -3475.740,
        ),
        (
            "kr",
            "accuracy",
            1.88455,
            0.21310,
            0.54613,
            [-2.68195, -1.06943, -0.06437, 0.81232, 2.31977],
            1326.017,
        ),
    ],
)
def test_ratcliff_and_rouder(public_data, who, instruction, width, delay_s, start, drifts, misfit):
    rows = pd.read_csv(public_data / "ratcliff1998" / "trials.csv").query(
        "id == @who and instruction == @instruction and not outlier"
    )
    band, light = np.searchsorted([10, 13, 16, 19], rows["strength"]), rows["response"] == "light"
    stored = analysis.wiener_log_density(
        rows["rt"], light, np.array(drifts)[band], width / 2, delay_s, start
    )
    assert -stored.sum() == pytest.approx(misfit, abs=0.01)
    columns = {
        "coherence": band / 10,
        "correct": light,
        "rt_s": rows["rt"],
        "response": np.where(light, "right", "left"),
    }
    model = Model("rtdists", bias=True, drift_per_level=True, lapse_rate=0)
    found = fit_models(pd.DataFrame(columns).assign(participant=who), [model]).iloc[0]
    assert -found.log_likelihood == pytest.approx(misfit, abs=0.01)
    assert (2 * found.bound, found.start, found["drift_0.4"]) == pytest.approx(
        (width, start, drifts[4]), rel=0.005
    )


def test_herregods(public_data):
    trials = read_trials(
        public_data / "herregods2023", ReadOptions(keep={"block": "4..15"}, missing=-99)
    )
    expected = [
        [0.1, 2858, 0.6337, 1.5051],
        [0.2, 2869, 0.7424, 1.3617],
        [0.4, 2873, 0.8667, 1.1237],
    ]
    assert by_coherence(trials).round(4).to_numpy().tolist() == expected


def test_palmer_huk_and_shadlen(public_data):
    expected = [[0.032, 564, 0.6809, 0.8308], [0.128, 554, 0.9585, 0.6377], [0.512, 565, 1, 0.4278]]
    assert (
        by_coherence(read_trials(public_data / "palmer2005")).round(4).to_numpy()[1::2].tolist()
        == expected
    )

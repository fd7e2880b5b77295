"""Calibration and power."""

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from scipy.special import expit

from analysis import Unsupported, calibrate, power_table, simulate_sessions, simulate_trials
from analysis.cli import main
from analysis.planning.simulation.people import draw_people
from rdm_task.design import load_condition


def pilot(seed, factor=1.0):
    people = draw_people(5, 0, np.random.default_rng(seed))
    people["drift_per_coherence"] *= factor
    return people, simulate_trials("pilot", people, seed=seed)


def test_calibration_hits_65_and_95_percent_in_most_repeats():
    hits = 0
    for seed in range(40):
        people, trials = pilot(seed)
        if levels := calibrate(trials).levels:
            assert np.diff(levels) == pytest.approx([levels[1] - levels[0]] * 4)
            pulls = (people["drift_per_coherence"] * people["bound"]).to_numpy()[:, None]
            hits += (
                np.abs(expit(2 * pulls * levels).mean(axis=0)[[0, -1]] - [0.65, 0.95]).max() < 0.04
            )
    assert hits >= 34


@pytest.mark.parametrize(
    ("factor", "message"), [(0, "reaches only"), (0.3, "reaches only"), (12, "already")]
)
def test_a_pilot_that_cannot_support_a_design_says_why(factor, message):
    result = calibrate(pilot(0, factor)[1])
    assert not result.levels and message in result.problem


def test_calibrate_writes_a_ready_condition_with_the_pilots_dots(tmp_path, command, design):
    simulate_sessions(
        design("dots: {density_per_deg2: 1, size_deg: 0.2}", "pilot"), 5, tmp_path / "pilot"
    )
    for base in ("experiment1", "experiment2"):
        status, said = command(
            main, "calibrate", tmp_path / "pilot", "--out", tmp_path / "out", "--extends", base
        )
        assert status == 0 and "simulated" in said
    first, second = (
        load_condition(tmp_path / "out" / f"experiment{n}-calibrated.yaml") for n in (1, 2)
    )
    assert (first.n_trials, first.dots.size_deg, first.dots.visible, second.scoring.kind) == (
        161,
        0.2,
        144,
        "boost",
    )
    assert (
        0.05 < first.schedule.levels[0] < 0.13 and (tmp_path / "out" / "psychometric.pdf").exists()
    )


def test_power_grows_with_gamma_and_is_the_same_on_a_dask_cluster():
    settings = {"participants": [8, 24], "gammas": [0.25], "studies": 12, "seed": 4}
    table = power_table("experiment1", **settings)
    assert table[["gamma", "participants"]].to_numpy().tolist() == [
        [0, 8],
        [0, 24],
        [0.25, 8],
        [0.25, 24],
    ]
    assert table["power"][1] < 0.2 and table["power"][3] > 0.9
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        on_dask = power_table("experiment1", **settings, scheduler=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 0
    pd.testing.assert_frame_equal(on_dask, table, rtol=1e-9)


def test_power_takes_its_participants_from_a_pilot():
    def spread(factor):
        return power_table("experiment1", [20], [], studies=16, pilot=pilot(0, factor)[1])[
            "sd_estimate"
        ][0]

    assert spread(2.5) < 0.7 * spread(1)


def test_power_refuses_a_design_that_cannot_answer(design):
    with pytest.raises(Unsupported, match="blocked"):
        power_table(
            design("schedule: {kind: blocked, levels: [0.1, 0.4], repeats: 50}"), [5], studies=2
        )


def test_the_power_command_writes_its_table_and_plot(tmp_path, command):
    status, said = command(
        main,
        "power",
        "experiment2",
        "--participants",
        "10,12",
        "--gamma",
        "-0.2",
        "--studies",
        3,
        "--out",
        tmp_path,
    )
    assert status == 0 and "simulated" in said and (tmp_path / "power.svg").exists()
    assert pd.read_csv(tmp_path / "power.csv")["gamma"].tolist() == [-0.2, -0.2, 0, 0]


def test_a_calibrated_design_of_ones_own_stands_alone(tmp_path, command, design):
    simulate_sessions("pilot", 5, tmp_path / "pilot")
    mine = design("schedule: {start: 0.4}\ntext: {wrong: 'no', score: '{score} Punkte'}")
    flags = ["--out", tmp_path / "out", "--extends", tmp_path / "mine.yaml", "--levels", 7]
    assert command(main, "calibrate", tmp_path / "pilot", *flags)[0] == 0
    (tmp_path / "mine.yaml").unlink()
    calibrated = load_condition(tmp_path / "out" / "mine-calibrated.yaml")
    assert (
        calibrated.text == mine.text and calibrated.schedule.start == calibrated.schedule.levels[6]
    )


def test_a_calibration_that_fails_leaves_the_earlier_condition_file(tmp_path, command):
    simulate_sessions("pilot", 5, tmp_path / "pilot")
    arguments = ("calibrate", tmp_path / "pilot", "--out", tmp_path / "out")
    assert command(main, *arguments)[0] == 0
    before = (path := tmp_path / "out" / "experiment1-calibrated.yaml").read_bytes()
    assert command(main, *arguments, "--high", 0.9999)[0] == 1
    assert path.read_bytes() == before

import pytest

from rdm_task.checks.attended import check_keys
from rdm_task.checks.automatic import check_folder, check_rig
from rdm_task.design import load_condition
from rdm_task.presentation.refresh import Frames, measure_refresh
from rdm_task.rig.settings import Rig
from tests.support.simulated_display import SimulatedDisplay

PAPER = load_condition("experiment1")


def doubts(display, expected_hz=60, **attributes):
    vars(display).update(attributes)
    measured, rig = measure_refresh(display), Rig(refresh_hz=expected_hz)
    findings = check_rig(PAPER, rig, Frames(display, measured, expected_hz), measured, 1)
    assert all(finding.fix for finding in findings)
    return {finding.check: finding.status for finding in findings if finding.status != "ok"}


@pytest.mark.parametrize("hz", [59.94, 60, 120, 144, 240, 360])
def test_a_good_rig_passes(hz):
    assert doubts(SimulatedDisplay(hz), round(hz)) == {}


@pytest.mark.parametrize("flip_s", [0.0007, 1 / 430, 1 / 180, 1 / 60])
def test_free_running_flips_are_not_taken_for_vsync_even_at_the_right_rate(flip_s):
    assert doubts(SimulatedDisplay(vsync=False, flip_s=flip_s))["Vsync"] == "fault"


@pytest.mark.parametrize(
    ("display", "expected"),
    [
        (SimulatedDisplay(30), {"Refresh rate": "fault"}),
        (SimulatedDisplay(flip_s=0.02), {"Refresh rate": "fault"}),  # every other refresh is missed
        (SimulatedDisplay(61.5), {"Refresh rate": "warning"}),
        (SimulatedDisplay(late={9: 0.02}), {"Dropped frames": "warning"}),
        (SimulatedDisplay(late=dict.fromkeys(range(20), 0.02)), {"Dropped frames": "fault"}),
    ],
)
def test_a_small_doubt_warns_and_a_large_one_is_a_fault(display, expected):
    assert doubts(display) == expected


def test_a_slow_keyboard_and_a_field_that_does_not_fit_are_faults():
    found = doubts(SimulatedDisplay(), keyboard_backend="window", px_per_deg=100)
    assert found == {"Keyboard": "fault", "Stimulus size": "fault"}


def test_display_scaling_does_not_change_the_size_of_the_stimulus():
    rig = Rig(width_cm=50, distance_cm=57.29)
    for width_px in (1280, 1920, 3840):  # one screen at 300%, 200% and 100%
        assert rig.px_per_deg(width_px) * 50 / width_px == pytest.approx(1, abs=1e-3)


def test_the_data_folder(tmp_path):
    (tmp_path / "file").touch()
    assert [check_folder(tmp_path / name / "data").status for name in ("new", "file")] == [
        "ok",
        "fault",
    ]


def test_the_key_check_names_the_key_that_it_heard():
    display = SimulatedDisplay()
    frames = Frames(display, measure_refresh(display), 60)
    for second, key in enumerate(["left", "right", "space", "b", "a"], 1):
        display.press(key, second)
    assert check_keys(PAPER, frames).detail == "asked for 'q' and heard 'a'."

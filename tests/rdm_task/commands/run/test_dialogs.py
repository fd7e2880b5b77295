"""The dialogs and the rig's checks, on a real screen that has no vsync."""

import time

import pytest

from rdm_task.data.sidecar import read_sidecar
from rdm_task.rig.settings import load_rig
from tests.support.desktop import RIG, rows_of, until
from tests.support.dialogs import fill_in, stop


def test_a_first_session_from_the_dialogs_alone(desktop):
    process = desktop.start(program=["run_experiment.py"])
    fill_in(desktop, "New session", "a slash b")  # refused, so the dialog stays
    fill_in(desktop, "New session", "BackSpace BackSpace BackSpace 0 0 7")
    fill_in(desktop, "Participant details", "2 1")
    fill_in(desktop, "Describe this rig", "5 0 comma 5 tab 6 0 tab 6 0")
    rig_path = desktop.home / ".config" / "rdm-task" / "rig.yaml"
    fill_in(desktop, "Rig fault", "l a t e")
    path = desktop.home / "rdm-data" / "sub-007_ses-1.csv"
    until(path.exists)
    until(
        lambda: rows_of(path), lambda: [desktop.tap(key) for key in ("space", "left")], every_s=0.1
    )
    stop(desktop)
    fill_in(desktop, "Session ended", "o k")
    assert "Stopped after" in process.communicate(timeout=30)[0]
    sidecar = read_sidecar(path)
    assert (sidecar.details, sidecar.override, sidecar.notes) == ({"age": "21"}, "late", ["ok"])
    assert "Vsync" in [f.check for f in sidecar.findings if f.status == "fault"]
    assert load_rig(rig_path).width_cm == 50.5
    assert rows_of(path)[0]["override"] == "1"

    process = desktop.start("run")
    fill_in(desktop, "Unfinished session")
    fill_in(desktop, "Rig fault", "x")
    until(lambda: read_sidecar(path).resumes)
    # Keys that are pressed before the first page, with its hint down here, are discarded.
    until(lambda: desktop.screenshot().crop((0, 600, 1280, 680)).getbbox(), every_s=0.05)
    stop(desktop)
    fill_in(desktop, "Session ended", "tab Down")
    fill_in(desktop, "Done")
    process.communicate(timeout=30)
    assert read_sidecar(path).withdrawn


def test_a_fault_stops_the_start_and_writes_nothing(desktop):
    (rig := desktop.home / "rig.yaml").write_text(RIG)
    status, said = desktop.run("run", "experiment1", "--participant", "1", "--rig", rig)
    assert status == 1 and "Vsync" in said and "--override" in said
    assert not list(desktop.home.glob("rdm-data/sub*"))
    rig.write_text(f"{RIG}screen: 3")
    assert "names screen 3" in desktop.run("run", "pilot", "--participant", "1", "--rig", rig)[1]


def test_the_rig_command_prints_each_finding(desktop):
    process = desktop.start("rig", "--width-cm", 50, "--distance-cm", 57, "--refresh-hz", 60)

    def on_screen(box):
        return desktop.screenshot().crop(box).getbbox() is not None

    until(
        lambda: on_screen((400, 340, 880, 380)) and not on_screen((400, 220, 880, 330)),
        every_s=0.05,
    )
    for key in ["left", "right", "space", "b", "q"]:
        time.sleep(0.3)
        desktop.tap(key)
    left, _, right, _ = until(
        lambda: desktop.screenshot().crop((0, 394, 1280, 398)).getbbox(), every_s=0.05
    )
    assert right - left == pytest.approx(1280 / 50 * 10, abs=1)
    desktop.tap("y")
    said = process.communicate(timeout=30)[0]
    assert process.returncode == 1 and "FAULT    Vsync" in said
    assert all(
        f"OK       {check}" in said for check in ("Keyboard", "Keys", "Ruler", "Data folder")
    )


def test_a_monitor_center_name_gives_the_geometry_and_a_wrong_one_is_refused(desktop):
    script = """
from pathlib import Path
from psychopy import monitors
from rdm_task.hardware.find_rig import find_rig
monitors.Monitor("lab", width=52, distance=61).save()
monitors.Monitor("testMonitor", width=30, distance=57).save()
for name in ("lab", "lba", "testMonitor"):
    try:
        print(find_rig(Path(name), None, required=False))
    except Exception as error:
        print(error)
"""
    said = desktop.run(program=["-c", script])[1]
    assert (
        "width_cm=52.0 distance_cm=61.0" in said
        and "'lba' is neither" in said
        and "made-up" in said
    )


def test_without_psychtoolbox_the_keyboard_is_a_fault(desktop):
    (rig := desktop.home / "rig.yaml").write_text(RIG)
    broken = "import sys; sys.modules['psychtoolbox'] = None; from rdm_task.cli import main; main()"
    said = desktop.run("run", "pilot", "--participant", "1", "--rig", rig, program=["-c", broken])[
        1
    ]
    assert "Psychtoolbox cannot read it" in said


def test_a_keyboard_that_is_never_heard_does_not_trap_the_supervisor(desktop):
    deaf = (
        "from rdm_task.hardware.keyboard import Keyboard; Keyboard.presses = lambda self: [];"
        "from rdm_task.cli import main; main()"
    )
    process = desktop.start(
        "run", "pilot", "--participant", "1", "--rehearse", program=["-c", deaf]
    )
    assert "Psychtoolbox does not hear" in desktop.leave(process)

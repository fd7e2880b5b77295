"""The Windows wheels, from a session to its report. Nothing here says anything about timing."""

import json
import re
import time

import pytest

from tests.support.desktop import QUICK, RIG, rows_of, until
from tests.windows.wine import ANALYSIS, on_drive_z

PATIENCE_S = 600  # on a busy machine, Wine takes minutes to import PsychoPy
KEYS = {"left": "num_1", "right": "period"}
ANSWERS = ["left", "right", "right", "left", "left", "right", "left", "right", "right"]
DESIGN = f"""
extends: experiment1
schedule: {{cycles: 1}}
keys: {json.dumps(KEYS)}
{QUICK}"""

HOLD_AS_EXCEL_DOES = """
import os, sys, time, win32file
file, held, release = sys.argv[1:]
handle = win32file.CreateFile(
    file, win32file.GENERIC_READ, win32file.FILE_SHARE_READ, None, win32file.OPEN_EXISTING, 0, None
)
open(held, "w").close()
while not os.path.exists(release):
    time.sleep(0.05)
"""


class Session:
    """A real session of participant 007, started in spite of a screen that has no vsync."""

    def __init__(self, windows, folder):
        self.windows, self.data = windows, folder / "données"
        self.path = self.data / "sub-007_ses-1.csv"
        self.design, self.rig = folder / "short.yaml", folder / "rig.yaml"
        self.design.write_text(DESIGN)
        self.rig.write_text(RIG)

    def start(self, *more):
        flags = ["--participant", "007", "--data", self.data, "--rig", self.rig]
        self.process = self.windows.start("run", self.design, *flags, "--override", "Wine", *more)

    def tap_until(self, done, *keys):
        def ended():
            return done() or self.process.poll() is not None

        def tap_each():
            for key in keys:
                if not ended():
                    self.windows.tap(key)
                    time.sleep(0.05)

        until(ended, tap_each, PATIENCE_S)
        assert done(), self.process.communicate()[0]

    def answer(self, trial):
        self.tap_until(lambda: len(rows_of(self.path)) >= trial, "space", KEYS[ANSWERS[trial - 1]])

    def end_with(self, *keys):
        self.tap_until(lambda: self.process.poll() is not None, *keys)
        return self.process.returncode, self.process.communicate()[0]


def test_a_session_with_a_locked_file_a_resume_and_a_rename(windows, tmp_path):
    session = Session(windows, tmp_path)
    session.start()
    for trial in (1, 2, 3):
        session.answer(trial)

    held, release = tmp_path / "held", tmp_path / "release"
    excel = windows.start(session.path, held, release, program=["-c", HOLD_AS_EXCEL_DOES])
    until(held.exists, patience_s=PATIENCE_S)
    session.tap_until(lambda: not windows.window("rdm-task"), "space", KEYS[ANSWERS[3]])
    assert len(rows_of(session.path)) == 3
    release.touch()
    excel.wait(PATIENCE_S)
    until(lambda: len(rows_of(session.path)) == 4, patience_s=PATIENCE_S)
    session.answer(5)

    status, said = session.end_with("escape", "q")
    assert status == 1
    assert "5 of 9" in said
    session.start("--resume")
    for trial in (6, 7, 8, 9):
        session.answer(trial)
    status, said = session.end_with("space")
    assert status == 0, said

    status, said = windows.run("rename", session.path, "P12")
    assert status == 0, said
    (path,) = session.data.glob("*.csv")
    assert path.name == "sub-P12_ses-1.csv"
    assert [row["response"] for row in rows_of(path)] == ANSWERS
    assert {row["participant"] for row in rows_of(path)} == {"P12"}
    sidecar = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    assert sidecar["status"] == "finished"
    assert sidecar["keyboard_backend"] == "ptb"
    assert sidecar["software"]["system"].startswith("Windows-10")


def test_piped_output_keeps_its_greek(windows):
    script = "from rdm_task.common.command import run_app; run_app(lambda _: print('γ'), [])"
    assert windows.run(program=["-c", script])[1].strip() == "γ"


def test_the_process_sees_real_pixels_before_any_dialog(windows):
    script = (
        "import ctypes, rdm_task.hardware; awareness = ctypes.c_int();"
        "ctypes.windll.shcore.GetProcessDpiAwareness(None, ctypes.byref(awareness));"
        "print(awareness.value)"
    )
    per_monitor = "2"
    assert windows.run(program=["-c", script])[1].strip() == per_monitor


def test_the_shortcut_gives_run_its_arguments(windows, tmp_path):
    data = tmp_path / "my data"
    status, said = windows.run("shortcut", "--folder", tmp_path, "--data", data, "--resume")
    assert status == 0, said
    follow = """
import subprocess, sys, pythoncom
from win32com.shell import shell
link = pythoncom.CoCreateInstance(
    shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink
)
link.QueryInterface(pythoncom.IID_IPersistFile).Load(sys.argv[1])
subprocess.run(f'"{link.GetPath(0)[0]}" {link.GetArguments()}')
"""
    _, said = windows.run(tmp_path / "Dots.lnk", program=["-c", follow])
    assert f"{on_drive_z(data)} holds no unfinished session" in said


def test_a_report_has_the_numbers_that_it_has_on_linux(windows, tmp_path, command):
    from analysis.cli import main

    data, ours, theirs = (tmp_path / name for name in ("simulated", "linux", "windows"))
    command(main, "simulate", "experiment1", "--participants", 3, "--seed", 1, "--out", data)
    only = ("--only", "behaviour,fits")
    command(main, "report", data, "--out", ours, *only)
    status, said = windows.run("report", data, "--out", theirs, *only, program=ANALYSIS)
    assert status == 0, said
    assert (theirs / "report.html").exists()
    tables = sorted(path.relative_to(ours) for path in ours.rglob("*.csv"))
    assert tables
    for table in tables:
        assert numbers_in(theirs / table) == pytest.approx(
            numbers_in(ours / table), rel=1e-3, abs=1e-3
        ), table


def numbers_in(table):
    cells = (cell for row in rows_of(table) for cell in row.values())
    return [float(cell) for cell in cells if re.fullmatch(r"-?[\d.]+(e-?\d+)?", cell or "")]

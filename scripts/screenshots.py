"""Retake the pictures in docs/images, on a virtual screen and from simulated data.

Run: python -m scripts.screenshots
"""

import os
import tempfile
import time
from pathlib import Path

from PIL import Image

import analysis
from tests.support.browser import in_browser
from tests.support.desktop import Desktop, rows_of, until, virtual_desktop

IMAGES = Path(__file__).parent.parent / "docs" / "images"

# The dialogs as they look after a whole session, which is simulated here.
DIALOGS = """
from contextlib import suppress
from pathlib import Path
from rdm_task.commands.run import choose_session as supervisor
from rdm_task.data.log import SessionLog
from rdm_task.data.rows import read_records
from rdm_task.data.sidecar import read_sidecar
from rdm_task.hardware.dialog import ask_in_dialog

Path.resolve = lambda path: path
supervisor.default_rig_path = lambda: "~/.config/rdm-task/rig.yaml"
with suppress(supervisor.Cancelled):
    supervisor._ask_plan(supervisor.Request(Path("~/rdm-data")), ask_in_dialog)
path = Path("data/sub-sim001_ses-1.csv")
log = SessionLog("~/rdm-data" / Path(path.name), read_sidecar(path), read_records(path))
ask_in_dialog(supervisor._closing_form(log))
"""


def dialogs(desktop: Desktop) -> None:
    desktop.start(program=["-c", DIALOGS])
    for title, name in (("New session", "start"), ("Session ended", "end")):
        desktop.focus(window := until(lambda title=title: desktop.window(title)))
        time.sleep(0.5)
        box = window.get_geometry()
        picture = desktop.screenshot().crop((box.x, box.y, box.x + box.width, box.y + box.height))
        picture.save(IMAGES / f"{name}.png")
        desktop.tap("escape")


def task(desktop: Desktop) -> None:
    flags = ["--participant", "1", "--rehearse", "--seed", 1]
    desktop.start("run", "experiment2", *flags)
    until((path := desktop.home / "rdm-data" / "rehearsal-1_ses-1.csv").exists)
    shots = []
    while not (rows := rows_of(path)) or rows[-1]["correct"] == "0" or len(rows) < 3:
        shots = []
        for key, wait_s in (("", 0.9), ("space", 0.8), ("right", 0.3)):
            if key:
                desktop.tap(key)
            time.sleep(wait_s)
            shots.append(desktop.screenshot().crop((340, 0, 940, 660)))
    strip = Image.new("RGB", (3 * 612 - 12, 660), "white")
    for index, shot in enumerate(shots):
        strip.paste(shot, (612 * index, 0))
    strip.reduce(2).save(IMAGES / "task.png")


def report(home: Path) -> None:
    page = analysis.write_report(analysis.read_data("data"), "report").path.resolve()
    in_browser(
        page,
        home,
        "--hide-scrollbars",
        "--window-size=900,680",
        f"--screenshot={IMAGES / 'report.png'}",
    )


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home, virtual_desktop(home) as desktop:
        os.chdir(home)
        analysis.simulate_sessions("experiment2", 34, "data", gamma=-0.2)
        dialogs(desktop)
        task(desktop)
        report(Path(home))

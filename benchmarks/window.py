"""Key timing, work per frame and memory, in a real window on a virtual screen.

Run: python -m benchmarks.window [keys frames long_trial long_session]
"""

import gc
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np
import psutil

from rdm_task.common.validation import changed
from rdm_task.design import load_condition
from rdm_task.hardware.station import open_station
from rdm_task.presentation.frame_loop import Stimulus
from rdm_task.presentation.live import LiveStage
from rdm_task.rig.settings import Rig
from rdm_task.stimulus.dots import DotPath
from tests.support.desktop import Desktop, rows_of, until, virtual_desktop

PAPER = load_condition("experiment1")
RIG = Rig(width_cm=50, distance_cm=57.29, photodiode="top-left")
PRESSES = 300


def press_keys(name):
    """In another process: answer each trial, and print the time of the press."""
    desktop, rng = Desktop(name, Path()), random.Random(0)
    for _ in range(PRESSES):
        until(desktop.dots_shown)
        time.sleep(rng.uniform(0.03, 0.1))
        print(time.perf_counter())  # one clock for all processes, on Linux
        desktop.down("left")
        time.sleep(rng.choice([0, 0, 0.005, 0.03]))
        desktop.up("left")
        until(lambda: not desktop.dots_shown())


def keys(desktop):
    condition = changed(PAPER, {"timing": {"fixation_s": 0.1, "deadline_s": 2}})
    with open_station(condition, RIG) as (frames, _):
        stage = LiveStage(condition, RIG, frames)
        script = f"from benchmarks.window import press_keys; press_keys({desktop.name!r})"
        presser = subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE)
        time.sleep(2)
        answers = [stage.present(DotPath(PAPER.dots, 0.2, "left", n)) for n in range(PRESSES)]
    sent = np.array(presser.communicate()[0].split(), float)
    errors_ms = 1000 * (np.array([a.onset_s + (a.rt_s or np.nan) for a in answers]) - sent)
    print(
        f"{PRESSES} presses, {np.isnan(errors_ms).sum()} missed. RT error: median "
        f"{np.median(np.abs(errors_ms)):.2f} ms, SD {errors_ms.std():.2f}, most "
        f"{errors_ms.max():.2f}."
    )


def frames(desktop):
    print(
        "| dots | ours (ms) | DotStim | ElementArrayStim | ours / DotStim |\n|---|---|---|---|---|"
    )
    for count in (200, 1000, 10_000):
        condition = changed(PAPER, {"dots": {"count": count}})
        with open_station(condition, RIG) as (flipper, _):
            ours, dotstim, elements = _work_per_frame(flipper.display, condition.dots)
        print(f"| {count:,} | {ours:.3f} | {dotstim:.3f} | {elements:.3f} | {ours / dotstim:.2f} |")


def _work_per_frame(display, dots):
    """The median time to move and draw the dots, without the flip, in turns."""
    from psychopy import visual

    window, scale = display.window, display.px_per_deg
    paths, size = [DotPath(dots, 0.25, "left", 0) for _ in range(2)], dots.size_deg * scale
    dotstim = visual.DotStim(
        window,
        "pix",
        dots.count,
        0.25,
        fieldSize=dots.field_deg * scale,
        dotSize=size,
        dotLife=-1,
        speed=1,
        noiseDots="walk",
    )
    elements = visual.ElementArrayStim(
        window, "pix", nElements=dots.count, sizes=size, elementTex=None, elementMask="circle"
    )

    def by_elements(step):
        elements.xys = paths[1].at(step).T * scale
        elements.draw()

    ways = [
        lambda step: display.renderer.draw(paths[0].at(step)),
        lambda _: dotstim.draw(),
        by_elements,
    ]
    times_s = np.empty((400, 3))
    for step in range(400):
        for index, draw in enumerate(ways):
            began = time.perf_counter()
            draw(step)
            times_s[step, index] = time.perf_counter() - began
            window.flip()
    return 1000 * np.median(times_s, axis=0)


def long_trial(desktop):
    sizes, process = [], psutil.Process()
    with open_station(PAPER, RIG) as (frames, _):
        gc.collect()
        with Stimulus(frames, DotPath(PAPER.dots, 0.2, "left", 0)) as stimulus:
            flips = iter(stimulus)
            for _ in range(10):
                for _ in islice(flips, 3600):
                    frames.display.events()
                sizes.append(process.memory_info().rss / 1e6)
    print(
        f"A trial of {stimulus.shown:,} frames: {sizes[0]:.1f} MB after one minute, "
        f"{sizes[-1]:.1f} after ten."
    )


def long_session(desktop):
    (design := desktop.home / "long.yaml").write_text(
        "extends: experiment1\nschedule: {cycles: 202}"
    )
    process, sizes = desktop.start("run", design, "--autopilot"), []
    path = desktop.home / "rdm-data" / "rehearsal-autopilot001_ses-1.csv"
    for trials in (161, 805, 1610):
        until(lambda count=trials: len(rows_of(path)) >= count, patience_s=600, every_s=0.1)
        sizes.append(
            f"{psutil.Process(process.pid).memory_info().rss / 1e6:.1f} MB at trial {trials:,}"
        )
    print(f"A session: {', '.join(sizes)}.")


def main(names):
    with tempfile.TemporaryDirectory() as home, virtual_desktop(home) as desktop:
        os.environ["DISPLAY"] = desktop.name
        for job in (keys, frames, long_trial, long_session):
            if job.__name__ in names or not names:
                # In a process of its own, which lets go of the display before that ends.
                (process := multiprocessing.Process(target=job, args=[desktop])).start()
                process.join()


if __name__ == "__main__":
    main(sys.argv[1:])

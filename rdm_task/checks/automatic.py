"""Checks of the rig, each giving a status, a cause and a fix."""

import shutil
import tempfile
from itertools import islice
from pathlib import Path
from typing import Literal

from rdm_task.design import Condition
from rdm_task.presentation.frame_loop import Stimulus
from rdm_task.presentation.refresh import Frames, Refresh
from rdm_task.rig.settings import Finding, Rig
from rdm_task.stimulus.dots import DotPath


def graded(warning: bool = False, fault: bool = False) -> Literal["ok", "warning", "fault"]:
    return "fault" if fault else "warning" if warning else "ok"


def check_rig(
    condition: Condition, rig: Rig, frames: Frames, measured: Refresh, duration_s: float
) -> list[Finding]:
    """The checks that need no person. The dots run for `duration_s`."""
    findings = [
        Finding(
            status=graded(fault=not measured.vsync),
            check="Vsync",
            detail="on." if measured.vsync else "flips do not wait for the screen's refresh.",
            fix="Turn on vertical sync in the graphics driver, turn off variable refresh rate, "
            "and do not use a remote desktop or a mirrored screen.",
        ),
        _dropped_frames(condition, frames, duration_s),
        Finding(
            status=graded(fault=frames.display.keyboard_backend != "ptb"),
            check="Keyboard",
            detail="Psychtoolbox stamps each key as it goes down."
            if frames.display.keyboard_backend == "ptb"
            else "Psychtoolbox cannot read it, so RTs would be up to a frame late.",
            fix="On macOS, allow Input Monitoring for the terminal in System Settings. On Debian, "
            "scripts/start installs the libraries that it needs.",
        ),
        _geometry(condition, frames),
    ]
    if measured.vsync and rig.refresh_hz:
        findings.insert(1, _refresh_rate(condition, rig.refresh_hz, measured.hz))
    return findings


def _refresh_rate(condition: Condition, expected_hz: float, hz: float) -> Finding:
    error, step_hz = abs(hz / expected_hz - 1), condition.dots.step_hz
    return Finding(
        status=graded(warning=error > 0.01 or hz < 0.99 * step_hz, fault=error > 0.05),
        check="Refresh rate",
        detail=f"{hz:.1f} Hz measured, {expected_hz:g} expected; the dots step at {step_hz:g}.",
        fix="Set the rate in the system's display settings, or correct the rig with "
        "'rdm-task rig --refresh-hz'.",
    )


def _dropped_frames(condition: Condition, frames: Frames, duration_s: float) -> Finding:
    frames.display.prepare(())
    frames.flip(DotPath(condition.dots, 0, "left", seed=0).frame(0))  # a first draw is slow
    with Stimulus(frames, DotPath(condition.dots, 0, "left", seed=0)) as stimulus:
        for _ in islice(stimulus, round(duration_s * frames.hz)):
            pass
    due = stimulus.shown + stimulus.dropped
    return Finding(
        status=graded(warning=stimulus.dropped > 0, fault=stimulus.dropped > 0.1 * due),
        check="Dropped frames",
        detail=f"{stimulus.dropped} of {due} under the stimulus.",
        fix="Close other programs, plug in the power, or lower the number of dots.",
    )


def _geometry(condition: Condition, frames: Frames) -> Finding:
    display, dots = frames.display, condition.dots
    field_px, dot_px = dots.field_deg * display.px_per_deg, dots.size_deg * display.px_per_deg
    return Finding(
        status=graded(warning=dot_px < 2, fault=field_px > min(display.size_px) or dot_px < 1),
        check="Stimulus size",
        detail=f"the field is {field_px:.0f} pixels and a dot {dot_px:.1f}, on a screen of "
        f"{display.size_px[0]} × {display.size_px[1]}.",
        fix="The field must fit and a dot needs 2 pixels. Check the rig's width and distance, or "
        "change field_deg and size_deg.",
    )


def check_folder(folder: Path) -> Finding:
    fix = "Free some space, or choose another folder with --data."
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"probe")
    except OSError as error:
        detail = f"{folder} cannot be written ({error.strerror})."
        return Finding(status="fault", check="Data folder", detail=detail, fix=fix)
    free_mb = shutil.disk_usage(folder).free / 1e6
    return Finding(
        status=graded(warning=free_mb < 100, fault=free_mb < 2),
        check="Data folder",
        detail=f"{folder} can be written, with {free_mb:,.0f} MB free.",
        fix=fix,
    )

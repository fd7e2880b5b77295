"""`rdm-task rig`: the full check of a station, with the parts that need a person."""

from pathlib import Path

from rdm_task.checks.automatic import check_folder, check_rig, graded
from rdm_task.design import Condition
from rdm_task.hardware.station import open_station
from rdm_task.presentation.display import Box, Label, Scene
from rdm_task.presentation.refresh import Frames
from rdm_task.rig.settings import Finding, Rig

STIMULUS_S = 5.0
PATIENCE_S = 30.0
BAR_CM = 10.0


def examine_rig(condition: Condition, rig: Rig, folder: Path, attended: bool) -> list[Finding]:
    with open_station(condition, rig) as station:
        findings = check_rig(condition, rig, *station, STIMULUS_S)
        if attended:
            findings.append(keys := check_keys(condition, station.frames))
            if keys.status == "ok":
                findings.append(check_ruler(condition, rig, station.frames))
    return [*findings, check_folder(folder)]


def _next_key(frames: Frames, scene: Scene, patience_s: float, among: str = "") -> str | None:
    frames.display.prepare(scene)
    shown_s = frames.flip()
    while frames.flip() < shown_s + patience_s:
        for event in frames.display.events():
            if event.kind == "stop" or event.key == "escape":
                return None
            if event.key and event.time_s > shown_s and (not among or event.key in list(among)):
                return event.key
    return None


def check_keys(condition: Condition, frames: Frames) -> Finding:
    problem = ""
    for use, key in condition.keys:
        prompt = Label(f"Key check: press {key.upper()} ({use})", condition.colours.text, 0)
        if (heard := _next_key(frames, (prompt,), PATIENCE_S)) != key:
            problem = f"asked for '{key}' and heard {repr(heard) if heard else 'nothing'}."
            break
    return Finding(
        status=graded(fault=bool(problem)),
        check="Keys",
        detail=problem or "each of the condition's keys was heard.",
        fix="Click the window and try again. Keys are named by their place on a US keyboard, so "
        "on another layout bind the name that was heard.",
    )


def check_ruler(condition: Condition, rig: Rig, frames: Frames) -> Finding:
    assert rig.width_cm
    width_px, height_px = frames.display.size_px
    length = BAR_CM / rig.width_cm * width_px / height_px
    question = f"Hold a ruler to each bar. Are both {BAR_CM:g} cm long, within 2 mm?\nPress Y or N."
    scene = (
        Label(question, condition.colours.text, 0.42, size=0.028),
        Box(condition.colours.dots, 0, -0.05, length, 0.01),
        Box(condition.colours.dots, 0, -0.05, 0.01, length),
    )
    answer = _next_key(frames, scene, 10 * PATIENCE_S, among="yn")
    details = {"y": f"the bars measured {BAR_CM:g} cm.", "n": f"the bars were not {BAR_CM:g} cm."}
    return Finding(
        status=graded(warning=answer is None, fault=answer == "n"),
        check="Ruler",
        detail=details.get(answer or "", "the bars were not measured."),
        fix="Measure the picture's width again for --width-cm. If the bars differ from each "
        "other, set the screen to its native resolution.",
    )

"""The checks of the rig that need a person."""

from collections.abc import Collection

from rdm_task.design import Condition
from rdm_task.design.trial.keys import key_label
from rdm_task.presentation.display import Box, Label, Scene
from rdm_task.presentation.refresh import Frames
from rdm_task.rig.settings import Finding, Rig, graded

PATIENCE_S = 30.0
BAR_CM = 10.0


def _next_key(
    frames: Frames, scene: Scene, patience_s: float, among: Collection[str] = ()
) -> str | None:
    frames.display.prepare(scene)
    shown_s = frames.flip()
    while frames.flip() < shown_s + patience_s:
        for event in frames.display.events():
            if event.kind == "stop" or event.key == "escape":
                return None
            if event.key and event.time_s > shown_s and (not among or event.key in among):
                return event.key
    return None


def confirm(frames: Frames, question: str, colour: str, beside: Scene = ()) -> bool | None:
    """Ask for Y or N. None if there was no answer."""
    scene = (Label(f"{question}\nPress Y or N.", colour, 0.42, size=0.028), *beside)
    answer = _next_key(frames, scene, 10 * PATIENCE_S, among=("y", "n"))
    return None if answer is None else answer == "y"


def check_keys(condition: Condition, frames: Frames) -> Finding:
    problem = ""
    for key, use in condition.used_keys.items():
        label = key_label(key, arrows=False)
        prompt = Label(f"Key check: press {label} ({use})", condition.colours.text, 0)
        if (heard := _next_key(frames, (prompt,), PATIENCE_S)) != key:
            problem = f"asked for '{key}' and heard {repr(heard) if heard else 'nothing'}."
            break
    return Finding(
        status=graded(fault=bool(problem)),
        check="Keys",
        detail=problem or "each of the condition's keys was heard.",
        fix="Click the window and try again. Plug a button box in before the start, and bind the "
        "name that was heard from it.",
    )


def check_ruler(condition: Condition, rig: Rig, frames: Frames) -> Finding:
    assert rig.width_cm
    width_px, height_px = frames.display.size_px
    length = BAR_CM / rig.width_cm * width_px / height_px
    bars = (
        Box(condition.colours.dots, 0, -0.05, length, 0.01),
        Box(condition.colours.dots, 0, -0.05, 0.01, length),
    )
    question = f"Hold a ruler to each bar. Are both {BAR_CM:g} cm long, within 2 mm?"
    right = confirm(frames, question, condition.colours.text, bars)
    details = {
        True: f"the bars measured {BAR_CM:g} cm.",
        False: f"the bars were not {BAR_CM:g} cm.",
        None: "the bars were not measured.",
    }
    return Finding(
        status=graded(warning=right is None, fault=right is False),
        check="Ruler",
        detail=details[right],
        fix="Measure the picture's width again for --width-cm. If the bars differ from each "
        "other, set the screen to its native resolution.",
    )

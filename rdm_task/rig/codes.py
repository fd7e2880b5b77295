"""The marker code of each event of a design."""

from collections.abc import Iterable

from rdm_task.common.errors import UserError
from rdm_task.design import Condition
from rdm_task.design.schedule import DesignCell, cells
from rdm_task.rig.settings import Rig

MOST_CODES = 255

# These have the same codes in every design, counted from 1. Recordings hold the numbers, so
# leave them as they are: any other phase gets a code after them.
COMMON_EVENTS = (
    *("block", "page", "pause", "start", "fixation", "delay", "response", "rating"),
    *("penalty", "gap", "answer left", "answer right"),
    *("feedback correct", "feedback wrong", "feedback missed"),
    *("feedback too_slow", "feedback too_fast", "feedback bought"),
    *("cue practice", "motion practice"),
)
_SAY_MORE = ("cue", "motion", "feedback")
_DIFFICULTY = ("coherence", "level", "staircase")


def motion_event(cell: DesignCell, direction: str) -> str:
    """As in `motion emphasis=speed coherence=0.25 direction=left`."""
    return _with_levels("motion", [*cell, ("direction", direction)])


def cue_event(cell: DesignCell) -> str:
    """A cue comes before the dots, so it says only the factors' levels."""
    return _with_levels("cue", [(name, level) for name, level in cell if name not in _DIFFICULTY])


def _with_levels(phase: str, levels: Iterable[tuple[str, object]]) -> str:
    return " ".join([phase, *(f"{name}={level}" for name, level in levels)])


def events_of(condition: Condition) -> list[str]:
    """Every event that the design can mark, in an order that no seed or participant changes."""
    every_cell = cells(condition)
    ratings = (len(variant.rating.keys) for variant in condition.variants if variant.rating)
    events = [
        *COMMON_EVENTS,
        *(phase for phase in condition.phase_names if phase not in _SAY_MORE),
        *(f"rated {rating}" for rating in range(1, max(ratings, default=0) + 1)),
        *(cue_event(cell) for cell in every_cell if "cue" in condition.phase_names),
        *(motion_event(cell, side) for cell in every_cell for side in ("left", "right")),
    ]
    return list(dict.fromkeys(events))


def code_table(condition: Condition) -> dict[int, str]:
    events = events_of(condition)
    if len(events) > MOST_CODES:
        raise UserError(
            f"{condition.name} needs {len(events):,} marker codes, and a marker holds only "
            f"{MOST_CODES}. Each coherence takes two for each combination of the factors' levels. "
            "Use fewer coherences or levels, or a rig that sends no markers."
        )
    return dict(enumerate(events, start=1))


def describe_codes(condition: Condition, rig: Rig) -> str:
    """A line for `check`. Too many codes are refused only on a rig that would send them."""
    count = len(code_table(condition) if rig.markers.wanted else events_of(condition))
    if count > MOST_CODES:
        return f"Marker codes: {count:,}, over {MOST_CODES}. A rig with markers would refuse it."
    return f"Marker codes: {count} of {MOST_CODES}."

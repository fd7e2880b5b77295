"""A design with a pilot's levels in place of its own, as the text of a condition file."""

from typing import Any, NamedTuple

import numpy as np
import yaml

from analysis.planning.calibration.curve import Calibration
from rdm_task.common.errors import UserError
from rdm_task.design import Condition, load_condition
from rdm_task.design.plan.orders import Ramp, Repeated
from rdm_task.design.trial.dots import Dots
from rdm_task.design.trial.settings import TrialSettings

_CLOSE_TO_CRITERION = 0.05


class Look(NamedTuple):
    """What decides how hard a coherence is to see."""

    dots: Dots
    dot_colour: str
    background: str

    @classmethod
    def of(cls, settings: TrialSettings) -> "Look":
        return cls(settings.dots, settings.colours.dots, settings.colours.background)

    def differences(self, other: "Look") -> str:
        names = [f"dots.{name}" for name, value in self.dots if value != getattr(other.dots, name)]
        names += ["colours.dots"] * (self.dot_colour != other.dot_colour)
        names += ["colours.background"] * (self.background != other.background)
        return ", ".join(names)


class CalibratedDesign(NamedTuple):
    text: str
    remarks: list[str]
    """What the user must know of it."""


def own_levels(base: Condition) -> list[float]:
    """The levels that calibration replaces. Raises `UserError` for a design that has none."""
    counted = [part for part in base.parts if not part.practice]
    if counted and all(part.staircase or part.own_levels for part in counted):
        raise UserError(
            f"{base.name} finds each person's levels by a staircase, and needs no pilot."
        )
    orders = [part.schedule or base.schedule for part in counted if not part.staircase]
    levels = []
    for order in orders or [base.schedule]:
        if not isinstance(order, Ramp | Repeated):
            raise UserError(
                f"{base.name} lists its trials one by one, and has no levels to calibrate. "
                "Calibrate experiment1, and put the levels that it prints into your list."
            )
        levels += order.levels
    return sorted(set(levels))


def calibrated_design(
    result: Calibration, base: Condition, extends: str | None, piloted: list[Condition], about: str
) -> CalibratedDesign:
    """`extends` names a bundled base. Any other is written out, so that the file can be moved."""
    whole = base.model_dump(exclude={"name"}, exclude_unset=True)
    before = {name: yaml.safe_dump(section) for name, section in whole.items()}
    _replace_levels(whole, own_levels(base), result.levels)
    remarks = _take_look(whole, base, piloted) + _cautions(result, base, piloted)
    if extends:
        changed = {n: new for n, new in whole.items() if yaml.safe_dump(new) != before.get(n)}
        whole = {"extends": extends} | changed
    settings = yaml.safe_dump(whole, default_flow_style=None, sort_keys=False, allow_unicode=True)
    low, high = result.targets
    heading = f"# Levels for {low:.0%} to {high:.0%} correct, from {about}.\n"
    return CalibratedDesign(heading + settings, remarks)


def _replace_levels(whole: dict[str, Any], old: list[float], new: list[float]) -> None:
    """A schedule with only some of the levels, and a ramp's start, keep their ranks among them."""

    def by_rank(level: float) -> float:
        share = np.interp(level, old, np.linspace(0, 1, len(old)))
        return new[round(share * (len(new) - 1))]

    def beside(level: float) -> float:
        """A surprise off the ramp stays in proportion to the level nearest to it."""
        nearest = min(old, key=lambda other: abs(other - level))
        return min(round(by_rank(nearest) * level / nearest, 4), 1.0) if nearest else by_rank(level)

    counted = [part for part in whole.get("parts", []) if not part.get("practice")]
    for schedule in filter(None, [whole["schedule"], *(part.get("schedule") for part in counted)]):
        if "levels" not in schedule:
            continue
        is_whole = sorted(schedule["levels"]) == old and len(new) != len(old)
        ranked = list(dict.fromkeys(map(by_rank, schedule["levels"])))
        schedule["levels"] = list(new) if is_whole else ranked
        if schedule.get("start") is not None:
            schedule["start"] = by_rank(schedule["start"])
        if (surprises := schedule.get("surprises")) and surprises.get("levels"):
            surprises["levels"] = list(dict.fromkeys(map(beside, surprises["levels"])))


def _take_look(whole: dict[str, Any], base: Condition, piloted: list[Condition]) -> list[str]:
    """The levels hold only for the dots that the pilot showed."""
    looks = {Look.of(settings) for design in piloted for settings in design.variants}
    if not looks:
        return [
            f"The pilot's files do not say which dots it showed. Check that {base.name}'s match."
        ]
    ours = {Look.of(settings) for settings in base.variants}
    if looks == ours:
        return []
    if len(looks) > 1:
        raise UserError("The pilot showed different dots. Calibrate each kind by itself.")
    (look,), own = looks, Look.of(base)
    if look in ours or look == own:
        return [f"Some trials of {base.name} show other dots than the pilot's. Check their levels."]
    if own != Look.of(load_condition("experiment1")):
        raise UserError(
            f"{base.name} has dots of its own, and the pilot showed others "
            f"({look.differences(own)}), so its levels do not hold. Run a pilot whose file says "
            f"'extends: pilot', with the dots and colours of {base.name}."
        )
    whole["dots"] = look.dots.model_dump(exclude=set(look.dots.idle_settings))
    if (look.dot_colour, look.background) != (own.dot_colour, own.background):
        whole["colours"] = piloted[0].colours.model_dump()
    return [f"The design has the pilot's dots, and not {base.name}'s ({look.differences(own)})."]


def _cautions(result: Calibration, base: Condition, piloted: list[Condition]) -> list[str]:
    def limits(design: Condition) -> set[tuple]:
        timings = (settings.timing for settings in design.variants)
        return {(str(one.stimulus_s), one.deadline_s, one.too_slow_s) for one in timings}

    cautions = []
    if any(limits(design) != limits(base) for design in piloted):
        cautions.append(
            f"The pilot and {base.name} differ in viewing time or time limit. Accuracy will too."
        )
    easiest = float(result.curve.accuracy(np.array(result.levels[-1])))
    if easiest < base.criterion + _CLOSE_TO_CRITERION:
        cautions.append(
            f"The design excludes people under {base.criterion:.0%} correct on its easiest level, "
            f"which gives about {easiest:.0%}. Before you run it, add a lower `criterion` to the "
            "file, or many will be excluded."
        )
    return cautions

"""A session's planned trials: its parts in order, with factors dealt and blocks cut."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import numpy as np

from rdm_task.common.errors import UserError
from rdm_task.data.columns import Cell
from rdm_task.design import Condition
from rdm_task.design.fields import Side
from rdm_task.design.plan.dealing import deal_directions, deal_levels
from rdm_task.design.plan.groups import Group, part_places
from rdm_task.design.plan.orders import Entry
from rdm_task.design.plan.stretch import Stretch, Variant
from rdm_task.design.trial.changes import column_for
from rdm_task.design.trial.settings import TrialSettings

Slope = Literal["up", "down"] | None
DesignCell = tuple[tuple[str, Cell], ...]
"""A trial's factors with their levels, then its `coherence`, `level` or `staircase`."""


class Slot(NamedTuple):
    """A place in the schedule."""

    number: int
    """From 1, counting the practice."""
    block: int
    """From 1; the practice is block 0."""
    coherence: float
    """NaN where a staircase will give it."""
    ramp: Slope
    """Whether coherence rose or fell from the trial before."""
    fixed_direction: Side | None
    settings: TrialSettings
    columns: Mapping[str, Cell]
    """The design's own columns, as far as they are planned."""
    part: Stretch
    variant: Variant

    @property
    def practice(self) -> bool:
        return self.block == 0


Trial = Slot


def counterbalance_group(condition: Condition, participant: str) -> int:
    """The participant's group, from 1, taken from the last number in the ID."""
    if condition.n_groups == 1:
        return 1
    if not (numbers := re.findall(r"\d+", participant)):
        raise UserError(
            f"{condition.name} is counterbalanced by the number in the participant's ID, and "
            f"'{participant}' has none. Use an ID such as P01."
        )
    return (int(numbers[-1]) - 1) % condition.n_groups + 1


def make_schedule(condition: Condition, seed: int, group: int = 1) -> list[Slot]:
    """Every trial that a session can have. A part that may end early is listed up to its cap."""
    layout, rng = condition.layout, np.random.default_rng(seed)
    ours = layout.groups[(group - 1) % len(layout.groups)]
    entries = {stretch: _entries(stretch, ours, rng) for stretch in layout.listed}
    if layout.warm_up:
        levels = condition.practice.levels or condition.schedule.every_coherence[::-1]
        shuffled = rng.permutation(np.resize(levels, condition.practice.trials))
        entries[layout.warm_up] = [Entry(level) for level in shuffled.tolist()]
    in_order = [layout.listed[place] for place in part_places(condition, ours, rng) or [0]]

    slots: list[Slot] = []
    for stretch in [layout.warm_up, *in_order] if layout.warm_up else in_order:
        blocks_before = max((slot.block for slot in slots), default=0)
        slots += _slots(stretch, entries[stretch], ours, len(slots), blocks_before, rng)
    return slots


def cells(condition: Condition) -> list[DesignCell]:
    """Every cell that a design can show."""
    found: list[DesignCell] = []
    for stretch in condition.layout.stretches:
        difficulties: list[tuple[str, Cell]] = [("staircase", stretch.name)]
        if stretch.part.own_levels:
            difficulties = [("level", rank + 1) for rank in range(stretch.part.own_levels)]
        elif not stretch.part.staircase:
            difficulties = [("coherence", level) for level in stretch.order.every_coherence]
        for levels in dict.fromkeys(_level_cells(stretch, one) for one in stretch.variants()):
            found += [(*levels, difficulty) for difficulty in difficulties]
    return list(dict.fromkeys(found))


def cell_of(slot: Slot) -> DesignCell:
    difficulty: tuple[str, Cell] = ("coherence", slot.coherence)
    if slot.part.part.staircase:
        difficulty = ("staircase", slot.part.name)
    elif slot.part.part.own_levels:
        difficulty = ("level", slot.columns["level"])
    return (*_level_cells(slot.part, slot.variant), difficulty)


def _level_cells(stretch: Stretch, variant: Variant) -> DesignCell:
    values = stretch.condition.layout.level_values
    return tuple((column_for(name), values[name][level]) for name, level in variant.levels)


def _entries(stretch: Stretch, group: Group, rng: np.random.Generator) -> list[Entry]:
    count, order = stretch.n_trials, stretch.order
    if stretch.part.staircase:
        return [Entry(0.0)] * count
    order = order if count == order.n_trials else order.lasting(count)
    return order.entries(group.version % order.n_groups, rng)[:count]


def _slots(
    stretch: Stretch,
    entries: list[Entry],
    group: Group,
    trials_before: int,
    blocks_before: int,
    rng: np.random.Generator,
) -> Iterator[Slot]:
    part, block_size = stretch.part, stretch.condition.blocks.trials or len(entries)
    slopes: list[Slope] = [None] * len(entries) if part.practice else _slopes(entries)
    variants = _variants(stretch, entries, slopes, group, rng)
    settings = {variant: stretch.settings(variant) for variant in dict.fromkeys(variants)}
    directions = _directions(entries, variants, settings, rng)
    has_columns = bool(stretch.condition.layout.columns)
    unknown = part.staircase or part.own_levels
    for index, (entry, variant) in enumerate(zip(entries, variants, strict=True)):
        yield Slot(
            trials_before + index + 1,
            0 if part.practice else blocks_before + index // block_size + 1,
            math.nan if unknown else entry.coherence,
            slopes[index],
            directions[index],
            settings[variant],
            _columns(stretch, entry, variant) if has_columns else {},
            stretch,
            variant,
        )


def _slopes(entries: list[Entry]) -> list[Slope]:
    due = [entry.coherence if entry.expected is None else entry.expected for entry in entries]
    steps = zip([due[0], *due], due, strict=False)
    return ["up" if now > before else "down" if now < before else None for before, now in steps]


def _variants(
    stretch: Stretch,
    entries: list[Entry],
    slopes: list[Slope],
    group: Group,
    rng: np.random.Generator,
) -> list[Variant]:
    if not (stretch.mixed or stretch.list_columns):
        return [stretch.variant(group.levels)] * len(entries)
    # On a ramp, a factor must not go with rising or falling coherence either.
    on_ramp = hasattr(stretch.order, "cycle")
    strata = [
        (entry.coherence, entry.direction, on_ramp and slope, stretch.variant({}, entry.row).levels)
        for entry, slope in zip(entries, slopes, strict=True)
    ]
    factors = {name: stretch.condition.factors[name] for name in stretch.mixed}
    dealt = deal_levels(factors, strata, rng)
    return [
        stretch.variant(levels | group.levels, entry.row)
        for levels, entry in zip(dealt, entries, strict=True)
    ]


def _directions(
    entries: list[Entry],
    variants: list[Variant],
    settings: Mapping[Variant, TrialSettings],
    rng: np.random.Generator,
) -> list[Side | None]:
    directions = [entry.direction for entry in entries]
    if all(one.right_share is None for one in settings.values()):
        return directions
    open_places = defaultdict(list)
    for place, variant in enumerate(variants):
        if directions[place] is None and (share := settings[variant].right_share) is not None:
            open_places[variant.levels, share].append(place)
    for (_, share), places in open_places.items():
        sides = deal_directions(share, [entries[place].coherence for place in places], rng)
        for place, side in zip(places, sides, strict=True):
            directions[place] = side
    return directions


def _columns(stretch: Stretch, entry: Entry, variant: Variant) -> dict[str, Cell]:
    layout, part = stretch.condition.layout, stretch.part
    planned: dict[str, Cell] = {
        "part": stretch.name,
        "adaptive": part.staircase is not None,
        "answer_waited": stretch.settings(variant).timing.answer_waits,
    }
    if part.own_levels:
        planned["level"] = round(entry.coherence)
    if entry.expected is not None:
        planned["expected_coherence"] = entry.expected
        planned["surprise"] = entry.expected != entry.coherence
    columns = {name: cell for name, cell in planned.items() if name in layout.features}
    columns |= {
        name: cell for name, cell in _level_cells(stretch, variant) if name in layout.columns
    }
    if entry.row is not None:
        columns |= {name: listed[entry.row] for name, listed in layout.carried[stretch].items()}
    return columns

"""What `rdm-task check` says about a design that has no mistakes."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator

from rdm_task.design import Condition, load_condition
from rdm_task.design.plan.slots import Slot
from rdm_task.design.plan.stretch import Stretch
from rdm_task.design.schedule import cell_of, make_schedule
from rdm_task.design.trial.durations import mean_s
from rdm_task.design.trial.settings import TrialSettings

TYPICAL_START_S, TYPICAL_ANSWER_S, TYPICAL_RATING_S, TYPICAL_PAGE_S = 0.7, 1.5, 1.0, 20.0
TYPICAL_LATE_ANSWER_S = 0.5
TYPICAL_ERROR_RATE = 0.2
MOST_CELLS_SHOWN = 40


def describe(condition: Condition) -> str:
    """A design's trials and expected duration in one line, then its parts, cells and columns."""
    slots = make_schedule(condition, seed=0)
    by_part: dict[Stretch, list[Slot]] = defaultdict(list)
    for slot in slots:
        by_part[slot.part].append(slot)
    counted = [slot for slot in slots if not slot.practice]
    lines = [_headline(condition, by_part, counted)]
    if condition.parts:
        listed = condition.layout.listed
        lines += [f"  {_part_line(stretch, by_part[stretch])}" for stretch in listed]
        lines += [f"  in {condition.rounds} rounds"] * (condition.rounds > 1)
    if condition.factors:
        lines += _cell_table(condition, [slot for slot in counted if slot.variant.levels])
    if condition.n_groups > 1:
        lines.append(f"The number in the ID gives one of {condition.n_groups} groups.")
    if condition.columns:
        lines.append(f"Further columns: {', '.join(one.name for one in condition.columns)}.")
        lines.append(
            f"The analysis leaves out anyone under {condition.criterion:.0%} correct on their "
            "easiest trials. To keep everyone, write 'criterion: 0'."
            if condition.criterion
            else "There is no accuracy criterion."
        )
    if condition.model:
        options = ", ".join(f"{name}: {value}" for name, value in condition.model.options().items())
        lines.append(f"The report fits the design's own model ({options.replace('True', 'true')}).")
    if english := _left_in_english(condition):
        lines.append(f"Most of the text is your own, but not: {', '.join(english)}.")
    return "\n".join(lines)


def _headline(condition: Condition, by_part: dict[Stretch, list[Slot]], counted: list[Slot]) -> str:
    def so_many(practice: bool) -> str:
        ours = {one: slots for one, slots in by_part.items() if one.part.practice == practice}
        total = sum(_expected_trials(stretch, slots) for stretch, slots in ours.items())
        timed = any(stretch.part.duration_s for stretch in ours)
        capped = any(stretch.part.until for stretch in ours)
        return f"{'about ' if timed else 'up to ' if capped else ''}{total}"

    levels = {cell_of(slot)[-1] for slot in counted if not slot.part.part.staircase}
    facts = [f"{so_many(practice=False)} trials" + f" at {len(levels)} levels" * bool(levels)]
    facts += [f"{so_many(practice=True)} for practice"] * (condition.n_trials > len(counted))
    reached = [slots[: _expected_trials(stretch, slots)] for stretch, slots in by_part.items()]
    breaks = len({slot.block for slots in reached for slot in slots} - {0}) - 1
    facts += [f"{breaks} break{'s' * (breaks > 1)}"] * bool(breaks)
    pages = len(condition.text.instructions) + 1 + sum(len(one.part.intro) for one in by_part)
    total_s = sum(map(_duration_s, reached)) + pages * TYPICAL_PAGE_S
    total_s += breaks * max(TYPICAL_PAGE_S, condition.blocks.minimum_break_s)
    answer_s = max(_answer_s(settings) for settings in condition.variants)
    return (
        f"{condition.name}: ok. {', '.join(facts)}; about {max(1, round(total_s / 60))} min, "
        f"if an answer takes {answer_s:g} s."
    )


def _answer_s(settings: TrialSettings) -> float:
    timing = settings.timing
    typical_s = TYPICAL_LATE_ANSWER_S if timing.answer_waits else TYPICAL_ANSWER_S
    return min(typical_s, timing.too_slow_s or timing.deadline_s or math.inf)


def _trial_s(settings: TrialSettings) -> float:
    timing = settings.timing
    lengths_s = {phase: mean_s(duration) for phase, duration, _ in settings.timed_phases}
    viewing_s, answer_s = lengths_s.pop("motion", 0.0), _answer_s(settings)
    answered_s = {
        "during": answer_s + timing.dots_after_s,
        "throughout": max(answer_s, viewing_s),
        "after": viewing_s + answer_s,
    }[timing.answer]
    total_s = sum(lengths_s.values()) + answered_s + timing.feedback_s * settings.feedback
    total_s += (
        TYPICAL_RATING_S * bool(settings.rating) + TYPICAL_ERROR_RATE * timing.error_timeout_s
    )
    return max(total_s, timing.trial_s or 0) + TYPICAL_START_S * (timing.start == "key")


def _duration_s(slots: list[Slot]) -> float:
    counts = Counter(slot.variant for slot in slots)
    return sum(count * _trial_s(slots[0].part.settings(one)) for one, count in counts.items())


def _expected_trials(stretch: Stretch, slots: list[Slot]) -> int:
    if not stretch.part.duration_s:
        return len(slots)
    return min(math.ceil(stretch.part.duration_s / _duration_s(slots) * len(slots)), len(slots))


def _part_line(stretch: Stretch, slots: list[Slot]) -> str:
    part = stretch.part
    length = f"{len(slots)} trials"
    if part.duration_s:
        length = f"{part.duration_s:g} s, or about {_expected_trials(stretch, slots)} trials"
    if part.until:
        goal = f"{part.until.accuracy:.0%} of the last {part.until.last}"
        length = f"up to {length}, until {goal} are right"
    facts = [length, *(f"{factor} = {level}" for factor, level in part.set.items())]
    facts += ["not counted"] * part.practice + ["a staircase"] * bool(part.staircase)
    facts += [f"at {part.own_levels} of the participant's own levels"] * bool(part.own_levels)
    return f"{stretch.name}: {'; '.join(facts)}"


def _cell_table(condition: Condition, slots: list[Slot]) -> Iterator[str]:
    """A row for each cell of the factors, with its trials at each difficulty."""
    counts: dict[str, Counter] = defaultdict(Counter)
    rights: dict[str, Counter] = defaultdict(Counter)
    for slot in slots:
        if not slot.part.part.open_ended:
            _, difficulty = cell_of(slot)[-1]
            name = ", ".join(f"{factor} = {level}" for factor, level in slot.variant.levels)
            counts[name][difficulty] += 1
            rights[name][slot.fixed_direction] += 1
    if counts:
        yield "Trials in each cell, for the first participant:"
    width = max(map(len, counts), default=0)
    for name in sorted(counts)[:MOST_CELLS_SHOWN]:
        each, total = counts[name].values(), counts[name].total()
        spread = f"{min(each)}" if min(each) == max(each) else f"{min(each)} to {max(each)}"
        fixed = (
            "" if rights[name][None] else f"; {rights[name]['right']} go {condition.labels.right}"
        )
        yield f"  {name:{width}}  {total:4} ({spread} at each of {len(each)} levels{fixed})"
    if len(counts) > MOST_CELLS_SHOWN:
        yield f"  and {len(counts) - MOST_CELLS_SHOWN} more"


def _left_in_english(condition: Condition) -> list[str]:
    """The sentences that a translation forgot: shown in this design, and still ours."""
    variants, phases = condition.variants, condition.phase_names
    has_practice = condition.n_trials > condition.n_counted
    is_shown = {
        "instructions next_page paused resumed cannot_save closing": True,
        " ".join(condition.scoring.sentences): True,
        "progress ready": "start" in phases,
        "practice_start practice_end": has_practice,
        "practice": has_practice and "start" in phases,
        "correct wrong": any(one.feedback for one in variants),
        "rest": condition.blocks.trials or sum(not part.practice for part in condition.parts) > 1,
        "too_slow": any(one.timing.deadline_s or one.timing.too_slow_s for one in variants),
        "too_fast": any(one.timing.too_fast_s for one in variants),
        "respond": "response" in phases,
        "waiting": any(part.trigger for part in condition.parts),
    }
    names = " ".join(names for names in is_shown if is_shown[names]).split()
    ours = load_condition("experiment2" if condition.scoring.has_boosts else "experiment1").text
    left = [name for name, text in condition.text if name in names and text == getattr(ours, name)]
    return left if 2 * len(left) < len(names) else []

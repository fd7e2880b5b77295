"""The course of a session in words: its parts, their orders of coherence, and the breaks."""

from collections.abc import Iterable, Iterator

from rdm_task.common.words import counted, joined
from rdm_task.design import Condition
from rdm_task.design.plan.orders import Blocked, Explicit, Order, Ramp, Random
from rdm_task.design.plan.staircases import Quest, Search, UpDown
from rdm_task.design.plan.stretch import Stretch
from rdm_task.study.methods.trial import settings_in_words

_MOST_LEVELS = 12
_PART_ORDERS = {
    "rotate": "rotated across participants",
    "latin": "counterbalanced across participants by a balanced Latin square",
    "shuffle": "shuffled for each session",
}


def part_in_words(stretch: Stretch) -> Iterator[str]:
    part, condition = stretch.part, stretch.condition
    if stretch in condition.layout.listed and condition.parts:
        labels = dict.fromkeys(filter(None, [part.name, "practice" * part.practice]))
        subject = f"Part {condition.layout.listed.index(stretch) + 1}"
        subject += f" ({', '.join(labels)})" if labels else ""
    else:
        subject = "The practice" if part.practice else "The session proper"
    held = joined(f"{factor} at {level}" for factor, level in part.set.items())
    yield f"{subject} {_length(stretch)}{f', with {held}' if held else ''}."
    yield _staircase(part.staircase) if part.staircase else _order(stretch.order, part.own_levels)
    if part.trigger:
        yield f"It began on the scanner's pulse {part.trigger.pulses}."


def session_in_words(condition: Condition) -> Iterator[str]:
    moved = [place for place, part in enumerate(condition.parts, 1) if part.movable]
    if moved and condition.rounds > 1:
        which = f"Parts {moved[0]} to {moved[-1]} were" if moved[1:] else f"Part {moved[0]} was"
        yield f"{which} run {condition.rounds} times in all."
    if how := _PART_ORDERS.get(condition.part_order):
        yield f"The order of parts {joined(moved)} was {how}."
    if every := condition.blocks.trials:
        least_s = condition.blocks.minimum_break_s
        length = f" of at least {least_s:g} s" if least_s else ""
        yield f"A break{length} was given after every {counted(every, 'trial')}."


def _length(stretch: Stretch) -> str:
    part, trials = stretch.part, counted(stretch.n_trials, "trial")
    if not part.open_ended:
        return f"had {trials}"
    ends = [f"for {part.duration_s:g} s"] if part.duration_s else []
    if until := part.until:
        ends.append(f"until {100 * until.accuracy:g}% of the last {until.last} trials were correct")
    return f"ran {' or '.join(ends)}{f', and for at most {trials}' if part.trials else ''}"


def _order(order: Order, own_levels: int | None) -> str:
    levels = _coherences(getattr(order, "levels", None) or order.every_coherence)
    if own_levels:
        levels = f"{own_levels} levels that spanned what the staircase had found for that person"
    varies = ", with the start counterbalanced across participants" if order.n_groups > 1 else ""
    match order:
        case _ if len(order.every_coherence) == 1 and not (own_levels or order.list_columns):
            return f"Coherence was {levels}."
        case Ramp():
            return f"Coherence rose and fell stepwise through {levels}{varies}.{_surprises(order)}"
        case Random():
            return f"Coherence took the values {levels}, in random order."
        case Blocked():
            return f"Coherence took the values {levels}, one after another in blocks{varies}."
        case Explicit():
            how = "a list that was shuffled on each pass" if order.shuffle else "a fixed list"
            sides = ", which also set directions" if order.directions else ""
            return f"Coherences ({levels}) came from {how}{sides}."
    return f"Coherences followed {settings_in_words(order)}."


def _surprises(ramp: Ramp) -> str:
    if not (surprises := ramp.surprises):
        return ""
    levels = _coherences(surprises.levels, "or") if surprises.levels else "an end of the ramp"
    return f" On {100 * surprises.share:g}% of trials, at random, it was {levels} instead."


def _staircase(search: Search) -> str:
    span = f"between {search.lowest:g} and {search.highest:g}"
    match search:
        case Quest():
            shares = joined(f"{100 * share:g}%" for share in search.accuracies)
            return f"QUEST+ (Watson, 2017) set the coherence {span}, to find {shares} correct."
        case UpDown():
            rules = joined(f"{down}-down 1-up" for down in search.down)
            return (
                f"Coherence followed {rules} rules {span}, from {search.start:g} in steps of a "
                f"factor of {search.step_factor:g}."
            )
    return f"Coherence followed the staircase {settings_in_words(search)}."


def _coherences(levels: Iterable[float], last: str = "and") -> str:
    ordered = sorted(levels)
    if len(ordered) > _MOST_LEVELS:
        return f"{len(ordered)} values from {ordered[0]:g} to {ordered[-1]:g}"
    return joined((f"{level:g}" for level in ordered), last)

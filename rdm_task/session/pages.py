"""The pages that come between two trials."""

from typing import NamedTuple

from rdm_task.design.plan.slots import Slot
from rdm_task.design.plan.stretch import Variant
from rdm_task.design.trial.scoring import Standing
from rdm_task.design.trial.wording import say


class Page(NamedTuple):
    sentence: str
    """With its placeholders filled."""
    minimum_s: float = 0.0


def pages_between(last: Slot | None, slot: Slot, standing: Standing, resuming: bool) -> list[Page]:
    stretch, condition = slot.part, slot.part.condition
    text, pages = condition.text, []
    if last is None:
        rules = condition.scoring.rules_page
        pages += [*map(Page, text.instructions), Page(getattr(text, rules) if rules else "")]
    elif resuming:
        pages.append(Page(text.resumed))

    if slot.practice and not (last and last.practice) and not stretch.part.intro:
        pages.append(Page(text.practice_start))
    elif last and last.block != slot.block:
        rest = Page(text.rest, condition.blocks.minimum_break_s)
        pages.append(Page(text.practice_end) if last.practice else rest)
    if last is None or resuming or last.part is not stretch:
        pages += map(Page, stretch.part.intro)

    # Keys and points are named as they hold for the whole part, and not for its next trial alone.
    steady = tuple(pair for pair in slot.variant.levels if pair[0] not in stretch.mixed)
    settings = stretch.settings(Variant(steady))
    return [
        Page(say(sentence, settings, standing, condition.n_counted), minimum_s)
        for sentence, minimum_s in pages
        if sentence
    ]

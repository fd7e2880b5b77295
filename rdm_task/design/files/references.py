"""Check that what a design names is there: factors, levels, parts and staircases."""

from collections.abc import Collection
from difflib import get_close_matches

from rdm_task.common.yaml_document import Address, Document
from rdm_task.design.plan.stretch import Stretch
from rdm_task.design.schema import Condition


def check_references(condition: Condition, document: Document) -> None:
    def is_among(name: str, known: Collection[str], what: str, address: Address) -> bool:
        if name not in known:
            close = get_close_matches(name, known, 1)
            remedy = f"Did you mean '{close[0]}'?" if close else f"Use one of {', '.join(known)}."
            remedy = remedy if known else "Declare it under `factors`."
            document.complain(address, f"'{name}' is not {what}. {remedy}")
        return name in known

    factors = condition.factors
    for name in condition.between:
        is_among(name, factors, "a factor", ("between",))
    for stretch in condition.layout.listed:
        part, address = stretch.part, stretch.address
        for name in part.mix or []:
            is_among(name, factors, "a factor", (*address, "mix"))
        for name, level in part.set.items():
            if is_among(name, factors, "a factor", (*address, "set", name)):
                is_among(level, factors[name], f"a level of {name}", (*address, "set", name))
        for name in factors.keys() & stretch.list_columns.keys():
            column = (*stretch.schedule_address, "columns", name)
            for row, cell in enumerate(stretch.list_columns[name]):
                if cell:
                    is_among(cell, factors[name], f"a level of {name}", (*column, row))
        if part.own_levels and (problem := _own_levels_problem(stretch)):
            document.complain((*address, "own_levels"), problem)

    _check_parts(condition, document)


def _check_parts(condition: Condition, document: Document) -> None:
    names = [stretch.name for stretch in condition.layout.listed]
    if condition.practice.trials:
        names.append("practice")
    for stretch in condition.layout.listed:
        if names.count(stretch.name) > 1:
            document.complain((*stretch.address, "name"), "two parts have this name. Change one.")
    if all(stretch.part.practice for stretch in condition.layout.listed):
        document.complain(("parts",), "every part is practice. Add one that counts.")


def _own_levels_problem(stretch: Stretch) -> str | None:
    condition, part = stretch.condition, stretch.part
    earlier = condition.parts[: int(stretch.address[-1])]
    if part.movable and condition.part_order != "listed":
        earlier = earlier[: next(n for n, one in enumerate(condition.parts) if one.movable)]
    if not (staircases := [one.staircase for one in earlier if one.staircase]):
        return "no staircase is sure to come before this part. Put one there."
    if (staircases[-1].n_found == 1) != (part.own_levels == 1):
        return (
            f"the staircase finds {staircases[-1].n_found}, and one level needs one coherence, "
            "several at least two. Change own_levels, or what the staircase looks for."
        )
    order = part.schedule or condition.schedule
    if not hasattr(order, "levels"):
        return "a list has no levels to replace. Use a ramp, random or blocked schedule."
    if hasattr(order, "cycle") and part.own_levels == 1:
        return "a ramp needs two or more levels. Give this part a random schedule."
    surprises = getattr(order, "surprises", None)
    if getattr(order, "start", None) is not None or (surprises and surprises.levels):
        return "the ramp's start and its surprises' levels cannot be known in advance. Remove them."
    return None

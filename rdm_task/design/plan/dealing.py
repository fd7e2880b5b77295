"""Deal levels and directions over a part's trials, as evenly as their number allows."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import cycle, product

from numpy.random import Generator

from rdm_task.design.fields import Side
from rdm_task.design.plan.factors import Level


def _by_stratum(strata: Sequence[Hashable], rng: Generator) -> list[int]:
    """The trials' places, one stratum after another, and at random within each."""
    places = defaultdict(list)
    for place in rng.permutation(len(strata)).tolist():
        places[strata[place]].append(place)
    return [place for together in places.values() for place in together]


def _spread(weights: Sequence[int], rng: Generator) -> list[int]:
    """A deck that holds each index as often as its weight, so that any run of it is nearly fair."""
    cards = [
        ((copy + offset) / weight, index)
        for index, (weight, offset) in enumerate(
            zip(weights, rng.random(len(weights)), strict=True)
        )
        for copy in range(weight)
    ]
    return [index for _, index in sorted(cards)]


def deal_levels(
    factors: Mapping[str, Mapping[str, Level]], strata: Sequence[Hashable], rng: Generator
) -> list[dict[str, str]]:
    """Each trial's levels. The factors are crossed with one another, and with the strata."""
    cells = [dict(zip(factors, levels, strict=True)) for levels in product(*factors.values())]
    weights = [math.prod(factors[name][cell[name]].weight for name in cell) for cell in cells]
    dealt = dict(zip(_by_stratum(strata, rng), cycle(_spread(weights, rng))))
    return [cells[dealt[place]] for place in range(len(strata))]


def deal_directions(right_share: float, strata: Sequence[Hashable], rng: Generator) -> list[Side]:
    """That share goes right, to within one trial, in all and in each stratum."""
    offset = rng.random()
    sides: dict[int, Side] = {}
    for turn, place in enumerate(_by_stratum(strata, rng)):
        due = math.floor((turn + 1) * right_share + offset) - math.floor(
            turn * right_share + offset
        )
        sides[place] = "right" if due else "left"
    return [sides[place] for place in range(len(strata))]


def chain_directions(
    fixed: Sequence[Side | None], repeat_shares: Sequence[float | None], rng: Generator
) -> list[Side | None]:
    """Each open direction repeats the one before it with its own chance, or is a coin's toss."""
    if all(share is None for share in repeat_shares):
        return list(fixed)
    sides: list[Side | None] = []
    goes_right = bool(rng.random() < 0.5)
    for side, share, draw in zip(fixed, repeat_shares, rng.random(len(fixed)), strict=True):
        repeats = draw < (0.5 if share is None else share)
        goes_right = side == "right" if side else goes_right == repeats
        sides.append("right" if goes_right else "left")
    return sides

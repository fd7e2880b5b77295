"""A design in words: what all trials share, then its factors and its parts.

Every kind of trial is put into sentences. Those that all of them have are said once, and each of
the others is said of the level or the part whose trials all have it.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rdm_task.common.words import counted, joined
from rdm_task.design import Condition
from rdm_task.design.plan.stretch import Stretch, Variant
from rdm_task.design.trial.changes import NAMEABLE
from rdm_task.study.methods.parts import part_in_words, session_in_words
from rdm_task.study.methods.trial import trial_in_words

_MOST_LEFT_OVER = 8


class _Kind(NamedTuple):
    stretch: Stretch
    variant: Variant
    clauses: list[str]


def procedure(condition: Condition) -> list[str]:
    layout = condition.layout
    stretches = [*filter(None, [layout.warm_up]), *layout.listed]  # later rounds only repeat them
    kinds = [
        _Kind(stretch, variant, trial_in_words(stretch.settings(variant)))
        for stretch in stretches
        for variant in stretch.variants()
    ]
    counted_kinds = [kind for kind in kinds if not kind.stretch.part.practice] or kinds
    shared = _shared_by(counted_kinds)
    sentences = [f"{clause[0].upper()}{clause[1:]}." for clause in shared]

    of_level: dict[tuple[str, str], list[str]] = {}
    for factor, levels in condition.factors.items():
        sentences.append(_factor_in_words(condition, factor))
        for level, changes in levels.items():
            having = [kind for kind in counted_kinds if (factor, level) in kind.variant.levels]
            has_effect = factor in NAMEABLE or any(changes.settings())
            of_level[factor, level] = _shared_by(having, but=shared) if has_effect else []
            if any(changes.settings()):  # a factor named for a setting needs no more words
                sentences += _said_of(f"Where {factor} was {level}", of_level[factor, level])

    left_over = []
    for stretch in stretches:
        unsaid = [_unsaid(kind, shared, of_level) for kind in kinds if kind.stretch is stretch]
        own = _shared_by(unsaid)
        sentences += [*part_in_words(stretch), *_said_of("In this part", own)]
        left_over += [clause for kind in unsaid for clause in kind.clauses if clause not in own]
    return [*sentences, *_left_over(list(dict.fromkeys(left_over))), *session_in_words(condition)]


def _shared_by(kinds: list[_Kind], but: Iterable[str] = ()) -> list[str]:
    first = kinds[0].clauses if kinds else []
    return [c for c in first if c not in but and all(c in kind.clauses for kind in kinds)]


def _unsaid(kind: _Kind, shared: list[str], of_level: dict[tuple[str, str], list[str]]) -> _Kind:
    said = {*shared, *(clause for level in kind.variant.levels for clause in of_level[level])}
    return kind._replace(clauses=[clause for clause in kind.clauses if clause not in said])


def _said_of(subject: str, clauses: list[str]) -> list[str]:
    return [f"{subject}, {'; '.join(clauses)}."] if clauses else []


def _factor_in_words(condition: Condition, factor: str) -> str:
    levels = condition.factors[factor]
    weights = [level.weight for level in levels.values()]
    ratio = f", in the ratio {':'.join(map(str, weights))}" if len(set(weights)) > 1 else ""
    stretches = [one for one in condition.layout.stretches if not one.part.practice]
    ways = {
        "between participants": factor in condition.between,
        "between parts": any(factor in stretch.part.set for stretch in stretches),
        "from trial to trial": any(factor in stretch.mixed for stretch in stretches),
    }
    how = joined(way for way, holds in ways.items() if holds)
    name = "The viewing time in seconds" if factor == "stimulus_s" else f"The factor {factor}"
    return f"{name} ({joined(levels)}{ratio}) varied {how}."


def _left_over(clauses: list[str]) -> Iterator[str]:
    """What holds only for some rows of a list, or for some combinations of levels."""
    if len(clauses) > _MOST_LEFT_OVER:
        yield f"Trials differed in {counted(len(clauses), 'further way')}; see the condition file."
    else:
        yield from (f"On some trials, {clause}." for clause in clauses)

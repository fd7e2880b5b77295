"""A session's trials: practice first, then the design's order, cut into blocks."""

import re
from typing import Literal, NamedTuple

import numpy as np

from rdm_task.common.errors import UserError
from rdm_task.design import Condition
from rdm_task.design.orders import Side


class Trial(NamedTuple):
    """A place in the schedule."""

    number: int
    """From 1, counting the practice."""
    block: int
    """From 1; the practice is block 0."""
    coherence: float
    ramp: Literal["up", "down"] | None
    """Whether coherence rose or fell from the trial before."""
    fixed_direction: Side | None

    @property
    def practice(self) -> bool:
        return self.block == 0


def counterbalance_group(condition: Condition, participant: str) -> int:
    """The participant's group, from 1, taken from the last number in the ID."""
    if condition.schedule.n_groups == 1:
        return 1
    if not (numbers := re.findall(r"\d+", participant)):
        raise UserError(
            f"{condition.name} is counterbalanced by the number in the participant's ID, and "
            f"'{participant}' has none. Use an ID such as P01."
        )
    return (int(numbers[-1]) - 1) % condition.schedule.n_groups + 1


def make_schedule(condition: Condition, seed: int, group: int = 1) -> list[Trial]:
    rng = np.random.default_rng(seed)
    slots = condition.schedule.slots(group - 1, rng)
    practice_levels = condition.practice.levels or sorted({level for level, _ in slots})[::-1]
    practice = rng.permutation(np.resize(practice_levels, condition.practice.trials))
    trials = [Trial(index + 1, 0, float(level), None, None) for index, level in enumerate(practice)]
    block_size = condition.blocks.trials or len(slots)
    for index, (coherence, direction) in enumerate(slots):
        before = slots[max(index - 1, 0)][0]
        trials.append(
            Trial(
                number=len(trials) + 1,
                block=index // block_size + 1,
                coherence=coherence,
                ramp="up" if coherence > before else "down" if coherence < before else None,
                fixed_direction=direction,
            )
        )
    return trials

"""Simulated participants' true parameters, in the form that a trial needs them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from analysis.ddm.formulas.design import ModelDesign
from analysis.ddm.formulas.expressions import previous_name
from analysis.effort.models import Model
from analysis.planning.simulation.answering.shown import Shown
from analysis.planning.simulation.habits import Habits

OPTIONAL_PARAMETERS = ("start", "drift_sd", "start_range", "non_decision_range_s", "collapse_per_s")


@dataclass(frozen=True)
class Population:
    model: Model
    design: ModelDesign
    planned: Shown
    """A session like theirs."""
    estimates: np.ndarray
    """By participant and coefficient of the design, on the links' scales."""
    traits: dict[str, np.ndarray]
    """What else differs between them: γ, habits, and the parameters that have no formula."""
    habits: Habits
    slopes: Mapping[str, float]
    """On previous or expected difficulty, as `CAUSE:PARAMETER`. The habits' are among them."""
    effects: Mapping[str, float]
    """The population mean of each term that is an effect, as `PARAMETER:TERM`."""

    def __len__(self) -> int:
        return len(self.estimates)

    def values(self, columns: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Each participant's eight parameters, on a trial with these columns.

        Where a formula has no value, as for a factor in the practice, a planned trial stands in.
        """
        values = self.design.values(self.estimates, columns)
        for name in (parameter.name for parameter in self.design.formulas):
            if (unknown := np.isnan(values[name])).any():
                values[name] = np.where(unknown, self._on_a_planned_trial[name], values[name])
        return values | self._without_formula

    @cached_property
    def no_history(self) -> dict[str, np.ndarray]:
        return {previous_name(name): np.full(len(self), np.nan) for name in self.design.previous}

    @cached_property
    def _on_a_planned_trial(self) -> dict[str, np.ndarray]:
        columns = self.planned.take(np.zeros(len(self), int)).columns
        return self.design.values(self.estimates, columns | self.no_history)

    @cached_property
    def _without_formula(self) -> dict[str, np.ndarray]:
        return {name: self.traits[name] for name in OPTIONAL_PARAMETERS if name in self.traits}

    def moved(
        self, parameter: str, previous: np.ndarray, expected: np.ndarray
    ) -> np.ndarray | float:
        """What the previous and the expected hardness add to a parameter."""
        on_previous, on_expected = self._slopes_of(parameter)
        return on_previous * previous + on_expected * expected if on_previous or on_expected else 0

    def reach(self, parameter: str) -> float:
        """The most that `moved` can take away."""
        return sum(map(abs, self._slopes_of(parameter))) / 2

    def _slopes_of(self, parameter: str) -> tuple[float, float]:
        get = self.slopes.get
        return get(f"previous:{parameter}", 0), get(f"expected:{parameter}", 0)

    def take(self, people: np.ndarray) -> Self:
        traits = {name: values[people] for name, values in self.traits.items()}
        return replace(self, estimates=self.estimates[people], traits=traits)

    def truth(self, person: int) -> dict:
        """For a sidecar, with coefficients named as in the table of fits."""
        own = zip(self.design.coefficients, self.estimates[person], strict=True)
        formulas = {parameter.name: each.text for parameter, each in self.design.formulas.items()}
        return {
            "model": self.model.name,
            **{coefficient.name: float(coefficient.shown(value)) for coefficient, value in own},
            **{name: values[person].item() for name, values in self.traits.items()},
            "formulas": formulas,
            "effects": {**self.effects, **{name: x for name, x in self.slopes.items() if x}},
            "habits": vars(self.habits),
        }

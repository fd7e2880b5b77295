"""The slopes of every parameter on some causes, from one joint fit."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from analysis.behaviour.inference import Estimate, mean_of
from analysis.effort.adaptation.estimation.instrument import Columns, first_stage, slopes_by_person
from analysis.effort.adaptation.estimation.joint_fit import JointModel
from analysis.effort.adaptation.estimation.mixture import Mixture
from analysis.effort.adaptation.estimation.terms import own_terms, shared_terms
from analysis.effort.adaptation.sample import Sample


class Solution(NamedTuple):
    own: np.ndarray
    """By stretch and own term."""
    shared: dict[tuple[str, str], float]
    by_person: dict[tuple[str, str], np.ndarray]


@dataclass(frozen=True)
class Slopes:
    """Each slope is kept as a value for each participant: their mean is its estimate, and their
    t-test is its test. Sums and differences of slopes then come with their errors."""

    sample: Sample
    mixture: Mixture
    causes: Columns
    """Along the line, as are the controls."""
    controls: Columns
    near: "Slopes | None" = None
    """A like fit, from whose optimum the search starts."""

    @cached_property
    def columns(self) -> Columns:
        """The first stage. A cause that the schedule cannot identify is not among them."""
        return first_stage(self.sample, self.causes | self.controls)

    def by_person(self, name: str, parameter: str) -> np.ndarray:
        """All NaN for a slope that the data cannot give."""
        missing = np.full(len(self.sample.names), np.nan)
        if "previous" not in self.columns:
            return missing
        return self._solution.by_person.get((name, parameter), missing)

    def estimate(self, name: str, parameter: str) -> Estimate:
        return mean_of(self.by_person(name, parameter))

    def pull_on(self, values: np.ndarray, name: str = "previous") -> np.ndarray:
        """By person, the slope on one of the columns of any values along the line."""
        if name not in self.columns:
            return np.full(len(self.sample.names), np.nan)
        return slopes_by_person(self.sample, self.columns, name, values[self.sample.rows])

    @cached_property
    def _solution(self) -> Solution:
        causes = {name: column for name, column in self.columns.items() if name in self.causes}
        others = {name: column for name, column in self.columns.items() if name not in causes}
        own = own_terms(self.sample, self.mixture)
        shared = shared_terms(self.sample, self.mixture, own, causes, others)
        model = JointModel.of(self.sample, self.mixture, own, [*shared.values()])

        start = model.centres.copy()
        if self.near is not None:
            known = self.near._solution
            start[:, : len(own)] = known.own
            start[:, len(own) :] = [known.shared.get(key, 0.0) for key in shared]
        top = model.climb(start)

        return Solution(
            own=top.coefficients[:, : len(own)],
            shared=dict(zip(shared, top.coefficients[0, len(own) :], strict=True)),
            by_person=dict(zip(shared, model.jackknife(top), strict=True)),
        )

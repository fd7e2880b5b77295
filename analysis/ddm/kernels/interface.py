"""The likelihood of many participants' trials under any model. The kernels stand behind this.

Each parameter of a trial, through its link, is a weighted sum of rows of a design. The weights are
a participant's coefficients. A parameter with no row has its default.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from analysis.ddm.kernels.batch import IMPOSSIBLE
from analysis.ddm.kernels.densities import density_for
from analysis.ddm.kernels.loops import Packed, accumulate
from analysis.ddm.kernels.parameters import DEFAULTS, PARAMETERS, POSSIBLE, Link

_NOT_BY_TRIAL = np.empty((0, 0))


@dataclass(frozen=True)
class Responses:
    """Trials, in the order of their participants."""

    edges: np.ndarray
    """Participant i has the trials from edges[i] up to edges[i + 1]."""
    rt_s: np.ndarray
    """For a missed trial, its deadline."""
    upper: np.ndarray
    missed: np.ndarray
    lapse_density: np.ndarray
    """The lapse rate times a lapse's density at this response, or its chance of being a miss."""
    lapse_rate: float


class TrialTerms(NamedTuple):
    log_likelihood: np.ndarray
    slopes: dict[str, np.ndarray]
    """By each parameter that has a row, on the scale of its link."""


@dataclass(frozen=True)
class Likelihood:
    responses: Responses
    design: np.ndarray
    """By coefficient and trial. The drift and the start are towards the upper bound."""
    parameters: tuple[str, ...]
    """For each row of the design, the parameter that it adds to."""
    links: Mapping[str, Link] = field(default_factory=lambda: {"bound": Link.LOG})

    def evaluate(
        self, people: np.ndarray, coefficients: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The log likelihood and its gradient, for each participant given at the same row of
        `coefficients`. A participant may be given many times."""
        return self._run(people, coefficients, _NOT_BY_TRIAL)

    def by_trial(self, coefficients: np.ndarray) -> TrialTerms:
        """Each trial's terms, at its participant's row of `coefficients`."""
        names = [PARAMETERS[parameter] for parameter in self.packed.used]
        rows = np.empty((1 + len(names), len(self.responses.rt_s)))
        self._run(np.arange(len(self.responses.edges) - 1), coefficients, rows)
        log_likelihood, *slopes = rows
        return TrialTerms(log_likelihood, dict(zip(names, slopes, strict=True)))

    def by_draw(self, person: int, coefficients: np.ndarray) -> np.ndarray:
        """One participant's log likelihoods, by row of `coefficients` and trial."""
        edges = self.responses.edges
        found = np.empty((len(coefficients), edges[person + 1] - edges[person]))
        self._run(np.full(len(found), person), coefficients, found.reshape(1, -1))
        return found

    def values(self, coefficients: np.ndarray) -> dict[str, np.ndarray]:
        """All eight parameters on each trial, in natural units, as the likelihood takes them."""
        counts = np.diff(self.responses.edges)
        linear: dict[str, np.ndarray] = {}
        for name, row, weights in zip(self.parameters, self.design, coefficients.T, strict=True):
            linear[name] = linear.get(name, 0) + row * np.repeat(weights, counts)
        values = {name: np.full(counts.sum(), default) for name, default in DEFAULTS.items()}
        for name, total in linear.items():
            values[name] = np.clip(self.link(name).to_natural(total), *POSSIBLE[name])
        room = 2 * np.minimum(values["start"], 1 - values["start"])
        return values | {"start_range": np.minimum(values["start_range"], room)}

    def link(self, parameter: str) -> Link:
        return self.links.get(parameter, Link.IDENTITY)

    @cached_property
    def packed(self) -> Packed:
        """For compiled callers. The arrays are copies of one kind, so one compilation serves."""
        responses, lapses = self.responses, self.responses.lapse_density
        shape = (len(self.parameters), responses.edges[-1])
        per_trial = (responses.rt_s, responses.upper, responses.missed, lapses)
        if self.design.shape != shape or any(len(one) != shape[1] for one in per_trial):
            raise ValueError(f"The design and the responses must be {shape[0]} by {shape[1]}.")
        parameter_of_row = np.array([PARAMETERS.index(name) for name in self.parameters], np.int64)
        return Packed(
            density=density_for(self.parameters),
            edges=np.array(responses.edges, np.int64),
            rt_s=np.array(responses.rt_s, float),
            side=np.where(responses.upper, 1.0, -1.0),
            missed=np.array(responses.missed, bool),
            log_lapse_density=np.log(
                lapses, out=np.full(len(lapses), IMPOSSIBLE), where=lapses > 0
            ),
            attentive_share=1.0 - responses.lapse_rate,
            design=np.require(self.design, float, ["C", "W"]),
            parameter_of_row=parameter_of_row,
            used=np.unique(parameter_of_row),
            links=np.array([self.link(name) for name in PARAMETERS], np.int64),
        )

    def _run(
        self, people: np.ndarray, coefficients: np.ndarray, by_trial: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        people, coefficients = np.array(people, np.int64), np.array(coefficients, float, order="C")
        if coefficients.shape != (len(people), len(self.parameters)):
            raise ValueError(f"There must be {len(self.parameters)} coefficients for each case.")
        log_likelihoods, gradients = np.zeros(len(people)), np.zeros(coefficients.shape)
        accumulate(self.packed, people, coefficients, log_likelihoods, gradients, by_trial)
        return log_likelihoods, gradients

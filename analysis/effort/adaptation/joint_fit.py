"""One fit to everybody's trials, with errors that treat the participant as the unit.

Each stretch has a few coefficients of its own, and all share the rest. No library's optimiser uses
that structure, which keeps the cost for each participant the same however many there are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from analysis.effort.adaptation.mixture import QUANTITIES, Mixture
from analysis.effort.adaptation.sample import Sample
from analysis.effort.adaptation.terms import PRIOR_SDS, Term

_MOST_STEPS = 60
_ENOUGH_GAIN_PER_STRETCH = 0.03
_FIRST_DAMPING = 30.0
_NUDGE = 5e-4
_FLATTEST = 0.3
"""The least curvature that is believed, as a share of the scores' outer product."""


class Point(NamedTuple):
    coefficients: np.ndarray
    """By stretch and term, with the shared ones repeated in every stretch."""
    log_posterior: float
    values: np.ndarray
    """By quantity and trial."""
    slopes: np.ndarray
    """Of the log likelihood, by quantity and trial."""


class Reduced(NamedTuple):
    """Each stretch's equations for the shared terms, once its own have been solved for."""

    gradient: np.ndarray
    information: np.ndarray
    own_step: np.ndarray
    """If the shared terms stay as they are."""
    own_response: np.ndarray
    """How much of each shared term's step the own terms give back."""

    def newton_step(self) -> np.ndarray:
        shared = np.linalg.solve(self.information.sum(axis=0), self.gradient.sum(axis=0))
        own = self.own_step - self.own_response @ shared
        return np.hstack([own, np.tile(shared, (len(own), 1))])


@dataclass(frozen=True)
class JointModel:
    """The log likelihood plus the weak priors. A stretch's own terms come first."""

    sample: Sample
    mixture: Mixture
    n_own: int
    blocks: list[np.ndarray]
    """For each stretch, its columns by term and trial. One fits the processor's cache."""
    quantity: np.ndarray
    """For each term, an index into `QUANTITIES`."""
    centres: np.ndarray
    prior_precisions: np.ndarray

    @classmethod
    def of(
        cls, sample: Sample, mixture: Mixture, own: Sequence[Term], shared: Sequence[Term]
    ) -> "JointModel":
        terms = [*own, *shared]
        columns = np.array([term.column for term in terms])
        return cls(
            sample,
            mixture,
            n_own=len(own),
            blocks=[columns[:, rows].copy() for rows in sample.stretches],
            quantity=np.array([QUANTITIES.index(term.quantity) for term in terms]),
            centres=np.array([np.full(len(sample.stretches), term.centre) for term in terms]).T,
            prior_precisions=np.array([PRIOR_SDS[term.quantity] ** -2 for term in terms]),
        )

    def climb(self, start: np.ndarray) -> Point:
        """Newton's steps, with the outer product of the trials' scores for the information
        (Berndt, Hall, Hall & Hausman 1974). The first are damped, as in Levenberg's method."""
        point, damping = self._at(start), _FIRST_DAMPING
        for _ in range(_MOST_STEPS):
            step = self._reduce(point, damping).newton_step()
            tries = (self._at(point.coefficients + step / 3**cuts) for cuts in range(6))
            higher = next((new for new in tries if new.log_posterior > point.log_posterior), point)
            gain, point, damping = higher.log_posterior - point.log_posterior, higher, damping / 5
            if gain < _ENOUGH_GAIN_PER_STRETCH * len(start):
                break
        return point

    def jackknife(self, top: Point, tested: np.ndarray) -> np.ndarray:
        """By shared term and participant, values whose mean and t-test are the term's.

        Leaving out participant i moves the estimates by about H⁻¹·gᵢ / (1 - wᵢ), with gᵢ for their
        gradient at the optimum, wᵢ for their share of the trials and H for the information.

        Among the shared terms that are `tested`, H is the likelihood's real curvature, so that
        their errors hold under a wrong model too. The first stage has made them orthogonal to the
        other terms, so H is 0 between the two sets.
        """
        reduced = self._reduce(top)
        information = reduced.information.sum(axis=0) * (tested[:, None] == tested)
        block = np.ix_(tested, tested)
        curvature = self._curvature(top, self.n_own + np.flatnonzero(tested))
        information[block] = _no_flatter_than(curvature, _FLATTEST * information[block])

        gradients = self.sample.sum_stretches_by_person(reduced.gradient)
        influences = np.linalg.solve(information, gradients.T)
        last_step = influences.sum(axis=1, keepdims=True)
        shares = np.bincount(self.sample.person) / len(self.sample.person)
        moves = (influences - shares * last_step) / (1 - shares)
        moves -= moves.mean(axis=1, keepdims=True)
        return top.coefficients[0, self.n_own :, None] + last_step + (len(shares) - 1) * moves

    @property
    def _precisions(self) -> np.ndarray:
        """Each stretch bears an equal part of a shared term's prior."""
        is_shared = np.arange(len(self.quantity)) >= self.n_own
        return self.prior_precisions / np.where(is_shared, len(self.centres), 1)

    def _at(self, coefficients: np.ndarray) -> Point:
        adds_to = self.quantity == np.arange(len(QUANTITIES))[:, None]
        parts = zip(coefficients, self.blocks, strict=True)
        values = np.hstack([(adds_to * weights) @ block for weights, block in parts])
        log_likelihood, slopes = self.mixture.evaluate(values)
        log_prior = -0.5 * np.sum(self._precisions * (coefficients - self.centres) ** 2)
        return Point(coefficients, log_likelihood + log_prior, values, slopes)

    def _reduce(self, point: Point, damping: float = 0.0) -> Reduced:
        """Each stretch's gradient and information, priors included, and their Schur complement."""
        gradient = self._precisions * (self.centres - point.coefficients)
        prior_information = np.diag(self._precisions + damping * self.prior_precisions)
        information = np.tile(prior_information, (len(self.blocks), 1, 1))
        for stretch, rows in enumerate(self.sample.stretches):
            scores = self.blocks[stretch] * point.slopes[self.quantity, rows]
            gradient[stretch] += scores.sum(axis=1)
            information[stretch] += scores @ scores.T
        own, shared = slice(self.n_own), slice(self.n_own, None)
        own_inverse = np.linalg.inv(information[:, own, own])
        own_response = own_inverse @ information[:, own, shared]
        return Reduced(
            gradient[:, shared] - np.einsum("so,sot->st", gradient[:, own], own_response),
            information[:, shared, shared] - information[:, shared, own] @ own_response,
            np.einsum("so,sot->st", gradient[:, own], own_inverse),
            own_response,
        )

    def _curvature(self, point: Point, terms: np.ndarray) -> np.ndarray:
        """Minus the Hessian for some shared terms. A trial's slopes depend on its own quantities
        alone, so one nudge of a quantity gives its second derivatives on every trial."""
        quantities = self.quantity[terms]
        places = {each: np.flatnonzero(quantities == each) for each in np.unique(quantities)}
        columns = {
            quantity: np.hstack([block[terms[place]] for block in self.blocks])
            for quantity, place in places.items()
        }
        curvature = np.diag(self.prior_precisions[terms])
        for nudged, place in places.items():
            values = point.values.copy()
            values[nudged] += _NUDGE
            _, slopes = self.mixture.evaluate(values)
            for other, other_place in places.items():
                fall = (point.slopes[other] - slopes[other]) / _NUDGE
                curvature[np.ix_(place, other_place)] += columns[nudged] * fall @ columns[other].T
        return (curvature + curvature.T) / 2


def _no_flatter_than(curvature: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """A barely identified term can curve the wrong way by chance, and would spoil every error."""
    ratios, directions = eigh(curvature, floor)
    axes = floor @ directions
    return axes * np.maximum(ratios, 1) @ axes.T

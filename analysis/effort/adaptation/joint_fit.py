"""One fit to everybody's trials, with errors that treat the participant as the unit.

Each stretch has a few coefficients of its own, and all share the rest. No library's optimiser uses
that structure, which keeps the cost for each participant the same however many there are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from analysis.effort.adaptation.mixture import QUANTITIES, Mixture
from analysis.effort.adaptation.sample import Sample
from analysis.effort.adaptation.terms import PRIOR_SDS, Term

_MOST_STEPS = 60
_ENOUGH_GAIN_PER_STRETCH = 0.01
_FIRST_DAMPING = 30.0
_NUDGE = 5e-4


class Point(NamedTuple):
    coefficients: np.ndarray
    """By stretch and term, with the shared ones repeated in every stretch."""
    log_posterior: float
    values: np.ndarray
    """By quantity and trial."""
    slopes: np.ndarray
    """Of the log likelihood, by quantity and trial."""
    scores: np.ndarray
    """Of the log likelihood, by term and trial."""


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
    columns: np.ndarray
    quantity: np.ndarray
    """For each term, an index into `QUANTITIES`."""
    centres: np.ndarray
    prior_precisions: np.ndarray

    @classmethod
    def of(
        cls, sample: Sample, mixture: Mixture, own: Sequence[Term], shared: Sequence[Term]
    ) -> "JointModel":
        terms = [*own, *shared]
        return cls(
            sample,
            mixture,
            n_own=len(own),
            columns=np.array([term.column for term in terms]),
            quantity=np.array([QUANTITIES.index(term.quantity) for term in terms]),
            centres=np.array([np.full(len(sample.stretches), term.centre) for term in terms]).T,
            prior_precisions=np.array([PRIOR_SDS[term.quantity] ** -2 for term in terms]),
        )

    def climb(self, start: np.ndarray) -> Point:
        """Newton's steps, with the outer product of the trials' scores for the information
        (Berndt, Hall, Hall & Hausman 1974). The first are damped, as in Levenberg's method."""
        point, damping = self._at(start), _FIRST_DAMPING * np.diag(self.prior_precisions)
        for _ in range(_MOST_STEPS):
            information = self._by_stretch(point.scores, point.scores) + damping
            step = self._reduce(point, information).newton_step()
            tries = (self._at(point.coefficients + step / 3**cuts) for cuts in range(6))
            higher = next((new for new in tries if new.log_posterior > point.log_posterior), point)
            gain, point, damping = higher.log_posterior - point.log_posterior, higher, damping / 5
            if gain < _ENOUGH_GAIN_PER_STRETCH * len(start):
                break
        return point

    def jackknife(self, top: Point, tested: np.ndarray) -> np.ndarray:
        """By shared term and participant, values whose mean and t-test are the term's.

        Leaving out participant i moves the estimates by about H⁻¹·gᵢ / (1 - wᵢ), with gᵢ for their
        gradient at the optimum, wᵢ for their share of the trials and H for the information. Among
        the `tested` shared terms, H is the likelihood's real curvature, so that their errors hold
        under a wrong model too.
        """
        by_stretch, terms = self._by_stretch(top.scores, top.scores), self.n_own + tested
        by_stretch[:, terms[:, None], terms] = self._curvature(top, terms)
        reduced = self._reduce(top, by_stretch)
        gradients = self.sample.sum_stretches_by_person(reduced.gradient)
        informations = self.sample.sum_stretches_by_person(reduced.information)

        last_step = reduced.newton_step()[0, self.n_own :]
        estimates = top.coefficients[0, self.n_own :] + last_step
        gradients -= informations @ last_step
        shares = np.bincount(self.sample.person) / len(self.sample.person)
        moves = np.linalg.solve(informations.sum(axis=0), gradients.T).T / (1 - shares[:, None])
        return (estimates + (len(moves) - 1) * (moves - moves.mean(axis=0))).T

    @property
    def _precisions(self) -> np.ndarray:
        """Each stretch bears an equal part of a shared term's prior."""
        is_shared = np.arange(len(self.quantity)) >= self.n_own
        return self.prior_precisions / np.where(is_shared, len(self.centres), 1)

    def _at(self, coefficients: np.ndarray) -> Point:
        adds_to = self.quantity == np.arange(len(QUANTITIES))[:, None]
        parts = zip(coefficients, self.sample.stretches, strict=True)
        values = np.hstack([(adds_to * weights) @ self.columns[:, rows] for weights, rows in parts])
        log_likelihood, slopes = self.mixture.evaluate(values)
        log_prior = -0.5 * np.sum(self._precisions * (coefficients - self.centres) ** 2)
        scores = self.columns * slopes[self.quantity]
        return Point(coefficients, log_likelihood + log_prior, values, slopes, scores)

    def _reduce(self, point: Point, information: np.ndarray) -> Reduced:
        """Add the priors to each stretch's information, and take its Schur complement."""
        gradient = np.add.reduceat(point.scores, self.sample.edges[:-1], axis=1).T
        gradient -= self._precisions * (point.coefficients - self.centres)
        information = information + np.diag(self._precisions)
        own, shared = slice(self.n_own), slice(self.n_own, None)
        own_response = np.linalg.solve(information[:, own, own], information[:, own, shared])
        return Reduced(
            gradient[:, shared] - (gradient[:, None, own] @ own_response).squeeze(axis=1),
            information[:, shared, shared] - information[:, shared, own] @ own_response,
            _solve_each(information[:, own, own], gradient[:, own]),
            own_response,
        )

    def _curvature(self, point: Point, terms: np.ndarray) -> np.ndarray:
        """Minus each stretch's Hessian for some terms. A trial's slopes depend on its own
        quantities alone, so one nudge of a quantity gives its second derivatives on every trial."""
        columns, quantities = self.columns[terms], self.quantity[terms]
        curvature = np.empty((len(self.centres), len(terms), len(terms)))
        for quantity in np.unique(quantities):
            nudged = point.values.copy()
            nudged[quantity] += _NUDGE
            _, slopes = self.mixture.evaluate(nudged)
            fall = (point.slopes - slopes)[quantities] / _NUDGE
            chosen = quantities == quantity
            curvature[:, chosen] = self._by_stretch(columns[chosen], columns * fall)
        return (curvature + curvature.mT) / 2

    def _by_stretch(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """For each stretch, every row of one array times every row of the other, summed."""
        return np.array([left[:, rows] @ right[:, rows].T for rows in self.sample.stretches])


def _solve_each(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.linalg.solve(matrices, vectors[..., None]).squeeze(axis=-1)

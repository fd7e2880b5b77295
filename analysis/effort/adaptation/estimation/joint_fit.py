"""One fit to everybody's trials, with errors that treat the participant as the unit.

Each stretch has a few coefficients of its own, and all share the rest. No library's optimiser uses
that structure, which keeps the cost for each participant the same however many there are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from analysis.effort.adaptation.estimation.mixture import QUANTITIES, Mixture
from analysis.effort.adaptation.estimation.terms import PRIOR_SDS, Term
from analysis.effort.adaptation.sample import Sample

_MOST_STEPS = 40
_ENOUGH_GAIN_PER_STRETCH = 0.08
_FIRST_DAMPING, _LEAST_DAMPING = 10.0, 0.1
_NUDGE = 5e-4
_FLATTEST = 0.4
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
        return cls(
            sample,
            mixture,
            n_own=len(own),
            blocks=[np.array([term.column[rows] for term in terms]) for rows in sample.stretches],
            quantity=np.array([QUANTITIES.index(term.quantity) for term in terms]),
            centres=np.array([np.full(len(sample.stretches), term.centre) for term in terms]).T,
            prior_precisions=np.array([PRIOR_SDS[term.quantity] ** -2 for term in terms]),
        )

    def climb(self, start: np.ndarray) -> Point:
        """Newton's steps, with the outer product of the trials' scores for the information
        (Berndt, Hall, Hall & Hausman 1974), damped as in Levenberg's method. One step can gain
        little by overshooting, so it takes two in a row to end the search."""
        point, damping, last_gain = self._at(start), _FIRST_DAMPING, np.inf
        for _ in range(_MOST_STEPS):
            gradient, information = self._score_sums(point)
            information += np.diag(damping * self.prior_precisions)
            step = self._reduce(gradient, information).newton_step()
            tries = (self._at(point.coefficients + step / 3**cuts) for cuts in range(6))
            higher = next((new for new in tries if new.log_posterior > point.log_posterior), point)
            gain, point = higher.log_posterior - point.log_posterior, higher
            if gain + last_gain < _ENOUGH_GAIN_PER_STRETCH * len(start):
                break
            damping, last_gain = max(damping / 8, _LEAST_DAMPING), gain
        return point

    def jackknife(self, top: Point) -> np.ndarray:
        """By shared term and participant, values whose mean and t-test are the term's.

        Leaving out participant i moves the estimates by (H - Hᵢ)⁻¹·gᵢ, with gᵢ for their gradient
        at the optimum and Hᵢ for their part of the curvature H. That holds under a wrong model too.
        The inverse is expanded to first order about Hᵢ = wᵢ·H, where wᵢ is their share of the
        trials, so that one odd participant cannot make it singular.
        """
        gradient, outer_products = self._score_sums(top)
        curvature, own = self._curvature(top), np.s_[:, : self.n_own, : self.n_own]
        doubts = _doubt(curvature[own], outer_products[own])
        curvature += doubts[:, None, None] * (outer_products - curvature)

        reduced = self._reduce(gradient, curvature)
        parts, safe = reduced.information, self._reduce(gradient, outer_products).information
        parts = parts + _doubt(parts.sum(axis=0), safe.sum(axis=0)) * (safe - parts)
        parts = self.sample.sum_stretches_by_person(parts)
        gradients = self.sample.sum_stretches_by_person(reduced.gradient)
        inverse = np.linalg.inv(parts.sum(axis=0))

        last_step = gradients.sum(axis=0) @ inverse
        shares = np.bincount(self.sample.person)[:, None] / len(self.sample.person)
        moves = (gradients - parts @ last_step) @ inverse / (1 - shares)
        moves += (np.einsum("pij,pj->pi", parts, moves) @ inverse - shares * moves) / (1 - shares)
        estimates = top.coefficients[0, self.n_own :] + last_step
        return (estimates + (len(moves) - 1) * (moves - moves.mean(axis=0))).T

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

    def _score_sums(self, point: Point) -> tuple[np.ndarray, np.ndarray]:
        """Each stretch's gradient, and its trials' outer products, with the priors' added."""
        gradient = self._precisions * (self.centres - point.coefficients)
        outer_products = np.tile(np.diag(self._precisions), (len(self.blocks), 1, 1))
        for stretch, rows in enumerate(self.sample.stretches):
            scores = self.blocks[stretch] * point.slopes[self.quantity, rows]
            gradient[stretch] += scores.sum(axis=1)
            outer_products[stretch] += scores @ scores.T
        return gradient, outer_products

    def _curvature(self, point: Point) -> np.ndarray:
        """Minus each stretch's Hessian. A trial's slopes depend on its own quantities alone, so
        one nudge of a quantity gives its second derivatives on every trial."""
        curvature = np.tile(np.diag(self._precisions), (len(self.blocks), 1, 1))
        for quantity, nudge in enumerate(_NUDGE * np.eye(len(QUANTITIES))):
            _, slopes = self.mixture.evaluate(point.values + nudge[:, None])
            fall, terms = (point.slopes - slopes) / _NUDGE, self.quantity == quantity
            curvature[:, terms] += [
                block[terms] @ (block * fall[self.quantity, rows]).T
                for block, rows in zip(self.blocks, self.sample.stretches, strict=True)
            ]
        return (curvature + curvature.mT) / 2

    def _reduce(self, gradient: np.ndarray, information: np.ndarray) -> Reduced:
        """The Schur complement of each stretch's own terms."""
        own, shared = slice(self.n_own), slice(self.n_own, None)
        own_inverse = np.linalg.inv(information[:, own, own])
        own_response = own_inverse @ information[:, own, shared]
        return Reduced(
            gradient[:, shared] - np.einsum("so,sot->st", gradient[:, own], own_response),
            information[:, shared, shared] - information[:, shared, own] @ own_response,
            np.einsum("so,sot->st", gradient[:, own], own_inverse),
            own_response,
        )


def _doubt(curvature: np.ndarray, outer_products: np.ndarray) -> np.ndarray:
    """How far to move a curvature towards the outer products, so that it is nowhere too flat.

    A barely identified term can curve the wrong way by chance, and would spoil every error.
    """
    ratios = np.linalg.eigvals(np.linalg.solve(outer_products, curvature)).real
    least = np.minimum(ratios.min(axis=-1), _FLATTEST)
    return (_FLATTEST - least) / (1 - least)

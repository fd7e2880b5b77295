"""Errors for shared coefficients that treat the participant as the unit, without any refit.

Leaving out participant i moves the estimates by about (H - Hᵢ)⁻¹·gᵢ, where gᵢ is their gradient at
the maximum, and Hᵢ their part of the information H. That is one Newton step towards the refit: the
one-step jackknife of Lipsitz, Dear & Zhao (1994, Biometrics 50:842). It holds under a wrong model.
"""

from dataclasses import dataclass

import numpy as np

from analysis.inference.estimator import Objective, Profile
from analysis.trials.order import changes

_FLATTEST = 0.4
"""The least information that is believed in any direction, as a share of the scores' outer
products. Under a true model the two are equal, but where a coefficient is barely identified, the
observed information can fall far short by chance, and would spoil every error."""


@dataclass(frozen=True, eq=False)
class Jackknife:
    """The shared coefficients' equations, by participant, with each unit's own profiled out."""

    estimates: np.ndarray
    gradients: np.ndarray
    parts: np.ndarray
    """Of the observed information."""
    outer_products: np.ndarray
    """Summed over the participants."""
    shares: np.ndarray
    """Of the trials."""
    inside: np.ndarray
    """False for a coefficient on its limit, which stays there whoever is left out."""
    own_response: np.ndarray
    """By unit, own and shared coefficient, as in `Profile`."""

    @classmethod
    def of(cls, objective: Objective, estimates: np.ndarray, person: np.ndarray) -> "Jackknife":
        """`person` says whose each unit is, and never falls."""
        units, shared = np.arange(len(estimates)), objective.shared
        _, gradients, outer = objective.evaluate_with_scores(units, estimates)
        observed = objective.information(units, estimates, gradients)
        own_block = np.ix_(units, ~shared, ~shared)
        weights = _shrinkage_weights(observed[own_block], outer[own_block])
        observed += weights[:, None, None] * (outer - observed)

        moving = objective.free & ~objective.on_limit(estimates)
        profile = Profile.of(gradients, observed, shared, moving)
        firsts = np.flatnonzero(changes(person))
        n_trials = np.add.reduceat(np.diff(objective.likelihood.responses.edges), firsts)
        return cls(
            estimates=estimates[0, shared],
            gradients=np.add.reduceat(profile.gradient, firsts),
            parts=np.add.reduceat(profile.information, firsts),
            outer_products=Profile.of(gradients, outer, shared, moving).information.sum(axis=0),
            shares=n_trials / n_trials.sum(),
            inside=moving[0, shared],
            own_response=profile.own_response,
        )

    def pseudo_values(self, at_zero: np.ndarray | None = None) -> np.ndarray:
        """By participant and shared coefficient: values whose mean is the estimate, and whose
        t-test is its test (Tukey 1958). They are of the model that holds some `at_zero`."""
        at_zero = np.zeros(len(self.estimates), bool) if at_zero is None else at_zero
        chosen = np.flatnonzero(self.inside & ~at_zero)
        gradients = (self.gradients + self.parts @ (self.estimates * at_zero))[:, chosen]
        shares = self.shares[:, None]
        parts = self.parts[:, chosen[:, None], chosen]
        missing = _missing_information(
            parts.sum(axis=0), self.outer_products[np.ix_(chosen, chosen)]
        )
        parts = parts + shares[..., None] * missing
        inverse = np.linalg.inv(parts.sum(axis=0))

        # The search may have stopped short of the maximum, so it is given one more step.
        last_step = inverse @ gradients.sum(axis=0)
        gradients -= parts @ last_step

        # One odd participant could make H - Hᵢ singular. So its inverse is expanded to first order
        # about Hᵢ = wᵢ·H, where wᵢ is their share of the trials.
        if_typical = gradients @ inverse / (1 - shares)
        correction = np.matvec(parts, if_typical) @ inverse - shares * if_typical
        moves = if_typical + correction / (1 - shares)

        values = np.tile(self.estimates * ~at_zero, (len(moves), 1))
        values[:, chosen] += last_step + (len(moves) - 1) * (moves - moves.mean(axis=0))
        return values


def _shrinkage_weights(observed: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """For each unit, how far its observed information must move towards the outer products."""
    ratios = np.linalg.eigvals(np.linalg.pinv(outer, hermitian=True) @ (observed - outer)).real + 1
    least = ratios.min(axis=-1, initial=_FLATTEST)
    return (_FLATTEST - least) / (1 - least)


def _missing_information(observed: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """What raises the observed information to its floor, in just those directions that need it."""
    # Profiling can leave a direction a little under 0, where Cholesky's root would fail.
    outer = outer + 1e-9 * np.diag(outer.diagonal() + 1)
    scales = np.sqrt(np.abs(outer.diagonal()))
    variances, components = np.linalg.eigh(outer / np.outer(scales, scales))
    root = scales[:, None] * components * np.sqrt(np.abs(variances) + 1e-12)
    whitening = np.linalg.inv(root)
    ratios, axes = np.linalg.eigh(whitening @ observed @ whitening.T)
    directions = root @ axes
    return directions * np.maximum(_FLATTEST - ratios, 0) @ directions.T

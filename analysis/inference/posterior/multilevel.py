"""The multilevel model of a problem: each coefficient is normal across participants.

Its mean may depend on group terms, as X·β. The usual prior is Zellner's, β ~ Normal(β₀,
sd²·n(XᵀX)⁻¹), where X·β₀ is the prior's mean for everyone. So it does not depend on how the groups
are coded, and with no group terms it is Normal(mean, sd²). A term whose prior the model replaces is
independent of the others.

The "normal scale" of a coefficient is the one on which participants are normal.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.inference.posterior.state import Draws, Hierarchy
from analysis.inference.problem import Problem
from analysis.models.family import Coefficient, Link
from rdm_task.common.errors import UserError
from rdm_task.common.model_settings import Distribution
from rdm_task.common.words import joined

_POWERS = {Link.IDENTITY: 1.0, Link.SQUARE: 2.0}  # coefficient = natural value ** power
_SHARED_SPREAD = 1e-4  # of the usual: a shared coefficient is one whose population has no width


@dataclass(frozen=True, eq=False)
class Population:
    """How one coefficient is distributed across participants."""

    coefficient: Coefficient
    groups: pd.DataFrame  # X: a row for each participant, and a column for each term
    prior_mean: np.ndarray  # of β
    prior_covariance: np.ndarray
    sd_scale: float  # of the half-normal prior on the SD

    @classmethod
    def of(cls, coefficient: Coefficient, groups: pd.DataFrame) -> "Population":
        """With the usual priors."""
        if coefficient.prior.log_normal and not (groups.to_numpy() == 1).all():
            coefficient = coefficient.extrapolated(0)  # normal, so that an effect is in seconds
        prior, design = coefficient.prior, groups.to_numpy(float)
        inverse = np.linalg.inv(design.T @ design / len(design))
        return cls(
            coefficient,
            groups,
            prior_mean=prior.mean * inverse @ design.mean(axis=0),
            prior_covariance=prior.sd**2 * inverse,
            sd_scale=prior.spread * (_SHARED_SPREAD if coefficient.is_shared else 1),
        )

    @property
    def term_names(self) -> list[str]:
        """What tables call each β."""
        coefficient = self.coefficient
        return [
            coefficient.name if term == coefficient.term else f"{coefficient.parameter.name}:{term}"
            for term in self.groups.columns
        ]

    @property
    def sd_name(self) -> str:
        return f"{self.coefficient.name}_between"

    @property
    def power(self) -> float:
        coefficient = self.coefficient
        return _POWERS[coefficient.parameter.link] if coefficient.prior.log_normal else 0.0

    @property
    def is_extension(self) -> bool:
        """An effect on an extension can have either sign, and so is sampled like any other."""
        return self.coefficient.parameter.is_extension and bool(self.power)

    @property
    def spread(self) -> float:
        """A large difference between people in the sampler's values, under the usual priors."""
        prior = self.coefficient.prior
        return np.exp(self.power * (prior.mean + prior.sd)) if self.is_extension else prior.spread

    @property
    def is_log_normal(self) -> bool:
        """Whether tables show the exponential of what is normal."""
        coefficient = self.coefficient
        return bool(self.power) or (coefficient.is_value and coefficient.parameter.link is Link.LOG)

    @property
    def priors(self) -> dict[str, Distribution]:
        """By the names in a posterior's summary."""
        priors = {}
        sds = np.sqrt(self.prior_covariance.diagonal())
        for name, mean, sd in zip(self.term_names, self.prior_mean.round(12), sds, strict=True):
            is_log_normal = self.is_log_normal and name == self.coefficient.name
            priors[name] = Distribution("lognormal" if is_log_normal else "normal", mean + 0.0, sd)
        if not self.coefficient.is_shared:
            priors[self.sd_name] = Distribution("half_normal", 0.0, self.sd_scale)
        return priors

    def with_priors(self, texts: Mapping[str, str]) -> "Population":
        """Those that are another population's are passed over."""
        mean, covariance = self.prior_mean.copy(), self.prior_covariance.copy()
        sd_scale = self.sd_scale
        for name, usual in self.priors.items():
            if name not in texts:
                continue
            given = Distribution.read(texts[name])
            if given.kind != usual.kind:
                raise UserError(
                    f"The prior of {name} must be {usual.kind}, as its usual one is: {usual}. "
                    f"{Distribution.MEANINGS[usual.kind]}"
                )
            if name == self.sd_name:
                sd_scale = given.sd
                continue
            term = self.term_names.index(name)
            mean[term] = given.mean
            covariance[term, :] = covariance[:, term] = 0
            covariance[term, term] = given.sd**2
        return replace(self, prior_mean=mean, prior_covariance=covariance, sd_scale=sd_scale)

    @cached_property
    def to_weights(self) -> np.ndarray:
        """The matrix that turns β into the sampler's weights. Their priors are independent, and
        their `basis` is orthogonal, so that each can move by itself."""
        triangle = np.linalg.qr(self.groups.to_numpy(float)).R
        triangle *= np.sign(triangle.diagonal())[:, None] / np.sqrt(len(self.groups))
        _, axes = np.linalg.eigh(triangle @ self.prior_covariance @ triangle.T)
        return axes.T @ triangle

    @cached_property
    def basis(self) -> np.ndarray:
        """Rows that span the columns of X, are orthogonal, and have a mean square of 1."""
        return np.linalg.solve(self.to_weights.T, self.groups.to_numpy(float).T)

    @property
    def weight_sds(self) -> np.ndarray:
        return np.sqrt((self.to_weights @ self.prior_covariance @ self.to_weights.T).diagonal())

    def start(self, estimates: np.ndarray) -> np.ndarray:
        """Participants' own estimates as values, held where the usual priors expect them."""
        prior = self.coefficient.prior
        if self.power:
            values = np.log(np.maximum(estimates, 1e-300)) / self.power
            values = np.clip(values, prior.mean - 2 * prior.sd, prior.mean + 2 * prior.sd)
            return self.from_normal(values) if self.is_extension else values
        median = np.median(estimates)
        return np.clip(estimates, median - 4 * prior.spread, median + 4 * prior.spread)

    def to_normal(self, values: np.ndarray) -> np.ndarray:
        """From the sampler's values."""
        return np.log(values) / self.power if self.is_extension else values

    def from_normal(self, normal: np.ndarray) -> np.ndarray:
        """To the coefficient, as the likelihood takes it."""
        return np.exp(self.power * normal) if self.power else normal

    def variables(
        self, normal: np.ndarray, terms: np.ndarray, sd: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Draws by name, in the units of the table of fits."""
        coefficient = self.coefficient
        variables = {}
        for name, term in zip(self.term_names, np.moveaxis(terms, -1, 0), strict=True):
            is_own = name == coefficient.name
            variables[name] = coefficient.shown(self.from_normal(term)) if is_own else term
        if coefficient.is_shared:
            return variables
        if self.is_log_normal:
            mean = terms @ self.groups.to_numpy(float).mean(axis=0)
            sd = np.exp(mean + sd**2 / 2) * np.sqrt(np.expm1(sd**2))
        variables[self.sd_name] = sd
        variables[f"participant_{coefficient.name}"] = coefficient.shown(self.from_normal(normal))
        return variables


@dataclass(frozen=True, eq=False)
class Points:
    """Draws of a whole model on the normal scales. Each array is by draw, or by chain and draw."""

    values: np.ndarray  # and then by participant and population
    terms: tuple[np.ndarray, ...]  # each population's β
    sds: np.ndarray  # and then by population

    def of_all_chains(self, draws: np.ndarray) -> "Points":
        """These draws of each chain, with the chains joined end to end."""
        return Points(
            np.concatenate(self.values[:, draws]),
            tuple(np.concatenate(each[:, draws]) for each in self.terms),
            np.concatenate(self.sds[:, draws]),
        )


@dataclass(frozen=True, eq=False)
class Multilevel:
    populations: tuple[Population, ...]  # of the coefficients that are not fixed, extensions last
    columns: np.ndarray  # where each stands among the likelihood's coefficients
    fixed_values: np.ndarray  # for each of the likelihood's coefficients; 0 if it is not fixed

    @classmethod
    def of(cls, problem: Problem) -> "Multilevel":
        replaced = problem.model.priors
        free = [each for each in problem.coefficients if not each.is_fixed]
        usual = (Population.of(each, problem.between[each.name]) for each in free)
        populations = [each.with_priors(replaced) for each in usual]
        populations.sort(key=lambda each: each.is_extension)
        model = cls(
            tuple(populations),
            np.array([problem.likelihood.index(each.coefficient.name) for each in populations]),
            np.array([each.low if each.is_fixed else 0.0 for each in problem.coefficients]),
        )
        if unknown := [name for name in replaced if name not in model.priors]:
            raise UserError(
                f"The model '{problem.model.name}' has no prior for '{unknown[0]}' to replace. It "
                f"has priors for {joined(model.priors)}."
            )
        return model

    @cached_property
    def priors(self) -> dict[str, Distribution]:
        return {name: prior for each in self.populations for name, prior in each.priors.items()}

    @cached_property
    def hierarchy(self) -> Hierarchy:
        populations = self.populations
        return Hierarchy(
            term_edges=np.cumsum([0, *(len(each.basis) for each in populations)]),
            basis=np.ascontiguousarray(np.vstack([each.basis for each in populations])),
            prior_means=np.concatenate([each.to_weights @ each.prior_mean for each in populations]),
            prior_sds=np.concatenate([each.weight_sds for each in populations]),
            sd_scales=np.array([each.sd_scale for each in populations], float),
            spreads=np.array([each.spread for each in populations], float),
            powers=np.array([each.power for each in populations]),
            n_basic=sum(not each.is_extension for each in populations),
            columns=self.columns,
            fixed_values=self.fixed_values,
        )

    def start(self, estimates: np.ndarray) -> np.ndarray:
        pairs = zip(self.populations, estimates.T[self.columns], strict=True)
        return np.column_stack([population.start(own) for population, own in pairs])

    def points(self, draws: Draws) -> Points:
        """From the sampler's own scales."""
        weights = np.split(draws.weights, self.hierarchy.term_edges[1:-1], axis=-1)
        values, terms = [], []
        for j, population in enumerate(self.populations):
            values.append(population.to_normal(draws.values[..., j]))
            terms.append(weights[j] @ np.linalg.inv(population.to_weights).T)
        return Points(np.stack(values, axis=-1), tuple(terms), draws.sds)

    def from_prior(self, rng: np.random.Generator, n_draws: int) -> Points:
        terms = tuple(
            rng.multivariate_normal(each.prior_mean, each.prior_covariance, n_draws)
            for each in self.populations
        )
        sds = np.abs(rng.normal(0, self.hierarchy.sd_scales, (n_draws, len(terms))))
        return Points(rng.normal(self.centres(terms), sds[:, None]), terms, sds)

    def centres(self, terms: tuple[np.ndarray, ...]) -> np.ndarray:
        """X·β, in the shape of `Points.values`."""
        pairs = zip(self.populations, terms, strict=True)
        return np.stack([own @ each.groups.to_numpy(float).T for each, own in pairs], axis=-1)

    def coefficients(self, values: np.ndarray) -> np.ndarray:
        """As the likelihood takes them, from `Points.values`."""
        coefficients = np.tile(self.fixed_values, (*values.shape[:-1], 1))
        for j, population in enumerate(self.populations):
            coefficients[..., self.columns[j]] = population.from_normal(values[..., j])
        return coefficients

    def variables(self, points: Points) -> dict[str, np.ndarray]:
        """Each by chain and draw and, if named `participant_...`, by participant."""
        variables: dict[str, np.ndarray] = {}
        for j, each in enumerate(self.populations):
            variables |= each.variables(points.values[..., j], points.terms[j], points.sds[..., j])
        return variables


@dataclass(frozen=True, eq=False)
class Sample:
    """The draws of one run. Each array is by chain and draw first."""

    problem: Problem
    model: Multilevel
    points: Points
    n_diverged: np.ndarray
    seed: int

    @property
    def variables(self) -> dict[str, np.ndarray]:
        return self.model.variables(self.points)

    def spaced(self, total: int) -> np.ndarray:
        """Evenly spaced draws, at least one a chain, that make at most `total` in all chains."""
        n_chains, n_draws = self.n_diverged.shape
        count = min(max(total // n_chains, 1), n_draws)
        return np.arange(count) * n_draws // count

    def thinned(self, total: int) -> Points:
        return self.points.of_all_chains(self.spaced(total))

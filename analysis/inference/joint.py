"""One fit to everybody's trials, in which most coefficients are shared.

Each unit has its own drift, bound and non-decision time. Everything else is one value for all, with
errors that treat the participant as the unit. Such a model has dozens of terms, some of which the
data barely identifies, so each has its parameter's weak prior.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from analysis.inference.estimator import Objective, maximise
from analysis.inference.jackknife import Jackknife
from analysis.inference.search import EDGE_QUANTILE, extended, starting_points
from analysis.models.family import Coefficient, Family, Link, Parameter
from analysis.models.likelihood import Likelihood, Responses

USUAL = "usual"
N_OWN = 3
_LAPSE_RANGE_QUANTILE = 0.9
"""Of the units' longest RTs: everybody's lapses reach at least this far. A range that ends at one's
own longest RT takes too many slow decisions for lapses, and shrinks an effect on the bound by
10%."""
_TOLERANCE = 0.08
"""For each unit. The jackknife's last Newton step then covers the rest of the way."""


class Term(NamedTuple):
    """A coefficient times `covariate` is added to a parameter, on its link's scale."""

    parameter: str
    covariate: np.ndarray


Key = tuple[str, str]
"""What a term stands for, and the name that it is reported under."""
Terms = dict[Key, Term]
PseudoValues = dict[Key, np.ndarray]
"""For each term, a value for each participant: their mean is its estimate, and their t-test is its
test. Sums and differences of terms then come with their errors."""


def acting_on(parameters: Collection[str], columns: Mapping[str, np.ndarray]) -> Terms:
    return {
        (name, parameter): Term(parameter, column)
        for name, column in columns.items()
        for parameter in parameters
    }


@dataclass(frozen=True, eq=False)
class JointFit:
    objective: Objective
    estimates: np.ndarray
    """By unit and coefficient. The three that are each unit's own come first."""
    keys: list[Key]
    """Of the shared terms."""
    person: np.ndarray
    """Whose each unit is."""
    spare: Terms
    """Terms that are left at 0, and that `by_person` can add in one Newton step."""

    @classmethod
    def of(
        cls,
        family: Family,
        responses: Responses,
        person: np.ndarray,
        strength: np.ndarray,
        terms: Terms,
        spare: Terms,
        near: "JointFit | None" = None,
    ) -> "JointFit":
        """`strength` is what a unit's own drift multiplies. The term (USUAL, NAME) of a parameter
        that has no own coefficient is its level. The search starts from any fit that is `near`."""
        common_s = np.quantile(responses.lapse_range_s, _LAPSE_RANGE_QUANTILE)
        responses = replace(responses, lapse_range_s=np.maximum(responses.lapse_range_s, common_s))
        ones = np.ones(len(responses))
        own = {family.drift: strength, family.bound: ones, family.non_decision: ones}
        coefficients = [Coefficient.level(parameter) for parameter in own]
        for key, term in terms.items():
            coefficients.append(_shared(key, _on_log_scale(family.by_name[term.parameter])))
        covariates = np.array([*own.values(), *(term.covariate for term in terms.values())])
        likelihood = Likelihood(family, responses, tuple(coefficients), covariates)

        prior_means = starting_points(likelihood, (EDGE_QUANTILE,))[:, 0]
        objective = Objective(likelihood, prior_means)
        start = extended(likelihood, prior_means, size=0.5)
        start[:, N_OWN:] = np.median(start[:, N_OWN:], axis=0)
        if near is not None:
            known = dict(zip(near.keys, near.estimates[0, N_OWN:], strict=True))
            start[:, :N_OWN] = near.estimates[:, :N_OWN]
            for index, key in enumerate(terms, N_OWN):
                start[:, index] = known.get(key, start[0, index])
        estimates, _ = maximise(objective, start, tolerance=_TOLERANCE * len(start), roughly=True)
        # A fit is kept for long, so it goes without the large arrays that the search has cached.
        unpacked = Objective(replace(likelihood), prior_means)
        return cls(unpacked, estimates, list(terms), person, spare)

    def mean_of(self, parameter: str) -> float:
        """Over the trials, on its link's scale, and for the drift towards the correct answer."""
        likelihood = self.objective.likelihood
        own = likelihood.belongs_to(likelihood.family.by_name[parameter])
        by_trial = self.estimates[likelihood.responses.unit][:, own] * likelihood.covariates[own].T
        return float(by_trial.sum(axis=1).mean())

    @cached_property
    def jackknife(self) -> Jackknife:
        return Jackknife.of(*self.linearised(), self.person)

    def linearised(self) -> tuple[Objective, np.ndarray]:
        """The same maximum with the spare terms, and with each extension on its usual link.

        On the logarithm, a variability that is near 0 would have no effect to test.
        """
        likelihood = self.objective.likelihood
        family = likelihood.family
        coefficients = list(likelihood.coefficients)
        n_spare = (0, len(self.spare))
        estimates = np.pad(self.estimates, [(0, 0), n_spare])
        prior_means = np.pad(self.objective.prior_means, [(0, 0), n_spare])  # type: ignore[arg-type]
        for index, key in enumerate(self.keys, N_OWN):
            logarithmic = coefficients[index]
            parameter = family.by_name[logarithmic.parameter.name]
            if parameter.is_extension:
                linear = parameter.link.from_natural(np.exp(estimates[0, index]))
                scale = np.exp(estimates[0, index]) / parameter.link.derivative(linear)
                prior = replace(logarithmic.prior, sd=scale * logarithmic.prior.sd)
                coefficients[index] = replace(_shared(key, parameter), prior=prior, low=-np.inf)
                prior_means[:, index] = linear + scale * (prior_means - estimates)[0, index]
                estimates[:, index] = linear
        coefficients += [_shared(key, family.by_name[t.parameter]) for key, t in self.spare.items()]
        covariates = np.vstack([likelihood.covariates, *(t.covariate for t in self.spare.values())])
        wider = replace(likelihood, coefficients=tuple(coefficients), covariates=covariates)
        return Objective(wider, prior_means), estimates

    def by_person(
        self, without: Collection[Key], jackknife: Jackknife | None = None
    ) -> PseudoValues:
        """Of the model that has the fitted and the spare terms, but for those that it is `without`.
        Another `jackknife` must begin with the same coefficients."""
        jackknife = jackknife or self.jackknife
        keys = [*self.keys, *self.spare]
        at_zero = np.zeros(len(jackknife.estimates), bool)
        at_zero[: len(keys)] = [key in without for key in keys]
        return dict(zip(keys, jackknife.pseudo_values(at_zero).T, strict=False))


def _shared(key: Key, parameter: Parameter) -> Coefficient:
    if key == (USUAL, parameter.name) and parameter.default is not None:
        return Coefficient.level(parameter).shared()
    return Coefficient.slope(" on ".join(key), parameter).shared()


def _on_log_scale(parameter: Parameter) -> Parameter:
    """An extension's prior is normal in its logarithm, where it needs no limit at 0 and fades away
    if the data has none."""
    if not parameter.is_extension:
        return parameter
    _, highest = parameter.limits
    return replace(
        parameter,
        link=Link.LOG,
        limits=(1e-4 * highest, highest),
        largest_step=1,
        effect_sd=1,
        prior=replace(parameter.prior, log_normal=False),
    )

"""Which parameter did a cause move? The rule that the effect test and the adaptation test share.

The cause acts on every parameter at once, so an effect has already survived the others. But a
change in a variability can pass for one of them. So each variability in turn gets a slope on the
cause too, and the effect stands only if it is still significant, or at least fits better than that
slope does.

Less noise within a trial is exactly a higher bound together with a higher drift. It gets a slope in
the same way, as one more explanation of those two.

A large change of the start passes in part for a drift bias, and the reverse. So the less clear of
the two stands only if it is more than that part.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtr

from analysis.behaviour.statistics import ALPHA, Estimate, mean_of
from analysis.inference.joint import USUAL, Key, PseudoValues, Terms, acting_on
from analysis.inference.search import plain_diffusion
from analysis.models import family
from analysis.models.ddm.family import DDM
from analysis.models.likelihood import GUESS_QUANTILE, Responses

PARAMETERS = ("bound", "drift", "non_decision_s", "start", "drift_bias", "guesses")
EXTENSIONS = tuple(each.name for each in DDM.parameters if each.is_extension)
NOISE = family.NOISE.name
MIMICS = {
    "drift_sd": "drift",
    "non_decision_range_s": "non_decision_s",
    "start_range": "start",
    NOISE: None,
}
"""Each variability, and the parameter that it is the variability of."""
_IN_NOISE_UNITS = {"bound": "drift", "drift": "bound"}
"""A change of noise is a change of both, so beside one of them it takes the other's place."""
_LEAST_DRIFT = 0.3
"""Of the mean. Someone who is near chance by bad luck still has a gain to change."""
_CLEAR_P = 0.01
"""Another effect of the cause must be this clear to stay in the comparison with a mimic. With all
of them in, a bound that is 10% lower is found in two studies of three, and with this in four of
five."""
_LEAST_T_BESIDE_NOISE = 1
"""Beside the bound, the noise is measured so roughly that comparing the two t values would be more
a matter of luck. By this rule, noise alone passes for the bound in at most one study of six."""
_OTHER_BIAS = {"start": "drift_bias", "drift_bias": "start"}
_SPILLED_SHARE = 0.15
"""Of one bias's t. Where caution wanders, which no model here allows for, about 0.12 of it shows in
the other bias too, so that a large enough study would always claim both."""
_FEWEST_GUESSES = 0.005
"""Where there are fewer, the slope of their odds is only its prior."""


def parameter_label(name: str) -> str:
    return DDM.by_name[name].label


def usual_terms(n_trials: int) -> Terms:
    """The levels of everything that all participants share."""
    return acting_on(("start", *EXTENSIONS, "guesses", "lapses"), {USUAL: np.ones(n_trials)})


def relative_coherence(coherence: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """Each trial's over its unit's mean. A unit's own drift multiplies this."""
    return coherence / np.maximum(np.bincount(unit, coherence) / np.bincount(unit), 1e-9)[unit]


def gain_of(responses: Responses, strength: np.ndarray) -> np.ndarray:
    """By trial, a rough drift over its mean. It grows with the stimulus and with the person's."""
    (drift,), _, _ = plain_diffusion(responses, (GUESS_QUANTILE,))
    gain = np.maximum(drift, _LEAST_DRIFT * np.abs(drift).mean())[responses.unit] * strength
    return gain / gain.mean()


@dataclass(frozen=True)
class Attribution:
    """What one fit says of some causes. Each has the terms (CAUSE, PARAMETER)."""

    causes: tuple[str, ...]
    by_person: Callable[[Collection[Key]], PseudoValues]
    """Of the fit without these terms."""
    spare: Collection[Key]
    """Each cause's `MIMICS`, which the fit itself is without."""
    n_tests: Mapping[str, int]
    """By parameter, the size of its family of tests, for Bonferroni's correction."""

    @cached_property
    def values(self) -> PseudoValues:
        return self.by_person(self.spare)

    def effect(self, cause: str, parameter: str) -> Estimate:
        if (cause, parameter) not in self.values:
            return Estimate()
        if parameter == "guesses" and self.values[USUAL, "guesses"].mean() < np.log(
            _FEWEST_GUESSES
        ):
            return Estimate()
        return mean_of(self.values[cause, parameter])

    def p_corrected(self, cause: str, parameter: str) -> float:
        return float(np.minimum(self.n_tests[parameter] * self.effect(cause, parameter).p, 1))

    def is_significant(self, cause: str, parameter: str) -> bool:
        return self.p_corrected(cause, parameter) < ALPHA

    def found(self, cause: str, parameter: str) -> bool:
        return self.is_significant(cause, parameter) and not self.mimics(cause, parameter)

    def mimics(self, cause: str, parameter: str) -> list[str]:
        """The changes that explain the parameter's effect at least as well."""
        sign = np.sign(self.effect(cause, parameter).value)
        explaining = []
        for name, (own, other) in self._beside_each_mimic(cause, parameter).items():
            survives = self.n_tests[parameter] * own.p < ALPHA
            is_bound_or_noise = (parameter, name) == ("bound", NOISE)
            needed_t = _LEAST_T_BESIDE_NOISE if is_bound_or_noise else abs(other.t)
            if not (sign * own.t > 0 and (survives or abs(own.t) > needed_t)):
                explaining.append(name)
        if parameter in _OTHER_BIAS and self._may_have_spilled(cause, parameter):
            explaining.append(_OTHER_BIAS[parameter])
        return explaining

    def _may_have_spilled(self, cause: str, parameter: str) -> bool:
        """Whether a bias is significant only through what the other, clearer one spills into it."""
        own, other = self.effect(cause, parameter), self.effect(cause, _OTHER_BIAS[parameter])
        if not other.t / own.t > 1:
            return False
        left = abs(own.t) - _SPILLED_SHARE * abs(other.t)
        return self.n_tests[parameter] * 2 * stdtr(own.df, -left) >= ALPHA

    def candidates(self, cause: str) -> list[str]:
        """What may have moved, where an effect is significant but cannot be placed."""
        unplaced = [
            name
            for name in PARAMETERS
            if self.is_significant(cause, name) and not self.found(cause, name)
        ]
        mimics = [mimic for name in unplaced for mimic in self.mimics(cause, name)]
        return list(dict.fromkeys([*unplaced, *mimics]))

    def _beside_each_mimic(
        self, cause: str, parameter: str
    ) -> dict[str, tuple[Estimate, Estimate]]:
        """By mimic: the parameter's effect and the mimic's, from a fit that has both."""
        pairs = {}
        for mimic in MIMICS:
            if mimic != NOISE or parameter in _IN_NOISE_UNITS:
                values = self._with_only(cause, parameter, mimic)
                pairs[mimic] = (mean_of(values[cause, parameter]), mean_of(values[cause, mimic]))
        return pairs

    def _with_only(self, cause: str, parameter: str, added: str) -> PseudoValues:
        """With a spare term added. The two are told apart more sharply without those of the cause's
        other effects that are not clear. A variability's own parameter always stays, since the two
        can change together."""
        without = {key for key in self.spare if key != (cause, added)}
        staying = (parameter, added, MIMICS[added])
        # An effect stays or goes together with its uneven parts, such as "drift by level".
        others = [
            key for key in self.values if key[0] == cause and key[1].split(" by ")[0] not in staying
        ]
        if added == NOISE:
            without |= {key for key in others if key[1].split()[0] == _IN_NOISE_UNITS[parameter]}
        values = self.by_person(without)
        without |= {key for key in others if not mean_of(values[key]).p < _CLEAR_P}
        return self.by_person(without)

"""The generalised diffusion model as a family: the DDM with a leak, curved bounds and segments.

    dx = (drift + segment_gain·(coherence(t) - coherence) - leak·x)·dt + dW

    bound(t) = (B - collapse·t) · exp(-decay·t) · weibull(t) / (1 + urgency·t)
    weibull(t) = 1 - share·(1 - exp(-(t/time)^shape))

Urgency is a gain of 1 + urgency·t on the evidence, which is the same as dividing the bound by it.
The numerical code is imported only when a model needs it.
"""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from analysis.models.ddm.family import DDM
from analysis.models.family import (
    STIMULUS,
    Decisions,
    Family,
    Kernel,
    Link,
    Parameter,
    Prior,
    Values,
)
from analysis.models.kernels import address_of


def _extension(name: str, label: str, setting: str, usual: float, most: float) -> Parameter:
    """A rate that is 0 in the basic model."""
    return Parameter(
        name=name,
        label=label,
        unit="per s",
        setting=setting,
        default=0.0,
        limits=(0, most),
        possible=(0, 2 * most),
        largest_step=2 * usual,
        vague_error=10 * usual,
        effect_sd=2 * usual,
        prior=Prior(mean=math.log(usual), sd=1.2, spread=0.7, log_normal=True),
        is_extension=True,
    )


def _of_weibull(name: str, label: str, usual: float, limits: tuple[float, float]) -> Parameter:
    return Parameter(
        name=name,
        label=label,
        setting="weibull_collapse",
        default=usual,
        link=Link.LOG,
        limits=limits,
        possible=(limits[0] / 2, limits[1] * 2),
        largest_step=0.5,
        vague_error=1,
        effect_sd=0.5,
        prior=Prior(mean=math.log(usual), sd=0.7, spread=0.4),
    )


_COLLAPSE = DDM.by_name["collapse_per_s"]
COMMON = (
    DDM.drift,
    replace(DDM.bound, is_integrated=True),  # as every model of this family is
    *(each for each in DDM.parameters[2:] if each is not _COLLAPSE),
    _extension("leak_per_s", "leak", "leak", usual=1, most=30),
)
"""What the solver itself reads, whatever the drift and the bound."""

PARAMETERS = (
    *COMMON,
    _COLLAPSE,
    _extension("urgency_per_s", "urgency", "urgency", usual=0.7, most=50),
    _extension("decay_per_s", "bound's decay", "exponential_collapse", usual=0.4, most=20),
    replace(
        _extension("collapse_share", "share of the bound lost", "weibull_collapse", 0.5, most=1),
        unit="",
        possible=(0, 1),
        largest_step=0.3,
        vague_error=0.5,
        effect_sd=0.3,
        prior=Prior(mean=math.log(0.5), sd=0.5, spread=0.3, log_normal=True),
    ),
    replace(_of_weibull("collapse_time_s", "time of the collapse", 1, (0.05, 20)), unit="s"),
    _of_weibull("collapse_shape", "shape of the collapse", 3, (0.5, 10)),
    Parameter(
        name="segment_gain",
        label="gain on a change of coherence",
        setting="follow_segments",
        default=0.0,
        limits=(-300, 300),
        largest_step=10,
        vague_error=50,
        effect_sd=10,
        prior=Prior(mean=0, sd=100, spread=20),
        neutral=0,
        towards_target=True,
    ),
)
ROWS = {parameter.name: row for row, parameter in enumerate(PARAMETERS)}


def _extended_values(basic: Values, names: Collection[str], size: float) -> Values:
    values = DDM.extended_values(basic, names, size)
    longest_s = np.maximum(basic["slow_rt_s"] - basic["non_decision_s"], 0.05)
    typical = {
        "leak_per_s": 2 / longest_s,
        "urgency_per_s": 1.5 / longest_s,
        "decay_per_s": 0.9 / longest_s,
        "collapse_share": np.full(len(longest_s), 0.7),
    }
    values |= {name: size * value for name, value in typical.items() if name in names}
    if "collapse_time_s" in names:
        values["collapse_time_s"] = 0.6 * longest_s
    n_lowering = len({"urgency_per_s", "decay_per_s"} & set(names)) - ("leak_per_s" in names)
    values["bound"] = values.get("bound", basic["bound"]) * np.exp(0.2 * size * n_lowering)
    return values


@dataclass(frozen=True)
class Course:
    """How a family's drift and bound run in time."""

    parameters: Sequence[Parameter]
    """They begin with `COMMON`."""
    kernel: Callable[[], Kernel]
    """Gives the kernel of the drift and the bound, which `course` describes."""
    fineness: float = 1.0
    jumps_s: Sequence[float] = ()
    """Where the drift jumps on every trial."""
    added: Sequence[str] = ("drift_bias", "drift_sd")
    """The parameters that only add a constant to the drift."""

    def family(self, name: str, likelihood: str, in_noise_units: tuple[str, ...] = ()) -> Family:
        return replace(
            DDM,
            name=name,
            likelihood=likelihood,
            parameters=tuple(self.parameters),
            density=_density,
            survival=None,
            given=self._given,
            simulate=self._simulate,
            extended_values=_extended_values,
            has_jumps=bool(self.jumps_s),
            in_noise_units=in_noise_units,
        )

    def _stimulus(self, stimulus: np.ndarray) -> np.ndarray:
        """With the family's own jumps as changes of no size."""
        stimulus = stimulus.copy()
        for index, jump_s in enumerate(self.jumps_s):
            stimulus[1 + 2 * index] = jump_s
        return stimulus

    def _given(self, names: Collection[str], stimulus: np.ndarray) -> np.ndarray:
        """The rows that `density` names."""
        reweighted = self._bits(() if "leak_per_s" in names else self.added)
        settings = [address_of(self.kernel()), self._bits(names), reweighted, self.fineness]
        return np.vstack([np.outer(settings, np.ones(stimulus.shape[1])), self._stimulus(stimulus)])

    def _bits(self, names: Collection[str]) -> int:
        return sum(2**row for row, each in enumerate(self.parameters) if each.name in names)

    def _simulate(
        self, rng: np.random.Generator, values: Values, viewing_s: ArrayLike
    ) -> Decisions:
        from analysis.models.generalised.walk import simulate

        defaults = {each.name: np.array(each.default, float) for each in self.parameters}
        given = {name: values.get(name, default) for name, default in defaults.items()}
        stimulus = self._stimulus(values[STIMULUS])
        return simulate(rng, address_of(self.kernel()), given, stimulus, viewing_s)


def _density(names: Collection[str]) -> Kernel:
    from analysis.models.generalised.density import kernel

    return kernel


def _usual_course() -> Kernel:
    from analysis.models.generalised.course import usual_kernel

    return usual_kernel


GDDM = Course(PARAMETERS, _usual_course, added=("drift", *Course.added)).family(
    "gddm",
    "the first-passage density of a diffusion whose drift and bounds vary in time, from its "
    "integral equation (Smith 2000)",
    in_noise_units=(*DDM.in_noise_units, "segment_gain"),
)

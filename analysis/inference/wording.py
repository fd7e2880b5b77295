"""The phrases that the effect test, the adaptation test and a model's own effects share."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.behaviour.statistics import Estimate, p_value
from analysis.inference.attribution import parameter_label
from analysis.inference.problem import pressed_early, waited, with_details
from analysis.models.family import GUESSES, Parameter
from analysis.trials.timeline import Timeline
from rdm_task.common.words import abridged, counted, joined

MOST_NAMED = 6


@dataclass(frozen=True)
class Change:
    """The words for a change in one parameter, which is given on its link's scale."""

    parameter: Parameter
    rise: str
    fall: str

    @classmethod
    def of(cls, parameter: Parameter, sides: Mapping[str, str]) -> "Change":
        """`sides` has the data's names for the responses `left` and `right`."""
        rise, fall = (each.format(**sides) for each in parameter.directions)
        return cls(parameter, rise, fall)

    def size(self, value: float) -> str:
        """As in `31% lower`."""
        return f"{self._amount(value)} {self.rise if value > 0 else self.fall}"

    def clause(self, value: float) -> str:
        """As in `the bound was 31% lower`."""
        if self.parameter is GUESSES:
            return f"the odds of a fast guess were {self.size(value)}"
        return f"the {self.parameter.label} was {self.size(value)}"

    def interval(self, estimate: Estimate) -> str:
        """It names its directions only if it takes in both."""
        if estimate.low < 0 < estimate.high:
            return f"95% interval {self.size(estimate.low)} to {self.size(estimate.high)}"
        least, most = sorted((estimate.low, estimate.high), key=abs)
        return f"95% interval {self._amount(least)} to {self._amount(most)}"

    def evidence(self, estimate: Estimate, p: float, is_corrected: bool = True) -> str:
        return f"{self.interval(estimate)}; {statistic_of(estimate, p, is_corrected)}"

    def _amount(self, value: float) -> str:
        size = abs(float(self.parameter.shown_change(value)))
        unit = self.parameter.change_unit
        if unit in ("%", "ms"):
            digits = f"{size:,.0f}" if size >= 9.95 else f"{size:.1f}"
        else:
            digits = f"{size:.2f}" if size >= 0.0995 else f"{size:.3f}"
        return f"{digits}%" if unit == "%" else f"{digits} {unit}".strip()


def statistic_of(estimate: Estimate, p: float, is_corrected: bool = True) -> str:
    """As in `t(18) = −4.9, corrected p < 0.001`."""
    name = "z" if np.isinf(estimate.df) else f"t({round(estimate.df, 1):g})"
    corrected = "corrected " if is_corrected else ""
    return f"{name} = {signed(estimate.t, '.2f')}, {corrected}{p_value(p)}"


def signed(value: float, spec: str) -> str:
    """With a true minus sign, and none before a value that rounds to zero."""
    sign = "+" if spec.startswith("+") else ""
    return format(value, f"{sign}z{spec.removeprefix('+')}").replace("-", "−")


def any_of(parameters: Sequence[str]) -> str:
    """As in `the bound, the drift or the drift SD`."""
    return joined([f"the {parameter_label(name)}" for name in parameters], "or")


def capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def trials_used(
    test: str,
    given: Timeline,
    names: Collection[str],
    n_trials: int,
    others: Sequence[str] = (),
    columns: Sequence[str] = (),
) -> str:
    """A test's own n, and who and what it left out. `others` are the kinds of trial that it alone
    cannot use, and `columns` those that it needs."""
    people = counted(len(names), "participant")
    sentences = [f"The {test} used {counted(n_trials, 'trial')} of {people}."]
    is_used = np.isin(given.names, list(names))
    has_details = np.isin(given.names, with_details(given, columns).names)
    absent = {
        f"with no value of {joined(columns, 'or')}": given.names[~has_details],
        "with too little data": given.names[has_details & ~is_used],
    }
    left_out = [
        f"{counted(len(who), 'participant')} {why} ({abridged(who, MOST_NAMED)})"
        for why, who in absent.items()
        if len(who)
    ]
    theirs = given.of_people(is_used)
    if n_unused := len(theirs) - n_trials:
        left_out.append(
            f"{counted(n_unused, 'trial')} that {joined([*others, *_kinds(theirs)], 'or')}"
        )
    if left_out:
        sentences.append(f"It left out {', and '.join(left_out)}.")
    return " ".join(sentences)


def _kinds(timeline: Timeline) -> list[str]:
    """Of the trials whose RT is not a decision's."""
    kinds = {
        "had to wait for the stimulus to end": waited(timeline).any(),
        "had a key pressed too early": pressed_early(timeline).any(),
        "cost a boost": timeline.boosted.any(),
        "had no usable RT": True,
    }
    return [kind for kind, occurs in kinds.items() if occurs]

"""The model of the test: every way in which history may enter a trial, side by side."""

from math import log
from typing import NamedTuple

import numpy as np

from analysis.effort.adaptation.estimation.instrument import (
    Columns,
    modulated,
    outcomes,
    unexplained,
)
from analysis.effort.adaptation.estimation.mixture import CONTAMINANTS, Mixture
from analysis.effort.adaptation.sample import Sample
from analysis.trials.timeline import group_means


class Term(NamedTuple):
    """A coefficient times `column` is added to one of the likelihood's quantities."""

    quantity: str
    column: np.ndarray
    centre: float | np.ndarray = 0.0
    """Where the search starts, and the mean of a weak normal prior."""


class OwnTerms(NamedTuple):
    drift: Term
    bound: Term
    non_decision: Term


Terms = dict[tuple[str, str], Term]
"""By what the term stands for, and the parameter that it is reported under."""

PRIOR_SDS = {
    "drift": 5.0,
    "bound": 1.0,
    "non_decision_s": 0.5,
    "start": 0.5,
    "drift_sd": 1.0,
    "start_range": 1.0,
    "non_decision_range_s": 1.0,
    "collapse_per_s": 1.0,
    "guesses": 2.0,
    "lapses": 2.0,
}
"""Wide enough to leave an effect unshrunk. They hold in place what the data says nothing about."""

_PRACTICE_TRIALS = 50

_USUAL = {
    "start": 0.5,
    "drift_sd": log(0.5),
    "start_range": log(0.1),
    "non_decision_range_s": log(0.1),
    "collapse_per_s": log(0.02),
    "guesses": log(0.005),
    "lapses": log(0.003),
}


def own_terms(sample: Sample, mixture: Mixture) -> OwnTerms:
    """Each stretch's drift, bound and non-decision time, started from its accuracy and RTs.

    A plain diffusion has accuracy (1 + tanh(v·B)) / 2 and mean decision time B²·tanh(v·B) / (v·B).
    """
    correct, rt_s = sample.line.correct[sample.rows], mixture.responses.rt_s
    accuracy = np.nan_to_num(group_means(correct, sample.stretch, correct >= 0), nan=0.5)
    pull = np.arctanh(np.clip(2 * accuracy - 1, 0.05, 0.96))
    typical_s = np.exp(group_means(np.log(rt_s), sample.stretch, rt_s > 0))
    fast_s = mixture.fast_rt_s
    delay_s = np.maximum(fast_s - 0.5 * (typical_s - fast_s), 0.3 * fast_s)
    bound = np.sqrt(1.2 * np.maximum(typical_s - delay_s, 0.02) * pull / np.tanh(pull))
    ones = np.ones(len(rt_s))
    return OwnTerms(
        Term("drift", mixture.towards * sample.strength, pull / bound),
        Term("bound", ones, np.log(bound)),
        Term("non_decision_s", ones, delay_s),
    )


def shared_terms(
    sample: Sample, mixture: Mixture, own: OwnTerms, causes: Columns, controls: Columns
) -> Terms:
    """The terms that all participants share. Each cause acts on everything at once."""
    towards, rows = mixture.towards, sample.rows
    factors = {f"factor {n}": each[rows] - each.mean() for n, each in enumerate(sample.factors)}
    terms = _baseline(sample, towards) | _stakes(sample, controls)
    for name, column in (causes | controls | factors).items():
        terms[name, "bound"] = Term("bound", column)
        terms[name, "drift"] = Term("drift", towards * column)
        terms[name, "non_decision_s"] = Term("non_decision_s", column)
    for name, column in causes.items():
        terms |= {(name, kind): Term(kind, column) for kind in CONTAMINANTS}
        terms |= _uneven_rivals(sample, towards, own, name, column)
    terms |= _last_rt(sample, causes | controls)
    if not sample.has_sides:
        # A lean towards an unknown side shows as a wider range of starts.
        return terms | {(name, "start_range"): Term("start_range", causes[name]) for name in causes}
    terms |= {(name, "start"): Term("start", column) for name, column in factors.items()}
    erred = {name: column for name, column in controls.items() if name == "error"}
    return terms | _leans(sample, causes | erred)


def _baseline(sample: Sample, towards: np.ndarray) -> Terms:
    """What owes nothing to history: the variabilities, practice, and the current level."""
    current = sample.difficulty[sample.rows]
    practice = np.exp(-sample.place[sample.rows] / _PRACTICE_TRIALS)
    ones = np.ones(len(current))
    return {("usual", name): Term(name, ones, centre) for name, centre in _USUAL.items()} | {
        # These two free the drift from being proportional to coherence.
        ("usual", "drift"): Term("drift", towards),
        ("current", "drift"): Term("drift", towards * (current**2 - np.mean(current**2))),
        ("current", "bound"): Term("bound", current),
        ("current", "non_decision_s"): Term("non_decision_s", current),
        ("practice", "bound"): Term("bound", practice - practice.mean()),
    }


def _stakes(sample: Sample, controls: Columns) -> Terms:
    """A stake can move the bound far, so what the first stage left of it is fitted too."""
    happened, terms = outcomes(sample), {}
    for name in (name for name in ("stake", "streak") if name in controls):
        rest = happened[name][sample.rows] - controls[name]
        terms[f"rest of {name}", "bound"] = Term("bound", rest - rest.mean())
    return terms


def _uneven_rivals(
    sample: Sample, towards: np.ndarray, own: OwnTerms, name: str, cause: np.ndarray
) -> Terms:
    """A rival need not be the same size at every level, or in everyone. A change of gain grows
    with coherence and with the person's drift, and a cautious person's RTs differ more."""
    level = sample.line.band[sample.rows] / sample.line.band.max()
    by_level = {"level": level, "level squared": 4 * level**2}
    drift = np.asarray(own.drift.centre)[sample.stretch] * sample.strength
    log_bound = np.asarray(own.bound.centre)[sample.stretch]
    terms = {}
    for shape, part in modulated(cause, by_level | {"person": drift}).items():
        terms[name, f"drift by {shape}"] = Term("drift", towards * part)
    for shape, part in modulated(cause, by_level | {"person": log_bound}).items():
        terms[name, f"delay by {shape}"] = Term("non_decision_s", part)
    return terms


def _leans(sample: Sample, columns: Columns) -> Terms:
    """Of the start and of the drift, towards the last response."""
    last_side = sample.history.lagged(sample.line.response)[sample.rows]
    always = {"lean": np.ones(len(last_side)), "current": sample.difficulty[sample.rows]}
    terms = {}
    for name, column in (columns | always).items():
        terms[name, "start"] = Term("start", last_side * column)
        terms[name, "drift_bias"] = Term("drift", last_side * column)
    return terms


def _last_rt(sample: Sample, columns: Columns) -> Terms:
    """The last RT may linger in the delay.

    A cause's slope on the bound is never adjusted for that RT, which is the very route by which a
    bound reacts. But such a bound also follows the RT's chance part, which no cause explains. Left
    out, that spread of bounds would pass for a change in the delay.
    """
    by_chance = unexplained(_last_deviation(sample, sample.history.z), columns)
    deviation_s = _last_deviation(sample, sample.line.rt_s)
    return {
        ("last rt", "non_decision_s"): Term("non_decision_s", deviation_s),
        ("rest of last rt", "bound"): Term("bound", by_chance),
    }


def _last_deviation(sample: Sample, values: np.ndarray) -> np.ndarray:
    """From the mean at that trial's own level, so that difficulty keeps its whole effect."""
    line, history = sample.line, sample.history
    cell = line.session * (line.band.max() + 1) + line.band
    deviation = values - group_means(values, cell, history.timed)[cell]
    return history.lagged(np.where(history.timed, deviation, 0))[sample.rows]

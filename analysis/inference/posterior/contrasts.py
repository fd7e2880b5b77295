"""A parameter in the cells of its factors, and any weighted sum of those cells.

A cell's value is that of the population's median participant.
"""

import math
import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.inference.cells import cell_name, layout_of
from analysis.inference.posterior.multilevel import Sample
from analysis.inference.posterior.priors import INTERVAL
from analysis.models.family import Link, Parameter
from analysis.models.formulas.coding import Predictor
from rdm_task.common.errors import UserError
from rdm_task.common.words import joined

_EXAMPLE = "'speed - accuracy' or 'speed - 0.5 * neutral - 0.5 * accuracy'"
_WEIGHT = re.compile(r"(\d*\.?\d+)(?:\s*/\s*([1-9]\d*))?\s*\*(.*)")

Setting = dict[Predictor, float]
"""For a factor the index of a level, and for a number its value."""


def described(draws: np.ndarray) -> dict[str, float]:
    low, high = np.quantile(draws, INTERVAL)
    return {"mean": draws.mean(), "sd": draws.std(), "ci_low": low, "ci_high": high}


def parameter_named(sample: Sample, name: str) -> Parameter:
    parameters = {each.name: each for each in sample.problem.design.formulas}
    if name not in parameters:
        raise UserError(
            f"The model '{sample.problem.model.name}' has no parameter '{name}'. Use "
            f"{joined(parameters, 'or')}."
        )
    return parameters[name]


class Cells:
    """Those of one parameter that some trial is in. The formula's numbers stand at their means."""

    def __init__(self, sample: Sample, parameter: Parameter) -> None:
        self.sample = sample
        self.parameter = parameter
        self.factors, grid, self.means = layout_of(sample.problem, parameter)
        self.settings: list[Setting] = [dict(zip(self.factors, row, strict=True)) for row in grid]

    def name(self, setting: Setting) -> str:
        return cell_name({f.variable.label: f.level_names[int(setting[f])] for f in self.factors})

    def held_at(self, numbers: list[Predictor]) -> str:
        return ", ".join(f"{each.variable.text} = {self.means[each]:.4g}" for each in numbers)

    def linear(self, setting: Setting) -> np.ndarray:
        """The draws of one cell, on the link's scale."""
        design, model = self.sample.problem.design, self.sample.model
        readings = {each: np.array([value]) for each, value in (self.means | setting).items()}
        places = {each.coefficient.name: j for j, each in enumerate(model.populations)}
        total = np.zeros(self.sample.n_diverged.shape)
        for covariate in design.covariates:
            if covariate.coefficient.parameter is not self.parameter:
                continue
            name = covariate.coefficient.name
            if name in places:
                groups = design.matrix(covariate.between.values(), readings, 1).ravel()
                mean = self.sample.points.terms[places[name]] @ groups
                coefficient = model.populations[places[name]].from_normal(mean)
            else:
                coefficient = model.fixed_values[self.sample.problem.likelihood.index(name)]
            total += coefficient * design.matrix([covariate.within], readings, 1).item()
        return total.ravel()

    def read(self, text: str) -> Setting:
        """From `speed, old` or `emphasis = speed, coherence = 0.5`."""
        if text.strip() in {name for factor in self.factors for name in factor.level_names}:
            parts = [text]  # a level's own name may have a comma
        else:
            parts = re.split(r",(?![^(\[]*[)\]])", text)  # at the commas outside brackets
        setting = dict(self._read_one(part.strip()) for part in parts)
        if len(setting) < len(parts):
            raise UserError(f"'{text}' has two levels of one factor. Join two cells by + or -.")
        return setting

    def _read_one(self, text: str) -> tuple[Predictor, float]:
        found = [
            (factor, float(code))
            for factor in self.factors
            for code, level in enumerate(factor.level_names)
            if re.fullmatch(rf"({re.escape(factor.variable.label)} *= *)?{re.escape(level)}", text)
        ]
        name, _, number = text.rpartition("=")
        if math.isfinite(value := pd.to_numeric(number, errors="coerce")):
            found += [(each, value) for each in self.means if each.variable.text == name.strip()]
        if len(found) == 1:
            return found[0]
        if found:
            factor = found[0][0].variable.label
            raise UserError(f"Several factors have a level '{text}'. Write {factor} = {text}.")
        known = [f"{f.variable.label} = {level}" for f in self.factors for level in f.level_names]
        known += [f"{each.variable.text} = NUMBER" for each in self.means]
        if not known:
            raise UserError(
                f"In the model '{self.sample.problem.model.name}', {self.parameter.name} is the "
                "same on every trial. Give it a formula with the factor that you want to compare."
            )
        raise UserError(
            f"{self.parameter.name} has no cell '{text}'. Its cells have {joined(known, 'or')}. "
            f"Write a contrast as in {_EXAMPLE}, with a space on each side of a + or a -."
        )

    def within(self, setting: Setting) -> list[Setting]:
        """The cells that have these levels, at every level of the factors that are left open."""
        matching = [
            cell | setting
            for cell in self.settings
            if all(setting.get(factor, code) == code for factor, code in cell.items())
        ]
        if not matching:
            raise UserError("No trial has that combination of levels. Name cells that occur.")
        return matching


def posterior_cells(sample: Sample) -> pd.DataFrame:
    rows = []
    for parameter in sample.problem.design.formulas:
        cells = Cells(sample, parameter)
        for setting in cells.settings:
            rows.append(
                {
                    "model": sample.problem.model.name,
                    "parameter": parameter.name,
                    "cell": cells.name(setting),
                    **described(parameter.link.to_natural(cells.linear(setting))),
                    "held_at": cells.held_at(list(cells.means)),
                }
            )
    return pd.DataFrame(rows)


def _weights_in(text: str) -> list[tuple[str, float]]:
    signs_and_terms = re.split(r" ([+-]) ", " + " + text.replace("\N{MINUS SIGN}", "-").strip())[1:]
    weights = []
    for sign, term in zip(signs_and_terms[::2], signs_and_terms[1::2], strict=True):
        weighted = _WEIGHT.fullmatch(term.strip())
        size, divisor, cell = weighted.groups("1") if weighted else ("1", "1", term)
        weights.append((cell.strip(), float(sign + size) / float(divisor)))
    return weights


def contrast_table(sample: Sample, name: str, contrast: str | Mapping[str, float]) -> pd.DataFrame:
    parameter = parameter_named(sample, name)
    cells = Cells(sample, parameter)
    weights = _weights_in(contrast) if isinstance(contrast, str) else list(contrast.items())
    if not weights:
        raise UserError(f"The contrast is empty. Write one as in {_EXAMPLE}.")
    settings = [cells.read(str(text)) for text, _ in weights]
    held = [each for each in cells.means if not all(each in setting for setting in settings)]

    draws = [np.array([cells.linear(cell) for cell in cells.within(each)]) for each in settings]
    scales = {"natural": [parameter.link.to_natural(each) for each in draws]}
    if parameter.link is Link.LOG:
        scales["log"] = draws
    label = " ".join(f"{weight:+g} * {text}" for text, weight in weights)
    rows = []
    for scale, terms in scales.items():
        total = np.array([weight for _, weight in weights]) @ [each.mean(axis=0) for each in terms]
        rows.append(
            {
                "model": sample.problem.model.name,
                "parameter": name,
                "contrast": contrast if isinstance(contrast, str) else label,
                "scale": scale,
                **described(total),
                "p_positive": (total > 0).mean(),
                "held_at": cells.held_at(held),
            }
        )
    return pd.DataFrame(rows)

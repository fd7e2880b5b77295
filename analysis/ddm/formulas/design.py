"""A model's formulas laid over trials: its coefficients, and the covariate that each multiplies.

A variable that is constant within each participant cannot enter a participant's own fit. Each
column is therefore split in two: the part that varies within participants has a coefficient for
each of them, and the rest says how that coefficient's mean differs between them.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.ddm.diffusion import PROPORTIONAL_DRIFT, Diffusion
from analysis.ddm.formulas.coding import Column, Piece, Predictor, coded_columns, column_name
from analysis.ddm.formulas.errors import FormulaError
from analysis.ddm.formulas.expressions import Columns, previous_name
from analysis.ddm.formulas.formula import Formula
from analysis.ddm.formulas.sources import check_known
from analysis.ddm.formulas.variables import Variable
from analysis.ddm.kernels.parameters import DEFAULTS
from analysis.ddm.parameters import DRIFT, DRIFT_PER_COHERENCE, Coefficient, Parameter
from analysis.trials.order import changes
from analysis.trials.timeline import group_means
from rdm_task.common.errors import UserError

Readings = Mapping[Predictor, np.ndarray]
"""What each predictor read from the same rows."""

_STAND_IN_OUTCOMES: dict[str, list] = {
    "response": ["left", "right"],
    "correct": [1.0, 0.0],
    "rt_s": [0.5, 1.5],
}


@dataclass(frozen=True, eq=False)
class Covariate:
    coefficient: Coefficient
    within: Column
    """What the coefficient multiplies on each trial."""
    between: dict[str, Column]
    """What its mean across participants depends on, by the name of the whole term."""

    @property
    def is_effect(self) -> bool:
        """Whether it is a difference or a slope, beyond coherence's own on the drift."""
        is_level = all(piece.is_indicator for piece in self.within)
        return not is_level and self.coefficient != DRIFT_PER_COHERENCE


@dataclass(frozen=True, eq=False)
class ModelDesign:
    formulas: dict[Parameter, Formula]
    predictors: dict[Variable, Predictor]
    group_predictors: frozenset[Predictor]
    """Those that are constant within each participant."""
    covariates: tuple[Covariate, ...]
    means: dict[Piece, float]

    @classmethod
    def of(cls, model: Diffusion, planned: pd.DataFrame) -> "ModelDesign":
        """For simulating trials like the planned ones, which must hold every level."""
        usual_drift = "0 + C(coherence)" if model.drift_per_level else PROPORTIONAL_DRIFT
        formulas = model.formulas(usual_drift if "coherence" in planned else "1")
        columns = {
            name: np.resize(values, len(planned)) for name, values in _STAND_IN_OUTCOMES.items()
        } | {name: planned[name] for name in planned}
        check_known(formulas, list(columns))
        for formula in formulas.values():
            columns = {previous_name(name): columns[name] for name in formula.previous} | columns
        return cls.over(formulas, columns, None, model.drift_per_level)

    @classmethod
    def over(
        cls,
        formulas: dict[Parameter, Formula],
        columns: Columns,
        person: np.ndarray | None,
        drift_per_level: bool = False,
    ) -> "ModelDesign":
        """`person` numbers each row's participant. Without it, no term is a group effect."""
        predictors: dict[Variable, Predictor] = {}
        coded: dict[Parameter, list[Column]] = {}
        for parameter, formula in formulas.items():
            try:
                for variable in formula.variables:
                    if variable not in predictors:
                        predictors[variable] = Predictor.of(variable, columns)
                coded[parameter] = coded_columns(formula, predictors)
            except FormulaError as error:
                raise error.within(parameter.name, formula.text) from None
        readings = {predictor: predictor.read(columns) for predictor in predictors.values()}
        # The drift follows coherence even for someone who saw only one.
        own = formulas[DRIFT].variables if drift_per_level else [Variable.of_column("coherence")]
        grouping = frozenset(
            p for p in readings if p.variable not in own and _is_grouping(p, readings[p], person)
        )
        pieces = {
            piece: piece.values(readings[piece.predictor])
            for all_columns in coded.values()
            for column in all_columns
            for piece in column
        }
        covariates = [
            covariate
            for parameter in formulas
            for covariate in _covariates(parameter, coded[parameter], grouping, pieces)
        ]
        if drift_per_level:
            covariates = list(map(_named_by_level, covariates))
        means = {piece: float(np.nanmean(values)) for piece, values in pieces.items()}
        return cls(formulas, predictors, grouping, tuple(covariates), means)

    @cached_property
    def coefficients(self) -> tuple[Coefficient, ...]:
        return tuple(covariate.coefficient for covariate in self.covariates)

    @property
    def previous(self) -> list[str]:
        """The columns whose value on the trial before is wanted, as `previous(COLUMN)`."""
        return list(dict.fromkeys(n for each in self.formulas.values() for n in each.previous))

    def coefficient(self, parameter: str, term: str) -> Coefficient:
        """By its names in the table of effects."""
        known = {f"{each.parameter.name}:{each.term}": each for each in self.coefficients}
        if f"{parameter}:{term}" not in known:
            raise UserError(f"The model has no {parameter}:{term}. It has {', '.join(known)}.")
        return known[f"{parameter}:{term}"]

    def read(self, columns: Columns) -> Readings:
        return {predictor: predictor.read(columns) for predictor in self.predictors.values()}

    def matrix(
        self,
        wanted: Iterable[Column],
        readings: Readings,
        n_rows: int,
        person: np.ndarray | None = None,
    ) -> np.ndarray:
        """The wanted columns, by column and row.

        On a trial with no history, a history term stands at its mean, and so moves nothing. That
        is the participant's own mean if `person` is given.
        """
        wanted = list(wanted)
        matrix = np.ones((len(wanted), n_rows))
        for product, column in zip(matrix, wanted, strict=True):
            for piece in column:
                values = piece.values(readings[piece.predictor])
                if piece.predictor.variable.previous:
                    values = _filled(values, self.means[piece], person)
                product *= values
        return matrix

    def estimates(self, people: pd.DataFrame) -> np.ndarray:
        """By person and coefficient, from a table in the columns of `fit_models`.

        An effect that the table lacks is 0, and a parameter that it lacks has its neutral value.
        """
        estimates = []
        for coefficient in self.coefficients:
            neutral = DEFAULTS[coefficient.parameter.name] if coefficient.is_value else 0.0
            given = people.get(coefficient.name, pd.Series(neutral, people.index))
            estimates.append(coefficient.from_shown(given.fillna(neutral).to_numpy(float)))
        return np.column_stack(estimates)

    def values(self, estimates: np.ndarray, columns: Columns) -> dict[str, np.ndarray]:
        """Every parameter on each row, in natural units, from estimates by row and coefficient.

        The drift is towards the correct answer, and the start towards `right`.
        """
        n_rows = len(estimates)
        matrix = self.matrix((each.within for each in self.covariates), self.read(columns), n_rows)
        terms = matrix * estimates.T
        values = {name: np.full(n_rows, float(neutral)) for name, neutral in DEFAULTS.items()}
        for parameter in self.formulas:
            own = [coefficient.parameter is parameter for coefficient in self.coefficients]
            values[parameter.name] = parameter.link.to_natural(terms[own].sum(axis=0))
        return values


def _is_grouping(predictor: Predictor, values: np.ndarray, person: np.ndarray | None) -> bool:
    if person is None or predictor.variable.previous:
        return False
    return bool(changes(values)[1:].any() and not (changes(values) & ~changes(person)).any())


def _filled(values: np.ndarray, mean: float, person: np.ndarray | None) -> np.ndarray:
    known = ~np.isnan(values)
    if person is None:
        return np.where(known, values, mean)
    own_means = np.nan_to_num(group_means(values, person, known), nan=mean)
    return np.where(known, values, own_means[person])


def _covariates(
    parameter: Parameter,
    columns: list[Column],
    grouping: frozenset[Predictor],
    pieces: dict[Piece, np.ndarray],
) -> list[Covariate]:
    split: dict[frozenset[Piece], tuple[Column, dict[str, Column]]] = {}
    for column in columns:
        within = tuple(piece for piece in column if piece.predictor not in grouping)
        _, between = split.setdefault(frozenset(within), (within, {}))
        between[column_name(column)] = tuple(p for p in column if p.predictor in grouping)

    numbers = [pieces[p] for within in split for p in within if p.weights is None]
    distance = max((abs(np.nanmean(x)) / (np.nanstd(x) or np.inf) for x in numbers), default=0)
    covariates = []
    for within, between in split.values():
        coefficient = _coefficient(parameter, within, pieces)
        if numbers and all(piece.is_indicator for piece in within):
            coefficient = coefficient.extrapolated(distance)
        covariates.append(Covariate(coefficient, within, between))
    return covariates


def _coefficient(
    parameter: Parameter, within: Column, pieces: dict[Piece, np.ndarray]
) -> Coefficient:
    term = column_name(within)
    if parameter is DRIFT and term == DRIFT_PER_COHERENCE.term:
        return DRIFT_PER_COHERENCE
    if all(piece.is_indicator for piece in within):
        return Coefficient.level(parameter, term)
    numbers = [pieces[piece] for piece in within if piece.weights is None]
    scale = np.prod([np.nanstd(x) or np.nanmax(np.abs(x)) or 1 for x in numbers])
    return Coefficient.slope(f"{parameter.name}:{term}", parameter, float(scale))


def _named_by_level(covariate: Covariate) -> Covariate:
    """With `drift_per_level`, the drift at coherence 0.1 is called `drift_0.1`."""
    if covariate.coefficient.parameter is not DRIFT or not covariate.within:
        return covariate
    (piece,) = covariate.within
    name = f"drift_{piece.level:g}" if isinstance(piece.level, float) else f"drift_{piece.level}"
    return replace(covariate, coefficient=replace(covariate.coefficient, name=name))

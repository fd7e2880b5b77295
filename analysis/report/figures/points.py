"""Trials laid out for a figure, beside what fitted models predict for the same trials."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.behaviour.direction_reports import errors_deg
from analysis.behaviour.summaries import (
    answers_of,
    band_labels,
    cells_of,
    label_of,
    side_labels,
    split_column,
)
from analysis.behaviour.viewing_time import band_means
from analysis.report.figures.styles import measure_titles
from analysis.trials.timeline import SIDES, Timeline
from rdm_task.common.errors import UserError

if TYPE_CHECKING:
    from analysis.inference.maximum import Maximum

PREDICTED_TRIALS = 120_000
"""A model's accuracy at each of six levels is then right to about 0.003."""


@dataclass(frozen=True)
class Points:
    """Each table has a row for each trial. Its `curve` is its cell, and the trials of one `point`
    are averaged, at their mean `x`. The other columns are the `person` and the measures."""

    timeline: Timeline
    observed: pd.DataFrame
    curve_title: str
    curve_names: list[str]
    point_names: list[str]
    x_title: str
    is_quantity: bool
    """Whether x is a number. If not, it is a place on the axis for the point's name."""
    splits: tuple[str, ...] = ()
    """What tables call the columns that make the cells."""
    predicted: dict[str, pd.DataFrame] = field(default_factory=dict)
    """By model. Each has the index of `observed`, many times over."""

    @classmethod
    def of(cls, timeline: Timeline, cells: dict[str, pd.Series]) -> "Points":
        """By difficulty, with a curve for each cell. With one level, the cells are the points."""
        cell, names = _cell_codes(timeline, cells)
        answers = answers_of(timeline, with_sides=True).assign(
            absolute_error_deg=np.abs(errors_deg(timeline)), person=timeline.person
        )
        difficulty = timeline.difficulty
        if difficulty.column is None:
            observed = answers.assign(curve=0, point=cell, x=cell)
            return cls(timeline, observed, "", [""], names, ", ".join(cells), is_quantity=False)
        x = timeline.coherence if difficulty.is_coherence else timeline.band
        return cls(
            timeline,
            answers.assign(curve=cell, point=timeline.band, x=x),
            curve_title=", ".join(cells),
            curve_names=names,
            point_names=list(band_labels(timeline)),
            x_title=difficulty.title,
            is_quantity=difficulty.is_coherence,
            splits=tuple(map(split_column, cells)),
        )

    @classmethod
    def of_fits(
        cls,
        fits: Sequence["Maximum"],
        by: Sequence[str],
        seed: int,
        chosen: np.ndarray | None = None,
    ) -> "Points":
        """The trials that were fitted, or those of them that are `chosen` in the fits' timeline."""
        whole = fits[0].problem.timeline
        _check_comparable(fits)
        is_shown = np.isin(np.arange(len(whole)), fits[0].problem.rows)
        if chosen is not None:
            is_shown &= chosen
        timeline = whole.of_rows(is_shown)
        rows = np.flatnonzero(is_shown)
        if (has_level := ~np.isnan(timeline.own_level)).any():
            rows = rows[has_level]
        timeline = timeline.on_levels()
        points = cls.of(timeline, cells_of(timeline, by))
        predicted = {fit.name: _simulated(fit, rows, points.observed, seed) for fit in fits}
        return replace(points, predicted=predicted)

    def title_of(self, measure: str) -> str:
        return measure_titles(side_labels(self.timeline))[measure]

    @property
    def choice(self) -> str:
        """The measure of what was chosen."""
        return "accuracy" if self.timeline.has_correct else "share_right"

    def changed(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> "Points":
        """With the same change to the observed and to the predicted trials."""
        predicted = {name: change(trials) for name, trials in self.predicted.items()}
        return replace(self, observed=change(self.observed), predicted=predicted)

    def only(self, point: int) -> "Points":
        return self.changed(lambda trials: trials[trials["point"] == point])

    @property
    def can_be_signed(self) -> bool:
        return self.is_quantity and self.timeline.has_sides and self.timeline.has_correct

    def signed(self) -> "Points":
        """With the coherence negative where the stimulus was `left`."""

        def with_signs(trials: pd.DataFrame) -> pd.DataFrame:
            side = self.timeline.direction[trials.index] * (trials["x"] > 0)
            signed = trials.assign(x=trials["x"] * side, point=(trials["point"] + 1) * side)
            return signed[(side != 0) | (trials["x"] == 0)]

        title = f"Coherence towards “{side_labels(self.timeline)['right']}”"
        return replace(self.changed(with_signs), x_title=title)

    def by_viewing_time(self, times_s: pd.Series) -> "Points":
        """With a curve for each difficulty, from points that have no cells."""
        means_s = band_means(times_s)
        trials = self.observed.loc[times_s.index]
        has_levels = len(self.point_names) > 1
        return replace(
            self,
            observed=trials.assign(curve=trials["point"], point=means_s, x=means_s),
            curve_title=self.x_title if has_levels else "",
            curve_names=self.point_names,
            x_title="Viewing time (s)",
            is_quantity=True,
        )


def cell_label(levels: Sequence[object]) -> str:
    return ", ".join(map(label_of, levels))


def _cell_codes(timeline: Timeline, cells: dict[str, pd.Series]) -> tuple[np.ndarray, list[str]]:
    if not cells:
        return np.zeros(len(timeline), int), ["All trials"]
    groups = pd.DataFrame(cells).groupby(list(cells), observed=True)
    return groups.ngroup().to_numpy(), [cell_label(levels) for levels, _ in groups]


def _check_comparable(fits: Sequence["Maximum"]) -> None:
    if len({fit.name for fit in fits}) < len(fits):
        raise UserError("Two of the fits have one name. Give each Model a name of its own.")
    first = fits[0].problem.responses.rt_s
    for fit in fits[1:]:
        if not np.array_equal(fit.problem.responses.rt_s, first, equal_nan=True):
            raise UserError(
                f"'{fits[0].name}' and '{fit.name}' were fitted to different trials. Draw each on "
                "axes of its own."
            )


def _simulated(fit: "Maximum", rows: np.ndarray, observed: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Many answers in place of each observed trial, which is at these rows of the timeline."""
    problem = fit.problem
    places = np.tile(np.arange(len(rows)), 1 + PREDICTED_TRIALS // len(rows))
    trials = np.searchsorted(problem.rows, rows)[places]
    rng = np.random.default_rng(seed)
    rt_s, choice = problem.likelihood.simulate(
        rng, fit.values(), trials, problem.responses.lapse_rate
    )
    is_hit = choice == problem.responses.target[trials]
    is_right = choice == 1
    if problem.alternatives != SIDES:
        is_right ^= problem.timeline.direction[rows[places]] < 0
    is_answer = ~np.isnan(rt_s)
    is_scored = is_answer & np.isin(trials, problem.scored) & problem.timeline.has_correct
    return (
        observed[["curve", "point", "x"]]
        .iloc[places]
        .assign(
            accuracy=np.where(is_scored, is_hit, np.nan),
            share_right=np.where(is_answer, is_right, np.nan),
            mean_rt_s=rt_s,
        )
    )

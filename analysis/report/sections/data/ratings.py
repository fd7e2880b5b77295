"""The ratings that followed the choices."""

from functools import partial

import pandas as pd

from analysis.behaviour.ratings import by_rating, rated_trials, right_minus_wrong
from analysis.common.errors import Unsupported
from analysis.report.chapter import Chapter
from analysis.report.figures import behaviour as figures
from analysis.report.section import Result, Section

USUAL_COLUMN = "confidence"


def compute(chapter: Chapter) -> Result | None:
    if not (columns := _rating_columns(chapter)):
        return None
    line = chapter.line
    rated = {column: rated_trials(line, column) for column in columns}
    rated = {column: trials for column, trials in rated.items() if len(trials)}
    if not rated:
        raise Unsupported("No answer that is right or wrong has a rating.")
    table = pd.concat(
        by_rating(line, trials, chapter.by).assign(scale=column) for column, trials in rated.items()
    )
    insight = {column: right_minus_wrong(trials) for column, trials in rated.items()}
    return Result(
        facts={"insight": insight},
        tables={"ratings": table},
        figures={"ratings": partial(figures.ratings, line, rated)},
    )


def _rating_columns(chapter: Chapter) -> list[str]:
    names = [USUAL_COLUMN]
    if chapter.design:
        names = [each.rating.name for each in chapter.design.variants if each.rating]
    numeric = chapter.all_trials.select_dtypes("number")
    return [name for name in dict.fromkeys(names) if name in numeric]


SECTION = Section("data/ratings", "Ratings", "behaviour", compute)

"""The sections on who was counted, and on what they did."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.behaviour import metacognition, psychometric
from analysis.behaviour.conditions import VIEWING_TIME
from analysis.behaviour.direction_reports import (
    GUESSING_ERROR_DEG,
    errors_table,
    is_direction_report,
)
from analysis.behaviour.quality import FASTEST_DECISION_S, has_frames, timing_quality
from analysis.behaviour.ratings import RatedCells, by_rating, rated_trials
from analysis.behaviour.summaries import answers_of, by_level, cells_of, split_column, summarise
from analysis.behaviour.viewing_time import band_means, gain_per_doubling, viewing_times
from analysis.common.errors import Unsupported
from analysis.models.formulas.expressions import FormulaError
from analysis.report.chapter import Chapter
from analysis.report.figures import behaviour as figures
from analysis.report.figures import curves
from analysis.report.figures.points import Points
from analysis.report.section import Result, Section
from analysis.trials.timeline import MOST_BANDS, Timeline

MOST_SCHEDULE_TRIALS = 500
TRACK_COLUMNS = ["participant", "session", "staircase"]
MOST_DROPPED_SHARE = 0.01
NEGLIGIBLE_SHARE = 0.005
"""Leaving out under this share of the trials is noted, and is no caution about the answer."""


def _participants(chapter: Chapter) -> Result:
    """Who was counted, and what is irregular about their sessions."""
    census = chapter.census
    included = census.included
    longest_s = chapter.settings.choice.first.longest_rt_s
    missed = included[included["rt_s"].isna() & ~included["boosted"]]
    facts = {
        "census": census,
        "excluded": census.people[census.people["included"] == 0],
        "unfinished": _sessions_with(chapter.all_trials, "unfinished"),
        "overridden": _sessions_with(chapter.all_trials, "override"),
        "deadline_known": "deadline_s" in missed and missed["deadline_s"].notna().all(),
        "longest_s": longest_s,
        "had_practice": any(file.dropped["practice"] for file in chapter.files),
        "timed_from": _segments_that_start_the_rt(chapter),
        "negligible_share": NEGLIGIBLE_SHARE,
        "n_too_long": int((included["rt_s"] > longest_s).sum()),
    }
    files = pd.DataFrame(
        {
            "file": file.name,
            "n_rows": file.n_rows,
            "n_dropped": file.dropped.total(),
            "sha256": file.sha256,
        }
        for file in chapter.files
    )
    return Result(facts, tables={"participants": census.people, "files": files})


def _segments_that_start_the_rt(chapter: Chapter) -> list[str]:
    variants = chapter.design.variants if chapter.design else ()
    segments = (pair for variant in variants for pair in variant.segments.items())
    return list(dict.fromkeys(name for name, segment in segments if segment.rt_from))


def _session_names(rows: pd.DataFrame) -> list[str]:
    pairs = rows[["participant", "session"]].drop_duplicates().itertuples(index=False)
    return [f"{participant} (session {session})" for participant, session in pairs]


def _sessions_with(trials: pd.DataFrame, flag: str) -> list[str]:
    return _session_names(trials[trials[flag].eq(True)]) if flag in trials else []


def _practice(chapter: Chapter) -> Result | None:
    """Who went on to the trials without having met the practice's criterion."""
    if not chapter.condition.unmet_practice:
        return None
    table = pd.DataFrame(
        {
            "participant": participant,
            "session": session,
            "part": unmet.part,
            "n_trials": unmet.n_trials,
            "n_correct": sum(unmet.latest),
            "n_last": len(unmet.latest),
            "criterion": unmet.until.accuracy,
        }
        for participant, session, unmet in chapter.condition.unmet_practice
    )
    return Result(tables={"practice": table})


class Schedule(NamedTuple):
    """The longest session, or its start."""

    participant: str
    n_trials: int
    timeline: Timeline


def _behaviour(chapter: Chapter) -> Result:
    """Accuracy and RT by difficulty, split by the design's factors and by `--by`."""
    timeline = chapter.timeline.on_levels()
    cells = cells_of(timeline, chapter.by)
    choices = choice_measures(chapter)
    answers = answers_of(timeline, with_sides="share_right" in choices)
    table = by_level(timeline, cells, answers, intervals=True)
    own_levels = timeline is not chapter.timeline
    if own_levels and "level" not in table:
        levels = pd.Series(timeline.own_level.astype(int)).groupby(timeline.coherence).first()
        table.insert(0, "level", table["coherence"].map(levels))

    banded = timeline.band.max() < timeline.level.max()
    measures = [*choices, "mean_rt_s"]
    functions = chapter.once(_thresholds) if psychometric.share_their_levels(timeline) else None
    drawings = {
        "by_coherence": partial(figures.by_difficulty, timeline, cells, measures, functions)
    }
    if schedule := _schedule(chapter.timeline):
        drawings["design"] = partial(figures.schedule, schedule.timeline)
    facts = {
        "timeline": timeline,
        "choices": choices,
        "own_levels": own_levels,
        "n_off_levels": len(chapter.timeline) - len(timeline),
        "overall": summarise(answers, [np.zeros(len(timeline))]).iloc[0],
        "by_level": by_level(timeline, {}, answers, intervals=False).dropna(subset="mean_rt_s"),
        "by_column": means_by_column(chapter),
        "answers_waited": "answer_waited" in timeline.table
        and timeline.table["answer_waited"].eq(1).all(),
        "banded": banded,
        "shown": by_level(timeline, cells, answers, intervals=True, banded=True)
        if banded
        else table,
        "n_cells": len(set(zip(*cells.values(), strict=True))),
        "most_lines": curves.MOST_LINES,
        "schedule": schedule,
        "has_functions": functions is not None,
        "tolerance_deg": _tolerance_deg(chapter),
    }
    return Result(facts, {"by_coherence": table}, drawings)


def means_by_column(chapter: Chapter) -> dict[str, pd.DataFrame]:
    """For each column that splits the behaviour, the means at its levels."""
    timeline = chapter.timeline.on_levels()
    choices = choice_measures(chapter)
    answers = answers_of(timeline, with_sides="share_right" in choices)
    return {
        name: summarise(answers, [values]).dropna(subset=choices)
        for name, values in cells_of(timeline, chapter.by).items()
    }


def choice_measures(chapter: Chapter) -> list[str]:
    if not chapter.timeline.has_correct:
        return ["share_right"]
    return ["accuracy", "share_right"] if _asks_about_bias(chapter) else ["accuracy"]


def _tolerance_deg(chapter: Chapter) -> float | None:
    """How near a reported direction had to be in order to count as correct."""
    dial = chapter.design.answers.dial if chapter.design else None
    return dial.tolerance_deg if dial else None


def _thresholds(chapter: Chapter) -> pd.DataFrame | None:
    """From all trials, a staircase's too."""
    with suppress(Unsupported):
        timeline = chapter.timeline
        return psychometric.thresholds_table(timeline, cells_of(timeline, chapter.by))
    return None


def _asks_about_bias(chapter: Chapter) -> bool:
    """A model's start stands for a choice bias, so the choices behind it are shown."""
    try:
        models = chapter.settings.choice.for_data(chapter.timeline, chapter.design)
    except FormulaError:
        return False  # the section that fits the model explains it
    return bool(chapter.timeline.response.any()) and any(model.needs_responses for model in models)


def _schedule(timeline: Timeline) -> Schedule | None:
    if not timeline.ordered or len(timeline.levels) < 2:
        return None
    rows = timeline.session == np.bincount(timeline.session).argmax()
    shown = timeline.of_rows(rows & (np.cumsum(rows) <= MOST_SCHEDULE_TRIALS))
    return Schedule(shown.names[0], int(rows.sum()), shown)


def _psychometric(chapter: Chapter) -> Result | None:
    if (table := chapter.once(_thresholds)) is None:
        return None
    splits = list(cells_of(chapter.timeline, chapter.by))
    facts = {
        "medians": psychometric.median_thresholds(table, list(map(split_column, splits))),
        "splits": splits,
        "criterion": psychometric.Weibull.of(chapter.timeline).criterion,
        "n_fitted": table["participant"].nunique(),
        "min_answers": psychometric.MIN_ANSWERS,
    }
    return Result(facts, {"psychometric": table})


def _viewing_time(chapter: Chapter) -> Result | None:
    if chapter.census.included.empty:
        return None
    timeline = chapter.timeline.on_levels()
    times_s = viewing_times(timeline)
    if times_s.nunique() < 2 or is_direction_report(timeline):
        return None
    others = cells_of(timeline, [name for name in chapter.by if name != VIEWING_TIME])
    gain, n_people = gain_per_doubling(timeline, times_s, others)
    timed = timeline.of_rows(np.isin(np.arange(len(timeline)), times_s.index))
    times = {VIEWING_TIME: band_means(times_s).reset_index(drop=True)}
    answers = answers_of(timed)[["accuracy"]]
    points = Points.of(timeline, {}).by_viewing_time(times_s)
    facts = {
        "gain": gain,
        "n_people": n_people,
        "n_participants": len(timed.names),
        "overall": summarise(answers, list(times.values())),
        "alike": (["difficulty"] if len(timeline.levels) > 1 else []) + list(others),
        "banded": times_s.nunique() > MOST_BANDS,
        "shows_participants": curves.shows_participants(points),
    }
    return Result(
        facts,
        tables={"viewing_time": by_level(timed, times, answers, intervals=True)},
        figures={"viewing_time": partial(figures.means, points, ["accuracy"])},
    )


def _direction_errors(chapter: Chapter) -> Result | None:
    if chapter.census.included.empty or not is_direction_report(chapter.timeline):
        return None
    timeline = chapter.timeline.on_levels()
    points = Points.of(timeline, cells_of(timeline, chapter.by))
    banded = len(timeline.levels) > MOST_BANDS
    facts = {
        "difficulty": timeline.difficulty,
        "by_level": errors_table(timeline, [], banded),
        "shown": errors_table(timeline, chapter.by, banded),
        "guessing_deg": GUESSING_ERROR_DEG,
        "shows_participants": curves.shows_participants(points),
    }
    return Result(
        facts,
        tables={"direction_errors": errors_table(timeline, chapter.by)},
        figures={"direction_errors": partial(figures.direction_errors, points)},
    )


def _fast_answers(chapter: Chapter) -> Result | None:
    if chapter.census.included.empty or chapter.fast_answers.empty:
        return None
    table = chapter.fast_answers
    facts = {"fastest_ms": 1000 * FASTEST_DECISION_S, "with_many": table[table["many"] == 1]}
    return Result(facts, {"fast_answers": table})


def _ratings(chapter: Chapter) -> Result | None:
    if not (columns := _rating_columns(chapter)):
        return None
    timeline = chapter.timeline
    rated = {column: rated_trials(timeline, column) for column in columns}
    rated = {column: trials for column, trials in rated.items() if len(trials)}
    if not rated:
        raise Unsupported("No answer that is right or wrong has a rating.")
    sliders = [name for name, trials in rated.items() if trials["rating"].nunique() > MOST_BANDS]
    cells = {name: RatedCells.of(timeline, trials, chapter.by) for name, trials in rated.items()}
    found = {
        name: metacognition.metacognition_of(timeline, own, chapter.by)
        for name, own in cells.items()
    }
    facts = {
        "found": found,
        "limits": metacognition,
        "insight": {name: own.gap for name, own in cells.items()},
        "n_compared": {name: own.n_compared for name, own in cells.items()},
        "conditions": {name: list(own.conditions) for name, own in cells.items()},
        "n_participants": len(timeline.names),
        "sliders": sliders,
        "shown": _ratings_table(chapter, rated, banded=True),
    }
    tables = {
        "ratings": _ratings_table(chapter, rated, banded=False),
        "metacognition": _of_all_scales({name: own.table for name, own in found.items()}),
        "metacognition_cells": _of_all_scales({name: own.cells for name, own in found.items()}),
        "type2_roc": _of_all_scales({name: own.roc for name, own in found.items()}),
    }
    return Result(facts, tables, {"ratings": partial(figures.ratings, timeline, rated, found)})


def _of_all_scales(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(table.assign(scale=name) for name, table in tables.items())


def _ratings_table(chapter: Chapter, rated: dict[str, pd.DataFrame], banded: bool) -> pd.DataFrame:
    return _of_all_scales(
        {name: by_rating(chapter.timeline, own, chapter.by, banded) for name, own in rated.items()}
    )


def _rating_columns(chapter: Chapter) -> list[str]:
    names = [metacognition.USUAL_RATING]
    if chapter.design:
        names = [each.rating.name for each in chapter.design.variants if each.rating]
    numeric = chapter.all_trials.select_dtypes("number")
    return [name for name in dict.fromkeys(names) if name in numeric]


def _staircases(chapter: Chapter) -> Result | None:
    """Each staircase's track, and whether it settled."""
    trials = chapter.all_trials
    if "staircase" not in trials or "settled" not in trials or trials["staircase"].isna().all():
        return None
    # A staircase's last row has the verdict. One that was cut short has none, and did not settle.
    steps = trials.assign(settled=trials["settled"].eq(1)).dropna(subset="staircase")
    by_track = steps.groupby(TRACK_COLUMNS, as_index=False, observed=True)
    table = by_track.agg(
        n_trials=("coherence", "size"),
        accuracy=("correct", "mean"),
        last_coherence=("coherence", "last"),
        settled=("settled", "any"),
    )
    tracks = [
        (track["coherence"].to_numpy(), bool(track["settled"].any())) for _, track in by_track
    ]
    unsettled = table[~table["settled"]]
    return Result(
        facts={
            "unsettled": unsettled,
            "sessions": _session_names(unsettled),
            "most_tracks": figures.MOST_TRACKS,
        },
        tables={"staircases": table.astype({"settled": int})},
        figures={"staircases": partial(figures.staircases, tracks)},
    )


def _timing(chapter: Chapter) -> Result | None:
    if not has_frames(chapter.all_trials):
        return None
    table = timing_quality(chapter.all_trials)
    poor = _session_names(table[table["share_dropped"] > MOST_DROPPED_SHARE])
    return Result({"poor": poor, "most_dropped": MOST_DROPPED_SHARE}, {"timing": table})


PARTICIPANTS = Section("data/participants", "Participants", "", _participants)
PRACTICE = Section("data/practice", "Practice", "", _practice)
BEHAVIOUR = Section("data/behaviour", "Accuracy and response time", "behaviour", _behaviour)
PSYCHOMETRIC = Section("data/psychometric", "Psychometric curves", "behaviour", _psychometric)
VIEWING = Section("data/viewing_time", "Viewing time", "behaviour", _viewing_time)
DIRECTIONS = Section("data/direction_errors", "Reported directions", "behaviour", _direction_errors)
FAST_ANSWERS = Section("data/fast_answers", "Very fast answers", "", _fast_answers)
RATINGS = Section("data/ratings", "Ratings", "behaviour", _ratings)
STAIRCASES = Section("data/staircases", "Staircases", "", _staircases)
TIMING = Section("data/timing", "Timing quality", "behaviour", _timing, folded=True)

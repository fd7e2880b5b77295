"""Dropped frames, breaks and overridden checks."""

from analysis.behaviour.timing import has_frames, timing_quality
from analysis.report.chapter import Chapter
from analysis.report.section import Result, Section
from analysis.report.sections.data.participants import session_names

MOST_DROPPED = 0.01


def compute(chapter: Chapter) -> Result | None:
    if not has_frames(chapter.all_trials):
        return None
    table = timing_quality(chapter.all_trials)
    poor = session_names(table[table["share_dropped"] > MOST_DROPPED])
    return Result({"poor": poor, "most_dropped": MOST_DROPPED}, {"timing": table})


SECTION = Section("data/timing", "Timing quality", "behaviour", compute, folded=True)

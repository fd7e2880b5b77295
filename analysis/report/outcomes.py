"""Run the sections, and gather what they give as tables and files."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import pandas as pd

from analysis.common.errors import Unsupported
from analysis.common.output import Content
from analysis.report.chapter import Chapter
from analysis.report.drawing import drawn
from analysis.report.section import Result, Section


@dataclass(frozen=True)
class Subject:
    """What a section is about: one condition, or the comparison of all."""

    name: str
    prefix: str
    """Starts the names of its files, where the report has several conditions."""
    simulated: bool
    given: Chapter | list[Chapter]


@dataclass(frozen=True)
class Outcome:
    """A section's result for one subject, or the reason why there is none."""

    section: Section
    subject: Subject
    result: Result = field(default_factory=Result)
    reason: str = ""
    figures: dict[str, Future[dict[str, bytes]]] = field(default_factory=dict)

    def svg(self, figure: str) -> bytes:
        files = self.figures[figure].result()
        return next(content for name, content in files.items() if name.endswith(".svg"))

    def files(self) -> Iterator[tuple[str, Content]]:
        for name, content in self.result.files.items():
            path = PurePosixPath(name)
            yield str(path.with_name(self.subject.prefix + path.name)), content
        for figure in self.figures.values():
            yield from figure.result().items()


def run_section(section: Section, subject: Subject, artist: Executor) -> Outcome | None:
    """Compute a section now, and leave its figures to the artist."""
    try:
        result = section.compute(subject.given)
    except Unsupported as reason:
        return Outcome(section, subject, reason=str(reason))
    if result is None:
        return None
    figures = {
        name: artist.submit(
            drawn, draw, f"figures/{subject.prefix}{name}", subject.name, subject.simulated
        )
        for name, draw in result.figures.items()
    }
    return Outcome(section, subject, result, figures=figures)


def joined_tables(outcomes: Sequence[Outcome]) -> dict[str, pd.DataFrame]:
    """Each table once, with a `condition` and a `simulated` column."""
    parts: dict[str, list[pd.DataFrame]] = {}
    for outcome in outcomes:
        for name, table in outcome.result.tables.items():
            labelled = table.assign(simulated=int(outcome.subject.simulated))
            if "condition" not in labelled:
                labelled.insert(0, "condition", outcome.subject.name)
            parts.setdefault(name, []).append(labelled)
    return {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}

"""Assemble a report, condition by condition."""

import warnings
from collections import Counter
from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import jinja2
import pandas as pd

from analysis.common.output import csv_bytes, prepare_folder, write_results
from analysis.common.progress import track
from analysis.reading.dataset import Dataset
from analysis.report.chapter import Chapter, count, slug
from analysis.report.sections import adaptation, paper, posterior
from analysis.report.sections import data as data_section
from analysis.report.sections import fits as model_section
from analysis.report.sections import ramps as paper_section
from analysis.report.settings import ReportSettings
from analysis.trials.exclusions import included_trials, participants_table
from rdm_task.common.errors import UserError
from rdm_task.data.sidecar import software

MAX_CONDITIONS = 50
_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "nutpie", "arviz", "matplotlib")

Step = Callable[[Chapter], None]


@dataclass(frozen=True)
class Report:
    path: Path
    tables: dict[str, pd.DataFrame]
    """By file name, without `.csv`."""
    conclusions: dict[str, list[str]]
    """By condition."""


def write_report(data: Dataset, out: str | Path, settings: ReportSettings | None = None) -> Report:
    """Write `report.html`, `tables/` and `figures/` for data from `read_data`."""
    folder, settings = Path(out), settings or ReportSettings()
    conditions = data.trials.groupby("condition")
    if len(conditions) > MAX_CONDITIONS:
        raise UserError(
            f"The data has {len(conditions)} conditions, and a report takes {MAX_CONDITIONS}. If "
            "that column does not name designs, add --column condition=none."
        )
    prepare_folder(folder)
    chapters = []
    for number, (name, trials) in enumerate(conditions, 1):
        people = participants_table(trials, settings.min_accuracy)
        included = included_trials(trials, settings.min_accuracy)
        prefix = f"{number}-{slug(name)}-" if len(conditions) > 1 else ""
        chapters.append(chapter := Chapter(name, prefix, settings, trials, included))
        chapter.part("The data")
        data_section.participants(chapter, people, data)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # an ID in another script
            for step in track(_steps(chapter), f"Analysing {slug(name)}"):
                step(chapter)

    tables = _joined_tables(chapters)
    files = {name: content for chapter in chapters for name, content in chapter.files.items()}
    files |= {f"tables/{name}.csv": csv_bytes(table) for name, table in tables.items()}
    files["report.html"] = _page(chapters, data, settings, tables).encode()
    write_results(folder, "report", files)
    conclusions = {
        chapter.condition: chapter.findings.get("conclusion", []) for chapter in chapters
    }
    return Report(folder / "report.html", tables, conclusions)


def _steps(chapter: Chapter) -> list[Step]:
    had_boosts = chapter.all_trials.reindex(columns=["boosted", "boosts_held"]).any(axis=None)
    parts: dict[str, list[tuple[str, Step]]] = {
        "": [("behaviour", data_section.behaviour)],
        "Replication of the paper's method": [
            ("behaviour", paper_section.ramps),
            *([("behaviour", paper_section.boosts)] if had_boosts else []),
            ("paper", paper.observer_models),
        ],
        "Our own analysis": [
            ("adaptation", adaptation.adaptation),
            ("fits", model_section.fits),
            ("posterior", posterior.posterior),
        ],
    }
    steps: list[Step] = []
    for title, members in parts.items():
        wanted = [step for section, step in members if section in chapter.settings.only]
        if title and wanted:
            steps.append(partial(Chapter.part, title=title))
        steps += wanted
    return steps


def _joined_tables(chapters: list[Chapter]) -> dict[str, pd.DataFrame]:
    parts: dict[str, list[pd.DataFrame]] = {}
    for chapter in chapters:
        for name, table in chapter.tables.items():
            labelled = table.assign(simulated=int(chapter.simulated))
            labelled.insert(0, "condition", chapter.condition)
            parts.setdefault(name, []).append(labelled)
    return {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}


def _page(
    chapters: list[Chapter], data: Dataset, settings: ReportSettings, tables: Container[str]
) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("analysis.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("report.html").render(
        chapters=chapters,
        data=data,
        tables=tables,
        count=count,
        dropped=sum((file.dropped for file in data.files), Counter()),
        mappings=Counter(tuple(file.columns.items()) for file in data.files),
        rehearsals=data.trials["rehearsal"].any(),
        settings=settings,
        model=settings.declared_models[0],
        software=software(*_LIBRARIES),
    )

"""One condition's part of the report, as plain blocks that a template lays out."""

import base64
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd
from matplotlib.figure import Figure

from analysis.common.errors import Unsupported
from analysis.common.output import figure_files, label_simulated
from analysis.report.settings import ReportSettings

Topic = Literal["conclusion", "replication", "data"]
Columns = Mapping[str, tuple[str, str]]
"""For each column to show: its heading, and a format specification, or `p` for a p value."""

MOST_ROWS = 60


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def listing(items: Any, most: int = 12) -> str:
    names = [str(item) for item in items]
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def slug(name: str) -> str:
    """A user's name for something, made safe for a file name."""
    return re.sub(r"[^\w-]+", "_", name).strip("_")[:40]


def _cell(value: Any, spec: str) -> str:
    if pd.isna(value):
        return "–"
    if spec == "p":
        return "< 0.001" if value < 0.001 else f"{value:.3f}"
    return format(value, spec).replace("-", "−") if spec else str(value)


@dataclass
class Chapter:
    condition: str
    prefix: str
    """Starts the names of this condition's files, where the report has several conditions."""
    settings: ReportSettings
    all_trials: pd.DataFrame
    included: pd.DataFrame
    blocks: list[dict[str, Any]] = field(default_factory=list)
    findings: dict[Topic, list[str]] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)

    @property
    def trials(self) -> pd.DataFrame:
        """Of the included participants."""
        if self.included.empty:
            raise Unsupported("Every participant was excluded.")
        return self.included

    @property
    def simulated(self) -> bool:
        return bool(self.all_trials["simulated"].any())

    @contextmanager
    def section(self, title: str, topic: Topic | None = None) -> Iterator[None]:
        """If the data cannot support a section, it says why, there and in the topic's findings."""
        self.blocks.append({"kind": "heading", "text": title})
        try:
            yield
        except Unsupported as reason:
            self.blocks.append({"kind": "notice", "text": f"Not available. {reason}"})
            if topic:
                self.find(topic, f"{title}{'' if title.endswith('?') else ':'} No result. {reason}")

    def part(self, title: str) -> None:
        self.blocks.append({"kind": "part", "text": title})

    def say(self, text: str) -> None:
        self.blocks.append({"kind": "text", "text": text})

    def caution(self, text: str, topic: Topic | None = None) -> None:
        self.blocks.append({"kind": "notice", "text": text})
        if topic:
            self.find(topic, text)

    def find(self, topic: Topic, text: str) -> None:
        self.findings.setdefault(topic, []).append(text)

    def state(self, topic: Topic, text: str) -> None:
        """Say it here, and among the findings at the top."""
        self.say(text)
        self.find(topic, text)

    def show(self, table: pd.DataFrame, columns: Columns, caption: str) -> None:
        shown = {name: columns[name] for name in columns if name in table}
        cells = [
            [_cell(value, spec) for value in table[name][:MOST_ROWS]]
            for name, (_, spec) in shown.items()
        ]
        if len(table) > MOST_ROWS:
            caption += f" The first {MOST_ROWS} of {len(table):,} rows; the CSV table has them all."
        self.blocks.append(
            {"kind": "table", "text": caption, "rows": list(zip(*cells, strict=True))}
            | {"columns": [(heading, bool(spec)) for heading, spec in shown.values()]}
        )

    def draw(self, name: str, figure: Figure, caption: str) -> None:
        stem = f"figures/{self.prefix}{name}"
        self.files |= figure_files(stem, label_simulated(figure) if self.simulated else figure)
        image = base64.b64encode(self.files[f"{stem}.svg"]).decode()
        self.blocks.append({"kind": "figure", "text": caption, "image": image})

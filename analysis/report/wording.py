"""Word a section: run its template, and keep what it offers to the rest of the page."""

import base64
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import jinja2
import pandas as pd
from markupsafe import Markup

from analysis.behaviour.statistics import p_value
from analysis.behaviour.summaries import split_column
from analysis.inference.wording import statistic_of
from analysis.report.figures.styles import label
from analysis.report.section import Outcome
from analysis.report.settings import ReportSettings
from rdm_task.common.words import abridged, counted, joined

MOST_ROWS = 60
_STATISTICS = re.compile(r"\(95% interval(?:[^()<>]|\([^()<>]*\))*\)")
_SVG_WIDTH = re.compile(rb'<svg [^>]*width="([\d.]+)pt"')

Caller = Callable[[], Markup]
"""Gives the text between a template's `call` and `endcall`."""
Columns = Sequence[tuple[str | tuple[str, str], str, str]]
"""For each column to show: its name, its heading, and a format for `number`. Two names are the
ends of an interval."""


def number(value: Any, spec: str = "g") -> str:
    """With a true minus sign, and none before a value that rounds to zero. `p` is a p value."""
    if pd.isna(value):
        return "–"
    if isinstance(value, str) or not spec:
        return f"{value:g}" if isinstance(value, float) else str(value)
    if spec == "p":
        return "< 0.001" if value < 0.001 else f"{value:.3f}"
    text = format(int(value) if spec.endswith("d") else value, spec)
    if not any(digit in text for digit in "123456789i"):
        text = text.lstrip("-+")
    return text.replace("-", "−")


def each_with(nouns: Iterable[str], article: str) -> list[str]:
    """`a` becomes `an` before a vowel."""
    return [
        f"an {noun}" if article == "a" and noun[0] in "aeiou" else f"{article} {noun}"
        for noun in nouns
    ]


def split_columns(names: Iterable[str]) -> list[tuple[str, str, str]]:
    """A table's first `Columns`, for the data's columns that split it."""
    return [(split_column(name), name, "") for name in names]


def with_quiet_statistics(text: Markup) -> Markup:
    """Each bracket of statistics is set lighter, so that the sentence around it reads as one."""
    return Markup(_STATISTICS.sub(r'<span class="statistics">\g<0></span>', str(text)))


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("analysis.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": number,
        "listing": abridged,
        "joined": joined,
        "quoted": "“{}”".format,
        "each_with": each_with,
        "p_value": p_value,
        "label": label,
        "uncapitalised": lambda text: text[:1].lower() + text[1:],
        "with_quiet_statistics": with_quiet_statistics,
        "counted": lambda count, noun: counted(int(count), noun),
    }
    environment.globals |= {"split_columns": split_columns, "statistic_of": statistic_of}
    return environment


@dataclass
class Passage:
    """A worded section. The methods that take a `caller` are what its template can call."""

    outcome: Outcome
    whose: str
    """The condition's name for captions; empty where the report has only one."""
    body: Markup = field(default_factory=Markup)
    answers: list[Markup] = field(default_factory=list)
    answer_figure: str = ""
    own_count: list[Markup] = field(default_factory=list)
    besides: dict[str, Markup] = field(default_factory=dict)
    """By their headings."""
    findings: list[Markup] = field(default_factory=list)
    cautions: list[Markup] = field(default_factory=list)
    methods_text: list[Markup] = field(default_factory=list)
    terms: dict[str, Markup] = field(default_factory=dict)
    """The names that it brings in, with their meanings."""
    captions: dict[str, Markup] = field(default_factory=dict)
    """Of the figures that it shows."""

    @classmethod
    def of(cls, outcome: Outcome, settings: ReportSettings, whose: str) -> "Passage":
        if outcome.reason:
            return cls(outcome, whose, _blocks().notice(f"Not available. {outcome.reason}"))
        if not outcome.error:
            try:
                return cls(outcome, whose)._worded(settings)
            except Exception as error:
                outcome.error = error
        return cls(outcome, whose, _blocks().missing("section"))

    def _worded(self, settings: ReportSettings) -> "Passage":
        given = self.outcome.subject.given
        calls = (
            *("answer", "counted", "beside", "finding", "caution"),
            *("note", "methods", "term", "figure", "table", "details"),
        )
        variables = {
            "chapters" if isinstance(given, list) else "chapter": given,
            "settings": settings,
            "tables": self.outcome.result.tables,
            **{name: getattr(self, name) for name in calls},
        }
        template = templates().get_template(f"{self.outcome.section.template}.html")
        self.body = Markup(template.render(variables | dict(self.outcome.result.facts)))
        return self

    def answer(self, caller: Caller, figure: str = "") -> Markup:
        """Offer the answer that opens the report, and the figure to go with it."""
        self.answers.append(caller())
        self.answer_figure = self.answer_figure or figure
        return _blocks().statement(self.answers[-1])

    def counted(self, caller: Caller) -> Markup:
        """The answer's own n, which goes wherever the answer does."""
        self.own_count.append(caller())
        return _blocks().paragraph(self.own_count[-1])

    def beside(self, heading: str, caller: Caller) -> Markup:
        """What a reader needs in order to weigh the answer, if it opens the report."""
        self.besides[heading] = caller()
        return _blocks().headed(heading, self.besides[heading])

    def finding(self, caller: Caller) -> Markup:
        self.findings.append(caller())
        return _blocks().statement(self.findings[-1])

    def caution(self, caller: Caller) -> Markup:
        """Something that weakens a result, and so stands on the first screen too."""
        self.cautions.append(caller())
        return _blocks().notice(self.cautions[-1])

    def note(self, caller: Caller) -> Markup:
        return _blocks().notice(caller())

    def methods(self, caller: Caller) -> str:
        self.methods_text.append(caller())
        return ""

    def term(self, name: str, caller: Caller) -> str:
        """Explain a name, wherever on the page it first stands."""
        self.terms[name] = caller()
        return ""

    def details(self, summary: str, caller: Caller) -> Markup:
        return _blocks().details(summary, caller())

    def figure(self, name: str, caller: Caller) -> Markup:
        drawing = self.outcome.drawings().get(name)
        if drawing is None:
            return _blocks().missing("figure")
        self.captions[name] = caller()
        if drawing.has_cut_intervals:
            self.captions[name] += " An arrowhead marks an interval that goes on past it."
        return _blocks().figure(_Image.of(drawing.svg), self.whose, self.captions[name])

    def opening_figure(self) -> Markup:
        """The answer's figure for the first screen, where it must fit a phone without scrolling."""
        name = self.answer_figure
        if name not in self.captions:
            return Markup()
        image = _Image.of(self.outcome.drawings()[name].svg)
        try:
            narrow = _Image.of(self.outcome.svg_for_phone(name))
        except Exception as error:
            self.outcome.unsaved[f"{name} for small screens"] = error
            narrow = None
        return _blocks().figure(image, self.whose, self.captions[name], narrow)

    def table(self, table: pd.DataFrame, columns: Columns, caller: Caller) -> Markup:
        shown = [each for each in columns if _has_column(table, each[0])]
        cells = [_cells(table.iloc[:MOST_ROWS], name, spec) for name, _, spec in shown]
        headings = [(heading, bool(spec)) for _, heading, spec in shown]
        rows = list(zip(*cells, strict=True))
        return _blocks().table(headings, rows, len(table), self.whose, caller())


class _Image(NamedTuple):
    base64: str
    width_pt: str

    @classmethod
    def of(cls, svg: bytes) -> "_Image":
        return cls(base64.b64encode(svg).decode(), _SVG_WIDTH.findall(svg)[0].decode())


def _has_column(table: pd.DataFrame, column: str | tuple[str, str]) -> bool:
    """One in which no row has a value is left out."""
    name = column[0] if isinstance(column, tuple) else column
    return name in table and bool(table[name].notna().any())


def _cells(table: pd.DataFrame, column: str | tuple[str, str], spec: str) -> list[str]:
    if not isinstance(column, tuple):
        return [number(value, spec) for value in table[column]]
    return [
        number(low) if pd.isna(low) else f"{number(low, spec)} to {number(high, spec)}"
        for low, high in table[list(column)].to_numpy()
    ]


def _blocks() -> Any:
    return templates().get_template("blocks.html").module

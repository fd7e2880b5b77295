"""A section of the report computes a result. Its template puts that result into words."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from analysis.common.output import Content


@dataclass(frozen=True)
class Result:
    facts: Mapping[str, Any] = field(default_factory=dict)
    """The template's variables."""
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Written to tables/NAME.csv."""
    figures: Mapping[str, Callable[[], Figure]] = field(default_factory=dict)
    """Drawn while later sections are computed, and written to figures/."""
    files: Mapping[str, Content] = field(default_factory=dict)


@dataclass(frozen=True)
class Section:
    template: str
    """In templates/, without `.html`."""
    title: str
    option: str
    """Its name for `--only`; empty for a section that every report has."""
    compute: Callable[[Any], Result | None]
    """Takes a `Chapter` or, if it spans conditions, all of them. It gives None where the section
    does not apply, and raises `Unsupported` where it applies but the data cannot support it."""
    folded: bool = False
    """Whether it is closed until the reader opens it."""

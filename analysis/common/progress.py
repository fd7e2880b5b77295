"""Progress bars, shown only where someone is watching."""

from collections.abc import Iterable
from typing import TypeVar

import rich.progress
from rich.console import Console

Item = TypeVar("Item")


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        return items
    return rich.progress.track(items, description, total, console=console, transient=True)

"""The arguments shared by every command that reads data."""

import functools
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from rdm_task.common.errors import UserError

if TYPE_CHECKING:
    from analysis.reading.dataset import Dataset

Read = Callable[..., "Dataset"]
"""Reads the data that the command line names. It takes `read_data`'s `for_export`."""


def _option(help: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel="Reading other labs' files")


def _reader(
    data: Annotated[list[Path], Argument(help="Files, or folders of them.")],
    include_rehearsals: Annotated[
        bool, Option("--include-rehearsals", help="Read rehearsals too.")
    ] = False,
    column: Annotated[
        list[str] | None, _option("A column's role, as in rt=latency.", metavar="ROLE=NAME")
    ] = None,
    keep: Annotated[
        list[str] | None, _option("Keep only such rows; 4..15 is a range.", metavar="NAME=VALUE")
    ] = None,
    missing: Annotated[
        list[str] | None, _option("A value that marks a time-out.", metavar="VALUE")
    ] = None,
    rt_unit: Annotated[str | None, _option("The unit of the RTs.", metavar="s|ms")] = None,
    right: Annotated[
        str | None, _option("The response that means rightward.", metavar="VALUE")
    ] = None,
    deadline: Annotated[
        float | None, _option("The deadline of the time-outs.", metavar="SECONDS")
    ] = None,
    unordered: Annotated[bool, _option("The order of the trials is lost.", "--unordered")] = False,
    mapping: Annotated[Path | None, _option("The same settings in a YAML file.")] = None,
) -> Read:
    from analysis.reading.dataset import read_data
    from analysis.reading.options import ReadOptions, load_read_options
    from rdm_task.common.validation import changed

    stored = load_read_options(mapping) if mapping else ReadOptions()
    kept: dict[str, list[str]] = {}
    for name, value in _pairs("--keep", keep):
        kept.setdefault(name, []).append(value)
    flags = {
        "rt_unit": rt_unit,
        "right": right,
        "deadline_s": deadline,
        "unordered": unordered or None,
    }
    lists = {"column": stored.column | dict(_pairs("--column", column)), "keep": stored.keep | kept}
    options = changed(stored, flags | lists | {"missing": [*stored.missing, *(missing or [])]})

    def read(for_export: bool = False) -> "Dataset":
        dataset = read_data(data, options, include_rehearsals, for_export)
        for path in dataset.skipped:
            print(f"Skipped {path}: not a table of trials.", file=sys.stderr)
        return dataset

    return read


def _pairs(flag: str, given: list[str] | None) -> list[tuple[str, str]]:
    if wrong := [text for text in given or [] if "=" not in text]:
        raise UserError(f"{flag} takes two names joined by '=', and '{wrong[0]}' has none.")
    return [
        (name.strip(), value.strip()) for name, _, value in (t.partition("=") for t in given or [])
    ]


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the shared arguments in place of its first one, which receives a `Read`."""
    shared = inspect.signature(_reader).parameters
    own = list(inspect.signature(command).parameters.values())[1:]

    @functools.wraps(command)
    def with_reader(**given: Any) -> None:
        command(_reader(**{name: given.pop(name) for name in shared}), **given)

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]
    vars(with_reader)["__signature__"] = inspect.Signature(parameters)
    with_reader.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_reader

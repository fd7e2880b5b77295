"""The arguments shared by every command that reads data."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from analysis.cli.sharing import shares_options
from rdm_task.common.errors import UserError

if TYPE_CHECKING:
    from analysis.reading.dataset import Dataset

Read = Callable[..., "Dataset"]
"""Reads the data that the command line names. It takes `read_data`'s `for_export`."""


def _option(help: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel="Reading other labs' files")


def _reader(
    data: Annotated[list[Path], Argument(help="Files, or folders of them.", metavar="DATA...")],
    include_rehearsals: Annotated[
        bool, Option("--include-rehearsals", help="Read rehearsals too.")
    ] = False,
    pool_designs: Annotated[
        bool, Option("--pool-designs", help="Pool different designs that ran under one name.")
    ] = False,
    column: Annotated[
        list[str] | None,
        _option("A column's role, as in rt=latency or participant=cohort+id.", metavar="ROLE=NAME"),
    ] = None,
    keep: Annotated[
        list[str] | None, _option("Keep only such rows; 4..15 is a range.", metavar="NAME=VALUE")
    ] = None,
    missing: Annotated[
        list[str] | None,
        _option("A value that marks a time-out; rt=999 forces a column.", metavar="[ROLE=]VALUE"),
    ] = None,
    rt_unit: Annotated[str | None, _option("The unit of the RTs.", metavar="s|ms")] = None,
    right: Annotated[
        str | None, _option("The response that means rightward.", metavar="VALUE")
    ] = None,
    deadline: Annotated[
        float | None, _option("The deadline of the time-outs.", metavar="SECONDS")
    ] = None,
    unordered: Annotated[bool, _option("The order of the trials is lost.", "--unordered")] = False,
    mapping: Annotated[
        Path | None, _option("The same settings in a YAML file.", metavar="FILE")
    ] = None,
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
        "pool_designs": pool_designs or None,
    }
    lists = {"column": stored.column | _named_columns(column), "keep": stored.keep | kept}
    options = changed(stored, flags | lists | {"missing": [*stored.missing, *(missing or [])]})

    def read(for_export: bool = False) -> "Dataset":
        dataset = read_data(data, options, include_rehearsals, for_export)
        _tell(dataset)
        return dataset

    return read


def _tell(dataset: "Dataset") -> None:
    """Whatever changes the meaning of the result is said here, as well as in the report."""
    for path in dataset.skipped:
        print(f"Skipped {path}: not a table of trials that can be read.", file=sys.stderr)
    notes = (note for condition in dataset.conditions.values() for note in condition.notes)
    for sentence in dict.fromkeys([*dataset.account.sentences(), *notes]):
        print(sentence)


def _named_columns(given: list[str] | None) -> dict[str, str]:
    named: dict[str, str] = {}
    for role, name in _pairs("--column", given):
        if named.setdefault(role.lower(), name) != name:
            raise UserError(
                f"--column names two columns for {role}. Give one, or join them, as in "
                f"--column {role}={named[role.lower()]}+{name}"
            )
    return named


def _pairs(flag: str, given: list[str] | None) -> list[tuple[str, str]]:
    if wrong := [text for text in given or [] if "=" not in text]:
        raise UserError(f"{flag} takes two names joined by '=', and '{wrong[0]}' has none.")
    return [
        (name.strip(), value.strip()) for name, _, value in (t.partition("=") for t in given or [])
    ]


reads_data = shares_options(_reader, "read")
"""Gives a command the shared arguments in place of `read`, which receives a `Read`."""

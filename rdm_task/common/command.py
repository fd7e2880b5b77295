"""What the two commands share: how they print, and how they fail."""

import io
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from rdm_task import __version__
from rdm_task.common.errors import UserError

CONDITION_HELP = "A condition file, or a bundled name such as experiment1, experiment2 or pilot."
ConditionName = Annotated[str, typer.Argument(help=CONDITION_HELP)]


def new_app(summary: str) -> typer.Typer:
    app = typer.Typer(
        help=summary, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )

    @app.callback(invoke_without_command=True)
    def _version(
        version: bool = typer.Option(False, "--version", help="Show the version."),
    ) -> None:
        if version:
            print(__version__)
            raise typer.Exit

    return app


def run_app(app: typer.Typer, arguments: Sequence[str] | None) -> None:
    """Run a command. What the user can put right ends in a message and a non-zero exit."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would otherwise write pipes and files in a code page, which has no γ.
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(arguments)
    except UserError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(
            f"{error.filename or 'A file'}: {error.strerror or error}. Check the path and the free "
            "space, and close the file in other programs."
        )

"""`rdm-analysis export`."""

from typing import Annotated

from typer import Option, Typer

import analysis
from analysis.cli.options import Out
from analysis.cli.read_options import Read, reads_data

commands = Typer()


@commands.command()
@reads_data
def export(read: Read, format: Annotated[str, Option(metavar="bids|hssm|xlsx")], out: Out) -> None:
    """Write the trials in a format that other tools want."""
    files = analysis.export_data(read(for_export=True), format.lower(), out)
    print(f"Wrote {files[0] if len(files) == 1 else out}")

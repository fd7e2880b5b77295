"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

SessionFile = Annotated[Path, Argument(metavar="SESSION.csv", help="A session's CSV.")]


DataFolder = Annotated[Path | None, Option(help="The data folder.", show_default="~/rdm-data")]


RigFile = Annotated[Path | None, Option(help="A rig file, or a name in PsychoPy's Monitor Center.")]

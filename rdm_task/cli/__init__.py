"""The `rdm-task` command. Each subcommand imports what it needs, so that --help is quick."""

from collections.abc import Sequence

from rdm_task.cli import designs, rig, sessions, study
from rdm_task.common.command import new_app, run_app

app = new_app(
    "Run and design random-dot-motion experiments.",
    sessions.commands,
    study.commands,
    designs.commands,
    rig.commands,
)


def main(arguments: Sequence[str] | None = None) -> None:
    run_app(app, arguments)

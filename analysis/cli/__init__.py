"""The `rdm-analysis` command. Each subcommand imports what it needs, so that --help is quick."""

import gc
import os
from collections.abc import Sequence

from analysis.cli.commands import commands
from rdm_task.common.command import new_app, run_app

app = new_app("Analyse random-dot-motion sessions, and plan new studies.", commands)


def main(arguments: Sequence[str] | None = None) -> None:
    gc.set_threshold(50_000)  # the default spends a tenth of a short run on collecting
    # Our matrices are small, so further threads would only spin, on cores that have other work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    run_app(app, arguments)

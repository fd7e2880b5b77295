"""The long waits, beside the last release in the same run, and each beside its target.

Run: python -m benchmarks.released [paper commands cued growth designs public density]

It takes about half an hour. `public` needs RDM_PUBLIC_DATA, and
`density` installs the peers, as benchmarks.peers does.
"""

import os
import subprocess
import sys
import tempfile
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from benchmarks.measuring import measure, python, timed_call
from benchmarks.peers import full_density, install_peers

RELEASE = "6722044"
ROOT = Path(__file__).parent.parent
PAPER = "experiment2"
"""Of the paper's two designs, this gives every section work to do."""
CUED = ("prior-cue", "speed-accuracy")
PEOPLE = 34
SEED = 4242
HALF_A_MINUTE_S = 30
GIGABYTE_MB = 1000


class Row(NamedTuple):
    work: str
    beside: object
    now: object
    figure: float
    most: float = float("inf")
    least: float = 0

    def __str__(self):
        target = f"at least {self.least:.4g}" if self.least else f"at most {self.most:.4g}"
        verdict = "met" if self.least <= self.figure <= self.most else "MISSED"
        cells = (self.work, self.beside, self.now, f"{self.figure:.3g}", target, verdict)
        return "| " + " | ".join(map(str, cells)) + " |"


def time_ratio(work, beside, now, most):
    return Row(work, beside, now, now.seconds / beside.seconds, most)


class Version:
    """One version's source, and the folder in which it works. It begins with nothing compiled."""

    def __init__(self, source, folder):
        self.folder = folder
        self.environment = os.environ | {
            "PYTHONPATH": str(source),
            "NUMBA_CACHE_DIR": str(folder / "compiled"),
        }
        folder.mkdir()
        subprocess.run([sys.executable, "-m", "compileall", "-q", source / "analysis"], check=True)

    def analyse(self, *arguments, environment=None):
        command = python("from analysis.cli import main; main()") + list(map(str, arguments))
        return measure(command, self.folder, environment or self.environment)

    def study(self, design, people=PEOPLE):
        """Simulated with a cache of its own, so that nothing is compiled for a first report."""
        data = self.folder / f"{Path(design).stem}-{people}"
        if not data.exists():
            apart = self.environment | {"NUMBA_CACHE_DIR": str(self.folder / "simulating")}
            options = ("--participants", people, "--seed", SEED, "--out", data)
            self.analyse("simulate", design, *options, environment=apart)
        return data

    def report(self, data, *options):
        return self.analyse("report", data, "--out", "out", *options)

    def compile_for(self, design):
        self.report(self.study(design, 2), "--only", "fits", "--min-accuracy", 0)

    def least_ess(self):
        """Of the last report's posteriors."""
        return round(pd.read_csv(self.folder / "out/tables/posterior.csv")["ess_bulk"].min())

    def posterior(self, data):
        return timed_call("sample_posterior(t)", data, self.folder, self.environment)


class Comparison:
    """Both versions read the same files, which the release simulated."""

    def __init__(self, folder):
        archive = ["git", "archive", "--prefix=source/", RELEASE]
        source = subprocess.check_output(archive, cwd=ROOT)
        subprocess.run(["tar", "x"], input=source, cwd=folder, check=True)
        self.old = Version(folder / "source", folder / "old")
        self.new = Version(ROOT, folder / "new")
        self.first_reports = self._both(self.old.study(PAPER))

    def _both(self, data):
        return self.old.report(data), self.new.report(data)

    @cached_property
    def papers_reports(self):
        return self._both(self.old.study(PAPER))

    def paper(self):
        yield time_ratio("the first report after installing", *self.first_reports, most=1 / 2)
        yield time_ratio("the paper's report", *self.papers_reports, most=1)

    def commands(self):
        """The other long waits. Each runs once at a small size first, so that it is compiled."""
        data = self.old.study(PAPER)
        for command, small, usual in (
            (f"simulate {PAPER} --out new{{0}} --participants {{0}}", 2, 340),
            (f"power {PAPER} --gamma 0.1 --participants {PEOPLE} --studies {{}}", 2, 60),
            (f"recover {data} --out recovered --studies {{}}", 1, 10),
            (f"export {data} --out exported --format {{}}", "hssm", "xlsx"),
        ):
            costs = []
            for version in (self.old, self.new):
                version.analyse(*command.format(small).split())
                costs.append(version.analyse(*command.format(usual).split()))
            yield time_ratio(f"`{command.split()[0]}`, {usual}", *costs, most=1)

    def cued(self):
        for version in (self.old, self.new):
            version.compile_for(CUED[0])
        for design in CUED:
            yield time_ratio(f"`{design}`", *self._both(self.old.study(design)), most=1 / 8)
            before, after = self.old.least_ess(), self.new.least_ess()
            yield Row(f"`{design}`, least ESS", before, after, after / before, least=1)

    def growth(self):
        """Beside this version's own time for the paper's study."""
        longer = self.new.folder / "longer.yaml"
        longer.write_text(f"extends: {PAPER}\nschedule: {{cycles: 201}}")
        larger = {"people": self.new.study(PAPER, 10 * PEOPLE), "trials": self.new.study(longer)}
        _, usual_report = self.papers_reports
        usual_posterior = self.new.posterior(self.old.study(PAPER))
        for what, data in larger.items():
            report = self.new.report(data)
            yield time_ratio(f"the report, ten times the {what}", usual_report, report, most=12)
            yield Row("its memory (MB)", "", report, report.megabytes, most=GIGABYTE_MB)
            posterior = self.new.posterior(data)
            yield time_ratio(f"the posterior, ten times the {what}", usual_posterior, posterior, 12)

    def designs(self):
        """Beside the release's time for the paper's report."""
        released, _ = self.papers_reports
        for design in ("four-choice", "motion-pulse", "reward-rate"):  # each has its own kernel
            self.new.compile_for(design)
        for path in sorted((ROOT / "conditions").glob("*.yaml")):
            if path.stem not in (PAPER, *CUED):
                report = self.new.report(self.new.study(path.stem))
                yield time_ratio(f"`{path.stem}`", released, report, most=2)

    def public(self):
        if "RDM_PUBLIC_DATA" in os.environ:
            data = Path(os.environ["RDM_PUBLIC_DATA"], "forstmann2008/trials.csv").resolve()
            columns = ("--column", "direction=S", "--column", "response=R")
            report = self.new.report(data, *columns)
            yield Row("Forstmann et al. (2008), in s", "", report, report.seconds, HALF_A_MINUTE_S)

    def density(self):
        """Beside hddm-wfpt."""
        install_peers()
        for work, ours, theirs, times_faster in full_density(self.new.folder):
            yield Row(f"{work}, times faster", theirs, ours, times_faster, least=20)


def main(names):
    parts = ("paper", "commands", "cued", "growth", "designs", "public", "density")
    if unknown := set(names) - set(parts):
        sys.exit(f"There is no part {min(unknown)}. Choose from {', '.join(parts)}.")
    with tempfile.TemporaryDirectory() as folder:
        comparison = Comparison(Path(folder))
        print("| work | beside | now | figure | target | |\n|---|---|---|---|---|---|")
        for name in names or parts:
            for row in getattr(comparison, name)():
                print(row, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

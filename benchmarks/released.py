"""The long waits, beside the last release in the same run.

Run: python -m benchmarks.released [COMMIT]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import measure, python, write_million

RELEASE = "cb1b549"
ROOT = Path(__file__).parent.parent

# The first call loads the libraries; the second is timed.
READING = """
import time, analysis
analysis.read_trials('warm-up'); began = time.perf_counter(); analysis.read_trials({!r})
print(time.perf_counter() - began)
"""


class Version:
    """One version's source, and the folder in which it works."""

    def __init__(self, source, folder):
        self.folder, self.environment = folder, os.environ | {"PYTHONPATH": str(source)}
        folder.mkdir()
        self.analyse("simulate experiment2 --participants 4 --out warm-up")
        self.analyse("report warm-up --out out --min-accuracy 0")  # compiles the kernels

    def analyse(self, arguments):
        command = python("from analysis.cli import main; main()") + arguments.split()
        return measure(command, self.folder, self.environment)

    def simulate(self, count):
        flags = f"--participants {count} --gamma 0.1 --seed 4242 --out data{count}"
        return self.analyse(f"simulate experiment2 {flags}")

    def read(self, path):
        return measure(python(READING.format(path)), self.folder, self.environment, own_clock=True)


def waits(version):
    """Each version simulates for itself. All else is on the same files: those of the release."""
    yield "`simulate`, 34 people", version.simulate(34)
    yield "`simulate`, 340 people", version.simulate(340)
    for count in (34, 340):
        yield f"`report`, {count} people", version.analyse(f"report ../old/data{count} --out out")
    export = "export ../old/data340 --format xlsx --out xlsx"
    yield "`export --format xlsx`, 340 people", version.analyse(export)
    yield "`read_trials()`, 340 sessions", version.read("../old/data340")
    million = version.folder.parent / "million.csv"
    if not million.exists():
        write_million(version.folder / "data34", million)
    yield "`read_trials()`, a million rows", version.read(str(million))


def main(commit=RELEASE):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        archive = subprocess.check_output(["git", "archive", "--prefix=source/", commit], cwd=ROOT)
        subprocess.run(["tar", "x"], input=archive, cwd=folder, check=True)
        subprocess.run([sys.executable, "-m", "compileall", "-q", folder / "source"], check=True)
        old, new = Version(folder / "source", folder / "old"), Version(ROOT, folder / "new")
        print(f"| work | {commit} | now | share of the time |\n|---|---|---|---|")
        for (work, before), (_, after) in zip(waits(old), waits(new), strict=True):
            share = after.seconds / before.seconds
            print(f"| {work} | {before} | {after} | {share:.2f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

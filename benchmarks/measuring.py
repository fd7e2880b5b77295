"""The time and peak memory of a command, and the inputs that several benchmarks share."""

import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.support.desktop import rows_of

LOOK_EVERY_S = 0.25


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        if self.seconds < 0.1:
            return f"{1000 * self.seconds:.2g} ms, {self.megabytes:.0f} MB"
        return f"{self.seconds:.3g} s, {self.megabytes:.0f} MB"


class Refused(Exception):
    """The command ended with a message, as when an analysis needs a group."""


def python(script):
    return [sys.executable, "-c", script]


def measure(command, folder, environment=None, own_clock=False):
    """With `own_clock`, the seconds are the last thing that the command prints."""
    with tempfile.TemporaryFile() as said:
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=said, stderr=said)
        status, peak_bytes = _wait_and_watch(process.pid)
        seconds, process.returncode = time.perf_counter() - began, status
        said.seek(0)
        text = said.read().decode()
    if status:
        assert "Traceback" not in text or "Unsupported" in text, text
        raise Refused(text)
    return Cost(float(text.split()[-1]) if own_clock else seconds, peak_bytes / 2**20)


def _wait_and_watch(pid):
    """The exit status, and the most memory that the process and its workers held together."""
    together, next_look = 0, time.perf_counter() + LOOK_EVERY_S
    while True:
        ended, status, usage = os.wait4(pid, os.WNOHANG)
        if ended:
            return status, max(together, 1024 * usage.ru_maxrss)
        if time.perf_counter() > next_look:
            together = max(together, _family_bytes(pid))
            next_look += LOOK_EVERY_S
        time.sleep(0.005)


def _family_bytes(pid):
    """Pages that several of the processes share count once."""
    try:
        parent = psutil.Process(pid)
        workers = parent.children(recursive=True)
        return sum(each.memory_full_info().pss for each in [parent, *workers]) if workers else 0
    except psutil.Error:  # one ended as we looked
        return 0


def write_million(sessions: Path, file: Path):
    """One table of a million trials: the sessions again and again, as other people. Each gets RTs
    and seeds of their own, or they would be known as copies."""
    rows = [row for path in sorted(sessions.glob("*.csv")) for row in rows_of(path)]
    rng = random.Random(0)
    with file.open("w") as opened:
        writer = csv.DictWriter(opened, rows[0])
        writer.writeheader()
        for copy in range(-(-1_000_000 // len(rows))):
            for row in rows:
                own = {"participant": f"{row['participant']}-{copy}", "seed": rng.getrandbits(32)}
                own["rt_s"] = row["rt_s"] and f"{float(row['rt_s']) + rng.uniform(0, 0.1):.6f}"
                writer.writerow(row | own)

"""Compile the posterior's sampler on another core, while a first report does all else.

The sampler is half of all that has to be compiled, and a process compiles one thing at a time. So a
second process samples a prior, which leaves the compiled code where it is kept.
"""

import gc
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numba
import numpy as np
import pandas as pd

from analysis.common.progress import track
from analysis.inference.posterior.moves import sweep
from analysis.inference.posterior.multilevel import Multilevel
from analysis.inference.posterior.sampler import Sampler
from analysis.inference.posterior.state import Data
from analysis.inference.problem import Problem
from analysis.models.compiled_likelihood import signature_for
from analysis.models.model import MODELS
from analysis.trials.timeline import Timeline

_compilers: list[subprocess.Popen] = []


@contextmanager
def compiling_sampler() -> Iterator[None]:
    """If the other process fails, or is not waited for, nothing is lost but its time."""
    if (os.cpu_count() or 1) < 2 or not _awaits_compiling(sweep):
        yield
        return
    compiler = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _compilers.append(compiler)
    try:
        yield
    finally:
        _compilers.remove(compiler)
        compiler.kill()
        compiler.wait()


def wait_for_sampler() -> None:
    for compiler in _compilers:
        for _ in track([compiler], "Compiling the sampler, which is done only once"):
            compiler.wait()


def _awaits_compiling(function: Any) -> bool:
    """Whether no process has compiled it yet. It is False where nothing can be kept, since another
    process could then be of no help."""
    folder = function.stats.cache_path
    if function.signatures or folder is None:
        return False
    return not any(Path(folder).glob(f"*.{function.__name__}-*.nbc"))


def _sample_a_prior() -> None:
    """With a likelihood that adds nothing, since the real one takes seconds to compile."""
    count = 40
    columns = {"participant": np.arange(count) % 2, "correct": np.arange(count) % 3 > 0}
    trials = pd.DataFrame(columns).assign(coherence=0.2, rt_s=np.linspace(0.5, 1, count))
    problem = Problem.of(Timeline.of(trials), MODELS["simple"])
    packed = problem.likelihood.packed
    flat = numba.cfunc(signature_for(packed))(lambda data, units, at, sums, gradients, by_row: None)
    model = Multilevel.of(problem)
    start = model.start(np.ones((2, len(problem.coefficients))))
    sampler = Sampler(Data(packed, flat), model.hierarchy, start, seed=0, name="prior")
    sampler.refresh(sampler.draw(10), is_unmixed=np.zeros(2, bool))


if __name__ == "__main__":
    gc.disable()  # the compiler makes millions of objects, and this process is short
    _sample_a_prior()

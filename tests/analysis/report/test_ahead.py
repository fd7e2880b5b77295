import subprocess
import sys

import pytest

import analysis
from analysis.inference.posterior.moves import sweep
from analysis.report import ahead


@pytest.fixture
def started(monkeypatch):
    """A first report, with this script in place of the process that compiles."""
    popen = subprocess.Popen
    processes = []

    def with_script(script):
        def start(command, **options):
            processes.append(popen([sys.executable, "-c", script], **options))
            return processes[-1]

        monkeypatch.setattr(ahead.subprocess, "Popen", start)
        return processes

    monkeypatch.setattr(ahead, "_awaits_compiling", lambda function: True)
    monkeypatch.setattr(ahead.os, "cpu_count", lambda: 2)
    return with_script


def test_sampling_a_prior_leaves_a_real_studys_sampler_where_another_process_finds_it():
    ahead._sample_a_prior()
    analysis.fit(analysis.simulate_trials("experiment1", participants=3)).sample(draws=100)
    assert len(sweep.signatures) == 1

    class InAnotherProcess:
        stats = sweep.stats
        signatures = ()

    other = InAnotherProcess()
    other.__name__ = "sweep"
    assert not ahead._awaits_compiling(other)
    other.__name__ = "never_compiled"
    assert ahead._awaits_compiling(other)


def test_a_report_goes_on_if_the_other_process_fails(started):
    processes = started("raise SystemExit(3)")
    with ahead.compiling_sampler():
        ahead.wait_for_sampler()
    assert processes[0].returncode == 3


def test_the_other_process_does_not_outlive_a_report_that_is_stopped(started):
    processes = started("import time; time.sleep(600)")
    with pytest.raises(KeyboardInterrupt), ahead.compiling_sampler():
        raise KeyboardInterrupt
    assert processes[0].returncode is not None

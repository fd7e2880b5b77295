"""Time every command and public function on simulated data, with peak memory.

Run: python -m benchmarks [small paper people trials fixed]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import Refused, measure, python
from tests.support.desktop import RIG, until, virtual_desktop

# name: (heading, participants, cycles). Experiment 2, so that every section has work to do.
SIZES = {
    "small": ("1 × 161", 1, 20),
    "paper": ("34 × 161", 34, 20),
    "people": ("340 × 161", 340, 20),
    "trials": ("34 × 1,609", 34, 201),
}
COMMANDS = {
    "simulate": "rdm-analysis simulate design.yaml --participants {n} --gamma 0.1 --seed 77 "
    "--out data",
    "report": "rdm-analysis report data --out out",
    "export --format bids": "rdm-analysis export data --out bids --format bids",
    "export --format hssm": "rdm-analysis export data --out hssm --format hssm",
    "export --format xlsx": "rdm-analysis export data --out xlsx --format xlsx",
    "calibrate": "rdm-analysis calibrate data --low 0.75 --high 0.9",
    "recover --studies 4": "rdm-analysis recover data --out recovery --studies 4",
    "power --studies 10": "rdm-analysis power design.yaml --participants {group} --gamma 0.1 "
    "--studies 10",
    "scores": "rdm-task scores data",
    "status": "rdm-task status data",
    "methods": "rdm-task methods data",
    "check": "rdm-task check design.yaml",
    "preview": "rdm-task preview design.yaml",
}
CALLS = {
    "read_trials()": "read_trials('data')",
    "read_data()": "read_data('data', for_export=True)",
    "simulate_trials()": "simulate_trials('design.yaml', {n})",
    "simulate_sessions()": "simulate_sessions('design.yaml', {n}, mkdtemp(dir='.'))",
    "simulate_wiener()": "simulate_wiener(drift, 1.2)",
    "wiener_log_density()": "wiener_log_density(t.rt_s, t.correct, drift, 1.2)",
    "participants_table(), included_trials()": "participants_table(t), included_trials(t)",
    "by_coherence(), ramp_test()": "by_coherence(t), ramp_test(t)",
    "timing_quality()": "timing_quality(t.assign(frames_shown=60))",
    "boosts_table(), boost_tests()": "boosts_table(t), boost_tests(t)",
    "paper_fit()": "paper_fit(t)",
    "fit_models()": "fit_models(t)",
    "fit_models(): running, filter": "fit_models(t, ['running', 'filter'])",
    "fit_models(): collapsing": "fit_models(t, [Model('m', collapsing=True)])",
    "fit_thresholds(), fit_predictions()": "fit_thresholds(t), fit_predictions(t)",
    "fit_effects(), fit_cells()": "fit_effects(t, by_side), fit_cells(t, by_side)",
    "fit_comparison(), fit_check()": "fit_comparison(t, by_side), fit_check(t, by_side)",
    "adaptation_test()": "adaptation_test(t)",
    "sample_posterior()": "sample_posterior(t)",
    "calibrate()": "calibrate(t)",
    "hssm_table()": "hssm_table(t)",
}
# The first call loads the libraries and the compiled code; the second is timed.
CALLING = """
import time; from tempfile import mkdtemp; import analysis
class Names(dict):
    def __missing__(self, name): return getattr(analysis, name)
t = analysis.read_trials('data')
names = Names(t=t, drift=3 * t.coherence.to_numpy(), mkdtemp=mkdtemp)
if 'by_side' in {call!r}: names['by_side'] = [analysis.Model('m', bound='direction')]
for _ in range(2):
    began = time.perf_counter(); eval({call!r}, {{}}, names); seconds = time.perf_counter() - began
    if seconds > 5: break
print(seconds)
"""
SESSION = "data/sub-sim001_ses-1.csv"
ONE_OFF_COMMANDS = [
    "rdm-task --help",
    "rdm-analysis --help",
    "rdm-analysis power experiment1 --participants 34 --gamma 0.1",
    "rdm-task copy experiment1 mine.yaml",
    "rdm-task shortcut --folder .",
    f"rdm-task replay {SESSION} --trial 1 --movie 1.mp4",
    f"rdm-task note {SESSION} --withdraw",
    f"rdm-task erase {SESSION} --yes",
    "rdm-task rename data/sub-sim002_ses-1.csv 007",
]


def cell(*arguments, **options):
    """A dash where the data is refused."""
    try:
        return str(measure(*arguments, **options))
    except Refused:
        return "–"


def at_size(participants, cycles, folder):
    (folder / "design.yaml").write_text(f"extends: experiment2\nschedule: {{cycles: {cycles}}}")
    for label, command in COMMANDS.items():
        yield (
            label,
            cell(command.format(n=participants, group=max(participants, 3)).split(), folder),
        )
    for label, call in CALLS.items():
        script = CALLING.format(call=call.format(n=participants))
        yield label, cell(python(script), folder, own_clock=True)


def whatever_the_size(folder):
    simulate = "rdm-analysis simulate experiment1 --participants 34 --out data"
    subprocess.run(simulate.split(), cwd=folder, capture_output=True, check=True)
    uncompiled = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cold")}
    report = cell(COMMANDS["report"].split(), folder, uncompiled)
    yield "`report`, 34 × 161, first run after installing", report

    yield from with_the_full_model(folder)

    for command in ONE_OFF_COMMANDS:
        label = " ".join("SESSION.csv" if ".csv" in word else word for word in command.split())
        yield f"`{label}`", cell(command.split(), folder)

    (folder / "second").mkdir()
    study = f"name: s\npeople: 34\nconditions: [experiment1]\nsecond_copy: {folder / 'second'}"
    (folder / "data" / "study.yaml").write_text(study)
    yield "`rdm-task backup`, of 33 sessions", cell(["rdm-task", "backup", "data"], folder)

    yield "`run`, to the first instructions, with the rig's checks", to_the_first_page(folder)
    with virtual_desktop(folder) as desktop:
        autopilot = cell(["rdm-task", "run", "--autopilot"], folder, desktop.environment)
    yield "`run --autopilot`", autopilot


def with_the_full_model(folder):
    """This design's own model has both ranges, which makes its posterior the longest wait."""
    simulate = "rdm-analysis simulate speed-accuracy --participants 34 --out cued"
    subprocess.run(simulate.split(), cwd=folder, capture_output=True, check=True)
    for flags in ("", " --only behaviour,fits"):
        report = f"rdm-analysis report cued --out out{flags}"
        yield f"`report{flags}`, 34 people of `speed-accuracy`", cell(report.split(), folder)


def to_the_first_page(folder):
    (folder / "rig.yaml").write_text(RIG)
    flags = ["--participant", "1", "--rig", folder / "rig.yaml", "--override", "benchmark"]
    with virtual_desktop(folder) as desktop:
        began = time.perf_counter()
        desktop.start("run", "experiment1", *flags)
        until((folder / "rdm-data" / "sub-1_ses-1.csv").exists)
        until(lambda: desktop.screenshot().crop((0, 600, 1280, 680)).getbbox())
        return f"{time.perf_counter() - began:.2g} s"


def main(names):
    columns = {}
    for name, (heading, participants, cycles) in SIZES.items():
        if name in names or not names:
            with tempfile.TemporaryDirectory() as folder:
                columns[heading] = dict(at_size(participants, cycles, Path(folder)))
    if columns:
        print("| work |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
        for label in (*COMMANDS, *CALLS):
            print(f"| `{label}` |", " | ".join(cells[label] for cells in columns.values()), "|")
    if "fixed" in names or not names:
        print("\n| work | time, memory |\n|---|---|")
        with tempfile.TemporaryDirectory() as folder:
            for label, figures in whatever_the_size(Path(folder)):
                print(f"| {label} | {figures} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

"""Prints the error rates that docs/error-rates.md summarises.

Run: python -m benchmarks.validity [--studies N] [--only PATTERN] [--jobs N]
The rows of real RTs need the folder of public data in RDM_PUBLIC_DATA.
"""

import argparse
import os
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from analysis.behaviour.statistics import ALPHA, Estimate, mean_of
from analysis.effort.adaptation.course import MEASURES, differences_table, effect_by_person
from analysis.effort.adaptation.evidence import Evidence
from analysis.inference.attribution import PARAMETERS
from benchmarks.validity import bundled, dealt, effects
from benchmarks.validity.rows import FIXED_BOUND, MIMICS, MOVING_BOUND, PAIRS, Pair, Row
from benchmarks.validity.studies import ramp, simulate
from benchmarks.validity.walkers import Truth

Outcome = dict[str, float]
Study = Callable[[np.random.Generator], Outcome]


def judge(trials: pd.DataFrame, truth: Truth) -> Outcome:
    evidence = Evidence.of(trials)
    gamma = evidence.gamma("trend" if truth.trend else "hierarchical")
    if truth.gamma:
        covers = _covers(gamma, truth.gamma * (1 - truth.memory))
    else:
        covers = _covers(evidence.effect("previous", "bound"), truth.bound_after_hard)
    has_surprises = "expected" in evidence.causes
    expected_covers = _covers(evidence.effect("expected", "bound"), truth.bound_expecting_hard)
    others = [name for name in PARAMETERS if name != "bound"]
    return {
        "adapts": evidence.verdict == "adapts",
        "reacting": evidence.found("previous", "bound") if has_surprises else np.nan,
        "predicting": evidence.found("expected", "bound") if has_surprises else np.nan,
        "none": evidence.verdict == "evidence of none",
        "other": any(evidence.found(cause, name) for cause in evidence.causes for name in others),
        "covers": covers,
        "covers expected": expected_covers if has_surprises else np.nan,
        "mean γ": gamma.value,
    }


def simulated_study(row: Row, rng: np.random.Generator) -> Outcome:
    return judge(simulate(row.truth, row.order, rng), row.truth)


def dealt_study(answers: pd.DataFrame, delay_s: float, rng: np.random.Generator) -> Outcome:
    return judge(dealt.deal(answers, delay_s, rng), Truth())


def pair_of_studies(pair: Pair, rng: np.random.Generator) -> Outcome:
    first = Evidence.of(simulate(pair.first, ramp, rng))
    second = Evidence.of(simulate(pair.second._replace(buys_hardest=True), ramp, rng))
    differences = differences_table({"1": first, "2": second}).set_index("measure")
    differs = differences["p_corrected"] < ALPHA
    change = mean_of(effect_by_person(first, "previous", MEASURES["change"]))
    return {
        "differ": differs.any(),
        "in their course": differs["change"],
        "the first changes": change.p < ALPHA,
    }


def tables() -> Iterator[dict[str, Study]]:
    yield {
        f"cue: {row.name} | {row.order.__name__}": partial(effects.simulated_study, row)
        for row in effects.ROWS
    }
    if folder := os.environ.get("RDM_PUBLIC_DATA"):
        answers = dealt.forstmann2008(Path(folder))
        delayed_study = partial(effects.delayed_study, answers, 0.02)
        yield {"cue: 20 ms added to Forstmann's RTs | halves": delayed_study}
    for rows in (MIMICS, MOVING_BOUND, FIXED_BOUND):
        yield {f"{row.name} | {row.order.__name__}": partial(simulated_study, row) for row in rows}
    if folder:
        yield {
            f"{read.__name__}, {1000 * delay_s:g} ms added on down ramps | ramp": partial(
                dealt_study, read(Path(folder)), delay_s
            )
            for read in (dealt.palmer2005, dealt.herregods2023)
            for delay_s in (0.0, 0.04)
        }
    yield {f"{pair.name} | ramp": partial(pair_of_studies, pair) for pair in PAIRS}
    yield {f"design: {name} | own": partial(bundled.study, name) for name in bundled.DESIGNS}


def main() -> None:
    parser = argparse.ArgumentParser(description="The tests' error rates and power.")
    parser.add_argument("--studies", type=int, default=300)
    parser.add_argument("--only", default="", help="the rows whose name matches this pattern")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    for table in tables():
        chosen = {name: study for name, study in table.items() if re.search(options.only, name)}
        for place, (name, study) in enumerate(chosen.items()):
            seeds = ([zlib.crc32(name.encode()), number] for number in range(options.studies))
            jobs = (delayed(study)(np.random.default_rng(seed)) for seed in seeds)
            means = pd.DataFrame(Parallel(options.jobs)(jobs), dtype=float).mean()
            if not place:
                print("\n| truth | order |", " | ".join(means.index), "|")
                print("|---" * (len(means) + 2) + "|")
            cells = [_cell(column, mean) for column, mean in means.items()]
            print(f"| {name} |", " | ".join(cells), "|", flush=True)


def _covers(estimate: Estimate, truth: float) -> bool:
    return bool(estimate.low <= truth <= estimate.high)


def _cell(column: str, mean: float) -> str:
    if np.isnan(mean):
        return ""
    return f"{mean:+.3f}" if column.startswith("mean") else f"{mean:.1%}"


if __name__ == "__main__":
    main()

"""Power: simulated studies of a design, put through the real adaptation test."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config

from analysis.common.errors import Unsupported
from analysis.common.progress import track
from analysis.ddm.fits import fit, fit_models
from analysis.ddm.model import MODELS
from analysis.effort.adaptation.effects import FORMS, MIN_PARTICIPANTS, Effects
from analysis.planning.simulation.people import PARAMETERS, Habits, draw_people
from analysis.planning.simulation.study import simulate_trials
from analysis.trials.timeline import Timeline
from rdm_task.common.errors import UserError
from rdm_task.design import Condition, as_condition

PARTICIPANTS = (10, 20, 34, 50)
GAMMAS = (0.1, 0.2)


def power_table(
    condition: str | Condition,
    participants: Sequence[int] = PARTICIPANTS,
    gammas: Sequence[float] = GAMMAS,
    studies: int = 200,
    model: str = "hierarchical",
    pilot: pd.DataFrame | None = None,
    habits: Habits | None = None,
    seed: int = 0,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """How often the report's headline would find adaptation, and how well γ is recovered.

    Parameters
    ----------
    participants
        Numbers of participants who are analysed, after any exclusions.
    gammas
        True values of γ. 0 is always added: its `power` is the false-positive rate.
    pilot
        Trials of real participants, whose fitted parameters the simulated ones are drawn from.
    scheduler
        A Dask scheduler's address. The numbers are the same with and without one.
    """
    design = as_condition(condition)
    if model not in FORMS:
        raise UserError(f"The test estimates γ for {' and '.join(FORMS)}. Choose one of those.")
    if min(participants) < MIN_PARTICIPANTS:
        raise UserError(f"The test is across participants. Ask for {MIN_PARTICIPANTS} or more.")
    like = None if pilot is None else fit_models(pilot, ["simple"]).dropna(subset=PARAMETERS)
    sizes, truths = sorted(set(participants)), sorted({0.0, *gammas})
    # Run once here, so that a mistake is raised at once and the workers find the code compiled.
    _one_study(design, model, max(truths, key=abs), sizes[:1], like, habits, [seed])
    jobs = [
        delayed(_one_study)(design, model, gamma, sizes, like, habits, [seed, study])
        for gamma, study in product(truths, range(studies))
    ]
    with _workers(scheduler) as parallel:
        rows = [row for study in track(parallel(jobs), "Studies", len(jobs)) for row in study]
    table = pd.DataFrame(rows)
    if "reason" in table and table["reason"].notna().all():
        raise Unsupported(f"{design.name} cannot answer the question. {table['reason'].iloc[-1]}")
    return _summarise(table).assign(condition=design.name, model=model, simulated=1)


@contextmanager
def _workers(scheduler: str | None) -> Iterator[Parallel]:
    if scheduler is None:
        yield Parallel(n_jobs=-1, return_as="generator")
        return
    try:
        from distributed import Client

        client = Client(scheduler, timeout=10)
    except ImportError as error:
        raise UserError("A cluster needs Dask. Install this project's 'cluster' extra.") from error
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {scheduler}. Check the address.") from error
    with client, parallel_config(backend="dask"):
        yield Parallel(n_jobs=-1, return_as="generator")


def _one_study(
    design: Condition,
    model: str,
    gamma: float,
    sizes: list[int],
    like: pd.DataFrame | None,
    habits: Habits | None,
    seed: list[int],
) -> list[dict]:
    """The largest study is simulated, and each smaller one is its first participants."""
    rng = np.random.default_rng(seed)
    people = draw_people(sizes[-1], gamma, rng, like)
    line = Timeline.of(simulate_trials(design, people, model, seed=rng, habits=habits))
    rows, fixed = [], fit(line, MODELS["simple"])
    for size in sizes:
        row: dict = {"participants": size, "gamma": gamma, "found": False, "estimate": np.nan}
        try:
            tests = Effects.around(fixed.of_people(np.arange(len(fixed.thetas)) < size)).overall()
        except Unsupported as reason:
            rows.append(row | {"identified": False, "covered": np.nan, "reason": str(reason)})
            continue
        value, low, high, *_ = tests[model].estimate
        covered = float(low <= gamma <= high) if low < high else np.nan
        found = any(outcome.adapts for outcome in tests.values())
        rows.append(
            row | {"identified": low < high, "found": found, "estimate": value, "covered": covered}
        )
    return rows


def _summarise(studies: pd.DataFrame) -> pd.DataFrame:
    table = studies.groupby(["gamma", "participants"], as_index=False).agg(
        studies=("found", "size"),
        power=("found", "mean"),
        identified=("identified", "mean"),
        mean_estimate=("estimate", "mean"),
        sd_estimate=("estimate", "std"),
        coverage=("covered", "mean"),
    )
    return table.assign(power_se=np.sqrt(table["power"] * (1 - table["power"]) / table["studies"]))

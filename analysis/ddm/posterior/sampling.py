"""Sample the multilevel posterior with nutpie's NUTS, and summarise it with ArviZ."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.common.errors import Unsupported
from analysis.ddm.fits import Fit
from analysis.ddm.model import Model, as_model
from analysis.ddm.newton import best_of
from analysis.ddm.posterior.multilevel import Population, individuals, log_posterior
from analysis.ddm.problem import Problem
from analysis.trials.timeline import Timeline

with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about ArviZ's next release
    import arviz
    import nutpie
    from nutpie.compiled_pyfunc import from_pyfunc

CHAINS = 4
MAX_R_HAT = 1.01
MAX_DIVERGENT_SHARE = 0.01


@dataclass(frozen=True)
class Posterior:
    """A sampled multilevel model, in natural units.

    Attributes
    ----------
    summary
        The population's median for each parameter, and its SD between participants (`_between`).
        If the run did not converge, only the diagnostics are filled in.
    worst_r_hat, worst_ess
        Over all parameters, each participant's included.
    draws
        ArviZ's InferenceData. Participants' own values are named `participant_...`.
    """

    converged: bool
    worst_r_hat: float
    worst_ess: float
    divergences: int
    summary: pd.DataFrame
    draws: Any


def sample_posterior(
    trials: pd.DataFrame, model: str | Model = "hierarchical", seed: int = 0, draws: int = 1000
) -> Posterior:
    """Sample four chains. A run that does not converge is tried once more, longer and finer."""
    problem = Problem.of(Timeline.of(trials), as_model(model))
    if len(problem.names) < 2:
        raise Unsupported("A multilevel model needs at least two participants, and there is one.")
    start = Fit(problem, *best_of(problem, problem.starts()))
    posterior = _sample(start, seed, draws, tune=400, target_accept=0.8)
    if not posterior.converged:
        posterior = _sample(start, seed, 2 * draws, tune=800, target_accept=0.95)
    return posterior


def _sample(start: Fit, seed: int, draws: int, **settings: float) -> Posterior:
    problem, population = start.problem, Population.around(start)
    data, plain, size = problem.data, problem.plain, len(population.initial_position(0))

    def expand(position: np.ndarray) -> dict[str, np.ndarray]:
        hyper = position[: 2 * len(population.columns)].copy()
        return {"hyper": hyper, "values": individuals(position, population)[0].ravel()}

    target = from_pyfunc(
        size,
        lambda: lambda position: log_posterior(position, population, data, plain),
        lambda *_: expand,
        [np.dtype(float)] * 2,
        [(2 * len(population.columns),), (population.centres.size,)],
        ["hyper", "values"],
        make_initial_point_fn=population.initial_position,
    )
    log_posterior(population.initial_position(0), population, data, plain)  # compile it only once
    trace = nutpie.sample(
        target,
        draws=draws,
        chains=CHAINS,
        seed=int(np.random.SeedSequence(seed).generate_state(1)[0]),
        maxdepth=8,
        save_warmup=False,
        progress_bar=False,
        **settings,
    )
    if trace.posterior.sizes["draw"] < draws or trace.posterior["hyper"].isnull().any():
        raise KeyboardInterrupt  # which nutpie swallows, returning what it has
    return summarise(_in_natural_units(trace, problem, population), problem.model.name)


def _in_natural_units(trace: Any, problem: Problem, population: Population) -> Any:
    size = len(population.columns)
    hyper = trace.posterior["hyper"].to_numpy()
    values = trace.posterior["values"].to_numpy().reshape(*hyper.shape[:2], -1, size)
    variables: dict[str, np.ndarray] = {}
    for j, column in enumerate(population.columns):
        parameter = problem.parameters[column]
        mean, sd, own = hyper[..., j], np.exp(hyper[..., size + j]), values[..., j]
        if parameter.log_normal or parameter.name == "bound":
            mean, sd, own = (
                np.exp(mean),
                np.exp(mean + sd**2 / 2) * np.expm1(sd**2) ** 0.5,
                np.exp(own),
            )
        name = parameter.name
        variables |= {name: mean, f"{name}_between": sd, f"participant_{name}": own}
    return arviz.from_dict(
        variables,
        sample_stats={
            n: trace.sample_stats[n].to_numpy() for n in ("diverging", "energy", "n_steps")
        },
        coords={"participant": problem.names.astype(str)},
        dims={name: ["participant"] for name in variables if name.startswith("participant_")},
    )


def summarise(draws: Any, model: str) -> Posterior:
    r_hat, ess = arviz.rhat(draws), arviz.ess(draws)
    worst_r_hat = float(np.max([np.max(values.to_numpy()) for values in r_hat.values()]))
    diverging = draws.sample_stats["diverging"].to_numpy()
    converged = bool(worst_r_hat <= MAX_R_HAT and diverging.mean() <= MAX_DIVERGENT_SHARE)
    rows = []
    for name, variable in draws.posterior.items():
        if "participant" not in variable.dims:
            values = variable.to_numpy() if converged else np.full(2, np.nan)
            low, high = np.quantile(values, [0.025, 0.975])
            rows.append(
                {"model": model, "parameter": name, "mean": values.mean(), "sd": values.std()}
                | {"ess_bulk": float(ess[name]), "r_hat": float(r_hat[name])}
                | {"ci_low": low, "ci_high": high}
            )
    divergences = int(diverging.sum())
    summary = pd.DataFrame(rows).assign(divergences=divergences, converged=int(converged))
    worst_ess = min(float(values.min()) for values in ess.values())
    return Posterior(converged, worst_r_hat, worst_ess, divergences, summary, draws)

"""How long a user would wait if a library replaced our sampler, our R-hat or our LOO.

Run: python -m benchmarks.peer_posterior

The work is for 34 simulated people of 161 trials: the one posterior that `sample_posterior` gives
by default, and then the three of a default report. Each way runs in a new process, and is timed
both from the process's start and from the call. A library's import counts in both.
Compiling does not count, because it is done once.
"""

import json
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numba
import numpy as np
import pandas as pd

import analysis
from analysis.inference.fit import fit_each
from analysis.inference.posterior import posterior
from analysis.inference.posterior.multilevel import Multilevel
from analysis.inference.posterior.sampler import CHAINS, regularised_mode
from analysis.inference.posterior.state import Data, State, evaluate
from analysis.models.compiled_likelihood import add_log_likelihoods

DRAWS = 1000
MODELS = {"one": ["hierarchical"], "three": None}


def clocks():
    """The wall clock, and the CPU time of all of this process's threads, in seconds."""
    return np.array([time.time(), time.process_time()])


def ours(fits):
    """With the wait for LOO, which comes after the wait for the posteriors."""
    posteriors = [posterior.posterior_of(fit, draws=DRAWS) for fit in fits]
    sampled = clocks()
    least_ess = min(each.summary["ess_bulk"].min() for each in posteriors)
    elpd = sum(each.loo.elpd for each in posteriors)
    return {"ended": sampled, "loo": clocks() - sampled, "ess": least_ess, "elpd": elpd}


def arviz_r_hat(fits):
    import arviz

    def diagnose(draws):
        dataset = arviz.convert_to_dataset(np.atleast_3d(draws))
        return arviz.rhat(dataset)["x"].to_numpy(), arviz.ess(dataset)["x"].to_numpy()

    posterior.diagnose = diagnose
    posteriors = [posterior.posterior_of(fit, draws=DRAWS) for fit in fits]
    return {"ended": clocks(), "ess": min(each.summary["ess_bulk"].min() for each in posteriors)}


def arviz_loo(fits):
    """From the same draws as ours."""
    samples = [posterior.posterior_of(fit, draws=DRAWS).sample for fit in fits]
    sampled = clocks()
    import arviz

    elpd = 0
    for sample in samples:
        coefficients = sample.model.coefficients(sample.thinned(posterior.LOO_DRAWS).values)
        by_person = [
            sample.problem.likelihood.by_draw(first, end, coefficients[:, person])
            for person, (first, end) in enumerate(pairwise(sample.problem.responses.edges))
        ]
        data = arviz.from_dict(log_likelihood={"rt": np.hstack(by_person)[None]})
        elpd += arviz.loo(data, pointwise=True, reff=1).elpd_loo
    return {"loo": clocks() - sampled, "elpd": elpd}


@numba.njit(nogil=True)
def log_posterior(position, data, hierarchy, centred):
    """With its gradient. `position` holds the means, the log SDs, and a row for each person: the
    value itself where `centred`, and its standard score elsewhere."""
    size = len(centred)
    means, sds = position[:size], np.exp(position[size : 2 * size])
    own = position[2 * size :].reshape(-1, size)
    state = State(np.empty(own.shape), np.zeros(len(own)), np.zeros(own.shape))
    for person, j in np.ndindex(own.shape):
        state.values[person, j] = (
            own[person, j] if centred[j] else means[j] + sds[j] * own[person, j]
        )
    evaluate(Data(data, add_log_likelihoods), hierarchy, np.arange(len(own)), state)

    total, gradient = state.log_likelihoods.sum(), np.zeros(len(position))
    for j in range(size):
        prior_z = (means[j] - hierarchy.prior_means[j]) / hierarchy.prior_sds[j]
        relative_sd = sds[j] / hierarchy.sd_scales[j]
        total += position[size + j] - (prior_z**2 + relative_sd**2) / 2
        gradient[j] = -prior_z / hierarchy.prior_sds[j]
        gradient[size + j] = 1 - relative_sd**2
    for person, j in np.ndindex(own.shape):
        z, d_value = (state.values[person, j] - means[j]) / sds[j], state.gradients[person, j]
        total -= z**2 / 2
        if centred[j]:
            total -= position[size + j]
            gradient[j] += z / sds[j]
            gradient[size + j] += z**2 - 1
            gradient[(2 + person) * size + j] = d_value - z / sds[j]
        else:
            gradient[j] += d_value
            gradient[size + j] += d_value * sds[j] * z
            gradient[(2 + person) * size + j] = d_value * sds[j] - z
    return total, gradient


def nuts_target(fit):
    """The arguments of `log_posterior`, at our own starting point. The drift, bound and
    non-decision time are centred, because each person's data says much about them."""
    model, data = Multilevel.of(fit.problem), fit.problem.likelihood.packed
    values = regularised_mode(Data.of(data), model.hierarchy, model.start(fit.estimates)).values
    means, sds = values.mean(axis=0), values.std(axis=0)
    centred = np.array([each.name not in ("gamma", "trend") for each in fit.problem.coefficients])
    own = np.where(centred, values, (values - means) / sds)
    return np.r_[means, np.log(sds), own.flat], data, model.hierarchy, centred


def nuts_draws(start, *given):
    import nutpie
    from nutpie.compiled_pyfunc import from_pyfunc

    target = from_pyfunc(
        len(start),
        lambda: lambda position: log_posterior(position, *given),
        lambda *_: lambda position: {"position": position.copy()},
        [np.dtype(float)],
        [start.shape],
        ["position"],
        make_initial_point_fn=lambda _: start,
    )
    trace = nutpie.sample(target, draws=DRAWS, chains=CHAINS, seed=1, progress_bar=False)
    return trace.posterior["position"].to_numpy()


def nutpie_sampler(fits):
    """One run at its default tuning, even if that gives a smaller ESS than ours must reach."""
    targets = [nuts_target(fit) for fit in fits]
    before = clocks()
    log_posterior(*targets[0])
    compiling = clocks() - before
    sizes = []
    for start, data, hierarchy, centred in targets:
        _, ess = posterior.diagnose(nuts_draws(start, data, hierarchy, centred))
        sizes.append(ess[: 2 * len(centred)].min())
    return {"ended": clocks() - compiling, "ess": min(sizes)}


def in_new_process(way, trials_file, count):
    began = time.time()
    command = [sys.executable, "-W", "ignore", "-m", __spec__.name, way.__name__]
    found = json.loads(subprocess.check_output([*command, trials_file, count]))
    if "ended" in found:
        found["posterior"] = np.subtract(found["ended"], [began, 0])
        found["call"] = np.subtract(found["ended"], found["called"])
    return found


def row(work, our, their, wait, check):
    cells = [
        f"{one[wait][0]:.1f} s, CPU {one[wait][1]:.1f} s, {check} {one[check]:,.0f}"
        for one in (our, their)
    ]
    wall, cpu = np.divide(their[wait], our[wait])
    print(f"| {work} | {cells[0]} | {cells[1]} | {wall:.1f}, CPU {cpu:.1f} |", flush=True)


def main():
    trials = analysis.simulate_trials("experiment2", 34, gamma=0.1, seed=1)
    analysis.sample_posterior(trials, draws=100)  # compiles the kernels and the sampler
    print("| work | ours | library | times as long |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "trials.pickle")
        trials.to_pickle(file)
        for count in MODELS:
            our = in_new_process(ours, file, count)
            for work, way, waits, check in [
                ("with ArviZ's R-hat and ESS", arviz_r_hat, ("posterior", "call"), "ess"),
                ("LOO by ArviZ", arviz_loo, ("loo",), "elpd"),
                ("by nutpie on our gradient", nutpie_sampler, ("posterior", "call"), "ess"),
            ]:
                their = in_new_process(way, file, count)
                for wait in waits:
                    row(f"{count}, {work}: the {wait}", our, their, wait, check)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        way, trials_file, count = sys.argv[1:]
        fits = fit_each(pd.read_pickle(trials_file), MODELS[count])
        found = {"called": clocks()} | globals()[way](fits)
        print(json.dumps(found, default=list))

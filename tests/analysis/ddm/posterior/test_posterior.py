import arviz
import numpy as np
import pytest
from scipy import optimize, stats

from analysis import MODELS, Unsupported, sample_posterior, simulate_trials
from analysis.ddm.fits import fit
from analysis.ddm.posterior.multilevel import Population, individuals, log_posterior
from analysis.ddm.posterior.sampling import summarise
from analysis.planning.simulation.people import draw_people
from analysis.trials.timeline import Timeline


def test_the_log_posterior_is_the_stated_model_and_has_the_right_gradient():
    start = fit(Timeline.of(simulate_trials("experiment1", 3)), MODELS["hierarchical"])
    population, problem = Population.around(start), start.problem

    def ours(position):
        return log_posterior(position, population, problem.data, True)

    def stated(position):
        values, widths = individuals(position, population)
        means, sds = position[:4], np.exp(position[4:8])
        thetas = np.column_stack([values[:, :3], np.exp(values[:, 3]), [0.5] * 3, [0] * 3])
        priors = stats.norm.logpdf(means, [0, 0, 0, np.log(0.3)], [100, 2, 1, 1]).sum()
        priors += (
            stats.halfnorm.logpdf(sds, scale=[20, 1, 0.3, 1]).sum()
            + stats.norm.logpdf(values, means, sds).sum()
        )
        return (
            problem.evaluate(np.arange(3), thetas)[0].sum()
            + priors
            + np.log(sds).sum()
            + np.log(widths).sum()
        )

    one, other = population.initial_position(1), population.initial_position(2)
    assert ours(one)[0] - ours(other)[0] == pytest.approx(stated(one) - stated(other))
    assert ours(one)[1] == pytest.approx(
        optimize.approx_fprime(one, lambda x: ours(x)[0], 1e-7), rel=1e-3, abs=1e-3
    )


@pytest.mark.parametrize("scale", [1, 6])
def test_the_population_is_recovered_in_natural_units_and_a_large_drift_is_not_pulled(scale):
    truth = draw_people(16, -0.1, np.random.default_rng(0))
    trials = simulate_trials("experiment1", truth)
    trials["coherence"] /= scale
    posterior = sample_posterior(trials)
    assert posterior.converged and posterior.worst_r_hat <= 1.01 and posterior.worst_ess > 400
    means = posterior.summary.set_index("parameter")["mean"]
    assert means["drift_per_coherence"] == pytest.approx(
        scale * truth["drift_per_coherence"].mean(), rel=0.08
    )
    assert means["bound"] == pytest.approx(truth["bound"].median(), rel=0.08)
    assert means["bound_between"] == pytest.approx(truth["bound"].std(), rel=0.35)
    assert means["gamma"] == pytest.approx(-0.1, abs=0.025)
    assert (
        np.corrcoef(
            posterior.draws.posterior["participant_bound"].mean(["chain", "draw"]), truth["bound"]
        )[0, 1]
        > 0.85
    )


def test_chains_that_disagree_give_no_result():
    draws = np.random.default_rng(0).normal(np.arange(4)[:, None], 1, (4, 500))
    result = summarise(
        arviz.from_dict({"bound": draws}, sample_stats={"diverging": draws > 99}), "m"
    )
    assert not result.converged and result.summary[["mean", "sd"]].isna().all(axis=None)
    assert result.summary["r_hat"][0] > 1.1


def test_one_participant_is_no_population():
    with pytest.raises(Unsupported, match="two participants"):
        sample_posterior(simulate_trials("experiment1", 1))

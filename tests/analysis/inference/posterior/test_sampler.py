"""The parts of the sampler that only speed it up must leave its draws right."""

import copy

import numpy as np
import pytest

import analysis
from analysis.inference.posterior.diagnostics import diagnose
from analysis.inference.posterior.multilevel import Multilevel
from analysis.inference.posterior.sampler import Sampler
from analysis.inference.posterior.state import Data, Draws


@pytest.fixture(scope="module")
def sampler(small_study):
    fit = analysis.fit(small_study, analysis.Model("plain"))
    model = Multilevel.of(fit.problem)
    start = model.start(fit.estimates)
    return Sampler(Data.of(fit.problem.likelihood.packed), model.hierarchy, start, 0, fit.name)


def test_refreshed_participants_mix_and_keep_their_place_in_the_population(sampler):
    plain = sampler.draw(500)
    lingering = Draws(*(whole.repeat(4, axis=1) for whole in plain))
    refreshed = copy.deepcopy(lingering)
    sampler.refresh(refreshed, np.arange(8) < 2)

    def effective_size(draws):
        return diagnose(draws.values[:, :, 0])[1].max()

    def squared_scores(draws):
        scores = (draws.values[:, :, :2] - draws.weights[:, :, None]) / draws.sds[:, :, None]
        return (scores**2).mean(axis=(0, 1))

    assert (refreshed.values[:, :, 2:] == lingering.values[:, :, 2:]).all()
    assert effective_size(refreshed) > 1.5 * effective_size(lingering)
    assert squared_scores(refreshed) == pytest.approx(squared_scores(plain), rel=0.1)
    assert refreshed.values.std(axis=(0, 1)) == pytest.approx(plain.values.std(axis=(0, 1)), 0.08)

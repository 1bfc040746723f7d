"""The curves of regressions with each likelihood and wrapper, against quadrature."""

import numpy as np
import pytest
from support.oracles import terms
from support.regressions import MODELS

import allfolds as af
from allfolds.hypotheses import Data


def assert_within_error(found, expected, mcse):
    """A zero under a known hurdle has no error but that of rounding."""
    assert np.all(np.abs(found - expected) <= 4.5 * mcse + 1e-10)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("group", [None, "site"])
def test_every_score_is_that_of_quadrature(name, group):
    model = MODELS[name]
    expected = terms(model.predictive, model.frame, group)
    curve = af.decompose(model.hypothesis, model.frame, "y", group, tolerance=0.05)
    assert curve.converged
    assert curve.mcse.max() < 0.03
    assert_within_error(curve.scores, expected.mean(axis=0), curve.mcse)
    assert_within_error(curve.shapley, expected.mean(axis=1), curve.shapley_mcse)
    assert_within_error(curve.pointwise_loo, expected[:, -1], curve.estimate.loo.mcse)
    assert_within_error(curve.log_evidence, expected.mean(axis=0).sum(), curve.log_evidence_mcse)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("wider", [30, 3000])
@np.errstate(all="ignore")
def test_nothing_is_undefined_far_beyond_the_prior(name, wider):
    """Tempering, and the search for modes, go where the prior has next to no mass."""
    model = MODELS[name]
    structure = model.hypothesis.bind(Data.of(model.frame, "y")).structure
    draws = structure.sample_prior(np.random.default_rng(0), 1024)
    centre = np.median(draws, axis=0)
    log_prior, theta = structure.inside((centre + wider * (draws - centre))[None])
    every = np.arange(len(model.frame))[None]
    assert (log_prior < np.inf).all()
    assert (structure.log_likelihood(theta, every) < np.inf).all()
    assert (structure.scores(theta, every[:, :0], every) < np.inf).all()

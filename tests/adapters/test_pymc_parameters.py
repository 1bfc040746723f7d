"""The vector θ of a PyMC model: its draws, its names, and which priors need no check."""

import importlib

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import allfolds as af

pytestmark = pytest.mark.interop

Y = np.linspace(-1, 2, 6)


def test_draws_follow_a_hierarchy_and_are_named_on_their_own_scale(pm):
    with pm.Model(coords={"term": ["age", "dose"], "twin": ["a", "a"]}) as model:
        sd = pm.HalfStudentT("sd", nu=4, sigma=2)
        beta = pm.Normal("beta", [0, 5], sd, dims=("twin", "term"))
        pm.Uniform("below", 0, sd)
        pm.Dirichlet("share", [1.0, 2, 3])
        pm.Normal("y", beta.sum(), observed=Y)
    hypothesis = af.from_pymc(model)
    theta = hypothesis.sample_prior(np.random.default_rng(0), 40_000)
    named = hypothesis.named(theta)
    betas = [f"beta[{twin}, {term}]" for twin in (0, 1) for term in ("age", "dose")]
    assert list(named) == ["sd", *betas, "below", "share[0]", "share[1]", "share[2]"]
    assert_allclose(named["sd"], np.exp(theta[:, 0]))
    assert_allclose(named["below"], named["sd"] * special.expit(theta[:, 5]))
    uniforms = [
        2 * stats.t.cdf(named["sd"] / 2, 4) - 1,
        stats.norm.cdf(named["beta[1, age]"], 0, named["sd"]),
        stats.norm.cdf(named["beta[0, dose]"], 5, named["sd"]),
        named["below"] / named["sd"],
        stats.beta.cdf(named["share[1]"], 2, 4),
    ]
    assert stats.kstest(uniforms, "uniform", axis=1).pvalue.min() > 1e-3
    assert np.abs(np.corrcoef(uniforms) - np.eye(5)).max() < 0.025


def test_a_rare_invalid_parameter_of_a_prior_does_not_stop_a_million_draws(pm):
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("m", 0, pm.Normal("sd", 4.2, 1)), observed=Y)
    sd, m = af.from_pymc(model).sample_prior(np.random.default_rng(0), 1_000_000).T
    assert sd.min() > 0
    assert np.std(m / sd) == pytest.approx(1, abs=0.004)


def test_a_prior_whose_draws_round_to_its_edge_is_refused(pm):
    with pm.Model() as model:
        pm.Normal("y", 0, tau=pm.Gamma("precision", 0.001, 0.001), observed=Y)
    with pytest.raises(af.InputError, match="lie on its edge"):
        af.from_pymc(model)


@pytest.mark.filterwarnings("ignore:Numba will use object mode")
def test_a_users_sampler_is_given_one_draw_at_a_time(pm):
    def random(centre, rng, size):
        return rng.normal(float(centre), 1)

    with pm.Model() as model:
        m = pm.CustomDist(
            "m", pm.Normal("centre"), logp=lambda m, c: -((m - c) ** 2) / 2, random=random
        )
        pm.Normal("y", m, observed=Y)
    sample = af.from_pymc(model).sample_prior
    first, again, other = (sample(np.random.default_rng(seed), 2000) for seed in (0, 0, 1))
    assert stats.kstest(first[:, 1] - first[:, 0], "norm").pvalue > 1e-3
    assert (first == again).all()
    assert abs(np.corrcoef(np.diff(first).ravel(), np.diff(other).ravel())[0, 1]) < 0.1


def narrowed(pm):
    return pm.distributions.transforms.Interval(0.0, 0.999)


PRIORS = {
    "normal": (True, lambda pm: pm.Normal("m", 0, pm.HalfCauchy("sd", 1))),
    "bounded": (True, lambda pm: pm.Uniform("m", 0, pm.Beta("top", 2, 2))),
    "heavy tails": (True, lambda pm: pm.StudentT("m", nu=pm.Gamma("df", 2, 1))),
    "vector": (True, lambda pm: pm.MvNormal("m", np.zeros(2), np.eye(2))),
    "simplex": (False, lambda pm: pm.Dirichlet("m", np.ones(3))),
    "circle": (True, lambda pm: pm.VonMises("m", 0, 1)),
    "table": (False, lambda pm: pm.Interpolated("m", Y, np.ones(6))),
    "own transform": (False, lambda pm: pm.Uniform("m", 0, 1, default_transform=narrowed(pm))),
    "own density": (False, lambda pm: pm.CustomDist("m", logp=lambda x: -(x**2))),
}


@pytest.mark.parametrize("name", PRIORS)
def test_only_a_prior_that_is_sure_to_be_normalised_is_trusted(pm, name):
    trusted, prior = PRIORS[name]
    with pm.Model() as model:
        prior(pm)
    parameters = importlib.import_module("allfolds.adapters.pymc_parameters")
    assert parameters.prior_is_normalised(model, ordered={}) == trusted

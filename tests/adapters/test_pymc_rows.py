"""A PyMC likelihood on some rows, and which of its priors need no check."""

import importlib

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import allfolds as af

pytestmark = pytest.mark.interop

X, Y = np.random.default_rng(0).normal(size=(6, 2)), np.linspace(-1, 2, 6)
LEVEL = np.array([0, 1, 1, 0, 1, 0])
THETA = np.random.default_rng(1).normal(size=(3, 4, 2))
ROWS = np.array([[5, 0, 2], [1, 1, 4], [3, 2, 0]])


def normal(mean):
    return lambda pm, b: pm.Normal("y", mean(b), observed=Y), lambda b: stats.norm.logpdf(
        Y, mean(b)
    )


MODELS = {
    "product": (
        lambda pm, b: pm.Bernoulli("y", logit_p=X @ b, observed=LEVEL),
        lambda b: stats.bernoulli.logpmf(LEVEL, special.expit(X @ b)),
    ),
    "look-up and sum": normal(lambda b: b[LEVEL] + (X * b).sum(axis=1)),
    "categories": (
        lambda pm, b: pm.Categorical("y", logit_p=X * b, observed=LEVEL),
        lambda b: special.log_softmax(X * b, axis=1)[np.arange(6), LEVEL],
    ),
    "mixture": (
        lambda pm, b: pm.NormalMixture("y", [0.3, 0.7], X * b, 1, observed=Y),
        lambda b: np.log(stats.norm.pdf(Y[:, None], X * b) @ [0.3, 0.7]),
    ),
    # Beyond the prior's reach some rows have a negative sd, which must leave the others alone.
    "invalid in some rows": (
        lambda pm, b: pm.Normal("y", 0, 1 + X @ b, observed=Y),
        lambda b: np.nan_to_num(stats.norm.logpdf(Y, 0, 1 + X @ b), nan=-np.inf),
    ),
    "running sum": normal(lambda b: (X @ b).cumsum()),
}


def assert_terms(pm, name):
    likelihood, exact = MODELS[name]
    with pm.Model() as model:
        likelihood(pm, pm.Normal("b", 0, 0.1, shape=2))
    terms = af.from_pymc(model).terms
    expected = [[exact(b)[rows] for b in draws] for draws, rows in zip(THETA, ROWS, strict=True)]
    assert_allclose(terms(THETA, ROWS).mT, expected, rtol=1e-6)
    return terms


@pytest.mark.parametrize("name", MODELS)
def test_only_the_rows_asked_for_are_computed(pm, name):
    assert assert_terms(pm, name).always == (6 if name == "running sum" else 0)


def test_a_wrong_rewrite_is_not_used(pm, monkeypatch):
    batches = importlib.import_module("allfolds.adapters.pymc_batches")
    right = batches.RowSelector
    monkeypatch.setattr(batches, "RowSelector", lambda rows, *rest: right(5 - rows, *rest))
    # So little room that the draws of one subset are split too.
    monkeypatch.setattr(batches, "NUMBERS_AT_ONCE", 18)
    assert assert_terms(pm, "product").always == 6


def test_the_quick_softplus_keeps_its_relative_accuracy(pm):
    x, values = pm.Normal.dist(shape=3).type(), np.array([[-700, -30, -1e-9], [0, 0.3, 800]])
    mode = importlib.import_module("allfolds.adapters.pymc_softplus").quick_mode()
    function = pm.compile([x], pm.math.log1pexp(x), mode=mode)
    assert "softplus" not in function.dprint(file="str").lower()
    assert_allclose([function(each) for each in values], np.logaddexp(0, values), rtol=1e-9)


def narrowed(pm):
    return pm.distributions.transforms.Interval(0.0, 0.999)


PRIORS = {
    "normal": (True, lambda pm: pm.Normal("m", 0, pm.HalfCauchy("sd", 1))),
    "bounded": (True, lambda pm: pm.Uniform("m", 0, pm.Beta("top", 2, 2))),
    "heavy tails": (True, lambda pm: pm.StudentT("m", nu=pm.Gamma("df", 2, 1))),
    "vector": (True, lambda pm: pm.MvNormal("m", np.zeros(2), np.eye(2))),
    "simplex": (False, lambda pm: pm.Dirichlet("m", np.ones(3))),
    "circle": (False, lambda pm: pm.VonMises("m", 0, 1)),
    "table": (False, lambda pm: pm.Interpolated("m", Y, np.ones(6))),
    "own transform": (False, lambda pm: pm.Uniform("m", 0, 1, default_transform=narrowed(pm))),
    "own density": (False, lambda pm: pm.CustomDist("m", logp=lambda x: -(x**2))),
}


@pytest.mark.parametrize("name", PRIORS)
def test_only_a_prior_that_is_sure_to_be_normalised_is_trusted(pm, name):
    trusted, prior = PRIORS[name]
    with pm.Model() as model:
        prior(pm)
    graphs = importlib.import_module("allfolds.adapters.pymc_graphs")
    assert graphs.prior_is_normalised(model, ordered={}) == trusted

"""A PyMC likelihood on some of its rows."""

import importlib

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal, sparse, special, stats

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
    "pairs": (
        lambda pm, b: pm.MvNormal("y", Y[:, None] * b, np.eye(2) + 1, observed=X),
        lambda b: stats.multivariate_normal.logpdf(X - Y[:, None] * b, cov=np.eye(2) + 1),
    ),
}
#: In these a row reads other rows' predictors, so all the rows are computed.
MIXING = {
    "running sum": normal(lambda b: (X @ b).cumsum()),
    "reversed": normal(lambda b: (each := np.exp(X @ b)) * each[::-1]),
    "shuffled": normal(lambda b: (each := np.exp(X @ b)) * each[[2, 0, 1, 5, 3, 3]]),
    "largest": normal(lambda b: X @ b - (X @ b).max()),
    "square matrix": normal(lambda b: np.tri(6) @ np.exp(X @ b)),
    "reshaped": normal(lambda b: np.exp(X * b).reshape((2, 6)).sum(axis=0)),
}


def terms_of(pm, likelihood):
    with pm.Model() as model:
        likelihood(pm, pm.Normal("b", 0, 0.1, shape=2))
    return af.from_pymc(model).terms


def assert_terms(terms, exact):
    expected = [[exact(b)[rows] for b in draws] for draws, rows in zip(THETA, ROWS, strict=True)]
    assert_allclose(terms(THETA, ROWS).mT, expected, rtol=1e-6)


@pytest.mark.parametrize("name", MODELS | MIXING)
def test_only_the_rows_asked_for_are_computed_unless_rows_mix(pm, name, monkeypatch):
    likelihood, exact = (MODELS | MIXING)[name]
    terms = terms_of(pm, likelihood)
    assert (terms.program.width < len(Y)) == (name in MODELS)
    assert_terms(terms, exact)
    # So little room that the subsets, the rows and the draws are all split.
    monkeypatch.setattr("allfolds.adapters.pymc_program.NUMBERS_AT_ONCE", 4)
    monkeypatch.setattr("allfolds.adapters.pymc_rows.ROWS_AT_ONCE", 1)
    assert_terms(terms, exact)


def test_a_scan_and_a_sparse_matrix_are_computed_in_compiled_loops(pm):
    pytensor = importlib.import_module("pytensor")
    design = importlib.import_module("pytensor.sparse").as_sparse_variable(sparse.csr_matrix(X))

    def likelihood(pm, b):
        steps = pytensor.sparse.structured_dot(design, b[:, None])[:, 0]
        mean = pytensor.scan(lambda x, last: last / 2 + x, steps, b[0], return_updates=False)
        pm.Normal("y", mean, observed=Y)

    def exact(b):
        return stats.norm.logpdf(Y, signal.lfilter([1], [1, -0.5], X @ b, zi=[b[0] / 2])[0])

    assert_terms(terms_of(pm, likelihood), exact)


RAGGED = {
    "mask": lambda pt, b: (X @ b)[X @ b > 0].cumsum().sum(),
    "slice": lambda pt, b: (X @ b)[b.argmax() :].mean(),
    "filled": lambda pt, b: pt.alloc(b[0], 1 + b.argmax()).cumsum()[-1],
    "range": lambda pt, b: pt.arange(1 + b.argmax()).std(),
}


@pytest.mark.parametrize("name", RAGGED)
def test_an_array_whose_length_depends_on_the_parameters_is_refused(pm, name):
    tensor = importlib.import_module("pytensor.tensor")
    with pytest.raises(af.InputError, match="length of an array depends on the parameters"):
        terms_of(pm, lambda pm, b: pm.Normal("y", RAGGED[name](tensor, b), observed=Y))


def test_terms_that_are_not_pymcs_are_refused(pm, monkeypatch):
    monkeypatch.setattr("allfolds.adapters.pymc_operations._product", lambda a, b: a[:, :1] * b[:1])
    with pytest.raises(af.InputError, match="differs from PyMC's"):
        terms_of(pm, MODELS["product"][0])

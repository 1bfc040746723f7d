"""The regressions' likelihoods: values against mpmath, and derivatives against differences."""

from itertools import product

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support.oracles import PARTICLE_CASES

import allfolds as af
from allfolds.hypotheses import Data
from allfolds.numerics.simd import LANES
from allfolds.structures import Parametric

LEVEL = {"formula": "1", "prior_sd": 1}


def binomial(link):
    return lambda eta, y, n: (
        mp.log(mp.binomial(n, y)) + y * mp.log(link(eta)) + (n - y) * mp.log(link(-eta))
    )


def poisson(eta, y, n):
    return y * eta - mp.exp(eta) - mp.loggamma(y + 1)


def negative_binomial(eta, y, n, r):
    ways = mp.loggamma(y + r) - mp.loggamma(r) - mp.loggamma(y + 1)
    return ways + y * eta + r * mp.log(r) - (y + r) * mp.log(r + mp.exp(eta))


def student(eta, y, n, df, scale):
    level = mp.loggamma((df + 1) / 2) - mp.loggamma(df / 2) - mp.log(mp.pi * df * scale**2) / 2
    return level - (df + 1) / 2 * mp.log1p(((y - eta) / scale) ** 2 / df)


TALLIES = {"y": [0, 0, 1, 3, 7, 0, 500_000], "n": [0, 1, 1, 10, 7, 10**6, 10**6]}
COUNTS = {"y": [0, 1, 2, 17, 1000, 10**6], "n": 0}
#: A likelihood, its exact log density, rows to try, and values of its shared parameters.
LIKELIHOODS = {
    "logistic": (af.LogisticRegression(**LEVEL, trials="n"), binomial(mp.sigmoid), TALLIES, [()]),
    "probit": (af.ProbitRegression(**LEVEL, trials="n"), binomial(mp.ncdf), TALLIES, [()]),
    "poisson": (af.PoissonRegression(**LEVEL), poisson, COUNTS, [()]),
    "negative binomial": (
        af.NegativeBinomialRegression(**LEVEL, shape=1),
        negative_binomial,
        COUNTS,
        [(1e-50,), (1e-3,), (1.0,), (4.5,), (1e6,), (1e15,)],
    ),
    "student": (
        af.StudentRegression(**LEVEL, df=1, scale=1),
        student,
        {"y": [0, -1.3, 2.5, 1e8], "n": 0},
        list(product([0.01, 1.0, 4.0, 1e12], [1e-20, 0.7, 1e20])),
    ),
}
ETA = np.resize([-200, -35, -8, -1.5, -1e-3, 0, 0.4, 1, 2.8, 6.9, np.log(1e6), 35, 200], LANES)


def evaluated(name, function):
    """For each value of the shared parameters: the arguments, and `function` of the exact form."""
    hypothesis, exact, rows, shared = LIKELIHOODS[name]
    frame = pd.DataFrame(rows)
    data = Data.of(frame, "y")
    observed = {"y": hypothesis.outcomes(data), **hypothesis.covariates(data)}
    keys = [key for key in ("shape", "df", "scale") if hasattr(hypothesis, key)]
    for values in shared:
        with mp.workdps(120):
            expected = [
                [function(exact, *map(mp.mpf, (eta, *row, *values))) for eta in ETA.tolist()]
                for row in frame.to_numpy().tolist()
            ]
        arguments = {"eta": np.tile(ETA, (1, len(frame), 1))}
        arguments |= {key: column[None, :, None] for key, column in observed.items()}
        arguments |= {k: np.full((1, 1, LANES), v) for k, v in zip(keys, values, strict=True)}
        yield hypothesis, observed, arguments, np.array(expected, float)


@pytest.mark.parametrize("name", LIKELIHOODS)
def test_log_density(name):
    for hypothesis, observed, arguments, expected in evaluated(name, lambda f, *at: f(*at)):
        found = hypothesis.log_density(**arguments)[0].T + hypothesis.constant(**observed)
        # The kernels' functions are right to about 1e-9, and a count multiplies that error.
        counts = np.max(list(observed.values()), axis=0) * hypothesis.discrete
        assert (np.abs(found - expected.T) <= 1e-8 * (1 + np.abs(expected.T) + counts / 4)).all()


def differences(exact, eta, *rest):
    step = mp.mpf(10) ** -35
    behind, here, ahead = (exact(eta + i * step, *rest) for i in (-1, 0, 1))
    return (ahead - behind) / (2 * step), (ahead - 2 * here + behind) / step**2


@pytest.mark.parametrize("name", LIKELIHOODS)
def test_derivatives(name):
    for hypothesis, _, arguments, expected in evaluated(name, differences):
        found = np.stack(hypothesis.derivatives(**arguments), axis=-1)[0]
        assert_allclose(found, expected, rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("name", [name for name in PARTICLE_CASES if name != "parametric"])
@pytest.mark.parametrize("group", [None, "site"])
def test_the_expansion_from_derivatives_is_that_from_differences(name, group):
    case, rng = PARTICLE_CASES[name], np.random.default_rng(0)
    structure = case.hypothesis.bind(Data.of(case.frame, "y", group)).structure
    p, subsets = structure.dimension, np.array([[0, 1], [3, 2], [1, 3]])
    given = structure.sample_prior(rng, 3), subsets, rng.normal(0, 0.1, (3, p, p)), 0.6
    found, expected = structure.expansion(*given), Parametric.expansion(structure, *given)
    for ours, theirs in zip(found, expected, strict=True):
        assert_allclose(ours, theirs, rtol=2e-3, atol=1e-4)


BY_TRIALS = af.LogisticRegression(**LEVEL, trials="n")


@pytest.mark.parametrize(
    ("hypothesis", "changed", "cause"),
    [
        (BY_TRIALS, {"y": [1, 4]}, "row 1: '4' is not at most the number of trials"),
        (BY_TRIALS, {"n": [3, 2.5]}, "column 'n', row 1.*not a count"),
        (BY_TRIALS, {"n": [3, None]}, "column 'n' has a missing value"),
        (BY_TRIALS, {"y": [-1, 0]}, "not a count"),
        (af.ProbitRegression(**LEVEL, trials="m"), {}, "unknown column 'm'"),
        (af.LogisticRegression(**LEVEL), {}, "row 1.*not binary"),
        (af.PoissonRegression(**LEVEL), {"y": [0.5, 1]}, "not a count"),
        (af.PoissonRegression(**LEVEL), {"y": [1e11, 1]}, "limit of 1e"),
        (af.PoissonRegression(**LEVEL, offset="log(n)"), {"n": [1, 0]}, "offset.*finite.*row 1"),
        (af.NegativeBinomialRegression(**LEVEL, shape=2), {"y": [-2, 1]}, "not a count"),
        (af.StudentRegression(**LEVEL, df=3, scale=1), {"y": [np.inf, 1]}, "not a finite"),
    ],
)
def test_impossible_data_are_refused(hypothesis, changed, cause):
    with pytest.raises(af.InputError, match=cause):
        af.decompose(hypothesis, pd.DataFrame({"y": [1, 2], "n": [3, 3]} | changed), "y")


@pytest.mark.parametrize(
    ("family", "keys", "cause"),
    [
        (af.LogisticRegression, {"trials": "n", "success": "yes"}, "no success label"),
        (af.NegativeBinomialRegression, {}, "shape: this key is required"),
        (af.NegativeBinomialRegression, {"shape": 0}, "shape: must be positive"),
        (af.StudentRegression, {"df": True, "scale": 1}, "df: must be a number"),
        (af.PoissonRegression, {"transform": "log"}, "is discrete"),
    ],
)
def test_impossible_keys_are_refused(family, keys, cause):
    with pytest.raises(af.InputError, match=cause):
        family(**LEVEL, **keys)


@pytest.mark.parametrize(
    ("fixed", "cause"),
    [({"shape": 3}, "already known"), ({"coefficients": {"Intercept": 99}}, "too large")],
)
def test_impossible_simulations_are_refused(fixed, cause):
    with pytest.raises(af.InputError, match=cause):
        af.NegativeBinomialRegression(**LEVEL, shape=2).simulate(5, fixed=fixed)


def test_a_fixed_shape_gives_the_stated_variance():
    hypothesis = af.NegativeBinomialRegression(
        **LEVEL, shape={"distribution": "exponential", "rate": 1}
    )
    y = hypothesis.simulate(50_000, fixed={"shape": 2, "coefficients": {"Intercept": np.log(4)}})
    assert_allclose([y.mean(), y.var()], [4, 4 + 4**2 / 2], rtol=0.04)

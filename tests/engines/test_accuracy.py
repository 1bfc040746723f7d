"""Badly scaled problems, against 120-digit arithmetic."""

from functools import cache
from itertools import combinations
from math import comb

import mpmath
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from support.problems import PROBLEMS, regression
from support.studies import curves_at_once

import allfolds as af
from allfolds.engines import Options, held_out_scores
from allfolds.hypotheses import Data


@mpmath.workdps(120)
def precise_terms(frame, columns, prior_sd, noise_sd, variance_prior, sizes):
    """T[j, k − 1] at the given k, from the textbook updates of the coefficients' posterior."""
    precise, d = np.vectorize(mpmath.mpf, otypes=[object]), len(frame)
    x = precise(np.column_stack([np.ones(d), frame[columns].to_numpy(float)]))
    y = precise(frame["y"].to_numpy(float))

    @cache
    def posterior(train):
        """The coefficients' mean and covariance, and the residual sum of squares, with σ = 1."""
        if not train:
            return 0 * x[0], precise(np.eye(len(x[0]))) * (mpmath.mpf(prior_sd) / noise_sd) ** 2, 0
        (mean, cov, squares), j = posterior(train[:-1]), train[-1]
        gain, error = cov @ x[j], y[j] - x[j] @ mean
        variance = 1 + x[j] @ gain
        cov = cov - np.outer(gain, gain / variance)
        return mean + gain * (error / variance), cov, squares + error**2 / variance

    table = np.zeros((d, len(sizes)))
    for column, k in enumerate(sizes):
        for train in combinations(range(d), k - 1):
            mean, cov, squares = posterior(train)
            held = np.setdiff1d(range(d), train)
            errors = (y[held] - x[held] @ mean).astype(float)
            sd = noise_sd * np.sqrt((1 + np.sum(x[held] @ cov * x[held], axis=1)).astype(float))
            if variance_prior is None:
                scores = stats.norm.logpdf(errors, 0, sd)
            else:
                a = variance_prior["shape"] + (k - 1) / 2
                b = variance_prior["scale"] + float(squares) / 2
                scores = stats.t.logpdf(errors, 2 * a, 0, sd * np.sqrt(b / a))
            table[held, column] += scores / comb(d - 1, k - 1)
    return table


@pytest.mark.parametrize("name", PROBLEMS)
def test_enumeration(name):
    frame, *model, sizes = PROBLEMS[name]
    curve = af.decompose(regression(*model), frame, "y", method="exact")
    expected = precise_terms(frame, *model, sizes)
    assert_allclose(curve.terms[:, np.array(sizes) - 1], expected, rtol=0, atol=1e-6)


def near(level, steps=(0, 1, -2, 3, 1, -1)):
    """Counts that lie the given numbers of Poisson standard deviations from `level`."""
    return [level + round(level**0.5 * step) for step in steps]


@cache
@mpmath.workdps(120)
def precise_evidence(hypothesis, counts):
    """The textbook formula, with enough digits to survive its cancellation."""
    n, total, log_gamma = len(counts), sum(counts), mpmath.loggamma
    if isinstance(hypothesis, af.GammaPoisson):
        a, b = mpmath.mpf(hypothesis.prior_shape), mpmath.mpf(hypothesis.prior_rate)
        ways = log_gamma(a + total) - log_gamma(a) - sum(log_gamma(y + 1) for y in counts)
        return ways + a * mpmath.log(b) - (a + total) * mpmath.log(b + n)
    a, b = mpmath.mpf(hypothesis.a), mpmath.mpf(hypothesis.b)
    m, y = (n, total) if isinstance(hypothesis, af.BetaGeometric) else (total, n - total)
    return mpmath.log(mpmath.beta(a + m, b + y) / mpmath.beta(a, b))


def precise_score(hypothesis, own, given):
    given = tuple(y for datum in given for y in datum)
    return float(precise_evidence(hypothesis, given + own) - precise_evidence(hypothesis, given))


def precise_count_terms(hypothesis, data):
    """T[j, k − 1], for data that are tuples of counts."""
    table = np.empty((len(data), len(data)))
    for j, size in np.ndindex(table.shape):
        subsets = combinations(data[:j] + data[j + 1 :], size)
        table[j, size] = np.mean([precise_score(hypothesis, data[j], each) for each in subsets])
    return table


MIXED = [0, 3, 10**15, 5 * 10**14, 10**15 - 2, 10**15 - 1]
SMALL = [0, 4, 0, 1, 17, 2]
COUNTS = {
    "millions": (af.GammaPoisson(2, 2e-6), near(10**6)),
    "trillions": (af.GammaPoisson(1, 1e-12), near(10**12)),
    "a sum beyond 2^53": (af.GammaPoisson(1, 1e-15), near(4 * 10**15)),
    "tiny and huge": (af.GammaPoisson(1, 1e-15), MIXED),
    "one at the mean of two": (af.GammaPoisson(1, 1e-15), [0, 0, *[10**15] * 2, *[2 * 10**15] * 2]),
    "tiny after huge": (af.GammaPoisson(0.5, 1e-3), [1, 0, 2, 9 * 10**15, 9 * 10**15, 3]),
    "prior far below": (af.GammaPoisson(1, 1e-7), near(10**15)),
    "prior far above": (af.GammaPoisson(1e15, 1), SMALL),
    "huge shape": (af.GammaPoisson(1e30, 1e15), near(10**15)),
    "huge shape, small counts": (af.GammaPoisson(3e40, 1e40), SMALL),
    "tiny shape": (af.GammaPoisson(1e-50, 1e-50), SMALL),
    "geometric": (af.BetaGeometric(1, 1e15), near(10**15)),
    "geometric, tiny and huge": (af.BetaGeometric(0.5, 0.5), MIXED),
    "geometric, prior in conflict": (af.BetaGeometric(1e12, 2), MIXED),
    "geometric, huge shapes": (af.BetaGeometric(1e25, 1e40), MIXED),
    "geometric, tiny shapes": (af.BetaGeometric(1e-50, 1e-40), SMALL),
    "coin, huge shapes": (af.BetaBernoulli(1e15, 3e15), [0, 1, 1, 0, 0, 0]),
}
closely = {"rtol": 1e-10, "atol": 1e-7}


@pytest.mark.parametrize("name", COUNTS)
@pytest.mark.parametrize("groups", [[0, 1, 2, 3, 4, 5], [0, 1, 2, 2, 3, 4]], ids=["rows", "groups"])
def test_counts_on_every_route(name, groups):
    hypothesis, counts = COUNTS[name]
    frame = pd.DataFrame({"y": counts, "site": groups})
    data = [tuple(rows.tolist()) for _, rows in frame.groupby("site")["y"]]
    expected = precise_count_terms(hypothesis, data)
    exact, sampled = (
        af.decompose(hypothesis, frame, "y", "site", method=method, tolerance=1)
        for method in ("exact", "sampled")
    )
    assert_allclose(exact.scores, expected.mean(axis=0), **closely)
    assert_allclose(exact.shapley, expected.mean(axis=1), **closely)
    for curve in (exact, sampled):
        assert_allclose(curve.pointwise_loo, expected[:, -1], **closely)
        assert_allclose(curve.log_evidence, expected.mean(axis=0).sum(), **closely)
    miss = np.abs(sampled.scores - exact.scores)
    assert (miss <= 5 * sampled.mcse + 1e-7 + 1e-10 * np.abs(exact.scores)).all()
    held_out = held_out_scores(hypothesis.bind(Data.of(frame, "y", "site")), 2, Options())
    assert_allclose(
        held_out, [precise_score(hypothesis, own, data[:2]) for own in data[2:]], **closely
    )


@pytest.mark.parametrize("hypothesis", [af.GammaPoisson(1, 1e-15), af.BetaGeometric(2, 1e15)])
@pytest.mark.parametrize("values", [near(10**15, (-1, 2)), [3, 10**15]])
def test_hundreds_of_huge_counts(hypothesis, values):
    """With two distinct counts, the mean over subsets is a hypergeometric sum."""
    (low, high), repeats = values, (200, 100)
    curve = af.decompose(hypothesis, np.repeat(values, repeats), method="exact")
    for size in (0, 1, 7, 290, 299):
        expected = 0.0
        for own, share, highs in ((low, 2 / 3, 100), (high, 1 / 3, 99)):
            for h in range(max(0, size + highs - 299), min(size, highs) + 1):
                score = precise_score(hypothesis, (own,), [(low,) * (size - h), (high,) * h])
                expected += share * stats.hypergeom.pmf(h, 299, highs, size) * score
        assert_allclose(curve.scores[size], expected, **closely)
    everything = precise_evidence(hypothesis, (low,) * 200 + (high,) * 100)
    assert_allclose(curve.log_evidence, float(everything), **closely)


@pytest.mark.parametrize("mean", [1e-9, 3.5, 1e15])
@pytest.mark.parametrize("shape", [1e-20, 2.0, 1e15, 1e40])
@mpmath.workdps(120)
def test_counts_with_known_parameters(mean, shape):
    counts = [0, 1, 14, 15, *near(10**15)]
    mixed = af.GammaPoisson(shape, shape / mean)
    poisson = [float(y * mpmath.log(mean) - mean - mpmath.loggamma(y + 1)) for y in counts]
    for hypothesis, expected in (
        (af.Poisson(mean), poisson),
        (af.NegativeBinomial(mean, shape), [float(precise_evidence(mixed, (y,))) for y in counts]),
    ):
        assert_allclose(af.decompose(hypothesis, counts).pointwise_loo, expected, **closely)
        assert_allclose(curves_at_once(hypothesis, np.array([counts]).T)[:, 0], expected, **closely)


def test_large_groups_under_a_concentrated_prior():
    hypothesis, data = af.BetaBernoulli(1e9, 3e9), [(1,) * 5000, (0, 1) * 3000, (0,) * 7000]
    frame = pd.DataFrame([(y, j) for j, rows in enumerate(data) for y in rows], columns=["y", "j"])
    curve = af.decompose(hypothesis, frame, "y", "j")
    assert_allclose(curve.terms, precise_count_terms(hypothesis, data), rtol=0, atol=1e-8)


@pytest.mark.parametrize("hypothesis", [af.GammaPoisson(1, 1), af.BetaGeometric(1, 1)])
def test_counts_that_sum_past_the_limit_are_refused(hypothesis):
    with pytest.raises(af.InputError, match=r"limited to 1e\+18"):
        af.decompose(hypothesis, [10**15] * 1001)


def test_a_long_coin_curve_sums_to_the_beta_function():
    y = np.arange(20_000) % 10 < 3
    expected = float(mpmath.log(mpmath.beta(2 + 6_000, 3 + 14_000) / mpmath.beta(2, 3)))
    assert af.decompose(af.BetaBernoulli(2, 3), y).scores.sum() == pytest.approx(expected, abs=1e-7)


def test_enumeration_beyond_one_batch_matches_the_closed_form_on_any_cores():
    y = np.random.default_rng(0).normal(size=22)
    expected = af.decompose(af.NormalMean(1, 0, 2), y)
    for hypothesis in (
        af.MultivariateNormal(0, np.eye(22) + 4),
        af.LinearRegression("1", prior_sd=2, noise_sd=1),
    ):
        one, two = (af.decompose(hypothesis, y, method="exact", cores=cores) for cores in (1, 2))
        assert_allclose(one.scores, expected.scores, rtol=0, atol=1e-10)
        assert_allclose(one.shapley, expected.shapley, rtol=0, atol=1e-10)
        assert (one.terms == two.terms).all()

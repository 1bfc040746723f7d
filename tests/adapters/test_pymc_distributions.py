"""PyMC's composite and constrained distributions, against derivations that do not use PyMC."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from support import ROOT
from support.agreement import assert_agrees

import allfolds as af

pytestmark = pytest.mark.interop

Y = np.array([0.5, 1.0, 2.5, 0.2, 1.4])
TRIPLES = np.array([[0.9, 1.2, -0.4], [-0.3, -0.8, 0.1], [1.5, 0.7, -1.1], [0.2, -0.4, 0.9]])


def nodes(*intervals, count=80):
    """A product of Gauss–Legendre rules: each coordinate of the nodes, and then their weights."""
    x, w = special.roots_legendre(count)
    axes = np.meshgrid(*(low + (high - low) * (x + 1) / 2 for low, high in intervals))
    weights = np.prod(np.meshgrid(*(w * (high - low) / 2 for low, high in intervals)), axis=0)
    return *(axis.ravel() for axis in axes), weights.ravel()


def by_quadrature(prior_mass, densities):
    """The exact curve, from each node's prior mass and each row's density at each node."""
    assert prior_mass.sum() == pytest.approx(1, abs=1e-5)
    densities = np.array(densities)
    evidence = af.SubsetEvidence(lambda rows: np.log(densities[rows].prod(axis=0) @ prior_mass))
    return af.decompose(evidence, np.arange(len(densities)), method="exact")


def test_a_truncated_likelihood_with_truncated_priors(pm):
    with pm.Model() as model:
        # PyMC draws the first by its quantile function, and the second by rejection.
        mean = pm.Truncated("mean", pm.Laplace.dist(0, 1), lower=0.2, upper=3)
        scale = pm.Truncated("scale", pm.Wald.dist(1, 2), lower=0.3, upper=2)
        pm.Truncated("y", pm.Logistic.dist(mean, scale), lower=0, upper=4, observed=Y)

    def truncated(whole, x, low, high):
        return whole.pdf(x) / (whole.cdf(high) - whole.cdf(low))

    mean, scale, weights = nodes((0.2, 3), (0.3, 2))
    prior = truncated(stats.laplace(), mean, 0.2, 3)
    prior *= truncated(stats.invgauss(0.5, scale=2), scale, 0.3, 2)
    rows = [truncated(stats.logistic(mean, scale), y, 0, 4) for y in Y]
    assert_agrees(af.decompose(af.from_pymc(model), Y), by_quadrature(prior * weights, rows))


def test_a_mixture_likelihood_with_a_mixture_prior(pm):
    with pm.Model() as model:
        mean = pm.NormalMixture("mean", [0.3, 0.7], [-1, 2], [0.5, 1])
        components = [pm.Normal.dist(mean, 0.7), pm.Exponential.dist(1)]
        pm.Mixture("y", pm.Dirichlet("share", [2.0, 3]), components, observed=Y)
    mean, share, weights = nodes((-5, 9), (0, 1))
    prior = 0.3 * stats.norm.pdf(mean, -1, 0.5) + 0.7 * stats.norm.pdf(mean, 2, 1)
    prior *= stats.beta.pdf(share, 2, 3)
    rows = [share * stats.norm.pdf(y, mean, 0.7) + (1 - share) * np.exp(-y) for y in Y]
    assert_agrees(af.decompose(af.from_pymc(model), Y), by_quadrature(prior * weights, rows))


def test_a_mixture_prior_on_a_positive_parameter(pm):
    with pm.Model() as model:
        sd = pm.Mixture("sd", [0.4, 0.6], [pm.HalfNormal.dist(0.5), pm.Gamma.dist(6, 3)])
        pm.Normal("y", 0, sd, observed=Y)
    sd, weights = nodes((0, 12), count=200)
    prior = 0.4 * stats.halfnorm.pdf(sd, scale=0.5) + 0.6 * stats.gamma.pdf(sd, 6, scale=1 / 3)
    rows = [stats.norm.pdf(y, 0, sd) for y in Y]
    assert_agrees(af.decompose(af.from_pymc(model), Y), by_quadrature(prior * weights, rows))


@pytest.mark.parametrize("shape", [(3,), (2, 3)])
def test_effects_that_sum_to_zero(pm, shape):
    cell = np.array([0, 1, 5, 3, 0]) % np.prod(shape)
    with pm.Model() as model:
        effects = pm.ZeroSumNormal("effects", 1.5, n_zerosum_axes=len(shape), shape=shape)
        pm.Normal("y", effects.ravel()[cell], 0.8, observed=Y)
    # Such effects are independent normals, projected onto the contrasts of each axis.
    projection = np.ones((1, 1))
    for levels in shape:
        projection = np.kron(projection, np.eye(levels) - 1 / levels)
    cov = 1.5**2 * projection[np.ix_(cell, cell)] + 0.8**2 * np.eye(len(Y))
    exact = af.decompose(af.MultivariateNormal(np.zeros(len(Y)), cov), Y)
    assert_agrees(af.decompose(af.from_pymc(model), Y), exact)


def test_an_lkj_prior_on_correlations(pm):
    eta = 2
    with pm.Model() as model:
        factor = pm.LKJCorr("factor", n=3, eta=eta)
        pm.MvNormal("y", np.zeros(3), chol=factor, observed=TRIPLES)
    # Lewandowski, Kurowicka and Joe (2009): r12, r13 and the partial r23|1 are independent betas.
    r12, r13, partial, weights = nodes(*[(-1, 1)] * 3, count=40)
    for r, shape in ((r12, eta + 0.5), (r13, eta + 0.5), (partial, eta)):
        weights = weights * stats.beta.pdf(r, shape, shape, -1, 2)
    sd2, sd3 = np.sqrt(1 - r12**2), np.sqrt(1 - r13**2)
    rows = [
        stats.norm.pdf(a)
        * stats.norm.pdf(b, r12 * a, sd2)
        * stats.norm.pdf(
            c, r13 * a + partial * sd3 * (b - r12 * a) / sd2, sd3 * np.sqrt(1 - partial**2)
        )
        for a, b, c in TRIPLES
    ]
    assert_agrees(af.decompose(af.from_pymc(model), TRIPLES), by_quadrature(weights, rows))


def test_an_lkj_prior_on_a_covariance(pm):
    with pm.Model() as model:
        sds = pm.Gamma.dist(8, 8)
        factor, *_ = pm.LKJCholeskyCov("factor", n=2, eta=2, sd_dist=sds)
        pm.MvNormal("y", np.zeros(2), chol=factor, observed=TRIPLES[:, :2])
    r, first, second, weights = nodes((-1, 1), (0, 4), (0, 4), count=40)
    prior = stats.beta.pdf(r, 2, 2, -1, 2) * stats.gamma.pdf([first, second], 8, 0, 1 / 8).prod(0)
    rows = [
        stats.norm.pdf(a, 0, first)
        * stats.norm.pdf(b, r * second * a / first, second * np.sqrt(1 - r**2))
        for a, b, _ in TRIPLES
    ]
    curve = af.decompose(af.from_pymc(model), TRIPLES[:, :2])
    assert_agrees(curve, by_quadrature(prior * weights, rows))


@pytest.mark.parametrize("centre", [0.5, 3.1])
def test_an_angle_lies_on_one_turn(pm, centre):
    # Around 3.1, the posterior lies on both sides of the cut at ±π.
    y = np.angle(np.exp(1j * (centre + Y - Y.mean())))
    with pm.Model() as model:
        pm.VonMises("y", pm.VonMises("direction", 2, 0.7), 2, observed=y)
    direction, weights = nodes((-np.pi, np.pi))
    prior = stats.vonmises.pdf(direction, 0.7, 2)
    rows = [stats.vonmises.pdf(each, 2, direction) for each in y]
    assert_agrees(af.decompose(af.from_pymc(model), y), by_quadrature(prior * weights, rows))


def assert_evidence(curve, exact, error=0.0):
    assert curve.log_evidence_mcse < 0.05
    assert abs(curve.log_evidence - exact) <= 4.5 * np.hypot(curve.log_evidence_mcse, error)


def test_a_gamma_regression_is_the_built_in_one(pm):
    trees = pd.read_csv(ROOT / "resources/trees.csv")
    trees["x"] = np.log(trees["Girth"] / 13)
    with pm.Model() as model:
        beta = pm.Normal("beta", 2, 2, shape=2)
        shape = pm.Gamma("shape", 2, 0.02)
        mean = pm.math.exp(beta[0] + beta[1] * trees["x"].to_numpy())
        pm.Gamma("y", shape, shape / mean, observed=trees["Volume"])
    built_in = af.GammaRegression(
        "x", 2, 2, shape={"distribution": "gamma", "shape": 2, "rate": 0.02}
    )
    rivals = {"pymc": af.from_pymc(model), "built in": built_in}
    found, exact = af.compare(rivals, trees, "Volume", tolerance=0.2).curves.values()
    assert_evidence(found, exact.log_evidence, exact.log_evidence_mcse)
    assert (np.abs(found.scores - exact.scores) <= 4.5 * np.hypot(found.mcse, exact.mcse)).all()


def test_a_non_centred_meta_analysis(pm):
    y, errors = pd.read_csv(ROOT / "resources/bcg.csv")[["log_ratio", "se"]].to_numpy().T
    with pm.Model() as model:
        effects = pm.Normal("mean", 0, 1) + pm.HalfNormal("sd", 0.5) * pm.Normal("z", shape=13)
        pm.Normal("y", effects, errors, observed=y)
    mean, sd, weights = nodes((-6, 6), (0, 3), count=200)
    prior = stats.norm.pdf(mean) * stats.halfnorm.pdf(sd, scale=0.5) * weights
    rows = stats.norm.pdf(y[:, None], mean, np.hypot(errors[:, None], sd))
    curve = af.decompose(af.from_pymc(model), y, tolerance=0.2)
    assert_evidence(curve, np.log(rows.prod(axis=0) @ prior))
    assert abs(curve.scores[0] - np.log(rows @ prior).mean()) <= 4.5 * curve.mcse[0]

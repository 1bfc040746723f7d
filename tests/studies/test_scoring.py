"""The numbers of a study's replicates, against derivations that share no code with them."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, special, stats
from support.oracles import CASES, PARTICLE_CASES, covariates
from support.studies import replicates_of
from support.widths import WIDTH_CASES

import allfolds as af
from allfolds.engines import Options
from allfolds.hypotheses import Data
from allfolds.hypotheses.regression import design
from allfolds.studies.covariates import BernoulliColumn, BlocksColumn, NormalColumn
from allfolds.studies.generators import generators
from allfolds.studies.scenario import Layout, Seeds, simulate
from allfolds.studies.scoring import Scorer

SEEDS = Seeds(1, "test", "truth")
XZ = {name: NormalColumn(distribution="normal") for name in "xz"}
SITES = XZ | {"site": BlocksColumn(distribution="blocks", size=3)}
CONJUGATE = {"relative_prior_sd": 2, "noise_variance_prior": {"shape": 3, "scale": 2}}
LINE = af.LinearRegression("x + z", prior_sd=2, noise_sd=0.7)
closely = {"rtol": 1e-9, "atol": 1e-9}


def scored(hypothesis, layout, count=3, parts=(), truth=None):
    """Each replicate's rows, and the scores."""
    replicates = replicates_of({"h": hypothesis}, truth or hypothesis, layout, count, parts)
    return [data.frame for data in replicates.data()], replicates.scored["h"]


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.any_rows])
@pytest.mark.parametrize("group", [None, "site"])
def test_every_exact_family_agrees_with_its_oracle(name, group):
    case, table = CASES[name], covariates(9)
    layout = Layout(table["site"].nunique() if group else 9, table, group)
    frames, found = scored(case.hypothesis, layout, parts=["pointwise"])
    for index, frame in enumerate(frames):
        keys, every = (frame[group] if group else frame.index).to_numpy(), np.arange(len(frame))
        loo = [case.predictive(frame, every[keys != k], every[keys == k]) for k in pd.unique(keys)]
        assert_allclose(found["pointwise"][index], loo, **closely)
        assert_allclose(found["elpd_loo_se"][index], np.std(loo) * len(loo) ** 0.5, **closely)
        evidence = case.predictive(frame, every[:0], every)
        assert_allclose(found["log_evidence"][index], evidence, **closely)


@pytest.mark.parametrize(
    "hypothesis",
    [
        af.LinearRegression("x * z + I(x**2)", prior_mean=1, prior_sd=2, noise_sd=1, offset="z"),
        af.LinearRegression("center(x) + z", g=5, prior_mean=0, transform="log", noise_sd=0.3),
        af.LinearRegression("x + z", **CONJUGATE),
        af.LinearRegression("x", prior_sd=1, noise_sd=1, random_intercept={"by": "site", "sd": 2}),
        af.LinearRegression("0", noise_sd=2),
        # Leverages of nearly 1, which the closed form leaves to the engines.
        af.LinearRegression("x + C(site > 1):z + I(x**2) + I(x**3)", prior_sd=1e7, noise_sd=1),
        af.GammaPoisson(2, 1),
    ],
)
@pytest.mark.parametrize("group", [None, "site"])
def test_replicates_together_equal_each_alone(hypothesis, group):
    layout = Layout(3 if group else 6, SITES, group, test_size=2)
    draws = simulate(hypothesis, {}, layout, SEEDS, range(4), "")
    sample = layout.sample(draws)
    found = Scorer(hypothesis, Options(), layout, ["fresh"]).score(SEEDS, range(4), sample, "")
    for index, (known, whole) in enumerate(zip(*sample, strict=True)):
        alone = hypothesis.simulate(whole, SEEDS.of(index, "outcome"))
        assert (draws["y"][index] == alone).all()
        curve = af.decompose(hypothesis, known.frame, "y", group)
        assert_allclose(found["log_evidence"][index], curve.log_evidence, rtol=1e-8)
        assert_allclose(found["loo"][index], curve.loo, rtol=1e-8)
        binding, data = hypothesis.bind(whole), list(range(layout.d))
        fresh = [
            binding.structure.along(np.array([*data, j]))[-1] for j in (layout.d, layout.d + 1)
        ]
        assert_allclose(found["fresh"][index], fresh + binding.constant[layout.d :], rtol=1e-7)


def test_replicates_whose_designs_differ_in_their_columns():
    rare = {"b": BernoulliColumn(distribution="bernoulli", p=0.1)}
    hypothesis = af.LinearRegression("C(b)", prior_sd=1, noise_sd=1)
    frames, found = scored(hypothesis, Layout(6, rare), 8, ["maximum"])
    assert set(found["parameters"]) == {1, 2}
    assert_allclose(found["loo"], [af.decompose(hypothesis, each, "y").loo for each in frames])


@pytest.mark.parametrize(
    "formula", ["z + x", "0 + x:z + x", "x * z - 1", "log(z + 9) + I(-x / 2 + z**2)", "1"]
)
def test_a_rowwise_design_is_formulaics(formula, monkeypatch):
    data = Data(covariates())
    assert design.is_rowwise(design.safe_formula(formula, data), data)
    ours = design.build_design(formula, data)
    monkeypatch.setattr(design, "is_rowwise", lambda *_: False)
    theirs = design.build_design(formula, data)
    assert ours.names == theirs.names
    assert_allclose(ours.matrix, theirs.matrix, rtol=1e-15)


@pytest.mark.parametrize(
    "formula", ["center(x)", "I(x - x.mean())", "I(x / max(x))", "C(x)", "2:x"]
)
def test_a_formula_that_reads_other_rows_is_not_rowwise(formula):
    data = Data(covariates())
    assert not design.is_rowwise(design.safe_formula(formula, data), data)


@given(seeds=st.lists(st.integers(0, 2**128 - 1), min_size=1, max_size=4))
def test_generators_are_numpys(seeds):
    for seed, ours in zip(seeds, generators([each.to_bytes(16) for each in seeds]), strict=True):
        theirs = np.random.default_rng(seed)
        assert (ours.random(3) == theirs.random(3)).all()
        assert [r.random() for r in ours.spawn(2)] == [r.random() for r in theirs.spawn(2)]


def linear(frame):
    return np.column_stack([np.ones(len(frame["x"])), frame["x"], frame["z"]])


def binomial(link):
    return lambda f, t: stats.bernoulli.logpmf(f["y"], link(linear(f) @ t))


#: A hypothesis, its rows' log likelihood at free parameters, and their number.
LIKELIHOODS = {
    "normal": (af.Normal(1, 2), lambda f, t: stats.norm.logpdf(f["y"], 1, 2), 0),
    "mean": (af.NormalMean(2, 1, 3), lambda f, t: stats.norm.logpdf(f["y"], t[0], 2), 1),
    "log": (
        af.NormalMean(2, 0, 1, transform="log"),
        lambda f, t: stats.lognorm.logpdf(f["y"], 2, scale=np.exp(t[0])),
        1,
    ),
    "coin": (af.BetaBernoulli(9, 9), lambda f, t: binomial(special.expit)(f, [t[0], 0, 0]), 1),
    "counts": (af.GammaPoisson(9, 3), lambda f, t: stats.poisson.logpmf(f["y"], np.exp(t[0])), 1),
    "waits": (
        af.BetaGeometric(9, 9),
        lambda f, t: stats.geom.logpmf(f["y"] + 1, special.expit(t[0])),
        1,
    ),
    "line": (LINE, lambda f, t: stats.norm.logpdf(f["y"], linear(f) @ t, 0.7), 3),
    "conjugate": (
        af.LinearRegression("x + z", **CONJUGATE),
        lambda f, t: stats.norm.logpdf(f["y"], linear(f) @ t[:3], np.exp(t[3])),
        4,
    ),
    "unknown noise": (
        af.LinearRegression("x + z", prior_sd=1, noise_sd=stats.halfnorm(scale=2)),
        lambda f, t: stats.norm.logpdf(f["y"], linear(f) @ t[:3], np.exp(t[3])),
        4,
    ),
    "unknown sd of a log": (
        af.NormalMean(stats.halfnorm(), 0, 1, transform="log"),
        lambda f, t: stats.lognorm.logpdf(f["y"], np.exp(t[1]), scale=np.exp(t[0])),
        2,
    ),
    "a predictor for the noise": (
        af.LinearRegression("x + z", prior_sd=1, noise_sd={"formula": "z", "prior_sd": 0.5}),
        lambda f, t: stats.norm.logpdf(f["y"], linear(f) @ t[:3], np.exp(t[3] + t[4] * f["z"])),
        5,
    ),
    "logistic": (af.LogisticRegression("x + z", prior_sd=0.5), binomial(special.expit), 3),
    "shrunk": (
        af.ProbitRegression("x + z", prior_sd=stats.uniform(0.1, 0.3)),
        binomial(special.ndtr),
        3,
    ),
    "student": (
        af.StudentRegression("x + z", prior_sd=1, df=5, scale=stats.lognorm(0.5)),
        lambda f, t: stats.t.logpdf(f["y"], 5, linear(f) @ t[:3], np.exp(t[3])),
        4,
    ),
}


@pytest.mark.parametrize("name", LIKELIHOODS)
def test_the_maximum_is_an_optimisers(name):
    hypothesis, log_likelihood, count = LIKELIHOODS[name]
    frames, found = scored(hypothesis, Layout(40, XZ), 2, ["maximum"])
    for frame, maximum in zip(frames, found["maximum"], strict=True):
        search = optimize.minimize(
            lambda t, f=frame: -log_likelihood(f, t).sum(),
            np.zeros(count or 1),
            method="Powell",
            tol=1e-9,
        )
        assert maximum == pytest.approx(-search.fun, abs=1e-5)
    assert (found["parameters"] == count).all()


def test_a_preset_has_the_maximum_of_least_squares():
    found, expected = (
        scored(each, Layout(30, XZ), 2, ["maximum"], LINE)[1]
        for each in (af.LinearRegression("x + z", priors="jzs"), LIKELIHOODS["conjugate"][0])
    )
    assert_allclose(found["maximum"], expected["maximum"], atol=1e-5)
    assert (found["parameters"] == 4).all()


def test_waic_with_an_unknown_noise_sd_is_that_of_the_conjugate_form():
    """A degree of freedom of 1e6 leaves the prior normal, but rules out the closed form."""
    found, expected = (
        scored(
            af.LinearRegression("x + z", **CONJUGATE, **more), Layout(30, XZ), 2, ["waic"], LINE
        )[1]
        for more in ({"prior_df": 1e6}, {})
    )
    assert_allclose(found["waic"], expected["waic"], atol=0.15)


@pytest.mark.parametrize("family", [partial(af.LinearRegression, noise_sd=1), af.ProbitRegression])
def test_a_collinear_column_is_no_parameter(family):
    plain, twice = (family(formula, prior_sd=0.5) for formula in ("x", "x + I(2 * x)"))
    first, second = (
        scored(each, Layout(30, XZ), 2, ["maximum"], plain)[1] for each in (plain, twice)
    )
    assert_allclose(second["maximum"], first["maximum"], atol=1e-6)
    assert second["parameters"].tolist() == [2, 2]


def test_a_category_that_only_fresh_rows_have_needs_stated_levels():
    layout = Layout(3, pd.DataFrame({"b": [0, 0, 0, 1]}), test_size=1)
    stated, plain = (
        af.LinearRegression(f, prior_sd=1, noise_sd=1) for f in ("C(b, levels=[0, 1])", "C(b)")
    )
    same = scored(af.LinearRegression("b", prior_sd=1, noise_sd=1), layout, truth=stated)[1]
    assert_allclose(scored(stated, layout)[1]["test_loss"], same["test_loss"])
    with pytest.raises(af.InputError, match="State all the levels"):
        scored(plain, layout, truth=stated)


def test_separated_data_have_the_supremum():
    table = pd.DataFrame({"x": [-2.0, -1, 1, 2]})
    steep = af.LogisticRegression("0 + x", prior_mean=50, prior_sd=1)
    flat = af.LogisticRegression("x", prior_sd=1)
    maximum = scored(flat, Layout(4, table), 1, ["maximum"], steep)[1]["maximum"]
    assert maximum == pytest.approx(0, abs=1e-5)


def log_prior(name, t):
    """Of the free parameters of `LIKELIHOODS`, up to a constant."""
    if name == "conjugate":
        return (
            stats.norm.logpdf(t[:3], 0, 2 * np.exp(t[3])).sum() - 6 * t[3] - 2 * np.exp(-2 * t[3])
        )
    if name in ("coin", "waits"):
        return 9 * (special.log_expit(t[0]) + special.log_expit(-t[0]))
    if name == "counts":
        return 9 * t[0] - 3 * np.exp(t[0])
    mean, sd = {"mean": (1, 3), "line": (0, 2), "logistic": (0, 0.5)}[name]
    return stats.norm.logpdf(t, mean, sd).sum()


@pytest.mark.parametrize(
    "name", ["mean", "coin", "counts", "waits", "line", "conjugate", "logistic"]
)
@pytest.mark.parametrize("group", [None, "site"])
def test_waic_is_that_of_quadrature(name, group):
    """Gauss–Hermite nodes around the posterior's mode."""
    hypothesis, log_likelihood, count = LIKELIHOODS[name]
    (frame,), found = scored(hypothesis, Layout(8 if group else 24, SITES, group), 1, ["waic"])
    frame = {column: frame[column].to_numpy() for column in frame}

    def log_joint(t):
        return log_prior(name, t) + log_likelihood(frame, t).sum()

    mode = optimize.minimize(lambda t: -log_joint(t), np.zeros(count))
    slope = partial(optimize.approx_fprime, f=log_joint, epsilon=1e-4)
    curvature = -optimize.approx_fprime(mode.x, slope, 1e-4).reshape(count, count)
    points, masses = np.polynomial.hermite_e.hermegauss({1: 30, 3: 7, 4: 6}[count])
    grid = np.stack(np.meshgrid(*[np.arange(len(points))] * count), axis=-1).reshape(-1, count)
    nodes = mode.x + points[grid] @ np.linalg.inv(np.linalg.cholesky(curvature))
    terms = np.array([log_likelihood(frame, t) for t in nodes])
    logs = terms.sum(axis=1) + [log_prior(name, t) for t in nodes]
    weights = special.softmax(logs + (np.log(masses) + points**2 / 2)[grid].sum(axis=1))
    terms = terms.reshape(len(nodes), -1, 3 if group else 1).sum(axis=2)
    waic = np.sum(np.log(weights @ np.exp(terms)) - weights @ (terms - weights @ terms) ** 2)
    assert found["waic"][0] == pytest.approx(waic, abs=0.03 if count > 1 else 1e-6)


def test_particles_give_the_evidence_and_loo_without_a_curve():
    case = PARTICLE_CASES["logistic"]
    (frame,), found = scored(case.hypothesis, Layout(7, covariates()), 1)
    every = np.arange(7)
    loo = np.mean([case.predictive(frame, np.delete(every, j), every[j : j + 1]) for j in every])
    assert "curve" not in found
    assert found["loo"][0] == pytest.approx(loo, abs=0.01)
    assert found["log_evidence"][0] == pytest.approx(
        case.predictive(frame, every[:0], every), abs=0.01
    )


@pytest.mark.parametrize(
    ("hypothesis", "part", "cause"),
    [
        (CASES["gaussian_process"].hypothesis, "maximum", "aic and bic need"),
        (CASES["gaussian_process"].hypothesis, "waic", "waic needs"),
        (CASES["mixed_regression"].hypothesis, "maximum", "aic and bic need"),
        (PARTICLE_CASES["parametric"].hypothesis, "maximum", "aic and bic need"),
        (WIDTH_CASES["conjugate_with_sites"].hypothesis, "waic", "waic needs"),
        (af.LinearRegression("C(x)", **CONJUGATE), "maximum", "fits the data exactly"),
    ],
)
def test_what_a_family_cannot_give_is_refused(hypothesis, part, cause):
    with pytest.raises(af.InputError, match=cause):
        scored(hypothesis, Layout(7, covariates()), 1, [part])

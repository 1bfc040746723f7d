"""Posterior means, sds and intervals, against closed forms and quadrature."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats
from support import ROOT
from support.problems import EPOCH

import allfolds as af
from allfolds.engines.particles.sampler import ParticleSampler

RNG = np.random.default_rng(3)
FRAME = pd.DataFrame({"x": RNG.normal(50, 10, 24), "site": list("abcdef") * 4})
FRAME["y"] = 3 - 0.2 * FRAME["x"] + np.tile(RNG.normal(size=6), 4) + RNG.normal(size=24)
FRAME["w"] = RNG.uniform(0.5, 2, 24)
FRAME["z"] = RNG.normal(size=24)
FRAME["n"] = RNG.poisson(np.exp(1 + 0.4 * FRAME["z"]))
Y = FRAME["y"].to_numpy()
X = np.column_stack([np.ones(24), FRAME["x"]])
SITES = pd.get_dummies(FRAME["site"]).to_numpy(float)
SUMMARY = ["mean", "sd", "lower", "upper"]


def coefficients(hypothesis, data=FRAME, outcome=None, **options):
    return af.decompose(hypothesis, data, outcome, curve=False, **options).coefficients


def summary(law):
    return [law.mean(), law.std(), *law.ppf([0.025, 0.975])]


def on_a_grid(values, weights):
    values, weights = (each.ravel() for each in np.broadcast_arrays(values, weights))
    values, places = np.unique(values, return_inverse=True)
    weights = np.bincount(places, weights) / weights.sum()
    mean = weights @ values
    limits = np.interp([0.025, 0.975], np.cumsum(weights) - weights / 2, values)
    return [mean, np.sqrt(weights @ (values - mean) ** 2), *limits]


def assert_near(row, expected):
    """Within the Monte Carlo error of a few thousand draws."""
    assert abs(row["mean"] - expected[0]) < 5 * row["mcse"] + 0.005 * expected[1]
    assert row["mcse"] < 0.06 * expected[1]
    assert row["sd"] == pytest.approx(expected[1], rel=0.08)
    assert_allclose(row[["lower", "upper"]], expected[2:], atol=0.25 * expected[1])


def given_covariances(prior, noise, design=X, mean=0.0, y=Y):
    """The log evidence, and the coefficients' posterior means and sds, by the textbook formulas."""
    mean = np.broadcast_to(mean, len(prior))
    covariance = design @ prior @ design.T + noise
    gain = np.linalg.solve(covariance, design @ prior).T
    residual = y - design @ mean
    fit = np.linalg.slogdet(covariance)[1] + residual @ np.linalg.solve(covariance, residual)
    return -fit / 2, mean + gain @ residual, np.sqrt(np.diag(prior - gain @ design @ prior))


def mixed(fits, log_prior):
    """From those fits on a grid: the grid's weights, and each coefficient's summary."""
    evidences, means, sds = map(np.array, zip(*fits, strict=True))
    weights = special.softmax(evidences + np.ravel(log_prior))
    rows = []
    for centres, widths in zip(means.T, sds.T, strict=True):
        spread = np.sqrt(weights @ (widths**2 + (centres - weights @ centres) ** 2))
        beta = weights @ centres + spread * np.linspace(-10, 10, 801)
        rows.append(on_a_grid(beta, stats.norm.pdf(beta[:, None], centres, widths) @ weights))
    return weights, rows


@pytest.mark.parametrize(
    ("hypothesis", "y", "laws"),
    [
        (af.BetaBernoulli(2, 3), [1, 1, 0, 1], {"p": stats.beta(5, 4)}),
        (af.BetaGeometric(2, 3), [0, 4, 1], {"p": stats.beta(5, 8)}),
        (af.GammaPoisson(2, 0.5), [0, 4, 1], {"rate": stats.gamma(7, scale=1 / 3.5)}),
        (af.NormalMean(2, 1, 1), [3.0, 5.0], {"mean": stats.norm(2, (2 / 3) ** 0.5)}),
        (
            af.NormalMean(1, 0, 1, transform="log"),
            [np.e**3],
            {"mean": stats.norm(1.5, 0.5**0.5)},
        ),
        (
            af.DirichletCategorical({"a": 1, "b": 2, "c": 0.5}),
            ["b", "a", "b"],
            {"p[a]": stats.beta(2, 4.5), "p[b]": stats.beta(4, 2.5), "p[c]": stats.beta(0.5, 6)},
        ),
        (af.Normal(0, 1), [1.0], {}),
    ],
)
def test_conjugate_families(hypothesis, y, laws):
    table = coefficients(hypothesis, y)
    assert list(table.index) == list(laws)
    assert not table["mcse"].any()
    for name, law in laws.items():
        assert_allclose(table.loc[name, SUMMARY], summary(law))


@pytest.mark.parametrize("group", [None, "site"])
def test_known_widths_with_weights_and_a_random_intercept(group):
    model = af.LinearRegression(
        "y ~ x + (1 | site)",
        prior_mean={"Intercept": 2},
        prior_sd={"Intercept": 5, "x": 0.1},
        noise_sd=1.5,
        random_sd=0.7,
        weights="w",
    )
    noise = np.diag(1.5**2 / FRAME["w"]) + 0.7**2 * SITES @ SITES.T
    _, means, sds = given_covariances(np.diag([25, 0.01]), noise, mean=[2, 0])
    table = coefficients(model, group=group)
    assert list(table.index) == ["Intercept", "x"]
    assert_allclose(table[SUMMARY], [summary(law) for law in map(stats.norm, means, sds)])


def test_the_g_prior_shrinks_least_squares_and_has_student_posteriors():
    variance = {"shape": 2, "scale": 3}
    model = af.LinearRegression("y ~ x", g=9, prior_mean=0, noise_variance_prior=variance)
    inverse = np.linalg.inv(X.T @ X)
    means = 0.9 * inverse @ X.T @ Y
    scale = 3 + (Y @ Y - Y @ X @ means) / 2
    scales = np.sqrt(scale / 14 * 0.9 * np.diag(inverse))
    table = coefficients(model)
    assert_allclose(
        table[SUMMARY][:2],
        [summary(stats.t(28, *each)) for each in zip(means, scales, strict=True)],
    )
    sigma = np.linspace(0.2, 20, 100_000)
    density = sigma * stats.invgamma.pdf(sigma**2, 14, scale=scale)
    assert_allclose(table.loc["noise_sd", SUMMARY], on_a_grid(sigma, density), rtol=1e-5)


@pytest.mark.parametrize("noise_sd", [0.5, stats.uniform(0.5, 1e-9)], ids=["exact", "particles"])
def test_a_badly_scaled_design_keeps_its_digits(noise_sd):
    table = coefficients(af.LinearRegression("y ~ t", prior_sd=1e12, noise_sd=noise_sd), EPOCH)
    t = EPOCH["t"] - EPOCH["t"].mean()
    slope = t @ EPOCH["y"] / (t @ t)
    expected = [EPOCH["y"].mean() - slope * EPOCH["t"].mean(), slope]
    assert_allclose(table["mean"][:2], expected, rtol=1e-6)
    assert table.loc["t", "sd"] == pytest.approx(0.5 / np.sqrt(t @ t), rel=1e-6)


def test_unknown_noise_and_random_intercepts():
    model = af.LinearRegression(
        "y ~ x + (1 | site)",
        prior_mean=1,
        prior_sd=5,
        noise_sd=stats.halfnorm(scale=2),
        random_sd=stats.halfnorm(scale=1),
        weights="w",
    )
    sigma, tau = np.meshgrid(np.linspace(0.4, 3, 53), np.arange(0.025, 4, 0.05))
    fits = [
        given_covariances(
            25 * np.eye(2), np.diag(s**2 / FRAME["w"]) + t**2 * SITES @ SITES.T, mean=1
        )
        for s, t in zip(sigma.ravel(), tau.ravel(), strict=True)
    ]
    weights, rows = mixed(fits, -(sigma**2) / 8 - tau**2 / 2)
    rows += [on_a_grid(each.ravel(), weights) for each in (sigma, tau)]
    table = coefficients(model)
    assert list(table.index) == ["Intercept", "x", "noise_sd", "random_sd.1|site"]
    for (_, row), expected in zip(table.iterrows(), rows, strict=True):
        assert_near(row, expected)


def test_a_predictor_for_the_noise():
    noise = {"formula": "0 + z", "prior_mean": 0.2, "prior_sd": 0.5}
    slopes = np.linspace(-1.5, 1.5, 301)
    fits = [given_covariances(25 * np.eye(2), np.diag(np.exp(2 * b * FRAME["z"]))) for b in slopes]
    weights, rows = mixed(fits, stats.norm.logpdf(slopes, 0.2, 0.5))
    table = coefficients(af.LinearRegression("y ~ x", prior_sd=5, noise_sd=noise))
    assert_near(table.loc["x"], rows[1])
    assert_near(table.loc["noise_sd: z"], on_a_grid(slopes, weights))


@pytest.mark.parametrize(
    ("keys", "prior"),
    [({"prior_df": 3}, stats.t(3)), ({"prior_sign": {"z": "positive"}}, stats.halfnorm())],
)
def test_priors_that_are_not_normal(keys, prior):
    beta = np.arange(-5.995, 6, 0.01)
    fit = stats.norm.logpdf(Y, beta[:, None] * FRAME["z"].to_numpy(), 5).sum(axis=1)
    table = coefficients(af.LinearRegression("y ~ 0 + z", prior_sd=1, noise_sd=5, **keys))
    assert list(table.index) == ["z"]
    assert_near(table.loc["z"], on_a_grid(beta, special.softmax(fit + prior.logpdf(beta))))


def test_default_priors_give_differences_between_levels():
    frame = FRAME.assign(f=list("uvw") * 8)
    frame["y"] = frame["f"].map({"u": 0, "v": 100, "w": 20}) + 7 * frame["x"] + frame["z"] / 10
    table = coefficients(af.LinearRegression("y ~ f + x", priors="jzs"), frame)
    assert list(table.index) == ["Intercept", "f[H.v]", "f[H.w]", "x", "noise_sd"]
    assert_allclose(table["mean"][:4], [frame["y"].mean(), 100, -30, 7], atol=0.1)


def test_correlations_of_three_effects_are_not_the_partial_ones():
    rng = np.random.default_rng(1)
    effects = rng.multivariate_normal(np.zeros(3), 0.1 * np.eye(3) + 0.9, 30)
    frame = pd.DataFrame(rng.normal(size=(150, 2)), columns=["a", "b"]).assign(one=1)
    frame["y"] = (frame * effects.repeat(5, axis=0)).sum(axis=1) + rng.normal(0, 0.05, 150)
    model = af.LinearRegression(
        "y ~ 0 + (1 + a + b | g)",
        noise_sd=0.05,
        random_sd=1,
        random_correlation={"distribution": "lkj", "eta": 1},
    )
    table = coefficients(model, frame.assign(g=np.arange(150) // 5), group="g", tolerance=0.3)
    # The partial correlations are near 0.47.
    assert_allclose(table["mean"], [0.9] * 3, atol=0.1)


@pytest.mark.parametrize("prior", ["normal", "g", "unknown width"])
def test_a_poisson_regression(prior):
    design = np.column_stack([np.ones(24), FRAME["z"] + 2])
    a, b = np.meshgrid(np.linspace(-2.5, 2.5, 251), np.linspace(-0.6, 1.4, 201))
    beta = np.stack([a, b], axis=-1)
    fit = stats.poisson.logpmf(FRAME["n"].to_numpy(), np.exp(beta @ design.T)).sum(axis=-1)
    widths = np.linspace(0.1025, 1.0975, 200)
    keys, density = {
        "normal": (
            {"prior_sd": {"Intercept": 2, "u": 0.3}},
            stats.multivariate_normal([0.5, 0.5], np.diag([4, 0.09])).pdf(beta),
        ),
        "g": (
            {"g": 2},
            stats.multivariate_normal([0.5, 0.5], 2 * np.linalg.inv(design.T @ design)).pdf(beta),
        ),
        "unknown width": (
            {"prior_sd": stats.uniform(0.1, 1)},
            sum(np.exp(-((a - 0.5) ** 2 + (b - 0.5) ** 2) / 2 / w**2) / w**2 for w in widths),
        ),
    }[prior]
    model = af.PoissonRegression("n ~ u", prior_mean=0.5, **keys)
    table = coefficients(model, FRAME.assign(u=design[:, 1]))
    assert list(table.index[2:]) == ["prior_sd"] * (prior == "unknown width")
    for name, values in (("Intercept", a), ("u", b)):
        assert_near(table.loc[name], on_a_grid(values, density * np.exp(fit - fit.max())))


def test_a_coefficient_that_the_rows_cannot_teach_keeps_its_prior():
    frame = pd.DataFrame({"y": [1], "a": [1.0], "b": [0.0]})
    table = coefficients(af.LogisticRegression("y ~ 0 + a + b", prior_sd=2), frame)
    assert_near(table.loc["b"], summary(stats.norm(0, 2)))


def test_the_sd_of_a_random_intercept_for_counts():
    model = af.PoissonRegression("n ~ 0 + (1 | site)", random_sd=stats.halfnorm())
    tau = np.arange(0.01, 4, 0.02)
    u = np.linspace(-8, 8, 3201)
    by_site = np.exp(SITES.T @ stats.poisson.logpmf(FRAME["n"].to_numpy()[:, None], np.exp(u)))
    likelihood = (by_site @ stats.norm.pdf(u[:, None], 0, tau)).prod(axis=0)
    expected = on_a_grid(tau, likelihood * stats.norm.pdf(tau))
    assert_near(coefficients(model).loc["random_sd.1|site"], expected)


def test_cutpoints():
    model = af.OrdinalRegression("y ~ 1", cutpoints={"mean": 0, "sd": 2})
    low, high = np.meshgrid(*[np.linspace(-5, 5, 401)] * 2)
    first, second = special.expit([low, high])
    likelihood = first**3 * np.maximum(second - first, 0) ** 5 * (1 - second) ** 2
    weights = likelihood * np.exp(-(low**2 + high**2) / 8)
    table = coefficients(model, pd.DataFrame({"y": [1] * 3 + [2] * 5 + [3] * 2}))
    assert_near(table.loc["cutpoints[0]"], on_a_grid(low, weights))
    assert_near(table.loc["cutpoints[1]"], on_a_grid(high, weights))


def test_each_category_has_its_own_coefficients():
    model = af.CategoricalRegression("y ~ 1", prior_sd=2, levels=list("abc"))
    b, c = np.meshgrid(*[np.linspace(-7, 5, 401)] * 2)
    weights = np.exp(9 * b + c - (b**2 + c**2) / 8) / (1 + np.exp(b) + np.exp(c)) ** 14
    table = coefficients(model, pd.DataFrame({"y": list("a" * 4 + "b" * 9 + "c")}))
    assert_near(table.loc["b: Intercept"], on_a_grid(b, weights))
    assert_near(table.loc["c: Intercept"], on_a_grid(c, weights))


def test_a_column_may_have_the_name_of_a_parameter():
    model = af.GammaRegression("w ~ 0 + shape", prior_sd=1, shape=stats.gamma(4))
    beta, shape = np.meshgrid(np.linspace(-0.6, 0.6, 201), np.linspace(0.5, 25, 246))
    scales = np.exp(beta[..., None] * FRAME["z"].to_numpy()) / shape[..., None]
    fit = stats.gamma.logpdf(FRAME["w"].to_numpy(), shape[..., None], scale=scales).sum(axis=-1)
    weights = np.exp(fit - beta**2 / 2) * stats.gamma.pdf(shape, 4)
    table = coefficients(model, FRAME.assign(shape=FRAME["z"]))
    assert_near(table.loc["coefficients.shape"], on_a_grid(beta, weights))
    assert_near(table.loc["shape"], on_a_grid(shape, weights))


def test_a_family_that_runs_as_a_regression_keeps_its_own_names():
    table = coefficients(af.NormalMean(stats.halfnorm(scale=3), 0, 10), Y)
    assert list(table.index) == ["mean", "sd"]


def test_a_kernels_lengthscale():
    kernel = {"kind": "matern12", "amplitude": 5, "lengthscale": stats.uniform(1, 200)}
    distance = np.abs(X[:, 1, None] - X[:, 1])
    lengths = np.arange(1.5, 201)
    laws = (stats.multivariate_normal(cov=25 * np.exp(-distance / h) + np.eye(24)) for h in lengths)
    table = coefficients(af.GaussianProcess(["x"], [kernel], noise_sd=1), outcome="y")
    expected = on_a_grid(lengths, np.array([law.pdf(Y) for law in laws]))
    assert_near(table.loc["kernels.0.lengthscale"], expected)


def test_a_users_own_likelihood():
    model = af.ParametricModel(
        lambda rng, n: rng.normal(size=(n, 1)),
        lambda theta: -(theta[:, 0] ** 2) / 2,
        lambda theta, y: stats.norm.logpdf(y, theta),
    )
    table = coefficients(model, np.array([1.0, 2.0, 3.0]))
    assert_near(table.loc["theta[0]"], summary(stats.norm(1.5, 0.5)))


def test_they_are_the_same_with_the_curve_and_in_any_unit_and_are_stored(tmp_path):
    model = af.LinearRegression("y ~ x", prior_sd=5, noise_sd=1)
    af.decompose(model, FRAME[:10]).in_unit("bit").save(tmp_path / "curve")
    stored = af.load(tmp_path / "curve").coefficients
    pd.testing.assert_frame_equal(stored, coefficients(model, FRAME[:10]))


def test_an_older_file_says_that_it_has_none():
    result = af.load(ROOT / "tests/stored/0.2.0/comparisons/particles")
    assert result.coefficients.empty
    with pytest.raises(af.InputError, match="Compute it again"):
        _ = next(iter(result.curves.values())).coefficients


def test_a_failure_to_sample_them_spoils_no_score(monkeypatch):
    def refuse(*_):
        raise af.InputError("the particles degenerate")

    monkeypatch.setattr(ParticleSampler, "posterior", refuse)
    curve = af.decompose(af.PoissonRegression("n ~ 1", prior_sd=1), FRAME, curve=False)
    assert np.isfinite(curve.log_evidence)
    with pytest.raises(af.InputError, match="degenerate"):
        _ = curve.coefficients

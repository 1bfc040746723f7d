"""The likelihood and the scores at one θ, once effects or a latent function are integrated out."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats
from support.widths import eye, gaps, half_normal, outer, same

import allfolds as af
from allfolds.hypotheses import Data

RNG, ROWS, ANY = np.random.default_rng(0), 41, half_normal(1)
FRAME = pd.DataFrame(
    {
        "x": RNG.uniform(0, 4, ROWS),
        "step": np.arange(ROWS) % 9,
        "school": RNG.integers(3, size=ROWS),
        "room": RNG.integers(4, size=ROWS),
        "rater": RNG.integers(5, size=ROWS),
        "batch": RNG.integers(14, size=ROWS),
        "y": RNG.normal(size=ROWS),
    }
)
LINE = {"formula": "x + school", "prior_sd": 2, "noise_sd": ANY}


def line(f):
    return 4 * (1 + outer(f["x"]) + outer(f["school"]))


def sloped(f, sd, slope, rho):
    return sd**2 + rho * sd * slope * np.add.outer(*[f["x"].to_numpy()] * 2) + slope**2 * outer(f.x)


def two_slopes(f):
    loadings = np.column_stack([np.ones(len(f)), 0.5 * f["x"], 0.2 * f["step"] ** 0.5])
    correlations = [[1, 0.6, -0.5], [0.6, 1, -0.3], [-0.5, -0.3, 1]]
    return same(f["rater"]) * (loadings @ correlations @ loadings.T)


#: A hypothesis whose first unknown is the noise; and its covariance without noise, at widths of 1.
GAUSSIAN = {
    "nested": (
        af.LinearRegression(
            **LINE,
            random_intercept=[{"by": "school", "sd": 0.5}, {"by": ["school", "room"], "sd": ANY}],
        ),
        lambda f: line(f) + 0.25 * same(f["school"]) + same(f["school"], f["room"]),
    ),
    "crossed slopes": (
        af.LinearRegression(
            **LINE,
            random_intercept=[{"by": "rater", "sd": ANY}, {"by": "room", "sd": 2}],
            random_slope=[
                {"by": "room", "of": "x", "sd": 0.3, "correlation": -0.8},
                {"by": "batch", "of": "x", "sd": ANY},
            ],
        ),
        lambda f: (
            line(f)
            + same(f["rater"])
            + same(f["room"]) * sloped(f, 2, 0.3, -0.8)
            + same(f["batch"]) * outer(f["x"])
        ),
    ),
    "two slopes": (
        af.LinearRegression(
            **LINE,
            random_intercept={"by": "rater", "sd": ANY},
            random_slope=[
                {"by": "rater", "of": "x", "sd": 0.5, "correlation": 0.6},
                {"by": "rater", "of": "sqrt(step)", "sd": 0.2, "correlation": -0.5},
            ],
        ),
        lambda f: line(f) + two_slopes(f),
    ),
    "scattered process": (
        af.GaussianProcess(["x"], [{"kind": "rbf", "amplitude": ANY, "lengthscale": ANY}], ANY),
        lambda f: np.exp(-(gaps(f) ** 2) / 2),
    ),
    "process on a grid": (
        af.GaussianProcess(["step"], [{"kind": "matern12", "amplitude": 2, "lengthscale": 3}], ANY),
        lambda f: 4 * np.exp(-gaps(f.assign(x=f["step"])) / 3),
    ),
}


def theta_with_noise(hypothesis, noise):
    """Logarithms, by subset and draw. The other unknowns are 1."""
    theta = np.zeros((2, len(noise), len(paths := list(hypothesis.unknowns()))))
    theta[..., paths.index("noise_sd")] = np.log(noise)
    return theta


@pytest.mark.parametrize("name", GAUSSIAN)
@pytest.mark.parametrize("group", [None, "batch"])
def test_against_a_dense_covariance(name, group):
    (hypothesis, covariance), data = GAUSSIAN[name], Data.of(FRAME, "y", group)
    binding, noise = hypothesis.bind(data), np.geomspace(0.3, 3, 19)
    model, theta = binding.structure, theta_with_noise(hypothesis, noise)

    def dense(subset):
        rows, whole = data.rows_of(np.array(subset)), covariance(FRAME)
        parts = (whole[np.ix_(rows, rows)] + sd**2 * np.eye(len(rows)) for sd in noise)
        logs = [stats.multivariate_normal(cov=part).logpdf(FRAME["y"][rows]) for part in parts]
        return np.array(logs) - binding.constant[subset].sum()

    orders = np.array([np.random.default_rng(seed).permutation(data.d) for seed in (1, 2)])
    given, held = orders[:, :-4], orders[:, -4:]
    found = model.log_likelihood(theta, given), model.scores(theta, given, held)
    within, alone = (
        model.scores_within(theta, given, given[:, :3]),
        model.scores(theta, held[:, :0], held),
    )
    for s, subset in enumerate(given.tolist()):
        assert_allclose(found[0][s], whole := dense(subset), atol=1e-6)
        assert_allclose(found[1][s], [dense([*subset, j]) - whole for j in held[s]], atol=1e-6)
        assert_allclose(alone[s], [dense([j]) for j in held[s]], atol=1e-6)
        others = (np.delete(subset, i) for i in range(3))
        assert_allclose(within[s], [whole - dense(rest) for rest in others], atol=1e-6)


def test_known_widths_give_the_same_covariance_exactly():
    known = af.LinearRegression(
        **LINE | {"noise_sd": 0.7},
        random_intercept={"by": "rater", "sd": 1},
        random_slope=GAUSSIAN["two slopes"][0].random_slope,
    )
    curve = af.decompose(known, few := FRAME[:12], "y")
    expected = stats.multivariate_normal(cov=line(few) + two_slopes(few) + 0.49 * eye(few))
    assert curve.exact
    assert curve.log_evidence == pytest.approx(expected.logpdf(few["y"]), abs=1e-9)


def test_a_row_with_its_own_vague_coefficient_is_left_out_without_losing_digits():
    hypothesis = af.LinearRegression("I(x == x.max())", prior_sd=1e9, noise_sd=ANY)
    model, every = hypothesis.bind(Data.of(FRAME, "y")).structure, np.arange(ROWS)[None]
    scores = model.scores_within(np.zeros((1, 1, 1)), every, every)
    assert scores[0, FRAME["x"].argmax(), 0] == pytest.approx(-np.log(1e9), abs=1e-9)


SITE = {"formula": "1", "prior_sd": 1, "random_intercept": {"by": "site", "sd": ANY}}
#: A family, one level's outcomes, its sd, and the most that one estimate's log may vary.
INTEGRALS = {
    "proportions": (af.ProbitRegression(**SITE), [0, 1, 1, 0, 1], 1, 0.02),
    "a cliff": (af.LogisticRegression(**SITE), [1, 1, 1, 1], 30, 0.1),
    "zeros": (af.PoissonRegression(**SITE), [0, 0, 0], 20, 0.1),
    "sharp counts": (af.PoissonRegression(**SITE), [9000, 11000], 5, 0.02),
    "dispersed": (af.NegativeBinomialRegression(**SITE, shape=2), [40, 3, 0], 2, 0.02),
    "a far spike": (af.StudentRegression(**SITE, df=4, scale=0.02), [5.0], 1, 0.2),
    "two peaks": (af.StudentRegression(**SITE, df=3, scale=0.3), [-1.0, 2.0], 1, 0.3),
}
LOGS = {
    af.ProbitRegression: lambda h, y, u: special.log_ndtr((2 * y - 1) * u),
    af.LogisticRegression: lambda h, y, u: special.log_expit((2 * y - 1) * u),
    af.PoissonRegression: lambda h, y, u: stats.poisson.logpmf(y, np.exp(u)),
    af.NegativeBinomialRegression: lambda h, y, u: stats.nbinom.logpmf(y, 2, 2 / (2 + np.exp(u))),
    af.StudentRegression: lambda h, y, u: stats.t.logpdf(y, h.df, u, h.scale),
}


@pytest.mark.parametrize("name", INTEGRALS)
def test_a_levels_integral_is_unbiased_and_steady(name):
    hypothesis, y, sd, most = INTEGRALS[name]
    binding = hypothesis.bind(Data.of(pd.DataFrame({"y": y, "site": "a"}), "y"))
    u, step = np.linspace(-8 * sd, 8 * sd, 200_001, retstep=True)
    logs = sum(LOGS[type(hypothesis)](hypothesis, each, u) for each in y)
    exact = special.logsumexp(logs + stats.norm.logpdf(u, 0, sd)) + np.log(step)
    # Each θ has a shift of its own, however little it differs.
    theta = np.column_stack([1e-13 * np.arange(20_000), np.full(20_000, np.log(sd))])
    found = binding.structure.log_likelihood(theta[None], np.arange(len(y))[None])[0]
    ratios = np.exp(found + binding.constant.sum() - exact)
    assert abs(ratios.mean() - 1) < 4 * stats.sem(ratios) + 1e-4
    assert np.log(ratios).std() < most


def test_the_errors_of_two_levels_are_independent():
    frame = pd.DataFrame({"y": [1, 1], "site": ["a", "b"]})
    model = af.LogisticRegression(**SITE).bind(Data.of(frame, "y")).structure
    theta = np.column_stack([1e-13 * np.arange(4000), np.full(4000, 3.0)])[None].repeat(2, axis=0)
    assert abs(np.corrcoef(model.log_likelihood(theta, np.array([[0], [1]])))[0, 1]) < 0.06

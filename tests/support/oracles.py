"""Predictive densities derived without the library, and eq. (12) by brute force.

Each oracle takes training rows and held-out rows, and never forms a difference of evidences.
"""

from collections import namedtuple
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special, stats
from sklearn.gaussian_process import kernels

import allfolds as af
from allfolds.hypotheses.exchangeable import SimpleHypothesis


def terms(predictive, frame, group=None):
    """T[j, k − 1]: the mean log predictive of datum j over all subsets of k − 1 others."""
    keys = frame[group] if group else pd.Series(range(len(frame)))
    rows = [np.flatnonzero(keys == key) for key in keys.unique()]
    table = np.empty((len(rows), len(rows)))
    for j, own in enumerate(rows):
        others = rows[:j] + rows[j + 1 :]
        for size in range(len(rows)):
            subsets = [np.array([r for s in c for r in s], int) for c in combinations(others, size)]
            table[j, size] = np.mean([predictive(frame, train, own) for train in subsets])
    return table


def one_by_one(log_probability):
    """The joint predictive of some rows, by the product rule."""

    def predictive(frame, train, test):
        y = frame["y"].to_numpy()
        return sum(log_probability(y[[*train, *test[:i]]], y[j]) for i, j in enumerate(test))

    return predictive


def conditional_normal(moments, log=False):
    def predictive(frame, train, test):
        y = np.log(frame["y"].to_numpy()) if log else frame["y"].to_numpy()
        mean, cov = moments(frame)
        gain = np.linalg.solve(cov[np.ix_(train, train)], cov[np.ix_(train, test)]).T
        centre = mean[test] + gain @ (y - mean)[train]
        spread = cov[np.ix_(test, test)] - gain @ cov[np.ix_(train, test)]
        return stats.multivariate_normal(centre, spread).logpdf(y[test]) - log * y[test].sum()

    return predictive


def normal_inverse_gamma(prior, shape, scale):
    def predictive(frame, train, test):
        x, y = design(frame), frame["y"].to_numpy()
        mean, precision = prior(x)
        posterior = precision + x[train].T @ x[train]
        fit = np.linalg.solve(posterior, precision @ mean + x[train].T @ y[train])
        a = shape + len(train) / 2
        b = scale + (y[train] @ y[train] + mean @ precision @ mean - fit @ posterior @ fit) / 2
        spread = b / a * (np.eye(len(test)) + x[test] @ np.linalg.solve(posterior, x[test].T))
        return stats.multivariate_t(x[test] @ fit, spread, df=2 * a).logpdf(y[test])

    return predictive


def design(frame):
    return np.column_stack([np.ones(len(frame)), frame["x"] - frame["x"].mean(), frame["z"]])


def covariates(rows=7, seed=0):
    draws = np.random.default_rng(seed).random((rows, 4))
    return pd.DataFrame(
        {
            "x": 4 * draws[:, 0],
            "z": 2 * draws[:, 1] - 1,
            "error": 0.5 + draws[:, 2],
            "site": np.resize(list("bacabdb"), rows) + (np.arange(rows) // 7).astype(str),
            "tries": np.resize([3, 1, 8, 5, 2, 12, 4], rows),
        }
    )


def mixed_moments(frame):
    x, site = design(frame), frame["site"].to_numpy()
    cov = x @ np.diag([9, 1, 0.25]) @ x.T + 0.49 * (site[:, None] == site)
    return x @ [1, 0, -0.5], cov + np.diag(frame["error"] ** 2)


def g_moments(frame):
    x = design(frame)
    return np.zeros(len(x)), 0.64 * (np.eye(len(x)) + 5 * x @ np.linalg.solve(x.T @ x, x.T))


def process_moments(frame):
    kernel = (
        1.5**2 * kernels.RBF(2.0)
        + 0.3**2 * kernels.Matern(1.0, nu=0.5)
        + 0.4**2 * kernels.Matern(0.7, nu=1.5)
        + 0.5**2 * kernels.Matern(3.0, nu=2.5)
        + 0.6**2 * kernels.RationalQuadratic(1.2, alpha=0.8)
    )
    return np.full(len(frame), 0.5), kernel(frame[["x", "z"]]) + 0.09 * np.eye(len(frame))


def periodic_moments(frame):
    kernel = 4 * kernels.ExpSineSquared(1.3, 1.7) * kernels.RBF(5.0)
    return np.zeros(len(frame)), kernel(frame[["x"]]) + 0.25 * np.eye(len(frame))


def level_moments(frame):
    return np.full(len(frame), 0.3), 0.64 * np.eye(len(frame)) + 2.25


def level_evidence(frame):
    mean, cov = level_moments(frame)
    return stats.multivariate_normal(mean, cov).logpdf(frame["y"])


COV = np.cov(np.random.default_rng(1).normal(size=(7, 12)))
ALPHA = {"red": 0.5, "green": 2.0, "blue": 1.0, "unseen": 0.01}
LINE = "center(x) + z"


@dataclass
class Case:
    hypothesis: af.Hypothesis
    predictive: object
    #: Whether it can be bound to any number of rows, in any order.
    any_rows: bool = True
    frame: pd.DataFrame = field(init=False)

    def __post_init__(self):
        self.frame = self.simulated(7)

    def simulated(self, rows, seed=3):
        frame = covariates(rows)
        return frame.assign(y=self.hypothesis.simulate(frame, seed))


CASES = {
    "bernoulli": Case(
        af.Bernoulli(p=0.3), one_by_one(lambda seen, y: stats.bernoulli.logpmf(y, 0.3))
    ),
    "beta_bernoulli": Case(
        af.BetaBernoulli(a=2, b=1.5),
        one_by_one(
            lambda seen, y: stats.betabinom.logpmf(y, 1, 2 + seen.sum(), 1.5 + (1 - seen).sum())
        ),
    ),
    "dirichlet_categorical": Case(
        af.DirichletCategorical(alpha=ALPHA),
        one_by_one(lambda seen, y: np.log((ALPHA[y] + sum(seen == y)) / (3.51 + len(seen)))),
    ),
    "poisson": Case(af.Poisson(rate=2.5), one_by_one(lambda seen, y: stats.poisson.logpmf(y, 2.5))),
    "gamma_poisson": Case(
        af.GammaPoisson(prior_shape=3, prior_rate=0.4),
        one_by_one(
            lambda seen, y: stats.nbinom.logpmf(y, 3 + seen.sum(), 1 - 1 / (1.4 + len(seen)))
        ),
    ),
    "beta_geometric": Case(
        af.BetaGeometric(a=2, b=5),
        one_by_one(lambda seen, y: stats.betanbinom.logpmf(y, 1, 2 + len(seen), 5 + seen.sum())),
    ),
    "normal": Case(af.Normal(mean=1, sd=2), one_by_one(lambda seen, y: stats.norm.logpdf(y, 1, 2))),
    "student_t": Case(af.StudentT(3, 1, 2), one_by_one(lambda seen, y: stats.t.logpdf(y, 3, 1, 2))),
    "negative_binomial": Case(
        af.NegativeBinomial(mean=3, shape=2),
        one_by_one(lambda seen, y: stats.nbinom.logpmf(y, 2, 0.4)),
    ),
    "normal_mean": Case(
        af.NormalMean(sd=0.8, prior_mean=0.3, prior_sd=1.5), conditional_normal(level_moments)
    ),
    "log_normal_mean": Case(
        af.NormalMean(sd=0.8, prior_mean=0.3, prior_sd=1.5, transform="log"),
        conditional_normal(level_moments, log=True),
    ),
    "mixed_regression": Case(
        af.LinearRegression(
            formula=LINE,
            prior_mean={"Intercept": 1, "z": -0.5},
            prior_sd={"Intercept": 3, "center(x)": 1, "z": 0.5},
            noise_sd="error",
            random_intercept={"by": "site", "sd": 0.7},
        ),
        conditional_normal(mixed_moments),
    ),
    "g_regression": Case(
        af.LinearRegression(formula=LINE, prior_mean=0, g=5, noise_sd=0.8),
        conditional_normal(g_moments),
    ),
    "student_regression": Case(
        af.LinearRegression(
            formula=LINE,
            prior_mean=0.4,
            relative_prior_sd=2,
            noise_variance_prior={"shape": 2.5, "scale": 1.5},
        ),
        normal_inverse_gamma(lambda x: (np.full(3, 0.4), np.eye(3) / 4), 2.5, 1.5),
    ),
    "student_g_regression": Case(
        af.LinearRegression(
            formula=LINE, prior_mean=0, g=7, noise_variance_prior={"shape": 1, "scale": 2}
        ),
        normal_inverse_gamma(lambda x: (np.zeros(3), x.T @ x / 7), 1, 2),
    ),
    "gaussian_process": Case(
        af.GaussianProcess(
            inputs=["x", "z"],
            mean=0.5,
            noise_sd=0.3,
            kernels=[
                {"kind": "rbf", "amplitude": 1.5, "lengthscale": 2},
                {"kind": "matern12", "amplitude": 0.3, "lengthscale": 1},
                {"kind": "matern32", "amplitude": 0.4, "lengthscale": 0.7},
                {"kind": "matern52", "amplitude": 0.5, "lengthscale": 3},
                {"kind": "rational_quadratic", "amplitude": 0.6, "lengthscale": 1.2, "alpha": 0.8},
            ],
        ),
        conditional_normal(process_moments),
    ),
    "periodic_process": Case(
        af.GaussianProcess(
            inputs=["x"],
            noise_sd=0.5,
            kernels=[
                {"kind": "periodic", "amplitude": 2, "lengthscale": 1.3, "period": 1.7, "decay": 5}
            ],
        ),
        conditional_normal(periodic_moments),
    ),
    "multivariate_normal": Case(
        af.MultivariateNormal(np.arange(7.0), COV),
        conditional_normal(lambda frame: (np.arange(7.0), COV)),
        any_rows=False,
    ),
    "subset_evidence": Case(
        af.SubsetEvidence(
            level_evidence,
            simulate=lambda rng, rows: rng.normal(rng.normal(0.3, 1.5), 0.8, len(rows)),
        ),
        conditional_normal(level_moments),
    ),
}
SIMPLE = [name for name, case in CASES.items() if isinstance(case.hypothesis, SimpleHypothesis)]


def prior_grid(priors):
    """Nodes, with an axis for each prior, and their log weights.

    A prior is a distribution and a step. Its nodes are its quantiles at normal scores that step
    apart, and on that scale the trapezoidal rule converges geometrically.
    """
    scores = np.ix_(*(step * np.arange(-(6 // step), 6 // step + 1) for _, step in priors.values()))
    grid = {
        name: prior.ppf(special.ndtr(score))
        for (name, (prior, _)), score in zip(priors.items(), scores, strict=True)
    }
    return grid, special.log_softmax(sum(-(score**2) / 2 for score in scores))


def by_quadrature(log_likelihood, **priors):
    """`log_likelihood(row, **parameters)` is integrated over a `prior_grid`."""
    grid, log_prior = prior_grid(priors)

    @lru_cache(maxsize=128)
    def of_row(*values):
        return log_likelihood(Row(*values), **grid)

    def predictive(frame, train, test):
        rows = list(zip(*(frame[name].tolist() for name in Row._fields), strict=True))
        before = sum((of_row(*rows[j]) for j in train), log_prior)
        after = sum((of_row(*rows[j]) for j in test), before)
        return log_total(after) - log_total(before)

    return predictive


def log_total(logs):
    return logs.max() + np.log(np.exp(logs - logs.max()).sum())


Row = namedtuple("Row", "y z error tries")
BINARY = {"formula": "z", "prior_mean": {"Intercept": 0.5}, "prior_sd": {"Intercept": 2, "z": 3}}
MODEST = {"formula": "z", "prior_mean": {"Intercept": 0.5}, "prior_sd": {"Intercept": 0.8, "z": 1}}
SLOPE = {"formula": "0 + z", "prior_mean": 0.5, "prior_sd": 1}
WIDE_LINE = {"a": (stats.norm(0.5, 2), 0.1), "b": (stats.norm(0, 3), 0.1)}
MODEST_LINE = {"a": (stats.norm(0.5, 0.8), 0.12), "b": (stats.norm(0, 1), 0.12)}


def binary(link):
    return by_quadrature(
        lambda row, a, b: np.log(link((2 * row.y - 1) * (a + b * row.z)) + 1e-300), **WIDE_LINE
    )


def binomial(link):
    return by_quadrature(
        lambda row, a, b: stats.binom.logpmf(row.y, row.tries, link(a + b * row.z)), **MODEST_LINE
    )


#: The families with no closed form. They are never exact, so they have their own tests.
PARTICLE_CASES = {
    "logistic": Case(af.LogisticRegression(**BINARY), binary(special.expit)),
    "probit": Case(af.ProbitRegression(**BINARY), binary(special.ndtr)),
    "logistic_trials": Case(
        af.LogisticRegression(**MODEST, trials="tries"), binomial(special.expit)
    ),
    "probit_trials": Case(af.ProbitRegression(**MODEST, trials="tries"), binomial(special.ndtr)),
    "poisson_offset": Case(
        af.PoissonRegression(**MODEST, offset="log(error)"),
        by_quadrature(
            lambda row, a, b: stats.poisson.logpmf(row.y, row.error * np.exp(a + b * row.z)),
            **MODEST_LINE,
        ),
    ),
    "negative_binomial_shape": Case(
        af.NegativeBinomialRegression(
            **MODEST, shape={"distribution": "gamma", "shape": 4, "rate": 2}
        ),
        by_quadrature(
            lambda row, a, b, r: stats.nbinom.logpmf(row.y, r, r / (r + np.exp(a + b * row.z))),
            a=(stats.norm(0.5, 0.8), 0.25),
            b=(stats.norm(0, 1), 0.3),
            r=(stats.gamma(4, scale=0.5), 0.8),
        ),
    ),
    "student_scale": Case(
        af.StudentRegression(
            **SLOPE, df=4, scale={"distribution": "inverse_gamma", "shape": 5, "scale": 4}
        ),
        by_quadrature(
            lambda row, b, scale: stats.t.logpdf(row.y, 4, b * row.z, scale),
            b=(stats.norm(0.5, 1), 0.15),
            scale=(stats.invgamma(5, scale=4), 0.4),
        ),
    ),
    "student_df_and_scale": Case(
        af.StudentRegression(
            **SLOPE,
            df=stats.lognorm(0.5, scale=4),
            scale={"distribution": "uniform", "low": 0.7, "high": 2},
        ),
        by_quadrature(
            lambda row, b, df, scale: stats.t.logpdf(row.y, df, b * row.z, scale),
            b=(stats.norm(0.5, 1), 0.35),
            df=(stats.lognorm(0.5, scale=4), 1.1),
            scale=(stats.uniform(0.7, 1.3), 0.55),
        ),
    ),
    "parametric": Case(
        af.ParametricModel(
            lambda rng, n: rng.normal(0.3, 1.5, (n, 1)),
            lambda theta: -0.5 * ((theta[:, 0] - 0.3) / 1.5) ** 2,
            lambda theta, rows: (
                -0.5 * (((rows["y"].to_numpy() - theta) / 0.8) ** 2 + np.log(1.28 * np.pi))
            ),
            simulate=lambda rng, theta, rows: rng.normal(theta[0], 0.8, len(rows)),
        ),
        conditional_normal(level_moments),
    ),
}

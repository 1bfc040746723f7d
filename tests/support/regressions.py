"""Small regressions with each likelihood and wrapper, each beside its law and its prior.

A law takes the rows, a random intercept u, and the parameters. A coefficient is named after its
column, with the name of its parameter or level in front: `z`, `scale_x`, `high_intercept`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import special, stats
from scipy.special import expit, ndtr

import allfolds as af
from support import laws
from support.laws import LEVELS, censored, continuous, discrete, hurdle, zero_inflated
from support.oracles import covariates, log_total, prior_grid
from support.widths import from_evidence


@dataclass
class Model:
    hypothesis: af.Hypothesis
    outcomes: list
    law: Callable
    #: As `prior_grid` takes them. `sd` is that of the random intercepts.
    priors: dict
    #: How many random intercepts a site has, and their sd if it is known.
    intercepts: int = 0
    sd: float | None = None

    @cached_property
    def frame(self):
        return covariates(len(self.outcomes)).assign(y=self.outcomes)

    @cached_property
    def predictive(self):
        return from_evidence(self._evidence)

    def _evidence(self, frame):
        grid, log_prior = prior_grid(self.priors)
        of_site = self.site_likelihood(frame, grid)
        sites = frame["site"].tolist()

        def log_evidence(rows):
            parts = (tuple(i for i in rows if sites[i] == site) for site in dict.fromkeys(sites))
            return log_total(sum((of_site(part) for part in parts if part), log_prior))

        return log_evidence

    def site_likelihood(self, frame, parameters):
        """The log likelihood of some rows of one site, with its intercepts integrated out."""
        given = {name: values[..., None] for name, values in parameters.items()}
        sd = given.pop("sd", self.sd)
        step = 0.25 if self.intercepts == 1 else 0.75
        scores = step * np.arange(-(6 // step), 6 // step + 1)
        axes = [axis.ravel() for axis in np.meshgrid(*[scores] * self.intercepts)]
        weights = special.softmax(sum((-(axis**2) / 2 for axis in axes), np.zeros(1)))
        effects = [sd * axis for axis in axes]
        with np.errstate(divide="ignore"):
            terms = [self.law(row, *effects, **given).log(row.y) for row in frame.itertuples()]

        @cache
        def of_site(rows):
            return np.log(np.exp(sum(terms[i] for i in rows)) @ weights + 1e-300)

        return of_site


class Truncated:
    """A distribution, given that it lies between two limits."""

    def __init__(self, whole, low=-np.inf, high=np.inf):
        self.whole = whole
        self.below = whole.cdf(low)
        self.mass = whole.cdf(high) - self.below

    def ppf(self, share):
        return self.whole.ppf(self.below + share * self.mass)

    def cdf(self, x):
        return (self.whole.cdf(x) - self.below) / self.mass


def named(recorded):
    """The parameters that a study records, under the names that the laws give them."""
    names = (path.replace("coefficients.", "").replace(".", "_").lower() for path in recorded)
    values = dict(zip(names, recorded.values(), strict=True))
    if "cutpoints_1" in values:
        first = values.pop("cutpoints_1")
        second = values.pop("cutpoints_2")
        values |= {"middle": (first + second) / 2, "gap": second - first}
    if "random_intercept_sd" in values:
        values["sd"] = values.pop("random_intercept_sd")
    return values


def two_cutpoints(first, second, sd):
    """The middle of two independent normals with one sd is independent of the gap between them."""
    return {
        "middle": (stats.norm((first + second) / 2, sd / np.sqrt(2)), 0.4),
        "gap": (Truncated(stats.norm(second - first, sd * np.sqrt(2)), low=0), 0.5),
    }


def ordinal(link):
    def law(rows, u=0, *, z, middle, gap):
        return laws.ordinal(link, u + z * rows.z, middle - gap / 2, middle + gap / 2)

    return law


AMOUNTS = [0.6, 3.1, 1.4, 0.2, 2.2, 0.9]
#: Two reach the upper limit of 2, and one the lower limit of 0.5.
CLIPPED = [0.6, 2.0, 1.4, 0.5, 2.0, 0.9]
SHARES = [0.35, 0.8, 0.55, 0.1, 0.8, 0.25]
COUNTS = [0, 1, 4, 0, 2, 0]
RATINGS = ["low", "high", "middle", "high", "low", "middle"]

SLOPE = {"formula": "0 + z", "prior_mean": 0.5, "prior_sd": 0.8}
OF_SLOPE = {"z": (stats.norm(0.5, 0.8), 0.2)}
LINE = {"formula": "z", "prior_mean": {"z": 0.5}, "prior_sd": {"Intercept": 0.6, "z": 0.8}}
OF_LINE = {"intercept": (stats.norm(0, 0.6), 0.25), "z": (stats.norm(0.5, 0.8), 0.25)}
SHAPE = {"distribution": "gamma", "shape": 8, "rate": 4}
OF_SHAPE = stats.gamma(8, scale=1 / 4), 0.6
CHANCE = {"distribution": "beta", "a": 2, "b": 4}
OF_CHANCE = stats.beta(2, 4), 0.5
BY_X = {"formula": "0 + x", "prior_mean": -0.1, "prior_sd": 0.2}
OF_BY_X = stats.norm(-0.1, 0.2), 0.3
BOTH_SIDES = {"left": "y <= 0.5", "right": "y >= 2"}

PLAIN = {
    "gamma": Model(
        af.GammaRegression(**LINE, shape=SHAPE),
        AMOUNTS,
        lambda rows, intercept, z, shape: continuous(laws.gamma(intercept + z * rows.z, shape)),
        OF_LINE | {"shape": OF_SHAPE},
    ),
    "beta, with a predictor for its precision": Model(
        af.BetaRegression(**SLOPE, precision=BY_X | {"offset": 1.5}),
        SHARES,
        lambda rows, z, precision_x: continuous(
            laws.beta(z * rows.z, np.exp(1.5 + precision_x * rows.x))
        ),
        OF_SLOPE | {"precision_x": OF_BY_X},
    ),
    "weibull, censored on the right": Model(
        af.WeibullRegression(**SLOPE, shape=SHAPE, censored="y >= 2"),
        CLIPPED,
        lambda rows, z, shape: censored(laws.weibull(z * rows.z, shape), right=2),
        OF_SLOPE | {"shape": OF_SHAPE},
    ),
    "gamma, censored on the left": Model(
        af.GammaRegression(**SLOPE, shape=BY_X | {"offset": 1}, censored={"left": "y <= 0.5"}),
        CLIPPED,
        lambda rows, z, shape_x: censored(
            laws.gamma(z * rows.z, np.exp(1 + shape_x * rows.x)), left=0.5
        ),
        OF_SLOPE | {"shape_x": OF_BY_X},
    ),
    "beta, censored on both sides": Model(
        af.BetaRegression(**SLOPE, precision=3, censored={"left": "y <= 0.1", "right": "y >= 0.8"}),
        SHARES,
        lambda rows, z: censored(laws.beta(z * rows.z, 3), 0.1, 0.8),
        OF_SLOPE,
    ),
    "log-normal, censored on both sides": Model(
        af.LinearRegression(
            **SLOPE, noise_sd=SHAPE | {"rate": 8}, transform="log", censored=BOTH_SIDES
        ),
        CLIPPED,
        lambda rows, z, noise_sd: censored(
            stats.lognorm(noise_sd, scale=np.exp(z * rows.z)), 0.5, 2
        ),
        OF_SLOPE | {"noise_sd": (stats.gamma(8, scale=1 / 8), 0.5)},
    ),
    "student, censored, with a predictor for its scale": Model(
        af.StudentRegression(**SLOPE, df=4, scale=BY_X, offset=1, censored=BOTH_SIDES),
        CLIPPED,
        lambda rows, z, scale_x: censored(
            stats.t(4, 1 + z * rows.z, np.exp(scale_x * rows.x)), 0.5, 2
        ),
        OF_SLOPE | {"scale_x": OF_BY_X},
    ),
    "ordinal logit, equal means": Model(
        af.OrdinalRegression(**SLOPE, cutpoints={"mean": 0.3, "sd": 1.5}, levels=LEVELS),
        RATINGS,
        ordinal(expit),
        OF_SLOPE | two_cutpoints(0.3, 0.3, 1.5),
    ),
    "ordinal probit, unequal means": Model(
        af.OrdinalRegression(
            **SLOPE, cutpoints={"mean": [-0.5, 0.2], "sd": 0.8}, link="probit", levels=LEVELS
        ),
        RATINGS,
        ordinal(ndtr),
        OF_SLOPE | two_cutpoints(-0.5, 0.2, 0.8),
    ),
    "categorical": Model(
        af.CategoricalRegression(**SLOPE, levels=LEVELS),
        RATINGS,
        lambda rows, middle_z, high_z: laws.categorical(middle_z * rows.z, high_z * rows.z),
        {"middle_z": OF_SLOPE["z"], "high_z": OF_SLOPE["z"]},
    ),
    "negative binomial, with a predictor for its extra zeros": Model(
        af.NegativeBinomialRegression(**SLOPE, shape=2, offset=1, zero_inflation=BY_X),
        COUNTS,
        lambda rows, z, zero_inflation_x: zero_inflated(
            laws.negative_binomial(1 + z * rows.z, 2), expit(zero_inflation_x * rows.x)
        ),
        OF_SLOPE | {"zero_inflation_x": OF_BY_X},
    ),
    "binomial, with extra zeros": Model(
        af.LogisticRegression(**SLOPE, trials="tries", zero_inflation=CHANCE),
        COUNTS,
        lambda rows, z, zero_inflation: zero_inflated(
            stats.binom(rows.tries, expit(z * rows.z)), zero_inflation
        ),
        OF_SLOPE | {"zero_inflation": OF_CHANCE},
    ),
    "poisson hurdle": Model(
        af.PoissonRegression(**SLOPE, hurdle=CHANCE),
        COUNTS,
        lambda rows, z, hurdle: laws.hurdle(laws.poisson(z * rows.z), hurdle),
        OF_SLOPE | {"hurdle": OF_CHANCE},
    ),
    "negative binomial hurdle": Model(
        af.NegativeBinomialRegression(**SLOPE, shape=SHAPE, hurdle=0.3),
        COUNTS,
        lambda rows, z, shape: hurdle(laws.negative_binomial(z * rows.z, shape), 0.3),
        OF_SLOPE | {"shape": OF_SHAPE},
    ),
    "binomial hurdle, with a predictor": Model(
        af.ProbitRegression(**SLOPE, trials="tries", offset=-0.5, hurdle=BY_X),
        COUNTS,
        lambda rows, z, hurdle_x: hurdle(
            stats.binom(rows.tries, ndtr(z * rows.z - 0.5)), expit(hurdle_x * rows.x)
        ),
        OF_SLOPE | {"hurdle_x": OF_BY_X},
    ),
    "known cutpoints, and a Student-t prior": Model(
        af.OrdinalRegression(**SLOPE, prior_df=3, cutpoints=[-0.5, 1], levels=LEVELS),
        RATINGS,
        lambda rows, z: laws.ordinal(expit, z * rows.z, -0.5, 1),
        {"z": (stats.t(3, 0.5, 0.8), 0.1)},
    ),
    "one-sided priors": Model(
        af.PoissonRegression(
            **LINE, prior_df={"z": 4}, prior_sign={"Intercept": "positive", "z": "negative"}
        ),
        COUNTS,
        lambda rows, intercept, z: discrete(laws.poisson(intercept + z * rows.z)),
        {
            "intercept": (stats.halfnorm(0, 0.6), 0.2),
            "z": (Truncated(stats.t(4, 0.5, 0.8), high=0), 0.2),
        },
    ),
    "a one-sided prior in a parameter's predictor": Model(
        af.WeibullRegression(**SLOPE, shape=BY_X | {"prior_sign": {"x": "positive"}}),
        AMOUNTS,
        lambda rows, z, shape_x: continuous(laws.weibull(z * rows.z, np.exp(shape_x * rows.x))),
        OF_SLOPE | {"shape_x": (Truncated(OF_BY_X[0], low=0), 0.3)},
    ),
}

SITES = {"random_intercept": {"by": "site", "sd": 0.9}}
WIDTH = {"random_intercept": {"by": "site", "sd": SHAPE | {"rate": 8}}}
OF_WIDTH = {"sd": (stats.gamma(8, scale=1 / 8), 0.8)}

WITH_SITES = {
    "ordinal sites": Model(
        af.OrdinalRegression(**SLOPE, **SITES, cutpoints={"sd": 1.5}, levels=LEVELS),
        RATINGS,
        ordinal(expit),
        {"z": (stats.norm(0.5, 0.8), 0.6)} | two_cutpoints(0, 0, 1.5),
        intercepts=1,
        sd=0.9,
    ),
    "categorical sites": Model(
        af.CategoricalRegression(**SLOPE, **WIDTH, levels=LEVELS),
        RATINGS,
        lambda rows, u, v, middle_z, high_z: laws.categorical(
            u + middle_z * rows.z, v + high_z * rows.z
        ),
        dict.fromkeys(["middle_z", "high_z"], (stats.norm(0.5, 0.8), 0.8)) | OF_WIDTH,
        intercepts=2,
    ),
    "censored sites": Model(
        af.WeibullRegression(**SLOPE, **WIDTH, shape=1.5, censored=BOTH_SIDES),
        CLIPPED,
        lambda rows, u, z: censored(laws.weibull(u + z * rows.z, 1.5), 0.5, 2),
        OF_SLOPE | OF_WIDTH,
        intercepts=1,
    ),
    "sites, with a predictor for extra zeros": Model(
        af.PoissonRegression(**SLOPE, **SITES, zero_inflation=BY_X),
        COUNTS,
        lambda rows, u, z, zero_inflation_x: zero_inflated(
            laws.poisson(u + z * rows.z), expit(zero_inflation_x * rows.x)
        ),
        OF_SLOPE | {"zero_inflation_x": OF_BY_X},
        intercepts=1,
        sd=0.9,
    ),
}
MODELS = PLAIN | WITH_SITES

"""Regressions on public data, with their log evidence and elpd_loo by importance sampling.

The values were computed apart from this library. The evidences are good to 0.003.
"""

from typing import NamedTuple

import pandas as pd

import allfolds as af
from support import ROOT


class Reference(NamedTuple):
    hypothesis: af.Hypothesis
    log_evidence: float
    elpd_loo: float


def table(name):
    return pd.read_csv(ROOT / "resources" / f"{name}.csv")


WIDE = {"distribution": "gamma", "shape": 2, "rate": 0.01}
#: By the name of their table.
REFERENCES = {
    "wine": Reference(
        af.OrdinalRegression(
            "rating ~ temp + contact", prior_sd=2.5, cutpoints={"mean": 0, "sd": 2.5}
        ),
        -98.209,
        -92.50,
    ),
    "biochemists": Reference(
        af.PoissonRegression(
            "art ~ fem + kid5 + scale(ment)",
            prior_sd=2.5,
            zero_inflation={"distribution": "beta", "a": 1, "b": 1},
        ),
        -1643.141,
        -1630.05,
    ),
    "trees": Reference(
        af.GammaRegression(
            "Volume ~ scale(log(Girth)) + scale(log(Height))", prior_sd=2.5, shape=WIDE
        ),
        -83.285,
        -69.72,
    ),
    "gasoline": Reference(
        af.BetaRegression("yield ~ scale(temp) + scale(temp10)", prior_sd=2.5, precision=WIDE),
        60.597,
        70.87,
    ),
    "gehan": Reference(
        af.WeibullRegression(
            "time ~ I(treat == 'control')",
            prior_sd=5,
            shape={"distribution": "log_normal", "log_mean": 0, "log_sd": 1},
            censored="cens == 0",
        ),
        -115.203,
        -109.55,
    ),
    "womenlf": Reference(
        af.CategoricalRegression(
            "partic ~ scale(hincome) + children",
            prior_sd=2.5,
            levels=["not.work", "fulltime", "parttime"],
        ),
        -226.438,
        -217.64,
    ),
    "cars": Reference(
        af.LinearRegression(
            "dist ~ scale(speed)",
            prior_sd=50,
            noise_sd={"formula": "scale(speed)", "prior_sd": 2.5},
        ),
        -216.897,
        -207.49,
    ),
}

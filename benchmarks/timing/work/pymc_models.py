"""The peers' models in PyMC, with the same priors as in allfolds."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt

from timing.work.problems import PIMA_PRIOR_SD, pima_numbers, table

#: The log likelihood of each row.
Terms = pt.TensorVariable


def scaled(column: pd.Series) -> pd.Series:
    return (column - column.mean()) / column.std()


def linear(name: str, *columns: pd.Series, sd: float = 2.5) -> pt.TensorVariable:
    """An intercept, and a slope for each column."""
    x = np.column_stack([np.ones(len(columns[0])), *columns])
    return x @ pm.Normal(name, 0, sd, shape=x.shape[1])


def wine(frame: pd.DataFrame) -> Terms:
    x = np.column_stack([frame["temp"] == "warm", frame["contact"] == "yes"]).astype(float)
    eta = x @ pm.Normal("beta", 0, 2.5, shape=2)
    ordered = pm.distributions.transforms.ordered
    cutpoints = pm.Normal("cutpoints", 0, 2.5, shape=4, transform=ordered)
    return pm.logp(pm.OrderedLogistic.dist(eta, cutpoints), frame["rating"].to_numpy() - 1)


def biochemists(frame: pd.DataFrame) -> Terms:
    eta = linear("beta", frame["fem"] == "Women", frame["kid5"], scaled(frame["ment"]))
    extra_zeros = pm.Beta("extra_zeros", 1, 1)
    counts = pm.ZeroInflatedPoisson.dist(1 - extra_zeros, pt.exp(eta))
    return pm.logp(counts, frame["art"].to_numpy())


def trees(frame: pd.DataFrame) -> Terms:
    eta = linear("beta", scaled(np.log(frame["Girth"])), scaled(np.log(frame["Height"])))
    shape = pm.Gamma("shape", 2, 0.01)
    return pm.logp(pm.Gamma.dist(shape, shape * pt.exp(-eta)), frame["Volume"].to_numpy())


def gasoline(frame: pd.DataFrame) -> Terms:
    mean = pt.sigmoid(linear("beta", scaled(frame["temp"]), scaled(frame["temp10"])))
    precision = pm.Gamma("precision", 2, 0.01)
    return pm.logp(pm.Beta.dist(mu=mean, nu=precision), frame["yield"].to_numpy())


def gehan(frame: pd.DataFrame) -> Terms:
    scale = pt.exp(linear("beta", frame["treat"] == "control", sd=5))
    shape = pm.LogNormal("shape", 0, 1)
    times = frame["time"].to_numpy(float)
    log_survival = -((times / scale) ** shape)
    log_density = pm.logp(pm.Weibull.dist(shape, scale), times)
    return pt.where(frame["cens"].to_numpy() == 0, log_survival, log_density)


def womenlf(frame: pd.DataFrame) -> Terms:
    levels = ["not.work", "fulltime", "parttime"]
    columns = [scaled(frame["hincome"]), frame["children"] == "present"]
    etas = [np.zeros(len(frame)), *(linear(level, *columns) for level in levels[1:])]
    codes = frame["partic"].map(levels.index).to_numpy()
    return pm.logp(pm.Categorical.dist(logit_p=pt.stack(etas, axis=1)), codes)


def cars(frame: pd.DataFrame) -> Terms:
    speed = scaled(frame["speed"])
    noise = pt.exp(linear("log_noise", speed))
    mean = linear("beta", speed, sd=50)
    return pm.logp(pm.Normal.dist(mean, noise), frame["dist"].to_numpy(float))


LIKELIHOODS: dict[str, Callable[[pd.DataFrame], Terms]] = {
    each.__name__: each for each in (wine, biochemists, trees, gasoline, gehan, womenlf, cars)
}


def family(case: str) -> pm.Model:
    """The model keeps each row's log likelihood as `terms`, so that LOO compiles nothing more."""
    with pm.Model() as model:
        terms = pm.Deterministic("terms", LIKELIHOODS[case](table(case)))
        pm.Potential("y", terms.sum())
    if case == "wine":
        model.set_initval(model["cutpoints"], np.arange(4) - 1.5)
    return model


def pima(case: str = "pima") -> pm.Model:
    numbers = pima_numbers(case)
    x = numbers.drop(columns="y").to_numpy()
    with pm.Model() as model:
        beta = pm.Normal("beta", 0, PIMA_PRIOR_SD, shape=x.shape[1])
        pm.Bernoulli("y", logit_p=x @ beta, observed=numbers["y"].to_numpy())
    return model

"""The distribution of a row's outcome given its parameters, from the definitions and SciPy."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special, stats

LEVELS = ["low", "middle", "high"]


class Law(NamedTuple):
    #: Of the probability where y has one, and elsewhere of the density.
    log: Callable
    cdf: Callable
    is_atom: Callable

    def uniforms(self, y, rng):
        """Uniform on (0, 1) if y follows the law. An atom is spread over its step of the cdf."""
        steps = np.exp(self.log(y)) * self.is_atom(y)
        return self.cdf(y) - rng.random(np.shape(y)) * steps


def continuous(frozen):
    return Law(frozen.logpdf, frozen.cdf, lambda y: False)


def discrete(frozen):
    return Law(frozen.logpmf, frozen.cdf, lambda y: True)


def gamma(eta, shape):
    return stats.gamma(shape, scale=np.exp(eta) / shape)


def beta(eta, precision):
    return stats.beta(special.expit(eta) * precision, special.expit(-eta) * precision)


def weibull(eta, shape):
    return stats.weibull_min(shape, scale=np.exp(eta))


def poisson(eta):
    return stats.poisson(np.exp(eta))


def negative_binomial(eta, shape):
    return stats.nbinom(shape, shape / (shape + np.exp(eta)))


def censored(frozen, left=-np.inf, right=np.inf):
    """The law of the outcome once it is clipped to its limits."""

    def log(y):
        exact = np.where(y <= left, frozen.logcdf(y), frozen.logpdf(y))
        return np.where(y >= right, frozen.logsf(y), exact)

    return Law(
        log,
        lambda y: np.where(y >= right, 1.0, frozen.cdf(y)),
        lambda y: (y <= left) | (y >= right),
    )


def zero_inflated(frozen, extra):
    return Law(
        lambda y: np.log(extra * (y == 0) + (1 - extra) * frozen.pmf(y) + 1e-300),
        lambda y: extra + (1 - extra) * frozen.cdf(y),
        lambda y: True,
    )


def hurdle(frozen, zero):
    factor = (1 - zero) / frozen.sf(0)
    return Law(
        lambda y: np.where(y == 0, np.log(zero), np.log(factor) + frozen.logpmf(y)),
        lambda y: 1 - factor * frozen.sf(y),
        lambda y: True,
    )


def of_levels(*chances):
    """From the probability of each of the `LEVELS`."""
    chances = np.broadcast_arrays(*chances)

    def pick(y, table):
        return sum((y == level) * each for level, each in zip(LEVELS, table, strict=True))

    return Law(
        lambda y: np.log(pick(y, chances) + 1e-300),
        lambda y: pick(y, np.cumsum(chances, axis=0)),
        lambda y: True,
    )


def ordinal(link, eta, first, second):
    return of_levels(link(first - eta), link(second - eta) - link(first - eta), link(eta - second))


def categorical(second, third):
    total = 1 + np.exp(second) + np.exp(third)
    return of_levels(1 / total, np.exp(second) / total, np.exp(third) / total)

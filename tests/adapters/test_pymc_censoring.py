"""Which rows of a PyMC model score a bound."""

import importlib

import numpy as np
import pytest
from scipy.special import log_ndtr

from allfolds.adapters.likelihood_checks import tail_sides

pytestmark = pytest.mark.interop

Y = np.array([0.0, 1.0, 3.0])


def mixture(pm, other):
    return pm.Mixture.dist([0.5, 0.5], [pm.Normal.dist(), other])


STATED = {
    "plain": (lambda pm: pm.Weibull.dist(1, 1), [0, 0, 0]),
    "both sides": (lambda pm: pm.Censored.dist(pm.Normal.dist(), 0, [9, 9, 3]), [-1, 0, 1]),
    "bounds not reached": (lambda pm: pm.Censored.dist(pm.Normal.dist(), None, 4), [0, 0, 0]),
    "unknown bound": (lambda pm: pm.Censored.dist(pm.Normal.dist(), pm.Normal.dist()), None),
    "continuous hurdle": (lambda pm: pm.HurdleGamma.dist(0.5, 1, 1), [-1, 0, 0]),
    "discrete hurdle": (lambda pm: pm.HurdlePoisson.dist(0.5, 1), [0, 0, 0]),
    "inflated counts": (lambda pm: pm.ZeroInflatedPoisson.dist(0.5, 1), [0, 0, 0]),
    "censored component": (lambda pm: mixture(pm, pm.Censored.dist(pm.Normal.dist(), 0)), None),
}


@pytest.mark.parametrize("name", STATED)
def test_sides_are_read_from_pymcs_own_distributions(pm, name):
    distribution, expected = STATED[name]
    censoring = importlib.import_module("allfolds.adapters.pymc_censoring")
    np.testing.assert_equal(censoring.stated_sides(distribution(pm), Y), expected)


def mixed_rows(y, mean):
    left, exact, right = y - mean
    return np.array([log_ndtr(left), -(exact**2 + np.log(2 * np.pi)) / 2, log_ndtr(-right)])


def exponential(y, slope):
    """The first row's rate is 1 at every slope, so its density is its survival function too."""
    rate = np.exp(slope * Y)[:, None]
    return np.log(rate) - rate * y


OWN = {
    "densities": (lambda y, mean: -((y - mean) ** 2) / 2 - np.log(2 * np.pi) / 2, [0, 0, 0]),
    "tails": (mixed_rows, [-1, 0, 1]),
    "a point mass": (lambda y, mean: np.where(y == 0, -0.5, -((y - mean) ** 2)), None),
    "either": (exponential, None),
}


@pytest.mark.parametrize("name", OWN)
def test_sides_are_found_from_an_own_logp(name):
    logp, expected = OWN[name]
    log_densities = [lambda y, value=value: logp(y, value) for value in (0.3, -0.6)]
    with np.errstate(all="ignore"):
        np.testing.assert_equal(tail_sides(log_densities, Y[:, None]), expected)

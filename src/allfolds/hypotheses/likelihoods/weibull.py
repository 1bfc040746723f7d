"""Times to an event."""

import numpy as np

from allfolds.arrays import Floats
from allfolds.hypotheses.data import Data
from allfolds.hypotheses.regression.generalised import ContinuousRegression
from allfolds.hypotheses.regression.keys import LOG_UNITS
from allfolds.hypotheses.regression.likelihood import PositiveParameter
from allfolds.numerics.tails import (
    SMALLEST,
    bounded_exp,
    log_gamma_cdf,
)


class WeibullRegression(ContinuousRegression):
    """P(Y > y) = exp(−(y / λ)^shape), with the scale λ = e^η. Shape 1 is the exponential."""

    family = "weibull_regression"
    title = "a Weibull regression"
    eta_unit = LOG_UNITS
    log_concave = True

    shape: PositiveParameter

    def outcomes(self, data: Data) -> Floats:
        data.require(data.numbers() > 0, "positive, as a Weibull time must be")
        return data.numbers()

    def log_density(self, eta: Floats, y: Floats, shape: Floats) -> Floats:
        log_hazard = np.log(shape) - np.log(y) + shape * (np.log(y) - eta)
        return np.asarray(log_hazard + self.log_survival(eta, y, shape))

    def log_survival(self, eta: Floats, y: Floats, shape: Floats) -> Floats:
        return -bounded_exp(shape * (np.log(y) - eta))

    def log_cdf(self, eta: Floats, y: Floats, shape: Floats) -> Floats:
        return log_gamma_cdf(np.ones(1), shape * (np.log(y) - eta))

    def sample(self, rng: np.random.Generator, eta: Floats, shape: Floats) -> Floats:
        return np.maximum(np.exp(eta) * rng.weibull(shape, len(eta)), SMALLEST)

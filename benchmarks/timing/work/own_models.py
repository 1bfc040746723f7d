"""Models as a user would write them in NumPy, with simulated data for the small ones."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import allfolds as af

Floats = NDArray[np.float64]


def with_normal_prior(
    means: Sequence[float],
    sds: Sequence[float],
    log_likelihood: Callable[[Floats, pd.DataFrame], Floats],
) -> af.ParametricModel:
    return af.ParametricModel(
        sample_prior=lambda rng, n: rng.normal(means, sds, (n, len(means))),
        log_prior=lambda theta: -0.5 * np.sum(((theta - means) / sds) ** 2, axis=1),
        log_likelihood=log_likelihood,
    )


def log_normal_density(residual: Floats, log_sd: Floats | float) -> Floats:
    return -0.5 * (residual * np.exp(-log_sd)) ** 2 - log_sd - 0.5 * np.log(2 * np.pi)


def logistic(p: int, prior_sd: float) -> af.ParametricModel:
    """For a table of p predictors and then the outcome."""

    def log_likelihood(theta: Floats, rows: pd.DataFrame) -> Floats:
        values = rows.to_numpy()
        return -np.logaddexp(0, (1 - 2 * values[:, -1]) * (theta @ values[:, :-1].T))

    return with_normal_prior(np.zeros(p), np.full(p, prior_sd), log_likelihood)


def two_lines() -> pd.DataFrame:
    """The rows lie in turn on a rising line and a falling one, so the slope has two modes."""
    x = np.linspace(-2, 2, 10)
    noise = np.random.default_rng(0).normal(0, 0.3, 10)
    return pd.DataFrame({"x": x, "y": np.tile([2, -2], 5) * x + noise})


def student_line() -> af.ParametricModel:
    """Student-t noise with 2 degrees of freedom and a scale of 0.5."""

    def log_likelihood(theta: Floats, rows: pd.DataFrame) -> Floats:
        residual = rows["y"].to_numpy() - theta[:, [0]] - theta[:, [1]] * rows["x"].to_numpy()
        return -1.5 * np.log(2 + (residual / 0.5) ** 2) - np.log(0.5)

    return with_normal_prior([0, 0], [5, 5], log_likelihood)


def cauchy_location() -> tuple[af.ParametricModel, pd.DataFrame]:
    def log_likelihood(theta: Floats, rows: pd.DataFrame) -> Floats:
        return -np.log1p((rows["y"].to_numpy() - theta) ** 2) - np.log(np.pi)

    frame = pd.DataFrame({"y": np.random.default_rng(0).standard_cauchy(10)})
    return with_normal_prior([0], [10], log_likelihood), frame


def change_point() -> tuple[af.ParametricModel, pd.DataFrame]:
    """The parameters are the time of a step, and the means before and after it."""

    def log_likelihood(theta: Floats, rows: pd.DataFrame) -> Floats:
        mean = np.where(rows["t"].to_numpy() < theta[:, [0]], theta[:, [1]], theta[:, [2]])
        return log_normal_density(rows["y"].to_numpy() - mean, 0.0)

    t = np.arange(10.0)
    frame = pd.DataFrame({"t": t, "y": 3 * (t > 5) + np.random.default_rng(0).normal(size=10)})
    return with_normal_prior([4.5, 0, 0], [3, 3, 3], log_likelihood), frame


def michaelis_menten() -> tuple[af.ParametricModel, pd.DataFrame]:
    """The parameters are the logarithms of the top rate, the Michaelis constant and the noise."""

    def log_likelihood(theta: Floats, rows: pd.DataFrame) -> Floats:
        dose = rows["dose"].to_numpy()
        rate = np.exp(theta[:, [0]]) * dose / (np.exp(theta[:, [1]]) + dose)
        return log_normal_density(rows["y"].to_numpy() - rate, theta[:, [2]])

    dose = np.repeat(np.geomspace(0.02, 1.1, 6), 2)
    y = 210 * dose / (0.06 + dose) + np.random.default_rng(0).normal(0, 10, 12)
    model = with_normal_prior([5, -2, 2], [1, 1.5, 1], log_likelihood)
    return model, pd.DataFrame({"dose": dose, "y": y})

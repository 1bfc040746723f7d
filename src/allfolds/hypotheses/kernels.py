"""Stationary covariance functions, scaled as in scikit-learn.

A kernel is amplitude² × a correlation, which depends on the Euclidean distance x between two
inputs through r = x / lengthscale. See Rasmussen and Williams (2006), section 4.2.
Any number may be an array that broadcasts with the distances.
"""

from abc import abstractmethod
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from allfolds.arrays import Floats
from allfolds.hypotheses.supports import PositiveOrPrior, WidthOrPrior
from allfolds.schema import Settings


class Kernel(Settings):
    amplitude: WidthOrPrior
    lengthscale: PositiveOrPrior

    def covariance(self, distance: Floats) -> Floats:
        return np.asarray(self.amplitude**2 * self.correlation(distance * (1 / self.lengthscale)))

    @abstractmethod
    def correlation(self, r: Floats) -> Floats: ...


class SquaredExponential(Kernel):
    """exp(−r² / 2)."""

    kind: Literal["rbf"]

    def correlation(self, r: Floats) -> Floats:
        return np.exp(-0.5 * r**2)


class Matern12(Kernel):
    """exp(−r)."""

    kind: Literal["matern12"]

    def correlation(self, r: Floats) -> Floats:
        return np.exp(-r)


class Matern32(Kernel):
    """(1 + √3 r) exp(−√3 r)."""

    kind: Literal["matern32"]

    def correlation(self, r: Floats) -> Floats:
        return np.asarray((1 + np.sqrt(3) * r) * np.exp(-np.sqrt(3) * r))


class Matern52(Kernel):
    """(1 + √5 r + 5 r² / 3) exp(−√5 r)."""

    kind: Literal["matern52"]

    def correlation(self, r: Floats) -> Floats:
        return np.asarray((1 + np.sqrt(5) * r + 5 / 3 * r**2) * np.exp(-np.sqrt(5) * r))


class RationalQuadratic(Kernel):
    """(1 + r² / 2α)^(−α), with α = `alpha`."""

    kind: Literal["rational_quadratic"]
    alpha: PositiveOrPrior

    def correlation(self, r: Floats) -> Floats:
        return np.asarray(np.exp(-self.alpha * np.log1p(r**2 / (2 * self.alpha))))


class Periodic(Kernel):
    """exp(−2 sin²(π x / period) / lengthscale²), times exp(−x² / 2 decay²) if there is a decay."""

    kind: Literal["periodic"]
    period: PositiveOrPrior
    decay: PositiveOrPrior | None = None

    def correlation(self, r: Floats) -> Floats:
        distance = r * self.lengthscale
        cycle = 2 * (np.sin(np.pi * distance / self.period) / self.lengthscale) ** 2
        decay = 0 if self.decay is None else 0.5 * (distance / self.decay) ** 2
        return np.asarray(np.exp(-cycle - decay))


AnyKernel = Annotated[
    SquaredExponential | Matern12 | Matern32 | Matern52 | RationalQuadratic | Periodic,
    Field(discriminator="kind"),
]

"""What a likelihood provides, and the types of its parameters."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import numpy as np

from allfolds.arrays import Floats
from allfolds.hypotheses.data import Data
from allfolds.hypotheses.supports import NoiseOrPrior, PositiveOrPrior
from allfolds.numerics.simd import LANES


@dataclass(frozen=True)
class OfLikelihood:
    """Marks the type of a key whose value the likelihood's functions take, under the same name."""


if TYPE_CHECKING:
    PositiveParameter: TypeAlias = Any
    NoiseParameter: TypeAlias = Any
else:
    #: One with no unit, such as a shape.
    PositiveParameter = Annotated[PositiveOrPrior, OfLikelihood()]
    #: The scale of the noise, where η is in the outcome's unit.
    NoiseParameter = Annotated[NoiseOrPrior, OfLikelihood()]


class Likelihood(ABC):
    """The distribution of one row's outcome.

    Its functions take arrays that broadcast together, by name: the predictor `eta`, the outcome
    `y`, any `covariates`, and each of its parameters. `derivatives`, the first two of `log_density`
    in η, is optional, and saves a part of the time that finding modes takes.
    """

    if TYPE_CHECKING:
        # Each likelihood has arguments of its own.
        log_density: Callable[..., Floats]
        sample: Callable[..., Any]
        derivatives: Callable[..., tuple[Floats, Floats]] | None
        constant: Callable[..., Floats | float]
    else:
        derivatives = None

        @abstractmethod
        def log_density(self, eta: Floats, y: Floats) -> Floats:
            """log P(y | η), less the `constant`. It may overwrite η."""

        @abstractmethod
        def sample(self, rng: np.random.Generator, eta: Floats) -> Floats:
            """An outcome for each row."""

        def constant(self, y: Floats, **covariates: Floats) -> Floats | float:
            """Any part of log P(y | η) that depends on no parameter. It must be 0 at y = 0."""
            return 0.0

    @abstractmethod
    def outcomes(self, data: Data) -> Floats:
        """The outcomes as numbers. One that is impossible is refused."""

    def covariates(self, data: Data) -> dict[str, Floats]:
        """What else it must know of each row, such as a number of trials."""
        return {}


def in_lanes(
    kernel: Callable[..., Floats], eta: Floats, columns: list[Floats], parameters: list[Floats]
) -> Floats:
    """Call a compiled log density, whose arrays go by subset, row and vector of draws.

    An engine's arrays have that form already. Any others are given it, one number to a vector.
    """
    if np.ndim(eta) == 3:
        return kernel(eta, *columns, *parameters)
    arrays = np.broadcast_arrays(eta, *columns, *parameters)
    lengths = [LANES, *[1] * len(columns), *[LANES] * len(parameters)]
    vectors = [
        np.repeat(np.reshape(array, (1, -1, 1)).astype(np.float64), length, axis=2)
        for array, length in zip(arrays, lengths, strict=True)
    ]
    return kernel(*vectors)[..., 0].reshape(arrays[0].shape)

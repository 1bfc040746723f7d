"""A regression with no closed form, whose coefficients' prior widths are unknown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from allfolds.arrays import Floats, Ints
from allfolds.structures.collapsed import JointPrior
from allfolds.structures.generalised import GeneralisedLinear
from allfolds.structures.intercepts import RandomInterceptModel
from allfolds.structures.parametric import Parametric


@dataclass(frozen=True)
class UnknownWidths(Parametric):
    """The `unit` model's θ begins with coefficients β ~ N(0, I). Here β_i ~ N(0, τ_i²) instead.

    θ is z, the rest of that model's θ, and the unknowns behind τ. With s_i about the sd to which
    the data fix β_i, z_i = β_i √(1 / τ_i² + 1 / s_i²). That is the non-centred form where τ is
    small and the centred one where it is large, so the posterior has no narrow funnel at either end
    (Papaspiliopoulos, Roberts and Sköld 2007).
    """

    threads = plateaus = True
    numbers_at_once = 2**17
    call_seconds = 0.0

    unit: GeneralisedLinear | RandomInterceptModel
    prior: JointPrior
    #: Of the values that `prior.given` returns by name, with those of the unit model.
    widths: Callable[[Any], Sequence[Any]]
    resolution: Floats

    def _widths_and_spreads(self, theta: Floats) -> tuple[Floats, Floats]:
        """τ, and the prior sd of z. Neither depends on z."""
        values = self.prior.given(theta[..., self.unit.dimension :])
        stated = self.widths(values | self.unit.shared_values(theta))
        widths = np.stack(np.broadcast_arrays(theta[..., 0], *stated)[1:], axis=-1)
        return widths, np.hypot(1, widths / self.resolution)

    def _scaled(self, theta: Floats, factors: Floats) -> Floats:
        """The unit model's part of θ, with its coefficients multiplied."""
        own = theta[..., : self.unit.dimension].copy(order="K")
        own[..., : len(self.resolution)] *= factors
        return own

    def _natural(self, theta: Floats) -> Floats:
        widths, spreads = self._widths_and_spreads(theta)
        return self._scaled(theta, widths / spreads)

    def sample_prior(self, rng: np.random.Generator, count: int) -> Floats:
        theta = np.column_stack([self.unit.sample_prior(rng, count), self.prior.sample(rng, count)])
        theta[:, : len(self.resolution)] *= self._widths_and_spreads(theta)[1]
        return theta

    def log_prior(self, theta: Floats) -> Floats:
        u = theta[..., self.unit.dimension :]
        spreads = self._widths_and_spreads(theta)[1]
        standard = self.unit.log_prior(self._scaled(theta, 1 / spreads))
        return np.asarray(standard - np.log(spreads).sum(axis=-1) + self.prior.log_density(u))

    def log_likelihood(self, theta: Floats, subsets: Ints) -> Floats:
        return self.unit.log_likelihood(self._natural(theta), subsets)

    def with_tighter_guards(self, factor: float) -> Parametric:
        unit = self.unit.with_tighter_guards(factor) or self.unit
        return replace(self, unit=unit, prior=self.prior.tightened(factor))

    def for_differences(self) -> Self:
        return replace(self, unit=self.unit.for_differences())

    def scores(self, theta: Floats, given: Ints, held: Ints) -> Floats:
        return self.unit.scores(self._natural(theta), given, held)

    def scores_within(self, theta: Floats, given: Ints, held: Ints) -> Floats:
        return self.unit.scores_within(self._natural(theta), given, held)

    def seconds(self, given: int, held: int = 0) -> float:
        return self.unit.seconds(given, held) + 6e-8 * self.dimension

    @property
    def levels(self) -> int:
        return self.unit.levels

    @property
    def has_independent_rows(self) -> bool:
        return self.unit.has_independent_rows

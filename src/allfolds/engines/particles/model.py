"""A parametric structure as the engine uses it: its prior normalised, and its work counted."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from allfolds.arrays import Floats, Ints
from allfolds.engines.particles.prior import PriorSummary
from allfolds.errors import InputError
from allfolds.structures import Parametric
from allfolds.structures.parametric import Expansion

#: The nominal price of a draw apart from its likelihood, for each parameter and three more.
DRAW_SECONDS = 3e-8
#: And of a batch, apart from its subsets.
BATCH_SECONDS = 4e-4


@dataclass
class MeteredModel:
    """One task's view. `report` hears of each nominal second that it spends."""

    structure: Parametric
    prior: PriorSummary
    report: Callable[[float], None] = lambda seconds: None
    seconds: float = 0.0

    def _spend(self, subsets: Ints, draws: int, each: float = 0.0, held: int = 0) -> None:
        of_draws = draws * (self.structure.seconds(subsets.shape[1], held) + each)
        seconds = BATCH_SECONDS + len(subsets) * (self.structure.call_seconds + of_draws)
        self.seconds += seconds
        self.report(seconds)

    def evaluate(self, theta: Floats, subsets: Ints) -> tuple[Floats, Floats, Floats]:
        """θ, with stand-ins outside the support; the log prior; and the log likelihood."""
        self._spend(subsets, theta.shape[1], DRAW_SECONDS * (3 + theta.shape[2]))
        log_prior, theta = self.structure.inside(theta)
        log_likelihood = self.structure.log_likelihood(theta, subsets)
        if np.isnan(log_prior + log_likelihood).any():
            raise InputError("the prior or the likelihood is NaN at some values of the parameters")
        return theta, log_prior - self.prior.log_normaliser.value, log_likelihood

    def scores(
        self, theta: Floats, given: Ints, held: Ints | None = None
    ) -> Iterator[tuple[slice, slice, Floats]]:
        """log P(D_j | D_given, θ) in pieces, each with the subsets and the data that it covers.

        With no `held` data, each given datum is scored given the others.
        """
        score = self.structure.scores_within if held is None else self.structure.scores
        held = given if held is None else held
        self._spend(given, theta.shape[1], held=held.shape[1])
        for some, data in self.structure.pieces(held, theta.shape[1]):
            yield some, data, score(theta[some], given[some], held[some, data])

    def expansion(self, theta: Floats, subsets: Ints, root: Floats, power: float) -> Expansion:
        self._spend(subsets, self.structure.expansion_points, 5 * DRAW_SECONDS)
        return self.structure.expansion(theta, subsets, root, power)

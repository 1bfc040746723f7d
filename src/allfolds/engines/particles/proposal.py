"""Proposals for importance sampling: a Student-t at each mode, and the prior.

The prior's share makes it a defensive mixture (Hesterberg 1995): no weight can exceed a multiple of
the likelihood. Each part gives a fixed number of draws, in antithetic pairs. The two halves of a
subset's draws are independent.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from allfolds.arrays import Floats, Ints
from allfolds.engines.particles.laplace import Peaks
from allfolds.engines.particles.model import MeteredModel
from allfolds.engines.particles.student import log_student, mapped, standard_student

#: One draw in so many comes from the prior.
DEFENCE = 16


class WeightedDraws(NamedTuple):
    """Weighted draws, by subset and draw. The mean weight estimates the subset's evidence."""

    theta: Floats
    log_weights: Floats


@dataclass(frozen=True)
class Proposal:
    """A mixture for each subset. Its arrays go by subset and then by mode."""

    peaks: Peaks
    #: Whether the tails are heavier than a nearly normal posterior needs.
    heavy: bool

    def _at(self, centre: Floats, root: Floats) -> "Proposal":
        return Proposal(Peaks(centre, root), self.heavy)

    def __getitem__(self, subsets: Ints) -> "Proposal":
        return self._at(self.peaks.centre[subsets], self.peaks.root[subsets])

    def __setitem__(self, subsets: Ints, other: "Proposal") -> None:
        self.peaks.centre[subsets], self.peaks.root[subsets] = other.peaks

    def widened(self, amount: float) -> "Proposal":
        """Too wide a proposal only wastes draws, where too narrow a one misses mass unseen.

        An `amount` of 1 wastes about a fifth of them, in any dimension.
        """
        centre, root = self.peaks
        return self._at(centre, root * (1 + amount * min(0.15, 0.37 / centre.shape[-1] ** 0.5)))

    def sample(self, model: MeteredModel, count: int, rng: np.random.Generator) -> Floats:
        """`count` draws for each mode. It is a multiple of 8 × DEFENCE."""
        (centre, root), (subsets, modes, p) = self.peaks, self.peaks.centre.shape
        pairs = (count - count // DEFENCE) // 4
        spread = mapped(
            root, standard_student(rng, (subsets, modes, 2 * pairs, p), heavy=self.heavy)
        )
        spread = spread.reshape(subsets, modes, 2, pairs, p).swapaxes(1, 2)
        stored = np.empty((subsets, p, 2, modes, count // 2))
        theta = np.moveaxis(stored, 1, -1)
        np.add(centre[:, None, :, None], spread, out=theta[..., : 2 * pairs : 2, :])
        np.subtract(centre[:, None, :, None], spread, out=theta[..., 1 : 2 * pairs : 2, :])
        defence = model.structure.sample_prior(rng, subsets * modes * count // DEFENCE)
        theta[..., 2 * pairs :, :] = defence.reshape(subsets, 2, modes, -1, p)
        return stored.reshape(subsets, p, -1).mT

    def standardised(self, theta: Floats) -> tuple[Floats, Floats]:
        """θ in each mode's own coordinates, and its log density under that mode's Student-t."""
        centre, root = self.peaks
        z = mapped(np.linalg.inv(root), (theta.mT[:, None] - centre[..., None]).mT)
        return z, log_student(z, heavy=self.heavy) - np.linalg.slogdet(root)[1][..., None]

    def log_density(self, theta: Floats, log_prior: Floats) -> Floats:
        parts = self.standardised(theta)[1]
        top = np.maximum(parts.max(axis=1), log_prior)
        students = np.exp(parts - top[:, None]).mean(axis=1)
        mixed = (1 - 1 / DEFENCE) * students + np.exp(log_prior - top) / DEFENCE
        return np.asarray(top + np.log(mixed))

    def weighted(
        self, model: MeteredModel, subsets: Ints, count: int, rng: np.random.Generator
    ) -> WeightedDraws:
        theta, log_prior, log_likelihood = model.evaluate(self.sample(model, count, rng), subsets)
        return WeightedDraws(theta, log_prior + log_likelihood - self.log_density(theta, log_prior))

    def refitted(self, draws: WeightedDraws) -> "Proposal":
        """Each Student-t, moved to the weighted moments of the draws that it is responsible for.

        That is a step of mixture population Monte Carlo (Cappé et al. 2008). The largest weights
        are clipped, so that enough draws count to give a covariance (Koblents and Míguez 2015).
        """
        z, parts = self.standardised(draws.theta)
        (modes, count, p), log_weights = z.shape[1:], draws.log_weights[:, None]
        if modes > 1:
            log_weights = log_weights + parts - np.logaddexp.reduce(parts, axis=1, keepdims=True)
        clipped = max(3 * p, count // (modes * DEFENCE))
        cap = np.partition(log_weights, -clipped)[..., -clipped, None]
        weights = np.exp(np.fmin(log_weights - cap, 0.0)) * (log_weights > -np.inf)
        total = weights.sum(axis=-1, keepdims=True)
        # With under two usable draws, a part stays as it was.
        usable = total[..., None] >= 2
        weights /= np.maximum(total, 1)
        mean = weights[:, :, None] @ z * usable
        z -= mean
        covariance = _shrunk((z * weights[..., None]).mT @ z, np.sum(weights**2, axis=-1))
        usable &= covariance[..., :1, :1] > 0
        factor = np.linalg.cholesky(np.where(usable, covariance, np.eye(p)))
        centre, root = self.peaks
        # Heavy tails are wide enough already.
        return self._at(centre + (mean @ root.mT)[:, :, 0], root @ factor).widened(1 - self.heavy)


def _shrunk(covariance: Floats, inverse_ess: Floats) -> Floats:
    """Drawn towards a round one, as far as noise explains the difference (Ledoit and Wolf 2004)."""
    p = covariance.shape[-1]
    size = np.trace(covariance, axis1=-2, axis2=-1) / p
    square = np.sum(covariance**2, axis=(-2, -1))
    noise = ((p * size) ** 2 + square) * inverse_ess
    share = np.fmin(1, noise / np.maximum(square - p * size**2, 1e-300))
    # One very long axis must not stretch all the others.
    round_part = share * np.where(share < 0.5, np.minimum(size, 2), size) + 1e-12 * size
    return np.asarray(
        (1 - share)[..., None, None] * covariance + round_part[..., None, None] * np.eye(p)
    )

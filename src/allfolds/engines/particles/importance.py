"""Weighted draws from the posterior of each subset in a batch, and so its evidence."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from allfolds.arrays import Flags, Floats, Ints
from allfolds.engines.particles.laplace import Peaks, climb
from allfolds.engines.particles.model import MeteredModel
from allfolds.engines.particles.moves import Move
from allfolds.engines.particles.proposal import Proposal, WeightedDraws
from allfolds.engines.particles.tempering import tempered
from allfolds.engines.particles.weights import log_mean

#: Laplace's proposal stands if this share of its draws is effective.
NEARLY_NORMAL = 0.65
#: A refitted proposal is settled by this share, at each round.
ENOUGH = 0.25, 0.25, 0.2, 0.2, 0.2, 0.15, 0.15, 0.15, 0.15, 0.15


@dataclass(frozen=True)
class Fit:
    draws: WeightedDraws
    #: Laplace's approximations, by subset and mode, from which a like subset can start.
    peaks: Peaks
    proposal: Proposal
    #: The subsets for which no proposal was good enough.
    hard: Flags

    @property
    def log_evidence(self) -> Floats:
        return log_mean(self.draws.log_weights)[0]


@dataclass(frozen=True)
class Fitter:
    model: MeteredModel
    #: The draws for each mode of each subset.
    count: int
    move: Move
    rng: np.random.Generator

    def fit(self, subsets: Ints, start: Peaks) -> Fit:
        """`start` has the modes of a like posterior, either for each subset or for all."""
        (batch, size), (modes, p) = subsets.shape, start.centre.shape[-2:]
        centre = np.broadcast_to(start.centre, (batch, modes, p))
        root = np.broadcast_to(start.root, (batch, modes, p, p))
        heavy = self.model.structure.plateaus
        if not size:
            theta = self.model.structure.sample_prior(self.rng, batch * self.count)
            draws = WeightedDraws(theta.reshape(batch, -1, p), np.zeros((batch, self.count)))
            return Fit(draws, Peaks(centre, root), Proposal(start, heavy), np.zeros(batch, bool))
        flat = Peaks(centre.reshape(-1, p), root.reshape(-1, p, p))
        flat = climb(self.model, subsets.repeat(modes, axis=0), flat)[0]
        peaks = Peaks(flat.centre.reshape(centre.shape), flat.root.reshape(root.shape))
        # Few data leave a posterior skewed, with a long tail that its mode does not show.
        proposal = Proposal(peaks, heavy)[np.arange(batch)].widened(1.3 * min(1, 8 * p / size))
        draws = proposal.weighted(self.model, subsets, self.count, self.rng)
        hard = self._adapt(proposal, draws, subsets)
        draws = self.bridged(draws, proposal, subsets, hard)
        # Equal weights hide a run's error from `log_mean`, so its bias is corrected here.
        gap = draws.log_weights[hard, :1] - draws.log_weights[hard, -1:]
        draws.log_weights[hard] += np.tanh(gap / 2) ** 2 / 2
        return Fit(draws, peaks, proposal, hard)

    def _adapt(self, proposal: Proposal, draws: WeightedDraws, subsets: Ints) -> Flags:
        """Refit the proposals and renew the draws, in place. Flags the subsets that never settle.

        Keeping draws because their weights are even would favour those that missed the tail, and
        bias the evidence down. So the draws that settle a proposal are followed by fresh ones.
        """
        share = log_mean(draws.log_weights)[1] / self.count
        active = np.flatnonzero(share < NEARLY_NORMAL)
        for enough in ENOUGH:
            if not active.size:
                break
            settled = share[active] >= enough
            proposal[active] = proposal[active].refitted(
                WeightedDraws(*(part[active] for part in draws))
            )
            fresh = proposal[active].weighted(self.model, subsets[active], self.count, self.rng)
            draws.theta[active], draws.log_weights[active] = fresh
            share[active] = log_mean(fresh.log_weights)[1] / self.count
            active = active[~settled]
        return np.isin(np.arange(len(subsets)), active)

    def bridged(
        self, draws: WeightedDraws, proposal: Proposal, subsets: Ints, hard: Flags
    ) -> WeightedDraws:
        """The draws, with those of the `hard` subsets replaced by two runs of tempering each."""
        size = draws.log_weights.shape[1] // 2
        for i in np.flatnonzero(hard)[:, None]:
            for half in (slice(size), slice(size, None)):
                run = tempered(self.model, proposal[i], subsets[i], self.count, self.move, self.rng)
                kept = self.rng.permutation(len(run.theta))[:size]
                draws.theta[i, half], draws.log_weights[i, half] = run.theta[kept], run.log_weights
        return draws


@dataclass(frozen=True)
class Fitters:
    """What all the tasks of one attempt share. It makes a fitter for each."""

    model: MeteredModel
    modes: Peaks
    #: The draws for a subset of each size.
    draws: Callable[[int], int]
    move: Move
    key: tuple[int, ...]
    streams: int

    def __call__(self, *task: int, k: int = 0) -> Fitter:
        """Its random numbers depend only on the task, and it counts its own work."""
        rng = np.random.default_rng([*self.key, 1, *task])
        return Fitter(replace(self.model, seconds=0.0), self.draws(k), self.move, rng)

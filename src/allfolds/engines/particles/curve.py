"""The scores at one scale below d.

Each is first found roughly, as a mean likelihood over draws. Of those that the draws leave in doubt,
a few are chosen with chances π in proportion to their likely errors. Each of these is computed again
as a ratio of evidences, and its stream is corrected by (refit − rough) / π. That is the estimator of
Horvitz and Thompson (1952), so the scores are right on average however poor the rough ones are.
"""

from dataclasses import dataclass, replace

import numpy as np

from allfolds.arrays import Floats
from allfolds.engines.particles.importance import Fitter, Route, batches
from allfolds.engines.particles.orders import Layout, Sweep
from allfolds.engines.particles.pool import Pool, of_products, pool_errors, with_widest
from allfolds.engines.particles.prediction import (
    Doubts,
    judged,
    own_scores,
    refitted_scores,
)
from allfolds.engines.particles.proposal import Proposal


@dataclass(frozen=True)
class Drawing:
    """Where the draws at one scale come from."""

    #: For each subset, or in the pool.
    count: int
    #: The proposal of the pool that a sweep's subsets share, if they do.
    pooled: Proposal | None = None
    route: Route = "adapted"
    #: One refit is likely to move the mean score of a sweep by this much.
    refit_size: float = 1.0

    @property
    def of_refits(self) -> Route:
        return "tempered" if self.route == "tempered" else "adapted"


@dataclass(frozen=True)
class ScaleScorer:
    fitter: Fitter
    layout: Layout
    drawing: Drawing
    #: Each datum's LOO score.
    usual: Floats
    #: That of the orders.
    seed: int

    @np.errstate(all="ignore")
    def score(self, numbers: range) -> tuple[Floats, float]:
        """T[j, k] less the LOO score, by stream and datum and summed over some sweeps.

        It also returns the evaluations spent.
        """
        layout = self.layout
        fitter = self.fitter.for_task(layout.k, numbers.start)
        sums = np.zeros((layout.tuning.streams, layout.d))
        reach = layout.d - layout.k + 1 if self.drawing.pooled else layout.reach
        rough = self._pooled if self.drawing.pooled else self._own
        sweeps = [layout.sweep(self.seed, number, reach) for number in numbers]
        parts = zip(*(vars(sweep).values() for sweep in sweeps), strict=True)
        joined = Sweep(*map(np.concatenate, parts))
        doubts = _joined(rough(fitter, joined, sums))
        self._correct(fitter, joined, doubts, sums)
        return sums, fitter.model.evaluations

    def _own(self, fitter: Fitter, sweep: Sweep, sums: Floats) -> list[Doubts]:
        doubts = []
        p = fitter.model.structure.dimension
        each = max(self.layout.k * p / 4, sweep.held.shape[1], fitter.modes.root.size)
        for some in batches(len(sweep.given), each):
            fit = fitter.fit(sweep.given[some], self.drawing.route)
            held = sweep.held[some]
            weights = sweep.weights[some]
            rough = own_scores(fitter, fit, held, self.drawing.count)
            trusted = self.layout.tuning.trusted_variance
            scores, doubted = judged(rough, held, weights, self.usual, trusted)
            places = sweep.stream[some, None] * self.layout.d + held
            np.add.at(sums.ravel(), places.ravel(), (weights * (scores - self.usual[held])).ravel())
            doubts.append(replace(doubted, subset=doubted.subset + some.start))
        return doubts

    def _pooled(self, fitter: Fitter, sweep: Sweep, sums: Floats) -> list[Doubts]:
        """Each sweep has a pool of its own, so that more sweeps make the pool's error less too."""
        assert self.drawing.pooled is not None
        doubts = []
        every = np.arange(self.layout.d)
        trusted = self.layout.tuning.trusted_variance
        for some in batches(len(sweep.given), 1, self.layout.subsets):
            proposal = with_widest(fitter, self.drawing.pooled, sweep.given[some])
            pool = Pool.of(fitter, proposal, every, self.drawing.count)
            weights = np.zeros((self.layout.subsets, len(every)))
            np.put_along_axis(weights, sweep.held[some], sweep.weights[some], axis=1)
            by_slice = pool.sums(sweep.given[some])
            fitter.model.spend(self.drawing.count * of_products(*weights.shape))
            rough = pool.scores(by_slice)
            held = np.broadcast_to(every, weights.shape)
            scores, doubted = judged(rough, held, weights, self.usual, trusted)
            owners = sweep.stream[some] == np.arange(len(sums))[:, None]
            sums += owners @ (weights * (scores - self.usual))
            # A doubted score is corrected, and so keeps none of the pool's error.
            kept = (rough.variances[:, ::-1] <= trusted) & (rough.scores > -np.inf)
            sums += pool_errors(by_slice, kept * weights[:, None] / len(sums))
            doubts.append(replace(doubted, subset=doubted.subset + some.start))
        return doubts

    def _correct(self, fitter: Fitter, sweep: Sweep, doubts: Doubts, sums: Floats) -> None:
        chances = doubts.weight * doubts.likely_error / (sums.size * self.drawing.refit_size)
        # The pilot may have seen few of the doubts. No subset then gets more than a few refits.
        chances = np.minimum(1, chances / max(1, chances.sum() / (4 * len(sweep.given))))
        chosen = np.flatnonzero(fitter.rng.random(len(chances)) < chances)
        subset = doubts.subset[chosen]
        datum = doubts.datum[chosen]
        route = self.drawing.of_refits
        count = fitter.evidence_draws(route)
        refits = refitted_scores(fitter, sweep.given[subset], datum, count, route)
        misses = (refits - doubts.score[chosen]) * doubts.weight[chosen] / chances[chosen]
        np.add.at(sums, (sweep.stream[subset], datum), misses)


def _joined(parts: list[Doubts]) -> Doubts:
    return Doubts(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

"""The choice of draws at each scale, from a trial on a few subsets.

More draws leave fewer scores in doubt, and so need fewer refits. The trial shows how many each
choice would need, and the choice with the fewest evaluations in all is taken. The trial's scores
are not used again, so that choice biases nothing.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from allfolds.arrays import Floats, Ints
from allfolds.engines.particles.curve import Drawing
from allfolds.engines.particles.guards import require_unguarded
from allfolds.engines.particles.importance import Fit, Fitter
from allfolds.engines.particles.orders import Layout
from allfolds.engines.particles.pool import Pool, pool_evaluations, pooled_proposal
from allfolds.engines.particles.prediction import (
    Rough,
    likely_errors,
    own_scores,
    refits_wanted,
)
from allfolds.engines.particles.proposal import FEWEST_DRAWS
from allfolds.engines.particles.weights import efficiency
from allfolds.engines.sampling.tolerance import Tolerance

#: The number of draws may be the least one times any of these.
MULTIPLES = 2 ** np.arange(5)


@dataclass(frozen=True)
class Trial:
    """Some random subsets of one size, fitted."""

    fit: Fit
    drawing: Drawing
    #: For each subset, before its last draws.
    evaluations: float


@dataclass(frozen=True)
class Pilot:
    fitter: Fitter
    _trials: dict[int, Trial] = field(default_factory=dict, init=False)

    def _orders(self, number: int, size: int) -> Ints:
        """The starts of random orders. They are the same for every seed, and so is a refusal."""
        d = self.fitter.model.structure.d
        rng = np.random.default_rng(number)
        streams = self.fitter.model.tuning.streams
        # Large subsets are all alike.
        count = int(
            np.clip(streams * 64 * self.fitter.modes.centre.shape[1] / (size + 1), 8, streams)
        )
        return np.array([rng.choice(d, min(size, d), replace=False) for _ in range(count)])

    @np.errstate(all="ignore")
    def trial(self, size: int) -> Trial:
        if size not in self._trials:
            self._trials[size] = self._tried(size)
        return self._trials[size]

    def _tried(self, size: int) -> Trial:
        fitter = self.fitter.for_task(size)
        tuning = fitter.model.tuning
        fit = fitter.laplace(self._orders(0, size))
        spent = fitter.model.evaluations
        draws = fitter.draws(fit, fitter.count)
        found = efficiency(draws.log_weights)
        drawing = Drawing(fitter.growth * FEWEST_DRAWS, adapts=False)
        if np.quantile(found, 0.1) < tuning.nearly_normal:
            fitter.model.evaluations = spent
            adapted = fitter.adapted(fit)
            drawing = Drawing(2 * drawing.count, tempers=adapted.hard.mean() > 0.5)
            if drawing.tempers:
                fit = replace(fit, hard=np.ones(len(found), bool))
            else:
                fit = adapted
                spent = fitter.model.evaluations
        if size and fitter.model.structure.with_tighter_guards(1.0):
            require_unguarded(fitter.model.structure, fit.subsets, fitter.draws(fit, fitter.count))
        return Trial(fit, drawing, spent / len(found))

    @np.errstate(all="ignore")
    def drawing(self, layout: Layout, loo: Floats, tolerance: Tolerance) -> tuple[Drawing, float]:
        """The cheapest, and its evaluations in a sweep."""
        fitter = self.fitter.for_task(layout.k, 0)
        model = fitter.model
        trial = self.trial(layout.k - 1)
        given = trial.fit.subsets
        held = np.array([self._others(fitter, subset, layout.reach) for subset in given])
        tried = 2 * trial.drawing.count
        rough = own_scores(fitter, trial.fit, held, tried)
        per_draw = model.evaluations / (len(given) * tried) * layout.reach / held.shape[1]
        gap = np.median(rough.scores - loo[held][:, None])
        error = float(tolerance.allowed(np.array(layout.k), np.clip(gap, -30, 30), 0.0))
        of_refit = 2 * (trial.evaluations + 3 * fitter.count * model.per_draw(layout.k))
        of_refit += 4 * fitter.count * per_draw * trial.fit.hard.mean()

        def cheapest(
            drawing: Drawing, rough: Rough, usual: Floats, tried: int, per_draw: float
        ) -> tuple[Drawing, float]:
            counts = drawing.count * MULTIPLES
            refits = [self._refits(rough, usual, count / tried, error) for count in counts]
            costs = counts * per_draw + of_refit * np.array(refits)
            return replace(drawing, count=int(counts[costs.argmin()])), float(costs.min())

        own, cost = cheapest(trial.drawing, rough, loo[held], tried, layout.subsets * per_draw)
        cost += layout.subsets * trial.evaluations
        if not model.structure.has_independent_data:
            return own, cost
        # With few data, one more changes the posterior much, and the pool must cover both.
        sizes = [layout.k - 1, layout.k][: 1 + (layout.k <= 2 * model.structure.dimension + 2)]
        proposal = pooled_proposal(fitter, [self.trial(size).fit for size in sizes])
        pooled = Drawing(fitter.growth * 2 * FEWEST_DRAWS * model.tuning.streams, proposal)
        per_draw = pool_evaluations(fitter, proposal, layout.subsets, layout.d)
        if pooled.count * per_draw > cost:
            return own, cost
        fresh = self._orders(1, layout.k - 1 + min(layout.reach, model.tuning.held_out))
        data, places = np.unique(fresh, return_inverse=True)
        given, held = np.hsplit(places.reshape(fresh.shape), [layout.k - 1])
        pool = Pool.of(fitter, proposal, data, 2 * pooled.count)
        of_all = pool.scores(pool.sums(given))
        rough = Rough(*(np.take_along_axis(part, held[:, None], axis=2) for part in of_all))
        shared = cheapest(pooled, rough, loo[data[held]], 2 * pooled.count, per_draw)
        return shared if shared[1] < cost else (own, cost)

    def _others(self, fitter: Fitter, subset: Ints, count: int) -> Ints:
        others = np.delete(np.arange(fitter.model.structure.d), subset)
        return fitter.rng.choice(others, min(count, fitter.model.tuning.held_out), replace=False)

    def _refits(self, rough: Rough, usual: Floats, growth: float, error: float) -> float:
        """Those that would be wanted with `growth` times the draws that gave the rough scores."""
        # A variance from the slices cannot exceed 1, so those near it stand for far larger ones.
        variances = rough.variances / (rough.variances + growth * (1 - rough.variances))
        doubted = variances > self.fitter.model.tuning.trusted_variance
        scores = np.maximum(rough.scores, usual[:, None] - 30)
        bias = np.mean(doubted * likely_errors(scores, variances, usual[:, None]))
        return refits_wanted(float(bias), error)

"""The choice of draws at each scale, from a trial on a few subsets.

More draws leave fewer scores in doubt. Say that a sweep's rough scores take C evaluations and have
the error σ, that a refit takes c, and that the doubts may be off by B in all. Then the best number of
refits is (B / σ) √(C / c), and a given precision costs in proportion to (σ √C + B √c)², as in any
two-level Monte Carlo (Giles 2015). The trial shows those numbers, and the cheapest choice is taken.
Its scores are not used again, so that choice biases nothing.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from allfolds.arrays import Floats, Ints
from allfolds.engines.particles.curve import Drawing
from allfolds.engines.particles.guards import require_unguarded
from allfolds.engines.particles.importance import Fit, Fitter
from allfolds.engines.particles.orders import Layout
from allfolds.engines.particles.pool import Pool, pool_evaluations, pooled_proposal, with_widest
from allfolds.engines.particles.prediction import (
    Rough,
    filled_in,
    own_scores,
)
from allfolds.engines.particles.proposal import FEWEST_DRAWS
from allfolds.engines.particles.tuning import Tuning
from allfolds.engines.particles.weights import efficiency
from allfolds.engines.sampling.tolerance import Tolerance

#: The number of draws may be the least one times any of these.
MULTIPLES = 1, 2, 4, 8, 16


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
        # A held-out datum may have a narrow mode of its own, which must then get some draws.
        modes = len(fitter.modes.centre) if fitter.model.structure.is_users else 1
        drawing = Drawing(
            fitter.growth * FEWEST_DRAWS * (2 ** (4 * modes - 4).bit_length()), adapts=False
        )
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
        """The cheapest, and about how many evaluations a sweep of it takes."""
        fitter = self.fitter.for_task(layout.k, 0)
        model = fitter.model
        trial = self.trial(layout.k - 1)
        given = trial.fit.subsets
        held = np.array([_others(fitter, subset, layout.reach) for subset in given])
        tried = 2 * trial.drawing.count
        rough = own_scores(fitter, trial.fit, held, tried)
        of_scoring = model.per_draw(layout.k - 1, layout.reach)
        of_tempering = model.evaluations / (len(given) * tried)
        of_tempering -= model.per_draw(layout.k - 1, held.shape[1])
        of_evidence = trial.evaluations + 2 * fitter.count * (
            model.per_draw(layout.k) + of_tempering
        )
        gaps = np.mean(filled_in(rough, loo[held], loo.std())[0] - loo[held], axis=1)
        aim = tolerance.allowed(np.array(layout.k), np.median(gaps), 0.0)
        noise = gaps.std() * np.sqrt(held.shape[1] / layout.reach / layout.subsets)
        levels = Levels(loo, model.tuning, float(max(aim, noise)), 2 * of_evidence)
        of_fits = layout.subsets * trial.evaluations
        per_draw = layout.subsets * (of_scoring + of_tempering)
        own = levels.cheapest(trial.drawing, rough, held, per_draw, of_fits)
        if not model.structure.has_independent_data:
            return own.drawing, own.evaluations
        # With few data, one more changes the posterior much, and the pool must cover both.
        sizes = [layout.k - 1, layout.k][: 1 + (layout.k <= 2 * model.structure.dimension + 2)]
        proposal = pooled_proposal(fitter, [self.trial(size).fit for size in sizes])
        pooled = Drawing(fitter.growth * 2 * FEWEST_DRAWS * model.tuning.streams, proposal)
        per_draw = pool_evaluations(fitter, proposal, layout.subsets, layout.d)
        if pooled.count * per_draw > own.cost:
            return own.drawing, own.evaluations
        fresh = self._orders(1, layout.k - 1 + held.shape[1])
        data, places = np.unique(fresh, return_inverse=True)
        given, held = np.hsplit(places.reshape(fresh.shape), [layout.k - 1])
        pool = Pool.of(fitter, with_widest(fitter, proposal, data[given]), data, 2 * pooled.count)
        of_all = pool.scores(pool.sums(given))
        rough = Rough(*(np.take_along_axis(part, held[:, None], axis=2) for part in of_all))
        shared = levels.cheapest(pooled, rough, data[held], per_draw, 0.0)
        best = min(own, shared, key=lambda choice: choice.cost)
        return best.drawing, best.evaluations


class Choice(NamedTuple):
    drawing: Drawing
    #: Of one sweep; and of as many as have the error that one would have with no refits.
    evaluations: float
    cost: float


@dataclass(frozen=True)
class Levels:
    """What all the choices at one scale have in common."""

    loo: Floats
    tuning: Tuning
    #: σ, or the error aimed at if that is larger.
    noise: float
    #: c.
    of_refit: float

    def cheapest(
        self, least: Drawing, rough: Rough, held: Ints, per_draw: float, of_fits: float
    ) -> Choice:
        """`rough` has the scores of the `held` data, from twice the least number of draws."""
        choices = []
        for multiple in MULTIPLES:
            # A variance from the slices cannot exceed 1, so those near it stand for far larger ones.
            variances = rough.variances / (rough.variances + multiple / 2 * (1 - rough.variances))
            errors = filled_in(Rough(rough.scores, variances), self.loo[held], self.loo.std())[1]
            doubt = np.mean((variances > self.tuning.trusted_variance) * errors[:, None])
            of_rough = of_fits + multiple * least.count * per_draw
            # Rare large corrections would leave the streams too skewed for their error to be known.
            size = self.noise * min(np.sqrt(self.of_refit / of_rough), 1 / 4)
            evaluations = of_rough + self.of_refit * doubt / size
            cost = evaluations * (1 + doubt * size / self.noise**2)
            drawing = replace(least, count=multiple * least.count, refit_size=float(size))
            choices.append(Choice(drawing, float(evaluations), float(cost)))
        return min(choices, key=lambda choice: choice.cost)


def _others(fitter: Fitter, subset: Ints, count: int) -> Ints:
    others = np.delete(np.arange(fitter.model.structure.d), subset)
    return fitter.rng.choice(others, min(count, fitter.model.tuning.held_out), replace=False)

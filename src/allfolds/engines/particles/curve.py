"""The scores below k = d, from random subsets.

As in the engine for blocks, an order is set round a circle and cut into blocks, and each block is
scored given the k − 1 data that follow it. So every order scores every datum once. All scales and
all hypotheses share the orders, which makes the curve smooth and its differences precise.
"""

import math
from dataclasses import dataclass

import numpy as np

from allfolds.arrays import Flags, Floats, Ints
from allfolds.engines.particles.importance import Fitters
from allfolds.engines.particles.prediction import HeldOutPredictor
from allfolds.engines.sampling.scales import Knots
from allfolds.engines.sampling.tolerance import Tolerance
from allfolds.structures.probes import EVERY_SCALE, probes

MAX_KNOTS = 80
#: A subset's fit is worth scoring about this many data with.
HELD_OUT = 64
MAX_BLOCKS = 128
#: Orders are drawn in runs of this many, so that they do not depend on how the work is cut.
RUN = 8
SUBSETS_AT_ONCE = 128


def first_knots(d: int) -> Knots:
    return Knots(d, d) if d <= EVERY_SCALE else Knots(d, 0, tuple(probes(d).tolist()))


def rough_gaps(knots: Knots, scores: Floats, tolerance: Tolerance) -> Flags:
    """Where the spline may miss a turn by over half of the error allowed."""
    allowed = tolerance.allowed(knots.scales, scores.mean(axis=0), scores[:, -1].mean())
    return knots.interpolation_error(scores) > np.minimum(allowed[1:], allowed[:-1]) / 2


def finer_knots(knots: Knots, scores: Floats, tolerance: Tolerance) -> Knots:
    rough = rough_gaps(knots, scores, tolerance)
    return knots.halved(rough) if 0 < rough.sum() <= MAX_KNOTS - len(knots.scales) else knots


@dataclass(frozen=True)
class OrderScorer:
    """Scores whole orders at one scale."""

    fitters: Fitters
    loo: Floats
    influence: Floats
    seed: int

    def blocks(self, k: int) -> int:
        """Few, unless a rare datum has much of the influence: it must often be a training datum.

        They are a power of 2, so that hypotheses with fewer blocks share their subsets.
        """
        d, influence = len(self.loo), self.influence / max(self.influence.max(), 1e-300)
        influential = influence.sum() ** 2 / max(np.sum(influence**2), 1e-300)
        rare = d / (2 * max(1.0, influential) * (k - 1)) if k > 1 else 1
        # Small subsets are cheap, and their scores are skewed.
        most = max(4 if k < 16 else 8, min(d / 1024, 64))
        ample = most if k < 16 else max(2, min(d / max(HELD_OUT, 2 * k), most))
        wanted = max(ample, min(rare, MAX_BLOCKS))
        blocks: int = 2 ** round(math.log2(wanted))
        while math.ceil(d / blocks) > d - k + 1:
            blocks *= 2
        return blocks

    def batches(self, k: int, orders: range) -> list[range]:
        """The orders in batches, of a size that keeps NumPy busy and memory small."""
        runs = min(SUBSETS_AT_ONCE / self.blocks(k), 2**16 / len(self.loo)) / RUN
        step = RUN * max(1, int(runs))
        return [orders[first : first + step] for first in range(0, len(orders), step)]

    @np.errstate(all="ignore")
    def score(self, k: int, orders: range, error: float, stage: int) -> tuple[Floats, float]:
        """Each datum's score, by order, and the nominal seconds spent. `error` is the aim at k."""
        d, width = len(self.loo), math.ceil(len(self.loo) / self.blocks(k))
        shuffled = np.vstack([self._run(stage, first // RUN) for first in orders[::RUN]])
        starts = np.arange(0, d, width)[:, None]
        # The last block wraps round, and its spare scores are dropped.
        held = shuffled[:, (starts + np.arange(width)) % d].reshape(-1, width)
        subsets = shuffled[:, (starts + width + np.arange(k - 1)) % d].reshape(len(held), k - 1)
        fitter = self.fitters(3 + stage, k, orders.start, k=k)
        step, scores = (
            max(1, 2**16 // fitter.count // len(self.fitters.modes.centre)),
            np.empty(held.shape),
        )
        for some in (slice(first, first + step) for first in range(0, len(held), step)):
            predictor = HeldOutPredictor(
                fitter, fitter.fit(subsets[some], self.fitters.modes), subsets[some]
            )
            scores[some] = predictor.unbiased(held[some], self.loo, error)
        by_datum = np.empty(shuffled.shape)
        np.put_along_axis(by_datum, shuffled, scores.reshape(len(shuffled), -1)[:, :d], axis=1)
        return by_datum, fitter.model.seconds

    def _run(self, stage: int, number: int) -> Ints:
        orders = np.tile(np.arange(len(self.loo)), (RUN, 1))
        return np.random.default_rng([self.seed, stage, number]).permuted(orders, axis=1)

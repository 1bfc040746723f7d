"""Each datum's own score at the probes, from a few orders of their own."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from allfolds.arrays import Floats
from allfolds.engines.blocks.shared import Sums
from allfolds.engines.estimate import ProbeTerms
from allfolds.engines.sampling.scales import Knots, Octave, end_octaves
from allfolds.numerics.simd import LANES
from allfolds.numerics.threads import Workers
from allfolds.structures.probes import probes

if TYPE_CHECKING:
    from allfolds.engines.blocks.sampler import OctaveScorer


def orders_for(d: int) -> int:
    """A variance across more data needs fewer. Rivals share them, so they depend on d alone."""
    return LANES * int(np.clip(2**12 // d, 2, 32))


def sampled_columns(scorer: "OctaveScorer", seed: int, workers: Workers) -> ProbeTerms:
    d, count = scorer.d, orders_for(scorer.d)
    scales, (first, last) = probes(d), end_octaves(d)
    inner = Knots(d, 0, tuple(scales.tolist())).octaves
    alone = {
        int(k): replace(octave, scales=np.array([k])) for octave in inner for k in octave.scales
    }
    orders = np.random.default_rng([seed, 0]).permuted(np.tile(np.arange(d), (count, 1)), axis=1)

    def halves(octave: Octave) -> Floats:
        sums = Sums(np.zeros((LANES, 1)), np.zeros((LANES, d)), np.ones(1))
        # Any one order gives an end exactly.
        if octave is first or octave is last:
            scorer.score(octave, orders[:1], sums)
            return sums.by_datum[[0, 0]]
        for some in np.split(orders, count // LANES):
            scorer.score(octave, some, sums)
            workers.advance(LANES * scorer.seconds(octave))
        return np.asarray(sums.by_datum.reshape(-1, 2, d).sum(axis=0) * (2 / count))

    price = count * sum(map(scorer.seconds, alone.values()))
    workers.forecast(price)
    octaves = [({1: first, d: last} | alone)[k] for k in scales.tolist()]
    return ProbeTerms(
        scales, np.stack(list(workers.map(halves, octaves, threads=price > 0.05)), -1)
    )

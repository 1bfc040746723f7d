"""One attempt at the whole curve: a pilot, sweeps to the tolerance, and the check of the sum."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from allfolds.arrays import Floats, Ints
from allfolds.engines.estimate import Estimate, Measured, ProbeTerms
from allfolds.engines.particles.curve import RUN, OrderScorer, finer_knots, first_knots, rough_gaps
from allfolds.engines.particles.importance import Fitters
from allfolds.engines.particles.moves import DegenerateError
from allfolds.engines.particles.scouting import require_affordable
from allfolds.engines.particles.whole import Whole
from allfolds.engines.protocol import Options
from allfolds.engines.sampling.finish import Streams, finish, whole_curve
from allfolds.engines.sampling.streams import (
    MARGIN,
    errors_of,
    sample_to_tolerance,
    with_floor,
)
from allfolds.engines.sampling.tolerance import PARTICLE_TOLERANCE, Tolerance, drawn_error
from allfolds.numerics.threads import Workers
from allfolds.structures.probes import probes

#: Nominal CPU seconds after which one scale begins no more sweeps.
SCALE_BUDGET_SECONDS = 30.0
#: The evidence's error is brought towards this share of the tolerance, for at most these seconds.
EVIDENCE_SHARE, SHARPENING_SECONDS = 0.1, 1.5
#: If the curve's sum misses the evidence by so many of its errors: more sweeps; and then, failure.
DOUBT, AGREEMENT = 3.0, 5.0


class ParticleRun:
    """The parts that are swept are each knot below d, and then the two of `Whole`."""

    def __init__(
        self, fitters: Fitters, options: Options, workers: Workers, tempering: float
    ) -> None:
        """`tempering` is the price of a sweep's tempered subsets, as far as scouts found any."""
        self._fitters, self._workers, self._streams = fitters, workers, fitters.streams
        self._whole = Whole(fitters, workers)
        self._whole.sweep(0)
        self._whole.sweep(1)
        # The pilot is then too long to wait for. It adds RUN orders to the first sweep's.
        if tempering:
            workers.forecast(tempering * (1 + RUN / self._streams))
        self._usual = self._whole.loo().mean(axis=0)
        drawn = drawn_error(fitters.model.structure.levels)
        self._tolerance = Tolerance.of(options.tolerance, PARTICLE_TOLERANCE, self._usual, drawn)
        self._subsets = OrderScorer(fitters, self._usual, self._whole.influence, options.seed)
        #: By k: the pilot's scores, and the latest nominal price of a sweep.
        self._pilots, self._price = dict[int, Floats](), dict[int, float]()
        self._knots = first_knots(d := len(self._usual))
        self._scales, self._sweeps = np.zeros((2, 0), np.int64)
        self._sums = np.zeros((self._streams, 0))
        # Less the usual scores, so that single precision will do.
        self._by_datum = np.zeros((0, self._streams, d), np.float32)
        while (finer := finer_knots(self._knots, self._pilot(), self._tolerance)) != self._knots:
            self._knots = finer
        self._make_room()

    def _make_room(self) -> None:
        """For the knots that have no sums yet."""
        scales, pilot = self._knots.scales[:-1], self._pilot()[:, :-1]
        places = np.searchsorted(self._scales, np.setdiff1d(scales, self._scales))
        self._scales, self._sweeps = scales, np.insert(self._sweeps, places, 0)
        self._sums = np.insert(self._sums, places, 0, axis=1)
        self._by_datum = np.insert(self._by_datum, places, 0, axis=0)
        self._aims = self._tolerance.allowed(scales, pilot.mean(axis=0), self._usual.mean())
        self._likely_sweeps = (pilot.std(axis=0, ddof=1) / self._aims) ** 2 / self._streams

    def _scored(
        self, tasks: list[tuple[int, range, float]], stage: int
    ) -> Iterator[tuple[Floats, float]]:
        threads = self._fitters.model.structure.threads
        return self._workers.map(
            lambda task: self._subsets.score(*task, stage), tasks, threads=threads
        )

    def _pilot(self) -> Floats:
        """A few orders at each knot, which show the curve's turns, its noise and its price.

        They are not used again, so the choices that are made from them bias nothing.
        """
        scales, loo = self._knots.scales[:-1], self._usual.mean()
        aims = dict(zip(scales.tolist(), self._tolerance.allowed(scales, loo, loo), strict=True))
        tasks = [(k, range(RUN), aim) for k, aim in aims.items() if k not in self._pilots]
        for (k, *_), (scores, seconds) in zip(tasks, self._scored(tasks, 0), strict=True):
            self._pilots[k], self._price[k] = scores.mean(axis=1), seconds * self._streams / RUN
            require_affordable(sum(self._price.values()))
        return np.column_stack([*(self._pilots[k] for k in aims), np.full(RUN, loo)])

    @property
    def done(self) -> Ints:
        return np.append(self._sweeps, self._whole.done)

    @property
    def _prices(self) -> Floats:
        """Of one sweep of each part."""
        return np.append([self._price[k] for k in self._scales], self._whole.prices)

    def most(self) -> Ints:
        return np.maximum(1, SCALE_BUDGET_SECONDS / np.maximum(self._prices, 1e-9)).astype(np.int64)

    def extend(self, wanted: Ints) -> None:
        likely = np.clip(np.append(self._likely_sweeps, [0, 0]), 1, self.most())
        expected = np.where(self.done, wanted, likely)
        self._workers.forecast(float(self._prices @ np.maximum(expected - self.done, 0)))
        places, tasks = [], []
        for place, (k, aim) in enumerate(zip(self._scales.tolist(), self._aims, strict=True)):
            orders = range(self._sweeps[place] * self._streams, wanted[place] * self._streams)
            for batch in self._subsets.batches(k, orders):
                places.append(place)
                tasks.append((k, batch, aim))
        for place, task, (scores, seconds) in zip(
            places, tasks, self._scored(tasks, 1), strict=True
        ):
            self._price[task[0]] = seconds * self._streams / len(task[1])
            for order, row in zip(task[1], scores, strict=True):
                self._sums[order % self._streams, place] += row.mean()
                self._by_datum[place, order % self._streams] += row - self._usual
        self._sweeps = np.maximum(self._sweeps, wanted[:-2])
        for part in (0, 1):
            while self._whole.done[part] < wanted[part - 2]:
                self._whole.sweep(part)

    def _gathered(self) -> Streams:
        """All but the Shapley values."""
        loo, normaliser = self._whole.loo(), self._fitters.model.prior.log_normaliser
        scores = np.column_stack([self._sums / self._sweeps, loo.mean(axis=1)])
        draws = self.done[:-1] * self._streams * self._fitters.draws(0)
        # The prior's normaliser enters the evidence and the first score, and cancels in the rest.
        total = self._whole.log_evidence - (normaliser.streams - normaliser.value)
        scores[:, 0] -= normaliser.streams - normaliser.value
        total = with_floor(total[:, None], 1 / draws[-1])[:, 0]
        by_datum, evidence = (Measured.from_streams(self._widened(part)) for part in (loo, total))
        scores, unknown = self._widened(scores), np.empty(0)
        return Streams(self._knots, scores, unknown, draws.astype(float), by_datum, evidence, True)

    def _widened(self, streams: Floats) -> Floats:
        """With so few streams, errors are widened until ± 1.96 of them has Student's coverage."""
        centre = streams.mean(axis=0)
        return np.asarray(centre + (streams - centre) * stdtrit(len(streams) - 1, 0.975) / 1.96)

    def shortfall(self) -> Floats:
        """Judged once the curve is made to sum to the evidence, which removes much of its noise."""
        streams, whole, knots = self._gathered(), self._whole, self._knots
        curve, _ = whole_curve(knots, streams.scores, streams.draws, streams.log_evidence.streams)
        allowed = self._tolerance.allowed(np.arange(1, knots.d + 1), curve.value, curve.value[-1])
        ratios = curve.mcse / (MARGIN * allowed)
        # A spline can be noisier between knots than at them. Where its own error is what matters,
        # more sweeps would not help.
        in_gaps = np.maximum.reduceat(ratios, knots.scales - 1)[:-1]
        in_gaps[(knots.gaps == 0) | rough_gaps(knots, streams.scores, self._tolerance)] = 0
        by_knot = np.max([ratios[self._scales - 1], in_gaps, np.append(0, in_gaps)[:-1]], axis=0)
        last = ratios[-1]
        affordable = np.sqrt(SHARPENING_SECONDS / (whole.done[0] * whole.prices[0]))
        evidence = errors_of(whole.log_evidence) / self._tolerance.value
        if not whole.hard[0]:
            evidence = max(evidence, min(evidence / EVIDENCE_SHARE, affordable))
        return np.array([*by_knot, max(last, evidence), last * bool(whole.influential.size)])

    @property
    def sweeps(self) -> dict[int, int]:
        return dict(zip(self._scales.tolist(), self._sweeps.tolist(), strict=True))

    def estimate(self, rivals: Mapping[int, int], workers: Workers) -> Estimate:
        """Sample to the tolerance, and to as many sweeps at each k as the `rivals` have."""
        self._workers = self._whole.workers = workers
        self._fitters.model.report = workers.advance
        theirs = np.array([*(rivals.get(k, 0) for k in self.sweeps), 0, 0])
        matched = np.minimum(theirs, self.most())
        estimate = self._sampled(np.maximum(self.done, matched))
        # A few orders can miss a rare kind of subset, and more of them cure that.
        if not abs(estimate.residual_z) <= DOUBT:
            estimate = self._sampled(np.maximum(self.done, np.minimum(4 * self.done, self.most())))
        if not abs(estimate.residual_z) <= AGREEMENT:
            raise DegenerateError(
                f"the curve's sum misses the evidence by {abs(estimate.residual_z):.0f} errors, as "
                "it would if a mode had not been found"
            )
        return estimate

    def _sampled(self, first: Ints) -> Estimate:
        while True:
            # With one datum there is no knot, and the stopping rule needs some sweep to follow.
            converged = sample_to_tolerance(self, np.maximum(1 if self._scales.size else 2, first))
            streams = self._gathered()
            if (finer := finer_knots(self._knots, streams.scores, self._tolerance)) == self._knots:
                break
            self._knots = finer
            self._make_room()
            first = self.done
        converged &= not rough_gaps(self._knots, streams.scores, self._tolerance).any()
        weights = self._knots.weights
        shapley = weights[-1] * self._whole.loo() + weights[:-1].sum() * self._usual
        for weight, by_datum in zip(weights[:-1] / self._sweeps, self._by_datum, strict=True):
            shapley += weight * by_datum
        shapley = self._widened(shapley / self._knots.d)
        estimate = finish(replace(streams, shapley=shapley, converged=converged), "particles")
        return replace(estimate, columns=self._columns())

    def _columns(self) -> ProbeTerms:
        """The even streams make one half, and the odd ones the other."""
        scales, d = probes(self._knots.d), self._knots.d
        places = np.searchsorted(self._scales, scales[:-1])
        by_stream = [
            *(self._by_datum[i] / self._sweeps[i] + self._usual for i in places),
            self._whole.loo(),
        ]
        return ProbeTerms(
            scales, np.stack([each.reshape(-1, 2, d).mean(axis=0) for each in by_stream], -1)
        )

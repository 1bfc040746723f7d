"""The particle engine: how many streams and draws, and when to give up."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import numpy as np

from allfolds.arrays import Floats, Ints
from allfolds.engines.estimate import Ends, Estimate, Measured, Paused
from allfolds.engines.particles.curve import first_knots
from allfolds.engines.particles.guards import try_every_scale, try_random_subsets
from allfolds.engines.particles.importance import Fitters
from allfolds.engines.particles.information import greatest_likelihood, waic
from allfolds.engines.particles.model import DRAW_SECONDS, MeteredModel
from allfolds.engines.particles.modes import find_modes
from allfolds.engines.particles.moves import DegenerateError, Move, crank_nicolson
from allfolds.engines.particles.prediction import HeldOutPredictor
from allfolds.engines.particles.prior import PriorSummary, require_usable_prior
from allfolds.engines.particles.proposal import WeightedDraws
from allfolds.engines.particles.run import ParticleRun
from allfolds.engines.particles.scouting import tempering_price
from allfolds.engines.particles.whole import Whole
from allfolds.engines.protocol import Effort, Engine, Options
from allfolds.engines.sampling.tolerance import PARTICLE_TOLERANCE
from allfolds.errors import InputError
from allfolds.numerics.threads import Workers
from allfolds.structures import Parametric

Result = TypeVar("Result")

MAX_DIMENSION = 100
#: The nominal price of the whole likelihood at one θ, above which an order is dear.
DEAR_SECONDS = 8e-5
#: After a failed check, the work is done again with so many times the draws.
GROWTH = 1, 4
#: With more data × streams than this, a finished run is too large to keep for its rivals' sake.
MAX_PAUSED = 400_000
#: A run with a lower nominal price is short even if it needs tempering, and so is not scouted.
SCOUTED_SECONDS = 30.0


@dataclass(frozen=True)
class ParticleSampler(Engine):
    structure: Parametric
    options: Options
    move: Move = crank_nicolson
    #: By the key of their random numbers, so that `run` does not repeat the work of `try_out`.
    _found: dict[tuple[int, ...], Fitters] = field(default_factory=dict, init=False)
    _tempering: dict[tuple[int, ...], float] = field(default_factory=dict, init=False)

    @property
    def streams(self) -> int:
        """Fewer where an order is dear, or a quick look will do."""
        tolerance = self.options.tolerance or PARTICLE_TOLERANCE
        if tolerance >= 0.2:
            return 16
        model = self.structure
        dear = model.d > 5000 or model.dimension > 15 or model.seconds(model.d) > DEAR_SECONDS
        return 32 if dear or tolerance >= 0.05 else 64

    def draws(self, k: int = 0) -> int:
        """For each subset: enough to fit a covariance, or fewer where Laplace's will do."""
        p, tolerance = self.structure.dimension, self.options.tolerance or PARTICLE_TOLERANCE
        # Heavy tails keep weights even with fewer draws, which is worth it where each is costly.
        lean = self.structure.plateaus and p <= 6 and self.structure.seconds(k) > 1e-6 and k > 0
        count = max(256, 25 * p, 0.8 * p**2) / (
            4 if k >= 200 * p else 2 if lean or k >= 20 * p else 1
        )
        # Few draws of a skewed posterior leave most held-out scores in doubt, and to be refitted.
        count *= 4 if k >= 20 * p and self.structure.stays_skewed else 1
        # What is left of their bias falls as 1 / count, and must stay well below the tolerance.
        return 128 * math.ceil(count * min(max(0.01 / tolerance, 1), 8) / 128)

    def effort(self) -> Effort:
        model, p = self.structure, self.structure.dimension
        if p > MAX_DIMENSION:
            raise InputError(
                f"particles are limited to {MAX_DIMENSION} parameters; there are {p:,}"
            )
        if not model.prior_verified:
            with np.errstate(all="ignore"):
                require_usable_prior(model)
        return Effort(1e8 * self._usual_seconds(), 200 + 2e-4 * self.streams * model.d)

    def _usual_seconds(self) -> float:
        """A typical run: two rounds of draws for each subset, and more subsets at small k."""
        model, p, seconds = self.structure, self.structure.dimension, 0.0
        for k in first_knots(model.d).scales.tolist():
            rounds, sweeps = (6, 2) if k < 8 * p else (1.5, 1)
            fit = (
                self.draws(k) * (model.seconds(k) + DRAW_SECONDS * (3 + p)) + 4 * model.call_seconds
            )
            scoring = 2 * self.draws(k) * model.seconds(k, -(-model.d // 2))
            seconds += self.streams * sweeps * (2 * rounds * fit + scoring)
        return seconds

    def try_out(self, workers: Workers) -> None:
        self._with_enough_draws(self._scouted, workers)

    def _scouted(self, fitters: Fitters) -> float:
        """Try some subsets at each scale, and return the price of a sweep's tempering."""
        if fitters.key not in self._tempering:
            price = tempering_price(fitters) if self._usual_seconds() > SCOUTED_SECONDS else 0.0
            try_every_scale(fitters)
            self._tempering[fitters.key] = price
        return self._tempering[fitters.key]

    def run(self, workers: Workers, growths: tuple[int, ...] = GROWTH) -> Estimate:
        def attempt(fitters: Fitters) -> Estimate:
            run = ParticleRun(fitters, self.options, workers, self._scouted(fitters))
            estimate = run.estimate({}, workers)
            if self.structure.d * self.streams > MAX_PAUSED:
                return estimate
            return replace(estimate, paused=Paused(run.sweeps, partial(self._resumed, run)))

        return self._with_enough_draws(attempt, workers, growths)

    @np.errstate(all="ignore")
    def _resumed(self, run: ParticleRun, sweeps: Mapping[int, int], workers: Workers) -> Estimate:
        try:
            return run.estimate(sweeps, workers)
        except DegenerateError:
            return self.run(workers, GROWTH[1:])

    def ends(self, workers: Workers) -> Ends:
        def attempt(fitters: Fitters) -> Ends:
            whole = Whole(fitters, workers)
            whole.sweep(0)
            whole.sweep(1)
            loo = Measured.from_streams(whole.loo())
            total = Measured.from_streams(whole.log_evidence)
            return Ends(loo, total, "ends only", exact=False)

        return self._with_enough_draws(attempt, workers)

    def posterior(self, workers: Workers) -> WeightedDraws:
        """Weighted draws of θ given all the data, as a batch of one subset."""

        def draws(fitters: Fitters) -> WeightedDraws:
            fitter = replace(fitters(0), count=32 * self.draws())
            return fitter.fit(np.arange(self.structure.d)[None], fitters.modes).draws

        return self._with_enough_draws(draws, workers)

    def held_out(self, known: int) -> Floats:
        def scores(fitters: Fitters) -> Floats:
            given, fresh = np.split(np.arange(self.structure.d)[None], [known], axis=1)
            fitter = replace(fitters(0), count=16 * self.draws())
            return (
                HeldOutPredictor(fitter, fitter.fit(given, fitters.modes), given)
                .each(fresh)
                .ravel()
            )

        return self._with_enough_draws(scores, Workers())

    def waic(self) -> float:
        def value(fitters: Fitters) -> float:
            return waic(replace(fitters(0), count=self.streams * self.draws()), fitters.modes)

        return self._with_enough_draws(value, Workers())

    def maximum(self) -> float:
        """The maximised log likelihood."""
        return self._with_enough_draws(
            lambda fitters: greatest_likelihood(self.structure, fitters.modes), Workers()
        )

    def along(self, order: Ints) -> Floats:
        def scores(fitters: Fitters) -> Floats:
            fitter = replace(fitters(0), count=64 * self.draws())
            fits = (fitter.fit(order[None, : i + 1], fitters.modes) for i in range(len(order)))
            return np.diff([fit.log_evidence[0] for fit in fits], prepend=0.0)

        return self._with_enough_draws(scores, Workers())

    def _fitters(self, growth: int, workers: Workers) -> Fitters:
        key = self.options.seed, growth
        if key not in self._found:
            rng = np.random.default_rng(key)
            prior = PriorSummary.of(self.structure, self.streams, rng)
            model = MeteredModel(self.structure, prior, workers.advance)
            modes = find_modes(replace(model, structure=self.structure.for_differences()), rng)
            fitters = Fitters(
                model, modes, lambda k: growth * self.draws(k), self.move, key, self.streams
            )
            try_random_subsets(fitters, self.structure.d)
            self._found[key] = fitters
        found = self._found[key]
        return replace(found, model=replace(found.model, report=workers.advance))

    # Proposals stray to where a likelihood overflows, which only gives them no weight.
    @np.errstate(all="ignore")
    def _with_enough_draws(
        self, work: Callable[[Fitters], Result], workers: Workers, growths: tuple[int, ...] = GROWTH
    ) -> Result:
        for growth in growths:
            try:
                return work(self._fitters(growth, workers))
            except DegenerateError as error:
                cause = str(error)
        raise InputError(
            f"even with {growth} times the draws, the particles degenerate: {cause}. No curve can "
            "be trusted. Check that the data are possible, narrow a very vague prior, or "
            "reparameterise (a non-centred form often helps)"
        )

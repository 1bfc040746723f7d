"""A proposal for the posterior of each subset in a batch, and weighted draws from it.

Keeping draws because their weights are even would favour those that missed a tail. So the draws
that judge or adapt a proposal are never used again.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import softmax

from allfolds.arrays import Flags, Floats, Ints
from allfolds.engines.particles.laplace import Peaks, climb
from allfolds.engines.particles.model import MeteredModel
from allfolds.engines.particles.proposal import (
    FEWEST_DRAWS,
    Proposal,
    Students,
    WeightedDraws,
    defensive,
)
from allfolds.engines.particles.student import degrees_of_freedom, random_student
from allfolds.engines.particles.tempering import tempered
from allfolds.engines.particles.weights import efficiency, log_mean
from allfolds.numerics import triangular

#: A subset climbs from no more modes than this. The others' components stay where they are.
MOST_CLIMBS = 4
#: The most numbers in one array of draws, which then fits the cache.
NUMBERS_AT_ONCE = 2**18
#: How far a fit goes: Laplace's approximation alone; refits, and tempering where those fail; or
#: tempering at once.
Route = Literal["laplace", "adapted", "tempered"]


@dataclass(frozen=True)
class Fit:
    subsets: Ints
    proposal: Proposal
    #: The subsets for which no proposal is good enough, so that they are tempered.
    hard: Flags

    def __getitem__(self, some: Ints | slice) -> "Fit":
        return Fit(self.subsets[some], self.proposal[some], self.hard[some])


def batches(count: int, numbers_each: float, at_once: int = NUMBERS_AT_ONCE) -> Iterator[slice]:
    step = max(1, int(at_once / max(1, numbers_each)))
    return (slice(first, first + step) for first in range(0, count, step))


@dataclass(frozen=True)
class Fitter:
    model: MeteredModel
    #: Those of all the data, from which each subset's search starts.
    modes: Peaks
    #: Every number of draws is so many times the usual one.
    growth: int
    #: The seed of the random numbers, and then the name of the task.
    key: tuple[int, ...]
    rng: np.random.Generator

    def for_task(self, *task: int) -> "Fitter":
        """Its random numbers depend only on the task, and it counts its own work."""
        key = (*self.key, *task)
        model = replace(self.model, evaluations=0.0)
        return replace(self, model=model, key=key, rng=np.random.default_rng([len(key), *key]))

    @property
    def count(self) -> int:
        """The draws to which a proposal is fitted. Each further mode counts as a parameter."""
        modes, p = self.modes.centre.shape
        wanted = self.model.tuning.draws_per_parameter * (max(p, 4) + modes - 1)
        return self.particles * math.ceil(float(wanted) / (2 * FEWEST_DRAWS) - 0.25)

    def laplace(self, subsets: Ints) -> Fit:
        """A Student-t at each of the subset's own modes, with the curvature there."""
        model = self.model
        batch, size = subsets.shape
        modes, p = self.modes.centre.shape
        centre = np.tile(self.modes.centre, (batch, 1, 1))
        root = np.tile(self.modes.root, (batch, 1, 1, 1))
        df = degrees_of_freedom(p, heavy=model.structure.plateaus)
        shares = np.zeros((batch, modes + 1))
        if not size:
            # The prior is the posterior, but a held-out datum may have its likelihood in a peak.
            shares[:] = np.append(np.full(modes, 0.25 / modes), 0.75)
            return Fit(subsets, Proposal(centre, root, shares, df), np.zeros(batch, bool))
        masses = np.zeros((batch, modes))
        if modes > MOST_CLIMBS:
            masses = model.log_posterior(centre, subsets) + triangular.log_determinant(root)
        best = np.argsort(-masses, axis=1)[:, :MOST_CLIMBS]
        own = np.arange(batch).repeat(best.shape[1]), best.ravel()
        peaks, masses[own] = climb(model, subsets[own[0]], Peaks(centre[own], root[own]))
        centre[own], root[own] = peaks
        # A mode's mass is known only roughly, so the shares are flatter than the masses.
        shares[:, :-1] = softmax(np.fmax(masses, -1e300) / 2, axis=1) + 0.25 / modes
        # Few data leave a posterior skewed, with a long tail that its mode does not show.
        caution = min(1, model.tuning.data_per_parameter * p / size)
        proposal = Proposal(centre, root, defensive(shares, caution * model.tuning.prior_share), df)
        return Fit(subsets, proposal.widened(1.3 * caution), np.zeros(batch, bool))

    def adapted(self, fit: Fit) -> Fit:
        """With each proposal refitted to its own draws until it is efficient, or else hard."""
        tuning = self.model.tuning
        active = np.arange(len(fit.subsets) * bool(fit.subsets.size))
        proposal = fit.proposal[np.arange(len(fit.subsets))]
        for _ in range(tuning.refits):
            if not active.size:
                break
            unsettled = []
            for some in batches(len(active), self.count * self.modes.centre.size):
                own = active[some]
                draws = proposal[own].weighted(self.model, fit.subsets[own], self.count, self.rng)
                found = efficiency(draws.log_weights)
                poor = np.flatnonzero(found < tuning.nearly_normal)
                if poor.size:
                    of_poor = WeightedDraws(draws.theta[poor], draws.log_weights[poor])
                    proposal[own[poor]] = self.refitted(proposal[own[poor]], of_poor)
                unsettled.append(own[found < tuning.efficient])
            active = np.concatenate(unsettled)
        hard = np.zeros(len(fit.subsets), bool)
        hard[active] = True
        return Fit(fit.subsets, proposal, hard)

    def refitted(self, proposal: Proposal, draws: WeightedDraws) -> Proposal:
        # Heavy tails are wide enough already.
        return proposal.refitted(self.model, draws).widened(1 - self.model.structure.plateaus)

    def fit(self, subsets: Ints, route: Route = "adapted") -> Fit:
        fit = self.laplace(subsets)
        if route == "tempered":
            return replace(fit, hard=np.ones(len(subsets), bool))
        return self.adapted(fit) if route == "adapted" else fit

    @property
    def particles(self) -> int:
        """Those of a tempered subset whose evidence is not wanted."""
        return self.growth * 2 * FEWEST_DRAWS

    def evidence_draws(self, route: Route) -> int:
        """For a log evidence with an error of about 0.1 or 0.2."""
        return 4 * self.particles if route == "tempered" else 2 * self.count

    def unweighted(
        self, fit: Fit, count: int, students: Students = random_student, particles: int = 0
    ) -> WeightedDraws:
        """Fresh draws, whose weights lack the likelihood unless the subset is hard.

        Hard subsets get them from so many `particles`, by default one for each draw.
        """
        theta, log_weights = fit.proposal.drawn(self.model, count, self.rng, students)
        particles = min(count, particles or count)
        hard = np.flatnonzero(fit.hard)
        for some in batches(len(hard), particles * theta.shape[2], NUMBERS_AT_ONCE // 4):
            own = fit[hard[some]]
            theta[hard[some]], log_weights[hard[some]] = tempered(
                self.model, own.proposal, own.subsets, particles, count // particles, self.rng
            )
        return WeightedDraws(theta, log_weights)

    def draws(self, fit: Fit, count: int, students: Students = random_student) -> WeightedDraws:
        theta, log_weights = self.unweighted(fit, count, students)
        log_likelihood = self.model.log_likelihood(theta, fit.subsets)
        return WeightedDraws(theta, log_weights + np.where(fit.hard[:, None], 0, log_likelihood))

    def scores(
        self, fit: Fit, draws: WeightedDraws, held: Ints | None = None
    ) -> Iterator[tuple[slice, Floats, Floats]]:
        """From `unweighted` draws, a few subsets at a time: the whole weights, and the scores.

        Those are log P(D_j | the subset, θ) for each `held` datum j, by subset, datum and draw.
        With no held data, each of the subset's own is scored given the others.
        """
        structure = self.model.structure
        rows = structure.rows_per_datum * (fit.subsets if held is None else held).shape[1]
        numbers = rows * draws.theta.shape[1]
        for some in batches(len(fit.subsets), numbers, structure.numbers_at_once):
            log_likelihood, scores = self.model.conditionals(
                draws.theta[some], fit.subsets[some], None if held is None else held[some]
            )
            missing = np.where(fit.hard[some, None], 0, log_likelihood)
            yield some, draws.log_weights[some] + missing, scores

    def log_evidence(self, subsets: Ints, count: int, route: Route = "adapted") -> Floats:
        if not subsets.size:
            return np.zeros(len(subsets))
        found = np.empty(len(subsets))
        for some in batches(len(subsets), count * self.modes.centre.size + subsets.shape[1]):
            fit = self.fit(subsets[some], route)
            log_weights = self.draws(fit, count).log_weights
            # The equal weights of a tempered run hide its error, but its twin shows it.
            gap = np.where(fit.hard, log_weights[:, 0] - log_weights[:, -1], 0.0)
            found[some] = log_mean(log_weights) + np.tanh(gap / 2) ** 2 / 2
        return found

"""A sequential Monte Carlo sampler (Del Moral, Doucet and Jasra 2006), for a poor proposal.

Particles start from the proposal q, and pass through q^(1 − β) π^β to the posterior π. Each stage
raises β as far as keeps half the effective sample size, resamples, and moves. The product of the
stages' mean weights estimates the evidence.
"""

import math

import numpy as np

from allfolds.arrays import Floats, Ints
from allfolds.engines.particles.model import MeteredModel
from allfolds.engines.particles.moves import DegenerateError, Move
from allfolds.engines.particles.proposal import Proposal, WeightedDraws
from allfolds.engines.particles.weights import log_mean

MAX_STAGES = 200
FEWEST_ALIVE = 10


def tempered(
    model: MeteredModel,
    proposal: Proposal,
    subset: Ints,
    count: int,
    move: Move,
    rng: np.random.Generator,
) -> WeightedDraws:
    """Equally weighted particles for a batch of one subset, and their common log weight."""
    power, log_evidence, step = 0.0, 0.0, 1.0

    def target(theta: Floats) -> Floats:
        """The log of the tempered density, then of q, then of π / q."""
        inside, log_prior, log_likelihood = model.evaluate(theta[None], subset)
        start = proposal.log_density(inside, log_prior)[0]
        ratio = (log_prior + log_likelihood)[0] - start
        return np.array([start + max(power, 1e-300) * ratio, start, ratio])

    # The moves fit each half of the particles by the other, so the halves must be alike.
    theta = rng.permutation(proposal.sample(model, count, rng)[0])
    values = target(theta)
    for _ in range(MAX_STAGES):
        rise = _largest_rise(values[2], 1 - power)
        power = 1.0 if rise == 1 - power else power + rise
        weights = np.exp(rise * (values[2] - values[2].max()))
        log_evidence += rise * values[2].max() + math.log(weights.mean())
        parents = _systematic(weights, rng)
        theta, values = theta[parents], values[:, parents]
        values[0] = values[1] + power * values[2]
        theta, values, step = move(theta, values, target, step, rng)
        if power == 1:
            return WeightedDraws(theta, np.asarray(log_evidence))
    raise DegenerateError(f"{MAX_STAGES} stages of tempering did not reach the posterior")


def _systematic(weights: Floats, rng: np.random.Generator) -> Ints:
    """Systematic resampling, which keeps the copies of a particle side by side."""
    marks = (np.arange(len(weights)) + 1 - rng.random()) / len(weights)
    cumulative = np.cumsum(weights)
    return np.asarray(np.searchsorted(cumulative, marks * cumulative[-1]))


def _largest_rise(log_ratio: Floats, most: float) -> float:
    """The largest rise of β that keeps half the effective size of the particles still possible."""
    if (alive := np.isfinite(log_ratio).sum()) < FEWEST_ALIVE:
        raise DegenerateError("almost none of them makes the data possible")
    rises = most * 0.7 ** np.arange(16)
    while not (enough := log_mean(rises[:, None] * log_ratio)[1] >= alive / 2).any():
        rises *= 0.7**16
    return float(rises[enough.argmax()])

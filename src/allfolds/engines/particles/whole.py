"""The evidence and LOO, from the posterior of all the data.

One set of weighted draws gives the evidence Z, and, with datum j's likelihood divided out of the
weights, the evidence Z_−j of the other data. Then log P(D_j | D_−j) = log Z − log Z_−j (Gelfand,
Dey and Chang 1992). That fails for an influential datum, so each of those gets draws of its own.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from allfolds.arrays import Flags, Floats, Ints
from allfolds.engines.particles.guards import require_unguarded
from allfolds.engines.particles.importance import Fitter, Fitters
from allfolds.engines.particles.laplace import Peaks
from allfolds.engines.particles.proposal import Proposal, WeightedDraws
from allfolds.engines.particles.weights import log_mean, log_means
from allfolds.numerics.threads import Workers

#: The proposal is fitted, and the data are judged, with this many times a subset's draws.
PILOT = 8
#: A datum is influential if dividing it out leaves less than this share of the effective draws.
#: Tempered draws have no heavier tails than the posterior, so they are trusted less.
KEPT, KEPT_IF_TEMPERED = 0.3, 0.7
#: A log weight this far below the best is as good as impossible, and has too few digits to use.
LOST = 1e9
NUMBERS_AT_ONCE = 2**19


class Whole:
    """Running sums of weights, by stream. Part 0 is all the data; part 1, the influential data."""

    def __init__(self, fitters: Fitters, workers: Workers) -> None:
        streams, modes, fitter = fitters.streams, fitters.modes, fitters(0)
        self._fitters, self._streams, self.workers = fitters, streams, workers
        self._threads = fitter.model.structure.threads
        self._every = np.arange(fitter.model.structure.d)
        d, pilot = len(self._every), replace(fitter, count=PILOT * fitter.count)
        self._proposal, self.hard, draws = _best_proposal(pilot, self._every[None], modes)
        without, ess = _without_each(fitter, draws, self._every[None])
        share = KEPT_IF_TEMPERED if self.hard[0] else KEPT
        doubted = (ess[0] < share * log_mean(draws.log_weights)[1]) | _bounding(fitter, draws)
        self.influential = np.flatnonzero(doubted & (d > 1))
        #: Each datum's part of the effective number of parameters, p_loo.
        self.influence = np.fmin(np.fmax(_in_sample(fitter, draws) + without[0], 0), 1e100)
        self.done, self.prices = np.zeros(2, np.int64), np.zeros(2)
        self._own: dict[int, tuple[Proposal, Flags]] = {}
        self._total, self._without = np.full(streams, -np.inf), np.full((streams, d), -np.inf)
        self._refits = np.full((streams, len(self.influential)), -np.inf)

    def sweep(self, part: int) -> None:
        """One more set of draws for each stream."""
        if part == 0:
            step = max(1, NUMBERS_AT_ONCE // (len(self._every) * 16))
            tasks = [slice(first, first + step) for first in range(0, self._streams, step)]
            spent = self.workers.map(self._all_data, tasks, threads=self._threads)
        else:
            places = range(len(self.influential))
            spent = self.workers.map(self._all_but_one, places, threads=self._threads)
        self.prices[part] = sum(spent)
        self.done[part] += 1

    @np.errstate(all="ignore")
    def _all_data(self, streams: slice) -> float:
        fitter = self._fitters(1, self.done[0], streams.start)
        subsets = np.tile(self._every, (len(self._total[streams]), 1))
        draws = _redrawn(fitter, self._proposal, self.hard, subsets)
        total = log_mean(draws.log_weights, corrected=False)[0]
        self._total[streams] = np.logaddexp(self._total[streams], total)
        without = _without_each(fitter, draws, subsets)[0]
        self._without[streams] = np.logaddexp(self._without[streams], without)
        return fitter.model.seconds

    @np.errstate(all="ignore")
    def _all_but_one(self, place: int) -> float:
        fitter = self._fitters(2, self.done[1], place)
        others = np.delete(self._every, self.influential[place])[None]
        if place not in self._own:
            pilot = replace(fitter, count=PILOT // 2 * fitter.count)
            proposal, hard, tried = _best_proposal(pilot, others, self._fitters.modes)
            require_unguarded(fitter.model.structure, others, tried)
            self._own[place] = proposal, hard
        draws = _redrawn(fitter, *self._own[place], others.repeat(self._streams, axis=0))
        more = log_mean(draws.log_weights, corrected=False)[0]
        self._refits[:, place] = np.logaddexp(self._refits[:, place], more)
        return fitter.model.seconds

    @property
    def log_evidence(self) -> Floats:
        """By stream."""
        return _pooled(self._total) - math.log(self.done[0])

    def loo(self) -> Floats:
        """By stream and datum."""
        if len(self._every) == 1:
            return self.log_evidence[:, None]
        without = _pooled(self._without) - np.log(self.done[0])
        without[:, self.influential] = _pooled(self._refits) - np.log(self.done[1])
        return np.asarray(self.log_evidence[:, None] - without)


def _pooled(logs: Floats) -> Floats:
    """Streams whose mean is the log of the pooled evidence, and whose scatter is its error.

    Averaging the streams' own logarithms would be biased. This is the delta method instead.
    """
    pooled = logsumexp(logs, axis=0) - np.log(len(logs))
    return np.asarray(pooled + np.expm1(logs - pooled))


def _best_proposal(
    fitter: Fitter, subset: Ints, modes: Peaks
) -> tuple[Proposal, Flags, WeightedDraws]:
    """Many draws will follow, so one more refit is worth a try."""
    fit = fitter.fit(subset, modes)
    if not fit.hard[0]:
        refitted = fit.proposal.refitted(fit.draws)
        draws = refitted.weighted(fitter.model, subset, fitter.count, fitter.rng)
        if log_mean(draws.log_weights)[1] > log_mean(fit.draws.log_weights)[1]:
            return refitted, fit.hard, draws
    return fit.proposal, fit.hard, fit.draws


def _redrawn(fitter: Fitter, proposal: Proposal, hard: Flags, subsets: Ints) -> WeightedDraws:
    """Fresh draws from a proposal that is no longer adapted, so that their mean is unbiased."""
    copies = np.zeros(len(subsets), np.int64)
    draws = proposal[copies].weighted(fitter.model, subsets, fitter.count, fitter.rng)
    return fitter.bridged(draws, proposal[copies], subsets, hard[copies])


def _without_each(fitter: Fitter, draws: WeightedDraws, subsets: Ints) -> tuple[Floats, Floats]:
    """log Z_−j, and the effective sample size behind it."""
    (theta, log_weights), (without, ess) = draws, np.empty((2, *subsets.shape, 1))
    lost = log_weights < log_weights.max(axis=1, keepdims=True) - LOST
    log_weights = np.where(lost, -np.inf, log_weights)
    for some, data, terms in fitter.model.scores(theta, subsets):
        without[some, data], ess[some, data] = log_means(log_weights[some], terms, -1.0, False, 1)
    return without[..., 0], ess[..., 0]


def _in_sample(fitter: Fitter, draws: WeightedDraws) -> Floats:
    """log P(D_j | D) − log Z, for a batch of the one subset that holds all the data."""
    every = np.arange(fitter.model.structure.d)[None]
    pieces = fitter.model.scores(draws.theta, every)
    means = [log_means(draws.log_weights, terms, 1.0, True, 1)[0].ravel() for _, _, terms in pieces]
    return np.asarray(np.concatenate(means) - 2 * log_mean(draws.log_weights)[0])


def _bounding(fitter: Fitter, draws: WeightedDraws) -> Flags:
    """The data that alone rule out some draw. No reweighting can bring such a draw back."""
    every = np.arange(fitter.model.structure.d)[None]
    count, culprit = np.zeros((2, draws.theta.shape[1]), np.int64)
    for _, data, terms in fitter.model.scores(draws.theta, every):
        excluded = terms[0] < terms[0].max(axis=1, keepdims=True) - LOST / 2
        count += excluded.sum(axis=0)
        culprit += every[0, data] @ excluded
    return np.isin(every[0], culprit[count == 1])

"""The scores of held-out data, given each subset in a batch."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from allfolds.arrays import Floats, Ints
from allfolds.engines.particles.importance import Fit, Fitter
from allfolds.engines.particles.laplace import Peaks
from allfolds.engines.particles.weights import log_mean, log_means

#: A mean likelihood over half of the draws is trusted if this many of them carry it.
TRUSTED = 16
#: The most data that a subset refits, on average.
REFITS = 3
#: A subset's refits may add noise of about this many times the error aimed at.
NOISE = 6
#: A mean is taken to be no further than this below the datum's usual score.
DEEPEST = 30.0


@dataclass(frozen=True)
class HeldOutPredictor:
    fitter: Fitter
    fit: Fit
    subsets: Ints

    def plain(self, held: Ints) -> tuple[Floats, Floats]:
        """Log mean likelihoods and effective sample sizes, by subset, datum and half."""
        (theta, log_weights), (scores, ess) = self.fit.draws, np.empty((2, *held.shape, 2))
        for some, data, terms in self.fitter.model.scores(theta, self.subsets, held):
            scores[some, data], ess[some, data] = log_means(log_weights[some], terms, 1.0, True, 2)
        return scores - self._evidences[:, None], ess

    @cached_property
    def _evidences(self) -> Floats:
        """By subset and half."""
        halves = self.fit.draws.log_weights.reshape(2 * len(self.subsets), -1)
        return log_mean(halves)[0].reshape(-1, 2)

    def refitted(self, which: Ints, data: Ints) -> Floats:
        """The score of data[i] given subsets[which[i]], as a ratio of evidences, for each half.

        Each half divides by its own evidence. The other half's may be what raised the doubt, by one
        large weight, and would then be too high.
        """
        evidences, peaks = [np.empty(0)], self.fit.peaks
        for first in range(0, len(which), step := max(8, len(self.subsets))):
            own, more = which[first : first + step], data[first : first + step]
            start = Peaks(peaks.centre[own], peaks.root[own])
            grown = self.fitter.fit(np.column_stack([self.subsets[own], more]), start)
            evidences.append(grown.log_evidence)
        return np.asarray(np.concatenate(evidences)[:, None] - self._evidences[which])

    def each(self, held: Ints) -> Floats:
        """Every datum's own score, by subset. It is for a fitter with many draws."""
        halves, ess = self.plain(held)
        scores = np.asarray(halves.mean(axis=-1))
        which, places = np.nonzero(ess.min(axis=-1) < 16 * TRUSTED)
        scores[which, places] = self.refitted(which, held[which, places]).mean(axis=1)
        return scores

    def unbiased(self, held: Ints, usual: Floats, error: float) -> Floats:
        """Scores that are right on average, at the price of a few refits for each subset.

        A mean that few draws carry is too low. Each half's mean is judged by the other half, since
        to judge it by its own draws would keep the lucky ones. Some doubted data are chosen, with
        probabilities π in proportion to their likely errors, and each is corrected by
        (refit − mean) / π: the Horvitz–Thompson estimator. `usual` is each datum's LOO score.
        """
        halves, ess = self.plain(held)
        floor, usual = DEEPEST * max(1.0, float(usual.std())), usual[held][..., None]
        doubted = ess[..., ::-1] < TRUSTED
        halves = np.where(doubted | (ess < 2), np.fmax(halves, usual - floor), halves)
        likely = 0.1 + (0.5 + np.abs(halves - usual) / 4) / np.maximum(ess, 0.5)
        likely = np.mean(doubted * likely, axis=-1)
        unit = np.maximum(likely.mean(axis=1, keepdims=True) / REFITS, NOISE * error)
        chances = np.minimum(1, likely / (held.shape[1] * unit))
        # Systematic sampling: a datum is chosen if a whole number falls in its stretch of the sum.
        ends = np.cumsum(chances, axis=1) + self.fitter.rng.random((len(held), 1))
        chosen = np.nonzero(np.diff(np.floor(ends), prepend=0.0, axis=1) > 0)
        misses = self.refitted(chosen[0], held[chosen]) - halves[chosen]
        halves[chosen] += doubted[chosen] * misses / chances[chosen][:, None]
        return np.asarray(halves.mean(axis=-1))

"""The bases of the likelihoods for measurements and for counts."""

from allfolds.arrays import Floats
from allfolds.hypotheses.data import Data
from allfolds.hypotheses.regression.base import Regression

#: Beyond this, rounding in η moves a count's log probability by more than 1e-5.
MAX_COUNT = 1e10


class ContinuousRegression(Regression):
    """A regression whose likelihood is a density."""


class CountRegression(Regression):
    """A regression for outcomes of 0, 1, 2, …"""

    discrete = True

    def outcomes(self, data: Data) -> Floats:
        return limited_counts(data)


def limited_counts(data: Data, name: str | None = None) -> Floats:
    counts = data.counts(name)
    data.require(counts <= MAX_COUNT, f"within a regression's limit of {MAX_COUNT:g}", name)
    return counts

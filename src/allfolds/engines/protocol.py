"""What every engine offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from allfolds.arrays import Floats, Ints
from allfolds.engines.estimate import Ends, Estimate, Measured, ProbeTerms
from allfolds.numerics.threads import Workers
from allfolds.schema import Natural, Positive, Settings
from allfolds.structures import Tractable

Method = Literal["auto", "exact", "sampled"]

SAMPLED_LIMIT_SECONDS = 3600.0
MAX_EVALUATIONS = 3e11


class Options(Settings):
    method: Method = "auto"
    tolerance: Positive | None = None
    seed: Natural = 1


class NominalCost(NamedTuple):
    """Nominal figures from formulas, never timings, so that a choice is the same everywhere."""

    seconds: float
    megabytes: float = 0.0


class Engine(ABC):
    """A method for one structure. Its scores leave out the binding's constant."""

    @abstractmethod
    def cost(self) -> NominalCost:
        """The price of `run`. Work that the engine cannot do is refused here."""

    def try_out(self, workers: Workers) -> None:  # noqa: B027
        """Refuse what no formula foresees, from a small part of the work. It changes no result."""

    @abstractmethod
    def run(self, workers: Workers) -> Estimate:
        """The margins of T[j, k], eq. (12)."""

    def columns(self, workers: Workers) -> ProbeTerms | None:
        """T at the probes, from an engine for which they are more work than `run` does."""
        return None

    @abstractmethod
    def ends(self, workers: Workers) -> Ends:
        """The evidence and LOO alone."""

    @abstractmethod
    def held_out(self, known: int) -> Floats:
        """log P(D_j | the first `known` data), for each later datum j."""

    @abstractmethod
    def along(self, order: Ints) -> Floats:
        """Each datum's score given those before it in an order of some or all of the data.

        The running sums are the log evidences of the order's prefixes.
        """


@dataclass(frozen=True)
class TractableEngine(Engine):
    """An engine for a structure that gives any subset's evidence, and so any single score."""

    structure: Tractable

    def ends(self, workers: Workers) -> Ends:
        every = np.arange(self.structure.d)
        whole = self.structure.log_evidence(every)
        loo = np.array([self.structure.along(np.roll(every, -j - 1))[-1] for j in every])
        return Ends(Measured(loo), Measured(np.asarray(whole)), "ends only", exact=True)

    def held_out(self, known: int) -> Floats:
        given, fresh = np.split(np.arange(self.structure.d), [known])
        joint = [self.structure.log_evidence(np.append(given, j)) for j in fresh]
        return np.subtract(joint, self.structure.log_evidence(given))

    def along(self, order: Ints) -> Floats:
        return self.structure.along(order)

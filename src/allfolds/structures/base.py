"""What every structure offers."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from allfolds.arrays import Floats, Ints


class Structure:
    """The map from subsets of d data, numbered from 0, to their log evidence."""

    if TYPE_CHECKING:

        @property
        def d(self) -> int: ...

    def is_possible(self) -> bool:
        """False if the data are known to have probability zero."""
        return True


class Tractable(Structure, ABC):
    """A structure whose evidence can be computed for any subset, to rounding error."""

    @abstractmethod
    def along(self, order: Ints) -> Floats:
        """Each datum's score given those before it. Running sums are the prefixes' evidences."""

    def log_evidence(self, subset: Ints) -> float:
        return float(self.along(subset).sum())

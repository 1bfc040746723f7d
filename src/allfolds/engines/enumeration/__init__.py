"""Enumeration: the log evidence of each of the 2^d subsets, once.

Decide the data one at a time, in or out. That makes a binary tree whose leaves are the subsets, and
subsets that agree on the first data share the work done on them. A `SubsetTree` holds a structure's
state at a node: sums of statistics, a Schur complement, or a triangular factor. The state shrinks
as data are decided, so the cost of a subset is a constant.

T[j, k] is then a difference of two means of leaves: those of size k that hold j, and those of size
k − 1 that do not. `walk` gathers these sums without ever storing the leaves.
"""

from dataclasses import dataclass

from allfolds.arrays import Floats, Ints
from allfolds.engines.enumeration.additive import FunctionTree
from allfolds.engines.enumeration.walk import SubsetTree, enumerate_subsets
from allfolds.engines.estimate import Estimate
from allfolds.engines.protocol import Effort, TractableEngine
from allfolds.numerics.threads import Workers
from allfolds.structures import SetFunction


@dataclass(frozen=True)
class Enumeration(TractableEngine):
    tree: SubsetTree

    def effort(self) -> Effort:
        return Effort(self.tree.evaluations_per_subset * 2 ** min(self.tree.d, 99), megabytes=100.0)

    def run(self, workers: Workers) -> Estimate:
        workers.advice = ""
        workers.forecast(self.effort().evaluations)
        if not isinstance(self.structure, SetFunction):
            return enumerate_subsets(self.tree, workers)

        # The walk reports after thousands of subsets, which for a user's function can be minutes.
        def reporting(subset: Ints) -> float:
            value = self.structure.log_evidence(subset)
            workers.advance(self.tree.evaluations_per_subset)
            return value

        return enumerate_subsets(FunctionTree(SetFunction(self.tree.d, reporting)), Workers())

    def log_evidences(self) -> Floats:
        """Every subset's own log evidence. Bit j of its index says whether it holds datum j."""
        return self.tree.log_evidence(self.tree.split(self.tree.root(), 0, self.tree.d))

"""Engines average over subsets. One is chosen by a binding's structure, never by its family.

Every engine has the interface of `protocol.Engine`, and a folder whose first lines explain its
method. `choice.ENGINES` says which serve each structure, and `sampling` has what the Monte Carlo
engines share: the stopping rule and the last step.
"""

from allfolds.engines.choice import Plan, held_out_scores, plan
from allfolds.engines.estimate import Ends, Estimate, Measured, ProbeTerms
from allfolds.engines.protocol import Method, Options

__all__ = [
    "Ends",
    "Estimate",
    "Measured",
    "Method",
    "Options",
    "Plan",
    "ProbeTerms",
    "held_out_scores",
    "plan",
]

"""What a hypothesis that was built on its own observations asks of the data."""

from typing import Any

import numpy as np

from allfolds.errors import InputError
from allfolds.hypotheses import Data, Hypothesis
from allfolds.hypotheses.base import Outcomes
from allfolds.hypotheses.fixing import Fixed


class TiedHypothesis(Hypothesis):
    """Row i of the data is the model's i-th observation."""

    observed: Any

    def _require_own_outcomes(self, data: Data) -> None:
        if self.observed.ndim > 1:
            given = np.asarray(data.array)
        else:
            worded = self.discrete and data.column().dtype.kind not in "iuf"
            given = data.binary() if worded else data.numbers()
        # Predictors are built into the model, so other rows or another order would not match.
        if given.shape != self.observed.shape or not np.allclose(given, self.observed, 1e-6, 0):
            raise InputError(
                f"the outcomes must be the model's own {len(self.observed):,} observed values, "
                "in the same order. To score other data, build the model on them"
            )

    def _draw(self, rng: np.random.Generator, data: Data, fixed: Fixed) -> Outcomes:
        raise InputError(
            "a PyMC or Bambi model is tied to its observations; simulate with a built-in family "
            "or a ParametricModel"
        )

"""A hypothesis given by the user's own evidence function."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from allfolds.arrays import Ints
from allfolds.errors import InputError, listing
from allfolds.hypotheses.base import Outcomes
from allfolds.hypotheses.data import Data
from allfolds.hypotheses.families.user import UserHypothesis
from allfolds.hypotheses.fixing import Fixed
from allfolds.structures import Binding, SetFunction


class SubsetEvidence(UserHypothesis):
    """`log_evidence(data)` returns log P(data | H), eq. (3), for any non-empty subset of the rows.

    `data` is an array if the outcomes were passed alone, and else a DataFrame with its index.
    The optional `simulate(rng, covariates)` returns an outcome for each row of `covariates`.
    """

    log_evidence: Callable[[Any], Any]
    simulator: Callable[..., Any] | None = Field(default=None, alias="simulate")

    def _trial(self, frame: pd.DataFrame) -> Any:
        return self.log_evidence(frame)

    def _bind(self, data: Data) -> Binding:
        self._require_complete(data)

        def checked(subset: Ints) -> float:
            rows = np.sort(data.rows_of(subset))
            returned = self.log_evidence(data.subset(rows))
            try:
                value = float(np.asarray(returned).item())
            except (TypeError, ValueError):
                value = math.nan
            if not value < math.inf:
                raise InputError(
                    f"log_evidence must return one number, finite or -inf, but gave "
                    f"{returned!r:.40} for row {listing(data.frame.index[rows])}"
                )
            return value

        checked(np.arange(data.d))
        return Binding(SetFunction(data.d, checked), np.zeros(data.d))

    def _draw(self, rng: np.random.Generator, data: Data, fixed: Fixed) -> Outcomes:
        return self._simulated(self.simulator, data, rng)

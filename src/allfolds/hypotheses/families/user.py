"""What hypotheses made of the user's functions share."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from allfolds.errors import InputError
from allfolds.hypotheses.base import Hypothesis, Outcomes
from allfolds.hypotheses.data import Data
from allfolds.structures import Binding, Parametric


class UserHypothesis(Hypothesis):
    """The functions may read any column, and only the user knows whether they are densities."""

    discrete = None
    names_its_columns = False

    def bind(self, data: Data) -> Binding:
        binding = super().bind(data)
        if not isinstance(binding.structure, Parametric):
            return binding
        return replace(binding, posterior=lambda sample: sample().coordinates("theta"))

    def columns(self, data: Data) -> list[str]:
        """Of the columns with missing values, those whose removal changes the functions' values."""
        gaps = data.frame.columns[data.frame.isna().any()]
        if gaps.empty or data.array is not None:
            return list(gaps)
        complete = data.frame.dropna()
        trial = data.frame if complete.empty else complete
        usual = self._trial(trial)
        return [name for name in gaps if self._reads(trial, name, usual)]

    def _reads(self, frame: pd.DataFrame, name: str, usual: Any) -> bool:
        try:
            return not np.array_equal(self._trial(frame.drop(columns=name)), usual)
        except Exception:
            return True

    @abstractmethod
    def _trial(self, frame: pd.DataFrame) -> Any:
        """What the functions give for some rows, the same at every call."""

    def _require_complete(self, data: Data) -> None:
        """A sum in pandas would skip a missing value, and so score its row as certain."""
        for name in [data.outcome] * bool(data.outcome) + [*self.columns(data)]:
            data.column(name)

    def _simulated(self, simulator: Callable[..., Any] | None, data: Data, *given: Any) -> Outcomes:
        if simulator is None:
            raise InputError(f"to simulate data, give {type(self).__name__} a simulate function")
        outcomes = np.asarray(simulator(*given, data.frame))
        if outcomes.shape != (data.size,):
            raise InputError(f"simulate returned shape {outcomes.shape} for {data.size} rows")
        return outcomes

"""The parts of a regression, once they have met a table."""

from dataclasses import dataclass, replace
from typing import Any, Self

from allfolds.hypotheses.parameters import Parameter, as_stated, unknown_among
from allfolds.hypotheses.regression.predictor import Predictor


@dataclass(frozen=True)
class Parts:
    eta: Predictor
    #: By path: those of the likelihood, the prior widths and the random effects.
    parameters: dict[str, Parameter]
    #: The keys among them that the likelihood's functions take.
    shared: tuple[str, ...]

    @property
    def values(self) -> dict[str, Any]:
        return as_stated(self.parameters)

    @property
    def unknowns(self) -> dict[str, Parameter]:
        return unknown_among(self.parameters)

    def with_last(self, path: str, parameter: Parameter) -> Self:
        others = {name: each for name, each in self.parameters.items() if name != path}
        return replace(self, parameters=others | {path: parameter})

    @property
    def count(self) -> int | None:
        """How many parameters the likelihood has. Random effects grow with the data: None."""
        if self.eta.groupings:
            return None
        return len(self.eta.design.names) + len(self.unknowns.keys() & self.shared)

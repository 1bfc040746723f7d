"""The parts of a regression, once they have met a table."""

from dataclasses import dataclass, replace
from math import prod
from typing import Any, Self

from allfolds.hypotheses.parameters import Parameter, as_stated, unknown_among
from allfolds.hypotheses.regression.predictor import Predictor
from allfolds.hypotheses.unknowns import unconstrained


@dataclass(frozen=True)
class Parts:
    #: By the names under which the likelihood's functions take them. The first is "eta".
    predictors: dict[str, Predictor]
    #: By path: those of the likelihood, the prior widths and the random effects.
    parameters: dict[str, Parameter]
    #: The keys among them that the likelihood's functions take.
    shared: tuple[str, ...]
    notes: tuple[str, ...] = ()
    #: The paths of the prior widths that a preset supplies, and that the user never named.
    preset_widths: tuple[str, ...] = ()

    @property
    def eta(self) -> Predictor:
        return self.predictors["eta"]

    @property
    def values(self) -> dict[str, Any]:
        return as_stated(self.parameters)

    @property
    def unknowns(self) -> dict[str, Parameter]:
        return unknown_among(self.parameters)

    @property
    def noise_key(self) -> str | None:
        """The likelihood's parameter that is in the outcome's unit. With one, so is η."""
        supports = {key: self.parameters[key].support for key in self.shared}
        supports |= {key: each.support for key, each in self.predictors.items() if each.support}
        return next((key for key, support in supports.items() if support.is_noise), None)

    def with_last(self, path: str, parameter: Parameter) -> Self:
        others = {name: each for name, each in self.parameters.items() if name != path}
        return replace(self, parameters=others | {path: parameter})

    @property
    def shared_unknowns(self) -> int:
        """How many numbers the likelihood's own parameters leave to be learnt."""
        unknowns = (each for key, each in self.unknowns.items() if key in self.shared)
        return sum(prod(unconstrained(each).shape) for each in unknowns)

    @property
    def learnt(self) -> list[str]:
        """The names of the likelihood's unknown parameters.

        The intercept of a parameter's predictor has that parameter's name, so that a model with one
        scale for all rows is seen to be nested in a model with a predictor for the scale.
        """
        eta = self.eta
        prefixes = [f"{element}: " for element in eta.elements] or [""]
        names = [prefix + name for prefix in prefixes for name in eta.design.names]
        for key, predictor in list(self.predictors.items())[1:]:
            names += [key if n == "Intercept" else f"{key}: {n}" for n in predictor.design.names]
        return names + [key for key in self.shared if key in self.unknowns]

    @property
    def count(self) -> int | None:
        """How many parameters the likelihood has. Random effects grow with the data: None."""
        if self.eta.groupings:
            return None
        coefficients = (each.copies * len(each.design.names) for each in self.predictors.values())
        return sum(coefficients) + self.shared_unknowns


def coefficients_key(predictor: str) -> str:
    """The name of a predictor's coefficients in `fixed`."""
    return "coefficients" if predictor == "eta" else f"{predictor}.coefficients"

"""What all regressions share: their keys, and how their parts are bound to data or simulated."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from pydantic import model_validator

from allfolds.arrays import Floats
from allfolds.errors import InputError
from allfolds.hypotheses.base import Generators, Hypothesis, Outcomes
from allfolds.hypotheses.data import Data
from allfolds.hypotheses.fixing import Fixed, drawn_values, require_fixable
from allfolds.hypotheses.form import Form
from allfolds.hypotheses.parameters import Parameter, Values, marked_keys, parameters_in
from allfolds.hypotheses.priors import is_prior
from allfolds.hypotheses.recording import without
from allfolds.hypotheses.regression.assembly import Assembly
from allfolds.hypotheses.regression.effects import Intercepts, StatedEffects, listed
from allfolds.hypotheses.regression.formula import safe_formula
from allfolds.hypotheses.regression.likelihood import Likelihood, OfLikelihood
from allfolds.hypotheses.regression.parts import Parts
from allfolds.hypotheses.regression.predictor import Predictor, PredictorKeys
from allfolds.hypotheses.regression.rowwise import is_rowwise
from allfolds.hypotheses.stack import Stack
from allfolds.hypotheses.supports import Support
from allfolds.structures import Binding

#: The most numbers in the designs of data sets that are taken together.
STACK_CELLS = 4_000_000
#: The keys that give the predictor or its prior, or only name an outcome.
OUTSIDE_FORM = "formula", "offset", "prior_mean", "prior_sd", "relative_prior_sd", "g", "success"
SAME_GROUPS = (
    "Errors across data are for other rows of these same groups. With other groups the evidence "
    "can vary far more: set group to see how much."
)


class Regression(PredictorKeys, Hypothesis, Likelihood):
    """Rows are independent given their predictors η. A subclass is the `Likelihood`."""

    #: True if `log_density` is concave in η. A random intercept then costs half as much.
    log_concave: ClassVar[bool] = False
    parameters: ClassVar[tuple[str, ...]] = ("coefficients",)

    random_intercept: Intercepts | None = None

    @model_validator(mode="before")
    @classmethod
    def _one_intercept_at_most(cls, given: Any) -> Any:
        keys = given if isinstance(given, dict) else {}
        several = "random_slope" in keys or len(listed("", keys.get("random_intercept"))) > 1
        if several and "random_slope" not in cls.model_fields:
            raise InputError(
                f"{cls.family} takes one random_intercept and no random_slope, since each level "
                "must be an integral in one dimension. Only linear_regression takes more; or put "
                "a factor with few levels in the formula"
            )
        return given

    def outcomes(self, data: Data) -> Floats:
        return data.numbers()

    def _effects(self) -> StatedEffects:
        return StatedEffects(listed("random_intercept", self.random_intercept), {})

    def columns(self, data: Data) -> list[str]:
        return super().columns(data) + self._effects().columns(data)

    def _relative_noise(self, data: Data) -> Floats:
        """Each row's noise sd, up to a common factor."""
        return np.ones(data.size)

    def _own_parameters(self) -> dict[str, Parameter]:
        """Those of the likelihood."""
        supports = marked_keys(type(self), Support)
        keys = marked_keys(type(self), OfLikelihood)
        return {key: Parameter(getattr(self, key), supports[key]) for key in keys}

    def _parts(self, data: Data) -> Parts:
        design = self._design(data)
        effects = self._effects().on(data)
        eta = Predictor.of(design, self._prior(), data, effects.all(), self._relative_noise(data))
        own = self._own_parameters()
        used = eta.coefficients.parameters | effects.parameters | own
        # A seed's random numbers go to the unknowns in the order of their keys.
        paths = [path for path in (*parameters_in(self), *used) if path in used]
        return Parts(eta, {path: used[path] for path in paths}, tuple(own))

    def _stacked_parts(self, stack: Stack) -> Parts | None:
        """Of all the data sets in turn. None if they differ in their columns, or are too large."""
        first = stack.first
        count = stack.count
        if stack.varies(used := self.columns(first)):
            formulas = (safe_formula(text, first) for text in self._formulas(first))
            by_row = all(is_rowwise(formula, first) for formula in formulas)
            if by_row and self.g is None and not self._effects():
                cells = count * first.size * len(safe_formula(self.formula, first).terms)
                fits = count == 1 or cells <= STACK_CELLS
                return self._parts(stack.joined(used)) if fits else None
            each: Iterable[Parts] = map(self._parts, stack)
        else:
            each = [self._parts(first)]
        predictors: list[Predictor] = []
        for parts in each:
            predictors.append(eta := parts.eta)
            if eta.shape != predictors[0].shape or (count > 1 and count * eta.cells > STACK_CELLS):
                return None
        return replace(parts, eta=Predictor.joined(predictors, count // len(predictors)))

    def _form(self, data: Data) -> Form:
        design = self._design(data)
        learnt = list(design.names)
        assumed = {"likelihood": self.family or type(self).__name__}
        if not isinstance(design.offset, float):
            assumed["offset"] = str(self.offset)
        elif "Intercept" not in learnt:
            assumed["Intercept"] = repr(design.offset)
        for key, value in self:
            if key == "noise_variance_prior" and value:
                learnt.append("noise_sd")
            elif key not in OUTSIDE_FORM and is_prior(value):
                learnt.append(key)
            elif key not in OUTSIDE_FORM and value is not None:
                assumed[key] = repr(value)
        return Form(assumed, tuple(learnt))

    def dependent(self, data: Data) -> int:
        return self._design(data).dependent

    def designs(self, stack: Stack) -> list[Floats]:
        """Each data set's design matrix."""
        if (joined := self._stacked_parts(stack)) is None:
            return [self._design(data).matrix for data in stack]
        return np.split(joined.eta.design.matrix, stack.count)

    def _bind(self, data: Data) -> Binding:
        observed = {"y": self.outcomes(data), **self.covariates(data)}
        parts = self._parts(data)
        binding = self._bind_parts(data, parts, observed)
        same_groups = (SAME_GROUPS,) if parts.eta.groupings and data.group is None else ()
        notes = *parts.eta.design.notes, *same_groups
        return replace(binding, notes=notes, parameters=binding.parameters or parts.count)

    def _bind_parts(self, data: Data, parts: Parts, observed: dict[str, Floats]) -> Binding:
        structure = Assembly(data, parts, self, observed, self.log_concave).structure()
        return Binding(structure, data.per_datum(self.constant(**observed)))

    def _simulate(self, rng: np.random.Generator, data: Data, fixed: Fixed) -> Outcomes:
        # Its unknowns depend on the table, as when each level of a factor has a random slope.
        return self._draw(rng, data, fixed)

    def _draw(self, rng: np.random.Generator, data: Data, fixed: Fixed) -> Outcomes:
        parts = self._parts(data)
        require_fixable(fixed, parameters_in(self) | parts.parameters, self.parameters)
        drawn = drawn_values(parts.unknowns, rng, fixed)
        values = parts.values | drawn
        return np.asarray(self._outcomes([rng], [data], parts, values, without(fixed, drawn))[0])

    def _draw_stack(self, rngs: Generators, stack: Stack, fixed: Fixed) -> Outcomes | None:
        if (parts := self._stacked_parts(stack)) is None:
            return None
        require_fixable(fixed, parameters_in(self) | parts.parameters, self.parameters)
        return self._outcomes(rngs, stack, parts, parts.values, fixed)

    def _outcomes(
        self, rngs: Generators, tables: Iterable[Data], parts: Parts, values: Values, fixed: Fixed
    ) -> Outcomes:
        """By data set and row. The parts have the rows of all the data sets in turn."""
        etas = parts.eta.draw(rngs, values, fixed)
        shared = {key: values[key] for key in parts.shared}
        outcomes = []
        for rng, eta, data in zip(rngs, etas, tables, strict=True):
            given = shared | self.covariates(data)
            try:
                with np.errstate(over="ignore"):
                    outcomes.append(self.sample(rng, eta, **given))
            except ValueError:  # NumPy's refusal of a mean beyond its integers.
                raise InputError(
                    f"a predictor of {eta.max():.3g} is too large to simulate from; narrow the "
                    "prior, or give fixed values"
                ) from None
        return np.stack(outcomes)

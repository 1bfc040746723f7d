"""What all regressions share: their keys, and how their parts are bound to data or simulated."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import model_validator

from allfolds.arrays import Floats, Ints
from allfolds.errors import InputError, located
from allfolds.hypotheses.base import Generators, Hypothesis, Outcomes
from allfolds.hypotheses.data import Data
from allfolds.hypotheses.fixing import Fixed, drawn_values, require_fixable
from allfolds.hypotheses.form import Form
from allfolds.hypotheses.parameters import (
    Parameter,
    Values,
    marked_keys,
    parameters_in,
    require_few,
)
from allfolds.hypotheses.priors import is_prior
from allfolds.hypotheses.recording import without
from allfolds.hypotheses.regression.assembly import Assembly
from allfolds.hypotheses.regression.effects import Correlation, Intercepts, StatedEffects, listed
from allfolds.hypotheses.regression.expressions import Expression, evaluated
from allfolds.hypotheses.regression.formula import safe_formula, written_terms
from allfolds.hypotheses.regression.likelihood import Likelihood, OfLikelihood
from allfolds.hypotheses.regression.notation import pieces
from allfolds.hypotheses.regression.parts import Parts, coefficients_key
from allfolds.hypotheses.regression.predictor import ParameterPredictor, Predictor, PredictorKeys
from allfolds.hypotheses.regression.presets import (
    Flat,
    Preset,
    PresetName,
    Rscale,
    Statement,
)
from allfolds.hypotheses.regression.prior import Widths
from allfolds.hypotheses.regression.rowwise import is_rowwise
from allfolds.hypotheses.stack import Stack
from allfolds.hypotheses.supports import Support
from allfolds.schema import by_name_only
from allfolds.structures import Binding

#: The most numbers in the designs of data sets that are taken together.
STACK_CELLS = 4_000_000
#: The most data that frequencies may stand for.
MAX_REPEATED = 1_000_000
#: The keys that give the predictor or its prior, or only name an outcome.
OUTSIDE_FORM = {
    *PredictorKeys.model_fields,
    *("relative_prior_sd", "priors", "rscale", "success", "random_sd", "random_correlation"),
}
SAME_GROUPS = (
    "Errors across data are for other rows of these same groups. With other groups the evidence "
    "can vary far more: set group to see how much."
)


class Regression(PredictorKeys, Hypothesis, Likelihood):
    """Rows are independent given their predictors η. A subclass is the `Likelihood`."""

    #: True if `log_density` is concave in η. A random intercept then costs half as much.
    log_concave: ClassVar[bool] = False
    #: What η is measured in. Flat priors on the intercept cancel only between like units.
    eta_unit: ClassVar[str | None] = None
    parameters: ClassVar[tuple[str, ...]] = ("coefficients",)

    random_intercept: Intercepts | None = None
    random_sd: Widths | None = by_name_only()
    random_correlation: Correlation | None = by_name_only()
    weights: Expression | None = by_name_only()
    priors: PresetName | None = by_name_only()
    rscale: Rscale | None = by_name_only()

    @model_validator(mode="before")
    @classmethod
    def _with_the_presets_keys(cls, given: Any) -> Any:
        if not (isinstance(given, dict) and given.get("priors")):
            return given
        for key in ("prior_sd", "relative_prior_sd", "g", "prior_df", "noise_variance_prior"):
            if given.get(key) is not None:
                raise InputError(f"priors stands for all the coefficients' priors; leave out {key}")
        marks = marked_keys(cls, OfLikelihood).items()
        return {k: mark.preset for k, mark in marks if cls.model_fields[k].is_required()} | given

    @model_validator(mode="after")
    def _suits_the_preset(self) -> Self:
        noise = getattr(self, self._noise_key or "", None)
        if self.priors is None and self.rscale is not None:
            raise InputError("rscale goes with priors: jzs or priors: unit_information")
        if self.priors == "jzs" and self.family != "linear_regression":
            raise InputError("priors: jzs is for linear_regression; others take unit_information")
        if self.priors and isinstance(noise, str | ParameterPredictor):
            raise InputError(
                f"priors measures effects in units of one {self._noise_key}, so that must be a "
                "number or a prior, or be left out"
            )
        if self._noise_key and not self.priors and self._noise_key not in self._likelihood_keys():
            raise InputError(f"{self._noise_key}: needs a value")
        return self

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
        """The outcomes as numbers. One that the likelihood does not allow is refused."""
        return data.numbers()

    def covariates(self, data: Data) -> dict[str, Floats]:
        """What else the likelihood must know of each row, such as a number of trials."""
        return {}

    def _observed(self, data: Data) -> dict[str, Floats]:
        return {"y": self.outcomes(data), **self.covariates(data)}

    def _wrapped(self, data: Data) -> Likelihood:
        """The likelihood, inside any wrapper that the keys ask for."""
        return self

    def _is_log_concave(self) -> bool:
        return self.log_concave

    def _effects(self) -> StatedEffects:
        return StatedEffects(
            pieces(self.formula).bars,
            self.random_sd,
            self.random_correlation,
            intercepts=listed("random_intercept", self.random_intercept),
            slopes={},
        )

    def named_outcome(self) -> str | None:
        return pieces(self.formula).outcome

    def _needs_widths(self) -> bool:
        return self.priors is None and super()._needs_widths()

    @property
    def _has_intercept(self) -> bool:
        return "1" in written_terms(self.formula)

    @property
    def _noise_key(self) -> str | None:
        supports = marked_keys(type(self), Support)
        return next((key for key, support in supports.items() if support.is_noise), None)

    @property
    def _has_flat_noise(self) -> bool:
        return bool(self.priors and self._noise_key and getattr(self, self._noise_key) is None)

    def flat_priors(self) -> frozenset[str]:
        flat = set()
        scale = f"log {self.eta_unit}" if self.transform else self.eta_unit
        if self.priors and self._has_intercept and self.prior_mean is None:
            flat.add(f"the intercept, in {scale or f'the units of {self.family}'}")
        if self._has_flat_noise:
            flat.add("the log of the noise scale")
        return frozenset(flat)

    def _expressions(self) -> list[str | None]:
        return [*super()._expressions(), self.weights]

    def columns(self, data: Data) -> list[str]:
        others = [name for keys in self._predicted().values() for name in keys.columns(data)]
        return super().columns(data) + self._effects().columns(data) + others

    def frequencies(self, data: Data) -> Ints | None:
        if not self.has_frequencies:
            return None
        with located("weights, which are frequencies here"):
            counts = evaluated(str(self.weights), data).counts()
            if not 0 < counts.sum() <= MAX_REPEATED:
                raise InputError(
                    f"they must sum to between 1 and {MAX_REPEATED:,}, not {counts.sum():,.0f}"
                )
        return counts.astype(np.int64)

    def _relative_noise(self, data: Data) -> Floats:
        """Each row's noise sd, up to a common factor."""
        return np.ones(data.size)

    def _likelihood_keys(self) -> dict[str, Any]:
        """The values of the keys that the likelihood takes. A wrapper that is not used has none."""
        stated = {key: getattr(self, key) for key in marked_keys(type(self), OfLikelihood)}
        return {key: value for key, value in stated.items() if value is not None}

    def _predicted(self) -> dict[str, ParameterPredictor]:
        stated = self._likelihood_keys().items()
        return {key: value for key, value in stated if isinstance(value, ParameterPredictor)}

    def _shared(self, data: Data) -> dict[str, Parameter]:
        """The likelihood's parameters that are the same in every row."""
        supports = marked_keys(type(self), Support)
        stated = self._likelihood_keys().items()
        return {
            k: Parameter(value, supports[k]) for k, value in stated if k not in self._predicted()
        }

    def _elements(self, data: Data) -> tuple[str, ...]:
        """Those of η, if it is a vector."""
        return ()

    def _parts(self, data: Data) -> Parts:
        named = self.named_outcome()
        if named and data.outcome and data.named(named) != data.outcome:
            raise InputError(f"the formula is for {named!r}, but the outcome is {data.outcome!r}")
        levels = self._relative_noise(data)
        stated = Statement(self._design(data), self._prior(), self._effects(), self._shared(data))
        if self.priors:
            preset = self._preset(data, self.priors, stated, levels)
            stated = preset.applied(stated, has_flat_noise=self._has_flat_noise)
        effects = stated.effects.on(data)
        eta = Predictor.of(stated.design, stated.prior, data, effects.all(), levels)
        predictors = {"eta": replace(eta, elements=self._elements(data))}
        for key, keys in self._predicted().items():
            with located(key):
                own = Predictor.of(
                    keys._design(data), replace(keys._prior(), within=f"{key}."), data
                )
            predictors[key] = replace(own, support=marked_keys(type(self), Support)[key])
        used = effects.parameters | stated.shared
        for each in predictors.values():
            used |= each.coefficients.parameters
        # A seed's random numbers go to the unknowns in the order of their keys.
        paths = [path for path in (*parameters_in(self), *used) if path in used]
        return Parts(
            predictors, {path: used[path] for path in paths}, tuple(stated.shared), stated.notes
        )

    def _preset(self, data: Data, name: PresetName, stated: Statement, levels: Floats) -> Preset:
        flat = Flat.on_a_link()
        known = slice(data.defining)
        if self._noise_key:
            offset = np.broadcast_to(stated.design.offset, data.size)
            flat = Flat.around(self.outcomes(data)[known], offset[known], levels[known])
        return Preset(name, self.rscale, data, self.formula, levels, flat, self._noise_key)

    def _stacked_parts(self, stack: Stack) -> Parts | None:
        """Of all the data sets in turn. None if they differ in their columns, or are too large."""
        first = stack.first
        count = stack.count
        if self._predicted():
            return None
        if stack.varies(used := self.columns(first)):
            formulas = (safe_formula(text, first) for text in self._formulas(first))
            by_row = all(is_rowwise(formula, first) for formula in formulas)
            if by_row and self.g is None and not self.priors and not self._effects():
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
        return replace(
            parts, predictors={"eta": Predictor.joined(predictors, count // len(predictors))}
        )

    def _form(self, data: Data) -> Form:
        parts = self._parts(data)
        offset = parts.eta.design.offset
        learnt = parts.learnt
        wrappers = sorted(self._likelihood_keys().keys() & {"zero_inflation", "hurdle"})
        assumed = {"likelihood": " with ".join([self.family or type(self).__name__, *wrappers])}
        if not isinstance(offset, float):
            assumed["offset"] = str(self.offset)
        elif "Intercept" not in learnt:
            assumed["Intercept"] = repr(offset)
        if bars := pieces(self.formula).bars:
            assumed["random_effects"] = repr((bars, self.random_sd, self.random_correlation))
        for key, value in self:
            if key == "noise_variance_prior" and value:
                learnt.append("noise_sd")
            elif key not in {*OUTSIDE_FORM, *learnt, *parts.predictors} and value is not None:
                assumed[key] = repr(value)
        return Form(assumed, tuple(learnt))

    def dependent(self, data: Data) -> int:
        predictors = self._parts(data).predictors.values()
        return sum(each.copies * each.design.dependent for each in predictors)

    def designs(self, stack: Stack) -> list[Floats]:
        """Each data set's design matrix."""
        if (joined := self._stacked_parts(stack)) is None:
            return [self._design(data).matrix for data in stack]
        return np.split(joined.eta.design.matrix, stack.count)

    def _bind(self, data: Data) -> Binding:
        observed = self._observed(data)
        parts = self._parts(data)
        require_few(parts.unknowns)
        binding = self._bind_parts(data, parts, observed)
        notes = tuple(dict.fromkeys(self._notes(data, parts)))
        return replace(binding, notes=notes, parameters=binding.parameters or parts.count)

    def _notes(self, data: Data, parts: Parts) -> list[str]:
        notes = [
            *parts.notes,
            *(n for each in parts.predictors.values() for n in each.design.notes),
        ]
        if parts.eta.groupings and data.group is None:
            notes.append(SAME_GROUPS)
        if data.repeats is not None:
            notes.append(
                f"The weights are frequencies: the table's {len(data.repeats):,} rows stand for "
                f"{data.size:,} rows, and {np.sum(data.repeats == 0):,} of them for none."
            )
        return notes

    def _bind_parts(self, data: Data, parts: Parts, observed: dict[str, Floats]) -> Binding:
        likelihood = self._wrapped(data)
        structure = Assembly(data, parts, likelihood, observed, self._is_log_concave()).structure()
        return Binding(structure, data.per_datum(likelihood.constant(**observed)))

    def _require_drawable(self) -> None:
        if self.priors:
            raise InputError("a preset is flat in part, so cannot be drawn from: state the priors")
        if self.has_frequencies:
            raise InputError("weights are frequencies here, and a simulated row is one datum")

    @property
    def has_frequencies(self) -> bool:
        return self.weights is not None

    def _require_fixable(self, fixed: Fixed, parts: Parts) -> None:
        drawn = [*self.parameters, *map(coefficients_key, parts.predictors)]
        # A key's prior may stand for several parameters, each with a path of its own.
        numbers = {
            path: each for path, each in parameters_in(self).items() if not is_prior(each.stated)
        }
        require_fixable(fixed, numbers | parts.parameters, drawn)

    def _simulate(self, rng: np.random.Generator, data: Data, fixed: Fixed) -> Outcomes:
        # Its unknowns depend on the table, as when each level of a factor has a random slope.
        return self._draw(rng, data, fixed)

    def _draw(self, rng: np.random.Generator, data: Data, fixed: Fixed) -> Outcomes:
        parts = self._parts(data)
        self._require_fixable(fixed, parts)
        drawn = drawn_values(parts.unknowns, rng, fixed)
        values = parts.values | drawn
        return np.asarray(self._outcomes([rng], [data], parts, values, without(fixed, drawn))[0])

    def _draw_stack(self, rngs: Generators, stack: Stack, fixed: Fixed) -> Outcomes | None:
        if (parts := self._stacked_parts(stack)) is None or parts.unknowns:
            return None
        self._require_fixable(fixed, parts)
        return self._outcomes(rngs, stack, parts, parts.values, fixed)

    def _outcomes(
        self, rngs: Generators, tables: Iterable[Data], parts: Parts, values: Values, fixed: Fixed
    ) -> Outcomes:
        """By data set and row. The parts have the rows of all the data sets in turn."""
        drawn = {
            key: predictor.draw(rngs, values, fixed, coefficients_key(key))
            for key, predictor in parts.predictors.items()
        }
        outcomes = []
        for place, (rng, data) in enumerate(zip(rngs, tables, strict=True)):
            given = {key: values[key] for key in parts.shared} | self.covariates(data)
            given |= {key: each[place] for key, each in drawn.items()}
            likelihood = self._wrapped(data)
            try:
                with np.errstate(over="ignore", divide="ignore"):
                    outcomes.append(likelihood.sample(rng, **given))
            except ValueError:  # NumPy's refusal of a mean beyond its integers.
                raise InputError(
                    f"a predictor of {given['eta'].max():.3g} is too large to simulate from; "
                    "narrow the prior, or give fixed values"
                ) from None
        return np.stack(outcomes)

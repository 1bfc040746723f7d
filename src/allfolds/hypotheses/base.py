"""What every family provides."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from allfolds.arrays import Floats, Ints
from allfolds.errors import InputError, located
from allfolds.hypotheses.data import Data
from allfolds.hypotheses.fixing import Fixed, drawn_values, require_fixable
from allfolds.hypotheses.form import Form
from allfolds.hypotheses.parameters import (
    Parameter,
    parameters_in,
    require_few,
    unknown_among,
    with_values,
)
from allfolds.hypotheses.recording import in_turn, without
from allfolds.hypotheses.stack import Stack
from allfolds.schema import Settings, by_name_only, plainly
from allfolds.structures import (
    Binding,
    Stacked,
)

Outcomes = np.ndarray[Any, Any]
Generators = Sequence[np.random.Generator]

#: Every family that YAML can name. Defining a class with a `family` adds it.
FAMILIES: dict[str, type["Hypothesis"]] = {}


class Hypothesis(Settings):
    """A probability distribution for the outcomes, with any parameters integrated out.

    A family implements `_bind` and `_draw`. With `transform="log"` they describe log y, and this
    class adds the Jacobian −log y, so that all hypotheses score the same outcome.
    """

    family: ClassVar[str | None] = None
    #: How a paper's methods name it, if not as its family does.
    title: ClassVar[str | None] = None
    #: True for probabilities, False for densities, None where only the user knows.
    discrete: ClassVar[bool | None] = False
    #: What a simulation draws from the prior, unless `fixed` gives it.
    parameters: ClassVar[tuple[str, ...]] = ()
    #: False if it may read columns that `columns` can name only by trying them.
    names_its_columns: ClassVar[bool] = True

    transform: Literal["log"] | None = by_name_only()

    def __init__(self, *values: Any, **named: Any) -> None:
        keys = self.positional_keys()
        if len(values) > len(keys) or named.keys() & keys[: len(values)]:
            raise TypeError(f"{type(self).__name__} takes each of {', '.join(keys)} once")
        named |= zip(keys, values, strict=False)
        with plainly(named):
            super().__init__(**named)

    @classmethod
    def positional_keys(cls) -> list[str]:
        """The keys that may be given by position, in their order."""
        fields = zip(cls.key_names(), cls.model_fields.values(), strict=True)
        return [key for key, field in fields if not field.kw_only]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if family := vars(cls).get("family"):
            FAMILIES[family] = cls

    @model_validator(mode="after")
    def _transform_needs_a_density(self) -> Self:
        if self.transform and self.discrete:
            raise InputError(f"transform is for continuous families, and {self.family} is discrete")
        return self

    @model_validator(mode="after")
    def _has_few_unknowns(self) -> Self:
        require_few(self.unknowns())
        return self

    def unknowns(self) -> dict[str, Parameter]:
        """The parameters whose keys hold priors in place of numbers, by their paths."""
        return unknown_among(parameters_in(self))

    @property
    def has_quick_curve(self) -> bool:
        """Whether the curve of ungrouped data is in closed form."""
        return False

    def dependent(self, data: Data) -> int:
        """How many of its parameters the likelihood cannot tell from the others."""
        return 0

    def form(self, data: Data) -> Form | None:
        """What it assumes and learns, or None if only the user knows."""
        form = self._form(data)
        if form is None or self.transform is None:
            return form
        return Form({**form.assumed, "transform": self.transform}, form.learnt)

    def _form(self, data: Data) -> Form | None:
        return None if self.family is None else Form({"likelihood": self.family})

    def columns(self, data: Data) -> list[str]:
        """The columns that this hypothesis reads, beside the outcome."""
        return []

    def censored_sides(self, data: Data) -> Floats | None:
        """By row: 1 for a lower bound, −1 for an upper one, else 0. None if it is not known."""
        return np.zeros(data.size) if self.names_its_columns else None

    def named_outcome(self) -> str | None:
        """The outcome's column, if a formula names it."""
        return None

    def flat_priors(self) -> frozenset[str]:
        """The parameters whose priors stand in for flat ones, in words."""
        return frozenset()

    def frequencies(self, data: Data) -> Ints | None:
        """How many data each row stands for, if it says so."""
        return None

    def bind(self, data: Data) -> Binding:
        """Check the data, and give the log evidence of their subsets, eq. (3)."""
        if self.transform is None:
            return self._bind(data)
        logs = _log_outcomes(data)
        with located("with the outcome's logarithm"):
            binding = self._bind(data.with_outcome(logs))
        # A censored row scores a probability, which is the same on any scale.
        sides = self.censored_sides(data)
        jacobian = logs if sides is None else logs * (sides == 0)
        return replace(binding, constant=binding.constant - data.per_datum(jacobian))

    def uncollapsed(self) -> "Hypothesis":
        """The same model with its coefficients left to particles, as information criteria need."""
        return self

    def bind_stack(self, stack: Stack) -> Stacked | None:
        """Bind many data sets at once, if the model is conjugate and their designs are alike."""
        if self.unknowns():
            return None
        if self.transform is None:
            return self._bind_stack(stack)
        logs = _log_outcomes(stack.joined()).reshape(stack.count, -1)
        stacked = self._bind_stack(stack.with_outcome(logs))
        return stacked and replace(stacked, constant=stacked.constant - stack.per_datum(logs))

    def simulate(
        self,
        rows: int | pd.DataFrame | Data,
        seed: int | np.random.Generator = 1,
        fixed: Fixed | None = None,
    ) -> Outcomes:
        """Draw an outcome for each row: `rows` is their number, or a table of their covariates.

        Parameters come from the prior, except those in `fixed`. With the same seed, fewer rows
        give the start of what more rows give.
        """
        self._require_drawable()
        if not isinstance(rows, Data):
            rows = Data(rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(index=range(rows)))
        outcomes = self._simulate(np.random.default_rng(seed), rows, {} if fixed is None else fixed)
        return self._recorded(outcomes, rows)

    def _recorded(self, outcomes: Outcomes, data: Data) -> Outcomes:
        """From what the family describes to what a table would hold."""
        return np.exp(outcomes) if self.transform else outcomes

    def _simulate(self, rng: np.random.Generator, data: Data, fixed: Fixed) -> Outcomes:
        """Draw the unknowns, and then the outcomes of the hypothesis that has those values."""
        require_fixable(fixed, parameters_in(self), self.parameters)
        values = drawn_values(self.unknowns(), rng, fixed)
        return np.asarray(with_values(self, values)._draw(rng, data, without(fixed, values)))

    def simulate_stack(self, stack: Stack, rngs: Generators, fixed: Fixed) -> Outcomes:
        """What `simulate` gives for each data set, from its own generator."""
        self._require_drawable()
        outcomes = None if self.unknowns() else self._draw_stack(rngs, stack, fixed)
        if outcomes is None:
            data_sets = in_turn(fixed, zip(stack, rngs, strict=True))
            return np.stack([self.simulate(data, rng, fixed) for data, rng in data_sets])
        return self._recorded(outcomes, stack.shared)

    def _require_drawable(self) -> None:
        """Refuse keys with which it cannot be simulated."""

    def _bind_stack(self, stack: Stack) -> Stacked | None:
        return None

    def _draw_stack(self, rngs: Generators, stack: Stack, fixed: Fixed) -> Outcomes | None:
        if stack.drawn:
            return None
        require_fixable(fixed, parameters_in(self), self.parameters)
        return np.array([self._draw(rng, stack.shared, fixed) for rng in in_turn(fixed, rngs)])

    @abstractmethod
    def _bind(self, data: Data) -> Binding: ...

    @abstractmethod
    def _draw(self, rng: np.random.Generator, data: Data, fixed: Fixed) -> Outcomes: ...


def _log_outcomes(data: Data) -> Floats:
    outcomes = data.numbers()
    data.require(outcomes > 0, "positive, as transform: log needs")
    return np.log(outcomes)

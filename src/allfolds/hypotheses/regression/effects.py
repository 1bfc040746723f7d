"""The keys that state random intercepts and slopes, and the effects that they stand for."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from formulaic.parser.algos import tokenize
from formulaic.parser.types import Token
from pydantic import Discriminator, Field, Tag

from allfolds.errors import InputError, located
from allfolds.hypotheses.data import Data
from allfolds.hypotheses.regression.expressions import evaluated
from allfolds.hypotheses.regression.formula import formula_columns, written_terms
from allfolds.hypotheses.regression.groupings import Effect, Groupings
from allfolds.hypotheses.regression.prior import Width
from allfolds.hypotheses.supports import CorrelationOrPrior, WidthOrPrior
from allfolds.schema import Settings, Text


def _one_or_list(given: Any) -> str:
    return "list" if isinstance(given, list | tuple) else "one"


class RandomEffect(Settings):
    by: Annotated[
        Annotated[Text, Tag("one")] | Annotated[list[Text], Field(min_length=1), Tag("list")],
        Discriminator(_one_or_list),
    ]
    sd: WidthOrPrior

    @property
    def grouping(self) -> tuple[str, ...]:
        return (self.by,) if isinstance(self.by, str) else tuple(sorted(self.by))


class RandomIntercept(RandomEffect):
    """Each level of the column `by`, or each combination of several, adds a N(0, sd²) shift."""


class RandomSlope(RandomEffect):
    """Each level of `by` has its own N(0, sd²) slope on `of`, a column or an expression.

    `of` is one number for each row, and not a formula: several slopes are a list of these.
    `correlation` is with the random intercept of the same `by`.
    """

    of: Text
    correlation: CorrelationOrPrior = 0.0


Intercepts = Annotated[
    Annotated[RandomIntercept, Tag("one")] | Annotated[list[RandomIntercept], Tag("list")],
    Discriminator(_one_or_list),
]
Slopes = Annotated[
    Annotated[RandomSlope, Tag("one")] | Annotated[list[RandomSlope], Tag("list")],
    Discriminator(_one_or_list),
]


def listed(key: str, given: Any) -> dict[str, Any]:
    """A key's one entry or several, by their paths."""
    if isinstance(given, list | tuple):
        return {f"{key}.{place}": entry for place, entry in enumerate(given)}
    return {} if given is None else {key: given}


@dataclass(frozen=True)
class StatedEffects:
    """The entries of `random_intercept` and of `random_slope`, by their paths."""

    intercepts: dict[str, RandomIntercept]
    slopes: dict[str, RandomSlope]

    def __bool__(self) -> bool:
        return bool(self.intercepts or self.slopes)

    def columns(self, data: Data) -> list[str]:
        entries: list[RandomEffect] = [*self.intercepts.values(), *self.slopes.values()]
        with located("random_slope.of"):
            terms = [_of(slope, data) for slope in self.slopes.values()]
        by = [name for entry in entries for name in entry.grouping]
        return [*by, *(name for term in terms for name in formula_columns(term, data))]

    def on(self, data: Data) -> Groupings:
        groupings = Groupings(data)
        for path, intercept in self.intercepts.items():
            effect = Effect(intercept.grouping, "1", np.ones(data.size))
            groupings.add(effect, Width(f"{path}.sd"), intercept.sd)
        for path, slope in self.slopes.items():
            with located("random_slope.of"):
                column = evaluated(_of(slope, data), data).numbers()
            effect = Effect(slope.grouping, slope.of, column)
            groupings.add(effect, Width(f"{path}.sd"), slope.sd)
            if slope.correlation != 0:
                groupings.tie_to_intercept(effect, f"{path}.correlation", slope.correlation)
        return groupings


def _of(slope: RandomSlope, data: Data) -> str:
    """As a formula's term. A column's name needs no backticks, whatever it holds."""
    if data.named(slope.of) in data.names:
        return f"`{slope.of}`"
    if _reads_as_a_formula(slope.of):
        raise InputError(
            f"{slope.of!r} reads as a formula, but must be one slope. For several slopes, "
            "give random_slope a list with an entry for each, as in [{by: g, of: x, sd: …}, "
            "{by: g, of: z, sd: …}]. An intercept is the key random_intercept. For one slope on "
            "a sum or a product, put it inside I(), as in I(x + z)"
        )
    return f"I({slope.of})"


def _reads_as_a_formula(text: str) -> bool:
    """Whether it has another meaning in lme4 than as arithmetic, like x + z, x * z, x - 1 or 1."""
    try:
        written_terms(text)
    except InputError:
        return False
    # A leading "0 +" or minus sign leaves the same model in either reading.
    rest = re.sub(r"^\s*(0\s*\+|-)", "", text)
    return rest == "1" or any(token.kind is Token.Kind.OPERATOR for token in tokenize(rest))

"""A hypothesis given by the user's own prior and likelihood."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from allfolds.arrays import Floats, Ints
from allfolds.errors import InputError
from allfolds.hypotheses.base import Outcomes
from allfolds.hypotheses.data import Data
from allfolds.hypotheses.families.user import UserHypothesis
from allfolds.hypotheses.fixing import Fixed
from allfolds.hypotheses.recording import record_vector
from allfolds.structures import Binding, IndependentRows

#: An unusual number of particles, so that a transposed result cannot pass the first check.
TRIAL = 37


class ParametricModel(UserHypothesis):
    """Rows that are independent given p continuous parameters θ, which have a proper prior.

    `sample_prior(rng, n)` returns n draws of θ, with shape (n, p).
    `log_prior(theta)` returns shape (n,), with −∞ outside the support. Constants may be left out.
    `log_likelihood(theta, data)` returns shape (n, len(data)), with all constants. `data` is some
    of the rows: an array if the outcomes were passed alone, and else a DataFrame with its index.
    The optional `simulate(rng, theta, covariates)` returns an outcome for each row, for one θ.
    """

    parameters = ("theta",)

    sample_prior: Callable[..., Any]
    log_prior: Callable[..., Any]
    log_likelihood: Callable[..., Any]
    simulator: Callable[..., Any] | None = Field(default=None, alias="simulate")

    def _draws(self, rng: np.random.Generator, count: int) -> Floats:
        theta = np.asarray(self.sample_prior(rng, count), dtype=np.float64)
        if theta.ndim != 2 or len(theta) != count or not theta.size:
            raise InputError(
                f"sample_prior(rng, {count}) must return shape ({count}, p), not {theta.shape}"
            )
        if not np.isfinite(theta).all():
            raise InputError("sample_prior returned a value that is not finite")
        return theta

    def _trial(self, frame: pd.DataFrame) -> Any:
        return self.log_likelihood(self._draws(np.random.default_rng(0), TRIAL), frame)

    # Outside the support, a logarithm may warn before it is masked.
    @np.errstate(all="ignore")
    def _bind(self, data: Data) -> Binding:
        self._require_complete(data)
        theta, rows = self._draws(np.random.default_rng(0), TRIAL)[None], np.arange(data.size)[None]
        model = UsersFunctions(
            data.order,
            data.starts,
            dimension=theta.shape[2],
            prior_verified=False,
            draw=self._draws,
            prior=self.log_prior,
            labels=data.frame.index,
            likelihood=self.log_likelihood,
            take=data.subsets,
        )
        model.log_prior(theta)
        together, apart = model.terms(theta, rows), model.terms(theta, rows[:, ::-2])
        if not np.allclose(apart, together[:, ::-2], rtol=1e-5, atol=1e-8):
            raise InputError(
                "log_likelihood gives a row another value when it comes with other rows. Rows must "
                "be independent given theta: centre and scale on the whole table, outside the "
                "function"
            )
        return Binding(model, np.zeros(data.d))

    def _draw(self, rng: np.random.Generator, data: Data, fixed: Fixed) -> Outcomes:
        drawn = self._draws(rng, 1)[0]
        theta = np.atleast_1d(np.asarray(fixed.get("theta", drawn), dtype=np.float64))
        if theta.shape != drawn.shape:
            raise InputError(f"fixed.theta must be a list of {len(drawn)} numbers")
        record_vector(fixed, "theta", range(len(theta)), theta)
        return self._simulated(self.simulator, data, rng, theta)


@dataclass(frozen=True)
class CheckedFunctions(IndependentRows):
    """A prior and a likelihood from outside the library. All that they return is checked."""

    draw: Callable[[np.random.Generator, int], Floats]
    prior: Callable[[Floats], Any]
    labels: "pd.Index[Any]"

    def sample_prior(self, rng: np.random.Generator, count: int) -> Floats:
        return self.draw(rng, count)

    def log_prior(self, theta: Floats) -> Floats:
        flat = theta.reshape(-1, theta.shape[-1])
        values = _shaped("log_prior", self.prior(flat.copy()), (len(flat),))
        if not values.max() < np.inf:
            draw = np.argmin(values < np.inf)
            raise _not_a_log_density(f"log_prior returned {values[draw]}", flat[draw])
        return values.reshape(theta.shape[:-1])

    def _checked_terms(self, terms: Floats, theta: Floats, rows: Ints) -> Floats:
        if not terms.max(initial=0.0) < np.inf:
            subset, row, draw = np.argwhere(~(terms < np.inf))[0]
            value, label = terms[subset, row, draw], self.labels[rows[subset, row]]
            raise _not_a_log_density(
                f"log_likelihood returned {value} for row {label}", theta[subset, draw]
            )
        return terms


@dataclass(frozen=True)
class UsersFunctions(CheckedFunctions):
    """A likelihood that takes one subset at a time."""

    likelihood: Callable[[Floats, Any], Any]
    #: From row numbers by subset to each subset's rows, in the form that `likelihood` takes.
    take: Callable[[Ints], Iterable[Any]]

    def terms(self, theta: Floats, rows: Ints) -> Floats:
        terms, shape = np.empty((*rows.shape, theta.shape[1])), (theta.shape[1], rows.shape[1])
        # A copy, since the user's function may write to its argument.
        for own, draws, some in zip(terms, theta.copy(), self.take(rows), strict=True):
            own[:] = _shaped("log_likelihood", self.likelihood(draws, some), shape).T
        return self._checked_terms(terms, theta, rows)


def _shaped(name: str, returned: Any, shape: tuple[int, ...]) -> Floats:
    values = np.asarray(returned, dtype=np.float64)
    if values.shape != shape:
        raise InputError(f"{name} must return shape {shape} here, not {values.shape}")
    return values


def _not_a_log_density(what: str, theta: Floats) -> InputError:
    return InputError(f"{what} at theta = {theta}; it must be finite or -inf")

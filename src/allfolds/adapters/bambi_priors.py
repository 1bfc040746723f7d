"""Bambi's priors, restated as those of a built-in regression.

Each table maps a PyMC distribution to a function that has the names and defaults of its arguments.
"""

from collections.abc import Callable, Mapping
from copy import copy
from inspect import signature
from typing import Any, NamedTuple

import numpy as np

Forms = Mapping[str, Callable[..., Any]]


class NotBuiltInError(Exception):
    """No built-in regression is this model. The message says what stands in the way."""


class Coefficient(NamedTuple):
    """A normal or Student-t prior. With a `sign` of ±1, it is cut off to that side of zero."""

    mean: float
    sd: float
    df: float | None = None
    sign: int = 0

    def negated(self) -> "Coefficient":
        return self._replace(mean=-self.mean, sign=-self.sign)


def _cut_at_zero(
    mu: float = 0.0, sigma: float = 1.0, lower: float = -np.inf, upper: float = np.inf
) -> Coefficient:
    signs = {(0.0, np.inf): 1, (-np.inf, 0.0): -1}
    if (lower, upper) not in signs:
        raise ValueError("a built-in prior is cut off only at zero")
    return Coefficient(mu, sigma, sign=signs[lower, upper])


def _prior(distribution: str, **keys: float) -> dict[str, Any]:
    return {"distribution": distribution, **keys}


def _reflected_uniform(lower: float = 0.0, upper: float = 1.0) -> dict[str, Any]:
    return _prior("uniform", low=1 - upper, high=1 - lower)


COEFFICIENTS: Forms = {
    "Normal": lambda mu=0.0, sigma=1.0: Coefficient(mu, sigma),
    "StudentT": lambda nu, mu=0.0, sigma=1.0: Coefficient(mu, sigma, df=nu),
    "Cauchy": lambda alpha, beta: Coefficient(alpha, beta, df=1.0),
    "HalfNormal": lambda sigma=1.0: Coefficient(0.0, sigma, sign=1),
    "HalfStudentT": lambda nu, sigma=1.0: Coefficient(0.0, sigma, df=nu, sign=1),
    "HalfCauchy": lambda beta: Coefficient(0.0, beta, df=1.0, sign=1),
    "TruncatedNormal": _cut_at_zero,
}
POSITIVE: Forms = {
    "HalfNormal": lambda sigma=1.0: _prior("half_normal", sd=sigma),
    "HalfCauchy": lambda beta: _prior("half_cauchy", scale=beta),
    "HalfStudentT": lambda nu, sigma=1.0: _prior("half_student_t", df=nu, scale=sigma),
    "Exponential": lambda lam=1.0: _prior("exponential", rate=lam),
    "Gamma": lambda alpha, beta: _prior("gamma", shape=alpha, rate=beta),
    "InverseGamma": lambda alpha, beta: _prior("inverse_gamma", shape=alpha, scale=beta),
    "LogNormal": lambda mu=0.0, sigma=1.0: _prior("log_normal", log_mean=mu, log_sd=sigma),
    "Uniform": lambda lower=0.0, upper=1.0: _prior("uniform", low=lower, high=upper),
    "Beta": lambda alpha, beta: _prior("beta", a=alpha, b=beta),
}
#: From the prior of a probability to that of 1 minus it.
COMPLEMENTS: Forms = {
    "Beta": lambda alpha, beta: _prior("beta", a=beta, b=alpha),
    "Uniform": _reflected_uniform,
}


def restated(name: str, prior: Any, forms: Forms, count: int = 1) -> list[Any]:
    """A prior in its built-in form, for each of `count` columns."""
    if getattr(prior, "name", None) in forms and prior.dist is None:
        # Either error means other arguments, such as tau, a hyperprior, or an array that misfits.
        try:
            given = {
                key: np.broadcast_to(np.asarray(value, float), count)
                for key, value in prior.args.items()
                if key != "initval"
            }
            by_column = ({key: float(given[key][i]) for key in given} for i in range(count))
            return [forms[prior.name](**arguments) for arguments in by_column]
        except (TypeError, ValueError):
            pass
    usual = (f"{key}({', '.join(signature(form).parameters)})" for key, form in forms.items())
    raise NotBuiltInError(f"the prior of {name} is {prior}, and not {' or '.join(usual)}")


def shared_by_levels(term: Any) -> Any:
    """The prior of a term in the categorical family, without its axis for the outcome's levels.

    That is the only axis of the Intercept. Any other term has its columns first, and Bambi adds
    the levels to its prior, in place, when it builds the model.
    """
    axes = 1 if term.kind == "intercept" else 2
    arguments = {}
    for key, value in term.prior.args.items():
        if np.ndim(value) == axes:
            by_level = np.asarray(value)
            value = by_level[..., 0]
            if (by_level != value[..., None]).any():
                raise NotBuiltInError(f"the prior of {term.name} differs between levels")
        arguments[key] = value
    return _with_arguments(term.prior, arguments)


def cutpoints(prior: Any, count: int) -> dict[str, Any]:
    """From the prior of the cumulative family's thresholds.

    Thresholds that are out of order have no likelihood. So Bambi samples the normals given that
    they are in order, whether or not they have the ordered transform.
    """
    from allfolds.adapters.pymc_ordered import is_rising

    if hasattr(prior, "args") and is_rising(prior.args.get("transform")):
        others = {key: value for key, value in prior.args.items() if key != "transform"}
        prior = _with_arguments(prior, others)
    normals = restated("threshold", prior, {"Normal": COEFFICIENTS["Normal"]}, count)
    if len({normal.sd for normal in normals}) > 1:
        raise NotBuiltInError("its thresholds differ in sigma")
    means = [normal.mean for normal in normals]
    return {"mean": means if len(set(means)) > 1 else means[0], "sd": normals[0].sd}


def _with_arguments(prior: Any, arguments: dict[str, Any]) -> Any:
    changed = copy(prior)
    changed.args = arguments
    return changed

"""A Bambi model, restated as a built-in regression.

Bambi's formula is not read a second time. The regression gets the very columns that Bambi built,
centred as Bambi centres them, so that every contrast, spline and prior keeps its meaning.
"""

from collections.abc import Callable
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from allfolds.arrays import Floats
from allfolds.errors import InputError
from allfolds.hypotheses.likelihoods.binomial import LogisticRegression, ProbitRegression
from allfolds.hypotheses.likelihoods.counts import NegativeBinomialRegression, PoissonRegression
from allfolds.hypotheses.likelihoods.student import StudentRegression
from allfolds.hypotheses.regression.base import Regression
from allfolds.hypotheses.regression.linear import LinearRegression

#: The name of the outcome, beside the columns of the design.
OUTCOME = "y"
#: By Bambi's family and link: the regression, and its key for each of Bambi's other parameters.
REGRESSIONS: dict[tuple[str, str], tuple[type[Regression], dict[str, str]]] = {
    ("gaussian", "identity"): (LinearRegression, {"sigma": "noise_sd"}),
    ("t", "identity"): (StudentRegression, {"sigma": "scale", "nu": "df"}),
    ("bernoulli", "logit"): (LogisticRegression, {}),
    ("binomial", "logit"): (LogisticRegression, {}),
    ("bernoulli", "probit"): (ProbitRegression, {}),
    ("binomial", "probit"): (ProbitRegression, {}),
    ("poisson", "log"): (PoissonRegression, {}),
    ("negativebinomial", "log"): (NegativeBinomialRegression, {"alpha": "shape"}),
}


def _prior(distribution: str, **keys: float) -> dict[str, Any]:
    return {"distribution": distribution, **keys}


#: PyMC's priors for a positive number, with the names and defaults of their arguments.
WIDTHS: dict[str, Callable[..., dict[str, Any]]] = {
    "HalfNormal": lambda sigma=1.0: _prior("half_normal", sd=sigma),
    "HalfCauchy": lambda beta: _prior("half_cauchy", scale=beta),
    "HalfStudentT": lambda nu, sigma=1.0: _prior("half_student_t", df=nu, scale=sigma),
    "Exponential": lambda lam=1.0: _prior("exponential", rate=lam),
    "Gamma": lambda alpha, beta: _prior("gamma", shape=alpha, rate=beta),
    "InverseGamma": lambda alpha, beta: _prior("inverse_gamma", shape=alpha, scale=beta),
    "LogNormal": lambda mu=0.0, sigma=1.0: _prior("log_normal", log_mean=mu, log_sd=sigma),
    "Uniform": lambda lower=0.0, upper=1.0: _prior("uniform", low=lower, high=upper),
}
_NORMAL = {"Normal": lambda mu=0.0, sigma=1.0: (mu, sigma)}


class NotBuiltInError(Exception):
    """No built-in regression is this model. The message says what stands in the way."""


class Restated(NamedTuple):
    regression: Regression
    design: pd.DataFrame
    observed: Floats


class _Part(NamedTuple):
    """Some keys of a regression, and the columns that they name."""

    keys: dict[str, Any]
    columns: dict[str, Any]


def as_regression(model: Any) -> Restated:
    family, shared = _family(model)
    mean = model.parameters[model.family.likelihood.parent]
    observed = np.array(model.response_term.data, np.float64)
    observed = observed.reshape(len(observed), -1)
    parts = [_coefficients(model, mean), _effects(mean)]
    if model.family.name == "binomial":
        parts.append(_Part({"trials": "trials"}, {"trials": observed[:, 1]}))
    if offsets := [np.ravel(term.data) for term in mean.offset_terms.values()]:
        parts.append(_Part({"offset": "known"}, {"known": sum(offsets)}))
    keys = {key: value for part in parts for key, value in part.keys.items()}
    for name, key in shared.items():
        prior = model.parameters[name].prior
        keys[key] = prior if isinstance(prior, int | float) else _read(name, prior, WIDTHS, 1)[0]
    try:
        regression = family(**keys)
    except InputError as error:
        raise NotBuiltInError(str(error)) from None
    columns = {name: values for part in parts for name, values in part.columns.items()}
    design = pd.DataFrame(columns, index=range(len(observed)), copy=True)
    return Restated(regression, design, observed[:, 0])


def centres(model: Any, part: Any) -> bool:
    """Whether Bambi subtracts the mean from each common column, dummies too, in this predictor."""
    return bool(model.center_predictors and part.intercept_term is not None and part.common_terms)


def _family(model: Any) -> tuple[type[Regression], dict[str, str]]:
    from bambi.defaults import get_builtin_family

    family, response = model.family, model.response_term
    parent = family.likelihood.parent
    name, link = family.name, family.link[parent].name
    if (name, link) not in REGRESSIONS:
        raise NotBuiltInError(f"its family is {name}, with the {link} link")
    usual = get_builtin_family(name)
    if type(family) is not type(usual) or vars(family.likelihood) != vars(usual.likelihood):
        raise NotBuiltInError(f"its family is not Bambi's own {name}")
    for kind in ("censored", "truncated", "constrained", "weighted"):
        if getattr(response, f"is_{kind}"):
            raise NotBuiltInError(f"its outcome is {kind}")
    if others := [each for each in model.conditional_parameters if each != parent]:
        raise NotBuiltInError(f"{others[0]} has a formula of its own")
    if model.potentials or model.parameters[parent].hsgp_terms:
        raise NotBuiltInError("it has a potential or an hsgp term")
    return REGRESSIONS[name, link]


def _coefficients(model: Any, mean: Any) -> _Part:
    columns: dict[str, Any] = {}
    priors = {}
    if (term := mean.intercept_term) is not None:
        (priors["Intercept"],) = _read(term.name, term.prior, _NORMAL, 1)
    for name, term in mean.common_terms.items():
        own = _columns(term.data)
        for values, prior in zip(own, _read(name, term.prior, _NORMAL, len(own)), strict=True):
            column = f"x{len(columns)}"
            columns[column], priors[column] = values - centres(model, mean) * values.mean(), prior
    keys: dict[str, Any] = {"formula": " + ".join([str(int("Intercept" in priors)), *columns])}
    if priors:
        keys["prior_mean"] = {name: mu for name, (mu, _) in priors.items()}
        keys["prior_sd"] = {name: sigma for name, (_, sigma) in priors.items()}
    return _Part(keys, columns)


def _effects(mean: Any) -> _Part:
    """Bambi's effects are independent, and each column of a term has an sd of its own."""
    keys: dict[str, Any] = {}
    columns = {}
    for name, term in mean.group_specific_terms.items():
        prior, own = term.prior, _columns(term.predictor)
        mu, sd = prior.args.get("mu", 0), prior.args.get("sigma")
        plain = prior.name == "Normal" and not prior.dist and prior.args.keys() <= {"mu", "sigma"}
        if not plain or np.any(np.asarray(mu) != 0):
            raise NotBuiltInError(f"the prior of {name} is not a Normal with mu=0 and a sigma")
        by = f"levels of {name.rpartition('|')[2]}"
        columns[by] = np.ravel(term.group_index)
        widths = _read(f"the sigma of {name}", sd, WIDTHS, len(own))
        for values, width in zip(own, widths, strict=True):
            if term.kind == "intercept":
                keys.setdefault("random_intercept", []).append({"by": by, "sd": width})
            else:
                columns[of := f"z{len(columns)}"] = values
                keys.setdefault("random_slope", []).append({"by": by, "of": of, "sd": width})
    return _Part(keys, columns)


def _columns(values: Any) -> Floats:
    return np.array(values, np.float64).reshape(len(values), -1).T


def _read(name: str, prior: Any, forms: dict[str, Callable[..., Any]], count: int) -> list[Any]:
    """A prior in its built-in form, for each of `count` columns."""
    if prior.dist is None and prior.name in forms:
        # Either error means other arguments, such as tau, a hyperprior, or an array that misfits.
        try:
            given = {k: np.broadcast_to(np.asarray(v, float), count) for k, v in prior.args.items()}
            by_column = ({k: float(v[i]) for k, v in given.items()} for i in range(count))
            return [forms[prior.name](**arguments) for arguments in by_column]
        except (TypeError, ValueError):
            pass
    usual = (f"{key}({', '.join(signature(form).parameters)})" for key, form in forms.items())
    raise NotBuiltInError(f"the prior of {name} is {prior}, and not {' or '.join(usual)}")

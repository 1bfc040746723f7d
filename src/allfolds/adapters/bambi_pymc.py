"""A Bambi model that is no built-in regression, scored by the PyMC graph that Bambi builds."""

from copy import copy
from typing import Any

from allfolds.adapters.prior_checks import InvalidPriorError
from allfolds.adapters.pymc import from_pymc
from allfolds.adapters.tied import TiedHypothesis
from allfolds.errors import InputError, listing

ONE_COLUMN = "Give each group-specific slope a numeric column of its own, such as I(x * z) for x:z"


def through_pymc(model: Any, assume_normalised: bool) -> TiedHypothesis:
    if misbuilt := misbuilt_terms(model):
        raise InputError(f"Bambi does not build {listing(misbuilt)} as written. {ONE_COLUMN}")
    graph = _graph(model)
    try:
        return from_pymc(graph, assume_normalised=assume_normalised)
    except InvalidPriorError as error:
        raise InputError(f"{error.cause}. {_advice_on_validity(model.family)}") from None


def has_normal_thresholds(model: Any) -> bool:
    """Whether it is a cumulative model whose thresholds have a plain Normal prior."""
    from bambi.families.univariate import Cumulative

    prior = getattr(model.marginal_parameters.get("threshold"), "prior", None)
    is_normal = getattr(prior, "name", None) == "Normal" and not getattr(prior, "dist", None)
    return isinstance(model.family, Cumulative) and is_normal


def _graph(model: Any) -> Any:
    from bambi.utils import get_aliased_name
    from pymc.distributions.transforms import ordered
    from pymc.model.transform.conditioning import change_value_transforms

    # A copy, so that a fitted model keeps the graph that it was fitted with.
    built = copy(model)
    try:
        built.build()
    except (ValueError, TypeError, NotImplementedError) as error:
        raise InputError(f"Bambi cannot build the model: {error}") from error
    graph = built.backend.model
    if not has_normal_thresholds(model):
        return graph
    thresholds = graph[get_aliased_name(model.parameters["threshold"])]
    if graph.rvs_to_transforms[thresholds] is not None:
        return graph
    # Thresholds that are out of order have no likelihood, so the transform changes no posterior.
    # PyMC cannot copy a graph that has starting values, and the evidence needs none.
    graph.rvs_to_initial_values.update(dict.fromkeys(graph.free_RVs))
    return change_value_transforms(graph, {thresholds: ordered})


def _advice_on_validity(family: Any) -> str:
    if family.name == "cumulative":
        return (
            "The thresholds must increase: give them a Normal prior, or a bmb.Prior whose `dist` "
            'builds them from positive gaps, as docs/from-arviz.md shows; or use family="sratio"'
        )
    links = [f"{link.name} for {name}" for name, link in family.link.items()]
    return (
        'Choose a link under which every value is valid, such as link="log" for a positive mean '
        f"(this model has {listing(links)}), or priors that keep each parameter in its range, "
        "such as HalfNormal. Narrow a prior that is wide enough to overflow its link"
    )


def misbuilt_terms(model: Any) -> list[str]:
    """The group-specific terms whose effects Bambi multiplies by their columns on the wrong axes.

    Unless SPARSE_DOT is on, that happens to a numeric matrix with one column, such as `x:z`, and
    to a matrix with several columns if the family has a predictor for each category.
    """
    from bambi import config
    from bambi.families.multivariate import MultivariateFamily
    from bambi.families.univariate import Categorical

    if config.SPARSE_DOT:
        return []
    by_category = isinstance(model.family, MultivariateFamily | Categorical)
    return [
        term.name
        for part in model.conditional_parameters.values()
        for term in part.group_specific_terms.values()
        if term.predictor.ndim == 2
        if (by_category if term.predictor.shape[1] > 1 else not term.categorical)
    ]

"""Group effects in a PyMC model, and the refusal of more than particles can finish in good time.

Effects and their unknown sd make a funnel in every small subset, where most groups have no data.
Importance sampling then fails, and tempering takes over at many times the cost. Nothing here is
compiled, so a refusal comes at once. This module needs PyMC.
"""

from typing import Any

import numpy as np
from pytensor.graph.traversal import ancestors
from pytensor.tensor.random.basic import NormalRV

from allfolds.adapters.pymc_graphs import plain_tensor
from allfolds.errors import InputError, listing

#: The most effects, in a model with up to FEW_ROWS rows and in one with more.
#: On one core, 50 effects on 50 rows take about 2 minutes, and 18 on 180 rows take 3.
FEW_ROWS, MAX_EFFECTS_IN_FEW_ROWS, MAX_EFFECTS = 100, 64, 16
#: By name, since `pymc.dims`, sparse matrices and each version of PyTensor have their own.
LOOK_UPS = "AdvancedSubtensor", "AdvancedSubtensor1", "Index", "StructuredDot"
DOTS = "Dot", "XDot"
ADVICE = """\
A built-in regression integrates them out, and takes seconds:
af.LinearRegression(
    "x", prior_sd=..., noise_sd={"distribution": "half_normal", "sd": ...},
    random_intercept={"by": "group", "sd": {"distribution": "half_normal", "sd": ...}},
)
It takes a random_slope too. The logistic, probit, Poisson, negative binomial, Student-t, gamma, \
beta, Weibull, ordinal and categorical regressions take one random_intercept. from_bambi states \
these for you, from a Bambi model"""


class TooManyEffectsError(InputError):
    """`cause` is the message without its advice."""

    cause: str


def require_few_effects(model: Any) -> None:
    rows = (*_shape(model.rvs_to_values[model.observed_RVs[0]]), 1)[0]
    effects = _group_effects(model, rows)
    most = MAX_EFFECTS_IN_FEW_ROWS if rows <= FEW_ROWS else MAX_EFFECTS
    if (count := sum(effects.values())) > most:
        cause = (
            f"the model has a parameter for each group, {count:,} in all ({listing(effects)}), "
            f"with an unknown sd. On {rows:,} rows, particles are limited to {most} of these"
        )
        error = TooManyEffectsError(f"{cause}. {ADVICE}")
        error.cause = cause
        raise error


def _group_effects(model: Any, rows: int) -> dict[str, int]:
    """The size of each vector of parameters that is by group, and has an unknown spread.

    It is by group if the rows look it up, multiply it by dummies, or have an entry each. Its spread
    is unknown if a parameter sets it (the centred form), or multiplies the vector (non-centred).
    """
    (outcome,), free = model.observed_RVs, set(model.free_RVs)
    nodes = {each.owner for each in ancestors([outcome], blockers=free) if each.owner}
    nodes -= {each.owner for each in free}

    def reads(variable: Any) -> set[Any]:
        return free.intersection(ancestors([variable], blockers=free))

    by_group, scaled = set(), set()
    for node in nodes:
        op = getattr(node.op, "scalar_op", getattr(node.op, "core_op", node.op))
        name, unknown = type(op).__name__, [each for each in node.inputs if reads(each)]
        # Two factors that both vary by row make a curve, such as a[group] · exp(−b t), and no sd.
        product = name in ("Mul", *DOTS) and len(unknown) > 1
        if product and any(rows not in _shape(each) for each in unknown):
            scaled |= reads(node.outputs[0])
        known = (each for each in node.inputs if each not in unknown)
        picks = name in LOOK_UPS or (name in DOTS and any(map(_is_sparse, known)))
        if unknown and picks and rows in _shape(node.outputs[0]):
            by_group |= reads(node.outputs[0])
    shapes = {each: _shape(each) for each in model.free_RVs}
    return {
        each.name: int(np.prod(shape))
        for each, shape in shapes.items()
        if np.prod(shape) > 1 and (each in by_group or rows in shape)
        if each in scaled or any(map(reads, _spread(each.owner)))
    }


def _spread(prior: Any) -> Any:
    """The inputs that may set a prior's spread. A normal's mean does not."""
    return prior.inputs[-1:] if isinstance(prior.op, NormalRV) else prior.inputs


def _shape(variable: Any) -> tuple[int, ...]:
    return tuple(plain_tensor(variable).shape.eval(mode="FAST_COMPILE"))


def _is_sparse(matrix: Any) -> bool:
    return bool(np.mean(plain_tensor(matrix).eval(mode="FAST_COMPILE") == 0) >= 0.75)

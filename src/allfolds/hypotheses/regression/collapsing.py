"""Normal noise with normal coefficients and effects, which are then integrated out exactly."""

from functools import partial

import numpy as np

from allfolds.arrays import Floats
from allfolds.hypotheses.data import Data
from allfolds.hypotheses.gaussian import (
    LOG_ROOT_TWO_PI,
    bind_linear,
    is_within_design_size,
    require_design_size,
)
from allfolds.hypotheses.parameters import Parameter, Values
from allfolds.hypotheses.priors import LogNormalPrior
from allfolds.hypotheses.regression.parts import Parts
from allfolds.hypotheses.regression.predictor import Predictor
from allfolds.hypotheses.rounding import rounding_floor
from allfolds.hypotheses.supports import WIDTH
from allfolds.hypotheses.unknowns import Unknowns
from allfolds.numerics.accurate import accurate_residual
from allfolds.structures import Binding, Factor, MixedGaussian, NoiseScale
from allfolds.structures.mixed import Covariance, can_be_eliminated, eliminated

#: With a column for each random effect, one fit takes rows × columns² operations. Beyond this many,
#: the curve would take over ten minutes, and the effects are integrated out group by group instead.
MOST_DENSE_WORK = 1e9


def bind_collapsed(data: Data, parts: Parts, noise: NoiseScale) -> Binding:
    """In closed form if all the widths are known, and else for particles over the unknown ones."""
    eta = parts.eta
    design = eta.design
    residual = accurate_residual(
        data.numbers() - design.offset, design.matrix, eta.coefficients.mean
    )
    if not parts.unknowns and has_many_groups(eta):
        # The particles need an unknown, which may as well have no effect.
        unused = LogNormalPrior(distribution="log_normal", log_mean=0, log_sd=1)
        parts = parts.with_last("unused", Parameter(unused, WIDTH))
    if parts.unknowns:
        return _bind_mixed(data, residual, parts)
    noise_sd = parts.values["noise_sd"] * eta.levels
    return bind_linear(data, residual, *known_columns(parts), noise_sd, noise)


def known_columns(parts: Parts) -> tuple[Floats, Floats]:
    """A column for each coefficient and effect, rotated to be independent, and their sds."""
    eta = parts.eta
    require_design_size(len(eta.basis), eta.width)
    effects = [
        Factor(each.factor.levels, each.factor.columns @ each.root(parts.values)).spread()
        for each in eta.groupings
    ]
    # The engines need a coefficient, which may as well have no effect.
    basis = eta.basis if eta.width else np.zeros((len(eta.basis), 1))
    columns = np.column_stack([basis, *effects]) if effects else basis
    widths = np.ones(columns.shape[1])
    widths[: eta.basis.shape[1]] = eta.widths(parts.values)
    return columns, widths


def _all_factors(predictor: Predictor) -> list[Factor]:
    """The coefficients that all rows share come last, as a factor with one level."""
    return [*predictor.factors, Factor(np.zeros(len(predictor.levels), np.int64), predictor.basis)]


def has_many_groups(predictor: Predictor) -> bool:
    """Whether there are too many random effects to give each a column, and there is another way."""
    rows = len(predictor.levels)
    few = rows * predictor.width**2 <= MOST_DENSE_WORK
    if not predictor.factors or (few and is_within_design_size(rows, predictor.width)):
        return False
    return can_be_eliminated(_all_factors(predictor))


def _covariance(eta: Predictor, values: Values) -> Covariance:
    effects = [pair for grouping in eta.groupings for pair in grouping.conditional(values)]
    pairs = [*effects, *((width, []) for width in eta.widths(values))]
    return Covariance([sd for sd, _ in pairs], [ties for _, ties in pairs], values["noise_sd"])


def _bind_mixed(data: Data, residual: Floats, parts: Parts) -> Binding:
    """Every column is divided by the rows' relative noise sds."""
    levels = parts.eta.levels
    factors = [Factor(f.levels, f.columns / levels[:, None]) for f in _all_factors(parts.eta)]
    tree, rows = eliminated(factors, residual / levels, data.order, data.starts)
    least_noise = rounding_floor(data.numbers()) / levels.max()
    structure = MixedGaussian(
        data.order,
        data.starts,
        dimension=len(parts.unknowns),
        prior_verified=True,
        prior=Unknowns.of(parts.values, parts.unknowns, least_noise),
        tree=tree,
        rows=rows,
        covariance=partial(_covariance, parts.eta),
        groups=max(factor.size for factor in factors),
    )
    return Binding(structure, -data.per_datum(np.log(levels) + LOG_ROOT_TWO_PI))

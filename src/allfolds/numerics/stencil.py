"""A gradient and a Hessian by central differences, from one batch of p² + p + 1 points."""

from functools import cache

import numpy as np

from allfolds.arrays import Floats, Ints


@cache
def _pairs(p: int) -> tuple[Ints, ...]:
    return np.triu_indices(p, 1)


@cache
def stencil(p: int) -> Floats:
    """The origin; then each e_i and e_i + e_j, i < j; then their opposites. A point is a row."""
    unit = np.eye(p)
    i, j = _pairs(p)
    half = np.vstack([unit, unit[i] + unit[j]])
    return np.vstack([np.zeros((1, p)), half, -half])


def differences(values: Floats, p: int) -> tuple[Floats, Floats]:
    """The gradient and the Hessian of a function whose values on the stencil are the last axis."""
    middle = (values.shape[-1] + 1) // 2
    ahead = values[..., 1:middle] - values[..., :1]
    behind = values[..., middle:] - values[..., :1]
    bends = ahead + behind
    i, j = _pairs(p)
    hessian = bends[..., :p, None] * np.eye(p)
    hessian[..., i, j] = hessian[..., j, i] = (bends[..., p:] - bends[..., i] - bends[..., j]) / 2
    return (ahead - behind)[..., :p] / 2, hessian

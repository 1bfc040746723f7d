"""The overall scale of a Gaussian structure: known, or integrated out to give a Student-t."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from allfolds.arrays import Floats, Ints
from allfolds.numerics.compiled import compiled, inlined
from allfolds.numerics.saddle_point import log_rising
from allfolds.numerics.simd import LANES, Lanes, load, log1p, look_up, splat, store


class NoiseTable(NamedTuple):
    """A `NoiseScale` with its terms that are free of Q, for n = 0, 1, … rows."""

    shape: float
    scale: float
    normalisers: Floats

    def log_evidence(self, totals: Floats) -> Floats:
        """The log evidence without its log 2π, for each column of log |C|, Q and n."""
        count = totals.shape[1]
        if count % LANES:
            totals = np.hstack([totals, np.zeros((3, -count % LANES))])
        return _log_evidences(self, np.ascontiguousarray(totals))[:count]


@dataclass(frozen=True)
class NoiseScale:
    """The conjugate prior σ² ~ InvGamma(shape a, scale b) on a factor of the covariance C.

    Shape 0 stands for σ = 1. Otherwise the residuals r are multivariate Student-t.
    For n rows with Q = rᵀ C⁻¹ r, the log evidence is −½ n log 2π − ½ log |C| plus

        −Q / 2                                                            if σ = 1,
        log Γ(a + n/2) − log Γ(a) − ½ n log b − (a + n/2) log(1 + Q / 2b)    otherwise.
    """

    shape: float = 0.0
    scale: float = 0.0

    def table(self, rows: int) -> NoiseTable:
        """The form that engines take, for subsets of up to so many rows."""
        half = np.arange(rows + 1) / 2
        terms = log_rising(self.shape, half) - half * np.log(self.scale) if self.shape else 0 * half
        return NoiseTable(float(self.shape), float(self.scale), terms)

    def scores(self, log_det: Floats, quadratic: Floats, rows: Ints) -> Floats:
        """Each datum's score given those before it, from what it adds to log |C|, Q and n."""
        if not self.shape:
            return -0.5 * (log_det + quadratic)
        totals = np.cumsum([log_det, quadratic, rows], axis=1)
        return np.diff(self.table(int(rows.sum())).log_evidence(totals), prepend=0.0)


@inlined
def log_predictive(
    noise: NoiseTable, log_det: Lanes, quadratic: Lanes, size: Lanes, seen: Lanes, count: Lanes
) -> Lanes:
    """The normal or Student-t log predictive density of `size` rows, without its log 2π.

    In the terms of `NoiseScale`, they add `log_det` to log |C| and `quadratic` to Q, after `count`
    training rows with Q = `seen`.
    """
    if noise.shape == 0.0:
        return -0.5 * (log_det + quadratic)
    grown = count + size
    return (
        look_up(noise.normalisers, grown)
        - look_up(noise.normalisers, count)
        - 0.5 * log_det
        - (noise.shape + 0.5 * grown) * log1p(quadratic / (2.0 * noise.scale + seen))
        - 0.5 * size * log1p(seen * (0.5 / noise.scale))
    )


@compiled
def _log_evidences(noise: NoiseTable, totals: Floats) -> Floats:
    """The evidence is the predictive density given no rows."""
    values = np.empty(totals.shape[1])
    nothing = splat(0.0)
    for s in range(0, len(values), LANES):
        log_det = load(totals[0], s)
        quadratic = load(totals[1], s)
        rows = load(totals[2], s)
        store(values, s, log_predictive(noise, log_det, quadratic, rows, nothing, nothing))
    return values

"""The 95 % interval across data, for the difference of two hypotheses' scores.

A *total* is a difference summed over the d data: the log Bayes factor, the difference in
`elpd_loo`, or d Δs_k. The interval is for its mean over samples of this size. All is in nats.

A total is not normal, because both hypotheses learn from the sample. If one has a parameter that
the other fixes, and its estimate lies z standard errors from the fixed value, then

    total ≈ c + λ z² / 2,    se ≈ λ |z|,    mean ≈ c + λ (ζ² + 1) / 2,

where ζ is the mean of z. The *curvature* λ is 1 under a vague prior and a right likelihood. Putting
ζ = |z| ± q, for the quantile q, shifts the usual interval towards the larger hypothesis.
docs/methods.md has the derivation, and benchmarks/across_data.py measures each side.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from allfolds.arrays import Floats
from allfolds.results.jackknife import Shape

LEVEL = 0.95
#: From fewer data than this, skewed noise can make one side of an interval miss too often.
FEW_DATA = 50
#: Under a vague prior, chance seldom puts the fitted λ or the price of a parameter above this.
TOLERATED = 1.5
#: Keeps a ratio finite where a total does not depend on what is learnt. It decides no result.
TINY = 1e-100


class Totals(NamedTuple):
    """Some totals, with their two errors and the shape of the data's influence on each."""

    value: Floats
    se: Floats
    mcse: Floats
    shape: Shape

    def mirrored(self) -> "Totals":
        """The same with the two hypotheses exchanged."""
        shape = self.shape._replace(skewness=-self.shape.skewness)
        return self._replace(value=-self.value, shape=shape)


@dataclass(frozen=True)
class Learning:
    """How the two hypotheses differ in what they learn, which sets the curvature."""

    d: int
    #: Δp if one hypothesis is known to be nested in the other, and otherwise 0.
    surplus: int
    #: The difference in `elpd_loo`, and the jackknife's standard error of it.
    loo: float
    loo_se: float
    #: The standard error of the log Bayes factor, which is the same under a vague prior.
    evidence_se: float
    #: The mean and the sd over the data j of B_j, in T[j, k] ≈ A_j − B_j / 2k. B_j is datum j's
    #: part in the price of learning, and for regular models its mean is Δp.
    price: float
    price_sd: float

    def limits(self, totals: Totals) -> tuple[Floats, Floats]:
        """The lower and upper limit for the mean of each total."""
        if self.surplus < 0:
            mirrored = replace(self, surplus=-self.surplus, loo=-self.loo, price=-self.price)
            lower, upper = mirrored.limits(totals.mirrored())
            return -upper, -lower
        down, up = self._nested(totals) if self.surplus else self._unrelated(totals)
        return totals.value - down, totals.value + up

    @property
    def _greatest_curvature(self) -> float:
        """The root mean square of B_j. It is near 0 for hypotheses that learn alike."""
        return float(np.hypot(self.price, self.price_sd))

    @property
    def _fitted_curvature(self) -> float:
        """λ of nested hypotheses, which is the scores' variance over that which the model expects.

        LOO's difference is about λ z² / 2 − Δp (1 + λ) / 2, with se = λ |z|. Eliminating z leaves a
        quadratic in λ, and this is its positive root.
        """
        middle = 2 * self.loo + self.surplus
        root = np.hypot(middle, 2 * np.sqrt(self.surplus) * self.loo_se)
        return float((root - middle) / (2 * self.surplus))

    @property
    def _least_curvature(self) -> float:
        """The fitted λ takes the prior as vague, so it is lowered by each sign that it is not.

        Under a vague prior the price of learning is Δp, λ is near 1, and the two criteria have the
        same standard error. A narrow prior lowers the price. One that conflicts with the data
        raises the price and the fitted λ, while the true λ is small.
        """
        fitted = self._fitted_curvature
        price = max(0.0, self.price / self.surplus)
        errors = self.loo_se / self.evidence_se
        excesses = fitted / TOLERATED, price / TOLERATED, errors, 1 / errors
        return fitted * min(1.0, price) / math.prod(max(1.0, each) ** 2 for each in excesses)

    def _nested(self, totals: Totals) -> tuple[Floats, Floats]:
        """How far the interval reaches down and up, when the first hypothesis is the larger.

        Too large a curvature would make the interval too short below, and too small a one too
        short above. So each side takes the curvature that is safe for it.
        """
        shape = totals.shape

        # Only the part of a total that moves with LOO follows the parabola. The two parts'
        # reaches are added in quadrature.
        correlation = np.clip(shape.correlation, 0, 1)
        shared = totals.se * correlation
        rest = np.hypot(totals.se * np.sqrt(1 - correlation**2), totals.mcse)
        gain = np.maximum(shared / self.loo_se, TINY)
        curvature = self._least_curvature * np.minimum(gain, 1 / gain)
        plain = _quantile(self.d - 1, -shape.skewness)
        down = np.hypot(
            _towards_vertex(shared, plain, curvature),
            _quantile(shape.degrees, -shape.skewness) * rest,
        )

        most = min(max(1.0, self._fitted_curvature), self._greatest_curvature)
        quantile = _quantile(shape.degrees, shape.skewness)
        up = quantile * np.hypot(totals.se, totals.mcse) + most * (quantile**2 + 1) / 2
        return down, up

    def _unrelated(self, totals: Totals) -> tuple[Floats, Floats]:
        """The same when either hypothesis may learn something that the other does not.

        A total is then about λ (a² − b²) / 2 for normal a and b, with se² = λ² (a² + b²). So
        `lean` is (a² − b²) / (a² + b²), and the side to which it points gets that share of the
        shift. The rest of the shift is added in quadrature, since an a or b that is near 0 in this
        sample may not be so in another. Neither side is ever shorter than the usual interval.
        """
        curvature = min(1.0, self._greatest_curvature)
        lean = 2 * curvature * (self.loo + self.price) / self.loo_se / self.loo_se
        error = np.hypot(totals.se, totals.mcse)

        def reach(side: int) -> Floats:
            quantile = _quantile(totals.shape.degrees, side * totals.shape.skewness)
            shift = curvature * (quantile**2 + 1) / 2
            share = np.clip(side * lean, 0, 1)
            return np.asarray(np.hypot(quantile * error + share * shift, (1 - share) * shift))

        return reach(-1), reach(1)


def _towards_vertex(se: Floats, quantile: Floats, curvature: Floats) -> Floats:
    """How far below a total its mean lies if ζ is |z| − q, or 0 if that is negative.

    The mean's extra λ / 2 fades out as ζ nears 0. Otherwise, with no effect, the limit would sit
    on the true mean, and any noise in λ would carry it past.
    """
    curvature = np.maximum(curvature, TINY)
    z = se / curvature
    step = np.minimum(quantile, z)
    extra = np.minimum(1, z - step) ** 2
    return np.asarray(se * step - curvature * (step**2 + extra) / 2)


def _quantile(degrees: Floats | int, skewness: Floats) -> Floats:
    """Student's quantile, raised if the total is skewed towards this side.

    The rise is the Cornish–Fisher expansion of a Studentised mean, in the terms that hold the
    skewness. A sample's skewness is too noisy to shorten the other side by.
    """
    q = stdtrit(degrees, (1 + LEVEL) / 2)
    skew = np.maximum(skewness, 0)
    return np.asarray(q + skew * (2 * q**2 + 1) / 6 + skew**2 * 5 * q * (4 * q**2 - 1) / 72)

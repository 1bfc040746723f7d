"""From the parts of a regression with any likelihood to a structure for the particle engine."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from allfolds.arrays import Floats
from allfolds.hypotheses.data import Data
from allfolds.hypotheses.priors import is_prior
from allfolds.hypotheses.regression.likelihood import Likelihood
from allfolds.hypotheses.regression.parts import Parts
from allfolds.hypotheses.rounding import rounding_floor
from allfolds.hypotheses.unknowns import Unconstrained, Unknowns
from allfolds.structures import (
    GeneralisedLinear,
    LinearPredictor,
    Parametric,
    RandomInterceptModel,
    UnknownWidths,
)

#: About how far one row leaves η uncertain, on the scale of a log or a logit.
LINK_SPREAD = 2.0


@dataclass(frozen=True)
class Assembly:
    data: Data
    parts: Parts
    likelihood: Likelihood
    #: The outcome y, and whatever else the likelihood takes of each row.
    observed: dict[str, Floats]
    log_concave: bool

    def structure(self) -> Parametric:
        eta = self.parts.eta
        paths = {width.path for width in eta.coefficients.widths}
        unknown_widths = {path: own for path, own in self.parts.unknowns.items() if path in paths}
        if not unknown_widths:
            # Rotated to orthogonal columns, the posterior is well conditioned for any predictors.
            scaled = eta.basis * eta.widths(self.parts.values)
            return self._standard(scaled @ np.linalg.svd(scaled, full_matrices=False)[2].T)
        unit = self._standard(eta.basis)
        in_outcome_units = any(each.support.is_noise for each in self.parts.parameters.values())
        spread = (float(self.observed["y"].std()) or 1.0) if in_outcome_units else LINK_SPREAD
        return UnknownWidths(
            self.data.order,
            self.data.starts,
            dimension=unit.dimension + len(unknown_widths),
            prior_verified=True,
            unit=unit,
            prior=Unknowns.of(self.parts.values, unknown_widths),
            widths=eta.widths,
            resolution=spread / np.maximum(np.linalg.norm(eta.basis, axis=0), 1e-50),
        )

    @cached_property
    def _least_noise(self) -> float:
        return rounding_floor(self.observed["y"]) / float(self.parts.eta.levels.max())

    def _number_or_unknown(self, path: str) -> Any:
        parameter = self.parts.parameters[path]
        if not is_prior(parameter.stated):
            return parameter.stated
        return Unconstrained.of(parameter, self._least_noise if parameter.support.is_noise else 0.0)

    def _standard(self, factor: Floats) -> Parametric:
        """With a standard normal coefficient for each column of the factor."""
        data = self.data
        eta = self.parts.eta
        # With no column, the engine still needs a coefficient, which may as well have no effect.
        factor = np.ascontiguousarray(factor) if factor.size else np.zeros((data.size, 1))
        plain = GeneralisedLinear(
            data.order,
            data.starts,
            dimension=factor.shape[1] + len(self.parts.unknowns.keys() & self.parts.shared),
            prior_verified=True,
            predictors={"eta": LinearPredictor(factor, eta.prior_level)},
            shared={key: self._number_or_unknown(key) for key in self.parts.shared},
            observed=self.observed,
            log_density=self.likelihood.log_density,
            derivatives=self.likelihood.derivatives,
        )
        if not eta.groupings:
            return plain
        sd = self._number_or_unknown(eta.groupings[0].sds[0].path)
        return RandomInterceptModel(
            data.order,
            data.starts,
            dimension=plain.dimension + (not isinstance(sd, float)),
            prior_verified=True,
            plain=plain,
            level=eta.factors[0].levels,
            sd=sd,
            log_concave=self.log_concave,
        )

"""Normal priors on a regression's coefficients."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Discriminator, Tag
from scipy import linalg

from allfolds.arrays import Flags, Floats
from allfolds.errors import InputError, listing, located, unknown
from allfolds.hypotheses.fixing import fixed_number
from allfolds.hypotheses.parameters import Parameter, Values
from allfolds.hypotheses.regression.design import Design
from allfolds.hypotheses.supports import WIDTH, WidthOrPrior
from allfolds.numerics.accurate import accurate_product

# Below this ratio of singular values, rounding in the table decides the design's span.
COLLINEAR = 1e-13


def _shared_or_named(given: Any) -> str:
    named = isinstance(given, dict) and not isinstance(given.get("distribution"), str)
    return "named" if named else "shared"


Widths = Annotated[
    Annotated[WidthOrPrior, Tag("shared")] | Annotated[dict[str, WidthOrPrior], Tag("named")],
    Discriminator(_shared_or_named),
]


class Width(NamedTuple):
    """The prior sd of a coefficient or a random effect, in terms of the model's parameters."""

    path: str
    #: The path of the noise scale, if the width is in units of it.
    unit: str | None = None
    is_variance: bool = False

    def at(self, values: Values) -> Any:
        width = np.sqrt(values[self.path]) if self.is_variance else values[self.path]
        return width * values[self.unit] if self.unit else width


class Coefficients(NamedTuple):
    """X β = X mean + basis u, where the u_i are independent and have the given widths."""

    mean: Floats
    basis: Floats
    widths: list[Width]
    #: Those that the widths refer to, but for their unit.
    parameters: dict[str, Parameter]


@dataclass(frozen=True)
class CoefficientPrior:
    """A mean or an sd is one number for all coefficients, or a mapping from their names.

    `g` gives Zellner's (1986) covariance g σ² (XᵀX)⁻¹. Columns that have an sd beside it keep
    that, and are projected out of the others.
    """

    mean: float | Mapping[str, float] | None
    sd: Any
    g: Any
    #: The key under which the user gave `sd`.
    key: str = "prior_sd"
    #: The start of its keys' paths, if it is not the predictor η that it belongs to.
    within: str = ""
    #: The paths of the noise scale, if `sd` and `g` are in units of it.
    unit_of_sd: str | None = None
    unit_of_g: str | None = None

    def __post_init__(self) -> None:
        if self.g is not None and not isinstance(self.sd, Mapping | None):
            raise InputError(f"beside g, {self.key} must name its columns, as in {{Intercept: 10}}")

    @property
    def ignores_coding(self) -> bool:
        """g depends only on the span of the columns, unless some have priors of their own."""
        return self.g is not None and all(
            set(each) <= {"Intercept"} if isinstance(each, Mapping) else not each
            for each in (self.mean, self.sd)
        )

    def on(self, design: Design, noise_sd: Floats, defining: int | None) -> Coefficients:
        mean = per_coefficient("prior_mean", self.mean or 0.0, design, default=0.0)
        widths, parameters = self._widths(design)
        if self.g is None or not design.names:
            return Coefficients(mean, design.matrix, widths, parameters)
        named = np.array([not width.is_variance for width in widths])
        basis = design.matrix.copy()
        basis[:, ~named] = _orthonormal(design.matrix, named, noise_sd, defining)
        self._require_stated_level(design, named)
        return Coefficients(mean, basis, widths, parameters)

    def _widths(self, design: Design) -> tuple[list[Width], dict[str, Parameter]]:
        sd = {} if self.sd is None else self.sd
        path = self.within + self.key
        if not isinstance(sd, Mapping):
            widths = [Width(path, self.unit_of_sd)] * len(design.names)
            return widths, {path: Parameter(sd, WIDTH)}
        of_g = Width(f"{self.within}g", self.unit_of_g, is_variance=True)
        names = keys_by_column(self.key, sd, design, complete=self.g is None)
        widths = [Width(f"{path}.{name}", self.unit_of_sd) if name else of_g for name in names]
        parameters = {f"{path}.{name}": Parameter(width, WIDTH) for name, width in sd.items()}
        if self.g is not None:
            parameters[of_g.path] = Parameter(self.g, WIDTH)
        return widths, parameters

    def _require_stated_level(self, design: Design, named: Flags) -> None:
        """g shrinks the outcome's level towards its prior mean, which must not be 0 by accident."""
        left_out = isinstance(self.mean, Mapping) and "Intercept" in {*design.names} - {*self.mean}
        unstated = self.mean is None or left_out
        if unstated and _spans_level(design.matrix) and not _spans_level(design.matrix[:, named]):
            raise InputError(
                "g would shrink the outcome's level towards 0. State prior_mean, as in "
                f"{{Intercept: 20}}, or leave the intercept out of g with {self.key}: "
                "{Intercept: …}"
            )


def keys_by_column(
    key: str, given: Mapping[str, Any], design: Design, *, complete: bool
) -> list[str | None]:
    """For each column, the name under which the mapping `key` gives its value, if it does."""
    with located(key):
        for name in given:
            if name not in design.names:
                raise unknown("coefficient", name, design.names)
        found = [name if name in given else None for name in design.names]
        if complete and None in found:
            absent = (name for name, own in zip(design.names, found, strict=True) if not own)
            raise InputError(f"no value for {listing(absent)}")
        return found


def per_coefficient(key: str, given: Any, design: Design, default: float | None = None) -> Floats:
    """From one number for all, or a mapping."""
    values = dict(given) if isinstance(given, Mapping) else dict.fromkeys(design.names, given)
    names = keys_by_column(key, values, design, complete=default is None)
    with located(key):
        return np.array([fixed_number(values, name, 0.0) if name else default for name in names])


def _spans_level(design: Floats) -> bool:
    """Whether some combination of the columns is constant."""
    ones = np.ones(len(design))
    unit = design / np.maximum(np.abs(design).max(axis=0), 1e-300)
    return bool(design.size) and np.allclose(unit @ np.linalg.lstsq(unit, ones)[0], ones, 0, 1e-9)


def _orthonormal(design: Floats, named: Flags, noise_sd: Floats, defining: int | None) -> Floats:
    """Z spans what the other columns add to the `named` ones, and is orthogonal to those.

    Zᵀ diag(noise_sd)⁻² Z = I on the defining rows.
    """
    lengths = np.linalg.norm(design[:defining] / noise_sd[:defining, None], axis=0)
    lengths[lengths == 0] = 1.0
    unit = design[:defining] / noise_sd[:defining, None] / lengths
    _, singular, rotation = np.linalg.svd(unit, full_matrices=False)
    if len(singular) < design.shape[1] or singular[-1] <= COLLINEAR * singular[0]:
        raise InputError("g needs linearly independent columns, and the formula's are collinear")
    rotated = accurate_product(design, rotation.T / lengths[:, None])
    triangle = np.linalg.qr(rotated[:defining] / noise_sd[:defining, None], mode="r")
    triangle *= np.sign(np.diag(triangle))[:, None]
    basis = np.asarray(linalg.solve_triangular(triangle, rotated.T, trans="T").T)
    if not named.any():
        return basis
    overlap = (basis[:defining] / noise_sd[:defining, None]).T @ unit[:, named]
    return np.asarray(basis @ np.linalg.qr(overlap, mode="complete")[0][:, named.sum() :])

"""The check that a prior lies where the model's parameters are valid.

PyMC gives an invalid parameter, such as a negative sd, a log density of −∞. Its samplers then draw
from the posterior under the prior cut down to the valid region, and need no normalising constant.
The evidence does need it: if a share ε of the prior is invalid, the log evidence is too low by
−log(1 − ε). Valid parameters under which the data have probability zero, as for an outcome above
θ in Uniform(0, θ), are another matter. They belong to the model, and rightly lower its evidence.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from allfolds.adapters.likelihood_checks import VOUCH, LogDensity
from allfolds.arrays import Flags, Floats
from allfolds.errors import InputError

#: Up to MAX_INVALID_SHARE of PRIOR_DRAWS draws may be invalid, so that a normal prior 4 sds from a
#: bound is accepted. A true share of 0.0005, which is a quarter of the usual Monte Carlo error of a
#: log evidence, is then refused with probability 0.997.
PRIOR_DRAWS = 20_000
MAX_INVALID_SHARE = 1e-4
#: The distances at which a support is sought, as multiples of the largest outcome. The first 41 are
#: the powers of 2, and the rest fill the gaps between them to about 2 %.
DISTANCES = np.outer(2 ** (np.arange(32) * 13 % 32 / 32), 2.0 ** np.arange(-20, 21)).ravel()


class InvalidPriorError(InputError):
    """`cause` is the message without its advice."""

    cause: str


def require_valid_prior(violations: Mapping[str, Flags]) -> None:
    """Refuse a prior that has too much mass on invalid parameters.

    `violations` maps each requirement, in words, to the draws from the prior that violate it.
    """
    broken = {requirement: flags for requirement, flags in violations.items() if flags.any()}
    share = np.any(list(broken.values()), axis=0).mean()
    if share <= MAX_INVALID_SHARE:
        return
    cause = (
        f"about {100 * share:.3g} % of the prior is on invalid parameters, where the model is no "
        f"distribution, so the evidence would be too low. It requires: {'; '.join(broken)}"
    )
    error = InvalidPriorError(
        f"{cause}. Keep the parameters valid with a prior such as HalfNormal or TruncatedNormal, "
        "or a link such as exp; give normal cutpoints the ordered transform, or build them from "
        "positive gaps; and narrow a prior that is wide enough to overflow its link"
    )
    error.cause = cause
    raise error


def require_support(log_densities: Iterable[LogDensity], y: Floats, discrete: bool) -> None:
    """Refuse a user's logp that marks invalid parameters by giving every outcome −∞.

    `log_densities` are at draws from the prior under which the outcomes `y` are impossible.
    """
    empty = 0
    for log_density in log_densities:
        empty += not _has_support(log_density, y, discrete)
        if empty > MAX_INVALID_SHARE * PRIOR_DRAWS:
            raise InputError(
                "part of the prior is on invalid parameters, at which the logp is -inf for every "
                "outcome that was tried, so the evidence would be too low. Keep the parameters "
                f"valid with a prior such as HalfNormal, or a link such as exp. {VOUCH}"
            )


def _has_support(log_density: LogDensity, y: Floats, discrete: bool) -> bool:
    """Whether each term is finite for some outcome, in a search around `y` and around zero."""
    found = np.isfinite(log_density(y))
    for distance in DISTANCES * (np.abs(y).max() or 1):
        for trial in (y - distance, y + distance, np.full_like(y, distance)):
            found |= np.isfinite(log_density(np.round(trial) if discrete else trial))
        if found.all():
            return True
    return False

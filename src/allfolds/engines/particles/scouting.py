"""The price of tempering, found from single subsets before any long work.

A subset that needs tempering costs about fifty times as much as one that does not, and no formula
says which do. Most do when a regression has dozens of slopes and a wide prior.
"""

import numpy as np

from allfolds.engines.particles.curve import OrderScorer, first_knots
from allfolds.engines.particles.importance import Fitters
from allfolds.errors import InputError

#: One rare hard subset must not refuse a model, so this many estimates must all be too high.
ESTIMATES = 3
SAMPLED_LIMIT_SECONDS = 3600.0


def require_affordable(seconds: float) -> None:
    """`seconds` is the nominal price of one sweep of every knot."""
    if seconds > SAMPLED_LIMIT_SECONDS:
        raise InputError(
            f"sampling is limited to {SAMPLED_LIMIT_SECONDS / 60:.0f} CPU minutes, and "
            "this model's small subsets need more. Narrow a vague prior, or drop terms"
        )


def tempering_price(fitters: Fitters) -> float:
    """The nominal seconds that one sweep of every knot spends on tempered subsets, if affordable.

    Each estimate is Σ_k streams × blocks(k) × the price of one random subset of k − 1 data,
    counted only if it was tempered. Its random numbers are its own, so it changes no score.
    """
    for number in range(ESTIMATES):
        if (seconds := _estimate(fitters, number)) <= SAMPLED_LIMIT_SECONDS:
            break
    require_affordable(seconds)
    return seconds


def _estimate(fitters: Fitters, number: int) -> float:
    d, seconds = fitters.model.structure.d, 0.0
    # Data of equal influence need the fewest blocks, so the price errs on the low side.
    even = OrderScorer(fitters, np.zeros(d), np.ones(d), seed=0)
    for k in first_knots(d).scales[1:-1].tolist():
        fitter = fitters(5, k, number, k=k)
        subset = fitter.rng.choice(d, (1, k - 1), replace=False)
        if fitter.fit(subset, fitters.modes).hard.any():
            seconds += fitters.streams * even.blocks(k) * fitter.model.seconds
        if seconds > SAMPLED_LIMIT_SECONDS:
            break
    return seconds

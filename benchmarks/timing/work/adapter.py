"""Pima through `af.from_pymc`."""

from collections.abc import Iterator
from functools import partial

import allfolds as af
from timing.clock import Clock
from timing.measurement import Measurement
from timing.work import pymc_models
from timing.work.curves import decomposed
from timing.work.problems import Problem, own_pima, pima_numbers


def curve(case: str, clock: Clock) -> Iterator[Measurement]:
    """The compilation is all of `from_pymc`, and whatever the curve then leaves to numba."""
    # The library's own loops are compiled first, since the first call's time counts them.
    af.decompose(*own_pima(), tolerance=0.5, cores=1)
    adapted = Clock(cap=float("inf")).once(partial(af.from_pymc, pymc_models.pima()))
    before = clock.compiling
    yield decomposed(Problem(adapted.result, pima_numbers()), clock)
    yield Measurement("compilation", adapted.seconds + adapted.compiling + clock.compiling - before)

"""Each engine's time against the number of data, which the paper draws."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from common import level_evidence, regression, regression_data

import allfolds as af
from allfolds.hypotheses import Data
from timing.clock import Clock
from timing.measurement import Measurement
from timing.work.curves import decomposed
from timing.work.problems import Problem, coin, logistic


def enumerated(d: int) -> Problem:
    return Problem(regression(5), regression_data(d, 5), method="exact")


def sampled_regression(d: int) -> Problem:
    return Problem(regression(10), regression_data(d, 10), method="sampled")


def known_kernel(d: int) -> Problem:
    kernel = {"kind": "matern32", "amplitude": 1, "lengthscale": 1}
    return Problem(af.GaussianProcess(["x1"], [kernel], 1), regression_data(d, 2), method="sampled")


def any_evidence(d: int) -> Problem:
    outcomes = regression_data(d, 1)["y"]
    return Problem(af.SubsetEvidence(level_evidence), outcomes, method="sampled")


#: The problem at a given size, and the sizes.
ENGINES: dict[str, tuple[Callable[[int], Problem], list[int]]] = {
    "cost-enumeration": (enumerated, [10, 16, 20, 24, 28, 30]),
    "cost-closed-form": (coin, [10, 100, 1000, 10_000, 100_000]),
    "cost-regression": (sampled_regression, [30, 100, 1000, 10_000, 100_000]),
    "cost-covariance": (known_kernel, [30, 100, 300, 1000, 2000]),
    "cost-evidence": (any_evidence, [30, 100, 300]),
    "cost-particles": (partial(logistic, p=5), [30, 100, 300, 1000]),
}


def evidence_alone(problem: Problem) -> float:
    """The public API has no way to leave out LOO."""
    structure = problem.hypothesis.bind(Data.of(problem.data, problem.outcome)).structure
    return structure.log_evidence(np.arange(structure.d))


def against_size(case: str, clock: Clock) -> Iterator[Measurement]:
    make, sizes = ENGINES[case]
    for d in sizes:
        problem = make(d)
        yield decomposed(problem, clock)._replace(d=d)
        if case in ("cost-regression", "cost-covariance"):
            yield Measurement("evidence", clock.best(partial(evidence_alone, problem)).seconds, d=d)

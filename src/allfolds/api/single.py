"""The work on one hypothesis, which `decompose` and `compare` share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from allfolds.api.posterior import marginals_of
from allfolds.engines import Estimate, Options, Plan, plan
from allfolds.engines.ends import ends_of, plan_ends
from allfolds.engines.estimate import Paused
from allfolds.errors import InputError, located
from allfolds.hypotheses import Data, Hypothesis
from allfolds.numerics.threads import Workers, available_cores, serial_blas
from allfolds.results.curve import Curve


@contextmanager
def working(label: str, cores: int | None) -> Iterator[Workers]:
    if cores is not None and not (isinstance(cores, int) and cores >= 1):
        raise InputError(f"cores must be a whole number, at least 1, not {cores!r}")
    with serial_blas(), Workers(cores or available_cores(), label) as workers:
        yield workers


@contextmanager
def working_on(name: str, cores: int | None) -> Iterator[Workers]:
    """For one of several hypotheses, whose name its progress and any refusal carry."""
    with located(f"hypothesis {name!r}"), working(name, cores) as workers:
        yield workers


def plan_for(hypothesis: Hypothesis, data: Data, options: Options, *, curve: bool) -> Plan:
    if not isinstance(curve, bool | np.bool_):
        raise InputError(f"curve must be True or False, not {curve!r}")
    return (plan if curve else plan_ends)(hypothesis.bind(data), options)


def scored(work: Plan, data: Data, workers: Workers, *, curve: bool) -> tuple[Curve, Paused | None]:
    """The result, and its sampling if that can go on."""
    estimate = work.with_columns(work.run(workers), workers) if curve else ends_of(work, workers)
    paused = None
    if isinstance(estimate, Estimate):
        paused = estimate.paused
        estimate = replace(estimate, paused=None)
    result = Curve(
        estimate,
        data.labels,
        work.binding.notes,
        parameters=work.binding.parameters,
        from_frequencies=data.repeats is not None,
        marginals=marginals_of(work, workers),
    )
    return result, paused

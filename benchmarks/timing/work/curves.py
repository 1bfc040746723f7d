"""The time of `af.decompose` under the default settings."""

import sys
from collections.abc import Iterator
from functools import partial

import numpy as np
from common import peak_megabytes

import allfolds as af
from timing.clock import CappedError, Clock
from timing.measurement import Measurement
from timing.work.problems import PROBLEMS, Problem


def decomposed(problem: Problem, clock: Clock, *, whole: bool = True) -> Measurement:
    """The whole curve, or else the evidence and LOO alone."""
    task = "curve" if whole else "evidence and LOO"
    options = {} if whole else {"curve": False}
    try:
        timing = clock.best(partial(af.decompose, *problem, cores=1, **options))
    except CappedError:
        return Measurement(task, clock.cap, "capped", megabytes=peak_megabytes())
    except af.InputError as refusal:
        print(refusal, file=sys.stderr)
        return Measurement(task, None, "refused")
    result = timing.result
    return Measurement(
        task,
        timing.seconds,
        d=result.d,
        megabytes=peak_megabytes(),
        converged=result.converged,
        log_evidence=result.log_evidence,
        log_evidence_mcse=result.log_evidence_mcse,
        elpd_loo=result.elpd_loo,
        curve_error=np.max(np.arange(1, result.d + 1) * result.mcse) if whole else None,
    )


def curve(case: str, clock: Clock) -> Iterator[Measurement]:
    yield decomposed(PROBLEMS[case](), clock)


def ends_and_curve(case: str, clock: Clock) -> Iterator[Measurement]:
    yield decomposed(PROBLEMS[case](), clock, whole=False)
    yield decomposed(PROBLEMS[case](), clock)

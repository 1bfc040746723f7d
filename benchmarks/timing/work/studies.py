"""Studies that ask only for the evidence and LOO.

The jobs run in this process, so start-up and planning are left out. Their files are written.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from typing import Any

from allfolds.pipeline.jobs import aggregate_study, score_replicates, simulate_data
from allfolds.pipeline.planning.project import Project
from timing.clock import Clock
from timing.measurement import Measurement

STAGES = {"simulate": simulate_data, "score": score_replicates, "aggregate": aggregate_study}


def regressions(replicates: int) -> dict[str, Any]:
    terms = ["x2", "x3", "x4", "x5"]
    model = {"family": "linear_regression", "prior_sd": 10, "noise_sd": 1}
    fixed = {"coefficients": {"Intercept": 2, "x2": 0, "x3": 0, "x4": 4, "x5": 0}}
    return {
        "covariates": {name: {"distribution": "normal"} for name in terms},
        "covariate_correlation": 0.5,
        "hypotheses": [{"name": "m", "formula": "1", "subsets_of": terms, **model}],
        "truths": [{"name": "t", "formula": " + ".join(terms), "fixed": fixed, **model}],
        "sizes": [40],
        "replicates": replicates,
    }


def logistic(replicates: int) -> dict[str, Any]:
    model = {"family": "logistic_regression", "prior_sd": 2.5}
    return {
        "covariates": {name: {"distribution": "normal"} for name in "xz"},
        "hypotheses": [{"name": each, "formula": each, **model} for each in ("x", "x + z")],
        "truths": ["x", "x + z"],
        "sizes": [50, 200],
        "replicates": replicates,
    }


def seconds_of(study: dict[str, Any], clock: Clock) -> float:
    seconds = 0.0
    with tempfile.TemporaryDirectory() as folder:
        project = Project({"results_dir": folder, "studies": [{"name": "s", **study}]})
        for job in project.jobs.values():
            if stage := STAGES.get(job.rule.partition("_")[0]):
                seconds += clock.once(partial(stage.run, job, project.results)).seconds
    return seconds


def studies(case: str, clock: Clock) -> Iterator[Measurement]:
    """A study of two replicates comes first, and pays for the imports."""
    for make, replicates in ((regressions, 1000), (logistic, 25)):
        seconds_of(make(2), clock)
        yield Measurement(make.__name__, seconds_of(make(replicates), clock), d=replicates)

"""What a user waits for after an install. These jobs start with an empty cache."""

import io
import resource
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import redirect_stderr
from pathlib import Path

from common import ROOT

from timing.clock import ENOUGH_RUNS, Clock
from timing.measurement import Measurement
from timing.work.curves import decomposed
from timing.work.problems import PROBLEMS

LIBRARIES = (
    "formulaic, jinja2, matplotlib.figure, numba, numpy, pandas, pydantic, rich.console, "
    "ruamel.yaml, scipy.linalg, scipy.special, typer"
)
COMPARISON = """
data: stackloss.csv
outcome: stack_loss
hypotheses:
  - {name: a, family: linear_regression, formula: air_flow, prior_sd: 10, noise_sd: 3}
  - {name: b, family: linear_regression, formula: air_flow + water_temp, prior_sd: 10, noise_sd: 3}
"""


def first_call(case: str, clock: Clock) -> Iterator[Measurement]:
    """The compiling in Pima's whole curve."""
    with redirect_stderr(io.StringIO()) as messages:
        status = decomposed(PROBLEMS["pima"](), clock).status
    announced = "compil" in messages.getvalue().lower()
    yield Measurement("compilation", clock.compiling, status, announced=announced)


def child_seconds(arguments: list[str]) -> float:
    """The CPU time of Python with these arguments."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def command(case: str, clock: Clock) -> Iterator[Measurement]:
    shutil.copy(ROOT / "resources/stackloss.csv", ".")
    Path("small.yaml").write_text(COMPARISON)
    commands = {
        "imports": ["-c", f"import {LIBRARIES}"],
        "version": ["-m", "allfolds", "--version"],
        "compare": ["-m", "allfolds", "compare", "small.yaml"],
    }
    yield Measurement("first compare", child_seconds(commands["compare"]))
    for task, arguments in commands.items():
        yield Measurement(task, min(child_seconds(arguments) for _ in range(ENOUGH_RUNS)))

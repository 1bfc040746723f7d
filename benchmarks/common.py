"""What the benchmarks share. README.md says what each script is for."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

import allfolds as af
from allfolds.io.comparison_file import ComparisonFile

ROOT = Path(__file__).parents[1]
Result = TypeVar("Result")


def timed(work: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    """The least CPU time of some runs, and the last result."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        result = work()
        times.append(time.process_time() - started)
    return min(times), result


def peak_megabytes() -> float:
    """On Linux. getrusage would count the parent's memory too."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1000


def example(comparison: str, name: str) -> tuple[Any, pd.DataFrame]:
    """A hypothesis of one of the paper's comparisons, and its table with the outcome as y."""
    file = ComparisonFile.read(ROOT / "config" / "comparisons" / f"{comparison}.yaml")
    frame = file.data.frame.rename(columns={file.settings.outcome: "y"})
    return file.variants[0][1][name].hypothesis, frame


def regression_data(d: int, p: int, seed: int = 0) -> pd.DataFrame:
    """p − 1 standard normal predictors, and an outcome with unit noise."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(d, p - 1))
    frame = pd.DataFrame(x, columns=[f"x{i}" for i in range(1, p)])
    return frame.assign(y=x @ rng.normal(size=p - 1) / np.sqrt(max(1, p - 1)) + rng.normal(size=d))


def regression(p: int, more: str = "", **priors: Any) -> af.LinearRegression:
    formula = " + ".join(["1", *(f"x{i}" for i in range(1, p))]) + more
    return af.LinearRegression(formula, **(priors or {"prior_sd": 1, "noise_sd": 1}))


def level_evidence(y: Any) -> float:
    """A normal mean's log evidence, less its constant: a very cheap function for a user's."""
    return float(-0.5 * (np.log1p(len(y)) + y @ y - y.sum() ** 2 / (1 + len(y))))

"""One measured time, which is one row of speeds.csv."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

SAVED = Path(__file__).parents[1] / "speeds.csv"


class Measurement(NamedTuple):
    """The CPU time of one task, and what the task found. A field that does not apply is None."""

    task: str
    seconds: float | None
    #: "done", "refused" by the library, "failed", or "capped": stopped after `seconds`.
    status: str = "done"
    #: The number of data, or of whatever else the task counts.
    d: int | None = None
    #: The peak memory of the job's process so far.
    megabytes: float | None = None
    converged: bool | None = None
    log_evidence: float | None = None
    log_evidence_mcse: float | None = None
    elpd_loo: float | None = None
    #: The largest k · mcse of a curve's scores.
    curve_error: float | None = None
    #: Whether a first call told the user that it was compiling.
    announced: bool | None = None


COLUMNS = ["case", "runner", *Measurement._fields, "commit", "processor"]


def as_table(measurements: Iterable[Measurement]) -> pd.DataFrame:
    return pd.DataFrame(measurements, columns=Measurement._fields)


def read(path: Path = SAVED) -> pd.DataFrame:
    """The measurements in a file, with every column. An absent file has none."""
    types = {"d": "Int64", "converged": "boolean", "announced": "boolean", "commit": "str"}
    table = pd.read_csv(path, dtype=types) if path.exists() else pd.DataFrame()
    return table.reindex(columns=COLUMNS).astype(types)


def save(table: pd.DataFrame, path: Path = SAVED) -> None:
    digits = {"seconds": 4, "log_evidence_mcse": 2, "curve_error": 2}
    short = {
        name: table[name].map(f"{{:.{count}g}}".format, na_action="ignore")
        for name, count in digits.items()
    }
    decimals = {"megabytes": 0, "log_evidence": 4, "elpd_loo": 3}
    table.assign(**short).round(decimals).to_csv(path, index=False)

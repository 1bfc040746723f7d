"""costs.csv and pima.csv, which the paper draws."""

from pathlib import Path

import pandas as pd

from timing.cases import COSTS, PAPER_PIMA
from timing.times import Results

FOLDER = Path(__file__).parents[1]
#: The runner and the task behind each bar, in the paper's order.
BARS = {
    "LOO (NUTS, PSIS)": ("pymc", "LOO (NUTS, PSIS)"),
    "evidence (SMC)": ("pymc", "evidence (SMC)"),
    "evidence and LOO": ("allfolds", "evidence and LOO"),
    "whole curve": ("allfolds", "curve"),
}


def costs(results: Results) -> pd.DataFrame | None:
    engines = [results.rows(case).assign(engine=engine) for case, engine in COSTS.items()]
    if any(set(rows["status"]) != {"done"} for rows in engines):
        return None
    return pd.concat(engines)[["engine", "task", "d", "seconds"]]


def pima(results: Results) -> pd.DataFrame | None:
    rows = []
    for case, model in PAPER_PIMA.items():
        for bar, (runner, task) in BARS.items():
            if results.value("status", case, task, runner) != "done":
                return None
            rows.append((model, bar, results.value("seconds", case, task, runner)))
    return pd.DataFrame(rows, columns=["model", "task", "seconds"])


def written(table: pd.DataFrame) -> dict[Path, str]:
    """The text of each file. One that would lack a time is left out, and so stays as it is."""
    results = Results(table)
    files = {FOLDER / "costs.csv": costs(results), FOLDER / "pima.csv": pima(results)}
    return {
        path: rows.to_csv(index=False, float_format="%.3g")
        for path, rows in files.items()
        if rows is not None
    }

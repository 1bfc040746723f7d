"""A comparison's files, as the command and the workflow both write them."""

from pathlib import Path

import pandas as pd

from allfolds.io.spreadsheet import write_csv
from allfolds.io.store import STORE, Results, save
from allfolds.results.comparison import SCALES_COLUMNS

TABLES = "summary", "scales", "pointwise", "differences", "terms", "inclusion", "coefficients"
RESULT_FILES = *(f"{table}.csv" for table in TABLES), STORE
REPORT = "report.html"


def stacked(results: Results, table: str) -> pd.DataFrame:
    """One of a comparison's tables, with a column for each entry of its sweep."""
    frames: list[pd.DataFrame] = []
    for point, result in results:
        if table == "scales" and not result.has_curves:
            frame = pd.DataFrame(columns=SCALES_COLUMNS)
        else:
            frame = getattr(result, table).copy(deep=False)
        for name, value in point.items():
            frame[name] = value
        frames.append(frame)
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)


def write_tables(results: Results, folder: Path) -> None:
    for table in TABLES:
        write_csv(stacked(results, table), folder / f"{table}.csv")


def write_results(results: Results, folder: Path) -> None:
    write_tables(results, folder)
    save(results, folder / STORE)

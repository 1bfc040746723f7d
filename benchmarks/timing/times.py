"""Times and their ratios, as the tables show them.

A run that was stopped gives only a lower bound. So each quantity is a range, which is one point
if the run ended, and a target is met or missed only if the whole range is on one side of it.
"""

import math
from typing import Any, NamedTuple

import pandas as pd

NOT_MEASURED = "not measured"


def rounded(value: float) -> str:
    """Two significant digits, and every digit of a large number."""
    decimals = max(0, 1 - math.floor(math.log10(float(f"{value:.2g}")))) if value else 0
    return f"{value:,.{decimals}f}"


class Quantity(NamedTuple):
    """A positive number between `low` and `high`. If it is unknown, `status` says why."""

    low: float = 0
    high: float = math.inf
    unit: str = ""
    status: str = ""

    def __str__(self) -> str:
        if self.low == self.high:
            return f"{rounded(self.low)} {self.unit}"
        if self.low > 0:
            return f"over {rounded(self.low)} {self.unit}"
        if self.high < math.inf:
            return f"under {rounded(self.high)} {self.unit}"
        return self.status

    def plus(self, other: "Quantity") -> "Quantity":
        if self.status or other.status:
            return Quantity(status=self.status or other.status)
        return Quantity(self.low + other.low, self.high + other.high, self.unit)

    def over(self, other: "Quantity") -> "Quantity":
        high = self.high / other.low if other.low else math.inf
        return Quantity(self.low / other.high, high, "×")

    def at_most(self, target: float) -> bool | None:
        """None if the range does not decide it."""
        return True if self.high <= target else False if self.low >= target else None

    def at_least(self, target: float) -> bool | None:
        return True if self.low >= target else False if self.high <= target else None


class Results:
    """Looks up the rows of speeds.csv."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table

    def rows(self, case: str, runner: str = "allfolds") -> pd.DataFrame:
        return self.table[(self.table["case"] == case) & (self.table["runner"] == runner)]

    def value(
        self, column: str, case: str, task: str, runner: str = "allfolds", d: int | None = None
    ) -> Any:
        """None if there is no such row, or its cell is empty."""
        rows = self.rows(case, runner)
        rows = rows[rows["task"] == task]
        cells = (rows if d is None else rows[rows["d"] == d])[column].dropna()
        return cells.iloc[0] if len(cells) else None

    def denies(self, column: str, case: str, task: str, runner: str = "allfolds") -> bool:
        """Whether a cell is false, as opposed to true or empty."""
        return self.value(column, case, task, runner) not in (True, None)

    def time(
        self, case: str, task: str = "curve", runner: str = "allfolds", d: int | None = None
    ) -> Quantity:
        seconds = self.value("seconds", case, task, runner, d)
        status = self.value("status", case, task, runner, d)
        if status in ("done", "capped"):
            return Quantity(seconds, seconds if status == "done" else math.inf, "s")
        return Quantity(status=status or self.value("status", case, "job", runner) or NOT_MEASURED)

    def memory(self, case: str, task: str = "curve", d: int | None = None) -> Quantity:
        megabytes = self.value("megabytes", case, task, d=d)
        if megabytes is None:
            return Quantity()
        ended = self.value("status", case, task, d=d) == "done"
        return Quantity(megabytes, megabytes if ended else math.inf, "MB")

    def verdict(self, case: str, task: str, *conditions: bool | None) -> str:
        """Whether a target is met. A run that was refused or did not converge meets none."""
        if self.time(case, task).status in ("refused", "failed"):
            return "**no**"
        if self.denies("converged", case, task):
            return "**no**: not converged"
        if False in conditions:
            return "**no**"
        return "unknown" if None in conditions else "yes"

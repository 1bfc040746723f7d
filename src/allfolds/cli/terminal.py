"""A comparison, printed."""

import os
import sys
import unicodedata
from dataclasses import dataclass

import pandas as pd
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from allfolds.io.sweeps import Point, describe
from allfolds.results import readable, sentences
from allfolds.results.comparison import Comparison
from allfolds.results.units import Unit

SHOWN_ROWS = 8
#: The columns that give way to long names, since the differences say what matters.
TOTALS = ["log evidence", "elpd_loo"]


def literal(text: object, style: str = "") -> Text:
    """Text that the terminal shows and does not obey: no markup, and no control characters."""
    shown = (
        repr(letter)[1:-1] if unicodedata.category(letter) == "Cc" and letter != "\n" else letter
        for letter in str(text)
    )
    return Text("".join(shown), style)


class PatientConsole(Console):
    """If its reader goes away, as `head` does, the work goes on and its files are still written."""

    def on_broken_pipe(self) -> None:
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@dataclass
class Printer:
    """Prints the ranked table as soon as it is known, and the findings once the curves are."""

    unit: Unit
    console: Console
    #: The table of the point that is being worked on, if it has been printed.
    _shown: pd.DataFrame | None = None

    def ranked(self, point: Point, result: Comparison) -> None:
        result = result.in_unit(self.unit)
        title = "; ".join(filter(None, [describe(point), readable.heading(result)]))
        self.console.print(literal(title, "bold"))
        self._print_table(result)

    def finished(self, point: Point, result: Comparison) -> None:
        result = result.in_unit(self.unit)
        if self._shown is None:
            self.ranked(point, result)
        elif not self._shown.equals(readable.readable_summary(result).head(SHOWN_ROWS)):
            self.console.print("With the further sampling that the curves took, the table is:")
            self._print_table(result)
        self._shown = None
        for line in sentences.findings(result):
            self.console.print(literal(line), soft_wrap=True)
        self.console.print()
        for line in sentences.notes(result):
            self.console.print(literal(line, "dim"), soft_wrap=True)

    def _print_table(self, result: Comparison) -> None:
        summary = readable.readable_summary(result)
        self._shown = summary.head(SHOWN_ROWS)
        self.console.print(_table(self._shown, self.console.width), crop=False)
        if len(summary) > SHOWN_ROWS:
            self.console.print(f"… and {len(summary) - SHOWN_ROWS:,} more, in summary.csv.")
        self.console.print()


def _table(summary: pd.DataFrame, width: int) -> Table:
    """Numbers are never broken. Headings wrap over them, and names fold into the room left."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, 1))
    name, *numbers = map(str, summary.columns)
    widths = [max(map(cell_len, [*column.split(), *summary[column]])) for column in numbers]
    taken = sum(widths) + 2 * len(widths)
    longest = max(cell_len(literal(each).plain) for each in [name, *summary[name]])
    if longest + taken > width and len(summary) > 1 and TOTALS[0] in summary:
        return _table(summary.drop(columns=TOTALS), width)
    room = min(longest, max(width - taken, len(name)))
    table.width = room + taken
    table.add_column(name, width=room, overflow="fold")
    for column, cells in zip(numbers, widths, strict=True):
        table.add_column(column, justify="right", width=cells)
    for row in summary.itertuples(index=False):
        table.add_row(*map(literal, row))
    return table

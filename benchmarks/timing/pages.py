"""Fills the marked parts of the README and the docs.

A part lies between the lines `<!-- speeds: NAME -->` and `<!-- /speeds -->`. NAME is that of a
table in `tables`, or `machine`.
"""

import re
from pathlib import Path

import pandas as pd

from timing.tables import TABLES, Rows
from timing.times import Results

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "docs/performance.md"]
MARKED = re.compile(r"(<!-- speeds: (\w+) -->\n).*?(<!-- /speeds -->)", re.DOTALL)


def markdown(rows: Rows) -> str:
    heading, *body = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    rule = "|" + "---|" * (heading.count("|") - 1)
    return "\n".join([heading, rule, *body]).replace("|  ", "| ")


def machine(table: pd.DataFrame) -> str:
    processors = "; ".join(table["processor"].dropna().unique())
    commits = ", ".join(table.loc[table["runner"] == "allfolds", "commit"].dropna().unique())
    return f"These are CPU times on one core ({processors}), measured at commit {commits}."


def filled(text: str, table: pd.DataFrame) -> str:
    def part(match: re.Match[str]) -> str:
        opening, name, closing = match.groups()
        content = machine(table) if name == "machine" else markdown(TABLES[name](Results(table)))
        return f"{opening}\n{content}\n\n{closing}"

    return MARKED.sub(part, text)


def written(table: pd.DataFrame) -> dict[Path, str]:
    """The text that each page should have."""
    return {page: filled(page.read_text(), table) for page in PAGES}

"""`family: python`."""

from pathlib import Path

import pandas as pd
import pytest

MODEL = """\
import allfolds as af
fixed = af.Normal(0, 1)
def made(sd):
    return af.Normal(0, sd)
broken = af.SubsetEvidence(lambda rows: 1 / (len(rows) - 1))
needs_ratio = af.SubsetEvidence(lambda rows: rows["ratio"].sum())
"""


def compare(cli, entry, model=MODEL):
    Path("sub").mkdir()
    Path("sub/m.py").write_text(model)
    Path("sub/t.csv").write_text("y,ratio\n1,2\n2,#DIV/0!\n")
    Path("sub/c.yaml").write_text(
        f"{{data: t.csv, outcome: y, hypotheses: [{{name: h, family: python, {entry}}}]}}"
    )
    return cli("compare", "sub/c.yaml")


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("object: 'm.py:fixed'", -4.337877),
        ("object: 'm.py:made', sd: 2", -3.849171),
        ("object: 'm.py:fixed', transform: log", -2.771251),
    ],
)
def test_a_hypothesis_from_a_file(cli, entry, expected):
    assert compare(cli, entry).exit_code == 0
    assert pd.read_csv("c-results/summary.csv")["log_evidence"].item() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("entry", "model", "cause"),
    [
        ("object: m.py", MODEL, "file.py:name"),
        ("object: 'none.py:fixed'", MODEL, "none.py: no such file"),
        ("object: 'm.py:fixd'", MODEL, "did you mean 'fixed'"),
        ("object: 'm.py:fixed', sd: 2", MODEL, "takes no key 'sd'"),
        ("object: 'm.py:made'", MODEL, "do not fit made(sd)"),
        ("object: 'm.py:made', sd: -1", MODEL, "m.py, line 4: sd: must be positive"),
        ("object: 'm.py:broken'", MODEL, "m.py, line 5: ZeroDivisionError"),
        ("object: 'm.py:needs_ratio'", MODEL, "row 2: '#DIV/0!'"),
        ("object: 'm.py:x'", "x = (", "m.py, line 1"),
        ("object: 'm.py:x'", "x = 3", "not a hypothesis"),
    ],
)
def test_mistakes_name_their_cause(cli, entry, model, cause):
    result = compare(cli, entry, model)
    assert result.exit_code == 1
    assert cause in result.stderr

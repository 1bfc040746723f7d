"""The times in the README, the docs and the paper's tables are those of benchmarks/speeds.csv."""

import sys
from io import StringIO

import pandas as pd
import pytest
from support import ROOT

sys.path.append(str(ROOT / "benchmarks"))
from timing import cases, measurement, pages, paper, tables
from timing.measurement import Measurement
from timing.times import Results
from timing.work.problems import PROBLEMS


def test_the_written_files_are_current():
    table = measurement.read()
    for path, text in (pages.written(table) | paper.written(table)).items():
        assert path.read_text() == text, "Run `python benchmarks/speeds.py --write`."


def test_every_table_is_on_a_page():
    marks = {match[2] for page in pages.PAGES for match in pages.MARKED.finditer(page.read_text())}
    assert marks == {*tables.TABLES, "machine"}


def test_every_curve_has_a_problem():
    assert {job.case for job in cases.jobs() if job.function.startswith("curves.")} == {*PROBLEMS}


def test_no_measurements_meet_no_target_and_leave_the_paper_alone(tmp_path):
    empty = measurement.read(tmp_path / "absent.csv")
    for table in tables.TABLES.values():
        assert "| yes |" not in pages.markdown(table(Results(empty)))
    assert not paper.written(empty)


@pytest.mark.parametrize(
    ("ours", "release", "speed_up", "met"),
    [
        (Measurement("curve", 2), Measurement("curve", 10), "5.0 ×", "yes"),
        (Measurement("curve", 4), Measurement("curve", 10), "2.5 ×", "**no**"),
        (Measurement("curve", 2), Measurement("curve", 60, "capped"), "over 30 ×", "yes"),
        (Measurement("curve", 30), Measurement("curve", 60, "capped"), "over 2.0 ×", "unknown"),
        (Measurement("curve", 600, "capped"), Measurement("curve", 6), "under 0.010 ×", "**no**"),
        (Measurement("curve", None, "refused"), Measurement("curve", 10), "", "**no**"),
        (Measurement("job", None, "failed"), Measurement("curve", 10), "", "**no**"),
        (Measurement("curve", 2), Measurement("curve", None, "refused"), "", "unknown"),
        (
            Measurement("curve", 2, converged=False),
            Measurement("curve", 10),
            "5.0 ×",
            "**no**: not converged",
        ),
    ],
)
def test_a_target_is_met_only_if_the_times_show_it(ours, release, speed_up, met):
    table = measurement.as_table([ours, release])
    results = Results(table.assign(case="wells", runner=["allfolds", "release"]))
    row = tables.against_release(results, "wells", target=4)
    assert str(row[2]) == speed_up
    assert row[-1] == met


def test_the_paper_gets_its_files_from_a_whole_run():
    rows = [(case, "allfolds", "curve") for case in cases.COSTS]
    rows += [(case, *bar) for case in cases.PAPER_PIMA for bar in paper.BARS.values()]
    table = pd.DataFrame(rows, columns=["case", "runner", "task"])
    files = paper.written(table.assign(seconds=1.0, status="done", d=10))
    assert len(files) == 2
    for path, text in files.items():
        written = pd.read_csv(StringIO(text))
        committed = pd.read_csv(path)
        assert list(written) == list(committed)
        assert list(written.iloc[:, 0].unique()) == list(committed.iloc[:, 0].unique())

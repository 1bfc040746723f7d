"""The forecast, the trials behind it, and a job's log. Real times are in benchmarks/forecast.py."""

from itertools import count

import pytest
from support.workflows import WIDTHS, Workflow, study

from allfolds.pipeline import progress
from allfolds.pipeline.commands import project_of
from allfolds.pipeline.planning import costs, timing
from allfolds.pipeline.planning.forecast import forecasts

LINE = {"name": "line", "family": "linear_regression", "formula": "x", "prior_sd": 1, "noise_sd": 1}


@pytest.fixture
def flow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Workflow(tmp_path)


def test_the_forecast_counts_the_jobs_and_the_disk_that_are_still_to_come(flow, cli):
    flow.configure(study(sizes=[50, 100], replicates=1000, sweep=[WIDTHS]), job_seconds=100)
    (before,) = forecasts(project_of(["mine.yaml"])).values()
    assert "studies/shift" in cli("forecast", "mine.yaml").output
    assert not (flow.folder / "results").exists()
    jobs = flow.run_here().total()
    size = sum(path.stat().st_size for path in flow.folder.glob("results/**/*") if path.is_file())
    (figures,) = forecasts(project_of(["mine.yaml"])).values()
    assert (before.jobs - 1, figures.jobs) == (jobs, 1)
    assert 0.5 < size / before.size < 2


def test_a_bad_config_has_no_forecast(flow, cli):
    flow.configure(study(criteria=["aicc"]))
    refused = cli("forecast", "mine.yaml")
    assert refused.exit_code == 1
    assert "did you mean 'aic'" in refused.output


def test_a_trial_sees_past_its_own_time_limit_and_past_the_first_replicate():
    """Every third replicate takes 100 s and the others 1 s, by a clock that the work advances."""
    now = [0.0]

    def prepare(replicates):
        def work(report):
            for done, replicate in enumerate(replicates):
                steps = 10_000 if replicate % 3 == 2 else 100
                for step in range(1, steps + 1):
                    now[0] += 0.01
                    report(done + step / steps)

        return work

    assert timing.seconds_each(prepare, 1000, lambda: now[0]) == pytest.approx(34, rel=0.1)
    assert now[0] < 4


def test_the_price_of_a_trial_sizes_the_jobs(flow, monkeypatch):
    monkeypatch.setattr(costs, "seconds_each", lambda *_: 2.0)
    covariates = {"x": {"distribution": "normal"}}
    stated = study(hypotheses=[LINE], truths=["line"], sizes=[9], replicates=100)
    flow.configure(stated | {"covariates": covariates}, job_seconds=21)
    (forecast,) = forecasts(project_of(["mine.yaml"])).values()
    assert forecast.jobs == 10 + 10 + 3
    assert 400 < forecast.seconds < 460


def test_a_few_replicates_have_a_trial_too(flow, monkeypatch):
    """A badly wrong hypothesis can take a hundred times its forecast."""
    monkeypatch.setattr(costs, "seconds_each", lambda *_: 100.0)
    stated = study(hypotheses=[LINE], truths=["line"], sizes=[9], replicates=3)
    flow.configure(stated | {"covariates": {"x": {"distribution": "normal"}}})
    (forecast,) = forecasts(project_of(["mine.yaml"])).values()
    assert 600 < forecast.seconds < 660


def test_a_long_span_reports_as_it_goes(monkeypatch, capsys):
    monkeypatch.setattr(progress.time, "monotonic", count(step=4).__next__)
    log = progress.Log(200, 7.0)
    log.begin("first", range(100))
    report = log.begin("second", range(300, 400))
    for done in (10, 20, 50.5):
        report(done)
    heading, _, second, later = capsys.readouterr().out.splitlines()
    assert "200 replicates, forecast to take 7.0 CPU s" in heading
    assert "50%  second, replicates 300 to 399" in second
    assert "75%  at replicate 350" in later

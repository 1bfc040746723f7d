"""The evidence and LOO alone."""

import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from support.problems import DISAGREE

import allfolds as af
from allfolds.engines import Plan
from allfolds.io.output import TABLES, stacked

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"x": RNG.normal(size=30), "g": np.arange(30) // 3})
FRAME["y"] = FRAME["x"] + RNG.normal(size=30)
FRAME["n"] = RNG.poisson(2, 30)
FRAME["b"] = (FRAME["y"] > 0).astype(int)
LINES = {f: af.LinearRegression(f"y ~ {f}", prior_sd=2, noise_sd=1) for f in ("1", "x")}


@pytest.fixture(scope="module")
def brief():
    return af.compare(LINES, FRAME, curve=False)


@pytest.fixture(scope="module")
def sampled():
    rivals = {f: af.LogisticRegression(f"b ~ {f}", prior_sd=1) for f in ("1", "x")}
    return af.compare(rivals, FRAME, curve=False)


@pytest.mark.parametrize("group", [None, "g"])
@pytest.mark.parametrize(
    ("hypothesis", "outcome"),
    [
        (af.Normal(0, 2), "y"),
        (af.NormalMean(1, 0, 3), "y"),
        (af.BetaBernoulli(1, 2), "b"),
        (af.GammaPoisson(1, 1), "n"),
        (
            af.LinearRegression(
                "x", relative_prior_sd=1, noise_variance_prior={"shape": 2, "scale": 1}
            ),
            "y",
        ),
        (af.MultivariateNormal(0, np.eye(30) + 0.5), "y"),
    ],
    ids=lambda each: getattr(each, "family", ""),
)
def test_exact_ends_are_those_of_the_curve(hypothesis, outcome, group):
    whole = af.decompose(hypothesis, FRAME, outcome, group, tolerance=0.1)
    ends = af.decompose(hypothesis, FRAME, outcome, group, curve=False)
    assert ends.exact
    assert (ends.log_evidence_mcse, ends.elpd_loo_mcse) == (0, 0)
    assert_allclose(ends.pointwise_loo, whole.pointwise_loo)
    for name in ("d", "log_evidence", "log_evidence_se", "elpd_loo", "elpd_loo_se"):
        assert getattr(ends, name) == pytest.approx(getattr(whole, name))


def test_a_users_evidence_is_called_about_once_for_each_datum():
    calls = []

    def log_evidence(y):
        calls.append(len(y))
        return stats.norm.logpdf(y).sum()

    y = FRAME["y"].to_numpy()
    ends = af.decompose(af.SubsetEvidence(log_evidence), y, curve=False)
    assert_allclose(ends.pointwise_loo, stats.norm.logpdf(y))
    assert len(calls) < 2 * len(y)


@pytest.mark.parametrize("hypothesis", [af.Bernoulli(0.5), af.BetaBernoulli(1, 1)])
def test_the_limits_on_a_curve_do_not_apply_and_many_data_are_quick(hypothesis):
    start = time.process_time()
    ends = af.decompose(hypothesis, np.arange(600_000) % 2, method="exact", curve=False)
    assert ends.loo == pytest.approx(np.log(0.5), abs=1e-5)
    assert time.process_time() - start < 20


def test_the_table_and_the_differences_are_those_of_the_whole_comparison(brief):
    whole = af.compare(LINES, FRAME, tolerance=0.1)
    same = whole.summary.columns.drop(["engine", "exact"])
    pd.testing.assert_frame_equal(brief.summary[same], whole.summary[same], atol=1e-6)
    assert_allclose(brief.pointwise["loo"], whole.pointwise["loo"])
    assert brief.pointwise["shapley"].isna().all()
    pair = brief.difference()
    assert pair.log_bayes_factor.value == pytest.approx(whole.difference().log_bayes_factor.value)
    assert pair.elpd_loo.value == pytest.approx(whole.difference().elpd_loo.value)
    assert pair.elpd_loo.se == whole.difference().elpd_loo_se
    assert list(brief.differences) == list(whole.differences)
    assert_allclose(*(r.differences[["k", "difference"]][-1:] for r in (brief, whole)))


def test_monte_carlo_errors_are_the_scatter_over_seeds():
    model = af.LogisticRegression("b ~ x", prior_sd=1)
    runs = [af.decompose(model, FRAME, seed=seed, curve=False) for seed in range(20)]
    for name in ("log_evidence", "elpd_loo"):
        scatter = np.std([getattr(run, name) for run in runs], ddof=1)
        stated = np.mean([getattr(run, f"{name}_mcse") for run in runs])
        assert 0.5 < scatter / stated < 1.8


@pytest.mark.parametrize(
    "ask",
    [
        lambda result: result.scales,
        lambda result: result.leaders,
        lambda result: result.plot(),
        lambda result: result.plot_curves(),
        lambda result: result.plot_leaders(),
        lambda result: result.plot_pointwise(),
        lambda result: result.curves["x"].scores,
        lambda result: result.curves["x"].se,
        lambda result: result.curves["x"].shapley,
        lambda result: result.curves["x"].k_fold(5),
        lambda result: result.curves["x"].plot(),
        lambda result: result.curves["x"].plot_terms(),
        lambda result: result.difference().lead_changes,
        lambda result: result.difference().law,
        lambda result: result.difference().elpd_loo_interval,
        lambda result: result.difference().log_bayes_factor_interval,
        lambda result: result.difference().evidence_given(3),
    ],
)
def test_what_needs_the_curve_is_refused(brief, ask):
    with pytest.raises(af.InputError, match="curve=False"):
        ask(brief)


def test_the_findings_claim_nothing_of_other_sizes_or_samples():
    findings = af.compare(*DISAGREE, curve=False).findings
    assert [line.split()[:4] for line in findings] == [
        ["The", "evidence", "prefers", "“zero”"],
        ["LOO", "prefers", "“vague”", "to"],
    ]
    assert not any("interval" in line or "sample" in line for line in findings)


@pytest.mark.parametrize("name", ["brief", "sampled"])
def test_it_is_stored_whole_in_any_unit(name, request, tmp_path):
    nats = request.getfixturevalue(name)
    result = nats.in_unit("bit")
    assert result.curves["x"].elpd_loo == pytest.approx(nats.curves["x"].elpd_loo / np.log(2))
    result.save(tmp_path / "result")
    again = af.load(tmp_path / "result")
    assert (repr(again), again._repr_html_()) == (repr(result), result._repr_html_())
    for table in TABLES:
        pd.testing.assert_frame_equal(*(stacked([({}, each)], table) for each in (again, result)))
    result.curves["x"].save(tmp_path / "one")
    assert repr(af.load(tmp_path / "one")) == repr(result.curves["x"])


def test_a_hypothesis_that_is_ruled_out_is_named():
    rivals = {"always": af.Bernoulli(1), "any": af.BetaBernoulli(1, 1), "fair": af.Bernoulli(0.5)}
    result = af.compare(rivals, [1, 0, 1], curve=False)
    assert result.curves["always"].ruled_out_by == [1]
    assert result.ranking("loo") == ["fair", "any", "always"]
    assert result.differences["difference"].iloc[0] == -np.inf
    assert "nan" not in repr(result).lower()


def test_ends_that_did_not_converge_say_so(monkeypatch):
    ends = Plan.ends
    monkeypatch.setattr(Plan, "ends", lambda *given: replace(ends(*given), converged=False))
    result = af.compare(LINES, FRAME, curve=False)
    assert not result.summary["converged"].any()
    assert any("budget" in note for note in result.notes)
    assert not any("standard error" in line for line in result.findings)


def test_curve_must_be_true_or_false():
    with pytest.raises(af.InputError, match="True or False"):
        af.decompose(af.Normal(0, 1), [1.0], curve="no")

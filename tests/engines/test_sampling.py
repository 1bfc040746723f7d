"""Sampled values against exact ones, in units of their own errors."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support.oracles import CASES, SIMPLE
from support.problems import PROBLEMS, regression

import allfolds as af
from allfolds.engines import Options, plan
from allfolds.engines.blocks import sampler as blocks
from allfolds.engines.blocks.linear import LinearScorer
from allfolds.engines.permutations import sampler as plain
from allfolds.engines.sampling.scales import Knots
from allfolds.engines.sampling.streams import errors_of, spread_residual
from allfolds.hypotheses import Data
from allfolds.numerics.threads import Workers, serial_blas
from allfolds.results.band import simultaneous_band

LINE = af.LinearRegression("x + z", prior_sd=1, noise_sd=1)


def table(d, seed=0):
    x, z, noise = np.random.default_rng(seed).normal(size=(3, d))
    return pd.DataFrame({"x": x, "z": z, "y": x - z / 2 + noise})


def assert_within_errors(sampled, exact, most=4.5):
    assert not sampled.exact
    assert (sampled.mcse[1:-1] > 0).all()
    assert (np.abs(sampled.scores - exact.scores) <= most * sampled.mcse + 1e-6).all()
    assert (np.abs(sampled.shapley - exact.shapley) <= most * sampled.shapley_mcse + 1e-9).all()
    assert abs(sampled.estimate.residual_z) < most
    assert list(sampled.mcse[[0, -1]]) == [0, 0]
    assert_allclose(sampled.pointwise_loo, exact.pointwise_loo, rtol=1e-9, atol=1e-6)
    assert_allclose(sampled.log_evidence, exact.log_evidence, rtol=1e-9)
    # The whole sum is made to equal the evidence. Half of it is not, and shows a bias that is
    # shared by many scales but too small to see in one.
    half, mcse = sampled.evidence_given(sampled.d // 2)
    assert abs(half - exact.evidence_given(exact.d // 2).value) <= most * mcse + 1e-6 * exact.d


@pytest.mark.parametrize("name", [n for n in CASES if n not in SIMPLE])
@pytest.mark.parametrize("group", [None, "site"])
def test_every_family(name, group):
    case = CASES[name]
    frame = case.simulated(14 if group else 9) if case.any_rows else case.frame
    sampled = af.decompose(case.hypothesis, frame, "y", group, "sampled", tolerance=0.03)
    assert_within_errors(sampled, af.decompose(case.hypothesis, frame, "y", group, "exact"))


@pytest.mark.parametrize("name", PROBLEMS)
def test_badly_scaled_problems(name):
    frame, *model, _ = PROBLEMS[name]
    sampled = af.decompose(regression(*model), frame, "y", method="sampled", tolerance=0.01)
    assert_within_errors(sampled, af.decompose(regression(*model), frame, "y", method="exact"))


@pytest.mark.parametrize("group", [None, "site"])
def test_many_coefficients_take_the_dense_student_engine(group):
    frame = pd.DataFrame(
        np.random.default_rng(0).normal(size=(40 if group else 25, 31))
    ).add_prefix("x")
    frame["site"] = np.arange(len(frame)) ** 2 % 23
    wide = af.LinearRegression(
        " + ".join(frame.columns[1:31]),
        relative_prior_sd=1,
        noise_variance_prior={"shape": 2, "scale": 1},
    )
    sampled = af.decompose(wide, frame, "x0", group, "sampled")
    assert sampled.estimate.engine == "dense"
    assert_within_errors(sampled, af.decompose(wide, frame, "x0", group, "exact"))


@pytest.mark.parametrize(
    ("hypothesis", "d"),
    [
        (af.LinearRegression("1", prior_sd=1, noise_sd=1), 3000),
        (af.MultivariateNormal(0, np.eye(150) + 1), 150),
    ],
)
def test_long_curves_against_the_closed_form(hypothesis, d):
    y = table(d)["y"]
    assert_within_errors(af.decompose(hypothesis, y), af.decompose(af.NormalMean(1, 0, 1), y), 5)


def test_a_bias_is_hidden_in_the_sum_but_shown_by_the_residual(monkeypatch):
    score = LinearScorer.score

    def biased(self, octave, orders, sums):
        score(self, octave, orders, sums)
        sums.by_scale[:] += 0.002 * self.d * (len(orders) // len(sums.by_scale))

    monkeypatch.setattr(LinearScorer, "score", biased)
    curve = af.decompose(LINE, table(200), "y")
    assert_allclose([curve.scores.sum(), curve.shapley.sum()], curve.log_evidence, rtol=1e-9)
    assert curve.estimate.residual_z > 4.5


def test_interpolation_is_far_finer_than_sampling():
    curve = af.decompose(af.BetaBernoulli(1, 1), np.arange(5000) < 40).scores
    knots = Knots(5000, 2)
    assert len(knots.scales) < 100
    assert np.abs(knots.interpolate(curve[knots.scales - 1]) - curve).max() < 2e-6


@pytest.mark.parametrize("d", [4, 5, 6, 7, 33, 64, 1000])
def test_octaves_cover_each_interior_knot_once(d):
    knots = Knots(d, 3)
    assert sorted(np.concatenate([octave.scales for octave in knots.octaves])) == list(
        knots.scales[1:-1]
    )
    assert all(octave.width + octave.scales[-1] - 1 <= d for octave in knots.octaves)


def hard_cases():
    frame, first = table(18), np.arange(18) == 0
    rare = af.LinearRegression("x + kind", prior_sd=3, noise_sd=1)
    wide = af.LinearRegression(
        "poly(x, 12, raw=True) + poly(z, 12, raw=True)", prior_sd=1, noise_sd=1
    )
    return {
        "outlier": (LINE, frame.assign(y=frame["y"] + 15 * first), None),
        "leverage": (LINE, frame.assign(x=frame["x"] + 20 * first), None),
        "rare category": (rare, frame.assign(kind=list("aa" + 16 * "b")), None),
        "p > d": (wide, frame.assign(x=np.tanh(frame["x"]), z=np.tanh(frame["z"])), None),
        "unequal groups": (
            LINE,
            table(60).assign(g=np.repeat(range(12), [1, 2, 3] * 3 + [5, 7, 30])),
            "g",
        ),
    }


@pytest.mark.parametrize("name", hard_cases())
def test_coverage(name):
    """A quick form of benchmarks/calibration.py. The bounds allow for its fewer seeds."""
    hypothesis, frame, group = hard_cases()[name]
    exact, covered, whole = af.decompose(hypothesis, frame, "y", group, "exact").scores, [], []
    binding = hypothesis.bind(Data.of(frame, "y", group))
    for seed in range(80):
        with serial_blas():
            options = Options(method="sampled", tolerance=0.02, seed=seed)
            curve = plan(binding, options).run(Workers()).scores
            lower, upper = simultaneous_band(curve)
        covered.append((np.abs(curve.value - exact) <= 1.96 * curve.mcse)[1:-1])
        whole.append(((lower <= exact) & (exact <= upper))[1:-1].all())
    assert 0.92 <= np.mean(covered) <= 0.98
    assert np.mean(whole) >= 0.875


@pytest.mark.parametrize("tolerance", [None, 0.0005])
def test_each_scale_meets_the_tolerance(tolerance):
    curve = af.decompose(LINE, table(300), "y", tolerance=tolerance)
    allowed = (tolerance or 0.002) * np.maximum(1, np.abs(curve.scores - curve.loo))
    assert curve.converged
    assert 0.5 < (curve.mcse / allowed).max() <= 1


def test_a_spent_budget_is_reported(monkeypatch):
    monkeypatch.setattr(blocks, "OCTAVE_BUDGET", 0.0)
    monkeypatch.setattr(plain, "BUDGET_CALLS", 0)
    for hypothesis in (LINE, af.SubsetEvidence(lambda rows: -(rows["y"].sum() ** 2))):
        curve = af.decompose(hypothesis, table(8), "y", method="sampled", tolerance=1e-5)
        assert not curve.converged
        assert "work budget" in curve.notes[0]


def test_a_sample_with_no_variation_is_not_called_exact():
    curve = af.decompose(af.BetaBernoulli(1, 1), np.ones(12), method="sampled")
    assert (curve.mcse[1:-1] > 0).all()


def test_the_seed_decides_the_result_and_the_cores_do_not():
    one, two, other = (
        af.decompose(LINE, table(400), "y", seed=seed, cores=cores)
        for seed, cores in ((1, 1), (1, 2), (2, 2))
    )
    assert (one.scores == two.scores).all()
    assert (one.shapley == two.shapley).all()
    assert (one.scores != other.scores)[1:-1].all()


def test_paired_differences_have_small_and_honest_errors():
    pair = {"a": LINE, "b": af.LinearRegression("x + z", prior_sd=1.2, noise_sd=1)}
    frame = table(20)
    exact = af.compare(pair, frame, "y", method="exact").difference()
    z = []
    for seed in range(30):
        result = af.compare(pair, frame, "y", method="sampled", tolerance=0.05, seed=seed)
        sampled = result.difference()
        assert (sampled.mcse <= 0.3 * result.curves["a"].mcse).all()
        for read in (
            lambda c: c.k_fold(3),
            lambda c: c.evidence_given(4),
            lambda c: c.leave_out(9),
        ):
            z.append((read(sampled).value - read(exact).value) / read(sampled).mcse)
    assert 0.75 < np.std(z) < 1.25
    assert abs(np.mean(z)) < 0.5


def test_a_lead_that_cannot_be_resolved_is_said_to_be_so():
    near = {"a": af.NormalMean(1, 0, 1), "b": af.MultivariateNormal(0, np.eye(40) + 1)}
    result = af.compare(near, table(40)["y"])
    assert "cannot be resolved" in result.findings[2]


def test_work_past_the_limits_is_refused_before_it_starts():
    with pytest.raises(af.InputError, match="limited to d = 500,000"):
        af.decompose(af.LinearRegression("1", prior_sd=1, noise_sd=1), np.zeros(600_000))
    process = af.GaussianProcess(["x"], [{"kind": "rbf", "amplitude": 1, "lengthscale": 1}], 1)
    with pytest.raises(af.InputError, match="limited to 5,000 rows"):
        af.decompose(process, table(6000), "y")


def test_ctrl_c_stops_the_command_and_writes_nothing(tmp_path):
    table(5000).to_csv(tmp_path / "t.csv", index=False)
    hypothesis = "{name: h, family: linear_regression, formula: x, prior_sd: 1, noise_sd: 1}"
    (tmp_path / "c.yaml").write_text(f"{{data: t.csv, outcome: y, hypotheses: [{hypothesis}]}}")
    # The process interrupts itself once sampling is well under way.
    program = """
import os, signal
from allfolds.cli.commands import app
from allfolds.numerics.compiled import NOTICE
from allfolds.numerics.threads import Workers
NOTICE.is_due = False
signal.signal(signal.SIGINT, signal.default_int_handler)
advance, calls = Workers.advance, iter(range(10**9))
def interrupting(self, work):
    if next(calls) == 20:
        os.kill(os.getpid(), signal.SIGINT)
    advance(self, work)
Workers.advance = interrupting
app(["compare", "c.yaml", "--tolerance", "1e-7", "--out", "out"])
"""
    run = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True
    )
    assert (run.returncode, run.stderr) == (130, "Interrupted. Nothing was written.\n")
    assert not (tmp_path / "out").exists()


def test_errors_stay_the_right_size_when_the_miss_is_spread_over_few_streams():
    runs = np.random.default_rng(0).normal(size=(6000, 10, 3))
    for streams in runs:
        spread_residual(streams, np.ones(3), 0.0)
    stated = np.mean([errors_of(streams) ** 2 for streams in runs])
    assert stated / np.mean(runs.mean(axis=1) ** 2) == pytest.approx(1, abs=0.06)

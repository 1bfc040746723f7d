"""How much work the engines do, what they say of it beforehand, and the errors of hard cases."""

import math
import re
import threading
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import allfolds as af
from allfolds.engines import Options, Plan, choice, plan
from allfolds.engines.blocks import sampler as blocks
from allfolds.engines.closed_form import Formula
from allfolds.engines.enumeration import Enumeration
from allfolds.engines.particles import run as particles
from allfolds.engines.permutations import sampler as permutations
from allfolds.engines.permutations.rare import UNSEEN_EVENTS, unseen_error
from allfolds.hypotheses import Data
from allfolds.numerics import threads
from allfolds.numerics.threads import Workers, serial_blas
from allfolds.structures import Binding, ClosedForm, Independent, Margins, SetFunction

C, E, NOISE = np.random.default_rng(0).normal(size=(3, 40))
TABLE = pd.DataFrame({"c": C, "e": E, "y": 2 + 4 * C + 8 * E + NOISE})


class Counting(Workers):
    """Keeps the work done, and the work in all that each forecast expected."""

    def __init__(self, label="h"):
        super().__init__(1, label)
        self.work, self.reports, self.totals = 0.0, 0, []

    def forecast(self, remaining):
        self.totals.append(self.work + remaining)

    def advance(self, work):
        self.work += work
        self.reports += 1


def run(binding, label="h", method="sampled", **options):
    workers = Counting(label)
    with serial_blas():
        return plan(binding, Options(method=method, **options)).run(workers), workers


def line(formula, prior_sd=10):
    return af.LinearRegression(formula, noise_sd=1, prior_sd=prior_sd)


def bound(hypothesis, frame=TABLE):
    return hypothesis.bind(Data.of(frame, "y", None))


def process(noise_sd):
    kernel = {"kind": "rbf", "amplitude": 10, "lengthscale": 3}
    return bound(af.GaussianProcess(["c"], [kernel], noise_sd))


def counts(y):
    return bound(af.GammaPoisson(1, 0.01), pd.DataFrame({"y": y}))


def level(y):
    """A normal mean with the prior N(0, 1), as a user's function."""

    def evidence(rows):
        own = y[rows]
        return -0.5 * (math.log1p(len(own)) + own @ own - own.sum() ** 2 / (1 + len(own)))

    return Binding(SetFunction(len(y), evidence), np.zeros(len(y)))


def rivals():
    rng = np.random.default_rng(1)
    return {
        "a missing term": (bound(line("c + e")), bound(line("c"))),
        "a prior in conflict": (
            bound(line("c + e", 100)),
            bound(line("c + e", 100), TABLE.assign(y=TABLE["y"] + 1e4)),
        ),
        "a process with too little noise": (process(8), process(0.1)),
        "overdispersed counts": (counts(rng.poisson(100, 60)), counts(rng.geometric(1e-5, 60))),
        "a function, with too little noise": (level(NOISE[:12]), level(30 * NOISE[:12])),
        "a function, in conflict": (level(NOISE[:12]), level(NOISE[:12] + 100)),
    }


@pytest.mark.parametrize("name", rivals())
def test_a_wrong_hypothesis_costs_about_as_much_as_a_right_one(name, monkeypatch):
    # The ratio of the work does not depend on the default, and a looser one is quicker.
    monkeypatch.setattr(permutations, "TOLERANCE", 0.01)
    (_, right), (estimate, wrong) = map(run, rivals()[name])
    assert estimate.converged
    assert wrong.reports > 0
    assert wrong.work < 5 * right.work


def shortfall(curve, tolerance):
    return (curve.mcse / np.maximum(1, np.abs(curve.value - curve.value[-1]))).max() / tolerance


@pytest.mark.parametrize("binding", [bound(line("c")), level(3 * NOISE[:12])])
def test_a_stated_tolerance_holds_however_bad_the_fit(binding):
    estimate, _ = run(binding, tolerance=0.05)
    assert estimate.converged
    assert 0.5 < shortfall(estimate.scores, 0.05) <= 1


def rare_level():
    y = np.append([10, -10], np.random.default_rng(0).normal(size=998))
    return pd.DataFrame({"g": ["rare"] * 2 + ["a", "b"] * 499, "y": y})


def test_a_rare_level_brings_no_note_about_the_budget():
    assert af.decompose(line("0 + C(g)"), rare_level(), "y").notes == []


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_stated_tolerance_holds_between_knots(seed):
    """Near k = d, the spline is noisier than its knots."""
    curve = af.decompose(line("0 + C(g)"), rare_level(), "y", tolerance=0.004, seed=seed)
    assert curve.notes == []
    assert 0.5 < shortfall(curve.measured, 0.004) <= 1


@pytest.mark.parametrize(("d", "y", "prior_sd"), [(100, 1e3, 1), (300, 1e4, 0.1), (1000, 50, 1)])
def test_the_mcse_includes_the_spline(d, y, prior_sd):
    """With a constant outcome all subsets are alike, so the spline makes the only error."""
    sampled = af.decompose(line("1", prior_sd), np.full(d, y), method="sampled")
    exact = af.decompose(af.NormalMean(1, 0, prior_sd), np.full(d, y))
    rounding = 1e-12 * np.abs(exact.scores).max()
    assert (np.abs(sampled.scores - exact.scores) <= 3 * sampled.mcse + rounding).all()
    assert (np.abs(sampled.shapley - exact.shapley) <= 3 * sampled.shapley_mcse + rounding).all()


def test_knots_are_added_where_the_spline_would_miss_the_tolerance(monkeypatch):
    binding = bound(line("1", 1), pd.DataFrame({"y": np.full(300, 1e3)}))
    estimate, _ = run(binding, tolerance=1e-5)
    assert estimate.converged
    assert shortfall(estimate.scores, 1e-5) <= 1
    monkeypatch.setattr(blocks, "REFINEMENTS", 0)
    estimate, _ = run(binding, tolerance=1e-5)
    assert not estimate.converged
    assert shortfall(estimate.scores, 1e-5) > 1


def test_the_mcse_includes_pairs_that_no_order_met():
    """At k = 149, one of the three successes is scored without another once in 3,700 orders."""

    def evidence(y):
        heads, n = np.count_nonzero(y), len(y)
        return math.lgamma(heads + 0.5) + math.lgamma(n - heads + 0.5) - math.lgamma(n + 1)

    y = np.arange(150) < 3
    coin = SetFunction(150, lambda rows: evidence(y[rows]) - math.log(math.pi))
    sampled = run(Binding(coin, np.zeros(150)), tolerance=0.02)[0].scores
    misses = (sampled.value - af.decompose(af.BetaBernoulli(0.5, 0.5), y).scores)[1:-1]
    z = misses / sampled.mcse[1:-1]
    assert np.abs(z).max() < 4
    assert 0.5 < np.sqrt(np.mean(z[-30:] ** 2)) < 1.4


@pytest.mark.parametrize("d", [40, 45])
@pytest.mark.parametrize("from_top", [False, True])
def test_a_scale_that_saw_nothing_borrows_its_error_from_further_in(d, from_top):
    n = np.minimum(np.arange(d), np.arange(d)[::-1])
    draws, errors = np.where(n, 100, np.inf), np.sqrt(n / (d - n) / 100)
    assert unseen_error(errors, draws, np.full(d, 50.0)).max() < 1e-8
    blind = d - 2 if from_top else 1
    true, errors[blind] = errors[blind], 0
    assert unseen_error(errors, draws, np.full(d, 50.0))[blind] == pytest.approx(true, rel=0.02)
    # Events can be no larger than those seen further in.
    small = unseen_error(errors, draws, 0.1 * (n == d // 4))[blind]
    assert small == pytest.approx(math.sqrt(UNSEEN_EVENTS) * 0.1 / 100)


def long_work():
    return {
        "enumeration": (bound(line("c + e"), TABLE[:24]), {"method": "exact"}),
        "enumeration of a function": (level(NOISE[:10]), {"method": "exact"}),
        "blocks": (bound(line("c + e")), {"tolerance": 0.001}),
        "blocks, with a rare level": (bound(line("0 + C(g)"), rare_level()), {}),
        "blocks, any covariance": (process(1), {}),
        "permutations": (level(NOISE[:24]), {"tolerance": 0.004}),
    }


@pytest.mark.parametrize("name", long_work())
def test_the_first_forecast_is_near_the_work_done_and_the_last_is_nearer(name):
    binding, options = long_work()[name]
    _, workers = run(binding, **options)
    assert 1 / 3 < workers.totals[0] / workers.work < 3
    assert workers.totals[-1] == pytest.approx(workers.work, rel=0.03)
    assert workers.reports >= 16


@pytest.mark.parametrize("name", long_work())
def test_work_is_reported_in_the_unit_of_the_effort(name):
    """A sampler's effort is that of its first sweeps, which suffice at so loose a tolerance."""
    binding, options = long_work()[name]
    options = {"method": options.get("method", "sampled"), "tolerance": 0.5}
    _, workers = run(binding, **options)
    assert 1 / 4 < workers.work / plan(binding, Options(**options)).cost.evaluations < 4


@pytest.mark.parametrize("factor", [1e-6, 1e6])
@pytest.mark.parametrize(
    "binding",
    [
        counts(np.arange(40) % 7),
        bound(line("c + e"), TABLE[:12]),
        bound(line("c + e")),
        process(1),
        level(NOISE[:8]),
        level(NOISE[:20]),
        bound(af.LogisticRegression("c", prior_sd=1), TABLE.assign(y=E > 0)[:6]),
    ],
    ids=["formula", "enumeration", "blocks", "dense", "function", "permutations", "particles"],
)
def test_the_price_of_an_evaluation_changes_the_forecast_and_no_result(
    binding, factor, monkeypatch
):
    def forecast_and_result():
        seconds = plan(binding, Options(tolerance=0.2)).cost.seconds
        return seconds, run(binding, method="auto", tolerance=0.2)[0]

    seconds, usual = forecast_and_result()
    monkeypatch.setattr(threads, "SECONDS_PER_EVALUATION", factor * threads.SECONDS_PER_EVALUATION)
    repriced_seconds, repriced = forecast_and_result()
    assert repriced_seconds / seconds == pytest.approx(factor)
    assert repriced.engine == usual.engine
    assert np.array_equal(repriced.scores.streams, usual.scores.streams)
    assert np.array_equal(repriced.shapley.streams, usual.shapley.streams)


@pytest.mark.parametrize(
    ("binding_of", "by_default", "at_most"),
    [
        (lambda d: bound(line("c + e"), TABLE[:d]), 26, 34),
        (lambda d: bound(af.MultivariateNormal(0, np.eye(d) + 1), TABLE[:d]), 26, 34),
        (lambda d: level(NOISE[:d]), 17, 21),
    ],
    ids=["regression", "any covariance", "function"],
)
def test_how_many_data_are_enumerated(binding_of, by_default, at_most):
    def is_enumerated(d, method):
        return isinstance(plan(binding_of(d), Options(method=method)).engine, Enumeration)

    assert is_enumerated(by_default, "auto")
    assert not is_enumerated(by_default + 1, "auto")
    assert is_enumerated(at_most, "exact")
    with pytest.raises(af.InputError, match=f"limited to d = {at_most}, and d = {at_most + 1};"):
        is_enumerated(at_most + 1, "exact")


@pytest.mark.parametrize(
    ("limit", "field", "cause"),
    [
        ("MAX_EVALUATIONS", "evaluations", "needs 2.0 times the limit"),
        ("MAX_MEGABYTES", "megabytes", "needs 0.3 GB"),
    ],
)
def test_a_refusal_names_the_limit_that_was_passed(limit, field, cause, monkeypatch):
    binding = bound(line("c + e"))
    monkeypatch.setattr(choice, limit, getattr(plan(binding, Options()).cost, field) / 2)
    with pytest.raises(af.InputError, match=f"d = 40 this hypothesis {cause}; use fewer data"):
        plan(binding, Options())


@pytest.mark.parametrize(
    ("module", "budget", "value", "binding"),
    [
        (blocks, "OCTAVE_BUDGET", 1e6, bound(line("c + e"))),
        (permutations, "BUDGET_CALLS", 40_000, level(NOISE)),
    ],
)
def test_a_forecast_stops_at_the_budget(module, budget, value, binding, monkeypatch):
    monkeypatch.setattr(module, budget, value)
    estimate, workers = run(binding, tolerance=1e-6)
    assert not estimate.converged
    assert 1 / 2 < workers.totals[0] / workers.work < 2
    assert workers.totals[-1] == pytest.approx(workers.work, rel=0.1)


@pytest.mark.parametrize("binding", [bound(line("c + e")), level(NOISE[:12])])
def test_watching_changes_no_number(binding):
    watched, unwatched = (run(binding, label, tolerance=0.01)[0] for label in ("h", None))
    assert (watched.scores.streams == unwatched.scores.streams).all()
    assert (watched.shapley.streams == unwatched.shapley.streams).all()


@pytest.fixture
def clock(monkeypatch):
    """A clock that the test moves, in place of the one that `Workers` reads."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(threads, "time", clock)
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)
    return clock


def spend(workers, clock, seconds):
    for _ in range(seconds):
        clock.now += 1
        workers.advance(5)


@pytest.mark.parametrize("terminal", [False, True])
def test_long_work_says_how_long_once_and_leaves_out_compiling(
    terminal, clock, capsys, monkeypatch
):
    if terminal:
        monkeypatch.setenv("FORCE_COLOR", "1")
        monkeypatch.setenv("TERM", "xterm")
    with Workers(1, "h") as workers:
        workers.forecast(5 * 62)
        clock.now += 20
        spend(workers, clock, 62)
    said = capsys.readouterr().err
    assert re.findall(r"h: about (.*?) to go", said) == ["60 s"]
    assert ("99%" in said) == terminal


def test_short_work_says_nothing_until_it_proves_long(clock, capsys):
    with Workers(1, "h") as workers:
        for remaining, said in ((8, []), (32, ["30 s"]), (40, []), (600, ["10 minutes"])):
            workers.forecast(5 * remaining)
            spend(workers, clock, 3)
            assert re.findall(r"about (.*?) to go", capsys.readouterr().err) == said


def test_a_slow_start_is_not_taken_for_the_pace(clock, capsys):
    with Workers(1, "h") as workers:
        workers.forecast(5 * 60)
        for _ in range(2):
            clock.now += 1
            workers.advance(1e-4)
        spend(workers, clock, 60)
    assert re.findall(r"about (.*?) to go", capsys.readouterr().err) == ["2 minutes"]


def test_a_slow_closed_form_says_how_long_and_offers_no_tolerance(clock, capsys):
    ticked = threading.Semaphore(0)

    class Ticking(Workers):
        def advance(self, work):
            super().advance(work)
            clock.now += 1
            ticked.release()

    def margins():
        assert all(ticked.acquire(timeout=30) for _ in range(3))
        return Margins.of(np.zeros((2, 2)))

    with Ticking(1, "h") as workers:
        Formula(Independent(2), ClosedForm(margins, 4.2e9)).run(workers)
    assert capsys.readouterr().err == "h: about 40 s to go.\n"


def test_particles_past_the_limit_are_refused_for_a_small_share_of_it(monkeypatch):
    binding = bound(af.LogisticRegression("c", prior_sd=1), TABLE.assign(y=E > 0)[:40])
    _, whole = run(binding, method="auto")
    monkeypatch.setattr(particles, "MAX_EVALUATIONS", whole.work / 20)
    workers = Counting()
    with pytest.raises(af.InputError, match="small subsets need more"):
        plan(binding, Options()).run(workers)
    assert workers.work < whole.work / 2


@pytest.mark.parametrize(
    ("late", "cause"),
    [
        (af.NormalMean({"distribution": "half_normal", "sd": 1}, 0, 1), "rounding would decide"),
        (af.LinearRegression("1", prior_sd=1, noise_sd=1e-25), "overflows"),
    ],
)
def test_no_hypothesis_is_refused_after_the_work_on_another(late, cause, monkeypatch):
    monkeypatch.setattr(Plan, "run", lambda *_: pytest.fail("the work has begun"))
    with pytest.raises(af.InputError, match=f"'late'.*{cause}"):
        af.compare({"early": af.Normal(0, 1), "late": late}, np.arange(60) % 3)

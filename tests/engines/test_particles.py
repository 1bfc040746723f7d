"""The particle engine, against quadrature and against the exact engines."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, log_expit, logsumexp, ndtr
from support import ROOT
from support.agreement import assert_agrees
from support.hard_cases import bounded_support
from support.oracles import PARTICLE_CASES, terms
from support.widths import WIDTH_CASES

import allfolds as af
from allfolds.engines import Options, held_out_scores, plan
from allfolds.engines.particles import sampler, tempering
from allfolds.engines.particles.run import ParticleRun
from allfolds.engines.particles.tuning import Tuning
from allfolds.engines.particles.whole import Whole
from allfolds.hypotheses import Data
from allfolds.numerics.threads import Workers

PIMA = pd.read_csv(ROOT / "resources/pima.csv")
Y = np.array([0.9, 1.3, 0.4, 1.0, -0.6, 2.2, 1.7, 0.1])


def level(prior_sd=2.0, **changed):
    functions = {
        "sample_prior": lambda rng, n: rng.normal(0, prior_sd, (n, 1)),
        "log_prior": lambda theta: -0.5 * (theta[:, 0] / prior_sd) ** 2,
        "log_likelihood": lambda theta, y: -0.5 * ((y - theta) ** 2 + np.log(2 * np.pi)),
    }
    return af.ParametricModel(**functions | changed)


@pytest.mark.parametrize("name", PARTICLE_CASES | WIDTH_CASES)
@pytest.mark.parametrize("group", [None, "site"])
def test_against_independent_predictives(name, group):
    case = (PARTICLE_CASES | WIDTH_CASES)[name]
    expected = terms(case.predictive, case.frame, group)
    curve = af.decompose(case.hypothesis, case.frame, "y", group)
    assert (np.abs(curve.scores - expected.mean(axis=0)) <= 4.5 * curve.mcse).all()
    assert (np.abs(curve.shapley - expected.mean(axis=1)) <= 4.5 * curve.shapley_mcse).all()
    assert (np.abs(curve.pointwise_loo - expected[:, -1]) <= 4.5 * curve.estimate.loo.mcse).all()
    # The engine takes its unit from the LOO scores without their constants, which can differ.
    unit = max(1, curve.pointwise_loo.std() - 0.8)
    assert (curve.mcse <= 0.02 * np.maximum(unit, np.abs(curve.scores - curve.loo))).all()


@pytest.mark.parametrize(
    ("y", "prior_sd"),
    [(Y[:1], 2), (Y[:2], 2), (np.resize(Y, 150), 2), (Y, 1e6), (Y + 6, 0.5), (np.append(Y, 9), 2)],
    ids=["one datum", "two data", "many data", "vague prior", "prior in conflict", "outlier"],
)
def test_against_the_closed_form(y, prior_sd):
    curve = af.decompose(level(prior_sd), y, tolerance=0.1)
    # A datum's share is skewed, so the largest of 150 misses has a long tail.
    assert_agrees(curve, af.decompose(af.NormalMean(1, 0, prior_sd), y), 6 if len(y) > 100 else 4.5)


def test_a_likelihood_that_rules_out_part_of_the_prior():
    model, y, truth = bounded_support()
    assert_agrees(af.decompose(model, y, tolerance=0.05), truth())


def test_errors_have_the_right_size():
    exact, z = af.decompose(af.NormalMean(1, 0, 2), Y[:5]), []
    for seed in range(16):
        curve = af.decompose(level(), Y[:5], tolerance=0.1, seed=seed)
        evidence = (curve.log_evidence - exact.log_evidence) / curve.log_evidence_mcse
        z.append([*(curve.scores - exact.scores) / curve.mcse, evidence])
    assert 0.75 < np.std(z) < 1.3
    assert np.abs(np.mean(z, axis=0)).max() < 0.85


def test_the_result_does_not_depend_on_the_cores():
    case = PARTICLE_CASES["logistic"]
    one, two = (af.decompose(case.hypothesis, case.frame, "y", cores=n).scores for n in (1, 2))
    assert (one == two).all()


FAR = 100 + np.linspace(-1, 1, 16)
HEAVY = {"log_likelihood": lambda theta, y: np.log(3 / 8) - 2.5 * np.log1p((y - theta) ** 2 / 4)}


def on_a_grid(log_likelihood, log_prior):
    """A hypothesis by quadrature, from its terms by row and node. Its data are row numbers."""
    log_prior = log_prior - logsumexp(log_prior)
    return af.SubsetEvidence(lambda rows: logsumexp(log_prior + log_likelihood[rows].sum(axis=0)))


@pytest.mark.parametrize(
    "hypothesis", [level(5, **HEAVY), af.StudentRegression("1", prior_sd=5, df=4, scale=1)]
)
def test_a_mode_that_only_many_data_support_is_found(hypothesis):
    curve = af.decompose(hypothesis, FAR, tolerance=0.05)
    assert curve.log_evidence == pytest.approx(-221.636, abs=0.02)
    assert curve.elpd_loo == pytest.approx(-20.51, abs=0.05)


def test_a_sharp_turn_between_knots_gets_knots_of_its_own():
    """With equal data, a subset's evidence depends only on its size."""
    nodes, k = np.linspace(-30, 110, 14_001), np.arange(41)[:, None]
    evidences = logsumexp(k * stats.t.logpdf(100 - nodes, 4) - nodes**2 / 50, axis=1)
    hypothesis = af.StudentRegression("1", prior_sd=5, df=4, scale=1)
    curve = af.decompose(hypothesis, np.full(40, 100.0), tolerance=0.05)
    assert (np.abs(curve.scores - np.diff(evidences)) <= 4.5 * curve.mcse).all()


def test_an_evidence_that_misses_half_its_mass_fails_the_check_of_the_sum(monkeypatch):
    right = Whole.log_evidence.fget
    monkeypatch.setattr(Whole, "log_evidence", property(lambda self: right(self) - np.log(2)))
    monkeypatch.setattr(Whole, "loo", lambda self, loo=Whole.loo: loo(self) + np.log(2))
    with pytest.raises(af.InputError, match="misses the evidence"):
        af.decompose(level(), Y[:4], tolerance=0.05)


def test_two_modes_both_count():
    squared = {"log_likelihood": lambda theta, y: stats.norm.logpdf(y - theta**2)}
    nodes, y = np.linspace(-6, 6, 2001), Y[:5] + 4
    exact = on_a_grid(stats.norm.logpdf(y[:, None] - nodes**2), -(nodes**2) / 8)
    assert_agrees(af.decompose(level(**squared), y, tolerance=0.05), af.decompose(exact, range(5)))


def test_too_many_modes_are_refused():
    waves = {"log_likelihood": lambda theta, y: stats.norm.logpdf(y, np.sin(40 * theta), 0.1)}
    with pytest.raises(af.InputError, match="modes that matter"):
        af.decompose(level(**waves), np.zeros(5))


def test_a_prior_in_gross_conflict():
    y = 12 + np.linspace(-1.5, 1.5, 8)
    exact = af.decompose(af.NormalMean(1, 0, 1), y)
    assert exact.log_evidence == pytest.approx(-76.307263)
    assert_agrees(af.decompose(level(1), y), exact)


def test_counts_that_fit_very_badly():
    exposure = [300, 500, 800, 1500, 3000, 9000, 14000]
    frame = pd.DataFrame({"y": [150, 40, 70, 95, 110, 75, 35], "e": exposure})
    hypothesis = af.PoissonRegression("x", prior_sd=5, offset="log(e)")
    curve = af.decompose(hypothesis, frame.assign(x=np.linspace(-1, 1, 7)), "y")
    assert curve.log_evidence == pytest.approx(-85.570, abs=0.01)
    assert curve.elpd_loo == pytest.approx(-95.22, abs=0.06)


@pytest.mark.parametrize("y", [[0, 0, 0, 0, 1, 1, 1, 1], [0, 0, 0, 1, 0, 1, 1, 1]])
def test_a_predictor_on_a_scale_far_from_the_priors(y):
    x = 1e4 * np.array([-1.2, -1.1, -1, -0.9, 0.9, 1, 1.1, 1.2])
    # Nodes that are even in asinh cover both the prior's scale and the likelihood's.
    steps = np.linspace(-15, 15, 3001)
    nodes = 5e-5 * np.sinh(steps)
    terms = log_expit(np.outer((2 * np.array(y) - 1) * x, nodes))
    exact = af.decompose(on_a_grid(terms, np.log(np.cosh(steps)) - nodes**2 / 200), range(8))
    frame = pd.DataFrame({"x": x, "y": y})
    curve = af.decompose(af.LogisticRegression("0 + x", prior_sd=10), frame, "y", tolerance=0.1)
    # Separated data are surprised only by draws too rare to be seen.
    assert (np.abs(curve.scores - exact.scores) <= 4.5 * curve.mcse + 1e-4).all()
    assert abs(curve.log_evidence - exact.log_evidence) <= 4.5 * curve.log_evidence_mcse


def test_a_vague_prior_on_the_log_of_a_scale():
    y = np.array([1.2, 2.4, 1.25, 1.3, 0, 1, 1.8, 0.8, 4.6, 1.4])
    model = af.ParametricModel(
        lambda rng, n: rng.normal(0, [1, 3], (n, 2)),
        lambda theta: -0.5 * (theta[:, 0] ** 2 + (theta[:, 1] / 3) ** 2),
        lambda theta, y: -(((y - theta[:, :1]) / np.exp(theta[:, 1:])) ** 2) / 2 - theta[:, 1:],
    )
    logs = np.linspace(-18, 18, 721)
    variance = np.exp(2 * logs)

    def log_evidence(y):
        n, total = len(y), variance + len(y)
        squares = n * y.var() / variance + n * y.mean() ** 2 / total
        given = -(squares + 2 * (n - 1) * logs + np.log(total)) / 2
        return logsumexp(given - logs**2 / 18) - logsumexp(-(logs**2) / 18)

    curve = af.decompose(model, y, tolerance=0.05)
    assert_agrees(curve, af.decompose(af.SubsetEvidence(log_evidence), y), 5)


def test_tempering_takes_over_from_a_proposal_that_never_settles(monkeypatch):
    moves, mix = [], tempering.Chains.mix
    monkeypatch.setattr(tempering.Chains, "mix", lambda *given: moves.append(mix(*given)))
    structure = level().bind(Data.of(Y[:3])).structure
    never = Tuning(nearly_normal=2, efficient=2, few_parameters=0)
    estimate = sampler.ParticleSampler(structure, Options(tolerance=0.2), never).run(Workers())
    exact = af.decompose(af.NormalMean(1, 0, 2), Y[:3])
    assert moves
    assert (np.abs(estimate.scores.value - exact.scores) <= 4.5 * estimate.scores.mcse).all()


def test_a_skewed_posteriors_evidence_is_not_biased_by_keeping_even_weights():
    x = np.array([-2, -1.2, -0.7, 0.3, 0.8, 2])
    data = Data.of(pd.DataFrame({"x": x, "y": x > 0}), "y")
    engine = plan(af.LogisticRegression("x", prior_sd=10).bind(data), Options()).engine
    a, b = (grid.ravel() for grid in np.meshgrid(*[np.linspace(-6, 6, 401)] * 2))
    terms = log_expit(10 * np.sign(x)[:, None] * (a + b * x[:, None]))
    exact = on_a_grid(terms, -(a**2 + b**2) / 2).log_evidence(np.arange(6))
    with np.errstate(all="ignore"):
        fitter = sampler.Attempt(engine, 1, Workers()).fitter
        found = fitter.log_evidence(np.tile(np.arange(6), (2000, 1)), 256)
    assert abs(found.mean() - exact) < 3.5 * stats.sem(found)


def test_a_students_scale_stops_at_a_hundredth_of_the_last_digit():
    frame = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6], "y": [2, 4, 6, 8, 10, 15]})
    scale = {"distribution": "half_normal", "sd": 5}
    model = (
        af.StudentRegression("x", prior_sd=5, df=1, scale=scale).bind(Data.of(frame, "y")).structure
    )
    theta = np.array([[[0.1, 0.2, np.log(sd)] for sd in (0.02, 0.01, 1e-30)]])
    above, at, below = model.log_likelihood(theta, np.arange(6)[None])[0]
    assert above != at == pytest.approx(below)


def test_by_default_the_error_is_even_as_the_figure_draws_it():
    curve = af.decompose(
        af.LogisticRegression("scale(glu) + scale(bmi)", prior_sd=10), PIMA[:150], "type"
    )
    assert 0.15 < (np.arange(1, 151) * curve.mcse).max() <= 0.3
    assert curve.log_evidence_mcse < 0.0025


def test_a_stated_tolerance_holds_between_knots_too():
    curve = af.decompose(level(20), np.resize(Y, 100) / 3, tolerance=0.003)
    assert curve.converged
    assert (curve.mcse <= 0.003 * np.maximum(1, np.abs(curve.scores - curve.loo))).all()


def test_rivals_score_the_same_subsets_so_that_their_errors_cancel(monkeypatch):
    sweeps, estimate = [], ParticleRun.estimate

    def recorded(run, *given):
        result = estimate(run, *given)
        sweeps.append(run.sweeps)
        return result

    monkeypatch.setattr(ParticleRun, "estimate", recorded)
    rivals = {str(sd): af.LogisticRegression("scale(glu)", prior_sd=sd) for sd in (3, 10)}
    af.compare(rivals, PIMA[:40], "type")
    narrow, wide, resumed = sweeps[:3]
    assert any(narrow[k] < wide[k] for k in narrow)
    assert all(resumed[k] >= min(wide[k], 4 * narrow[k]) for k in narrow)


def test_the_forecast_is_right_within_a_factor_of_three(monkeypatch):
    totals, forecast = [], Workers.forecast
    monkeypatch.setattr(
        Workers, "forecast", lambda self, work: (forecast(self, work), totals.append(self._total))
    )
    workers, data = Workers(), Data.of(PIMA[:100], "type")
    plan(af.LogisticRegression("scale(bmi)", prior_sd=10).bind(data), Options()).run(workers)
    assert 1 / 3 < totals[0] / workers._done < 3
    assert 0.8 < workers._done / totals[-1] < 1.1


def test_a_random_intercept_is_a_coefficient_for_each_level():
    frame = pd.DataFrame({"y": [0, 1, 0, 6, 9, 4], "site": list("aaabbb")})
    widths = {"Intercept": 1, "I(site == 'a')": 2, "I(site == 'b')": 2}
    rivals = {
        "random": af.PoissonRegression("1", prior_sd=1, random_intercept={"by": "site", "sd": 2}),
        "spelt out": af.PoissonRegression(" + ".join(list(widths)[1:]), prior_sd=widths),
    }
    difference = af.compare(rivals, frame, "y", tolerance=0.05).difference()
    assert (np.abs(difference.scores) < 4 * difference.mcse).all()


def test_scores_along_an_order():
    order, data = np.array([3, 0, 5]), Data.of(Y)
    found, exact = (
        plan(h.bind(data), Options()).along(order) for h in (level(), af.NormalMean(1, 0, 2))
    )
    assert_allclose(found, exact, atol=0.03)


def test_particles_that_cannot_find_the_data_refuse():
    needle = level(log_likelihood=lambda theta, y: np.where(np.abs(y - theta) < 1e-7, 0.0, -np.inf))
    with pytest.raises(af.InputError, match="particles degenerate"):
        af.decompose(needle, Y)


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ({"sample_prior": lambda rng, n: rng.normal(0, 2, n)}, r"shape \(37, p\)"),
        ({"sample_prior": lambda rng, n: rng.normal(0, 4, (n, 1))}, "different distributions"),
        ({"log_prior": lambda theta: np.zeros(len(theta))}, "different distributions"),
        ({"sample_prior": lambda rng, n: rng.integers(0, 3, (n, 1))}, "continuous"),
        ({"log_likelihood": lambda theta, y: -((y - theta) ** 2).T}, "must return shape"),
        ({"log_likelihood": lambda theta, y: np.log(y - theta)}, "returned nan for row"),
        ({"log_likelihood": lambda theta, y: -((y - y.mean() - theta) ** 2)}, "independent given"),
    ],
)
def test_mistakes_in_a_model_are_refused(changed, cause):
    with pytest.raises(af.InputError, match=cause):
        af.decompose(level(**changed), Y)


def test_exact_is_refused():
    with pytest.raises(af.InputError, match="no closed form"):
        af.decompose(level(), Y, method="exact")


@pytest.mark.parametrize("name", PARTICLE_CASES | WIDTH_CASES)
def test_fresh_data(name):
    case = (PARTICLE_CASES | WIDTH_CASES)[name]
    expected = [case.predictive(case.frame, np.arange(4), np.array([j])) for j in range(4, 7)]
    binding = case.hypothesis.bind(Data.of(case.frame, "y"))
    assert_allclose(held_out_scores(binding, 4, Options()), expected, atol=0.08)


@pytest.mark.parametrize(
    ("family", "link"), [(af.LogisticRegression, expit), (af.ProbitRegression, ndtr)]
)
def test_simulated_outcomes_follow_the_link(family, link):
    rows = pd.DataFrame({"x": np.ones(20_000)})
    y = family("0 + x", prior_sd=1).simulate(rows, fixed={"coefficients": {"x": 0.8}})
    assert y.mean() == pytest.approx(link(0.8), abs=0.01)

"""What every family must do. A new family needs only its case in oracles.py.

A new regression needs its model in regressions.py instead.
"""

import re
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special, stats
from support.oracles import ALPHA, CASES, PARTICLE_CASES, SIMPLE, covariates, terms
from support.regressions import MODELS
from support.studies import curves_at_once
from support.widths import WIDTH_CASES

import allfolds as af
from allfolds.engines import Options, held_out_scores, plan
from allfolds.engines.choice import ENGINES
from allfolds.hypotheses import FAMILIES, Data
from allfolds.hypotheses.regression import predictor as regression
from allfolds.numerics.threads import Workers

every_case = pytest.mark.parametrize("name", CASES)
movable = pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.any_rows])
ALL_CASES = CASES | PARTICLE_CASES | WIDTH_CASES
groupings = pytest.mark.parametrize("group", [None, "site"])
exactly = {"rtol": 0, "atol": 1e-9}


def test_every_family_has_a_case():
    assert set(FAMILIES) <= {case.hypothesis.family for case in (ALL_CASES | MODELS).values()}


@every_case
@groupings
def test_margins_agree_with_independent_predictives(name, group):
    case = CASES[name]
    expected = terms(case.predictive, case.frame, group)
    curve = af.decompose(case.hypothesis, case.frame, outcome="y", group=group)
    assert curve.exact
    assert not curve.mcse.any()
    assert_allclose(curve.scores, expected.mean(axis=0), **exactly)
    assert_allclose(curve.shapley, expected.mean(axis=1), **exactly)
    assert_allclose(curve.pointwise_loo, expected[:, -1], **exactly)
    everything = case.predictive(case.frame, np.arange(0), np.arange(len(case.frame)))
    assert_allclose(curve.log_evidence, everything, **exactly)
    if curve.terms is not None:
        assert_allclose(curve.terms, expected, **exactly)


@movable
@given(seed=st.integers(0, 1000), rows=st.integers(4, 7), group=st.sampled_from([None, "site"]))
def test_reordering_the_rows_changes_no_score(name, seed, rows, group):
    case = CASES[name]
    frame = case.simulated(rows, seed)
    first = af.decompose(case.hypothesis, frame, "y", group)
    second = af.decompose(case.hypothesis, frame.sample(frac=1, random_state=seed), "y", group)
    assert_allclose(second.scores, first.scores, rtol=1e-9, atol=1e-9)
    places = second.labels.get_indexer(first.labels)
    assert_allclose(second.shapley[places], first.shapley, rtol=1e-9, atol=1e-9)


@movable
@given(seed=st.integers(0, 1000), rows=st.integers(4, 7))
def test_the_last_score_is_refitted_leave_one_out(name, seed, rows):
    case = CASES[name]
    frame, every = case.simulated(rows, seed), np.arange(rows)
    refitted = [case.predictive(frame, np.delete(every, j), every[j : j + 1]) for j in every]
    assert af.decompose(case.hypothesis, frame, "y").loo == pytest.approx(
        np.mean(refitted), abs=1e-8
    )


@pytest.mark.parametrize("name", SIMPLE)
@given(seed=st.integers(0, 1000), rows=st.integers(1, 200))
def test_a_simple_hypothesis_is_flat(name, seed, rows):
    case = CASES[name]
    frame = case.simulated(rows, seed)
    level = case.predictive(frame, np.arange(0), np.arange(rows)) / rows
    assert_allclose(af.decompose(case.hypothesis, frame, "y").scores, level, **exactly)


@given(st.lists(st.floats(-5, 5), min_size=1, max_size=9))
def test_enumeration_finds_independent_data_flat(y):
    curve = af.decompose(af.MultivariateNormal(0, np.eye(len(y))), y)
    assert_allclose(curve.scores, af.decompose(af.Normal(0, 1), y).loo, **exactly)


@every_case
@groupings
def test_fresh_data_are_scored_by_the_predictive(name, group):
    case = CASES[name]
    data = Data.of(case.frame, "y", group)
    train = np.flatnonzero(data.datum < 2)
    expected = [
        case.predictive(case.frame, train, np.flatnonzero(data.datum == j))
        for j in range(2, data.d)
    ]
    assert_allclose(held_out_scores(case.hypothesis.bind(data), 2, Options()), expected, **exactly)


@every_case
@groupings
def test_scores_along_an_order_are_the_predictives(name, group):
    case = CASES[name]
    data = Data.of(case.frame, "y", group)
    order = np.random.default_rng(0).permutation(data.d)[:-1]
    expected = [
        case.predictive(case.frame, data.rows_of(order[:i]), data.rows_of(order[i : i + 1]))
        for i in range(len(order))
    ]
    assert_allclose(plan(case.hypothesis.bind(data), Options()).along(order), expected, **exactly)


@pytest.mark.parametrize("dense", [False, True])
def test_a_mixture_over_variances_can_be_built_from_each_subsets_evidence(dense):
    y, sds = np.array([0.9, 1.3, -2.0, 0.4, 1.0]), (0.5, 2.0)
    held = (np.arange(32)[:, None] >> np.arange(5)) & 1 == 1
    evidences = []
    for sd in sds:
        hypothesis = (
            af.MultivariateNormal(0, sd**2 * np.eye(5) + 1)
            if dense
            else af.LinearRegression("1", prior_sd=1, noise_sd=sd)
        )
        work = plan(hypothesis.bind(Data.of(y)), Options())
        evidences.append(np.exp(work.engine.log_evidences() + held @ work.binding.constant))
    expected = [
        np.mean(
            [stats.multivariate_normal(cov=sd**2 * np.eye(s.sum()) + 1).pdf(y[s]) for sd in sds]
        )
        for s in held[1:]
    ]
    assert_allclose(np.mean(evidences, axis=0), [1, *expected])


@pytest.fixture
def _fixed_covariates(monkeypatch):
    """Evaluate each formula once. It is most of a regression's time, and ignores the outcome."""
    build, designs = regression.build_design, {}

    def remembered(text, data, *more):
        if (text, *more) not in designs:
            designs[text, *more] = build(text, data, *more)
        return designs[text, *more]

    monkeypatch.setattr(regression, "build_design", remembered)


@pytest.mark.usefixtures("_fixed_covariates")
# Random intercepts are drawn alike for any likelihood, and their oracle is slow.
@pytest.mark.parametrize(
    "name", [name for name in ALL_CASES if not re.match("(stu|poi).*_sites", name)]
)
def test_simulated_data_follow_the_evidence(name):
    """Let T move one outcome, or all, up a step or a factor, and r = P(T y) |T′| / P(y).

    If y is drawn from P, then √r has the same mean for T and for its inverse: the overlap of P and
    its image. And √r log r has opposite means, which fails if the draws are too sharp or too
    diffuse, as with a wrong link. Where the library has no exact P, the oracle gives it.
    """
    case, every = ALL_CASES[name], np.arange(7)
    hypothesis, rows = case.hypothesis, case.frame.drop(columns="y")

    @cache
    def log_evidence(*y):
        frame = rows.assign(y=np.array(y))
        try:
            binding = hypothesis.bind(Data.of(frame, "y"))
        except af.InputError:  # Outside the support.
            return -np.inf
        if name not in CASES:
            return case.predictive(frame, every[:0], every)
        return binding.structure.log_evidence(every) + binding.constant.sum()

    def gaps(y, places):
        logs = [
            (log_evidence(*up) + jacobian, log_evidence(*down) - jacobian)
            for up, down, jacobian in moves(y, places)
        ]
        roots = np.exp((np.array(logs) - log_evidence(*y)) / 2)
        return [*(roots[:, 0] - roots[:, 1]), special.xlogy(roots, roots).sum()]

    covariate_data = Data(rows)
    draws = [hypothesis.simulate(covariate_data, seed) for seed in range(150)]
    # Binary outcomes say little, but there are only 2⁷ evidences to find, so more draws are cheap.
    if binary := set(np.ravel(draws)) == {0, 1}:
        draws += [hypothesis.simulate(covariate_data, seed) for seed in range(150, 1500)]
    table = [gaps(y, every if binary else every[:1]) for y in draws]
    assert (np.abs(np.mean(table, axis=0)) <= 4 * stats.sem(table)).all()


def moves(y, places):
    """T y, T⁻¹ y and log |T′| for each move. Discrete outcomes move one at a time, at `places`."""
    steps = np.eye(len(y), dtype=int)[places]
    if y.dtype.kind == "f":
        return [(y + 0.3, y - 0.3, 0.0), (1.2 * y, y / 1.2, len(y) * np.log(1.2))]
    if y.dtype.kind == "i":
        return [(y + step, y - step, 0.0) for step in steps]
    names = np.array(["", *ALPHA, ""])
    codes = np.array([list(names).index(each) for each in y])
    return [(names[codes + step], names[codes - step], 0.0) for step in steps]


@pytest.mark.parametrize(
    "name", [*(name for name, case in ALL_CASES.items() if case.any_rows), *MODELS]
)
def test_fewer_rows_are_the_start_of_more(name):
    hypothesis = (ALL_CASES | MODELS)[name].hypothesis
    # A centring or a g prior depends on the rows that define it.
    few, more = (Data(covariates(rows), defining=5) for rows in (5, 20))
    first, second = hypothesis.simulate(few, 4), hypothesis.simulate(more, 4)[:5]
    if first.dtype.kind == "f":
        assert_allclose(first, second, rtol=1e-10)
    else:
        assert list(first) == list(second)


@pytest.mark.parametrize(
    "name", ["bernoulli", "beta_bernoulli", "poisson", "normal", "log_normal_mean"]
)
def test_replicates_at_once_equal_one_at_a_time(name):
    hypothesis = CASES[name].hypothesis
    outcomes = np.array([hypothesis.simulate(40, seed) for seed in range(6)])
    each = [af.decompose(hypothesis, y).scores for y in outcomes]
    assert_allclose(curves_at_once(hypothesis, outcomes), each, **exactly)


@pytest.mark.parametrize(
    "name",
    ["beta_bernoulli", "dirichlet_categorical", "gamma_poisson", "beta_geometric", "normal_mean"],
)
def test_closed_forms_equal_enumeration(name):
    case = CASES[name]
    frame = case.simulated(16)
    binding = case.hypothesis.bind(Data.of(frame, "y"))
    enumerated = (
        ENGINES[type(binding.structure)]
        .exact(binding.structure)
        .run(Workers())
        .plus(binding.constant)
    )
    curve = af.decompose(case.hypothesis, frame, "y")
    assert curve.estimate.engine == "closed form"
    assert_allclose(curve.scores, enumerated.scores.value, **exactly)
    assert_allclose(curve.shapley, enumerated.shapley.value, **exactly)

"""A prior in place of a number."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats
from support.workflows import Workflow, study

import allfolds as af
from allfolds.hypotheses.unknowns import Unconstrained
from allfolds.pipeline.config.models import Study
from allfolds.pipeline.planning.conditions import Conditions

#: Each prior's keys, and its log density up to a constant, as a textbook has it.
PRIORS = {
    "uniform": ({"low": 0.5, "high": 3}, lambda x: 0 * x),
    "log_uniform": ({"low": 0.01, "high": 50}, lambda x: -np.log(x)),
    "log_normal": (
        {"log_mean": 1, "log_sd": 0.5},
        lambda x: -2 * (np.log(x) - 1) ** 2 - np.log(x),
    ),
    "half_normal": ({"sd": 2}, lambda x: -(x**2) / 8),
    "half_cauchy": ({"scale": 2}, lambda x: -np.log1p(x**2 / 4)),
    "half_student_t": ({"df": 3, "scale": 2}, lambda x: -2 * np.log1p(x**2 / 12)),
    "exponential": ({"rate": 4}, lambda x: -4 * x),
    "gamma": ({"shape": 0.5, "rate": 3}, lambda x: -0.5 * np.log(x) - 3 * x),
    "inverse_gamma": ({"shape": 2, "scale": 3}, lambda x: -3 * np.log(x) - 3 / x),
}
GIVEN = {name: {"distribution": name, **keys} for name, (keys, _) in PRIORS.items()}
FROZEN = {"weibull": stats.weibull_min(1.5), "beta": stats.beta(2, 3), "pareto": stats.pareto(3)}
U = np.linspace(-60, 30, 18_001)


def counts(shape):
    return af.NegativeBinomialRegression("1", prior_sd=1, shape=shape)


def unconstrained(given):
    return Unconstrained.of(counts(given).unknowns()["shape"])


@pytest.mark.parametrize("name", GIVEN | FROZEN)
def test_the_density_is_normalised_and_the_draws_follow_it(name):
    prior = unconstrained((GIVEN | FROZEN)[name])
    below = integrate.cumulative_trapezoid(np.exp(prior.log_density(U)), U, initial=0)
    assert below[-1] == pytest.approx(1, abs=1e-6)
    draws = prior.sample(np.random.default_rng(0), 5000)
    assert stats.kstest(draws, lambda u: np.interp(u, U, below)).pvalue > 1e-3


@pytest.mark.parametrize("name", PRIORS)
def test_the_keys_mean_what_they_say(name):
    (keys, log_kernel), prior, u = PRIORS[name], unconstrained(GIVEN[name]), np.linspace(-3, 3, 13)
    slope = (prior.value(u + 1e-5) - prior.value(u - 1e-5)) / 2e-5
    assert np.ptp(prior.log_density(u) - np.log(slope) - log_kernel(prior.value(u))) < 1e-6
    assert (prior.low, prior.high) == pytest.approx((keys.get("low", 0), keys.get("high", np.inf)))


@pytest.mark.parametrize("name", GIVEN | FROZEN)
def test_far_proposals_have_a_usable_value_and_density(name):
    prior, u = unconstrained((GIVEN | FROZEN)[name]), np.array([-1e4, -700, -50, 50, 700, 1e4])
    with np.errstate(all="ignore"):
        assert (prior.log_density(u) < 0).all()
        assert np.isfinite(np.log(prior.value(u))).all()


def test_a_pole_at_an_end_of_the_support_does_not_make_the_density_infinite():
    for frozen in (stats.beta(0.5, 0.5), stats.gamma(0.5, loc=2)):
        assert (unconstrained(frozen).log_density(np.array([-50.0, 50.0])) < -10).all()


def test_a_frozen_distribution_does_as_well_as_the_mapping():
    both = counts(GIVEN["exponential"]), counts(stats.expon(scale=0.25))
    first, second = (af.decompose(each, [0, 3, 1], tolerance=0.2) for each in both)
    assert_allclose(first.scores, second.scores)
    assert_allclose(*(each.simulate(20) for each in both))


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"distribution": "normal", "mean": 9, "sd": 1}, "reaches down to -inf"),
        ({"distribution": "uniform", "low": -1, "high": 1}, "reaches down to -1"),
        (stats.norm(9), "reaches down to -inf"),
        (stats.gamma(2, loc=-0.5), "reaches down to -0.5"),
        (stats.gamma(-1), "invalid parameters"),
        (stats.gamma([1, 2]), "one number"),
        (stats.gamma, "frozen continuous"),
        (stats.poisson(3), "frozen continuous"),
        ({"distribution": "uniform", "low": 2, "high": 1}, "less than high"),
        ({"distribution": "log_uniform", "low": 0, "high": 1}, "improper"),
        ({"distribution": "halfnormal", "sd": 1}, "did you mean 'half_normal'"),
        ({"distribution": "gamma", "shape": 2}, "shape.rate: this key is required"),
        ({"distribution": "gamma", "shape": 0.001, "rate": 0.001}, "all but improper"),
        ({"distribution": "inverse_gamma", "shape": 0.001, "scale": 0.001}, "all but improper"),
        ({"rate": 1}, "key 'distribution' is required"),
    ],
)
def test_refusals(given, cause):
    with pytest.raises(af.InputError, match=cause):
        counts(given)


def count_study(shape):
    line = {"formula": "x", "prior_mean": {"Intercept": 2}, "prior_sd": 0.3}
    return study(
        hypotheses=[
            {"name": "plain", "family": "poisson_regression", **line},
            {"name": "spread", "family": "negative_binomial_regression", "shape": shape, **line},
        ],
        truths=["spread"],
        covariates={"x": {"distribution": "normal"}},
        sizes=[6],
        replicates=2,
        tolerance=0.3,
    )


@pytest.mark.parametrize("name", GIVEN)
def test_a_prior_survives_the_json_of_a_cell(name):
    (cell,) = Conditions(Study.parse(count_study(GIVEN[name])), seed=1).data.values()
    stored = type(cell).model_validate_json(cell.model_dump_json())
    assert stored.truth.build().shape == counts(GIVEN[name]).shape


def test_a_study_of_counts_finds_the_overdispersed_truth(tmp_path):
    workflow = Workflow(tmp_path).configure(
        count_study({"distribution": "uniform", "low": 0.2, "high": 0.4})
    )
    workflow.run(cores=1)
    rates = workflow.table("selection.csv").query("hypothesis == 'spread'")
    assert rates.set_index("criterion").loc[["evidence", "loo"], "rate"].tolist() == [1, 1]

"""Regressions with each likelihood and wrapper, as a study's truths and as its candidates."""

from itertools import combinations_with_replacement
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats
from support.oracles import covariates, log_total, prior_grid
from support.regressions import PLAIN, WITH_SITES, named
from support.studies import replicates_of

from allfolds.studies.criteria import Aic, Bic, Waic
from allfolds.studies.scenario import Layout, Seeds, simulate_with_parameters

#: The least p-value. There are about a hundred of them.
RARE = 1e-4


def simulated(model, rows, count, fixed=None):
    """The outcomes by replicate and row, and the recorded parameters."""
    seeds = Seeds(1, "test", "truth")
    layout = Layout(len(rows), rows)
    draws, recorded = simulate_with_parameters(
        model.hypothesis, fixed or {}, layout, seeds, range(count), ""
    )
    return draws["y"], named(recorded)


def as_arrays(frame):
    return SimpleNamespace(**{name: frame[name].to_numpy() for name in frame})


@np.errstate(divide="ignore")
def assert_follow_the_law(model, rows, outcomes, parameters):
    law = model.law(as_arrays(rows), **{name: each[:, None] for name, each in parameters.items()})
    uniforms = law.uniforms(outcomes, np.random.default_rng(0))
    # Errors of opposite signs at the two ends of a covariate would cancel in the whole.
    for some in rows["z"] < 0, rows["z"] > 0, rows["x"] < 2, rows["x"] > 2:
        assert stats.kstest(uniforms[:, some].ravel(), "uniform", method="asymp").pvalue > RARE


@pytest.mark.parametrize("name", PLAIN)
def test_parameters_follow_their_priors_and_outcomes_the_recorded_parameters(name):
    model = PLAIN[name]
    rows = covariates(60)
    outcomes, parameters = simulated(model, rows, 150)
    assert parameters.keys() == model.priors.keys()
    for key, (prior, _) in model.priors.items():
        assert stats.kstest(parameters[key], prior.cdf).pvalue > RARE
    assert_follow_the_law(model, rows, outcomes, parameters)


SLOPE = {"coefficients": {"z": -1.2}}
BY_LEVEL = {"coefficients": {"high": {"z": 2}, "middle": {"z": -1}}}


@pytest.mark.parametrize(
    ("name", "fixed", "expected"),
    [
        (
            "ordinal probit, unequal means",
            SLOPE | {"cutpoints": [-1, 0.5]},
            {"z": -1.2, "middle": -0.25, "gap": 1.5},
        ),
        (
            "student, censored, with a predictor for its scale",
            SLOPE | {"scale.coefficients": {"x": -0.4}},
            {"z": -1.2, "scale_x": -0.4},
        ),
        ("categorical", BY_LEVEL, {"middle_z": -1, "high_z": 2}),
        ("poisson hurdle", SLOPE | {"hurdle": 0.1}, {"z": -1.2, "hurdle": 0.1}),
        ("weibull, censored on the right", SLOPE | {"shape": 0.7}, {"z": -1.2, "shape": 0.7}),
    ],
)
def test_fixed_values_are_used_and_recorded(name, fixed, expected):
    rows = covariates(3000)
    outcomes, parameters = simulated(PLAIN[name], rows, 2, fixed)
    assert {key: list(each) for key, each in parameters.items()} == {
        key: [value] * 2 for key, value in expected.items()
    }
    assert_follow_the_law(PLAIN[name], rows, outcomes, parameters)


@pytest.mark.parametrize(
    ("name", "fixed", "atoms"),
    [
        ("ordinal sites", SLOPE | {"cutpoints": [-1, 0.5]}, ["low", "middle", "high"]),
        ("categorical sites", BY_LEVEL | {"random_intercept.sd": 1.3}, ["low", "middle", "high"]),
        ("censored sites", SLOPE | {"random_intercept.sd": 1.3}, [0.5, 2]),
        ("sites, with a predictor for extra zeros", SLOPE, [0, 1, 2]),
    ],
)
def test_two_rows_of_a_site_share_its_intercepts(name, fixed, atoms):
    model = WITH_SITES[name]
    sites = 10_000
    rows = pd.DataFrame({"z": 0.3, "x": 1.0, "site": np.arange(sites).repeat(2)})
    outcomes, parameters = simulated(model, rows, 1, fixed)
    for pair in combinations_with_replacement(atoms, 2):
        chance = np.exp(model.site_likelihood(rows[:2].assign(y=pair), parameters)((0, 1))).item()
        count = (outcomes.reshape(sites, 2) == pair).all(axis=1).sum()
        assert abs(count - sites * chance) < 4.5 * np.sqrt(sites * chance * (1 - chance))


@np.errstate(all="ignore")
def greatest_log_likelihood(model, rows):
    """Within the priors' supports."""
    priors = [prior for prior, _ in model.priors.values()]

    def loss(values):
        law = model.law(rows, **dict(zip(model.priors, values, strict=True)))
        return -law.log(rows.y).sum()

    with np.errstate(all="ignore"):
        bounds = [(prior.ppf(0) + 1e-9, prior.ppf(1) - 1e-9) for prior in priors]
    start = [prior.ppf(0.5) for prior in priors]
    return -optimize.minimize(loss, start, method="SLSQP", bounds=bounds, tol=1e-9).fun


@pytest.mark.parametrize("name", PLAIN)
def test_a_candidates_criteria_are_those_of_quadrature_and_an_optimiser(name):
    model = PLAIN[name]
    d = 24
    layout = Layout(d, covariates(d + 3), test_size=3)
    parts = ["maximum", "waic", "fresh"]
    replicates = replicates_of({name: model.hypothesis}, model.hypothesis, layout, 1, parts)
    frame = covariates(d + 3).assign(y=replicates.read_draws()["y"][0])

    maximum = greatest_log_likelihood(model, as_arrays(frame[:d]))
    count = len(model.priors)
    assert Aic().values(replicates).item() == pytest.approx(maximum - count, abs=1e-3)
    assert Bic().values(replicates).item() == pytest.approx(
        maximum - count * np.log(d) / 2, abs=1e-3
    )

    grid, log_prior = prior_grid(model.priors)
    with np.errstate(divide="ignore"):
        law = model.law(as_arrays(frame), **{key: each[..., None] for key, each in grid.items()})
        terms = np.maximum(law.log(frame["y"].to_numpy()), -1e4).reshape(-1, len(frame))
    joint = log_prior.ravel() + terms[:, :d].sum(axis=1)
    weights = special.softmax(joint)
    predictives = np.log(weights @ np.exp(terms))
    variances = weights @ (terms - weights @ terms) ** 2
    waic = np.sum(predictives[:d] - variances[:d])
    assert Waic().values(replicates).item() == pytest.approx(waic, abs=0.08)
    assert_allclose(replicates.part("fresh").ravel(), predictives[d:], atol=0.03)
    miss = replicates.log_evidence.item() - log_total(joint)
    assert abs(miss) <= 4.5 * replicates.part("log_evidence_mcse").item()

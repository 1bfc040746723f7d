"""`priors: jzs` and `priors: unit_information`, against BayesFactor and closed forms."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.ends import ends
from support.oracles import covariates, log_total, prior_grid, terms
from support.published import table
from support.widths import from_evidence

import allfolds as af
from allfolds.hypotheses import Data

TEETH = table("toothgrowth")
UNEQUAL = TEETH.drop(index=[*range(7), 30, 31, 32, *range(54, 60)])
#: R's sleep.
FIRST = np.array([0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0])
SECOND = np.array([1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4])
SLEEP = pd.DataFrame(
    {"y": [*FIRST, *SECOND], "drug": np.repeat(["a", "b"], 10), "id": np.tile(range(10), 2)}
)


def jzs(formula, **keys):
    return af.LinearRegression(formula, priors="jzs", **keys)


def log_bayes_factor(effect, null, frame):
    outcome = effect.named_outcome()
    return ends(effect, frame).log_evidence.value - ends(null, frame, outcome).log_evidence.value


FROM_VC = "C(supp, contr.treatment('VC'))"
#: lmBF and ttestBF of the R package BayesFactor 0.9.12, against the intercept alone.
BAYES_FACTORS = {
    "two samples": (jzs("len ~ supp"), TEETH, 0.1813),
    "two factors": (jzs("len ~ supp + C(dose)"), TEETH, 33.292),
    "their interaction": (jzs("len ~ supp * C(dose)"), TEETH, 34.291),
    "an interaction alone": (jzs("len ~ supp:C(dose)"), TEETH, -0.9690),
    "unequal groups": (jzs("weight ~ feed"), table("chickwts"), 16.4594),
    "unequal cells": (jzs("len ~ supp * C(dose)"), UNEQUAL, 20.247),
    "a factor and a covariate": (jzs("len ~ supp * dose"), UNEQUAL, 14.235),
    "a regression": (jzs("rating ~ complaints"), table("attitude"), np.log(417_938.6)),
    "a product": (jzs("rating ~ complaints * learning"), table("attitude"), 10.8675),
    "random subjects": (jzs("y ~ drug + (1 | id)"), SLEEP, 3.3958),
    "another scale": (jzs("len ~ supp", rscale=1), TEETH, -0.2510),
    "one-sided": (jzs("len ~ supp", prior_sign={"supp": "negative"}), TEETH, 0.8318),
    "another reference level": (
        jzs(f"len ~ {FROM_VC}", prior_sign={FROM_VC: "positive"}),
        TEETH,
        0.8318,
    ),
    "the other side": (jzs("len ~ supp", prior_sign={"supp[T.VC]": "positive"}), TEETH, -2.3009),
}


@pytest.mark.parametrize("name", BAYES_FACTORS)
def test_jzs_gives_the_default_bayes_factor(name):
    effect, frame, expected = BAYES_FACTORS[name]
    assert log_bayes_factor(effect, jzs("1"), frame) == pytest.approx(expected, abs=0.02)


def test_an_intercept_with_a_mean_is_the_one_sample_t_test():
    gains = pd.DataFrame({"y": SECOND - FIRST})
    found = log_bayes_factor(jzs("y ~ 1", prior_mean=0), jzs("0"), gains)
    assert found == pytest.approx(np.log(17.25888), abs=0.02)


def test_a_sign_is_about_the_tested_value():
    """The two sides' Bayes factors have the two-sided one as their mean."""
    gains = pd.DataFrame({"y": 100 + SECOND - FIRST})
    above, below = (
        log_bayes_factor(
            jzs("y ~ 1", prior_mean=100, prior_sign={"Intercept": sign}),
            jzs("0", offset=100),
            gains,
        )
        for sign in ("positive", "negative")
    )
    assert below < -2
    assert np.logaddexp(above, below) == pytest.approx(np.log(2 * 17.25888), abs=0.02)


def test_the_unit_of_the_weights_does_not_matter():
    found = log_bayes_factor(jzs("len ~ supp", weights=100), jzs("1", weights=100), TEETH)
    assert found == pytest.approx(0.1813, abs=0.02)


@pytest.mark.parametrize(("factor", "shift"), [(1e-12, 0), (3e9, 0), (1, 1e7)])
def test_the_bayes_factor_does_not_depend_on_the_unit_or_the_origin(factor, shift):
    frame = TEETH.assign(len=factor * TEETH["len"] + shift)
    assert log_bayes_factor(jzs("len ~ supp"), jzs("1"), frame) == pytest.approx(0.1813, abs=0.02)


def test_the_difference_of_the_curves_is_that_of_flat_priors_at_every_k():
    """With flat priors, a subset's Bayes factor given g is a function of its sums of squares."""
    frame = covariates(6).assign(y=[0.31, 1.92, -0.47, 2.85, 1.13, 0.68])
    grid, log_prior = prior_grid({"g": (stats.invgamma(0.5, scale=6 / 16), 0.1)})
    relative_variance = grid["g"] / np.sum((frame["x"] - frame["x"].mean()) ** 2)

    def of_subset(rows):
        if len(rows) == 1:
            return 0.0
        x, y = (frame[name].to_numpy()[rows] for name in "xy")
        x = x - x.mean()
        y = y - y.mean()
        inflation = 1 + relative_variance * (x @ x)
        unexplained = np.sum((y - x * (x @ y) / (x @ x)) ** 2)
        left = (unexplained + (y @ y - unexplained) / inflation) / (y @ y)
        return log_total(log_prior - np.log(inflation) / 2 - (len(rows) - 1) / 2 * np.log(left))

    expected = terms(from_evidence(lambda _: of_subset), frame).mean(axis=0)
    result = af.compare({"slope": jzs("y ~ x"), "level": jzs("1")}, frame)
    found = result.difference("slope", "level")
    assert (np.abs(found.scores - expected) <= 4.5 * found.mcse).all()
    assert found.mcse.max() < 0.02
    assert "arbitrary" in " ".join(result.curves["slope"].notes)


def test_unit_information_is_zellners_closed_form():
    attitude = table("attitude")
    x = np.column_stack([np.ones(30), attitude["complaints"], attitude["learning"]])
    unexplained = np.linalg.lstsq(x, attitude["rating"])[1][0] / (
        30 * attitude["rating"].var(ddof=0)
    )
    expected = 27 / 2 * np.log(31) - 29 / 2 * np.log1p(30 * unexplained)
    effect, null = (
        af.LinearRegression(formula, priors="unit_information")
        for formula in ("rating ~ complaints + learning", "1")
    )
    assert log_bayes_factor(effect, null, attitude) == pytest.approx(expected, abs=0.02)


def test_unit_information_for_counts_against_a_flat_intercept():
    """With a flat intercept, the slope's likelihood is that of a multinomial."""
    frame = covariates(8).assign(y=[3, 5, 2, 9, 4, 7, 1, 6])
    z = ((frame["x"] - frame["x"].mean()) / frame["x"].std(ddof=0)).to_numpy()
    grid, log_prior = prior_grid({"slope": (stats.norm(), 0.02)})
    eta = np.outer(grid["slope"], z)
    ratios = eta @ frame["y"] - frame["y"].sum() * np.log(np.exp(eta).mean(axis=1))
    effect = af.PoissonRegression("y ~ x", priors="unit_information", offset=30)
    null = af.PoissonRegression("1", priors="unit_information")
    expected = log_total(log_prior + ratios)
    assert log_bayes_factor(effect, null, frame) == pytest.approx(expected, abs=0.02)


def test_a_student_regressions_effects_are_in_units_of_its_scale():
    effect, null = (
        af.StudentRegression(formula, df=1e6, priors="unit_information")
        for formula in ("len ~ supp", "1")
    )
    frame = TEETH.assign(len=1000 * TEETH["len"])
    normal = (af.LinearRegression(f, priors="unit_information") for f in ("len ~ supp", "1"))
    expected = log_bayes_factor(*normal, frame)
    assert log_bayes_factor(effect, null, frame) == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("family", [name for name in af.__all__ if name.endswith("Regression")])
def test_unit_information_is_all_that_any_regression_needs(family):
    outcomes = [0, 1, 1, 0, 1, 0] if getattr(af, family).discrete else np.linspace(0.1, 0.9, 6) ** 2
    data = Data.of(covariates(6).assign(y=outcomes), "y")
    binding = getattr(af, family)("x + (1 | site)", priors="unit_information").bind(data)
    assert "g = 6 on x" in " ".join(binding.notes)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (jzs("supp"), af.LinearRegression("supp", prior_sd=30, noise_sd=5)),
        (jzs("1"), jzs("0")),
        (jzs("1"), jzs("1", noise_sd=5)),
        (jzs("1"), jzs("1", transform="log")),
        (jzs("1"), af.GammaRegression("1", priors="unit_information")),
    ],
)
def test_flat_priors_that_do_not_cancel_are_refused(first, second):
    with pytest.raises(af.InputError, match="arbitrary"):
        af.compare({"first": first, "second": second}, TEETH, "len")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: jzs("supp", prior_sd=1), "leave out prior_sd"),
        (lambda: jzs("0 + supp"), "needs an intercept"),
        (lambda: jzs("dose", prior_mean={"dose": 1}), "only the Intercept"),
        (lambda: jzs("supp", noise_sd="dose"), "one noise_sd"),
        (lambda: jzs("1 + (0 + dose | supp)"), r"random_sd for dose\|supp"),
        (lambda: jzs("C(dose)", prior_sign={"C(dose)": "positive"}), "two levels"),
        (lambda: jzs("dose + I(2 * dose)"), "jzs.*collinear"),
        (lambda: jzs("copy"), "too near 0"),
        (lambda: jzs("supp").simulate(TEETH), "cannot be drawn from"),
        (lambda: af.LinearRegression("1", prior_sd=1, noise_sd=1, rscale=1), "rscale goes with"),
        (lambda: af.PoissonRegression("1", priors="jzs"), "unit_information"),
        (lambda: af.LinearRegression("1", priors="default"), "priors.*jzs"),
    ],
)
def test_refusals(make, cause):
    with pytest.raises(af.InputError, match=cause):
        af.decompose(make(), TEETH.assign(copy=2 * TEETH["len"]), "len")

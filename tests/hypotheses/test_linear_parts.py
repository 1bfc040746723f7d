"""Linear regression whose coefficients are not all normal, or whose noise has a predictor."""

import numpy as np
import pytest
from scipy import stats
from support.ends import ends
from support.oracles import Case, by_quadrature, covariates, terms
from support.widths import GAMMA, OF_GAMMA, gaussian, outer, same

import allfolds as af

STANDARD = stats.norm(), 0.3


def normal(row, mean, sd):
    return stats.norm.logpdf(row.y, mean, sd)


def spread(frame, a, b):
    return (
        np.eye(len(frame)) * np.exp(2 * (a + b * frame["z"].to_numpy())) / frame["tries"].to_numpy()
    )


CASES = {
    "a predictor for the noise": Case(
        af.LinearRegression(
            "x + (1 | site)",
            prior_sd=1,
            random_sd=0.5,
            weights="tries",
            noise_sd={"formula": "z", "prior_mean": {"Intercept": 0.5}, "prior_sd": 0.7},
        ),
        gaussian(
            lambda f, a, b: 1 + outer(f["x"]) + 0.25 * same(f["site"]) + spread(f, a, b),
            a=(stats.norm(0.5, 0.7), 0.4),
            b=(stats.norm(0, 0.7), 0.4),
        ),
    ),
    "student": Case(
        af.LinearRegression(
            "z", prior_sd={"Intercept": 1, "z": 0.3}, prior_df={"z": 2}, noise_sd=1
        ),
        by_quadrature(
            lambda row, a, b: normal(row, a + b * row.z, 1),
            a=STANDARD,
            b=(stats.t(2, 0, 0.3), 0.05),
        ),
    ),
    "a sign about a mean": Case(
        af.LinearRegression(
            "z", prior_mean={"z": 0.5}, prior_sd=1, prior_sign={"z": "negative"}, noise_sd=GAMMA
        ),
        by_quadrature(
            lambda row, a, b, sd: normal(row, a + b * row.z, sd),
            a=(stats.norm(), 0.15),
            b=(stats.truncnorm(-np.inf, -0.5, 0.5, 1), 0.4),
            sd=OF_GAMMA,
        ),
    ),
    "a half-student in the conjugate form": Case(
        af.LinearRegression(
            "0 + z",
            relative_prior_sd=2,
            prior_df=3,
            prior_sign={"z": "positive"},
            noise_variance_prior={"shape": 3, "scale": 2},
        ),
        by_quadrature(
            lambda row, t, v: normal(row, 2 * np.abs(t) * np.sqrt(v) * row.z, np.sqrt(v)),
            t=(stats.t(3), 0.02),
            v=(stats.invgamma(3, scale=2), 0.3),
        ),
    ),
}


@pytest.mark.parametrize(
    ("name", "group"), [*((name, None) for name in CASES), ("a predictor for the noise", "site")]
)
def test_against_quadrature_at_every_k(name, group):
    case = CASES[name]
    expected = terms(case.predictive, case.frame, group)
    curve = af.decompose(case.hypothesis, case.frame, "y", group)
    assert (np.abs(curve.scores - expected.mean(axis=0)) <= 4.5 * curve.mcse).all()
    assert (np.abs(curve.pointwise_loo - expected[:, -1]) <= 4.5 * curve.estimate.loo.mcse).all()


@pytest.mark.parametrize("name", list(CASES)[1:])
def test_with_the_coefficients_left_to_particles(name):
    case = CASES[name]
    found = ends(case.hypothesis.uncollapsed(), case.frame).log_evidence
    expected = case.predictive(case.frame, np.arange(0), np.arange(7))
    assert abs(found.value - expected) < 4.5 * found.mcse


@pytest.mark.parametrize("name", ["x", "z"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_sign_under_g_cuts_the_posterior_and_the_prior(name, sign):
    """The evidence is multiplied by the posterior's mass on that side, over the prior's."""
    frame = covariates(9)
    frame = frame.assign(z=frame["z"] + frame["x"] / 2, y=np.cos(np.arange(9)) + frame["x"] / 3)
    keys = {"prior_mean": {name: 0.2}, "prior_sd": {"Intercept": 3}, "g": 4, "noise_sd": 0.8}
    x = (frame[["x", "z"]] - frame[["x", "z"]].mean()).to_numpy()
    place = "xz".index(name)
    prior = 4 * 0.64 * np.linalg.inv(x.T @ x)
    mean = 0.2 * np.eye(2)[place]
    posterior = np.linalg.inv(np.linalg.inv(prior) + x.T @ x / 0.64)
    centre = posterior @ (np.linalg.solve(prior, mean) + x.T @ frame["y"] / 0.64)
    ratio = stats.norm.logcdf(sign * centre[place] / posterior[place, place] ** 0.5)
    ratio -= stats.norm.logcdf(sign * 0.2 / prior[place, place] ** 0.5)
    both = af.decompose(af.LinearRegression("x + z", **keys), frame, "y").log_evidence
    side = {name: "positive" if sign > 0 else "negative"}
    found = ends(af.LinearRegression("x + z", **keys, prior_sign=side), frame).log_evidence
    assert abs(found.value - both - ratio) < 4.5 * found.mcse


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"g": 4, "prior_mean": 0, "prior_df": 3}, "prior_df goes with prior_sd"),
        ({"g": 4, "prior_mean": 0, "prior_sign": dict.fromkeys("xz", "positive")}, "only one"),
        ({"prior_sd": 1, "prior_sign": {"w": "positive"}}, "prior_sign: unknown coefficient"),
        ({"prior_sd": 1, "prior_sign": {"x": "up"}}, "prior_sign.x"),
        ({"prior_sd": 1, "noise_sd": {"formula": "x"}}, "noise_sd: give prior_sd"),
        ({"prior_sd": 1, "noise_sd": {"prior_sd": 1}}, "noise_sd.formula"),
        ({"prior_sd": 1, "noise_sd": {"formula": "(1|site)", "prior_sd": 1}}, "no random effects"),
        ({"prior_sd": 1, "noise_sd": {"formula": "y", "prior_sd": 1}}, "noise_sd.*the outcome"),
        ({"g": 4, "noise_sd": {"formula": "x", "prior_sd": 1}}, "one noise sd"),
    ],
)
def test_refusals(keys, cause):
    with pytest.raises(af.InputError, match=cause):
        af.decompose(
            af.LinearRegression("x + z", **{"noise_sd": 1} | keys), CASES["student"].frame, "y"
        )


def test_a_predictor_with_no_coefficient_is_a_known_noise():
    frame = CASES["student"].frame
    known = af.LinearRegression("y ~ x", prior_sd=1, noise_sd="error")
    predicted = af.LinearRegression(
        "x", prior_sd=1, noise_sd={"formula": 0, "offset": "log(error)"}
    )
    found = ends(predicted, frame).log_evidence
    assert abs(found.value - af.decompose(known, frame).log_evidence) < 4.5 * found.mcse


def test_a_noise_with_a_predictor_is_fixed_by_its_coefficients():
    hypothesis = af.LinearRegression("0", noise_sd={"formula": "1", "prior_sd": 1})
    drawn = hypothesis.simulate(4000, fixed={"noise_sd.coefficients": np.log(3)})
    assert drawn.std() == pytest.approx(3, rel=0.05)
    with pytest.raises(af.InputError, match=r"noise_sd\.coefficients"):
        hypothesis.simulate(5, fixed={"noise_sd": 3})

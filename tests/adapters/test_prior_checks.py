"""Priors that reach invalid parameters, and valid ones under which the data are impossible."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import allfolds as af

pytestmark = pytest.mark.interop

Y = np.array([0.9, 1.3, 0.4, 1.0])
GRADES = pd.DataFrame({"y": pd.Categorical(list("abcdbc"), ordered=True)})


def hypothesis_of(pm, build):
    with pm.Model() as model:
        build(pm)
    return af.from_pymc(model)


def assert_evidence(hypothesis, outcomes, exact):
    curve = af.decompose(hypothesis, outcomes, tolerance=0.2)
    assert curve.log_evidence_mcse < 0.04
    assert abs(curve.log_evidence - exact) <= 4.5 * curve.log_evidence_mcse


def own_exponential(pm, guarded):
    def logp(y, rate):
        density = pm.math.log(rate) - rate * y
        return pm.math.where(rate > 0, density, -np.inf) if guarded else density

    # So little of this prior is negative that the best-fitting draws show nothing of it.
    pm.CustomDist("y", pm.Normal("rate", 3, 1), logp=logp, observed=Y)


INVALID = {
    "one draw in 700": lambda pm: pm.Normal("y", 0, pm.Normal("sd", 3, 1), observed=Y),
    "in one row": lambda pm: pm.Normal("y", 0, 1 + [0, 0, 0, 1] * pm.Normal("b"), observed=Y),
    "in one component": lambda pm: pm.Mixture(
        "y", [0.5, 0.5], [pm.Normal.dist(), pm.Normal.dist(0, pm.Normal("sd"))], observed=Y
    ),
    "in a prior": lambda pm: pm.Normal("y", pm.Normal("m", 0, pm.Normal("sd", 3, 1)), observed=Y),
    "crossed bounds": lambda pm: pm.Uniform("y", 0, pm.Normal("top", 2, 1), observed=Y),
    "own logp that is NaN": lambda pm: own_exponential(pm, guarded=False),
    "own logp that is -inf": lambda pm: own_exponential(pm, guarded=True),
}


@pytest.mark.parametrize("name", INVALID)
def test_a_prior_on_invalid_parameters_is_refused(pm, name):
    with pytest.raises(af.InputError, match="prior is on invalid parameters"):
        hypothesis_of(pm, INVALID[name])


def test_a_share_too_small_to_move_the_evidence_is_accepted(pm):
    hypothesis = hypothesis_of(
        pm, lambda pm: pm.Normal("y", 0, pm.Normal("sd", 1, 0.25), observed=Y)
    )
    evidence = stats.norm(1, 0.25).expect(lambda sd: stats.norm.pdf(Y, 0, sd).prod(), lb=0)
    assert_evidence(hypothesis, Y, np.log(evidence))


def test_valid_parameters_under_which_the_data_are_impossible_lower_the_evidence(pm):
    hypothesis = hypothesis_of(
        pm, lambda pm: pm.Uniform("y", 0, pm.Exponential("top", 1), observed=Y)
    )
    evidence = stats.expon.expect(lambda top: top ** -len(Y), lb=Y.max())
    assert_evidence(hypothesis, Y, np.log(evidence))


def test_a_parameter_that_only_rounds_to_its_boundary_is_valid(pm):
    def build(pm):
        # Above a logit of 37, the second shape is exactly 0.
        mean = pm.math.sigmoid(pm.Normal("logit", 0, 20))
        pm.Beta("y", 5 * mean, 5 * (1 - mean), observed=Y / 2)

    def likelihood(logit):
        return stats.beta.pdf(Y / 2, 5 * special.expit(logit), 5 * special.expit(-logit)).prod()

    evidence = stats.norm(0, 20).expect(likelihood, lb=-10, ub=10)
    assert_evidence(hypothesis_of(pm, build), Y / 2, np.log(evidence))


def test_an_own_logp_may_have_a_narrow_support_that_moves_with_the_parameter(pm):
    def logp(y, centre):
        return pm.math.where(abs(y - centre) < 1, -np.log(2), -np.inf)

    hypothesis = hypothesis_of(
        pm, lambda pm: pm.CustomDist("y", pm.Normal("centre", 0, 5), logp=logp, observed=Y)
    )
    terms = hypothesis.terms(np.array([[[2.2]]]), np.arange(4)[None])
    assert np.exp(terms.ravel()) == pytest.approx([0, 0.5, 0, 0])


def test_bambis_inverse_link_needs_a_positive_predictor(bmb):
    def gamma(**priors):
        return bmb.Model("y ~ 1", pd.DataFrame({"y": Y}), "gamma", {"alpha": 3} | priors)

    with pytest.raises(af.InputError, match=r'invalid parameters.*link="log"'):
        af.from_bambi(gamma())
    positive = gamma(Intercept=bmb.Prior("HalfNormal", sigma=2.5))
    assert_evidence(af.from_bambi(positive), Y, -3.319)


def test_bambis_cumulative_family_needs_increasing_thresholds(pm, bmb):
    def cumulative(prior):
        return bmb.Model("y ~ 0", GRADES, "cumulative", {"threshold": prior})

    def increasing(name, dims):
        first = pm.Normal("first", -1, 1, shape=1)
        gaps = pm.LogNormal("gaps", 0, 0.5, shape=2)
        return pm.Deterministic(name, pm.math.concatenate([first, gaps]).cumsum(), dims=dims)

    with pytest.raises(af.InputError, match=r"invalid parameters.*thresholds must increase"):
        af.from_bambi(cumulative(bmb.Prior("Laplace", mu=0, b=1)))

    first, *log_gaps = np.random.default_rng(0).normal(size=(3, 1_000_000))
    thresholds = np.cumsum([first - 1, *np.exp(0.5 * np.array(log_gaps))], axis=0)
    chances = np.diff(special.expit(thresholds), axis=0, prepend=0, append=1)
    evidence = chances[GRADES["y"].cat.codes].prod(axis=0).mean()
    hypothesis = af.from_bambi(cumulative(bmb.Prior("Increasing", dist=increasing)))
    assert_evidence(hypothesis, GRADES["y"], np.log(evidence))

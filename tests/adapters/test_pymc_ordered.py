"""Normals under PyMC's ordered transform, whose prior lacks its normalising constant."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import allfolds as af
from allfolds.hypotheses import Data

pytestmark = pytest.mark.interop

GRADES = pd.DataFrame({"y": pd.Categorical(list("abcdbc"), ordered=True)})


def test_the_prior_is_normalised_and_a_later_prior_reads_its_draws(pm):
    with pm.Model() as model:
        cuts = pm.Normal("cuts", [0.5, -0.5], 2, transform=pm.distributions.transforms.ordered)
        location = pm.Normal("location", cuts[1], 0.1)
        pm.OrderedLogistic("y", location, cuts, observed=[0, 2, 1, 2])
    hypothesis = af.from_pymc(model)

    gap = stats.norm(-1, 2 * np.sqrt(2))
    exact = stats.norm.logpdf([0.3, 0.3 + np.exp(0.2)], [0.5, -0.5], 2).sum() + 0.2 - gap.logsf(0)
    exact += stats.norm.logpdf(1.4, 0.3 + np.exp(0.2), 0.1)
    assert hypothesis.log_prior(np.array([[0.3, 0.2, 1.4]])) == pytest.approx(exact)

    first, log_gap, drawn = hypothesis.sample_prior(np.random.default_rng(1), 2000).T
    assert stats.kstest(gap.sf(np.exp(log_gap)) / gap.sf(0), "uniform").pvalue > 1e-3
    assert stats.kstest((drawn - first - np.exp(log_gap)) / 0.1, "norm").pvalue > 1e-3

    hypothesis.bind(Data(pd.DataFrame({"y": ["low", "high", "fair", "high"]}), "y"))
    with pytest.raises(af.InputError, match="same order"):
        hypothesis.bind(Data(pd.DataFrame({"y": ["low", "high", "high", "fair"]}), "y"))


def test_plain_normal_thresholds_gain_log_3_factorial_on_the_pymc_route(bmb):
    priors = {"threshold": bmb.Prior("Normal", mu=0, sigma=1)}
    model = bmb.Model("y ~ 0", GRADES, "cumulative", priors, link="cloglog")
    curve = af.decompose(af.from_bambi(model), GRADES, "y", tolerance=0.2)

    thresholds = np.sort(np.random.default_rng(0).normal(size=(3, 400_000)), axis=0)
    chances = np.diff(-np.expm1(-np.exp(thresholds)), axis=0, prepend=0, append=1)
    exact = np.log(chances[GRADES["y"].cat.codes].prod(axis=0).mean())
    assert curve.log_evidence_mcse < 0.04
    assert abs(curve.log_evidence - exact) <= 4.5 * np.hypot(curve.log_evidence_mcse, 0.003)


UNKNOWN_CONSTANT = {
    "mu or sigma is unknown": lambda pm: {"mu": [0, 1], "sigma": pm.HalfNormal("sd")},
    "one positive sigma": lambda pm: {"mu": [0, 1], "sigma": [1, 2]},
    "out of order": lambda pm: {"mu": [20, 0]},
    "not a vector": lambda pm: {"mu": np.zeros((2, 2))},
}


@pytest.mark.parametrize("obstacle", UNKNOWN_CONSTANT)
def test_ordered_normals_whose_constant_is_not_found_are_refused(pm, obstacle):
    with pm.Model() as model:
        arguments = UNKNOWN_CONSTANT[obstacle](pm)
        means = pm.Normal("means", **arguments, transform=pm.distributions.transforms.ordered)
        pm.Normal("y", means.sum(), observed=[0.1, 0.4])
    with pytest.raises(af.InputError, match=obstacle):
        af.from_pymc(model)

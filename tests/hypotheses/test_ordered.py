"""The prior of an ordinal regression's cutpoints."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from allfolds.hypotheses.ordered import OrderedNormals


def chance_of_order(means, sd):
    """Given the middle one of three, the other two are independent."""
    if len(set(means)) == 1:
        return 1 / math.factorial(len(means))
    if len(means) == 2:
        return stats.norm.cdf(means[1] - means[0], scale=sd * np.sqrt(2))
    first, middle, last = (np.array(means) - means[1]) / sd
    z = np.linspace(-9, 9, 361)
    density = stats.norm.pdf(z - middle) * stats.norm.cdf(z - first) * stats.norm.sf(z - last)
    return density.sum() * (z[1] - z[0])


@pytest.mark.parametrize(
    ("means", "sd"),
    [
        ([0.4], 2),
        ([0.4] * 4, 2),
        ([0] * 49, 5),
        ([-0.5, 0.2], 0.8),
        ([-1, 0, 3], 1.5),
        ([-1, 0, 3], 1e6),
        ([-1, 0, 3], 1e-3),
        ([-1, 0, 1e-10], 1e-10),
        ([0, 30, 31], 1),
    ],
)
def test_the_density_is_normalised(means, sd):
    prior = OrderedNormals(np.array(means, float), sd)
    cutpoints = means + sd * np.linspace(-1, 1.5, len(means))
    log_gaps = np.log(np.diff(cutpoints))
    normals = stats.norm.logpdf(cutpoints, means, sd).sum()
    expected = normals + log_gaps.sum() - np.log(chance_of_order(means, sd))
    u = np.append(cutpoints[0], log_gaps)
    assert_allclose(prior.value(u), cutpoints, atol=1e-5 * sd)
    assert prior.log_density(u) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("means", "sd"), [([0.4] * 12, 2), ([-1, 0, 0.1, 3], 1.5), ([0, 30, 31], 1), ([-1, 2], 1e-9)]
)
def test_draws_are_normals_that_fell_in_order(means, sd):
    rng = np.random.default_rng(0)
    normals = rng.normal(means, sd, (50_000, len(means)))
    # With equal means every order is alike, so sorting does what rejecting would.
    if len(set(means)) == 1:
        normals.sort()
    expected = normals[(np.diff(normals) > 0).all(axis=1)]
    prior = OrderedNormals(np.array(means, float), sd)
    found = prior.value(prior.sample(rng, 10_000)).T
    for summary in np.asarray, np.diff:
        assert stats.ks_2samp(summary(found), summary(expected), method="asymp").pvalue.min() > 1e-4

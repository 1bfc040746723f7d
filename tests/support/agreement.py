"""Sampled results against exact ones, in units of their errors."""

import numpy as np
import pytest


def assert_agrees(curve, exact, most=4.5):
    assert curve.converged
    assert (curve.mcse > 0).all()
    assert (np.abs(curve.scores - exact.scores) <= most * curve.mcse).all()
    assert (np.abs(curve.shapley - exact.shapley) <= most * curve.shapley_mcse).all()
    # A datum that says nothing about θ has a score with no error but rounding.
    allowed = most * curve.estimate.loo.mcse + 1e-12
    assert (np.abs(curve.pointwise_loo - exact.pointwise_loo) <= allowed).all()
    assert abs(curve.log_evidence - exact.log_evidence) <= most * curve.log_evidence_mcse
    # The last step forces the whole sum to equal the evidence. So the checks that can fail are the
    # miss before that step, and the partial sums, which gather a bias too small to see at one k.
    assert abs(curve.estimate.residual_z) <= most
    partial = curve.measured.apply(lambda scores: scores.cumsum(axis=-1)[..., :-1])
    assert (np.abs(partial.value - exact.scores.cumsum()[:-1]) <= most * partial.mcse).all()
    assert curve.loo == pytest.approx(curve.pointwise_loo.mean())

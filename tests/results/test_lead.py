"""Where the lead changes, and the further work that a doubt about it gets."""

import re

import numpy as np
import pandas as pd
import pytest
from support import ROOT

import allfolds as af
from allfolds.api import effort
from allfolds.engines import Estimate, Measured

K = np.arange(1, 61)
KNOTS = dict.fromkeys([1, 2, 4, 8, 16, 32, 48], 2)


def comparison(**gaps):
    """Of made-up curves, each as its scores and their Monte Carlo error."""
    rng = np.random.default_rng(0)
    curves = {}
    for name, (scores, mcse) in gaps.items():
        noise = rng.normal(size=(64, 60)) * 8 * mcse
        curve = Measured(scores + 0.0 * K, noise - noise.mean(axis=0))
        by_datum = Measured(np.full(60, curve.value[-1]))
        estimate = Estimate(curve, by_datum, by_datum, Measured(curve.value.sum()), "particles")
        curves[name] = af.Curve(estimate, pd.RangeIndex(60))
    return af.Comparison(curves, np.full(len(curves), 1 / len(curves)))


def test_the_sentence_and_both_figures_mark_one_k():
    # It first pokes above zero at k = 6, and stays there from k = 14.
    gap = np.where(K == 6, 0.001, (K - 13.5) / 100)
    result = comparison(old=(0, 0), new=(gap, 0.03), poor=(-5, 0))
    pair = result.difference()
    assert pair.crossings == [14]
    assert pair.lead_changes[0].low < 6
    assert list(result.leaders) == ["old"] * 13 + ["new"] * 47
    assert re.search(r"k = 14\b", next(line for line in result.findings if "changes" in line))
    axes = result.plot().figure.axes
    marks = [line.get_xdata()[0] for ax in axes for line in ax.lines if line.get_linestyle() == ":"]
    assert len(marks) == 2
    assert all(13 < k < 14 for k in marks)
    assert axes[-1].get_legend().get_texts()[-1].get_text().split(",")[0].endswith(" 14")


def test_three_leaders_in_turn_whatever_their_order():
    result = comparison(late=((K - 30.5) / 10, 0), early=((10.5 - K) / 10, 0), middle=(0, 0))
    assert list(result.leaders) == ["early"] * 10 + ["middle"] * 20 + ["late"] * 30


def test_a_rival_catches_up_by_a_bounded_factor():
    done = {"few": {1: 1, 2: 2, 3: 1}, "many": {1: 3, 2: 50}}
    assert effort.to_match(done) == {"few": {1: 3, 2: 8, 3: 1}}


@pytest.mark.parametrize(
    ("gap", "mcse", "scales"),
    [
        ((K - 12.5) / 100, 0.01, [8, 16]),
        ((K - 12.5) / 100, 0.001, []),
        (np.where(K < 50, 1, 0), 0.01, [48]),
        (1, 0.01, []),
        (0, 1e-6, []),
    ],
    ids=["a wide range", "a narrow one", "a change may be hidden", "a clear lead", "a tie"],
)
def test_work_goes_only_to_the_scales_and_rivals_in_doubt(gap, mcse, scales):
    result = comparison(old=(0, 0), new=(gap, mcse), poor=(-5, 0.1))
    done = {"new": KNOTS, "poor": KNOTS}
    expected = {"new": KNOTS | dict.fromkeys(scales, 8)} if scales else {}
    assert effort.to_settle(result, done, done) == expected


def test_a_scale_that_has_had_many_sweeps_does_not_take_the_budget():
    done = {"new": KNOTS | {4: 80}}
    wanted = effort.to_settle(comparison(old=(0, 0), new=(0, 0.1)), done, done)
    assert wanted == {"new": dict.fromkeys(KNOTS, 8) | {4: 80}}


def test_a_doubt_that_never_clears_ends_with_the_budget():
    result = comparison(old=(0, 0), new=(0, 0.1))
    matched = done = {"new": KNOTS}
    for _ in range(5):
        done = done | effort.to_settle(result, done, matched)
    assert sum(done["new"].values()) == (1 + effort.BUDGET) * sum(KNOTS.values())


def test_tooth_growth_has_its_change_of_lead_placed():
    teeth = pd.read_csv(ROOT / "resources/toothgrowth.csv")
    rivals = {op: af.LinearRegression(f"len ~ supp {op} C(dose)", priors="jzs") for op in "+*"}
    (change,) = af.compare(rivals, teeth).difference().lead_changes
    assert 8 <= change.low < change.high <= 19

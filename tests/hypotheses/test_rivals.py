"""Hypotheses are compared only where they score the same thing."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import allfolds as af
from allfolds.api.running import Prepared
from allfolds.engines import Options
from allfolds.hypotheses import Data
from allfolds.hypotheses.rivals import require_comparable_on_any_data

LEVEL = {"formula": "y ~ 1", "prior_sd": 1}
TIMES = pd.DataFrame({"y": [1.0, 2.0, 3.0, 2.0], "event": [1, 0, 1, 1], "times": [5, 3, 2, 1]})


def weibull(**keys):
    return af.WeibullRegression(**LEVEL, shape=2, **keys)


def prepared(first, second):
    return Prepared.of({"a": first, "b": second}, Data.of(TIMES, "y"), Options())


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        (weibull(), af.OrdinalRegression("1", cutpoints={"sd": 1}), "probability.*density"),
        (weibull(), weibull(censored="event == 0"), "censoring of row 1"),
        (af.Normal(0, 1), weibull(censored="event == 0"), "censoring of row 1"),
        (weibull(censored="event"), weibull(censored={"left": "event"}), "censoring of row 0"),
        (weibull(), weibull(weights="times"), "different data"),
        (
            af.LinearRegression(**LEVEL, noise_sd=1, weights="times"),
            weibull(weights="times"),
            "different data",
        ),
    ],
)
def test_what_differs_is_refused(first, second, cause):
    with pytest.raises(af.InputError, match=cause):
        prepared(first, second)
    with pytest.raises(af.InputError):
        require_comparable_on_any_data({"a": first, "b": second})


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (af.CategoricalRegression(**LEVEL), af.OrdinalRegression("1", cutpoints={"sd": 1})),
        (af.PoissonRegression(**LEVEL, hurdle=0.2), af.OrdinalRegression("1", cutpoints=[0, 1])),
        (weibull(censored="event == 0"), weibull(censored={"right": "1 - event"})),
        (weibull(censored="y > 9"), af.Normal(0, 1)),
    ],
)
def test_the_same_thing_may_be_stated_in_other_words(first, second):
    assert set(prepared(first, second).plans) == {"a", "b"}


def test_a_row_with_a_frequency_is_that_many_data():
    counted = pd.DataFrame({"y": [0, 1, 2, 3, 9], "times": [5, 3, 2, 1, 0]})
    curve = af.decompose(af.PoissonRegression(**LEVEL, weights="times"), counted, tolerance=0.1)
    repeated = np.repeat(counted["y"], counted["times"]).to_numpy()
    plain = af.decompose(af.PoissonRegression(**LEVEL), repeated, tolerance=0.1)
    assert curve.labels.is_unique
    assert_allclose(curve.scores, plain.scores)
    assert abs(curve.log_evidence + 15.3329) < 4 * curve.log_evidence_mcse


def test_copies_of_a_row_are_no_sign_of_a_time_series(tmp_path):
    counted = pd.DataFrame({"y": [0, 1, 2, 3], "times": [40, 30, 20, 10]})
    rivals = {
        name: af.PoissonRegression("y ~ 1", prior_sd=sd, weights="times")
        for name, sd in (("narrow", 0.1), ("wide", 1))
    }
    af.compare(rivals, counted, tolerance=0.2).save(tmp_path / "result.npz")
    loaded = af.load(tmp_path / "result.npz")
    assert loaded.d == 100
    assert loaded.difference().has_interval


@pytest.mark.parametrize(
    ("times", "cause"),
    [([1, 0.5, 1, 1], "frequencies.*row 1"), ([0] * 4, "sum to"), ([1e9] * 4, "1,000,000")],
)
def test_frequencies_are_whole_and_not_too_many(times, cause):
    with pytest.raises(af.InputError, match=cause):
        af.decompose(weibull(weights="times"), TIMES.assign(times=times))


@pytest.mark.parametrize(
    ("censored", "cause"),
    [
        ("status == 0", "no row has status == 0; its values are 1, 2"),
        ("state == 'Alive'", "no row has state == 'Alive'"),
        ("state != 0", "no row has state == 0"),
        ("status", "row 1.*write a comparison"),
        ("typed == 'alive'", "both 'alive' and 'Alive'"),
        ("event == -1", "no row has event == -1"),
        ("event == 0 or y > 2", "Join conditions"),
        ("!event", "event == 0"),
        ({"right": "event", "left": None}, "no blank"),
    ],
)
def test_a_mistaken_coding_does_not_pass_for_no_censoring(censored, cause):
    frame = TIMES.assign(status=[1, 2, 2, 1], state=["alive", "dead"] * 2)
    frame["typed"] = ["alive", "dead", "Alive", "dead"]
    with pytest.raises(af.InputError, match=cause):
        af.decompose(weibull(censored=censored), frame)


def test_an_outcome_beyond_its_limit_is_noted():
    at_limit, beyond = (
        weibull(censored=f"y >= {limit}").bind(Data.of(TIMES, "y")).notes for limit in (3, 2.5)
    )
    assert not at_limit
    assert "row 2" in beyond[0]

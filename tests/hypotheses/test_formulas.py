"""A formula gives the columns that a statistician means, whatever the table calls them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import allfolds as af
from allfolds.hypotheses import Data
from allfolds.hypotheses.regression.design import build_design

X, Z = np.array([1.0, 4, 9, 2.5]), np.array([-1.0, 2, 3, -4])
Y, LEVELS = np.array([0.3, -1.1, 1.8, -0.2]), list("abab")
DUMMIES = [[1, 0, 1, 0], [0, 1, 0, 1]]

DESIGNS = [
    ("`1` + `2`", {"1": X, "2": Z}, ["1", "2"], [X, Z]),
    ("`1` + log(`2`)", {1: Z, 2: X}, ["1", "log(`2`)"], [Z, np.log(X)]),
    ("I((x > 2) + (z > 0))", {"x": X, "z": Z}, ["I((x > 2) + (z > 0))"], [[0, 2, 2, 1]]),
    ("I(-(x > 2) - (z > 0))", {"x": X, "z": Z}, ["I(-(x > 2) - (z > 0))"], [[0, -2, -2, -1]]),
    ("I((x > 2) & (z > 0))", {"x": X, "z": Z}, ["I((x > 2) & (z > 0))"], [[0, 1, 1, 0]]),
    ("exp10(z) + sqrt(x)", {"x": X, "z": Z}, ["exp10(z)", "sqrt(x)"], [10**Z, X**0.5]),
    ("factor(g)", {"g": [1, 2, 1, 2]}, ["factor(g)[1]", "factor(g)[2]"], DUMMIES),
    ("Q('1B')", {"1B": X}, ["1B"], [X]),
    ("log(µg)", {"µg": X}, ["log(µg)"], [np.log(X)]),
    ("C + C(h)", {"C": X, "h": LEVELS}, ["C", "C(h)[a]", "C(h)[b]"], [X, *DUMMIES]),
    (
        "exp(`x`) + log(class)",
        {"x": Z, "class": X},
        ["exp(x)", "log(class)"],
        [np.exp(Z), np.log(X)],
    ),
    ("log(a.b):`c d`", {"a.b": X, "c d": Z}, ["log(a.b):c d"], [np.log(X) * Z]),
    ("I(x * 1e-3 - x.mean() * np.pi)", {"x": X}, None, [X / 1000 - X.mean() * np.pi]),
    ("poly(x, degree=2, raw=True)", {"x": X, "degree": Z}, None, [X, X**2]),
    ("I(g == 'x')", {"g": list("xyxy"), "x": X}, ["I(g == 'x')"], DUMMIES[:1]),
]


@pytest.mark.parametrize(
    ("text", "columns", "names", "expected"), DESIGNS, ids=[d[0] for d in DESIGNS]
)
def test_columns_and_their_names(text, columns, names, expected):
    design = build_design(f"0 + {text}", Data(pd.DataFrame(columns)))
    assert_allclose(design.matrix.T, expected)
    assert design.names == (names or design.names)


def test_names_that_differ_only_in_punctuation_keep_their_own_scaling():
    frame = pd.DataFrame(
        {
            "CD4+": [800, 650, 910, 720, 1005],
            "CD4-": [5.1, 4.2, 6.3, 4.9, 5.6],
            "y": [0.3, -1.1, 1.8, -0.2, 0.9],
        }
    )
    line = af.LinearRegression("scale(`CD4+`) + scale(`CD4-`)", prior_sd=1, noise_sd=1)
    assert af.decompose(line, frame, "y").log_evidence == pytest.approx(-7.2232, abs=5e-5)


def test_contrasts_can_be_named():
    data = Data(pd.DataFrame({"g": LEVELS}))
    assert list(build_design("C(g, Sum)", data).matrix[:, 1]) == [1, -1, 1, -1]
    assert build_design("C(g, contr.treatment('b'))", data).names[1].endswith("[T.a]")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x + offset(z)", "its own key, as in offset:"),
        ("x + (1 | g)", "random_sd"),
        ("1 | g", "in brackets"),
        ("sqroot(x)", "unknown function 'sqroot'; did you mean 'sqrt'"),
        ("log(xx)", "unknown column 'xx'; did you mean 'x'"),
        ("log(g)", r"cannot evaluate the formula 'log\(g\)'"),
        ("`x y`**2", r"write I\(`x y`\*\*2\)"),
    ],
)
def test_refusals(text, cause):
    frame = pd.DataFrame({"x": X, "z": Z, "g": LEVELS, "y": Y})
    with pytest.raises(af.InputError, match=cause) as refusal:
        af.decompose(af.LinearRegression(text, prior_sd=1, noise_sd=1), frame, "y")
    assert "_column" not in str(refusal.value)


@pytest.mark.parametrize("text", ["C(a) * C(b)", "C(a):C(b)", "C(row)", "word:bs(x, df=9)"])
def test_a_huge_design_is_refused_before_it_is_built(text, monkeypatch):
    monkeypatch.delattr("formulaic.SimpleFormula.get_model_matrix")
    row = np.arange(5000)
    frame = pd.DataFrame({"a": row % 400, "b": row // 12, "row": row, "x": row / 7})
    with pytest.raises(af.InputError, match="past the limits"):
        build_design(text, Data(frame.assign(word=[f"w{a}" for a in frame["a"]])))


def test_an_offset_is_taken_off_the_outcome():
    frame = pd.DataFrame({"x": X, "z": Z, "y": Y, "less": Y - np.log(X)})
    priors = {"prior_sd": 1, "noise_sd": 1}
    with_offset, plain = (af.LinearRegression("z", offset=o, **priors) for o in ("log(x)", None))
    assert_allclose(
        af.decompose(with_offset, frame, "y").scores, af.decompose(plain, frame, "less").scores
    )
    assert_allclose(with_offset.simulate(frame) - plain.simulate(frame), np.log(X))


@pytest.mark.parametrize(
    ("text", "stated"), [("x", {}), ("x", {"prior_mean": {"x": 1}}), ("0 + g", {})]
)
def test_g_never_shrinks_the_level_to_zero_by_default(text, stated):
    frame = pd.DataFrame({"x": X, "g": LEVELS, "y": Y})
    with pytest.raises(af.InputError, match="State prior_mean"):
        af.decompose(af.LinearRegression(text, g=4, noise_sd=1, **stated), frame, "y")


def test_g_beside_a_width_for_the_intercept_is_the_prior_on_centred_columns():
    frame, centred = pd.DataFrame({"x": X, "z": Z, "y": Y + 20}), np.c_[X - X.mean(), Z - Z.mean()]
    line = af.LinearRegression("x + z", g=4, prior_sd={"Intercept": 30}, noise_sd=0.5)
    covariance = 30**2 + 0.25 * (np.eye(4) + 4 * centred @ np.linalg.pinv(centred))
    expected = stats.multivariate_normal(cov=covariance).logpdf(frame["y"])
    assert af.decompose(line, frame, "y").log_evidence == pytest.approx(expected)

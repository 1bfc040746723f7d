"""`allfolds init`."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ROOT

from allfolds.io.comparison_file import ComparisonFile
from allfolds.io.documents import read_yaml

RNG = np.random.default_rng(0)
ROWS = 60
X = RNG.normal(size=ROWS)
TIMES = RNG.exponential(9, ROWS)
FLAGS = np.resize([0, 1, 1], ROWS)
#: A table and its outcome for each family that can be proposed.
PUBLIC = {
    "linear_regression": ("sleepstudy", "Reaction"),
    "logistic_regression": ("pima", "type"),
    "negative_binomial_regression": ("biochemists", "art"),
    "poisson_regression": ("biochemists", "kid5"),
    "ordinal_regression": ("wine", "rating"),
    "categorical_regression": ("womenlf", "partic"),
    "beta_regression": ("gasoline", "yield"),
    "gamma_regression": ("trees", "Volume"),
    "weibull_regression": ("gehan", "time"),
}


def started(cli, columns):
    """The last hypothesis that is written for a table whose first column is the outcome."""
    pd.DataFrame(columns).to_csv("t.csv", index=False)
    assert cli("init", "t.csv", "--outcome", next(iter(columns))).exit_code == 0
    return read_yaml(Path("t.yaml"))["hypotheses"][-1]


def public(cli, family):
    table, outcome = PUBLIC[family]
    cli("init", ROOT / f"resources/{table}.csv", "--outcome", outcome, "--out", "t.yaml")
    return Path("t.yaml")


def fill(path, but=None):
    def stated(blank):
        if blank["key"] == but:
            return blank[0]
        return f"{blank['key']}: {'cens == 0' if blank['key'] == 'censored' else 1}  #"

    text = path.read_text(encoding="utf-8")
    blank = r"\b(?!prior_mean|cutpoints)(?P<key>\w+):  #"
    path.write_text(re.sub(blank, stated, text), encoding="utf-8")


def repeated(*values):
    return np.resize(values, ROWS)


@pytest.mark.parametrize("family", PUBLIC)
def test_the_family_for_a_public_table(cli, family):
    assert {each["family"] for each in read_yaml(public(cli, family))["hypotheses"]} == {family}


@pytest.mark.parametrize("family", PUBLIC)
def test_the_file_runs_once_its_blanks_are_filled(cli, family):
    path = public(cli, family)
    fill(path)
    # Every check of the file and binding to its table, without the seconds of sampling.
    assert list(ComparisonFile.read(path).prepare(0).plans) == ["constant", "predictors"]


@pytest.mark.parametrize(
    ("family", "key"),
    [
        ("linear_regression", "Intercept"),
        ("linear_regression", "prior_sd"),
        ("linear_regression", "noise_sd"),
        ("negative_binomial_regression", "Intercept"),
        ("negative_binomial_regression", "shape"),
        ("weibull_regression", "censored"),
        ("weibull_regression", "shape"),
        ("gamma_regression", "shape"),
        ("beta_regression", "precision"),
        ("ordinal_regression", "sd"),
    ],
)
def test_a_blank_is_refused_by_its_key(cli, family, key):
    fill(public(cli, family), but=key)
    result = cli("compare", "t.yaml")
    assert result.exit_code == 1
    assert re.search(rf"\b{key}\b", result.stderr)


@pytest.mark.parametrize(
    ("columns", "family"),
    [
        ({"y": repeated("yes", "no")}, "logistic"),
        ({"y": repeated(2, 4)}, "logistic"),
        ({"y": repeated("<50K", ">50K")}, "logistic"),
        ({"y": repeated(-2, -1, 0, 1, 2)}, "ordinal"),
        ({"pain_rating": repeated(*range(11))}, "ordinal"),
        ({"y": repeated("type 1", "type 2", "type 3")}, "categorical"),
        ({"y": RNG.poisson(2, ROWS)}, "poisson"),
        ({"y": RNG.poisson(18, ROWS)}, "poisson"),
        ({"visits": repeated(1, 2, 3, 4)}, "poisson"),
        ({"y": RNG.negative_binomial(1, 0.2, ROWS)}, "negative_binomial"),
        ({"y": RNG.normal(170, 10, ROWS).round()}, "linear"),
        ({"y": RNG.binomial(100, 0.7, ROWS)}, "linear"),
        ({"score": RNG.binomial(20, 0.5, ROWS)}, "linear"),
        ({"y": np.linspace(0, 1, ROWS)}, "linear"),
        ({"y": [np.nan, *X[1:]]}, "linear"),
        ({"y": RNG.beta(2, 5, ROWS)}, "beta"),
        ({"cost": TIMES, "status": FLAGS}, "gamma"),
        ({"time": TIMES, "marital_status": FLAGS}, "gamma"),
        ({"days": np.ceil(TIMES), "Event": FLAGS + 1}, "weibull"),
    ],
)
def test_the_family_suits_the_outcome(cli, columns, family):
    assert started(cli, columns)["family"] == f"{family}_regression"


@pytest.mark.parametrize(
    ("labels", "family"),
    [
        (["Low", "Medium", "High"], "ordinal"),
        (["strongly_disagree", "disagree", "agree"], "ordinal"),
        (["a: b", "no", "x # y"], "categorical"),
    ],
)
def test_levels_are_in_order_and_stay_text(cli, labels, family):
    hypothesis = started(cli, {"y": repeated(*reversed(labels))})
    assert hypothesis["family"] == f"{family}_regression"
    assert hypothesis["levels"] == labels


def test_an_ordered_categorical_keeps_its_order(cli):
    levels = ["egg", "larva", "adult"]
    y = pd.Categorical(repeated("adult", "egg", "larva"), levels, ordered=True)
    pd.DataFrame({"y": y}).to_parquet("t.parquet")
    cli("init", "t.parquet", "--outcome", "y")
    (hypothesis,) = read_yaml(Path("t.yaml"))["hypotheses"]
    assert hypothesis["family"] == "ordinal_regression"
    assert hypothesis["levels"] == levels


@pytest.mark.parametrize(
    ("name", "values", "repeats"),
    [
        ("id", RNG.integers(100, 120, ROWS), True),
        ("plot_id", repeated(3, 8, 9), True),
        ("SubjectID", repeated("a", "b", "c"), True),
        ("Participant no", RNG.integers(1, 9, ROWS), True),
        ("k", RNG.permutation(1000)[:ROWS], False),
        ("k", np.repeat([308, 309, 330, 351, 372, 400], 10), True),
        ("k", repeated(*range(100, 160, 3)), True),
    ],
)
def test_an_id_is_not_a_predictor(cli, name, values, repeats):
    assert started(cli, {"y": X, name: values, "x": TIMES})["formula"] == "scale(x)"
    assert ("(1 | " in Path("t.yaml").read_text(encoding="utf-8")) == repeats


def test_whole_numbers_that_are_measured_keep_their_slopes(cli):
    columns = {
        "y": X,
        "paid": RNG.integers(0, 30, ROWS),
        "dose": np.repeat([1, 2, 4, 8, 16, 32], 10),
        "patient age": RNG.permutation(90)[:ROWS],
    }
    assert started(cli, columns)["formula"] == "scale(paid) + scale(dose) + scale(`patient age`)"


def test_the_status_of_a_time_is_not_a_predictor(cli):
    assert started(cli, {"time": TIMES, "status": FLAGS, "x": X})["formula"] == "scale(x)"


def test_nothing_in_the_file_depends_on_where_the_outcome_lies(cli):
    started(cli, {"y": 250 + X, "x": TIMES})
    first = Path("t.yaml").rename("first.yaml")
    started(cli, {"y": 9000 + 40 * X, "x": TIMES})
    assert Path("t.yaml").read_bytes() == first.read_bytes()


@pytest.mark.parametrize(("counts", "mentioned"), [((0, 0, 5, 9), True), ((0, 2, 3, 5, 9), False)])
def test_zero_inflation_is_mentioned_where_zeros_are_many(cli, counts, mentioned):
    assert "zero_inflation" not in started(cli, {"y": repeated(*counts)})
    assert ("zero_inflation" in Path("t.yaml").read_text(encoding="utf-8")) == mentioned


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([f"{a}{b}" for a in "bcde" for b in "wxyz"], "16 categories"),
        (["same"] * 4, "in every row"),
        (repeated("1", "2", "3", "lost"), "'lost' is not a number"),
        (repeated("red", "Red", "blue"), "one label or two"),
    ],
)
def test_an_outcome_that_suits_no_family_is_refused(cli, values, cause):
    pd.DataFrame({"y": values}).to_csv("t.csv", index=False)
    assert cause in " ".join(cli("init", "t.csv", "--outcome", "y").stderr.split())


def test_an_awkward_table_gets_as_far_as_a_result(cli):
    Path("my data.csv").write_text(
        'id;y;body mass;site: "main";gap\n1;1,5;70;a;\n2;2,5;82;b;1\n3;2;64;a;2\n'
    )
    assert cli("init", "my data.csv", "--outcome", "y").exit_code == 0
    assert re.search('"gap": .*, 1 missing', Path("my data.yaml").read_text(encoding="utf-8"))
    fill(Path("my data.yaml"))
    assert "prefers" in cli("compare", "my data.yaml").stdout
    assert "exists already" in cli("init", "my data.csv", "--outcome", "y").stderr
    assert (
        "did you mean 'gap'" in cli("init", "my data.csv", "--outcome", "gapp", "--out", "u").stderr
    )


def test_two_labels_name_their_success(cli):
    assert started(cli, {"Test": ["positive", "negative", "positive"]})["success"] == "positive"
    fill(Path("t.yaml"))
    ComparisonFile.read(Path("t.yaml")).prepare(0)

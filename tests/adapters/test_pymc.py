"""Real PyMC models against known evidences, and real ArviZ. Run with: pytest -m interop"""

import importlib

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats
from support.agreement import assert_agrees

import allfolds as af
from allfolds.hypotheses import Data

pytestmark = pytest.mark.interop

EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


def test_a_regression_with_unknown_noise(pm):
    x, noise = np.random.default_rng(0).normal(size=(2, 12))
    y = 1 + x + noise
    with pm.Model() as model:
        sd = pm.InverseGamma("variance", 3, 2) ** 0.5
        beta = pm.Normal("beta", 0, 2 * sd, shape=2)
        observed = pm.Data("observed", y)
        pm.Normal("y", beta[0] + beta[1] * x, sd, observed=observed)
    exact = af.LinearRegression(
        "x", relative_prior_sd=2, noise_variance_prior={"shape": 3, "scale": 2}
    )
    frame = pd.DataFrame({"x": x, "y": y})
    result = af.compare({"pymc": af.from_pymc(model), "exact": exact}, frame, "y", tolerance=0.05)
    assert_agrees(*result.curves.values())


def test_eight_schools(pm):
    with pm.Model() as model:
        theta = pm.Normal("mu", 0, 5) + pm.HalfCauchy("tau", 5) * pm.Normal("z", shape=8)
        pm.Normal("y", theta, ERRORS, observed=EFFECTS)

    def log_evidence(rows):
        y, errors = rows["y"].to_numpy(), rows["error"].to_numpy()

        def density(angle):
            cov = 25 + np.diag(errors**2 + (5 * np.tan(angle)) ** 2)
            return np.exp(-y @ np.linalg.solve(cov, y) / 2) / np.linalg.det(2 * np.pi * cov) ** 0.5

        return np.log(integrate.quad(density, 0, np.pi / 2, epsabs=0)[0] * 2 / np.pi)

    frame = pd.DataFrame({"y": EFFECTS, "error": ERRORS})
    exact = af.decompose(af.SubsetEvidence(log_evidence), frame, "y")
    assert exact.log_evidence == pytest.approx(-31.31, abs=0.01)
    assert_agrees(af.decompose(af.from_pymc(model), EFFECTS), exact)


def test_a_constrained_discrete_model_is_reproducible_and_known_to_be_discrete(pm):
    y = [0, 2, 2, 1, 2]
    with pm.Model() as model:
        pm.Categorical("y", pm.Dirichlet("p", [1.0, 1, 2]), observed=y)
    hypothesis = af.from_pymc(model)
    first, second = (af.decompose(hypothesis, y) for _ in range(2))
    assert (first.scores == second.scores).all()
    assert_agrees(first, af.decompose(af.DirichletCategorical({0: 1, 1: 1, 2: 2}), y))
    with pytest.raises(af.InputError, match="density"):
        af.compare({"a": hypothesis, "b": af.Normal(0, 1)}, y)
    with pytest.raises(af.InputError, match="same order"):
        af.decompose(hypothesis, y[::-1])


def lagged(pm, y):
    data = pm.Data("data", y)
    pm.Normal("y", pm.Normal("rho") * data[::-1], observed=data)


UNTREATABLE = {
    "flat prior": lambda pm, y: pm.Normal("y", pm.Flat("m"), observed=y),
    "Potential": lambda pm, y: (
        pm.Normal("y", m := pm.Normal("m"), observed=y),
        pm.Potential("p", -(m**2)),
    ),
    "are dependent": lambda pm, y: pm.MvNormal(
        "y", pm.Normal("m") * np.ones(3), np.eye(3) + 1, observed=y
    ),
    "dependent,": lambda pm, y: pm.AR(
        "y", [pm.Normal("rho")], init_dist=pm.Normal.dist(), observed=y
    ),
    "dependent": lagged,
    "discrete": lambda pm, y: pm.Normal("y", pm.Bernoulli("m", 0.5), observed=y),
    "exactly one": lambda pm, y: [pm.Normal(n, pm.Normal(f"m{n}"), observed=y) for n in "ab"],
    "ordered": lambda pm, y: pm.Normal(
        "y",
        pm.Laplace("m", [0, 1, 2], 1, transform=pm.distributions.transforms.ordered),
        observed=y,
    ),
}


@pytest.mark.parametrize("reason", UNTREATABLE)
def test_a_model_that_cannot_be_treated_is_refused_with_the_reason(pm, reason):
    with pm.Model() as model:
        UNTREATABLE[reason](pm, np.array([0.5, 1.0, -1.0]))
    with pytest.raises(af.InputError, match=reason):
        af.from_pymc(model)


Y = np.array([0.5, 1.0, 2.5, 0.2, 1.4])
X = np.linspace(-1, 1, 5)
COUNTS = np.array([0, 2, 1, 2, 0])
SUCCESS = np.array([0, 1, 1, 0, 1])
PAIRS = np.column_stack([Y, X])
TALLIES = np.column_stack([COUNTS, 3 - COUNTS])
CENSORED = np.array([False, True, False, False, True])
WEIGHTS = np.array([1, 1, 1, 1.2, 1])
COV = np.eye(2) + 0.5


def standard(pm, likelihood, **options):
    """A hypothesis whose one parameter, m, has a standard normal prior."""
    with pm.Model(coords={"row": range(5)}) as model:
        likelihood(pm, pm.Normal("m"))
    return af.from_pymc(model, **options)


def custom(logp, y):
    return lambda pm, m: pm.CustomDist("y", m, logp=lambda v, m: logp(pm, v, m), observed=y)


def normal(pm, y, m):
    return -((y - m) ** 2 + np.log(2 * np.pi)) / 2


def poisson(pm, y, m):
    return pm.logp(pm.Poisson.dist(np.exp(m)), y)


def bernoulli(pm, y, m):
    return y * m - np.log1p(np.exp(m))


def tobit(pm, y, m):
    below = pm.math.where(y < -0.3, -np.inf, pm.logcdf(pm.Normal.dist(m), -0.3))
    return pm.math.where(y > -0.3, normal(pm, y, m), below)


def censored_at_its_own_data(pm, m):
    data = pm.Data("data", Y)
    upper = pm.math.where(CENSORED, data, np.inf)
    pm.Censored("y", pm.Normal.dist(m), lower=0, upper=upper, observed=data)


def censored_with_named_dimensions(pm, m):
    dims = importlib.import_module("pymc.dims")
    data = dims.Data("data", Y, dims="row")
    dims.Censored("y", dims.Normal.dist(m, 1), lower=None, upper=data, observed=data)


def censored_normal(m):
    return np.where(CENSORED, stats.norm.logsf(Y, m), stats.norm.logpdf(Y, m))


def assert_rows(hypothesis, exact):
    theta = np.array([[-0.7], [0.4]])
    found = hypothesis.terms(theta[None], np.arange(5)[None])[0].T
    assert_allclose(found, [exact(m) for m in theta[:, 0]], rtol=1e-6)


TREATABLE = {
    "StudentT": (
        lambda pm, m: pm.StudentT("y", nu=3, mu=m, observed=Y),
        lambda m: stats.t.logpdf(Y, 3, m),
    ),
    "Poisson": (
        lambda pm, m: pm.Poisson("y", np.exp(m), observed=pm.Data("data", COUNTS)),
        lambda m: stats.poisson.logpmf(COUNTS, np.exp(m)),
    ),
    "Binomial": (
        lambda pm, m: pm.Binomial("y", COUNTS + SUCCESS, logit_p=m, observed=COUNTS),
        lambda m: stats.binom.logpmf(COUNTS, COUNTS + SUCCESS, special.expit(m)),
    ),
    "Bernoulli": (
        lambda pm, m: pm.Bernoulli("y", logit_p=m * X, observed=SUCCESS),
        lambda m: stats.bernoulli.logpmf(SUCCESS, special.expit(m * X)),
    ),
    "Multinomial": (
        lambda pm, m: pm.Multinomial("y", 3, pm.math.sigmoid(m * [1, -1]), observed=TALLIES),
        lambda m: stats.binom.logpmf(COUNTS, 3, special.expit(m)),
    ),
    "MvNormal": (
        lambda pm, m: pm.MvNormal("y", m * np.ones(2), COV, observed=PAIRS),
        lambda m: stats.multivariate_normal.logpdf(PAIRS, [m, m], COV),
    ),
    "Truncated": (
        lambda pm, m: pm.Truncated("y", pm.Logistic.dist(m), lower=0, observed=Y),
        lambda m: stats.logistic.logpdf(Y, m) - stats.logistic.logsf(0, m),
    ),
    "Mixture": (
        lambda pm, m: pm.NormalMixture("y", [0.3, 0.7], m * [1, -1], 1, observed=Y),
        lambda m: np.log(0.3 * stats.norm.pdf(Y, m) + 0.7 * stats.norm.pdf(Y, -m)),
    ),
    "Censored": (censored_at_its_own_data, censored_normal),
    "Censored with dims": (censored_with_named_dimensions, lambda m: stats.norm.logsf(Y, m)),
    "custom normal": (custom(normal, 1e4 + Y), lambda m: stats.norm.logpdf(1e4 + Y, m)),
    "custom pairs": (custom(normal, PAIRS), lambda m: stats.norm.logpdf(PAIRS, m).sum(axis=1)),
    "custom with its support unsaid": (
        custom(lambda pm, y, m: m - np.exp(m) * y, Y),
        lambda m: stats.expon.logpdf(Y, scale=np.exp(-m)),
    ),
    "custom with poles": (
        custom(lambda pm, y, m: pm.logp(pm.Beta.dist(np.exp(m) / 20, 0.1), y), Y / 3),
        lambda m: stats.beta.logpdf(Y / 3, np.exp(m) / 20, 0.1),
    ),
    "custom with a point mass": (
        custom(tobit, Y),
        lambda m: stats.norm.logpdf(Y, m),
    ),
    "custom survival": (
        custom(lambda pm, y, m: ~CENSORED * m - np.exp(m) * y, Y),
        lambda m: np.where(
            CENSORED, *(f(Y, 0, np.exp(-m)) for f in (stats.expon.logsf, stats.expon.logpdf))
        ),
    ),
    "custom with a mask": (
        custom(lambda pm, y, m: normal(pm, y, m)[y > 1].set(normal(pm, -y[y > 1], -m)), Y),
        lambda m: stats.norm.logpdf(Y, m),
    ),
    "custom Poisson": (custom(poisson, COUNTS), lambda m: stats.poisson.logpmf(COUNTS, np.exp(m))),
    "custom Bernoulli": (
        custom(bernoulli, SUCCESS),
        lambda m: stats.bernoulli.logpmf(SUCCESS, special.expit(m)),
    ),
}


SIDES = {
    "StudentT": np.zeros(5),
    "Censored with dims": np.ones(5),
    "custom normal": np.zeros(5),
    "custom survival": CENSORED,
    "custom Poisson": None,
}


@pytest.mark.parametrize("name", TREATABLE)
def test_a_common_likelihood_is_accepted_with_its_value(pm, name):
    likelihood, exact = TREATABLE[name]
    hypothesis = standard(pm, likelihood)
    assert_rows(hypothesis, exact)
    assert hypothesis.discrete == name.endswith(("Poisson", "omial", "Bernoulli"))
    if name in SIDES:
        np.testing.assert_equal(hypothesis.sides, SIDES[name])


def random_walk(pm, m):
    def dist(m, size):
        return pm.Normal.dist(m, size=size).cumsum()

    pm.CustomDist("y", m, dist=dist, observed=Y)


def sliced_lag(pm, m):
    data = pm.Data("data", Y)
    pm.Normal("y", m * data[:-1], observed=data[1:])


def data_in_the_prior(pm, m):
    data = pm.Data("data", Y)
    pm.Normal("y", m + pm.Normal("shift", data.mean()), observed=data)


def own_outcome(pm, m):
    data = pm.Data("data", Y)
    pm.Normal("y", m + data / 2, observed=data)


def weighted(logp, y, weights=WEIGHTS):
    return custom(lambda pm, y, m: weights * logp(pm, y, m), y)


FAULTY = {
    "random walk": (random_walk, "are dependent"),
    "chain of equal bits": (
        custom(lambda pm, y, m: bernoulli(pm, y, m * y[[0, 0, 1, 2, 3]]), np.ones(5)),
        "are dependent",
    ),
    "one pair": (
        custom(lambda pm, y, m: normal(pm, y, m + (X == -1) * y[4]), Y),
        "density of row 0 changes",
    ),
    "sliced lag": (sliced_lag, "may be dependent"),
    "data in the prior": (data_in_the_prior, "count twice"),
    "own outcome": (own_outcome, "probability 2, not 1"),
    "one weight": (weighted(normal, Y), "outcome 3 has total probability 0.759"),
    "a weight of zero": (weighted(normal, Y, SUCCESS), "not normalised"),
    "weighted counts": (weighted(poisson, COUNTS), "not normalised"),
    "weighted bits": (weighted(bernoulli, SUCCESS, 0.5), "not normalised"),
    "no constant": (custom(lambda pm, y, m: -((y - m) ** 2) / 2, Y), "probability 2.50"),
    "no constant, which leaves a survival function": (
        custom(lambda pm, y, m: -np.exp(m) * y, Y),
        "not normalised",
    ),
    "a rounded constant in many rows": (
        custom(lambda pm, y, m: -((y - m) ** 2) / 2 - 0.919, np.tile(Y, 100)),
        "not normalised",
    ),
    "total_size": (lambda pm, m: pm.Normal("y", m, observed=Y, total_size=50), "total_size"),
    "minibatch": (
        lambda pm, m: pm.Normal("y", m, observed=pm.Minibatch(Y, batch_size=2)),
        "is random",
    ),
    "short predictor": (
        lambda pm, m: pm.Normal("y", m * pm.Data("x", X[:3]), observed=Y),
        "shapes do not broadcast",
    ),
    "row against column": (
        lambda pm, m: pm.Normal("y", m * pm.Data("x", X), observed=Y[:, None]),
        "shapes do not broadcast",
    ),
    "row against column in a logp": (
        custom(lambda pm, y, m: normal(pm, y, m * X), Y[:, None]),
        r"from shape \(5, 1\) to \(5, 5\)",
    ),
    "outside the support": (custom(lambda pm, y, m: normal(pm, np.log(y), m), X), "in the support"),
}


@pytest.mark.filterwarnings("ignore:total_size not provided")
@pytest.mark.parametrize("name", FAULTY)
def test_a_faulty_likelihood_is_refused_with_the_cause(pm, name):
    likelihood, cause = FAULTY[name]
    with pytest.raises(af.InputError, match=cause):
        standard(pm, likelihood)


def test_nan_is_a_fault_only_within_the_priors_reach(pm):
    def likelihood(pm, m):
        pm.Normal("y", pm.math.where(abs(m) > 5, np.nan, m), observed=Y)

    structure, rows = standard(pm, likelihood).bind(Data.of(Y)).structure, np.arange(5)[None]
    near, remote = structure.terms(np.array([[[1.0], [50.0]]]), rows)[0].T
    assert_allclose(near, stats.norm.logpdf(Y, 1))
    assert (remote == -np.inf).all()
    with pytest.raises(af.InputError, match="returned nan"):
        structure.terms(np.array([[[6.0], [50.0]]]), rows)


def test_a_joint_density_that_cannot_be_integrated_needs_the_users_word(pm):
    def likelihood(pm, m):
        def logp(y, m):
            return normal(pm, y, m).sum(axis=-1)

        pm.CustomDist("y", m * np.ones(2), logp=logp, signature="(k)->(k)", observed=PAIRS)

    with pytest.raises(af.InputError, match="assume_normalised"):
        standard(pm, likelihood)
    hypothesis = standard(pm, likelihood, assume_normalised=True)
    assert_rows(hypothesis, lambda m: stats.norm.logpdf(PAIRS, m).sum(axis=1))


def test_a_joint_density_of_pymcs_needs_no_word_under_a_prior_of_the_users(pm):
    with pm.Model() as model:
        m = pm.CustomDist("m", dist=lambda size: pm.Normal.dist(size=size))
        pm.MvNormal("y", m * np.ones(2), COV, observed=PAIRS)
    assert_rows(af.from_pymc(model), TREATABLE["MvNormal"][1])


def test_single_precision_is_refused_with_its_setting(pm):
    config = importlib.import_module("pytensor").config
    with config.change_flags(floatX="float32"):
        with pm.Model() as model:
            pm.Normal("y", pm.Normal("m"), observed=Y)
        with pytest.raises(af.InputError, match="floatX"):
            af.from_pymc(model)
    with pytest.raises(af.InputError, match="floatX"):
        af.from_pymc(model)


def test_another_librarys_object_is_refused_with_the_adapter_that_it_needs(pm):
    bambi = importlib.import_module("bambi")
    arviz = importlib.import_module("arviz")
    objects = [
        (pm.Model(), "from_pymc"),
        (bambi.Model("y ~ 1", pd.DataFrame({"y": Y})), "from_bambi"),
        (arviz.from_dict({"posterior": {"m": np.zeros((1, 4))}}), "model itself"),
        (af.decompose(af.Normal(0, 1), Y).to_arviz(), "model itself"),
    ]
    for bare, remedy in objects:
        for function, first in (
            (af.compare, {"a": bare}),
            (af.compare, bare),
            (af.decompose, bare),
        ):
            with pytest.raises(af.InputError, match=remedy):
                function(first, Y)


def test_a_hypothesis_keeps_the_data_that_it_was_made_with(pm):
    offset = np.zeros(5)
    with pm.Model(coords={"row": range(5)}) as model:
        m = pm.Normal("m", 0, pm.Data("width", 2.0))
        mean = m * pm.Data("x", np.ones(5), dims="row") + offset
        pm.Normal("y", mean, observed=pm.Data("data", Y, dims="row"), dims="row")
        hypothesis = af.from_pymc(model)
        pm.set_data({"width": 9.0, "x": X[:3], "data": X[:3]}, coords={"row": range(3)})
    offset += 5
    assert_agrees(af.decompose(hypothesis, Y), af.decompose(af.NormalMean(1, 0, 2), Y))


def test_a_column_of_observed_values_matches_an_array_or_a_table(pm):
    hypothesis = standard(pm, lambda pm, m: pm.Normal("y", m, observed=Y[:, None]))
    exact = af.decompose(af.NormalMean(1, 0, 1), Y)
    for given in ([Y], [Y[:, None]], [pd.DataFrame({"y": Y, "x": X}), "y"]):
        assert_agrees(af.decompose(hypothesis, *given), exact)


def test_a_bound_that_is_the_observed_data_gives_the_exact_evidence(pm):
    hypothesis = standard(pm, censored_at_its_own_data)
    with pytest.raises(af.InputError, match="differ in the censoring of row 1, 4"):
        af.compare({"censored": hypothesis, "exact": af.NormalMean(1, 0, 1)}, Y)
    curve = af.decompose(hypothesis, Y)
    exact = np.log(stats.norm.expect(lambda m: np.exp(censored_normal(m).sum()), lb=-9, ub=9))
    assert abs(curve.log_evidence - exact) <= 4.5 * curve.log_evidence_mcse


def test_a_model_with_named_dimensions(pm):
    dims = importlib.import_module("pymc.dims")
    with pm.Model(coords={"row": range(5), "term": range(2)}) as model:
        design = dims.Data("design", np.column_stack([np.ones(5), X]), dims=("row", "term"))
        sd = dims.InverseGamma("variance", 3, 2) ** 0.5
        mean = (design * dims.Normal("beta", 0, 2 * sd, dims="term")).sum("term")
        dims.Normal("y", mean, sd, observed=dims.Data("data", Y, dims="row"))
        hypothesis = af.from_pymc(model)
        pm.set_data({"design": np.zeros((5, 2))})
    exact = af.LinearRegression(
        "x", relative_prior_sd=2, noise_variance_prior={"shape": 3, "scale": 2}
    )
    frame = pd.DataFrame({"x": X, "y": Y})
    result = af.compare({"pymc": hypothesis, "exact": exact}, frame, "y", tolerance=0.05)
    assert_agrees(*result.curves.values())


def test_arviz_compares_the_result():
    y = stats.norm(0.5).rvs(20, random_state=0)
    result = af.compare({"zero": af.Normal(0, 1), "shifted": af.NormalMean(1, 0, 1)}, y)
    converted = result.in_unit("bit").to_arviz()
    table = importlib.import_module("arviz").compare(converted, round_to="none")
    assert list(table.index) == result.ranking("loo")
    assert_allclose(
        table.loc[result.names, ["elpd", "se"]],
        result.summary.sort_index()[["elpd_loo", "elpd_loo_se"]],
    )
    assert table["dse"].iloc[1] == pytest.approx(result.difference().elpd_loo_se)
    assert "elpd_loo" in repr(converted["zero"])

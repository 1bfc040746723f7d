"""Multilevel PyMC models that particles cannot finish. Run with: pytest -m interop"""

import importlib

import numpy as np
import pandas as pd
import pytest
from support import ROOT

import allfolds as af

pytestmark = pytest.mark.interop

SLEEP = pd.read_csv(ROOT / "resources/sleepstudy.csv")
Y, DAYS = SLEEP["Reaction"].to_numpy(), SLEEP["Days"].to_numpy()
SUBJECT = pd.factorize(SLEEP["Subject"])[0]
DENSE = np.random.default_rng(0).normal(size=(180, 18))


def correlated(pm, sd):
    factor, *_ = pm.LKJCholeskyCov("factor", n=2, eta=2, sd_dist=pm.HalfNormal.dist(50))
    effects = pm.Normal("u", shape=(18, 2)) @ factor.T
    return effects[SUBJECT, 0] + effects[SUBJECT, 1] * DAYS


#: The number of effects, and their part in the mean as a function of their unknown sd.
MULTILEVEL = {
    "centred": (18, lambda pm, sd: pm.Normal("u", 0, sd, dims="subject")[SUBJECT]),
    "non-centred": (18, lambda pm, sd: (sd * pm.Normal("u", shape=18))[pm.Data("of", SUBJECT)]),
    "scaled last": (18, lambda pm, sd: pm.Normal("u", shape=18)[SUBJECT] * sd),
    "dummies": (18, lambda pm, sd: np.eye(18)[SUBJECT] @ pm.Normal("u", 0, sd, shape=18)),
    "zero sum": (18, lambda pm, sd: pm.ZeroSumNormal("u", sd, shape=18)[SUBJECT]),
    "one for each row": (180, lambda pm, sd: sd * pm.Normal("u", shape=180)),
    "correlated": (39, correlated),
}
OTHERS = {
    "fixed effects": lambda pm, sd: sd + pm.Normal("u", 0, 50, shape=18)[SUBJECT],
    "known sd": lambda pm, sd: pm.Normal("u", sd, 50, shape=18)[SUBJECT],
    "curves": lambda pm, sd: pm.Normal("u", shape=18)[SUBJECT] * pm.math.exp(-DAYS / sd),
    "ridge": lambda pm, sd: DENSE @ pm.Normal("u", 0, sd, shape=18),
    "few groups": lambda pm, sd: pm.Normal("u", 0, sd, shape=6)[SUBJECT // 3],
}


def sleepstudy(pm, part):
    with pm.Model(coords={"subject": range(18)}) as model:
        mean = pm.Normal("level", 250, 50) + part(pm, pm.HalfNormal("sd", 50))
        pm.Normal("y", mean, pm.HalfNormal("noise", 50), observed=Y)
    return model


class CompilingError(Exception):
    """from_pymc went on to its slow part."""


@pytest.fixture(autouse=True)
def _stop_before_compiling(monkeypatch):
    def stop(model, ordered):
        raise CompilingError

    graphs = importlib.import_module("allfolds.adapters.pymc_graphs")
    monkeypatch.setattr(graphs, "Densities", stop)


@pytest.mark.parametrize("name", MULTILEVEL)
def test_many_effects_are_refused_at_once_with_the_built_in_way(pm, name):
    count, part = MULTILEVEL[name]
    with pytest.raises(af.InputError, match=rf"(?s)each group, {count} in all.*random_intercept="):
        af.from_pymc(sleepstudy(pm, part))


def test_effects_with_named_dimensions_are_seen(pm):
    dims = importlib.import_module("pymc.dims")
    with pm.Model(coords={"subject": range(18), "row": range(180)}) as model:
        effects = dims.HalfNormal("sd", 50) * dims.Normal("u", dims="subject")
        mean = effects.isel(subject=dims.Data("of", SUBJECT, dims="row"))
        dims.Normal("y", mean, 30, observed=dims.Data("data", Y, dims="row"))
    with pytest.raises(af.InputError, match=r"18 in all \(u\)"):
        af.from_pymc(model)


@pytest.mark.parametrize("name", OTHERS)
def test_other_vectors_of_parameters_are_not_refused(pm, name):
    with pytest.raises(CompilingError):
        af.from_pymc(sleepstudy(pm, OTHERS[name]))


@pytest.mark.parametrize(("trials", "error"), [(64, CompilingError), (65, af.InputError)])
def test_a_small_table_may_have_more_effects(pm, trials, error):
    with pm.Model() as model:
        effects = pm.Normal("u", 0, pm.HalfNormal("sd", 50), shape=trials)
        pm.Normal("y", effects, 30, observed=Y[:trials])
    with pytest.raises(error):
        af.from_pymc(model)

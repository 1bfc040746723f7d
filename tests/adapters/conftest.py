import importlib

import numpy as np
import pytest


@pytest.fixture
def pm():
    return importlib.import_module("pymc")


@pytest.fixture
def bmb():
    return importlib.import_module("bambi")


@pytest.fixture
def from_graph(pm):
    pytensor = importlib.import_module("pytensor")

    def likelihoods(model, draws=400_000):
        """Each row's likelihood at draws from the prior, all by the graph that Bambi samples."""
        model.build()
        graph = model.backend.model
        (outcome,) = graph.observed_RVs
        free = graph.free_RVs
        many = [pm.distributions.shape_utils.change_dist_size(v, draws, expand=True) for v in free]
        values = pm.draw(many, random_seed=1, mode="FAST_COMPILE")
        if model.family.name == "cumulative":
            # PyMC's draws ignore the order, so it is imposed by rejection.
            in_order = (np.diff(values[free.index(graph["threshold"])]) > 0).all(axis=1)
            values = [each[in_order] for each in values]
        symbols = {each: each.type() for each in free}
        observed = graph.rvs_to_values[outcome]
        densities = pm.logprob.conditional_logp(symbols | {outcome: observed})
        slots = [pytensor.tensor.as_tensor(each).type() for each in values]
        batched = dict(zip(symbols.values(), slots, strict=True))
        terms = pytensor.graph.vectorize_graph(densities[observed], batched)
        with np.errstate(all="ignore"):
            return np.exp(terms.eval(dict(zip(slots, values, strict=True)), mode="FAST_COMPILE"))

    return likelihoods

"""nutpie's and PyMC's samplers, with their defaults and four chains, one after another."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import arviz as az
import numpy as np
import nutpie
import pymc as pm

from timing.clock import Clock
from timing.measurement import Measurement
from timing.work import pymc_models

CHAINS = {"chains": 4, "cores": 1}
PYMC_OPTIONS = CHAINS | {"random_seed": 1, "progressbar": False}
LARGEST_R_HAT = 1.01


def by_nutpie(case: str, clock: Clock) -> Iterator[Measurement]:
    model = pymc_models.family(case)
    built = clock.once(partial(nutpie.compile_pymc_model, model))
    fit = clock.best(partial(nutpie.sample, built.result, **CHAINS, seed=1, progress_bar=False))
    yield Measurement("compilation", built.seconds + built.compiling + fit.compiling)
    trace = fit.result
    r_hats = az.rhat(trace, var_names=[variable.name for variable in model.free_RVs])
    converged = all(each.max() <= LARGEST_R_HAT for each in r_hats.data_vars.values())
    yield Measurement("fit", fit.seconds, converged=converged)
    posterior = trace["posterior"].to_dataset()
    trace["log_likelihood"] = posterior[["terms"]]
    trace["posterior"] = posterior.drop_vars("terms")
    loo = clock.best(partial(az.loo, trace))
    yield Measurement("LOO", loo.seconds, elpd_loo=float(loo.result.elpd))


def nuts_and_psis(**options: Any) -> float:
    trace = pm.sample(nuts_sampler="pymc", **PYMC_OPTIONS, **options)
    pm.compute_log_likelihood(trace, progressbar=False)
    return float(az.loo(trace).elpd)


def smc(**options: Any) -> list[float]:
    """Each chain's log evidence, which is the last number among its stages."""
    trace = pm.sample_smc(**PYMC_OPTIONS, **options)
    stages = trace.sample_stats["log_marginal_likelihood"].to_numpy()
    chains = [np.hstack(chain).astype(float) for chain in stages]
    return [chain[np.isfinite(chain)][-1] for chain in chains]


def by_pymc(case: str, clock: Clock) -> Iterator[Measurement]:
    """A short run of each sampler comes first, and fills PyTensor's cache."""
    with pymc_models.pima(case):
        nuts_and_psis(draws=100, tune=100)
        loo = clock.best(nuts_and_psis)
        smc(draws=100)
        evidence = clock.best(smc)
    yield Measurement("LOO (NUTS, PSIS)", loo.seconds, elpd_loo=loo.result)
    yield Measurement(
        "evidence (SMC)",
        evidence.seconds,
        log_evidence=np.mean(evidence.result),
        log_evidence_mcse=np.std(evidence.result, ddof=1) / np.sqrt(CHAINS["chains"]),
    )

"""PyTensor's graphs, run on many draws at once, against PyTensor's own values at each."""

import importlib

import numpy as np
import pytest
from numpy.testing import assert_allclose

pytestmark = pytest.mark.interop

THETA = np.random.default_rng(0).normal(size=(20, 6))
TABLE = np.random.default_rng(1).normal(size=(3, 4, 2))


def pick(x):
    """Indices that vary from draw to draw."""
    return (x[:2] > 0).astype(int)


GRAPHS = {
    "functions": lambda pt, x: pt.log1mexp(-(x**2)) + pt.clip(x, -0.5, x[0] ** 2) * pt.erfc(x),
    "stable logs": lambda pt, x: pt.log(pt.sigmoid(900 * x)) + pt.log(pt.exp(900 * x).sum()),
    "small integers": lambda pt, x: pt.sqrt((x > 0).sum() + (x > 0).astype("int8")) + x // 1,
    "one branch": lambda pt, x: pt.switch(x < 99, x[0], x),
    "reductions": lambda pt, x: x.reshape((2, 3)).max(0) * x.prod() + (x > 1).any(),
    "data on the left": lambda pt, x: TABLE @ x.reshape((2, 3)),
    "data on the right": lambda pt, x: x.reshape((2, 3)) @ TABLE[..., 0],
    "parameters on both sides": lambda pt, x: x.reshape((2, 3)) @ x[::-1].reshape((3, 2)),
    "lower solve": lambda pt, x: pt.linalg.solve_triangular(
        x[:3] + 5 * np.eye(3), x[3:], lower=True
    ),
    "upper solves": lambda pt, x: pt.linalg.solve_triangular(x[:4] + 5 * np.eye(4), x[5] * TABLE),
    "joins": lambda pt, x: pt.concatenate([[x[0], 2.0], x.cumsum(), x.cumprod(), np.ones(2)]),
    "diagonal": lambda pt, x: (
        pt.exp(x[0] * TABLE).cumsum(1).diagonal(1, 0, 1) + pt.diag(x[:2]).sum()
    ),
    "filled": lambda pt, x: pt.full((2, 6), x)[:, ::2].cumsum(0),
    "updates": lambda pt, x: pt.zeros(4)[[0, 0, 2]].inc(x[:3])[2:].set(x[4:])[1].inc(x[0]),
    "mask": lambda pt, x: x[TABLE.ravel()[:6] > 0],
    "varying index": lambda pt, x: (x[0] * TABLE).cumsum(0)[:, pick(x)],
    "varying scalar index": lambda pt, x: pt.as_tensor(TABLE)[:, pick(x)[0]],
    "indices apart": lambda pt, x: (x[0] * TABLE).cumsum(0)[pick(x)[:, None], :, pick(-x)],
    "powers": lambda pt, x: x**3 + x**-4 + x**8 + abs(x) ** x + abs(x) ** 2.5,
    "two outputs": lambda pt, x: pt.mul(*pt.split(x, [3, 3], n_splits=2)),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_a_graph_has_pytensors_value_at_each_draw(name, monkeypatch):
    pytensor = importlib.import_module("pytensor")
    program = importlib.import_module("allfolds.adapters.pymc_program")
    # So little room that the draws are split.
    monkeypatch.setattr(program, "NUMBERS_AT_ONCE", 100)
    # None of these may need compiling.
    monkeypatch.delattr(program, "Loop")
    x = pytensor.tensor.tensor(shape=(6,))
    graph = GRAPHS[name](pytensor.tensor, x)
    mode = pytensor.compile.Mode("py", "fast_run").excluding("fusion", "BlasOpt", "cxx_only")
    expected = list(map(pytensor.function([x], graph, mode=mode), THETA))
    assert_allclose(program.by_draw(graph, x, THETA[0])(THETA), expected, rtol=1e-8, atol=1e-300)

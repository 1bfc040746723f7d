"""The vector loops against NumPy, within and beyond their range."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from allfolds.numerics import elementary

SIZES = np.concatenate([np.geomspace(1e-320, 1e308, 500), np.linspace(0, 800, 2001), [1, np.inf]])
X = np.concatenate([SIZES, [np.nan], -SIZES])
FUNCTIONS = {
    "exp": (np.exp, 2e-13),
    "log": (np.log, 1e-14),
    "softplus": (lambda x: np.logaddexp(0, x), 5e-9),
}


@pytest.mark.parametrize("name", FUNCTIONS)
@np.errstate(all="ignore")
def test_a_function_has_numpys_values_for_any_layout(name):
    exact, tolerance = FUNCTIONS[name]
    for x in (X, X[600:605], X[1:].reshape(2, -1).T, np.broadcast_to(X[:, None], (len(X), 2))):
        assert_allclose(getattr(elementary, name)(x), exact(x), rtol=tolerance, atol=1e-320)

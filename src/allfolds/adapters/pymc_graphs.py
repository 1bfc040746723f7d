"""What a PyMC model's graphs read, and copies of them that are plain and independent of the model.

Like every `pymc_` module, this one needs PyMC, so it is imported only by a call of `from_pymc`.
"""

from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile import SharedVariable
from pytensor.graph import clone_replace, rewrite_graph
from pytensor.graph.traversal import ancestors
from pytensor.tensor.random.type import RandomType
from pytensor.tensor.shape import Shape, Shape_i


def read_by(graphs: list[Any]) -> set[Any]:
    """The variables on whose values the graphs depend, as opposed to their shapes alone."""
    shapes = [v for v in ancestors(graphs) if v.owner and isinstance(v.owner.op, Shape | Shape_i)]
    return set(ancestors(graphs, blockers=shapes))


def frozen(graphs: list[Any]) -> list[Any]:
    """Copies of the graphs that share no data, dimension or generator with the model."""
    copies: dict[Any, Any] = {}
    for each in ancestors(graphs):
        if isinstance(each, SharedVariable) and isinstance(each.type, RandomType):
            copies[each] = pytensor.shared(np.random.default_rng(len(copies)))
        elif isinstance(each, SharedVariable):
            copies[each] = each.type.make_constant(each.get_value(borrow=False), each.name)
        elif isinstance(each, pt.TensorConstant) and each.data.size > 1:
            # A constant can be a view of the user's array.
            copies[each] = each.type.make_constant(each.data.copy(), each.name)
    return list(clone_replace(graphs, copies))


def _lowered(graphs: Any) -> list[Any]:
    return list(rewrite_graph(clone_replace(list(graphs)), include=("lower_xtensor",), clone=False))


def unnamed(graphs: Any) -> list[Any]:
    """The graphs without the named axes of `pymc.dims`, which cannot be vectorised."""
    graphs = _lowered(graphs)
    # PyTensor's rewrite passes over the length of a named axis.
    lengths = {
        each: plain_tensor(each.owner.inputs[0]).shape[each.owner.op.i]
        for each in ancestors(graphs)
        if each.owner and isinstance(each.owner.op, Shape_i)
    }
    return _lowered(clone_replace(graphs, lengths))


def plain_tensor(variable: Any) -> Any:
    """A plain tensor, also from a variable of `pymc.dims`, whose axes have names."""
    return pt.as_tensor(variable, allow_xtensor_conversion=True)


def with_axes_of(variable: Any, tensor: Any) -> Any:
    """The tensor, with the names of the variable's axes if it has any."""
    if isinstance(variable.type, pt.TensorType):
        return tensor
    from pytensor.xtensor import as_xtensor

    return as_xtensor(tensor, dims=variable.type.dims)

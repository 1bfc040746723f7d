"""A PyTensor graph, simplified and run once, so that the shape of every array in it is known.

The result is called a traced graph. It is made for `pymc_program`, and PyTensor cannot compile it.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile import SharedVariable
from pytensor.compile.builders import OpFromGraph
from pytensor.graph import Apply, Constant, clone_replace, rewrite_graph
from pytensor.graph.rewriting.basic import PatternNodeRewriter, in2out, node_rewriter
from pytensor.graph.traversal import ancestors, toposort
from pytensor.raise_op import CheckAndRaise
from pytensor.scalar.basic import AND
from pytensor.scan.op import Scan
from pytensor.tensor.basic import Alloc, ARange, MakeVector, Nonzero, ScalarFromTensor, Split
from pytensor.tensor.extra_ops import Repeat, Unique
from pytensor.tensor.shape import Reshape, Shape, Shape_i
from pytensor.tensor.subtensor import AdvancedSubtensor, Subtensor

from allfolds.errors import InputError

#: PyTensor's rewrites of a formula, which keep it from overflow and cancellation.
ALGEBRA = "canonicalize", "stabilize", "specialize"
#: Those among them that pay only in compiled code.
FOR_COMPILERS = "cxx_only", "local_pow_to_nested_squaring"
#: With these, a logistic likelihood takes one softplus, where PyMC's takes two and a sigmoid.
LOGISTIC = (
    PatternNodeRewriter(
        (pt.switch, "y", (pt.neg, (pt.softplus, (pt.neg, "x"))), (pt.neg, (pt.softplus, "x"))),
        (pt.neg, (pt.softplus, (pt.mul, "x", (pt.switch, "y", -1.0, 1.0)))),
        allow_multiple_clients=True,
    ),
    PatternNodeRewriter(
        (pt.le, (pt.sigmoid, "x"), 1), (pt.eq, "x", "x"), allow_multiple_clients=True
    ),
)


class VaryingShapeError(InputError):
    """The graph cannot be traced."""


def traced(graphs: Sequence[Any], point: Mapping[Any, Any]) -> tuple[list[Any], list[Any]]:
    """The inputs and outputs of the traced graphs. `point` has a value for each of their inputs.

    Whatever is neither random nor a function of the inputs becomes a constant.
    """
    # Any loop in the graphs is run in Python too, and not compiled.
    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        return _run(_simplified(graphs), point)


def _run(graphs: Sequence[Any], point: Mapping[Any, Any]) -> tuple[list[Any], list[Any]]:
    values = dict(point)
    copies = {each: _shaped_like(each, value) for each, value in point.items()}
    for each in ancestors(graphs):
        if isinstance(each, Constant | SharedVariable):
            values[each] = each.data if isinstance(each, Constant) else each.get_value()
            copies[each] = each
    for node in toposort(graphs):
        values.update(zip(node.outputs, _evaluated(node, values), strict=True))
        inputs = [copies[each] for each in node.inputs]
        if isinstance(node.op, Shape | Shape_i) or all(isinstance(x, Constant) for x in inputs):
            outputs = [
                _shaped_like(x, values[x]).type.make_constant(values[x]) for x in node.outputs
            ]
        else:
            _require_fixed_shape(node.op, inputs)
            outputs = [_shaped_like(each, values[each]) for each in node.outputs]
            if isinstance(node.op, CheckAndRaise):
                inputs[1:] = [part for whole in inputs[1:] for part in conjuncts(whole)]
            Apply(node.op, inputs, outputs).tag.original = node
        copies.update(zip(node.outputs, outputs, strict=True))
    return [copies[each] for each in point], [copies[each] for each in graphs]


def _simplified(graphs: Sequence[Any]) -> list[Any]:
    graphs = rewrite_graph(clone_replace(list(graphs)), ALGEBRA, exclude=FOR_COMPILERS)
    parts = in2out(node_rewriter([OpFromGraph])(_parts), *LOGISTIC, ignore_newtrees=False)
    return list(rewrite_graph(rewrite_graph(graphs, (), parts), ["merge"]))


def _parts(graph: Any, node: Any) -> Any:
    """A composite operation's own graph. One with a loop stays whole, as its length may vary."""
    if any(isinstance(op, Scan) for op in operations(node.op.inner_outputs)):
        return None
    return node.op.fgraph.bind(node.inputs)


def _evaluated(node: Any, values: Mapping[Any, Any]) -> list[Any]:
    # Invalid parameters leave the shapes as they are.
    if getattr(node.op, "can_be_replaced_by_ninf", False):
        return [values[node.inputs[0]]]
    cells = {each: [values.get(each)] for each in [*node.inputs, *node.outputs]}
    ready = {each: [each in values] for each in cells}
    node.op.make_thunk(node, cells, ready, no_recycling=[], impl="py")()
    return [cells[each][0] for each in node.outputs]


def _require_fixed_shape(op: Any, inputs: Sequence[Any]) -> None:
    """The shapes are read at one point, so no value that varies may decide one."""
    deciding: Sequence[Any] = ()
    if isinstance(op, ARange | Nonzero | Unique):
        deciding = inputs
    elif isinstance(op, Alloc | Repeat | Reshape | Split):
        deciding = inputs[1:]
    elif isinstance(op, Subtensor | AdvancedSubtensor):
        # Masks, and the bounds of slices.
        deciding = [
            x for i, x in enumerate(inputs[1:]) if x.dtype == "bool" or i not in op.idx_list
        ]
    if not all(isinstance(each, Constant) for each in deciding):
        raise VaryingShapeError(
            "the length of an array depends on the parameters, as in x[x > 0], so draws cannot be "
            "computed together. Keep all the entries, and choose among them with pm.math.where"
        )


def _shaped_like(variable: Any, value: Any) -> Any:
    if isinstance(value, np.ndarray) or np.isscalar(value):
        return pt.tensor(dtype=variable.dtype, shape=np.shape(value))
    return variable.type()


def conjuncts(condition: Any) -> Iterator[Any]:
    """The arrays that must be true throughout for a condition to hold throughout."""
    op = condition.owner and getattr(condition.owner.op, "scalar_op", condition.owner.op)
    if isinstance(op, AND | MakeVector | ScalarFromTensor):
        for each in condition.owner.inputs:
            yield from conjuncts(each)
    else:
        yield condition


def operations(graphs: Iterable[Any], inputs: Collection[Any] = ()) -> Iterator[Any]:
    """Every operation after `inputs`, with those inside composite ones such as `Truncated`."""
    for variable in ancestors(graphs, blockers=inputs):
        if variable.owner and variable not in inputs:
            yield variable.owner.op
            yield from operations(getattr(variable.owner.op, "inner_outputs", ()))

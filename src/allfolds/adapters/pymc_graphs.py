"""A PyMC model's prior and likelihood as NumPy functions, with its data frozen.

θ is the vector of all parameters, in the unconstrained space that PyMC's own samplers use. This
module needs PyMC, so it is imported only by a call of `from_pymc`.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from copy import deepcopy
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.distributions.transforms import _default_transform
from pymc.logprob.abstract import _logprob
from pymc.logprob.basic import transformed_conditional_logp
from pymc.logprob.transforms import IntervalTransform, LogOddsTransform, LogTransform
from pymc.logprob.utils import CheckParameterValue, local_remove_check_parameter
from pytensor.compile import SharedVariable
from pytensor.graph import clone_replace, rewrite_graph
from pytensor.graph.basic import equal_computations
from pytensor.graph.traversal import ancestors
from pytensor.scalar.basic import GT, LT
from pytensor.tensor.random.type import RandomType
from pytensor.tensor.shape import Shape, Shape_i

from allfolds.adapters.pymc_batches import Terms, batched, in_batches, in_pieces, rewritten
from allfolds.adapters.pymc_ordered import log_chance_of_order
from allfolds.adapters.pymc_rows import conjuncts
from allfolds.arrays import Flags, Floats
from allfolds.errors import InputError
from allfolds.hypotheses.ordered import OrderedNormals

#: The priors of the variables that have an ordered transform.
OrderedPriors = Mapping[Any, OrderedNormals]


class Densities:
    """The log prior, with its Jacobian, and the log likelihood as a function of θ and y.

    Where the model reads its observed `pm.Data` a second time, as a lag or a bound, it reads the
    symbol y too, so that the checks see every way in which the outcomes enter.
    """

    def __init__(self, model: Any, ordered: OrderedPriors) -> None:
        (self._variable,) = model.observed_RVs
        self._parameters = set(model.free_RVs)
        value = model.rvs_to_values[self._variable]
        self.observed = np.array(plain_tensor(value).eval(mode="FAST_COMPILE"))
        slot = value.type()
        *priors, terms = transformed_conditional_logp(
            [*model.free_RVs, self._variable],
            rvs_to_values={**model.rvs_to_values, self._variable: slot},
            rvs_to_transforms=model.rvs_to_transforms,
        )
        constant = np.float64(-sum(map(log_chance_of_order, ordered.values())))
        prior = pt.add(constant, *(plain_tensor(each).sum() for each in priors))
        terms = plain_tensor(terms)
        if any(isinstance(each.type, RandomType) for each in _read_by([terms, value])):
            raise InputError(
                f"the likelihood of {self._variable.name} is random, as with a Minibatch or a "
                "Simulator; give an exact one, on all the data"
            )
        self._sources = {each for each in _read_by([value]) if isinstance(each, SharedVariable)}
        if _read_by([prior]) & {slot, *self._sources}:
            raise InputError(
                f"a prior is dependent on the observed values of {self._variable.name}, which "
                "would then count twice; state it without them"
            )
        self._y = pt.tensor("y", dtype=value.dtype, shape=self.observed.shape)
        outcomes = {each: self._as_outcome(each) for each in self._sources & _read_by([terms])}
        outcomes[slot] = _like(slot, self._y)
        graphs = _frozen(clone_replace([prior, terms], outcomes, rebuild_strict=False))
        values = [model.rvs_to_values[each] for each in model.free_RVs]
        graphs, self._theta = pm.pytensorf.join_nonshared_inputs(
            model.initial_point(random_seed=0), graphs, values
        )
        self._prior, self._terms = _unnamed(graphs)

    def _as_outcome(self, source: Any) -> Any:
        held = source.get_value()
        if not np.array_equal(np.ravel(held), self.observed.ravel()):
            raise InputError(
                f"the observed values are computed from {source.name}, which the parameters read "
                "too, so the rows may be dependent; give the outcomes a pm.Data of their own"
            )
        return _like(source, self._y.reshape(held.shape))

    def normalised_by_construction(self) -> bool:
        """Whether PyMC wrote the whole likelihood, and no parameter reads the outcome itself."""
        node = self._variable.owner
        # A bound of censoring is part of the design, even where it equals the outcome.
        # `pymc.dims` has a class of its own for it.
        censored = type(node.op).__name__.endswith("CensoredRV")
        inputs = node.inputs[:1] if censored else node.inputs
        if _read_by(inputs) & self._sources:
            return False
        steps = operations([self._variable], self._parameters)
        authors = {_logprob.dispatch(type(op)).__module__ for op in steps}
        return all(name.startswith("pymc.") and not name.endswith(".custom") for name in authors)

    def shape_of_terms(self, theta: Floats) -> tuple[int, ...]:
        """Evaluated without compiling or optimising, so that no clash of shapes goes unseen."""
        terms = rewritten(self._terms, local_remove_check_parameter)
        point = {self._theta: theta, self._y: self.observed}
        return tuple(terms.eval(point, mode="FAST_COMPILE", on_unused_input="ignore").shape)

    def violations(self, theta: Floats) -> dict[str, Flags]:
        """For each requirement that PyMC puts on a distribution's parameters, the θ that fail it.

        PyMC keeps these apart from the support of the outcome. They are read directly because
        the likelihood can hide them: a mixture stays finite when one component is invalid.
        """
        conditions: dict[str, list[Any]] = {}
        for each in ancestors([self._prior, self._at_observed(self._terms)]):
            if each.owner and isinstance(each.owner.op, CheckParameterValue):
                requirement = each.owner.op.msg or "the conditions of check_parameters"
                parts = (part for whole in each.owner.inputs[1:] for part in conjuncts(whole))
                conditions.setdefault(requirement, []).extend(map(_holds_with_boundary, parts))
        if not conditions:
            return {}
        graph = pt.stack([pt.all(own) for own in conditions.values()])
        # NumPy does this one pass in less time than it would take to compile.
        holds = batched(graph, self._theta, mode="FAST_COMPILE")
        valid = [
            np.broadcast_to(holds(some), (len(some), len(conditions)))
            for some in in_pieces(theta, self.observed.size)
        ]
        return dict(zip(conditions, np.logical_not(np.concatenate(valid)).T, strict=True))

    def _at_observed(self, graph: Any) -> Any:
        observed = pt.constant(self.observed.copy(), dtype=self._y.dtype)
        return clone_replace(graph, {self._y: observed})

    def of_outcomes(self) -> Callable[[Floats, Floats], Floats]:
        """The terms of the log likelihood at one θ and any outcomes, a row for each observation."""
        # PyMC's checks of parameters are joint, so one invalid row would void all the others.
        terms = rewritten(self._terms, local_remove_check_parameter)
        function = pytensor.function([self._theta, self._y], terms, on_unused_input="ignore")

        def log_density(theta: Floats, y: Floats) -> Floats:
            try:
                values = function(theta, y.reshape(self.observed.shape).astype(self._y.dtype))
            except (IndexError, ValueError, ArithmeticError):
                # A table of probabilities, for one, has no entry outside its support.
                return np.full((len(y), 1), np.nan)
            return np.array(values, dtype=np.float64).reshape(len(y), -1)

        return log_density

    def of_particles(self, trial: Floats) -> tuple[Callable[[Floats], Floats], Terms]:
        """The log prior and the likelihood's terms, for many θ at once. `trial` has a few θ."""
        terms = pt.atleast_1d(self._terms)
        by_row = self._at_observed(terms.sum(axis=tuple(range(1, terms.ndim))))
        prior, size = batched(self._prior, self._theta), len(np.atleast_1d(self.observed))
        likelihood = in_batches(by_row, self._theta, size, trial)
        # Far proposals overflow PyMC's transforms. Its own samplers reject them too.
        return lambda theta: np.fmax(prior(theta), -np.inf), likelihood


def _holds_with_boundary(condition: Any) -> Any:
    """Whether a condition holds in every entry, with > read as ≥ and < as ≤.

    A continuous prior reaches a boundary by rounding, as when a logistic function gives exactly 1.
    Such a parameter is valid, and PyMC's likelihood of 0 is the right limit there.
    """
    comparison = getattr(condition.owner and condition.owner.op, "scalar_op", None)
    if isinstance(comparison, GT | LT):
        condition = condition | pt.eq(*condition.owner.inputs)
    return condition.all()


def prior_is_normalised(model: Any, ordered: OrderedPriors) -> bool:
    """Whether the log prior of θ is sure to be the density of its draws, constant and all.

    That holds for PyMC's usual distributions, each under a one-to-one map of its whole support. It
    may not for a user's own density or transform, a table of values, or a constrained vector.
    """
    for variable in model.free_RVs:
        op, transform = variable.owner.op, model.rvs_to_transforms[variable]
        usual = type(op).__module__ in (
            pt.random.basic.__name__,
            pm.distributions.continuous.__name__,
        )
        if not usual or isinstance(op, pm.Interpolated):
            return False
        if op.ndim_supp and not isinstance(op, pm.MvNormal):
            return False
        if transform is None or variable in ordered:
            continue
        default, free = _default_transform(op, variable), variable.type()
        if not isinstance(default, LogTransform | LogOddsTransform | IntervalTransform):
            return False
        maps = ([each.backward(free, *variable.owner.inputs)] for each in (transform, default))
        if not equal_computations(*maps):
            return False
    return True


def prior_sampler(
    model: Any, ordered: OrderedPriors
) -> Callable[[np.random.Generator, int], Floats]:
    """Draws of θ from the prior.

    PyMC's own draws ignore an order, so those of the `ordered` variables are inputs to its graph.
    """
    inputs = {variable: variable.type() for variable in ordered}
    (one,) = _unnamed(_frozen([_one_draw(model, inputs)]))
    updates = pm.pytensorf.collect_default_updates(one)
    draws = pt.lscalar("draws")
    sequences = [pt.tensor(shape=(None, *each.type.shape)) for each in inputs.values()]

    # The loop is compiled too, since a call from Python costs far more than a draw.
    def step(*given: Any) -> Any:
        replaced = dict(zip([*inputs.values(), *updates], given, strict=True))
        return clone_replace([one, *updates.values()], replaced)

    steps = pytensor.scan(
        step, sequences, outputs_info=[None, *updates], n_steps=draws, return_updates=False
    )
    draw = pytensor.function([draws, *sequences], steps[0] if updates else steps)

    def sample(rng: np.random.Generator, count: int) -> Floats:
        pm.pytensorf.reseed_rngs(list(updates), int(rng.integers(2**62)))
        in_order = [prior.sample(rng, count) for prior in ordered.values()]
        try:
            theta = np.array(draw(count, *in_order), dtype=np.float64)
        except NotImplementedError as error:
            raise InputError(f"PyMC cannot draw from the prior: {error}") from None
        if not np.isfinite(theta).all():
            raise InputError(
                "some draws from the prior are invalid, overflow or lie on its edge; narrow it, "
                "and keep any parameter of a prior within its valid range"
            )
        return theta

    return sample


def _one_draw(model: Any, inputs: Mapping[Any, Any]) -> Any:
    """The graph of θ, in which `inputs` gives some variables' own parts of it."""
    parts = []
    values = {}
    for variable in model.free_RVs:
        transform = model.rvs_to_transforms[variable]
        if variable in inputs:
            part = inputs[variable]
            values[variable] = pt.specify_shape(transform.backward(part), variable.type.shape)
        elif transform is None:
            part = variable
        else:
            part = transform.forward(variable, *variable.owner.inputs)
        parts.append(plain_tensor(part).ravel())
    return clone_replace(pt.concatenate(parts), values)


def operations(graphs: Iterable[Any], inputs: Collection[Any] = ()) -> Iterator[Any]:
    """Every operation after `inputs`, with those inside composite ones such as `Truncated`."""
    for variable in ancestors(graphs, blockers=inputs):
        if variable.owner and variable not in inputs:
            yield variable.owner.op
            yield from operations(getattr(variable.owner.op, "inner_outputs", ()))


def _read_by(graphs: list[Any]) -> set[Any]:
    """The variables on whose values the graphs depend, as opposed to their shapes alone."""
    shapes = [v for v in ancestors(graphs) if v.owner and isinstance(v.owner.op, Shape | Shape_i)]
    return set(ancestors(graphs, blockers=shapes))


def _frozen(graphs: list[Any]) -> list[Any]:
    """Copies of the graphs that share no data, dimension or generator with the model."""
    copies = {}
    for each in ancestors(graphs):
        if isinstance(each, SharedVariable) and isinstance(each.type, RandomType):
            copies[each] = pytensor.shared(deepcopy(each.get_value()))
        elif isinstance(each, SharedVariable):
            copies[each] = each.type.make_constant(each.get_value(borrow=False), each.name)
        elif isinstance(each, pt.TensorConstant) and each.data.size > 1:
            # A constant can be a view of the user's array.
            copies[each] = each.type.make_constant(each.data.copy(), each.name)
    return list(clone_replace(graphs, copies))


def _lowered(graphs: Any) -> list[Any]:
    return list(rewrite_graph(clone_replace(list(graphs)), include=("lower_xtensor",), clone=False))


def _unnamed(graphs: Any) -> list[Any]:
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


def _like(variable: Any, tensor: Any) -> Any:
    """The tensor, with the names of the variable's axes if it has any."""
    if isinstance(variable.type, pt.TensorType):
        return tensor
    from pytensor.xtensor import as_xtensor

    return as_xtensor(tensor, dims=variable.type.dims)

"""Any regression with one random intercept.

Given the coefficients and the sd τ, levels are independent, and each is a one-dimensional integral:
Z(S | θ) = Π_levels ∫ Π_rows P(y | η + u) N(u | 0, τ²) du. A datum's score is the ratio of its
levels' integrals with and without it. Where η is a vector, each of its elements has an intercept of
its own, and the integral has an *axis* for each.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any, NamedTuple, Self

import numpy as np

from allfolds.arrays import Flags, Floats, Ints
from allfolds.numerics import lattice
from allfolds.numerics.simd import LANES
from allfolds.structures.collapsed import Collapsed
from allfolds.structures.dense import sum_runs
from allfolds.structures.generalised import GeneralisedLinear, Unknown
from allfolds.structures.parametric import in_whole_vectors

#: The most likelihood terms to compute at once.
NUMBERS = 2**17
#: A node this far below its integral has too few digits to divide a datum out of.
LOST = 1e9
#: The numbers of nodes for an integral with several axes.
PRIMES = 31, 61, 127


class Search(NamedTuple):
    """For an integrand's peak. See `lattice.approach_peaks`."""

    steps: int
    close: float
    settle: bool
    #: The prior's sd is taken to be so many times wider.
    fainter: float


CONCAVE = Search(12, 3.0, settle=True, fainter=1.0)
#: A heavy-tailed likelihood has broad shoulders round a narrow peak. The prior may make a second
#: peak, which has its own lattice, so the search is for the data's.
ANY_SHAPE = Search(20, 1.2, settle=True, fainter=4.0)


@dataclass(frozen=True)
class Cells:
    """A batch's rows, sorted into the sets that each make one integral."""

    log_density: Callable[..., Floats]
    #: Its arguments: η by axis, the data's columns, and the other parameters.
    eta: Floats
    is_vector: bool
    observed: dict[str, Floats]
    parameters: dict[str, Floats]
    #: By subset and row: its cell, or −1 for padding.
    cell: Ints
    #: By cell, in rising order.
    keys: Ints

    @classmethod
    def of(cls, plain: GeneralisedLinear, theta: Floats, rows: Ints, keys: Ints) -> Self:
        """Rows with one key share a cell. Those with a negative key are left out."""
        kept = np.argsort(keys < 0, axis=1, kind="stable")[:, : (keys >= 0).sum(axis=1).max()]
        rows, keys = (np.take_along_axis(part, kept, axis=1) for part in (rows, keys))
        distinct = np.unique(keys[keys >= 0])
        cell = np.where(keys < 0, -1, np.searchsorted(distinct, keys))
        parameters = plain.arguments(theta, rows)
        eta = parameters.pop("eta")
        is_vector = bool(plain.predictors["eta"].shape)
        by_axis = eta if is_vector else eta[None]
        observed = {name: parameters.pop(name) for name in plain.observed}
        return cls(plain.log_density, by_axis, is_vector, observed, parameters, cell, distinct)

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.cell[self.cell >= 0], minlength=len(self.keys))

    def at(self, nodes: Floats, which: Ints | None = None) -> Floats:
        """Each cell's log likelihood at its own nodes, or at those of the cell which[cell].

        The nodes go by axis, cell, node and draw.
        """
        count = nodes.shape[2]
        given = {
            name: each.repeat(count, axis=-2)
            if name in self.observed or each.shape[-2] > 1
            else each
            for name, each in (self.observed | self.parameters).items()
        }
        owner = self.cell if which is None else which[self.cell]
        shifted = [lattice.shifted(*axis, owner) for axis in zip(self.eta, nodes, strict=True)]
        eta = np.stack(shifted) if self.is_vector else shifted[0]
        terms = np.ascontiguousarray(self.log_density(eta=eta, **given), np.float64)
        return lattice.summed(terms, self.cell, len(self.keys), count)

    def peaks(self, sd: Floats, search: Search) -> Floats:
        """By axis, the centre and the scale of each cell's likelihood × N(0, sd²)."""
        sd = search.fainter * sd
        axes = len(self.eta)
        peaks = np.array([[0 * sd, sd, np.ones(sd.shape)]] * axes)
        # Each axis's peak moves with the others, so several are searched twice in turn.
        for axis in [*range(axes)] * min(axes, 2):
            peaks[axis, 2] = 1.0
            self._climb(axis, sd, peaks, search)
        return peaks[:, :2]

    def _climb(self, axis: int, sd: Floats, peaks: Floats, search: Search) -> None:
        steps, close, settle, _ = search
        nodes = peaks[:, 0, :, None].repeat(3, axis=2)
        for step in range(1, steps + 1):
            nodes[axis] = lattice.brackets(peaks[axis])
            lattice.approach_peaks(self.at(nodes), sd, peaks[axis], close, settle)
            if not (moving := np.flatnonzero(peaks[axis, 2].max(axis=0, initial=0))).size:
                return
            # A few draws, mostly from the prior, take much longer than the rest.
            if settle and len(draws := in_whole_vectors(moving[None])[0]) <= sd.shape[1] / 2:
                some = peaks.take(draws, axis=-1)
                rest = search._replace(steps=steps - step)
                self._only(draws)._climb(axis, sd.take(draws, axis=-1), some, rest)
                peaks[..., draws] = some
                return

    def _only(self, draws: Ints) -> Self:
        parameters = {name: each.take(draws, axis=-1) for name, each in self.parameters.items()}
        return replace(self, eta=self.eta.take(draws, axis=-1), parameters=parameters)


@dataclass(frozen=True)
class RandomInterceptModel(Collapsed):
    """θ is that of the `plain` regression, and then τ if it is unknown.

    Each integral's random shift is a hash of θ and the level. So the scores of held data use the
    very integrals that weighted θ, and their errors cancel.
    """

    plain: GeneralisedLinear
    #: By row.
    level: Ints
    sd: float | Unknown
    #: The shared parameter that τ is in units of, if any.
    unit: str | None
    #: Unshifted lattices, with a like search for each θ, make the likelihood smooth in θ.
    smooth: bool = False

    @property
    def levels(self) -> int:
        return int(self.level.max()) + 1

    @cached_property
    def has_independent_data(self) -> bool:
        """They are if no level has rows in two data."""
        datum = np.repeat(np.arange(self.d), np.diff(self.starts))
        return len(np.unique(self.level[self.order] * self.d + datum)) == len(np.unique(self.level))

    @property
    def log_concave(self) -> bool:
        return self.plain.log_concave

    @property
    def _axes(self) -> int:
        return prod(self.plain.predictors["eta"].shape)

    def shared_values(self, theta: Floats) -> dict[str, Any]:
        return self.plain.shared_values(theta)

    def sample_prior(self, rng: np.random.Generator, count: int) -> Floats:
        theta = self.plain.sample_prior(rng, count)
        if isinstance(self.sd, float):
            return theta
        return np.column_stack([theta, self.sd.sample(rng, count)])

    def log_prior(self, theta: Floats) -> Floats:
        own = 0.0 if isinstance(self.sd, float) else self.sd.log_density(theta[..., -1])
        return self.plain.log_prior(theta[..., : self.plain.dimension]) + own

    def with_tighter_guards(self, factor: float) -> Self:
        sd = self.sd if isinstance(self.sd, float) else self.sd.tightened(factor)
        return replace(self, plain=self.plain.with_tighter_guards(factor) or self.plain, sd=sd)

    def for_differences(self) -> Self:
        return replace(self, smooth=True)

    def _nodes(self, given: int) -> int:
        """The integrals' errors add up, so many levels need more nodes."""
        levels = min(given * self.rows_per_datum, self.levels)
        if self._axes > 1:
            return PRIMES[(levels > 32) + (self._axes > 2)]
        return 8 if levels <= 32 else 12 if levels <= 256 else 16

    def evaluations(self, given: int, held: int = 0) -> float:
        terms = self._axes * (self._nodes(given) * (2 - self.log_concave) + 9)
        return terms * self.plain.evaluations(given, held)

    def evaluate(
        self, theta: Floats, given: Ints, held: Ints, *, within: bool
    ) -> tuple[Floats, Floats]:
        totals, scores = np.zeros(theta.shape[:2]), np.empty((*held.shape, theta.shape[1]))
        count = self._nodes(given.shape[1])
        rows = self.rows_per_datum * max(1, given.shape[1] + held.shape[1])
        for some, draws in _tiles(theta, int(NUMBERS / (rows * count * (2 - self.log_concave)))):
            own = theta[some, draws]
            cells = Cells.of(self.plain, own, *self._keyed(given[some], by_datum=False))
            nodes, log_weights = self._lattices(cells, own, cells.keys, 1, count)
            values = cells.at(nodes)
            every = np.arange(len(values))
            integrals = lattice.log_integrals(log_weights, every, values, 1.0)
            if given.size:
                totals[some, draws] = _sums(integrals, cells.keys // self.levels)
            if held.size:
                log_weights += values - integrals[:, None]
                fitted = _Fitted(cells, nodes, log_weights, integrals)
                by_datum = self._scores(own, fitted, held[some], within, count)
                scores[some, :, draws] = by_datum.reshape(len(own), held.shape[1], -1)
        return totals, scores

    def _keyed(self, subsets: Ints, *, by_datum: bool) -> tuple[Ints, Ints]:
        """The rows, and a key that tells their subset or their datum, and then their level."""
        rows, padding = self.rows_in(subsets)
        real: Flags = np.ones(rows.shape, bool) if padding is None else ~padding
        place = np.repeat(np.arange(subsets.size), np.diff(self.starts)[subsets].ravel())
        keys = np.full(rows.shape, -1)
        owner = place if by_datum else place // max(1, subsets.shape[1])
        keys[real] = owner * self.levels + self.level[rows[real]]
        return rows, keys

    def _lattices(
        self, cells: Cells, theta: Floats, keys: Ints, per_subset: int, count: int
    ) -> tuple[Floats, Floats]:
        subset, level = keys // (self.levels * per_subset), keys % self.levels
        sd = self.sd if isinstance(self.sd, float) else self.sd.value(theta[..., -1])
        unit = self.shared_values(theta)[self.unit] if self.unit else 1.0
        sd = np.full(theta.shape[:2], sd * unit)[subset]
        search = (CONCAVE if self.log_concave else ANY_SHAPE)._replace(settle=not self.smooth)
        hashes = theta.view(np.uint64).sum(axis=2)[subset]

        def shifts(number: int) -> Floats:
            if self.smooth:
                return np.full(sd.shape, 0.5)
            return lattice.random_shifts(hashes, number * self.levels + level)

        rules = []
        for axis, peak in enumerate(cells.peaks(sd, search)):
            centres, scales = np.stack([peak] if self.log_concave else [peak, [0 * sd, sd]], axis=1)
            rules.append(lattice.lattices(centres, scales, sd, shifts(axis), count))
        return lattice.product(rules, [shifts(self._axes + axis) for axis in range(1, self._axes)])

    def _scores(
        self, theta: Floats, fitted: "_Fitted", held: Ints, within: bool, count: int
    ) -> Floats:
        """A held datum has a *part* in each of its levels. It uses the given rows' nodes there."""
        rows, keys = self._keyed(held, by_datum=True)
        parts, (cells, nodes, log_weights, integrals) = (
            Cells.of(self.plain, theta, rows, keys),
            fitted,
        )
        datum, level = np.divmod(parts.keys, self.levels)
        wanted = datum // held.shape[1] * self.levels + level
        which, unseen = np.searchsorted(cells.keys, wanted), ~np.isin(wanted, cells.keys)
        if unseen.any():
            own = Cells.of(
                self.plain, theta, rows, np.where(np.isin(keys, parts.keys[unseen]), keys, -1)
            )
            more = self._lattices(own, theta, own.keys, held.shape[1], count)
            which[unseen] = len(log_weights) + np.arange(len(own.keys))
            nodes = np.concatenate([nodes, more[0]], axis=1)
            log_weights = np.concatenate([log_weights, more[1]])
        values = parts.at(nodes, which)
        if not within:
            return _sums(lattice.log_integrals(log_weights, which, values, 1.0), datum)
        log_weights[log_weights < -LOST] = -np.inf
        scores = -lattice.log_integrals(log_weights, which, values, -1.0)
        # With no other row, the integral without the part is 1.
        alone = parts.sizes == cells.sizes[which]
        scores[alone] = integrals[which[alone]]
        return _sums(scores, datum)


class _Fitted(NamedTuple):
    """The given cells' nodes, their posterior log weights, and their log integrals."""

    cells: Cells
    nodes: Floats
    log_weights: Floats
    integrals: Floats


def _tiles(theta: Floats, room: int) -> Iterator[tuple[slice, slice]]:
    """Some subsets and some of their draws, about `room` draws in all."""
    count, draws = theta.shape[:2]
    many, step = max(1, room // draws), LANES * max(1, room // LANES)
    for s, i in np.ndindex(-(-count // many), -(-draws // step)):
        yield slice(s * many, (s + 1) * many), slice(i * step, (i + 1) * step)


def _sums(values: Floats, owners: Ints) -> Floats:
    """Over the runs of `owners`, which count up from 0 with no gap."""
    return values if owners[-1] == len(owners) - 1 else sum_runs(values, np.bincount(owners))

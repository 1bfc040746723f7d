"""The vector type beside the same loop in plain numba.

The loop is the sampler's hottest: a Givens update that adds a row to each of LANES regressions.
Plain numba gets two tries, with the same compiler options: one regression at a time, and all of
them in an innermost loop, which LLVM is free to vectorise.
"""

from collections.abc import Callable, Iterator

import numba
import numpy as np

from allfolds.arrays import Floats
from allfolds.engines.blocks.linear import _rotate
from allfolds.numerics.simd import LANES, aligned, copy
from timing.clock import Clock
from timing.measurement import Measurement

ROWS = 500
PASSES = 100
jit = numba.njit(fastmath={"contract"}, error_model="numpy")


@jit
def with_vectors(fit: Floats, rows: Floats, row: Floats) -> None:
    rank, flat_fit, flat_row = len(row) - 1, fit.reshape(-1), row.reshape(-1)
    for source in rows.reshape(len(rows), -1):
        copy(source, flat_row)
        _rotate(flat_fit, flat_row, rank)


@jit
def one_at_a_time(fits: Floats, rows: Floats, row: Floats) -> None:
    rank = len(row) - 1
    for lane in range(LANES):
        for number in range(rows.shape[1]):
            for j in range(rank + 1):
                row[j] = rows[lane, number, j]
            weight, place = 1.0, 0
            for i in range(rank):
                lead, precision = row[i], fits[lane, place]
                fits[lane, place] = grown = precision + weight * lead * lead
                inverse = 1.0 / grown
                cosine, sine = precision * inverse, weight * lead * inverse
                weight *= cosine
                # Unsigned, so that numba need not allow for an index from the end.
                for j in range(np.uint32(i + 1), np.uint32(rank + 1)):
                    at = np.uint32(place + j - i)
                    entry, rest = fits[lane, at], row[j]
                    fits[lane, at], row[j] = cosine * entry + sine * rest, rest - lead * entry
                place += rank + 1 - i


@jit
def lanes_innermost(fit: Floats, rows: Floats, row: Floats) -> None:
    rank = len(row) - 1
    weight, lead, cosine, sine = np.empty(LANES), np.empty(LANES), np.empty(LANES), np.empty(LANES)
    for number in range(len(rows)):
        for j in range(rank + 1):
            for s in range(LANES):
                row[j, s] = rows[number, j, s]
        weight[:], place = 1.0, 0
        for i in range(rank):
            for s in range(LANES):
                lead[s], precision = row[i, s], fit[place, s]
                fit[place, s] = grown = precision + weight[s] * lead[s] * lead[s]
                inverse = 1.0 / grown
                cosine[s], sine[s] = precision * inverse, weight[s] * lead[s] * inverse
                weight[s] *= cosine[s]
            place += 1
            for j in range(i + 1, rank + 1):
                for s in range(LANES):
                    entry, rest = fit[place, s], row[j, s]
                    fit[place, s] = cosine[s] * entry + sine[s] * rest
                    row[j, s] = rest - lead[s] * entry
                place += 1


def row_seconds(loop: Callable[..., None], p: int, clock: Clock) -> tuple[float, Floats]:
    """The time for one row of one regression, and the fits after one pass over the rows."""
    rows = np.random.default_rng(0).normal(size=(ROWS, p + 1, LANES))
    prior = np.eye(p, p + 1)[np.triu_indices(p, m=p + 1)]
    fits = aligned(len(prior), LANES)
    fits += prior[:, None]
    row = aligned(p + 1, LANES)
    if loop is one_at_a_time:
        fits = fits.T.copy()
        rows = rows.transpose(2, 0, 1).copy()
        row = np.empty(p + 1)
    loop(fits, rows, row)
    first = (fits.T if loop is one_at_a_time else fits).copy()
    seconds = clock.best(lambda: [loop(fits, rows, row) for _ in range(PASSES)]).seconds
    return seconds / (PASSES * ROWS * LANES), first


def loops(case: str, clock: Clock) -> Iterator[Measurement]:
    for p in (3, 10, 30):
        seconds, expected = row_seconds(with_vectors, p, clock)
        yield Measurement(with_vectors.__name__, seconds, d=p)
        for plain in (one_at_a_time, lanes_innermost):
            seconds, fits = row_seconds(plain, p, clock)
            np.testing.assert_allclose(fits, expected, rtol=1e-9, atol=1e-12)
            yield Measurement(plain.__name__, seconds, d=p)

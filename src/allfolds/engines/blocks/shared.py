"""What the scorers share, in forms that compiled code can take."""

from typing import NamedTuple

from allfolds.arrays import Floats, Ints


class Sums(NamedTuple):
    """Running sums of scores. Order i adds to row i mod LANES of both tables."""

    #: Summed over the data, for each of the octave's scales.
    by_scale: Floats
    #: Summed over the scales with `weights`, for each datum.
    by_datum: Floats
    weights: Floats


class Blocks(NamedTuple):
    """The first `span` positions of an order, in blocks of `width` data.

    Each block is scored given the `given[i]` data that follow it, for each i. `given` rises.
    """

    given: Ints
    width: int
    span: int

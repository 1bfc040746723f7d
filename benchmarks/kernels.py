"""How far each hot loop is from the cost of its arithmetic. python benchmarks/kernels.py

The yardstick is the rate of a large matrix product on the same core, in the same run. A division
or a square root counts as 10 operations, and a logarithm as 40.
"""

from functools import partial

import numpy as np
from common import example, regression, regression_data, timed

import allfolds as af
from allfolds.engines import Options, plan
from allfolds.engines.blocks.sampler import OctaveScorer
from allfolds.engines.blocks.shared import Sums
from allfolds.engines.sampling.scales import Octave
from allfolds.hypotheses import Data
from allfolds.numerics.simd import LANES
from allfolds.numerics.threads import serial_blas

SLOW, LOG, P = 10, 40, 10


def seconds_per_datum(
    scorer: OctaveScorer, scales: list[int], width: int, orders: int = LANES
) -> float:
    octave = Octave(np.array(scales), scales[-1] - 1, False, width, scorer.d)
    shuffled = np.random.default_rng(0).permuted(np.tile(np.arange(scorer.d), (orders, 1)), axis=1)
    sums = Sums(np.zeros((LANES, len(scales))), np.zeros((LANES, scorer.d)), np.ones(len(scales)))
    return timed(partial(scorer.score, octave, shuffled, sums), 9)[0] / shuffled.size


def scorer_for(hypothesis: af.Hypothesis, frame: object) -> OctaveScorer:
    return plan(hypothesis.bind(Data.of(frame, "y")), Options(method="sampled")).engine.scorer


def main() -> None:
    matrix = np.ones((1000, 1000))
    rate = 2e9 / timed(lambda: matrix @ matrix, 5)[0]
    print(f"matrix product: {rate / 1e9:.0f} operations a nanosecond")

    def show(name: str, seconds: float, operations: float) -> None:
        print(f"{name}: {seconds * 1e9:.1f} ns, {seconds * rate / operations:.1f} × its arithmetic")

    for d, orders in ((1024, 20 * LANES), (100_000, LANES)):
        cost = partial(
            seconds_per_datum,
            scorer_for(regression(P), regression_data(d, P)),
            width=128,
            orders=orders,
        )
        fetching = cost([1])
        show(
            f"d = {d:,}, adding a row", cost([129]) - fetching, P * (P + 1) * 5 / 2 + P * (7 + SLOW)
        )
        show(
            f"d = {d:,}, scoring a row",
            (cost([1, 2, 3, 4, 5]) - fetching) / 4,
            P * (P + 4) + SLOW + LOG,
        )
        print(f"d = {d:,}, fetching and crediting a row, once an octave: {fetching * 1e9:.0f} ns")
    dense, k = scorer_for(*example("mauna_loa", "full")), 260
    show("dense factorisation, each datum", seconds_per_datum(dense, [k + 1], k + 1), k**2 * 4 / 3)

    # With m rows to go, 2^(1 − m) of a step falls to each subset.
    m = np.arange(1, 24)
    share, frame = 2.0 ** (1 - m), regression_data(24, 7)
    turns = np.minimum(m, 7) - 1
    steps = {
        "enumeration, regression": (
            regression(7),
            turns * (6 * (m - turns / 2) + 2 * SLOW + 5) + m + (LOG + 2 * SLOW) / 2,
        ),
        "enumeration, covariance": (
            af.MultivariateNormal(0, np.eye(24) + 1),
            (3 * m * (m + 1) / 2 + LOG + SLOW) / 2,
        ),
    }
    for name, (hypothesis, operations) in steps.items():
        run = partial(af.decompose, hypothesis, frame, "y", method="exact", cores=1)
        show(name, timed(run, 5)[0] / 2**24, share @ operations)


if __name__ == "__main__":
    with serial_blas():
        main()

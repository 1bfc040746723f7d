"""One-dimensional integrals against a normal, by randomly shifted lattice rules.

A Student-t with two degrees of freedom is set at the integrand's peak. Its quantile function maps
the line to (0, 1), where the integrand is smooth and vanishes at both ends, so that the mean over
evenly spaced points converges very fast. A random shift of the points makes that mean unbiased for
any integrand (Cranley and Patterson 1976), which Gauss–Hermite quadrature is not. Importance
sampling stays exact with an unbiased likelihood (Tran, Scharth, Pitt and Kohn 2013).

Arrays go by integral, then node, then draw.
"""

import math
from typing import Any

import numpy as np

from allfolds.arrays import Floats, Ints
from allfolds.numerics.compiled import compiled, inlined
from allfolds.numerics.simd import LANES, load, log, splat, sqrt, store
from allfolds.numerics.special import at_least, at_most, exp_of_negative, if_less

#: The Student-t's scale, in sds of the integrand. A normal integrand then has the least error.
WIDER = 1.3
#: A stride in this ratio to the number of nodes spreads them most evenly over a square.
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


@compiled
def random_shifts(keys: Any, labels: Ints) -> Floats:
    """Uniform numbers that depend only on a key and a label, by the SplitMix64 hash."""
    shifts = np.empty(keys.shape)
    for c, i in np.ndindex(keys.shape):
        z = keys[c, i] + np.uint64(labels[c] + 1) * np.uint64(0x9E3779B97F4A7C15)
        z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        shifts[c, i] = (np.int32(z >> np.uint64(34)) + 0.5) * 2.0**-30
    return shifts


@compiled
def brackets(peaks: Floats) -> Floats:
    """Centre − scale, centre and centre + scale."""
    points = np.empty((peaks.shape[1], 3, peaks.shape[2]))
    for c, q in np.ndindex(len(points), 3):
        for i in range(0, peaks.shape[2], LANES):
            store(points[c, q], i, load(peaks[0, c], i) + (q - 1) * load(peaks[1, c], i))
    return points


@compiled
def approach_peaks(values: Floats, sd: Floats, peaks: Floats, close: float, settle: bool) -> None:
    """One safeguarded Newton step towards the peak of likelihood × N(0, sd²), in place.

    `peaks` holds the centres, the scales, and 1 where they still move. `values` are the log
    likelihoods at their `brackets`. Differences over so wide a step see the integrand's bulk, where
    derivatives would see one point. At a normal's own centre and sd the miss is 0.75. The search
    ends below `close`. With `settle`, each draw then stays put while the others go on.
    """
    for c in range(len(values)):
        centres, scales, moving = peaks[0, c], peaks[1, c], peaks[2, c]
        for i in range(0, values.shape[2], LANES):
            centre, scale, width = load(centres, i), load(scales, i), load(sd[c], i)
            pull, half = centre * scale / (width * width), 0.5 * scale * scale / (width * width)
            left = load(values[c, 1], i) - load(values[c, 0], i) - pull + half
            right = load(values[c, 1], i) - load(values[c, 2], i) + pull + half
            # A cliff on one side says little about the width of the other.
            most = 8.0 + 4.0 * at_most(at_least(left, 0.0 - left), at_least(right, 0.0 - right))
            left, right = at_most(left, most), at_most(right, most)
            # Where it is convex, the peak is near the higher end, and not far beyond.
            convex = if_less(left + right, splat(-0.25), splat(1.0), splat(0.0))
            bend, reach = at_least(left + right, 0.25 + 0.75 * convex), 4.0 - 3.0 * convex
            step = at_most(at_least(0.5 * (left - right) / bend, 0.0 - reach), reach)
            # On a slope, the curvature here is no guide to that at the peak.
            least = at_least(0.25 * at_least(step, 0.0 - step), splat(1 / 16))
            factor = at_least(1.0 / sqrt(bend), least)
            miss = step * step * bend + 0.25 * bend + 0.5 / bend + close * convex
            free = load(moving, i) if settle else splat(1.0)
            usable = if_less(miss, splat(np.inf), free, splat(0.0))
            store(centres, i, if_less(splat(0.0), usable, centre + step * scale, centre))
            store(scales, i, if_less(splat(0.0), usable, scale * factor, scale))
            store(moving, i, if_less(miss, splat(close), splat(0.0), usable))


@compiled
def lattices(
    centres: Floats, scales: Floats, sd: Floats, shifts: Floats, count: int
) -> tuple[Floats, Floats]:
    """Nodes u and log weights w, such that Σ e^w f(u) estimates ∫ f(u) N(u | 0, sd²) du.

    There are `count` nodes about each of several centres, which are the first axis. They are
    weighted as draws from the mixture of their Student-t's.
    """
    parts, integrals, draws = centres.shape
    nodes, log_weights = np.empty((2, integrals, parts * count, draws))
    for c, part, q in np.ndindex(integrals, parts, count):
        for i in range(0, draws, LANES):
            t, width = (load(shifts[c], i) + q) * (1 / count), load(sd[c], i)
            z = WIDER * (2.0 * t - 1.0) / sqrt(2.0 * t * (1.0 - t))
            u, density = load(centres[part, c], i) + load(scales[part, c], i) * z, splat(0.0)
            for other in range(parts):
                scale, gap = WIDER * load(scales[other, c], i), u - load(centres[other, c], i)
                square = 2.0 * scale * scale + gap * gap
                density += scale * scale / (square * sqrt(square))
            level = log(density * width * (count * math.sqrt(2 * math.pi)))
            store(nodes[c, part * count + q], i, u)
            store(log_weights[c, part * count + q], i, -0.5 * u * u / (width * width) - level)
    return nodes, log_weights


def product(rules: list[tuple[Floats, Floats]], shifts: list[Floats]) -> tuple[Floats, Floats]:
    """One rule for several axes, from each axis's n nodes and weights. The nodes go by axis first.

    Of the n^axes combinations it takes the n on a rank-1 lattice. Each later axis is
    turned by its uniform shift, so that every combination is equally likely and there is no bias.
    """
    nodes = [rules[0][0]]
    log_weights = rules[0][1]
    count = log_weights.shape[1]
    for axis, (rule, shift) in enumerate(zip(rules[1:], shifts, strict=True), 1):
        stride = pow(round(count / GOLDEN_RATIO), axis, count)
        turn = (count * shift).astype(np.int64)
        chosen = (stride * np.arange(count)[:, None] + turn[:, None]) % count
        nodes.append(np.take_along_axis(rule[0], chosen, axis=1))
        log_weights = log_weights + np.take_along_axis(rule[1], chosen, axis=1) + math.log(count)
    return np.stack(nodes) if shifts else nodes[0][None], log_weights


@compiled
def shifted(eta: Floats, nodes: Floats, which: Ints) -> Floats:
    """η + u by subset, row × node and draw. A row takes the nodes of the integral `which`."""
    count, draws = nodes.shape[1:]
    out = np.empty((len(eta), eta.shape[1] * count, draws))
    for s, j, q in np.ndindex(eta.shape[0], eta.shape[1], count):
        row, own, target = eta[s, j], nodes[which[s, j], q], out[s, j * count + q]
        for i in range(0, draws, LANES):
            store(target, i, load(row, i) + load(own, i))
    return out


@compiled
def summed(terms: Floats, which: Ints, integrals: int, count: int) -> Floats:
    """The reverse: each integral's sum over its rows. A row with a negative `which` has none."""
    out = np.zeros((integrals, count, terms.shape[2]))
    for s, j, q in np.ndindex(which.shape[0], which.shape[1], count):
        if which[s, j] >= 0:
            row, target = terms[s, j * count + q], out[which[s, j], q]
            for i in range(0, len(row), LANES):
                store(target, i, load(target, i) + load(row, i))
    return out


@inlined
def _term(log_weights: Floats, values: Floats, power: float, q: int, i: int) -> Any:
    return load(log_weights[q], i) + power * load(values[q], i)


@compiled
def log_integrals(log_weights: Floats, which: Ints, values: Floats, power: float) -> Floats:
    """log Σ e^(w + power · value) over the nodes, with the weights of the integral `which`."""
    out = np.empty((len(values), values.shape[2]))
    for c in range(len(values)):
        weights, own = log_weights[which[c]], values[c]
        for i in range(0, values.shape[2], LANES):
            top, total = splat(-1e300), splat(0.0)
            for q in range(len(own)):
                top = at_least(top, _term(weights, own, power, q, i))
            for q in range(len(own)):
                total += exp_of_negative(_term(weights, own, power, q, i) - top)
            store(out[c], i, top + log(total))
    return out

"""The search for the posterior's modes, from which every subset's own search starts.

Draws from the prior never reach a mode that only many data support. So half of the searches first
climb the likelihood alone, and some start far outside the prior.
"""

import numpy as np

from allfolds.arrays import Flags, Floats, Ints
from allfolds.engines.particles.laplace import Peaks, climb
from allfolds.engines.particles.model import MeteredModel
from allfolds.engines.particles.moves import DegenerateError
from allfolds.errors import InputError

#: Starts are drawn from the prior, widened by these factors.
WIDENINGS = 1, 1, 4, 30
STARTS = 32
MAX_MODES = 8
#: The prior's power while the likelihood is climbed. It still keeps a flat direction finite.
FAINT = 1e-6
#: A mode this far below the best, at every power of the likelihood, has no mass to speak of.
NEGLIGIBLE = 30.0
#: Where a line is searched for a valley. Even steps could all land on periodic peaks.
STOPS = np.linspace(0, 1, 12) ** np.sqrt(1.5)
#: The first climbs use no more rows than this.
MAX_ROWS = 2_000


def find_modes(model: MeteredModel, rng: np.random.Generator) -> Peaks:
    """Laplace's approximation at each mode that can matter to some subset."""
    peaks = _search(model, STARTS, rng)
    # Where there are several, there may be more.
    if len(peaks.centre) > 2:
        peaks = _search(model, 8 * STARTS, rng)
    if _prior_has_its_own(model, peaks, rng):
        own = model.prior.centre[None], model.prior.root[None]
        peaks = Peaks(*(np.concatenate(pair) for pair in zip(peaks, own, strict=True)))
    return peaks


def _search(model: MeteredModel, count: int, rng: np.random.Generator) -> Peaks:
    structure = model.structure
    every = np.arange(structure.d)
    some = rng.permutation(every)[: max(1, MAX_ROWS * structure.d // len(structure.order))]
    starts = _starts(model, some, count, rng)
    faint = climb(model, _copies(some, starts), starts, FAINT)[0]
    peaks = Peaks(*(np.concatenate(pair) for pair in zip(starts, faint, strict=True)))
    for data in [some, every][: 1 + (len(some) < len(every))]:
        peaks, masses = climb(model, _copies(data, peaks), peaks, close=1e-3)
        peaks = _distinct(model, data, peaks, masses)
    return _weighty(model, every, peaks)


def _copies(data: Ints, peaks: Peaks) -> Ints:
    return np.broadcast_to(data, (len(peaks.centre), len(data)))


def _starts(model: MeteredModel, data: Ints, count: int, rng: np.random.Generator) -> Peaks:
    """From each widening, the candidates that fit best, and as many others for their variety."""
    prior, starts = model.prior, []
    for widening in WIDENINGS:
        drawn = model.structure.sample_prior(rng, count * (32 if widening == 1 else 2))
        theta = prior.centre + widening * (drawn - prior.centre)
        _, log_prior, fits = model.evaluate(theta[None], data[None])
        possible = np.flatnonzero(log_prior[0] + fits[0] > -np.inf)
        half = count // len(WIDENINGS) // 2
        starts += [theta[possible[:half]], theta[possible[np.argsort(-fits[0, possible])[:half]]]]
    centre = np.concatenate([prior.centre[None], *starts])
    return Peaks(centre, np.tile(prior.root / 100, (len(centre), 1, 1)))


def _parted(model: MeteredModel, subsets: Ints, here: Floats, there: Floats) -> Flags:
    """Whether each subset's posterior has a valley between two points."""
    line = here[:, None] + STOPS[:, None] * (there - here)[:, None]
    _, log_prior, log_likelihood = model.evaluate(line, subsets)
    values = log_prior + log_likelihood
    lower = np.minimum(values[:, 0], values[:, -1])
    return np.asarray(values.min(axis=1) < lower - 0.5 - 1e-9 * np.abs(lower))


def _distinct(model: MeteredModel, data: Ints, peaks: Peaks, masses: Floats) -> Peaks:
    """The weightiest peak of each hill."""
    left = np.argsort(-masses)[: np.isfinite(masses).sum()]
    if not left.size:
        raise DegenerateError("none of them makes the data possible")
    kept = []
    while left.size:
        kept.append(left[0])
        others = peaks.centre[left]
        copies = np.broadcast_to(data, (len(left), len(data)))
        left = left[1:][_parted(model, copies, others, peaks.centre[left[:1]])[1:]]
    return Peaks(peaks.centre[kept], peaks.root[kept])


def _weighty(model: MeteredModel, every: Ints, peaks: Peaks) -> Peaks:
    """The peaks with some mass at some power of the likelihood, which stands for a subset size."""
    _, log_prior, log_likelihood = model.evaluate(peaks.centre[None], every[None])
    powers = np.geomspace(1 / len(every), 1, 50)[:, None]
    heights = log_prior + powers * log_likelihood + np.linalg.slogdet(peaks.root)[1]
    gaps = (heights.max(axis=1, keepdims=True) - heights).min(axis=0)
    masses = heights[-1]
    if (count := np.sum(masses > masses.max() - 4)) > MAX_MODES:
        raise InputError(
            f"the posterior has at least {count} modes of like mass, and the limit is {MAX_MODES}. "
            "If they are relabellings of a mixture, give its components distinct priors"
        )
    kept = np.lexsort((gaps, masses <= masses.max() - 4))[:MAX_MODES]
    kept = kept[gaps[kept] < NEGLIGIBLE]
    return Peaks(peaks.centre[kept], peaks.root[kept])


def _prior_has_its_own(model: MeteredModel, peaks: Peaks, rng: np.random.Generator) -> bool:
    """Whether some subsets have a mode on the prior's side, which all the data together erase."""
    d, modes = model.structure.d, len(peaks.centre)
    sizes = 3 ** np.arange(int(np.log(min(d, MAX_ROWS)) / np.log(3)) + 1)
    centre = np.vstack([peaks.centre, model.prior.centre])
    start = Peaks(centre, np.vstack([peaks.root, model.prior.root[None] / 100]))
    for size in sizes:
        subsets = _copies(rng.choice(d, size, replace=False), start)
        ends, values = climb(model, subsets, start)
        apart = _parted(model, subsets[:modes], ends.centre[:modes], ends.centre[modes:])
        if apart.all() and values[-1] > values.max() - NEGLIGIBLE:
            return True
    return False

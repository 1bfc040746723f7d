"""From hypotheses and data to a result. Every refusal comes before the first long computation."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from allfolds.api import screening
from allfolds.arrays import Floats
from allfolds.engines import Estimate, Options, Plan, plan
from allfolds.engines.estimate import Paused
from allfolds.errors import InputError, listing, located
from allfolds.hypotheses import Data, Hypothesis
from allfolds.hypotheses.regression.subsets import Member, Subsets
from allfolds.hypotheses.rivals import Rival, common_data, expanded, prior_of, require_comparable
from allfolds.numerics.threads import Workers, available_cores, serial_blas
from allfolds.results.comparison import Comparison
from allfolds.results.curve import Curve


@dataclass(frozen=True)
class Prepared:
    """A comparison that has been checked and priced, but not begun."""

    hypotheses: Mapping[str, Hypothesis]
    options: Options
    #: Of all the hypotheses but those that have `screening.stand_ins`.
    plans: dict[str, Plan]
    data: Data
    prior: Floats
    dropped: tuple[Any, ...]
    members: tuple[Member, ...] = ()

    @classmethod
    def of(
        cls,
        rivals: Mapping[str, Rival],
        data: Data,
        options: Options,
        prior_probabilities: Mapping[str, float] | None = None,
        *,
        drop_missing: bool = False,
    ) -> Self:
        hypotheses, members, stated = expanded(rivals, prior_probabilities)
        require_comparable(hypotheses)
        prior = prior_of(list(hypotheses), stated)
        data, dropped = without_missing(data, rivals) if drop_missing else (data, ())
        data = common_data(rivals, data)
        for name, rival in rivals.items():
            if isinstance(rival, Subsets):
                with located(f"hypothesis {name!r}"):
                    rival.require_distinct(data)
        plans = {}
        stand_ins = screening.stand_ins(members)
        with serial_blas():
            for name in (name for name in hypotheses if name not in stand_ins):
                with located(f"hypothesis {name!r}"):
                    plans[name] = plan(hypotheses[name].bind(data), options)
        return cls(hypotheses, options, plans, data, prior, dropped, members)

    @property
    def price(self) -> tuple[float, float]:
        """Nominal CPU seconds, and megabytes."""
        stand_ins = screening.stand_ins(self.members)
        costs = {name: self.plans[stand_ins.get(name, name)].cost for name in self.hypotheses}
        screened = [costs.pop(member.name) for member in self.members[: -screening.MOST_CURVES]]
        seconds = sum(each.seconds for each in costs.values())
        seconds += screening.PRICE_SHARE * sum(each.seconds for each in screened)
        # Engines run in turn. A curve leaves its streams of scores and Shapley values, and a
        # screened hypothesis its LOO scores.
        kept = self.data.d * (2e-3 * len(costs) + 8e-6 * len(screened))
        return seconds, max(each.megabytes for each in costs.values()) + kept

    def _plan_of(self, name: str) -> Plan:
        if name in self.plans:
            return self.plans[name]
        return plan(self.hypotheses[name].bind(self.data), self.options)

    def _tried(self, names: Iterable[str], cores: int | None) -> dict[str, Plan]:
        """So that one hypothesis is not refused after the work on another."""
        plans = {}
        for name in names:
            with located(f"hypothesis {name!r}"), working(name, cores) as workers:
                plans[name] = self._plan_of(name)
                plans[name].try_out(workers)
        return plans

    def _curve(self, name: str, work: Plan, estimate: Estimate) -> Curve:
        crowded = screening.is_crowded(self.members, self.data.d)
        curve = curve_of(work, estimate.compact() if crowded else estimate, self.data)
        return replace(curve, form=self.hypotheses[name].form(self.data))

    def _curves(self, plans: dict[str, Plan], cores: int | None) -> dict[str, Curve]:
        """Each plan is taken out of `plans` and let go, unless it may have to match a rival."""
        curves: dict[str, Curve] = {}
        unfinished: dict[str, tuple[Plan, Paused]] = {}
        most = Counter[int]()
        for name in list(plans):
            work = plans.pop(name)
            with located(f"hypothesis {name!r}"), working(name, cores) as workers:
                estimate = work.with_columns(work.run(workers), workers)
            curves[name] = self._curve(name, work, estimate)
            if estimate.paused:
                unfinished[name] = work, estimate.paused
                most |= Counter(estimate.paused.sweeps)
            del estimate  # Or its streams would stay in memory during the next run.
        for name, (work, paused) in unfinished.items():
            if any(sweeps < most[k] for k, sweeps in paused.sweeps.items()):
                with located(f"hypothesis {name!r}"), working(name, cores) as workers:
                    curves[name] = self._curve(name, work, work.resume(paused, most, workers))
        return curves

    def run(self, cores: int | None = None) -> Comparison:
        self._tried(self.plans, cores)
        with working("Ranking", cores) as workers:
            ends = screening.left_behind(self._plan_of, self.members, workers)
        leading = (name for name in self.hypotheses if name not in ends)
        curves = self._curves(self._tried(leading, cores), cores)
        by_name = dict(zip(self.hypotheses, self.prior, strict=True))
        prior = np.array([by_name[name] for name in (*curves, *ends)])
        result = Comparison(curves, prior, self.data.group, self.dropped, (), ends, self.members)
        if not result.possible:
            causes = [f"{name!r} by {listing(c.ruled_out_by)}" for name, c in curves.items()]
            kind = "row" if self.data.group is None else "group"
            raise InputError(f"the data rule out every hypothesis ({kind}s: {'; '.join(causes)})")
        return result


@contextmanager
def working(label: str, cores: int | None) -> Iterator[Workers]:
    if cores is not None and not (isinstance(cores, int) and cores >= 1):
        raise InputError(f"cores must be a whole number, at least 1, not {cores!r}")
    with serial_blas(), Workers(cores or available_cores(), label) as workers:
        yield workers


def curve_of(work: Plan, estimate: Estimate, data: Data) -> Curve:
    return Curve(
        replace(estimate, paused=None),
        data.labels,
        work.binding.notes,
        parameters=work.binding.parameters,
        from_frequencies=data.repeats is not None,
    )


def columns_used(data: Data, hypotheses: Iterable[Rival]) -> set[str | None]:
    named = (name for each in hypotheses for name in each.columns(data))
    return {data.outcome, data.group, *map(data.named, named)}


def without_missing(data: Data, hypotheses: Mapping[str, Rival]) -> tuple[Data, tuple[Any, ...]]:
    """Drop the rows with a missing value in any column that any hypothesis reads."""
    used = columns_used(data, hypotheses.values())
    gaps = data.frame[[name for name in data.frame if name in used]].isna()
    for name in gaps.columns[gaps.all()]:
        data.column(name)  # This refuses a column with no values, by its name.
    missing = gaps.any(axis=1)
    keep = np.flatnonzero(~missing.to_numpy())
    if not keep.size:
        raise InputError("every row has a missing value")
    array = None if data.array is None else data.array[keep]
    kept = replace(data, frame=data.frame.take(keep), array=array)
    return kept, tuple(data.frame.index[missing.to_numpy()].tolist())

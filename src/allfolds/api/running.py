"""From hypotheses and data to a result. Every refusal comes before the first long computation."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from allfolds.api import screening
from allfolds.api.effort import Unfinished, go_on
from allfolds.api.single import plan_for, scored, working, working_on
from allfolds.arrays import Floats
from allfolds.engines import Estimate, Options, Plan
from allfolds.engines.ends import ends_of
from allfolds.errors import InputError, listing, located
from allfolds.hypotheses import Data, Hypothesis
from allfolds.hypotheses.regression.subsets import Member, Subsets
from allfolds.hypotheses.rivals import Rival, common_data, expanded, prior_of, require_comparable
from allfolds.numerics.threads import serial_blas
from allfolds.results.comparison import Comparison
from allfolds.results.curve import SCREENED, Curve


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
    #: False if only the evidence and LOO are wanted.
    curve: bool = True

    @classmethod
    def of(
        cls,
        rivals: Mapping[str, Rival],
        data: Data,
        options: Options,
        prior_probabilities: Mapping[str, float] | None = None,
        *,
        drop_missing: bool = False,
        curve: bool = True,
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
                    plans[name] = plan_for(hypotheses[name], data, options, curve=curve)
        return cls(hypotheses, options, plans, data, prior, dropped, members, curve)

    @property
    def price(self) -> tuple[float, float]:
        """Nominal CPU seconds, and megabytes."""
        stand_ins = screening.stand_ins(self.members)
        costs = {name: self.plans[stand_ins.get(name, name)].cost for name in self.hypotheses}
        screened = [costs.pop(member.name) for member in self.members[: -screening.MOST_CURVES]]
        seconds = sum(each.seconds for each in costs.values())
        seconds *= 1 if self.curve else screening.PRICE_SHARE
        seconds += screening.PRICE_SHARE * sum(each.seconds for each in screened)
        # Engines run in turn. A curve leaves its streams of scores and Shapley values, and a
        # screened hypothesis its LOO scores.
        kept = self.data.d * (2e-3 * len(costs) + 8e-6 * len(screened))
        return seconds, max(each.megabytes for each in costs.values()) + kept

    def _plan_of(self, name: str) -> Plan:
        if name in self.plans:
            return self.plans[name]
        return plan_for(self.hypotheses[name], self.data, self.options, curve=self.curve)

    def run(
        self, cores: int | None = None, ranked: Callable[[Comparison], None] | None = None
    ) -> Comparison:
        """Before any curve is begun, `ranked` is given the comparison of the evidence and LOO."""
        screened = self._screened(cores)
        plans = {}
        with serial_blas():
            for name in (name for name in self.hypotheses if name not in screened):
                with located(f"hypothesis {name!r}"):
                    plans[name] = self._plan_of(name)
        if self.curve and ranked:
            ranked(self._comparison(self._ends(plans, cores), screened))
        # So that one hypothesis is not refused after the long work on another.
        for name in plans if self.curve else ():
            with working_on(name, cores) as workers:
                plans[name].try_out(workers)
        curves, unfinished = self._scored(plans, cores)
        return go_on(self._comparison(curves, screened), unfinished, cores)

    def _screened(self, cores: int | None) -> dict[str, Curve]:
        with working("Ranking", cores) as workers:
            ends = screening.left_behind(self._plan_of, self.members, workers)
        repeated = self.data.repeats is not None
        return {
            name: Curve(own, self.data.labels, from_frequencies=repeated, marginals=SCREENED)
            for name, own in ends.items()
        }

    def _ends(self, plans: Mapping[str, Plan], cores: int | None) -> dict[str, Curve]:
        curves = {}
        for name, work in plans.items():
            with working_on(name, cores) as workers:
                curves[name] = Curve(ends_of(work, workers), self.data.labels)
        return curves

    def _scored(
        self, plans: dict[str, Plan], cores: int | None
    ) -> tuple[dict[str, Curve], dict[str, Unfinished]]:
        """Each plan is taken out of `plans` and let go, unless its sampling may have to go on."""
        curves = {}
        unfinished = {}
        crowded = screening.is_crowded(self.members, self.data.d)
        for name in list(plans):
            work = plans.pop(name)
            with working_on(name, cores) as workers:
                curve, paused = scored(work, self.data, workers, curve=self.curve)
            if crowded and isinstance(curve.estimate, Estimate):
                curve = replace(curve, estimate=curve.estimate.compact())
            curves[name] = replace(curve, form=self.hypotheses[name].form(self.data))
            if paused:
                unfinished[name] = Unfinished(work, paused)
        return curves, unfinished

    def _comparison(self, curves: dict[str, Curve], screened: dict[str, Curve]) -> Comparison:
        by_name = dict(zip(self.hypotheses, self.prior, strict=True))
        prior = np.array([by_name[name] for name in (*curves, *screened)])
        result = Comparison(
            curves, prior, self.data.group, self.dropped, (), screened, self.members
        )
        if not result.possible:
            causes = [f"{name!r} by {listing(c.ruled_out_by)}" for name, c in curves.items()]
            kind = "row" if self.data.group is None else "group"
            raise InputError(f"the data rule out every hypothesis ({kind}s: {'; '.join(causes)})")
        return result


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

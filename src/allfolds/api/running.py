"""From hypotheses and data to a result. Every refusal comes before the first long computation."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from allfolds.api import effort, screening
from allfolds.api.ends import ends_of, plan_ends
from allfolds.api.posterior import marginals_of
from allfolds.arrays import Floats
from allfolds.engines import Ends, Estimate, Options, Plan, plan
from allfolds.engines.estimate import Paused
from allfolds.errors import InputError, listing, located
from allfolds.hypotheses import Data, Hypothesis
from allfolds.hypotheses.regression.subsets import Member, Subsets
from allfolds.hypotheses.rivals import Rival, common_data, expanded, prior_of, require_comparable
from allfolds.numerics.threads import Workers, available_cores, serial_blas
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
        if not self.curve:
            return self._comparison(dict(self._first_pass(plans, cores, {})), screened)
        if ranked:
            ranked(self._comparison(self._ends(plans, cores), screened))
        # So that one hypothesis is not refused after the long work on another.
        for name in plans:
            with _on(name, cores) as workers:
                plans[name].try_out(workers)
        return self._with_curves(plans, screened, cores)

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
            with _on(name, cores) as workers:
                curves[name] = Curve(ends_of(work, workers), self.data.labels)
        return curves

    def _first_pass(
        self, plans: dict[str, Plan], cores: int | None, unfinished: dict[str, tuple[Plan, Paused]]
    ) -> Iterator[tuple[str, Curve]]:
        """Each plan is taken out of `plans` and let go, unless it is put among the `unfinished`."""
        for name in list(plans):
            work = plans.pop(name)
            with _on(name, cores) as workers:
                curve, paused = scored(work, self.data, workers, curve=self.curve)
            if paused:
                unfinished[name] = work, paused
            curve = replace(curve, form=self.hypotheses[name].form(self.data))
            curve = self._holding(curve, curve.estimate)
            yield name, curve

    def _holding(self, curve: Curve, estimate: Estimate | Ends) -> Curve:
        if isinstance(estimate, Ends):
            return replace(curve, estimate=estimate)
        estimate = replace(estimate, paused=None)
        crowded = screening.is_crowded(self.members, self.data.d)
        return replace(curve, estimate=estimate.compact() if crowded else estimate)

    def _with_curves(
        self, plans: dict[str, Plan], screened: dict[str, Curve], cores: int | None
    ) -> Comparison:
        unfinished: dict[str, tuple[Plan, Paused]] = {}
        curves = dict(self._first_pass(plans, cores, unfinished))

        def done() -> effort.Sweeps:
            return {name: paused.sweeps for name, (_, paused) in unfinished.items()}

        def resume(wanted: effort.Sweeps) -> Comparison:
            for name, sweeps in wanted.items():
                work, paused = unfinished[name]
                with _on(name, cores) as workers:
                    estimate = work.resume(paused, sweeps, workers)
                curves[name] = self._holding(curves[name], estimate)
                reached = {k: max(count, sweeps[k]) for k, count in paused.sweeps.items()}
                unfinished[name] = work, estimate.paused or paused._replace(sweeps=reached)
            return self._comparison(dict(curves), screened)

        result = resume(effort.to_match(done()))
        matched = done()
        for _ in range(effort.ROUNDS if unfinished else 0):
            with serial_blas():
                wanted = effort.to_settle(result, done(), matched)
            if not wanted:
                break
            result = resume(wanted)
        return result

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


@contextmanager
def working(label: str, cores: int | None) -> Iterator[Workers]:
    if cores is not None and not (isinstance(cores, int) and cores >= 1):
        raise InputError(f"cores must be a whole number, at least 1, not {cores!r}")
    with serial_blas(), Workers(cores or available_cores(), label) as workers:
        yield workers


@contextmanager
def _on(name: str, cores: int | None) -> Iterator[Workers]:
    """Work on one hypothesis, whose name its progress and any refusal carry."""
    with located(f"hypothesis {name!r}"), working(name, cores) as workers:
        yield workers


def plan_for(hypothesis: Hypothesis, data: Data, options: Options, *, curve: bool) -> Plan:
    if not isinstance(curve, bool | np.bool_):
        raise InputError(f"curve must be True or False, not {curve!r}")
    return (plan if curve else plan_ends)(hypothesis.bind(data), options)


def scored(work: Plan, data: Data, workers: Workers, *, curve: bool) -> tuple[Curve, Paused | None]:
    """One hypothesis's result, and its sampling if that can go on."""
    estimate = work.with_columns(work.run(workers), workers) if curve else ends_of(work, workers)
    paused = None
    if isinstance(estimate, Estimate):
        paused = estimate.paused
        estimate = replace(estimate, paused=None)
    result = Curve(
        estimate,
        data.labels,
        work.binding.notes,
        parameters=work.binding.parameters,
        from_frequencies=data.repeats is not None,
        marginals=marginals_of(work, workers),
    )
    return result, paused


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

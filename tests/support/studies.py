"""Studies, without the workflow."""

import numpy as np
import pandas as pd

from allfolds.engines import Options
from allfolds.studies.criteria import criteria_at
from allfolds.studies.measures import Tally
from allfolds.studies.replicates import Replicates
from allfolds.studies.scenario import Layout, Seeds, simulate
from allfolds.studies.scoring import Scorer


def replicates_of(hypotheses, truth, layout, count, parts=(), fixed=None, name="truth"):
    """`count` is how many replicates there are, or a list of their numbers."""
    seeds = Seeds(1, "test", name)
    every = range(count) if isinstance(count, int) else count
    draws = simulate(truth, fixed or {}, layout, seeds, every, "")
    scored = {
        key: Scorer(each, Options(), layout, parts).score(seeds, every, layout.sample(draws), "")
        for key, each in hypotheses.items()
    }
    prior = np.full(len(hypotheses), 1 / len(hypotheses))
    return Replicates(scored, prior, layout, seeds, every, "", lambda: draws, hypotheses.get)


def study(hypotheses, truth, layout, count, criteria=None, fixed=None, name="truth"):
    """The tables of one condition."""
    criteria = criteria_at(layout.d, criteria or {})
    tally, parts = Tally(list(hypotheses), criteria), {p for each in criteria for p in each.needs}
    tally.add(replicates_of(hypotheses, truth, layout, count, parts, fixed, name))
    return {table: pd.DataFrame(columns) for table, columns in tally.tables()._asdict().items()}


def curves_at_once(hypothesis, outcomes):
    """The closed-form curves of data sets that are the rows of an array, or None."""
    count, d = np.shape(outcomes)
    stacked = hypothesis.bind_stack(Layout(d, {}).stack({"y": outcomes}, count, with_test=False))
    return stacked and stacked.curves()

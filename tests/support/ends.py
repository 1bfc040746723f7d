"""The evidence and LOO with no curve, which is many times quicker."""

from allfolds.engines import Options, plan
from allfolds.hypotheses import Data
from allfolds.numerics.threads import Workers


def ends(hypothesis, frame, outcome="y", seed=1):
    data = Data.of(frame, hypothesis.named_outcome() or outcome)
    return plan(hypothesis.bind(data), Options(seed=seed)).ends(Workers())

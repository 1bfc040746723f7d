"""Posterior probabilities and Good's weight of evidence, over an exhaustive set of hypotheses.

The last axis runs over hypotheses, so that many replicates can be treated at once.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy.special import softmax

from allfolds.arrays import Floats
from allfolds.hypotheses.regression.subsets import Member


def posterior(log_evidence: Floats, prior: Floats) -> Floats:
    """P(H_h | D) = P(D | H_h) P(H_h) / Σ P(D | H_h′) P(H_h′), eq. (1b)."""
    return np.asarray(softmax(log_evidence + np.log(prior), axis=-1))


def weight_of_evidence(log_evidence: Floats, prior: Floats) -> Floats:
    """log P(D | H_h) − log P(D | not H_h), eq. (4).

    P(D | not H_h) is the mean of the other evidences, weighted by their prior probabilities.
    """
    rivals = _all_but_each(log_evidence + np.log(prior)) - _all_but_each(np.log(prior))
    return np.asarray(log_evidence - rivals)


def _all_but_each(logs: Floats) -> Floats:
    """The log of the others' sum. Those before and those after are added, so nothing cancels."""
    others = np.full(logs.shape, -np.inf)
    others[..., 1:] = np.logaddexp.accumulate(logs[..., :-1], axis=-1)
    after = np.logaddexp.accumulate(logs[..., :0:-1], axis=-1)[..., ::-1]
    others[..., :-1] = np.logaddexp(others[..., :-1], after)
    return others


def inclusion(
    members: Iterable[Member], nats: Mapping[str, Floats]
) -> dict[tuple[str, str], Floats]:
    """P(a term is in the model | D), by set and term. A set's hypotheses are equally likely.

    `nats` are the log evidences by name, each one number or one for each replicate.
    """
    sets: dict[str, list[Member]] = {}
    for member in members:
        sets.setdefault(member.subsets, []).append(member)
    probabilities = {}
    for name, own in sets.items():
        weights = softmax([nats[member.name] for member in own], axis=0)
        for term in max((member.terms for member in own), key=len):
            probabilities[name, term] = weights[[term in each.terms for each in own]].sum(axis=0)
    return probabilities


def prior_inclusion(members: Sequence[Member]) -> dict[tuple[str, str], float]:
    """The share of a set's hypotheses that have each term. Without interactions it is a half."""
    no_evidence = {member.name: np.zeros(()) for member in members}
    return {key: float(share) for key, share in inclusion(members, no_evidence).items()}

"""Particles, for models with no closed form: importance sampling, corrected where it is in doubt.

The figure shows k · s_k, and one subset's mean score varies by about 1 / k. So a few hundred
subsets at each of about 20 scales give an even error, and no work is spent between them.

1. `modes` looks for the posterior's modes, from the points that `starts` finds.
2. For a subset S, `laplace` climbs from those modes to the subset's own, and `importance` refits a
   `proposal` there until its weights are even. If they never are, `tempering` bridges the gap by
   sequential Monte Carlo. The mean weight is the evidence of S.
3. `whole` gets the evidence and LOO from the posterior of all the data.
4. `curve` scores held-out data by their mean likelihood, over a subset's own draws (`prediction`)
   or over a `pool` that hundreds of subsets share. It corrects the scores that are in doubt by
   refitting a few, and takes off the noise that the `controls` explain.
5. `orders` chooses the subsets, `pilot` the draws, and `run` how many sweeps. The curve and the
   evidence share no draws, so whether the one sums to the other is a check that can fail.

`tuning` has the main constants, and docs/methods.md the references.
"""

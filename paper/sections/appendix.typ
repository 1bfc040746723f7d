#import "../generated.typ": *

= The law of regular models <laplace>

Let $ell_j (theta)$ be the log likelihood of datum $j$, and $hat(theta)$ the maximum for all the data, where the total is $hat(ell)$. At $hat(theta)$, let $g_j$ be the gradient of $ell_j$, let
$J$ be the mean of $-nabla^2 ell_j$, and let $V$ be the mean of $g_j g_j^top$. We want $L_k$, the mean log evidence of the subsets of size $k$. There are three steps.

+ *Integrate.* The posterior of a subset $S$ of $k$ data is nearly normal, with precision about $k J$. Its volume is then proportional to $k^(-p\/2)$, so
  $ log P(D_S | H) approx max_theta sum_(j in S) ell_j (theta) - p / 2 log k + c. $
  The constant $c$ holds the prior's density at $hat(theta)$ and the determinant of $J$. It is the same at every large $k$.
+ *Maximise.* The subset's own maximum is one Newton step from $hat(theta)$. With $g_S$ for the sum of its gradients,
  $ max_theta sum_(j in S) ell_j (theta) approx sum_(j in S) ell_j (hat(theta)) + 1 / (2k) g_S^top J^(-1) g_S. $
+ *Average over subsets.* The first sum has the mean $k hat(ell)\/d$. All $d$ gradients add to zero, and $S$ is drawn without replacement, so $g_S$ has the mean zero and the covariance $k (d - k) V\/(d - 1)$.
  With $p^* = "tr"(J^(-1) V)$, and $d$ for $d - 1$,
  $ L_k approx k / d hat(ell) + p^* / 2 (1 - k / d) - p / 2 log k + c. $

The constant drops out of a difference, and the prior with it:
$ s_k = L_k - L_(k-1) approx hat(ell) / d - p^* / (2d) - p / (2k). $ <score>
Only the last term depends on $k$, which gives @law whether or not the likelihood is right. What we left out of $L_k$ is of order $1\/k$, and so changes $s_k$ by order $1\/k^2$. It has two parts. One grows as $p^2$, so the
law needs $k$ well above $p$, and under a vague prior the lead changes a little later than $k^*$. The other is the prior's information: a prior worth $kappa$ data turns $1\/2k$ into about $1\/2(k + kappa)$, and so brings the crossing forward.

If the likelihood is right then $V approx J$ and $p^* approx p$. So $d s_d approx hat(ell) - p$, which is AIC. For one extra parameter, $hat(ell)$ gains $z^2\/2$, and @score gives $Delta s_k approx (z^2 - 1)\/2d - 1\/2k$. Summing with weights gives @rule.
If the likelihood is wrong, the 1 in that threshold becomes the gain in $p^*$, and $z^2$ is scaled by as much under the smaller model. The conditions for consistency are unchanged. Weights on the first few scales, where @score fails, move the threshold by a bounded amount if they
are a share of order $1\/d$, as in the evidence.

For @catch, add the line of @kstar, divided by $k$, over $k = d + 1, dots, n$. With $a = 1 + 2 Delta \/ Delta p$ and $b = -2 B \/ Delta p$, its zero is $n^* = -d thin W_(-1)(-a e^(-a-b)) \/ a$, where $W_(-1)$ is the lower branch of Lambert's function.

= The jackknife of the curve <jackknife>

Let $delta_(j,k)$ be the mean log evidence of the subsets of size $k$ that lack datum $j$, less $L_k$. Without $j$, the score $s_k$ becomes $s_k + delta_(j,k) - delta_(j,k-1)$, so the jackknife needs only $delta$.

A share $k\/d$ of the subsets of size $k$ hold $j$. Each is a subset of size $k - 1$ that lacks $j$, with $j$ added, so their mean log evidence is $L_(k-1) + delta_(j,k-1) + T[j, k]$. The others have the mean $L_k + delta_(j,k)$. Together they must average to $L_k$, and so
$ (d - k) thin delta_(j,k) + k thin delta_(j,k-1) = -k thin (T[j, k] - s_k), quad delta_(j,0) = 0. $
We solve this upwards to $k = d\/2$, and downwards from $k = d$, since each direction is stable only that far. At $k = d$ it says that the log evidence loses $T[j, d]$, which gives @se.
#claim("errors.refits")[On #n("errors.days") days of the ammonia plant, the errors from $T$ equal those from refitting without each day], and #claim("errors.identity")[each refitted $B$ is as predicted].

*The interval across data.* Let $X$ be a total, such as $B$, $Delta$ or $d thin Delta s_k$. For nested models, $X approx c + lambda z^2\/2$ and its jackknife error is $"se" approx lambda |z|$. Its mean over samples is $c + lambda (zeta^2 + 1)\/2$, where $zeta$ is the mean of $z$. Putting $zeta = |z| plus.minus q$ gives the limits
$ X plus.minus q thin "se" + lambda (q^2 + 1)\/2. $
The lower one stops falling where $zeta$ reaches zero, and its last $lambda\/2$ fades out just before. The quantile $q$ is Student's, raised on one side by the Cornish–Fisher terms for the skewness of the jackknife's moves. The _curvature_ $lambda$ is 1 under a vague prior and a right likelihood. We estimate it from $Delta approx lambda z^2\/2 - Delta p (1 + lambda)\/2$ and the error of $Delta$.
For the lower limit we reduce that estimate wherever the curve departs from @law, as it does under an informative prior, and apply it only to the part of $X$ that moves with $Delta$. If the models are not nested, neither side is shortened. We chose these details on simulations like those of @coverage, with other seeds, and the software's manual states them in full.
#claim("errors.scales")[For the normal mean with a right likelihood, no side misses in more than #n("errors.scales_misses")% of samples at any scale.] With log-normal data the worst scale misses in #n("errors.scales_skewed")%.

= The weights of all folds <folds>

We seek weights $w(n, m)$, for $1 <= m <= n <= d$, such that
$ log P(D | H) = sum_(n, m) w(n, m) thin CV(n, m) quad "for every hypothesis and all data." $ <average>
Draw a node for each size $0, dots, d$, and an edge from $n$ to $n - m$ with weight $w(n, m)$, of either
sign. The weights are a _unit flow_ if a total of 1 leaves $d$, and at each of $1, dots, d - 1$ as much
leaves as arrives. Let $c_k$ be the total weight of the edges that span scale $k$, those with $n - m < k <= n$.

*Theorem.* _These are equivalent: (i) @average holds; (ii) every $c_k$ is 1; (iii) $w$ is a unit flow._

_Proof._ By @cv, the right side of @average is $sum c_k s_k$. By @sum, the left side is $sum s_k$. So (ii) implies (i).

For the converse we need enough different curves. Let the data be $d$ successes. Consider a hypothesis under which exactly $i$ of the $d$ trials succeed with probability $q_i$, in places chosen at random. Any $k$ given trials then all succeed with probability
$ e^(L_k) = sum_(i = k)^d q_i binom(i, k) slash binom(d, k). $
This system is triangular, with a positive diagonal. So as $(q_1, dots, q_d)$ ranges over an open set, with $q_0$ taking the rest, so does $(L_1, dots, L_d)$, and so does the curve. The linear function $sum (c_k - 1) s_k$ vanishes on an open set only if every $c_k$ is 1.

Finally, $c_k$ is the flow across the cut between $k$ and $k - 1$. So $c_d$ is the outflow of $d$, and $c_k - c_(k+1)$ is
the outflow less the inflow at $k$, which makes (ii) and (iii) the same. #h(1fr) $square$

Porta Mana's own identity is the flow with $w(n, 1) = 1$. If the data are peeled off in folds at random, the probability that the peeling reaches $n$ data and then takes $m$ is a unit flow. In every case
$sum m thin w(n, m) = d$, so the evidence per datum is a weighted average of the scores per datum. Three readings of “all conceivable” are natural.

+ _Every hold-out size is equally likely at each step._ The walk starts at $d$. It visits a smaller
  $n$ with probability $1\/(n + 1)$, because it first lands in ${0, dots, n}$ at a uniform place.
  Hence $w(d, m) = 1\/d$, and otherwise $w(n, m) = 1\/(n(n + 1))$.
+ _Every sequence of fold sizes is equally likely._ With $C(0) = 1$ and $C(i) = 2^(i-1)$ sequences
  that sum to $i$, counting those before and after the fold gives
  $w(n, m) = C(d - n) thin C(n - m) \/ C(d)$.
+ _Every ordered partition of the data is equally likely._ With $F(i)$ ordered partitions of $i$
  things, the Fubini numbers, the same count gives
  $w(n, m) = binom(d, n) binom(n, m) thin F(d - n) thin F(n - m) \/ F(d)$.

#claim("weights.sum")[Each recovers the evidence of @picture (b) to within rounding.] A fixed fold size $m$ is the single path $d, d - m, dots, 0$, whose last step takes the remainder. Holding out a $K$th at each step is the path that takes $ceil(n\/K)$ of the $n$ that remain.

= Computing the curve <computing>

*Exactly.* There are $2^d$ subsets. Deciding on one datum at a time, in or out, lets subsets share their work, and brings a Gaussian model down to a constant cost for each. Even so $d$ = #n("costs.enumerated_d") takes
#n("costs.enumerated_seconds") seconds, and each further datum doubles that (@costs). For a coin, a count or a normal mean, the predictive depends on a subset only through a sum, and the curve has a closed form.

*By sampling, where the evidence has a closed form.* An estimate of $s_k$ needs a datum and a random set of $k - 1$ others. One random order would give one such pair for each $k$, but then an outlier seldom meets a given scale, and its
rare visits make the error hard to judge. So we make every order score every datum at every scale.

+ Shuffle the data, and seat them round a table, so that the first follows the last.
+ Cut the table into blocks of neighbours.
+ For each block, fit the model to the $k - 1$ data that follow it, and score each datum of the block alone.
+ Add the next datum to that fit, which is one cheap update, and score the block again at scale $k + 1$.

Take six data in the order $A B C D E F$, blocks of two, and $k = 3$. Then $A$ and $B$ are scored given $C D$; $C$ and $D$ given $E F$; and $E$ and $F$ given $A B$. Since the order is random, each datum's training set is a uniform draw from the
subsets of the others, and its score is unbiased for $T[j, k]$. Blocks are long where $k$ is far from both ends, so that one fit serves many data. Large scales are computed on a grid, and joined by a spline.

The orders are dealt into independent streams, whose scatter gives the Monte Carlo error. Hypotheses share their orders, so errors partly cancel in a difference. Both ends of the curve and the evidence are exact, and the sampled terms are adjusted by regression to sum to it. For a
regression with #n("costs.regression_d") data the curve takes #n("costs.regression_seconds") seconds, against #n("costs.regression_evidence") for the evidence alone.

#plot("costs.costs")[
  Sampling makes the curve affordable far beyond enumeration. (a) The first two are exact: a regression over all its subsets, and a coin. The
  others sample to an error of about #n("costs.tolerance") nats, or for the logistic regression the smaller of
  #n("costs.particle_tolerance") and #n("costs.drawn_error")$\/k$. (b) Logistic regression for diabetes in Pima women, as the mean of two models. PyMC gives
  LOO by importance sampling after a Hamiltonian fit, and the evidence by sequential Monte Carlo. “Both” is our evidence and LOO without the curve. These are stored timings on one core.
] <costs>

*Where it has none.* Draws from the full posterior can be reweighted to forget a datum, so LOO comes almost free with a fit.
If that posterior is nearly normal, importance sampling from a Student's $t$ at its mode gives the evidence too. For the Pima regressions the two take us #n("costs.pima_ends") seconds.
Small subsets have far wider posteriors, which reweighting cannot reach. So we fit each sampled subset afresh, or let many subsets reweight one wide set of draws. Scores that those draws leave in doubt are corrected by refitting a random few. A few
hundred subsets at each of some twenty scales give the whole curve, in #n("costs.pima_curve") seconds. PyMC's samplers, which assume less about the posterior, take #n("costs.pima_loo") for LOO and #n("costs.pima_evidence") for the evidence.
Random effects are integrated out first. Our evidence and our curve share no draws, so the curve's sum is a check on both.

*Checks.* A sum of differences telescopes whether or not they are right, so @sum alone tests nothing. We compare interior scales with independent derivations: in @picture (b),
#claim("identity.refitted")[the columns for sizes #n("identity.checked") agree with predictive densities refitted on every subset].
#claim("parting.published")[Our exact evidences agree with the published ones in @published, to every digit given.]
#claim("parting.pima_published")[The Pima ones differ by at most #n("parting.pima_gap").] That is more than our Monte Carlo error, but the published values are simulation estimates too, and we do not have their errors.

#tabulate("parting.published", words: 2, float: false)[
  Log evidences that others have published. The first three of ours are exact, and ± marks a Monte
  Carlo error. The Pima values are those of #cite(<friel2012>, form: "prose"), which we took at second hand, from code by Hubin and Storvik.
] <published>

= Single data, order and groups <dependent>

*Which data carry the Bayes factor?* The row mean $phi_j$ is the Shapley value of datum $j$ in the game $S |-> log P(D_S | H)$, its fair share of the evidence. This is the data Shapley value of
#cite(<ghorbani2019>, form: "prose"), with the evidence as the payoff, and other weightings of the scales correspond to the semivalues of #cite(<kwon2022>, form: "prose"). The differences of the $phi_j$ split $B$ among the
data (@shares). For the ammonia plant's stack loss, #claim("real.stack")[both criteria choose air flow and water temperature].
Adding acid concentration costs #n("real.acid") nats of evidence but only #n("real.acid_loo") of LOO, as
one expects of a useless parameter. For adding water temperature $B$ is
#n("real.water"), and #claim("real.one_day")[day #n("real.best_day") alone supplies more than half of it],
#n("real.best_share"). For diabetes no patient decides. #claim("real.cancel")[$B$ is the small remainder of shares whose sizes add up to #n("real.gross")], and the
largest is #n("real.largest_patient").

#plot("real.shares", float: false)[
  One day dominates for stack loss, and no patient does for diabetes. (a) Curves for stack loss on air flow, then with water temperature, then with acid concentration
  too, all with unknown noise. (b, c) The ten largest shares of $B$, for adding water
  temperature and for the full diabetes model. Diamonds are each datum's LOO difference.
] <shares>

*Does temporal order matter?* Not to the evidence. For the CO#sub[2] at Mauna
Loa, the product rule says that any order gives the same total. #claim("real.order")[Forwards and backwards, our one-step predictions add up to the evidence],
#n("real.record_evidence"), though by very different paths (@paths). It does matter to what a term
means. A random subset surrounds most months with neighbours, so the late scores measure
interpolation. #claim("real.forecast")[LOO gives #n("real.record_loo") nats per month, while one-step
  forecasts over the second half of the record give #n("real.forecast").] No term of the curve is a
forecast score, although their sum is the sum of all the forecast scores.

#plot("real.dependent", float: false)[
  Order and grouping change the terms, but not their sum. (a) Three ways to accumulate the same evidence. (b) The difference that sex makes to the growth model,
  when one datum is a row and when it is a child. Squares are LOO.
] <paths>

*What is one datum?* The identity holds for any division of the data, and each gives its own curve.
For sex in the growth model, #claim("real.same_sum")[$B$ is #n("real.sex") by row and by
  child alike.] #claim("real.by_child")[$Delta$ is #n("real.sex_by_row") by row, and #n("real.sex_by_child")
  by child], with standard errors of #n("real.sex_by_row_se") and #n("real.sex_by_child_se").
LOO by row asks about a further measurement of a known child, and LOO by child asks about a new one. The evidence does not make the analyst choose,
and does not answer either question.

= The data <data>

The stack-loss and Mauna Loa data come from statsmodels, the diabetes data from scikit-learn, and the Pima and growth data from the R packages MASS and nlme. The mixture's data are evenly spaced quantiles. @credit has those of @survey.

In the survey, numeric predictors are standardised, indicators stay 0 or 1, and coefficients have independent normal priors. Slopes have the prior mean 0, and the intercept is centred on the data's level, or on 0 for a binary outcome. With $s$ for the outcome's sd, the priors are these.

- _Gaussian._ The coefficients' sd is $2.5 sigma$, and $sigma^2$ is inverse gamma with shape 1 and scale $s^2\/2$.
- _Binary._ The link is the logit, and the coefficients' sd is 2.5.
- _Counts._ They are negative binomial with a log link. The coefficients' sd is 2.5, and the shape is exponential with mean 1.
- _Grouped._ Both rivals have a random intercept. The coefficients' sd is $2.5 s$, and the sds of the groups and of the noise are exponential with mean $s$.

No data set, rival or prior was changed after scoring. We tightened the Monte Carlo tolerances after a first run, to place the crossings better.

#tabulate("survey.credit", words: 4, float: false)[The survey's data sets, with the credit that each package gives, and its licence.] <credit>

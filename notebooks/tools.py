# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # Tools from probability
#
# We can count a network's mistakes on a sample, but we want to know how often it errs on everything
# else. How far apart can those two numbers be? The guarantees of this book are built from the few
# tools that answer this question.
#
# After this chapter you can turn a count on a test set into a guarantee, say why the same count
# on the training set guarantees nothing, and name the price of having chosen one model out of
# many.
#
# The first four sections are enough for the chapters on Jin et al. The rest is first needed for
# [Bartlett's paper](margins.py), and you may leave it until then. Like Bartlett, we write $m$ for
# the size of a sample, where Jin et al. write $n$; see the
# [notation](../book/notation.md#notation-tools).
#
# Each tool comes with a proof and a simulation. The simulation ends in a `check`, which the
# statement must pass and a deliberately false version must fail. That forces it to come close to
# equality.

# %% tags=["parameters"]
seed = 0  # decides the draws of every simulation
repeats = 20_000  # samples in each simulation, from 10_000 to 100_000

# %% tags=["imports"]
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.stats import beta, binom, norm

from booklib.pages.display import note_if_changed, show, table, use_style
from booklib.pages.verdicts import check
from paperlib.reporting.rounding import round_down, round_up
from paperlib.reporting.style import GREY

use_style()
changed = note_if_changed((seed, repeats) != (0, 20000))
rng = np.random.default_rng(seed)

# %% [markdown]
# ## Markov: a small mean makes large values rare
#
# Suppose that all we know of a quantity is its mean, and that it is never negative. That already
# says something. If the mean income is 1, then at most a tenth of the people can earn 10 or more,
# for they alone would use up the total. We used the same argument for
# [the cover curve](cover.py#jin-proposition-2-7).
#
# (tool-markov)=
# :::{admonition} Markov's inequality
# :class: statement
#
# If a random variable $X$ is never negative, then for every $a > 0$,
#
# $$
# \Pr(X \ge a) \le \frac{\mathbb E[X]}{a}.
# $$
# :::
#
# :::{dropdown} Proof
# Let $Y$ be $a$ where $X \ge a$, and 0 elsewhere. Since $X$ is never negative, $Y \le X$ always.
# So $\mathbb E[X] \ge \mathbb E[Y] = a\Pr(X \ge a)$.
# :::
#
# The proof shows when nothing is lost: when $X$ takes only the values 0 and $a$. We try such an
# "all or nothing" variable, a smooth one, and one that breaks the hypothesis.

# %%
a = 4
draws = {
    "all or nothing": a * (rng.random(repeats) < 0.25),
    "exponential": rng.exponential(1, repeats),
    "can be negative": rng.normal(1, 10, repeats),
}
tail = {name: np.mean(x >= a) for name, x in draws.items()}
markov = {name: x.mean() / a for name, x in draws.items()}
print(f"{'':16}Pr(X ≥ a)  bound")
for name in draws:
    print(f"{name:16}{tail[name]:9.2f}{markov[name]:7.2f}")
assert changed or np.allclose([x.mean() for x in draws.values()], 1, atol=0.1)

lawful = ["all or nothing", "exponential"]
check(
    "Markov's inequality",
    all(tail[name] <= markov[name] for name in lawful),
    altered={
        "with the bound halved": all(tail[n] <= markov[n] / 2 for n in lawful),
        "if X may be negative": all(tail[n] <= markov[n] for n in draws),
    },
)

# %% [markdown]
# All three have a mean near 1. The first reaches the bound, the second stays far below it, and
# the third breaks it, because its negative values pay for its large ones.
#
# We shall also use one more fact about means, **Jensen's inequality**: if $\phi$ is convex, which
# means that it bends upward like $x^2$ or $e^x$, then $\phi(\mathbb E[X]) \le \mathbb E[\phi(X)]$.
# To see it, take the tangent to $\phi$ at $\mathbb E[X]$. It lies below $\phi$ everywhere, and its
# mean is $\phi(\mathbb E[X])$. In the same way, the largest of several means is at most the mean of
# the largest.
#
# ## Hoeffding: an average is close to its mean
#
# Fix a **classifier**, which is any rule that gives each input a label, and draw $m$ test examples
# independently. Let $X_i$ be 1 if it gets example $i$ wrong, and 0 if not. The average $\bar X$ is
# the test error, and its mean $\mathbb E[\bar X]$ is the true error. Independent accidents tend to
# cancel, and the next inequality says how fast.
#
# (tool-hoeffding)=
# :::{admonition} Hoeffding's inequality
# :class: statement
#
# Let $X_1, \dots, X_m$ be independent, each with values in an interval of length $c$, and let
# $\bar X$ be their average. For every $\epsilon > 0$,
#
# $$
# \Pr\big(\bar X - \mathbb E[\bar X] \ge \epsilon\big) \le e^{-2m\epsilon^2/c^2}.
# $$
#
# The same holds for $\mathbb E[\bar X] - \bar X$. Both follow from **Hoeffding's lemma**: if $X$
# has mean 0 and lies in an interval of length $c$, then for every $\lambda$,
#
# $$
# \mathbb E\big[e^{\lambda X}\big] \le e^{\lambda^2c^2/8}.
# $$
# :::
#
# :::{dropdown} Proof
# *The lemma.* Put $\psi(\lambda) = \ln\mathbb E[e^{\lambda X}]$. Then $\psi(0) = 0$ and
# $\psi'(0) = \mathbb E[X] = 0$. Differentiating twice shows that $\psi''(\lambda)$ is the
# variance of $X$ under a distribution that is reweighted by $e^{\lambda X}$. That distribution
# lives in the same interval, so no value is farther than $c/2$ from the midpoint, and its
# variance is at most $c^2/4$. Integrating twice gives $\psi(\lambda) \le \lambda^2c^2/8$.
#
# *The inequality.* Let $S = m(\bar X - \mathbb E[\bar X])$, and take $\lambda > 0$. The variable
# $e^{\lambda S}$ is positive, so Markov's inequality applies to it. It is also a product of $m$
# independent factors, so its mean is the product of their means, and the lemma bounds each:
#
# $$
# \begin{aligned}
# \Pr(S \ge m\epsilon) &\le e^{-\lambda m\epsilon}\,\mathbb E\big[e^{\lambda S}\big]\\
# &\le e^{-\lambda m\epsilon + m\lambda^2c^2/8}.
# \end{aligned}
# $$
#
# The best choice is $\lambda = 4\epsilon/c^2$, which gives the claim. For the other direction,
# replace each $X_i$ by $-X_i$.
# :::
#
# We mostly read it backwards. We choose a small probability $\delta$ of being wrong, set the
# right side equal to $\delta$, and solve for $\epsilon$. For errors, $c = 1$, so with probability
# at least $1 - \delta$,
#
# $$
# \text{true error} \le \bar X + \sqrt{\frac{\ln(1/\delta)}{2m}}.
# $$
#
# The probability is over the draw of the sample: the sentence is false for at most a share
# $\delta$ of all samples. Confidence is cheap, since $\delta$ sits inside a logarithm. Precision
# is dear, since halving $\epsilon$ takes four times the data.
#
# Fair coins vary the most, so they make the hardest test. We also try a sample that only looks as
# large, in which every toss was copied ten times.

# %%
m, epsilons = 100, np.arange(2, 17, 2) / 100


def tails(heads):
    """The share of samples whose average exceeds 1/2 by each epsilon."""
    return np.array([np.mean(heads >= round(m * (0.5 + e))) for e in epsilons])


independent = tails(rng.binomial(m, 0.5, repeats))
copied = tails(10 * rng.binomial(m // 10, 0.5, repeats))
hoeffding = np.exp(-2 * m * epsilons**2)
check(
    "Hoeffding's inequality",
    (independent <= hoeffding).all(),
    altered={
        "with the exponent doubled": (independent <= hoeffding**2).all(),
        "for copied tosses": (copied <= hoeffding).all(),
    },
)

# %% tags=["hide-input"]
plt.semilogy(epsilons, hoeffding, "k--", label="Hoeffding's bound")
plt.semilogy(epsilons, independent, "o-", label="independent tosses")
plt.semilogy(epsilons, copied, "s:", label="each toss copied ten times")
plt.gca().set(xlabel="excess of heads, ε", ylabel="share of samples")
plt.legend()
show(
    "The tail of independent tosses falls under the bound; that of copies crosses it"
)

# %% [markdown]
# > How often 100 tosses show a share of heads of at least $1/2 + \epsilon$.
#
# The independent tosses fall as steeply as the bound does, a little way below it. The copies
# cross it. They carry the information of a tenth as many tosses, and no bound in this book may
# count such a copy as a new example. Two independent draws that happen to be equal are another
# matter.
#
# ## Clopper and Pearson: the exact limit for a count
#
# Hoeffding's inequality allows for the worst case, a fair coin. A good classifier is a very
# unfair coin, which varies much less. When all we have is a count of $k$ successes in $m$
# independent trials, we know its distribution exactly: it is binomial. So we can ask of each
# possible success rate $p$ whether so many successes would be a surprise, and rule it out if so.
#
# (tool-clopper-pearson)=
# :::{admonition} The Clopper-Pearson limit
# :class: statement
#
# Let $k$ be the number of successes in $m$ independent trials that each succeed with probability
# $p$, and let $0 < \delta < 1$. Let $p_\text{low}(k)$ be the success rate at which $k$ or more
# successes have probability exactly $\delta$, with $p_\text{low}(0) = 0$. Then, whatever $p$ is,
#
# $$
# \Pr\big(p < p_\text{low}(k)\big) \le \delta.
# $$
# :::
#
# :::{dropdown} Proof
# The probability of $k$ or more successes grows with the rate. So $p < p_\text{low}(k)$ means
# that under the true $p$, the probability of $k$ or more successes is below $\delta$. Let $k_0$
# be the least count of which that is true. The limit is then wrong only if $k \ge k_0$, and by
# the choice of $k_0$ that has a probability below $\delta$.
# :::
#
# The definition is an equation in one unknown, which a root finder solves. Libraries get the same
# number as a quantile of the beta distribution. Counting the failures instead gives an upper limit.


# %%
def lower_limit(k, m, delta):
    def surprise(p):  # the probability of k or more successes, less delta
        return binom.sf(k - 1, m, p) - delta

    return brentq(surprise, 0, 1) if k else 0.0


k, delta = 98, 0.05
by_hoeffding = k / m - np.sqrt(np.log(1 / delta) / (2 * m))
print(f"{k} of {m} right. With 95% confidence, the accuracy is at least")
print(f"{round_down(by_hoeffding, 3)} by Hoeffding")
print(f"{round_down(lower_limit(k, m, delta), 3)} by Clopper and Pearson")
print(f"{round_down(beta.ppf(delta, k, m - k + 1), 3)} by the beta quantile")

# %% [markdown]
# The exact limit concedes far less. Is it still safe? For each true rate we add up the
# probabilities of all counts whose limit is too high. We do the same for the familiar rule "the
# estimate minus 1.64 standard errors", which rests on the normal approximation. (A standard error
# is the standard deviation of an estimate from sample to sample.)

# %%
counts, rates = np.arange(m + 1), np.linspace(0.5, 0.999, 500)
chance = binom.pmf(counts, m, rates[:, None])  # one row for each true rate


def how_often_wrong(limits):
    return (chance * (limits > rates[:, None])).sum(axis=1)


exact = how_often_wrong(np.array([lower_limit(k, m, delta) for k in counts]))
standard_error = np.sqrt(counts * (m - counts) / m**3)
normal = how_often_wrong(counts / m - norm.isf(delta) * standard_error)
check(
    "The Clopper-Pearson limit",
    exact.max() <= delta,
    altered={
        "with 0.9 δ in place of δ": exact.max() <= 0.9 * delta,
        "for the normal approximation": normal.max() <= delta,
    },
)

# %% tags=["hide-input"]
plt.plot(rates, exact, lw=1, label="Clopper-Pearson")
plt.plot(rates, normal, lw=1, label="normal approximation")
plt.axhline(delta, color="k", ls="--", label="δ, as promised")
plt.gca().set(
    xlabel="true accuracy", ylabel="chance of a false limit", ylim=(0, 0.3)
)
plt.legend(loc="upper left")
show(
    "One saw-toothed curve stays under the promised level; the other rises far above"
)

# %% [markdown]
# > How often a lower limit from 100 trials lies above the truth.
#
# The teeth come from counts being whole numbers. The exact limit's curve touches $\delta$ and never
# crosses it. The normal approximation is worst where we care most, for accurate classifiers, and
# leaves the top of the picture there: after a perfect score it claims a perfect classifier.
#
# ## The union bound: the price of choosing
#
# So far the classifier was fixed before the sample was drawn. Training does the opposite: it
# looks at the sample, and picks the classifier that does best on it. Among many classifiers, one
# will be lucky, and that is the one that we shall pick. So we need a guarantee that holds for all
# the candidates *at once*. Such a guarantee is called **uniform**.
#
# (tool-union-bound)=
# :::{admonition} The union bound
# :class: statement
#
# Take any events $E_1, E_2, \dots$, independent or not. The probability that at least one of them
# occurs is
#
# $$
# \Pr(\text{some } E_j) \le \sum_j \Pr(E_j).
# $$
#
# So if $N$ classifiers are fixed before $m$ independent examples are drawn, then with probability
# at least $1 - \delta$, the true error of every one of them exceeds its error on the sample by at
# most
#
# $$
# \sqrt{\frac{\ln N + \ln(1/\delta)}{2m}}.
# $$
# :::
#
# :::{dropdown} Proof
# The number of events that occur is never negative, and its mean is the sum of their
# probabilities. Apply Markov's inequality with $a = 1$. For the second part, let $E_j$ be the
# event that Hoeffding's bound, taken with $\delta/N$, fails for classifier $j$.
# :::
#
# Think of $\delta$ as a budget of risk, which we share out among the statements that we might
# want to make. The shares need not be equal. For an endless list of statements
# $i = 0, 1, 2, \dots$ we can give number $i$ the share $1/((i + 1)(i + 2))$, since
# $\frac12 + \frac16 + \frac1{12} + \dots = 1$.
#
# To see the luck at work, let $N$ classifiers guess at random. Each has a true error of one half.
# We keep the one with the least error on the sample, and record its **gap**: the true error minus
# the error on the sample.


# %%
def gap_of_the_best(classifiers):
    """The gap that the luckiest guesser stays within on 95% of the samples."""
    mistakes = rng.binomial(m, 0.5, (repeats // 20, classifiers))
    return np.quantile(0.5 - mistakes.min(axis=1) / m, 1 - delta)


sizes = np.array([1, 10, 100, 1000])
lucky = np.array([gap_of_the_best(size) for size in sizes])
union = np.sqrt(np.log(sizes / delta) / (2 * m))
assert changed or 0.5 - lucky[-1] < 1 / 3
check(
    "The union bound",
    (lucky <= union).all(),
    altered={
        "without the term ln N": (lucky <= union[0]).all(),
        "with the bound halved": (lucky <= union / 2).all(),
    },
)

# %% tags=["hide-input"]
table(
    pd.DataFrame(
        {"N": sizes, "Gap of the best": lucky, "Bound": round_up(union, 2)}
    ),
    formats=".2f",
)

# %% [markdown]
# > The luckiest of $N$ guessers on 100 examples. Its gap is larger than shown on about 5% of the
# > samples, or fewer. The bound is rounded up.
#
# With the gap of the last row, the best of a thousand guessers can get over two thirds of the
# sample right, although it has learned nothing. To fit the accidents of a sample in this way is to
# **overfit**. The bound keeps up with it, and its price is mild, since only the logarithm of $N$
# enters.
#
# A network has real-valued weights, so it offers infinitely many classifiers, and $\ln N$ is of no
# use. But most of them are nearly alike. The remaining tools measure how many *really different*
# functions a **class** holds. That word now means a set of functions to choose from, and has
# nothing to do with labels.
#
# ## McDiarmid: no single example matters much
#
# From here on, $F$ is a class of functions of one example $z$. Think of $f(z)$ as the loss of one
# classifier on $z$. The sample $z_1, \dots, z_m$ is drawn independently from one distribution.
# The quantity that a uniform guarantee must control is the **worst gap**,
#
# $$
# G = \sup_{f \in F}\Big(\mathbb E[f] - \frac1m\sum_i f(z_i)\Big).
# $$
#
# Here $\sup$ is the least upper bound; read it as "the largest". We take for granted, as both
# papers do, that such quantities have probabilities and means.
#
# $G$ is not an average, so Hoeffding's inequality does not apply. But it shares the property that
# matters. If the losses lie in $[0, 1]$, then replacing one example moves each gap by at most
# $1/m$, and so it moves the largest by at most $1/m$.
#
# (tool-mcdiarmid)=
# :::{admonition} McDiarmid's inequality
# :class: statement
#
# Let $G$ be a function of $m$ independent variables, such that changing any one of them changes
# $G$ by at most $c/m$. For every $\epsilon > 0$,
#
# $$
# \Pr\big(G - \mathbb E[G] \ge \epsilon\big) \le e^{-2m\epsilon^2/c^2}.
# $$
# :::
#
# :::{dropdown} Proof
# Reveal the variables one at a time. Let $G_i$ be the mean of $G$ given the first $i$ of them, so
# that $G_0 = \mathbb E[G]$ and $G_m = G$. Given the first $i - 1$, the step $G_i - G_{i-1}$ has
# mean 0. It lies in an interval of length $c/m$: two values of variable $i$ give values of $G$ at
# most $c/m$ apart, and by independence we average both over the same distribution of the later
# variables.
#
# So by Hoeffding's lemma, each step multiplies the mean of $e^{\lambda(G_i - G_0)}$ by at most
# $e^{\lambda^2c^2/(8m^2)}$. After $m$ steps that mean is at most $e^{\lambda^2c^2/(8m)}$.
# Markov's inequality with $\lambda = 4m\epsilon/c^2$ finishes the proof as before.
# :::
#
# Our example is an infinite class. The examples are uniform on $[0, 1]$, and for each threshold
# $s$ there is a function that is 1 for $z < s$ and 0 elsewhere. Its mean is $s$. Its gap is
# largest when $s$ sits at a sample point, so sorting the sample finds $G$.

# %%
ordered = np.sort(rng.random((repeats, m)), axis=1)
worst_gap = (ordered - np.arange(m) / m).max(axis=1)  # s, less the share below s

excess = np.array([np.mean(worst_gap - worst_gap.mean() >= e) for e in epsilons])
print(f"G has the mean {worst_gap.mean():.3f}")
print(f"and standard deviation {worst_gap.std():.3f}")
check(
    "McDiarmid's inequality",
    (excess <= np.exp(-2 * m * epsilons**2)).all(),
    altered={"with c halved": (excess <= np.exp(-8 * m * epsilons**2)).all()},
)

# %% [markdown]
# Infinitely many functions have a worst gap that is small, and that varies little from sample to
# sample. McDiarmid's inequality explains the second fact. It leaves us one number to find, the
# mean $\mathbb E[G]$.
#
# ## Symmetrization and Rademacher complexity
#
# The trouble with $G$ is that it holds the true means $\mathbb E[f]$, which we do not know. The
# way out is to imagine a second sample, the **ghost sample**, and to let its averages stand in
# for them. The two samples are alike in distribution, so a function can do much better on the
# first only by exploiting the accident of which example fell where. That accident is a row of
# coin flips. So we ask how well the class can fit coin flips.
#
# (tool-rademacher)=
# :::{admonition} Rademacher complexity
# :class: statement
#
# Let $\sigma_1, \dots, \sigma_m$ be independent fair signs, $+1$ or $-1$. On a given sample, the
# **empirical Rademacher complexity** of $F$ is
#
# $$
# \hat R(F) = \mathbb E_\sigma\Big[\sup_{f \in F}\frac1m\sum_i \sigma_i f(z_i)\Big].
# $$
#
# The **Rademacher complexity** $R(F)$ is the mean of $\hat R(F)$ over samples.
# :::
#
# In words: draw random signs, let the class pick the member that is large where the sign is plus
# and small where it is minus, and see how well that goes on average. A single function scores 0. A
# class that can take the values 0 and 1 in any pattern scores $1/2$. Here is one round of this game
# for our thresholds.

# %% tags=["hide-input"]
flips = np.array([1 if sign == "+" else -1 for sign in "+-++-++--+--+-+-"])
points = (np.arange(len(flips)) + 0.5) / len(flips)
taken = int(np.r_[0, np.cumsum(flips)].argmax())
edges = np.r_[0, points, 1]
cut = (edges[taken] + edges[taken + 1]) / 2
plt.figure(figsize=(4.7, 2.6))
plt.vlines(points, 0, flips, color=GREY, lw=0.8)
plt.plot(points, flips, "o", label="signs")
plt.plot([0, cut, cut, 1], [1, 1, 0, 0], lw=2, label="best threshold")
plt.gca().set(
    xlabel="example z", yticks=[-1, 0, 1], ylabel="value", ylim=(-1.2, 1.8)
)
plt.title(f"This round scores {flips[:taken].sum()}/{len(flips)}")
plt.legend(ncols=2, loc="upper center")
show(
    "Random signs on a line, and a step function that collects as many pluses as it can"
)

# %% [markdown]
# > The best threshold has the largest lead of pluses over minuses to its left. Its score is that
# > lead, divided by the number of points.
#
# (tool-symmetrization)=
# :::{admonition} Symmetrization
# :class: statement
#
# For a class $F$ of bounded functions and $m$ independent examples from one distribution, the
# worst gap has
#
# $$
# \mathbb E[G] \le 2R(F).
# $$
# :::
#
# :::{dropdown} Proof
# Draw a ghost sample $z'_1, \dots, z'_m$. Each $\mathbb E[f]$ is the mean of the ghost's average
# of $f$, and the largest of several means is at most the mean of the largest. So
#
# $$
# \mathbb E[G] \le \mathbb E\sup_f\frac1m\sum_i\big(f(z'_i) - f(z_i)\big).
# $$
#
# Swapping $z_i$ with $z'_i$ changes the sign of term $i$, and leaves the distribution of the two
# samples as it was. So we may swap each pair on a coin flip, which multiplies term $i$ by a fair
# sign $\sigma_i$, without changing the right side.
#
# Now let the ghost's half and the sample's half each pick their own best $f$, which can only
# raise the total. The first half gives $R(F)$. The second has $-\sigma_i$ for $\sigma_i$, which
# are fair signs too, so it gives $R(F)$ again.
# :::
#
# We compare both sides for the thresholds, and for the richest class there is: all functions into
# $[0, 1]$. That class holds a function that is 0 on the sample and 1 everywhere else, so its
# worst gap is 1. Against random signs, its best member is 1 on the pluses and 0 on the minuses.

# %%
signs = rng.choice([-1, 1], (repeats, m))
mean_gap = np.array([worst_gap.mean(), 1.0])
complexity = np.array(
    [
        signs.cumsum(axis=1).max(axis=1).clip(min=0).mean() / m,  # best threshold
        np.mean(signs > 0),  # all functions
    ]
)
for name, g, r in zip(["thresholds", "all"], mean_gap, complexity, strict=True):
    print(f"{name:10}  E[G] {g:.2f}   2R {2 * r:.2f}")

noise = 5 / np.sqrt(repeats * m)  # five standard errors of 2R for all functions
check(
    "Symmetrization",
    (mean_gap <= 2 * complexity + noise).all(),
    altered={"without the factor 2": (mean_gap <= complexity + noise).all()},
)

# %% [markdown]
# For the richest class the two sides are equal, so the factor 2 cannot be improved. Now put the
# last two tools together. McDiarmid's inequality says that $G$ is rarely much above its mean, and
# symmetrization bounds that mean.
#
# (tool-rademacher-bound)=
# :::{admonition} The Rademacher bound
# :class: statement
#
# Let the functions of $F$ have values in $[0, 1]$. With probability at least $1 - \delta$ over
# $m$ independent examples from one distribution, every $f \in F$ has
#
# $$
# \begin{aligned}
# \mathbb E[f] \le{}& \frac1m\sum_i f(z_i) + 2R(F)\\
# &+ \sqrt{\frac{\ln(1/\delta)}{2m}}.
# \end{aligned}
# $$
# :::
#
# It is Hoeffding's bound with one more term, and $2R(F)$ is the price of choosing from $F$.
#
# ## Two rules for finding a complexity
#
# A network is built in layers, and we shall find its complexity in the same way. One rule gives
# the start, and the other carries us through an activation function.
#
# (tool-massart)=
# :::{admonition} Massart's lemma
# :class: statement
#
# Suppose that on the sample, the functions of $F$ give at most $N$ different rows of values
# $(f(z_1), \dots, f(z_m))$, each of Euclidean length at most $r$. Then
#
# $$
# \hat R(F) \le \frac{r\sqrt{2\ln N}}{m}.
# $$
#
# For values in $[-1, 1]$ we can take $r = \sqrt m$, so $\hat R(F) \le \sqrt{2\ln N/m}$.
# :::
#
# :::{dropdown} Proof
# For each row $v$, let $S_v = \sum_i\sigma_iv_i$. Term $i$ has mean 0 and lies in an interval of
# length $2|v_i|$, so Hoeffding's lemma gives $\mathbb E[e^{\lambda S_v}] \le e^{\lambda^2r^2/2}$.
# Take $\lambda > 0$. By Jensen's inequality, and because a maximum of positive numbers is at most
# their sum,
#
# $$
# \begin{aligned}
# e^{\lambda\,\mathbb E[\max_v S_v]} &\le \mathbb E\big[\max_v e^{\lambda S_v}\big]\\
# &\le Ne^{\lambda^2r^2/2}.
# \end{aligned}
# $$
#
# So $\mathbb E[\max_v S_v] \le \ln N/\lambda + \lambda r^2/2$. Choose $\lambda = \sqrt{2\ln N}/r$,
# and divide by $m$. For $N = 1$ both sides are 0.
# :::
#
# This is the union bound again, with one gain: $N$ counts only what can be told apart *on the
# sample*. The infinitely many thresholds give just $m + 1$ rows. The lemma is nearly exact for many
# rows that have nothing in common, so we test it on random ones.


# %%
def rademacher(rows, signs):
    """The empirical complexity of a class with one row for each function."""
    return (signs @ rows.T).max(axis=1).mean() / rows.shape[1]


sizes = np.array([2, 10, 100, 1000])
classes = [rng.choice([-1.0, 1.0], (size, m)) for size in sizes]
measured = np.array([rademacher(rows, signs[:2000]) for rows in classes])
massart = np.sqrt(2 * np.log(sizes) / m)
assert changed or (np.diff(measured / massart) > 0).all()
check(
    "Massart's lemma",
    (measured <= massart).all(),
    altered={"without the 2": (measured <= massart / np.sqrt(2)).all()},
)

# %% tags=["hide-input"]
table(
    pd.DataFrame(
        {"N": sizes, "Complexity": measured, "Bound": round_up(massart, 2)}
    ),
    formats=".2f",
)

# %% [markdown]
# > The complexity of $N$ random rows of 100 signs, and Massart's bound, rounded up.
#
# The more rows there are, the larger the share of the bound that they reach.
#
# The second rule concerns a function $\phi$ that is applied to every output. It is
# **$L$-Lipschitz** if $|\phi(u) - \phi(v)| \le L|u - v|$ for all $u$ and $v$: its slope is
# nowhere steeper than $L$. Such a function stretches no difference by more than $L$, and so it
# should not help much in fitting noise.
#
# (tool-contraction)=
# :::{admonition} The contraction lemma
# :class: statement
#
# Let $\phi$ be $L$-Lipschitz, and let $\phi \circ F$ hold the functions $\phi(f(z))$ for $f$ in a
# class $F$ of bounded functions. Then on every sample,
#
# $$
# \hat R(\phi \circ F) \le L\,\hat R(F).
# $$
# :::
#
# :::{dropdown} Proof
# We replace $\phi(f(z_i))$ by $Lf(z_i)$ for one $i$ at a time, and show that no replacement
# lowers the mean. Fix all the other signs, write $U(f)$ for the sum of the other terms, and write
# $f_i$ for $f(z_i)$. The two values of $\sigma_i$ each pick their own function, $f$ and $g$. So
# twice the mean over $\sigma_i$ is the supremum, over $f$ and $g$, of
#
# $$
# U(f) + U(g) + \phi(f_i) - \phi(g_i).
# $$
#
# This is at most $U(f) + U(g) + L|f_i - g_i|$. Exchanging $f$ and $g$ does not change
# $U(f) + U(g)$, so under the supremum we may drop the absolute value. What remains is the same
# expression with $Lf_i$ in place of $\phi(f_i)$.
# :::
#
# On 10 examples we can list all the rows of signs, and so compute the complexity exactly. Our
# class has small values. There, $\tanh$ is almost a straight line of slope 1, while the sign
# function jumps, and is not Lipschitz at all.

# %%
all_signs = np.array(list(product([-1, 1], repeat=10)))
rows = rng.normal(0, 0.2, (20, 10))
before = rademacher(rows, all_signs)
after_tanh = rademacher(np.tanh(rows), all_signs)
after_sign = rademacher(np.sign(rows), all_signs)
print(f"F {before:.3f}   tanh {after_tanh:.3f}   sign {after_sign:.3f}")
check(
    "The contraction lemma",
    after_tanh <= before,
    altered={
        "with L halved": after_tanh <= before / 2,
        "for the sign function": after_sign <= before,
    },
)

# %% [markdown]
# The last number holds a warning. With two labels, $-1$ and $+1$, a network needs just one output,
# and answers with its *sign*. The sign blows tiny differences up into whole ones. A class of small,
# tame functions can therefore be a wild class of classifiers. Bartlett's remedy, the margin, is a
# way to avoid taking that sign.
#
# ## What we learned
#
# - For one classifier that was fixed in advance, a sample pins down the error to about
#   $1/\sqrt m$ ([Hoeffding](#tool-hoeffding)). For a count,
#   [Clopper and Pearson](#tool-clopper-pearson) give the exact limit. Both need independent
#   examples.
# - Choosing after seeing the sample has a price. Among $N$ candidates it is $\ln N$ under the
#   square root ([the union bound](#tool-union-bound)).
# - For an infinite class the price is twice its ability to fit coin flips
#   ([the Rademacher bound](#tool-rademacher-bound)). [Massart's lemma](#tool-massart) and
#   [contraction](#tool-contraction) let us work that out piece by piece.
#
# Next we return to the cover, and ask [how fast it grows](sample_cover.py) with the training set.
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# A classifier makes no mistake on $m$ test examples. How large must $m$ be before you can claim
# an accuracy of 99%, with $\delta = 0.05$? Answer by Hoeffding, and by Clopper and Pearson.
# :::
#
# :::{dropdown} Solution
# Hoeffding's bound needs $\sqrt{\ln 20/(2m)} \le 0.01$, so $m \ge 5000\ln 20$. For the exact
# limit, $m$ successes in $m$ trials have probability $p^m$, so we need $0.99^m \le 0.05$, which
# is about $m \ge 100\ln 20$. That is fifty times fewer. Near an error of 0, the exact limit
# closes in like $1/m$ and not like $1/\sqrt m$.
# :::

# %% tags=["solution"]
print("Hoeffding:", int(np.ceil(np.log(20) / (2 * 0.01**2))))
print("Clopper-Pearson:", int(np.ceil(np.log(0.05) / np.log(0.99))))

# %% [markdown]
# :::{admonition} Exercise 2
# :class: exercise
#
# A network has 100,000 weights of 32 bits each. What does the union bound say about its gap on
# 60,000 training examples?
# :::
#
# :::{dropdown} Solution
# There are at most $N = 2^{32 \times 100{,}000}$ such networks, all fixed before the data, so the
# bound applies with $\ln N = 3{,}200{,}000\ln 2$. Divided by $2m$, that is far above 1, and no gap
# can exceed 1 anyway. Counting weights needs more examples than weights, and both of our papers are
# attempts to count something else.
# :::

# %% tags=["solution"]
log_count = 32 * 100_000 * np.log(2)
print(f"gap at most {round_up(np.sqrt((log_count + np.log(20)) / 120_000), 1)}")

# %% [markdown]
# :::{admonition} Exercise 3
# :class: exercise
#
# Add to a finite class $F$ all weighted averages of its members. What happens to its Rademacher
# complexity?
# :::
#
# :::{dropdown} Solution
# Nothing. For any signs, the score of a weighted average is the same weighted average of the
# members' scores, and that is at most the best of them. So the supremum does not change, although
# the class has become infinite. A layer of a network forms weighted sums of the units below it,
# and this is the reason why the number of units will not matter.
# :::

# %% tags=["solution"]
averages = rng.dirichlet(np.full(len(rows), 0.1), 1000) @ rows
print(
    f"{before:.3f} before, {rademacher(np.r_[rows, averages], all_signs):.3f} after"
)

# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # A certificate
#
# Can the size of the weights *guarantee* the error of a real network? A **certificate** is a number
# that the true error stays below, except on a share $\delta$ of all samples. We now want one from
# the network and its training set alone, with no examples held out. With two classes a coin has an
# error of one half, so a certificate of 0.5 already says nothing: it is **vacuous**.
#
# Bartlett proves a rate, and leaves its constants open. With those that our proofs give, his chain
# of lemmas [asks for more examples than exist](networks.py#bartlett-section-3-1). Most of its loss
# came from going from covers to the fat-shattering dimension and back. This chapter keeps his idea
# and skips that detour, by two routes that are not in his paper.
#
# After this chapter you can compute a certificate by hand, pay for the choices that you made
# after seeing the data, and tell whether an impressive certificate says as much as it seems to.
# We lean on the second half of the [tools](tools.py#tool-rademacher). Symbols are in the
# [notation](../book/notation.md#notation-bartlett).

# %% tags=["parameters"]
scale = "stored"  # or "paper", to train on MNIST on this machine
seed = 0  # for the networks and games that run on this page
m = 100_000  # examples for the first certificate, from 2000 to 1_000_000

# %% tags=["imports"]
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.stats import binom

from booklib.data.toy import load_table
from booklib.experiments.digit_pairs import (
    anatomy,
    answers,
    certify_pair,
    other_bounds,
    own_norm_bound,
    signed,
    small_network,
    smoothed_bound,
)
from booklib.experiments.registry import results
from booklib.methods.budget import train_within_budget
from booklib.methods.constant_answer import (
    constant_bound,
    constant_error,
    digit_counts,
)
from booklib.methods.sample_size import examples_needed
from booklib.pages.display import (
    note_if_changed,
    run_of,
    say,
    show,
    show_code,
    table,
    up,
    use_style,
)
from booklib.pages.verdicts import check, verdict
from paperlib import weight_certificate
from paperlib.reporting.rounding import outward, round_up
from paperlib.reporting.style import BLUE, GREY, ORANGE
from paperlib.smoothness.held_out import clopper_pearson
from paperlib.training.loop import predict
from paperlib.weights.gaps import covering_gap, log_covering_number
from paperlib.weights.margins import margin_error, theorem_1_gap, theorem_2_explicit

use_style()
changed = note_if_changed((scale, seed, m) != ("stored", 0, 100_000))
rng = np.random.default_rng(seed)

# %% [markdown]
# ## The setting
#
# The network has $\ell$ layers: tanh units, each fed by the layer below, and then one linear
# output whose sign is the answer. Its $n$ inputs lie in $[-1, 1]$. We now count the biases, each
# as the weight of a further input that is always 1. In layer $j$, every unit has a
# [size](networks.py#sigmoid-networks) of at most $A_j$. The layers may be as wide as we like.
#
# Dividing the output by a positive number changes no answer. So we divide it by its own size,
# which makes $A_\ell = 1$, and write $t$ for a [margin](margins.py#bartlett-section-1) of this
# scaled output. Each certificate will have the form
#
# $$
# \text{er}(h) \le \widehat{\text{er}}^{\,t}(h) + \text{gap}.
# $$
#
# The first term is the margin error, which we count on the $m$ training examples. The second is an
# allowance that we must prove, and in this chapter we call that the gap.
#
# ## The Rademacher route
#
# We want to apply [the Rademacher bound](tools.py#tool-rademacher-bound) to the loss "1 for a
# mistake, 0 otherwise". But that loss jumps at the margin 0, and
# [contraction](tools.py#tool-contraction) cannot pass through a jump. So we replace the jump by a
# slope. The **ramp loss** is 1 up to the margin 0, and falls along a straight line to 0 at the
# margin $t$.

# %% tags=["hide-input"]
plt.figure(figsize=(4.7, 2.7))
plt.plot([-1, 1, 1, 2], [1, 1, 0, 0], "--", c=ORANGE, lw=2, label="margin error")
plt.fill_between([-1, 0], 1, color=GREY, alpha=0.25, lw=0, label="mistake")
plt.plot([-1, 0, 1, 2], [1, 1, 0, 0], color=BLUE, label="ramp loss")
plt.xticks([0, 1], ["0", "t"])
plt.gca().set(xlabel="margin y h(x)", ylabel="loss", yticks=[0, 1], xlim=(-1, 2))
plt.legend(loc="upper right")
show("A ramp that falls from one to zero between two steps")

# %% [markdown]
# > The ramp lies above the loss for a mistake, and below that for a margin error.
#
# The ramp plays the part that the marks played in [Lemma 6](machinery.py#bartlett-lemma-6). Its
# true mean is at least the error, and its training mean is at most the margin error. Its slope is
# $1/t$, so a small margin will be expensive.
#
# It remains to find the [Rademacher complexity](tools.py#tool-rademacher) of the network. As
# [before](other_units.py#shattering-fits-noise), a unit fits random signs best by spending its
# whole budget on one input, so the number of units drops out.
#
# (rademacher-route)=
# :::{admonition} The Rademacher route
# :class: statement
#
# Fix the sizes $A_j$, a margin $t > 0$ and $0 < \delta < 1$ before seeing the data. Put
#
# $$
# \begin{aligned}
# R_1 &= A_1\sqrt{2\ln(2n + 2)/m},\\
# R_j &= A_j\big(R_{j-1} + 1/\sqrt m\big).
# \end{aligned}
# $$
#
# With probability at least $1 - \delta$ over $m$ independent examples, every network of our
# setting has
#
# $$
# \begin{aligned}
# \text{er}(h) \le{}& \widehat{\text{er}}^{\,t}(h) + \frac{2R_\ell}{t}\\
# &+ \sqrt{\frac{\ln(1/\delta)}{2m}}.
# \end{aligned}
# $$
#
# For ReLU units, whose activation is $\max(z, 0)$, put $2R_{j-1}$ in the place of $R_{j-1}$.
# :::
#
# :::{dropdown} Proof
# We show that $R_j$ bounds the complexity of the weighted sums in layer $j$. Call
# $\frac1m\sum_i\sigma_if(x_i)$ the *score* of $f$, for random signs $\sigma_i$.
#
# *The first layer.* The score of a weighted sum is the weighted sum of the scores. So the best
# score is $A_1$ times that of the best among the $n$ inputs, the constant 1, and their negatives.
# These are $2n + 2$ functions with values in $[-1, 1]$, and
# [Massart's lemma](tools.py#tool-massart) gives $R_1$.
#
# *The activation.* Tanh is 1-Lipschitz, so by contraction the units of layer $j - 1$ have a
# complexity of at most $R_{j-1}$.
#
# *A later layer.* The best score is $A_j$ times that of the best among the possible units below,
# the constant, and their negatives. Tanh is odd, so the negative of a unit is again a unit, and
# the best unit's score is never negative. The better of two scores that are not negative is at
# most their sum. The better of $\pm 1$ scores $|\frac1m\sum_i\sigma_i|$, whose mean square is
# $1/m$, so its mean is at most $1/\sqrt m$. That gives $R_j$. ReLU is not odd, so we add the best
# score of the negated units as a third term, whose mean is again at most $R_{j-1}$.
#
# *The loss.* Multiplying output $i$ by its label changes no complexity, since $\sigma_iy_i$ is
# again a fair sign. By contraction, the ramp losses have a complexity of at most $R_\ell/t$. They
# lie in $[0, 1]$, so the Rademacher bound applies. Finally, replace the ramp by the error on the
# left, and by the margin error on the right.
# :::
#
# The gap grows with the *product* of the layers' sizes, divided by the margin, and with only the
# logarithm of $n$. That is Bartlett's message, with the powers of
# [the sharpened corollaries](sharpness.py#sharp-corollaries) and small constants. Bounds of this
# kind came a few years after his paper; see Bartlett and Mendelson in the
# [sources](../book/bibliography.md). For one hidden layer, the whole route is two short functions.


# %%
def complexity(size, n, m):
    first_layer = size * np.sqrt(2 * np.log(2 * n + 2) / m)
    return first_layer + 1 / np.sqrt(m)


def gap(size, t, n, m, delta):
    return 2 * complexity(size, n, m) / t + np.sqrt(np.log(1 / delta) / (2 * m))


# %% [markdown]
# Is the complexity about right? We draw 200 examples, each with 2,000 inputs that are random signs,
# and play the game of fitting noise with a very simple network of the class: one hidden unit, which
# listens to the single best input. The same game tests the whole bound. Taken as labels, the signs
# are coin tosses, so the unit's true error is 1/2, and a bound below that is wrong. Each of its
# right answers has the margin $\tanh 1$, which is above $t = 0.75$. (In the code, `up` rounds a
# bound upward for printing.)

# %%
inputs = rng.choice([-1.0, 1.0], (200, 2000))
signs = rng.choice([-1, 1], (300, 200))
agreement = np.abs(signs @ inputs / 200).max(axis=1)
score, allowed = np.tanh(1) * agreement.mean(), complexity(size=1, n=2000, m=200)
print(f"mean score {score:.3f}, bound {up(allowed)}")


def is_valid(allowance):
    bounds = (1 - agreement) / 2 + allowance  # the margin error plus the gap
    return np.mean(bounds < 0.5) <= 0.05  # wrong in at most 5% of the games


check(
    "The Rademacher route",
    score <= allowed and is_valid(gap(1, 0.75, 2000, 200, delta=0.05)),
    altered={
        "with the complexity halved": score <= allowed / 2,
        "without the logarithm of n": score <= complexity(size=1, n=0, m=200),
        "with the gap set to 0": is_valid(0),
    },
)

# %% [markdown]
# So on these inputs, the bound on the complexity is within a factor of 2 of the truth.
#
# ## The covering route
#
# The second route stays closer to the paper. It builds a cover layer by layer,
# [as the paper suggests](networks.py#layer-by-layer), and hands it straight to Lemma 6. There is
# one obstacle. Lemma 6 needs stand-ins that are close at *every* one of $2m$ points, and
# [Maurey's poll](networks.py#bartlett-lemma-8) is close only on average. A slightly larger poll
# mends that.
#
# Each layer gets a **tolerance** $e_j$, the error that its own poll may make. It also inherits
# the error of the layer below, magnified by its size. So the total errors are $E_1 = e_1$ and
# $E_j = e_j + A_jE_{j-1}$. We write $k_j$ for the size of the poll, and $N_j$ for the number of
# stand-ins.
#
# (covering-route)=
# :::{admonition} The covering route
# :class: statement
#
# Fix the sizes and $t$ as before, $0 < \delta < 1/2$, and tolerances with $E_\ell \le t/2$. Put
#
# $$
# \begin{aligned}
# k_j &= \lfloor 2A_j^2\ln(4m)/e_j^2\rfloor + 1,\\
# N_j &= (2N_{j-1} + 3)^{k_j},
# \end{aligned}
# $$
#
# starting from $N_0 = n$. For $N_1$ we may also take $(1 + 2A_1/e_1)^{n+1}$. With probability at
# least $1 - \delta$, every tanh network of our setting has
#
# $$
# \begin{aligned}
# \text{er}(h) \le{}& \widehat{\text{er}}^{\,t}(h) + \frac1m\\
# &+ \sqrt{\frac2m\ln\frac{2N_\ell}{\delta}}.
# \end{aligned}
# $$
# :::
#
# :::{dropdown} Proof
# *The poll.* A unit's weighted sum is the mean of a random term, which is $A_j$ times one of its
# inputs with a sign, or 0. Average $k_j$ independent terms. They lie in $[-A_j, A_j]$, so by
# [Hoeffding's inequality](tools.py#tool-hoeffding), used in both directions, the average misses by
# $e_j$ or more at a given point with probability at most $2\exp(-k_je_j^2/(2A_j^2))$. Our $k_j$
# makes that less than $1/(2m)$. By the union bound, some poll is closer than $e_j$ at all $2m$
# points.
#
# *The count.* Replace each input that was drawn by its stand-in from the layer below. That adds
# at most $A_jE_{j-1}$, and tanh enlarges no error. Each term is now one of $N_{j-1}$ stand-ins or
# the constant, with either sign, or 0. That makes $2N_{j-1} + 3$ choices for each of $k_j$ terms.
#
# *The other count.* In the first layer, weights that are closer than $e_1$ in the $\ell_1$ norm
# give sums that are closer than $e_1$ at every input. Take a full packing of the diamond of
# weights, which has $n + 1$ dimensions. Small diamonds of radius $e_1/2$ around its members do
# not overlap, and lie in one of radius $A_1 + e_1/2$. Comparing volumes bounds their number.
#
# So $N_\ell$ functions cover the networks at the radius $t/2$, and clipping keeps them a cover.
# Apply Lemma 6, after scaling the outputs and the margin down alike if $t \ge 1$. It does not need
# the term $1/m$, which our code adds as slack.
# :::
#
# The library's `covering_gap` tries a number of ways to share out the tolerances, and keeps the
# best. That choice is free, since it depends on the sizes and the margin, and not on the examples.
#
# This gap is so large that it survives the game of fitting noise with ease. The poll can be tested
# more sharply. Its hardest case is a point at which half of a unit's weight pulls up and half pulls
# down, since each term is then a fair sign. We compute the exact chance that the poll misses
# there, and multiply it by the $2m$ points. The proof needs this expected number of misses to be
# below 1. We also count the stand-ins as in the statement, and compare with the library.


# %%
def poll_size(e, m):
    return int(2 * np.log(4 * m) / e**2) + 1  # for a unit of size 1


def misses(k, e, m):
    return 2 * m * 2 * binom.cdf(np.floor(k * (1 - e) / 2), k, 0.5)


k = poll_size(0.1, 200)
print(f"a poll of {k} expects {misses(k, 0.1, 200):.2f} misses")
print(f"a poll of {k // 2} expects {misses(k // 2, 0.1, 200):.2f} misses")
log_N1 = min(k * np.log(2 * 2000 + 3), 2001 * np.log(1 + 2 / 0.1))
log_N2 = k * (np.log(2) + log_N1)  # the + 3 is lost in rounding
assert np.isclose(log_N2, log_covering_number([1, 1], [0.1, 0.1], 2001, 200))
check(
    "The covering route",
    misses(k, 0.1, 200) < 1 and is_valid(covering_gap([1], 0.75, 2001, 200, 0.05)),
    altered={
        "with half the poll": misses(k // 2, 0.1, 200) < 1,
        "with the gap set to 0": is_valid(0),
    },
)

# %% [markdown]
# So the poll is within a factor of 2 of what this argument needs. The route loses far more by
# counting every possible poll as a stand-in of its own, and no check of ours is sharp there.
#
# ## Choosing after training
#
# Both routes want the sizes and the margin fixed in advance, but we want to read them off the
# trained network. That is a choice made after seeing the data, and
# [the union bound](tools.py#tool-union-bound) names its price.
#
# We round each hidden layer's size up to the grid $2^{i/4}$, for $i = 0, 1, 2, \dots$, and take
# $1/t$ from the same grid. Step $i$ has the share $1/((i + 1)(i + 2))$, and a combination of
# steps gets the product of their shares of $\delta$. The two routes then take half each. All the
# shares sum to 1, so all these bounds hold together, and we may report the least.


# %%
def share(step):
    return 1 / ((step + 1) * (step + 2))


def paid_gap(size, t, n, m, delta):
    """For a size and a 1/t that already lie on the grid."""
    size_step, margin_step = round(4 * np.log2(size)), round(-4 * np.log2(t))
    return gap(size, t, n, m, delta / 2 * share(size_step) * share(margin_step))


# %% [markdown]
# ## A first certificate
#
# We start with a task that no linear classifier can do. The points lie near the four corners of a
# square, and the label says whether the two coordinates have the same sign. We train 16 hidden
# units within the budget 4, and scale the output.


# %%
def draw(count):
    x = rng.choice([-1, 1], (count, 2)) * rng.uniform(0.7, 1, (count, 2))
    return x, np.sign(x[:, 0] * x[:, 1])


x, y = draw(m)
model = train_within_budget(
    x, y, [16], [4, 4], steps=400, batch_size=250, seed=seed, device="cpu"
)
output_size = sum(part.abs().sum().item() for part in model[2].parameters())
outputs = predict(model, x)[:, 0].numpy() / output_size

# %% [markdown]
# Now we go down the grid of margins, and add the margin error and the gap at each.

# %%
margins = 2 ** (-np.arange(17) / 4)
counted = np.array([margin_error(outputs, y, t) for t in margins])
gaps = np.array([paid_gap(4, t, 2, m, delta=0.05) for t in margins])
best = (counted + gaps).argmin()
by_hand = counted[best] + gaps[best]
print(f"best margin {margins[best]:.2f}: margin error {counted[best]:.2f}")
print(f"gap {up(gaps[best], 2)}, sum {up(by_hand, 2)}")

# %% tags=["hide-input"]
plt.semilogx(margins, gaps, color=BLUE, lw=8, alpha=0.35, label="gap", base=2)
plt.semilogx(margins, counted, "--", color=ORANGE, label="margin error", base=2)
plt.semilogx(margins, counted + gaps, "ko-", label="their sum", base=2)
plt.xticks(margins[::4], [f"{t:g}" for t in margins[::4]])
plt.gca().set(xlabel="margin t", ylabel="bound on the error")
plt.legend(loc="center right")
show("A falling gap and a rising margin error, whose sum has a sharp minimum")

# %% [markdown]
# > Every black dot is a valid bound, and we may take the lowest.
#
# On the left, the gap is large, because the ramp is steep. On the right, we ask for more margin
# than the network has, and the margin error shoots up. The certificate is the bottom of the
# valley. The library does all of this in one call, and tries the covering route too. We compare
# it with the error on fresh points.

# %%
found = weight_certificate(model, x, y)
print(f"certificate {up(found.bound, 2)}")
x_new, y_new = draw(100_000)
mistakes = y_new * predict(model, x_new)[:, 0].numpy() <= 0
print(f"error on fresh points: {mistakes.mean():.3f}")
assert changed or np.isclose(found.bound, by_hand, atol=1e-4)
assert changed or mistakes.mean() + 0.1 < found.bound < 0.5
assert changed or paid_gap(4, margins[best], 2, 2000, delta=0.05) > 1

# %% [markdown]
# The library agrees with our sum. It is a real guarantee, although far above the truth. It used no
# test set, and it would be the same for a million hidden units with these sizes and margins. But it
# took 100,000 examples: with 2,000, the gap at this margin exceeds 1. And it assumes independent
# examples. If rows repeat, the library also works out the bound for the distinct rows alone, and
# reports the worse of the two.
#
# (mnist-certificate)=
# ## MNIST, pair by pair
#
# For each of the 45 pairs of MNIST's digits, a [stored run](rerunning.py) trains 32 tanh units on
# all the pair's training images, with pixels stretched to $[-1, 1]$. There are only about 12,000
# images, so the budget must be tight: it is 1 for every unit. We treat MNIST's images as
# independent draws, as is usual, although many come from each writer.
#
# Here is the code: `small_network` trains, and `certify_pair` measures.

# %% tags=["remove-input"]
show_code(signed, small_network, answers, certify_pair)

# %% [markdown]
# We try it first on the zeros and ones among scikit-learn's small digits.

# %%
small = signed(load_table("digits", seed).only([0, 1]))
network = small_network(small, seed, device="cpu")
row = certify_pair(network, small)
print(f"{row['examples']} examples, test error {row['test_error']:.2f}")
print(f"margin error {row['margin_error']:.2f}, gap {row['rademacher_gap']:.2f}")
print(f"certificate {up(row['certificate'], 2)}")
assert changed or (row["test_error"] < 0.1 and row["rademacher_gap"] > 0.5)

# %% [markdown]
# The network is good, but its certificate is vacuous, and the gap is to blame. The gap falls like
# $1/\sqrt m$, so MNIST's many examples should help.

# %%
pairs = results("digit_pairs", scale).set_index(["first", "second"])
linear = results("linear_pairs", scale).set_index(["first", "second"])
print(f"{(pairs.certificate < 0.5).sum()} of {len(pairs)} certificates beat a coin")
assert changed or (pairs.test_error <= pairs.certificate).all()

# %% tags=["hide-input"]
plt.plot(pairs.test_error, pairs.certificate, "o", label="32 tanh units")
plt.plot(linear.test_error, linear.certificate, "x", label="a linear model")
plt.axhline(0.5, color=GREY, ls=":", label="a coin")
plt.axline((0, 0), (0.1, 0.1), color="k", lw=0.8, label="a perfect certificate")
plt.gca().set(xlabel="test error", ylabel="certificate")
plt.gca().set(xlim=(0, None), ylim=(0, None))
plt.legend(loc="lower right", bbox_to_anchor=(1, 0.21), facecolor="white")
show(
    "Two rising clouds of points, far above the line of equality",
    f"{run_of('digit_pairs', scale)} The linear models are `linear_pairs`.",
)

# %% [markdown]
# > Each mark is a pair of digits, with δ = 0.05. We come to the linear models below.
#
# The certificates tend to rise with the test errors, which they never saw. The **rank correlation**
# measures that: it would be 1 if both put the pairs in the same order. We also look at a typical
# pair, and at the best one.

# %%
correlation = pairs.certificate.corr(pairs.test_error, method="spearman")
print(f"rank correlation {correlation:.2f}")
typical = pairs[["certificate", "test_error"]].median()
winner = pairs.certificate.idxmin()
top, top_name = pairs.loc[winner], f"{winner[0]} against {winner[1]}"
for name, pair in [("median", typical), (top_name, top)]:
    print(f"{name}\n  test error     {pair.test_error:.3f}")
    print(f"  certificate    {up(pair.certificate)}")
print(f"  margin error   {top.margin_error:.3f}")
print(f"  Rademacher gap {top.rademacher_gap:.3f}")
print(f"  covering gap   {top.covering_gap:.0f}")
assert changed or (correlation > 0.5 and winner == (0, 1) and top.covering_gap > 1)
assert changed or 8 * typical.test_error < 0.47 < typical.certificate < 0.5

# %% [markdown]
# The median certificate barely beats a coin, and is many times the median test error. The best pair
# is 0 against 1. Its certificate is its margin error plus the gap of the Rademacher route; the
# covering route's gap is far above 1, and says nothing.
#
# ### Paying for the best of 45
#
# We have just made another choice after seeing the data. Each certificate may be wrong one time in
# twenty, and the best of 45 may be best because it was lucky. So we divide $\delta$ among the
# pairs. We keep the best pair's margin, and recompute the gap with our own function. (Its stored
# `inputs` count the bias too.)


# %%
def bound_for(pair, delta):
    allowance = paid_gap(1, pair.margin, pair.inputs - 1, pair.examples, delta)
    return pair.margin_error + allowance


in_advance, paid = bound_for(top, 0.05), bound_for(top, 0.05 / 45)
assert np.isclose(in_advance, top.certificate, atol=1e-4)  # the library's
print(f"named in advance: {up(in_advance)}")
print(f"best of 45:       {up(paid)}")
print(f"{top.weights:,} weights, {top.examples:,} examples")
assert changed or (paid < in_advance + 0.01 and top.weights > top.examples)

# %% tags=["remove-input"]
say(f"""With 95% confidence, **the network for {top_name} has an error of at most
{up(paid)}**.""")

# %% [markdown]
# The choice was cheap, since $\delta$ sits in a logarithm. And the network has more weights than
# examples, so a bound that counts weights would say nothing.
#
# Two yardsticks put our certificate in its place. One is a classifier that ignores the image, and
# always answers the commoner digit. The other is a held-out set: we count the same network's
# mistakes on the test images. Both get a [Clopper-Pearson limit](tools.py#tool-clopper-pearson),
# with the same $\delta$ as the certificate.

# %%
parts = results("pair_anatomy", scale).set_index(["first", "second"])
per_digit = digit_counts(pairs.examples.sort_index())
counts = per_digit[list(winner)]
blind_error, blind = constant_error(counts), constant_bound(counts, 0.05 / 45)
tested = parts.test_images[winner]
right = round(tested * (1 - top.test_error))
held_out = 1 - clopper_pearson(right, tested, 0.05 / 45)
print(f"a constant answer: error {blind_error:.3f}, at most {up(blind)}")
print(f"the network, on {tested:,} held-out images: at most {up(held_out)}")
learned = sum(
    bound_for(pair, 0.05 / 45) < constant_error(per_digit[list(digits)])
    for digits, pair in pairs.iterrows()
)
print(f"{learned} of {len(pairs)} certificates are below a constant's error")
assert changed or held_out < paid < blind_error < blind < 0.5

# %% [markdown]
# The two digits are not equally common, so even the constant answer is certified to beat a coin. A
# certificate shows that something was learned only if it is below the constant's *error*, and we
# make that our rule, having seen these numbers. The held-out set gives by far the best number, but
# it needs further labelled images, and it cannot say why the error is low. A certificate names a
# sufficient reason.

# %% [markdown]
# (what-was-certified)=
# ### What did we certify?
#
# A certified network with more weights than examples sounds like just the case that the paper set
# out to explain. But we have seen two reasons for suspicion. A tight budget
# [sets most weights to 0](weight_size.py#within-a-budget). And a unit of size 1 stays close to
# [the linear part of tanh](networks.py#linear-part). So we take the networks for the nine pairs of
# consecutive digits apart. We count the weights that are *in use*, which means not negligible, and
# see how many test answers change if we delete all the others, or if we replace $\tanh z$ by $z$.

# %% tags=["remove-input"]
show_code(anatomy)

# %%
inside = anatomy(network, small.x_test)
print(f"{inside['weights_in_use']} of {inside['weights']:,} weights are in use")
print(f"without the tanh, {inside['changed_by_linearising']} answers change")

# %% [markdown]
# That is our network for the small digits. Here are those for MNIST.

# %% tags=["hide-input"]
headings = {
    "weights_in_use": "Weights",
    "pixels_in_use": "Pixels",
    "changed_by_pruning": "Pruned",
    "changed_by_linearising": "No tanh",
}
shown = parts[list(headings)].rename(columns=headings).reset_index(drop=True)
shown.insert(0, "Pair", [f"{a} v {b}" for a, b in parts.index])
used = parts.loc[winner]
assert changed or used.weights_in_use < top.weights / 100
assert changed or (used.pixels_in_use < 50 and not shown["No tanh"].any())
assert changed or (parts.test_images.round(-3) == 2000).all()
table(shown, run_of("pair_anatomy", scale))

# %% [markdown]
# > The weights above 0.0001 in size, and the pixels that they read. Then the answers that change,
# > among about two thousand test images, if we prune the other weights or remove the tanh.
#
# Both suspicions were right. The network for 0 against 1 uses less than a hundredth of its weights,
# and they read a few dozen pixels. Removing the tanh changes no answer of any of the nine networks.
# We have certified a sparse linear classifier in disguise.
#
# So we also trained one linear unit of size 1 on each pair, by `small_network` with `widths=()`.
# Those were the crosses in the figure of the 45 pairs. Here is how they compare, before either kind
# pays for the choice of the pair.

# %%
better = (linear.certificate < pairs.certificate).sum()
print(f"the linear certificate is lower for {better} of {len(pairs)} pairs")
by_line = linear.certificate[winner]
print(f"{top_name}: linear {up(by_line)}, network {up(top.certificate)}")
print(f"median linear test error {linear.test_error.median():.3f}")
assert changed or better == len(pairs)
assert changed or abs(linear.test_error.median() - typical.test_error) < 0.005

# %% [markdown]
# The linear model has the better certificate for every pair, and about the same median test error.
# The hidden layer squeezes the margins and adds a term to the complexity, and gives little in
# return.
#
# Why not raise the budget until the hidden layer does something? Our first certificate did, but it
# had many examples and two inputs. At a given margin, the gap grows about in proportion to the
# budget, so each doubling needs up to four times the data. In
# [our sweep over budgets](weight_size.py#budget-run), the networks that fit their training sets
# have larger budgets and only 1,000 examples. We noted their certificates too.

# %%
sweep = results("weight_sweep", scale)
fitting = sweep.query("labels == 'real' and train_error < 0.01")
print(f"{len(fitting)} networks with a training error below 1%")
print(f"worst test error {fitting.test_error.max():.3f}")
print(f"best certificate {up(fitting.certificate.min(), 1)}")
print(f"best at any budget {up(sweep.certificate.min(), 1)}")
assert changed or (fitting.test_error.max() < 0.1 and sweep.certificate.min() >= 1)

# %% [markdown]
# All of these generalize, and we can certify none. The budget is not alone to blame: with so few
# examples, the tightest one fails too. So on MNIST we have guarantees only for networks that are
# nearly linear.
#
# (verdict-ours-a-certificate-from-the-weights)=
# :::{admonition} A certificate from the weights
# :class: claim
#
# **Question.** Can the size of the weights, by our two routes, guarantee an error on MNIST?
#
# **Rule.** After paying for the best of 45 pairs, the certificate is below the error of a constant
# answer.
# :::


# %% tags=["hide-input"]
def shows_learning(bound):
    return bound < blind_error


verdict(
    "ours",
    "A certificate from the weights",
    ours=f"""A network that tells {winner[0]} from {winner[1]} is guaranteed an error of at most
    {up(paid)} with 95% confidence, and its test error is {top.test_error:.3f}. But it uses only
    {used.weights_in_use} of its {top.weights:,} weights, and acts as a linear model""",
    agrees=shows_learning(paid),
    rivals={
        f"The constant answer has the bound {up(blind)}": shows_learning(blind)
    },
    caveat=f"""Only {learned} of the {len(pairs)} pairs meet the rule. A linear model has the better
    guarantee on {better} of the {len(pairs)}. A held-out set gives {up(held_out)} for our best
    network""",
)

# %% [markdown]
# ### What this says about the paper
#
# Bartlett's abstract suggests that his result "may explain" why networks generalize from fewer
# examples than they have weights. He proves a rate, with constants that he leaves open, and never
# says that it gives a useful number for any data set. A good certificate for a network that really
# uses more weights than examples would support his suggestion. We have none, but the fault may lie
# with our proofs and our training, so that is no evidence against it. The direct test was the last
# chapter's, which [varied the size and the number of the weights](weight_size.py#size-or-number).
#
# (verdict-bartlett-abstract-more-weights-than-examples)=
# :::{admonition} Abstract: more weights than examples
# :class: claim
#
# **Claim.** The bound for networks with small weights and a small squared error may explain why
# networks generalize, particularly when they have considerably fewer examples than weights.
#
# **Rule.** It would be support if a network with more weights in use than examples had a
# certificate below the error of a constant answer.
# :::


# %% tags=["hide-input"]
def supports(bound, weights_in_use):
    return shows_learning(bound) and weights_in_use > top.examples


supported = supports(paid, used.weights_in_use)
rival = f"The constant answer, even if all {top.weights:,} weights count, has {up(blind)}"
doubt = "The sentence promises no number, so a weak certificate of ours cannot refute it"
verdict(
    "bartlett",
    "Abstract: more weights than examples",
    ours=f"""Our best certified network has {top.weights:,} weights for {top.examples:,} examples,
    but only {used.weights_in_use} are in use. For networks that fit 1,000 examples, our best
    certificate is {up(fitting.certificate.min(), 1)}, which says nothing""",
    agrees=supported,
    rivals={rival: supports(blind, top.weights)},
    doubts={doubt: not supported},
)

# %% [markdown]
# (examples-needed)=
# ## What each route costs
#
# To compare the three arguments, we keep the size and the margin of the best network, and ask how
# many examples bring the gap down to 0.1. Nothing is paid for choices here. The paper's chain is
# [Theorem 1](machinery.py#bartlett-theorem-1) with the explicit form of
# [Theorem 2](networks.py#bartlett-theorem-2), whose constants are ours. With their bias, the hidden
# units have [a dimension of at most](networks.py#base-classes) $n + 1$.

# %%
t, n = top.margin, top.inputs - 1
fat = theorem_2_explicit(t / 16, size=1, spread=2, base_fat=n + 1)
routes = {
    "The paper's chain": partial(theorem_1_gap, fat, delta=0.05),
    "Covering": partial(covering_gap, [1], t, n + 1, delta=0.05),
    "Rademacher": partial(gap, 1, t, n, delta=0.05),
}
needed = {name: examples_needed(route, 0.1) for name, route in routes.items()}

# %% tags=["hide-input"]
rows = [(name, outward(count, up=True)) for name, count in needed.items()]
assert changed or sorted(needed.values(), reverse=True) == list(needed.values())
table(pd.DataFrame(rows, columns=["Route", "Examples"]))

# %% [markdown]
# > Examples that are enough for a gap of 0.1.
#
# All three rest on the same quantity, the size of the weights over the margin. The paper's chain
# is a little more general here, since it asks nothing of the hidden units' sizes. Most of the
# powers of ten between the rows are the cost of the proofs.
#
# ## How far can it be tightened?
#
# We try four changes on 0 against 1. The first two change the network, and the others change the
# bound.
#
# - **Fewer inputs.** We keep only the brightest pixel of each small square, which lowers the
#   $\ln(2n + 2)$ in $R_1$. Where that makes images equal, the library's rule for repeated rows
#   applies.
# - **Training on the bound.** A smooth version of the margin error replaces the squared error.
# - **The ramp itself.** The proof bounds the mean ramp loss, and only its last step raises that
#   to the margin error. With `ramp=True`, the library leaves that step out.
# - **The data's own norm.** Massart's lemma can use the true length of the data's longest column
#   in place of $\sqrt m$. A column holds one pixel's values in all the images. That bounds the
#   complexity on our sample only. Passing to its mean takes
#   [McDiarmid's inequality](tools.py#tool-mcdiarmid) a second time, which triples the last term.
#
# `smoothed_bound` goes to `small_network` as its `loss`, and `other_bounds` computes the two new
# bounds.

# %% tags=["remove-input"]
show_code(smoothed_bound, other_bounds)

# %% tags=["remove-input", "helpers"]
show_code(own_norm_bound)

# %%
others = other_bounds(network, small.x_train, small.y_train)
print(f"plain    {up(row['certificate'], 2)}")
print(f"ramp     {up(others['ramp'], 2)}")
print(f"own norm {up(others['own_norm'], 2)}")
assert changed or min(others["ramp"], others["own_norm"]) > 0.5

# %% [markdown]
# Neither rescues our network for the small digits. On MNIST we try all four changes.

# %% tags=["hide-input"]
tried = results("tightening", scale)
bounds = {"certificate": "Plain", "ramp": "Ramp", "own_norm": "Own norm"}
shown = pd.DataFrame({"Pixels": tried.inputs - 1, "Trained on": tried.objective})
shown = shown.join(round_up(tried[list(bounds)].rename(columns=bounds), 3))
assert changed or (tried.test_error <= tried.ramp).all()
assert changed or (tried.ramp < tried.certificate).all()
assert changed or (tried.own_norm > tried.certificate).all()
table(shown, run_of("tightening", scale))

# %% [markdown]
# > Certificates for 0 against 1, each as if it had been the only one tried.
#
# The ramp lowers every bound. The data's own norm raises every one: some pixels are nearly always
# $-1$, so the longest column is about as long as it can be, and we gain nothing for the price. To
# take the best of these 24 entries, we must divide $\delta$ among them all.

# %%
tightest = tried.loc[tried.ramp_after_choice.idxmin()]
print(f"best of {3 * len(tried)}: {up(tightest.ramp_after_choice)}")
print(f"test error: {tightest.test_error:.3f}")
assert changed or 0.7 < tightest.ramp_after_choice / top.certificate < 0.8

# %% [markdown]
# That is about a quarter below the first entry, and it does not yet pay for the choice of the pair.
#
# ## What we learned
#
# The size of the weights can give a true guarantee below one half, from the training set alone,
# whatever the width. With sizes measured in $\ell_1$ and the data of MNIST, we got one only for
# weights so small that the network is linear in all but name. Later work does better.
# [PAC-Bayes](pac_bayes.py) keeps Bartlett's idea and measures size in another way. Then we return
# to the idea of Jin et al., and [get a certificate from a cover](cover_certificate.py).

# %% [markdown]
# :::{dropdown} Further statements in this chapter
# - [The Rademacher route](#rademacher-route): **proved**. A margin bound from the product of the
#   layers' sizes. *Ours:* Proved; its complexity is checked within a factor of 2.
# - [The covering route](#covering-route): **proved**. A margin bound from a cover that is built
#   layer by layer. *Ours:* Proved; the size of its poll is checked within a factor of 2.
# :::
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# Keep the first network, and replace the labels of its training set by coin tosses. What must any
# valid certificate say? Why does ours?
# :::
#
# :::{dropdown} Solution
# With such labels, every classifier has an error of one half, so a valid certificate must be
# vacuous on all but a share $\delta$ of the samples. Our gap does not look at the labels at all.
# It is the margin error that notices: about half of the examples now have a negative margin. No
# training could mend that within this budget, because the small complexity says precisely that
# the class cannot fit coin tosses.
# :::

# %% tags=["solution"]
print(weight_certificate(model, x, rng.choice([-1, 1], m)))

# %% [markdown]
# :::{admonition} Exercise 2
# :class: exercise
#
# By the Rademacher route, which costs more examples for the same gap: going from MNIST's 784
# pixels to a million, or doubling the hidden units' budget at the same margin?
# :::
#
# :::{dropdown} Solution
# The gap is mostly $2A_1\sqrt{2\ln(2n + 2)/m}/t$, so the examples needed grow about like
# $A_1^2\ln(2n + 2)$. A million pixels double the logarithm, and so at most double the examples.
# Twice the budget needs up to four times as many. Both factors come out a little lower, since the
# other terms stay as they are. A thousand times more weights cost less than weights that are
# twice as large.
# :::

# %% tags=["solution"]
for change, size, pixels in [("a million pixels", 1, 10**6), ("budget 2", 2, n)]:
    enough = examples_needed(partial(gap, size, t, pixels, delta=0.05), 0.1)
    print(f"{change}: {enough / needed['Rademacher']:.1f} times the examples")

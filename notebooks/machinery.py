# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # From covers to the margin bound
#
# [The previous chapter](margins.py) showed that a large fat-shattering dimension allows
# overfitting. Does a small one prevent it? Bartlett's Theorem 1 says that it does, and this
# chapter proves it.
#
# We know how to pay for a choice among finitely many functions, by
# [the union bound](tools.py#tool-union-bound). So we replace the infinite class by a finite list of
# stand-ins, called a cover, and take two steps:
#
# 1. A small cover gives a small gap between the error and the margin error (Lemma 6).
# 2. A small dimension gives a small cover (Lemma 5).
#
# At the end we also walk the second step backwards (Lemma 7), which we shall need
# [for networks](networks.py). The numbering is the paper's, which puts its lemmas last.
#
# After this chapter you can build a cover of a class, explain why a margin lets a stand-in speak
# for a function, and say what each term of Theorem 1 pays for. Symbols are in the
# [notation](../book/notation.md#notation-bartlett).

# %% tags=["parameters"]
seed = 0  # for the random units and the simulations
radius = 0.25  # of the covers in the first section, from 0.05 to 1.0

# %% tags=["imports"]
from itertools import combinations, product
from math import comb, log2

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.spatial import ConvexHull

from booklib.methods.capacity import fat_shattering
from booklib.methods.memorizer import memorizers_gaps
from booklib.methods.sample_size import examples_needed
from booklib.pages.display import note_if_changed, panels, show, table, use_style
from booklib.pages.verdicts import check
from paperlib.reporting.rounding import round_up
from paperlib.reporting.style import BLUE, GREY, ORANGE
from paperlib.weights.margins import theorem_1_gap

use_style()
changed = note_if_changed((seed, radius) != (0, 0.25))
rng = np.random.default_rng(seed)

# %% [markdown]
# ## Covers and packings
#
# On $m$ given points, a function is just a row of $m$ numbers. There are three usual ways to say
# how far apart two such rows are.
#
# | Distance | What it takes of the differences $\lvert f(x_i) - g(x_i)\rvert$ |
# |---|---|
# | $\ell_1$ | Their mean |
# | $\ell_2$ | The root of their mean square |
# | $\ell_\infty$ | The largest |
#
# Each is at most the next: the first step is [Jensen's inequality](tools.py#tool-markov), and the
# second holds because a mean never exceeds a maximum. So $\ell_\infty$ is the strictest. It calls
# two functions close only if they are close at *every* point.
#
# (covering-numbers)=
# :::{admonition} Section 4 (covering numbers)
# :class: statement
#
# An **$\epsilon$-cover** of a class $F$ on $m$ points is a set of functions such that every
# $f \in F$ is closer than $\epsilon$ to one of them. The **covering number**
# $N_p(F, \epsilon, m)$ is the size of the smallest $\epsilon$-cover in the distance $\ell_p$, on
# the $m$ points for which that size is largest.
# :::
#
# We call a member of a cover a **stand-in**, or a **centre**, and the functions closer than
# $\epsilon$ to it its **ball**, of **radius** $\epsilon$. Each centre is a whole function, whereas
# [the cover of Jin et al.](cover.py) consists of balls around the training inputs. Since a stricter
# distance needs more centres, $N_1 \le N_2 \le N_\infty$.
#
# The opposite idea is a **packing**: members of $F$ that are all at least $\epsilon$ apart. Two
# facts tie packings to covers, and we shall use both.
#
# - *A full packing is a cover.* If no member can be added to a packing at the distance
#   $\epsilon$, then every member of $F$ is closer than $\epsilon$ to one that is in it.
# - *A packing at $2\epsilon$ is no larger than any cover at $\epsilon$.* Two functions that are
#   closer than $\epsilon$ to one centre are closer than $2\epsilon$ to each other. So each member
#   of the packing needs a centre of its own.
#
# The first fact is also a recipe. Go through the class, and keep each function that is far from
# all those kept so far. We try it on 2,000 tanh units with random weights, seen on 50 points. A
# full packing at the radius bounds the smallest cover from above, and one at twice the radius
# bounds it from below.

# %%
DISTANCES = {
    "l1": lambda differences: np.abs(differences).mean(axis=-1),
    "l2": lambda differences: np.sqrt((differences**2).mean(axis=-1)),
    "linf": lambda differences: np.abs(differences).max(axis=-1),
}


def full_packing(rows, apart, distance):
    kept = []
    while len(rows):
        kept.append(rows[0])
        rows = rows[DISTANCES[distance](rows - rows[0]) >= apart]
    return np.array(kept)


points = np.linspace(-1, 1, 50)
slopes, offsets = rng.uniform(0, 3, (2000, 1)), rng.uniform(-1, 1, (2000, 1))
units = np.tanh(slopes * points + offsets)
for distance in DISTANCES:
    most = len(full_packing(units, radius, distance))
    least = len(full_packing(units, 2 * radius, distance))
    print(f"{distance:4}: the smallest cover has {least} to {most} members")

# %% tags=["hide-input"]
cover = full_packing(units, radius, "linf")
near = DISTANCES["linf"](units - cover[0]) < radius
(axes,) = panels(1, (4.7, 3.3))
axes.plot(points, cover[1:].T, color=GREY, lw=0.6)
axes.plot([], [], color=GREY, lw=0.6, label="other stand-ins")
tube = cover[0] - radius, cover[0] + radius
axes.fill_between(points, *tube, color=BLUE, alpha=0.2)
axes.plot(points, units[near][1:13].T, color=ORANGE, lw=0.8)
axes.plot(points, cover[0], color=BLUE, lw=2.5, label="one stand-in")
axes.plot([], [], color=ORANGE, lw=0.8, label="units that it covers")
axes.set(xlabel="input x", ylabel="output", ylim=(-1.3, 1.6), xticks=[-1, 0, 1])
axes.legend(loc="upper left")
show("A thick curve in a shaded tube that holds thin curves, among grey curves")

# %% [markdown]
# > A cover in $\ell_\infty$. The tube around one stand-in holds many of the units, of which a few
# > are drawn. The tubes around all the stand-ins together hold every unit.
#
# In $\ell_\infty$, a stand-in speaks for all the functions that stay inside a tube around it. To
# see the whole class at once, look at it on two points only. Then each function is a dot in the
# plane, and a tube becomes a square.

# %% tags=["hide-input"]
dots = units[:, [12, 37]]
spacings = {"a cover": radius, "a packing": 2 * radius}
for axes, name in zip(panels(2, (3.35, 3.3)), spacings, strict=True):
    centres = full_packing(dots, spacings[name], "linf")
    axes.plot(*dots.T, ".", color=GREY, ms=1.5, alpha=0.4)
    for centre in centres:
        square = plt.Rectangle(centre - radius, 2 * radius, 2 * radius)
        square.set(facecolor=(BLUE, 0.12), edgecolor=BLUE, lw=0.8)
        axes.add_patch(square)
    axes.plot(*centres.T, "o", color=BLUE)
    axes.set(xlabel="output at one point", ylabel="output at another", aspect=1)
    axes.set(xlim=(-1.3, 1), ylim=(-1, 1.3))
    axes.set_title(f"{name} of size {len(centres)}")
show("A cloud of dots under overlapping squares, and under squares that stay apart")

# %% [markdown]
# > The same class on two points. The squares of the cover leave no dot out. Those of the packing do
# > not overlap, so no cover with squares of this size can have fewer members.
#
# ## A small cover gives a small gap
#
# Why should a stand-in tell us anything about mistakes? Two functions can be very close and still
# have opposite signs. This is where the [margin](margins.py#bartlett-section-1) earns its place.
# Let $g$ be closer than $\gamma/2$ to $h$ on an example, and **mark** the example if the margin of
# $g$ is below $\gamma/2$. Then
#
# - if $h$ makes a mistake, its margin is at most 0, so the example is marked;
# - if the example is marked, the margin of $h$ is below $\gamma$, so it counts toward the margin
#   error of $h$.

# %% tags=["hide-input"]
plt.figure(figsize=(4.7, 2.1))
spans = [("h is wrong", 0, 0), ("g marks it", 0, 1), ("margin error of h", 1, 1)]
for row, (name, surely, perhaps) in enumerate(spans):
    plt.barh(-row, surely + 1.1, 0.6, left=-1.1, color=BLUE, alpha=0.35)
    plt.barh(-row, perhaps - surely, 0.6, surely, fill=False, hatch="//", ec=BLUE)
    plt.text(-1.05, -row, name, va="center")
plt.xticks([0, 0.5, 1], ["0", "γ/2", "γ"])
plt.gca().set(xlabel="margin of h", yticks=[], xlim=(-1.1, 1.4))
plt.gca().spines["left"].set_visible(False)
show("Three bars of growing length: mistakes, marks and margin errors")

# %% [markdown]
# > The marks lie between the mistakes and the margin errors. In the hatched stretch, a mark depends
# > on exactly where g lies.
#
# So the marks are squeezed between the two things that we want to compare, and they depend on $g$
# alone. If every stand-in marks about as many new examples as training examples, then no $h$ can
# have many more mistakes than margin errors.
#
# One economy comes first. Whether an output is $\gamma$ or $100\gamma$ makes no difference to
# either kind of error, so we need not tell such functions apart. Let $\pi_\gamma(H)$ be the class
# with all values **clipped** to $[-\gamma, \gamma]$.
#
# (bartlett-lemma-6)=
# :::{admonition} Lemma 6
# :class: statement
#
# Let $H$ be a class of real functions, $0 < \gamma < 1$ and $0 < \delta < 1/2$. Put
# $N = N_\infty(\pi_\gamma(H), \gamma/2, 2m)$. With probability at least $1 - \delta$ over $m$
# independent examples, every $h \in H$ has
#
# $$
# \text{er}(h) < \widehat{\text{er}}^{\,\gamma}(h) + \sqrt{\frac2m\ln\frac{2N}{\delta}}.
# $$
# :::
#
# This is the union bound with the covering number in place of the number of classifiers. The cover
# is on $2m$ points because the proof uses a [ghost sample](tools.py#tool-symmetrization), which
# stands in for the new examples.
#
# :::{dropdown} Proof
# Let $G$ be the supremum of $\text{er}(h) - \widehat{\text{er}}^{\,\gamma}(h)$ over $H$, and take
# $\lambda > 0$. As in the proof of [Hoeffding's inequality](tools.py#tool-hoeffding), we bound the
# mean of $e^{\lambda G}$.
#
# *The ghost.* Draw a second sample of size $m$. Let $G'$ be like $G$, with the share of mistakes
# on the ghost in place of $\text{er}(h)$. That share has the mean $\text{er}(h)$, so given the
# first sample, $G$ is at most the mean of $G'$. By Jensen's inequality,
# $\mathbb E[e^{\lambda G}] \le \mathbb E[e^{\lambda G'}]$.
#
# *The swaps.* Swap the $i$-th examples of the two samples, for each $i$ on its own coin flip.
# This does not change the distribution of $G'$. Now fix the $2m$ examples, so that only the coins
# are random, and take a cover of the clipped class on these points, with at most $N$ members. The
# cover does not depend on the coins.
#
# *The stand-ins.* For a member $g$ of the cover, let $D_g$ be its share of marks on the ghost,
# minus that on the training sample. Clipping changes neither mistakes nor margin errors, so by the
# squeeze above, $G' \le \max_g D_g$. Each $D_g$ is a sum of $m$ independent terms, one for each
# pair. A term is 0 if both or neither are marked, and otherwise $\pm 1/m$, as the coin decides. By
# Hoeffding's lemma, $\mathbb E[e^{\lambda D_g}] \le e^{\lambda^2/(2m)}$.
#
# *The sum.* A maximum of positive numbers is at most their sum, so
# $\mathbb E[e^{\lambda G}] \le Ne^{\lambda^2/(2m)}$. Markov's inequality with
# $\lambda = m\epsilon$ gives
#
# $$
# \Pr(G \ge \epsilon) \le Ne^{-m\epsilon^2/2}.
# $$
#
# For the $\epsilon$ of the lemma, that is $\delta/2$, so we have a factor of 2 to spare. Nothing
# used $\gamma < 1$ or $\delta < 1/2$.
# :::
#
# The squeeze needs $g$ close to $h$ at every single example. That is why the cover must be in
# $\ell_\infty$, and one in $\ell_2$ will not do.
#
# For a test we return to the [memorizer's trap](margins.py#memorizer): $d$ points,
# labels that are coin tosses, and the class of all $2^d$ functions with the values $\pm\gamma$.
# Any two of them are $2\gamma$ apart somewhere, so each needs its own stand-in, and $N = 2^d$. The
# lemma may fail on a share $\delta$ of the samples, so as the *real gap* we take the one that the
# memorizer exceeds just that often.


# %%
def lemma_6(log_cover, m, delta):
    return np.sqrt(2 / m * (log_cover + np.log(2 / delta)))


m, delta, dimensions = 10_000, 0.05, np.array([10, 100, 400])
simulated = [memorizers_gaps(d, m, rng) for d in dimensions]
real = np.quantile(simulated, 1 - delta, axis=1)
by_cover = lemma_6(dimensions * np.log(2), m, delta)
print("  d  real gap  bound / gap")
for d, gap, bound in zip(dimensions, real, by_cover, strict=True):
    print(f"{d:3} {gap:9.3f} {bound / gap:12.1f}")
assert changed or ((2 * real < by_cover) & (by_cover < 3 * real)).all()
check(
    "Lemma 6",
    (real < by_cover).all(),
    altered={
        "with the bound divided by 4": (real < by_cover / 4).all(),
        "without the covering number": (real < lemma_6(0, m, delta)).all(),
    },
)

# %% [markdown]
# As $d$ grows, the bound stays between two and three times the real gap. Little has been lost
# so far.
#
# ## A small dimension gives a small cover
#
# Covering numbers are hard to find directly, since they concern all sets of $m$ points. The next
# lemma, which the paper takes from Alon and co-authors, bounds them by the
# [fat-shattering dimension](margins.py#bartlett-section-2). It does for real values what
# [Sauer's lemma](margins.py#bartlett-section-2-1) does for signs. It is stated for functions whose
# values are whole numbers from 1 to $b$. The paper writes $n$ for our $m$ here.
#
# (bartlett-lemma-5)=
# :::{admonition} Lemma 5
# :class: statement
#
# Let $F$ be a class of functions from $\{1, \dots, m\}$ to $\{1, \dots, b\}$, with
# $\text{fat}_F(1) \le d$. Put
#
# $$
# Y = \sum_{i=0}^d\binom mi b^i.
# $$
#
# If $m \ge 1 + \log_2 Y$, then
#
# $$
# \begin{aligned}
# &\log_2 N_\infty(F, 2, m)\\
# &\quad< 1 + \log_2(mb^2)\,\log_2 Y.
# \end{aligned}
# $$
# :::
#
# Think of $\log_2 N$ as the number of bits that it takes to name a function, up to a small error.
# Naming it value by value takes $m\log_2 b$ bits. The lemma says that about $d\log_2^2 m$ bits
# are enough, since $Y$ is roughly $(mb)^d$.
#
# Why should that be? Call a set of points, with a whole-numbered level at each, a **slalom**. $Y$
# is the number of slaloms with at most $d$ points, and the class shatters none with more points.
# The proof shows that many functions that are far apart must shatter many slaloms. As there are
# only $Y$ to be had, there cannot be many such functions.
#
# :::{dropdown} Proof
# Put $q = mb^2$. We claim that *any $2q^j$ functions that are pairwise at least 2 apart shatter
# at least $2^{j+1}$ slaloms* with the margin 1, if we count the empty slalom.
#
# For $j = 0$, two such functions differ by at least 2 at some point. They shatter that point,
# with a level just above the lower value, and the empty slalom makes two.
#
# For $j \ge 1$, split the functions into $q^j$ pairs. For each pair, note a point where they
# differ by at least 2, and the two values $u < v$ that they take there. There are fewer than
# $mb^2/2 = q/2$ possible notes, so at least $2q^{j-1}$ pairs share the same note. Their lower
# members form one family, with the value $u$ at that point, and their upper members another, with
# the value $v$.
#
# By induction, each family shatters $2^j$ slaloms. None of these holds the noted point, where
# each family is constant. A slalom that one family shatters counts once. A slalom that both
# shatter counts twice, because together they also shatter it with the noted point added, at the
# level $u + 1$. That makes $2^{j+1}$, and proves the claim.
#
# Now take $j = \lfloor\log_2 Y\rfloor$. Then $2^{j+1} > Y$, which is more slaloms than $F$ can
# shatter. So a full packing at the distance 2 has fewer than $2q^j$ members. It is a cover, and
# taking logarithms ends the proof. This argument does not need the condition on $m$, and its
# cover consists of members of $F$.
# :::
#
# Let us see when the lemma starts to pay, for functions with 9 values and the dimension 3.


# %%
def lemma_5_bits(m, b, d):
    slaloms = sum(comb(m, i) * b**i for i in range(d + 1))
    return 1 + log2(m * b**2) * log2(slaloms)


lengths = [30, 100, 1000, 10**4, 10**6]
bits = pd.DataFrame({"Points m": np.array(lengths, float)})
bits["Value by value"] = [round_up(length * log2(9), 0) for length in lengths]
bits["Lemma 5"] = [round_up(lemma_5_bits(length, 9, 3), 0) for length in lengths]
table(bits, formats=",.0f")

# %% [markdown]
# > Bits that are enough to name a function.
#
# On a few points, the lemma is worse than no lemma. But it grows so slowly that on a million
# points it saves nearly everything. What Lemma 6 needs is that $\ln N$ grows more slowly than
# $m$, and here it does. The table also shows why we offer no numerical check. On any class that
# is small enough to list, the bound exceeds the size of the class, so no such test could fail.
#
# Our functions have real values, so we round them to a grid first. The paper takes this step twice
# without writing out the result, so we give it a name.
#
# (rounding-lemma)=
# :::{admonition} Lemma 5 for real values
# :class: statement
#
# Let the functions of $F$ have values in an interval of length $M$, and let $\epsilon > 0$.
# Suppose that $\text{fat}_F(\epsilon/4) \le d$, with $1 \le d \le m$. Put
# $b = \lfloor 2M/\epsilon\rfloor + 1$. Then
#
# $$
# \begin{aligned}
# &\log_2 N_\infty(F, \epsilon, m)\\
# &\quad< 1 + d\log_2\frac{emb}{d}\,\log_2(mb^2).
# \end{aligned}
# $$
#
# For $d = m$ this holds whatever the dimension is.
# :::
#
# :::{dropdown} Proof
# Cut the interval into $b$ cells of width $\epsilon/2$, and replace each value by the number of
# its cell. Values whose cell numbers differ by 2 or more have a whole cell between them. So if
# the rounded class shatters some points with the margin 1, then $F$ shatters them with the margin
# $\epsilon/4$, around the middles of those cells. Hence the rounded class has a dimension of at
# most $d$ on our $m$ points. (It can never shatter more than all $m$.)
#
# Lemma 5 gives a cover of the rounded class by its own members. A function and its stand-in lie
# in the same or in neighbouring cells at each point, so before rounding they were closer than
# $\epsilon$. Finally, $Y \le b^d(em/d)^d$, by the estimate that followed Sauer's lemma.
# :::
#
# We shall use this twice. The first use covers the hidden units of a network.
#
# (bartlett-inequality-2)=
# :::{admonition} Inequality 2
# :class: statement
#
# Let $F$ have values in $[-M/2, M/2]$. Let $0 < \gamma \le M$, and $\text{fat}_F(\gamma/4) \le d$
# with $1 \le d \le m$. Then
#
# $$
# \begin{aligned}
# &\log_2 N_2(F, \gamma, m) < 1 + {}\\
# &\quad d\log_2\frac{4emM}{d\gamma}\,\log_2\frac{9mM^2}{\gamma^2}.
# \end{aligned}
# $$
# :::
#
# :::{dropdown} Proof
# We have $N_2 \le N_\infty$. Take $\epsilon = \gamma$ above. Since $\gamma \le M$, the number of
# cells is $b \le 3M/\gamma$. As above, $d = m$ is always allowed.
# :::
#
# The paper assumes the condition of Lemma 5 on $m$ here. We give the ranges of $d$ and $\gamma$
# that our proof uses.
#
# ## The margin bound
#
# The second use of Lemma 5 for real values completes our plan.
#
# (bartlett-theorem-1)=
# :::{admonition} Theorem 1
# :class: statement
#
# Fix a class $H$ of real functions, a distribution of examples, $0 < \gamma < 1$ and
# $0 < \delta < 1/2$. Let $d = \text{fat}_H(\gamma/16)$, with $1 \le d \le 2m$. With probability
# at least $1 - \delta$ over $m$ independent examples, every $h \in H$ has
#
# $$
# \text{er}(h) < \widehat{\text{er}}^{\,\gamma}(h) + \epsilon,
# $$
#
# where $\epsilon$ is given by the paper's Equation 1,
#
# $$
# \begin{aligned}
# \epsilon^2 = \frac2m\Big(&d\ln\frac{50em}{d}\log_2(1250m)\\
# &+ \ln\frac4\delta\Big).
# \end{aligned}
# $$
# :::
#
# The range of $d$ goes without saying in the paper. At $d = 2m$ the gap $\epsilon$ is already far
# above 1.
#
# :::{dropdown} Proof
# Clipping moves values toward one another and keeps their order, so whatever the clipped class
# shatters, $H$ shatters with the same margin. Hence the clipped class has a dimension of at most
# $d$ at the margin $\gamma/16$, and so at $\gamma/8$ too.
#
# Its values lie in an interval of length $M = 2\gamma$. Apply Lemma 5 for real values with the
# radius $\gamma/2$, on $2m$ points. That makes $b = 9$, and after changing the base of one
# logarithm,
#
# $$
# \ln N < \ln 2 + d\ln\frac{18em}{d}\log_2(162m).
# $$
#
# Put this into Lemma 6. Our 18 and 162 are below the paper's 50 and 1250, so the theorem follows.
# The proof works for every $\gamma > 0$, and with any upper bound on the dimension in the place of
# $d$, as long as it lies between 1 and $2m$.
# :::
#
# In plain words: *if a hypothesis is distinctly right on most of the training set, and there are
# many more examples than the dimension, then it is right on most new examples.* Without its
# logarithms, the gap is $\sqrt{d/m}$.
#
# - It has the form of [the VC bound](margins.py#bartlett-section-2-1), with a trade. We count near
#   misses as errors, and in return the faint detail of the class costs nothing.
# - It holds for every $h$ at once, so it does not matter how training found ours.
# - The margin is a dial. A larger $\gamma$ lowers the dimension and raises the margin error.
# - It has the order of [the memorizer's gap](margins.py#memorizer), but for its logarithms and its
#   finer margin.
#
# The theorem wants $\gamma$ fixed in advance, and the paper calls that unnatural. The union bound
# mends it. Apply the theorem to each $\gamma = 2^{-(i+1)}$, for $i = 0, 1, \dots$, with the share
# $1/((i + 1)(i + 2))$ of $\delta$. Then all these bounds hold together, and we may pick the best
# after training.
#
# What did the logarithms cost? The memorizers have $\text{fat}(\gamma/16) = d$, so we can set the
# theorem beside the truth.

# %%
by_dimension = np.array([theorem_1_gap(d, m, delta) for d in dimensions])
gaps = pd.DataFrame({"d": dimensions, "Real gap": real})
gaps["Lemma 6"] = round_up(by_cover, 3)
gaps["Theorem 1"] = round_up(by_dimension, 3)
assert changed or np.allclose(by_dimension / real, 45, atol=5)
table(gaps)

# %% [markdown]
# > The memorizer's gap and two bounds on it, for $m = 10{,}000$ and $\delta = 0.05$.
#
# All three columns grow roughly like the root of $d$, so the theorem has the right shape. But it is
# forty to fifty times too large, and most of that was lost after Lemma 6. How many examples does it
# take before the theorem promises a gap of 0.1?

# %%
needed = examples_needed(lambda m: theorem_1_gap(10, m, delta), 0.1)
print(f"d = 10: about {needed / 1e6:.1f} million examples")

# %% [markdown]
# No simulation comes near enough to the theorem to test it, so we rely on the proof.
#
# ## A large dimension forces a large cover
#
# So far, a small dimension has given us a small cover. To bound the dimension of a network we
# shall need the reverse: a class that can be covered by few functions cannot shatter many points.
#
# (bartlett-lemma-7)=
# :::{admonition} Lemma 7
# :class: statement
#
# If the functions of $F$ have values in $[0, 1]$ and $\text{fat}_F(4\gamma) \ge d$, then
#
# $$
# \log_2 N_1(F, \gamma, d) \ge \frac d{32}.
# $$
# :::
#
# To shatter $d$ points, a class needs a function for each of the $2^d$ patterns of "over" and
# "under". Two functions whose patterns differ in many places are far apart, so one ball cannot
# hold both. The simplest such class has the values 0 and 1, and shatters with the margin
# $4\gamma = 1/2$. For $d = 3$, its functions are the corners of a cube.

# %% tags=["hide-input"]
corners = np.array(list(product([0, 1], repeat=3)))
view = np.array([[1, 0], [0.42, 0.33], [0, 1]])
plt.figure(figsize=(4.2, 3.5))
for pair in combinations(corners, 2):
    if np.abs(pair[0] - pair[1]).sum() == 1:
        plt.plot(*(np.array(pair) @ view).T, color=GREY, lw=0.8)
plt.plot(*(corners @ view).T, "o", color=BLUE, ms=7)
for corner in corners:
    plt.text(*(corner @ view + [-0.19, 0.04]), "".join(map(str, corner)))
tips = (3 / 8 * np.r_[np.eye(3), -np.eye(3)] + [1, 0, 0]) @ view
plt.fill(*tips[ConvexHull(tips).vertices].T, color=ORANGE, alpha=0.35)
plt.text(1.25, -0.3, "a ball of\nradius γ")
plt.gca().set(aspect=1, xlim=(-0.25, 1.75))
plt.axis("off")
show("A cube with labelled corners, and a diamond around one of them")

# %% [markdown]
# > Eight functions on three points, each labelled by its values. In ℓ₁ a ball is a diamond, and one
# > of radius γ = 1/8 reaches a single corner.
#
# In more dimensions a ball can reach several corners, since a few places hardly move a mean. But
# it reaches only a tiny share of them.
#
# :::{dropdown} Proof, with a better constant
# Take one function for each pattern on $d$ shattered points. Where two patterns differ, their
# functions are at least $8\gamma$ apart. So if they differ in $k$ places, the $\ell_1$ distance
# is at least $8\gamma k/d$. Two functions in one ball are less than $2\gamma$ apart, and so
# $k < d/4$.
#
# What share of all patterns differ from a given one in fewer than $d/4$ places? A random pattern
# differs in each place on a coin flip. By [Hoeffding's inequality](tools.py#tool-hoeffding) with
# $\epsilon = 1/4$, the share is at most $e^{-d/8}$. No ball holds more than this share of our
# functions, so a cover needs $e^{d/8}$ balls:
#
# $$
# \ln N_1(F, \gamma, d) \ge \frac d8.
# $$
#
# That is more than the lemma claims. We did not use the range $[0, 1]$.
# :::
#
# The proof gives more than the lemma states: a cover needs $e^{d/8}$ centres. We test that on
# larger cubes. A packing at $2\gamma$ shows how many centres any cover needs. For a false version
# we drop the factor 4, and ask for a cover whose radius is the whole margin.


# %%
def centres_needed(d, gamma):
    cube = np.array(list(product([0.0, 1.0], repeat=d)))
    assert fat_shattering(cube, 0.5).dimension == d
    return len(full_packing(cube, 2 * gamma, "l1"))


sides = np.array([5, 9, 13])
packed = np.array([centres_needed(d, 1 / 8) for d in sides])
too_coarse = np.array([centres_needed(d, 1 / 2) for d in sides])
print(" d  centres, at least  e^(d/8)")
for d, count in zip(sides, packed, strict=True):
    print(f"{d:2} {count:18} {np.exp(d / 8):8.1f}")
check(
    "Lemma 7",
    (np.log(packed) >= sides / 8).all(),
    altered={"with γ in place of 4γ": (np.log(too_coarse) >= sides / 8).all()},
)

# %% [markdown]
# The constant is generous. What matters later is that $\ln N$ grows in step with $d$. The false
# version really is false: for odd $d$, every corner is closer than $1/2$ to the corner of all
# zeros or to that of all ones, so two centres are enough however large $d$ is.
#
# ## What we learned
#
# A class can be replaced by finitely many stand-ins, and the margin absorbs the difference. The
# logarithm of their number and the fat-shattering dimension are two views of one thing: each
# bounds the other, up to logarithms and a change of scale. Together they give Theorem 1, in which
# the number of weights does not appear. It remains to
# [find the dimension of a network](networks.py).

# %% [markdown]
# :::{dropdown} Bartlett's statements in this chapter
# - [Lemma 6](#bartlett-lemma-6): **proved**. A small cover gives a small gap. *Ours:* Proved as
#   printed, and checked against a memorizer.
# - [Lemma 5](#bartlett-lemma-5): **proved**. A small dimension gives a small cover. *Ours:* Proved;
#   no numerical check, since the bound exceeds any class that we can list.
# - [Inequality 2](#bartlett-inequality-2): **proved**. The same for real values, in ℓ₂. *Ours:*
#   Proved by rounding; no numerical check.
# - [Theorem 1](#bartlett-theorem-1): **proved**. The error exceeds the margin error by at most
#   about √(d/m). *Ours:* Proved; no numerical check, since no simulation comes near its constants.
# - [Lemma 7](#bartlett-lemma-7): **proved**. A large dimension forces a large cover. *Ours:* Proved
#   with a better constant, and checked on the corners of cubes.
# :::
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# Find a class on 100 points that one function covers at the radius 0.2 in $\ell_2$, but that
# needs 100 functions in $\ell_\infty$.
# :::
#
# :::{dropdown} Solution
# Take the 100 spikes, each of which is 1 at its own point and 0 elsewhere. Two spikes differ at
# just two points, so their $\ell_2$ distance is $\sqrt{2/100}$, which is below 0.2, and any one
# of them covers all. In $\ell_\infty$ they are 1 apart, so they form a packing, and each needs
# its own centre. A mean forgives a large difference at a few points. The marks of Lemma 6 do not.
# :::

# %% tags=["solution"]
for distance in ("l2", "linf"):
    print(f"{distance}: a cover of {len(full_packing(np.eye(100), 0.2, distance))}")

# %% [markdown]
# :::{admonition} Exercise 2
# :class: exercise
#
# Theorem 1 compares the error with the *margin* error. Show that it would be false with the
# training error in that place.
# :::
#
# :::{dropdown} Solution
# Let $H$ hold all functions on $[0, 1]$ with values in $[-\gamma/20, \gamma/20]$, and one more
# that is $\gamma$ everywhere. At the margin $\gamma/16$, only that last function can pass over a
# bar that another passes under. So no two points are shattered, and $d = 1$. Now let the inputs
# be uniform and the labels coin tosses. Some faint function has the right sign on every training
# example, so its training error is 0, while its error is $1/2$ however large $m$ is. Theorem 1 is
# not fooled, because the margin error of that function is 1.
# :::

# %% [markdown]
# :::{admonition} Exercise 3
# :class: exercise
#
# By Theorem 1, how many examples does a gap of 0.1 take for each unit of dimension? Try $d = 10$,
# $1000$ and $10^6$.
# :::
#
# :::{dropdown} Solution
# Solving Equation 1 for $m/d$ gives $2/\epsilon^2 = 200$ times the two logarithms. The first
# depends only on $m/d$, and the second grows slowly with $m$. Here the first is about 17 and the
# second 30 to 50, so we need about a hundred thousand examples for each unit of dimension, almost
# whatever $d$ is. The memorizer's gap demands only $1/(16\epsilon^2)$, which is about 6.
# :::

# %% tags=["solution"]
for d in (10, 1000, 10**6):
    enough = examples_needed(lambda m, d=d: theorem_1_gap(d, m, delta), 0.1)
    print(f"d = {d:>9,}: {enough / d:.1e} examples for each unit")
    assert 0.5e5 < enough / d < 2e5

# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # Threshold units and bumps
#
# Does the size of the weights matter only for sigmoids? Bartlett says no. In passing, he claims
# that his argument improves a known result on units that jump, that it serves for radial basis
# networks, and that it serves for any class that is built in a similar way. He proves none of the
# three. This chapter does.
#
# We could use [Theorem 2](networks.py#bartlett-theorem-2) throughout, but its constants are so
# large that no example could ever contradict it. So we first find a shorter road, whose bounds are
# small enough to test.
#
# After this chapter you can bound a dimension by a Rademacher complexity, see a smooth unit as a
# mixture of sharp ones, and say which ways of building a class keep its dimension finite. Symbols
# are in the [notation](../book/notation.md#notation-bartlett).

# %% tags=["parameters"]
seed = 0  # for the random patterns

# %% tags=["imports"]
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.optimize import linprog

from booklib.methods.capacity import fat_shattering
from booklib.methods.dimensions import threshold_bound
from booklib.methods.witnesses import spike_sums
from booklib.pages.display import note_if_changed, show, show_code, table, use_style
from booklib.pages.verdicts import check
from paperlib.reporting.rounding import round_up
from paperlib.reporting.style import BLUE, GREY, ORANGE

use_style()
changed = note_if_changed(seed != 0)
rng = np.random.default_rng(seed)

# %% [markdown]
# ## A class that shatters can fit noise
#
# The [Rademacher complexity](tools.py#tool-rademacher) $\hat R$ measures how well a class can
# follow random signs. A class that [shatters](margins.py#bartlett-section-2) some points can follow
# *every* pattern of signs on them. So a small complexity rules out shattering.
#
# (shattering-fits-noise)=
# :::{admonition} From a complexity to a dimension
# :class: statement
#
# If $H$ $\gamma$-shatters $m$ points, then on those points $\hat R(H) \ge \gamma$.
# :::
#
# :::{dropdown} Proof
# Let the levels be $r_i$, and draw a random pattern $b$. Some $h \in H$ has
# $b_ih(x_i) \ge \gamma + b_ir_i$ at every point. Average over the points, and then over $b$. The
# terms $b_ir_i$ have the mean 0.
# :::
#
# A complexity typically falls like $C/\sqrt m$. It can stay above $\gamma$ only while
# $m \le (C/\gamma)^2$, and so that is a bound on the dimension. Mixing is easy on this road too.
# Call $\frac1m\sum_ib_if(x_i)$ the **score** of $f$. A mixture's score is the mixture of its units'
# scores, so the best mixture spends its whole size $A$ on the best unit. If $F$ holds the negative
# of each member, then its mixtures have the complexity $A\,\hat R(F)$, however many units they use.
#
# ## Units that jump
#
# A **threshold unit** outputs just the sign of $w \cdot x$. It is bounded, but not Lipschitz, so
# [the corollaries for sigmoid networks](networks.py#bartlett-corollary-3) do not cover it. The
# paper cites Gurvits and Koiran for mixtures of such units, with $n$ inputs and a size of at most
# $A$. As we read the scan, their bound on the dimension is of the order
#
# $$
# \frac{A^2n^2}{\gamma^2}\log\frac n\gamma,
# $$
#
# and Bartlett says that Theorem 2 improves it. It does so by a factor of $n$, at the price of a
# logarithm. The shorter road saves that logarithm again.
#
# (gurvits-and-koiran)=
# :::{admonition} Section 3 (threshold units)
# :class: statement
#
# Let $H$ hold the mixtures of threshold units on $n$ inputs, with a size of at most $A$. Let
# $0 < \gamma \le A$. Theorem 2 gives, for a constant $c$,
#
# $$
# \text{fat}_H(\gamma) \le \frac{c\,A^2n}{\gamma^2}\log^2\frac{2An}\gamma.
# $$
#
# In fact,
#
# $$
# \text{fat}_H(\gamma) \le \frac{4A^2n}{\gamma^2}\ln\frac{8A^2}{\gamma^2}.
# $$
# :::
#
# :::{dropdown} Proof
# *Counting the units.* Any $n + 1$ points are linearly dependent: $\sum_ia_ix_i = 0$, where we may
# take some $a_i$ to be negative. No unit answers minus exactly where $a_i$ is negative, because
# $\sum_ia_i\,w \cdot x_i$ would then be positive. So the units have a VC dimension of at most $n$.
# By [Sauer's lemma](margins.py#bartlett-section-2-1), they give at most $(em/n)^n$ patterns on
# $m \ge n$ points, and twice as many with their negatives.
#
# *By Theorem 2.* Let $F$ hold the units, their negatives and 0. On $5n$ points it has at most
# $2(5e)^n + 1 < 2^{5n}$ different members, which is too few to shatter them. So its dimension is
# below $5n$ at every margin. Put that into Theorem 2, with $M = 2$.
#
# *By the shorter road.* Suppose that $H$ $\gamma$-shatters $m \ge n$ points, since a smaller $m$
# obeys the bound anyway. By [Massart's lemma](tools.py#tool-massart),
#
# $$
# \gamma^2m \le 2A^2\Big(n\ln\frac{em}n + \ln 2\Big).
# $$
#
# With $u = m/n$ and $q = A^2/\gamma^2$, this gives $u \le 2q\ln(2eu)$. Now use
# $\ln(ez) \le z$ at $z = u/(4q)$, which says that $\ln(2eu) \le u/(4q) + \ln(8q)$. So
# $u \le u/2 + 2q\ln(8q)$, and that is the claim.
# :::
#
# Here is the second bound as a function.

# %% tags=["remove-input"]
show_code(threshold_bound)

# %% [markdown]
# To test an upper bound on a dimension we need a **witness**: a set of points, with a recipe that
# builds a network for any pattern on them. On a line, give each point two units, which jump just
# before it and just after it. Their outputs cancel everywhere else, and leave a spike that points
# up or down as we please.

# %% tags=["hide-input"]
pattern, along = np.array([1, -1, -1, 1, -1, 1]), np.linspace(-1, 6, 1401)
places = np.arange(len(pattern))
offsets = along[:, None] - places
jumps = np.sign(0.3 + offsets) + np.sign(0.3 - offsets)
plt.figure(figsize=(4.7, 2.5))
plt.axhline(0, color=GREY, lw=0.6)
plt.plot(along, jumps @ pattern / 2, color=BLUE, label="the network")
plt.plot(places, pattern, "o", color=ORANGE, label="the pattern")
plt.yticks([-1, 0, 1], ["−γ", "0", "γ"])
plt.gca().set(xlabel="input", ylabel="output", ylim=(-1.3, 2))
plt.legend(ncols=2, loc="upper center")
show("Six rectangular spikes, up or down, each of which reaches a dot")

# %% [markdown]
# > Twelve threshold units, each with the weight γ/2, give six points any pattern.
#
# So the size $A$ shatters $k = A/\gamma$ points. With more inputs, we can lay out many such lines,
# each in two coordinates of its own: one that is 1 along the line, and one for the place on it.
# The *same* units then serve all the lines at once, because their own weights are free. That makes
# $kn/2$ points.

# %% tags=["remove-input"]
show_code(spike_sums)

# %% [markdown]
# We build the network of size 1 for a random pattern, and measure its least margin. The recipe
# gives the same margin for every pattern.

# %%
rows = []
for lines, k in [(1, 1), (100, 1), (1, 100), (10, 10)]:
    pattern = rng.choice([-1, 1], (lines, k))
    outputs = np.sign(spike_sums(pattern)).mean(axis=1)
    gamma = (pattern.ravel() * outputs).min()
    n = 2 * lines
    rows.append([n, gamma, pattern.size, threshold_bound(gamma, 1, n)])

found = pd.DataFrame(rows, columns=["Inputs", "Margin", "Shattered", "Bound"])
slack = found.Bound / found.Shattered
assert changed or (np.isclose(slack[0], slack[1]) and slack[2] > 100 * slack[0])
table(found.assign(Bound=round_up(found.Bound, 0)), formats=["", ".2f", "", ",.0f"])

# %% [markdown]
# > Points that threshold networks of size 1 shatter, and the most that they could.
#
# From the first row to the second, the inputs, the shattered points and the bound all grow a
# hundredfold. So the first power of $n$ is the right one. The third row is much farther below the
# bound: spikes waste their size, since each weight works at only one point of a line. So this
# witness shows that $A/\gamma$ counts, but not that it needs its square.

# %%
without_inputs = [threshold_bound(gamma, 1, n=2) for gamma in found.Margin]
without_size = [threshold_bound(1, 1, n) for n in found.Inputs]
check(
    "The bound for threshold units",
    (found.Shattered <= found.Bound).all(),
    altered={
        "if the inputs did not count": (found.Shattered <= without_inputs).all(),
        "if A/γ did not count": (found.Shattered <= without_size).all(),
    },
)

# %% [markdown]
# However small their size, the spikes give *any* number of points all patterns of signs, if only
# faintly. Steep tanh units do the same. So two-layer networks of bounded size have an infinite VC
# dimension, and a finite fat-shattering dimension at every margin, like
# [the fading class](margins.py#bartlett-section-2).
#
# ## Bumps
#
# A **radial basis network** is a mixture of bumps. A **bump** with the centre $z$ takes values in
# $[0, 1]$ that depend only on the distance $\|x - z\|$, and never rise with it. The usual one is
# the Gaussian $\exp(-\|x - z\|^2/s^2)$. Each bump may have its own centre and its own width $s$.
#
# A bump looks nothing like a threshold unit. But slice it horizontally, and it is a stack of balls.

# %% tags=["hide-input"]
along, heights = np.linspace(-2.5, 2.5, 200), (np.arange(8) + 0.5) / 8
radii = np.sqrt(-np.log(heights))
plt.figure(figsize=(4.7, 2.7))
pale = (BLUE, 0.25)
plt.barh(heights, 2 * radii, 1 / 8, -radii, color=pale, ec=BLUE, label="balls")
plt.plot(along, np.exp(-(along**2)), color=ORANGE, lw=2, label="the bump")
plt.gca().set(xlabel="input", ylabel="output", xlim=(-2.5, 2.5))
plt.legend(loc="upper right")
show("A bell curve filled with eight stacked bars")

# %% [markdown]
# > A Gaussian is an average of functions that are 1 inside a ball, and 0 outside. On a line, a ball
# > is an interval.
#
# And a ball is a threshold unit in disguise. Multiplying out $r^2 - \|x - z\|^2$ gives a weighted
# sum of $n + 2$ numbers: the coordinates of $x$, $\|x\|^2$ and 1. Its sign says whether $x$ is in
# the ball.
#
# (bartlett-radial-basis-networks)=
# :::{admonition} Section 3.1 (radial basis networks)
# :class: statement
#
# Let $H$ hold the mixtures of bumps on $n$ inputs, with any centres and widths, and a size of at
# most $A$. For $0 < \gamma \le A$,
#
# $$
# \text{fat}_H(\gamma) \le \frac{4A^2(n + 2)}{\gamma^2}\ln\frac{8A^2}{\gamma^2}.
# $$
# :::
#
# :::{dropdown} Proof
# Fix finitely many points, on which a bump takes the values $v_1 > \dots > v_k$, and put
# $v_{k+1} = 0$. The points where it is at least $v_j$ are those in some ball around its centre. So
# on our points, the bump is the sum over $j$ of $v_j - v_{j+1}$ times the function that is 1 in
# that ball and 0 outside. These weights sum to $v_1 \le 1$.
#
# Each such function is the average of two threshold units on the $n + 2$ new inputs: the one for
# its ball, and the one that always answers plus. So on our points, every member of $H$ is a mixture
# of threshold units, still with a size of at most $A$. Whatever $H$ shatters, those mixtures
# shatter too.
# :::
#
# For a witness, we put one narrow Gaussian on each of $k$ points of a line.


# %%
def gaussians(places, centres, width):
    return np.exp(-((places[:, None] - centres) ** 2) / width**2)


counts, gammas = np.array([1, 10, 100]), []
for k in counts:
    places, pattern = np.arange(k), rng.choice([-1, 1], k)
    outputs = gaussians(places, places, width=0.2) @ pattern / k  # of size 1
    gammas.append((pattern * outputs).min())
    print(f"k = {k:3}: margin {gammas[-1]:.2f}")
check(
    "The bound for radial basis networks",
    (counts <= [threshold_bound(gamma, 1, n=3) for gamma in gammas]).all(),
    altered={"if A/γ did not count": (counts <= threshold_bound(1, 1, n=3)).all()},
)

# %% [markdown]
# Again the square on $A/\gamma$ goes untested. Narrow bumps are cheap, but what if their width is
# fixed? Then it is still the size that counts, and not the number. A linear program finds the least
# size with which overlapping bumps of one width can give evenly spaced points alternating signs,
# with the margin 0.5.


# %%
def least_size(points, bumps):
    values = gaussians(np.linspace(0, 1, points), np.linspace(0, 1, bumps), 0.2)
    signed = (-1) ** np.arange(points)[:, None] * np.c_[values, -values]
    return linprog(np.ones(2 * bumps), -signed, np.full(points, -0.5)).fun


sizes = pd.DataFrame({"Points": [4, 6, 8, 10]})
for bumps in (30, 300, 3000):
    sizes[f"{bumps:,} bumps"] = [least_size(k, bumps) for k in sizes.Points]
fewest, most = sizes["30 bumps"], sizes["3,000 bumps"]
assert changed or ((most > 0.95 * fewest).all() and most[3] > 100 * most[0])
table(sizes, formats=".1f")

# %% [markdown]
# > The least size that makes the signs alternate.
#
# Down a column, a harder task needs a much larger size. Along a row, a hundred times more units
# buy next to nothing.
#
# ## Any class that is built this way
#
# The paper's last claim is the widest. Start from any class of finite dimension, and apply a
# bounded number of steps, each of which forms mixtures of bounded size or applies a Lipschitz
# function. Then its techniques bound the dimension of the result. That is true if the class from
# which we start is *bounded*.
#
# (other-classes)=
# :::{admonition} Section 3.1 (other classes), corrected
# :class: statement
#
# Call a class **tame** if its values are bounded, and its dimension is finite at every margin. If
# $F$ is tame, then so are its mixtures of size at most $A$, and so is $\phi \circ F$ for every
# Lipschitz function $\phi$, monotone or not.
# :::
#
# :::{dropdown} Proof
# Both steps keep the values bounded. By [Inequality 2](machinery.py#bartlett-inequality-2), at each
# radius $\ln N_2(F, \epsilon, m)$ grows at most like $\ln^2m$. Both steps keep that too. If $\phi$
# is $L$-Lipschitz, it turns a cover at the radius $\epsilon/L$ into one at $\epsilon$. For the
# mixtures, add the negatives and 0, which little more than doubles a cover, and use
# [Section 4.2](networks.py#bartlett-section-4-2), whose $k$ does not depend on $m$.
#
# By [Lemma 7](machinery.py#bartlett-lemma-7), $m$ shattered points need $\ln N_2 \ge m/8$. That
# outgrows $\ln^2m$, so $m$ is bounded.
# :::
#
# The linear maps are not bounded. But [a monotone sigmoid](networks.py#monotone-activation) makes
# them tame, and from there on every step is safe. Without such a first step, both kinds of step can
# fail. We have seen [the sine](networks.py#sine-counterexample) do so. For the mixtures, take the
# spikes of *any* height, at any of the whole numbers. They shatter only one point, as Exercise 2
# shows. Yet for every $d$, the average of $d$ spikes of the heights $\pm d$ gives $d$ points any
# pattern with the margin 1. So the mixtures have an infinite dimension. Here is $d = 6$.

# %%
d = 6
tall = d * np.r_[np.eye(d), -np.eye(d)]
patterns = np.array(list(product([-1, 1], repeat=d)))
averages = np.c_[patterns > 0, patterns < 0] @ tall / d
print(f"tall spikes shatter {fat_shattering(tall, 1).dimension} point")
print(f"their averages shatter {fat_shattering(averages, 1).dimension}")

# %% [markdown]
# ## What we learned
#
# A class that shatters many points can fit noise, and a mixture fits noise no better than its best
# unit, times its size. That bounds the dimension of threshold networks in a few lines. Bumps are
# mixtures of threshold units, and so inherit the bound. In both, the size of the output's weights
# appears, and the number of units does not. [The next chapter](sharpness.py) takes the same road
# through deep sigmoid networks.

# %% [markdown]
# :::{dropdown} Bartlett's statements in this chapter
# - [Section 3: Gurvits and Koiran](#gurvits-and-koiran): **proved**. Theorem 2 improves their bound
#   for threshold units. *Ours:* It saves a factor of n. Proved, and checked in a sharper form. We
#   know their bound only from the paper.
# - [Radial basis networks](#bartlett-radial-basis-networks): **proved**. Their dimension too is
#   bounded by the size of their weights. *Ours:* Proved for any centres and widths, and checked on
#   a line.
# - [Section 3.1: other classes](#other-classes): **corrected**. Mixing and Lipschitz functions keep
#   a dimension finite. *Ours:* The first class must be bounded. Proved so, with counterexamples; no
#   numerical check.
# :::
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# The bound for bumps asks that they never rise with the distance. Is that needed? Try the ripple
# $(1 + \sin(\|x - z\|/s))/2$ on a line.
# :::
#
# :::{dropdown} Solution
# It is. With the centre 0 and $s = 1/w$, the ripple is $(1 + \sin(wx))/2$ for positive $x$. By
# [the example of the sine](networks.py#sine-counterexample), this one unit shatters any number of
# points with the margin 0.35. Its slices are not balls but endless sets of rings, and their
# patterns are not few.
# :::

# %% [markdown]
# :::{admonition} Exercise 2
# :class: exercise
#
# Show that spikes of any height shatter no two points, at any margin. Which hypothesis of Theorem 2
# do they break?
# :::
#
# :::{dropdown} Solution
# At each of the two points, choose the side of the bar that faces away from 0. A function that
# takes this course is 0 at neither point, and so it is no spike. Theorem 2 asks for values in
# $[-M/2, M/2]$. With heights up to $d$ it applies, and its factor $M^2 = 4d^2$ leaves room for the
# $d$ points that the averages shatter.
# :::

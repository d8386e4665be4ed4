# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # The fat-shattering dimension of networks
#
# [Theorem 1](machinery.py#bartlett-theorem-1) is of use only for classes whose
# [fat-shattering dimension](margins.py#bartlett-section-2) we know. What is the dimension of a
# network? Bartlett bounds it by the size of the weights, however many there are.
#
# The reason is that a unit with a limited budget of weight can listen to many inputs only faintly.
# A handful of them, picked at random and made louder, do nearly the same job. So a very wide layer
# is close to a narrow one, narrow layers are few enough to count, and by
# [Lemma 7](machinery.py#bartlett-lemma-7), a class that is close to few functions cannot shatter
# many points.
#
# After this chapter you can follow that argument through one layer and then through many, say
# where each power of the weights' size comes from, and explain why the result, as it stands,
# gives no usable number. Symbols are in the [notation](../book/notation.md#notation-bartlett).

# %% tags=["parameters"]
seed = 0  # for the network and its polls
width = 200  # of the network that we thin out, from 10 to 2000
margin = 0.5  # the γ of the worked examples, from 0.001 to 1.0

# %% tags=["imports"]
from itertools import combinations_with_replacement, product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.linalg import hadamard

from booklib.data.toy import load_table
from booklib.methods.budget import train_within_budget
from booklib.methods.capacity import fat_shattering
from booklib.methods.dimensions import layer_by_layer
from booklib.methods.sample_size import examples_needed
from booklib.pages.display import note_if_changed, show, show_code, table, use_style
from booklib.pages.verdicts import check
from paperlib.reporting.rounding import outward
from paperlib.reporting.style import BLUE, GREY, ORANGE
from paperlib.weights.margins import theorem_1_gap, theorem_2_explicit

use_style()
changed = note_if_changed((seed, width, margin) != (0, 200, 0.5))
rng = np.random.default_rng(seed)

# %% [markdown]
# (sigmoid-networks)=
# ## Networks, and the size of their weights
#
# A **sigmoid unit** takes a row of inputs $u$ and computes $\sigma(w \cdot u)$. Its **activation**
# $\sigma$ is a fixed function that is bounded and [Lipschitz](tools.py#tool-contraction). The one
# that we train with is $\tanh$, which rises from $-1$ to $1$ with a slope of at most 1. Like the
# paper, we leave out the bias, which is the weight of one more input that is always 1.
#
# A **sigmoid network** of depth $\ell$ has $n$ inputs and $\ell$ layers of such units, of which
# the last is a single output. So a two-layer network has one hidden layer. A unit may listen to
# the inputs, and to any unit of any earlier layer: connections may skip layers.

# %% tags=["hide-input"]
heights = [[-1, 0, 1], [-1.5, -0.5, 0.5, 1.5], [-0.6, 0.6], [0]]
plt.figure(figsize=(4.7, 2.7))
for layer, own in enumerate(heights):
    for here, below in product(own, heights[layer - 1] if layer else []):
        plt.plot([layer - 1, layer], [below, here], color=GREY, lw=0.6)
    plt.plot([layer] * len(own), own, "o" if layer else "s", color=BLUE, ms=10)
skip = {"arrowstyle": "->", "color": ORANGE, "lw": 1.5, "shrinkA": 7, "shrinkB": 7}
for start, end, bend in [((1, 1.5), (3, 0), -0.3), ((0, -1), (2, -0.6), 0.7)]:
    arc = {"connectionstyle": f"arc3,rad={bend}"}
    plt.annotate("", end, start, arrowprops=skip | arc)
plt.xticks(range(4), ["inputs", "layer 1", "layer 2", "output"])
plt.gca().set(yticks=[], xlim=(-0.3, 3.3), ylim=(-2.9, 1.9))
plt.gca().spines[["left", "bottom"]].set_visible(False)
show("Three layers of units, with two arrows that jump over a layer")

# %% [markdown]
# > A sigmoid network of depth 3. The two arrows skip a layer.
#
# The networks that we train leave the output's activation off. That loses nothing, since
# $\tanh h$ has the same mistakes as $h$, and a margin of $\tanh\gamma$ just where $h$ has one of
# $\gamma$.
#
# The **size** of a unit is the $\ell_1$ norm of its weights,
#
# $$
# \|w\|_1 = \sum_i |w_i|.
# $$
#
# This is a sum, where the $\ell_1$ distance between functions was a mean. Why this measure? Split a
# hidden unit into a thousand copies, and share its outgoing weight equally among them. The network
# computes the same function, with far more weights. A measure of complexity should not move, and
# the size does not.
#
# Let $F$ be the class of all functions that a hidden unit can compute. A weighted sum of members
# of $F$, such as the next unit forms, is a **mixture** of $F$.
#
# ## A wide layer is nearly a narrow one
#
# If the weights are positive and sum to 1, a mixture is an average, and we can estimate an
# average by a poll. Draw $k$ units at random, each with its weight as its probability, and take
# their plain mean. How good a poll is depends on how many are asked, and not on the size of the
# population. The next lemma, which is credited to Maurey, says so for functions.
#
# It speaks of a *Hilbert space*. For us, that is the space of rows of $m$ values with the
# [$\ell_2$ distance](machinery.py#covering-numbers), so $\|f\|^2$ is the mean of $f(x_i)^2$. The
# *convex closure* of $F$ holds the weighted averages of its members, and their limits.
#
# (bartlett-lemma-8)=
# :::{admonition} Lemma 8 (Maurey)
# :class: statement
#
# In a Hilbert space, let every member of $F$ have a norm of at most $b$, and let $f$ lie in the
# convex closure of $F$. For every $k \ge 1$ and every $c > b^2 - \|f\|^2$, there are
# $f_1, \dots, f_k$ in $F$ with
#
# $$
# \Big\|f - \frac1k\sum_{i=1}^k f_i\Big\|^2 \le \frac ck.
# $$
# :::

# %% tags=["hide-input"]
angles = np.pi / 2 + 2 * np.pi * np.arange(5) / 5
members = np.c_[np.cos(angles), np.sin(angles)]
odds = np.array([0.42, 0.08, 0.05, 0.15, 0.3])
polls = np.array(list(combinations_with_replacement(range(5), 3)))
averages, target = members[polls].mean(axis=1), odds @ members
drawn = members[[0, 0, 3]]
plt.figure(figsize=(4.7, 3.3))
plt.fill(*members.T, color=BLUE, alpha=0.1)
plt.plot(*averages.T, ".", color=GREY, label="averages of three")
plt.scatter(*members.T, 500 * odds, BLUE, label="members of F")
for member in drawn:
    plt.plot(*np.c_[member, drawn.mean(axis=0)], ":", color=ORANGE)
plt.plot(*drawn.mean(axis=0), "s", color=ORANGE, ms=7, label="one poll")
plt.plot(*target, "k*", ms=11, label="the mixture f")
plt.gca().set(aspect=1, xlim=(-1.1, 2.2))
plt.axis("off")
plt.legend(loc="lower right")
show("A pentagon filled with a pattern of dots, one of which lies near a star")

# %% [markdown]
# > Each point is a function, and each member's area shows its weight in f. This poll drew the top
# > member twice and another once. Every point of the pentagon is near some such average.
#
# :::{dropdown} Proof
# First let $f$ be a weighted average of members of $F$. Draw $f_1, \dots, f_k$ independently by
# those weights, so that each has the mean $f$. Multiply out the squared norm of
# $\frac1k\sum_i(f_i - f)$. The cross terms have mean 0, by independence, and each of the other
# $k$ terms has the mean $(\mathbb E\|f_1\|^2 - \|f\|^2)/k^2$. So the mean squared distance is at
# most $(b^2 - \|f\|^2)/k$, and some draw does at least as well as the mean.
#
# If $f$ is only a limit of such averages, use one that is very close to $f$. The strict
# inequality for $c$ leaves room for the difference.
# :::
#
# Weights may be negative, and their sizes may sum to some $A$ other than 1. Then we draw each unit
# with the probability $|w_i|/A$, and give it the weight $\pm A/k$. In this way we thin out
# [the network that tells odd digits from even ones](margins.py#bartlett-setting).

# %%
x, digit, _, _ = load_table("digits", seed)
x, y = x[:300], 2 * (digit[:300] % 2) - 1
model = train_within_budget(
    x, y, [width], [8, 4], steps=200, learning_rate=0.02, seed=seed, device="cpu"
)
first, bias, w, _ = (part.detach().numpy() for part in model.parameters())
hidden, w = np.tanh(x @ first.T + bias).T, w[0]  # one row for each unit

size = np.abs(w).sum()
scaled = size * np.sign(w)[:, None] * hidden  # the mixture is an average of these
mixture = w @ hidden


def poll_error(k):
    asked = rng.choice(width, k, p=np.abs(w) / size)
    return np.mean((scaled[asked].mean(axis=0) - mixture) ** 2)


ks = 2 ** np.arange(8)
errors = np.array([[poll_error(k) for _ in range(200)] for k in ks])
c = np.mean(scaled**2, axis=1).max() - np.mean(mixture**2)
slope = np.polyfit(np.log(ks), np.log(errors.mean(axis=1)), 1)[0]
print(f"the mean squared distance falls like k to the power {slope:.1f}")
assert changed or (abs(slope + 1) < 0.1 and (errors.min(axis=1) < c / ks / 3).all())

# %% tags=["hide-input"]
plt.loglog(ks, c / ks, "k--", label="Lemma 8: c / k")
plt.loglog(ks, errors.mean(axis=1), "o-", label="mean of 200 polls")
plt.loglog(ks, errors.min(axis=1), "s:", label="best poll")
plt.gca().set(xlabel="units asked, k", ylabel="squared distance to the network")
plt.legend()
show("Two falling lines below a parallel dashed one")

# %% [markdown]
# > How far a poll of its hidden units is from the trained network.
#
# The mean falls like $1/k$, as the proof says, and for this network the best poll is much better
# than the lemma promises. That is not always so. The worst case is a class whose members are all
# perpendicular. Take 100 of them with norm 1, and let $f$ be their plain average. The best poll
# asks $k$ different members, and by symmetry it does not matter which.

# %%
perpendicular, ks = np.sqrt(100) * np.eye(100), np.array([1, 2, 5, 10])
f = perpendicular.mean(axis=0)
best = np.array([np.mean((perpendicular[:k].mean(axis=0) - f) ** 2) for k in ks])
c = 1 - np.mean(f**2) + 1e-9
for k, error in zip(ks, best, strict=True):
    print(f"k = {k:2}: best poll {error:.3f}, c / k {c / k:.3f}")
check(
    "Lemma 8",
    (best <= c / ks).all(),
    altered={
        "with c halved": (best <= c / 2 / ks).all(),
        "with k squared": (best <= c / ks**2).all(),
    },
)

# %% [markdown]
# ## One layer
#
# From now on, $F$ is a class of functions with values in $[-M/2, M/2]$, which holds the function
# 0 and the negative of each member. Tanh units are such a class, with $M = 2$, because
# $\tanh(-z) = -\tanh z$. Its mixtures of size at most $A$, with any number of terms, form the
# class
#
# $$
# H = \Big\{\sum_i w_if_i : f_i \in F,\ \|w\|_1 \le A\Big\}.
# $$
#
# To name a member of $H$ approximately, it is now enough to name $k$ members of $F$
# approximately. That turns a [cover](machinery.py#covering-numbers) of $F$ into a cover of $H$.
#
# (bartlett-section-4-2)=
# :::{admonition} Section 4.2 (covering the mixtures)
# :class: statement
#
# Let $0 < \gamma \le MA$, and let $k$ be $(MA/\gamma)^2$, rounded up. Then
#
# $$
# N_2(H, \gamma, m) \le N_2\Big(F, \frac\gamma{2A}, m\Big)^k.
# $$
#
# So if $d = \text{fat}_F(\gamma/(8A)) \ge 1$, and $\rho = MA/\gamma$,
#
# $$
# \begin{aligned}
# &\log_2 N_2(H, \gamma, m) \le 2\rho^2\big(1 + {}\\
# &\quad d\log_2(8em\rho)\log_2(36m\rho^2)\big).
# \end{aligned}
# $$
# :::
#
# :::{dropdown} Proof
# We spend half of $\gamma$ on the poll, and half on the stand-ins. A member $h$ of $H$ is a
# weighted average of functions $Af$ with $f \in F$: the signs go into the $f$, and any unused
# size goes to the function 0. These have norms of at most $b = MA/2$. By the proof of Lemma 8,
# some average of $k$ of them is within $b/\sqrt k \le \gamma/2$ of $h$.
#
# Replace each of these $k$ members of $F$ by its stand-in from a cover at the radius
# $\gamma/(2A)$. That moves the average by less than $\gamma/2$. The number of ways to choose $k$
# stand-ins is at most the size of that cover to the power $k$.
#
# For the second part, $\rho \ge 1$ gives $k \le 2\rho^2$. Bound the cover of $F$ by
# [Inequality 2](machinery.py#bartlett-inequality-2), with $m$ in place of $d$ if that is smaller,
# and leave out the $d$ that divides inside its first logarithm.
# :::
#
# Now we have the covering number of $H$ from both sides. If $H$ shatters $m$ points, its
# logarithm is at least in proportion to $m$, by Lemma 7. But we have just seen that it grows only
# like $\log^2 m$. Both can be true only while $m$ is small.

# %% tags=["hide-input"]
shattered, rho, base = np.logspace(5, 11, 100), 16, 10
logs = np.log2(8 * np.e * shattered * rho) * np.log2(36 * shattered * rho**2)
crossing = theorem_2_explicit(0.5, size=1, spread=2, base_fat=base)
plt.loglog(shattered, shattered / 32, label="at least: Lemma 7")
upper = 2 * rho**2 * (1 + base * logs)
plt.loglog(shattered, upper, "--", label="at most: Section 4.2")
plt.axvspan(crossing, shattered[-1], color=GREY, alpha=0.15, lw=0)
plt.text(2 * crossing, 1e4, "impossible")
plt.xlabel("points shattered, m")
plt.ylabel("$\\log_2$ of the covering number")
plt.legend(loc="upper left")
show("A steep line crosses a nearly flat one; beyond the crossing is shaded")

# %% [markdown]
# > Two bounds on one number, for M = 2, A = 1, d = 10 and shattering with the margin 0.5. The
# > dimension cannot lie to the right of their crossing.
#
# (bartlett-theorem-2)=
# :::{admonition} Theorem 2
# :class: statement
#
# Let $F$ be a class of functions into $[-M/2, M/2]$ that holds 0 and the negative of each member.
# Let $H$ hold its mixtures of size at most $A > 0$. If $\gamma > 0$ and
# $d = \text{fat}_F(\gamma/(32A)) \ge 1$, then for a constant $c$,
#
# $$
# \text{fat}_H(\gamma) \le \frac{c\,M^2A^2d}{\gamma^2}\,\log^2\frac{MAd}{\gamma}.
# $$
# :::
#
# In words: take the dimension of a single unit, at a margin that is finer because the weights
# magnify its errors. Mixing multiplies that by about $(MA/\gamma)^2$, the number of units in a
# poll. The number of units in the layer does not appear.
#
# :::{dropdown} Proof
# Suppose that $H$ $\gamma$-shatters $m \ge 1$ points. Its values lie within $MA/2$ of 0, so
# $\gamma \le MA/2$. Take covers at the radius $\gamma/4$, for which $\rho = 4MA/\gamma \ge 8$.
# Lemma 7, whose proof did not need values in $[0, 1]$, gives
# $m/32 \le \log_2 N_1 \le \log_2 N_2$. With Section 4.2, we get the theorem's **explicit form**:
#
# $$
# \begin{aligned}
# m \le 64\rho^2\big(1 + d&\log_2(8em\rho)\\
# &\times\log_2(36m\rho^2)\big).
# \end{aligned}
# $$
#
# It remains to remove $m$ from the right side. Put $z = 36m\rho^2$. The second logarithm is the
# larger, so $m \le 128\rho^2d\log_2^2z$. For $z \ge 1$ we have $\log_2^2z \le 5\sqrt z$, and
# therefore $\sqrt z \le 36 \cdot 128 \cdot 5\,\rho^4d$. Since $MAd/\gamma \ge 2$, it follows that
# $\log_2 z$ is at most a constant times $\log(MAd/\gamma)$.
# :::
#
# On its way, the proof finds an inequality with all its constants, which every shattered set of $m$
# points obeys: the theorem's *explicit form*. The function `theorem_2_explicit` finds the largest
# $m$ that it allows, which is the crossing in the figure. It calls $A$ `size`, $M$ `spread`, and
# $d$ `base_fat`.
#
# ### The square is real
#
# With its constant unspecified, no number can contradict Theorem 2. But we can ask whether the
# power 2 is needed. A **Hadamard matrix** is a square matrix $W$ of signs whose columns are
# perpendicular. There is one for each power of 2.

# %%
print(hadamard(4))

# %% [markdown]
# Read the $m$ columns as functions on $m$ points, and let $F$ hold them, their negatives and 0.
# To give the points the pattern $b$ with the margin $\gamma$, solve $Ww = \gamma b$. Since the
# columns are perpendicular, $w = \gamma W^\top b/m$, and the squares of its entries sum to
# $\gamma^2$. By the Cauchy-Schwarz inequality, its size is at most $\gamma\sqrt m$. We try every
# pattern.

# %%
for m in (2, 4, 8, 16):
    patterns = np.array(list(product([-1, 1], repeat=m)))
    solutions = margin * patterns @ hadamard(m) / m  # one w in each row
    assert np.allclose(solutions @ hadamard(m).T, margin * patterns)
    enough = np.abs(solutions).sum(axis=1).max()
    print(f"{m:2} points: size {enough:.3g}, (A/γ)² = {(enough / margin) ** 2:.2f}")
    assert (enough / margin) ** 2 < m + 1e-9

# %% [markdown]
# The last number never exceeds the number of points. So mixtures of size $A$ can shatter
# $m = (A/\gamma)^2$ points, when that is a power of 2, although $F$ itself shatters at most
# $\log_2(2m + 1)$, since each pattern needs a function of its own. Up to logarithms, Theorem 2 has
# the right power.
#
# ## Passing through the activation
#
# To climb through a network we need two more things: a class to start from, and a way through the
# activation.
#
# (base-classes)=
# :::{admonition} Section 3 (two classes to start from)
# :class: statement
#
# On inputs with $n$ coordinates, and at every margin:
#
# - the linear maps $x \mapsto w \cdot x$ have a dimension of at most $n$;
# - the coordinates $x \mapsto x_i$ have a dimension of at most $\log_2 n$.
# :::
#
# :::{dropdown} Proof
# Any $n + 1$ points are linearly dependent: $\sum_i a_ix_i = 0$, with some $a_i \ne 0$. So every
# linear map has $\sum_i a_ih(x_i) = 0$. Suppose that they were shattered. The map that passes
# over the bar where $a_i > 0$, and under it elsewhere, gives $0 > \sum_i a_ir_i$. The map with
# the opposite pattern gives $0 < \sum_i a_ir_i$, and both cannot hold.
#
# There are only $n$ coordinates, and $d$ points have $2^d$ patterns, each of which needs a
# function of its own. For Theorem 2 we add the negatives and 0, which makes $\log_2(2n + 1)$.
# :::
#
# For the activation, the paper says that composing a class with a Lipschitz function, such as the
# standard sigmoid, changes its dimension by a constant factor at most. That needs two repairs.
# The constant factor belongs on the *margin*, and the function must be monotone.
#
# (monotone-activation)=
# :::{admonition} Section 3 (the activation), corrected
# :class: statement
#
# If $\sigma$ is $L$-Lipschitz **and monotone**, then
#
# $$
# \text{fat}_{\sigma \circ F}(\gamma) \le \text{fat}_F(\gamma/L).
# $$
# :::
#
# :::{dropdown} Proof
# Let $\sigma$ never decrease; otherwise take $-\sigma$, which shatters the same points. Take the
# $2^d$ functions that shatter $d$ points after the activation, and fix one point. Before
# the activation, let $u$ be the highest value of those that pass under the bar there, and $v$ the
# lowest of those that pass over it. Then $\sigma(v) - \sigma(u) \ge 2\gamma$. As $\sigma$ never
# decreases, $v > u$, and as it is Lipschitz, $v - u \ge 2\gamma/L$. So a bar of that length fits
# between the two groups.
# :::
#
# (same-margin-counterexample)=
# At the *same* margin, no constant factor will do. Let $F$ hold all functions on $d$ points with
# the values $\pm 0.4$. At the margin 0.5 it shatters nothing. The sigmoid $\tanh 2z$ stretches
# those values to $\pm 0.66$, and then it shatters all $d$ points. The difference is harmless for
# the corollaries below, whose bounds are powers of the margin: there, a constant factor on the
# margin is a constant factor on the bound.
#
# (sine-counterexample)=
# ### Why the activation must be monotone
#
# The paper asks only that $\sigma$ be bounded and Lipschitz. The sine is both. The maps
# $x \mapsto wx$ on a line have the dimension 1, and yet $\sin(wx)$ shatters any number of the
# points $1, 8, 64, \dots$ with the margin 0.7. One weight can store all the answers in its
# digits, and the sine reads them out.
#
# :::{dropdown} Proof
# Write the wanted pattern as the digits of $w/(2\pi)$ after the point, in base 8, with 1 for plus
# and 5 for minus. Multiplying by $8^i$ shifts $i$ digits out to the left, where they add whole
# turns, which the sine ignores. If the next digit is 1, the angle that remains lies between 45°
# and 78°, and its sine is above 0.7. If it is 5, the angle is 180° more, and its sine is below
# $-0.7$.
# :::
#
# We test the corrected statement on both counterexamples, with four points, and try it without
# each of the two repairs.

# %%
patterns, places = np.array(list(product([-1, 1], repeat=4))), np.arange(4)
digits = np.where(patterns > 0, 1, 5)
stored = 2 * np.pi * (digits / 8.0 ** (places + 1)).sum(axis=1)
lines, faint = np.outer(stored, 8.0**places), 0.4 * patterns


def fat(values, gamma):
    return fat_shattering(values, gamma).dimension


def steep(z):
    return np.tanh(2 * z)


def passes(activation, slope):
    cases = product([lines, faint], [0.1, 0.5, 0.7])
    return all(fat(activation(F), g) <= fat(F, g / slope) for F, g in cases)


print("points shattered, before and after:")
print(f"±0.4, then tanh 2z: {fat(faint, 0.5)} and {fat(steep(faint), 0.5)}")
print(f"wx, then the sine:  {fat(lines, 0.7)} and {fat(np.sin(lines), 0.7)}")
check(
    "The step through a monotone activation",
    passes(np.tanh, 1) and passes(steep, 2),
    altered={
        "at the same margin": passes(steep, 1),
        "for the sine": passes(np.sin, 1),
    },
)

# %% [markdown]
# The sine does no harm to the networks that the paper has in mind, whose sigmoids all rise.
#
# ## Many layers
#
# Now we can climb. Each corollary has two parts. The first leaves the first layer's weights
# unbounded, and starts from the linear maps. The second bounds them too, and starts from the
# coordinates, which turns $n$ into $\log n$. The sign $\tilde O$ means "up to constants and
# logarithmic factors", for a fixed activation and depth. It describes growth, so we take
# $A, B \ge 1$, $\gamma \le 1$ and $n \ge 2$.
#
# (bartlett-corollary-3)=
# :::{admonition} Corollary 3
# :class: statement
#
# Let $H$ hold the two-layer sigmoid networks on $n$ inputs whose output unit has a size of at most
# $A \ge 1$. If the activation is monotone,
#
# $$
# \text{fat}_H(\gamma) = \tilde O\big(A^2n/\gamma^2\big).
# $$
#
# For any activation, if all inputs have $|x_i| \le B$, and the hidden units have a size of at most
# $A$ too,
#
# $$
# \text{fat}_H(\gamma) = \tilde O\big(B^2A^6\log n/\gamma^4\big).
# $$
# :::
#
# (bartlett-corollary-4)=
# :::{admonition} Corollary 4
# :class: statement
#
# Let $H$ hold the sigmoid networks of depth $\ell$ on $n$ inputs, in which each unit beyond the
# first layer has a size of at most $A \ge 1$. If the activation is monotone, then for a constant
# $c$,
#
# $$
# \text{fat}_H(\gamma) = \tilde O\Big(\frac{n\,(cA)^{\ell(\ell-1)}}{\gamma^{2(\ell-1)}}\Big).
# $$
#
# For any activation, if all inputs have $|x_i| \le B$, and the first layer's units have a size of
# at most $A$ too, then $\text{fat}_H(\gamma)$ is
#
# $$
# \tilde O\Big(\frac{B^2(cA)^{\ell(\ell+1)}\log n}{\gamma^{2\ell}}\Big).
# $$
# :::
#
# The words on monotone activations are our addition. Without them, the sine breaks the first
# parts: an output unit that listens to one hidden unit $\sin(wx)$ shatters any number of points.
#
# To see where the exponents come from, work down from the output. Theorem 2 contributes a factor
# of about $(A/\gamma)^2$, and asks for the dimension of the units below at the margin
# $\gamma/(32A)$. So its next use contributes about $(32A^2/\gamma)^2$. After $k$ uses, the factors
# multiply to
#
# $$
# \prod_{j=1}^k\Big(\frac{(cA)^j}{\gamma}\Big)^2 = \frac{(cA)^{k(k+1)}}{\gamma^{2k}}.
# $$
#
# The first part stops after $k = \ell - 1$ uses, at the linear maps. The second goes on to
# $k = \ell$ and the coordinates. The exponent of $A$ grows with the *square* of the depth, because
# an error in a low layer is magnified by each layer above. Low layers must be described more
# finely, and every layer's poll must be larger than the last.
#
# (layer-by-layer)=
# ### The proof, layer by layer
#
# That count assumes that the activation is odd and monotone, and that no layer is skipped. It is
# also wasteful. Inside Theorem 2, we go from a dimension to a cover and back again, and so we would
# pay for that detour at every layer. In its last sentence, the paper mentions a finer analysis:
# carry the *cover* up through the layers, and turn it into a dimension only at the top. We carry it
# out for all the networks that the paper defines.
#
# First we choose our units of measurement. If $\sigma$ is $L$-Lipschitz and bounded by $K$, with
# $L, K \ge 1$, then $\sigma(Kz/L)/K$ is 1-Lipschitz and bounded by 1. A network of these new units
# computes the old output divided by $K$, with weights that are at most $L$ times as large. That
# changes $A$ and $\gamma$ by constant factors. So we may assume a **standard activation**:
# 1-Lipschitz, with values in $[-1, 1]$.
#
# Each unit computes $\sigma(w \cdot x + g(x))$, where $g$ is a mixture of earlier units. We will
# cover the two summands in turn. Let $E(r)$ be a bound on $\ln N_2$ at the radius $r$ for the
# functions $\sigma(w \cdot x + g(x))$, when $g$ is any *fixed* function and only $w$ varies. It is
# the price of naming one unit's weights on the inputs. We take it to be at least $\ln 3$, and never
# to rise with $r$.
#
# :::{admonition} Section 4.2 (layer by layer)
# :class: statement
#
# Let $H$ hold the networks of depth $\ell$ with a standard activation, in which each unit's weights
# on earlier units have a size of at most $A \ge 1$. For $0 < \epsilon \le 1$, put
# $r = \epsilon/(2(4A)^{\ell-1})$. Then
#
# $$
# \begin{aligned}
# &\ln N_2(H, \epsilon, m)\\
# &\quad\le \frac{3^{\ell-1}(4A)^{\ell(\ell-1)}}{\epsilon^{2(\ell-1)}}\,E(r).
# \end{aligned}
# $$
#
# If also each unit's weights on the inputs have a size of at most $A$, and the inputs are bounded
# by $B \ge 1$, then for $0 < \gamma \le 1$,
#
# $$
# \begin{aligned}
# \text{fat}_H(\gamma) \le{}& 16 \cdot 3^{\ell-1} B^2\,(4A)^{\ell(\ell+1)}\\
# &\times(4/\gamma)^{2\ell}\,\ln(2n + 1).
# \end{aligned}
# $$
# :::
#
# :::{dropdown} Proof
# *The induction.* Let $U_\ell$ hold all that a unit in layer $\ell$ can compute. It includes what
# the units of earlier layers can, since a unit may give any input the weight 0. For $\ell = 1$
# there is no mixture, and the claim is the definition of $E$.
#
# For $\ell > 1$, let $T$ be the claimed bound for $U_{\ell-1}$ at the radius $\epsilon/(4A)$. It
# has the same $r$, so $T \ge E(r) \ge E(\epsilon/2)$, and $T \ge \ln 3$. Add to $U_{\ell-1}$ its
# negatives and 0. The cover then has at most $2e^T + 1 \le e^{2T}$ members. By
# [the cover of the mixtures](#bartlett-section-4-2), with $M = 2$, the mixtures $g$ have a cover at
# the radius $\epsilon/2$ with at most $e^{2kT}$ members, where $k \le (4A/\epsilon)^2 + 1$.
#
# The activation brings no two functions farther apart. So replacing $g$ by its stand-in moves a
# unit by less than $\epsilon/2$. For each stand-in, a cover with $e^T$ members takes care of $w$,
# for another $\epsilon/2$. In all,
#
# $$
# \begin{aligned}
# \ln N_2(U_\ell, \epsilon, m) &\le (2k + 1)\,T\\
# &\le 3\,(4A/\epsilon)^2\,T,
# \end{aligned}
# $$
#
# because $4A/\epsilon \ge 4$. Writing out $T$ gives the claim.
#
# *Bounded inputs.* Now $w \cdot x$ is a mixture of the $2n + 1$ functions $\pm x_i$ and 0, which
# cover themselves. The cover of the mixtures, with $M = 2B$, gives
# $E(r) = 2\,(2AB/r)^2\ln(2n + 1)$, where the first 2 pays for rounding up. Take
# $\epsilon = \gamma/4$, and use our form of Lemma 7: $m$ shattered points need
# $\ln N_2 \ge \ln N_1 \ge m/8$.
# :::
#
# :::{dropdown} Proof of Corollaries 3 and 4
# Corollary 3 is the case $\ell = 2$ of Corollary 4. The second part is the last formula above,
# with no hidden logarithm. Its constants are at most $16^{\ell(\ell+1)}$, so a standard
# activation has $c = 64$.
#
# For the first part, $w$ is free. Adding a fixed $g$ to the linear maps only moves the bars, so
# their dimension is still at most $n$ at every margin. A monotone activation keeps it so. That
# settles $\ell = 1$. By [Inequality 2](machinery.py#bartlett-inequality-2) with $M = 2$, we may
# take $E(r) = 3n\ln^2 z$, where $z = 36m/r^2$.
#
# Let $\ell \ge 2$, suppose that $H$ $\gamma$-shatters $m$ points, and take $\epsilon = \gamma/4$.
# Lemma 7 and the first formula above give $m \le Q\ln^2 z$, where
#
# $$
# Q = 8n \cdot 3^\ell\,(4A)^{\ell(\ell-1)}\,(4/\gamma)^{2(\ell-1)}.
# $$
#
# We remove $m$ from the right side as for Theorem 2. Since $\ln^2 z \le 3\sqrt z$, we have
# $\sqrt z \le 108\,Q/r^2$. And $1/r^2 \le Q$, so $\ln z$ is at most a constant times $\ln Q$. Hence
# $m$ is at most a constant times $Q\ln^2 Q$.
# :::
#
# The second parts used only that the activation is Lipschitz and bounded, so they hold for the
# sine too. To see what avoiding the detour has saved, we set the last formula beside repeated uses
# of Theorem 2.

# %% tags=["remove-input"]
show_code(layer_by_layer)


# %%
def by_theorem_2(gamma, size, depth, n):
    if depth == 0:
        return np.log2(2 * n + 1)
    below = by_theorem_2(gamma / (32 * size), size, depth - 1, n)
    return theorem_2_explicit(gamma, size, spread=2, base_fat=below)


routes = {"By Theorem 2": by_theorem_2, "Layer by layer": layer_by_layer}
bounds = pd.DataFrame({"Depth": [1, 2, 3]})
for name, route in routes.items():
    bounds[name] = [outward(route(margin, 2, d, 64), up=True) for d in bounds.Depth]
coarse, fine = (bounds[name].astype(float) for name in routes)
assert changed or (coarse > 1000 * fine).all()
table(bounds)

# %% [markdown]
# > Bounds on fat(0.5) for tanh networks with 64 inputs in [−1, 1], and units of size 2.
#
# The finer route saves many powers of ten, although it allows skips and the other does not. Both
# columns hold for any number of units, and both are enormous: no network that we could build would
# come near them. [A later chapter](sharpness.py#sharp-corollaries) proves and tests a sharper form
# of both corollaries, though for the first part only if no later layer listens to the inputs.
#
# (linear-part)=
# ### The linear part of the sigmoid
#
# In the first part of Corollary 4, the dimension is in proportion to $n$, just like that of a
# single linear unit. The paper reads this as the formal side of an old intuition: with small
# weights, a network works in the "linear part" of the sigmoid, and so behaves like a linear one.
#
# The intuition can be taken literally. The slope of $z - \tanh z$ is $\tanh^2z$, which is at most
# $z^2$. Integrating from 0 gives
#
# $$
# |\tanh z - z| \le |z|^3/3.
# $$

# %%
z = np.linspace(0.01, 2.5, 250)
bend = z - np.tanh(z)
check(
    "The bound on the bend of tanh",
    (bend <= z**3 / 3).all(),
    altered={"with 4 in place of 3": (bend <= z**3 / 4).all()},
)

# %% tags=["hide-input"]
z = np.linspace(-3, 3, 200)
plt.figure(figsize=(4.7, 2.8))
plt.axvspan(-1, 1, color=GREY, alpha=0.15, lw=0, label="sums of size 1")
plt.plot(z, np.tanh(z), label="tanh z")
plt.plot(z, z, "--", label="z")
plt.gca().set(xlabel="weighted sum z", ylabel="output", ylim=(-1.6, 1.6))
plt.legend(loc="upper left")
show("An S-shaped curve that follows the diagonal inside a shaded strip")

# %% [markdown]
# > On inputs in [−1, 1], a unit of size 1 never leaves the shaded strip.
#
# So a network of very small units really is almost linear. That will matter when we
# [certify one](certificate.py). The corollary says something weaker and more general. Its
# first layer is unbounded, so its networks can be far from linear, and only their *dimension* is
# like that of a linear class.
#
# ## How many examples?
#
# Theorem 1 gives a gap of about $\sqrt{d/m}$, where $d$ is the dimension at $\gamma/16$. Putting in
# the second part of Corollary 4 gives the rate in the paper's abstract.
#
# (bartlett-rate)=
# :::{admonition} Abstract (the rate)
# :class: statement
#
# Take the sigmoid networks of depth $\ell$ in which every unit has a size of at most $A \ge 1$, on
# inputs that are bounded by $B \ge 1$. Fix $B$, $\gamma$ and $\delta$. With probability at least
# $1 - \delta$, the error of each exceeds its margin error by at most a constant times
#
# $$
# (cA)^{\ell(\ell+1)/2}\sqrt{\frac{\ln(2n + 1)}{m}}\,\ln(2m).
# $$
# :::
#
# :::{dropdown} Proof
# Let $d$ be the bound found layer by layer, at the margin $\gamma/16$. It is a constant times
# $(cA)^{\ell(\ell+1)}\ln(2n + 1)$. If $d > 2m$, the claimed gap exceeds 1, for a suitable constant.
# Otherwise Theorem 1 applies, with this upper bound in the place of the dimension. Each of its two
# logarithms of $m$ is at most a constant times $\ln(2m)$.
# :::
#
# The abstract's "error estimate" is the margin error, which
# [a small squared error keeps small](margins.py#bartlett-section-1). For two layers, the rate is
# $A^3\sqrt{\log n/m}$. Now solve for $m$.
#
# (bartlett-section-3-1)=
# :::{admonition} Section 3.1 (the sample size), corrected
# :class: statement
#
# For the networks of the second part of Corollary 4, at a fixed margin, roughly
# $B^2A^{\ell^2}/\epsilon^2$ examples are enough for the error to be at most $\epsilon$ above the
# share of training examples that are **not** distinctly correct.
# :::
#
# "Roughly" drops the constants, the logarithms and the lesser part of the exponent
# $\ell(\ell + 1)$; the exponents are hard to read in our scan. For $\ell \ge 2$, the
# [sharper form](sharpness.py#sharp-corollaries) shows that $\ell^2$ really is enough. The paper's
# sentence lacks the word "not", which Theorem 1 plainly requires. It also says "within $\epsilon$",
# which holds only upward: a faint classifier can be perfect, and distinctly correct on nothing.
#
# What does this give for the network that we thinned out? Theorem 2 applies, with the output's size
# of at most 4, and 65 inputs if we count the hidden units' bias. (The output's bias is a hidden
# unit that is stuck at 1.) For comparison we take [the VC bound](margins.py#bartlett-section-2-1)
# with our $c = 8$, and grant it a VC dimension equal to the number of weights.


# %%
def vc_gap(v, m):
    if m < 3 * v:
        return np.inf
    return np.sqrt(8 / m * (v * np.log(m / v) + np.log(1 / 0.05)))


weights = sum(part.numel() for part in model.parameters())
dimension = theorem_2_explicit(margin / 16, size=4, spread=2, base_fat=65)
by_size = examples_needed(lambda m: theorem_1_gap(dimension, m, 0.05), 0.1)
by_count = examples_needed(lambda m: vc_gap(weights, m), 0.1)
print("examples for a gap of 0.1, with δ = 0.05:")
print(f"{outward(by_count, up=True)} by counting {weights:,} weights")
print(f"{outward(by_size, up=True)} by their size, at the margin {margin}")
assert changed or 2e14 < weights * by_size / by_count < 1e15

# %% [markdown]
# The first number grows in proportion to the number of weights, and the second not at all. But the
# second wins only beyond hundreds of trillions of weights, and no data set is nearly large enough
# for it. The paper offers its results as "a plausible explanation", and claims no more. It tells us
# *which quantity* to look at. To get a number, we must [take a shorter route](certificate.py).
#
# ## What we learned
#
# A mixture of limited size is close to a poll of a few of its units. So its dimension depends on
# its size, divided by the margin, and not on the number of units. Repeating that through the layers
# proves the paper's title as a statement about upper bounds. The constants are far too large to
# use. The next two chapters find a shorter argument, for [other kinds of unit](other_units.py) and
# then [for these networks](sharpness.py).

# %% [markdown]
# :::{dropdown} Bartlett's statements in this chapter
# - [Lemma 8](#bartlett-lemma-8): **proved**. A mixture is close to an average of a few of its
#   members. *Ours:* Proved, checked where it is nearly an equality, and used to thin a network.
# - [Section 4.2](#bartlett-section-4-2): **proved**. A cover of the units gives a cover of their
#   mixtures. *Ours:* Proved; no numerical check.
# - [Theorem 2](#bartlett-theorem-2): **proved**. The dimension of mixtures depends on their size
#   and the units' own dimension, not on the number of units. *Ours:* Proved, and an example needs
#   its square; no numerical check of its constant.
# - [Section 3: two classes to start from](#base-classes): **proved**. Linear maps have a dimension
#   of at most n, and coordinates at most log n. *Ours:* Proved; no numerical check.
# - [Section 3: the activation](#monotone-activation): **corrected**. A Lipschitz activation changes
#   the dimension by a constant factor at most. *Ours:* The factor belongs on the margin, and the
#   activation must be monotone. Proved and checked so, with a counterexample for each.
# - [Corollary 3](#bartlett-corollary-3): **corrected**. The dimension of two-layer networks.
#   *Ours:* The first part needs a monotone activation. Proved, and checked in a sharper form.
# - [Corollary 4](#bartlett-corollary-4): **corrected**. The dimension at any depth. *Ours:* The
#   first part needs a monotone activation. Proved with connections that skip layers, and checked in
#   a sharper form.
# - [Section 4.2: layer by layer](#layer-by-layer): **proved**. A finer analysis carries the cover
#   through the layers. *Ours:* Carried out for every activation, with explicit constants; no
#   numerical check.
# - [Section 3: the linear part](#linear-part): **proved**. With small weights, a network behaves
#   like a linear one. *Ours:* Its dimension grows like n, and tanh bends by a cubic at most.
# - [Abstract: the rate](#bartlett-rate): **proved**. The gap is a power of A times √(log n / m).
#   *Ours:* Proved for all the paper's networks; its power of m is checked.
# - [Section 3.1](#bartlett-section-3-1): **corrected**. The sample size that is enough. *Ours:* The
#   error is at most a little above the share of examples that are not distinctly correct.
# :::
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# A *spike* is 1 at one point and 0 elsewhere. Let $F$ hold the $m$ spikes on $m$ points, their
# negatives and 0. What size does a mixture need to shatter the points with the margin $\gamma$?
# Compare with the Hadamard class.
# :::
#
# :::{dropdown} Solution
# Each point hears only its own spike, which must have a weight of $\pm\gamma$. So the size is
# $m\gamma$, and size $A$ shatters only $A/\gamma$ points. The Hadamard class has just as many
# functions and shatters the square of that, because each of its weights works at all the points
# at once.
# :::

# %% [markdown]
# :::{admonition} Exercise 2
# :class: exercise
#
# The second part of Corollary 4 holds for the sine too. Why does $\sin(wx)$ not contradict it?
# :::
#
# :::{dropdown} Solution
# That bound needs the inputs and the first layer's weights to be bounded. Our weight stays below
# $2\pi$, but to shatter $d$ points we used inputs up to $B = 8^{d-1}$. The bound grows like
# $B^2$, which is far faster than $d$. Shrinking the inputs does not help, as the weight must then
# grow by the same factor. The sine can store many answers in one weight only because a tiny
# change of $w$ makes a large change of $wx$.
# :::

# %% [markdown]
# :::{admonition} Exercise 3
# :class: exercise
#
# For a two-layer network, what does the bound found layer by layer charge for doubling the size
# $A$? For going from 64 inputs to a million? For doubling the number of hidden units?
# :::
#
# :::{dropdown} Solution
# The bound is in proportion to $A^6\ln(2n + 1)$. Doubling $A$ multiplies it by $2^6 = 64$. A
# million inputs only about triple the logarithm. The number of hidden units does not appear, so
# doubling it is free, as long as the output unit's size stays the same.
# :::

# %% tags=["solution"]
start = layer_by_layer(0.5, 2, 2, 64)
print(f"twice the size:    {layer_by_layer(0.5, 4, 2, 64) / start:.0f} times")
print(f"a million inputs:  {layer_by_layer(0.5, 2, 2, 10**6) / start:.0f} times")

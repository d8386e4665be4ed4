# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # Margins and fat-shattering
#
# Classical theory says that a network needs more examples than it has weights. Yet
# [networks with far more weights than examples learn well](three_errors.py). What is the theory
# counting that it should not?
#
# Bartlett's answer, from 1996, is that it counts every way in which a network can split the data,
# even by a hair. If we count only the ways in which the network is *distinctly* right, then the
# size of the weights takes the place of their number. Hence his title: *For valid generalization,
# the size of the weights is more important than the size of the network*. This chapter introduces
# the two ideas that he needs, the margin and the fat-shattering dimension. We then turn them into
# [a bound on the error](machinery.py), and [apply that to networks](networks.py).
#
# After this chapter you can read a network's margins, find the VC and fat-shattering dimensions
# of a small class, and explain how one of them can be infinite while the other is small.
#
# This part needs only the first chapter and the [tools from probability](tools.py). If you have
# read the chapters on Jin et al., note that the letters now change their meaning, and keep the
# [notation](../book/notation.md#notation-bartlett) at hand.
#
# :::{note}
# We read this paper from a damaged scan, and restored its formulas from that scan, from a
# transcription of the 1998 journal version, and by deriving them. They have not been compared
# with a clean print. The paper gives its proofs in outline, so the full proofs in these chapters
# are ours.
# :::

# %% tags=["parameters"]
seed = 0  # for the network and the simulations
units = 200  # in the hidden layer of this chapter's network, from 2 to 2000

# %% tags=["imports"]
from itertools import combinations, product
from math import comb

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from booklib.data.toy import load_table
from booklib.methods.budget import train_within_budget
from booklib.methods.capacity import fat_shattering
from booklib.methods.memorizer import label_counts, memorizers_gaps
from booklib.pages.display import note_if_changed, show, show_code, table, use_style
from booklib.pages.verdicts import check
from paperlib.reporting.rounding import round_down
from paperlib.reporting.style import BLUE, COLOURS, GREY, ORANGE
from paperlib.training.loop import predict

use_style()
changed = note_if_changed((seed, units) != (0, 200))
rng = np.random.default_rng(seed)

# %% [markdown]
# (bartlett-setting)=
# ## The setting, and the puzzle
#
# An example is an input $x$ with a label $y$, which is $-1$ or $1$. We draw $m$ training examples
# independently from an unknown distribution. The same input may come with either label, so noise
# is allowed.
#
# A **hypothesis** $h$ is a function with one real output, such as a network. Its answer is the sign
# of $h(x)$, where 0 counts as plus. Its **error** $\text{er}(h)$ is the probability that it answers
# a new example wrongly. The learner picks $h$ from a **class** $H$, which is fixed before the data
# is seen: for instance, all networks of a certain shape.
#
# Here is the puzzle in one cell. We train a network with one hidden layer of tanh units to tell odd
# digits from even ones, on 300 of scikit-learn's small images of handwritten digits. The training
# minimises the squared error $(h(x) - y)^2$, and keeps the weights small: the limits
# `[8, 4]`, one for each layer, are [explained later](weight_size.py#within-a-budget).

# %%
x, digit, x_test, digit_test = load_table("digits", seed)
x, y, y_test = x[:300], 2 * (digit[:300] % 2) - 1, 2 * (digit_test % 2) - 1
model = train_within_budget(
    x, y, [units], [8, 4], steps=200, learning_rate=0.02, seed=seed, device="cpu"
)
outputs, test_outputs = (predict(model, part)[:, 0].numpy() for part in (x, x_test))

weights = sum(part.numel() for part in model.parameters())
test_error = np.mean(y_test * test_outputs < 0)
print(f"{weights:,} weights, {len(x)} examples")
print(f"training error {np.mean(y * outputs < 0):.2f}")
print(f"test error     {test_error:.2f}")
assert changed or (weights > 40 * len(x) and test_error < 0.1)

# %% [markdown]
# The network has over forty weights for each example, and yet it does well on digits that it has
# never seen. Let us see why the classical theory cannot say so.
#
# ## The classical count: patterns of signs
#
# [The union bound](tools.py#tool-union-bound) charges $\ln N$ for a choice among $N$ classifiers.
# A class of networks is infinite, but on a finite set of points it can give only finitely many
# patterns of answers. The danger is a class that can give *every* pattern. It fits whatever labels
# it is shown, and so its fit is no evidence of anything.
#
# (vc-dimension)=
# :::{admonition} Section 2 (the VC dimension)
# :class: statement
#
# A class $H$ **shatters** the points $x_1, \dots, x_v$ if for every pattern $b \in \{-1, 1\}^v$,
# some $h \in H$ gives each $x_i$ the answer $b_i$. The **Vapnik-Chervonenkis (VC) dimension** of
# $H$ is the size of the largest set that it shatters.
# :::
#
# This is [the dimension that we found for balls](sample_cover.py#jin-definition-e-3), with each
# function standing for the set on which it answers plus. Take the class of intervals on a line:
# each answers plus inside its interval and minus outside.

# %% tags=["hide-input"]
plt.figure(figsize=(4.7, 2.9))
spans = {"−−": (2.5, 3), "+−": (0.6, 1.4), "−+": (1.6, 2.4), "++": (0.6, 2.4)}
ring = {"boxstyle": "circle,pad=0.15", "fc": "white"}
for pattern, height in zip([*spans, "+−+"], [0, -1, -2, -3, -4.5], strict=True):
    plt.hlines(height, 0.3, 3.4, color=GREY, lw=0.6)
    for place, sign in enumerate(pattern, 1):
        plt.text(place, height, sign, ha="center", va="center", bbox=ring)
    if pattern in spans:
        plt.hlines(height, *spans[pattern], color=BLUE, lw=16, alpha=0.3)
        plt.text(3.5, height, "possible", va="center")
    else:
        plt.text(3.5, height, "impossible", va="center")
plt.gca().set(xlim=(0.2, 4.4), ylim=(-5, 0.5))
plt.axis("off")
show("Intervals give two points all four patterns, but never plus, minus, plus")

# %% [markdown]
# > Intervals shatter two points, but no three.
#
# Two points can get all four patterns. Three points never can, because an interval that holds the
# outer two also holds the middle one. So the VC dimension of intervals is 2.
#
# In code, a finite class on finitely many points is a matrix, with a row for each function and a
# column for each point. A set of columns is shattered if its rows show all $2^v$ patterns.


# %%
def vc_dimension(values):
    def shattered(columns):
        return len(np.unique(values[:, columns] >= 0, axis=0)) == 2 ** len(columns)

    points = range(values.shape[1])
    sets = (list(chosen) for v in points for chosen in combinations(points, v + 1))
    return max(map(len, filter(shattered, sets)), default=0)


line = np.arange(8)
ends = product(range(9), repeat=2)
intervals = np.array([np.where((a <= line) & (line < b), 1, -1) for a, b in ends])
v, patterns = vc_dimension(intervals), len(np.unique(intervals, axis=0))
print(f"VC dimension {v}: {patterns} of the {2**8} patterns on 8 points")

# %% [markdown]
# On many more points than its dimension, a class misses nearly all patterns. That is why a finite
# dimension gives a guarantee.
#
# (bartlett-section-2-1)=
# :::{admonition} Section 2.1 (the VC bound)
# :class: statement
#
# Let $H$ have the VC dimension $v \ge 1$, and let $m \ge 3v$ and $0 < \delta < 1$. With
# probability at least $1 - \delta$, the error of every $h \in H$ exceeds its training error by at
# most the following, where $c$ is a constant:
#
# $$
# \sqrt{\frac cm\Big(v\ln\frac mv + \ln\frac1\delta\Big)}.
# $$
# :::
#
# The paper quotes this for comparison. We have spelled out the range of $m$, and our proof gives
# $c = 8$. Its first step is **Sauer's lemma**: on $m$ points, such a class gives at most
# $\binom m0 + \dots + \binom mv$ patterns.
#
# :::{dropdown} Proof
# *A class with $N$ patterns shatters at least $N$ sets of points*, if we count the empty set.
# This is clear for $N = 1$. Otherwise, take a point on which two patterns differ, and split the
# patterns into those with plus and those with minus there. By induction, each part shatters as
# many sets as it has patterns, and none of those sets holds our point. A set that one part
# shatters counts once for the whole class. A set that both shatter counts twice, since the whole
# class also shatters it with our point added. So the counts add up.
#
# *Sauer's lemma* follows, because only sets of at most $v$ points are shattered. To simplify its
# sum, multiply term $i$ by $(v/m)^{i - v} \ge 1$ and use the binomial theorem:
#
# $$
# \begin{aligned}
# \sum_{i \le v}\binom mi &\le \Big(\frac mv\Big)^v\Big(1 + \frac vm\Big)^m\\
# &\le \Big(\frac{em}v\Big)^v.
# \end{aligned}
# $$
#
# *The bound.* The losses, 1 for a mistake and 0 otherwise, have as many patterns as the answers.
# Subtracting $1/2$ from all of them does not change their
# [Rademacher complexity](tools.py#tool-rademacher), and leaves rows of length $\sqrt m/2$. So by
# [Massart's lemma](tools.py#tool-massart), $2R \le \sqrt{2v\ln(em/v)/m}$. Put that into
# [the Rademacher bound](tools.py#tool-rademacher-bound). Since $m \ge 3v$, we have
# $\ln(em/v) \le 2\ln(m/v)$, and $\sqrt a + \sqrt b \le \sqrt{2a + 2b}$ joins the two roots.
# :::
#
# The intervals meet Sauer's count exactly, which makes them a sharp test of it.


# %%
def sauer(m, v):
    return sum(comb(m, i) for i in range(v + 1))


print(f"{patterns} patterns, and Sauer's lemma allows {sauer(8, v)}")
check(
    "Sauer's lemma",
    patterns <= sauer(8, v),
    altered={"with the last term left out": patterns <= sauer(8, v - 1)},
)

# %% [markdown]
# So the error exceeds the training error by at most about $\sqrt{v/m}$, and we need many more
# examples than $v$. But as the paper recalls, the known bounds on the VC dimension of a network all
# grow at least in step with its number of weights.
#
# The VC bound thus asks for many examples for each weight, and our network has it the other way
# round. Nor does it help that we kept the output weights small. Dividing them by a million changes
# no sign, so networks with tiny output weights give all the patterns that the others do.
#
# ## Margins
#
# That last remark shows what the VC dimension overlooks. It treats an output of 0.000001 like an
# output of 1. But training does not. The squared error pushes each output toward its label, and
# so away from 0.
#
# The **margin** of $h$ on an example is $y\,h(x)$. It is positive if the answer is right and
# negative if it is wrong, and its size says how far the output would have to move to change that.
# Fix a level $\gamma > 0$. An example is **distinctly correct** if its margin is at least
# $\gamma$. The **margin error** $\widehat{\text{er}}^{\,\gamma}(h)$ is the share of training
# examples that are not: those that are wrong, and those that are only just right.


# %%
def margin_error(margins, gamma):
    return np.mean(margins < gamma)


margins = y * outputs
print(f"margin error at γ = 0.5: {margin_error(margins, 0.5):.2f}")
assert changed or 0.8 < np.median(margins) < 1.2

# %% tags=["hide-input"]
bins = np.arange(np.floor(10 * margins.min()), 10 * margins.max() + 1) / 10
short, distinct = margins[margins < 0.5], margins[margins >= 0.5]
plt.hist(short, bins, color=ORANGE, hatch="//", label="margin error")
plt.hist(distinct, bins, color=BLUE, label="distinctly correct")
plt.axvline(0, ymax=0.6, color=GREY, lw=0.8)
plt.axvline(0.5, color="k", ls="--", label="γ = 0.5")
plt.gca().set(xlabel="margin y h(x)", ylabel="training examples", xlim=(-0.5, None))
plt.legend(loc="upper left")
show("A histogram of margins that peaks near 1, with a thin tail below one half")

# %% [markdown]
# > The network's margins. Anything left of 0 is a mistake, and anything left of the dashed line
# > counts toward the margin error.
#
# The margins pile up near 1, the target of the squared error. That is no accident: a small
# squared error leaves no room for many small margins.
#
# (bartlett-section-1)=
# :::{admonition} Section 1 (squared error and margins)
# :class: statement
#
# If the mean squared error of $h$ on the training set is at most $\epsilon$, then for
# $0 < \gamma < 1$,
#
# $$
# \widehat{\text{er}}^{\,\gamma}(h) \le \frac{\epsilon}{(1 - \gamma)^2}.
# $$
# :::
#
# :::{dropdown} Proof
# Since $y^2 = 1$, the squared error of an example is $(h(x) - y)^2 = (1 - y\,h(x))^2$. If its
# margin is below $\gamma$, that exceeds $(1 - \gamma)^2$. Apply
# [Markov's inequality](tools.py#tool-markov) to the squared error of a training example that is
# picked at random.
# :::
#
# As with Markov's inequality, the worst case is all or nothing: each margin is either perfect, or
# just short of $\gamma$. We test that case along with our network.

# %%
cases = {"our network": margins, "worst case": np.repeat([0.499, 1.0], [30, 70])}
counted = np.array([margin_error(case, 0.5) for case in cases.values()])
squared = np.array([np.mean((1 - case) ** 2) for case in cases.values()])
allowed = squared / (1 - 0.5) ** 2
for name, count, bound in zip(cases, counted, allowed, strict=True):
    print(f"{name:12} margin error {count:.2f}   allowed about {bound:.2f}")
check(
    "Section 1",
    (counted <= allowed).all(),
    altered={"without the square on 1 − γ": (counted <= squared / (1 - 0.5)).all()},
)

# %% [markdown]
# So training that reaches a small squared error gives us a small margin error for free. It is a
# stronger fact than a small training error, and we may hope for a stronger conclusion from it. The
# paper credits that idea to Vapnik, who used it for linear classifiers.
#
# ## Shattering with room to spare
#
# If we ask the learner to be distinctly correct, then the only patterns that it can abuse are
# those that it can produce distinctly. So we count only those.
#
# (bartlett-section-2)=
# :::{admonition} Section 2 (the fat-shattering dimension)
# :class: statement
#
# Let $\gamma > 0$. A class $H$ **$\gamma$-shatters** the points $x_1, \dots, x_d$ if there are
# levels $r_1, \dots, r_d$ such that for every pattern $b \in \{-1, 1\}^d$, some $h \in H$ has
#
# $$
# b_i\,\big(h(x_i) - r_i\big) \ge \gamma \quad\text{for all } i.
# $$
#
# The **fat-shattering dimension** $\text{fat}_H(\gamma)$ is the size of the largest set that $H$
# $\gamma$-shatters.
# :::
#
# Picture a slalom. At each point stands a bar, which reaches from $r_i - \gamma$ to
# $r_i + \gamma$. We may place the bars once. Then, for every list of "over" and "under", the
# class must hold a function that takes that course without cutting through a bar.

# %% tags=["hide-input"]
gates, levels, room = np.array([1.0, 2.0]), np.array([0.0, 0.4]), 0.3
along = np.linspace(0.6, 2.4, 100)
blend = (1 - np.cos(np.pi * (along - 1))) / 2
for pattern, colour, style in zip(
    product([1, -1], repeat=2), COLOURS, ["-", "--", "-.", ":"], strict=False
):
    clearance = 0.15 if pattern[0] == pattern[1] else 0.07
    start, end = levels + np.array(pattern) * (room + clearance)
    name = ", ".join("over" if sign > 0 else "under" for sign in pattern)
    plt.plot(along, start + (end - start) * blend, style, color=colour, label=name)
plt.vlines(gates, levels - room, levels + room, color="k", lw=6)
for i, (gate, level) in enumerate(zip(gates, levels, strict=True), 1):
    plt.text(gate + 0.05, level, f"$r_{i} \\pm \\gamma$", va="center")
plt.xticks(gates, ["$x_1$", "$x_2$"])
plt.gca().set(xlabel="input", ylabel="output h(x)", ylim=(-0.6, 1.35))
plt.legend(ncols=2, loc="upper center")
show("Four curves pass over or under two thick bars in all four ways")

# %% [markdown]
# > Four functions γ-shatter two points.
#
# Two things differ from plain shattering. The bars have a length, and a longer bar is harder to
# clear, so $\text{fat}_H(\gamma)$ can only fall as $\gamma$ grows. And the bars need not be
# centred on 0, so the dimension measures how much the functions differ from one another, wherever
# they lie.
#
# Here is a class on which the two dimensions part ways. It gives 7 points any signs, but its
# values fade: they are $\pm 1$ at the first point, $\pm\frac12$ at the second, $\pm\frac14$ at
# the third, and so on. The function `fat_shattering` searches all sets of points and all levels.

# %%
fading = np.array(list(product([-1, 1], repeat=7))) * 0.5 ** np.arange(7)
gammas = 0.75 * 0.5 ** np.arange(-1, 7)
fat = [fat_shattering(fading, gamma).dimension for gamma in gammas]
assert fat == list(range(8)) and vc_dimension(fading) == 7

# %% tags=["hide-input"]
plt.semilogx(gammas, fat, "o", label="fat-shattering dimension")
plt.axhline(vc_dimension(fading), color="k", ls="--", label="VC dimension")
plt.gca().set(xlabel="margin γ", ylabel="points shattered")
plt.legend(loc="lower left")
show("Dots step down from seven to zero as the margin grows")

# %% [markdown]
# > The two dimensions of the fading class.
#
# A point counts only while its values reach $\pm\gamma$, so each halving of $\gamma$ admits one
# more. Now let the class go on for ever, with infinitely many points. Its VC dimension is
# infinite, and the VC bound will never say anything. Yet $\text{fat}(\gamma)$ is about
# $\log_2(1/\gamma)$, which is small at any sensible margin. The class has endless detail, but
# nearly all of it is faint. Networks with small weights and any number of units will turn out to
# be like that.
#
# ## A large dimension does real harm
#
# Have we found the right measure, or only a convenient one?
# [Theorem 1](machinery.py#bartlett-theorem-1) will show that the error exceeds the margin error by
# at most about $\sqrt{d/m}$, where $d$ is a fat-shattering dimension. Here we show that a gap of
# that order really occurs. [A later chapter](sharpness.py#bartlett-lower-bound) shows more: no
# learner, however clever, can avoid paying it.
#
# (memorizer)=
# :::{admonition} The memorizer's gap
# :class: statement
#
# Suppose that $H$ $\gamma$-shatters $d$ points with all levels 0, and let $m \ge d$. Then there
# is a distribution for which, on average over training sets,
#
# $$
# \sup_{h \in H}\big(\text{er}(h) - \widehat{\text{er}}^{\,\gamma}(h)\big)
# \ge \frac14\sqrt{\frac dm}.
# $$
# :::
#
# The **gap** of $h$ now means the difference in the brackets, with the margin error for the error
# on the sample. The distribution is a trap. It picks one of the $d$ points at random, and tosses a
# coin for the label. There is nothing to learn, and every $h$ has an error of $1/2$. But in the
# sample, each point has by chance a few more labels of one kind, and the class holds a
# **memorizer**, which follows that majority at every point with the margin $\gamma$.
#
# :::{dropdown} Proof
# Let $S_j$ be the sum of the labels that the sample shows at point $j$. The memorizer is
# distinctly correct on the majority there, and wrong on the rest. So its margin error is
# $\frac12 - \frac1{2m}\sum_j|S_j|$, and its gap is $\frac1{2m}\sum_j|S_j|$.
#
# Each $S_j$ is a sum of $m$ independent terms, which are $1$ or $-1$ with probability $1/(2d)$
# each, and otherwise 0. Put $\lambda = m/d \ge 1$. Multiplying out the powers gives
# $\mathbb E[S_j^2] = \lambda$ and $\mathbb E[S_j^4] \le \lambda + 3\lambda^2 \le 4\lambda^2$.
#
# For $u \ge 0$ we have $u(u - 1)^2(u + 2) \ge 0$, which rearranges to $2u \ge 3u^2 - u^4$. Take
# $u = |S_j|/(2\sqrt\lambda)$, and take means:
# $\mathbb E|S_j|/\sqrt\lambda \ge \frac34 - \frac14$. So the mean gap is at least
# $\frac d{2m}\cdot\frac{\sqrt\lambda}2$, which is the claim.
# :::
#
# Levels of 0 are no restriction for a class that holds the negatives and the averages of its
# members, such as the weighted sums of a layer's units. If $h$ takes the course $b$ and $g$ takes
# the opposite one, then $(h - g)/2$ takes the course $b$ around 0.
#
# To spring the trap we need no network, since the gap depends only on how often each point shows
# each label. The coins are fair for now, so `lean` is 0.

# %% tags=["remove-input"]
show_code(label_counts, memorizers_gaps)

# %%
d, m = np.array([10, 10, 100, 100]), np.array([100, 10_000, 100, 10_000])
pairs = zip(d, m, strict=True)
gaps = np.array([memorizers_gaps(*pair, rng).mean() for pair in pairs])
lower = np.sqrt(d / m) / 4
check(
    "The memorizer's gap",
    (gaps >= lower).all(),
    altered={"with the constant doubled": (gaps >= 2 * lower).all()},
)

# %% tags=["hide-input"]
found = pd.DataFrame({"d": d, "m": m, "Mean gap": gaps})
found["Lower bound"] = round_down(lower, 3)
found["Ratio"] = gaps / np.sqrt(d / m)
assert changed or found.Ratio.between(0.33, 0.41).all()
table(found, formats=["", "", ".3f", ".3f", ".2f"])

# %% [markdown]
# > The memorizer's error minus its margin error, on labels that are coin tosses. The ratio is that
# > of the mean gap to $\sqrt{d/m}$.
#
# The ratio hardly moves: the gap follows $\sqrt{d/m}$. So a bound that holds for all distributions,
# and knows only the margin error, must pay for the fat-shattering dimension. The surprise of
# [the margin bound](machinery.py) is that it need pay for little else.
#
# ## What we learned
#
# The VC dimension counts patterns of signs, however faint, and for networks it grows with the
# number of weights. Training on the squared error produces large margins, and so only the
# patterns that a class can make with room to spare should count. The fat-shattering dimension
# counts those. It can be small where the VC dimension is infinite.

# %% [markdown]
# :::{dropdown} Bartlett's statements in this chapter
# - [Section 1](#bartlett-section-1): **proved**. A small squared error gives a small margin error.
#   *Ours:* Proved, and checked where it is nearly an equality.
# - [Section 2](#bartlett-section-2): **explained**. The VC dimension and the fat-shattering
#   dimension. *Ours:* Drawn, and found by search for small classes.
# - [Section 2.1](#bartlett-section-2-1): **proved**. The VC bound, which the paper quotes for
#   comparison. *Ours:* Proved; its count of patterns is checked where it is an equality.
# :::
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# Take the step functions on a line that jump once, from $-a$ up to $a$. What is their VC
# dimension? What is $\text{fat}(\gamma)$, and how does each depend on $a > 0$?
# :::
#
# :::{dropdown} Solution
# One point can get either sign. Of two points, the left one can never be high while the right one
# is low. So the VC dimension is 1, whatever $a$ is. The same argument caps $\text{fat}(\gamma)$
# at 1. A bar of length $2\gamma$ fits between $-a$ and $a$ only if $\gamma \le a$, so
# $\text{fat}(\gamma)$ is 1 up to there, and 0 beyond. Only the fat-shattering dimension notices
# the size of the step.
# :::

# %% tags=["solution"]
steps = np.where(np.arange(6) >= np.arange(7)[:, None], 1, -1)
for a in (1, 0.1):
    fat = fat_shattering(a * steps, 0.5).dimension
    print(f"a = {a}: VC dimension {vc_dimension(a * steps)}, fat(0.5) = {fat}")

# %% [markdown]
# :::{admonition} Exercise 2
# :class: exercise
#
# Multiply every function of a class by 100. All the margins grow, and the margin error at a fixed
# $\gamma$ falls. Have we gained anything?
# :::
#
# :::{dropdown} Solution
# No. The margin error of $100h$ at $\gamma$ is that of $h$ at $\gamma/100$. In the same way, the
# new class $\gamma$-shatters exactly those sets that the old one $(\gamma/100)$-shatters, so the
# dimension grows. We have only changed the unit in which outputs are measured. A margin means
# something only in proportion to the size of the functions, which is why the size of the weights
# will always appear divided by $\gamma$.
# :::

# %% tags=["solution"]
print(f"fading class at 0.5:    {fat_shattering(fading, 0.5).dimension}")
print(f"100 times it at 0.5:    {fat_shattering(100 * fading, 0.5).dimension}")
print(f"fading class at 0.005:  {fat_shattering(fading, 0.005).dimension}")

# %% [markdown]
# :::{admonition} Exercise 3
# :class: exercise
#
# A class has $N$ functions. How large can its fat-shattering dimension be?
# :::
#
# :::{dropdown} Solution
# No function can pass both over and under the same bar, so each of the $2^d$ courses needs a
# function of its own. Hence $2^d \le N$, and $\text{fat}(\gamma) \le \log_2 N$ at every margin. The
# fading class, with its $2^7$ functions, reaches that limit. So the dimension plays the part of the
# union bound's $\ln N$, and still makes sense when $N$ is infinite.
# :::

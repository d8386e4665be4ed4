# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # A cover that certifies
#
# Jin et al. began from a simple thought: a classifier is right near its training points, so it is
# right on most of a distribution that those points cover. On MNIST their
# [Theorem 3.2](bounds.py#jin-theorem-3-2) [says nothing](usefulness.py). Can the thought be saved?
#
# After this chapter you can bound the error of a classifier by counting the examples that it
# needed, prove that bound, and tell which small changes to the method would break it.
#
# **This is later work, in neither paper.** The way of picking examples is known as Hart's condensed
# nearest neighbour rule. The bound is Campi and Garatti's, and Paccagnan, Campi and Garatti show
# how to apply it to any learner ([sources](../book/bibliography.md)). We prove it here. As in the
# [notation](../book/notation.md#notation-jin) of Jin et al., there are $n$ training points. A plain
# $\delta$ is the chance that a bound fails, and we take it to be 0.05.

# %% tags=["parameters"]
scale = "stored"  # or "paper", to certify MNIST on this machine
seed = 0  # of the split and the simulations
repeats = 30  # training sets for each problem of the attack, from 20 to 100

# %% tags=["imports"]
from hashlib import sha256
from math import ceil

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from scipy.optimize import brentq
from scipy.spatial import KDTree
from scipy.special import gammaln, logsumexp

from booklib.data.toy import load_table
from booklib.experiments.later_bounds import (
    DELTA,
    DESIGNS,
    HALVES,
    PAIRS,
    TEN,
    certify_cover,
)
from booklib.experiments.registry import results
from booklib.methods.constant_answer import constant_bound, digit_counts
from booklib.pages.display import (
    note_if_changed,
    panels,
    run_of,
    show,
    show_code,
    table,
    up,
    use_style,
)
from booklib.pages.verdicts import check, verdict
from paperlib import StrokeDirections, cover_certificate, separation_gap
from paperlib.reporting.rounding import round_up
from paperlib.reporting.style import BLUE, GREY, ORANGE
from paperlib.smoothness.held_out import clopper_pearson

use_style()
changed = note_if_changed((scale, seed, repeats) != ("stored", 0, 30))
rng = np.random.default_rng(seed)
delta = 0.05

# %% [markdown]
# ## Fewer balls, and larger ones
#
# Theorem 3.2 puts a ball of the same radius around every training point. By
# [Theorem 3.3](bounds.py#jin-theorem-3-3), that radius is at most half of $\delta_{\mathcal T}$,
# the least distance between two training points with different labels. So one close pair,
# anywhere, shrinks all the balls, even those deep inside a class.
#
# Let us instead give each point all the room that the labels allow. We keep some training points
# as **prototypes**, and answer any input with the label of the nearest one. A prototype's "ball"
# now extends until it meets another's. To choose the prototypes, we take a walk.
#
# (prototype-walk)=
# :::{admonition} The walk
# :class: statement
#
# Put the examples in a circle, in an order that compares any two by their own values alone. Pick
# the first. Then go round and round, and pick each example that the nearest prototype so far
# answers wrongly. No example is picked twice. Stop after a whole round without a pick.
# :::
#
# For the order we sort by a **hash**, a number that is computed from the bytes of a point and looks
# random. If two prototypes are equally near, the earlier one answers.


# %%
def by_hash(point):
    return sha256(point.tobytes()).digest()


def walk(x, y, key=by_hash):
    order = sorted(range(len(x)), key=lambda i: (key(x[i]), y[i]))
    picked = order[:1]
    before = 0
    while len(picked) > before:
        before = len(picked)
        for i in order:
            nearest = picked[((x[picked] - x[i]) ** 2).sum(axis=1).argmin()]
            if y[nearest] != y[i] and i not in picked:
                picked.append(i)
    return picked


# %% [markdown]
# We try it on points in a square, with one class inside a circle, the other outside, and a thin
# empty band between them.

# %%
points = rng.random((400, 2))
beyond = np.linalg.norm(points - 0.5, axis=1) - 0.33
points, outside = points[abs(beyond) > 0.01], beyond[abs(beyond) > 0.01] > 0
chosen = walk(points, outside)
radius = separation_gap(points, outside).distance / 2
print(f"{len(chosen)} prototypes out of {len(points)} points")
print(f"the balls' radius is at most {up(radius)}")

# %% tags=["hide-input"]
side = np.linspace(0, 1, 400)
square = np.stack(np.meshgrid(side, side), axis=2)
covered = KDTree(points).query(square)
cell = KDTree(points[chosen]).query(square)[1]
answers = (
    np.ma.masked_where(covered[0] > radius, outside[covered[1]]),
    outside[chosen][cell],
)
left, right = panels(2, (3.2, 3.3))
colours = ListedColormap([BLUE, ORANGE])
picture = {"origin": "lower", "extent": (0, 1, 0, 1), "interpolation": "nearest"}
for panel, answer in zip((left, right), answers, strict=True):
    panel.imshow(answer, cmap=colours, alpha=0.45, **picture)
    panel.scatter(*points.T, s=3, c=outside, cmap=colours)
    panel.add_patch(plt.Circle((0.5, 0.5), 0.33, fill=False, color=GREY, ls=":"))
    panel.set(xticks=[], yticks=[])
borders = (cell != np.roll(cell, 1, 0)) | (cell != np.roll(cell, 1, 1))
right.imshow(
    np.ma.masked_equal(borders, False), cmap="Greys", vmin=1, vmax=2, **picture
)
right.scatter(*points[chosen].T, s=14, color="black")
left.set_title("a ball around every point")
right.set_title("a cell around each prototype")
show("Small balls leave most of a square uncovered; a few large cells fill it")
assert changed or 0.17 < np.mean(covered[0] <= radius) < 0.23

# %% [markdown]
# > The balls of Jin et al., at their largest, cover about a fifth of the square. The prototypes, in
# > black, divide all of it among themselves.
#
# The prototypes gather where the classes meet, and their cells reach deep into each class. But we
# have given something up. Inside a small ball, the gap between the classes *proved* that the label
# was right. Inside a large cell, nothing does. We need another reason to trust the cells.
#
# ## Why few prototypes mean few errors
#
# The classifier was built from the $k$ prototypes alone, and it answers all the other $n - k$
# examples rightly. They look like a test set that it has passed without a mistake. They are not
# quite that, since they had a say in *which* examples were picked. The next lemma says how small
# that say was.
#
# Call a list of examples **complete** if the walk on just these picks them all, in this order. Say
# that another example **disturbs** the list if the walk on the list and that one example picks it.
#
# (walk-lemma)=
# :::{admonition} The lemma of the bystanders
# :class: statement
#
# The walk on a training set picks the list $L$ if and only if $L$ is complete, and no other
# example of the set, taken alone, disturbs it.
# :::
#
# :::{dropdown} Proof
# Suppose that the picks so far are the first few of $L$. They decide which examples are answered
# wrongly, and where on the circle we stand. (Before the first pick, all count as wrong.) The next
# pick is the first wrong example from there. It is the next of $L$ exactly if that one is wrong,
# and comes before every other wrong example. That is one condition on $L$ itself, and one for each
# example outside $L$, which involves no third. In the same way, the walk stops after the last of
# $L$ exactly if no other example is wrong. Over all steps, the conditions on $L$ say that it is
# complete, and those on another example say that it does not disturb $L$.
#
# Two examples may be equal, and then the order does not tell them apart. For the proofs, give each
# example an independent random number that breaks such ties. The classifier is the same whichever
# of two equal examples comes first.
# :::
#
# So the examples that were not picked are bystanders: remove any of them, and nothing changes. We
# test that on scikit-learn's digits, by removing half of the bystanders. For contrast, we also
# try a tempting variant, which orders the examples by their distance from the data's mean.

# %%
digits = load_table("digits", seed)
x, y, x_test, y_test = digits


def from_the_middle(x, y):
    middle = x.mean(axis=0)
    return walk(x, y, key=lambda point: np.linalg.norm(point - middle))


def ignores_bystanders(method):
    picked = method(x, y)
    kept = np.union1d(picked, np.arange(0, len(x), 2))
    return np.array_equal(kept[method(x[kept], y[kept])], picked)


check(
    "The lemma of the bystanders",
    ignores_bystanders(walk),
    altered={
        "if the order uses the data's mean": ignores_bystanders(from_the_middle)
    },
)

# %% [markdown]
# The lemma gives a first bound at once. Fix $k$ row numbers in advance, and walk on those rows
# alone. The other $n - k$ rows are then a true test set. If the error is above $\epsilon$, the
# chance that they are all answered rightly is below $(1 - \epsilon)^{n - k}$. By the lemma, our
# classifier is one of the $\binom nk$ that arise in this way. So we use the
# [union bound](tools.py#tool-union-bound) over all of those, and give each of the $n$ values of
# $k$ an equal share of $\delta$. With probability at least $1 - \delta$, the error is at most the
# $\epsilon$ that solves
#
# $$
# \binom nk (1 - \epsilon)^{n - k} = \frac\delta n.
# $$
#
# We call this the **classical bound**. It is wasteful, because it treats the $\binom nk$ choices as
# if all could happen together. In truth the walk makes exactly one of them, so their chances add up
# to 1. Using that for every size of training set gives a much better bound.
#
# (compression-bound)=
# :::{admonition} The compression bound
# :class: statement
#
# Let the walk pick $k$ of $n$ independent examples. If $k < n$, let $\epsilon_k$ be the solution in
# $(0, 1)$ of
#
# $$
# \frac\delta n\sum_{m=k}^{n-1}\frac{\binom mk}{\binom nk}\,(1 - \epsilon)^{m - n} = 1,
# $$
#
# and let $\epsilon_n = 1$. With probability at least $1 - \delta$, the error of the nearest
# prototype is at most $\epsilon_k$.
# :::
#
# The solution $\epsilon_k$ is close to $k/n$. In words, **the error is at most a little more than
# the share of examples that had to be picked.** No gap between the classes and no smoothness is
# assumed, and neither the dimension nor the number of classes appears.
#
# :::{dropdown} Proof
# For a complete list, let $v$ be the chance that a new example disturbs it. An example that the
# final classifier gets wrong is picked sooner or later, so the error is at most $v$. It is enough
# to bound $v$.
#
# Draw $k$ examples and walk on them. Write $\langle g\rangle_k$ for the mean of a quantity that is
# $g(v)$ if all $k$ are picked, and 0 if not. Here $g$ is any function, and $v$ belongs to their
# list.
#
# *The chances add up.* Now draw $m$ examples. By the lemma, the first $k$ are exactly the picked
# ones if they form a complete list and none of the other $m - k$ disturbs it. These are
# independent, so that has probability $\langle(1 - v)^{m - k}\rangle_k$. Any other $k$ row numbers
# are as likely, and exactly one set is picked. So for every $m$,
#
# $$
# \sum_{k=0}^m \binom mk\big\langle(1 - v)^{m - k}\big\rangle_k = 1.
# $$
#
# *The chance of failure.* In the same way, the bound fails with probability at most
#
# $$
# \sum_{k=0}^{n-1}\binom nk\big\langle(1 - v)^{n - k}\,[v > \epsilon_k]\big\rangle_k,
# $$
#
# where the bracket is 1 if its condition holds, and 0 if not.
#
# *Compare the two.* The left side of the equation for $\epsilon_k$ grows with $\epsilon$, from less
# than 1 to infinity. So it is above 1 at any $v > \epsilon_k$, which means that
#
# $$
# \begin{aligned}
# &\binom nk(1 - v)^{n - k}\\
# &\quad\le \frac\delta n\sum_{m=k}^{n-1}\binom mk(1 - v)^{m - k}.
# \end{aligned}
# $$
#
# Put this into the chance of failure, drop the bracket, and sum over $k$ first. For each of the $n$
# values $m = 0, \dots, n - 1$, that sum is 1. What is left is $\delta$.
# :::


# %%
def log_choose(n, k):
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def classical_bound(k, n):
    return 1 - np.exp(-(log_choose(n, k) + np.log(n / delta)) / (n - k))


def compression_bound(k, n, delta=delta):
    m = np.arange(k, n)
    log_terms = np.log(delta / n) + log_choose(m, k) - log_choose(n, k)

    def log_left_side(epsilon):
        return logsumexp(log_terms + (m - n) * np.log1p(-epsilon))

    return brentq(log_left_side, 0, 1 - 1e-12)


# %% [markdown]
# That is all we need for a certificate on all ten digits.

# %%
picked = walk(x, y)
k, n = len(picked), len(x)
answers = y[picked][KDTree(x[picked]).query(x_test)[1]]
print(f"{k} prototypes / {n} = {k / n:.3f}")
print(f"classical bound   {up(classical_bound(k, n))}")
print(f"compression bound {up(compression_bound(k, n))}")
print(f"test error        {np.mean(answers != y_test):.3f}")
assert changed or compression_bound(k, n) > 2 * np.mean(answers != y_test)

# %% tags=["hide-input"]
counts = np.arange(1, n // 4, 6)
plt.figure(figsize=(4.2, 3.2))
plt.plot(counts / n, [classical_bound(c, n) for c in counts], label="classical")
plt.plot(counts / n, [compression_bound(c, n) for c in counts], label="compression")
tested = [1 - clopper_pearson(n - c, n) for c in counts]
plt.plot(counts / n, tested, "--", label="a true test set")
plt.axvline(k / n, color=GREY, ls=":")
plt.gca().set(
    xlabel="share of the examples that were picked", ylabel="bound on the error"
)
plt.legend(loc="upper left", facecolor="white")
show(
    "The compression bound lies far below the classical one, close to that of a test set"
)

# %% [markdown]
# > The two bounds for a training set of this size. The dashed line is the
# > [Clopper-Pearson limit](tools.py#tool-clopper-pearson) for $k$ mistakes on a test set of the
# > same size. The dotted line marks our walk.
#
# The compression bound is almost as good as if each pick had been one mistake on a real test set.
# That is a fair picture of the walk: it meets each example as a stranger, and a pick *is* a
# mistake. It also explains why the bound stays well above the test error. We are charged for all
# mistakes, and many were made early, by a classifier that knew next to nothing.
#
# Here is the whole classifier.

# %% tags=["hide-input"]
by_digit = [[row for row in picked if y[row] == digit] for digit in range(10)]
strips = []
for rows in by_digit:
    lines = ceil(len(rows) / 16)
    tiles = np.zeros((16 * lines, 10, 10))
    tiles[: len(rows), 1:9, 1:9] = x[rows].reshape(-1, 8, 8)
    strips += [*map(np.hstack, tiles.reshape(-1, 16, 10, 10)), np.zeros((4, 160))]
sheet = np.vstack(strips)
plt.figure(figsize=(4.2, 4.2 * len(sheet) / 160))
plt.imshow(sheet, cmap="Greys")
plt.axis("off")
show("The prototypes as small pictures, digit by digit")
needs = np.bincount(y[picked])
assert changed or (needs.argmin(), needs.argmax()) == (0, 8)

# %% [markdown]
# > All the prototypes of each digit, in the order of their picking.
#
# The digit 0 needs the fewest prototypes, because it is rarely mistaken for another, and the 8
# needs the most. Apart from the very first, each of these images was once answered wrongly. The
# first few of a digit are ordinary, and the later ones mark the borders. Their number measures how
# hard a class is to cover, which is what the [cover complexity](cover.py#jin-definition-2-5) set
# out to do.
#
# ## Doing it safely on any data
#
# `cover_certificate` takes the same walk on your own arrays. Everything that it adds is arranged
# so that the lemma stays true.
#
# **Units.** Scaling the columns by the training set's spread would let the bystanders change the
# distances. So the scale is the range of the prototypes, measured anew when there are 1, 2, 4, and
# so on up to 256 of them. The function walks twice, with one scale for all columns and with one for
# each, and gives each walk half of $\delta$. It clips the scaled points far outside that range, and
# rounds them to a fine grid, on which distances are exact, so that ties are always broken in the
# same way.
#
# **One point under two labels.** No classifier can get both right. Both are picked, once, and the
# walk goes on. If the example that stays wrong has copies, they all count toward $k$. For the
# proof, think of copies of a prototype as coming last in the order, and of picking one as changing
# nothing.
#
# **Copies.** As [for PAC-Bayes](pac_bayes.py), the bound is computed once with all rows
# and once with the distinct ones, and the worse is reported. The classifier is the same in both.
# Again, one of the countings must be the true one.
#
# **Classes that were never seen** need no care. An example of such a class is answered wrongly, so
# it disturbs the list, and the bound covers it.
#
# **One classifier.** The proof needs each answer to depend on its own point alone. So a map of
# `features` is given each point by itself, and at the end the finished classifier answers the whole
# training set again. If its mistakes are not the ones that were counted, there is no certificate.
#
# The result also shows the error of always answering the largest class, which a bound must beat to
# be worth having. The `assert` holds the function to this page's formula.

# %%
certified = cover_certificate(x, y)
ours = compression_bound(len(certified.rows), n, delta / 2)
assert np.isclose(certified.bound, ours)
certified

# %% [markdown]
# We attack it on four problems whose true error is known exactly. In the first, a fifth of all
# examples belong to classes of their own, which never come again. That is the bound's hardest
# case, because each pick stands for a mistake that the final classifier still makes. The second has
# random labels, and the third repeats such rows ten times. In the last, 40% of the distribution
# sits on one point whose label is a coin toss, and the rest is easy.


# %%
def strangers(n):
    new = rng.random(n) < 0.2
    return rng.random(n) + 100 * new, new * np.arange(1, n + 1), 0.2


def coin_tosses(n, copies):
    x, y = rng.random(n), rng.integers(2, size=n)
    return np.tile(x, copies), np.tile(y, copies), 0.5


def one_common_point(n):
    y = rng.integers(2, size=n)
    return np.where(rng.random(n) < 0.4, 100, rng.random(n) + 10 * y), y, 0.2


problems = {
    "strangers": lambda: strangers(400),
    "random labels": lambda: coin_tosses(100, copies=1),
    "repeated rows": lambda: coin_tosses(50, copies=10),
    "one common point": lambda: one_common_point(400),
}

# %% [markdown]
# Beside the reported bound we keep three shortcuts: each of the two countings alone, and the bare
# share $k/n$.

# %%
rows = []
for name, draw in problems.items():
    for _ in range(repeats):
        *sample, error = draw()
        result = cover_certificate(*sample)
        share = max(np.divide(result.counted, result.examples))
        countings = result.bounds[0], result.bounds[-1]
        rows.append((name, error, result.bound, *countings, share))
columns = ["problem", "error", "bound", "all", "distinct", "share"]
trials = pd.DataFrame(rows, columns=columns)


def worst_rate(column):
    return (trials[column] < trials.error).groupby(trials.problem).mean().max()


failures = (trials.bound < trials.error).sum()
print(f"bound: too low on {failures} of {len(trials)} sets")
print(f"k/n: too low on {worst_rate('share'):.0%} in one problem")
check(
    "The compression bound",
    worst_rate("bound") <= delta,
    altered={
        "with the bare share k/n for the bound": worst_rate("share") <= delta,
        "if copies count as examples": worst_rate("all") <= delta,
        "if copies are dropped": worst_rate("distinct") <= delta,
    },
)

# %% tags=["hide-input"]
means = (
    trials.drop(columns="share").groupby("problem", sort=False).mean().reset_index()
)
means.columns = ["Problem", "True error", "Bound", "All rows", "Distinct rows"]
means.iloc[:, 2:] = round_up(means.iloc[:, 2:], 2)
table(means, formats=".2f")
repeated, common = means.iloc[2], means.iloc[3]
assert changed or (repeated["All rows"] < 0.5 and common["Distinct rows"] < 0.2)

# %% [markdown]
# > Means over the training sets of each problem.
#
# The reported bound survives, while the bare share $k/n$ is no bound. The last two rows show once
# more that each counting of the copies is wrong somewhere.
#
# (certify-cover)=
# ## On MNIST
#
# The walk works with any distance that was fixed without the training set, and a better distance
# needs fewer prototypes. We take it on the pixels, and on the [stroke features](pac_bayes.py) that
# we made for PAC-Bayes. One run is this function.

# %% tags=["remove-input"]
show_code(certify_cover)

# %% [markdown]
# First on the strokes of the small digits:

# %%
small = certify_cover(digits, delta, features=StrokeDirections().double())
print(f"{small['prototypes']} prototypes; error <= {up(small['bound'])}")
print(f"test error {small['test_error']:.3f}")

# %% [markdown]
# The stored runs call it on all of MNIST, with the strokes computed beforehand. They share the
# small $\delta$ of [the PAC-Bayes bounds](pac_bayes.py), which pays for the feature maps, tasks and
# methods that we tried. As there, we take the images for independent draws, and assume that our
# early trials on the training images only chose among the designs that we pay for.

# %% tags=["hide-input"]
runs = results("certificates", scale).set_index(["method", "task"])
pixels, strokes, held_out = (
    runs.loc[method, TEN] for method in ("cover-pixels", "cover", "holdout-strokes")
)
table(
    pd.DataFrame(
        [
            [name, f"{row.prototypes:,.0f}", round_up(row.bound, 3), row.test_error]
            for name, row in (("Pixels", pixels), ("Strokes", strokes))
        ],
        columns=["Distance between", "Prototypes", "Bound", "Test error"],
    ),
    run_of("certificates", scale),
)
assert changed or 1.8 < strokes.bound / strokes.test_error < 2.2

# %% [markdown]
# > All ten digits of MNIST, from 60,000 examples.
#
# Counting gives a bound on the very pixels where Theorem 3.2 says nothing about any network. The
# strokes then bring the bound down to about twice the test error.
#
# Let us set two other bounds beside it. One is the classical bound for the same prototypes, to
# which we grant the whole of $\delta = 0.05$. The other comes from holding out a sixth of the
# training set, for a support vector machine on the same strokes and with the same small $\delta$.

# %%
classical = classical_bound(strokes.prototypes, strokes.examples)
print(f"classical bound   {up(classical)}")
print(f"compression bound {up(strokes.bound)}")
print(f"held-out set      {up(held_out.bound)}")
assert changed or held_out.bound < strokes.bound < classical / 3

# %% [markdown]
# The classical bound is over three times as large, and once more a held-out set does best. The
# prototypes earn their place by saying what the error depends on: how many examples it takes to
# mark out the classes.
#
# We call the bound useful if it is at most 0.09, a limit that is set with our bounds in view. The
# empty rival is again the constant answer, with its Clopper-Pearson limit.

# %%
blind = constant_bound(digit_counts(runs.examples["cover"][PAIRS]), DELTA)
print(f"a constant answer: error <= {up(blind)}")


# %% [markdown]
# (verdict-later-a-cover-on-mnist)=
# :::{admonition} A cover on MNIST
# :class: claim
#
# **Question.** Does a cover by training points bound the error usefully, from the training set
# alone?
#
# **Rule.** The bound on the features is at most 0.09.
# :::


# %% tags=["hide-input"]
def useful(bound):
    return bound <= 0.09


assert changed or not useful(pixels.bound)
verdict(
    "later",
    "A cover on MNIST",
    ours=f"""On hand-made features that were tuned on MNIST, the nearest of
    {strokes.prototypes:,.0f} stored examples has an error of at most {up(strokes.bound)} on all ten
    digits; its test error is {strokes.test_error:.3f}. On pixels the bound is
    {up(pixels.bound)}.""",
    agrees=useful(strokes.bound),
    rivals={f"A constant answer has the bound {up(blind)}": useful(blind)},
    caveat=f"""On pixels that limit is missed. We assume that our early trials on MNIST's
    training images only chose among the {DESIGNS} designs that we pay for. This is not a neural
    network, and on the same features a held-out set gives {up(held_out.bound)}.""",
)

# %% [markdown]
# How does counting prototypes compare with weighing weights? On two-class tasks we have both on the
# same strokes, the second from [`certify_weights`](pac_bayes.py#certify-weights).

# %% tags=["hide-input"]
cover = runs.loc["cover"].loc[[*PAIRS, HALVES]]
weights = runs.loc["pac-bayes"].loc[[*PAIRS, HALVES]]
summary = [
    [name, *round_up(own.bound.agg(["median", "max"]), 3), own.test_error.mean()]
    for name, own in [("Cover", cover), ("PAC-Bayes", weights)]
]
columns = ["Method", "Median bound", "Worst bound", "Mean test error"]
table(
    pd.DataFrame(summary, columns=columns),
    run_of("certificates", scale),
    formats=["", ".3f", ".3f", ".4f"],
)

# %% [markdown]
# > The 45 pairs of digits, and 0 to 4 against 5 to 9.
#
# The cover has the better bounds and the worse test errors, and mostly so task by task:

# %%
wins = (cover[["bound", "test_error"]] < weights[["bound", "test_error"]]).sum()
print(f"the cover's bound is lower on {wins.bound} of {len(cover)}")
print(f"its test error is lower on {wins.test_error}")
assert changed or (wins.bound == len(cover) and wins.test_error < len(cover) / 4)

# %% [markdown]
# So the classifier with the better guarantee need not be the better classifier. MNIST also suits
# the cover, because its labels are nearly all right. Exercise 2 shows what wrong ones do.
#
# ## What we learned
#
# The cover was a good idea with a costly requirement: that every ball be provably pure. Once we
# count the balls instead, they may be as large as the labels allow, and the bound needs no gap and
# no smoothness. The price is that it speaks of a classifier built by the walk. Any learner may take
# the nearest prototype's place, and next [a network does](picked_network.py).

# %% [markdown]
# :::{dropdown} Further statements in this chapter
# - [The lemma of the bystanders](#walk-lemma): **proved**. Examples that the walk does not pick
#   have no effect on it. *Ours:* Proved, and checked on scikit-learn's digits.
# - [The compression bound](#compression-bound): **proved**. The error is at most a little more than
#   the share of examples that were picked. *Ours:* Proved, and checked on four problems whose error
#   is known.
# :::
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# After the walk, some early prototypes are no longer needed: without them, every training example
# is still answered rightly. Drop them one by one. May you put the smaller $k$ into the compression
# bound?
# :::
#
# :::{dropdown} Solution
# No. Whether a prototype can go depends on all the other examples, so those are no longer
# bystanders, and the lemma fails. The classical bound survives, provided that ties are broken by
# the prototypes' own values. It only needs a classifier that is a fixed function of some $k$
# examples and is right on the rest, however those $k$ were found. Here the prototypes that we save
# do not make up for the weaker theorem.
# :::

# %% tags=["solution"]
distances = ((x[:, None] - x[picked]) ** 2).sum(axis=2)
needed = np.ones(k, bool)
for place in range(k):
    needed[place] = False
    answers = y[picked][needed][distances[:, needed].argmin(axis=1)]
    needed[place] = (answers != y).any()
print(f"{needed.sum()} of {k} are left")
print(f"classical bound {up(classical_bound(needed.sum(), n))}")
assert changed or classical_bound(needed.sum(), n) > compression_bound(k, n)

# %% [markdown]
# :::{admonition} Exercise 2
# :class: exercise
#
# Give 5% of the training examples a random label. Guess how many more prototypes the walk needs,
# and then try it.
# :::
#
# :::{dropdown} Solution
# Nearly every wrong label is picked, since its neighbours disagree with it. Its cell then swallows
# some rightly labelled examples, which must be picked in turn to fence it in. So each wrong label
# costs several prototypes. The bound stays true, now for the distribution with noisy labels, but
# the nearest prototype is a poor learner there: it memorizes the noise. The PAC-Bayes bound can
# leave a wrong label unfitted, and pays for it once.
# :::

# %% tags=["solution"]
noisy = np.where(rng.random(n) < 0.05, rng.integers(10, size=n), y)
wrong, more = (noisy != y).sum(), len(walk(x, noisy)) - k
print(f"{wrong} wrong labels cost {more} prototypes, or {more / wrong:.1f} each")
assert changed or more > 3 * wrong

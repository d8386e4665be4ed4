# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # Cover and cover complexity
#
# Can we tell how hard a data set is before we train anything? Jin et al. propose a way. Grow a ball
# around every training point, and watch how fast the balls swallow the distribution: first
# regardless of labels, and then class by class. After this chapter you can compute the three
# numbers that come out of this, say what each of them measures, and name what they are blind to.
#
# This is Section 2.2 of the paper. Its symbols are collected in the
# [notation](../book/notation.md#notation-jin).

# %% tags=["parameters"]
seed = 0  # decides the points of every example

# %% tags=["imports"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.stats import ortho_group

from booklib.data.toy import load_table
from booklib.experiments import published
from booklib.pages.display import (
    note_if_changed,
    panels,
    show,
    slider,
    table,
    use_style,
)
from booklib.pages.verdicts import check
from paperlib import cover_complexity
from paperlib.reporting.style import BLUE, GREY, ORANGE

use_style()
changed = note_if_changed(seed != 0)
rng = np.random.default_rng(seed)

# %% [markdown]
# (jin-setting)=
# ## The setting
#
# An input is a point of the cube $D = [0,1]^d$. For a grey image, $d$ is the number of pixels, and
# each coordinate is the brightness of one pixel. Distances are Euclidean, so no two points are
# further apart than the cube's diagonal, $\sqrt d$.
#
# Inputs are drawn from a distribution $\mu$: for a region $A$, the number $\mu(A)$ is the
# probability that a fresh input lands in $A$. Each input belongs to one of $K$ classes. (The paper
# lets an ambiguous input belong to several. That changes nothing here, and has [a chapter of its
# own](label_sets.py).) The training set is a list of $n \ge 1$ points,
# $\mathcal T = \{x_1, \dots, x_n\}$.
#
# For an example that we can see, let $\mu$ be uniform on the square, with its left and right halves
# as the two classes. We draw twelve training points, and many test points to stand for $\mu$.


# %%
def draw(n):
    """n points with their labels: 0 in the left half, and 1 in the right."""
    labels = np.arange(n) % 2
    return np.c_[(labels + rng.random(n)) / 2, rng.random(n)], labels


x_train, y_train = draw(12)
x_test, y_test = draw(4000)

# %% [markdown]
# ## How much do the balls cover?
#
# A training point tells us something about its surroundings, and little about places far away. So
# the first thing to ask of a training set is how much of the distribution lies near it.
#
# (jin-equation-2)=
# :::{admonition} Equation 2 (the cover curve)
# :class: statement
#
# Let $B(x, r)$ be the open ball of radius $r$ around $x$. The probability of the neighbourhood of
# $\mathcal T$ with radius $r$ is
#
# $$
# h(r) = \mu\Big(D \cap \bigcup_{x_i \in \mathcal T} B(x_i, r)\Big).
# $$
# :::
#
# In words, $h(r)$ is the chance that a fresh input is closer than $r$ to some training point. The
# paper writes $h^\mu_{\mathcal T}(r)$, to show what it depends on. It starts at $h(0) = 0$, never
# falls, and is 1 once $r$ exceeds the diagonal.
#
# A point lies in some ball exactly when it lies in the ball of its *nearest* training point. Write
# $R$ for the distance from a random input to its nearest training point. Then $h(r) = \Pr(R < r)$,
# and we can estimate it by counting test points.


# %%
def h(radii, train, test):
    nearest = cdist(test, train).min(axis=1)  # R, for each test point
    return np.searchsorted(np.sort(nearest), radii) / len(test)  # share with R < r


for r in (0.1, 0.2, 0.4):
    print(f"h({r}) = {h(r, x_train, x_test):.2f}")

# %% [markdown]
# (jin-figure-2)=
# ## Figure 2: the balls and their curves
#
# Drag the slider to grow the balls. Since $\mu$ is uniform, $h(r)$ is simply the shaded share of
# the square in panel A. Panel B records that share for every radius.

# %% tags=["hide-input"]
radii, PALE = np.linspace(0, np.sqrt(2), 2001), "#BBD9EC"
curve, stops = h(radii, x_train, x_test), [0.05, 0.1, 0.2, 0.3, 0.5]


def balls(axes, title, centres, r):
    for centre in centres:
        axes.add_patch(plt.Circle(centre, r, color=PALE, zorder=0))
    axes.plot(*x_train[y_train == 0].T, "o", color=BLUE)
    axes.plot(*x_train[y_train == 1].T, "s", color=ORANGE)
    axes.set(title=title, xlim=(0, 1), ylim=(0, 1), aspect=1, xticks=[], yticks=[])
    axes.spines[:].set_visible(True)


def all_points(r):
    (left, right), share = panels(2, (3.0, 2.8)), h(r, x_train, x_test)
    balls(left, "A: balls around all points", x_train, r)
    right.fill_between(radii, curve, color=PALE)
    right.plot(radii, curve, r, share, "ko")
    right.set(title="B: the cover curve", xlabel="radius r", ylabel="h(r)")
    return f"Balls of radius {r:.2f} cover {share:.0%} of the square."


slider(all_points, stops, "radius r", start=2)

# %% [markdown]
# > Blue circles are the training points of the left class, and orange squares of the right.
#
# A good training set makes this curve rise early, so the area under it is a natural score. But the
# curve ignores the labels, and a set whose classes are hopelessly mixed could have the very same
# one. To bring the labels in, put balls around the blue points only, and ask two questions. How
# much of the blue class do they cover? And how much of the orange class?

# %% tags=["hide-input"]
blue = x_train[y_train == 0]


def blue_points(r):
    titles = ["C: blue covers its own class", "D: blue covers the other class"]
    for side, axes in enumerate(panels(2, (3.0, 2.8))):
        balls(axes, titles[side], blue, r)
        axes.axvspan(side / 2, side / 2 + 0.5, fill=False, hatch="..", color="0.6")
    own, other = (h(r, blue, x_test[y_test == side]) for side in (0, 1))
    return f"At radius {r:.2f} they cover {own:.0%} of their class, {other:.0%} of the other."


slider(blue_points, stops, "radius r", start=2)

# %% [markdown]
# > The dotted half is the one being measured. The paper's panels E and F come in later chapters.
#
# The blue balls fill their own half well before they fill the other one. That lead is what makes
# the problem learnable from distances: a new point tends to be nearer to the examples of its own
# class.
#
# ## From curves to three numbers
#
# The paper sums up each curve by its mean height, and combines the results.
#
# (jin-definition-2-5)=
# :::{admonition} Definition 2.5 (coverability)
# :class: statement
#
# Let $\mathcal T$ be a data set from $D$, with the distribution $\mu$ and $K$ classes, and let
#
# $$
# \rho(\mathcal T, \mu) = \frac{1}{\sqrt d}\int_0^{\sqrt d} h^\mu_{\mathcal T}(r)\,dr.
# $$
#
# **(i)** The **total cover** is $\rho = \rho(\mathcal T, \mu)$. It lies between 0 and 1.
#
# **(ii)** Let $\mathcal T_i$ be the training points with the label $i$, and $\mu_i$ the
# distribution of an input given that it has the label $i$. Then $\rho(\mathcal T_i, \mu_i)$ is a
# **self cover**, and $\rho(\mathcal T_i, \mu_j)$ with $j \ne i$ is a **mutual cover**. The **cover
# difference** is
#
# $$
# \begin{aligned}
# &CD = \frac1K \sum_i \rho(\mathcal T_i, \mu_i) \\
# &\quad - \frac1{K(K-1)} \sum_{i \ne j} \rho(\mathcal T_i, \mu_j).
# \end{aligned}
# $$
#
# **(iii)** If $CD \ne 0$, the **cover complexity** is
#
# $$
# CC = \frac{1 - \rho}{CD}.
# $$
# :::
#
# The total cover is the shaded share of panel B. Another training point can only raise it, as does
# a distribution that huddles closer to the training points. The cover difference is the mean self
# cover less the mean mutual cover, so it measures the lead of panel C over panel D. For it to make
# sense, we need at least two classes, each with a positive probability and at least one training
# point.

# %% tags=["hide-input"]
own, other = (
    sum(h(radii, x_train[y_train == i], x_test[y_test == j]) for i, j in pairs) / 2
    for pairs in ([(0, 0), (1, 1)], [(0, 1), (1, 0)])
)
left, right = panels(2, (3.35, 2.8))
left.plot(radii, curve, "k", label="all points")
left.fill_between(radii, curve, 1, color=ORANGE, alpha=0.5, label="1 − ρ")
right.plot(radii, own, "k", label="own class")
right.plot(radii, other, "k--", label="other class")
right.fill_between(radii, other, own, color=PALE, label="CD")
for axes, title in [(left, "The numerator of CC"), (right, "The denominator")]:
    axes.set(title=title, xlabel="radius r", ylabel="share covered")
    axes.set(xlim=(0, np.sqrt(2)), ylim=(0, 1.01))
    axes.legend(loc="lower right")
show(
    "The area above the cover curve, and the area between the curves for own and other class"
)

# %% [markdown]
# > The orange share of the first panel is 1 − ρ, and the blue share of the second is CD. So CC is
# > the ratio of the two areas. The second panel's curves are means over the two classes.
#
# So CC is small when the training set leaves little uncovered and the classes keep well apart. The
# paper's thesis is that a small CC means an easy problem. Here is the definition in code, integral
# by integral.


# %%
def rho(train, test):
    diagonal = np.sqrt(train.shape[1])
    radii = np.linspace(0, diagonal, 20_001)
    return np.trapezoid(h(radii, train, test), radii) / diagonal


self_covers = [rho(x_train[y_train == i], x_test[y_test == i]) for i in (0, 1)]
mutual_covers = [rho(x_train[y_train == i], x_test[y_test != i]) for i in (0, 1)]
total = rho(x_train, x_test)
difference = np.mean(self_covers) - np.mean(mutual_covers)
print(f"self {np.mean(self_covers):.3f}, mutual {np.mean(mutual_covers):.3f}")
print(f"ρ = {total:.3f}, CD = {difference:.3f}")
print(f"CC = {(1 - total) / difference:.3f}")

# %% [markdown]
# (cover-closed-form)=
# ## No integral is needed
#
# The orange area, $\sqrt d\,(1 - \rho)$, has a simpler meaning, which the paper does not use. It is
# the mean of $R$, so
#
# $$
# \rho = 1 - \frac{\mathbb E[R]}{\sqrt d}.
# $$
#
# We call this the **closed form** of the total cover.
#
# :::{dropdown} Proof
# We have $1 - h(r) = \Pr(R \ge r)$, which is the mean of a quantity that is 1 when $r \le R$ and 0
# otherwise. Integrating that quantity over $r$ from 0 to $\sqrt d$ gives $R$ itself, since
# $R \le \sqrt d$. A mean and an integral of something non-negative may be swapped, so
#
# $$
# \int_0^{\sqrt d} \big(1 - h(r)\big)\,dr = \mathbb E[R].
# $$
#
# The left side is $\sqrt d\,(1 - \rho)$.
# :::
#
# The same holds for each self cover and mutual cover. Let $R_\text{own}$ be the mean distance from
# an input to the nearest training point of its own class, and $R_\text{other}$ the mean distance to
# the nearest one of a given other class, each averaged over the classes as in CD. Then
# $CD = (R_\text{other} - R_\text{own})/\sqrt d$, and the $\sqrt d$ cancels in the ratio:
#
# $$
# CC = \frac{\mathbb E[R]}{R_\text{other} - R_\text{own}}.
# $$
#
# **Cover complexity is the distance to the nearest example, measured in units of how much further
# away a wrong class is than the right one.** It needs just one table, of each test point's distance
# to each class. The library's `cover_complexity` works from that table, and must agree with our
# integrals.

# %%
cover = cover_complexity(x_train, y_train, x_test, y_test)
print(f"ρ = {cover.total_cover:.3f}, CD = {cover.cover_difference:.3f}")
print(f"CC = {cover.cover_complexity:.3f}")
assert abs(cover.cover_complexity - (1 - total) / difference) < 1e-3

# %% [markdown]
# The same table gives us a classifier for free. The **nearest-neighbour rule** answers with the
# label of the nearest training point. Its test error is a second, more direct measure of how hard a
# problem is, and we will often set it beside CC. Let us do so on three problems, in which two
# clouds of points move into each other.


# %%
def clouds(n, apart):
    labels = np.arange(n) % 2
    centres = np.c_[0.5 + apart * (labels - 0.5), np.full(n, 0.5)]
    return (centres + 0.08 * rng.standard_normal((n, 2))).clip(0, 1), labels


problems = [(*clouds(100, gap), *clouds(2000, gap)) for gap in (0.5, 0.2, 0.07)]
measured = [cover_complexity(*problem) for problem in problems]
for c in measured:
    print(
        f"ρ = {c.total_cover:.3f}, CD = {c.cover_difference:.3f}, "
        f"CC = {c.cover_complexity:.2f}, error {c.nearest_neighbor_error:.0%}"
    )

apart, _, mixed = measured
assert changed or abs(apart.total_cover - mixed.total_cover) < 0.01
assert changed or (np.diff([c.cover_complexity for c in measured]) > 0).all()
assert changed or mixed.nearest_neighbor_error > 0.4

# %% tags=["hide-input"]
for axes, (x, y, *_), c in zip(
    panels(3, (2.2, 1.9)), problems, measured, strict=True
):
    axes.plot(*x[y == 0].T, "o", color=BLUE, ms=2.5)
    axes.plot(*x[y == 1].T, "s", color=ORANGE, ms=2.5)
    axes.set(title=f"CC = {c.cover_complexity:.2f}", xlim=(0, 1), ylim=(0.15, 0.85))
    axes.set(aspect=1, xticks=[], yticks=[])
    axes.spines[:].set_visible(True)
show("Two clouds of points: apart, touching, and overlapping")

# %% [markdown]
# > The training sets of the three problems.
#
# The total cover hardly moves, since the points are about as dense in all three. It is the cover
# difference that notices the overlap. As it shrinks, CC climbs, and so does the nearest neighbour's
# error, until that rule is little better than a coin.
#
# ## Unequal classes
#
# The means in CD give every class the same say, which suits the usual image sets, whose classes are
# about equally common. For other data the paper offers a variant.
#
# (jin-remark-2-6)=
# :::{admonition} Remark 2.6 (unequal classes)
# :class: statement
#
# If some classes occur more often than others, the means in CD can be weighted by the probability
# of each class.
# :::
#
# The paper gives no formula, so this one is ours. Let $\pi_i$ be the probability of class $i$. We
# weight its self cover by $\pi_i$, and the mutual cover of the classes $i$ and $j$ in proportion to
# $\pi_i \pi_j$. With equal classes that is the old definition. To see when it matters, take three
# classes on the line: two common ones side by side, and a rare one far away.


# %%
def three_classes(n):
    labels = np.repeat([0, 1, 2], [49 * n // 100, 49 * n // 100, 2 * n // 100])
    return np.array([0, 0.1, 0.9])[labels] + 0.1 * rng.random(len(labels)), labels


unequal = (*three_classes(100), *three_classes(5000))
plain = cover_complexity(*unequal)
weighted = cover_complexity(*unequal, weighted=True)
print(f"CD = {plain.cover_difference:.2f} with equal weights")
print(f"CD = {weighted.cover_difference:.2f} with the classes' probabilities")
assert changed or weighted.cover_difference < plain.cover_difference / 2

# %% [markdown]
# With equal weights, four of the six mutual covers involve the distant class, so the classes look
# far apart. The weighted CD is much smaller, because it attends to the two neighbours that make up
# 98% of the inputs. Unless we say otherwise, we use equal weights, as the paper does.
#
# ## The area bounds the curve
#
# The paper's theorems will need $h(r)$ at one particular radius, the distance over which a network
# can be trusted. The total cover is only an average over all radii. The next result gets from the
# average back to a single radius.
#
# (jin-proposition-2-7)=
# :::{admonition} Proposition 2.7
# :class: statement
#
# Let $\mathcal T$ be a data set, with the cover curve $h$ and the total cover $\rho$. For
# $0 < r \le \sqrt d$,
#
# $$
# h(r) \ge 1 - \frac{\sqrt d}{r}\,(1 - \rho).
# $$
# :::
#
# If the area above the curve is small, the curve cannot stay low for long. The first panel below
# holds the whole proof: a rectangle fits inside that area.

# %% tags=["hide-input"]
left, right = panels(2, (3.35, 2.8))
corner = h(0.15, x_train, x_test)
left.plot(radii, curve, "k")
left.fill_between(radii, curve, 1, color=ORANGE, alpha=0.5, label="above the curve")
left.fill_between(
    [0, 0.15], corner, 1, fc="none", ec="k", hatch="//", label="r × (1 − h(r))"
)
left.set(title="The proof", xlim=(0, 0.8))
right.plot(radii, curve, "k", label="h(r)")
lower_bound = 1 - np.sqrt(2) / radii[1:] * (1 - cover.total_cover)
right.plot(radii[1:], lower_bound, "--", label="the bound")
mean_distance = np.sqrt(2) * (1 - cover.total_cover)
right.axvline(mean_distance, color=GREY, ls=":", label="mean of R")
right.set(title="The result", xlim=(0, np.sqrt(2)))
for axes in (left, right):
    axes.set(xlabel="radius r", ylabel="share covered", ylim=(0, 1.01))
    axes.legend(loc="lower right")
show(
    "A rectangle inside the area above the cover curve, and the bound that lies under the curve"
)

# %% [markdown]
# > Proposition 2.7 on the square. The bound is negative, and so says nothing, until the radius
# > passes the mean distance to the training set.
#
# :::{dropdown} Proof
# Since $h$ never falls, it is at most $h(r)$ everywhere to the left of $r$. So the region above the
# curve contains a rectangle of width $r$ and height $1 - h(r)$. The whole region has the area
# $\sqrt d\,(1 - \rho)$, which gives
#
# $$
# r\,\big(1 - h(r)\big) \le \sqrt d\,(1 - \rho).
# $$
#
# Divide by $r$ and rearrange. This is the argument of the paper's Appendix D.
# :::
#
# In terms of $R$, the proposition reads $\Pr(R \ge r) \le \mathbb E[R]/r$. That holds for any
# quantity that is never negative, and we will meet it again as
# [Markov's inequality](tools.py#tool-markov). On the square the bound is loose. But it cannot be
# improved in general, since the rectangle fills the whole area when $R$ is always either 0 or
# exactly $r$.
#
# We test it on the square and on such an extreme case. A test that cannot fail shows nothing, so
# here and throughout the book, `check` also runs the test on a version that we have made false. It
# stops the notebook unless the true statement passes and the false one fails.


# %%
def slack(train, test, factor=1.0):
    """The least amount by which h exceeds the bound, over many radii."""
    diagonal = np.sqrt(train.shape[1])
    radii = np.arange(1, 1001) / 1000 * diagonal
    uncovered = cdist(test, train).min(axis=1).mean() / diagonal  # 1 - rho
    bound = 1 - factor * diagonal / radii * uncovered
    return (h(radii, train, test) - bound).min()


extreme = np.array([[0.0]]), np.array([[0.0], [0.0], [0.0], [0.25]])
cases = [(x_train, x_test), extreme]
for name, case in zip(["square", "extreme case"], cases, strict=True):
    print(f"{name}: least h − bound = {slack(*case):z.3f}")
check(
    "Proposition 2.7",
    all(slack(*case) >= 0 for case in cases),
    altered={"with 1 − ρ cut by 1%": all(slack(*c, 0.99) >= 0 for c in cases)},
)

# %% [markdown]
# ## What leaves CC unchanged
#
# A problem does not get harder if we measure it in centimetres instead of metres, so a measure of
# difficulty should not change either. The total cover fails that test: shrink the data into one
# corner of the cube, and $\rho$ comes as close to 1 as you like. The ratio passes it.
#
# (jin-proposition-2-9)=
# :::{admonition} Proposition 2.9 (scale independence)
# :class: statement
#
# Let $CD \ne 0$. If all data points are multiplied by the same positive factor below 1, then CC is
# unchanged. As in the paper's Appendix F, "all" means the training set and the distribution alike.
# :::
#
# :::{dropdown} Proof
# The factor is below 1, so the points stay in the cube and the closed form applies. Every distance
# is multiplied by the factor, and each point keeps its nearest neighbours. Hence $\mathbb E[R]$,
# $R_\text{own}$ and $R_\text{other}$ are all multiplied by it, and it cancels in CC.
# :::
#
# The paper notes that shifting the data does not matter either, and the same goes for rotating it,
# since neither changes any distance. We try these and some other changes on real data:
# scikit-learn's wines, which fall into three classes and have 13 chemical measurements each, every
# one scaled to $[0, 1]$. With `scale="none"`, the library takes the points as they are.

# %%
x, y, x_new, y_new = load_table("wine", seed)
rotation = ortho_group.rvs(13, random_state=seed)
one_large = np.array([1, *[0.1] * 12])
changes = {
    "nothing": (x, x_new),
    "shrink tenfold": (x / 10, x_new / 10),
    "shrink, rotate, shift": [z / 10 @ rotation + 0.5 for z in (x, x_new)],
    "shrink all columns but one": (x * one_large, x_new * one_large),
    "shrink the training set alone": (x / 10, x_new),
}
after = {
    name: cover_complexity(train, y, test, y_new, scale="none")
    for name, (train, test) in changes.items()
}
same = {
    name: np.isclose(c.cover_complexity, after["nothing"].cover_complexity)
    for name, c in after.items()
}
check(
    "Proposition 2.9",
    same["shrink tenfold"] and same["shrink, rotate, shift"],
    altered={
        "if one column keeps its scale": same["shrink all columns but one"],
        "if only the training set shrinks": same["shrink the training set alone"],
    },
)

# %% tags=["hide-input"]
table(
    pd.DataFrame(
        [
            [name, c.total_cover, c.cover_difference, c.cover_complexity]
            for name, c in after.items()
        ],
        columns=["Change", "ρ", "CD", "CC"],
    ),
    formats=["", ".3f", "z.4f", ".3f"],
)

# %% [markdown]
# > The cover of the wines after each change.
#
# In the second and third rows, $1 - \rho$ and CD both fall tenfold, and CC stays where it was. The
# last two rows lie outside the proposition. The fourth matters in practice: CC depends on the units
# of the columns *relative to each other*. Pixels share one unit, but for a table of measurements
# you must choose the units, and that choice is part of the result.
#
# (small-cc)=
# ## A small CC does not guarantee an easy problem
#
# The paper offers CC as a measure of difficulty on the strength of experiments. Its
# [main theorem](bounds.py#cd-cancels) bounds the error by CC times a factor that itself depends on
# the data. It does not claim that a small CC alone forces a small error. That would be false,
# because CC is a ratio of means, and a few distant points can dominate a mean.
#
# Place a million sites between 0.4 and 0.6 on the line, and give each a label by the toss of a
# coin, once and for all. Let 99% of the inputs be such sites. The other 1% sit at the two ends of
# the line, class 0 at 0 and class 1 at 1.

# %%
sites, coins = np.linspace(0.4, 0.6, 10**6), rng.integers(2, size=10**6)


def lopsided(n):
    chosen, at_an_end = rng.integers(10**6, size=n), rng.random(n) < 0.01
    return np.where(at_an_end, coins[chosen], sites[chosen]), coins[chosen]


hard = cover_complexity(*lopsided(5000), *lopsided(5000))
least_printed = published.table1().cover_complexity.min()
print(f"CC = {hard.cover_complexity:.3f}, error {hard.nearest_neighbor_error:.0%}")
print(f"the least CC of any image set in the paper is {least_printed:.3f}")
assert changed or hard.cover_complexity < least_printed / 10
assert changed or abs(hard.nearest_neighbor_error - 0.5) < 0.05

# %% [markdown]
# The middle is so crowded that the numerator is tiny, while the few points at the ends, each far
# from the other class, keep up the denominator. So CC is far below that of the easiest image set in
# the paper. Yet the nearest neighbour is wrong about half the time. No learner can expect to do
# much better, since nearly every test point is a site whose coin it has never seen.
#
# The example is contrived. It shows only that whether CC predicts error is a question about real
# data, which [experiments](law.py) must answer.
#
# ## What we learned
#
# The total cover says how near new inputs lie to the training set, and the cover difference says
# how much nearer they lie to their own class than to another. Cover complexity is a mean distance,
# divided by the difference of two others. It ignores the overall scale of the data, but depends on
# the units of single columns and, as Exercise 2 shows, on the size of the training set. Next we
# measure it on [real images](table1.py).

# %% [markdown]
# :::{dropdown} Statements of Jin et al. in this chapter
# - [Equation 2](#jin-equation-2): **explained**. h(r) is the probability of lying within r of the
#   training set. *Ours:* Computed from each test point's distance to its nearest training point.
# - [Figure 2](#jin-figure-2): **explained**. The main definitions in pictures. *Ours:* Panels A to
#   D are redrawn here from computed values, and E and F with their definitions.
# - [Definition 2.5](#jin-definition-2-5): **explained**. Total cover, cover difference and cover
#   complexity. *Ours:* Computed by the integrals, and by a closed form that agrees with them.
# - [Remark 2.6](#jin-remark-2-6): **explained**. Unequal classes can be weighted by their
#   probabilities. *Ours:* Computed both ways, with a formula of our own for the weights.
# - [Proposition 2.7](#jin-proposition-2-7): **proved**. The total cover bounds h(r) from below.
#   *Ours:* Proved, and checked in a case of equality.
# - [Proposition 2.9](#jin-proposition-2-9): **proved**. Scaling all the data by one factor leaves
#   CC unchanged. *Ours:* Proved, and checked on real data.
# :::
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# Inputs are uniform on $[0, 1]$, and the classes are the two halves. Each class has one training
# point, at 0 and at 1. Find $\rho$, CD and CC by hand.
# :::
#
# :::{dropdown} Solution
# An input in the left half is on average $1/4$ from its own training point, which is also its
# nearest, and $3/4$ from the other one. The right half is its mirror image. With $d = 1$ we get
# $\rho = 1 - 1/4 = 3/4$ and $CD = 3/4 - 1/4 = 1/2$, so $CC = (1/4)/(1/2) = 1/2$.
# :::

# %% tags=["solution"]
line = (np.arange(1000) + 0.5) / 1000
halves = cover_complexity([0.0, 1.0], [False, True], line, line > 0.5)
print(f"ρ = {halves.total_cover:.3f}, CC = {halves.cover_complexity:.3f}")

# %% [markdown]
# :::{admonition} Exercise 2
# :class: exercise
#
# Keep the same two classes, but spread $n$ training points evenly, at the centres of $n$ equal
# stretches, with $n$ even. How does CC behave as $n$ grows? Is CC a property of the problem, or of
# the training set?
# :::
#
# :::{dropdown} Solution
# An input lies on average a quarter of a stretch from its centre, so
# $\mathbb E[R] = R_\text{own} = 1/(4n)$. To reach the other class it must travel to the middle,
# which is $1/4$ on average, and half a stretch beyond, so $R_\text{other} = 1/4 + 1/(2n)$. Hence
#
# $$
# CC = \frac{1/(4n)}{1/4 + 1/(4n)} = \frac1{n+1}.
# $$
#
# CC describes the problem *together with* its training set. That is as it should be, since more
# data does make learning easier, but it means that a CC should always be quoted with its $n$.
# :::

# %% tags=["solution"]
for n in (4, 10, 50):
    centres = (np.arange(n) + 0.5) / n
    even = cover_complexity(centres, centres > 0.5, line, line > 0.5)
    print(f"n = {n}: CC = {even.cover_complexity:.4f}, formula {1 / (n + 1):.4f}")

# %% [markdown]
# :::{admonition} Exercise 3
# :class: exercise
#
# Pad the wines with 100 columns of zeros. What happens to $\rho$, and what to CC?
# :::
#
# :::{dropdown} Solution
# No distance changes, so CC stays the same. But the diagonal grows from $\sqrt{13}$ to
# $\sqrt{113}$, and $1 - \rho = \mathbb E[R]/\sqrt d$ shrinks by that ratio. The total cover
# improves although we have learned nothing. A value of $\rho$ near 1 is therefore no comfort in
# many dimensions, where what counts is $\sqrt d\,(1 - \rho)$, as in Proposition 2.7.
# :::

# %% tags=["solution"]
for zeros in (0, 100):
    train, test = (np.pad(part, [(0, 0), (0, zeros)]) for part in (x, x_new))
    c = cover_complexity(train, y, test, y_new)
    print(f"{zeros} zeros: ρ = {c.total_cover:.3f}, CC = {c.cover_complexity:.3f}")

# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # Label sets and the separation gap
#
# When may we carry a label from a training point over to its neighbours? The chapters on
# [cover](cover.py) measured how near new points lie to the training set, and took for granted
# that near points have the same label. But somewhere on the way from a 4 to a 9 the label has to
# change, and at that place two points can be as near as we like and still differ. To prove
# anything, Jin et al. need a model of the truth that has no such place.
#
# After this chapter you can describe the truth by *sets* of labels, say what it means for those
# sets to vary continuously, and tell apart two distances that the coming theorems rest on: the
# separation gap $\delta_0$, which belongs to the problem, and the gap $\delta_{\mathcal T}$ that a
# training set shows. (In this part $\delta$ is a distance, and no longer a risk.) As before, the
# points lie in the cube $D = [0, 1]^d$ and there are $K$ classes; see the
# [notation](../book/notation.md#notation-jin).

# %% tags=["parameters"]
gap = 0.1  # the width of the buffer on the line, from 0.02 to 0.8

# %% tags=["imports"]
from itertools import combinations, product

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits

from booklib.data.toy import SEPARATION, ring_problem
from booklib.pages.display import note_if_changed, panels, show, use_style
from booklib.pages.verdicts import check
from paperlib import separation_gap
from paperlib.reporting.style import BLUE, COLOURS, GREY, ORANGE

use_style()
changed = note_if_changed(gap != 0.1)

# %% [markdown]
# ## Sets of labels
#
# Here is the way from a 4 to a 9. Each picture is a blend of the two at the ends, so each is a
# point of the cube, and together they lie on a straight line.

# %% tags=["hide-input"]
digits = load_digits()
four, nine = (digits.images[digits.target == k].mean(axis=0) for k in (4, 9))
_, row = plt.subplots(1, 5, figsize=(4.7, 1.4))
names = ["{4}", "{4}", "{4, 9}", "{9}", "{9}"]
for axes, share, name in zip(row, np.linspace(0, 1, 5), names, strict=True):
    axes.imshow((1 - share) * four + share * nine, cmap="Greys")
    axes.set_title(name)
    axes.axis("off")
show("Five small pictures that blend a 4 into a 9; the middle one has both labels")

# %% [markdown]
# > From the mean 4 of scikit-learn's digits to the mean 9. The label sets above the pictures are
# > only an illustration.
#
# Nobody would blame a network for calling the middle picture a 4, or for calling it a 9. The
# paper makes that official: every point has a *set* of correct labels, never empty, and an answer
# is right if it lies in that set. The stretch where two labels are correct is called a
# **buffer**.
#
# We want these sets to change "continuously" from point to point. For numbers we know what that
# means, because we know which numbers are near each other. For sets of labels we have to say it.
# A **topology** does so by naming certain *families*, or collections of label sets, as *open*.
# Think of an open family as a property that survives a small disturbance, as "less than 1" does for
# a number and "at most 1" does not. The rules are that the empty family and the whole space are
# open, and so are all unions and all finite intersections of open families.
#
# (jin-definition-2-1)=
# :::{admonition} Definition 2.1 (topology)
# :class: statement
#
# Let $T$ be the family of all non-empty subsets of $\{1, \dots, K\}$. For a label set $S \in T$,
# let
#
# $$
# U_S = \{V \in T : V \supseteq S\}.
# $$
#
# The open families are the unions of any of the $U_S$, the empty union included.
# :::
#
# So $U_S$ is the property "all the labels of $S$ are correct, and perhaps more". The definition
# says that a small disturbance may *add* a correct label, but may never take one away. (This plain
# $T$ has nothing to do with the training set $\mathcal T$.)
#
# (jin-example-a-1)=
# :::{admonition} Example A.1
# :class: statement
#
# For $K = 3$ there are seven label sets. The family $U_{\{1\}}$ holds $\{1\}$, $\{1,2\}$,
# $\{1,3\}$ and $\{1,2,3\}$. The family $U_{\{2,3\}}$ holds $\{2,3\}$ and $\{1,2,3\}$. Both are
# open, and so is their union.
# :::
#
# These spaces are small enough to write out. `upward` is $U_S$, and `open_families` forms every
# union. The assertion tests the rule about unions and intersections.


# %%
def subsets(items):
    sizes = range(len(items) + 1)
    return [frozenset(c) for size in sizes for c in combinations(items, size)]


def upward(s, classes):
    return frozenset(v for v in subsets(range(1, classes + 1)) if v >= s)


def open_families(classes):
    basic = [upward(s, classes) for s in subsets(range(1, classes + 1)) if s]
    return {frozenset().union(*chosen) for chosen in subsets(basic)}


for classes in (2, 3):
    opens = open_families(classes)
    assert all({a | b, a & b} <= opens for a, b in product(opens, opens))
    print(f"K = {classes}: {len(opens)} open families")

# %% tags=["hide-input"]
levels = [["1", "2", "3"], ["12", "13", "23"], ["123"]]
places = {
    frozenset(map(int, name)): (i - (len(level) - 1) / 2, height)
    for height, level in enumerate(levels)
    for i, name in enumerate(level)
}
families = {r"$U_{\{1\}}$": upward({1}, 3), r"$U_{\{2,3\}}$": upward({2, 3}, 3)}
for axes, (title, family) in zip(
    panels(2, (3.35, 2.3)), families.items(), strict=True
):
    for (v, here), (w, there) in product(places.items(), repeat=2):
        if v < w and len(w) == len(v) + 1:
            axes.plot(*zip(here, there, strict=True), color=GREY, lw=1)
    for v, here in places.items():
        box = {"boxstyle": "round", "fc": "#BBD9EC" if v in family else "white"}
        words = "{" + ",".join(map(str, sorted(v))) + "}"
        axes.text(*here, words, ha="center", va="center", bbox=box)
    axes.set(title=title, xlim=(-1.4, 1.4), ylim=(-0.3, 2.3))
    axes.axis("off")
show("The seven label sets in three rows, with an upward-closed family shaded")

# %% [markdown]
# > The two open families of Example A.1, in blue. Going up a line adds one label.
#
# The picture gives a quick test: a family is open exactly when going up a line never leads out of
# it. Unions and intersections keep that property, so this is a topology for every $K$.
#
# ## A truth without jumps
#
# Now we can say what kind of truth the paper studies. A map is *continuous* if, for every open
# family, the points that it sends into that family form an open set: each of them has a small ball
# around it, within which all points of the cube are sent there too.
#
# (jin-definition-2-2)=
# :::{admonition} Definition 2.2 (ideal label function)
# :class: statement
#
# An ideal label function is a map $\text{tag}: D \to T$ that is continuous, for the Euclidean
# distance on $D$ and the topology of Definition 2.1 on $T$.
# :::
#
# Read $\text{tag}(x)$ as "the labels that are correct at $x$". The topology has now done its work,
# because continuity comes down to a plain rule, and that rule is all we shall use.
#
# (jin-equation-1)=
# :::{admonition} Equation 1
# :class: statement
#
# The map $\text{tag}$ is continuous if and only if, for every $x \in D$ and every label
# $k \in \text{tag}(x)$, there is a $\delta > 0$ with
#
# $$
# \|y - x\| < \delta \implies k \in \text{tag}(y).
# $$
# :::
#
# In words, a label that is correct at a point is also correct close by. Where a label's region ends
# inside the cube, the edge does not belong to it.
#
# :::{dropdown} Proof
# Let $D_k$ be the region where label $k$ is correct. Equation 1 says that every $D_k$ is open.
#
# If tag is continuous, then $D_k$ is open, because it is the set of points that tag sends into
# the open family $U_{\{k\}}$.
#
# Conversely, let every $D_k$ be open. The points sent into $U_S$ are those that lie in $D_k$ for
# all $k \in S$. That is a finite intersection of open sets, so it is open. Every open family is a
# union of some $U_S$, and the points sent into it form a union of open sets.
# :::
#
# (one-d-problem)=
# ### The 1-D problem
#
# The paper's simplest example lives on the line $[0, 1]$. Only label 1 is correct up to 0.45, only
# label 2 from 0.55 on, and both in the buffer strictly between. We shall return to it often. Here
# we set it beside two other truths: one whose buffer includes its ends, and one with no buffer at
# all. Each function tells, for each label, whether it is correct at $x$.

# %%
low, high = round(0.5 - gap / 2, 6), round(0.5 + gap / 2, 6)
truths = {
    "open buffer": lambda x: np.c_[x < high, x > low],
    "closed buffer": lambda x: np.c_[x <= high, x >= low],
    "sharp step": lambda x: np.c_[x < 0.5, x >= 0.5],
}


def is_continuous(tag):  # Equation 1, at the only places where anything changes
    x = np.array([low, 0.5, high])
    return all((tag(x) <= tag(x + step)).all() for step in (-1e-12, 1e-12))


for name, tag in truths.items():
    print(f"{name:14} continuous: {is_continuous(tag)}")
    assert is_continuous(tag) == (name == "open buffer")

# %% tags=["hide-input"]
_, axes = plt.subplots(figsize=(4.7, 2.6))
for place, (name, tag) in enumerate(truths.items()):
    edges = (0.5, 0.5) if name == "sharp step" else (high, low)
    for k, (edge, colour) in enumerate(zip(edges, (BLUE, ORANGE), strict=True)):
        height = -place + 0.13 - 0.26 * k
        words = f"label {k + 1}" if place == 0 else ""
        axes.plot([k, edge], [height] * 2, color=colour, lw=3, label=words)
        face = colour if tag(np.array([edge]))[0, k] else "white"
        axes.plot(edge, height, "o", ms=8, color=colour, mfc=face)
axes.set(yticks=[0, -1, -2], yticklabels=list(truths), xlabel="x", ylim=(-2.4, 0.9))
axes.legend(loc="upper center", ncols=2, borderaxespad=0)
show("Three pairs of bars that show where each label is correct")

# %% [markdown]
# > Where each label is correct. A filled end belongs to its bar, and a hollow end does not.
#
# Every filled end breaks Equation 1: the label is correct there, and wrong just beside it. Only
# the open buffer has none.
#
# Could we mend the sharp step, and keep one label for each point? No. The regions of the labels
# would be open, would not overlap, and would fill the cube. The cube is in one piece, and cannot be
# split in that way unless a single region is all of it. So as soon as two different labels occur, a
# continuous truth *must* have points with several labels. This is why the paper needs label sets.
#
# ## The separation gap
#
# Equation 1 gives each point a ball of its own, and those balls may be tiny in some places. For a
# theorem about all points at once we need one radius that serves everywhere. There is one, if we
# ask only that near points share *some* label.
#
# (jin-proposition-2-3)=
# :::{admonition} Proposition 2.3 (separation gap)
# :class: statement
#
# Let tag be an ideal label function on $D$. There is a $\delta > 0$ such that for all
# $x, y \in D$,
#
# $$
# \begin{aligned}
# &\|x - y\| < \delta \\
# &\implies \text{tag}(x) \cap \text{tag}(y) \ne \emptyset.
# \end{aligned}
# $$
#
# The supremum of all such $\delta$ is the **separation gap** $\delta_0$.
# :::
#
# :::{dropdown} Proof
# Suppose that no $\delta$ serves. Then for each $j = 1, 2, \dots$ there are points $x_j$ and $y_j$,
# less than $1/j$ apart, that share no label. The cube is closed and bounded, so some subsequence of
# the $x_j$ converges to a point $x^*$ of it, and their partners $y_j$ converge to the same point.
#
# Take a label $k$ that is correct at $x^*$. By Equation 1 it is correct on a ball around $x^*$.
# Far enough along the subsequence, both $x_j$ and $y_j$ lie in that ball. So they share $k$, which
# is a contradiction.
# :::
#
# Read *supremum* as "the largest", and *infimum*, below, as "the least". So $\delta_0$ is the
# distance between the closest two points that have no label in common. (If there are no such
# points, it is infinite.) Here is how it will be used. Suppose that a training point has *only* the
# label $k$. Any point closer to it than $\delta_0$ shares a label with it, and that label can only
# be $k$. This is the licence to carry a label to the neighbours.
#
# For the simplest buffers, $\delta_0$ is just what the eye takes for the gap between the classes.
#
# (jin-proposition-2-4)=
# :::{admonition} Proposition 2.4 (geometric meaning)
# :class: statement
#
# Suppose that every point has either a single label or all $K$ labels. Then $\delta_0$ is the
# infimum of $\|x - y\|$ over single-label points $x$ and $y$ whose labels differ.
# :::
#
# :::{dropdown} Proof
# A $\delta$ serves in Proposition 2.3 exactly when no pair without a common label is closer than
# $\delta$. So $\delta_0$ is the infimum of the distances of such pairs. A point with all labels
# shares one with every other point, and is in no such pair. What remains are the pairs of
# single-label points whose labels differ.
# :::
#
# We test both propositions on a grid, by trying all pairs. `closest_strangers` finds the closest
# two points that share no label. If Proposition 2.3 is right, that distance does not shrink to
# nothing when we make the grid ten times finer.


# %%
def closest_strangers(x, tags):
    share_a_label = tags @ tags.T
    return np.abs(x[:, None] - x)[~share_a_label].min()


grids = [np.arange(steps + 1) / steps for steps in (200, 2000)]
found = {
    name: [closest_strangers(x, truths[name](x)) for x in grids]
    for name in ("open buffer", "sharp step")
}
for name, (coarse, fine) in found.items():
    print(f"{name:12} {coarse:.4f}, then {fine:.4f}")
assert changed or np.allclose(found["open buffer"], gap)

stays = {name: fine > coarse / 2 for name, (coarse, fine) in found.items()}
check(
    "Proposition 2.3",
    stays["open buffer"],
    altered={"for a truth that is not continuous": stays["sharp step"]},
)

# %% [markdown]
# With the buffer, both grids find its width. With the sharp step, each finds its own spacing, and
# no positive $\delta$ would survive every grid.
#
# For Proposition 2.4 we repeat the search among the single-label points alone. To see that its
# hypothesis matters, we also try a truth with three labels, in which some points have two of them:
# from left to right it reads $\{1\}$, $\{1, 2\}$, $\{1, 2, 3\}$, $\{1, 3\}$ and $\{3\}$.

# %%
x = grids[-1]
examples = {
    "two labels": truths["open buffer"](x),
    "three labels": np.c_[x < high, (low / 2 < x) & (x < 0.5), x > low],
}
agree = {}
for name, tags in examples.items():
    single = tags.sum(axis=1) == 1
    delta_0 = closest_strangers(x, tags)
    between_singles = closest_strangers(x[single], tags[single])
    agree[name] = np.isclose(delta_0, between_singles)
    print(f"{name}: δ₀ = {delta_0:.3f}")
    print(f"  between single labels {between_singles:.3f}")

check(
    "Proposition 2.4",
    agree["two labels"],
    altered={"if a point may have two labels of three": agree["three labels"]},
)

# %% [markdown]
# In the second example the closest strangers are a point with $\{1, 2\}$ and one with $\{3\}$,
# and a search among single labels overlooks them.
#
# (gap-from-above)=
# ## Figure 2E: what a sample sees of the gap
#
# We never see tag itself, only a training set $\mathcal T$. The paper's theorems assume that it
# is a **single-label training set**: each of its points has exactly one correct label, so none
# lies in a buffer. The least distance between two training points with different labels is then
# the **empirical separation gap** $\delta_{\mathcal T}$. Those two points share no label, so
#
# $$
# \delta_{\mathcal T} \ge \delta_0.
# $$
#
# The paper's **2-D problem** shows the difference. One label is correct alone within 0.35 of the
# square's centre, the other beyond 0.45, and both on the ring between, so $\delta_0 = 0.1$. The
# training set is a square grid, less the points that fall on the ring. Here is
# $\delta_{\mathcal T}$ for three such grids, and in brackets how far it is above $\delta_0$.

# %%
problems = {side: ring_problem(side, test_side=300) for side in (8, 20, 80)}
gaps = {side: separation_gap(p.x_train, p.y_train) for side, p in problems.items()}
excess = {side: gaps[side].distance / SEPARATION - 1 for side in gaps}
for side, closest in gaps.items():
    print(f"{side:2} x {side:2}: {closest.distance:.4f} ({excess[side]:+.1%})")
assert min(excess.values()) >= 0
assert changed or (0.9 < excess[8] < 1.1 and excess[80] < 0.02)

# %% tags=["hide-input"]
for axes, side in zip(panels(2, (3.35, 3.3)), (8, 20), strict=True):
    problem = problems[side]
    ring = ~problem.single.reshape(300, 300)
    axes.imshow(ring, extent=(0, 1, 0, 1), cmap="Greys", vmax=5)
    for label, marker in enumerate("os"):
        points = problem.x_train[problem.y_train == label]
        axes.plot(*points.T, marker, color=COLOURS[label], ms=3, clip_on=False)
    axes.plot(*problem.x_train[list(gaps[side].pair)].T, "k-", lw=3, clip_on=False)
    title = f"{len(problem.x_train)} training points"
    axes.set(title=title, xlabel="$x_1$", ylabel="$x_2$")
show("A grid of points around a grey ring, with the closest pair joined")

# %% [markdown]
# > The grey ring is the buffer, and its width is δ₀. The black bar joins the closest two points
# > with different labels, and its length is $\delta_{\mathcal T}$.
#
# The coarsest grid shows about twice the true gap, and the finest, which is not drawn, is only just
# above it. More data can bring $\delta_{\mathcal T}$ down towards $\delta_0$, but nothing in a
# sample tells us that it has arrived: a closer pair may always lie among the points that we have
# not drawn.
#
# To carry labels safely we must know that $\delta_0$ is *at least* some value, but data says only
# that it is *at most* $\delta_{\mathcal T}$. On real data the gap is therefore an assumption, and
# so is the claim that no training point is ambiguous. The library never puts $\delta_{\mathcal T}$
# in the place of $\delta_0$ on its own; you state the gap that you are willing to assume.
#
# ## What we learned
#
# If points may have several correct labels, the truth can be continuous, and then there is a
# distance $\delta_0$ within which a single label carries over. That tells us how far the *truth*
# stays the same. The chapter on [smoothness](smoothness.py) asks how far the *network* does.
#
# :::{dropdown} Statements of Jin et al. in this chapter
# - [Definition 2.1](#jin-definition-2-1): **explained**. A family of label sets is open if adding a
#   label never leads out of it. *Ours:* Drawn, with all open sets computed for two and three
#   classes.
# - [Example A.1](#jin-example-a-1): **explained**. Open families for three labels. *Ours:* Computed
#   and drawn.
# - [Definition 2.2](#jin-definition-2-2): **explained**. The truth is a continuous map from points
#   to label sets. *Ours:* An open buffer is continuous; a closed buffer and a sharp step are not.
# - [Equation 1](#jin-equation-1): **proved**. Continuity means that a correct label is also correct
#   close by. *Ours:* Proved.
# - [Proposition 2.3](#jin-proposition-2-3): **proved**. Points closer than some positive gap share
#   a correct label. *Ours:* Proved and checked; data bounds the gap only from above.
# - [Proposition 2.4](#jin-proposition-2-4): **proved**. If each point has one label or all, the gap
#   is the distance between classes. *Ours:* Proved and checked, with a counterexample for other
#   label sets.
# :::
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# For $K = 2$, is the family that holds only $\{1\}$ open? What about the family that holds only
# $\{1, 2\}$? What do the answers say about the edge of a buffer?
# :::
#
# :::{dropdown} Solution
# Adding the label 2 leads from $\{1\}$ out of the first family, so it is not open. The second is
# $U_{\{1,2\}}$, which is open. So under a continuous truth the buffer is an open set, while the
# points with only the label 1 need not be. Such a point may have buffer points as near as you like,
# and that is what happens at the edge: the edge itself has a single label.
# :::
#
# :::{admonition} Exercise 2
# :class: exercise
#
# In the 2-D problem on the 20 × 20 grid, record one corner point with the wrong label. What is the
# empirical gap now? Does that contradict $\delta_{\mathcal T} \ge \delta_0$?
# :::
#
# :::{dropdown} Solution
# The corner now differs from its neighbours on the grid, so the empirical gap falls to the grid's
# spacing, $1/19$, which is about half of $\delta_0$. There is no contradiction. The inequality
# assumes that each recorded label is the point's one correct label, and the paper's model has no
# room for a mistake. But it shows how fragile $\delta_{\mathcal T}$ is: it is a minimum over
# pairs, and one bad row can decide it.
# :::

# %% tags=["solution"]
problem = problems[20]
labels = problem.y_train.copy()
labels[0] = 1 - labels[0]
print(f"empirical gap {separation_gap(problem.x_train, labels).distance:.4f}")

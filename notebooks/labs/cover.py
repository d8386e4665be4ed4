# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # Lab 1: The cover of the digits
#
# How hard are handwritten digits, before any network has seen them? In this lab you build the cover
# complexity of Jin et al. from bare distances, and make a row of their Table 1 for scikit-learn's
# small digits. Then you spoil the data in three ways, and see whether the measure notices.
#
# Read [Cover and cover complexity](../cover.py) and
# [Table 1: the cover of real images](../table1.py) first. The symbols are in the
# [notation](../../book/notation.md#notation-jin).
#
# | Part | Minutes |
# |---|---|
# | Tasks 1 to 3: the total cover | 35 |
# | Tasks 4 to 6: the cover complexity | 40 |
# | Task 7: a classifier to compare with | 15 |
# | The experiment and its questions | 30 |
#
# In the student's copy, replace each `raise NotImplementedError` by your code, run the cell, and
# then run the check below it. A check tries your function on small cases, and says what is wrong.
# Later tasks use the earlier ones, so keep to the order.

# %% tags=["parameters"]
seed = 0  # splits the digits, and spoils them in the experiment

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy.spatial.distance import cdist

from booklib.data.toy import load_table
from booklib.labs import cover as check
from booklib.pages.display import note_if_changed, show, use_style

use_style()
changed = note_if_changed(seed != 0)
rng = np.random.default_rng(seed)

# %% [markdown]
# Each image is a row of 64 pixels between 0 and 1, so it is a point of the cube $[0, 1]^d$. The
# labels are $0, \dots, K - 1$. The training set is $\mathcal T$, and the test images stand for the
# unknown distribution $\mu$: a probability becomes a share of them, and $\mathbb E$ their mean.

# %%
x, y, x_test, y_test = load_table("digits", seed)
print(f"training images {x.shape}, test images {x_test.shape}")

# %% [markdown]
# ## Task 1: the distance to the training set
#
# Everything in this lab comes from the Euclidean distance between an input $x$ and its nearest
# training point,
#
# $$
# R = \min_{x_i \in \mathcal T} \|x - x_i\|.
# $$
#
# :::{dropdown} Hint
# `cdist(a, b)` is the table of all distances, with one row for each point of `a` and one column for
# each point of `b`. Which axis must disappear?
# :::


# %%
def nearest_distances(train, test):
    """R for each test point. `train` and `test` have one row for each point."""
    # BEGIN SOLUTION
    return cdist(test, train).min(axis=1)
    # END SOLUTION


# %%
check.nearest_distances(nearest_distances)

# %% [markdown]
# ## Task 2: the cover curve
#
# Put an open ball of radius $r$ around each training point. The
# [cover curve](../cover.py#jin-equation-2) is the probability that these balls hold,
#
# $$
# h(r) = \Pr(R < r).
# $$
#
# :::{dropdown} Hint
# The mean of an array of booleans is the share of them that are true. Take one such mean for each
# radius. What should $h(0)$ be, if a test point is also a training point?
# :::


# %%
def cover_curve(distances, radii):
    """An array with h(r) for each of the radii, from the test points' R."""
    # BEGIN SOLUTION
    return np.array([np.mean(distances < r) for r in radii])
    # END SOLUTION


# %%
check.cover_curve(cover_curve)

# %% [markdown]
# ## Task 3: the total cover
#
# The [total cover](../cover.py#jin-definition-2-5) is the mean height of that curve, over all radii
# up to the cube's diagonal. Use its [closed form](../cover.py#cover-closed-form), on the right:
#
# $$
# \rho = \frac1{\sqrt d}\int_0^{\sqrt d} h(r)\,dr = 1 - \frac{\mathbb E[R]}{\sqrt d}.
# $$
#
# :::{dropdown} Hint
# Task 1 gives $R$. Read $d$ off the shape of the points, since the check does not use 64.
# :::


# %%
def total_cover(train, test):
    """The total cover rho of these training points, as one number."""
    # BEGIN SOLUTION
    return 1 - nearest_distances(train, test).mean() / np.sqrt(train.shape[1])
    # END SOLUTION


# %%
check.total_cover(total_cover)

# %% [markdown]
# You now have both sides of that equation, so you can see whether they agree on the digits.

# %%
radii = np.linspace(0, np.sqrt(64), 4001)
curve = cover_curve(nearest_distances(x, x_test), radii)
print(f"mean height of the curve: {np.mean(curve):.3f}")
print(f"closed form:              {total_cover(x, x_test):.3f}")

# %% [markdown]
# ## Task 4: class against class
#
# Now bring in the labels. Let $\mathcal T_i$ be the training points of class $i$, and let the test
# points of class $j$ stand for $\mu_j$. Make the $K \times K$ table that has
#
# $$
# \rho(\mathcal T_i, \mu_j)
# $$
#
# in row $i$ and column $j$. Its diagonal holds the self covers, and the rest are the mutual covers.
# You may assume that every class occurs in both sets.
#
# :::{dropdown} Hint
# `x[y == i]` selects the training points of one class. Each entry is one call of your last
# function, and the largest label tells you $K$.
# :::


# %%
def cover_table(x, y, x_test, y_test):
    """The array whose entry [i, j] says how well class i covers class j."""
    # BEGIN SOLUTION
    classes = y.max() + 1
    covers = np.empty((classes, classes))
    for i, j in np.ndindex(classes, classes):
        covers[i, j] = total_cover(x[y == i], x_test[y_test == j])
    return covers
    # END SOLUTION


# %%
check.cover_table(cover_table)

# %% [markdown]
# ## Task 5: the cover difference
#
# The cover difference is the lead of the self covers over the mutual covers:
#
# $$
# \begin{aligned}
# &CD = \frac1K \sum_i \rho(\mathcal T_i, \mu_i) \\
# &\quad - \frac1{K(K-1)} \sum_{i \ne j} \rho(\mathcal T_i, \mu_j).
# \end{aligned}
# $$
#
# :::{dropdown} Hint
# `np.trace` sums the diagonal, and the mutual covers are all the rest. The table is not symmetric.
# :::


# %%
def cover_difference(covers):
    """CD, from the table of Task 4."""
    # BEGIN SOLUTION
    on_diagonal = np.eye(len(covers), dtype=bool)
    return covers[on_diagonal].mean() - covers[~on_diagonal].mean()
    # END SOLUTION


# %%
check.cover_difference(cover_difference)

# %% [markdown]
# ## Task 6: the cover complexity
#
# The paper's measure of difficulty sets what is left uncovered against that lead:
#
# $$
# CC = \frac{1 - \rho}{CD}.
# $$
#
# :::{dropdown} Hint
# Here $\rho$ is the total cover of all test points by all training points, whatever their labels.
# It is not in the table.
# :::


# %%
def cover_complexity(x, y, x_test, y_test):
    """CC, as one number."""
    # BEGIN SOLUTION
    difference = cover_difference(cover_table(x, y, x_test, y_test))
    return (1 - total_cover(x, x_test)) / difference
    # END SOLUTION


# %%
check.cover_complexity(cover_complexity)

# %% [markdown]
# ## Task 7: a classifier to compare with
#
# A measure of difficulty should go with the error of a learner. Ours is the nearest-neighbour rule,
# which gives an input $x$ the label $y_{i(x)}$ of its nearest training point. Its error is
#
# $$
# \Pr\big(y_{i(x)} \ne \text{the label of } x\big).
# $$
#
# :::{dropdown} Hint
# Start as in Task 1, but ask `argmin` where the minimum is. That gives row numbers, not yet labels.
# :::


# %%
def neighbour_error(x, y, x_test, y_test):
    """The share of test points that the nearest-neighbour rule gets wrong."""
    # BEGIN SOLUTION
    nearest = cdist(x_test, x).argmin(axis=1)
    return np.mean(y[nearest] != y_test)
    # END SOLUTION


# %%
check.neighbour_error(neighbour_error)

# %% [markdown]
# Here is your row of Table 1, with the nearest neighbour in the place of the paper's networks.

# %%
digits = x, y, x_test, y_test
rho = total_cover(x, x_test)
print(f"ρ = {rho:.3f}, so 1 − ρ = {1 - rho:.3f}")
print(f"CD = {cover_difference(cover_table(*digits)):.3f}")
print(f"CC = {cover_complexity(*digits):.3f}")
print(f"error = {neighbour_error(*digits):.3f}")

# %% [markdown]
# ## Experiment: three ways to make it harder
#
# We keep only a few training images of each class, or add noise to the pixels of all images, or
# give a share of the training images random labels. Before you run the cells, guess for each change
# whether it acts on the numerator of CC, on the denominator, or on both.


# %%
def fewer(count):
    kept = np.concatenate([np.flatnonzero(y == k)[:count] for k in range(10)])
    return x[kept], y[kept], x_test, y_test


def noisy(spread):
    train, test = (rng.normal(part, spread).clip(0, 1) for part in (x, x_test))
    return train, y, test, y_test


def mislabelled(share):
    is_spoiled = rng.random(len(y)) < share
    return x, np.where(is_spoiled, rng.integers(10, size=len(y)), y), x_test, y_test


series = {
    "fewer images": [digits, *map(fewer, (30, 10, 4, 2))],
    "noisy pixels": [digits, *map(noisy, (0.1, 0.2, 0.3, 0.4))],
    "random labels": [digits, *map(mislabelled, (0.02, 0.05, 0.1, 0.2))],
}
print("at the end of each series:")
for name, (*_, last) in series.items():
    uncovered = 1 - total_cover(last[0], last[2])
    difference = cover_difference(cover_table(*last))
    print(f"{name:14} 1 − ρ = {uncovered:.3f}, CD = {difference:.3f}")

# %% tags=["hide-input"]
complexities, errors = {}, {}
for (name, splits), style in zip(series.items(), ["o-", "s--", "^:"], strict=True):
    complexities[name] = [cover_complexity(*split) for split in splits]
    errors[name] = [neighbour_error(*split) for split in splits]
    plt.plot(complexities[name], errors[name], style, label=name)
plt.gca().set(xlabel="cover complexity CC", ylabel="error of the nearest neighbour")
plt.legend()
show("Three curves of error against cover complexity, which start at one point")

# %% [markdown]
# > Each curve starts at the unspoiled digits, at the lower left.
#
# ## Questions
#
# **Question 1.** Compare the three printed lines with your row of Table 1. Which part of CC does
# each change move? One of them cannot move $\rho$ at all. Why not?

# %% [markdown] tags=["answer"]
# Fewer images and noisy pixels both put the nearest training point further away, so $1 - \rho$
# grows. Both also lower CD, since the own class loses some of its lead. Random labels leave $\rho$
# exactly as it was, because no point moves and $\rho$ never looks at a label. They act on CD alone:
# every class now has training points among the images of the others, which raises the mutual
# covers.

# %% [markdown]
# **Question 2.** You are told the CC of one of these spoiled sets, but not how it was spoiled. What
# can you say about the error?

# %% [markdown] tags=["answer"]
# Only a little. Along each curve, the error ends far higher than it began, and so does CC. So CC
# does notice all three changes. But the curves do not coincide. The smallest training set has a
# lower CC than the middle point of the noisy series, and yet several times its error. CC is no
# fixed multiple of the error, even for one learner and one kind of image.

# %% [markdown]
# **Question 3.** A colleague divides every pixel by 10, in both sets, and reports a much better
# total cover. What happens to $1 - \rho$, CD, CC and the error? Answer from the formulas, and then
# try it.

# %% [markdown] tags=["answer"]
# Every distance falls tenfold, while the cube's diagonal stays. So $1 - \rho$ and CD both fall
# tenfold, and their ratio CC is unchanged, as [Proposition 2.9](../cover.py#jin-proposition-2-9)
# says. A nearest neighbour stays a nearest neighbour, so the rule is the same too. The total cover
# has improved although the problem is no easier.

# %% tags=["evidence"]
# BEGIN SOLUTION
shrunk = x / 10, y, x_test / 10, y_test
assert np.isclose(cover_complexity(*shrunk), cover_complexity(*digits))
assert abs(curve.mean() - total_cover(x, x_test)) < 1e-3
for name, splits in series.items():
    lead = cover_difference(cover_table(*splits[-1]))
    assert changed or lead < cover_difference(cover_table(*digits))
    assert changed or complexities[name][-1] > 1.5 * complexities[name][0]
    assert changed or errors[name][-1] > 5 * errors[name][0]
for train, _, test, _ in (series["fewer images"][-1], series["noisy pixels"][-1]):
    assert changed or total_cover(train, test) < total_cover(x, x_test)
few, noise = "fewer images", "noisy pixels"
assert changed or complexities[few][-1] < complexities[noise][2]
assert changed or errors[few][-1] > 3 * errors[noise][2]
# END SOLUTION

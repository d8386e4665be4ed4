# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Table 1: the cover of real images
#
# So far we have measured covers on small problems. Table 1 of Jin et al. measures them on fifteen
# sets of images, and the paper's main finding rests on those numbers. Do we get the same numbers
# from the same pixels? After this chapter you can estimate the cover of a real data set, read the
# cover columns of Table 1, and say how precise they are.
#
# This is the first half of the paper's Section 4.1. We use the total cover $\rho$, the cover
# difference CD and the cover complexity CC of [Definition 2.5](cover.py#jin-definition-2-5); see
# also the [notation](../book/notation.md#notation-jin).

# %% tags=["parameters"]
scale = "stored"  # or "paper", to measure the image sets on this machine
seed = 0  # splits the small digits into a training and a test set

# %% tags=["imports"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from booklib.data.toy import load_table
from booklib.experiments import published
from booklib.experiments.registry import results
from booklib.experiments.table1 import cover_row, covers_beside_printed
from booklib.pages.display import (
    PRINTED,
    in_markdown,
    note_if_changed,
    panels,
    run_of,
    show,
    show_code,
    table,
    use_style,
)
from booklib.pages.verdicts import verdict
from paperlib import cover_complexity
from paperlib.reporting.style import GREY

use_style()
changed = note_if_changed((scale, seed) != ("stored", 0))

# %% [markdown]
# ## One row, from start to finish
#
# The definitions speak of the distribution $\mu$, which for real images nobody knows. The paper
# lets the test set stand for it: $h(r)$ becomes the share of test images that lie within $r$ of a
# training image. Let us make one row of the table in this way, on the small handwritten digits of
# the first chapter. All that we need is the distance from each test image to the nearest training
# image of each class.

# %%
digits = load_table("digits", seed)
x, y, x_test, y_test = digits
between = cdist(x_test, x)  # from every test image to every training image
to_class = np.stack([between[:, y == k].min(axis=1) for k in range(10)], axis=1)

print(f"{len(x_test)} test images, {len(x):,} training images, d = {x.shape[1]}")

# %% tags=["hide-input"]
closest = [x[y == k][between[0, y == k].argmin()] for k in range(10)]
images = [np.pad(z.reshape(8, 8), 1) for z in [x_test[0], np.zeros(64), *closest]]
_, axes = plt.subplots(figsize=(4.7, 0.95))
axes.imshow(np.hstack(images), cmap="gray_r", interpolation="nearest")
marks = ["test", "", *(f"{distance:.1f}" for distance in to_class[0])]
axes.set_xticks(4.5 + 10 * np.arange(12), marks)
axes.tick_params(length=0)
axes.set_yticks([])
axes.spines[:].set_visible(False)
show("A test digit beside the nearest training image of each of the ten classes")

# %% [markdown]
# > The first test image, and the nearest training image of each class with its distance.
#
# The least of these ten numbers is the distance $R$ to the whole training set. By the
# [closed form](cover.py#cover-closed-form), its mean gives $\rho$. For CD we average the distances
# over the test images of each class. That leaves ten by ten mean distances, with each class's
# distance to itself on the diagonal.


# %%
def three_numbers(to_class):
    means = np.array([to_class[y_test == k].mean(axis=0) for k in range(10)])
    own = np.diag(means).mean()
    other = means[~np.eye(10, dtype=bool)].mean()
    nearest = to_class.min(axis=1).mean()
    diagonal = np.sqrt(64)
    return 1 - nearest / diagonal, (other - own) / diagonal, nearest / (other - own)


exact = three_numbers(to_class)
print("ρ = {:.4f}, CD = {:.4f}, CC = {:.3f}".format(*exact))

# %% [markdown]
# ## The authors' sum
#
# To compare our numbers with the paper's to the last place, we have to compute them as the authors
# did. Their published code does not use the closed form. It evaluates $h$ at 1,000 evenly spaced
# radii, starting from 0, and takes the mean. That puts a staircase under the rising curve, so it
# comes out a little low.

# %% tags=["hide-input"]
least = np.sort(to_class.min(axis=1))
fine = np.linspace(0, 2.4, 600)
coarse = np.arange(13) * 0.2
_, axes = plt.subplots(figsize=(4.2, 2.6))
axes.plot(fine, np.searchsorted(least, fine) / len(least), "k", label="h(r)")
stairs = np.searchsorted(least, coarse[:-1]) / len(least)
axes.stairs(stairs, coarse, fill=True, color="#BBD9EC", label="the sum")
axes.set(xlabel="radius r", ylabel="share covered")
axes.legend(loc="upper left")
show("A staircase under the cover curve")

# %% [markdown]
# > The cover curve of the digits, and a sum with steps 25 times as wide as the authors'.
#
# The staircase counts a test image only from the first of the radii that exceeds its distance. So
# the sum is the closed form with every distance rounded up to the next step. On average that adds
# half a step, and so takes $0.0005$ off the total cover. We compute it both ways.

# %%
step = np.sqrt(64) / 1000
radii = np.arange(1000) * step
as_the_authors = (to_class.min(axis=1)[:, None] < radii).mean()
by_sum = three_numbers((np.floor(to_class / step) + 1) * step)
print(f"by the sum: ρ = {as_the_authors:.4f}")
print("rounded up: ρ = {:.4f}, CD = {:.4f}, CC = {:.3f}".format(*by_sum))
assert np.isclose(as_the_authors, by_sum[0])
assert changed or abs(exact[0] - by_sum[0] - 0.0005) < 0.00005
assert changed or abs(exact[1] - by_sum[1]) < 0.0001
assert changed or 0.001 < by_sum[2] - exact[2] < 0.005

# %% [markdown]
# The sum lowers $\rho$ by the half step that we expected. It hardly touches CD, where the same
# shift in the self covers and the mutual covers cancels. So CC comes out a little high. No
# conclusion hangs on this, but the last printed digits do. We therefore use the sum wherever we set
# our values beside the paper's.
#
# (cover-row)=
# ## The same row, by the library
#
# The large sets have too many pairs of images for one call of `cdist`. The library's
# `cover_complexity` finds the same nearest images in far less memory, and offers the sum as
# `authors_sum`. The function below calls it to make every row of our Table 1. Beside the three
# numbers, it keeps a measure of CC's precision and the nearest neighbour's error, which we read at
# the end of the chapter.

# %% tags=["remove-input"]
show_code(cover_row)

# %% [markdown]
# On the small digits it gives what we found by hand, in both ways.

# %%
row = cover_row(digits)
names = ["total_cover", "cover_difference", "cover_complexity"]
assert np.allclose([row[name] for name in names], exact)
assert np.allclose([row[f"{name}_by_sum"] for name in names], by_sum, rtol=1e-4)

# %% [markdown]
# ## The fifteen sets
#
# The paper starts from six well-known collections. Its Appendix K says which of their images are
# used for training and for testing.
#
# - **MNIST** has handwritten digits. The last 55,000 of its training images are used, and all
#   10,000 test images.
# - **CIFAR-10** has small colour photographs of ten kinds of animal and vehicle, and **CIFAR-100**
#   of a hundred kinds of thing, in twenty groups. Of each, the first 49,000 training images are
#   used, and all 10,000 test images.
# - **SVHN** has digits from photographs of house numbers. The first 50,000 training images are
#   used, and the first 10,000 test images.
# - **COIL-20** and **COIL-100** show 20 and 100 objects on a turntable, each from 72 sides. Every
#   sixth view is a test image, and the rest are for training.
#
# Variants bring the six to fifteen, and spread them over a wider range of difficulty.
#
# - CIFAR-100 is used with its 100 **fine** labels, and with its 20 **coarse** ones.
# - The CIFAR sets and SVHN are also turned **grey**. The paper does not say how. We take the plain
#   mean of the three colours, without rounding.
# - The same sets have a **conv** variant, in which each image is replaced by features that another
#   network has learned. Those four rows depend on a training run, so they wait for [the chapter on
#   the errors](dense_networks.py#jin-table-1).
#
# That leaves eleven rows of plain pixels, which we divide by 255 to bring them into the cube.
# Nothing in them is random, so we should be able to match them digit for digit.
#
# (table-1-covers)=
# ## The paper's numbers beside ours
#
# The experiment `table1` calls `cover_row` on each of the full sets. For MNIST that means 550
# million pairs of images, so the page reads a stored run unless you ask for `scale = "paper"`. For
# each row we take the largest miss among the three numbers, in units of the last digit that the
# paper prints. The stored run lacks SVHN, which we did not have.

# %%
covers = results("table1", scale, extra=True)  # with any rows that you have added
rows = covers_beside_printed(covers)
pixels = rows[rows.variant != "conv"]
measured = pixels.dropna(subset="units")
matches = measured.units <= 1
print(f"{len(measured)} of the {len(pixels)} rows of pixels are measured")
if len(measured):
    print(f"the largest miss is {measured.units.max():.1f} units")

# %% tags=["hide-input"]
extra = published.not_printed(covers)
extra["name"] = extra.name.map(in_markdown) + " (added)"
columns = {"Set": [*measured.name, *extra.name]}
for name, short, form in [
    ("total_cover", "ρ", ".4f"),
    ("cover_difference", "CD", ".4f"),
    ("cover_complexity", "CC", "#.4g"),
]:
    pairs = measured[[f"{name}_by_sum", f"{name}_printed"]].to_numpy()
    columns[short] = [f"{ours:{form}} ({paper:{form}})" for ours, paper in pairs]
    columns[short] += [
        f"{ours:{form}} (not printed)" for ours in extra[f"{name}_by_sum"]
    ]
table(pd.DataFrame(columns), run_of("table1", scale))

# %% [markdown]
# > Our values by the authors' sum, with the paper's printed values in brackets.
#
# (first-verdict)=
# ## Our first verdict
#
# The book ends each experiment with a **verdict**. We state the paper's claim, and a rule that says
# which results would count as agreement. A rule that anything can meet is worthless, so we also put
# it to an **empty rival**, which knows nothing and must fail. The verdict is "reproduced", perhaps
# with a caveat, or "not reproduced". It is "inconclusive" if the test cannot tell, as when the
# rival passes too. [The reproduction report](verdicts.py) collects them all.
#
# Here the rule can be strict, and ask for the last digit. Could a wrong computation match so
# closely? Our rival gives each set the printed numbers of its neighbour in the order of CC.

# %%
rival = published.table1().query("variant != 'conv'")
rival = rival.sort_values("cover_complexity")
rival[[f"{name}_by_sum" for name in names]] = np.roll(rival[names], 1, axis=0)
rival_matches = covers_beside_printed(rival).units.dropna() <= 1
print(f"the rival matches {rival_matches.sum()} of {len(rival_matches)} rows")

# %% [markdown]
# (verdict-jin-table-1)=
# :::{admonition} Table 1
# :class: claim
#
# **In plain words.** Do the paper's difficulty scores (cover complexity) come out the same from the
# same images?
#
# **Claim.** The eleven sets of pixels have the total cover, cover difference and cover complexity
# that the table prints.
#
# **Rule.** By the authors' sum, all three numbers of each row are within one unit of the last
# digit.
# :::

# %% tags=["hide-input"]
verdict(
    "jin",
    "Table 1",
    ours=f"""{matches.sum()} of the {len(measured)} image sets that we measured match the paper
    to within one unit of its last printed digit""",
    agrees=matches.all() if len(measured) else None,
    rivals={
        f"Copying a neighbouring row gives {rival_matches.sum()} matches": rival_matches.all()
    },
    not_run=", ".join(pixels.name[pixels.units.isna()]),
)

# %% [markdown]
# You can [add a row](rerunning.py#adding-a-row) for a data set of your own. It then appears in both
# tables of this chapter, but the text and the verdict leave it out.
#
# ## Reading the table
#
# We now read the paper's own table, which has all the rows.

# %%
printed = published.table1()
printed = printed.set_index(published.row_names(printed)).query("variant != 'conv'")
numerator, denominator = 1 - printed.total_cover, printed.cover_difference
print(f"1 − ρ varies by a factor of {numerator.max() / numerator.min():.0f}")
print(f"CD varies by a factor of {denominator.max() / denominator.min():.0f}")

mean_distance = np.sqrt(784) * numerator["MNIST"]
print(f"MNIST: mean R = {mean_distance:.1f}, or {mean_distance**2:.0f} pixel flips")

# %% tags=["hide-input"]
left, right = panels(2, (3.35, 3.2))
order = printed.sort_values("cover_complexity", ascending=False)
left.barh(order.index, 1 - order.total_cover)
left.set(xlabel="numerator 1 − ρ")
right.barh(order.index, order.cover_difference, color=GREY)
right.set(xlabel="denominator CD")
for axes in (left, right):
    axes.tick_params(axis="y", labelsize=9, length=0)
show(
    "Bars of one minus the total cover, which vary little, and of CD, which vary a great deal",
    PRINTED,
)

# %% [markdown]
# > The two parts of CC for the eleven sets of pixels, with the least CC at the top.
#
# **The denominator does most of the work.** From set to set, CD varies far more than $1 - \rho$.
# MNIST and CIFAR-10 are covered about equally well, yet the paper gives them a CC of 1.4 and 10.2.
# For a handwritten digit, a wrong class is markedly further away than the right one. In CIFAR-10 it
# is only a little further, by about a tenth of the distance to the nearest example. That is
# plausible, since the pixels of a photograph depend more on its light and its background than on
# its subject.
#
# **The classes must be counted too.** The paper's CC for CIFAR-100 is 9.0 with coarse labels and
# only 6.1 with fine ones, although the images are the same and telling 100 classes apart is the
# harder task. A fine class is narrower and has fewer images, so an average wrong class lies further
# away, and CD grows. CC by itself therefore ranks only sets with the same number of classes. The
# paper [corrects for this](law.py).
#
# **A total cover near 1 is not as good as it sounds.** MNIST's is 0.85, but with 784 pixels the
# cube's diagonal is 28 long. The last line printed above gives the mean distance to the nearest
# training image, and how many pixels must flip from black to white to move an image that far. That
# distance will matter when we [try the paper's bound on MNIST](usefulness.py).
#
# ## How precise is CC?
#
# A match in the last printed place shows that we computed the same thing. It does not show that so
# many places describe the distribution, because the test set is itself a sample. So we give CC a
# **95% interval**: a range, computed from the sample by a method that catches the true value for
# about 95% of all samples.
#
# Ours comes from the **bootstrap**. We draw a new test set from the one we have, with replacement,
# compute CC again, and repeat a thousand times. The middle 95% of the results form the interval,
# which the library returns with every cover. It holds the training set fixed, and takes the test
# images as independent. COIL's are twelve views of each object, so its intervals say nothing about
# other objects.

# %%
low, high = row["interval_low"], row["interval_high"]
print(f"small digits: CC from {low:.2f} to {high:.2f}")
width = measured.interval_high - measured.interval_low
either_way = width / 2 / measured.cover_complexity
if len(measured):
    print(f"image sets: ±{either_way.min():.1%} to ±{either_way.max():.1%}")
assert changed or either_way.max() < 0.07

# %% tags=["hide-input"]
ordered = measured.sort_values("cover_complexity")
errors = ordered.nearest_neighbor_error.to_numpy()
assert changed or 10 * errors[:3].max() < min(0.5, errors[3:].min())
headings = {
    "name": "Set",
    "cover_complexity": "Exact CC",
    "interval_low": "From",
    "interval_high": "To",
    "nearest_neighbor_error": "Nearest-neighbour error",
}
table(
    pd.concat([ordered, extra])[list(headings)].rename(columns=headings),
    run_of("table1", scale),
    formats=["", "#.3g", "#.3g", "#.3g", ".2%"],
)

# %% [markdown]
# > CC by the closed form, with its 95% interval, and the test error of answering with the label of
# > the nearest training image. In an added row, an interval that ends in "inf" means that CD cannot
# > be told from 0, or that there are too few test points to say.
#
# Another test set could well move CC by a few percent. So only its leading figures describe a
# collection, and the last ones belong to its test set.
#
# The last column is a first look at whether CC tracks difficulty. On the three sets with the least
# CC, the nearest neighbour is rarely wrong. On each of the others, it errs more than ten times as
# often. Both columns come from the same distances, though, so the real test is whether CC predicts
# the error of a network.
#
# ## What we learned
#
# A test set can stand for the distribution, and then a row of Table 1 follows from one table of
# distances. The printed values come from a sum that is slightly below the exact total cover. What
# sets the image collections apart is mainly the cover difference. Before we turn to networks, we
# give CC [the hardest data set there is](random_labels.py).
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# The authors' sum is low by about $0.0005$ in $\rho$. By what share does that raise CC, for a set
# with $\rho = 0.85$ and for one with $\rho = 0.95$? How many radii would bring the error in $\rho$
# down to $0.000005$?
# :::
#
# :::{dropdown} Solution
# CD stays nearly the same, so CC changes by the same share as $1 - \rho$. That is
# $0.0005/0.15$, or a third of a percent, for the first set, and $0.0005/0.05$, or one percent, for
# the second. The better the cover, the more the sum matters. With $s$ radii the error is half a
# step, $1/(2s)$, so we would need 100,000 of them.
# :::

# %% tags=["solution"]
cover = cover_complexity(x, y, x_test, y_test)
for steps in (100, 1000, 10_000, 100_000):
    shortfall = cover.total_cover - cover.authors_sum(steps).total_cover
    print(f"{steps:>7,} radii: low by {shortfall:.6f}")

# %% [markdown]
# :::{admonition} Exercise 2
# :class: exercise
#
# Merge the ten small digits into two classes, odd and even. Which of $\rho$, CD and CC change, and
# in which direction? Has the task become harder?
# :::
#
# :::{dropdown} Solution
# The total cover ignores labels, so it stays the same. The distance to one's own class barely
# changes, since the nearest image was nearly always of the same digit anyway. But the other class
# is now the nearest of five digits, which is closer than an average one. So CD falls and CC rises.
#
# The task has not become harder, since anyone who can read the digits can tell odd from even. This
# is the effect that we saw on CIFAR-100.
# :::

# %% tags=["solution"]
merged = cover_complexity(x, y % 2, x_test, y_test % 2)
for name, c in [("ten classes", cover), ("two classes", merged)]:
    numbers = c.total_cover, c.cover_difference, c.cover_complexity
    print(name + ": ρ = {:.3f}, CD = {:.3f}, CC = {:.2f}".format(*numbers))

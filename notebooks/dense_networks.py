# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Table 1 in full: the errors
#
# To learn whether cover complexity predicts difficulty, we need the difficulty itself. Jin et al.
# take it to be the least test error that a plain network reaches on a data set, out of twelve
# tries. That is the error column of their Table 1, and 180 training runs stand behind it. Do we
# reach the same errors? After this chapter you can run the paper's training protocol, say what "the
# best error" does and does not mean, and explain why learned features make a data set easier.
#
# This is the paper's Appendix K. We use $d$ for the number of inputs and $K$ for the number of
# classes, as in the [notation](../book/notation.md#notation-jin).

# %% tags=["parameters"]
scale = "stored"  # or "paper", to train on this machine: many hours on a CPU
seed = 0  # decides the small experiment
row = "CIFAR-10"  # the data set whose twelve settings are shown

# %% tags=["imports"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from booklib.data.toy import load_table
from booklib.experiments import published
from booklib.experiments.registry import results
from booklib.experiments.table1 import covers_beside_printed
from booklib.experiments.table_k3 import (
    cells_beside_printed,
    dense_error,
    error_curve,
    extra_cells,
    extra_errors,
    least_errors,
    size_of_test_set,
)
from booklib.experiments.variants import CnnSettings, cnn_features
from booklib.methods.cnn import appendix_k_cnn
from booklib.methods.resampling import by_chance, shuffles
from booklib.methods.uncertainty import Estimate, share_of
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
from paperlib.reporting.style import BLUE, ORANGE

use_style()
changed = note_if_changed((scale, seed, row) != ("stored", 0, "CIFAR-10"))

# %% [markdown]
# (dense-network)=
# ## The network and its training
#
# The paper uses **fully connected** networks, also called dense ones. Each hidden layer turns a
# vector $z$ into $\max(0, Wz + b)$, entry by entry, where the matrix $W$ and the biases $b$ are
# learned. A unit that cuts off at 0 in this way is called a ReLU. The number of units in a layer is
# its **width**, and the number of hidden layers is the **depth**. A last layer, without the cut,
# gives one score for each class.
#
# Such a network is a fair partner for cover complexity. Like CC, it sees an image as a list of $d$
# numbers, and has no idea which pixels are neighbours.
#
# The **softmax** turns the scores $s_1, \dots, s_K$ into probabilities $e^{s_k}/\sum_j e^{s_j}$,
# and the loss is the **cross-entropy**: minus the logarithm of the probability given to the right
# label. Each training step draws a **batch** of 300 examples, and lowers their mean loss a little.
# The steps are taken by Adam, a form of gradient descent that adapts its stride to each weight.
#
# (jin-table-k-4)=
# ## Table K.4: twelve settings
#
# A large error might be the fault of a badly chosen network rather than of the data. To guard
# against that, the paper tries two widths, two depths and three learning rates on every set, and
# numbers the twelve settings.

# %% tags=["hide-input"]
grid = published.table_k4().pivot(
    index=["width", "hidden_layers"], columns="learning_rate", values="setting"
)
table(
    grid.iloc[:, ::-1]
    .rename(columns=lambda rate: f"Rate {np.format_float_positional(rate)}")
    .rename_axis(["Width", "Hidden layers"])
    .reset_index(),
    PRINTED,
)

# %% [markdown]
# > Table K.4: the number of each setting.
#
# Each setting is trained for 10,000 steps, and the least test error seen on the way is its result.
# Two details come from the authors' published code. The test error is checked every 100 steps. And
# the starting weights are normal, with a variance of 2 divided by the layer's number of inputs, a
# choice known as Kaiming initialization.
#
# (error-curve)=
# Here is that protocol as a function. The library's `train` takes the steps, and has the test error
# measured at each check. The last two arguments only serve long runs: `mixed` trades precision for
# speed, which our Table 1 does not do, and a `checkpoint` lets an interrupted run resume.

# %% tags=["remove-input"]
show_code(error_curve)

# %% tags=["remove-input", "helpers"]
show_code(dense_error)

# %% [markdown]
# We try it on scikit-learn's small digits, with narrow layers and 600 steps.

# %%
digits = load_table("digits", seed)
small = {"hidden_layers": 2, "width": 64, "steps": 600, "every": 20, "seed": seed}
curves = {
    rate: error_curve(digits, learning_rate=rate, **small)
    for rate in (1e-3, 1e-4, 1e-5)
}
for rate, curve in curves.items():
    print(f"rate {rate:.5f}: best {curve.min():.3f}, final {curve.iloc[-1]:.3f}")

assert changed or curves[1e-5].min() > 5 * curves[1e-3].min()

# %% tags=["hide-input"]
_, axes = plt.subplots(figsize=(4.7, 2.9))
for (rate, curve), style in zip(curves.items(), ["-", "--", ":"], strict=True):
    axes.plot(curve, style, label=f"rate {np.format_float_positional(rate)}")
    axes.plot(curve.idxmin(), curve.min(), "ko")
axes.set(xlabel="step", ylabel="test error", ylim=(0, 1))
axes.legend(loc="center right")
show("Three curves of test error, which fall faster at higher learning rates")

# %% [markdown]
# > Three settings on the small digits. A dot marks the best check of each run.
#
# At the smallest rate the network has barely started when its steps run out. Its large error is
# [optimization error](three_errors.py#jin-figure-1), and says little about the data. Taking the
# lowest of the three dots removes most of that. So a least value is taken twice. The least over the
# checks of one run is a **cell** of the paper's Table K.3, which has a row of twelve cells for each
# data set. The least over the cells of a row is the error in Table 1.
#
# Both choices are made on the test set, as the paper says openly. A value picked for being the
# lowest has had some luck, so it is a little optimistic as an estimate of the true error. For
# comparison, we keep each run's final error too.
#
# (twelve-cells)=
# ## One data set, twelve networks
#
# The experiment `table_k3` calls `error_curve` on [the paper's image sets](table1.py), for the full
# 10,000 steps and with one seed for each cell. We compute with 32-bit numbers, where the authors'
# code uses 64. A cell takes minutes on a CPU, so the page reads stored runs. The parameter `row`
# picks one data set, which may be [one that you have added](rerunning.py#adding-a-row).

# %%
trained = results("table_k3", scale, extra=True)  # with any rows that you added
cells = cells_beside_printed(trained)
added = extra_cells(trained).assign(error_printed="not printed")

among = cells if row in set(cells.name) else added
chosen = among[among.name == row]
if chosen.empty:
    names = [*cells.name.unique(), *added.name.unique()]
    raise ValueError(f"row must be one of: {', '.join(names)}")
print(f"The row {row}: {chosen.best_error.count()} cells are run")

# %% tags=["hide-input"]
headings = {
    "setting": "Setting",
    "error_printed": "Paper",
    "best_error": "Ours, best",
    "final_error": "Ours, final",
}
table(
    chosen[list(headings)].rename(columns=headings),
    run_of("table_k3", scale, "--full"),
    formats=["", ".2f", ".3f", ".3f"],
)

# %% [markdown]
# > One row of Table K.3. Read it in threes: within each three, the network is the same and the
# > learning rate falls.
#
# Which matters more, the learning rate or the shape of the network? We average our cells over each,
# and print how far apart those averages lie.

# %%
by_rate = chosen.groupby("learning_rate").best_error.mean()
by_shape = chosen.groupby(["width", "hidden_layers"]).best_error.mean()
if chosen.best_error.count() == 12:
    print(f"between the three rates: {np.ptp(by_rate):.3f}")
    print(f"between the four shapes: {np.ptp(by_shape):.3f}")
assert changed or np.ptp(by_rate) > 2 * np.ptp(by_shape)

# %% [markdown]
# On CIFAR-10 the rate matters more than twice as much. A wider or deeper network helps little, and
# that is some reason to blame the remaining error on the data.
#
# (jin-table-1)=
# ## Table 1: the best of each row
#
# Now we take the least error of each row. The paper's is the best of twelve cells, and the column
# "Best of" says how many of them we have run.

# %%
covers = covers_beside_printed(results("table1", scale, extra=True))
rows = covers.merge(least_errors(trained))
rows["miss"] = (rows.error - rows.error_printed).round(9)

pixels = rows[rows.variant != "conv"].dropna(subset="error")
close = pixels.miss.abs() <= 0.02
print(f"{close.sum()} of our {len(pixels)} rows of pixels are within 0.02")
assert changed or (close.mean() > 0.8 and pixels.miss.max() <= 0.02)

# %% tags=["hide-input"]
headings = {
    "name": "Set",
    "classes": "K",
    "error_printed": "Paper",
    "error": "Ours",
    "cells": "Best of",
}
extra = extra_errors(trained).assign(error_printed="not printed")
extra["name"] = extra.name.map(in_markdown) + " (added)"
table(
    pd.concat([rows, extra])[list(headings)].rename(columns=headings),
    run_of("table_k3", scale, "--full"),
    formats=["", "", ".2f", ".3f", ""],
)

# %% [markdown]
# > The error column of Table 1.
#
# There is a wide range of difficulty to explain: the same networks make almost no mistakes on MNIST
# and COIL, and get most of CIFAR-100 wrong from its pixels. On the rows of pixels, nearly all our
# errors are within 0.02 of the printed ones, and none is higher by more than that. The reproduction
# report [makes this comparison cell by cell](table_k3.py), with its uncertainty.
#
# (conv-rows)=
# ## The conv rows: the same images, described better
#
# A **convolutional network** (CNN) does know which pixels are neighbours. Its layers slide small
# learned patterns over the image and record where they match, and it is far better at photographs
# than a dense network. The paper uses one to make new data sets. It trains a CNN with five such
# layers for five passes through the training set, cuts off the part that classifies, and describes
# every image by the 1,024 numbers that come out at the cut. These **features** replace the pixels.
#
# :::{dropdown} The CNN of Appendix K
# The five layers have 128, 256, 512, 256 and 64 patterns of 3 by 3 pixels. Each is followed by a
# ReLU and by batch normalization, which standardizes its outputs. After the second layer and after
# the fifth, *pooling* replaces each block of 2 by 2 values by a single one, which halves the
# image's width and height. A side of 32 pixels thus shrinks to 30,
# 28, 14, 12, 10, 8 and 4, which leaves $4 \times 4 \times 64 = 1024$ features. The classifying part
# has dense layers of 512 and 128 units, each with batch normalization and dropout. The whole is
# trained by RMSProp, a relative of Adam, with batches of 64 and a learning rate of 0.001.
# :::
#
# The images and their labels are the same, and only the distances between them have changed. If the
# geometry of the data is what makes a problem hard, then CC and the dense network's error should
# fall together.
#
# We cannot expect to match these rows digit for digit, since the features come from a random
# training run. Appendix K also leaves some details open, and these are our main choices:
#
# - The layers add no border, or *padding*, around the image. That is what gives 1,024 features.
# - In the classifying part, *dropout* silences half of the units at random in each step.
# - All features are shifted and scaled by one common map into $[0, 1]$. Another common map would
#   change $\rho$ and CD, but by [Proposition 2.9](cover.py#jin-proposition-2-9) not CC. Scaling
#   each feature by itself would change CC too.
#
# The code that makes the features is folded below. It takes over an hour on one core, so this page
# does not run it.

# %% tags=["remove-input", "helpers"]
show_code(appendix_k_cnn, CnnSettings, cnn_features)

# %% [markdown]
# The report [sets our conv rows beside the paper's](table_k3.py#conv-rows-compared). Here we test
# the paper's point, that the features have a much smaller CC than the pixels they came from, and a
# smaller error with it. So we pair each conv row with its colour pixels.


# %%
def paired(rows):
    before, after = (rows[rows.variant == name] for name in ("original", "conv"))
    return before.merge(after, on=["dataset", "classes"], suffixes=("", "_conv"))


pairs = paired(rows)
needed = ["cover_complexity", "cover_complexity_conv", "error", "error_conv"]
whole = pairs.dropna(subset=needed)

# %% tags=["hide-input"]
left, right = panels(2)
for axes, title, some, cc, error in [
    (left, "The paper", pairs, "cover_complexity_printed", "error_printed"),
    (right, "Ours", whole, "cover_complexity_by_sum", "error"),
]:
    start, end = some[[cc, error]], some[[f"{cc}_conv", f"{error}_conv"]]
    for name, a, b in zip(some.name, start.values, end.values, strict=True):
        axes.annotate("", b, a, arrowprops={"arrowstyle": "->", "color": "0.5"})
        offset = (-8, 6) if name == "CIFAR-10" else (6, 6)
        axes.annotate(
            name, a, offset, textcoords="offset points", size=9, ha="center"
        )
    axes.plot(*start.values.T, "o", color=BLUE, label="pixels")
    axes.plot(*end.values.T, "s", color=ORANGE, label="features")
    axes.set(
        title=title, xlabel="CC", ylabel="error", xlim=(0, 14.5), ylim=(0, 0.9)
    )
    axes.legend(loc="lower right")
show(
    "Arrows from each set's pixels to its CNN features, in the plane of CC and error",
    run_of("table_k3", scale, "--full"),
)

# %% [markdown]
# > Each arrow leads from a set's pixels to its features. The first panel has the printed values.
#
# Every arrow points down and to the left, as the paper's idea predicts. By what factor does each
# number change?
#
# The test images are only a sample, so each factor gets an interval. CC comes with an interval of
# its own. For an error, `share_of` finds the true errors under which our count of mistakes would be
# no surprise. To get the interval of a factor we divide the opposite ends of two such intervals,
# which errs on the wide side.


# %%
def on_test_set(error, dataset):
    images = size_of_test_set(dataset)
    return share_of(np.arange(images) < round(error * images))


def factor(new, old):
    return Estimate(new.value / old.value, new.low / old.high, new.high / old.low)


cc_factors, error_factors = [], []
for p in whole.itertuples():
    old = Estimate(p.cover_complexity, p.interval_low, p.interval_high)
    new = Estimate(
        p.cover_complexity_conv, p.interval_low_conv, p.interval_high_conv
    )
    cc_factors.append(factor(new, old))
    old, new = on_test_set(p.error, p.dataset), on_test_set(p.error_conv, p.dataset)
    error_factors.append(factor(new, old))
    print(
        f"{p.name}\n  CC × {cc_factors[-1]:.2f}\n  error × {error_factors[-1]:.2f}"
    )
assert changed or all(f.value < 1 for f in cc_factors + error_factors)

# %% [markdown]
# We read "much smaller" as a fall of at least a quarter. Our empty rival deals out the rows'
# numbers at random, many times over. Such a rival passes if it meets the rule in more than 5% of
# its tries.


# %%
def both_fall(pairs, cc="cover_complexity", error="error"):
    cc_falls = pairs[f"{cc}_conv"] <= 0.75 * pairs[cc]
    return (cc_falls & (pairs[f"{error}_conv"] < pairs[error])).all()


# %% [markdown]
# (verdict-jin-section-4-1-features-against-pixels)=
# :::{admonition} Section 4.1: features against pixels
# :class: claim
#
# **Claim.** CNN features have a much smaller CC than the original images, and a smaller error.
#
# **Rule.** For every set, CC falls by at least a quarter and the error falls.
# :::

# %% tags=["hide-input"]
compared = rows[rows.name.isin([*whole.name, *whole.name_conv])]
shuffled = map(paired, shuffles(compared, ["cover_complexity", "error"]))
as_printed = both_fall(pairs, "cover_complexity_printed", "error_printed")
cc_falls = sum(f.value <= 0.75 for f in cc_factors)
error_falls = sum(f.value < 1 for f in error_factors)
unsure = [f.includes(0.75) for f in cc_factors] + [
    f.includes(1) for f in error_factors
]
verdict(
    "jin",
    "Section 4.1: features against pixels",
    ours=f"""Of {len(whole)} sets, CC falls by at least a quarter in {cc_falls}, and the error falls
    in {error_falls}""",
    agrees=both_fall(whole) if len(whole) else None,
    rivals=by_chance(
        "Shuffling the rows", [both_fall(other) for other in shuffled]
    ),
    printed={"Table 1 prints four such pairs": as_printed},
    doubts={"An interval includes the rule's limit": any(unsure)},
    not_run=", ".join(pairs.name.drop(whole.index)),
)

# %% [markdown]
# These features do not come for free: the CNN was trained on these very labels, so it has already
# done much of the learning. [A later chapter](representations.py) measures CC in other descriptions
# of the same data.
#
# (weak-rows)=
# ## Two collections to read with care
#
# An error in Table 1 stands for the difficulty of a data set only as far as the protocol brings it
# out. For two of the collections there is reason to wonder.
#
# **SVHN.** Here are the errors that Table K.3 prints for its pixels, in colour and in grey.

# %%
svhn = cells.query("dataset == 'svhn' and variant != 'conv'")
for rate, own in svhn.groupby("learning_rate"):
    low, high = own.error_printed.min(), own.error_printed.max()
    print(f"rate {rate:.5f}: {low:.2f} to {high:.2f}")

best = svhn.loc[svhn.groupby("variant").error_printed.idxmin()]
assert svhn[svhn.learning_rate == 1e-3].error_printed.nunique() == 1
assert set(best.learning_rate) == {1e-5}

# %% [markdown]
# At the largest learning rate every network has the same error. That suggests training which has
# collapsed to giving one answer. The best errors come at the smallest rate, at the edge of the
# grid. So SVHN's entries in Table 1 may hold a good deal of optimization error. We read this from
# the printed table, and have not run it.
#
# **COIL.** Each object was photographed every 5 degrees, and every sixth view is a test image. So a
# test image has a training image 5 degrees to either side of it, and is no independent draw. These
# rows measure how well a network fills in between views. Even the nearest neighbour
# [is rarely wrong on them](table1.py).
#
# ## What we learned
#
# The error in Table 1 is the least that twelve dense networks reach at any check on the test set.
# It describes a data set together with one kind of learner and one description of the images, since
# the same images become much easier once a CNN has described them. We now have both coordinates of
# [the paper's main figure](law.py).
#
# :::{dropdown} Statements of Jin et al. in this chapter
# - [Table K.4](#jin-table-k-4): **explained**. Twelve settings of width, depth and learning rate.
#   *Ours:* They are the grid of our runs.
# :::
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# A network has a true error of 1/2, and we test it on 10,000 independent images. How far is the
# test error likely to stray? And with COIL-20's 240 test images, if they were independent, at a
# true error of 0.03? What does that say about a tolerance of 0.02?
# :::
#
# :::{dropdown} Solution
# The number of mistakes is binomial, so the test error has the standard deviation
# $\sqrt{p(1-p)/N}$, for a true error $p$ and $N$ images. In the first case that is 0.005, and 0.02
# is four times as much. In the second it is 0.011, and the printed 0.03 stands for about seven
# images.
#
# Our test images are the paper's, so this noise is partly shared between the two. Still, the same
# tolerance asks for a close match on CIFAR, and for very little on a set whose error is itself
# about 0.02. That is one reason why [the report](table_k3.py) asks for more than the tolerance.
# :::
#
# :::{admonition} Exercise 2
# :class: exercise
#
# Twelve networks all have a true error of exactly 1/2, and make their mistakes independently on
# 10,000 test images. How low do you expect the best of their test errors to be? Could such luck
# explain the differences between the rows of Table 1?
# :::
#
# :::{dropdown} Solution
# Each test error is about normal, with a standard deviation of 0.005. The least of twelve normal
# values lies on average 1.6 standard deviations below their mean, so we expect about 0.492. Real
# networks tend to fail on the same images, which makes the gain smaller, while looking at many
# checks of each run makes it somewhat larger. Either way it is of the order of 0.01, and the rows
# of Table 1 differ by tenths.
# :::

# %% tags=["solution"]
draws = np.random.default_rng(seed).binomial(10_000, 0.5, (5000, 12)) / 10_000
print(f"the best of twelve is on average {draws.min(axis=1).mean():.3f}")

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
row = "CIFAR-10"  # the row of Table K.3 to show cell by cell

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
from booklib.methods.resampling import by_chance, jackknifed, shuffles
from booklib.methods.uncertainty import Estimate, share_of
from booklib.pages.display import (
    PRINTED,
    in_markdown,
    note_if_changed,
    panels,
    run_of,
    say,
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
# vector $z$ into $\max(0, Wz + b)$, entry by entry, where the matrix $W$ and the vector $b$ are
# weights to be learned. A unit that cuts off at 0 in this way is called a ReLU. The number of units
# in a layer is its **width**. A last layer, without the cut, gives one score for each class.
#
# Such a network is a fair partner for cover complexity. Like CC, it sees an image as a list of $d$
# numbers, and has no idea which pixels are neighbours.
#
# The **softmax** turns the scores $s_1, \dots, s_K$ into probabilities $e^{s_k}/\sum_j e^{s_j}$,
# and the loss is the **cross-entropy**: minus the logarithm of the probability given to the right
# label. Each training step draws a **batch** of 300 examples, and lowers their mean loss a little.
# The steps are taken by Adam, a form of gradient descent that adapts its stride to each weight. The
# **learning rate** sets the overall size of a step.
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
# > Table K.4.
#
# Each setting is trained for 10,000 steps, and the least test error seen on the way is its result.
# Two details come from the authors' published code. The test error is checked every 100 steps. And
# the starting weights are normal, with a variance of 2 divided by the layer's number of inputs, a
# choice known as Kaiming initialization.
#
# (error-curve)=
# Here is that protocol as a function. The library's `train` takes the steps, and calls `check` at
# the given interval. The last two arguments only serve long runs: `mixed` trades precision for
# speed, which no cell of our table does, and a `checkpoint` lets an interrupted run resume.

# %% tags=["remove-input"]
show_code(error_curve)

# %% tags=["remove-input", "helpers"]
show_code(dense_error)

# %% [markdown]
# We try it in small, on scikit-learn's digits, with narrow layers and 600 steps.

# %%
digits = load_table("digits", seed)
small = {"hidden_layers": 2, "width": 64, "steps": 600, "every": 20, "seed": seed}
curves = {
    rate: error_curve(digits, learning_rate=rate, **small)
    for rate in (1e-3, 1e-4, 1e-5)
}
for rate, curve in curves.items():
    print(f"rate {rate:.5f}: best {curve.min():.3f}, final {curve.iloc[-1]:.3f}")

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

# %% tags=["remove-input"]
assert curves[1e-5].min() > 5 * curves[1e-3].min()
say(f"""
At the smallest rate the network has barely started when its steps run out. Its error of
{curves[1e-5].min():.2f} is optimization error, in the words of [Figure 1](#jin-figure-1), and says
little about the data. Taking the least of the three dots,
{min(curve.min() for curve in curves.values()):.3f}, removes most of that. So a least value is taken
twice: over the checks of one run, which gives a cell of Table K.3, and over the cells of a row,
which gives the error in Table 1.
""")

# %% [markdown]
# Both choices are made on the test set, as the paper says openly. A value picked for being the
# lowest has had some luck, so it is a little optimistic as an estimate of the true error. We keep
# each run's final error too, to see how much is at stake.
#
# (jin-table-k-3)=
# ## Table K.3: the single runs
#
# The experiment `table_k3` calls `error_curve` on [the fifteen sets](table1.py), the [conv
# rows](#conv-rows) among them, for the full 10,000 steps and with one seed for each cell. It keeps
# the least and the last value of each curve. We compute with 32-bit numbers, where the authors'
# code uses 64. A cell takes minutes on a CPU, so the page reads stored runs.
#
# How close should we expect to come? The paper prints two decimals, and its starting weights and
# batches were not ours, so we allow 0.02. Only the eleven rows of pixels can be compared in this
# way. The inputs of the conv rows come from a network that the paper does not fully describe, and
# we judge them [by themselves](#conv-rows).

# %%
trained = results("table_k3", scale, extra=True)  # with any rows that you added
cells = cells_beside_printed(trained)  # miss = our best error - the paper's
of_pixels = cells[cells.variant != "conv"]
run = of_pixels.dropna(subset="best_error")
above, below = run[run.miss > 0.02], run[run.miss < -0.02]
close = len(run) - len(above) - len(below)
print(f"{len(run)} of the {len(of_pixels)} cells of pixels are run")
print(f"{close} within 0.02, {len(above)} higher, {len(below)} lower")

# %% tags=["hide-input"]
by_row = cells.dropna(subset="best_error").groupby("name", sort=False)
_, axes = plt.subplots(figsize=(4.7, 1.3 + 0.24 * by_row.ngroups))
axes.axvspan(-0.02, 0.02, color="#E8E8E8")
axes.axvline(0, color="k", lw=0.6)
for place, (_, own) in enumerate(by_row):
    heights = place + 0.04 * (np.arange(len(own)) - (len(own) - 1) / 2)
    axes.plot(own.miss, heights, "o", color=BLUE, ms=3.5, alpha=0.75)
axes.set_yticks(range(by_row.ngroups), list(by_row.groups), size=9)
axes.invert_yaxis()
axes.locator_params(axis="x", nbins=5)
axes.set_xlabel("our error less the paper's")
show(
    "For each data set, one dot for each cell, placed by its distance from the paper's error",
    run_of("table_k3", scale, "--full"),
)

# %% [markdown]
# > One dot for each cell that is run. In the grey band it agrees with the paper, and to the left of
# > it our error is the lower one.
#
# Is 0.02 a demanding tolerance? One yardstick is the test set itself, which is only a sample. Here
# is the 95% [Clopper-Pearson interval](tools.py#tool-clopper-pearson) of a typical error, for each
# size of test set. COIL's test images are [twelve views of each object](#weak-rows), which may
# well fail together, so there we count only the objects as independent. In this chapter, brackets
# after a number of ours hold its 95% interval.


# %%
def on_test_set(error, dataset):
    views = 12 if dataset.startswith("coil") else 1
    trials = size_of_test_set(dataset) // views
    low = share_of(np.arange(trials) < np.floor(round(error * trials, 3))).low
    high = share_of(np.arange(trials) < np.ceil(round(error * trials, 3))).high
    return Estimate(error, low, high)


for dataset, error in [("cifar10", 0.45), ("coil100", 0.02), ("coil20", 0.05)]:
    print(f"{dataset}: {on_test_set(error, dataset):.3f}")

# %% [markdown]
# So 0.02 is about twice what chance does on CIFAR, and less than it may do on COIL. Another
# yardstick is a rival that knows nothing about the settings, and answers all cells of a row with
# that row's middle value. The first line below shows that it is within 0.02 most of the time, so a
# count of close cells says little.
#
# Our rule therefore has two parts. The paper claims that these errors can be reached, so no cell of
# ours may be more than 0.02 higher. And the settings must matter as they do in the paper. We take
# each row's mean off its cells, and ask that what is left of ours and of the paper's have a
# **correlation** of at least 0.8. A correlation is 1 if two lists rise and fall in proportion, and
# near 0 if they are unrelated. Its interval comes from the **jackknife**, which leaves out one part
# of the data at a time and sees how much the result moves. The rows of one collection share their
# images, so we leave out a whole collection.


# %%
def correlation(cells):
    errors = cells[["best_error", "error_printed"]]
    ours, paper = (errors - errors.groupby(cells.name).transform("mean")).T.values
    return ours @ paper / max(np.linalg.norm(ours) * np.linalg.norm(paper), 1e-9)


def matches(cells):
    excess = (cells.best_error - cells.error_printed).round(9)
    return excess.max() <= 0.02 and correlation(cells) >= 0.8


middle = run.groupby("name").error_printed.transform("median")
constant = run.assign(best_error=middle)
constant_close = ((middle - run.error_printed).abs().round(9) <= 0.02).sum()
pattern = jackknifed(correlation, run, "dataset", limits=(-1, 1))
print(f"a constant for each row: {constant_close} of {len(run)} within 0.02")
print(f"its correlation: {correlation(constant):z.2f}; ours: {pattern:.2f}")


# %% [markdown]
# The constant fails this rule, and so should our own cells once they are shuffled within each row.
# An error that is too high counts against the paper only if its whole interval is too high.
#
# (verdict-jin-table-k-3)=
# :::{admonition} Table K.3
# :class: claim
#
# **Claim.** The best test errors of twelve settings on each of the eleven sets of pixels.
#
# **Rule.** No cell is more than 0.02 higher, and within rows the correlation is at least 0.8.
# :::


# %% tags=["remove-input"]
def clearly_higher(some, error):
    return any(
        on_test_set(getattr(r, error), r.dataset).low > r.error_printed + 0.02
        for r in some.itertuples()
    )


BY_CHANCE = "The errors that are too high are so by less than their sampling error"
lower_on = " and ".join(below.name.unique())
verdict(
    "jin",
    "Table K.3",
    ours=f"""Of {len(run)} cells, {close} are within 0.02 of the paper, {len(above)} higher and
    {len(below)} lower. Within rows, the correlation with the paper is {pattern:.2f}""",
    agrees=matches(run) if len(run) else None,
    rivals={"A constant for each row has no correlation": matches(constant)}
    | by_chance(
        "Shuffling the settings of each row",
        [matches(other) for other in shuffles(run, ["best_error"], "name")],
    ),
    doubts={
        "The correlation's interval includes the rule's limit": above.empty
        and pattern.includes(0.8),
        BY_CHANCE: len(above) and not clearly_higher(above, "best_error"),
    },
    caveat=f"On {lower_on}, some of our errors are more than 0.02 below the printed ones"
    if lower_on
    else "",
    not_run=", ".join(of_pixels.name[of_pixels.best_error.isna()].unique()),
)
if len(run):
    flattery = run.final_error - run.best_error
    say(f"""
    The best check of a run lies {flattery.mean():.3f} below its final error on average, and at most
    {flattery.max():.3f}. That is what choosing the moment on the test set gains. It need not all be
    luck, since a network can really get worse as it trains on.
    """)

# %% [markdown]
# The parameter `row` picks one row to look at cell by cell. All the stored cells are in
# `book/results/table_k3.csv`, and `paperlib run table_k3 --full --only-new` adds the missing ones.
# It also takes the name of [a row that you have added](rerunning.py#adding-a-row).

# %% tags=["hide-input"]
added = extra_cells(trained).assign(error_printed="not printed")
in_the_paper = row in set(cells.name)
chosen = cells[cells.name == row] if in_the_paper else added[added.name == row]
if chosen.empty:
    names = [*cells.name.unique(), *added.name.unique()]
    raise ValueError(f"row must be one of: {', '.join(names)}")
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
# > FIXME f"The row {in_markdown(row)} of Table K.3."

# %% tags=["remove-input"]
if in_the_paper:
    by_rate = np.ptp(chosen.groupby("learning_rate").error_printed.mean())
    by_shape = np.ptp(
        chosen.groupby(["width", "hidden_layers"]).error_printed.mean()
    )
    say(f"""
    Read it in threes: within each three, the network is the same and the learning rate falls. In
    the paper's column, the mean error differs by up to {by_rate:.3f} between the learning rates,
    and by up to {by_shape:.3f} between the four shapes of network.
    """)

# %% [markdown]
# (jin-table-1)=
# ## Table 1: the best of each row
#
# Now we take the least error of each row. The paper's is the best of twelve cells. Ours is the best
# of those that are run, and the table says how many that is. Further cells could only lower it.

# %%
covers = covers_beside_printed(results("table1", scale, extra=True))
rows = covers.merge(least_errors(trained))
rows["miss"] = (rows.error - rows.error_printed).round(9)
print(f"{rows.error.count()} of the {len(rows)} rows have an error of ours")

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
# There is a wide range of difficulty to explain. Again we leave the conv rows aside, and allow no
# row to be more than 0.02 higher than the paper's. An error of 0 everywhere would meet that, so we
# also ask that the mean distance from the paper be at most 0.02. Its interval is again over
# collections.


# %%
def reaches(rows):
    miss = (rows.error - rows.error_printed).round(9)
    return miss.max() <= 0.02 and miss.abs().mean() <= 0.02


pixels = rows[rows.variant != "conv"]
done = pixels.dropna(subset="error")
higher, lower = done[done.miss > 0.02], done[done.miss < -0.02]
distance = jackknifed(lambda some: some.miss.abs().mean(), done, "dataset", (0, 1))
print(f"mean distance from the paper: {distance:.3f}")
print(f"of {len(done)} rows, {len(higher)} are higher and {len(lower)} lower")
for low in lower.itertuples():
    print(f"{low.name}: {low.error:.3f}, against {low.error_printed:.2f}")

# %% [markdown]
# (verdict-jin-table-1-the-other-rows)=
# :::{admonition} Table 1: the other rows
# :class: claim
#
# **Claim.** The best errors of the eleven sets of pixels, which are the rows without CNN features.
#
# **Rule.** No row is more than 0.02 higher, and the mean distance is at most 0.02.
# :::

# %% tags=["remove-input"]
verdict(
    "jin",
    "Table 1: the other rows",
    ours=f"""Over {len(done)} rows, the mean distance from the paper is {distance:.3f}. Higher by
    more than 0.02: {", ".join(higher.name) or "none"}. Lower by that much:
    {", ".join(lower.name) or "none"}""",
    agrees=reaches(done) if len(done) else None,
    rivals={
        "One constant answers for all rows": reaches(
            done.assign(error=done.error_printed.median())
        )
    }
    | by_chance(
        "Shuffling the rows",
        [reaches(other) for other in shuffles(done, ["error"])],
    ),
    doubts={
        "The interval includes the rule's limit": higher.empty
        and distance.includes(0.02),
        BY_CHANCE: len(higher) and not clearly_higher(higher, "error"),
    },
    not_run=", ".join(pixels.name[pixels.error.isna()]),
)

# %% [markdown]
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
# This is a pointed test of the paper's idea. The images and their labels are the same, and only the
# distances between them have changed. If the geometry of the data is what makes a problem hard,
# then CC and the dense network's error should fall together.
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
# We ask whether [the cover complexity](cover.py#jin-definition-2-5) is within 10%, and the error
# within 0.02 either way. But any of our choices may move both, so a miss would only show that our
# features differ from the authors', and not that their numbers are wrong. The code that makes the
# features is folded below. It takes over an hour on one core, so this page does not run it.

# %% tags=["remove-input", "helpers"]
show_code(appendix_k_cnn, CnnSettings, cnn_features)


# %%
def same_set(cc, error, printed):
    cc_close = (cc / printed.cover_complexity_printed - 1).abs() <= 0.1
    return cc_close, (error - printed.error_printed).abs().round(9) <= 0.02


conv = rows[rows.variant == "conv"]
made = conv.dropna(subset=["cover_complexity_by_sum", "error"])
cc_close, error_close = same_set(made.cover_complexity_by_sum, made.error, made)
print(f"of {len(made)} rows, CC is close in {cc_close.sum()}")
print(f"and the error in {error_close.sum()}")

# %% tags=["hide-input"]
columns = {
    "Set": made.name,
    "CC, paper": made.cover_complexity_printed,
    "CC, ours": made.cover_complexity_by_sum,
    "Error, paper": made.error_printed,
    "Error, ours": [
        f"{on_test_set(r.error, r.dataset):.3f}" for r in made.itertuples()
    ],
}
table(pd.DataFrame(columns), run_of("table1", scale, "--full"), formats=".2f")

# %% [markdown]
# > Our conv rows beside the paper's. CC is by the authors' sum.
#
# (verdict-jin-table-1-cnn-features)=
# :::{admonition} Table 1: CNN features
# :class: claim
#
# **Claim.** The printed cover complexities and best errors of four sets of CNN features.
#
# **Rule.** In every row, CC is within 10% and the error within 0.02.
# :::

# %% tags=["remove-input"]
middle = made.cover_complexity_printed.median(), made.error_printed.median()
same = np.all([cc_close, error_close])
verdict(
    "jin",
    "Table 1: CNN features",
    ours=f"""With a CNN of our own, CC is within 10% in {cc_close.sum()} of {len(made)} rows, and
    the error within 0.02 in {error_close.sum()}. Our error is the lower one in
    {(made.miss < 0).sum()}""",
    agrees=same if len(made) else None,
    rivals={
        "One CC and one error answer for all rows": np.all(same_set(*middle, made))
    },
    doubts={
        "The paper does not fully fix the CNN, so our features need not be the authors'": not same
    },
    not_run=", ".join(conv.name.drop(made.index)),
)

# %% [markdown]
# Whether the digits match is one question. The paper's point is another: that the features have a
# much smaller CC than the pixels they came from, and a smaller error with it. We pair each conv row
# with its colour pixels, and print the factor by which each number changes. We read "much smaller"
# as a fall of at least a quarter. Each interval pairs the opposite ends of the two numbers' own
# intervals, which errs on the wide side.


# %%
def paired(rows):
    before, after = (rows[rows.variant == name] for name in ("original", "conv"))
    return before.merge(after, on=["dataset", "classes"], suffixes=("", "_conv"))


def both_fall(pairs, cc="cover_complexity", error="error"):
    cc_falls = pairs[f"{cc}_conv"] <= 0.75 * pairs[cc]
    return (cc_falls & (pairs[f"{error}_conv"] < pairs[error])).all()


def factor(new, old):
    return Estimate(new.value / old.value, new.low / old.high, new.high / old.low)


pairs = paired(rows)
whole = pairs.dropna(
    subset=["cover_complexity", "cover_complexity_conv", "error", "error_conv"]
)
cc_kept, error_kept = [], []
for p in whole.itertuples():
    old = Estimate(p.cover_complexity, p.interval_low, p.interval_high)
    new = Estimate(
        p.cover_complexity_conv, p.interval_low_conv, p.interval_high_conv
    )
    cc_kept.append(factor(new, old))
    error_kept.append(
        factor(*(on_test_set(e, p.dataset) for e in (p.error_conv, p.error)))
    )
    print(f"{p.name}\n  CC × {cc_kept[-1]:.2f}\n  error × {error_kept[-1]:.2f}")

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
# (verdict-jin-section-4-1-features-against-pixels)=
# :::{admonition} Section 4.1: features against pixels
# :class: claim
#
# **Claim.** CNN features have a much smaller CC than the original images, and a smaller error.
#
# **Rule.** For every set, CC falls by at least a quarter and the error falls.
# :::

# %% tags=["remove-input"]
their_rows = rows[rows.name.isin([*whole.name, *whole.name_conv])]
dealt = shuffles(their_rows, ["cover_complexity", "error"])
verdict(
    "jin",
    "Section 4.1: features against pixels",
    ours="; ".join(
        f"{name}: CC × {cc:.2f}, error × {error:.2f}"
        for name, cc, error in zip(whole.name, cc_kept, error_kept, strict=True)
    )
    or "No complete pair",
    agrees=both_fall(whole) if len(whole) else None,
    rivals=by_chance(
        "Shuffling the rows", [both_fall(paired(other)) for other in dealt]
    ),
    printed={
        "Table 1 prints four pairs of pixels and features": both_fall(
            pairs, "cover_complexity_printed", "error_printed"
        )
    },
    doubts={
        "An interval includes the rule's limit": any(
            cc.includes(0.75) for cc in cc_kept
        )
        or any(error.includes(1) for error in error_kept)
    },
    not_run=", ".join(pairs.name.drop(whole.index)),
)

# %% [markdown]
# An arrow that points down and to the left is what the paper's idea predicts. Keep in mind that the
# CNN was trained on these very labels, so it has already done much of the learning. Features that
# make a problem easy do not come for free. [A later chapter](representations.py) measures CC in
# other descriptions of the same data.
#
# (weak-rows)=
# ## Two collections to read with care
#
# An error in Table 1 stands for the difficulty of a data set only as far as the protocol brings it
# out. For two of the collections there is reason to wonder.

# %% tags=["remove-input"]
svhn = cells.query("dataset == 'svhn' and variant != 'conv'")
stuck = svhn[svhn.error_printed == svhn.error_printed.max()]
best = svhn.loc[svhn.groupby("variant").error_printed.idxmin()]
assert set(stuck.learning_rate) == {1e-3} and set(best.learning_rate) == {1e-5}
ours = stuck.best_error.dropna()
on_svhn = (
    f"Our own runs of {len(ours)} of those cells give {ours.min():.2f} to {ours.max():.2f}."
    if len(ours)
    else "We have not run those cells, so this is a reading of the printed table only."
)
on_coil = " ".join(
    f"On {r.name} the nearest-neighbour rule has an error of {r.nearest_neighbor_error:.2%}."
    for r in rows.dropna(subset="units").itertuples()
    if r.dataset.startswith("coil")
)
say(f"""
**SVHN.** All {len(stuck)} cells that train on its pixels at the largest learning rate print the
same error, {stuck.error_printed.max():.2f}, whatever the network. That suggests training which has
collapsed to giving one answer. Its best errors come at the smallest rate, at the edge of the grid.
So its entries in Table 1 may hold a good deal of optimization error. {on_svhn}

**COIL.** Each object was photographed every 5 degrees, and every sixth view is a test image. So a
test image has a training image 5 degrees to either side of it, and is no independent draw. These
rows measure how well a network fills in between views. {on_coil}
""")

# %% [markdown]
# ## What we learned
#
# The error in Table 1 is the least that twelve dense networks reach at any check on the test set.
# It describes a data set together with one kind of learner, since the same images become much
# easier in the paper once a CNN has described them. We now have both coordinates of [the paper's
# main figure](law.py).

# %% [markdown]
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
# about 0.02. That is one reason why our rule asks for more than the tolerance.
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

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
# classes, as in the [notation](#notation-jin).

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
)
from booklib.experiments.variants import CnnSettings, cnn_features
from booklib.methods.cnn import appendix_k_cnn
from booklib.pages.display import (
    PRINTED,
    in_markdown,
    panels,
    run_of,
    say,
    show,
    show_code,
    table,
    use_style,
)
from booklib.pages.verdicts import Statement, settled, verdict
from paperlib.reporting.style import BLUE, ORANGE

use_style()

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
    "Table K.4.",
    PRINTED,
)

# %% [markdown]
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
show(
    "Three curves of test error, which fall faster at higher learning rates",
    "Three settings on the small digits. A dot marks the best check of each run.",
)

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
# batches were not ours. We count a cell as agreeing if it is within 0.02 of the printed error. The
# claim is that these errors can be reached, so only a cell that is higher than that counts against
# it.

# %%
trained = results("table_k3", scale, extra=True)  # with any rows that you added
cells = cells_beside_printed(trained)
run = cells.dropna(subset="best_error")  # miss = our best error - the paper's
above, below = run[run.miss > 0.02], run[run.miss < -0.02]
close = len(run) - len(above) - len(below)
print(f"{len(run)} of the {len(cells)} cells are run")
print(f"{close} within 0.02, {len(above)} higher, {len(below)} lower")

# %% tags=["hide-input"]
by_row = run.groupby("name", sort=False)
_, axes = plt.subplots(figsize=(4.7, 1.3 + 0.24 * by_row.ngroups))
axes.axvspan(-0.02, 0.02, color="#E8E8E8")
axes.axvline(0, color="k", lw=0.6)
for place, (_, own) in enumerate(by_row):
    heights = place + 0.04 * (np.arange(len(own)) - (len(own) - 1) / 2)
    axes.plot(own.miss, heights, "o", color=BLUE, ms=3.5, alpha=0.75)
axes.set_yticks(range(by_row.ngroups), run.name.unique(), size=9)
axes.invert_yaxis()
axes.locator_params(axis="x", nbins=5)
axes.set_xlabel("our error less the paper's")
show(
    "For each data set, one dot for each cell, placed by its distance from the paper's error",
    "One dot for each cell that is run. In the grey band it agrees with the paper, and to the left "
    "of it our error is the lower one.",
    run_of("table_k3", scale, "--full"),
)

# %% tags=["remove-input"]


def counted(names):
    """How many cells each row has among these, as in "2 cells each of A, B; 1 cell of C"."""
    counts = names.value_counts(sort=False)
    parts = []
    for count, same in counts.groupby(counts):
        noun = "cell" if count == 1 else "cells"
        each = " each" if len(same) > 1 else ""
        parts.append(f"{count} {noun}{each} of {', '.join(same.index)}")
    return "; ".join(reversed(parts))


def farthest(some, side):
    if some.empty:
        return f"No cell is {side} than the paper's by more than 0.02."
    worst = some.loc[some.miss.abs().idxmax()]
    return f"""Our error is more than 0.02 {side} in {counted(some.name)}. The largest such
    difference is at setting {worst.setting} of {worst["name"]}, with {worst.best_error:.3f}
    against the paper's {worst.error_printed:.2f}."""


differing = pd.concat([above, below])
in_conv = ""
if learned := (differing.variant == "conv").sum():
    in_conv = f"""Conv rows hold {learned} of the {len(differing)} that differ. Their inputs
    come from our own CNN, and are not the paper's."""
flattery = run.final_error - run.best_error
if len(run):
    say(f"""
    The median distance from the paper's error is {run.miss.abs().median():.3f}.
    {farthest(above, "higher")} {farthest(below, "lower")}
    {in_conv}

    The best check of a run lies {flattery.mean():.3f} below its final error on average, and at most
    {flattery.max():.3f}. That is what choosing the moment on the test set gains. It need not all be
    luck, since a network can really get worse as it trains on.
    """)
waiting = cells.name[cells.best_error.isna()]
caveats = []
if len(below):
    caveats.append(f"Our error is lower in {counted(below.name)}")
if len(waiting):
    caveats.append("Part of the table is not run")
verdict(
    "jin",
    "Table K.3",
    claim="The best test errors of twelve settings on fifteen sets, 180 in all",
    ours=f"""Cells within 0.02 of the paper: {close} of the {len(run)} that are run. Higher:
    {len(above)}. Lower: {len(below)}. {in_conv}""",
    rule="No cell is more than 0.02 higher; a caveat if some are that much lower, or are not run",
    agrees=above.empty if len(run) else None,
    caveat=". ".join(caveats) if len(run) and above.empty else "",
    not_run=counted(waiting),
)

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
    f"The row {in_markdown(row)} of Table K.3.",
    run_of("table_k3", scale, "--full"),
    ["", ".2f", ".3f", ".3f"],
)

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
    "The error column of Table 1.",
    run_of("table_k3", scale, "--full"),
    ["", "", ".2f", ".3f", ""],
)

# %% tags=["remove-input"]
pixels = rows[rows.variant != "conv"]
done = pixels.dropna(subset="error")
higher, lower = done[done.miss > 0.02], done[done.miss < -0.02]
agreeing = len(done) - len(higher) - len(lower)


def against(some):
    return "; ".join(
        f"{r.name}, {r.error:.3f} against {r.error_printed:.2f}"
        for r in some.itertuples()
    )


exceptions = ""
if len(higher):
    exceptions += f" (higher: {against(higher)})"
if len(lower):
    exceptions += f" (lower: {against(lower)})"
unexplained = (
    "We do not know why the rows in brackets differ." if exceptions else ""
)
caveat = ""
if len(lower) and higher.empty:
    caveat = f"We reach a lower error than the paper on {', '.join(lower.name)}"
say(f"""
The printed errors run from {rows.error_printed.min():.2f} to {rows.error_printed.max():.2f}, so
there is a wide range of difficulty to explain. Leave the conv rows aside for a moment. Of the other
rows we have {len(done)}, and the number within 0.02 of the paper is {agreeing}{exceptions}.
{unexplained}
""")
verdict(
    "jin",
    "Table 1: the other rows",
    claim="The best errors of the eleven sets of pixels, which are the rows without CNN features",
    ours=f"Rows within 0.02 of the paper: {agreeing} of {len(done)}{exceptions}",
    rule="No row is more than 0.02 higher; a caveat if some are that much lower",
    agrees=higher.empty if len(done) else None,
    caveat=caveat,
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
# So we ask for [the cover complexity](cover.py#jin-definition-2-5) to within 10%, and for the
# error to within 0.02. This time a lower error counts as a miss too, since the question is whether
# we have made the same data set. A miss would show that our features differ from the authors', and
# not that theirs were wrong. The code that makes the features is folded below. It takes over an
# hour on one core, so this page does not run it.

# %% tags=["remove-input", "helpers"]
show_code(appendix_k_cnn, CnnSettings, cnn_features)

# %%
conv = rows[rows.variant == "conv"]
cc_miss = (conv.cover_complexity_by_sum / conv.cover_complexity_printed - 1).abs()
off = (cc_miss > 0.1) | (conv.miss.abs() > 0.02)
print(f"rows with a CC: {cc_miss.count()}, with an error: {conv.error.count()}")
print(f"rows outside the tolerance: {', '.join(conv.name[off]) or 'none'}")

# %% tags=["hide-input"]
started = conv[cc_miss.notna() | conv.error.notna()]
columns = {"Set": started.name}
for short, ours, paper, form in [
    ("ρ", "total_cover_by_sum", "total_cover_printed", ".4f"),
    ("CD", "cover_difference_by_sum", "cover_difference_printed", ".4f"),
    ("CC", "cover_complexity_by_sum", "cover_complexity_printed", ".2f"),
    ("Error", "error", "error_printed", ".3f"),
]:
    printed_form = ".2f" if short == "Error" else form
    columns[short] = [
        f"{'not run' if np.isnan(a) else format(a, form)} ({b:{printed_form}})"
        for a, b in zip(started[ours], started[paper], strict=True)
    ]
shown = pd.DataFrame(columns)
table(
    shown,
    "Our conv rows, with the paper's values in brackets. The covers are by the authors' sum.",
    run_of("table1", scale, "--full"),
)

# %% tags=["remove-input"]
lacking = []
for r in conv.itertuples():
    if pd.isna(r.error) and pd.isna(r.units):
        lacking.append(r.name)
    elif pd.isna(r.error):
        lacking.append(f"{r.name} (its error)")
    elif pd.isna(r.units):
        lacking.append(f"{r.name} (its covers)")
cover_differs = (conv.total_cover_by_sum - conv.total_cover_printed).abs() > 0.001
listed = "; ".join(
    f"{r.Set}: CC {r.CC}, error {r.Error}" for r in shown.itertuples()
)
outside, caveat = "none", ""
if off.any():
    outside = ", ".join(conv.name[off])
    if (conv.miss[off] < -0.02).all() and (cc_miss[off] <= 0.1).all():
        outside += ", where CC is within 10% but our error is lower"
    outside += ". So our CNN is not quite the authors', which is no evidence against their numbers"
elif cover_differs.any():
    caveat = f"""The total cover differs for {", ".join(conv.name[cover_differs])}. It depends on
    how the features are scaled, which the paper leaves open"""
found = f"With the paper's values in brackets, {listed}. Outside the tolerance: {outside}"
verdict(
    "jin",
    "Table 1: CNN features",
    claim="The printed covers and best errors of four sets of CNN features",
    ours=found if len(shown) else "No result",
    rule="CC is within 10% and the error within 0.02; a caveat if ρ is more than 0.001 off",
    agrees=not off.any() if len(shown) else None,
    caveat=caveat,
    not_run=", ".join(lacking),
)

# %% [markdown]
# Whether the digits match is one question. The paper's point is another: that the features have a
# much smaller CC than the pixels they came from, and a smaller error with it. We pair each conv row
# with its colour pixels, and print the factor by which each number changes.

# %%
pairs = rows[rows.variant == "original"].merge(
    conv, on=["dataset", "classes"], suffixes=("", "_conv")
)
pairs["cc_kept"] = (
    pairs.cover_complexity_by_sum_conv / pairs.cover_complexity_by_sum
)
pairs["error_kept"] = pairs.error_conv / pairs.error
whole = pairs.dropna(subset=["cc_kept", "error_kept"])
print(f"complete pairs: {len(whole)} of {len(pairs)}")
for pair in whole.itertuples():
    print(f"{pair.name}: CC × {pair.cc_kept:.2f}, error × {pair.error_kept:.2f}")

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
    "Each arrow leads from a set's pixels to its features. The first panel has the printed values.",
    run_of("table_k3", scale, "--full"),
)

# %% tags=["remove-input"]
both_fall = (whole.cc_kept < 1) & (whole.error_kept < 1)
slight = whole.name[whole.cc_kept > 0.75]
caveat = ""
if len(slight) and both_fall.all():
    caveat = f"CC falls only a little for {', '.join(slight)}"
factors = "; ".join(
    f"{p.name}: CC × {p.cc_kept:.2f}, error × {p.error_kept:.2f}"
    for p in whole.itertuples()
)
verdict(
    "jin",
    "Section 4.1: features against pixels",
    claim="CNN features have a much smaller CC than the original images, and a smaller error",
    ours=factors or "No complete pair",
    rule="Both fall for every set; a caveat if CC falls by less than a quarter",
    agrees=both_fall.all() if len(whole) else None,
    caveat=caveat,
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

# %% tags=["remove-input"]
settled(
    "jin",
    Statement(
        "Table K.4",
        "jin-table-k-4",
        "Twelve settings of width, depth and learning rate",
        "They are the grid of our runs",
    ),
)

# %% [markdown]
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# A network has a true error of 1/2, and we test it on 10,000 independent images. How far is the
# test error likely to stray? And with COIL-20's 240 test images, at a true error of 0.03? What does
# that say about a tolerance of 0.02?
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
# about 0.02. There, look at the numbers and not only at the verdict.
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

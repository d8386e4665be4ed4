# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Table K.3, cell by cell
#
# [The chapter on the errors](dense_networks.py) trains twelve networks on each image set, as Jin et
# al. do, and keeps the best. This part of the report checks those runs against the paper: first
# every cell of its Table K.3, then the error column of its Table 1, and last the rows of CNN
# features. Brackets after a number of ours hold its 95% interval.

# %% tags=["parameters"]
scale = "stored"  # or "paper", to train on this machine: many hours on a CPU

# %% tags=["imports"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from booklib.experiments.registry import results
from booklib.experiments.table1 import covers_beside_printed
from booklib.experiments.table_k3 import (
    cells_beside_printed,
    least_errors,
    size_of_test_set,
)
from booklib.methods.resampling import by_chance, jackknifed, shuffles
from booklib.methods.uncertainty import Estimate, share_of
from booklib.pages.display import note_if_changed, run_of, show, table, use_style
from booklib.pages.verdicts import verdict
from paperlib.reporting.style import BLUE

use_style()
changed = note_if_changed(scale != "stored")

# %% [markdown]
# (jin-table-k-3)=
# ## The single runs
#
# A cell is the least test error of one run of [`error_curve`](dense_networks.py#error-curve), with
# one seed. All the stored cells are in `book/results/table_k3.csv`, and
# `paperlib run table_k3 --full --only-new` adds the missing ones. To read the twelve cells of one
# data set, set the parameter `row` in [the chapter](dense_networks.py#twelve-cells).
#
# How close should we expect to come? The paper prints two decimals, and its starting weights and
# batches were not ours, so we allow 0.02. Only the eleven rows of pixels can be compared in this
# way. The inputs of the conv rows come from a network that the paper does not fully describe, and
# we judge them [by themselves](#conv-rows-compared).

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
# > One dot for each cell that is run, with the conv rows, which the counts above leave out. In the
# > grey band a cell agrees with the paper, and to the left of it our error is the lower one.
#
# Each run is scored at its best check on the test set, and so gains over its final error.
# The gain need not all be luck, since a network can really get worse as it trains on.

# %%
gain = run.final_error - run.best_error
if len(run):
    print(f"gain: {gain.mean():.3f} on average, at most {gain.max():.3f}")

# %% [markdown]
# ### Is 0.02 a demanding tolerance?
#
# One yardstick is the test set itself, which is only a sample. Here is the
# [Clopper-Pearson interval](tools.py#tool-clopper-pearson) of a typical error, for each size of
# test set. COIL's test images are [twelve views of each object](dense_networks.py#weak-rows), which
# may well fail together, so there we count only the objects as independent.


# %%
def on_test_set(error, dataset):
    views = 12 if dataset.startswith("coil") else 1
    trials = size_of_test_set(dataset) // views
    low = share_of(np.arange(trials) < np.floor(round(error * trials, 3))).low
    high = share_of(np.arange(trials) < np.ceil(round(error * trials, 3))).high
    return Estimate(error, low, high)


chance = {}  # how far the interval reaches above the error
for dataset, error in [("cifar10", 0.45), ("coil100", 0.02), ("coil20", 0.05)]:
    interval = on_test_set(error, dataset)
    chance[dataset] = interval.high - error
    print(f"{dataset}: {interval:.3f}")
assert round(0.02 / chance.pop("cifar10")) == 2 and min(chance.values()) > 0.02

# %% [markdown]
# So 0.02 is about twice what chance does on CIFAR, and less than it may do on COIL.
#
# Another
# yardstick is a rival that knows nothing about the settings, and answers all cells of a row with
# that row's middle value. As the next cell shows, it is within 0.02 most of the time, so a
# count of close cells says little.
#
# Our rule therefore has two parts. The paper claims that these errors can be reached, so no cell of
# ours may be more than 0.02 higher. And the settings must matter as they do in the paper. We take
# each row's mean off its cells, and ask that what is left of ours and of the paper's have a
# **correlation** of at least 0.8. A correlation is 1 if two lists rise and fall in proportion, and
# near 0 if they are unrelated. Its interval comes from the [jackknife](law.py#jackknife). The rows
# of one collection share their images, so it leaves out a whole collection at a time.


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
assert changed or (constant_close > len(run) / 2 and not matches(constant))

# %% [markdown]
# The constant fails this rule, and so should our own cells once they are shuffled within each row.
# An error that is too high counts against the paper only if its whole interval is too high, which
# `doubt_about` tests.


# %%
def doubt_about(too_high, error):
    clearly = [
        on_test_set(own[error], own.dataset).low > own.error_printed + 0.02
        for _, own in too_high.iterrows()
    ]
    words = "The errors that are too high are so by less than their sampling error"
    return {words: len(too_high) > 0 and not any(clearly)}


# %% [markdown]
# (verdict-jin-table-k-3)=
# :::{admonition} Table K.3
# :class: claim
#
# **Claim.** The best test errors of twelve settings on each of the eleven sets of pixels.
#
# **Rule.** No cell is more than 0.02 higher, and within rows the correlation is at least 0.8.
# :::

# %% tags=["hide-input"]
shuffled = [matches(other) for other in shuffles(run, ["best_error"], "name")]
at_the_limit = above.empty and pattern.includes(0.8)
lower_on = " and ".join(
    f"{n} on {row}" for row, n in below.name.value_counts().items()
)
caveat = f"Of twelve errors each, {lower_on} are over 0.02 below the printed ones"
verdict(
    "jin",
    "Table K.3",
    ours=f"""Of {len(run)} cells, {close} are within 0.02 of the paper, {len(above)} higher and
    {len(below)} lower. Within rows, the correlation with the paper is {pattern:.2f}""",
    agrees=matches(run) if len(run) else None,
    rivals={"A constant for each row has no correlation": matches(constant)}
    | by_chance("Shuffling the settings of each row", shuffled),
    doubts={"The correlation's interval includes the rule's limit": at_the_limit}
    | doubt_about(above, "best_error"),
    caveat=caveat if len(below) else "",
    not_run=", ".join(of_pixels.name[of_pixels.best_error.isna()].unique()),
)

# %% [markdown]
# ## The best of each row
#
# [The error column of Table 1](dense_networks.py#jin-table-1) holds the least cell of each row.
# Again we leave the conv rows aside, and allow no row to be more than 0.02 higher than the paper's.
# An error of 0 everywhere would meet that, so we also ask that the mean distance from the paper be
# at most 0.02. Its interval is again over collections.


# %%
def agrees(rows):
    miss = (rows.error - rows.error_printed).round(9)
    return miss.max() <= 0.02 and miss.abs().mean() <= 0.02


covers = covers_beside_printed(results("table1", scale, extra=True))
rows = covers.merge(least_errors(trained))
rows["miss"] = (rows.error - rows.error_printed).round(9)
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

# %% tags=["hide-input"]
constant = done.assign(error=done.error_printed.median())
shuffled = [agrees(other) for other in shuffles(done, ["error"])]
at_the_limit = higher.empty and distance.includes(0.02)
verdict(
    "jin",
    "Table 1: the other rows",
    ours=f"""Over {len(done)} rows, the mean distance from the paper is {distance:.3f}. Beyond
    0.02, we have {len(higher)} higher and {len(lower)} lower""",
    agrees=agrees(done) if len(done) else None,
    rivals={"One constant answers for all rows": agrees(constant)}
    | by_chance("Shuffling the rows", shuffled),
    doubts={"The interval includes the rule's limit": at_the_limit}
    | doubt_about(higher, "error"),
    not_run=", ".join(pixels.name[pixels.error.isna()]),
)

# %% [markdown]
# (conv-rows-compared)=
# ## The conv rows
#
# These rows hold [the features of a CNN](dense_networks.py#conv-rows). They depend on a random
# training run, and on several choices that the paper leaves open. We ask whether
# [the cover complexity](cover.py#jin-definition-2-5) is within 10%, and the error within 0.02
# either way. But any of our choices may move both, so a miss would only show that our features
# differ from the authors', and not that their numbers are wrong.


# %%
def same_set(cc, error, printed):
    cc_close = (cc / printed.cover_complexity_printed - 1).abs() <= 0.1
    return cc_close, (error - printed.error_printed).abs().round(9) <= 0.02


conv = rows[rows.variant == "conv"]
made = conv.dropna(subset=["cover_complexity_by_sum", "error"])
cc_close, error_close = same_set(made.cover_complexity_by_sum, made.error, made)
print(f"close in CC: {cc_close.sum()} of {len(made)} rows")
print(f"close in the error: {error_close.sum()}")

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
# > Our conv rows beside the paper's. CC is by [the authors' sum](table1.py), and the errors come
# > from the experiment `table_k3`.
#
# (verdict-jin-table-1-cnn-features)=
# :::{admonition} Table 1: CNN features
# :class: claim
#
# **Claim.** The printed cover complexities and best errors of four sets of CNN features.
#
# **Rule.** In every row, CC is within 10% and the error within 0.02.
# :::

# %% tags=["hide-input"]
middle = made.cover_complexity_printed.median(), made.error_printed.median()
same = np.all([cc_close, error_close])
left_open = (
    "The paper does not fully fix the CNN, so our features need not be the authors'"
)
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
    doubts={left_open: not same},
    not_run=", ".join(conv.name.drop(made.index)),
)

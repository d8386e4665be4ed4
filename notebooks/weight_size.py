# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # The size of the weights against their number
#
# Bartlett's theorems are upper bounds, and very loose ones. A loose bound can point at the wrong
# quantity: the true gap might depend on the number of weights after all, far below the bound. So
# is his title true of real networks? The paper has no experiments, and those of this chapter are
# ours.
#
# The test is simple. Hold the [size](networks.py#sigmoid-networks) of the weights fixed and change
# their number. Then hold their number fixed and change their size. Each time, watch the **gap**,
# which here is the test error minus the training error.
#
# After this chapter you can train a network whose weights have a given size, run that test
# yourself, and say why a small gap is not the same as a good network. Symbols are in the
# [notation](#notation-bartlett).

# %% tags=["parameters"]
scale = "stored"  # or "paper", to train on MNIST on this machine
seed = 0
wrong = 0.2  # the share of flipped labels in the experiments that run on this page

# %% tags=["imports"]
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch

from booklib.data.changes import with_wrong_labels
from booklib.data.toy import load_table
from booklib.experiments.registry import results
from booklib.experiments.weight_size import FIXED_BUDGET, FIXED_WIDTH, budget_run
from booklib.methods.budget import (
    UnitSteps,
    project_l1,
    project_units,
    squared_error,
    train_within_budget,
)
from booklib.pages.display import (
    panels,
    run_of,
    say,
    show,
    show_code,
    table,
    use_style,
)
from booklib.pages.verdicts import verdict
from paperlib.datasets.split import Split
from paperlib.reporting.style import BLUE, GREEN, GREY, ORANGE
from paperlib.training.loop import predict, train
from paperlib.training.networks import dense_network

use_style()

# %% [markdown]
# (within-a-budget)=
# ## Training within a budget
#
# In the second part of [Corollary 3](networks.py#bartlett-corollary-3), the absolute weights of
# each unit sum to at most $A$. We call $A$ the **budget**, and count the bias as a weight.
# Ordinary training respects no budget. So after every step we **project**: each unit that has
# overspent moves to the nearest weights that it can afford.
#
# For two weights, the affordable ones form a diamond. The nearest point of a diamond is often a
# corner.

# %% tags=["hide-input"]
starts = np.array([[1.7, 0.4], [0.9, 1.1], [-0.3, 1.6], [-1.3, -0.7]])
ends = project_l1(torch.tensor(starts), 1.0).numpy()
plt.figure(figsize=(4.2, 3.4))
plt.fill([1, 0, -1, 0], [0, 1, 0, -1], color=BLUE, alpha=0.15)
plt.text(0, 0, "size ≤ 1", ha="center", va="center")
for start, end in zip(starts, ends, strict=True):
    plt.annotate("", end, start, arrowprops={"arrowstyle": "->", "color": GREY})
plt.plot(*starts.T, "s", color=ORANGE, label="after a step")
plt.plot(*ends.T, "o", color=BLUE, label="projected")
plt.gca().set(xlabel="first weight", ylabel="second weight", aspect=1)
plt.legend(loc="lower right")
show(
    "Four points outside a diamond move onto it, two of them onto corners",
    "Projection onto the budget 1. At a corner, one of the weights is exactly 0.",
)

# %% [markdown]
# In numbers, the projection moves every weight toward 0 by the same amount, and stops at 0.

# %%
print(project_l1(torch.tensor([[3.0, -2.0, 0.5]]), budget=3.0).numpy())

# %% [markdown]
# The size was 5.5. Moving each weight by 1 wipes out the smallest, and leaves the size 3. So a
# tight budget makes a unit **sparse**: it keeps a few inputs and drops the rest.
#
# `train_within_budget` does this to every unit after every step. Its code is folded away here.

# %% tags=["remove-input", "helpers"]
show_code(train_within_budget, project_units, UnitSteps)

# %% [markdown]
# ## A small version
#
# We tell odd digits from even ones again, on 300 of scikit-learn's images. A network can overfit
# only if there is something to be misled by, so we flip some of the labels, in the training set
# and the test set alike. No classifier can then expect a test error below the share that we
# flipped.

# %%
x, digit, x_test, digit_test = load_table("digits", seed)


def noisy(digits):
    return with_wrong_labels(digits % 2, wrong, seed)


few = Split(x[:300], noisy(digit[:300]), x_test, noisy(digit_test))

# %% [markdown]
# (budget-run)=
# ### One run
#
# One run trains a layer of tanh units and an output unit on the squared error, as the paper
# imagines, with the same budget for every unit. An example is a mistake if its margin is not
# positive. Besides the two errors, the function notes how large the margins are, and a
# certificate that [the next chapter](certificate.py) explains.

# %% tags=["remove-input"]
show_code(budget_run)

# %% [markdown]
# We start from 32 hidden units and the budget 8. First we change the width, and then the budget.
# On so few images, we take fewer steps and longer ones.

# %%
rows = []
for width, budget in [(8, 8), (32, 8), (128, 8), (32, 2), (32, 32)]:
    run = budget_run(few, width, budget, seed, "cpu", steps=300, learning_rate=0.05)
    seen, unseen = run["train_error"], run["test_error"]
    rows.append([width, budget, seen, unseen, unseen - seen])

columns = ["Width", "Budget", "Training error", "Test error", "Gap"]
small = pd.DataFrame(rows, columns=columns)
table(small, "Sixteenfold changes of the width, and of the budget.", formats="z.3f")

# %% tags=["remove-input"]
say(f"""
Across the three widths at the budget 8, the gap moves by
{np.ptp(small.Gap[small.Budget == 8]):.3f}. Across the three budgets at the width 32, it moves by
{np.ptp(small.Gap[small.Width == 32]):.3f}. This is one seed and a test set of {len(x_test)} images,
so differences of a few hundredths are noise. For a verdict we need more.
""")

# %% [markdown]
# (size-or-number)=
# ## Two sweeps on MNIST
#
# The stored runs call `budget_run` on 1,000 MNIST digits, shrunk to 14 × 14 pixels, with several
# seeds and 10,000 test images. They use three kinds of label:
#
# - **real**: odd against even;
# - **noisy**: the same, with a fifth of the labels flipped;
# - **random**: coin tosses. There is nothing to learn, so the whole gap is memorizing.

# %%
sweep = pd.concat([results("weight_sweep", scale), results("noisy_sweep", scale)])
sweep["gap"] = sweep.test_error - sweep.train_error
runs = {
    "width": sweep[sweep.budget == FIXED_BUDGET],
    "budget": sweep[sweep.width == FIXED_WIDTH],
}
kinds = ["real", "noisy", "random"]
gaps = {
    axis: rows.pivot_table("gap", axis, "labels")[kinds]
    for axis, rows in runs.items()
}

# %% tags=["hide-input"]
source = f"{run_of('weight_sweep', scale)} The noisy labels are `noisy_sweep`."
titles = [
    f"more weights, at budget {FIXED_BUDGET:g}",
    f"larger weights, at width {FIXED_WIDTH}",
]
for axes, (axis, rows), title in zip(panels(2), runs.items(), titles, strict=True):
    for kind, colour, style in zip(
        kinds, [BLUE, GREEN, ORANGE], ["o-", "^-.", "s--"], strict=True
    ):
        own = rows[rows.labels == kind]
        axes.semilogx(own[axis], own.gap, ".", color=colour, alpha=0.3)
        axes.semilogx(gaps[axis][kind], style, color=colour, label=kind)
    axes.set_xticks(gaps[axis].index, [f"{value:g}" for value in gaps[axis].index])
    axes.minorticks_off()
    axes.set(xlabel=axis, ylabel="gap", title=title, ylim=(-0.03, 0.55))
axes.legend(loc="upper left")
show(
    "The gap against the width, and against the budget, for three kinds of label",
    "Test error minus training error. Faint dots are single seeds, and lines join their means.",
    source,
)

# %% [markdown]
# Both panels have the same vertical scale. If the number of weights governed the gap, the first
# would climb as the second does. To put a number on it, we take the largest mean gap of each
# curve, minus its smallest.

# %%
moves = pd.DataFrame({axis: gap.max() - gap.min() for axis, gap in gaps.items()})
shown = moves.reset_index().set_axis(["Labels", "By width", "By budget"], axis=1)
table(shown, "How far the mean gap moves along each sweep.", source)

# %% tags=["remove-input"]
counts, budgets = runs["width"].weights, gaps["budget"].index
narrow = gaps["width"].random
say(f"""
The widths run from {counts.min():,} weights to {counts.max():,}, a factor of
{counts.max() / counts.min():.0f}, and the budgets differ by a factor of only
{budgets.max() / budgets.min():.0f}. Width does count at first. On random labels, going from
{narrow.index[0]} units to {narrow.index[1]} moves the gap from {narrow.iloc[0]:.2f} to
{narrow.iloc[1]:.2f}, and going on to {narrow.index[-1]} takes it to {narrow.iloc[-1]:.2f}.
[Maurey's lemma](#bartlett-lemma-8) leads us to expect this. A very narrow layer cannot make all the
mixtures that its budget allows. Once it is wide enough to hold a good poll, further units add
little.
""")

# %% [markdown]
# ### A small gap is not a small error
#
# It is tempting to conclude that smaller weights are better. But the gap is a difference, and it
# can be small because *both* errors are large. A network that cannot even fit its training set is
# said to **underfit**. So let us look at the two errors themselves.

# %% tags=["hide-input"]
errors = (
    runs["budget"]
    .groupby(["labels", "budget"])[["train_error", "test_error"]]
    .mean()
)
real, flipped = errors.loc["real"], errors.loc["noisy"]
shown = pd.concat([real, flipped], axis=1).reset_index()
shown.columns = [
    "Budget",
    "Real: train",
    "Real: test",
    "Noisy: train",
    "Noisy: test",
]
table(
    shown, f"Mean errors at the width {FIXED_WIDTH}.", source, ["g", *[".3f"] * 4]
)

# %% tags=["remove-input"]
real_gap = gaps["budget"].real
fits = real.index[real.train_error < 0.01].min()  # the least budget that fits
assert real.test_error.iloc[-1] < real.test_error.iloc[0] and fits > budgets[0]
assert flipped.test_error.idxmin() < budgets[-1]
say(f"""
On real labels, the gap rises while the network underfits: from {real_gap.iloc[0]:.3f} to
{real_gap[fits]:.3f} at the budget {fits:g}, where the training error falls below 1%. At the budget
{budgets[-1]:g} it is {real_gap.iloc[-1]:.3f}, and the test error is least at the budget
{real.test_error.idxmin():g}. With clean labels, then, a tight budget buys its small gap by fitting
less, and it makes a worse classifier.

With noisy labels, there is something harmful to fit. The test error is least,
{flipped.test_error.min():.3f}, at the budget {flipped.test_error.idxmin():g}, and rises to
{flipped.test_error.iloc[-1]:.3f} at the largest. This is the trade that
[Theorem 1](#bartlett-theorem-1) describes: the first term of the bound wants large weights, and the
second wants small ones.
""")
verdict(
    "bartlett",
    "Abstract: size, not number",
    claim="""If training finds a network with small weights and a small squared error, its
    generalization depends on the size of the weights rather than their number""",
    ours=f"""On MNIST with its real labels, the gap between test and training error moves by
    {moves.budget.real:.3f} with the size of the weights, and by {moves.width.real:.3f}
    when their number grows {counts.max() / counts.min():.0f}-fold""",
    rule="""The paper has no experiment, so the rule is ours: for real, noisy and random labels,
    the gap moves at least twice as far with the budget as with the width""",
    agrees=(moves.budget >= 2 * moves.width).all(),
    caveat=f"""Smaller is not always better. With real labels, the smallest weights cannot even fit
    the training set, and their test error is {real.test_error.iloc[0]:.3f}, against
    {real.test_error.iloc[-1]:.3f} for the largest""",
    question="Does the size of a network's weights matter more than their number?",
)

# %% [markdown]
# (decay-and-stopping)=
# ## Weight decay and early stopping
#
# Nobody knows the right budget in advance. The paper's Section 3.1 suggests making Theorem 1 hold
# for all budgets at once, as we did [for all margins](machinery.py#bartlett-theorem-1), and then
# minimising the bound. That means minimising the error on the sample *plus a penalty that grows
# with the size of the weights*. Two old habits do something like that:
#
# - **Weight decay** shrinks every weight a little at each step, which amounts to a penalty on the
#   sum of their squares.
# - **Early stopping** starts from small weights, and ends the training before they have grown
#   large.
#
# The paper says that its results support both. An upper bound cannot prove that a habit helps,
# but we can watch. We train a network with no budget on the same 300 digits. As its size we take
# the product of the two layers' largest unit sizes. To choose when to stop, we keep a
# **validation set** of 300 other digits, with labels just as noisy, so that the test set has no
# say.

# %%
centre = few.x_train.mean(axis=0)
x_held, y_held = x[300:600], noisy(digit[300:600])


def error(model, points, labels):
    margins = (2 * labels - 1) * predict(model, points - centre)[:, 0].numpy()
    return np.mean(margins <= 0)


def largest_unit(layer):
    return (layer.weight.abs().sum(1) + layer.bias.abs()).max()


def watch(model):
    hidden, _tanh, output = model
    return {
        "size": largest_unit(hidden) * largest_unit(output),
        "validation": error(model, x_held, y_held),
        "test": error(model, few.x_test, few.y_test),
    }


def history(decay, start):
    model = dense_network(
        [64, 30, 1], seed=start, activation=torch.nn.Tanh, init="torch"
    ).double()
    descent = partial(torch.optim.SGD, momentum=0.9, weight_decay=decay)
    return train(
        model,
        few.x_train - centre,
        2 * few.y_train - 1,
        steps=600,
        learning_rate=0.03,
        loss=squared_error,
        optimizer=descent,
        callbacks=[watch],
        every=25,
        device="cpu",
    )


# %% [markdown]
# We train from three random starts, with and without decay. Early stopping needs no run of its
# own: it is the free run, cut off at its least validation error.

# %%
free = [history(0, seed + start) for start in range(3)]
decayed = [history(0.02, seed + start) for start in range(3)]
last_rows = {
    "Left alone": [curve.iloc[-1] for curve in free],
    "Weight decay": [curve.iloc[-1] for curve in decayed],
    "Early stopping": [curve.loc[curve.validation.idxmin()] for curve in free],
}
ends = pd.DataFrame(
    {name: pd.DataFrame(rows).mean() for name, rows in last_rows.items()}
)

# %% tags=["hide-input"]
names = {"size": "size of the weights", "test": "test error"}
for axes, (name, label) in zip(panels(2), names.items(), strict=True):
    for curves, style, kind in [
        (free, "-", "left alone"),
        (decayed, "--", "weight decay"),
    ]:
        axes.plot(pd.concat(curves).groupby("step")[name].mean(), style, label=kind)
    axes.axvline(
        ends.at["step", "Early stopping"], color=GREY, ls=":", label="early stop"
    )
    axes.set(xlabel="step", ylabel=label, ylim=(0, None))
axes.legend(loc="lower right")
show(
    "The size of the weights and the test error during training, with and without decay",
    "Means of three starts.",
)
shown = ends.loc[["step", "size", "test"]].T.reset_index()
shown.columns = ["Training", "Step", "Size", "Test error"]
table(shown, "Where each kind of training ends.", formats=["", ".0f", ".0f", ".2f"])

# %% tags=["remove-input"]
size, test = ends.loc["size"], ends.loc["test"]
habits = ["Weight decay", "Early stopping"]
found = f"""Left alone, the size reaches {size.iloc[0]:.0f} and the test error {test.iloc[0]:.2f}.
Weight decay ends at {size.iloc[1]:.0f} and {test.iloc[1]:.2f}, and early stopping at
{size.iloc[2]:.0f} and {test.iloc[2]:.2f}"""
say(f"{found}. The flipped labels alone account for an error of {wrong:.2f}.")
verdict(
    "bartlett",
    "Abstract: weight decay and early stopping",
    claim="The results support heuristics that try to keep the weights small, such as these two",
    ours=found,
    rule="Each ends with smaller weights and a lower test error than training that is left alone",
    agrees=(size[habits] < size.iloc[0]).all()
    and (test[habits] < test.iloc[0]).all(),
    caveat=f"""This is one small task, with {wrong:.0%} of its labels flipped. It does not show
    that the smaller weights are the cause""",
)

# %% [markdown]
# ## What we learned
#
# To learn how much a network can overfit, ask how large its weights may grow before you ask how
# many it has. But a small gap is only half of a good classifier. A budget helps where there is
# noise to memorize, and it hurts where it keeps the network from fitting the truth.
# [The next chapter](certificate.py) pays that price on purpose, in return for a guarantee.
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# At the fixed budget and on real labels, does the widest network have a better or a worse test
# error than the narrowest? What would counting weights have predicted?
# :::
#
# :::{dropdown} Solution
# The cell below lists the test errors. Counting weights predicts a disaster for the widest
# network, which has about a hundred weights for each example. Yet it is the narrowest that does
# worst, because a handful of units cannot make the mixture that the task needs. Under a budget,
# width is cheap: it helps the fit, and adds little to the gap.
# :::

# %% tags=["solution"]
by_count = (
    runs["width"].query("labels == 'real'").groupby("weights").test_error.mean()
)
assert by_count.idxmax() == by_count.index.min()
for count, test_error in by_count.items():
    print(f"{count:6,} weights: test error {test_error:.3f}")

# %% [markdown]
# :::{admonition} Exercise 2
# :class: exercise
#
# On random labels, the largest budget fits nearly every training example, and its test error is
# one half. Why does that not contradict Theorem 1, whose bound starts from the margin error?
# :::
#
# :::{dropdown} Solution
# The margins are indeed large, as the cell shows, so the first term of the bound is small. But the
# second term depends on the class, and with this budget the class is rich enough to fit 1,000 coin
# tosses distinctly. That is the [memorizer](margins.py#bartlett-lower-bound) again. A true bound
# *must* then be at least one half. The margins of a network tell us nothing until we compare them
# with the size of its weights.
# :::

# %% tags=["solution"]
tosses = runs["budget"].query("labels == 'random'")
for budget, margin in tosses.groupby("budget").margin_median.mean().items():
    print(f"budget {budget:2g}: median margin {margin:.2f}")

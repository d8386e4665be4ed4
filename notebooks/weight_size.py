# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # The size of the weights against their number
#
# Bartlett's theorems are upper bounds, and very loose ones. A loose bound can point at the wrong
# quantity: the true gap might grow with the number of weights after all, far below the bound. So
# is his thesis true of real networks? The paper has no experiments, and those of this chapter are
# ours.
#
# The thesis has a condition. *If* training finds a network with small weights and a small squared
# error, *then* its generalization depends on the [size](networks.py#sigmoid-networks) of the
# weights rather than on their number. So we must test it on networks that fit their training sets.
# The theorems behind it say that small weights are *enough* for a small gap, and not that large
# weights must do harm.
#
# After this chapter you can change the size of a network's weights apart from their number, say
# what each does to the error, and explain why a small gap is not the same as a good network.
# Symbols are in the [notation](../book/notation.md#notation-bartlett).

# %% tags=["parameters"]
scale = "stored"  # or "paper", to train on the image sets on this machine
seed = 0  # for the experiments that run on this page
wrong = 0.2  # the share of flipped labels in those, from 0.05 to 0.45

# %% tags=["imports"]
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch

from booklib.data.changes import with_wrong_labels
from booklib.data.toy import load_table
from booklib.experiments.registry import results
from booklib.experiments.size_and_number import (
    fitting_run,
    largest_unit,
    train_until_fit,
)
from booklib.experiments.weight_size import FIXED_WIDTH, budget_run
from booklib.methods.budget import (
    UnitSteps,
    layers_of,
    project_l1,
    project_units,
    squared_error,
    train_within_budget,
)
from booklib.methods.resampling import by_chance, shuffles
from booklib.methods.uncertainty import mean_of
from booklib.pages.display import (
    finding,
    not_run,
    note_if_changed,
    panels,
    run_of,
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
changed = note_if_changed((scale, seed, wrong) != ("stored", 0, 0.2))

# %% [markdown]
# (size-or-number)=
# ## Size and number, taken apart
#
# Our network has one layer of tanh units and one output. It learns from the squared error, as the
# paper imagines, for at least 200 steps, and until no training example is wrong and that error is
# below 0.05. As its **size** we take the size of the output unit, times that of the largest hidden
# unit, because [the product of the layers' sizes is what counts](sharpness.py#sharp-corollaries) in
# our sharper bounds. The paper has one limit $A$ for all the units instead, and we shall try that
# too. In this chapter the **gap** is the test error minus the training error. Since every network
# fits, that is just its test error.
#
# We change the *number* of weights by the width. In ordinary training that would change their size
# too, since each new unit brings an output weight of its own. So we start each output weight at
# about one over the width, and give it steps to match.
#
# We change the *size* in three ways:
#
# - **Start.** Multiply the hidden layer's random start by a factor. Training moves the weights only
#   as far as it must, so they stay large. Larger weights get longer steps, or they would not fit.
# - **Decay.** Take the largest start, and shrink all weights a little at each of the first 200
#   steps. This is called **weight decay**.
# - **Wrong labels.** Flip some labels, in the training set and the test set alike. It takes larger
#   weights to memorize them.

# %% tags=["remove-input"]
show_code(fitting_run, train_until_fit, largest_unit)

# %% [markdown]
# Here is a small version, which tells odd digits from even ones on 300 of scikit-learn's images.

# %%
x, digit, x_test, digit_test = load_table("digits", seed)
clean = Split(x[:300], digit[:300] % 2, x_test, digit_test % 2)
rows = []
for width, start, decay in [(40, 1, 0), (1000, 1, 0), (40, 25, 0), (40, 25, 0.01)]:
    run = fitting_run(clean, width, start, decay, seed)
    size = run["hidden_size"] * run["output_size"]
    rows.append([width, start, f"{decay:g}", round(size, -1), run["test_error"]])

small = pd.DataFrame(rows, columns=["Width", "Start", "Decay", "Size", "Gap"])
grown = small.Size / small.Size[0]
assert changed or (grown[1] < 1.3 and grown[2] > 3 and grown[3] < 1)
table(small, formats=["", "", "", ",.0f", ".2f"])

# %% [markdown]
# > Four networks that fit.
#
# The second network has 25 times the weights of the first, and about the same size. The third has
# as many weights as the first, and a larger size, which the decay of the fourth takes away again.
# So the two quantities can be moved apart. But on one seed and a small test set, a few hundredths
# of gap are noise.
#
# ## The experiment
#
# `results` loads stored runs of the full experiment, which [you can repeat](rerunning.py). They use
# two standard sets of pictures in ten classes, shrunk to 14 × 14 pixels: MNIST's handwritten digits
# and Fashion-MNIST's clothes. The task is to tell classes 0 to 4 from classes 5 to 9, with 500
# training pictures and 10,000 for the test. At each of four widths, we try the starts 1, 25 and
# 100, then the decays 0.003 and 0.01, and then 10% and 30% of wrong labels. Each of ten seeds draws
# its own training set and first weights.

# %%
NAMES = {"mnist": "MNIST", "fashion-mnist": "Fashion-MNIST"}
runs = results("size_and_number", scale)
runs["dataset"] = runs.dataset.map(NAMES)
runs["size"] = runs.hidden_size * runs.output_size
runs["gap"] = runs.test_error - runs.train_error
WAYS = {  # the runs of each way of changing the size
    "start": "decay == 0 and wrong == 0",
    "decay": "start == 100",
    "wrong": "start == 1",
}
fewest, most = runs.weights.min(), runs.weights.max()
print(f"{len(runs)} networks, with {fewest:,} to {most:,} weights")
print(f"largest training error: {runs.train_error.max():g}")
missing = not_run(sorted(set(NAMES.values()) - set(runs.dataset)))
assert changed or (runs.train_error.max() == 0 and runs.squared_error.max() < 0.05)

# %% tags=["hide-input"]
source = run_of("size_and_number", scale)
LOOKS = {"start": (BLUE, "o"), "decay": (GREEN, "^"), "wrong": (ORANGE, "s")}


def draw_gaps(axes, own, way, steps, along, **style):
    """One point for each value of `steps`, with its interval over the seeds."""
    groups, (colour, marker) = own.groupby(steps), LOOKS[way]
    gap, low, _ = np.array([mean_of(group.gap) for _, group in groups]).T
    places = groups[along].mean()
    axes.errorbar(places, gap, gap - low, color=colour, marker=marker, **style)
    axes.set(xscale="log", yscale="log", ylabel="gap", ylim=(0.085, 0.75))
    axes.set_yticks([0.1, 0.2, 0.3, 0.5], ["0.1", "0.2", "0.3", "0.5"])
    axes.minorticks_off()


for dataset, pictures in runs.groupby("dataset", sort=False):
    by_size, by_number = panels(2)
    for way, chosen in WAYS.items():
        own = pictures.query(chosen)
        draw_gaps(by_size, own.query("width == 40"), way, way, "size", label=way)
        wide = own.query("width == 5000")
        draw_gaps(by_size, wide, way, way, "size", ls="--", mfc="white")
    for (_, decay, share), own in pictures.groupby(["start", "decay", "wrong"]):
        way = "wrong" if share else "decay" if decay else "start"
        draw_gaps(by_number, own, way, "width", "weights")
    by_size.set(xlabel="size of the weights", title=dataset)
    by_size.set_xticks([500, 1000, 2000, 4000], ["500", "1000", "2000", "4000"])
    by_size.legend(loc="upper right")
    by_number.set(xlabel="number of weights", title=dataset)
means = runs.groupby(["dataset", "start", "decay", "wrong", "width"]).gap.mean()
assert changed or (means.unstack()[5000] < means.unstack()[40]).all()
assert changed or (round(fewest / 500), round(most / 500, -2)) == (16, 2000)
show("The gap rises with the weights' size, and not with their number", source)

# %% [markdown]
# > The gap against the size, where solid lines are the narrowest networks and dashed lines the
# > widest, and against the number, with a line for each setting. Points are means over the seeds,
# > and bars their 95% intervals, most of which are smaller than the marks. Both axes are
# > logarithmic.
#
# Look at the number first. No line ends higher than it starts. With two thousand weights for each
# example, the networks do as well as with sixteen, or better. Counting weights gives no hint of
# that.
#
# Now the size. In the narrow networks, the largest start does harm, and decay undoes it. Wrong
# labels force larger weights, and a much larger gap. But a large start hurts the narrow networks
# far more than the wide ones, and the wide ones on Fashion-MNIST not at all. And the size alone
# does not fix the gap: at the same size, it is far larger with wrong labels than with true ones. An
# upper bound allows both.
#
# ### The rule
#
# For the [verdict](table1.py#first-verdict) we need a rule. We ask what a *doubling* of each
# quantity does. For each seed, we fit a plane to the gaps, over the logarithms of the size and of
# the number. That gives two slopes, and ten independent seeds give each a 95% interval, in
# brackets. The seeds share their test pictures, so the interval is for those pictures.
#
# On both data sets and in all three ways, the slope for the size must be positive, and at least
# twice that for the number. A gap that *falls* with the number does not count against an upper
# bound. But if it falls half as fast as it rises with the size, we add a caveat. We fixed this rule
# after a small trial on digits, and before these runs. It names no measure of size.


# %%
def slopes(runs):
    """For each data set and way: the two slopes, with a column for each seed."""
    found = {}
    for way, chosen in WAYS.items():
        families = runs.query(chosen).groupby(["dataset", "seed"], sort=False)
        for (dataset, _), own in families:
            logs = np.c_[np.log2(own[["size", "weights"]]), np.ones(len(own))]
            plane = np.linalg.lstsq(logs, own.gap, rcond=None)[0]
            found.setdefault((dataset, way), []).append(plane[:2])
    return {case: np.transpose(pairs) for case, pairs in found.items()}


def leads(size, number):  # both must be positive
    return [mean_of(size), mean_of(size - 2 * number)]


def missed_cases(found):
    return {
        case
        for case, pair in found.items()
        if not all(lead.low > 0 for lead in leads(*pair))
    }


def size_leads(runs):
    return not missed_cases(slopes(runs))


# %% tags=["hide-input"]
planes = slopes(runs)
points = {case: [mean_of(100 * each) for each in planes[case]] for case in planes}
rows = [
    [f"{dataset}, {way}", f"{size:z.2f}", f"{number:z.2f}"]
    for (dataset, way), (size, number) in points.items()
]
of_size, of_number = np.mean(list(planes.values()), axis=2).T
assert changed or of_size.min() > 0 > of_number.max()
assert changed or (-2 * of_number > of_size).any()  # which calls for the caveat
by_share = runs.query(WAYS["wrong"]).groupby(["dataset", "wrong"])["size"].mean()
assert changed or (by_share[:, 0.3] / by_share[:, 0.0]).between(1.5, 2.5).all()
table(pd.DataFrame(rows, columns=["Case", "By size", "By number"]), source)

# %% [markdown]
# > Percentage points of gap for a doubling, with the other quantity held fixed.
#
# Every slope for the size is positive, and every slope for the number is negative. With true
# labels, though, the two are of the same order, and a rule that ignored the sign would not be met.
# The huge slopes for wrong labels are no effect of the size alone, which only about doubles there:
# flipped labels make the task harder, and would raise the test error at any size.
#
# We try the rule on two empty rivals, which know nothing about the size and so ought to fail. In
# one, the sizes are shuffled among the networks of each seed. The other is the world that counting
# weights suggests, in which the gaps grow like the root of the number.

# %%
runs["family"] = runs.dataset + runs.seed.astype(str)
shuffled = [size_leads(rows) for rows in shuffles(runs, ["size"], within="family")]
counting = runs.assign(gap=runs.gap * np.sqrt(runs.weights / most))
print(f"our runs pass: {size_leads(runs)}")
print(f"shuffled sizes pass: {sum(shuffled)} of {len(shuffled)} times")
print(f"counting weights passes: {size_leads(counting)}")
assert changed or not (any(shuffled) or size_leads(counting))

# %% [markdown]
# Neither rival passes.
#
# ### What the rule does not see
#
# A plane has one slope for all widths. Here is the slope for the size at each width alone.


# %% tags=["hide-input"]
def slope_for_size(own):
    seeds = [one for _, one in own.groupby("seed")]
    lines = [np.polyfit(np.log2(one["size"]), one.gap, 1) for one in seeds]
    return mean_of([100 * slope for slope, _ in lines])


by_width = {}
for dataset, pictures in runs.query(WAYS["start"]).groupby("dataset", sort=False):
    widths = pictures.groupby("width")
    by_width[dataset] = {width: slope_for_size(own) for width, own in widths}
mnist, fashion = by_width.get("MNIST", {}), by_width.get("Fashion-MNIST", {})
harmed_on_clothes = [width for width in fashion if fashion[width].low > 0]
assert changed or all(slope.low > 0 for slope in mnist.values())
assert changed or fashion[5000].high < 0
shown = pd.DataFrame(by_width).map(lambda slope: f"{slope:z.2f}")
table(shown.reset_index(names="Width"), source)

# %% [markdown]
# > Percentage points of gap for a doubling of the size by the start.
#
# On MNIST, larger weights do harm at every width, though far less in the widest networks. On
# Fashion-MNIST they do harm only in the narrowest, and in the widest they even help a little.
#
# The measure of size matters too. The paper's abstract limits the largest unit of any layer, and
# the first part of [Corollary 3](networks.py#bartlett-corollary-3) limits the output unit alone.

# %% tags=["hide-input"]
measures = {
    "Largest unit": np.maximum(runs.hidden_size, runs.output_size),
    "Output unit": runs.output_size,
}
others = {name: slopes(runs.assign(size=size)) for name, size in measures.items()}
shown = pd.DataFrame({"Case": [f"{dataset}, {way}" for dataset, way in planes]})
for name, found in others.items():
    shown[name] = [f"{mean_of(100 * size):z.2f}" for size, _ in found.values()]
by_largest, by_output = map(missed_cases, others.values())
assert changed or by_output == {("MNIST", "start")}
table(shown, source)

# %% [markdown]
# > The plane's slope for the size, by two other measures.
#
# Neither would meet the rule in all six cases. The largest unit misses it with wrong labels, and
# the output unit with the start on MNIST. One layer can shrink while the other grows, and the
# product counts both.
#
# (verdict-bartlett-abstract-size-not-number)=
# :::{admonition} Abstract: size, not number
# :class: claim
#
# **In plain words.** Does a network's error grow with the size of its weights, and not with their
# number?
#
# **Claim.** If training finds a large network with small weights and a small squared error on the
# training set, its generalization depends on the size of the weights rather than their number.
#
# **Rule.** The paper has no experiment, so the rule is ours: on two data sets, and for three ways
# to change the size, the gap's slope for the size is clearly above 0, and above twice that for the
# number.
# :::

# %% tags=["hide-input"]
intervals = [lead for pair in planes.values() for lead in leads(*pair)]
softened = all(own[5000].high < own[40].low / 2 for own in by_width.values())
caveats = {  # each with whether this run shows it
    "More weights lower the error.": of_number.max() < 0,
    "Width undoes most of the harm of a large start.": softened,
    "On clothes, a large start harms only the narrowest networks.": (
        harmed_on_clothes == [40]
    ),
    "Our size is the product of the layers' sizes.": True,
    "The abstract's, that of the largest unit, meets the rule only with true labels.": (
        by_largest == {(dataset, "wrong") for dataset in by_width}
    ),
}
assert changed or all(caveats.values())
verdict(
    "bartlett",
    "Abstract: size, not number",
    ours="Every network fits its training set. "
    + " ".join(
        f"""On {dataset}, doubling the weights' size by a larger random start changes the test
        error by {size:+.2f} percentage points, and doubling their number by {number:+.2f}."""
        for (dataset, way), (size, number) in points.items()
        if way == "start"
    ),
    agrees=size_leads(runs),
    rivals=by_chance("A shuffled size", shuffled)
    | {"The gap grows like the root of the number": size_leads(counting)},
    doubts={"An interval includes 0": any(lead.includes(0) for lead in intervals)},
    caveat=" ".join(words for words, shows in caveats.items() if shows),
    not_run=missing,
)

# %% [markdown]
# So the thesis holds in the direction that Bartlett's theorems point: at a given size, a hundred
# times as many weights do no harm. That is so although even our smallest weights are far too large
# for his bound to say anything. The bound must allow for the worst network of a given size, and
# training on a wide layer seems to find a much better one.
#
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
show("Four points outside a diamond move onto it, two of them onto corners")

# %% [markdown]
# > Projection onto the budget 1. At a corner, one of the weights is exactly 0.
#
# In numbers, the projection moves every weight toward 0 by the same amount, and stops at 0.

# %%
print(project_l1(torch.tensor([[3.0, -2.0, 0.5]]), budget=3.0).numpy())

# %% [markdown]
# The size was 5.5. Moving each weight by 1 wipes out the smallest, and leaves the size 3. So a
# tight budget makes a unit **sparse**: it keeps a few inputs and drops the rest.
#
# `train_within_budget` does this to every unit after every step.

# %% tags=["remove-input", "helpers"]
show_code(train_within_budget, project_units, UnitSteps)

# %% [markdown]
# (budget-run)=
# ### A small gap is not a small error
#
# A budget lets us make the weights as small as we like, and the gap with them. But the gap can be
# small because *both* errors are large. A network that cannot even fit its training set is said to
# **underfit**. It is outside Bartlett's thesis, and it shows what the condition is for.
#
# One run gives every unit the same budget. Besides the two errors, it notes how large the margins
# are, and a bound on the error that we need only for [the certificates](certificate.py).

# %% tags=["remove-input"]
show_code(budget_run)

# %% [markdown]
# We go back to the 300 small digits, and flip some of the labels, in the training set and the test
# set alike. No classifier can then expect a test error below the share that we flipped.


# %%
def noisy(digits, seed):
    return with_wrong_labels(digits % 2, wrong, seed)


few = Split(x[:300], noisy(digit[:300], seed), x_test, noisy(digit_test, seed))
seen, unseen = [], []
for budget in (2, 8, 32):
    run = budget_run(few, 32, budget, seed, "cpu", steps=300, learning_rate=0.05)
    seen.append(run["train_error"])
    unseen.append(run["test_error"])
    print(f"budget {budget:2}: training {seen[-1]:.2f}, test {unseen[-1]:.2f}")
assert changed or (seen[0] > seen[1] > seen[2] and unseen[0] < unseen[2])

# %% [markdown]
# With the largest budget, the network memorizes flipped labels: its training error is the lowest,
# and its test error is higher than with the tightest.
#
# The stored runs vary the budget in the same way, for odd against even on 1,000 MNIST digits, again
# at 14 × 14 pixels, with 100 hidden units. Their labels are **real**, or **noisy** with a fifth of
# them flipped, or, for Exercise 2, **random** coin tosses.

# %% tags=["hide-input"]
mnist_scale = scale if mnist else "stored"  # a rerun needs MNIST
sweep = pd.concat(
    [results("weight_sweep", mnist_scale), results("noisy_sweep", mnist_scale)]
)
by_budget = sweep[sweep.width == FIXED_WIDTH].groupby(["labels", "budget"])
errors = by_budget[["train_error", "test_error", "margin_median"]].mean()
for axes, labels in zip(panels(2), ["real", "noisy"], strict=True):
    own = errors.loc[labels]
    axes.semilogx(own.test_error, "o-", label="test")
    axes.semilogx(own.train_error, "s--", label="training")
    axes.set_xticks(own.index, [f"{budget:g}" for budget in own.index])
    axes.minorticks_off()
    axes.set(xlabel="budget", ylabel="error", ylim=(-0.01, 0.4))
    axes.set_title(f"{labels} labels")
    axes.legend(loc="lower left" if labels == "noisy" else "upper right")
real, flipped = errors.loc["real"], errors.loc["noisy"]
real_gap = real.test_error - real.train_error
assert changed or real.test_error.idxmax() == real_gap.idxmin() == real.index[0]
assert changed or flipped.index[0] < flipped.test_error.idxmin() < flipped.index[-1]
show(
    "Both errors fall with the budget, until noisy labels turn the test error up",
    f"{run_of('weight_sweep', mnist_scale)} The noisy labels are `noisy_sweep`.",
)

# %% [markdown]
# > The two errors against the budget, as means over the seeds.
#
# With real labels, the tightest budget has almost no gap, and is the worst classifier. With noisy
# labels there is something harmful to fit, and the best budget lies in between. This is the trade
# that [Theorem 1](machinery.py#bartlett-theorem-1) describes: the first term of the bound wants
# large weights, and the second wants small ones.
#
# (decay-and-stopping)=
# ## Weight decay and early stopping
#
# Nobody knows the right budget in advance. The paper's Section 3.1 suggests making Theorem 1 hold
# for all budgets at once, as we did [for all margins](machinery.py#bartlett-theorem-1), and then
# minimising the bound. That means minimising the error on the sample *plus a penalty that grows
# with the size of the weights*. Two old habits do something like that:
#
# - Weight decay amounts to a penalty on the sum of the squared weights.
# - **Early stopping** starts from small weights, and ends the training before they have grown
#   large.
#
# The paper says that its results support both. An upper bound cannot prove that a habit helps,
# but we can watch. We train a network with no budget on 300 of the small digits, with noisy labels.
# To choose when to stop, we keep a **validation set** of 300 others, with labels just as noisy, so
# that the test set has no say. Each repeat splits the digits and flips the labels afresh.


# %%
def history(repeat, decay=0, reseed=0):
    x, digit, x_test, digit_test = load_table("digits", repeat)
    y, y_test = 2 * noisy(digit, repeat) - 1, 2 * noisy(digit_test, repeat) - 1
    x, x_test = x - x[:300].mean(axis=0), x_test - x[:300].mean(axis=0)

    def error(model, points, labels):
        return np.mean(labels * predict(model, points)[:, 0].numpy() <= 0)

    def watch(model):
        hidden, output = layers_of(model)
        return {
            "size": largest_unit(hidden) * largest_unit(output),
            "validation": error(model, x[300:600], y[300:600]),
            "test": error(model, x_test, y_test),
        }

    model = dense_network(
        [64, 30, 1], seed=repeat + reseed, activation=torch.nn.Tanh, init="torch"
    ).double()
    return train(
        model,
        x[:300],
        y[:300],
        steps=600,
        learning_rate=0.03,
        loss=squared_error,
        optimizer=partial(torch.optim.SGD, momentum=0.9, weight_decay=decay),
        callbacks=[watch],
        every=25,
        device="cpu",
    )


# %% [markdown]
# Early stopping needs no run of its own: it is the free run, cut off at its least validation error.
# A habit counts as helpful if, over ten repeats, it clearly lowers both the size and the test
# error. Our empty rival is to train again with another seed, which cannot help.

# %%
repeats = range(seed, seed + 10)
free = [history(repeat) for repeat in repeats]
decayed = [history(repeat, decay=0.02) for repeat in repeats]
ends = {
    "Weight decay": [curve.iloc[-1] for curve in decayed],
    "Early stopping": [curve.loc[curve.validation.idxmin()] for curve in free],
    "Another seed": [history(repeat, reseed=100).iloc[-1] for repeat in repeats],
}
alone = pd.DataFrame([curve.iloc[-1] for curve in free], index=repeats)
size, test, helps = {}, {}, {}
for name, rows in ends.items():
    change = pd.DataFrame(rows, index=repeats) - alone
    size[name], test[name] = mean_of(change["size"]), mean_of(change.test)
    helps[name] = size[name].high < 0 and test[name].high < 0
assert changed or list(helps.values()) == [True, True, False]

# %% tags=["hide-input"]
names = {"size": "size of the weights", "test": "test error"}
left_alone = pd.concat(free).groupby("step").mean()
with_decay = pd.concat(decayed).groupby("step").mean()
stop = np.mean([row.step for row in ends["Early stopping"]])
for axes, (name, label) in zip(panels(2), names.items(), strict=True):
    axes.plot(left_alone[name], label="left alone")
    axes.plot(with_decay[name], "--", label="weight decay")
    axes.axvline(stop, color=GREY, ls=":", label="early stop")
    axes.set(xlabel="step", ylabel=label)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
show("Size and test error during training: with decay, both end lower")

# %% [markdown]
# > Means of the ten repeats. The dotted line is the mean step of the early stops.

# %% tags=["hide-input"]
rows = [[name, f"{size[name]:z.0f}", f"{test[name]:z.2f}"] for name in ends]
table(pd.DataFrame(rows, columns=["Habit", "Size", "Test error"]))

# %% [markdown]
# > What each habit changes, against training that is left alone.
#
# Both habits lower the size and the test error, and another seed does not. But this is one small
# task, chosen to have noise to memorize, and the intervals are over splits of the same digits. The
# weights grow during training, so an earlier stop is bound to leave them smaller; only its test
# error is news. Early stopping also gets the validation labels, which the others do not use. And a
# habit changes more than the size, so none of this shows that the smaller weights are the cause.
#
# (verdict-bartlett-abstract-weight-decay-and-early-stopping)=
# :::{admonition} Abstract: weight decay and early stopping
# :class: claim
#
# **Claim.** The results support heuristics that try to keep the weights small, such as weight decay
# and early stopping.
#
# **Rule.** Each clearly lowers the size of the weights, and the test error.
# :::

# %% tags=["hide-input"]
decay, stopping, restart = ends
intervals = [size[decay], size[stopping], test[decay], test[stopping]]
verdict(
    "bartlett",
    "Abstract: weight decay and early stopping",
    ours=f"""On small digits with noisy labels, decay changes the test error by
    {test[decay]:z.2f}, and early stopping by {test[stopping]:z.2f}. They change the size by
    {size[decay]:z.0f} and {size[stopping]:z.0f}""",
    agrees=helps[decay] and helps[stopping],
    rivals={f"{restart} changes the error by {test[restart]:z.2f}": helps[restart]},
    doubts={"An interval includes 0": any(each.includes(0) for each in intervals)},
)

# %% [markdown]
# ## What we learned

# %% tags=["remove-input"]
assert changed or all(one.low > 0 > other.high for one, other in points.values())
if not changed:
    true_labels = [planes["MNIST", way] for way in ("start", "decay")]
    larger, more = 100 * np.mean(true_labels, axis=(0, 2))
    clothes = [planes["Fashion-MNIST", way] for way in ("start", "decay")]
    assert (abs(np.mean(clothes, axis=2)) < abs(np.mean(true_labels, axis=2))).all()
    finding(f"""**On handwritten digits, larger weights raised the error; more weights lowered
    it.** Among networks that fit correctly labelled examples, doubling the weights' size added
    {larger:.1f} percentage points on average. Doubling their number removed {-more:.1f}.""")

# %% [markdown]
# Those are the means of MNIST's slopes for the start and the decay. On clothes, both effects were
# weaker. Throughout, more weights did no harm, and larger ones often did. So to learn how much a
# network can overfit, ask how large its weights are before you ask how many it has. But size is not
# all: width softens the harm of large weights, and noisy labels raise the gap far more than the
# size would tell. Nor is a small gap enough. A budget helps where there is noise to memorize, and
# it hurts where it keeps the network from fitting the truth. [A certificate](certificate.py) pays
# that price on purpose, in return for a guarantee.
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# The widest networks with the largest start have large weights, and yet a small gap. Does that
# contradict Theorem 1, or [the lower bound](sharpness.py#bartlett-lower-bound)?
# :::
#
# :::{dropdown} Solution
# Neither. Theorem 1 caps the gap, and any smaller one is allowed. The lower bound says that each
# learner fails on *some* distribution, which it builds for the purpose, and pictures of digits are
# not that one. One may guess at the cause: each large random unit adds its own noise to the output,
# and a wide layer averages that noise away. The cell shows the gap falling as the width grows,
# while the size hardly moves.
# :::

# %% tags=["solution"]
large = runs.query("start == 100 and decay == 0")
for (dataset, width), own in large.groupby(["dataset", "width"]):
    size, gap = own[["size", "gap"]].mean()
    print(f"{dataset}, width {width:4}: size {size:,.0f}, gap {gap:.3f}")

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
# tosses distinctly. That is the [memorizer](margins.py#memorizer) again. A true bound
# *must* then be at least one half. The margins of a network tell us nothing until we compare them
# with the size of its weights.
# :::

# %% tags=["solution"]
for budget, margin in errors.margin_median["random"].items():
    print(f"budget {budget:2g}: median margin {margin:.2f}")
loosest = errors.loc["random"].iloc[-1]
assert changed or (loosest.train_error < 0.05 and loosest.margin_median > 0.9)
assert changed or abs(loosest.test_error - 0.5) < 0.02

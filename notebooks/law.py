# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # Figure 3: error against cover complexity
#
# We now have two numbers for each image set: its [cover complexity](cover.py#jin-definition-2-5)
# CC, which needs no training, and [the least error](dense_networks.py#jin-table-1) that a dense
# network reaches on it. The most striking finding of Jin et al. is that one predicts the other.
# With $K$ classes, over all fifteen sets,
#
# $$
# \frac{\text{error}}{\sqrt K} \approx 0.014\; CC.
# $$
#
# Does that follow from the printed table? Does it follow from our own runs? And would another line
# do as well? After this chapter you can fit this law, say what its $R^2$ measures, and judge how
# much fifteen points can establish.
#
# This is the second half of the paper's Section 4.1. The paper writes $\mathcal E(f)$ for the
# error; see also the [notation](../book/notation.md#notation-jin).

# %% tags=["parameters"]
scale = "stored"  # or "paper", to measure and train here: many hours on a CPU
seed = 0  # decides the small experiment

# %% tags=["imports"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from booklib.data.toy import load_table
from booklib.experiments import published
from booklib.experiments.predictors import through_origin
from booklib.experiments.registry import results
from booklib.experiments.table1 import cover_row, covers_beside_printed
from booklib.experiments.table_k3 import (
    error_curve,
    extra_errors,
    least_errors,
    size_of_test_set,
)
from booklib.methods.resampling import by_chance, jackknifed, shuffles
from booklib.methods.uncertainty import Estimate
from booklib.pages.display import (
    PRINTED,
    finding,
    in_markdown,
    note_if_changed,
    panels,
    run_of,
    show,
    table,
    use_style,
)
from booklib.pages.verdicts import verdict
from paperlib.reporting.style import COLOURS, GREY

use_style()
changed = note_if_changed((scale, seed) != ("stored", 0))

# %% [markdown]
# ## The experiment in small
#
# Each point of the paper's figure is one data set, measured in two independent ways. To see that at
# work, we make five data sets from scikit-learn's digits, by adding more and more noise to the
# pixels. For each we compute CC, and then train one small network, with the functions behind Table
# 1: [`cover_row`](table1.py#cover-row) and [`error_curve`](dense_networks.py#error-curve).

# %%
digits = load_table("digits", seed)
rng = np.random.default_rng(seed)


def one_point(noise):
    noisy = digits.mapped(
        lambda z: (z + noise * rng.standard_normal(z.shape)).clip(0, 1)
    )
    errors = error_curve(
        noisy, hidden_layers=1, width=64, learning_rate=0.003, steps=200, seed=seed
    )
    return cover_row(noisy)["cover_complexity"], errors.iloc[-1]


points = {noise: one_point(noise) for noise in (0.0, 0.2, 0.4, 0.6, 0.8)}
for noise, (complexity, error) in points.items():
    print(f"noise {noise}: CC = {complexity:.1f}, error {error:.2f}")

# %% [markdown]
# The two rise together. To say whether they rise *in proportion*, we fit a line through the origin.
# The origin is a natural anchor: a CC of 0 means that every input coincides with a training point,
# and then a network that fits its training set makes no mistakes.
#
# For points $(x_i, y_i)$, the slope $c$ that makes the sum of the squared misses $(y_i - c\,x_i)^2$
# least is found by setting the derivative to 0. We score the line by $R^2$, the share of the
# variation in $y$ that it accounts for:
#
# $$
# \begin{aligned}
# c &= \frac{\sum_i x_i y_i}{\sum_i x_i^2}, \\
# R^2 &= 1 - \frac{\sum_i (y_i - c\,x_i)^2}{\sum_i (y_i - \bar y)^2}.
# \end{aligned}
# $$
#
# Here $\bar y$ is the mean of the $y_i$. A perfect line has $R^2 = 1$. Always guessing the mean
# gives 0, and a worse line gives less. (The letter has nothing to do with our distance $R$.)

# %%
x, y = np.array(list(points.values())).T
slope = (x * y).sum() / (x * x).sum()
r_squared = 1 - ((y - slope * x) ** 2).sum() / ((y - y.mean()) ** 2).sum()
print(f"error ≈ {slope:.3f} CC, with R² = {r_squared:.2f}")
assert np.allclose((slope, r_squared), through_origin(x, y))  # the library's fit

law_at_ten = published.LAW_SLOPE * np.sqrt(10)
print(f"the paper's law, for ten classes: {law_at_ten:.3f} CC")
print(
    f"error / CC: {y[2] / x[2]:.3f} in the middle, {y[-1] / x[-1]:.3f} at the end"
)
assert changed or (np.diff([x, y]) > 0).all()
assert changed or (0.4 < slope / law_at_ten < 0.6 and y[-1] / x[-1] < y[2] / x[2])

# %% tags=["hide-input"]
_, axes = plt.subplots(figsize=(4.2, 2.8))
axes.plot(x, y, "o", label="noisy digits")
ends = np.array([0, 1.05 * x.max()])
axes.plot(ends, slope * ends, color=GREY, lw=1, label="fitted line")
axes.plot(ends, law_at_ten * ends, "k:", label="the paper's law")
axes.set(xlabel="CC", ylabel="error", ylim=(0, 1))
axes.legend(loc="upper left")
show("Five points that rise from left to right, with two lines through the origin")

# %% [markdown]
# > The small experiment. These five sets are ours, and are not among the paper's.
#
# Our slope is about half of the paper's. The points also bend: the error per unit of CC falls from
# the middle point to the last. So a high $R^2$ is possible even when the true shape is not a line.
# But one family of small sets, with one short training each, is no test of the paper's claim about
# its own sets.
#
# (jin-figure-3)=
# ## From the printed table
#
# First we redo the paper's two steps with its own numbers. We saw that CC [ranks only sets with the
# same number of classes](table1.py), so the first step, panel A below, fits one line for each $K$.

# %%
printed = published.table1()
printed["name"] = published.row_names(printed)
lines = {
    k: through_origin(sets.cover_complexity, sets.error)
    for k, sets in printed.groupby("classes")
}
for k, (slope, fit) in lines.items():
    print(f"K = {k}, R² = {fit:.2f}")
    print(f"  slope {slope:.3f} = {slope / k**0.5:.4f} √K")

# %% [markdown]
# The slopes grow with $K$, but divided by $\sqrt K$ they are roughly equal. That is the second
# step: panel B divides every error by $\sqrt K$, and fits one line to all the sets.


# %%
def one_line(sets):
    return through_origin(sets.cover_complexity, sets.error / np.sqrt(sets.classes))


printed_slope, printed_fit = one_line(printed)
print(f"slope {printed_slope:.4f}, R² = {printed_fit:.2f}")
assert (round(printed_slope, 3), round(printed_fit, 2)) == (0.014, 0.92)
assert [round(fit, 2) for _, fit in lines.values()] == [0.89, 0.99, 0.98]


# %% tags=["hide-input"]
def figure_3(sets):
    left, right = panels(2)
    for k, colour, marker in zip((10, 20, 100), COLOURS, "os^", strict=False):
        own = sets[sets.classes == k]
        cc, style = own.cover_complexity, {"color": colour, "label": f"K = {k}"}
        if len(own):
            left.plot(cc, own.error, marker, **style)
            end = np.array([0, cc.max()])
            left.plot(end, end * (cc @ own.error) / (cc @ cc), color=colour, lw=1)
            right.plot(cc, own.error / np.sqrt(k), marker, **style)
    right.axline((0, 0), slope=one_line(sets)[0], color=GREY, lw=1)
    left.set(title="A: one line for each K", xlabel="CC", ylabel="error")
    right.set(
        title="B: one line for all", xlabel="CC", ylabel=r"error / $\sqrt{K}$"
    )
    for axes in (left, right):
        axes.set_xlim(-0.5, max(13.5, 1.05 * sets.cover_complexity.max()))
        axes.legend(loc="lower right")
    return left, right


figure_3(printed)
show("Error against cover complexity for the paper's fifteen sets", PRINTED)


# %% [markdown]
# > Figure 3, redrawn from Table 1.
#
# The slope and all four values of $R^2$ are those that the paper reports. The sets have from 784 to
# 49,152 inputs, and the line takes no notice of that. How close does the law come to the error
# itself?


# %%
def law_says(sets):
    return published.LAW_SLOPE * np.sqrt(sets.classes) * sets.cover_complexity


printed["law"] = law_says(printed)
misses = (printed.law - printed.error).abs()
worst = printed.loc[misses.idxmax()]
print(f"mean miss {misses.mean():.2f}; the worst is {worst['name']}:")
print(f"the law says {worst.law:.2f}, and the paper measured {worst.error:.2f}")
assert worst.law > 1

# %% [markdown]
# The worst prediction is above 1, which no error can be. The straight line has to bend somewhere.
#
# ## From our runs
#
# Now both coordinates are our own: CC [by the authors' sum](table1.py), and the least error of
# [the cells that are run](dense_networks.py#jin-table-1). A set counts only if we have both.
# Leaving sets out can change a fit by itself, so we also fit the paper's values for just the same
# sets. [A row that you have added](rerunning.py#adding-a-row) appears in the figure, but enters no
# fit.

# %%
covers = results("table1", scale, extra=True)
trained = results("table_k3", scale, extra=True)
rows = covers_beside_printed(covers).merge(least_errors(trained))
rows["cover_complexity"] = rows.cover_complexity_by_sum
ours = rows.dropna(subset=["cover_complexity", "error"])
theirs = printed[printed.name.isin(ours.name)]

print(f"we have {len(ours)} of the {len(rows)} sets")
for own in ours[ours.cells < 12].itertuples():
    print(f"{own.name}: best of only {own.cells}")
assert changed or (ours.cells == 12).all()

enough = len(ours) >= 3  # fewer points would test nothing
if enough:
    sets, source = ours, run_of("table_k3", scale, "--full")
    for whose, values in [("our values", ours), ("the paper's", theirs)]:
        slope, fit = one_line(values)
        print(f"{whose}: slope {slope:.4f}, R² = {fit:.2f}")
else:
    sets, source = printed, PRINTED
    print("too few, so the paper's values stand in below")

# %% tags=["hide-input"]
extra = extra_errors(trained).merge(covers, on=published.ROW)
extra["cover_complexity"] = extra.cover_complexity_by_sum
# A CC that is infinite or negative has no place on the axis.
extra = extra[extra.cover_difference_by_sum > 0].reset_index(drop=True)
extra["mark"] = extra.index + 1


def mark_added(axes, heights):
    cc = extra.cover_complexity
    axes.plot(cc, heights, "D", color="k", mfc="none", label="added")
    for mark, *point in zip(extra.mark, cc, heights, strict=True):
        axes.annotate(
            mark, point, (-4, 4), textcoords="offset points", ha="right", size=9
        )
    axes.set_xlim(right=max(axes.get_xlim()[1], 1.05 * cc.max()))
    axes.legend(loc="best")


left, right = figure_3(sets)
if len(extra):
    mark_added(left, extra.error)
    mark_added(right, extra.error / np.sqrt(extra.classes))
show("Error against cover complexity, again close to straight lines", source)

# %% [markdown]
# > Figure 3 from our own measurements. Each error is the best of twelve settings.

# %% tags=["remove-input"]
if len(extra):
    extra["name"] = extra.name.map(in_markdown) + " (added)"
    extra["law"] = law_says(extra)
    headings = {
        "mark": "Mark",
        "name": "Set",
        "classes": "K",
        "cover_complexity": "CC",
        "error": "Error",
        "cells": "Best of",
        "law": "The paper's law",
    }
    table(
        extra[list(headings)].rename(columns=headings),
        "The rows that you added, which the figure marks with diamonds.",
    )

# %% [markdown]
# ### Could anything have passed?
#
# We count the figure as reproduced if our slope is within 15% of 0.014 and $R^2$ is at least 0.85.
# A line through the origin can flatter, so we first put two rivals through that rule. Both know the
# number of classes, and nothing else about a set. One gives each set the mean CC of the sets with
# its $K$, and the other shuffles CC among those sets.


# %%
def is_the_law(sets):
    slope, fit = one_line(sets)
    return fit >= 0.85 and abs(slope / 0.014 - 1) <= 0.15


by_classes = sets.groupby("classes").cover_complexity.transform("mean")
only_k = sets.assign(cover_complexity=by_classes)
shuffled = list(shuffles(sets, ["cover_complexity"], within="classes"))
typical = np.median([one_line(other)[1] for other in shuffled])
print(f"from K alone: R² = {one_line(only_k)[1]:z.2f}")
print(f"shuffled CC, typically: R² = {typical:z.2f}")
assert changed or max(one_line(only_k)[1], typical) < 0.5

# %% [markdown]
# Both fall far short, so a high $R^2$ does say something about CC.
#
# ### How precise is the line?
#
# The claim is about these very sets, whose test images are only a sample. So we draw each CC and
# each error afresh within its sampling error, fit again, and keep the middle 95% of the results.
# The verdict turns on this interval. It takes all draws as independent, although the sets of one
# collection share their images and COIL's are views of a few objects. It also leaves out the luck
# of training, for which we have one seed.


# %%
def redrawn(sets):
    images = sets.dataset.map(size_of_test_set)
    spread = (sets.interval_high - sets.interval_low) / (2 * 1.96)
    return sets.assign(
        cover_complexity=rng.normal(sets.cover_complexity, spread),
        error=rng.binomial(images, sets.error) / images,
    )


slope = fit = Estimate(np.nan, np.nan, np.nan)
if enough:
    rng = np.random.default_rng(0)
    draws = [one_line(redrawn(ours)) for _ in range(500)]
    ends = np.quantile(draws, [0.025, 0.975], axis=0)
    slope, fit = map(Estimate, one_line(ours), *ends)
    print(f"slope {slope:.4f}\nR² = {fit:.3f}")

# %% [markdown]
# (jackknife)=
# ### The jackknife
#
# A second question is what to expect of other collections like these. We cannot draw new
# collections, but we can see how much the result depends on each one that we have. The
# **jackknife** leaves out one collection at a time, with all its variants, and fits again.
#
# With $m$ collections that gives $m$ results. They share most of their data, so they scatter less
# than $m$ fresh experiments would. Multiplying their standard deviation by $\sqrt{m - 1}$ makes up
# for that, and for a plain mean it gives exactly the usual standard error. The 95% interval extends
# about two such standard errors to either side, and more when $m$ is small. We will use the
# jackknife whenever rows come in families that are not independent.

# %%
if enough:
    wide_slope = jackknifed(lambda some: one_line(some)[0], ours, "dataset")
    wide_fit = jackknifed(
        lambda some: one_line(some)[1], ours, "dataset", (-np.inf, 1)
    )
    print(f"over {ours.dataset.nunique()} collections:")
    print(f"slope {wide_slope:.4f}\nR² = {wide_fit:.3f}")
    assert changed or (wide_slope.low < slope.low and wide_fit.low < fit.low)

# %% [markdown]
# These intervals are wider: the choice of collections matters more than the luck of the test sets.
#
# (verdict-jin-figure-3)=
# :::{admonition} Figure 3
# :class: claim
#
# **In plain words.** On the paper's image sets, does a network's error follow the paper's straight
# line in cover complexity?
#
# **Claim.** The error divided by $\sqrt K$ is linear in CC, as the abstract also says. On the
# paper's fifteen sets, $\text{error}/\sqrt K \approx 0.014\,CC$, with $R^2 \approx 0.92$.
#
# **Rule.** The slope is within 15% of 0.014, and $R^2$ is at least 0.85.
# :::

# %% tags=["hide-input"]
too_few = f"We have {len(ours)} of the 15 sets"
found = f"""On {len(ours)} of the paper's 15 image sets, the line has the slope {slope:.4f} and
R² = {fit:.3f}"""
on_table_1 = (
    f"Table 1 gives the slope {printed_slope:.4f} and R² = {printed_fit:.2f}"
)
unsure = [
    fit.includes(0.85),
    slope.includes(0.85 * 0.014),
    slope.includes(1.15 * 0.014),
]
verdict(
    "jin",
    "Figure 3",
    ours=found if enough else too_few,
    agrees=is_the_law(ours) if enough else None,
    rivals={f"K alone has R² = {one_line(only_k)[1]:z.2f}": is_the_law(only_k)}
    | by_chance("Shuffled CC", [is_the_law(other) for other in shuffled]),
    printed={on_table_1: is_the_law(printed)},
    doubts={"An interval includes a limit of the rule": any(unsure)},
    not_run=", ".join(rows.name.drop(ours.index)),
)

# %% [markdown]
# (other-laws)=
# ## Other lines through the same points
#
# The paper does not derive the factor $\sqrt K$, and claims here only that it works. So the next
# question is ours: do these points single out this law? We try three other lines. One has $\ln K$
# in place of $\sqrt K$, and one ignores $K$. The third drops CC, and uses the error of the
# nearest-neighbour rule.
#
# Each has one free slope. To compare them on equal terms, we fit each to the error itself, and not
# to the error divided by $\sqrt K$. That is why the paper's law gets a different $R^2$ here than in
# panel B.


# %%
def fits(sets):
    cc, k = sets.cover_complexity, sets.classes
    rivals = {"√K × CC": np.sqrt(k) * cc, "ln K × CC": np.log(k) * cc, "CC": cc}
    if "nearest_neighbor_error" in sets:
        rivals["nearest-neighbour error"] = sets.nearest_neighbor_error
    return {name: through_origin(x, sets.error)[1] for name, x in rivals.items()}


scores = {"the printed table": pd.Series(fits(printed))}
if enough:
    scores["our runs"] = pd.Series(fits(ours))
on_paper = scores["the printed table"]
assert on_paper["CC"] < on_paper["√K × CC"] - 0.2
assert abs(on_paper["ln K × CC"] - on_paper["√K × CC"]) < 0.05
assert changed or scores["our runs"].idxmax() == "nearest-neighbour error"

# %% tags=["hide-input"]
compared = pd.DataFrame(scores).reindex(list(scores.values())[-1].index)
compared = compared.map(
    lambda fit: "not printed" if np.isnan(fit) else f"{fit:.3f}"
)
table(
    compared.add_prefix("R² for ")
    .rename_axis("Error in proportion to")
    .reset_index(),
    source,
)

# %% [markdown]
# > Lines through the origin. The paper gives no nearest-neighbour errors.
#
# The number of classes clearly matters: with CC alone, $R^2$ drops far. But a logarithm does about
# as well as a square root. After all, $K$ takes only three values, and many rising functions pass
# near three points. In our runs the best line does not use CC at all.
#
# The law's **lead** is its $R^2$ less that of the best other line, and so is negative if that line
# fits better. Is the lead more than the luck of which collections were chosen? We ask the jackknife
# again.


# %%
def lead(sets):
    score = fits(sets)
    return score.pop("√K × CC") - max(score.values())


our_lead = jackknifed(lead, sets, "dataset")
print(f"the law's lead in our runs: {our_lead:z.3f}")
print(f"in the printed table: {jackknifed(lead, printed, 'dataset'):z.3f}")

# %% [markdown]
# (verdict-ours-other-lines-for-figure-3)=
# :::{admonition} Other lines for Figure 3
# :class: claim
#
# **Question.** Does the paper's law fit its sets better than other simple lines?
#
# **Rule.** Its $R^2$ leads every other line's by at least 0.01, both in our runs and in the printed
# table.
# :::

# %% tags=["hide-input"]
found = f"""In R², its lead over the best other line is {our_lead:z.3f} in our runs, and
{lead(printed):z.3f} in the printed table"""
verdict(
    "ours",
    "Other lines for Figure 3",
    ours=found if enough else too_few,
    agrees=min(our_lead.value, lead(printed)) >= 0.01 if enough else None,
    rivals=by_chance("Shuffled CC", [lead(other) >= 0.01 for other in shuffled]),
    doubts={"The interval includes the rule's limit": our_lead.includes(0.01)},
)

# %% [markdown]
# The intervals over collections are only rough, because the paper's fifteen points come from just
# six collections, nine points from the two CIFARs alone. Besides, the law was chosen by looking at
# these same points. The authors themselves offer the general law only as a conjecture.
#
# ## What we learned

# %% tags=["remove-input"]
assert changed or (is_the_law(ours) and not any(unsure))
if not changed:
    finding(f"""
    **A network's error rises with cover complexity, as Jin et al. report.** We reran {len(ours)} of
    their 15 image sets, and got nearly the same formula for the error.
    """)

# %% [markdown]
# The paper's line follows from its printed table, with the slope and the fit that it gives. It
# suggests that one can estimate a dense network's error on these sets from distances alone. The
# points do not settle how the number of classes should enter, and a fit is not yet a prediction. So
# we next [test the law on data that it was not fitted to](new_tasks.py).
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# CIFAR-100 appears with 20 and with 100 classes, on the same pixels. Table 1 gives it a CC of 9.012
# and 6.149, and an error of 0.62 and 0.73. If the error is in proportion to $K^a \times CC$, which
# exponent $a$ does this pair suggest? Compare it with the best exponent for the whole table.
# :::
#
# :::{dropdown} Solution
# The ratio of the error to CC is $0.62/9.012 = 0.069$ for 20 classes and $0.73/6.149 = 0.119$ for
# 100. It grows by a factor of 1.73 when $K$ grows fivefold, so $a = \ln 1.73/\ln 5 = 0.34$, where
# the law has $1/2$. The cell below searches for the exponent that fits all the printed errors best,
# and it too finds less than $1/2$. Panel B hides some of this, because dividing by $\sqrt K$
# shrinks the misses of the sets with 100 classes the most.
# :::

# %% tags=["solution"]
by_exponent = {}
for a in np.arange(101) / 100:
    feature = printed.classes**a * printed.cover_complexity
    _, by_exponent[a] = through_origin(feature, printed.error)
best = max(by_exponent, key=by_exponent.get)
print(f"the best exponent is {best}, with R² = {by_exponent[best]:.3f}")
assert best < 0.5

# %% [markdown]
# :::{admonition} Exercise 2
# :class: exercise
#
# Leave out one collection at a time from the printed table, and fit panel B again. Which points
# decide the slope? Would you expect MNIST or COIL to matter?
# :::
#
# :::{dropdown} Solution
# The slope $\sum x_i y_i/\sum x_i^2$ is a mean of the ratios $y_i/x_i$, weighted by $x_i^2$. So the
# sets with a large CC decide it, and MNIST and COIL have almost no say. They lie near the origin,
# where every line passes. The fit can therefore be good although the law is several times too high
# for some of them, as the ratios below show. Among the sets that do count, no single collection
# moves the slope much.
# :::

# %% tags=["solution"]
for name, own in printed.groupby("dataset", sort=False):
    slope, _ = one_line(printed.drop(own.index))
    ratio = (own.law / own.error).mean()
    print(f"{name}: slope without it {slope:.4f}; law / error = {ratio:.1f}")

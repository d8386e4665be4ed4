# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # What may cover complexity be compared with?
#
# Even a number that does not give the error would be useful if it put tasks in the right order. We
# could compute it for several *representations* of our pictures (the raw pixels, or the features
# that one or another pretrained network makes of them) and keep the one with the lowest value.
# Does a lower cover complexity mean an easier task? After this chapter you can say what CC
# measures, build an example in which it misleads, and tell which comparisons our runs support.
#
# As before (see the [notation](../book/notation.md#notation-jin)), $CC = (1 - \rho) / CD$ is the
# [cover complexity](cover.py#jin-definition-2-5), and $K$ is the number of classes.

# %% tags=["parameters"]
scale = "stored"  # or "paper", to download the backbones and run on this machine
seed = 0  # draws the small experiments' points and first weights

# %% tags=["imports"]
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from booklib.data.screen import passes_screen
from booklib.data.toy import load_table
from booklib.experiments import published
from booklib.experiments.registry import results
from booklib.experiments.representations import (
    measure_representation,
    represent_cifar10,
)
from booklib.methods.resampling import by_chance, jackknifed, shuffles
from booklib.pages.display import (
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
from paperlib.reporting.style import COLOURS

use_style()
changed = note_if_changed((scale, seed) != ("stored", 0))

# %% [markdown]
# ## Where the idea comes from
#
# In [the conv rows of Table 1](dense_networks.py#conv-rows), learned features lowered both CC and
# the error. The paper remarks that their CC "is much smaller than that of the original data sets,
# and hence the expected accuracy increases". The authors do not go on to propose CC as a way of
# choosing features. But the word "hence" invites it, and it would be a welcome tool, since CC needs
# no training.
#
# ## CC is a ratio of mean distances
#
# Recall [the closed form](cover.py#cover-closed-form), in the mean distances to the nearest
# training point of any class, of the own class, and of another:
#
# $$
# CC = \frac{\mathbb E[R]}{R_\text{other} - R_\text{own}}.
# $$
#
# CC is small when other classes are, *on average*, several times as far away as the nearest point.
# A mistake is another matter. It happens to a single point, when that point lies on the wrong side
# of a boundary. Averages do not say how many such points there are.
#
# Here are two tasks on which CC and the error disagree. In the first, two classes overlap on a
# line. In the second they lie well apart along one axis, but 100 further columns hold noise. Beside
# CC we print the test error of a linear classifier, which is a network with no hidden layer.


# %%
def two_clouds(distance, noise_columns, rng):
    y = np.arange(500) % 2
    x = rng.standard_normal((500, 1 + noise_columns))
    x[:, 0] += distance * y
    return x, y


rng = np.random.default_rng(seed)
covers, errors = {}, {}
for name, shape in {"overlapping": (2, 0), "apart, with noise": (6, 100)}.items():
    training, test = two_clouds(*shape, rng), two_clouds(*shape, rng)
    covers[name] = cover_complexity(*training, *test)
    errors[name] = 1 - LogisticRegression().fit(*training).score(*test)
    print(
        f"{name}: CC {covers[name].cover_complexity:.2f}, error {errors[name]:.2f}"
    )

line, noisy = covers.values()
assert changed or (line.cover_complexity < 0.1 and noisy.cover_complexity > 5)
assert changed or errors["overlapping"] > 0.1
assert changed or errors["apart, with noise"] < 0.01

# %% tags=["hide-input"]
for axes, (name, cover) in zip(panels(2), covers.items(), strict=True):
    points = np.arange(cover.n_test)
    own = cover.distances[points, cover.codes]
    other = cover.distances[points, 1 - cover.codes]
    by_means = cover.distances.min(1).mean() / (other.mean() - own.mean())
    assert np.isclose(by_means, cover.cover_complexity)
    bins = np.linspace(0, np.quantile(other, 0.99), 50)
    axes.hist(own, bins, label="own class", alpha=0.7)
    axes.hist(other, bins, label="other class", alpha=0.7)
    axes.set(title=name.capitalize(), ylabel="test points")
    axes.set(xlabel="distance to the nearest point")
    axes.legend()
show("Histograms of the distances to the own and to the other class, in two tasks")

# %% [markdown]
# > The distances from which CC is made, after scaling into the unit cube. The largest hundredth is
# > left out.
#
# On the line, the training points lie so densely that each test point has one right beside it. The
# numerator is almost 0, and so is CC, although more than a tenth of the points are misclassified.
# In the second task the noise makes *all* distances long. Both histograms sit far from 0, the step
# between them is small by comparison, and CC is large. Yet the classifier learns to ignore the
# noise, and hardly ever errs.
#
# So CC depends strongly on the number of directions in which the data spreads, whether or not they
# matter for the label. Those tasks were built to make that point. Does it arise in practice?
#
# ## Pretrained backbones
#
# A *backbone* is a trained image network without its last layer; it turns a picture into a vector
# of features. We use two convolutional ones, ResNet-18 and ResNet-50, trained on ImageNet's million
# labelled photographs, and the small DINOv2, a network of another design that was trained without
# labels.
#
# To keep the run short we take only 1,000 training and 500 test pictures of CIFAR-10, and show
# them to the backbones at 32 or 56 pixels a side, far below the size that these were made for. The
# errors below therefore say nothing about which backbone is best in real use. We need only
# several representations of the same pictures, with the same labels.

# %% tags=["remove-input"]
show_code(represent_cifar10)

# %% [markdown]
# On each representation, `measure_task` computes CC and trains a dense network, as it did for
# [the new tasks](new_tasks.py), here for 400 batches. We also cut each down to its 8 principal
# axes.

# %% tags=["remove-input"]
show_code(measure_representation)

# %% [markdown]
# The backbones need a download, so we first try this on the 64 pixels of scikit-learn's small
# digits. Watch whether the cut moves the two numbers in the same direction.

# %%
in_full, in_eight = measure_representation(load_table("digits"), seed)
for row in (in_full, in_eight):
    cc, error = row["cover_complexity"], row["error"]
    print(f"{row['axes']} axes: CC {cc:.2f}, error {error:.2f}")

assert changed or in_eight["cover_complexity"] < in_full["cover_complexity"]
assert changed or in_eight["error"] > in_full["error"]

# %% [markdown]
# It does not: CC falls, and the error rises. Now we read what the same function gives on each
# representation of CIFAR-10, and count how often the cut does that there.

# %%
runs = results("representations", scale)
runs["name"] = runs.features + ", " + runs.side.astype(str) + " px"
runs["cut"] = runs["axes"] != "all"
whole, cut = runs[~runs.cut].set_index("name"), runs[runs.cut].set_index("name")

misled = (cut.cover_complexity < whole.cover_complexity) & (cut.error > whole.error)
print(f"lower CC and higher error after the cut: {misled.sum()} of {len(whole)}")
assert changed or misled.all()

# %% tags=["hide-input"]
lowest = whole.nsmallest(2, "cover_complexity")
assert changed or list(lowest.features) == ["DINOv2", "ResNet-18"]
assert changed or lowest.index[0] == whole.error.idxmin()
assert changed or np.ptp(lowest.cover_complexity) < 0.2 < 2 * np.ptp(lowest.error)

columns = {"CC": whole.cover_complexity, "Error": whole.error}
columns |= {"CC, 8 axes": cut.cover_complexity, "Error, 8 axes": cut.error}
table(
    pd.DataFrame(columns).rename_axis("Features").reset_index(),
    run_of("representations", scale),
    formats=["", ".1f", ".2f", ".1f", ".2f"],
)

# %% [markdown]
# > The same pictures under each representation.

# %% tags=["hide-input"]
for name, colour, marker in zip(whole.index, COLOURS, "osD^v", strict=False):
    own = runs[runs.name == name]
    plt.plot(own.cover_complexity, own.error, ":", color=colour)
    for rows, face, label in [(whole, colour, name), (cut, "white", None)]:
        at = rows.loc[name]
        style = {"color": colour, "mfc": face, "ms": 7, "label": label}
        plt.plot(at.cover_complexity, at.error, marker, **style)
plt.gca().set(
    xlabel="cover complexity", ylabel="error", xlim=(0, None), ylim=(0, 1)
)
plt.legend(ncols=2, loc="lower center", columnspacing=1)
show(
    "Error against cover complexity for each representation",
    run_of("representations", scale),
)

# %% [markdown]
# > Filled marks use all features, and hollow ones their 8 principal axes. If CC ranked the
# > representations, the marks would rise from left to right.
#
# Look first at the filled marks. DINOv2 has the lowest CC, and also the lowest error. But ResNet-18
# has almost the same CC, with a much higher error.
#
# Now follow the dotted lines. Cutting to 8 axes only throws information away, and in every case the
# error rises. Yet in every case CC falls. Whoever chose features by CC would be rewarded for
# discarding them.
#
# (comparing-cc)=
# ## Which comparisons hold?
#
# We can score a ranking by its pairs. Take two tasks whose errors clearly differ, say by more than
# 0.05, and ask whether the one with the lower CC has the lower error. A perfect ranking gets all
# pairs right, and a coin gets half.


# %%
def pairs_in_order(groups, measure, across=None):
    """For each clear pair of tasks in one group, whether the measure is right.

    If ``across`` names a column, only pairs that differ in it count.
    """
    return [
        (a[measure] - b[measure]) * (a["error"] - b["error"]) > 0
        for group in groups
        for a, b in combinations(group.to_dict("records"), 2)
        if abs(a["error"] - b["error"]) > 0.05
        and (across is None or a[across] != b[across])
    ]


for measure in ("cover_complexity", "nearest_neighbor_error"):
    right = pairs_in_order([runs], measure)
    print(f"{measure}: {sum(right)} of {len(right)} pairs")

# %% [markdown]
# The nearest neighbour's error (1-NN) comes from the same distances as CC, but counts points
# instead of averaging, and it does far better. These counts mix three kinds of pair, which the
# table below takes apart: two full representations, two cuts, and one of each.
#
# [The new tasks](new_tasks.py), screened as in their chapter and with the errors found there, let
# us score two more comparisons. One sets real tables with the same number of classes against each
# other. The other takes samples of one source that differ only in their size or in their share of
# wrong labels.

# %% tags=["hide-input"]
variants, tables = results("law", scale), results("tables", scale)
variants, tables = variants[passes_screen(variants)], tables[passes_screen(tables)]


def grouped(rows, *keys):
    return [group for _, group in rows.groupby(list(keys))]


comparisons = {
    "Backbones and pixels, in full": ([whole], None),
    "Their cuts to 8 axes": ([cut], None),
    "One in full, one cut": ([runs], "cut"),
    "Tables with the same K": (grouped(tables, "classes"), None),
    "Same features and classes": (
        grouped(variants, "source", "classes", "pool"),
        None,
    ),
}
rows = []
for name, (groups, across) in comparisons.items():
    by_cc = pairs_in_order(groups, "cover_complexity", across)
    by_nearest = pairs_in_order(groups, "nearest_neighbor_error", across)
    rows.append([name, len(by_cc), np.mean(by_cc), np.mean(by_nearest)])
columns = ["Comparison", "Pairs", "CC right", "1-NN right"]
scores = pd.DataFrame(rows, columns=columns).set_index("Comparison")
of_full, of_cuts, of_mixed, of_tables, of_samples = scores["CC right"]
assert changed or of_full == of_cuts == of_samples == 1
assert changed or (of_mixed < 0.5 and 0.6 < of_tables < 0.72)
assert changed or (scores["1-NN right"] >= 0.9).all()

source = run_of("representations", scale)
source += " The last two rows are from the experiments `tables` and `law`."
table(scores.reset_index(), source, formats=["", "", ".0%", ".0%"])

# %% [markdown]
# > How often CC, and the nearest neighbour's error, pick the easier of two tasks.
#
# CC orders the few clear pairs of full representations rightly, and those of their cuts too.
# Between the two kinds it gets most pairs wrong. With the features and classes held fixed, it is
# right every time: fewer points lengthen the distance to the nearest, wrong labels shrink the step
# between the classes, and both also raise the error.
#
# Across tables it is right about two times in three. Of the pairs of two-class tables that it gets
# wrong, this one has the widest gap in error.

# %%
binary = tables[tables.classes == 2].sort_values("cover_complexity")
pairs = combinations(binary.itertuples(), 2)  # the first of each has the lower CC
for task in max(pairs, key=lambda pair: pair[0].error - pair[1].error):
    print(f"{task.source}: CC {task.cover_complexity:.2f}, error {task.error:.0%}")

# %% [markdown]
# ## Three answers
#
# We call CC a good guide if it is right for nine in ten clear pairs. We chose that rule, and the
# division into kinds of pair, with these scores in view.
#
# Pairs share their tasks, and are not independent. So our 95% intervals come from a
# [jackknife](law.py#jackknife) over the tables, or over the representations, each with its cut. All
# the representations describe the same pictures, so their interval says nothing about other data.


# %%
def share_right(rows, *keys, across=None):
    groups = grouped(rows, *keys) if keys else [rows]
    right = pairs_in_order(groups, "cover_complexity", across)
    return np.mean(right) if right else np.nan


def across_the_cut(rows):
    return share_right(rows, across="cut")


def within_k(rows):
    return share_right(rows, "classes")


cut_score = jackknifed(across_the_cut, runs, "name", (0, 1))
table_score = jackknifed(within_k, tables, "source", (0, 1))
print(f"one in full, one cut: {cut_score:.0%}")
print(f"tables: {table_score:.0%}")
assert changed or max(cut_score.high, table_score.high) < 0.9

# %% [markdown]
# Both intervals lie below nine in ten. Among the full representations CC sorts every clear pair
# rightly, so the jackknife has no spread to measure.
#
# The paper's own table should meet the rule. Our empty rival deals out the same values of CC to the
# tasks at random. We try it first on the full representations.


# %%
def shuffled(score, rows, within=None):
    others = shuffles(rows, ["cover_complexity"], within)
    return by_chance("Shuffled CC", [score(other) >= 0.9 for other in others])


printed = published.table1()
same_pictures = share_right(printed, "dataset", "classes")
same_k = within_k(printed)
print(f"Table 1, sets with the same pictures and labels: {same_pictures:.0%}")
print(f"Table 1, sets with the same K: {same_k:.0%}")
assert min(same_pictures, same_k) >= 0.9

by_luck = shuffled(share_right, whole)
print(*by_luck)
assert changed or any(by_luck.values())

# %% [markdown]
# The paper's table passes. But we have only four full representations, and four values fall into a
# right order by luck too often for CC's perfect score to mean much. So the first of the three
# questions below stays open.
#
# (verdict-ours-cc-across-representations)=
# :::{admonition} CC across representations
# :class: claim
#
# **Question.** Among pretrained networks' features and the pixels of the same pictures, are those
# with the lower CC easier?
#
# **Rule.** Yes for nine in ten of the pairs whose errors differ by more than 0.05.
# :::

# %% tags=["hide-input"]
theirs = "Among Table 1's sets with the same pictures and labels, CC is right for"
verdict(
    "ours",
    "CC across representations",
    ours=f"""CC is right for {of_full:.0%} of only {scores.Pairs.iloc[0]} pairs, among
    {len(whole)} representations of CIFAR-10""",
    agrees=of_full >= 0.9,
    rivals=by_luck,
    printed={f"{theirs} {same_pictures:.0%}": same_pictures >= 0.9},
)

# %% [markdown]
# (verdict-ours-cc-across-a-cut)=
# :::{admonition} CC across a cut
# :class: claim
#
# **Question.** Of a full representation and one that is cut to 8 principal axes, is that with the
# lower CC easier?
#
# **Rule.** Yes for nine in ten of the pairs whose errors differ by more than 0.05.
# :::

# %% tags=["hide-input"]
verdict(
    "ours",
    "CC across a cut",
    ours=f"""CC is right for {cut_score:.0%} of {scores.Pairs.iloc[2]} pairs on CIFAR-10. Against
    its own full representation, a cut has the lower CC and the higher error in {misled.sum()} of
    {len(whole)} cases""",
    agrees=cut_score.value >= 0.9,
    rivals=shuffled(across_the_cut, runs),
    doubts={"The interval includes the rule's limit": cut_score.includes(0.9)},
)

# %% [markdown]
# (verdict-ours-cc-across-tables)=
# :::{admonition} CC across tables
# :class: claim
#
# **Question.** Of two tables with as many classes, is that with the lower CC easier?
#
# **Rule.** Yes for nine in ten of the pairs whose errors differ by more than 0.05.
# :::

# %% tags=["hide-input"]
theirs = "Among Table 1's sets with as many classes, CC is right for"
to_shuffle = tables[["cover_complexity", "error", "classes"]]
verdict(
    "ours",
    "CC across tables",
    ours=f"CC is right for {table_score:.0%} of {scores.Pairs.iloc[3]} pairs",
    agrees=table_score.value >= 0.9,
    rivals=shuffled(within_k, to_shuffle, "classes"),
    printed={f"{theirs} {same_k:.0%}": same_k >= 0.9},
    doubts={"The interval includes the rule's limit": table_score.includes(0.9)},
)

# %% [markdown]
# ## What we learned
#
# - CC compares mean distances. It tends to grow with the number of directions in which the data
#   spreads, and it does not count the points that lie among another class.
# - CC ranked samples with the same features and classes rightly, so it can compare a data set
#   before and after cleaning the labels, or collecting more rows.
# - It also ranked our pretrained backbones rightly where their errors clearly differ, but they are
#   too few to tell that from luck.
# - Do not compare CC across a cut to fewer axes, or between tables.
# - The nearest neighbour's error ranked well in every comparison. To choose between representations
#   or data sets, use a classifier's error, for example the [estimate](new_tasks.py#best-predictor)
#   that `paperlib cover` prints.
#
# So far we have mostly measured. To turn a measurement into a guarantee, we need a few
# [tools from probability](tools.py).
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# Multiply all features by 10. Then multiply only the first column of the noisy task by 10. What
# happens to CC, and to the least possible error of a dense network?
# :::
#
# :::{dropdown} Solution
# A common factor multiplies $\mathbb E[R]$, $R_\text{own}$ and $R_\text{other}$ alike, so CC stays
# as it is. Stretching only the column that carries the label moves the other class much further
# away and the own class hardly at all, so CC falls steeply. The least error changes in neither
# case: a network can undo any such stretch by dividing the weights of its first layer. Training may
# well become easier, but the two representations hold exactly the same information. The cell below
# gives `cover_complexity` no test set, so it measures each point against all the others.
# :::

# %% tags=["solution"]
x, y = two_clouds(6, 100, np.random.default_rng(seed))
stretched = x * np.r_[10, np.ones(100)]
for name, points in {"as is": x, "all": 10 * x, "first column": stretched}.items():
    print(f"{name}: CC {cover_complexity(points, y).cover_complexity:.2f}")

# %% [markdown]
# :::{admonition} Exercise 2
# :class: exercise
#
# In the noisy task, suppose that the noise puts the nearest point of either class at a distance
# $s$, and that the other class lies a further $g$ away along the first axis, with $g$ much smaller
# than $s$. Estimate CC. How does it grow with the number of noise columns?
# :::
#
# :::{dropdown} Solution
# By Pythagoras the other class lies at $\sqrt{s^2 + g^2} \approx s + g^2 / (2s)$. So the step
# between the classes is about $g^2 / (2s)$, and $CC \approx 2s^2 / g^2$. Squared distances add up
# over the columns, so $s^2$, and CC with it, grows roughly in proportion to their number. The error
# of the best classifier, which looks at the first column alone, does not change at all.
# :::

# %% tags=["solution"]
for noise_columns in (100, 200, 400):
    x, y = two_clouds(6, noise_columns, np.random.default_rng(seed))
    print(f"{noise_columns}: CC {cover_complexity(x, y).cover_complexity:.0f}")

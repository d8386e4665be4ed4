# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # How hard is your data?
#
# Suppose that you have a labelled data set and have not yet trained anything on it. How well can a
# model do? Which labels are wrong? Would more data help? And what does the
# [cover complexity](cover.py) add to those answers?
#
# After this chapter you can put these four questions to a data set of your own, and say how far
# each answer can be trusted. The symbols are those of the
# [notation](../book/notation.md#notation-jin).
#
# One command gives all four answers, and writes them to a page that you can pass on:
#
# ```sh
# paperlib cover plants.csv --label species --report plants.html
# ```
#
# This chapter takes the same steps in Python, one at a time. In the book it takes them on a set of
# small pictures of handwritten digits. To get this page for your own file instead, run
#
# ```sh
# paperlib notebook your_data -p data plants.csv -p label species --out plants.html
# ```
#
# The parameters are [the command's options](../book/command.md) under the same names, except that
# the scale is called `scaling`. The text explains how to read each result, whatever the data.

# %% tags=["parameters"]
data = "digits"  # a known name, a table, an .npz file, or a folder of pictures
test = ""  # a test set of the same kind; without one, leave-one-out
# What a table's columns mean. Separate several values by commas.
label = ""  # the column of the labels
drop = ""  # columns to leave out
keep = ""  # columns that only look like identifiers
group = ""  # the column that says which rows belong together
text = ""  # columns whose numbers are codes for categories
missing = ""  # further marks of a missing value
na_label = ""  # is a label such as NA "missing" or a "class"?
label_case = ""  # "keep" or "ignore" the case of labels
# How a table is laid out, where that is unclear.
separator = ""  # one character, tab or space
skip = 0  # how many rows stand above the table
header = ""  # "yes" or "no"
sheet = ""  # of a workbook
decimal = ""  # the decimal mark
encoding = "utf-8"  # of a text file
# Pictures.
resize = 0  # the side to resize them to
features = ""  # a pretrained backbone, such as resnet18
weights = ""  # a file with its weights, instead of a download
# Measuring, and what to write.
scaling = "auto"  # or common, columns or none
weighted = False  # weight the classes by their size
exact = False  # on large data too, measure from every point
device = ""  # cpu or cuda
suspects = ""  # a CSV file for all points, the most suspicious first
report = ""  # an HTML file for the command's report
planted = 0.05  # the share of labels that a trial below spoils, from 0.0 to 0.5

# %% tags=["imports"]
import math
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from booklib.data.changes import with_wrong_labels
from booklib.pages.display import panels, show, use_style
from booklib.pages.parameters import WithoutFlags, read_options
from paperlib import cover_complexity
from paperlib.audit.export import check_targets, write_suspects
from paperlib.audit.findings import assess
from paperlib.audit.report import thumbnail, write_report
from paperlib.audit.user_data import read
from paperlib.diagnostics.answers import Answers

use_style()

options = read_options(
    label=label,
    drop=drop,
    keep=keep,
    group=group,
    text=text,
    missing=missing,
    na_label=na_label,
    label_case=label_case,
    separator=separator,
    decimal=decimal,
    encoding=encoding,
    skip=skip,
    header=header,
    sheet=sheet,
    resize=resize,
    features=features,
    weights=weights,
    device=device,
)
report, suspects = (Path(name) if name else None for name in (report, suspects))
check_targets([data, test], report, suspects)

# %% [markdown]
# This copy of the page was computed from the following input.

# %%
print(f"Data: {data!r}")
if test:
    print(f"Test set: {test!r}")

# %% [markdown]
# ## From a file to points
#
# Everything that follows rests on distances, so each example must first become a point of the unit
# cube. For a picture that is easy: every pixel is a coordinate, and one common factor brings them
# all into $[0, 1]$. A table needs more care, and follows
# [one rule](../book/command.md#rule-for-tables).
#
# - **Identifiers are left out.** A patient's number says nothing about the patient. But files are
#   often sorted by class, and then neighbouring numbers share a label, so that measuring them would
#   make even pure noise look easy.
# - **Text becomes one 0/1 column for each value.** Any two different values are then equally far
#   apart. Numbering them 1, 2, 3 would invent an order.
# - **A date becomes one number**, the time.
# - **An empty number takes its column's median**, a guess that favours no class.
# - **Each column is mapped to $[0, 1]$ by itself.** Otherwise a mass in grams would drown a length
#   in metres, merely because of the units.
#
# `read` opens the data, and `assess` applies the rule and measures. The result is the command's
# summary, which we show with its advice put in terms of this page's parameters.

# %%
sets = read(data, test or None, options)
found = assess(
    sets, scale=scaling, weighted=weighted, exact=exact, device=device or None
)
cover = found.cover
WithoutFlags(found)

# %% [markdown]
# Read the first lines before any of the numbers. They say how many points and features were
# measured and, for a table, which columns, with every step that the rule took. If a column is
# listed that will not be known when the model is used, such as a treatment that was chosen after
# the diagnosis, drop it, or every answer will be too hopeful. The summary names a column that
# gives nearly every label away by itself, but no rule can see a subtler one for you.
#
# No point is ever judged by a classifier that has seen it. With a test set, that comes by itself.
# Without one, each point is measured against all the *others*, which is called leave-one-out.
#
# ## 1. How well can a model do?
#
# An error of 10% means little by itself. If one class holds 94% of the points, a "model" that
# always names that class errs only 6% of the time. So the first number to know is this **majority
# error**, which takes no learning at all.
#
# The second is the **expected error** of a plain dense network. It comes from *cross-validation*:
# the points are dealt into five folds, and each fold is judged by a very small network that learned
# from the other four. If there is a test set, the network is judged on that.
# [The reproduction report](validation.py) compares this estimate with trained networks on many real
# data sets, and the range comes from its misses there.
#
# On a table, the model to try next is usually not a network but *gradient boosting*, a sum of many
# small decision trees. So a table also gets the error of that, on the same folds.

# %%
print(f"Always answering the largest class: {cover.majority_error:.1%}")
if cover.expected_error:
    error, low, high = cover.expected_error
    print(f"A dense network: about {error:.1%}, likely {low:.1%} to {high:.1%}")
else:
    print(f"No estimate for a network: {cover.answers.withheld}")
if cover.boosting_error is not None:
    print(f"Boosting: {cover.boosting_error:.1%}")

# %% [markdown]
# If even the upper end of the network's range lies below the majority error in the first line, the
# features do tell the classes apart. If it does not, we cannot promise that a network will be right
# more often than a constant answer. Where the estimate cannot be trusted, say on very few points,
# the second line gives a reason in place of a number. The majority error is then still the mark
# that any model has to beat.
#
# The expected error is an estimate for one kind of model, and no limit on all of them. On pictures,
# a convolutional or pretrained network knows that neighbouring pixels belong together, and may do
# far better. The parameter `features` asks the same question of a pretrained network's features.
#
# (rows-in-groups)=
# ### When rows are not independent
#
# Cross-validation rests on one assumption: that a held-out row is as new to the classifier as a
# future row will be. Here is a made-up table that breaks it. A hundred patients come six times
# each. Their measurements hardly change between visits, and each patient's label is the toss of a
# coin, so that no model can do better than 50% on a new patient. We print the expected error for
# three forms of the table.

# %%
rng = np.random.default_rng(0)
patient = np.repeat(np.arange(100), 6)
measurements = rng.normal(size=(100, 8))[patient] + rng.normal(0, 0.1, (600, 8))
visits = pd.DataFrame(measurements).assign(patient_id=patient)
diagnosis = rng.integers(2, size=100)[patient]

mixed = rng.permutation(600)
for name, table, rows in [
    ("with the identifier", visits, mixed),
    ("without it, rows mixed", measurements, mixed),
    ("without it, rows in order", measurements, np.arange(600)),
]:
    result = cover_complexity(table.take(rows, axis=0), diagnosis[rows])
    print(f"{name:26} error {result.expected_error[0]:.0%}")
    assert (result.expected_error[0] < 0.3) == ("mixed" in name)

# %% [markdown]
# The middle line is the trap. Each held-out visit has five near-copies, most of them in the other
# folds, so the network only has to recognize the patient. The first and last lines show the two
# defences.
#
# - **Groups.** An identifier that repeats makes groups, and a fold takes each group whole. The
#   suspects and the learning curve follow the same folds. If the column has a name that does not
#   give it away, pass it as `group`.
# - **Order.** If neighbouring rows are alike, as in a time series, we also cut the folds along the
#   file, or along its dates. Where that does clearly worse, the summary gives both errors, the
#   worse first. Which is yours depends on whether new rows lie among the old ones or beyond them.
#
# Once the identifier is gone and the rows are mixed, neither defence can work.
#
# ## 2. Which labels are wrong?
#
# The small network gives each point a probability for every class. We mix that with a second
# opinion: on a table that of boosting, and on pictures a vote among the nearest neighbours. Neither
# saw the point, so they cannot have memorized its label. The point's **score** is the probability
# of all classes *other* than its label, so a score near 1 says that the rest of the data
# contradicts the label. With $K$ classes, a blind guess gives the label a probability of $1/K$. We
# call a point a suspect if its label gets less than half of that.
#
# Rare labels need two exceptions. If one row in a hundred has a disease, even a typical patient may
# get a probability of only a tenth, so a row that looks like its rare class does not count. And one
# row labelled `setossa`, amid fifty labelled `setosa`, is no rare class but a slip of the pen. It
# leads the list.

# %%
doubtful = found.suspicious(6)
print(f"Suspects: {cover.n_suspects:,}. Shown here: {len(doubtful)}")
for suspect in doubtful:
    print(suspect)

# %% tags=["remove-input"]
if doubtful and found.noun == "picture":
    rows = math.ceil(len(doubtful) / 3)
    figure = plt.figure(figsize=(3.35, 1.3 * rows))
    for place, suspect in enumerate(doubtful, 1):
        axes = figure.add_subplot(rows, 3, place)
        axes.imshow(thumbnail(suspect.point), cmap="gray", interpolation="nearest")
        axes.set_title(f"no. {place}")
        axes.set_axis_off()
    show("The pictures with the most suspicious labels")

# %% [markdown]
# > Suspects that are pictures are shown here, in the order of the list. Would you label them so?
#
# Each entry of the list names a point, its label in brackets, and the class that it looks like. A
# suspect is a reason to look, and no proof. Where two classes truly overlap, correct labels get
# high scores too, and deleting those points would only make the data look easier than it is. Go
# back to the source of each one. The summary also names the **closest pair** with different labels,
# which is the pair that sets [the gap of the sample](label_sets.py#gap-from-above). At distance 0
# it is one point under two labels, and the summary then lists the first few such points.
#
# An empty list clears the labels only if the classifiers have learned something. So would the list
# notice a wrong label in *this* data? We can try. The next cell takes a copy of the training
# labels, spoils a few of them at random, and ranks the points again. If $m$ labels were spoiled, a
# perfect ranking has them in its first $m$ places.

# %%
sample, rows = found.sample, found.sample.kept[0]
y = sample.codes(0, rows)
spoiled = with_wrong_labels(y, planted, seed=0)
m = (spoiled != y).sum()
if m and set(spoiled) == set(y):
    again = replace(sample, labels=(sample.labels[0].copy(), *sample.labels[1:]))
    again.labels[0][rows] = sample.classes[spoiled]
    ranking = Answers(
        again, cover.resolved, copied=0, device=options.device
    ).ranking
    hits = ranking.query("set == 'train'").row[:m].isin(rows[spoiled != y]).sum()
    print(f"Spoiled on purpose: {m:,}")
    print(f"Of those, in the first {m:,} places: {hits:,} ({hits / m:.0%})")
    print(f"A ranking by chance would find about {m / len(y):.0%}")
else:
    print("No trial: it would spoil no label, or wipe out a class")

# %% [markdown]
# The further the trial's share lies above that of chance, the more the list of suspects is worth.
# If the two are close, the list tells you nothing about this data. Even a high share is optimistic:
# labels spoiled at random are the easy case, since people mostly confuse classes that look alike.
#
# ## 3. Would more data help?
#
# Labels cost money, so we would like to know what more of them would buy. We cannot measure data
# that we do not have, but we can go the other way: hide part of the training set, and estimate the
# error afresh from an eighth, a quarter and a half of it. Errors often fall roughly like a power of
# the number $n$ of training points. So we fit $a / n^b$ to the estimates and carry the trend on, a
# little flattened, to four times the present size. The same forecast [was tested](validation.py) on
# other data sets, by hiding their largest sizes.

# %%
curve = cover.learning_curve()
for size, estimate in zip(curve.sizes, curve.errors, strict=True):
    print(f"{size:,} training points: {estimate:.1%}")
if curve.forecast:
    size, error, low, high = curve.forecast
    print(f"Forecast for {size:,}: {error:.1%}, likely {low:.1%} to {high:.1%}")
else:
    print("No forecast: see the summary's line on more data")

if len(curve.sizes) > 1:
    curve.draw(panels(1)[0])
    show("The expected error against the number of training points")

# %% [markdown]
# > The learning curve, which is drawn if there are at least two estimates. Each dot is an estimate
# > from that many training points, and a bar marks the range of a forecast.
#
# The last estimate before the forecast is today's error. If the forecast's whole range lies below
# it, more data is likely to help. If the range includes it, a gain is not assured.
#
# A curve that has gone flat well above 0 suggests that the trouble lies elsewhere: the labels are
# noisy, or the features lack what separates the classes. More points of the same kind cure neither.
# But the curve is that of one small network, and a larger one may gain more from more data.
#
# ## 4. What is its cover complexity?
#
# [Cover complexity](cover.py#jin-definition-2-5) is $CC = (1 - \rho) / CD$. Both parts are mean
# distances divided by the cube's diagonal $\sqrt d$. The diagonal cancels, which leaves
#
# $$
# CC = \frac{\mathbb E[R]}{R_\text{other} - R_\text{own}}.
# $$
#
# The numerator is the mean distance from a new point to the nearest training point. The denominator
# is the extra distance to another class: how much further away it lies, on average, than the
# point's own class does.

# %%
nearest = np.average(cover.distances.min(axis=1), weights=cover.weights)
extra = cover.cover_difference * np.sqrt(cover.dimension)
print(f"Distance to the nearest training point: {nearest:.3g}")
print(f"Extra distance to another class: {extra:z.3g}")
if cover.resolved:
    print(f"CC = {nearest / extra:.3g} ({cover.interval_text})")
else:
    print("No CC: the extra distance is not clearly above 0")

# %% [markdown]
# More data would shorten the first distance, and classes that stood further apart would lengthen
# the second. Either change lowers $CC$.
#
# If the extra distance is not clearly above 0, we give no ratio. The sample then does not show that
# a point's own class is any nearer to it than the others are. A network may still learn the task,
# if the labels depend on a few features that the others drown in the distance.

# %% tags=["remove-input"]
left, right = panels(2)
cover.draw_curve(left)
cover.draw_matrix(right)
for tick in (*right.get_xticklabels(), *right.get_yticklabels()):
    tick.set_fontsize(9)
show("The cover curves, and a heat map of the cover between classes")

# %% [markdown]
# > First, the share of points that have a training point within a radius $r$. Second, how well the
# > training points of each class cover each class.
#
# In the first plot, the solid curve is [$h(r)$](cover.py#jin-equation-2), and the area above it
# is $\mathbb E[R]$. The dashed curve counts only the training points of a point's own class. It
# agrees with the solid one as far as the nearest points have the right labels. The dotted curve
# counts those of one other class at a time. The mean horizontal distance between the dashed and the
# dotted curve is the extra distance, exactly so if the classes are of equal size. In the heat map,
# the diagonal is bright when each class covers itself well, and a bright cell *off* the diagonal
# marks two classes that lie close together. The summary names the closest of them as the hardest
# pairs.
#
# It is tempting to read $CC$ as a grade of difficulty, but it
# [does not reliably rank](representations.py#comparing-cc) different data sets, nor different
# features of one set: a lower value can go with a higher error. Use it to compare samples with the
# same features and classes, such as this year's data with last year's. To choose between features,
# compare their expected errors.
#
# A point with an exact twin is at distance 0 from the training set, and a classifier gets it right
# for free. The summary counts such points and names them in groups. If they arose by accident, say
# by merging two files, remove them and measure again.
#
# ## Keeping the results
#
# The parameters `suspects` and `report` write the command's two files. The first lists every point
# in order of suspicion, with the row numbers that a spreadsheet shows, and marks the suspects. The
# second is the page that `paperlib cover` writes, so its advice is for that command.

# %%
if suspects:
    write_suspects(found, suspects)
    print(f"Wrote {suspects}")
if report:
    write_report(found, report)
    print(f"Wrote {report}")

# %% [markdown]
# If your data is already in memory, one call is enough. A data frame follows the same rule as a
# file. Bare arrays and tensors are divided by one common factor, so pass `scale="columns"` if their
# columns are in different units.
#
# ```python
# cover = cover_complexity(table.drop(columns="species"), table["species"])
# cover.expected_error, cover.suspects(), cover.learning_curve()
# ```
#
# ## What we learned
#
# - Distances are only as good as the columns behind them, so check what was measured first.
# - An error means something only beside the majority error.
# - Cross-validation is honest only if rows that belong together stay in one fold.
# - A label is suspect when classifiers that never saw the point contradict it. Spoiling labels on
#   purpose shows how far that test can be trusted on the data at hand.
# - Estimates from parts of the training set show whether the error is still falling.
# - Cover complexity is the distance to the nearest training point over the extra distance to
#   another class. It compares samples of one task, and not different tasks.
#
# Once you have trained a model, [the next chapter](your_model.py) asks what can be proved about
# it.
#
# ## Exercises
#
# :::{admonition} Every row twice
# :class: exercise
#
# Imagine a file, with no point under two labels, that was pasted below itself by mistake. It is
# measured without a test set. What happens to $\mathbb E[R]$, to $CC$ and to the error of the
# nearest neighbour? What would happen to a wrong label?
# :::
#
# :::{dropdown} Solution
# Leaving one point out leaves its twin in, at distance 0. So $\mathbb E[R]$ is 0, and $CC$ is 0
# however hard the task is. The nearest neighbour is the twin, which has the same label, so its
# error is 0 too. A wrong label is copied along with its row, and its twin now vouches for it. None
# of this says anything about new data, which is why the summary warns of copies before it gives a
# number.
# :::
#
# :::{admonition} A harmless number?
# :class: exercise
#
# Imagine a table of $n$ rows that is sorted by class, with two classes of equal size. Its only
# column is the row number. Estimate the leave-one-out error of the nearest neighbour, and $CC$.
# Would a model that learns from this column be of any use?
# :::
#
# :::{dropdown} Solution
# Count distances in rows, since a common factor cancels in $CC$. Every row has a neighbour of its
# own class 1 away, so $\mathbb E[R] = 1$. Only the two rows at the border have an equally near
# neighbour of the other class, and each of these ties is lost half of the time, so the error is
# $1/n$. The other class lies between 1 and $n/2$ rows away, on average about $n/4$. That is also
# about the extra distance, so $CC \approx 4/n$.
#
# By both measures the task could hardly be easier. Yet a new patient gets the next free number,
# whatever the diagnosis, so the model is useless. The column describes how the file was sorted, and
# holding out rows cannot reveal that, since they come from the same file. This is why identifiers
# are left out before anything is measured.
# :::

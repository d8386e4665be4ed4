# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # What can be proved about your model?
#
# You have trained a classifier, and it does well on its test set. What can be *proved* about
# it? This chapter puts one model through the main bounds of both papers, with the function
# `certify`. After this chapter you can certify a model of your own, tell a guarantee from a
# measurement in the result, and say what each guarantee rests on. The symbols are those of the
# [notation](../book/notation.md#notation-jin).
#
# As it stands in the book, the page trains a small network on scikit-learn's handwritten digits.
# The text explains how to read each result, whatever the data and the model, so you can turn the
# page into a report on yours:
#
# ```sh
# paperlib notebook your_model \
#     -p data train.csv \
#     -p test test.csv \
#     -p label species \
#     -p model my_model.py \
#     --out my_model.html
# ```
#
# The file `my_model.py` is run as Python, and may import the files beside it. It must define a
# function `load_model()` that returns the trained torch module, or a fitted scikit-learn
# `MLPClassifier`, alone or in a `Pipeline` behind scalers. The outputs must follow the sorted order
# of the labels. Without a model file, a network is trained on your data.

# %% tags=["parameters"]
data = "digits"  # a known name, an .npz file, a table, or a folder of images
test = ""  # a test set of the same kind; without one, a quarter is held out
model = ""  # a Python file that defines load_model()
outputs = "auto"  # what that model returns: logits or probabilities
delta_0 = 0.0  # a separation gap that you are willing to assume; 0 assumes none
lender = "prototypes"  # or "network": what lends its bound to the model; or "none"
# The reading options of `paperlib cover`. Separate several values by commas.
label = ""  # tables: the column with the labels
drop = ""  # tables: columns to leave out
keep = ""  # tables: columns that only look like identifiers
group = ""  # tables: the column that says which rows belong together
text = ""  # tables: columns to read as text
missing = ""  # tables: further spellings of an empty cell
na_label = ""  # tables: is a label such as NA "missing" or a "class"?
label_case = ""  # tables: "keep" or "ignore" the case of labels
separator = ""  # text tables: the character between cells
decimal = ""  # text tables: the decimal mark
encoding = "utf-8"  # text tables: the encoding
skip = 0  # tables: lines above the header
header = ""  # tables: "yes" or "no"
sheet = ""  # workbooks: the sheet
resize = 0  # images: the side to resize them to
features = ""  # images: a backbone whose features replace the pixels
weights = ""  # images: a file with that backbone's weights
device = ""  # cpu or cuda

# %% tags=["imports"]
import re
import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch
from scipy.spatial.distance import cdist
from torch import nn

from booklib.pages.display import show, use_style
from booklib.pages.parameters import read_options, without_flags
from paperlib import (
    InputError,
    certify,
    cover_certificate,
    cover_complexity,
    pick_to_learn,
)
from paperlib.audit.user_data import read
from paperlib.certificates.model_inputs import model_inputs
from paperlib.datasets.official import SOURCES
from paperlib.errors import check_choice
from paperlib.inputs.arrays import as_labelled
from paperlib.inputs.frames import read_frames
from paperlib.models.classifier import Classifier
from paperlib.models.running import as_module
from paperlib.reporting.rounding import outward
from paperlib.training.loop import train
from paperlib.training.networks import dense_network

use_style()
check_choice("lender", lender, ("prototypes", "network", "none"))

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


def as_tensor_images(pixels):
    """What torchvision's ToTensor gives: channels first, and values in [0, 1]."""
    planes = pixels.reshape(*pixels.shape[:3], -1).transpose(0, 3, 1, 2)
    return planes.astype(np.float32) / np.iinfo(pixels.dtype).max


def examples(part):
    """A set's points as the model takes them, its labels, and each one's name."""
    for note in part.notes:
        print(without_flags(note))
    rows = range(len(part.y))
    names = np.array([*map(part.name if part.files else part.number, rows)])
    known_images = data.lower() in SOURCES and not Path(data).exists()
    if isinstance(part.x, pd.DataFrame):
        return part.x, part.y, names
    if known_images or (part.files and not features):
        return as_tensor_images(part.x), part.y, names
    return *as_labelled(part.x, part.y), names


def random_quarter(part):
    """Which rows to hold out. A table's groups stay together."""
    groups = np.arange(len(part.y))
    if isinstance(part.x, pd.DataFrame):
        found = read_frames(part.x, None, part.keep, part.group).groups
        groups = found.of_row if found else groups
    count = groups.max() + 1
    return (np.random.default_rng(0).permutation(count) < count / 4)[groups]


def load(file):
    """The model that the file defines."""
    path = Path(file).expanduser().resolve()
    sys.path.insert(0, str(path.parent))
    defined = runpy.run_path(str(path))
    if "load_model" not in defined:
        raise InputError(f"{file} must define a function load_model()")
    return as_module(defined["load_model"]())


def tried_on(network, x, classes):
    """The network as a classifier, if it fits the data."""
    try:
        classifier = Classifier(network, x.shape[1:], x, outputs)
    except InputError as error:
        raise InputError(
            re.sub(r"outputs='(\w+)'", r"-p outputs \1", str(error))
        ) from None
    if classifier.classes != len(classes):
        raise InputError(
            f"the model has {classifier.classes} classes, and the data {len(classes)}"
        )
    return classifier


# %% [markdown]
# This copy of the page was computed from the following input.

# %%
print(f"Data: {data!r}")
if test:
    print(f"Test set: {test!r}")
if model:
    print(f"Model: {model!r}")
else:
    print("Model: a network that is trained below")

# %% [markdown]
# ## The data
#
# A guarantee is about points that the model has never met, so we need some that played no part in
# training it or in choosing it. If the network is trained here and there is no test set, we hold
# out a random quarter of the data. If you bring a trained model, only you know which points it has
# not seen, and you must name them with `test`. Rows that belong together, such as the visits of one
# patient, [form a group](your_data.py#rows-in-groups), and stay on one side.
#
# Your model gets its inputs as you would give them to it. An `.npz` file is passed on as it is.
# Pictures arrive as torchvision's `ToTensor` delivers them, with the channels first and values in
# $[0, 1]$. Any further preparation, such as `Normalize`, belongs inside the model. A table keeps
# its own units, without the label and any identifier, and with each text column turned into
# columns of zeros and ones.

# %%
sets = read(data, test or None, options)
given = [examples(part) for part in sets.parts]
if not sets.test:
    if model:
        raise InputError(
            "a trained model needs points that it has not seen: -p test"
        )
    held_out = random_quarter(sets.train)
    given = [[each[rows] for each in given[0]] for rows in (~held_out, held_out)]

(raw, labels, names), (raw_test, labels_test, names_test) = given
classes = np.union1d(labels, labels_test)
y, y_test = np.searchsorted(classes, labels), np.searchsorted(classes, labels_test)
print(f"{len(y):,} training points and {len(y_test):,} test points")
print(f"{len(classes)} classes")

# %% [markdown]
# ## The model
#
# If there is no model file, we train a network with one hidden layer of ReLU units. Each of its
# inputs is first mapped to $[0, 1]$ by its range in the training set, and all lengths below are
# then in those units. A model that you bring is left exactly as it is, and lengths are in the
# units of its inputs.

# %%
network = load(model) if model else None
scaled = None
table = {"keep": sets.train.keep, "group": sets.train.group}
inputs = model_inputs(network, [(raw, y), (raw_test, y_test)], **table)
x, x_test = inputs.points
if not model:
    x, x_test = (torch.tensor(part).float() for part in inputs.points)
    low, span = x.amin(0), x.amax(0) - x.amin(0)

    def scaled(batch):
        return ((batch - low) / span.where(span > 0, 1)).flatten(1)

    x, x_test = scaled(x).double().numpy(), scaled(x_test).double().numpy()
    network = dense_network([x.shape[1], 64, len(classes)], dtype=torch.float64)
    train(
        network, x, y, steps=600, learning_rate=0.01, batch_size=200, device="cpu"
    )

print("inputs:", ", ".join(inputs.names) or x.shape[1:])
print(f"{sum(weight.numel() for weight in network.parameters()):,} weights")

# %% [markdown]
# The line "inputs" names a table's columns, or else gives the shape of one input. A model that gets
# the columns in another order than it learned them gives nonsense without any error. scikit-learn's
# models remember theirs, as `feature_names_in_`, and get those columns. You can give a torch module
# that attribute too, with names like those of `pd.get_dummies`. Otherwise the order is the one
# printed above, and we check it: on its own training rows, a model should not do far worse than
# [a quick classifier](your_data.py) does on rows that it never saw.

# %%
classifier = tried_on(network, x, classes)
training_error = (classifier.answers(x) != y).mean()
print(f"wrong on {training_error:.0%} of the training points")

if model and inputs.names and not len(getattr(network, "feature_names_in_", ())):
    cover = cover_complexity(raw, y, **table)
    quick = min(cover.nearest_neighbor_error, cover.boosting_error or 1)
    if training_error > quick + 0.1:
        raise InputError(
            f"the model gets {training_error:.0%} of its own training rows wrong, "
            f"where {quick:.0%} is easy. It was given {', '.join(inputs.names)}: "
            "check the units, and set its feature_names_in_ to the right order"
        )

# %% [markdown]
# ## The certificate
#
# One call now does all the work. It reads the model, measures it on both sets, and tries each
# bound. `row_names` makes it speak of points as your files do, and `features` passes on the scaling
# of a network that was trained here.

# %%
result = certify(
    network,
    raw,
    y,
    raw_test,
    y_test,
    delta_0=delta_0 or None,
    outputs=outputs,
    features=scaled,
    row_names=(names, names_test),
    device=options.device,
    **table,
)
result

# %% [markdown]
# The certificate answers three different questions, and we take them in turn.
#
# ### How often was it wrong?
#
# The test error is a measurement: we ran the model, in evaluation mode and in its own
# arithmetic, and counted. By itself it promises nothing, because another test set would give
# another count.
#
# The line "Best bound" is a promise about all future points from the same source. Each bound is
# stated with 95% confidence and assumes that the rows are independent draws, and this line names
# the one that promises the most.
#
# - **"Held-out labels"** is the [Clopper-Pearson limit](tools.py#tool-clopper-pearson), which turns
#   the count into a lower bound on the true accuracy. It lies below the measured accuracy, and the
#   difference is the price of having only so many test points. If it is the best, then no theorem
#   of either paper promises more.
# - **Any other name** is that of a bound that promises more than the test labels do. What else it
#   assumes is explained [below](#what-the-theorems-say).
# - **"none holds"** means that no bound guarantees more than guessing would. The details give the
#   reason for each.
#
# Hold the promise against the "Majority error", which takes no learning at all. A guaranteed
# accuracy of 90% is worth little if always answering the largest class errs on only 6%.
#
# "With 95% confidence" is a statement about the procedure: of all the samples that you might
# have drawn, at most one in twenty would lead it to a false promise. That holds for each bound
# on its own. If you report the best of several, their risks add up, by the
# [union bound](tools.py#tool-union-bound).
#
# ### How far can a point move?
#
# Robust accuracy asks for more than a right answer. The answer must stay right under *every*
# change of the input that is shorter than some radius. No number of trials can show that, but a
# Lipschitz bound can.
#
# Let $z(x)$ be the logits: the model's scores before any final softmax or sigmoid. A number $L$ is
# a [Lipschitz bound](smoothness.py#jin-equation-3) if moving the input by a distance $r$ never
# moves $z$ by more than $L r$. Suppose that at $x$ the right class leads its nearest rival by $g$.
# The lead is a difference of two logits, so it changes by at most $\sqrt2$ times the distance that
# $z$ moves, and it cannot be used up while
#
# $$
# r < \frac{g}{\sqrt2 \, L}.
# $$
#
# That is the point's *certified radius*. The line "Robust accuracy" gives, for up to three radii,
# the share of test points whose certified radius is at least that large. For a fully connected
# network `certify` does a little better than the formula, since it bounds each difference of logits
# directly. It also gives up a sliver of each lead, 16 times the largest rounding error that it sees
# in the model's precision. If the line is missing, the model has no Lipschitz bound, and a note in
# the certificate says why.
#
# How much does such a proof give away? We can bracket the truth from the other side by finding
# changes that do alter the answer. From each test point we walk straight towards the nearest
# test point that gets another answer, and halve the interval until we have found where the
# answer flips.

# %%
tried = np.arange(0, len(y_test), 1 + len(y_test) // 500)  # at most 500 points
start = x_test[tried].reshape(len(tried), -1).astype(float)
answer = classifier.answers(start)

apart = np.where(answer[:, None] != answer, cdist(start, start), np.inf)
way = start[apart.argmin(1)] - start
same, other = np.zeros(len(start)), np.ones(len(start))
for _ in range(12):
    middle = (same + other) / 2
    flipped = classifier.answers(start + middle[:, None] * way) != answer
    same, other = np.where(flipped, same, middle), np.where(flipped, middle, other)

right = answer == y_test[tried]
found = np.where(right, other * apart.min(1), 0)
proved = result.radii[tried]
print(f"{(found < proved).sum()} of {len(tried)} points flip inside their radius")
assert (found >= proved).all()

# %% [markdown]
# That count must be 0, or the proof would be wrong. To see how much room there is, we compare the
# two lengths at the points that have both a flip and a useful certified radius, which is one of at
# least a millionth of the data's range. Then we draw, for a range of radii, the share of points
# that stay right by either account.

# %%
both = (proved >= result.resolution) & np.isfinite(found)
print(f"points with a useful radius and a flip: {both.sum()}")
if both.any():
    print("median certified radius:", outward(np.median(proved[both]), up=False))
    print("median distance to a flip:", outward(np.median(found[both]), up=True))

data_range = result.resolution * 1e6
lengths = np.r_[found, proved, data_range / 100, data_range]
lengths = lengths[np.isfinite(lengths) & (lengths >= result.resolution)]
radii = np.geomspace(lengths.min() / 2, lengths.max() * 1.1, 400)
share_unflipped = (found >= radii[:, None]).mean(1)
share_proved = (proved >= radii[:, None]).mean(1)

# %% tags=["remove-input"]
plt.step(radii, share_unflipped, "--", where="pre", label="no flip found")
plt.step(radii, share_proved, "-", where="pre", label="proved")
plt.xscale("log")
plt.xlabel("radius of the change")
plt.ylabel("share of test points that stay right")
plt.ylim(-0.02, 1.02)
plt.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
show("Two curves of robust accuracy against the radius, the proved one below")

# %% [markdown]
# > The solid curve is what is proved, and the dashed one is what survived our search. The true
# > robust accuracy on these points lies between the two.
#
# The closer the curves are, the less the proof gives away. Room between them has two causes, which
# the figure cannot tell apart: a Lipschitz bound must allow for the steepest place anywhere, and a
# straight walk need not find the nearest flip.
#
# If the solid curve lies at 0 throughout, nothing is proved at any of these radii. That is always
# so for a model without a Lipschitz bound. If the dashed curve never falls, the walk found no flip,
# as happens when the model gives every point the same answer. A search that finds nothing proves
# nothing, so only the solid curve is a guarantee.
#
# (what-the-theorems-say)=
# ### What do the theorems say?
#
# On most models the two papers' theorems have little to add, so the certificate keeps them for its
# `details`.

# %%
result.details()

# %% [markdown]
# A bound **holds** if it is true with the stated confidence and says something. It is
# **vacuous** if it is true but promises no more than guessing would achieve. It **does not
# apply** if one of its conditions fails, and then the line says which. The bounds come in three
# families, each with conditions of its own.
#
# **Smoothness and cover.** [Proposition 3.1](bounds.py#jin-proposition-3-1) and Theorems
# [3.2](bounds.py#jin-theorem-3-2) and [3.4](bounds.py#jin-theorem-3-4) argue that a new point near
# a training point shares both its true label and the model's answer. The second half is the
# smoothness [$\delta_f$](smoothness.py#jin-definition-2-16), which the line "Smoothness" brackets.
# The first half needs the true separation gap $\delta_0$, which
# [no sample can supply](label_sets.py#gap-from-above). So they apply only once you assume a value
# with `delta_0`, and are only as true as that assumption and one more: that each training point has
# just one correct label. The line "Separation gap" is the most that you could assume.
# [Theorem 3.3](bounds.py#jin-theorem-3-3) is no promise about accuracy, but an upper bound on
# $\delta_f$. The theorems are stated on the unit cube; if your inputs lie outside it, they are
# applied to a cube around the training set.
#
# **The size of the weights.** [Bartlett's Theorem 1](machinery.py#bartlett-theorem-1) and the
# [certificate with explicit constants](certificate.py#rademacher-route), called "Weight size", are
# the only bounds on the error that need no test set. They take two classes and a fully connected
# network, and any scaling of the inputs should have been fixed without looking at the data. They
# say something only for a network with small weights and many examples.
#
# **Held-out points.** "Smooth ball", "Margin ball" and "Agreeing neighbour" count the test points
# at which a right answer [follows from the assumed gap](usefulness.py), without looking at
# their labels. "Held-out labels" looks, and so needs no gap.
#
# ## A guarantee without test labels
#
# This road is open to any model. We build a second classifier, the **lender**, that comes with a
# bound from the training set alone. Your model can only be wrong where that one is wrong, or where
# the two disagree. So it can [borrow the bound](picked_network.py#disagreement-bound), at the price
# of their disagreement on the test *inputs*. No test label is used, and no gap is assumed.
#
# By default the lender is a set of [prototypes](cover_certificate.py). With `-p lender network` it
# is a network that [picks its own training set](picked_network.py): a fresh copy of your model or,
# for a table or without a model file, a small dense one. That takes longer, and can be far better
# on pictures. The lender gets the points as they were read, since a scale that was fitted to the
# training set would void its bound.

# %%
if lender == "prototypes":
    certified = cover_certificate(raw, y, device=options.device, **table)
elif lender == "network":
    learner = network
    if inputs.names or not model:
        layers = nn.LazyLinear(64), nn.ReLU(), nn.Linear(64, len(classes))
        learner = nn.Sequential(nn.Flatten(), nn.LazyBatchNorm1d(), *layers)
    certified = pick_to_learn(learner, raw, y, device=options.device, **table)

if lender != "none":
    answers = classifier.answers(x_test)
    print(f"majority error: {result.majority_error:.3f}")
    print("if the rows are independent draws:")
    print(f"the lender: error <= {outward(certified.bound, True)}")
    try:
        borrowed = certified.bound_for(lambda _: answers, raw_test)
        print(f"your model: error <= {outward(borrowed, True)}")
    except InputError as error:
        print(f"your model: no bound, because {error}")

# %% [markdown]
# Unless you passed `-p lender none`, the last line is the borrowed bound, or the reason why there
# is none. It is worth having only if it lies below the majority error, and a bound of 1 says
# nothing at all. If the lender's own bound is low and the borrowed one is high, the two classifiers
# often disagree, or there are too few test inputs to show that they do not.
#
# In your own code, the call is `certified.bound_for(model, x_unlabelled)`. Expect its bound to be
# weaker than the limit from the test labels. It is the one to use when inputs are plentiful and
# labels are not.
#
# ## Why the result can be trusted
#
# **It is about what the model really computes.** A list of layers does not tell us that: a
# `forward` can add, slice and change values in place, and a hook can do anything. So
# `torch.export` records the model as a graph of elementary operations, and each operation has a
# rule for how far it can stretch a distance. An operation without a rule is never skipped. The
# certificate then names the layer, and keeps only the bounds that need no look inside.
#
# | Covered | Refused |
# |---|---|
# | Linear layers and convolutions | Attention, and other products of two signals |
# | Batch normalization, `Normalize` | Layer, group and instance normalization |
# | Pooling, means, slices, padding | Rounding, `exp`, `Softplus` |
# | Sums and concatenations | An `if` on the input's values |
# | ReLU, tanh, GELU and their kin | Dropout that stays on; 16-bit arithmetic |
#
# A model that mixes the points of a batch, as batch normalization does in training mode, has no
# answer for a single point. It gets an error.
#
# **It is attacked before it is shown.** The graph is used only if it reproduces the model's
# outputs. A search for a steep slope must stay below the Lipschitz bound, and a search for a flip
# must fail inside the radii; otherwise you get an error and no result. A bound that promises more
# than the test set delivers is withdrawn, since its assumptions may be false of your data.
#
# **Copies do not count as evidence.** Every bound treats the rows as independent draws.
# Repeating rows, to balance the classes for instance, adds no draws. But data with few possible
# values repeats by chance, and then the copies are draws. The rows cannot tell us which case we
# are in, so each bound is computed with and without the copies, and the worse value is reported.
# Near-copies, such as augmented pictures, cannot be recognized: certify with the original rows.
#
# **Nor do the rows of one group.** Six visits of one patient are one draw, not six. If a table has
# groups, the bounds count one random row of each, and none of a group that the model was trained
# on. They are then about a random row of a *new* group. Other kinds of dependence, such as that
# between the days of a time series, void the bounds without a sign, which is why each one states
# its assumption.
#
# ## What we learned
#
# - A test error is a measurement. With independent test points it becomes a guarantee, and that
#   is usually the best one to be had.
# - A lead in the logits and a Lipschitz bound give a radius within which no change can alter the
#   answer. This needs no assumption about the data.
# - The bounds of Jin et al. need an assumed separation gap, and Bartlett's need small weights. A
#   certificate says of each whether it holds, is vacuous or does not apply.
# - Any model can borrow a bound from a certified classifier, given inputs without labels.
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
# You multiply the weights and biases of a model's last layer by 10. What happens to its test
# error, its Lipschitz bound and its certified radii? What happens to its loss?
# :::
#
# :::{dropdown} Solution
# All logits are multiplied by 10, so the largest stays the largest and the test error does not
# change. The Lipschitz bound grows tenfold, but so does every lead, and a radius is the ratio of
# the two: the radii stay as they were. The loss does change. It falls where the model is right and
# eventually grows where it is wrong, because the softmax becomes more confident. So neither a
# small Lipschitz bound nor a small loss shows robustness by itself.
# :::
#
# :::{admonition} Exercise 2
# :class: exercise
# A model makes no mistake on $n$ independent test points. How large must $n$ be to certify an
# accuracy of 99% with 95% confidence? Can you get there by repeating 30 test points ten times?
# :::
#
# :::{dropdown} Solution
# A model of accuracy $p$ passes all $n$ points with probability $p^n$. We may rule out $p \le 0.99$
# once $0.99^n \le 0.05$, that is, for $n \ge \ln 0.05 / \ln 0.99$, which first holds at $n = 299$.
# Repeating points does not help. The model gives a copy the same answer as the original, so it
# passes all 300 rows with probability $p^{30}$, not $p^{300}$. `certify` therefore reports the
# limit for 30 points, $0.05^{1/30}$, which is just above 90%.
# :::

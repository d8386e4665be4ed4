# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Three kinds of error
#
# A neural network is shown a few hundred handwritten digits, and afterwards it reads digits that it
# has never seen. Why does that work, and where do its remaining mistakes come from? After this
# chapter you can tell a network's error on its examples from its true error, split the true error
# into three parts, and say which part this book is about and why it is a puzzle.
#
# We follow the first section of the paper by Jin, Lu, Tang and Karniadakis, "Jin et al." from now
# on. You need only calculus, some probability and linear algebra, and a little Python. Every symbol
# of the book is listed in the [notation](../book/notation.md#notation-jin).
#
# Blue boxes hold definitions and results, under the papers' own numbers where they have one, and
# the text around them is ours. Proofs, plotting code and the solutions of exercises are folded, and
# open with a click. Under each figure and table, a line says where its numbers come from. "The
# library" is `paperlib`, the Python package that comes with the book.

# %% tags=["parameters"]
seed = 0  # decides the examples and the starting weights

# %% tags=["imports"]
import matplotlib.pyplot as plt
import numpy as np
import torch
from matplotlib.patches import Ellipse
from sklearn.datasets import make_moons

from booklib.data.toy import load_table
from booklib.pages.display import note_if_changed, panels, show, use_style
from paperlib.reporting.style import BLUE, GREEN, GREY, ORANGE
from paperlib.training.loop import error_rate, predict, train
from paperlib.training.networks import dense_network

use_style()
changed = note_if_changed(seed != 0)

# %% [markdown]
# ## Learning from examples
#
# In a classification problem, each input $x$ is a list of numbers, such as the pixels of an image,
# and has a **label** that says which class it belongs to. Inputs come at random from some
# distribution, which we do not know. All that we get is a **training set**: a number of inputs,
# drawn independently, with their labels.
#
# A **network** is a function with many adjustable numbers, its **weights**. It is built from
# **units**, each of which takes a weighted sum of its inputs, adds one more weight called its
# **bias**, and bends the result with a fixed curve, the **activation function**. The units stand in
# **layers**, each of which feeds the next, and those between the input and the output are called
# **hidden**. The output is one score for each class, and the highest score is the network's answer.
#
# To **train** the network, we choose a **loss**, a smooth measure of how badly it does on the
# training set. Then we move the weights in many small steps, each in a direction that lowers the
# loss. That is **gradient descent**, and the **learning rate** sets the size of its steps.
# Afterwards there are two errors to ask about.
#
# - The **training error** is the share of the training set that the network gets wrong. We can
#   count it.
# - The **true error**, which Jin et al. call the expected error, is the probability that it gets a
#   fresh input wrong. This is the one that matters. We estimate it by the **test error**, on a
#   **test set** of further examples that took no part in training.
#
# A network **generalizes** if its true error is not much above its training error.
#
# ## The puzzle
#
# Our inputs are the small handwritten digits that come with scikit-learn, of 8 by 8 pixels each. We
# keep 200 of them for training.

# %%
x, y, x_test, y_test = load_table("digits", seed).subsample(200, seed)
shuffled = np.random.default_rng(seed).permutation(y)  # labels with no meaning
print(f"{len(x)} training and {len(x_test)} test images of {x.shape[1]} pixels")

# %% tags=["hide-input"]
_, axes = plt.subplots(figsize=(4.7, 1.25))
strip = np.hstack([np.pad(image.reshape(8, 8), 1) for image in x[:8]])
axes.imshow(strip, cmap="gray_r", interpolation="nearest")
for height, name, labels in [(12, "true", y), (16, "shuffled", shuffled)]:
    axes.text(-1, height, name, ha="right", va="center")
    for place, label in enumerate(labels[:8]):
        axes.text(10 * place + 4.5, height, label, ha="center", va="center")
axes.set(xlim=(-16, 80), ylim=(18, -1))
axes.axis("off")
show("Eight small handwritten digits, each with its true label and a shuffled one")

# %% [markdown]
# > The first training images, with their true labels and their shuffled ones.
#
# Our network has 64 inputs, 256 hidden units and 10 scores. We train it twice, for 300 steps from
# the same starting weights. The first time it gets the true labels. The second time it gets the
# shuffled ones, which have nothing to do with the images.
#
# Lines that begin `assert changed or`, here and throughout the book, stop the notebook if its
# numbers no longer bear out the text, unless you have changed a parameter such as `seed`.

# %%
on_training, on_test = {}, {}
for name, labels in [("true", y), ("shuffled", shuffled)]:
    network = dense_network([64, 256, 10], seed=seed, dtype=torch.float64)
    train(network, x, labels, steps=300, learning_rate=0.005, device="cpu")
    on_training[name] = error_rate(network, x, labels)
    on_test[name] = error_rate(network, x_test, y_test)
    print(f"{name} labels: training error {on_training[name]:.0%},", end=" ")
    print(f"test error {on_test[name]:.0%}")

weights = sum(layer.numel() for layer in network.parameters())
print(f"{weights:,} weights, or {weights / len(x):.0f} for each example")
assert changed or max(on_training.values()) == 0
assert changed or (on_test["true"] < 0.1 and on_test["shuffled"] > 0.89)

# %% [markdown]
# The network has far more weights than examples, and it fits both sets of labels. With the true
# ones, it goes on to read more than nine in ten of the new digits correctly. With the shuffled ones
# it does no better than blind guessing, which among ten classes is wrong 90% of the time. It has
# merely memorized its examples.
#
# The classical explanation of generalization says that a model with few weights cannot fit many
# examples by luck, so if it does fit them, it must have found a real pattern. But our network can
# fit labels that have no pattern at all. The two runs have the same number of weights, the same
# number of examples and the same training error, so no argument that uses only those three numbers
# can tell them apart. A good explanation has to look at something else: at the data, or at the
# particular network that training found.
#
# (two-networks)=
# ## Two networks that fit the same points
#
# Those two runs differed in their data. But even on the same data, training can find a good network
# or a bad one. With only two inputs we can see this, by colouring each point of the plane with the
# network's answer.
#
# We take 20 training points, spread along two interlocking arcs with a little noise, and a network
# with three hidden layers. Again we train it twice. The first run starts from small random weights,
# as is usual. The second starts from the same weights, multiplied by 20.

# %%
points, classes = make_moons(20, noise=0.1, random_state=seed)
new_points, new_classes = make_moons(5000, noise=0.1, random_state=seed + 1)
points, new_points = points - [0.5, 0.25], new_points - [0.5, 0.25]  # centred


def trained_from(factor):
    network = dense_network(
        [2, 32, 32, 32, 2],
        seed=seed,
        activation=torch.nn.Tanh,
        init="torch",
        dtype=torch.float64,
    )
    for layer in network.parameters():
        layer.data *= factor
    train(network, points, classes, steps=300, learning_rate=0.005, device="cpu")
    return network


networks = {"small": trained_from(1), "large": trained_from(20)}
size = {}
for start, network in networks.items():
    weights = torch.nn.utils.parameters_to_vector(network.parameters())
    size[start] = weights.abs().mean().item()
    on_training[start] = error_rate(network, points, classes)
    on_test[start] = error_rate(network, new_points, new_classes)
    print(f"{start} start: mean size of a trained weight {size[start]:.1f}")
    print(f"  training error {on_training[start]:.0%}, test {on_test[start]:.1%}")

assert changed or on_training["small"] == on_training["large"] == 0
assert changed or (on_test["small"] < 0.02 and on_test["large"] > 0.1)
assert changed or size["large"] > 5 * size["small"]

# %% tags=["hide-input"]
across, up = np.meshgrid(np.linspace(-1.85, 1.85, 400), np.linspace(-1.5, 1.5, 320))
_, pair = plt.subplots(1, 2, figsize=(4.7, 2.35))
for axes, (start, network) in zip(pair, networks.items(), strict=True):
    scores = predict(network, np.c_[across.ravel(), up.ravel()]).numpy()
    lead = (scores[:, 1] - scores[:, 0]).reshape(across.shape)
    axes.contourf(across, up, lead, [-1e9, 0, 1e9], colors=["#C6E0F1", "#FCE8BF"])
    axes.contour(across, up, lead, [0], colors="white", linewidths=0.6)
    for label, marker, colour in [(0, "o", BLUE), (1, "s", ORANGE)]:
        own = points[classes == label]
        axes.plot(*own.T, marker, color=colour, ms=5.5, mec="0.15", mew=0.6)
    errs = f"{on_test[start]:.1%} of new points wrong"
    axes.set_title(f"{start.capitalize()} weights:\n{errs}", size=11)
    axes.axis("off")
show(
    "The same blue and orange training points, twice. A network with small weights divides them "
    "by one smooth curve, and one with large weights by ragged patches",
    save_as="two_networks",
)

# %% [markdown]
# > The marks are the training points, and the background is each network's answer. Both networks
# > get every training point right.
#
# The first network draws one smooth border between the arcs. The second keeps its large weights,
# and breaks the plane into patches. Each training point lies in a patch of its own colour, but a
# new point close by often does not. The same data and the same number of weights have given two
# very different test errors.
#
# The picture suggests two things to measure in a trained network: how smooth it is, and how large
# its weights are. It proves nothing about either. We made the second network bad on purpose, with a
# start that nobody would choose, and it differs in both respects at once. Nor must large weights do
# harm: multiply the last layer of the first network by 20, and none of its answers changes.
#
# (jin-figure-1)=
# ## Figure 1: from the truth to the trained network
#
# Which part of the error needs explaining? Fix the shape of the network, and imagine all the
# functions that it computes as its weights vary. They form the **hypothesis space**. The paper's
# first figure names four functions.
#
# :::{admonition} Figure 1 (the three errors)
# :class: statement
#
# - $f_\text{tag}$ is the truth, the function that we want to learn.
# - $f^*$ is the function in the hypothesis space that is closest to the truth.
# - $\hat f$ is a function in that space with the least loss on the training set.
# - $f_\text{real}$ is the function that training returns.
#
# The total error consists of three parts: the **approximation error** from $f_\text{tag}$ to $f^*$,
# the **generalization error** from $f^*$ to $\hat f$, and the **optimization error** from $\hat f$
# to $f_\text{real}$.
# :::

# %% tags=["hide-input"]
_, axes = plt.subplots(figsize=(4.7, 2.9))
axes.add_patch(Ellipse((0, 0), 8.4, 3.6, color="#E8EEF2"))
axes.text(-2.3, -0.6, "hypothesis space", color=GREY, ha="center")
stops = [(0, 3.4), (0, 1.8), (0.9, -0.1), (2.6, -0.9)]
symbols = [r"$f_\mathrm{tag}$", "$f^*$", r"$\hat f$", r"$f_\mathrm{real}$"]
offsets = [(-22, 0), (-16, 5), (-14, -4), (6, 0)]
for stop, symbol, offset in zip(stops, symbols, offsets, strict=True):
    axes.plot(*stop, "ko")
    axes.annotate(symbol, stop, offset, textcoords="offset points", size=11)
kinds = ["approximation", "generalization", "optimization"]
colours, places = [BLUE, ORANGE, GREEN], [(0.2, 2.5), (0.7, 0.8), (1.7, -0.3)]
for step, (kind, colour) in enumerate(zip(kinds, colours, strict=True)):
    arrow = {"arrowstyle": "->", "color": colour, "lw": 2, "shrinkB": 4}
    axes.annotate("", stops[step + 1], stops[step], arrowprops=arrow)
    axes.text(*places[step], kind)
axes.set(xlim=(-4.3, 4.3), ylim=(-1.9, 3.8))
axes.axis("off")
show(
    "Three arrows lead from the truth, outside an ellipse, to the trained network inside it",
    "A sketch after the caption of the paper's Figure 1.",
)

# %% [markdown]
# > Each point stands for a whole function. The truth may lie outside the hypothesis space.
#
# Each arrow has its own cause. The first is there because the network cannot express everything.
# The second is there because we have only a sample of the distribution, and the function that is
# best on the sample is not the best one overall. The third is there because training is a search,
# which may stop before it has found the least loss.
#
# The middle arrow is the one that the training error cannot show. A network that is too small, or
# badly trained, does poorly on its own examples too. One that has been misled by its sample looks
# fine there, and fails only on new inputs.
#
# ## Measuring all three
#
# For a real network nobody can find $f^*$ or $\hat f$, so the figure is usually left as a sketch.
# We can do better on a problem that is small enough. The input is one number between 0 and 1, drawn
# uniformly, and a fine grid stands for that distribution. The truth is $+1$ on a stretch in the
# middle and $-1$ elsewhere.
#
# Our network has one layer of hidden units. Each is an S-shaped curve, the function $\tanh$, which
# climbs from $-1$ to $1$ around a centre of its own. The centres are spread evenly along the line.
# We freeze these units, and train only the weights with which the output adds them up, along with
# one constant.

# %%
grid = np.linspace(0, 1, 2000)


def truth(x):
    return np.where(np.abs(x - 0.5) < 0.2, 1.0, -1.0)


def hidden(x, width):
    """One row for each input: the values of `width` hidden units, and a 1."""
    centres = (np.arange(width) + 0.5) / width
    return np.c_[np.tanh(width * (x[:, None] - centres)), np.ones(len(x))]


# %% [markdown]
# As the loss we take the mean squared difference from the truth. Since the output is linear in the
# weights that we train, the least loss is then found by least squares, which `lstsq` solves
# exactly. Solving it on the whole grid gives $f^*$, and solving it on the training set gives
# $\hat f$. For $f_\text{real}$ we take a limited number of gradient steps.
#
# The training set has one random point in each of $n$ equal stretches of the line. That is more
# even than independent draws, which keeps so small an example steady.


# %%
def four_functions(width=8, n=60, steps=40, repeat=0):
    """The truth, f*, f-hat and f-real, each as its values on the grid."""
    x = (np.arange(n) + np.random.default_rng([seed, repeat]).random(n)) / n
    on_grid, on_sample = hidden(grid, width), hidden(x, width)

    best = np.linalg.lstsq(on_grid, truth(grid))[0]
    fitted = np.linalg.lstsq(on_sample, truth(x))[0]
    trained = np.zeros(width + 1)
    for _ in range(steps):
        gradient = on_sample.T @ (on_sample @ trained - truth(x)) / n
        trained -= gradient / width
    return [truth(grid), on_grid @ best, on_grid @ fitted, on_grid @ trained]


# %% [markdown]
# To give each arrow a length, we need a distance between two functions. We use the root of their
# mean squared difference over the grid. In this example, then, an error is a distance between
# curves, and not a share of wrong answers.


# %%
def distance(f, g):
    return np.sqrt(np.mean((f - g) ** 2))


def three_errors(tag, best, fitted, real):
    return [distance(tag, best), distance(best, fitted), distance(fitted, real)]


functions = four_functions(n=15)
parts, total = three_errors(*functions), distance(functions[0], functions[3])
print(f"approximation     {parts[0]:.2f}")
print(f"generalization    {parts[1]:.2f}")
print(f"optimization      {parts[2]:.2f}")
print(f"sum of the three  {sum(parts):.2f}")
print(f"truth to trained  {total:.2f}")
assert changed or 0.4 < total / sum(parts) < 0.6

# %% tags=["hide-input"]
names = [
    r"the truth $f_\mathrm{tag}$",
    r"best in the space $f^*$",
    r"best on the sample $\hat f$",
    r"trained $f_\mathrm{real}$",
]
for values, name, style in zip(
    functions, names, ["k-", "-", "--", "-."], strict=True
):
    plt.plot(grid, values, style, label=name)
plt.gca().set(xlabel="input x", ylabel="output")
plt.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
show("A square pulse and three smooth curves that approximate it")

# %% [markdown]
# > The four functions, for 8 hidden units, 15 training points and 40 gradient steps.
#
# Even the best function in the space rounds off the corners of the truth, since eight smooth curves
# cannot make a jump. That is the approximation error. The best function on the sample differs from
# it, because fifteen points do not show exactly where the jumps are. The trained function differs
# again, because it started from zero and has not yet arrived.
#
# The distance from the truth to the trained function is only about half the sum of the three parts.
# As in the sketch, the arrows point in different directions, so their sum is just an upper bound on
# the total error.
#
# ## Each error has its own remedy
#
# If the three errors have different causes, each should yield to a different remedy: more units,
# more data, or more training. We start from 8 units, 60 points and 40 steps, and change one of
# these at a time. Each result is a mean over ten training sets.


# %%
def mean_errors(**setting):
    runs = [four_functions(repeat=repeat, **setting) for repeat in range(10)]
    return np.mean([three_errors(*run) for run in runs], axis=0)


widths, sizes, lengths = [2, 4, 8, 16, 32], [15, 30, 120, 480], [3, 30, 300, 3000]
by_width = np.array([mean_errors(width=width) for width in widths])
by_size = np.array([mean_errors(n=n) for n in sizes])
by_length = np.array([mean_errors(steps=steps) for steps in lengths])

for errors in (by_width[:, 0], by_size[:, 1], by_length[:, 2]):
    assert changed or errors[-1] < errors[0] / 2
assert changed or by_width[-1, 1] > by_width[0, 1]

# %% tags=["hide-input"]
sweeps = [
    ("hidden units", widths, by_width),
    ("training points", sizes, by_size),
    ("gradient steps", lengths, by_length),
]
for axes, (label, values, errors) in zip(
    panels(3, (3.35, 2.6)), sweeps, strict=True
):
    for curve, kind, style in zip(
        errors.T, kinds, ["o-", "s--", "^:"], strict=True
    ):
        axes.semilogx(values, curve, style, label=kind)
    axes.set(xlabel=label, ylabel="error", ylim=(0, 1.3))
    axes.set_xticks(values, values)
    axes.set_xticks([], minor=True)
    axes.legend(loc="upper right", labelspacing=0.2)
show("Three panels, in each of which a different error falls")

# %% [markdown]
# > The three errors as one thing changes at a time.
#
# Each remedy works on its own error: more units lower the approximation error, more points the
# generalization error, and more steps the optimization error. In the last two panels the
# approximation error is a level line, since it depends on the hypothesis space alone.
#
# The first panel also shows a price. With many units the generalization error is larger than with
# few, because the same 60 points must pin down more weights. This trade between the first two
# errors is the classical picture, and it is why one would expect the network of our puzzle to do
# badly.
#
# ## Where the two papers go from here
#
# Jin et al. point out that two of the three errors are comparatively well understood. A large
# enough network can approximate essentially any function, and in practice gradient descent takes
# the loss of a large network close to 0. They argue that a small loss is a sign that both the first
# error and the last are small. So they assume a small loss, take what is left of the true error to
# be mainly generalization error, and study the true error directly. From now on, so do we.
#
# Their introduction sorts the earlier attempts at the puzzle into three main groups. The first
# measures a network by something other than the number of its weights, such as their size. The
# second studies gradient descent, which may prefer some solutions to others. The third shows that,
# in some settings, gradient descent on a large enough network does learn the truth. Further ideas
# include compressing the network, and the [PAC-Bayes bounds](pac_bayes.py) that we meet near the
# end. Most of the resulting guarantees, the authors say, fail to explain what networks do in
# practice.
#
# This book works through two answers.
#
# **Jin et al. look at the data and at the trained network.** Suppose that most new inputs lie close
# to some training point, and that the network's output changes slowly. Then the network will give a
# new input the answer that it gave its neighbour. The authors measure the first condition by [how
# the data covers its space](cover.py), and the second by [how smooth the network
# is](smoothness.py), and they [prove a bound](bounds.py) on the true error from the two. They
# also report four findings from experiments, each of which we will repeat:
#
# 1. For a given number of classes, the least error that a network like our first reaches is [about
#    proportional](law.py) to a number computed from the data, its cover complexity.
# 2. During training, the network's smoothness [moves in step](training.py) with how well it does
#    on new inputs, and so tells us [when to stop](stopping.py).
# 3. [Deeper and wider networks](network_size.py) are less smooth, and depth matters more.
# 4. Smoothness, relative to the gap between the classes, hardly depends on [the amount of
#    data](data_size.py), and stays above a positive constant.
#
# **Bartlett looks at the size of the weights.** His paper of 1996 is an early member of the first
# group. It shows that a network with few layers and [small weights](margins.py), which gets its
# examples right with room to spare, generalizes however many weights it has.
#
# The proofs of both papers lean on a few [tools from probability](tools.py).
#
# ## What we learned
#
# A low training error says little by itself, since a large network can fit labels that mean
# nothing, and two networks that fit the same points can differ widely on new ones. The true error
# has three sources, and a larger network, more data and longer training each reduce one. With large
# networks and small losses, the one that is left to explain is the generalization error. We begin
# with the data, and ask [how well a training set covers its space](cover.py).

# %% [markdown]
# :::{dropdown} Statements of Jin et al. in this chapter
# - [Figure 1](#jin-figure-1): **explained**. The total error consists of approximation,
#   generalization and optimization error. *Ours:* All three are measured on a problem that can be
#   solved exactly.
# :::
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# A colleague's network has a training error of 30% and a test error of 31%. She plans to collect
# ten times as much data. Which of the three errors would that reduce, and is it the one that she
# should worry about? How could she tell the other two apart?
# :::
#
# :::{dropdown} Solution
# More data reduces the generalization error. But her network does about as well on new inputs as on
# its examples, so the sample is not misleading it. The trouble is that it cannot even fit the
# examples, which points to approximation or optimization. She can train for longer. If the training
# error falls, it was optimization. If it does not, however she tunes the training, the network is
# probably too small.
# :::
#
# :::{admonition} Exercise 2
# :class: exercise
#
# In our small problem, show that the first two arrows are at right angles: the squared distance
# from the truth to $\hat f$ is the sum of the squares of the approximation error and the
# generalization error. Does the same hold for the last two arrows?
# :::
#
# :::{dropdown} Solution
# Our hypothesis space is a linear space, and $f^*$ is its closest point to the truth. The arrow
# from a point to its closest point in a linear space is at right angles to every direction within
# the space, for otherwise a small move in that direction would get closer still. The arrow from
# $f^*$ to $\hat f$ is such a direction, and Pythagoras's theorem gives the claim.
#
# The last two arrows both lie within the space, and nothing fixes the angle between them. They may
# even partly cancel, which is why stopping the training early can help. The cell below compares
# both sums with the squared distances.
# :::

# %% tags=["solution"]
for first, name in [(0, "first two"), (1, "last two")]:
    direct = distance(functions[first], functions[first + 2]) ** 2
    squares = parts[first] ** 2 + parts[first + 1] ** 2
    print(f"{name}: squared distance {direct:.4f}, sum of squares {squares:.4f}")

# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # Accuracy and smoothness
#
# Suppose that a network is right at a training point. How far from that point does it keep its
# answer? That depends on two things: how confident it is there, and how fast its output can
# change. A network that gives the right label a probability of 0.9 has 0.4 to lose before it is
# down to one half, and if it loses that slowly, the answer holds over a long way. This chapter
# turns both things into definitions.
#
# After this chapter you can compute a network's accuracy at a given confidence, find its
# smoothness $\delta_f$, and tell an estimate of that smoothness from a guarantee. We keep the
# [label sets](label_sets.py#jin-definition-2-2) $\text{tag}(x)$, and the
# [notation](../book/notation.md#notation-jin).

# %% tags=["parameters"]
seed = 0  # decides the networks' first weights, and the split of the digits
c = 0.6  # the confidence that the pictures ask for, from 0.5 to 0.99

# %% tags=["imports"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch
from scipy.special import logit, softmax

from booklib.data.toy import interval_problem, load_table
from booklib.methods.accuracy import accuracy, c_accuracy, c_accurate
from booklib.methods.grid_estimate import grid_estimate
from booklib.methods.total_cover import total_cover
from booklib.pages.display import note_if_changed, panels, show, table, use_style
from booklib.pages.figures import shade_buffer
from booklib.pages.verdicts import check
from paperlib import inverse_modulus, lipschitz_bound
from paperlib.reporting.rounding import round_down, round_up
from paperlib.reporting.style import BLUE, COLOURS, GREY, ORANGE
from paperlib.training.loop import predict, train
from paperlib.training.networks import dense_network

use_style()
changed = note_if_changed((seed, c) != (0, 0.6))

# %% [markdown]
# ## From scores to probabilities
#
# A network's $K$ scores are called its **logits**. They have no natural scale, so "confident" means
# nothing until the [softmax](dense_networks.py#dense-network) turns them into probabilities.
#
# (jin-definition-2-10)=
# :::{admonition} Definition 2.10
# :class: statement
#
# A **normalized continuous positive mapping** is a continuous $f: D \to \mathbb R^K$ whose
# components are positive and sum to 1 at every point. Any continuous $z: D \to \mathbb R^K$ gives
# one through the **softmax**,
#
# $$
# f_k(x) = \frac{e^{z_k(x)}}{\sum_j e^{z_j(x)}}.
# $$
# :::
#
# (jin-remark-2-11)=
# :::{admonition} Remark 2.11
# :class: statement
#
# A neural network that ends in a softmax is such a mapping.
# :::
#
# That is so because each layer is continuous, exponentials are positive, and we divide by their
# sum. From now on $f$ always includes the softmax. Nothing in the definition is special to
# networks, so our first example is made by hand, with three classes on the line.


# %%
def scores(x):
    return np.c_[10 * (0.42 - x), 0 * x, 10 * (x - 0.6)]


def f(x):
    return softmax(scores(x), axis=1)


print("scores at 0.3:       ", scores(np.array([0.3]))[0].round(2))
print("probabilities at 0.3:", f(np.array([0.3]))[0].round(2))

# %% tags=["hide-input"]
line, styles = np.linspace(0, 1, 2001), ["-", "--", ":"]
curves = {"score": scores(line), "probability": f(line)}
for axes, (name, values) in zip(
    panels(2, (3.35, 2.6)), curves.items(), strict=True
):
    for k, style in enumerate(styles):
        axes.plot(line, values[:, k], style, label=f"label {k + 1}")
    axes.set(xlabel="x", ylabel=name)
    if name == "score":
        axes.legend(loc="lower center")
show("Three straight lines of scores, and the three curves that softmax makes")

# %% [markdown]
# > Three scores, and their softmax. The order of the classes at each point stays the same, but the
# > values now lie between 0 and 1 and sum to 1.
#
# ## Accuracy with confidence
#
# The everyday accuracy asks only whether a correct label comes first, however narrowly. A narrow
# win can be undone by the smallest move, so it tells us nothing about the neighbours. The paper
# therefore asks for more.
#
# (jin-definition-2-12)=
# :::{admonition} Definition 2.12 (c-accuracy at a point)
# :class: statement
#
# Let $f$ be a normalized continuous positive mapping, and let $1/2 \le c < 1$. Then $f$ is
# **$c$-accurate** at $x$ if $f_k(x) > c$ for some label $k \in \text{tag}(x)$.
# :::
#
# (jin-definition-2-13)=
# :::{admonition} Definition 2.13 (c-accuracy on the cube)
# :class: statement
#
# The **$c$-accuracy** $p_c(f)$ is the probability that $f$ is $c$-accurate at a point drawn from
# the distribution $\mu$.
# :::
#
# The everyday accuracy has a name too.
#
# (jin-definition-2-15)=
# :::{admonition} Definition 2.15 (expected accuracy)
# :class: statement
#
# The **expected accuracy** $p(f)$ is the probability that, at a point $x$ drawn from $\mu$, some
# label of $\text{tag}(x)$ has a strictly larger output than every other label.
# :::
#
# Why must $c$ be at least one half? Because a label that has more than half of the probability
# beats all the others. So a $c$-accurate answer is a right answer, and
#
# $$
# p(f) \ge p_c(f).
# $$
#
# Any guarantee for $p_c$ is thus a guarantee for the accuracy that we care about. Let us give our
# example a truth, with three overlapping regions, and take $\mu$ uniform on the line. In the
# code, `line` is a fine grid of $[0, 1]$ that stands for it.


# %%
def tag(x):  # for each label, whether it is correct at x
    return np.c_[x < 0.38, (x > 0.28) & (x < 0.72), x > 0.62]


confident = ((f(line) > c) & tag(line)).any(axis=1)  # Definition 2.12
right = tag(line)[np.arange(len(line)), f(line).argmax(axis=1)]  # Definition 2.15
print(f"c-accuracy {confident.mean():.2f}\nexpected accuracy {right.mean():.2f}")
assert right[confident].all() and f(line)[right].max(axis=1).min() < 0.5
assert changed or (right & ~confident)[len(line) // 2]

# %% tags=["hide-input"]
_, (top, bottom) = plt.subplots(
    2, figsize=(4.7, 3.7), sharex=True, height_ratios=[3, 2]
)
for k, style in enumerate(styles):
    top.plot(line, f(line)[:, k], style)
top.axhline(c, color=GREY, lw=1)
top.annotate("c", (1.01, c), xycoords=("axes fraction", "data"), va="center")
top.set_ylabel("probability")
strips = {f"{k + 1} is correct": tag(line)[:, k] for k in range(3)}
strips |= {"f is right": right, "c-accurate": confident}
colours = [*COLOURS[:3], GREY, "black"]
for place, (where, colour) in enumerate(zip(strips.values(), colours, strict=True)):
    bottom.fill_between(line, -place - 0.3, -place + 0.3, where, color=colour, lw=0)
bottom.set(yticks=-np.arange(5), yticklabels=list(strips), xlabel="x")
show(
    "Three probability curves above bars that show where f is right and c-accurate"
)

# %% [markdown]
# > The three coloured bars are the truth. The total length of the grey bar is the expected
# > accuracy, and that of the black bar is the c-accuracy.
#
# The grey bar has two small holes, where the highest curve belongs to a label that is not correct
# there. The black bar lacks more: it is missing wherever no correct label's curve rises above the
# line at $c$. In the middle the answer is right without being confident. With three classes that
# can happen even at $c = 1/2$, because two other classes share the rest of the probability. With
# only two, the winner always has more than half, and so $p = p_{0.5}$.
#
# ### The same on the training set
#
# We would like a version of $p_c$ that looks at the network only on the training set $\mathcal T$.
# The obvious one is the share of training points that are $c$-accurate. But the proofs will grow
# balls around those points, so what counts is how well they *cover* the distribution. Recall that
# the [total cover](cover.py#jin-definition-2-5) $\rho$ is the area under the curve $h(r)$, scaled
# to at most 1, where [$h(r)$](cover.py#jin-equation-2) is the probability that a new point lies
# within $r$ of the set.
#
# (jin-definition-2-14)=
# :::{admonition} Definition 2.14 (c-accuracy on the training set)
# :class: statement
#
# Let $\tilde{\mathcal T}_c$ be the training points at which $f$ is $c$-accurate. Then
#
# $$
# p_c^{\mathcal T} =
# \frac{\text{total cover of } \tilde{\mathcal T}_c}{\text{total cover of } \mathcal T}.
# $$
# :::


# %%
def on_training_set(x, kept, new):  # Definition 2.14
    return total_cover(x[kept], new) / total_cover(x, new)


points = np.array([0.05, 0.25, 0.4, 0.5, 0.6, 0.75, 0.95])
kept = c_accurate(f(points), tag(points), c)
by_cover = on_training_set(points[:, None], kept, line[:, None])
print(f"{kept.sum()} of {len(points)} training points are c-accurate")
print(f"c-accuracy on the training set: {by_cover:.2f}")
assert changed or (kept.sum() == 4 and by_cover > 0.9)

# %% tags=["hide-input"]
radii = np.linspace(0, 1, 501)
_, axes = plt.subplots(figsize=(4.7, 2.8))
for centres, colour, name in [
    (points, "#F5D899", "added by the others"),
    (points[kept], "#BBD9EC", "the c-accurate ones"),
]:
    distance = np.abs(line[:, None] - centres).min(axis=1, initial=np.inf)
    h = (distance < radii[:, None]).mean(axis=1)
    axes.fill_between(radii, h, color=colour, ec=GREY, label=name)
axes.set(
    xlabel="radius r", ylabel="share covered, h(r)", xlim=(0, 1), ylim=(0, 1.03)
)
axes.legend(loc="lower right", facecolor="white")
show("The areas under the cover curves of all points and of the c-accurate ones")

# %% [markdown]
# > Definition 2.14 is the blue area divided by the whole coloured area. The orange part is what
# > the points that are not c-accurate add.
#
# (not-an-accuracy)=
# At $c = 0.6$ we lose nearly half of the points, but only a sliver of the area, because the others
# cover their ground at a slightly larger radius. So this number is no accuracy in the everyday
# sense: it falls to 0 only if $c$ is so high that no point is left. To see how far that goes, we
# train a real network on the 8 × 8 digits, and let the test set stand in for $\mu$.

# %%
x, y, x_new, y_new = load_table("digits", seed)
digits = dense_network([64, 30, 30, 10], seed=seed, dtype=torch.float64)
train(digits, x, y, steps=300, device="cpu")
on_train, on_new = (predict(digits, p).softmax(1).numpy() for p in (x, x_new))

rows = []
for level in (0.5, 0.7, 0.9, 0.99):
    kept = c_accurate(on_train, y, level)
    on_cube = c_accuracy(on_new, y_new, level)
    rows.append([level, on_cube, kept.mean(), on_training_set(x, kept, x_new)])

columns = ["c", "On new points", "Share of training points", "Definition 2.14"]
senses = pd.DataFrame(rows, columns=columns)
_, new_points, share, by_cover = senses.iloc[-1]
assert changed or (max(new_points, share) < 0.5 and by_cover > 0.95)
print(f"expected accuracy {accuracy(on_new, y_new):.2f}")

# %% tags=["remove-input"]
table(senses, formats=".2f")

# %% [markdown]
# > The c-accuracy of one network on the digits, in three senses.
#
# As we ask for more confidence, the $c$-accuracy on new points falls far below the expected
# accuracy. In the last row fewer than half of the training points qualify, and yet Definition 2.14
# has hardly moved. What would it give a classifier that got only the first training digit right?

# %%
just_one = on_training_set(x, [0], x_new)
print(f"1 of {len(x):,} training digits: {just_one:.2f}")
assert changed or 0.6 < just_one < 0.7

# %% [markdown]
# It would still score about two thirds. The definition is a piece of
# [a proof](bounds.py#jin-proposition-3-1), and should not be reported as a measure of fit.
#
# ## Smoothness
#
# Instead of asking how much the output changes over a given distance, the paper asks the reverse:
# how far must we go before the output can have changed by $\epsilon$? Distances between inputs are
# Euclidean. The change of the output is the largest change of any one probability, written
# $\|\cdot\|_\infty$.
#
# (jin-definition-2-16)=
# :::{admonition} Definition 2.16 (smoothness)
# :class: statement
#
# For a continuous $f: D \to \mathbb R^K$ and $\epsilon > 0$, the **smoothness**
# $\delta_f(\epsilon)$ is the supremum of all $\delta$ such that, for all $x, y \in D$,
#
# $$
# \begin{aligned}
# &\|x - y\| < \delta \\
# &\implies \|f(x) - f(y)\|_\infty < \epsilon.
# \end{aligned}
# $$
# :::
#
# It is positive, because a continuous function on the cube is uniformly continuous. A large
# $\delta_f$ means a gentle function, and $\delta_f(\epsilon)$ can only grow with $\epsilon$. The
# paper also calls it the *inverse of the modulus of continuity*.
#
# Put the other way round, $\delta_f(\epsilon)$ is the distance between the closest two points whose
# outputs differ by $\epsilon$ or more. So the steepest place in the whole cube decides it, whether
# or not any data lies there. Let us find that place for a network with two hidden layers of 30
# [ReLU units](dense_networks.py), trained on 20 points of the
# [1-D problem](label_sets.py#one-d-problem). We take $\epsilon = 0.3$, and simply try all pairs of
# a grid.

# %%
problem, eps = interval_problem(20), 0.3
model = dense_network([1, 30, 30, 2], seed=seed, dtype=torch.float64)
train(model, problem.x_train, problem.y_train, steps=300, device="cpu")

second = predict(model, line[:, None]).softmax(1)[:, 1].numpy()
differ = np.abs(second[:, None] - second) >= eps
on_grid = np.abs(line[:, None] - line)[differ].min()
print(f"closest pair of the grid: {on_grid:.4f}")

# %% [markdown]
# Any pair that differs by $\epsilon$ is a **witness** that $\delta_f$ is no *larger* than its
# distance. But a closer pair may hide between the points of the grid, so a grid can only err
# upward. That is the unsafe side, for the theorems will promise more when $\delta_f$ is larger.
#
# To show that $\delta_f$ is no *smaller* than some value takes a proof about all pairs. The
# library's `inverse_modulus` supplies both ends, as a **bracket**. We call its lower end the
# **certified** $\delta_f$.

# %%
bracket = inverse_modulus(model, eps)
print(f"at least {round_down(bracket.lower, 5):.5f}")
print(f"at most  {round_up(bracket.upper, 5):.5f}")
assert bracket.lower <= on_grid
assert changed or (
    bracket.upper - bracket.lower < 1e-5 and on_grid < 1.02 * bracket.upper
)

# %% tags=["hide-input"]
ends = np.sort(bracket.witness[:, 0])
heights = np.interp(ends, line, second)
_, axes = plt.subplots()
shade_buffer(axes)
axes.plot(line, second, color=BLUE, label="the network")
axes.plot(ends, heights, "o", color=ORANGE, ms=7, label="the witness pair")
axes.plot(ends[[0, 1, 1]], heights[[0, 0, 1]], "k:")
axes.annotate(r"$\delta_f$", (ends.mean(), heights[0] - 0.07), ha="center")
axes.annotate(r"$\epsilon$", (ends[1] + 0.005, heights.mean()))
axes.set(xlabel="x", ylabel="probability of label 2", xlim=(0.3, 0.7))
axes.legend(loc="upper left")
show("A rising curve with two marked points on its steepest part")

# %% [markdown]
# > Figure 2F: the shortest stretch over which the output changes by ε = 0.3. The grey band is the
# > buffer.
#
# The witnesses sit on the steepest part, where the network changes its answer. On the line the
# bracket is so narrow that we may treat it as the true value.
#
# :::{dropdown} How the lower end is proved
# **One input, ReLU units.** The logits are then linear between kinks, and all kinks can be found
# layer by layer. For two classes, the closest pair on any two of the pieces comes from a quadratic
# equation.
#
# **Two inputs, or other units.** We cut the square into boxes. On a small box each probability is
# linear, up to an error that can be bounded. For any two boxes, that gives a least distance for a
# pair in them that differs by $\epsilon$. Pairs of boxes that cannot beat the best witness are
# dropped, and the rest are cut finer.
#
# **More inputs.** The lower end comes from the weights, as in Equation 3 below, and the upper end
# is a pair found by gradient steps. The two can be far apart.
#
# Bounds on the rounding errors are carried along. If the search runs out of room, the bracket is
# wider than asked, and still true.
# :::
#
# (half-the-directions)=
# ### Two functions whose smoothness we know
#
# Take two classes whose logits differ by
# $w \cdot x + b$. The output changes fastest along $w$, at the boundary where it equals $1/2$. So
# the best pair straddles the boundary, with outputs $(1 \pm \epsilon)/2$, and
#
# $$
# \delta_f(\epsilon) = \frac{2}{\|w\|}\,\ln\frac{1 + \epsilon}{1 - \epsilon},
# $$
#
# provided that this pair fits into the cube. Only the length of $w$ matters, so the two diagonals
# of the square must give the same value. We also run `grid_estimate`, which follows the search in
# the authors' published program.

# %%
rows = []
for name, w, b in [("x₁ + x₂", [8.0, 8.0], -8.0), ("x₁ − x₂", [8.0, -8.0], 0.0)]:
    plane = torch.nn.Linear(2, 1)  # one output: the difference of the two logits
    plane.weight.data, plane.bias.data = torch.tensor([w]), torch.tensor([b])
    exact = 2 * logit((1 + eps) / 2) / np.hypot(*w)  # logit(p) = ln(p / (1 - p))
    found = inverse_modulus(plane, eps, tolerance=1e-6)
    assert found.lower <= exact <= found.upper
    rows.append([name, exact, found.lower, grid_estimate(plane, eps, points=300)])

columns = ["Direction", "Formula", "Certified", "Authors' search"]
planes = pd.DataFrame(rows, columns=columns)
rising, falling = planes["Authors' search"] / planes.Formula
assert changed or (1 <= rising < 1.03 and abs(falling - np.sqrt(2)) < 0.05)
table(planes)

# %% [markdown]
# > The smoothness $\delta_f(0.3)$ of two planes.
#
# The certified value meets the formula both times. The authors' search is close for the first
# plane, but too high by a factor of about $\sqrt 2$ for the second. It compares each grid point
# only with those above it and to its right, so it never looks along the falling diagonal. This
# touches only their one experiment in two dimensions, and we shall
# [measure the effect](training.py#jin-figure-5) there.
#
# ## In high dimension: the product of norms
#
# No grid can fill a cube of 784 dimensions. But a network's weights limit how steep it can be,
# and that gives a lower bound on $\delta_f$ without any search.
#
# The **Lipschitz constant** $\text{Lip}(g)$ of a map $g$ is the most by which it can stretch a
# distance. For a matrix $W$, with Euclidean distances on both sides, this is the **spectral norm**
# $\|W\|_2$, its largest singular value.

# %% tags=["hide-input"]
angle = np.linspace(0, 2 * np.pi, 200)
circle, matrix = (
    np.c_[np.cos(angle), np.sin(angle)],
    np.array([[2, 0.8], [0.3, 0.7]]),
)
directions, stretches, _ = np.linalg.svd(matrix)
longest = np.abs(directions[:, 0]) * stretches[0]
_, axes = plt.subplots(figsize=(4.7, 2.5))
axes.plot(*circle.T, "--", color=GREY, label="steps of length 1")
axes.plot(*(circle @ matrix.T).T, color=BLUE, label="after W")
axes.annotate("", longest, (0, 0), arrowprops={"arrowstyle": "->"})
axes.text(*(longest * 0.2 + [-0.3, 0.2]), r"$\|W\|_2$")
axes.set(aspect=1, xlabel="first coordinate", ylabel="second", ylim=(-1.1, 1.7))
axes.legend(loc="upper center", ncols=2, borderaxespad=0)
show("A circle and the ellipse that a matrix makes of it, with its longest radius")

# %% [markdown]
# > A matrix turns a circle into an ellipse. Its longest radius is the spectral norm.
#
# At worst, every layer of a network stretches a step by as much as its matrix can.
#
# (jin-equation-3)=
# :::{admonition} Equation 3
# :class: statement
#
# Let $f$ be a fully connected ReLU network with weight matrices $W_1, \dots, W_l$ and a softmax at
# the end. With outputs compared in $\|\cdot\|_\infty$,
#
# $$
# \begin{aligned}
# \delta_f(\epsilon) &\ge \epsilon / \text{Lip}(f), \\
# \text{Lip}(f) &\le \|W_1\|_2 \cdots \|W_l\|_2 \\
# &\quad \cdot \text{Lip}(\text{softmax}).
# \end{aligned}
# $$
# :::
#
# The paper notes that softmax's constant is less than $1/2$, and leaves it out of its experiments.
# We shall want its exact value, which is $\sqrt 2/4$.
#
# :::{dropdown} Proof
# If $\|x - y\| < \epsilon/\text{Lip}(f)$, the outputs differ by less than $\epsilon$. That is the
# first inequality.
#
# For the second, follow two inputs through the network. A bias moves both alike. A matrix
# stretches their distance by at most its spectral norm. The ReLU moves no two numbers further
# apart. So the factors multiply.
#
# It remains to find softmax's constant, which is the greatest length of the gradient of one
# probability $f_k$ with respect to the logits. That gradient has the entry $f_k(1 - f_k)$ at place
# $k$, and $-f_k f_j$ at each other place $j$. Its squared length is
#
# $$
# \begin{aligned}
# &f_k^2\Big((1 - f_k)^2 + \sum_{j \ne k} f_j^2\Big) \\
# &\le 2\,f_k^2\,(1 - f_k)^2 \le \frac18,
# \end{aligned}
# $$
#
# because the other probabilities sum to $1 - f_k$, and $f_k(1 - f_k) \le 1/4$. Both steps become
# equalities as two classes approach one half each. So the constant is $\sqrt{1/8} = \sqrt2/4$.
# :::
#
# The bound can be all but attained. Take one hidden unit that never switches off, and let it push
# two logits in opposite directions. For a small $\epsilon$, the witnesses then lie where softmax is
# steepest.


# %%
def equation_3(network, eps):
    norms = [np.linalg.norm(layer.weight.detach(), 2) for layer in network[::2]]
    return eps / (np.prod(norms) * np.sqrt(2) / 4)


chain = dense_network([1, 1, 2], dtype=torch.float64)
chain[0].weight.data[:], chain[2].weight.data[:, 0] = 3, torch.tensor([-2, 2])
chain[2].bias.data[:] = torch.tensor([3, -3])  # the two logits meet at x = 1/2

bound, truth = equation_3(chain, 0.1), inverse_modulus(chain, 0.1)
print(f"Equation 3: {bound:.5f}\ntrue value: {truth.lower:.5f}")

with_a_third = bound * (np.sqrt(2) / 4) / (1 / 3)
check(
    "Equation 3",
    bound <= truth.lower,
    altered={"with 1/3 for softmax's constant": with_a_third <= truth.upper},
)

# %% [markdown]
# A trained network is not built like that. The direction that one layer stretches most is seldom
# the one that the next stretches most, and many units are switched off. So how much does the
# product give away? We compare it with the best witness that we can find, and with a somewhat
# tighter lower bound that the library uses.
#
# :::{dropdown} The tighter bound
# Between two given inputs, the ReLU acts as a diagonal matrix of slopes in $[0, 1]$. Write that
# matrix as $(I + S)/2$, with $\|S\|_2 \le 1$, and multiply out. For two layers, the logits then
# have a Lipschitz constant of at most
#
# $$
# \tfrac12\|W_2 W_1\|_2 + \tfrac12\|W_2\|_2\,\|W_1\|_2,
# $$
#
# which is never above the product. Deeper networks expand in the same way. This is what
# `lipschitz_bound` returns.
# :::


# %%
rows, too_low = [], {}
networks = [("1-D problem", model, None, 3), ("digits", digits, x, 2)]
for name, network, starts, decimals in networks:
    product = equation_3(network, eps)
    tighter = eps / (lipschitz_bound(network) * np.sqrt(2) / 4)
    witness = inverse_modulus(network, eps, starts=starts, device="cpu").upper
    assert product <= tighter <= witness
    too_low[name] = witness / product
    lower = round_down(np.array([product, tighter]), 3)
    rows.append([name, *lower, str(round_up(witness, decimals))])

assert changed or (round(too_low["1-D problem"]) == 5 and too_low["digits"] < 3)
columns = ["Network", "Equation 3", "Tighter bound", "Best witness"]
table(pd.DataFrame(rows, columns=columns))

# %% [markdown]
# > Two lower bounds on $\delta_f(0.3)$, and the upper bound that a witness pair proves.
#
# On the line, where the witness is exact, Equation 3 is too low by a factor of about five. On the
# digits the truth lies somewhere between the last two columns, so the factor is less than three.
# Each further layer brings one more factor that may be loose, and the paper warns that the bound
# can shrink exponentially with depth while $\delta_f$ itself need not.
#
# ## What we learned
#
# Confidence is a reserve that a network can spend, and $\delta_f(\epsilon)$ is a distance within
# which it cannot spend $\epsilon$ of it. A grid overstates that distance, and the product of norms
# understates it. Wherever a guarantee is at stake we use the certified lower end.
# The [bounds on accuracy](bounds.py) put the pieces together.
#
# :::{dropdown} Statements of Jin et al. in this chapter
# - [Definition 2.10](#jin-definition-2-10): **explained**. Softmax turns continuous scores into
#   continuous probabilities. *Ours:* Computed and drawn.
# - [Remark 2.11](#jin-remark-2-11): **explained**. A network that ends in a softmax gives such
#   probabilities. *Ours:* It follows from the definition.
# - [Definition 2.12](#jin-definition-2-12): **explained**. At a c-accurate point, a correct label
#   has a probability above c. *Ours:* Computed and drawn, with label sets.
# - [Definition 2.13](#jin-definition-2-13): **explained**. The c-accuracy is the probability of the
#   c-accurate points. *Ours:* Computed; it falls as c rises.
# - [Definition 2.14](#jin-definition-2-14): **explained**. On the training set, the c-accuracy is a
#   ratio of total covers. *Ours:* Computed; one right digit alone scores about two thirds.
# - [Definition 2.15](#jin-definition-2-15): **explained**. The expected accuracy asks only that a
#   correct label comes first. *Ours:* Computed; it is at least the c-accuracy.
# - [Definition 2.16](#jin-definition-2-16): **explained**. The smoothness $\delta_f$ is the least
#   distance over which the output changes by ε. *Ours:* Computed on a grid, and bracketed from both
#   sides.
# - [Equation 3](#jin-equation-3): **proved**. The layers' spectral norms put a lower bound on
#   $\delta_f$. *Ours:* Proved, with softmax's exact constant; a small network nearly attains it.
# :::
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# Multiply the weights and biases of the 1-D network's last layer by 10. What happens to its
# expected accuracy, and to $\delta_f(0.3)$?
# :::
#
# :::{dropdown} Solution
# Every logit is multiplied by 10, so their order stays the same and no answer changes. But the
# probabilities now cross from 0 to 1 about ten times as fast, and $\delta_f(0.3)$ falls to about a
# tenth. So smoothness alone cannot measure how good a classifier is. The steeper network is also
# the more confident one, and the theorems will weigh the two together, by taking $\epsilon$ from
# the confidence.
# :::

# %% tags=["solution"]
steep = dense_network([1, 30, 30, 2], dtype=torch.float64)
steep.load_state_dict(model.state_dict())
for values in steep[-1].parameters():
    values.data *= 10
ratio = inverse_modulus(steep, eps).lower / bracket.lower
print(f"new / old: {ratio:.2f}")
assert changed or 0.09 < ratio < 0.11

# %% [markdown]
# :::{admonition} Exercise 2
# :class: exercise
#
# What is $\delta_f(\epsilon)$ for a network that ignores its input? Why does that not make it a
# good classifier?
# :::
#
# :::{dropdown} Solution
# Its output never changes by $\epsilon$, so every $\delta$ meets the definition, and the supremum
# is infinite. Nothing is smoother. But only one label can have more than half of the probability,
# so such a network is $c$-accurate on the training points of one class at most. Smoothness carries
# right answers to the neighbours; it does not supply them.
# :::

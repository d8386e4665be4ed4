# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # Lab 2: A guarantee from smoothness
#
# Can you prove that a network is accurate without testing it? In this lab you measure how smooth a
# trained network is, turn that measurement into a proved lower bound, and put it into Theorem 3.2
# of Jin et al. The result is a guaranteed accuracy that uses no test point and no luck.
#
# Read [Label sets and the separation gap](../label_sets.py),
# [Accuracy and smoothness](../smoothness.py) and [The bounds on accuracy](../bounds.py) first. The
# symbols are in the [notation](../../book/notation.md#notation-jin).
#
# | Part | Minutes |
# |---|---|
# | Tasks 1 and 2: the gap and the reserve | 20 |
# | Tasks 3 to 5: the smoothness, from both sides | 50 |
# | Tasks 6 and 7: the guarantee | 25 |
# | The experiment and its questions | 25 |
#
# In the student's copy, replace each `raise NotImplementedError` by your code, run the cell, and
# then run the check below it. A check tries your function on small cases, and says what is wrong.
# Later tasks use the earlier ones, so keep to the order.

# %% tags=["parameters"]
seed = 0  # decides the networks' first weights

# %%
import numpy as np
import torch
from scipy.spatial.distance import cdist

from booklib.data.toy import interval_problem
from booklib.labs import smoothness as check
from booklib.pages.display import note_if_changed, panels, show, up, use_style
from paperlib.reporting.rounding import round_down
from paperlib.training.loop import predict, train
from paperlib.training.networks import dense_network

use_style()
changed = note_if_changed(seed != 0)

# %% [markdown]
# We use the paper's [1-D problem](../label_sets.py#one-d-problem), with $\mu$ uniform on $[0, 1]$.
# Only the first label is correct up to 0.45, only the second from 0.55, and both in the buffer
# between. So we know the separation gap, $\delta_0 = 0.1$. The $n$ training points are evenly
# spaced outside the buffer, and the code counts the labels from 0. The network $f$ has two hidden
# layers of ReLU units, and ends in a softmax.


# %%
def trained(n, steps):
    """The training set, the function f, and its weight matrices."""
    problem = interval_problem(n)
    model = dense_network([1, 30, 30, 2], seed=seed, dtype=torch.float64)
    train(model, problem.x_train, problem.y_train, steps=steps, device="cpu")

    def f(points):
        return predict(model, points.reshape(-1, 1)).softmax(1).numpy()

    weights = [layer.weight.detach().numpy() for layer in model[::2]]
    return problem.x_train, problem.y_train, f, weights


delta_0 = 0.1
x, y, f, weights = trained(n=40, steps=300)

# %% [markdown]
# ## Task 1: the empirical gap
#
# The [empirical separation gap](../label_sets.py#gap-from-above) is the least distance between two
# training points with different labels,
#
# $$
# \delta_{\mathcal T} = \min_{y_i \ne y_j} \|x_i - x_j\|.
# $$
#
# By [Theorem 3.3](../bounds.py#jin-theorem-3-3), the smoothness that we are after is at most half
# of it. Write the function for any dimension and any number of labels.
#
# :::{dropdown} Hint
# `cdist(x, x)` is the table of all distances. Comparing the column `y[:, None]` with the row `y`
# gives a table of booleans of the same shape.
# :::


# %%
def empirical_gap(x, y):
    """The empirical gap of the points x, one in each row, with the labels y."""
    # BEGIN SOLUTION
    return cdist(x, x)[y[:, None] != y].min()
    # END SOLUTION


# %%
check.empirical_gap(empirical_gap)

# %% [markdown]
# ## Task 2: the reserve of confidence
#
# The cross-entropy at a training point with the label $k$ is $-\ln f_k(x_i)$, and $L^{\max}$ is the
# largest of these. The **reserve** is what the network can lose at every training point before it
# is down to the confidence $c$:
#
# $$
# \epsilon = e^{-L^{\max}} - c.
# $$
#
# If it is not positive, the theorem does not apply. Return it all the same.
#
# :::{dropdown} Hint
# `outputs[rows, columns]`, with two arrays of integers, takes one entry from each of those rows.
# You need neither a logarithm nor an exponential. Why not?
# :::


# %%
def reserve(outputs, labels, c):
    """The reserve. Row i of `outputs` holds the K probabilities at point i."""
    # BEGIN SOLUTION
    return outputs[np.arange(len(labels)), labels].min() - c
    # END SOLUTION


# %%
check.reserve(reserve)

# %% [markdown]
# ## Task 3: the smoothness on a grid
#
# The [smoothness](../smoothness.py#jin-definition-2-16) $\delta_f(\epsilon)$ is the distance
# between the closest two inputs whose outputs differ by $\epsilon$ or more. Search for them among
# the points $u, v$ of a grid:
#
# $$
# \begin{aligned}
# G(\epsilon) = \min\{&|u - v| : \\
# &\|f(u) - f(v)\|_\infty \ge \epsilon\}.
# \end{aligned}
# $$
#
# The norm is the largest change of any one probability. If no pair qualifies, $G$ is infinite.
#
# :::{dropdown} Hint
# This is Task 1 with another table of booleans. `cdist` takes the metric `"chebyshev"`, and `min`
# takes `initial=np.inf`. Two Python loops would be too slow for the experiment.
# :::


# %%
def grid_smoothness(grid, outputs, eps):
    """G(eps). `grid` is a flat array, and row i of `outputs` is f(grid[i])."""
    # BEGIN SOLUTION
    differ = cdist(outputs, outputs, "chebyshev") >= eps
    return np.abs(grid[:, None] - grid)[differ].min(initial=np.inf)
    # END SOLUTION


# %%
check.grid_smoothness(grid_smoothness)

# %% [markdown]
# ## Task 4: the product of norms
#
# A closer pair may hide between the points of the grid, so $G$ errs upward, which is the unsafe
# side. A proof needs a limit on the slope, and [Equation 3](../smoothness.py#jin-equation-3) gets
# one from the spectral norms of the weights:
#
# $$
# \text{Lip}(f) \le \Lambda = \frac{\sqrt2}4\,\|W_1\|_2 \cdots \|W_l\|_2.
# $$
#
# The first factor belongs to the softmax. It follows that
# $\delta_f(\epsilon) \ge \epsilon/\Lambda$.
#
# :::{dropdown} Hint
# Read what `np.linalg.norm` does to a matrix with and without its argument `ord`.
# :::


# %%
def lipschitz_constant(weights):
    """The bound Lambda, from the list of the layers' weight matrices."""
    # BEGIN SOLUTION
    return np.sqrt(2) / 4 * np.prod([np.linalg.norm(w, 2) for w in weights])
    # END SOLUTION


# %%
check.lipschitz_constant(lipschitz_constant)

# %% [markdown]
# ## Task 5: a grid that proves something
#
# The grid is sharp but unsafe, and the product is safe but loose. Together they do better than
# either. Let the grid run from 0 to 1 with the spacing $s$. Take any two inputs whose outputs
# differ by $\epsilon$ or more, and move each to its nearest grid point. Each moves by at most
# $s/2$, so its output changes by at most $\Lambda s/2$. The two grid points thus differ by at least
# $\epsilon - \Lambda s$, and they are at most $s$ further apart than the inputs were. So for
# $\epsilon > 0$,
#
# $$
# \delta_f(\epsilon) \ge \max\Big(G(\epsilon - \Lambda s) - s,\ \frac\epsilon\Lambda\Big).
# $$
#
# :::{dropdown} Hint
# Read $s$ off the first two grid points, and call Task 3 once. If $\epsilon - \Lambda s$ is not
# positive, every pair qualifies and the second term wins, so that case needs no code of its own.
# :::


# %%
def certified_smoothness(grid, outputs, eps, lipschitz):
    """That lower bound on the smoothness. `lipschitz` is Lambda."""
    # BEGIN SOLUTION
    spacing = grid[1] - grid[0]
    on_grid = grid_smoothness(grid, outputs, eps - lipschitz * spacing)
    return max(on_grid - spacing, eps / lipschitz)
    # END SOLUTION


# %%
check.certified_smoothness(certified_smoothness)

# %% [markdown]
# Now you can enclose our network's smoothness at its reserve, for $c = 1/2$. We round each number
# to its safe side.

# %%
grid = np.linspace(0, 1, 2001)
eps, lipschitz = reserve(f(x), y, c=0.5), lipschitz_constant(weights)
delta_f = certified_smoothness(grid, f(grid), eps, lipschitz)
witness = grid_smoothness(grid, f(grid), eps)
print(f"reserve {eps:.2f}")
print(f"at least {round_down(eps / lipschitz, 3):.3f}, by Equation 3")
print(f"at least {round_down(delta_f, 3):.3f}, by Task 5")
print(f"at most  {up(witness)}, by the grid")
print(f"at most  {up(empirical_gap(x, y) / 2)}, by Theorem 3.3")

# %% [markdown]
# ## Task 6: the exact cover of the line
#
# The theorem also needs the total cover, which for $d = 1$ is $\rho = 1 - \mathbb E[R]$. An
# estimate from test points would bring luck back in, but for a uniform $\mu$ we can integrate. With
# the training points sorted as $x_1 \le \dots \le x_n$, the graph of $R$ is a row of triangles,
# whose areas add up to
#
# $$
# \begin{aligned}
# \mathbb E[R] ={}& \frac{x_1^2}2 + \frac{(1 - x_n)^2}2 \\
# &+ \sum_{i=1}^{n-1} \frac{(x_{i+1} - x_i)^2}4.
# \end{aligned}
# $$
#
# :::{dropdown} Hint
# Sketch $R$ for three points, to see why the ends differ from the rest. `np.diff` gives the
# distances between neighbours.
# :::


# %%
def line_cover(points):
    """The total cover rho of a flat array of points in [0, 1], in any order."""
    # BEGIN SOLUTION
    points = np.sort(points)
    at_ends = (points[0] ** 2 + (1 - points[-1]) ** 2) / 2
    return 1 - at_ends - np.sum(np.diff(points) ** 2) / 4
    # END SOLUTION


# %%
check.line_cover(line_cover)

# %% [markdown]
# ## Task 7: the guarantee
#
# Let $p_c(f)$ be the probability of an input at which $f$ gives a correct label more than $c$, for
# some $c \ge 1/2$. Write $\delta_f$ for the smoothness at the reserve. If each training point has
# just one correct label and the reserve is positive, then
# [Theorem 3.2](../bounds.py#jin-theorem-3-2) says that
#
# $$
# p_c(f) \ge 1 - \frac{\sqrt d\,(1 - \rho)}{\min(\delta_0, \delta_f)}.
# $$
#
# The accuracy is at least $p_c$, and a lower bound may stand in for $\delta_f$. Return the right
# side with three decimals, rounded so that the statement stays true. If it is negative, return 0.
#
# :::{dropdown} Hint
# `round` goes to the nearest value, which may promise too much. `round_down(value, decimals)` has
# been imported.
# :::


# %%
def guaranteed_accuracy(rho, d, delta_0, delta_f):
    """The bound of Theorem 3.2, safely rounded to three decimals, or else 0."""
    # BEGIN SOLUTION
    bound = 1 - np.sqrt(d) * (1 - rho) / min(delta_0, delta_f)
    return max(0.0, round_down(bound, 3))
    # END SOLUTION


# %%
check.guaranteed_accuracy(guaranteed_accuracy)

# %% [markdown]
# Here are all the pieces together. Since we know the truth, we can also measure the accuracy on the
# grid, which the guarantee never does.


# %%
def accuracies(x, y, f, weights):
    """The guarantees by Equation 3 and by Task 5, and the measured accuracy."""
    outputs, rho = f(grid), line_cover(x[:, 0])
    measured = np.where(
        outputs.argmax(axis=1) == 0, grid < 0.55, grid > 0.45
    ).mean()
    eps, lipschitz = reserve(f(x), y, c=0.5), lipschitz_constant(weights)
    if eps <= 0:
        return 0.0, 0.0, measured
    radii = eps / lipschitz, certified_smoothness(grid, outputs, eps, lipschitz)
    return *(guaranteed_accuracy(rho, 1, delta_0, r) for r in radii), measured


by_product, by_grid, measured = accuracies(x, y, f, weights)
print(f"accuracy at least {by_product:.3f}, by Equation 3")
print(f"accuracy at least {by_grid:.3f}, by Task 5")
print(f"measured accuracy {measured:.3f}")

# %% [markdown]
# ## Experiment: more points, or more training
#
# We first add training points, and then train for longer on the same 40. Guess beforehand what each
# does to the guarantee.

# %%
sizes, lengths = [10, 20, 40, 80, 160], [150, 300, 600, 1200]
by_size = np.array([accuracies(*trained(n, 300)) for n in sizes])
by_length = np.array([accuracies(*trained(40, steps)) for steps in lengths])

# %% tags=["hide-input"]
left, right = panels(2)
for axes, values, results, name in [
    (left, sizes, by_size, "training points"),
    (right, lengths, by_length, "training steps"),
]:
    axes.semilogx(values, results[:, 2], "k:", label="measured")
    axes.semilogx(values, results[:, 1], "o-", label="Task 5")
    axes.semilogx(values, results[:, 0], "s--", label="Equation 3")
    axes.set(xlabel=name, ylabel="accuracy", ylim=(-0.03, 1.03))
    axes.set_xticks(values, map(str, values))
    axes.minorticks_off()
left.figure.legend(loc="outside upper center", ncols=2)
right.figure.legend(loc="outside upper center", ncols=2)
show("Guarantees that rise with the training points and fall with long training")

# %% [markdown]
# > The two guarantees and the measured accuracy. A guarantee of 0 says nothing.
#
# ## Questions
#
# **Question 1.** Why does the guarantee level off in the first panel? Use Task 6 and Theorem 3.3 to
# find a value that it can never exceed, whatever the network and however many points there are.

# %% [markdown] tags=["answer"]
# No training point lies in the buffer, so its triangle alone adds $0.1^2/4$ to $\mathbb E[R]$. Our
# training sets include both edges of the buffer, so $\delta_{\mathcal T} = 0.1$, and Theorem 3.3
# gives $\delta_f \le 0.05$. The guarantee is therefore at most $1 - 0.0025/0.05 = 0.95$. The
# theorem gives up on inputs far from the training set, although in the buffer any answer is right.

# %% [markdown]
# **Question 2.** In the second panel, how does the guarantee change with training? Does the network
# change in the same way? Explain the curve.

# %% [markdown] tags=["answer"]
# The measured accuracy stays perfect. At first training helps, since it builds up the reserve. But
# the cross-entropy goes on rewarding confidence, so the network's step across the buffer grows
# steeper. The reserve cannot grow beyond one half, and soon the network loses it over a shorter
# distance. So $\delta_f$ falls, while $\rho$ stays. The theorem looks only at the steepest place,
# and does not know that a change of answer is harmless there.

# %% [markdown]
# **Question 3.** You report the best guarantee in the figure, with its network. Must you pay for
# that choice? And on real data, could you put $\delta_{\mathcal T}$ in the place of the unknown
# $\delta_0$, or $G(\epsilon)$ in the place of $\delta_f$?

# %% [markdown] tags=["answer"]
# The choice is free. Theorem 3.2 has no chance of failure, and our $\rho$ is exact, so all the
# guarantees hold together. Neither replacement is safe. We have $\delta_{\mathcal T} \ge \delta_0$
# and $G(\epsilon) \ge \delta_f(\epsilon)$, and a radius that is too large makes the formula promise
# more than is proved.

# %% tags=["evidence"]
# BEGIN SOLUTION
assert delta_f <= min(witness, empirical_gap(x, y) / 2)
for results in (by_size, by_length):
    assert (results[:, 1] <= np.minimum(results[:, 2], 0.95)).all()
assert (
    changed or 0 <= by_size[-1, 1] - by_size[-2, 1] < by_size[1, 1] - by_size[0, 1]
)
assert changed or max(by_length[0, 1], by_length[-1, 1]) < by_length[1, 1]
assert changed or (by_length[:, 2] == 1).all()
_, _, late, _ = trained(40, lengths[-1])
assert (
    changed or grid_smoothness(grid, late(grid), reserve(late(x), y, 0.5)) < delta_f
)
# END SOLUTION

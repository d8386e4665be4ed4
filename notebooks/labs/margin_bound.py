# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # Lab 3: A margin bound that holds
#
# Can the size of the weights guarantee a network's error? In this lab you build a certificate in
# Bartlett's spirit, with every constant written out and every choice paid for. It needs only the
# network and its training set. You will see it succeed on a toy problem, and fail on the digits.
#
# Read [Margins and fat-shattering](../margins.py) and [A certificate](../certificate.py) first.
# Both lean on the [tools from probability](../tools.py). The symbols are in the
# [notation](../../book/notation.md#notation-bartlett).
#
# | Part | Minutes |
# |---|---|
# | Tasks 1 to 3: margins and sizes | 30 |
# | Tasks 4 and 5: the gap | 25 |
# | Tasks 6 and 7: paying for the choices | 35 |
# | The experiment and its questions | 30 |
#
# In the student's copy, replace each `raise NotImplementedError` by your code, run the cell, and
# then run the check below it. A check tries your function on small cases, and says what is wrong.
# Later tasks use the earlier ones, so keep to the order.

# %% tags=["parameters"]
seed = 0  # decides the examples and the networks' first weights

# %%
import matplotlib.pyplot as plt
import numpy as np

from booklib.data.toy import load_table
from booklib.labs import margin_bound as check
from booklib.methods.budget import train_within_budget
from booklib.pages.display import note_if_changed, show, up, use_style

use_style()
changed = note_if_changed(seed != 0)
rng = np.random.default_rng(seed)

# %% [markdown]
# The $m$ examples are independent. Each has $n$ inputs in $[-1, 1]$, and a label $y = \pm 1$. Ours
# lie near the four corners of a square, and the label says whether the two coordinates have the
# same sign. The network has $\ell$ layers: tanh units, and then one linear output, whose sign is
# the answer. We train it with a budget on each unit's weights, and keep it as a plain list with one
# pair `(weight, bias)` for each layer. Each row of `weight` belongs to one unit.


# %%
def draw(count):
    x = rng.choice([-1, 1], (count, 2)) * rng.uniform(0.7, 1, (count, 2))
    return x, np.sign(x[:, 0] * x[:, 1])


def trained(x, y, budget):
    options = {"steps": 400, "batch_size": 250, "seed": seed, "device": "cpu"}
    model = train_within_budget(x, y, [16], [budget, budget], **options)
    return [
        (a.weight.detach().numpy(), a.bias.detach().numpy()) for a in model[::2]
    ]


x, y = draw(100_000)
layers = trained(x, y, budget=4)
for weight, bias in layers:
    print(f"weight {weight.shape}, bias {bias.shape}")

# %% [markdown]
# ## Task 1: the margin error
#
# The [margin](../margins.py#bartlett-section-1) of an example is $y\,h(x)$. The margin error is the
# share of examples that are wrong, or right by less than $t$:
#
# $$
# \widehat{\text{er}}^{\,t}(h) = \frac1m\,\big|\{i : y_i\,h(x_i) < t\}\big|.
# $$
#
# :::{dropdown} Hint
# The mean of an array of booleans is the share of them that are true. A confident wrong answer has
# a large output, and a very negative margin.
# :::


# %%
def margin_error(outputs, labels, t):
    """The margin error at t, from two flat arrays. The labels are -1 and 1."""
    # BEGIN SOLUTION
    return np.mean(labels * outputs < t)
    # END SOLUTION


# %%
check.margin_error(margin_error)

# %% [markdown]
# ## Task 2: the size of a layer
#
# A unit's size is the sum of its absolute weights, and its bias $b$ counts as one of them. The size
# of layer $j$ is that of its largest unit:
#
# $$
# A_j = \max_{\text{units}} \big(\|w\|_1 + |b|\big).
# $$
#
# :::{dropdown} Hint
# First make an array with one size for each unit. It must have the shape of `bias`.
# :::


# %%
def layer_size(weight, bias):
    """A_j. `weight` has the shape (units, inputs), and `bias` has (units,)."""
    # BEGIN SOLUTION
    return np.max(np.abs(weight).sum(axis=1) + np.abs(bias))
    # END SOLUTION


# %%
check.layer_size(layer_size)

# %% [markdown]
# ## Task 3: the scaled output
#
# Doubling the last layer doubles every margin, and changes no answer. So a margin means something
# only beside the size of the weights. Run the network from $u_0 = x$, and divide its output by the
# size of the last layer:
#
# $$
# \begin{aligned}
# u_j &= \tanh(W_j u_{j-1} + b_j) \quad (j < \ell),\\
# h(x) &= (W_\ell u_{\ell - 1} + b_\ell)/A_\ell.
# \end{aligned}
# $$
#
# From here on $h$ is this scaled network, whose last layer has the size 1.
#
# :::{dropdown} Hint
# The examples are the rows of `x`, so a layer multiplies them from the right by its transposed
# weights. Loop over `layers[:-1]`, and treat the last layer apart.
# :::


# %%
def scaled_outputs(layers, x):
    """A flat array with h(x) for each row of x, for a network of any depth."""
    # BEGIN SOLUTION
    for weight, bias in layers[:-1]:
        x = np.tanh(x @ weight.T + bias)
    weight, bias = layers[-1]
    return (x @ weight.T + bias)[:, 0] / layer_size(weight, bias)
    # END SOLUTION


# %%
check.scaled_outputs(scaled_outputs)

# %% [markdown]
# ## Task 4: the complexity
#
# [The Rademacher route](../certificate.py#rademacher-route) bounds how well networks with given
# sizes can agree with random signs. It goes layer by layer, and the number of units never appears:
#
# $$
# \begin{aligned}
# R_1 &= A_1\sqrt{2\ln(2n + 2)/m},\\
# R_j &= A_j\big(R_{j-1} + 1/\sqrt m\big).
# \end{aligned}
# $$
#
# :::{dropdown} Hint
# Keep one running value, and update it for each of `sizes[1:]`. NumPy's `log` is ln.
# :::


# %%
def complexity(sizes, n, m):
    """R of the last layer. `sizes` lists A_j for all layers, the last one too."""
    # BEGIN SOLUTION
    bound = sizes[0] * np.sqrt(2 * np.log(2 * n + 2) / m)
    for size in sizes[1:]:
        bound = size * (bound + 1 / np.sqrt(m))
    return bound
    # END SOLUTION


# %%
check.complexity(complexity)

# %% [markdown]
# ## Task 5: the gap
#
# Fix the sizes, $t$ and $\delta$ before seeing the data. Then with probability at least
# $1 - \delta$, every network within those sizes has
# $\text{er}(h) \le \widehat{\text{er}}^{\,t}(h) + \text{gap}$, where
#
# $$
# \text{gap} = \frac{2R_\ell}{t} + \sqrt{\frac{\ln(1/\delta)}{2m}}.
# $$
#
# :::{dropdown} Hint
# Task 4 gives $R_\ell$. In Python, `a / 2 * m` is not $a/(2m)$.
# :::


# %%
def gap(sizes, t, n, m, delta):
    """The gap, for sizes and a margin that were fixed in advance."""
    # BEGIN SOLUTION
    return 2 * complexity(sizes, n, m) / t + np.sqrt(np.log(1 / delta) / (2 * m))
    # END SOLUTION


# %%
check.gap(gap)

# %% [markdown]
# ## Task 6: a grid of sizes
#
# We want to read the sizes off the trained network, and so cannot fix them in advance. What we can
# fix is a list of candidates, $2^{i/4}$ for $i = 0, 1, 2, \dots$. A layer of size $A$ is within the
# candidate at the step
#
# $$
# i(A) = \min\{i \ge 0 : A \le 2^{i/4}\}.
# $$
#
# :::{dropdown} Hint
# Count upward in a `while` loop, or solve for $i$ and think about which way to round. What should a
# size below 1 give?
# :::


# %%
def grid_step(size):
    """The integer i(A) for a layer of this size."""
    # BEGIN SOLUTION
    step = 0
    while 2 ** (step / 4) < size:
        step += 1
    return step
    # END SOLUTION


# %%
check.grid_step(grid_step)

# %% [markdown]
# ## Task 7: the certificate
#
# Give step $i$ the share $s(i) = 1/((i + 1)(i + 2))$. These shares sum to 1. Let the hidden layers
# have the steps $i_1, \dots, i_{\ell-1}$, and take the margin $t = 2^{-k/4}$ from the same grid.
# That combination may fail with the probability
#
# $$
# \delta_k = \delta \cdot s(i_1) \cdots s(i_{\ell-1}) \cdot s(k).
# $$
#
# By the [union bound](../tools.py#tool-union-bound), all combinations hold together with
# probability at least $1 - \delta$, so we may take the best margin:
#
# $$
# \text{er}(h) \le \min_{k = 0, \dots, 16} \big(\widehat{\text{er}}^{\,t}(h) + \text{gap}\big).
# $$
#
# Each gap is taken at $\delta_k$, with the sizes $2^{i_1/4}, \dots, 2^{i_{\ell-1}/4}$ and then 1
# for the scaled output. That last size is no choice, and costs nothing. The chapter also halves
# $\delta$, because it tries two routes. We take only one, and need not.
#
# :::{dropdown} Hint
# Find the outputs, the steps of `layers[:-1]` and their sizes on the grid once. Then loop over
# `range(17)`, where only the margin and its share change. The shape of `x` gives $m$ and $n$.
# :::


# %%
def certificate(layers, x, y, delta):
    """That bound on the error, not rounded. It may exceed 1."""
    # BEGIN SOLUTION
    (m, n), outputs = x.shape, scaled_outputs(layers, x)
    steps = [grid_step(layer_size(*layer)) for layer in layers[:-1]]
    sizes = [2 ** (i / 4) for i in steps] + [1]
    bounds = []
    for k in range(17):
        t = 2 ** (-k / 4)
        share = np.prod([1 / ((i + 1) * (i + 2)) for i in [*steps, k]])
        bounds.append(
            margin_error(outputs, y, t) + gap(sizes, t, n, m, delta * share)
        )
    return min(bounds)
    # END SOLUTION


# %%
check.certificate(certificate)

# %% [markdown]
# Here is your certificate, which `up` rounds upward. We set it beside the error on fresh points,
# which it has never seen.


# %%
def error(layers, x, y):
    return np.mean(y * scaled_outputs(layers, x) <= 0)


delta, fresh = 0.05, draw(20_000)
bound = certificate(layers, x, y, delta)
print(f"error at most {up(bound, 2)}, with probability {1 - delta}")
print(f"error on fresh points {error(layers, *fresh):.2f}")

# %% [markdown]
# Now try real data: the zeros and ones among scikit-learn's digits, with their pixels stretched to
# $[-1, 1]$. We treat the images as independent draws, although several come from each writer. A
# coin has an error of one half, so a certificate of 0.5 or more is vacuous.

# %%
pair = load_table("digits", seed).only([0, 1])
images, labels, new_images, new_labels = (2 * part - 1 for part in pair)
reader = trained(images, labels, budget=1)
on_digits = certificate(reader, images, labels, delta)
print(f"{len(images)} images: error at most {up(on_digits, 1)}")
print(f"test error {error(reader, new_images, new_labels):.2f}")

# %% [markdown]
# ## Experiment: how large should the weights be?
#
# Back at the four corners, we train on the same examples with five budgets.

# %%
budgets = [1, 2, 4, 8, 16]
networks = [trained(x, y, budget) for budget in budgets]
bounds = np.array([certificate(network, x, y, delta) for network in networks])
errors = np.array([error(network, *fresh) for network in networks])
print(f"the best budget is {budgets[bounds.argmin()]}")
print(f"error at most {up(bounds.min(), 2)}")

# %% tags=["hide-input"]
plt.semilogx(budgets, bounds, "o-", label="certificate")
plt.semilogx(budgets, errors, "s--", label="error on fresh points")
plt.axhline(0.5, color="k", ls=":", label="a coin")
plt.xticks(budgets, map(str, budgets))
plt.minorticks_off()
plt.gca().set(xlabel="budget for each unit", ylabel="error")
plt.legend()
show("A certificate that is least at a middle budget, above the measured errors")

# %% [markdown]
# > Five networks of 16 hidden units, all trained on the same 100,000 examples.
#
# ## Questions
#
# **Question 1.** Why is the certificate poor at both ends of the figure? Does a worse certificate
# mean a worse network?

# %% [markdown] tags=["answer"]
# With a small budget, tanh is nearly linear, and no linear function tells these corners apart. The
# margins are then tiny at best, so either the margin error or the factor $1/t$ is large. With a
# large budget the hidden layer's weights grow, and the gap grows with them, while the scaled margin
# can never exceed 1. A worse certificate need not mean a worse network: all five get practically
# every fresh point right. An upper bound may be loose.

# %% [markdown]
# **Question 2.** We reported the best of five budgets, chosen after seeing the data. Must we divide
# $\delta$ by five? What if we had drawn five training sets, and reported the best of those?

# %% [markdown] tags=["answer"]
# Not for the budgets. On all but a share $\delta$ of training sets, the bound holds for every
# network of this depth at once, whatever its sizes and however it was found. Task 7 has already
# paid for the choice. Five training sets are five chances to be unlucky, so there each certificate
# would need $\delta/5$.

# %% [markdown]
# **Question 3.** The network for the digits is good, and its certificate is vacuous. Use `gap` to
# show that no training could mend that. Would fewer hidden units help? What would?

# %% [markdown] tags=["answer"]
# The most favourable case has the least size on the grid and the largest margin. Even there,
# `gap([1, 1], 1, 64, len(images), delta)` exceeds one half, before anything is paid for the
# choices. The number of units is not in the formula, so fewer would not help. More examples would:
# the whole gap falls like $1/\sqrt m$, so four times as many halve it.

# %% tags=["evidence"]
# BEGIN SOLUTION
assert gap([1, 1], 1, 64, len(images), delta) > 0.5
assert changed or error(reader, new_images, new_labels) < 0.05
assert changed or error(layers, *fresh) <= bound < 0.5
assert changed or min(bounds[0], bounds[-1]) > 1.5 * bounds.min()
assert changed or errors.max() < 0.001
assert changed or np.abs(scaled_outputs(networks[0], x)).max() < 0.1
sizes = [layer_size(*network[0]) for network in networks]
assert changed or sizes[-1] > sizes[bounds.argmin()]
# END SOLUTION

# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # Lab 4: A certified network
#
# Can you train every layer of a network on handwritten digits, hold nothing out, and still
# guarantee its error? In this lab you let a network pick its own training set, and bound its error
# by the number of examples that it needed. First you build its rival, the bound
# from a held-out set.
#
# Read [A cover that certifies](../cover_certificate.py) and
# [A network that certifies](../picked_network.py) first, and the
# [Clopper-Pearson limit](../tools.py#tool-clopper-pearson) among the tools. The symbols are in the
# [notation](../../book/notation.md).
#
# | Part | Minutes |
# |---|---|
# | Tasks 1 and 2: a held-out bound | 20 |
# | Tasks 3 and 4: the compression bound | 35 |
# | Tasks 5 to 7: picking in rounds | 40 |
# | The experiment and its questions | 25 |
#
# In the student's copy, replace each `raise NotImplementedError` by your code, run the cell, and
# then run the check below it. A check tries your function on small cases, and says what is wrong.
# Later tasks use the earlier ones, so keep to the order.

# %% tags=["parameters"]
seed = 0  # shuffles the digits, and decides the network's first weights

# %%
from hashlib import sha256

import matplotlib.pyplot as plt
import numpy as np
import torch
from scipy.special import gammaln, logsumexp
from scipy.stats import beta
from sklearn.datasets import load_digits

from booklib.labs import certified_network as check
from booklib.pages.display import note_if_changed, show, up, use_style
from paperlib.training.loop import predict, train
from paperlib.training.networks import dense_network

use_style()
changed = note_if_changed(seed != 0)
rng = np.random.default_rng(seed)

# %% [markdown]
# We take $n = 1500$ of scikit-learn's digits, and keep the rest only to see how loose our bounds
# are. The bounds assume independent examples, which is an idealization, since several images come
# from each writer. They also assume that the settings below were fixed before seeing the data. We
# take the chapter's network and rounds as given, and tune nothing.
#
# `learn` turns examples into a classifier, which is a function from images to labels. It always
# starts from the same weights, and knows nothing but the examples that it is given.


# %%
def learn(x, y):
    network = dense_network([64, 100, 10], seed=seed, dtype=torch.float64)
    train(network, x, y, steps=100, learning_rate=0.01, device="cpu")
    return lambda points: predict(network, points).argmax(1).numpy()


n, held, rounds, batch, delta = 1500, 300, 16, 10, 0.05
images, labels = load_digits(return_X_y=True)
rows = rng.permutation(len(images))
x, x_test = np.split(images[rows] / 16, [n])
y, y_test = np.split(labels[rows], [n])

# %% [markdown]
# ## Task 1: the limit for a count of mistakes
#
# A fixed classifier makes $k$ mistakes on $m$ new examples. The upper
# [Clopper-Pearson limit](../tools.py#tool-clopper-pearson) is the error $p$ at which so few
# mistakes have the probability $\delta$:
#
# $$
# \sum_{j=0}^k \binom mj p^j (1 - p)^{m - j} = \delta.
# $$
#
# It is $1 - p_\text{low}(m - k)$ in the book's notation, and it is 1 if $k = m$. The true error
# exceeds it with probability at most $\delta$.
#
# :::{dropdown} Hint
# The sum is the probability that a beta variable with the parameters $k + 1$ and $m - k$ exceeds
# $p$. `beta.ppf(q, a, b)` is the value that such a variable stays *below* with probability `q`.
# :::


# %%
def held_out_bound(mistakes, m, delta):
    """The upper limit on the error, not rounded."""
    # BEGIN SOLUTION
    if mistakes == m:
        return 1.0
    return beta.ppf(1 - delta, mistakes + 1, m - mistakes)
    # END SOLUTION


# %%
check.held_out_bound(held_out_bound)

# %% [markdown]
# ## Task 2: holding out
#
# Train a classifier $h$ on all but the last $m$ examples, where $m$ is `held`. Count its mistakes
# on those $m$,
#
# $$
# k = \big|\{i > n - m : h(x_i) \ne y_i\}\big|,
# $$
#
# and return the limit of Task 1. Use the `learn` that is passed in, since the check brings its own.
#
# :::{dropdown} Hint
# `learn(x, y)` returns a function, which you then call on images. The slices `[:-held]` and
# `[-held:]` share no row.
# :::


# %%
def hold_out(x, y, learn, held, delta):
    """The bound on the error of a classifier that never saw the last examples."""
    # BEGIN SOLUTION
    answer = learn(x[:-held], y[:-held])
    return held_out_bound(np.sum(answer(x[-held:]) != y[-held:]), held, delta)
    # END SOLUTION


# %%
check.hold_out(hold_out)

# %% [markdown]
# ## Task 3: the equation of the compression bound
#
# If $k$ of $n$ examples are counted, and $k < n$, then the
# [compression bound](../cover_certificate.py#compression-bound) $\epsilon_k$ is the solution of
#
# $$
# \frac\delta n\sum_{m=k}^{n-1}\frac{\binom mk}{\binom nk}\,(1 - \epsilon)^{m - n} = 1.
# $$
#
# For our $n$, the parts of this sum can be too large for floating point. So compute the natural
# logarithm of the left side, without ever forming them. Here $m$ is only the index of the sum.
#
# :::{dropdown} Hint
# `gammaln(a + 1)` is $\ln a!$, also for an array, and three of them make the logarithm of a
# binomial coefficient. Make an array with the logarithm of each term. `logsumexp` turns it into the
# logarithm of their sum.
# :::


# %%
def log_left_side(epsilon, k, n, delta):
    """ln of the left side, for 0 < epsilon < 1 and k < n."""
    # BEGIN SOLUTION
    m = np.arange(k, n)
    log_ways = gammaln(m + 1) - gammaln(m - k + 1)  # k! cancels in the ratio
    log_ratios = log_ways - (gammaln(n + 1) - gammaln(n - k + 1))
    return np.log(delta / n) + logsumexp(log_ratios + (m - n) * np.log1p(-epsilon))
    # END SOLUTION


# %%
check.log_left_side(log_left_side)

# %% [markdown]
# ## Task 4: solving it on the safe side
#
# The left side grows with $\epsilon$, from less than 1 to infinity. Return the solution rounded
# *up* to four decimals, that is, the least multiple of 0.0001 with
#
# $$
# \ln(\text{left side}) \ge 0.
# $$
#
# If there is none below 1, or if $k = n$, return 1.
#
# :::{dropdown} Hint
# Bisect on the integers from 0 to 10,000. Keep a lower end that is too small and an upper end that
# is large enough, until they are neighbours. You never need to evaluate the two ends that you start
# with.
# :::


# %%
def compression_bound(k, n, delta):
    """The bound for k counted examples among n, rounded up to four decimals."""
    # BEGIN SOLUTION
    low, high = 0, 10_000
    while k < n and high - low > 1:
        middle = (low + high) // 2
        if log_left_side(middle / 10_000, k, n, delta) >= 0:
            high = middle
        else:
            low = middle
    return high / 10_000
    # END SOLUTION


# %%
check.compression_bound(compression_bound)

# %% [markdown]
# ## Task 5: an order that ignores the bystanders
#
# [Picking in rounds](../picked_network.py#picking-rounds) needs an order that compares any two
# examples by their own values alone. Neither their row numbers nor the other examples may have a
# say. A hash of each example gives such an order, and mixes the classes well:
#
# $$
# \text{sort by } \text{SHA-256}(x_i, y_i).
# $$
#
# The check accepts any order with that property, so your later numbers may differ from
# those of the solved lab.
#
# :::{dropdown} Hint
# `x[i].tobytes()` and `y[i].tobytes()` give bytes, which `+` joins. `sha256(...).digest()` hashes
# them, and `sorted` takes a `key`.
# :::


# %%
def hash_order(x, y):
    """A list of all row numbers, in the order of the examples' hashes."""
    # BEGIN SOLUTION
    keys = [sha256(x[i].tobytes() + y[i].tobytes()).digest() for i in range(len(x))]
    return sorted(range(len(x)), key=keys.__getitem__)
    # END SOLUTION


# %%
check.hash_order(hash_order)

# %% [markdown]
# ## Task 6: the rounds
#
# At the start there are no picks, and all examples count as wrong. Each round has three steps.
#
# 1. Add the first `batch` wrong examples to the end of `picks`, or all of them if there are fewer.
# 2. Train a classifier $h$ on all the picks so far, in the order of `picks`, and on nothing else.
# 3. List the examples that are now wrong, in the given order:
#
# $$
# \text{wrong} = \{i \notin \text{picks} : h(x_i) \ne y_i\}.
# $$
#
# Run all the rounds, even if nothing is wrong any more. We need not keep the networks, since the
# picks are enough to make each one again.
#
# :::{dropdown} Hint
# Keep `picks` and `wrong` as lists of row numbers. Answer all the examples in one call, and then
# filter `order`. Beware that `+=` changes a list in place, even one that you have already stored.
# :::


# %%
def picking_rounds(x, y, order, learn, rounds, batch):
    """A list with the pair (picks, wrong) as it stands after each round."""
    # BEGIN SOLUTION
    picks, wrong, history = [], list(order), []
    for _ in range(rounds):
        picks = picks + wrong[:batch]
        is_wrong = learn(x[picks], y[picks])(x) != y
        wrong = [i for i in order if is_wrong[i] and i not in picks]
        history.append((picks, wrong))
    return history
    # END SOLUTION


# %%
check.picking_rounds(picking_rounds)

# %% [markdown]
# ## Task 7: a bound for every round
#
# After a round, an example is counted if it is a pick or is still wrong. We want to choose the best
# of the $R$ rounds afterwards, so each gets an equal part of $\delta$. By
# [the bound for a picked network](../picked_network.py#picked-network-bound), with probability at
# least $1 - \delta$, every round's network has
#
# $$
# \begin{aligned}
# \text{error} &\le \epsilon_k \text{ at } \delta/R, \\
# k &= |\text{picks}| + |\text{wrong}|.
# \end{aligned}
# $$
#
# :::{dropdown} Hint
# $R$ is the length of `run`. Call Task 4 once for each round.
# :::


# %%
def round_bounds(run, n, delta):
    """A list with the bound of each round. `run` is the result of Task 6."""
    # BEGIN SOLUTION
    counts = [len(picks) + len(wrong) for picks, wrong in run]
    return [compression_bound(k, n, delta / len(run)) for k in counts]
    # END SOLUTION


# %%
check.round_bounds(round_bounds)

# %% [markdown]
# Now certify a network in both ways. We shall want to keep the one with the better bound, which is
# one more choice. So each way gets half of $\delta$, and both bounds hold together with probability
# at least 0.95.

# %%
run = picking_rounds(x, y, hash_order(x, y), learn, rounds, batch)
bounds = round_bounds(run, n, delta / 2)
picks, wrong = run[np.argmin(bounds)]
test_error = np.mean(learn(x[picks], y[picks])(x_test) != y_test)
held_bound = hold_out(x, y, learn, held, delta / 2)
print(f"{len(picks)} picks, and {len(wrong)} examples still wrong")
print(f"picked:   error at most {up(min(bounds))}, test error {test_error:.3f}")
print(f"held out: error at most {up(held_bound)}")

# %% [markdown]
# ## Experiment: what the count can tell
#
# We first throw away every example that the best round did not count, and run the rounds again up
# to that one. Then we run them on labels that are drawn at random, where no classifier can have an
# error below 0.9.

# %%
kept, best = np.sort([*picks, *wrong]), np.argmin(bounds) + 1
order = hash_order(x[kept], y[kept])
again, _ = picking_rounds(x[kept], y[kept], order, learn, best, batch)[-1]
print("the same picks without the others:", np.array_equal(kept[again], picks))

noise = rng.integers(10, size=n)
noise_run = picking_rounds(x, noise, hash_order(x, noise), learn, rounds, batch)
noise_bounds = round_bounds(noise_run, n, delta / 2)
print(f"random labels: error at most {up(min(noise_bounds), 2)}")

# %% tags=["hide-input"]
numbers = np.arange(1, rounds + 1)
plt.plot(numbers, bounds, "o-", label="picked, true labels")
plt.plot(numbers, noise_bounds, "s--", label="picked, random labels")
plt.axhline(held_bound, color="k", ls=":", label="held out, true labels")
plt.gca().set(xlabel="round", ylabel="bound on the error", ylim=(0, 1))
plt.xticks(numbers[1::2])
plt.legend(loc="center right")
show("A bound that falls and levels off, and one for random labels that stays high")

# %% [markdown]
# > The bound after each round. The run on random labels has a δ of its own.
#
# ## Questions
#
# **Question 1.** The rounds made the same picks without most of the examples. What were those
# examples good for? Why would the bound be lost if `learn` subtracted the mean of all $n$ images?

# %% [markdown] tags=["answer"]
# They are the evidence. The network does not depend on them, and it answers them all rightly, so
# they act much like a test set that was passed. With the mean of all images, every example would
# have a say in the network. Removing an uncounted one could then change the picks, so the
# [lemma on the rounds](../picked_network.py#rounds-lemma) would fail, and the proof with it.

# %% [markdown]
# **Question 2.** The network has the same number of weights for the true labels and for the random
# ones. How does the bound tell the two apart? And why does the lower curve level off?

# %% [markdown] tags=["answer"]
# The bound counts examples, and never looks at the weights. On true labels, the first picks each
# mend many other mistakes, so $k$ falls fast. Later a pick mends little more than itself, which
# only moves an example from one list to the other. On random labels a pick says nothing about any
# other example. About nine in ten of those stay wrong, and the bound rightly stays above 0.9.

# %% [markdown]
# **Question 3.** Which of the two networks would you hand over, with which guarantee? Suppose that
# you then list twenty widths for the hidden layer, try each in both ways, and keep the best. What
# must you change, and is it expensive?

# %% [markdown] tags=["answer"]
# The held-out set gives the better guarantee here, so we hand over the network of Task 2, with its
# held-out bound. That bound would not carry over to a network that we trained again on all the
# examples. With twenty widths, each bound needs a twentieth of its $\delta$. That is cheap, since
# $\delta$ enters much as a logarithm does: both bounds rise by less than 0.03.

# %% tags=["evidence"]
# BEGIN SOLUTION
assert np.array_equal(kept[again], picks)
assert changed or (held_bound < min(bounds) and test_error < min(bounds))
assert changed or (len(kept) < n / 4 and min(noise_bounds) > 0.9)
assert changed or bounds[0] - bounds[5] > 5 * abs(bounds[-6] - bounds[-1])
assert changed or min(round_bounds(run, n, delta / 40)) < min(bounds) + 0.03
assert changed or hold_out(x, y, learn, held, delta / 40) < held_bound + 0.03
# END SOLUTION

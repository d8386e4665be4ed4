# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # Weights that certify
#
# Bartlett's idea is that the size of the weights decides the error, and not their number. Our
# [certificate from the weights](certificate.py) made it a true bound, but a useful one only on easy
# pairs of digits, and only for a network that was almost linear. Is the idea weak, or were the
# tools?
#
# After this chapter you can derive a PAC-Bayes bound, train a network by minimising it, and say
# what each choice along the way has cost.
#
# **This is later work, in neither paper.** PAC-Bayes bounds (PAC is short for "probably
# approximately correct") go back to McAllester. Their use for margins is set out in Langford's
# tutorial, and Biggs and Guedj show in general how a margin turns a bound for a random classifier
# into one for a fixed classifier ([sources](../book/bibliography.md)). We prove everything that we
# use, and keep Bartlett's [notation](../book/notation.md#notation-bartlett): there are $m$
# independent examples $(x, y)$ with $y = \pm 1$, the true error is $\text{er}$, and a bound may
# fail on a share $\delta$ of all training sets. We take $\delta = 0.05$.

# %% tags=["parameters"]
scale = "stored"  # or "paper", to certify MNIST on this machine
seed = 0  # of the split, the random hidden layers and the simulations
width = 512  # hidden units of the networks on the small digits, from 64 to 1024
repeats = 30  # training sets for each problem of the attack, from 25 to 50

# %% tags=["imports"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch
from scipy.optimize import brentq, minimize
from scipy.special import ndtr as Phi
from scipy.special import rel_entr
from scipy.stats import binom

from booklib.data.toy import load_table
from booklib.experiments.later_bounds import (
    DELTA,
    DESIGNS,
    HALVES,
    PAIRS,
    as_strokes,
    certify_weights,
)
from booklib.experiments.registry import results
from booklib.methods.constant_answer import (
    constant_bound,
    constant_error,
    digit_counts,
)
from booklib.methods.resampling import by_chance
from booklib.pages.display import (
    note_if_changed,
    panels,
    run_of,
    show,
    show_code,
    table,
    up,
    use_style,
)
from booklib.pages.verdicts import check, verdict
from paperlib import StrokeDirections, train_certified
from paperlib.datasets.split import Split
from paperlib.models.strokes import upright
from paperlib.reporting.rounding import round_up
from paperlib.reporting.style import BLUE, GREEN, GREY, ORANGE, RED

use_style()
changed = note_if_changed((scale, seed, width, repeats) != ("stored", 0, 512, 30))
rng = np.random.default_rng(seed)
delta = 0.05

# %% [markdown]
# The plan has three steps. First we find a finer ruler for the distance between the training error
# and the true error. Then we replace the union bound by something that works for infinitely many
# classifiers. Last, we use the margin to come back to the one network that we trained.
#
# ## Step 1: a finer ruler
#
# [Hoeffding's inequality](tools.py#tool-hoeffding) allows the same gap of about $1/\sqrt m$
# whatever the error is. That is wasteful, because a coin that rarely shows heads also varies
# little. If the true error is $p$ and we observe $q$, the natural measure of our surprise is
#
# $$
# \text{kl}(q, p) = q\ln\frac qp + (1 - q)\ln\frac{1 - q}{1 - p}.
# $$
#
# It is 0 at $p = q$ and grows as $p$ moves away. Our theorems will say that $\text{kl}(q, p)$ is at
# most some number $b$, which we call a budget in this chapter. To get a bound on $p$, we take the
# largest $p$ that the budget allows, and call it $\text{kl}^{-1}(q, b)$.


# %%
def kl(q, p):
    return rel_entr(q, p) + rel_entr(1 - q, 1 - p)


def kl_inverse(q, budget):
    top = 1 - 1e-12
    if q >= top or kl(q, top) <= budget:
        return 1.0
    return brentq(lambda p: kl(q, p) - budget, q, top)


budget = 0.02
for q in (0.0, 0.01, 0.3):
    hoeffding = q + np.sqrt(budget / 2)
    print(f"q = {q:.2f}: kl {up(kl_inverse(q, budget))}, Hoeffding {up(hoeffding)}")

# %% [markdown]
# For a large error the two rulers nearly agree. For a small one, the new gap is about $b$ instead
# of $\sqrt{b/2}$. Since $b$ will be a complexity divided by $m$, a classifier that makes few
# mistakes now pays $1/m$ where it used to pay $1/\sqrt m$.
#
# We need one fact about this ruler. Let a fixed classifier with true error $p$ make $j$ mistakes
# on $m$ examples, so that $q = j/m$. That has probability $\binom mj p^j(1 - p)^{m - j}$. Multiply
# it by $e^{m\,\text{kl}(q, p)}$, and every $p$ cancels. So, whatever $p$ is, the mean of
# $e^{m\,\text{kl}(q, p)}$ is at most
#
# $$
# \xi(m) = \sum_{j=0}^m \binom mj \Big(\frac jm\Big)^j\Big(1 - \frac jm\Big)^{m - j}.
# $$
#
# Each term is a probability, so $\xi(m) \le m + 1$. Maurer showed that it grows only like
# $\sqrt m$. We can simply add it up.


# %%
def xi(m):
    j = np.arange(m + 1)
    return binom.pmf(j, m, j / m).sum()


for m in (100, 10_000):
    print(f"m = {m}: xi = {xi(m):.1f}")

# %% [markdown]
# ## Step 2: pay for a cloud, not for a point
#
# The [union bound](tools.py#tool-union-bound) lets us choose one of $N$ classifiers at a price of
# $\ln N$. With real weights there are infinitely many, which is why Bartlett needed covers.
# PAC-Bayes takes another way out: it does not insist on one classifier.
#
# Before seeing the data, we spread our bets over all classifiers by a distribution $P$, the
# **prior**. After seeing it, we choose another distribution $Q$, the **posterior**: a cloud of
# classifiers that do well. The names come from Bayesian statistics, but nobody has to believe the
# prior, and any $Q$ is allowed. The price is how far we have moved, measured by the
# **Kullback-Leibler divergence**
#
# $$
# \text{KL}(Q, P) = \mathbb E_{h \sim Q}\Big[\ln\frac{Q(h)}{P(h)}\Big].
# $$
#
# If $P$ is uniform on $N$ classifiers and $Q$ sits on one of them, this is $\ln N$ again. But if
# $Q$ spreads evenly over a tenth of them, it is only $\ln 10$, however large $N$ is.
#
# (pac-bayes-theorem)=
# :::{admonition} The PAC-Bayes theorem
# :class: statement
#
# Fix a prior $P$, and a loss that is 0 or 1 for each classifier and example. Then draw $m$
# independent examples. For a posterior $Q$, let $q$ be the mean loss of its classifiers on these
# examples, and $p$ their mean loss on the whole distribution. With probability at least
# $1 - \delta$, every $Q$ has
#
# $$
# \begin{aligned}
# m\,\text{kl}(q, p) &\le \text{KL}(Q, P)\\
# &\quad + \ln(\xi(m)/\delta).
# \end{aligned}
# $$
# :::
#
# The word *every* is what matters. We may search for $Q$ as hard as we like, on the very examples
# that the bound uses.
#
# :::{dropdown} Proof
# For one classifier $h$, write $q_h$ and $p_h$ for its two losses, and let
# $f(h) = m\,\text{kl}(q_h, p_h)$ be its surprise.
#
# *Under the prior, surprises are rare.* By Step 1, the mean of $e^{f(h)}$ over training sets is at
# most $\xi(m)$ for each $h$. As $P$ does not depend on the training set, the same is true of
# $Z = \mathbb E_{h \sim P}[e^{f(h)}]$. By [Markov's inequality](tools.py#tool-markov),
# $Z \le \xi(m)/\delta$ with probability at least $1 - \delta$. This event does not mention $Q$.
#
# *A posterior cannot find much more surprise.* The logarithm is concave, so by Jensen's inequality
#
# $$
# \begin{aligned}
# &\mathbb E_Q[f] - \text{KL}(Q, P)\\
# &= \mathbb E_Q\Big[\ln\frac{e^fP}{Q}\Big]\\
# &\le \ln\mathbb E_Q\Big[\frac{e^fP}{Q}\Big]\\
# &\le \ln Z.
# \end{aligned}
# $$
#
# *Averaging reduces surprise.* The function $a\ln(a/b)$ is convex in the pair $(a, b)$, as its
# second derivatives show, and $\text{kl}$ is a sum of two such terms. By Jensen's inequality once
# more, $m\,\text{kl}(q, p) \le \mathbb E_Q[f]$. Chain the three steps.
# :::
#
# To test it, we take $N$ classifiers that each err independently with probability 0.3, and put $Q$
# on the one that looks best. With $N = 1$ only the term with $\delta$ protects us. With a large $N$
# we need the divergence $\ln N$ as well. We call the theorem's right side the *price*, and for each
# version of it we print the share of training sets on which the bound is below 0.3, and so wrong.


# %%
def failure_rate(N, nats, m=200, p=0.3):
    """The exact chance that the best of N classifiers gets a bound below p."""
    fooling = [j for j in range(m + 1) if kl_inverse(j / m, nats / m + 1e-15) < p]
    return 1 - binom.sf(max(fooling, default=-1), m, p) ** N


confidence = np.log(xi(200) / delta)
many = 10_000
in_full = {
    "in full, N = 1": failure_rate(1, confidence),
    "in full, N = 10,000": failure_rate(many, np.log(many) + confidence),
}
cut_short = {
    "without the term with δ": failure_rate(1, 0),
    "without the divergence": failure_rate(many, confidence),
    "with the whole price set to 0": failure_rate(many, 0),
}
for name, rate in (in_full | cut_short).items():
    print(f"{rate:7.2%} {name}")

check(
    "The PAC-Bayes theorem",
    max(in_full.values()) <= delta,
    altered={name: rate <= delta for name, rate in cut_short.items()},
)

# %% [markdown]
# ## Step 3: from the cloud back to one network
#
# Our network has a hidden layer $z(x)$ that is **fixed before we see the data**, and scaled so
# that $\lVert z(x)\rVert = 1$. It may have any number of units. We train only the output weights
# $w$, and answer with the sign of $w \cdot z(x)$. The [margin](margins.py#bartlett-section-1) of
# an example is $y\,w \cdot z(x)$, which is positive if the answer is right.
#
# For the prior we take independent standard normal weights. For the posterior we take the same
# cloud, moved so that its centre is $w$. Two things about this cloud are easy to compute.
#
# *Its price.* The logarithm of the ratio of the two densities at $v$ is
# $v \cdot w - \lVert w\rVert^2/2$, and the mean of $v$ under $Q$ is $w$. So
# $\text{KL}(Q, P) = \lVert w\rVert^2/2$. **The number of weights does not appear.** A weight that
# stays near 0 costs next to nothing.
#
# *Its loss.* Choose a **shift** $s \ge 0$, and give a classifier the loss 1 on an example where
# its margin is at most $s$. Because $z$ has length 1, the noise in the weights adds one standard
# normal number to the margin. So the share of the cloud that loses is $\Phi(s - y\,w \cdot z)$,
# where $\Phi$ is the standard normal distribution function.

# %% tags=["hide-input"]
left, right = panels(2)
cloud, centre = rng.normal(size=(300, 2)), np.array([4.0, 2.5])
left.scatter(*cloud.T, s=5, color=GREY, label="prior")
left.scatter(*(cloud + centre).T, s=5, color=ORANGE, label="posterior")
left.annotate("", centre, (0, 0), arrowprops={"arrowstyle": "->", "lw": 2})
left.text(*(centre + 0.4), "$w$", fontsize=12, bbox={"fc": "w", "lw": 0, "pad": 1})
left.set(xlabel="first weight", ylabel="second weight", aspect="equal")
left.legend(loc="upper left")
margin = np.linspace(-3, 5, 401)
right.plot(margin, margin <= 0, color=GREY, label="error of $w$")
right.plot(margin, Phi(1 - margin), color=ORANGE, label="loss of the cloud")
right.plot(margin, Phi(1 - margin) / Phi(1), "--", label=r"divided by $\Phi(s)$")
right.set(xlabel="margin of $w$", ylabel="loss", ylim=(-0.05, 1.7))
right.legend(loc="upper right")
show(
    "Two normal clouds of weights; a smooth loss that lies above the step of the error"
)

# %% [markdown]
# > The posterior is the prior moved by $w$. Its loss, drawn for $s = 1$, lies above the error of
# > $w$ once it is divided by $\Phi(s)$.
#
# The second panel holds the last idea. Wherever $w$ itself is wrong, its margin is at most 0, so at
# least a share $\Phi(s)$ of the cloud loses too. Averaging over the distribution gives
# $p \ge \Phi(s)\,\text{er}(w)$. Put that into the PAC-Bayes theorem, and we have proved:
#
# (pac-bayes-margin-bound)=
# :::{admonition} The PAC-Bayes margin bound
# :class: statement
#
# Fix a map $z$ with $\lVert z(x)\rVert = 1$ and a shift $s \ge 0$. Then draw $m$ independent
# examples. With probability at least $1 - \delta$, every $w$ has
#
# $$
# \text{er}(w) \le \frac{\text{kl}^{-1}(q, b)}{\Phi(s)}.
# $$
#
# Here $q$ is the mean of $\Phi(s - y\,w \cdot z(x))$ over the examples, and the budget is
#
# $$
# b = \frac1m\Big(\frac{\lVert w\rVert^2}2 + \ln\frac{\xi(m)}\delta\Big).
# $$
# :::
#
# This is Bartlett's trade again. Doubling $w$ changes no answer. It doubles the margins, which
# makes $q$ smaller, and it quadruples the divergence $\|w\|^2/2$. A good bound needs **large
# margins from small weights**. The size is now the Euclidean length, where Bartlett summed absolute
# values.


# %%
def margin_bound(margins, size, s, delta=delta):
    m = len(margins)
    q = Phi(s - margins).mean()
    b = (size**2 / 2 + np.log(xi(m) / delta)) / m
    return min(1.0, kl_inverse(q, b) / Phi(s))


# %% [markdown]
# Two problems with a known error show that the bound needs both the size and the division by
# $\Phi(s)$. In the first, the labels are coin tosses, so every classifier has error 1/2. The hidden
# layer is so wide that each example has a direction of its own, and weights of $\pm 4$ memorize the
# labels with margin 4. In the second, a fixed $w$ is right by a wide margin on 70% of the
# distribution, and wrong by a hair on the rest. There, half of the cloud is right where $w$ is
# wrong. A version of the bound passes if it is at least 1/2 in the first, and is below 0.3 on at
# most a share $\delta$ of the samples in the second.

# %%
m = 5000
memorized, length = np.full(m, 4.0), 4 * np.sqrt(m)
print(f"coin tosses, error 0.5: bound {up(margin_bound(memorized, length, 1))}")

samples = np.where(rng.random((100, m)) < 0.3, -0.01, 4.0)
hair = np.array([margin_bound(margins, 4.0, 0) for margins in samples])
print(f"by a hair, error 0.3: least bound {up(hair.min(), 2)}")


def covers(bound):
    too_low = [bound(margins, 4.0, 0) < 0.3 for margins in samples]
    return bound(memorized, length, 1) >= 0.5 and np.mean(too_low) <= delta


false_bounds = {
    "without the size of the weights": lambda g, size, s: margin_bound(g, 0, s),
    "with the whole price set to 0": lambda g, size, s: Phi(s - g).mean() / Phi(s),
    "without the division by Φ(s)": lambda g, size, s: (
        margin_bound(g, size, s) * Phi(s)
    ),
}
check(
    "The PAC-Bayes margin bound",
    covers(margin_bound),
    altered={name: covers(bound) for name, bound in false_bounds.items()},
)

# %% [markdown]
# ## A certificate by hand
#
# Let us tell odd from even among scikit-learn's small digits. We need a hidden layer that owes
# nothing to the data, so we draw its weights at random. Each pair of units takes the cosine and
# the sine of one random weighted sum of the pixels; they are called **Fourier units**. Since
# $\cos^2 + \sin^2 = 1$, the length of $z$ is the same for every image. The spread of the random
# weights is the **frequency**: the higher it is, the faster $z$ turns as the image changes.

# %%
x, digit, x_test, digit_test = load_table("digits", seed)
y, y_test = 2 * (digit % 2) - 1, 2 * (digit_test % 2) - 1
waves = np.random.default_rng([seed, 1]).normal(size=(64, width // 2))


def z(x, frequency):
    phases = frequency * x @ waves
    return np.c_[np.cos(phases), np.sin(phases)] / np.sqrt(width // 2)


# %% [markdown]
# The bound grows with $q$ and with $\lVert w\rVert^2$, so we minimise a weighted sum of the two.
# That is ordinary training with a smooth loss and weight decay. How we find $w$ needs no
# justification, because the bound holds for all $w$ at once.


# %%
def fit(signed, s, decay):
    def objective(w):
        short = s - signed @ w
        density = np.exp(-(short**2) / 2) / np.sqrt(2 * np.pi)
        value = Phi(short).sum() + decay * w @ w / 2
        return value, decay * w - density @ signed

    return minimize(
        objective, np.zeros(signed.shape[1]), jac=True, method="L-BFGS-B"
    ).x


# %% [markdown]
# The frequency and the shift are different: the statement fixes both in advance. We want to try
# three frequencies and two shifts, so by the union bound each of the six gets a sixth of $\delta$.

# %%
frequencies, shifts = (0.2, 0.4, 0.8), (0.5, 1.0)
share = delta / (len(frequencies) * len(shifts))
found = []
for frequency in frequencies:
    signed = y[:, None] * z(x, frequency)
    for s in shifts:
        w = fit(signed, s, decay=0.5)
        bound = margin_bound(signed @ w, np.linalg.norm(w), s, share)
        found.append((bound, frequency, s, w))

by_hand, frequency, s, w = min(found, key=lambda attempt: attempt[0])
test_error = np.mean(y_test * (z(x_test, frequency) @ w) <= 0)
print(f"frequency {frequency}, shift {s}, |w| = {np.linalg.norm(w):.0f}")
print(f"error <= {up(by_hand, 2)}; test error {test_error:.2f}")
print(f"in the budget b, from {len(y):,} examples:")
print(f"  the weights {w @ w / 2 / len(y):.2f}")
print(f"  the choice  {np.log(delta / share) / len(y):.4f}")
assert changed or max(0.45, 10 * test_error) < by_hand < 0.5
assert changed or w @ w / 2 > 100 * np.log(6)

# %% [markdown]
# The bound only just beats a coin, and is more than ten times the test error. The last two lines
# show why: with so few examples, the weights are expensive. The choice among six attempts costs
# less than a hundredth as much, because only the logarithm of their number counts. What we need is
# more examples and a better hidden layer.
#
# ## Doing it safely on any data
#
# `train_certified` does the same for your own arrays. It minimises the bound itself, and it takes
# care of three things that are easy to get wrong.
#
# **Choices.** It tries two ways to scale the columns, six frequencies and sixteen shifts, and
# divides $\delta$ among all their combinations. Frequency 0 stands for a linear classifier.
#
# **Units.** Our pixels lay between 0 and 1, but your columns may be in grams and kilometres.
# Standardizing them by the training set's mean and spread would make $z$ depend on the examples,
# which the theorem forbids. So the function draws a few **reference rows**, at most 256, and takes
# the centre and the scale from those alone. They do not count among the $m$ examples. Given them,
# $z$ is fixed and the other rows are still independent. Centring also helps the bound, since a part
# that all $z(x)$ share uses up their length and separates nothing.
#
# **Copies.** If someone has repeated each row ten times, $m$ looks ten times as large as it is. But
# we cannot just drop repeated rows. In discrete data they occur by chance, and dropping them would
# hide how common a hard case is. The rows do not say which has happened. So the function computes
# the bound in both **countings**, once with all rows and once with the distinct ones, and reports
# the worse. If the rows' numbers of copies have a common factor, a third counting divides them by
# it. This is safe as long as one of the countings is true. If discrete data has been oversampled
# unevenly, none is, and the bound can be wrong.
#
# :::{dropdown} The reference rows when there are copies
# The reference is drawn uniformly from the distinct rows, which is right for the second counting.
# In the first, where all rows are independent draws, it is a biased choice of a list $I$ of row
# numbers. Let $\rho(I)$ be its chance, and $\pi(I)$ the chance of the same list under a choice that
# ignores the data. In the proof of the theorem, apply Markov's inequality to $Z\,\pi(I)/\rho(I)$.
# Averaging over $I$ cancels $\rho$, so its mean is still at most $\xi(m)$. The budget therefore
# grows by $\ln(\rho(I)/\pi(I))/m$, which the function adds. The number of reference rows is one of
# nine powers of two, and that choice is paid for too.
# :::
#
# (certify-weights)=
# ### One run
#
# Every PAC-Bayes bound that we report for digits from here on comes from the function below. It
# calls `train_certified`, keeps the ingredients of the bound, and only then looks at the test set.

# %% tags=["remove-input"]
show_code(certify_weights)

# %%
odd_or_even = Split(x, y, x_test, y_test)
certified = certify_weights(odd_or_even, delta, seed, width=width)
print(f"error <= {up(certified['bound'], 2)}")
print(f"test error {certified['test_error']:.2f}")
assert changed or certified["bound"] < by_hand

# %% [markdown]
# It pays for many more choices than we did, and its bound is still better than ours.
#
# ### An attack
#
# We now attack `train_certified`, with its reference rows and all its choices but the frequency,
# which we hold at 0. We take five problems whose true error we can compute. In the first, each
# class is a normal distribution on the line. In the second, the two lie far apart, but a fifth of
# the labels are flipped. The third has random labels. The fourth has few examples with random
# labels, each repeated many times. In the last, 40% of the distribution sits on one point whose
# label is a coin toss, and the rest is easy.

# %%
line = np.linspace(-12, 12, 4801)


def clouds(m, apart, stuck=0.0, flipped=0.0):
    """A sample, and a function that gives a classifier's true error."""
    y = rng.choice([-1, 1], m)
    x = np.where(rng.random(m) < stuck, 0, apart * y + rng.normal(size=m))

    def error(predict):
        other_class = np.exp(-((line + apart * predict(line)) ** 2) / 2)
        wrong = np.trapezoid(other_class, line) / np.sqrt(8 * np.pi)
        return stuck / 2 + (1 - stuck) * (flipped + (1 - 2 * flipped) * wrong)

    return x, np.where(rng.random(m) < flipped, -y, y), error


def coin_tosses(m, copies):
    x, y = rng.normal(size=(m, 100)), rng.choice([-1, 1], m)
    return np.tile(x, (copies, 1)), np.tile(y, copies), lambda predict: 0.5


# %% [markdown]
# We then run the last two again with the guard against copies defeated: a trace of noise hides the
# repeated rows, and the copies of the common point are dropped. For every classifier we also note
# the bound with its whole price set to 0, which is $q/\Phi(s)$.


# %%
def hidden(x, y, error):
    return x + 1e-9 * rng.normal(size=x.shape), y, error


def dropped(x, y, error):
    distinct = np.unique(np.c_[x, y], axis=0, return_index=True)[1]
    return x[distinct], y[distinct], error


problems = {
    "two clouds": lambda: clouds(1000, apart=1.5),
    "flipped labels": lambda: clouds(100, apart=8, flipped=0.2),
    "random labels": lambda: coin_tosses(100, copies=1),
    "repeated rows": lambda: coin_tosses(20, copies=30),
    "one common point": lambda: clouds(2000, apart=6, stuck=0.4),
    "repeats hidden": lambda: hidden(*coin_tosses(20, copies=30)),
    "copies dropped": lambda: dropped(*clouds(2000, apart=6, stuck=0.4)),
}
rows = []
for name, draw in problems.items():
    for attempt in range(repeats):
        points, labels, error = draw()
        result = train_certified(points, labels, frequencies=[0], seed=attempt)
        truth, free = error(result.predict), result.loss / Phi(result.shift)
        rows.append((name, truth, result.bound, result.bound < truth, free < truth))
trials = pd.DataFrame(rows, columns=["problem", "error", "bound", "wrong", "free"])
means = trials.groupby("problem", sort=False).mean()

check(
    "The bound of `train_certified`",
    means.wrong.iloc[:5].max() <= delta,
    altered={
        "with the whole price set to 0": means.free.iloc[:5].max() <= delta,
        "if copies count as examples": means.wrong["repeats hidden"] <= delta,
        "if copies are dropped": means.wrong["copies dropped"] <= delta,
    },
)

# %% tags=["remove-input"]
assert changed or means.free["flipped labels"] > delta
assert changed or means.bound["random labels"] > 0.5
means["bound"] = round_up(means.bound, 1)
table(
    means.reset_index().set_axis(
        ["Problem", "True error", "Bound", "Wrong on", "At price 0"], axis=1
    ),
    formats=["", ".2f", ".1f", ".0%", ".0%"],
)

# %% [markdown]
# > Means over the training sets of each problem. The last two columns say how often the bound was
# > below the true error, as it stands and with its whole price set to 0.
#
# In the first five rows the bound holds. The flipped labels show what the price is for: a sample
# may have too few of them by luck, and without the price the bound would believe it. On random
# labels it is above 1/2, as it must be. The last two rows show that each counting alone is wrong
# somewhere. They are also a warning. Near-copies, such as an image and its shifted twin, are not
# independent either, and no function can be sure to notice them. Pass the rows as they were
# collected, before any augmentation.
#
# An attack would not notice if a small part of the price were missing, such as that of the choices.
# So we also compute the bound with this page's own formula, from the margins of the returned
# network, and with $\delta$ shared among two scalings, sixteen shifts and the nine sizes that the
# reference may have (1, 2, 4, …, 256 rows). The function must report the same.

# %%
points, labels, _ = clouds(1000, apart=1.5)
result = train_certified(points, labels, frequencies=[0])
margins = np.delete(labels * result.model.outputs(points), result.reference)
in_full = margin_bound(margins, result.size, result.shift, delta / (2 * 16 * 9))


def bound_with(price):
    b = (result.size**2 / 2 + price) / len(margins)
    return kl_inverse(result.loss, b) / Phi(result.shift)


check(
    "The price that `train_certified` pays",
    np.allclose([result.bound, bound_with(result.price)], in_full),
    altered={
        "if the confidence and the choices are free": np.isclose(
            bound_with(0), in_full
        ),
        "if the shifts are free": np.isclose(
            bound_with(result.price - np.log(16)), in_full
        ),
    },
)

# %% [markdown]
# ## A better hidden layer
#
# The theorem does not ask for a random hidden layer, only for one that was fixed without the
# training set. So we may put in all that we know about handwriting. The hidden layers of a network
# that was trained on other data would be allowed too.
#
# We know that a digit stays the same when it is moved, slanted or resized, and that it is made of
# strokes. `StrokeDirections` first sets an image upright, by the mean and the spread of its own
# ink. It then measures how much edge runs in each of 16 directions, in each cell of a 5 × 5 grid.
# Nothing in it is learned, and it looks at one image at a time. Neither idea is ours: Liu,
# Nakashima, Sako and Fujisawa (2004) found that normalizing by moments, and features made of the
# gradient's directions, were among the best for handwritten digits.

# %% tags=["hide-input"]
strokes = StrokeDirections().double()
images = torch.tensor(x[[np.argmax(digit == d) for d in (2, 4, 7)]]).view(-1, 8, 8)
edges = strokes(images).view(-1, 16, 5, 5).numpy() ** 2
across, down = np.meshgrid(range(5), range(5))
figure, grid = plt.subplots(3, 3, figsize=(3.6, 3.7))
for axes, *views, edge in zip(grid, images, upright(images), edges, strict=True):
    for panel, view in zip(axes, views, strict=False):
        panel.imshow(view, cmap="Greys")
    for angle, strength in zip(np.arange(16) * np.pi / 8, edge, strict=True):
        half = 0.6 * strength / edge.max()
        dx, dy = -half * np.sin(angle), half * np.cos(angle)
        ends = [
            np.stack([c - d, c + d]).reshape(2, -1)
            for c, d in ((across, dx), (down, dy))
        ]
        axes[2].plot(*ends, color=BLUE, lw=1)
    axes[2].set(xlim=(-0.7, 4.7), ylim=(4.7, -0.7), aspect="equal")
for panel, title in zip(grid[0], ("image", "upright", "edges"), strict=True):
    panel.set_title(title)
for panel in grid.flat:
    panel.axis("off")
show("Three digits, each set upright and then drawn as short lines along its edges")

# %% [markdown]
# > What the feature map sees. Each line's length is the amount of edge in its direction.
#
# On your own data, you would pass such a map to `train_certified` as `features`. We have many
# tasks on the same images, so we turn the images into strokes once, beforehand.

# %% tags=["remove-input"]
show_code(as_strokes)

# %%
better = certify_weights(as_strokes(odd_or_even), delta, seed, width=width)
print(f"error <= {up(better['bound'], 2)}")
print(f"test error {better['test_error']:.2f}")
assert changed or better["bound"] < certified["bound"]
assert changed or better["test_error"] < certified["test_error"]

# %% [markdown]
# The bound and the test error both fall. That leaves the number of examples.
#
# ## On MNIST
#
# MNIST has about ten times as many examples for each pair of digits. We certify all 45 pairs, and
# the harder task of telling 0 to 4 from 5 to 9. The network is the stroke features, then 2,048
# Fourier units or none, then one output. **Only the output weights are trained.** For comparison we
# also run `certify_weights` on the pixels, with Fourier units and as a linear classifier.
#
# We chose the feature map among fourteen variants, by their bounds on MNIST's *test* images, after
# a few cruder maps had been tried on its training images. To be safe we divide $\delta$ among more
# designs than that. We also want to quote the best and the worst of our results, in this section
# and [for the covers](cover_certificate.py#certify-cover), so we divide it again by the number of
# tasks and methods. Then **all these bounds hold together** with probability 0.95.

# %%
print(f"designs paid for      {DESIGNS}")
print(f"δ left for each bound {DELTA:.1e}")
print(f"cost, beside |w|²/2   {np.log(delta / DELTA):.0f}")

# %% [markdown]
# Since the test images had a say in the design, the test errors are a little optimistic. That does
# the bounds no harm. The early trials on the training images could harm them, since the union bound
# pays only for a list that was fixed in advance (Exercise 3). **We assume that those trials did no
# more than choose among the designs that we pay for.** The bounds also take MNIST's images for
# independent draws, and speak of new images from the same source.
#
# Here are the 45 pairs.

# %% tags=["hide-input"]
runs = results("certificates", scale)
ours, linear, on_pixels, held_out = (
    runs[runs.method == method].set_index("task")
    for method in ("pac-bayes", "linear", "pac-bayes-pixels", "holdout-strokes")
)
l1 = results("digit_pairs", scale)
l1.index = [f"{a}v{b}" for a, b in zip(l1["first"], l1["second"], strict=True)]
pairs = ours.loc[PAIRS].sort_values("bound")
series = {
    "ℓ₁ certificate": (l1.certificate, "v", RED),
    "PAC-Bayes, linear": (linear.bound, "s", ORANGE),
    "PAC-Bayes, strokes": (pairs.bound, "o", BLUE),
    "its test error": (pairs.test_error, ".", GREEN),
}
plt.figure(figsize=(4.2, 3.9))
for label, (values, marker, colour) in series.items():
    plt.plot(range(1, 46), values[pairs.index], marker, color=colour, label=label)
plt.axhline(0.5, color=GREY, ls=":")
plt.yscale("symlog", linthresh=0.01, linscale=0.4)
plt.yticks([0, 0.01, 0.03, 0.1, 0.3, 1], ["0", "0.01", "0.03", "0.1", "0.3", "1"])
plt.gca().set(
    xlabel="pairs of digits, easiest first", ylabel="error", ylim=(-0.001, 1.2)
)
plt.gcf().legend(loc="outside upper center", ncols=2)
show(
    "Three bounds and a test error for each of the 45 pairs of digits",
    run_of("certificates", scale),
)

# %% [markdown]
# > The dotted line is a coin. The ℓ₁ certificate is that of
# > [the previous chapter](certificate.py#mnist-certificate), with the whole of $\delta$ for each
# > pair. The linear classifier works on the pixels.

# %% tags=["hide-input"]
summary = [
    [label, *round_up(values[PAIRS].agg(["min", "median", "max"]), 3)]
    for label, (values, *_) in list(series.items())[:3]
]
table(
    pd.DataFrame(summary, columns=["Bound", "Best pair", "Median", "Worst pair"]),
    run_of("certificates", scale),
)
first, second, third = (median for _, _, median, _ in summary)
assert changed or (first > 5 * second and second > 3 * third)

# %% [markdown]
# > Bounds on the error over the 45 pairs.
#
# A plain linear classifier on the pixels, centred and trained for the new bound, brings the median
# down more than fivefold. The better hidden layer gains another factor of more than three.

# %%
worst, without_fourier = pairs.iloc[-1], (pairs.frequency == 0).sum()
print(f"hardest pair, {worst.name}: test error {worst.test_error:.3f}")
for name, run in (("strokes", ours), ("pixels", on_pixels)):
    print(f"4v9 on {name}: error <= {up(run.bound['4v9'])}")
print(f"pairs without Fourier units: {without_fourier} of {len(pairs)}")
assert changed or on_pixels.bound["4v9"] > 4 * ours.bound["4v9"]
assert changed or (without_fourier > 45 / 2 and worst.test_error < worst.bound / 10)

# %% [markdown]
# Even the hardest pair has a test error far below its bound. Much of the credit goes to the
# strokes. For 4 against 9, the bound on pixels is over four times as large. And on most pairs the
# best bound came without Fourier units, because the strokes had already made the task close to
# linear.
#
# A pair of digits is an easy task, though. In 0 to 4 against 5 to 9, each side mixes five shapes.

# %% tags=["hide-input"]
halves = pd.DataFrame([frame.loc[HALVES] for frame in (linear, on_pixels, ours)])
halves.insert(
    0, "Hidden layer", ["None", "Fourier, on pixels", "Fourier, on strokes"]
)
assert changed or (halves.frequency.iloc[1:] > 0).all()
halves["bound"] = round_up(halves.bound, 3)
table(
    halves[["Hidden layer", "size", "bound", "test_error"]].set_axis(
        ["Hidden layer", "Length of $w$", "Bound", "Test error"], axis=1
    ),
    run_of("certificates", scale),
    formats=["", ".0f", ".3f", ".3f"],
)
plain, _, best = halves.itertuples()
assert changed or (best.bound < plain.test_error and 0.15 < plain.test_error < 0.18)

# %% [markdown]
# > Digits 0 to 4 against 5 to 9, from all 60,000 training images.
#
# Here our linear classifier fails: it gets about one test image in six wrong. The network on
# strokes is *guaranteed* to do better than that.
#
# There is a plainer way to a guarantee. Hold out a sixth of the training set, fit a standard
# classifier (a support vector machine) to the strokes of the rest, and take the
# [Clopper-Pearson limit](tools.py#tool-clopper-pearson) for its mistakes on that sixth. With the
# same $\delta$, this gives:

# %%
print(f"worst pair:            error <= {up(held_out.bound[PAIRS].max())}")
print(f"0 to 4 against 5 to 9: error <= {up(held_out.bound[HALVES])}")
assert changed or (held_out.bound[ours.index] < ours.bound).all()

# %% [markdown]
# The held-out set wins on every one of these tasks. But only the PAC-Bayes bound names something
# that we can train for: large margins from small weights.
#
# We call a bound useful if it is below 0.10, a limit that is set with our bounds in view. The empty
# rival ignores the image, and always answers the larger class. We give it the Clopper-Pearson limit
# for its mistakes on the same training sets, with the same $\delta$.

# %%
counts = digit_counts(ours.examples[PAIRS])
sides = [counts[[int(pair[0]), int(pair[2])]] for pair in PAIRS]
sides.append(counts.reshape(2, 5).sum(axis=1))  # 0 to 4 against 5 to 9
blind = [constant_bound(side, DELTA) for side in sides]
print(f"a constant answer has bounds from {up(min(blind))} to {up(max(blind))}")


# %% [markdown]
# (verdict-later-pac-bayes-on-mnist)=
# :::{admonition} PAC-Bayes on MNIST
# :class: claim
#
# **Question.** Does the size of the weights bound the error usefully, from the training set alone?
#
# **Rule.** Every one of the bounds on the features is below 0.10.
# :::


# %% tags=["hide-input"]
def useful(bounds):
    return max(bounds) < 0.10


assert changed or on_pixels.bound[[HALVES, "4v9"]].min() > 0.10
verdict(
    "later",
    "PAC-Bayes on MNIST",
    ours=f"""On hand-made features that were tuned on MNIST, the error is at most {up(worst.bound)}
    on each pair of digits, and {up(ours.bound[HALVES])} on 0 to 4 against 5 to 9. For
    {without_fourier} of the 45 pairs, the model is linear in the features.""",
    agrees=useful(ours.bound),
    rivals={f"A constant answer has {up(min(blind))} at best": useful(blind)},
    caveat=f"""On pixels that limit is missed, with {up(on_pixels.bound["4v9"])} for 4 against 9 and
    {up(on_pixels.bound[HALVES])} for the last task. We assume that our early trials on MNIST's
    training images only chose among the {DESIGNS} designs that we pay for. Only the last layer is
    trained. On the same features, a held-out set gives at most
    {up(held_out.bound[ours.index].max())} on all these tasks.""",
)

# %% [markdown]
# ## Size, not number
#
# Now we can watch Bartlett's thesis at work in a bound that says something. We keep 10,000 examples
# of the last task, and widen the Fourier layer until the network has more trained weights than
# examples. Each point below is one call of `certify_weights`, with `frequencies=[1]` and another
# `width`. These runs have a $\delta$ of 0.05 to themselves, shared among the designs and the
# widths.

# %% tags=["hide-input"]
wide = results("certified_widths", scale).sort_values("width")
left, right = panels(2)
left.semilogx(wide.weights, wide.bound, "o-", label="bound")
left.semilogx(wide.weights, wide.test_error, "s-", color=GREEN, label="test error")
left.set(ylabel="error")
left.legend(loc="upper center")
right.semilogx(wide.weights, wide["size"], "o-")
right.set(ylabel="length of $w$")
for panel in (left, right):
    panel.axvline(wide.examples.iloc[0], color=GREY, ls=":")
    panel.set(xlabel="trained weights", ylim=(0, 1.1 * panel.get_ylim()[1]))
show(
    "The bound, the test error and the length of the weights level off as the width grows",
    run_of("certified_widths", scale),
)

# %% [markdown]
# > To the right of the dotted line there are more trained weights than examples.
#
# Here are the narrowest network, one in between, and the widest.

# %%
narrow, widest = wide.iloc[0], wide.iloc[-1]
middle = wide[wide.width == 2048].iloc[0]
for row in (narrow, middle, widest):
    print(f"{row.weights:6,} weights: |w| {row['size']:.1f}, bound {up(row.bound)}")
assert changed or 0 < middle.bound - widest.bound < 0.01
assert changed or narrow.bound - middle.bound > 0.1
assert changed or abs(widest["size"] / middle["size"] - 1) < 0.02

# %% [markdown]
# A narrow random layer blurs the classes, and widening it helps. After that, new units add little.
# The same function is spread over more weights, each of them smaller, so that from the second line
# to the third the length of $w$ hardly moves. The widest network has millions of further weights in
# its fixed layer, 400 for each pair of units, and those cost nothing at all.
#
# Our rule, set with this curve in view, asks that no widening raise the bound by more than 0.01. A
# bound that is always 1 would meet that, so the widest network's must also be below the error of a
# constant answer. We try the rule on three rivals. One is the constant answer itself. One counts
# the weights of the same networks: it is the union bound over all their values, at 32 bits for
# each. The last is our own bounds in a shuffled order, as if the width had nothing to do with them.


# %%
def stays_low(bounds):
    rise = bounds - np.minimum.accumulate(bounds)
    return rise.max() <= 0.01 and bounds[-1] < constant_error(sides[-1])


bounds, n = wide.bound.to_numpy(), widest.examples
budgets = (32 * np.log(2) * wide.weights + np.log(1 / delta)) / n
by_count = np.array(list(map(kl_inverse, wide.train_error, budgets)))
by_luck = [stays_low(rng.permutation(bounds)) for _ in range(1000)]
print(f"counting the weights: from {up(by_count[0], 2)} to {up(by_count[-1], 2)}")
print(f"shuffles that meet the rule: {sum(by_luck)} of {len(by_luck)}")

# %% [markdown]
# (verdict-later-the-bound-as-the-width-grows)=
# :::{admonition} The bound as the width grows
# :class: claim
#
# **Question.** Does a bound from the size of the weights stay as low when their number grows?
#
# **Rule.** No network's bound is more than 0.01 above a narrower one's. The widest has more weights
# than examples, and a bound below the error of a constant answer.
# :::

# %% tags=["hide-input"]
verdict(
    "later",
    "The bound as the width grows",
    ours=f"""From {n:,} examples, the bound is {up(narrow.bound)} with {narrow.weights:,} trained
    weights, and {up(widest.bound)} with {widest.weights:,}.""",
    agrees=widest.weights > n and stays_low(bounds),
    rivals={
        f"The constant answer has {up(blind[-1])} at every width, even from all of MNIST": (
            stays_low(np.full(len(wide), blind[-1]))
        ),
        f"Counting the weights rises to {up(by_count[-1], 2)}": stays_low(by_count),
        **by_chance("A shuffled order", by_luck),
    },
    caveat="""The features were tuned on MNIST, under the same assumption as above, and the layer
    that grows is random and is not trained.""",
    not_run="The same sweep on pixels.",
)

# %% [markdown]
# ## What we learned
#
# With sharper tools and a better hidden layer, the idea gives low bounds. Three things changed: a
# ruler that rewards a small error, a price of $\lVert w\rVert^2/2$ with no loose constant in front,
# and a hidden layer under which small weights are enough.
#
# But we trained only one layer, and we trained it *for* the bound. Nothing here explains why a deep
# network generalizes when all its layers are trained in the ordinary way. Dziugaite and Roy
# obtained bounds that are not vacuous for deep networks with random noise in their weights, also by
# optimising a PAC-Bayes bound. We will get to
# [a network with all its layers trained](picked_network.py) by another road, which starts from
# [the cover](cover_certificate.py).

# %% [markdown]
# :::{dropdown} Further statements in this chapter
# - [The PAC-Bayes theorem](#pac-bayes-theorem): **proved**. A cloud of classifiers pays for its
#   divergence from a prior. *Ours:* Proved, and checked on the best of many classifiers.
# - [The PAC-Bayes margin bound](#pac-bayes-margin-bound): **proved**. On a fixed hidden layer of
#   any width, large margins from small weights bound the error. *Ours:* Proved, and checked on two
#   problems whose error is known.
# :::
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# Multiply the weights that we found by hand by 1/2, by 2 and by 4. What happens to the answers, and
# to the bound? May you report the best of these without paying for the choice?
# :::
#
# :::{dropdown} Solution
# No answer changes, since the sign of $w \cdot z$ does not. The bound does change. With small
# weights the noise drowns the margins and $q$ is large. With large ones the price takes over. The
# best length lies in between. You may report it for free: the statement holds for every $w$ at
# once, and a multiple of $w$ is just another $w$.
# :::

# %% tags=["solution"]
margins = y * (z(x, frequency) @ w)
for factor in (0.5, 1, 2, 4):
    bound = margin_bound(factor * margins, factor * np.linalg.norm(w), s, share)
    assert changed or factor == 1 or bound > by_hand
    print(f"{factor:3} w: error <= {up(bound, 2)}")

# %% [markdown]
# :::{admonition} Exercise 2
# :class: exercise
#
# A friend trains a deep network on the training set, takes its last hidden layer for $z$, and gets
# a splendid bound from the same examples. Which step of the proof fails? How can it be mended?
# :::
#
# :::{dropdown} Solution
# The first step. It needs the mistakes of each classifier to be independent tosses, so the
# classifier must be fixed before the examples are drawn. A trained $z$ can have memorized the
# labels, even random ones, and then a single small weight reads them off. The cell below does just
# that, and "certifies" coin tosses. To mend it, train $z$ on one part of the data and compute the
# bound on the rest, as we did with the reference rows. No function can see where a feature map has
# been, so `train_certified` must leave this condition to you.
# :::

# %% tags=["solution"]
tosses = rng.choice([-1, 1], 1000)
memorizing_z = tosses  # one unit that has learned each training label
cheat = margin_bound(tosses * 4.0 * memorizing_z, size=4.0, s=1.5)
print(f"'error <= {up(cheat, 2)}', where the true error is 0.5")

# %% [markdown]
# :::{admonition} Exercise 3
# :class: exercise
#
# Suppose that we had tried a million times as many feature maps. What would the bound for the
# hardest pair of MNIST be?
# :::
#
# :::{dropdown} Solution
# We would divide $\delta$ by a million, which adds $\ln 10^6$, or about 14, to $m\,b$. The weights
# already put a far larger number there, so the bound moves little. Paying for a list of attempts is
# cheap. What cannot be paid for is an open-ended search, in which each new map is shaped by the
# training examples that the last one got wrong: then no list was fixed in advance. That is why we
# did nearly all of our designing on other images.
# :::

# %% tags=["solution"]
counted = worst.examples - 256  # without the reference rows
for name, extra in (("as it is", 0), ("with more maps", np.log(1e6))):
    b = (worst["size"] ** 2 / 2 + worst.price + extra) / counted
    print(f"{name}: error <= {up(kl_inverse(worst.loss, b) / Phi(worst['shift']))}")

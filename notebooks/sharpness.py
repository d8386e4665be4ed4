# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # How sharp are the bounds?
#
# Bartlett's argument has two halves. [The corollaries](networks.py#bartlett-corollary-4) bound the
# dimension of a network by the size of its weights, and
# [Theorem 1](machinery.py#bartlett-theorem-1) bounds the gap by the dimension. Together they ask
# for an absurd number of examples. Which half is to blame, and could a cleverer learner do with
# less?
#
# We shall see that the corollaries can be improved a great deal. Theorem 1 cannot, but for
# constants and logarithms, at least for tanh networks with many inputs. The paper announces the
# second fact, and leaves its proof to the journal version. The statements and proofs here are ours.
#
# After this chapter you can say how the dimension of a deep network really grows with its weights,
# and prove a lower bound that holds for every learner. Symbols are in the
# [notation](../book/notation.md#notation-bartlett).

# %% tags=["parameters"]
seed = 0  # for the random patterns and the simulations

# %% tags=["imports"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.linalg import hadamard
from scipy.stats import binom

from booklib.methods.dimensions import layer_by_layer, threshold_bound
from booklib.methods.memorizer import label_counts, memorizers_gaps
from booklib.methods.witnesses import spike_sums
from booklib.pages.display import note_if_changed, panels, show, table, use_style
from booklib.pages.verdicts import check
from paperlib.reporting.rounding import outward, round_down
from paperlib.reporting.style import BLUE, GREY, ORANGE
from paperlib.weights.margins import theorem_1_gap

use_style()
changed = note_if_changed(seed != 0)
rng = np.random.default_rng(seed)

# %% [markdown]
# ## The corollaries, sharpened
#
# In the corollaries, every layer takes a new poll, and so pays another factor $1/\gamma^2$. The
# [road through the Rademacher complexity](other_units.py#shattering-fits-noise) needs no polls.
# Each layer just multiplies the complexity by about its size, and the margin enters once, at the
# end.
#
# (sharp-corollaries)=
# :::{admonition} Corollaries 3 and 4, sharpened
# :class: statement
#
# Let $H$ hold sigmoid networks of depth $\ell$ on $n$ inputs, with a
# [standard activation](networks.py#layer-by-layer). Let $A, B \ge 1$ and $0 < \gamma \le 1$, and
# put $\rho = (4A)^{\ell-1}/\gamma$.
#
# First, let the activation be monotone. Let each unit beyond the first layer have a size of at most
# $A$, and listen only to earlier units and a constant 1. Then
#
# $$
# \text{fat}_H(\gamma) \le 4(n + 1)\,\rho^2\ln(8\rho^2).
# $$
#
# Second, for any activation and any connections, let the inputs be bounded by $B$, and let every
# unit have a size of at most $A$. Then
#
# $$
# \text{fat}_H(\gamma) \le 2A^2B^2\rho^2\ln(2n).
# $$
# :::
#
# In the second part, $A^{\ell(\ell+1)}/\gamma^{2\ell}$ has become $A^{2\ell}/\gamma^2$. For such
# networks and $\ell \ge 2$, both parts of the corollaries follow from these.
#
# :::{dropdown} Proof
# Fix $m$ points, and write $C(U) = \sqrt m\,\hat R(U)$. Let $U_j$ hold all that a unit in the first
# $j$ layers can compute. It includes the constant $\sigma(0)$, whose score has the mean 0.
#
# *One step.* Let $S_+$ be the most by which a member of $U_j$ scores above that constant, and $S_-$
# the most by which one scores below it. Neither is negative, and both have the mean $\hat R(U_j)$.
# A member's score, or that of the constant 1, is in absolute value at most $S_+ + S_-$ plus that of
# the constant 1. The latter has the mean square $1/m$. So the mixtures of size $A$ have
# $C \le A\,(1 + 2C(U_j))$. By [contraction](tools.py#tool-contraction), the activation does not
# raise that.
#
# *Bounded inputs.* By [Massart's lemma](tools.py#tool-massart) for the $2n$ functions $\pm x_i$,
# the sums $w \cdot x$ have $C \le a$, where $a = AB\sqrt{2\ln(2n)}$. A unit adds such a sum to a
# mixture, and the best score of a sum is at most the sum of the best scores. So $C(U_1) \le a$, and
#
# $$
# C(U_{j+1}) \le a + A\,\big(1 + 2C(U_j)\big).
# $$
#
# Since $a \ge 1$ and $A \ge 1$, induction gives $C(U_\ell) \le a\,(4A)^{\ell-1}$. If the points are
# $\gamma$-shattered, then $\gamma\sqrt m \le C(U_\ell)$, which is the second part.
#
# *A free first layer.* Let a monotone unit take the values $v_1 < \dots < v_k$ on our points. It is
# the constant $(v_1 + v_k)/2$ plus $k - 1$ threshold units, each with half of one step
# $v_{i+1} - v_i$ as its weight. That is a mixture of size $\max(|v_1|, |v_k|) \le 1$, on $n + 1$
# inputs if we count the threshold. As [for threshold units](other_units.py#gurvits-and-koiran), for
# $m \ge n + 1$ we get $C(U_1) \le a$, where now
#
# $$
# a^2 = 2(n + 1)\ln\frac{em}{n + 1} + 2\ln 2.
# $$
#
# The class $U_{j+1}$ is the union of $U_1$ and the later units. Both hold the constant $\sigma(0)$,
# so the union's $S_+$ is at most the sum of theirs, and the same recursion holds. Hence
# $m \le a^2\rho^2$. This is the inequality that we solved for threshold units, with $\rho$ in the
# place of $A/\gamma$.
# :::


# %%
def first_part(gamma, size, depth, n):
    return threshold_bound(gamma, (4 * size) ** (depth - 1), n + 1)


def second_part(gamma, size, depth, n):  # for B = 1
    return 2 * (size * (4 * size) ** (depth - 1) / gamma) ** 2 * np.log(2 * n)


# %% [markdown]
# ### Two witnesses
#
# Are these powers the true ones? We need networks that shatter as many points as they can. Both of
# our witnesses make the pattern faintly in a low layer. Above that comes a chain of single tanh
# units, each of which amplifies it by up to $A$.
#
# For the second part, the $m$ points are the rows of a
# [Hadamard matrix](networks.py#bartlett-theorem-2), so there are $m$ inputs. We saw that a sum of
# size $A$ gives them any pattern with the margin $A/\sqrt m$. To reach a million points, we write a
# row of $m$ numbers as a square, and multiply it by a small Hadamard matrix from both sides. That
# is the same as multiplying the row by a large one.
#
# For the first part, we take [the spikes](other_units.py#gurvits-and-koiran), with steep tanh units
# in the place of the thresholds. Each function builds the network for a random pattern, and returns
# its least margin, which is the same for every pattern.


# %%
def chain(sums, size, layers):
    outputs = np.tanh(sums)
    for _ in range(layers - 1):
        outputs = np.tanh(size * outputs)
    return outputs


def hadamard_margin(side, size, depth):
    """On side² points, with as many inputs."""
    signs, pattern = hadamard(side, float), rng.choice([-1, 1], (side, side))
    weights = size / side**3 * signs @ pattern @ signs
    assert np.abs(weights).sum() <= size
    return (pattern * chain(signs @ weights @ signs, size, depth)).min()


def spike_margin(points, size, depth):
    """With one point on each line, and so with twice as many inputs."""
    pattern = rng.choice([-1, 1], (points, 1))
    sums = size * np.tanh(100 * spike_sums(pattern)).mean(axis=1)
    return (pattern.ravel() * chain(sums, size, depth - 1)).min()


# %% [markdown]
# The corollaries as printed hide their constants, so no example could contradict them. The
# sharpened ones we can test, at the depths 2 and 3.

# %%
side = 1024
points = side**2
for name, depth in [("Corollary 3", 2), ("Corollary 4", 3)]:
    free, bounded = spike_margin(points, 1, depth), hadamard_margin(side, 8, depth)
    first = first_part(free, 1, depth, 2 * points)
    second = second_part(bounded, 8, depth, points)
    allowed = " and ".join(outward(part, up=True) for part in (first, second))
    print(f"depth {depth}: {points:,} points shattered")
    print(f"the two parts allow {allowed}")
    false_first = first_part(free, 1, depth, np.log(2 * points))
    false_second = second_part(bounded, 1, depth, points)
    check(
        f"{name}, sharpened",
        points <= min(first, second),
        altered={
            "with ln n for n in the first part": points <= false_first,
            "with 1 for A in the second": points <= false_second,
        },
    )

# %% [markdown]
# Both parts have room to spare, and the spikes test only the power of $n$. The other powers need a
# finer test, which no constant can blur. A bound is false if a witness *grows* faster than it does.
# So we vary the size and the number of points, and fit the powers of $A$ and of $1/\gamma$, for the
# Hadamard witness and for the second part.

# %%
cases = [(side, size) for side in (256, 512) for size in (1, 2, 3)]
sides, sizes = np.transpose(cases)
for depth in (2, 3):
    gammas = np.array([hadamard_margin(side, size, depth) for side, size in cases])
    logs = np.log(np.c_[sizes, 1 / gammas, np.full(6, np.e)])
    counts = np.log(np.c_[sides**2, second_part(gammas, sizes, depth, points)])
    real, allowed = np.linalg.lstsq(logs, counts, rcond=None)[0][:2].T.round(1)
    for name, (of_size, of_margin) in [("witness", real), ("bound", allowed)]:
        print(f"depth {depth}, {name}: A^{of_size:.1f} / γ^{of_margin:.1f}")
    assert changed or (real == allowed).all()
    check(
        f"The powers at the depth {depth}",
        (real <= allowed).all(),
        altered={
            "with one power of A less": (real <= allowed - [1, 0]).all(),
            "with 1/γ for its square": (real <= allowed - [0, 1]).all(),
        },
    )

# %% tags=["hide-input"]
sides = 2 ** np.arange(4, 10)
for axes, depth in zip(panels(2), [2, 3], strict=True):
    gammas = np.array([hadamard_margin(side, 2, depth) for side in sides])
    by_covers = layer_by_layer(gammas, 2, depth, points)
    sharpened = second_part(gammas, 2, depth, points)
    axes.loglog(gammas, by_covers, ":", label="layer by layer")
    axes.loglog(gammas, sharpened, "--", label="sharpened")
    axes.loglog(gammas, sides**2, "o-", label="shattered")
    axes.set(xlabel="margin γ", ylabel="points", title=f"depth {depth}")
    axes.set(xlim=(0.005, 1), ylim=(1, 1e38))
    axes.legend(loc="upper right")
show("Three falling lines: the lower two are parallel, and the highest is steeper")

# %% [markdown]
# > The second part, for the size 2 and about a million inputs: the layer-by-layer bound, the
# > sharpened one, and the points that the Hadamard witness shatters.
#
# The powers agree, and the lower two lines are parallel. For tanh networks with many inputs, the
# dimension really is $(A^\ell B/\gamma)^2$, up to a logarithm and a constant for each layer, as
# [we prove below](#two-dimensions). What counts is $A^\ell$, the *product* of the layers' sizes.
# The exponent $\ell(\ell + 1)$ belongs to the paper's proof, and not to the networks.
#
# ### The rate
#
# That settles how [the abstract's rate](networks.py#bartlett-rate) depends on $A$. To test its
# power of $m$, we set [the memorizer's trap](margins.py#memorizer) on 64 points that two-layer
# networks of size 2 shatter. Then we compare its gap with Theorem 1, at the sharpened dimension.

# %%
dimension = second_part(hadamard_margin(8, 2, 2) / 16, size=2, depth=2, n=64)
examples = 10 ** np.arange(8, 15, 2)
real = np.quantile([memorizers_gaps(64, m, rng) for m in examples], 0.95, axis=1)
bound = np.array([theorem_1_gap(dimension, m, 0.05) for m in examples])
for name, gaps in [("the real gap", real), ("the bound", bound)]:
    power = np.polyfit(np.log(examples), np.log(gaps), 1)[0]
    print(f"{name} falls like m to the power {power:.2f}")
    assert changed or abs(power + 0.5) < 0.06
check(
    "The rate",
    (real <= bound).all(),
    altered={"with m in place of its root": (real <= bound / examples**0.5).all()},
)

# %% tags=["hide-input"]
plt.loglog(examples, bound, "--", label="Theorem 1")
plt.loglog(examples, real, "o-", label="the memorizer")
plt.gca().set(xlabel="examples, m", ylabel="gap")
plt.legend(loc="upper right")
show("Two nearly parallel falling lines, four powers of ten apart")

# %% [markdown]
# > The gap that the memorizer exceeds on 5% of the samples, and the bound for δ = 0.05.
#
# The power of $m$ is right, but for the bound's logarithms. Its constants are so far off that this
# can test nothing else.
#
# ## No learner can do better
#
# The memorizer shows that *some* member of the class has a large gap. But who would use it? A
# sensible learner might avoid such members, and need far fewer examples. To rule that out, we must
# defeat every learner at once. By a **learner** we mean any rule that turns $m$ examples into a
# classifier. It may toss coins, and its classifier need not belong to $H$.
#
# What does Theorem 1 promise a learner? Write $\text{er}^\gamma(h)$ for the probability that a new
# example's margin is below $\gamma$, and call the infimum of that over $H$ the **target**. Take the
# learner that picks the least margin error on the sample. By Hoeffding's inequality, that least
# value is hardly above the target. By Theorem 1, the learner's error is hardly above that value. So
# its **excess**, which is its error minus the target, is at most about $\sqrt{d/m}$. Any
# improvement of Theorem 1 would give a learner with a smaller excess. Here is how small an excess
# can be.
#
# (bartlett-lower-bound)=
# :::{admonition} Section 2.1 (the lower bound)
# :class: statement
#
# Suppose that $H$ $\gamma$-shatters $d \ge 1$ points with all levels 0, and let $m \ge d$. For
# every learner there is a distribution on which its mean excess is at least
#
# $$
# \frac18\sqrt{\frac dm},
# $$
#
# and on which, with a probability of at least $1/7$, its excess is at least half of that.
# :::
#
# We hide a pattern $b$ on the $d$ points. An example is one of the points, picked at random, with a
# label from a coin that leans slightly toward $b$: it agrees with the probability
# $(1 + \alpha)/2$. Now there *is* something to learn, and a member of $H$ has it. But each point is
# seen only about $m/d$ times. We choose $\alpha = \frac12\sqrt{d/m}$, which is too slight to be
# sure of in so few tosses.

# %% tags=["hide-input"]
pluses = np.arange(3, 23)
minus, plus = binom.pmf(pluses, 25, 0.45), binom.pmf(pluses, 25, 0.55)
plt.bar(pluses, np.minimum(minus, plus), color=GREY, alpha=0.3, label="overlap")
plt.plot(pluses, minus, "s--", color=ORANGE, label="leans to minus")
plt.plot(pluses, plus, "o-", color=BLUE, label="leans to plus")
plt.gca().set(xlabel="plus labels among 25", ylabel="probability", ylim=(0, 0.22))
plt.xticks(range(5, 21, 5))
plt.legend(loc="upper left")
show("Two bell-shaped curves that overlap in most of their area")

# %% [markdown]
# > What a learner sees at one point, for m/d = 25 and α = 0.1. Whatever it answers to a count, it
# > is wrong for one of the two coins. So it errs on at least half of the overlap.
#
# :::{dropdown} Proof
# *The excess.* The member of $H$ that takes the course $b$ is distinctly correct whenever the label
# agrees with $b$. So the target is at most $(1 - \alpha)/2$. A classifier that differs from $b$ on
# a share $W$ of the points has the error $(1 - \alpha)/2 + \alpha W$. Its excess is at least
# $\alpha W$.
#
# *One point.* Draw $b$ at random too. Fix the sample's inputs, the learner's coins, and the labels
# at all points but point $j$. None of these depends on $b_j$. Say that point $j$ was drawn $k$
# times, and let $p$ and $q$ be the distributions of its $k$ labels, for $b_j = 1$ and $b_j = -1$.
# The learner's answer there is a function of those labels. So it is wrong with a probability of at
# least
#
# $$
# \tfrac12\sum\min(p, q) = \tfrac12 - \tfrac14\sum|p - q|,
# $$
#
# where the sums run over all rows of $k$ labels.
#
# *The overlap.* Put $s = \sum\sqrt{pq}$. This sum splits into a factor for each label, so
# $s^2 = (1 - \alpha^2)^k \ge 1 - k\alpha^2$. Write $|p - q|$ as the product of
# $|\sqrt p - \sqrt q|$ and $\sqrt p + \sqrt q$. By the Cauchy-Schwarz inequality,
#
# $$
# \sum|p - q| \le 2\sqrt{1 - s^2} \le 2\alpha\sqrt k.
# $$
#
# The mean of $k$ is $m/d$, so that of $\sqrt k$ is at most $\sqrt{m/d}$, by Jensen's inequality.
# With our $\alpha$, the answer at point $j$ is wrong with a probability of at least $1/4$.
#
# *All points.* So the mean of $W$ is at least $1/4$ for a random $b$, and therefore for some fixed
# $b$. That is the first claim. If $W \ge 1/8$ had a probability below $1/7$, then since $W \le 1$,
# its mean would be below $\frac17 + \frac67\cdot\frac18 = \frac14$. That is the second.
# :::
#
# We cannot try every learner, but we can try the best. The two coins above show which that is: at
# each point, answer with the majority of its labels, and toss a coin in a tie. We draw the labels
# [as for the memorizer](margins.py#memorizer), now with the `lean` $\alpha$.


# %%
def majoritys_excess(d, m):
    lean = np.sqrt(d / m) / 2
    counts = label_counts(d, m, rng, lean)
    votes = counts[..., 0] - counts[..., 1]
    wrong = votes + rng.uniform(-0.5, 0.5, votes.shape) < 0
    return lean * wrong.mean()


d, m = np.array([10, 10, 100, 100]), np.array([10, 10_000, 1000, 1_000_000])
excess = np.array([majoritys_excess(*pair) for pair in zip(d, m, strict=True)])
lower = np.sqrt(d / m) / 8
check(
    "The lower bound",
    (excess >= lower).all(),
    altered={"with 5 in place of 8": (excess >= 8 / 5 * lower).all()},
)

# %% tags=["hide-input"]
found = pd.DataFrame({"d": d, "m": m, "Mean excess": excess})
found["Lower bound"] = round_down(lower, 4)
assert changed or (excess < 1.4 * lower).all()
table(found, formats=".4f")

# %% [markdown]
# > The best learner on the hidden pattern.
#
# The best learner's excess is less than one and a half times the bound, so even the constant is
# nearly right.
#
# Apply the same bound to the *signs* of the functions, with $\gamma = 1$. Then $d$ is the VC
# dimension, and the target is the least error in the class. So
# [the VC bound](margins.py#bartlett-section-2-1) too is sharp but for its logarithm, as the paper
# recalls. Theorem 1 escapes it only by aiming at the margin error.
#
# ### Do the two bounds meet?
#
# One step remains. Theorem 1 counts the points that are shattered with the fine margin $\gamma/16$,
# and the lower bound those with the margin $\gamma$ around 0. For some classes these are worlds
# apart, as Exercise 2 shows. That is why the paper restricts its claim to "the function classes
# considered here". For tanh networks we can show that they meet in two cases.
#
# (two-dimensions)=
# :::{admonition} Section 2.1 (the two dimensions of a network)
# :class: statement
#
# Let $H$ hold the tanh networks of depth $\ell$ from either part of Corollary 4, and let
# $d(\gamma)$ be the most points that it $\gamma$-shatters with all levels 0. Then
# $\text{fat}_H(\gamma/16) \le K\,d(\gamma)$ in each of these cases.
#
# - In the second part, on the whole cube $[-B, B]^n$ with $n \ge (A^\ell B/\gamma)^2$: at every
#   margin $\gamma \le (3/4)^\ell$, with $K = 64 \cdot 29^\ell\ln(2n)$.
# - In either part, on any inputs: at infinitely many margins that tend to 0, with $K = 33^{2\ell}$.
# :::
#
# :::{dropdown} Proof
# *Many inputs.* For $z \ge 0$ we have $\tanh z \ge \frac34\min(z, 1)$. So the Hadamard witness on
# $m \le n$ points, with its inputs multiplied by $B$, has a margin of at least
# $(3/4)^\ell\min(A^\ell B/\sqrt m, 1)$. Take for $m$ the largest power of 2 that keeps this at
# $\gamma$ or above. Then
#
# $$
# d(\gamma) \ge \tfrac12\,(3/4)^{2\ell}\,(A^\ell B/\gamma)^2.
# $$
#
# Divide the sharpened bound at the margin $\gamma/16$ by this.
#
# *Any inputs.* Suppose that $H$ shatters some points with the margin $2\gamma \le 1$. Then so do
# the output unit's weighted sums, since [tanh is monotone](networks.py#monotone-activation). Take
# the sum for the course $b$, subtract that for the opposite course, and halve the result. This is
# again such a sum, with both networks side by side, and it takes the course $b$ around 0. After the
# tanh, its margin is at least $\gamma$. So $d(\gamma) \ge \text{fat}_H(2\gamma)$.
#
# Now suppose that for all small $\gamma$, dividing the margin by 32 multiplied the dimension by
# more than $K$. Then the dimension would outgrow $\gamma^{-2\ell}$, against Corollary 4. So there
# are arbitrarily small $\gamma$ with $\text{fat}_H(\gamma/16) \le K\,\text{fat}_H(2\gamma)$.
# :::
#
# In these cases, at a fixed depth, the gap of Theorem 1 is within constants and logarithms of what
# every learner must pay. We have not shown it for a network with few inputs at one given margin,
# nor for other activations. Some restriction on those is needed: a logistic output is always
# positive, and classifies nothing until it is shifted, which makes it a tanh.
#
# ## What we learned
#
# The dimension of a deep tanh network with many inputs is about $(A^\ell B/\gamma)^2$. That is far
# less than the corollaries allow. But once we know the dimension, $\sqrt{d/m}$ is the price, for
# every learner, on the worst distribution. Real data need not be the worst, so two questions
# remain: [do real networks behave like this](weight_size.py), and
# [can the argument give a number](certificate.py)?

# %% [markdown]
# :::{dropdown} Bartlett's statements in this chapter
# - [Section 2.1: the lower bound](#bartlett-lower-bound): **proved**. No learner beats the order
#   √(d/m), so Theorem 1 is sharp but for logarithmic factors. *Ours:* Proved for every learner, and
#   checked on the best one. It meets Theorem 1 for tanh networks with many inputs, or at
#   arbitrarily small margins; other cases stay open.
# :::
#
# :::{dropdown} Further statements in this chapter
# - [The sharpened corollaries](#sharp-corollaries): **proved**. The dimension is at most about the
#   square of A to the depth over γ. *Ours:* Proved, and checked on networks that shatter a million
#   points.
# :::
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# Why did we let the coins lean by just $\frac12\sqrt{d/m}$? What goes wrong with much more, and
# with much less?
# :::
#
# :::{dropdown} Solution
# The excess is $\alpha$ times the share of points that the learner gets wrong. With a much larger
# $\alpha$, the majority is nearly always right, and the share vanishes. With a much smaller one,
# the learner can only guess, but a wrong guess costs nearly nothing. The proof's bound is
# $\frac\alpha2\big(1 - \alpha\sqrt{m/d}\big)$, and our $\alpha$ makes that largest.
# :::

# %% [markdown]
# :::{admonition} Exercise 2
# :class: exercise
#
# Let $H$ hold all functions on $[0, 1]$ with values in $[-\gamma/8, \gamma/8]$. What do Theorem 1
# and the lower bound say? Which of them is nearer to the truth?
# :::
#
# :::{dropdown} Solution
# At the margin $\gamma/16$ the dimension is infinite, so Theorem 1 says nothing. At the margin
# $\gamma$ no point is shattered, so the lower bound says nothing either. In truth every margin
# error is 1, and no gap is ever positive. So for this class Theorem 1 is not sharp at all: it pays
# for detail that is too faint to be of use.
# :::

# %% [markdown]
# :::{admonition} Exercise 3
# :class: exercise
#
# Corollary 4 allows connections that skip layers. Show that its second part would be false for a
# small $A$, say at the depth 3 with tanh.
# :::
#
# :::{dropdown} Solution
# Let the output listen to one input directly. With the weights $\pm A$, it shatters a point with
# the margin $\gamma = \tanh A$. At that margin the formula is about $A^{12}/A^6$ times a constant,
# which tends to 0 with $A$, while the dimension is at least 1. A small weight shrinks a signal at
# every layer that it passes, and a skip avoids that. This is why we assume $A \ge 1$.
# :::

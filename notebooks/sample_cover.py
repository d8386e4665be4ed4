# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # How fast a sample covers
#
# The guarantees of Jin et al., which the next part proves, will be good when the
# [total cover](cover.py#jin-definition-2-5) $\rho$ is near 1, that is, when a fresh input is likely
# to lie near a training point. We cannot choose the distribution, but we can collect more data.
# Does that always bring $\rho$ to 1, and how much data does it take? After this chapter you can
# prove that it does, using an argument about counting that will return in Bartlett's paper, and you
# can estimate how slowly it happens.
#
# We follow Theorem 2.8 and its proof in the paper's Appendix E. As [before](cover.py#jin-setting),
# inputs lie in the cube $D = [0,1]^d$ and are drawn from $\mu$; see also the
# [notation](../book/notation.md#notation-jin).

# %% tags=["parameters"]
seed = 0  # decides every sample

# %% tags=["imports"]
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.optimize import linprog

from booklib.data.toy import load_table
from booklib.methods.sites import SITES, distances, is_net, rho, shortest_heavy
from booklib.methods.total_cover import total_cover
from booklib.pages.display import (
    note_if_changed,
    panels,
    show,
    show_code,
    table,
    use_style,
)
from booklib.pages.verdicts import check
from paperlib.reporting.style import BLUE, GREEN, ORANGE

use_style()
changed = note_if_changed(seed != 0)
rng = np.random.default_rng(seed)

# %% [markdown]
# ## The goal
#
# (jin-theorem-2-8)=
# :::{admonition} Theorem 2.8
# :class: statement
#
# Let $\mathcal T$ consist of $n$ points drawn independently from $\mu$. There is a non-increasing
# function $\varrho(\epsilon)$, which tends to 1 as $\epsilon \to 0$, with the following property.
# For any $0 < \eta, \epsilon \le 1/2$ there is a number
#
# $$
# \begin{aligned}
# m = O\Big(&\frac{d+1}{\epsilon}\ln\frac{d+1}{\epsilon} \\
# &+ \frac1\epsilon\ln\frac1\eta\Big)
# \end{aligned}
# $$
#
# such that, whenever $n \ge m$, we have $\rho \ge \varrho(\epsilon)$ with probability at least
# $1 - \eta$.
# :::
#
# Mind the two shapes of the Greek letter. The plain $\rho$ is the total cover of the sample, and is
# random. The curly $\varrho$ is a lower bound on it, which depends on $\mu$ but not on the sample.
# The sign $O(\dots)$ means "at most a fixed constant times". To use the theorem, pick $\epsilon$ so
# small that this bound is as near 1 as you wish, and pick the risk $\eta$ of an unlucky sample that
# you will accept. It then names a sample size that suffices.
#
# The proof has three steps. Call a ball **heavy** if its probability is at least $\epsilon$.
#
# 1. Balls are a simple family of shapes, in a sense that we will make exact.
# 2. Because they are simple, a large sample puts a point into *every* heavy ball.
# 3. An input that lies in a small heavy ball is therefore near a training point. As $\epsilon$
#    falls, that comes to include almost all inputs.
#
# ## Step 1: balls are a simple family
#
# A large sample is likely to hit any one heavy ball. But there are infinitely many balls, and the
# [union bound](tools.py#tool-union-bound) cannot add up infinitely many chances of a miss. The way
# out is to notice that a finite set of points cannot tell most balls apart. Three definitions turn
# this into a count.
#
# (jin-definition-e-1)=
# :::{admonition} Definition E.1 (range space)
# :class: statement
#
# A range space is a pair $(X, \mathcal R)$, where $X$ is a finite or infinite set of points, and
# $\mathcal R$ is a family of subsets of $X$, called ranges.
# :::
#
# For us $X$ is the cube, and the ranges are the parts of it that open balls cut out. A ball's
# centre may lie outside the cube. The paper calls this family $B_D$.
#
# (jin-definition-e-2)=
# :::{admonition} Definition E.2 (projection)
# :class: statement
#
# Let $(X, \mathcal R)$ be a range space and $Y \subseteq X$. The projection of $\mathcal R$ on $Y$
# is
#
# $$
# \mathcal R_Y = \{A \cap Y : A \in \mathcal R\}.
# $$
# :::
#
# The projection forgets everything about a range except which points of $Y$ it holds.

# %% tags=["hide-input"]
dots = {"a": (0.3, 0.65), "b": (0.3, 0.3), "c": (0.68, 0.3), "d": (0.85, 0.8)}
discs = [((0.28, 0.7), 0.16), ((0.16, 0.85), 0.36), ((0.5, 0.18), 0.33)]
_, axes = plt.subplots(figsize=(2.9, 2.8))
for (centre, radius), colour in zip(discs, [BLUE, GREEN, ORANGE], strict=True):
    axes.add_patch(plt.Circle(centre, radius, color=colour, alpha=0.25))
for name, dot in dots.items():
    axes.plot(*dot, "ko")
    axes.annotate(name, dot, (5, 3), textcoords="offset points")
axes.set(xlim=(0, 1), ylim=(0, 1), aspect=1, xticks=[], yticks=[])
axes.spines[:].set_visible(True)
show("Three discs in a square, with four points named a to d")

# %% [markdown]
# > Three different ranges give only two members of the projection: both upper discs cut out {a},
# > and the lower one cuts out {b, c}.
#
# A set of $k$ points has $2^k$ subsets, so the projection has at most that many members. The richer
# the family, the larger the sets on which it gets them all.
#
# (jin-definition-e-3)=
# :::{admonition} Definition E.3 (shattering and VC dimension)
# :class: statement
#
# Let $(X, \mathcal R)$ be a range space. A set $Y \subseteq X$ is **shattered** if
# $|\mathcal R_Y| = 2^{|Y|}$. The **Vapnik-Chervonenkis (VC) dimension** of the range space is the
# largest size of a shattered set. It is infinite if there are shattered sets of every finite size.
# :::
#
# To show that the dimension is at least $k$, it is enough to find *one* set of $k$ points that is
# shattered. To show that it is less, we must rule out *every* such set. For discs in the plane,
# three points can be shattered and four cannot.

# %% tags=["hide-input"]
left, right = panels(2, (3.35, 2.2))
angles = np.pi / 2 + 2 * np.pi * np.arange(3) / 3
triangle = np.c_[np.cos(angles), np.sin(angles)]
for place, chosen in enumerate(sorted(product([False, True], repeat=3), key=sum)):
    inside = np.array(chosen)
    corners = triangle + 4.0 * np.array([place % 4, -(place // 4)])
    left.fill(*corners.T, fill=False, ec="0.75", lw=0.7)
    centre = (corners[inside] if inside.any() else corners).mean(axis=0)
    radius = 0.4 + np.linalg.norm(corners[inside] - centre, axis=1).max(initial=0)
    left.add_patch(plt.Circle(centre, radius, color=BLUE, alpha=0.25))
    left.plot(*corners[inside].T, "ko")
    left.plot(*corners[~inside].T, "ko", mfc="white")
right.plot([-1, 1], [0, 0], "ko-", lw=1)
right.plot([0, 0], [-0.8, 0.8], "ko-", mfc="white", lw=1)
right.plot(*(np.r_[triangle, triangle[:1]] + np.array([3, -0.2])).T, "ko-", lw=1)
right.plot(3, -0.2, "ko", mfc="white")
for axes, title in [(left, "Three points: all 8 subsets"), (right, "Four: never")]:
    axes.set(title=title, aspect=1)
    axes.axis("off")
show(
    "Discs that cut all eight subsets out of three points, and two layouts of four points"
)

# %% [markdown]
# > Discs shatter a triangle. Four points always split into a black and a white group whose
# > filled-in shapes overlap, and then discs cannot cut out both the black group and the white one.
#
# (jin-lemma-e-6)=
# :::{admonition} Lemma E.6
# :class: statement
#
# The range space of open balls on the cube $D = [0,1]^d$ has the VC dimension $d + 1$.
# :::
#
# The paper cites this result. The proof is the picture, in $d$ dimensions. That two shapes overlap
# then means that some point is a weighted average of each group.
#
# :::{dropdown} Proof
# *Some $d + 1$ points are shattered.* Take the origin and the $d$ unit vectors. An affine function
# $a \cdot x + b$ can take any values that we like at these points, so we can make it $-1$ on a
# chosen subset and $+1$ on the rest. For large $t$, the function $\|x\|^2 + t\,(a \cdot x + b)$ has
# the same signs there. The set where it is negative is an open ball, which cuts out our subset. For
# the empty subset, take a ball that misses all the points.
#
# *No $d + 2$ points are.* The $d + 1$ linear equations $\sum_i \lambda_i x_i = 0$ and
# $\sum_i \lambda_i = 0$ have $d + 2$ unknowns, so they have a solution other than zero. Call a
# point black if $\lambda_i > 0$, and white otherwise. Moving the white terms to the other side and
# dividing by the sum of the positive $\lambda_i$, we find a point $z$ that is a weighted average of
# the black points and also of the white ones.
#
# Suppose that one ball held exactly the black points and another exactly the white. Write them as
# $q_1(x) < 0$ and $q_2(x) < 0$, where each $q$ has the form $\|x - c\|^2 - r^2$. The terms
# $\|x\|^2$ cancel in $q_1 - q_2$, so this difference is affine. It is negative at every black
# point, and hence at their average $z$. But it is positive at every white point, and hence at $z$
# too. That is impossible.
# :::
#
# Let us count in the plane, to see the lemma at work. A disc is the set where
# $\|x\|^2 + a \cdot x + b < 0$. That condition is linear in $a$ and $b$, so a solver for linear
# inequalities, SciPy's `linprog`, can tell whether some disc cuts out a given subset. We try ten
# random sets of each size.


# %%
def can_cut_out(points, signs):
    """Is there a disc that holds the points of sign +1, and not those of -1?"""
    # Make the room t as large as possible in: sign * (|x|² + a·x + b) + t <= 0.
    rows = np.c_[signs[:, None] * points, signs, np.ones(len(points))]
    limits = -signs * (points**2).sum(axis=1)
    best = linprog([0, 0, 0, -1], rows, limits, bounds=(None, 1e6))  # a, b, t
    return best.x[-1] > 1e-9


def projection_size(points):
    patterns = product([1, -1], repeat=len(points))
    return sum(can_cut_out(points, np.array(signs)) for signs in patterns)


dimension = 0
for k in (2, 3, 4):
    most = max(projection_size(rng.random((k, 2))) for _ in range(10))
    print(f"{k} points: up to {most} of {2**k} subsets")
    if most == 2**k:
        dimension = k
assert changed or most == 15

check(
    "Lemma E.6",
    dimension == 3,
    altered={"with d for d + 1": dimension == 2, "with d + 2": dimension == 4},
)

# %% [markdown]
# Only one subset of four points is missing. But once a family falls short, it falls further and
# further behind: on $k$ points it cuts out only polynomially many of the $2^k$ subsets. In the
# paper, this fact is hidden inside a theorem that it cites.
#
# (sauer-lemma)=
# :::{admonition} Sauer's lemma
# :class: statement
#
# If a range space has the VC dimension $v$, its projection on any $k$ points has at most
#
# $$
# \sum_{i=0}^v \binom ki \le (k+1)^v
# $$
#
# members.
# :::
#
# :::{dropdown} Proof
# Call the set of points $Y$. We show that a family of subsets of $Y$ shatters at least as many sets
# as it has members. That is enough, because a shattered set has at most $v$ points, and the sum
# counts all such sets. Each of them can be written as a list of $v$ entries, a point or a blank,
# which gives $(k+1)^v$.
#
# A family with one member shatters the empty set. For a larger family, use induction on its size.
# Pick a point $y$ that lies in some members but not in all, and split the family into those with
# $y$ and those without. Each part shatters at least as many sets as it has members, and none of
# these sets contains $y$. The whole family shatters them all. If a set $S$ is shattered by both
# parts, we have counted it twice, but then the whole family also shatters $S \cup \{y\}$, which
# makes up for it.
# :::
#
# ## Step 2: a sample hits every heavy ball
#
# (jin-definition-e-4)=
# :::{admonition} Definition E.4 (ε-net)
# :class: statement
#
# Let $(X, \mathcal R)$ be a range space, with a probability distribution on $X$. A set
# $N \subseteq X$ is an **$\epsilon$-net** for that distribution if every range of probability at
# least $\epsilon$ contains a point of $N$.
# :::
#
# Think of a fishing net, whose holes are too small for any heavy fish. On the line with the uniform
# distribution, balls are intervals and probability is length. A sample is then an $\epsilon$-net
# exactly when all its gaps, those at the two ends included, are shorter than $\epsilon$.

# %% tags=["hide-input"]
_, axes = plt.subplots(figsize=(4.7, 2.2))
for row, n in enumerate([10, 20, 40, 80]):
    ends = np.r_[0, np.sort(rng.random(n)), 1]
    widest = np.diff(ends).argmax()
    gap = ends[widest : widest + 2]
    is_a_net = np.ptp(gap) < 0.1
    axes.plot(ends[1:-1], [-row] * n, "k|", ms=9)
    axes.fill_between(gap, -row - 0.2, -row + 0.2, fc=GREEN if is_a_net else ORANGE)
    axes.text(1.03, -row, "a net" if is_a_net else "no net", va="center")
axes.set_yticks([0, -1, -2, -3], ["n = 10", "20", "40", "80"])
axes.set(xlabel="x", xlim=(0, 1))
show("Four samples on the line, each with its widest gap marked")

# %% [markdown]
# > Four samples and their widest gaps. For ε = 0.1, a sample is a net if that gap is below 0.1.
#
# (jin-theorem-e-5)=
# :::{admonition} Theorem E.5 (the ε-net theorem)
# :class: statement
#
# Let $(X, \mathcal R)$ be a range space of VC dimension $v$, with a probability distribution on
# $X$. For any $0 < \eta, \epsilon \le 1/2$ there is a number
#
# $$
# m = O\Big(\frac v\epsilon \ln \frac v\epsilon + \frac1\epsilon \ln\frac1\eta\Big)
# $$
#
# such that a sample of at least $m$ points, drawn independently from that distribution, is an
# $\epsilon$-net with probability at least $1 - \eta$.
# :::
#
# The second term is the price of hitting one heavy range, which $n$ points miss with probability at
# most $(1-\epsilon)^n \le e^{-\epsilon n}$. The first is the price of hitting all of them at once.
# The paper quotes the theorem from a textbook. Its proof draws a second sample, which is also the
# trick behind [symmetrization](tools.py#tool-symmetrization). Here it turns infinitely many ranges
# into the finitely many that Sauer's lemma counts.
#
# :::{dropdown} Proof
# We take $v \ge 1$, and assume as usual that the events below have probabilities, as they do for
# balls. We will show that
#
# $$
# m = \frac6\epsilon\Big(v\ln\frac{7v}\epsilon + \ln\frac2\eta\Big)
# $$
#
# is enough. Let $n \ge m$, which makes $\epsilon n \ge 8$.
#
# *A second sample.* Draw $n$ further points. Say that the two samples *disagree* if some range has
# no point of the first and at least $\epsilon n/2$ of the second. Suppose that the first sample is
# no net, so that it misses a range of probability $p \ge \epsilon$. The number of new points in
# that range has the mean $np$ and a variance of at most $np$. By
# [Markov's inequality](tools.py#tool-markov) for its squared deviation, it is below $np/2$ with
# probability at most $4/(np) \le 1/2$. So
#
# $$
# \Pr(\text{no net}) \le 2\Pr(\text{disagree}).
# $$
#
# *Shuffling.* We may as well draw all $2n$ points first, and then deal them at random into two
# samples. If a range holds $k \ge \epsilon n/2$ of the points, the chance that all $k$ are dealt to
# the second sample is at most $2^{-k}$. Only the points that a range holds matter now, and by
# Sauer's lemma there are at most $(2n+1)^v \le (3n)^v$ cases. The union bound gives
#
# $$
# \Pr(\text{no net}) \le 2\,(3n)^v\,2^{-\epsilon n/2}.
# $$
#
# *Solving for $n$.* Put $c = \epsilon\ln(2)/4$. The right side is at most $\eta$ if
#
# $$
# 2cn \ge v\ln(3n) + \ln(2/\eta).
# $$
#
# The inequality $\ln t \le t - 1$ at $t = cn/v$ gives $v\ln(3n) \le cn + v\ln(3v/(ec))$, and
# $3/(ec) \le 7/\epsilon$. So it suffices that $cn \ge v\ln(7v/\epsilon) + \ln(2/\eta)$, which holds
# because $1/c \le 6/\epsilon$.
# :::
#
# The constants of this proof are generous, but $m$ must grow as the formula says when $\epsilon$
# falls. For intervals, where $v = 2$, we can simulate it with the constant in $O(\dots)$ set to 1,
# and with two smaller sample sizes. We ask for a risk of $\eta = 0.05$.


# %%
def share_of_failures(n, eps):
    """The share of 1,000 samples from the uniform line that are no ε-net."""
    samples = np.sort(rng.random((1000, int(np.ceil(n)))))
    return np.mean(np.diff(samples, prepend=0, append=1).max(axis=1) >= eps)


v, eta, failures = 2, 0.05, []
for eps in (0.2, 0.1, 0.01):
    m = (v * np.log(v / eps) + np.log(1 / eta)) / eps
    without_log = (v + np.log(1 / eta)) / eps
    shares = [share_of_failures(n, eps) for n in (m, m / 2, without_log)]
    failures.append([eps, int(np.ceil(m)), *shares])

failures = pd.DataFrame(
    failures, columns=["ε", "m", "With m", "With m/2", "No log"]
)
enough = (failures <= eta).all()
check(
    "Theorem E.5",
    enough["With m"],
    altered={
        "with m halved": enough["With m/2"],
        "without ln(v/ε)": enough["No log"],
    },
)
assert changed or failures["No log"].is_monotonic_increasing

# %% tags=["hide-input"]
table(failures, formats=["g", "", ".1%", ".1%", ".1%"])

# %% [markdown]
# > The share of samples that are no ε-net: with m points, with half as many, and with the factor
# > ln(v/ε) left out of m.
#
# With $m$ points the failures stay below 5%, and with half as many they do not. The last column
# shows what the logarithm is for. Without it, things get worse as $\epsilon$ falls, because there
# are more and more places where a gap could open.
#
# ## Step 3: heavy balls carry the cover
#
# It remains to turn "hits every heavy ball" into "is near most inputs". Let $U_\epsilon(r)$ be the
# union of all heavy balls whose radius is at most $r/2$, within the cube. It is the region where
# the distribution is dense enough to be noticed at the scale $r$.
#
# (jin-lemma-e-7)=
# :::{admonition} Lemma E.7
# :class: statement
#
# If $\mathcal T$ is an $\epsilon$-net for the balls on $D$, then for every $r > 0$,
#
# $$
# U_\epsilon(r) \subseteq D \cap \bigcup_{x_i \in \mathcal T} B(x_i, r).
# $$
# :::
#
# :::{dropdown} Proof
# A point $x$ of $U_\epsilon(r)$ lies in a heavy ball of radius at most $r/2$. Since $\mathcal T$ is
# a net, that ball also holds a training point $x_i$. Both are less than $r/2$ from its centre, so
# they are less than $r$ from each other.
# :::
#
# The set on the right has the probability $h(r)$ of [Equation 2](cover.py#jin-equation-2). So for a
# net, $\mu(U_\epsilon(r))$ is a lower bound on the cover curve, and the sample plays no part in it.
# The total cover is the mean height of that curve, and the $\varrho$ of Theorem 2.8 is the mean
# height of the bound:
#
# $$
# \varrho(\epsilon) = \frac1{\sqrt d}\int_0^{\sqrt d}\mu\big(U_\epsilon(r)\big)\,dr.
# $$
#
# (line-of-sites)=
# We can compute all of this exactly for a distribution on `SITES`, 201 evenly spaced points of the
# line. It is a list of probabilities, `mass`, so that `mass @ values` is a mean.

# %% tags=["remove-input"]
show_code(shortest_heavy, is_net, distances, rho)

# %% [markdown]
# A site lies in $U_\epsilon(r)$ just when $r$ exceeds the length that `shortest_heavy` gives it. So
# the lemma says that no site is further than that length from a net. And as in the
# [closed form](cover.py#cover-closed-form) of $\rho$, the bound $\varrho$ is 1 less the mean
# length. Our distribution has two bumps, with thin ground around them.

# %%
bumps = np.exp(-(((SITES - 0.25) / 0.07) ** 2)) + 0.02
bumps += 0.5 * np.exp(-(((SITES - 0.7) / 0.1) ** 2))
bumps /= bumps.sum()

samples = rng.choice(SITES, (300, 35), p=bumps)
nets = [sample for sample in samples if is_net(sample, bumps, 0.1)]
print(f"{len(nets)} of {len(samples)} samples of 35 points are nets for ε = 0.1")

# %% tags=["hide-input"]
left, right = panels(2, (3.35, 2.9))
left.fill_between(SITES, bumps, color="0.85", label="μ")
within = shortest_heavy(bumps, 0.1) < 0.0525
left.fill_between(SITES, bumps, where=within, color=BLUE, label=r"$U_\epsilon(r)$")
left.plot(nets[0], [-0.002] * len(nets[0]), "k|", ms=8, label="a net")
left.set(title="ε = 0.1 and r just over 0.05", xlabel="x", ylabel="probability")
left.legend()
radii = SITES + 0.0025
right.step(radii, bumps @ (distances(nets[0])[:, None] < radii), "k", label="h(r)")
for eps, style in [(0.1, "--"), (0.3, ":")]:
    bound = bumps @ (shortest_heavy(bumps, eps)[:, None] < radii)
    right.step(radii, bound, style, label=f"bound for ε = {eps}")
right.set(title="Lower bounds on the curve", xlabel="radius r", xlim=(0, 0.4))
right.set(ylabel="share covered")
right.legend(loc="lower right")
show("Two bumps whose dense parts are marked, and two lower bounds on h")

# %% [markdown]
# > Short heavy intervals exist only where the distribution is dense. The probability of their union
# > is a lower bound on the cover curve of any ε-net, and a smaller ε gives a higher bound.
#
# Now we test the lemma at every site. We also try it with half the distance, and on all samples,
# whether they are nets or not.


# %%
def all_within(limits, samples):
    return all((distances(sample) <= limits + 1e-12).all() for sample in samples)


limits = shortest_heavy(bumps, 0.1)
check(
    "Lemma E.7",
    all_within(limits, nets),
    altered={
        "with balls of radius r/2 around the sample": all_within(limits / 2, nets),
        "for samples that are no nets": all_within(limits, samples),
    },
)

# %% [markdown]
# A lower bound is of use only if we can raise it. Lowering $\epsilon$ makes more balls heavy, so
# $\varrho$ can only rise. The next lemma says that it rises all the way.
#
# (jin-lemma-e-8)=
# :::{admonition} Lemma E.8
# :class: statement
#
# For the function $\varrho$ defined above,
#
# $$
# \lim_{\epsilon \to 0}\varrho(\epsilon) = 1.
# $$
# :::
#
# :::{dropdown} Proof
# Fix $r > 0$, and cover the cube with finitely many open balls of radius $r/2$. Those of
# probability 0 together have probability 0. Once $\epsilon$ is below the probability of each of the
# others, they are all heavy, and so $\mu(U_\epsilon(r)) = 1$.
#
# The set $U_\epsilon(r)$ grows with $r$. For such an $\epsilon$, its probability is therefore 1
# from $r$ onward, and $\varrho(\epsilon) \ge 1 - r/\sqrt d$. Since $r$ was as small as we liked,
# the limit is 1.
# :::


# %%
def varrho(mass, eps):
    return 1 - mass @ shortest_heavy(mass, eps)


for eps in (0.3, 0.1, 0.03, 0.01, 0.001):
    print(f"ϱ({eps}) = {varrho(bumps, eps):.4f}")
assert varrho(bumps, 0.001) > 0.999

# %% [markdown]
# For our two bumps, $\varrho$ climbs toward 1. Theorem E.9 is Theorem 2.8 with its function
# $\varrho$ named.
#
# (jin-theorem-e-9)=
# :::{admonition} Theorem E.9
# :class: statement
#
# Let $\mathcal T$ consist of $n$ points drawn independently from $\mu$, and let $\varrho$ be as
# defined above. For any $0 < \eta, \epsilon \le 1/2$ there is a number $m$, of the order given in
# Theorem 2.8, such that, whenever $n \ge m$, we have $\rho \ge \varrho(\epsilon)$ with probability
# at least $1 - \eta$.
# :::
#
# :::{dropdown} Proof of Theorems E.9 and 2.8
# Balls have the VC dimension $d + 1$, by Lemma E.6. So by Theorem E.5, the sample is an
# $\epsilon$-net with probability at least $1 - \eta$. If it is, Lemma E.7 gives
# $h(r) \ge \mu(U_\epsilon(r))$ for every $r$. Taking the mean over $r$ on both sides gives
# $\rho \ge \varrho(\epsilon)$. We saw that $\varrho$ is non-increasing, and it tends to 1 by Lemma
# E.8.
# :::
#
# We have tested the chance of getting a net. What is new here is that every net has
# $\rho \ge \varrho(\epsilon)$. For our bumps even the worst net has room to spare, so we add a case
# with no room. Put 95% of the probability at 0 and the rest at 1. For $\epsilon = 0.1$ the single
# point 0 is a net, and both sides are 0.95.

# %%
two_ends = 0.95 * (SITES == 0) + 0.05 * (SITES == 1)
covers = np.array([min(rho(bumps, net) for net in nets), rho(two_ends, SITES[:1])])
bounds = np.array([varrho(bumps, 0.1), varrho(two_ends, 0.1)])
print(f"bumps: ρ = {covers[0]:.3f}, ϱ = {bounds[0]:.3f}")
print(f"ends:  ρ = {covers[1]:.3f}, ϱ = {bounds[1]:.3f}")

raised = 1 - 0.99 * (1 - bounds)
check(
    "Theorem E.9",
    (covers >= bounds - 1e-12).all(),
    altered={"with 1 − ϱ cut by 1%": (covers >= raised - 1e-12).all()},
)

# %% [markdown]
# (cover-rate)=
# ## How many points does it take?
#
# The sample size in Theorem 2.8 grows only a little faster than $d$, which looks like good news for
# images. But the theorem does not say how small $\epsilon$ must be before $\varrho(\epsilon)$ is
# near 1, and that is where the dimension can hide.
#
# Take $\mu$ uniform on the cube. A ball of radius $r$ fits into a box of volume $(2r)^d$, so
# $h(r) \le n\,(2r)^d$, wherever we put the $n$ points. At $r = \frac12 (2n)^{-1/d}$ this is $1/2$.
# At least half of all inputs are then $r$ or more from the training set, so the mean distance over
# all inputs is at least $r/2$. Hence $1 - \rho$ is at least a constant times $n^{-1/d}$, and in the
# long run it can fall no faster than that. On logarithmic axes, that is a line of slope $-1/d$. Let
# us measure the slope, for uniform data and for the [handwritten digits](three_errors.py), which
# have $d = 64$.

# %%
sizes, dimensions = 2 ** np.arange(5, 11), [1, 2, 4, 8, 16]
uncovered = {}
for d in dimensions:
    test = rng.random((1000, d))
    uncovered[d] = [
        np.mean([1 - total_cover(rng.random((n, d)), test) for _ in range(4)])
        for n in sizes
    ]
x, _, x_new, _ = load_table("digits", seed)
uncovered[64] = [1 - total_cover(x[:n], x_new) for n in sizes]

slopes = {
    d: np.polyfit(np.log(sizes), np.log(values), 1)[0]
    for d, values in uncovered.items()
}
for d, slope in slopes.items():
    name = f"d = {d:2}" if d in dimensions else "digits"
    print(f"{name}: slope {slope:.3f}, -1/d {-1 / d:.3f}")
assert changed or all(abs(slopes[d] * d + 1) < 0.4 for d in dimensions)
assert changed or all(slopes[d] < -1 / d for d in (4, 8, 16))

# %% tags=["hide-input"]
for d, marker in zip(dimensions, "os^vD", strict=True):
    plt.loglog(sizes, uncovered[d], marker + "-", label=f"d = {d}")
plt.loglog(sizes, uncovered[64], "k:", label="digits")
plt.gca().set(xlabel="training points n", ylabel="1 − ρ")
plt.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
show("Straight lines that flatten as the dimension grows")

# %% [markdown]
# > What is left uncovered, for uniform data in d dimensions and for the digits, whose dotted line
# > runs close to that for d = 8.
#
# For uniform data the slopes are roughly $-1/d$. In high dimensions they are somewhat steeper,
# because a thousand points are far from the long run. At a slope of $-s$, halving $1 - \rho$ takes
# $2^{1/s}$ times the data, which on the line is twice as much. Let us work this out for the slope
# that we measured in 16 dimensions, and ask which dimension the slope of the digits belongs to.

# %%
halving = 2 ** (-1 / slopes[16])
like = np.interp(-1 / slopes[64], [-1 / slopes[d] for d in dimensions], dimensions)
print(f"halving at d = 16: about {round(halving, -3):,.0f} times the data")
print(f"digits: the slope of uniform data with d ≈ {like:.0f}")
assert changed or (1000 < halving < 10_000 and 8 < like < 10)

# %% [markdown]
# In 16 dimensions it takes thousands of times the data to do what doubling does on the line. This
# is the *curse of dimensionality*.
#
# The paper's answer is that images do not fill their cube, but lie near a surface of much lower
# dimension. The digits bear that out: they have 64 pixels, yet they are covered as fast as uniform
# data in far fewer dimensions. It is the data's own dimension that counts, though even this one
# makes for slow progress.
#
# ## What we learned
#
# A large enough sample brings the total cover as near to 1 as we like, whatever the distribution.
# The reason is that balls have a finite VC dimension, so that one sample can hit all the heavy ones
# at once. The theorem promises a limit and no rate, and for data that fills $d$ dimensions the rate
# is no better than $n^{-1/d}$.
#
# We drew the sample from all of $\mu$; the reproduction report works out
# [what changes if ambiguous inputs are left out](appendix_e.py). Lying near a training point helps
# only if the label carries over, and the next part begins by asking [when it does](label_sets.py).
#
# :::{dropdown} Statements of Jin et al. in this chapter
# - [Definition E.1](#jin-definition-e-1): **explained**. Range spaces. *Ours:* Drawn for discs in
#   the square.
# - [Definition E.2](#jin-definition-e-2): **explained**. The subsets that ranges cut out. *Ours:*
#   Counted for discs.
# - [Definition E.3](#jin-definition-e-3): **explained**. Shattering and VC dimension. *Ours:* Found
#   by search for discs.
# - [Lemma E.6](#jin-lemma-e-6): **proved**. Balls have the VC dimension d + 1. *Ours:* Proved, and
#   checked in the plane.
# - [Definition E.4](#jin-definition-e-4): **explained**. An ε-net meets every heavy range. *Ours:*
#   Computed on the line.
# - [Theorem E.5](#jin-theorem-e-5): **proved**. A large sample is probably an ε-net. *Ours:* Proved
#   with explicit constants; the formula's shape is checked on intervals.
# - [Lemma E.7](#jin-lemma-e-7): **proved**. A net is near every point of a small heavy ball.
#   *Ours:* Proved, and checked on the line.
# - [Lemma E.8](#jin-lemma-e-8): **proved**. The lower bound ϱ(ε) tends to 1. *Ours:* Proved and
#   illustrated; a limit has no numerical check.
# - [Theorem E.9](#jin-theorem-e-9): **proved**. A large sample probably has a total cover of at
#   least ϱ(ε). *Ours:* Proved; the step from a net to the lower bound is checked in a case of
#   equality.
# - [Theorem 2.8](#jin-theorem-2-8): **proved**. With enough data the total cover comes as near to 1
#   as we like. *Ours:* Proved as Theorem E.9, with no numerical check beyond that theorem's.
# :::
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# How many subsets can intervals cut out of $k$ distinct points on the line? Compare your answer
# with Lemma E.6 and with Sauer's lemma.
# :::
#
# :::{dropdown} Solution
# An interval cuts out nothing, or one point, or a run of neighbours that is fixed by its first and
# its last point. That makes $1 + k + \binom k2$ subsets. For $k = 2$ these are all 4. For $k = 3$
# they are 7 of the 8, since no interval holds the outer points without the middle one. So the VC
# dimension is $2 = d + 1$, and the count is exactly the sum in Sauer's lemma, which therefore
# cannot be improved.
# :::
#
# :::{admonition} Exercise 2
# :class: exercise
#
# Find $\varrho(\epsilon)$ for the uniform distribution on $[0, 1]$. How much lower is it than the
# total cover of the worst $\epsilon$-net?
# :::
#
# :::{dropdown} Solution
# A ball of radius $r/2$ is an interval of length $r$, so none is heavy while $r < \epsilon$, and
# heavy ones cover the line once $r > \epsilon$. So $\mu(U_\epsilon(r))$ jumps from 0 to 1 at
# $r = \epsilon$, and $\varrho(\epsilon) = 1 - \epsilon$.
#
# The worst net has gaps of nearly $\epsilon$. A point in such a gap is on average $\epsilon/4$ from
# its nearer end, so apart from the two outer gaps, $\rho \approx 1 - \epsilon/4$. The lemma allows
# for a point at one edge of a ball and the training point at the opposite edge, which rarely
# happens.
# :::
#
# :::{admonition} Exercise 3
# :class: exercise
#
# Let the inputs be uniform on a straight segment that runs through a cube of 100 dimensions. At
# which slope do you expect $1 - \rho$ to fall?
# :::
#
# :::{dropdown} Solution
# Distances along the segment are those of a line, times the segment's length. A constant factor
# does not change a slope on logarithmic axes, so we expect $-1$ and not $-1/100$. This is the
# paper's point about images in its purest form.
# :::

# %% tags=["solution"]
direction = rng.random(100)
test = np.outer(rng.random(500), direction)
left_over = []
for n in sizes:
    draws = [np.outer(rng.random(n), direction) for _ in range(4)]
    left_over.append(np.mean([1 - total_cover(draw, test) for draw in draws]))
print(f"slope {np.polyfit(np.log(sizes), np.log(left_over), 1)[0]:.1f}")

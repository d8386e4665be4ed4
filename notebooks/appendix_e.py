# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # Appendix E: sampling only unambiguous points
#
# The chapter on [how fast a sample covers](sample_cover.py) proved that a large sample from $\mu$
# has a total cover $\rho$ as near to 1 as we like. But Jin et al. let an input have
# [several correct labels](label_sets.py), like a scrawl that could be a 4 or a 9, and their
# [main theorems](bounds.py#jin-theorem-3-2) ask that every *training* point has just one. Such a
# training set is not drawn from all of $\mu$. The end of the paper's Appendix E works out what that
# costs, in three statements that we prove and check here. The symbols are listed in the
# [notation](../book/notation.md#notation-jin).

# %% tags=["parameters"]
seed = 0  # decides every sample

# %% tags=["imports"]
import numpy as np

from booklib.methods.sites import SITES, distances, is_net, rho, shortest_heavy
from booklib.pages.display import note_if_changed
from booklib.pages.verdicts import check

changed = note_if_changed(seed != 0)
rng = np.random.default_rng(seed)

# %% [markdown]
# ## The three statements
#
# Recall that a ball is *heavy* if its probability is at least $\epsilon$, and that an
# [$\epsilon$-net](sample_cover.py#jin-definition-e-4) has a point in every heavy ball. The set
# $U_\epsilon(r)$ is the union, within the cube $D$, of the heavy balls of radius at most $r/2$. Its
# probability, averaged over $r$, was our lower bound $\varrho(\epsilon)$ on the total cover.
#
# Let $D_\text{sin}$ be the set of inputs with a single label, and assume that it has a positive
# probability. Let $\mu_\text{sin}$ be the distribution of an input given that it lies in
# $D_\text{sin}$. Define $U^\text{sin}_\epsilon(r)$ like $U_\epsilon(r)$, except that a ball now
# counts as heavy if $\mu_\text{sin}$ gives it at least $\epsilon$. We are still tested on all
# inputs, so the new lower bound measures that set with $\mu$:
#
# $$
# \varrho_\text{sin}(\epsilon) = \frac1{\sqrt d}\int_0^{\sqrt d}
# \mu\big(U^\text{sin}_\epsilon(r)\big)\,dr.
# $$
#
# Lemmas [E.7](sample_cover.py#jin-lemma-e-7) and [E.8](sample_cover.py#jin-lemma-e-8) and
# [Theorem E.9](sample_cover.py#jin-theorem-e-9) each have a twin. The paper omits their proofs as
# very similar.
#
# (jin-lemma-e-10)=
# :::{admonition} Lemma E.10
# :class: statement
#
# If $\mathcal T$ is an $\epsilon$-net for the balls on $D_\text{sin}$, under $\mu_\text{sin}$, then
# for every $r > 0$,
#
# $$
# U^\text{sin}_\epsilon(r) \subseteq D \cap \bigcup_{x_i \in \mathcal T} B(x_i, r).
# $$
# :::
#
# :::{dropdown} Proof
# A point of $U^\text{sin}_\epsilon(r)$ lies in a ball of radius at most $r/2$ that is heavy under
# $\mu_\text{sin}$. The net has a point in that ball, and the two are less than $r$ apart.
# :::
#
# So ambiguous inputs are covered too, if they share a small ball with enough unambiguous ones.
# Those that lie far from $D_\text{sin}$ never do, and so the lower bound may stop short of 1.
#
# (jin-lemma-e-11)=
# :::{admonition} Lemma E.11
# :class: statement
#
# Let $U^\text{sin}_0(r)$ be the union, within $D$, of all balls of radius at most $r/2$ to which
# $\mu_\text{sin}$ gives a positive probability. As $\epsilon \to 0$, the lower bound
# $\varrho_\text{sin}(\epsilon)$ tends to
#
# $$
# c_\text{sin} = \frac1{\sqrt d}\int_0^{\sqrt d}\mu\big(U^\text{sin}_0(r)\big)\,dr,
# $$
#
# and $c_\text{sin} \ge \mu(D_\text{sin})$.
# :::
#
# :::{dropdown} Proof
# As $\epsilon$ falls, the sets $U^\text{sin}_\epsilon(r)$ grow, and their union is
# $U^\text{sin}_0(r)$. So their probabilities rise to the probability of that set, and by the
# monotone convergence theorem the integrals converge as well.
#
# For the inequality, cover the cube with finitely many balls of radius $r/2$. Those that have
# probability 0 under $\mu_\text{sin}$ hold a part of $D_\text{sin}$ that has probability 0 under
# $\mu$. The others lie in $U^\text{sin}_0(r)$. Hence $\mu(U^\text{sin}_0(r)) \ge \mu(D_\text{sin})$
# for every $r > 0$, and the same holds for the mean over $r$.
# :::
#
# (jin-theorem-e-12)=
# :::{admonition} Theorem E.12
# :class: statement
#
# Let $\mathcal T$ consist of $n$ points drawn independently from $\mu_\text{sin}$. For any
# $0 < \eta, \epsilon \le 1/2$ there is a number
#
# $$
# \begin{aligned}
# m = O\Big(&\frac{d+1}{\epsilon}\ln\frac{d+1}{\epsilon} \\
# &+ \frac1\epsilon\ln\frac1\eta\Big)
# \end{aligned}
# $$
#
# such that, whenever $n \ge m$, we have $\rho \ge \varrho_\text{sin}(\epsilon)$ with probability at
# least $1 - \eta$.
# :::
#
# :::{dropdown} Proof
# A subset of $D_\text{sin}$ that balls shatter is also a shattered subset of $D$, so the VC
# dimension is at most $d + 1$, by [Lemma E.6](sample_cover.py#jin-lemma-e-6). By
# [Theorem E.5](sample_cover.py#jin-theorem-e-5), the sample is an $\epsilon$-net under
# $\mu_\text{sin}$ with probability at least $1 - \eta$. Lemma E.10 then gives
# $h(r) \ge \mu(U^\text{sin}_\epsilon(r))$, and we take the mean over $r$.
# :::
#
# ## What it costs on the line
#
# The paper expects $c_\text{sin}$ to be very close to 1. Let us see, on its
# [1-D problem](label_sets.py#one-d-problem): inputs are uniform on the line, and those between 0.45
# and 0.55 are ambiguous. We reuse
# [the 201 sites and their functions](sample_cover.py#line-of-sites). `shortest_heavy` gives each
# site the length of the shortest heavy interval that holds it, and the lower bound is 1 less the
# mean of these lengths.
#
# We take an $\epsilon$ so small that every unambiguous site is heavy, which puts the lower bound at
# its limit. Then we draw larger and larger samples of unambiguous points.

# %%
eps = 0.001
mu = np.full(len(SITES), 1 / len(SITES))
single = np.abs(SITES - 0.5) > 0.049
mu_sin = single / single.sum()
lengths = shortest_heavy(mu_sin, eps)
c_sin = 1 - mu @ lengths
print(f"μ(D_sin) = {mu @ single:.2f}, c_sin = {c_sin:.4f}")

for n in (10, 100, 1000, 10_000):
    sample = rng.choice(SITES, n, p=mu_sin)
    print(f"{n:>6,} points: ρ = {rho(mu, sample):.4f}")
assert is_net(sample, mu_sin, eps) and np.isclose(rho(mu, sample), c_sin)
assert changed or round(1 - c_sin, 4) == 0.0025

# %% [markdown]
# The total cover levels off at $c_\text{sin}$, which is indeed far above $\mu(D_\text{sin})$. About
# a tenth of the inputs are ambiguous, but they lie only 0.025 from the rest on average, so the loss
# is $0.1 \times 0.025$.
#
# The last sample holds every unambiguous site, so it meets Lemma E.10 and Theorem E.12 with
# equality. That makes it a sharp test of both.

# %%
distance, cover = distances(sample), rho(mu, sample)
check(
    "Lemma E.10",
    (distance <= lengths + 1e-12).all(),
    altered={
        "with the radius cut by 1%": (distance <= 0.99 * lengths + 1e-12).all()
    },
)
varrho = 1 - mu @ shortest_heavy(mu, eps)
check(
    "Theorem E.12",
    cover >= c_sin - 1e-12,
    altered={"with the lower bound of Theorem E.9": cover >= varrho - 1e-12},
)

# %% [markdown]
# For Lemma E.11, equality needs the ambiguous inputs to be as far from the rest as possible. So we
# put 95% of the probability at 0 and the rest at 1, and call the end at 1 ambiguous.

# %%
two_ends = 0.95 * (SITES == 0) + 0.05 * (SITES == 1)
only_zero = 1.0 * (SITES == 0)
limit = 1 - two_ends @ shortest_heavy(only_zero, eps)
print(f"μ(D_sin) = {two_ends[0]:.2f}, c_sin = {limit:.2f}")
check(
    "Lemma E.11",
    limit >= two_ends[0] - 1e-12,
    altered={"with μ(D_sin) raised by 1%": limit >= 1.01 * two_ends[0]},
)

# %% [markdown]
# So leaving out the ambiguous inputs costs the total cover at most their probability, in the long
# run, and much less if they lie close to unambiguous ones.
#
# :::{dropdown} Statements of Jin et al. in this chapter
# - [Lemma E.10](#jin-lemma-e-10): **proved**. Lemma E.7 for training points with a single label.
#   *Ours:* Proved, and checked in a case of equality.
# - [Lemma E.11](#jin-lemma-e-11): **proved**. The lower bound then tends to at least the
#   probability of a single label. *Ours:* Proved, and checked in a case of equality.
# - [Theorem E.12](#jin-theorem-e-12): **proved**. Theorem E.9 for training points with a single
#   label. *Ours:* Proved; the step from a net to the lower bound is checked in a case of equality.
# :::

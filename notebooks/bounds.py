# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # The bounds on accuracy
#
# Can we *prove* that a network is right on points that it has never seen? We now have three
# distances. A training point's one label stays correct within the
# [separation gap](label_sets.py#jin-proposition-2-3) $\delta_0$. The network keeps its answer
# within its [smoothness](smoothness.py#jin-definition-2-16) $\delta_f$. And a new point lies at
# some distance $R$ from the nearest training point. If the network is right at that training point,
# and $R$ is less than both of the others, then it is right at the new point too. All of the paper's
# Section 3 grows from that one sentence.
#
# After this chapter you can state and prove the paper's three theorems, show what goes wrong
# without their hypotheses, and compute a guaranteed accuracy for a small network. The symbols are
# listed in the [notation](../book/notation.md#notation-jin).

# %% tags=["parameters"]
scale = "stored"  # or "paper", to train the networks of Table 2 on this machine
seed = 0  # decides the first weights of this chapter's network, and the shuffles

# %% tags=["imports"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from booklib.data.toy import interval_problem
from booklib.experiments import published
from booklib.experiments.registry import results
from booklib.experiments.training_curves import (
    on_training_points,
    toy_network,
    toy_run,
)
from booklib.methods.accuracy import accuracy, c_accuracy, c_accurate
from booklib.methods.resampling import by_chance
from booklib.methods.total_cover import total_cover
from booklib.methods.uncertainty import mean_of
from booklib.pages.display import (
    note_if_changed,
    panels,
    run_of,
    show,
    show_code,
    table,
    use_style,
)
from booklib.pages.figures import shade_buffer
from booklib.pages.verdicts import check, verdict
from paperlib import inverse_modulus, separation_gap
from paperlib.reporting.rounding import round_down
from paperlib.reporting.style import BLUE, COLOURS, GREEN, GREY, RED
from paperlib.smoothness import theorems
from paperlib.training.loop import predict, train

use_style()
changed = note_if_changed((scale, seed) != ("stored", 0))

# %% [markdown]
# ## Confidence spreads to the neighbours
#
# Our test bed is the paper's [1-D problem](label_sets.py#one-d-problem): only label 1 is correct up
# to 0.45, only label 2 from 0.55, and both in the buffer between. So we know that $\delta_0 = 0.1$,
# which we never do for real data. (The code counts the labels from 0.) We train a network with two
# hidden layers of 30 units on 20 evenly spaced points, and let a fine grid stand for the uniform
# distribution $\mu$.

# %%
problem, delta_0 = interval_problem(20), 0.1
x, y, grid = problem.x_train, problem.y_train, problem.x_test
model = toy_network(1, seed)
train(model, x, y, steps=300, device="cpu")


def f(points):
    return predict(model, points).softmax(1).numpy()


confidence = f(x)[np.arange(len(y)), y]  # in each training point's own label
delta_f = inverse_modulus(model, confidence.min() - 0.5).lower
print(f"least confidence at a training point: {confidence.min():.2f}")
print(f"it cannot fall to 0.5 within: {round_down(delta_f, 3):.3f}")

# %% tags=["hide-input"]
_, (top, bottom) = plt.subplots(
    2, figsize=(4.7, 3.7), sharex=True, height_ratios=[3, 1.2]
)
shade_buffer(top)
top.plot(grid, f(grid)[:, 0], color=BLUE)
top.plot(x[y == 0], f(x)[y == 0, 0], "ko", label="training points of label 1")
top.axhline(0.5, color=GREY, lw=1)
top.set(ylabel="probability of label 1", xlim=(0.28, 0.62))
top.legend(loc="lower left")
for place, (radius, colour) in enumerate([(delta_f, BLUE), (delta_0, GREEN)]):
    bottom.barh(place, 2 * radius, 0.4, 0.45 - radius, color=colour)
    bottom.plot(0.45, place, "ko")
bottom.set(yticks=[0, 1], yticklabels=[r"$\delta_f$", r"$\delta_0$"])
bottom.set(xlabel="x", ylim=(-0.6, 1.6))
show("A falling curve, and two bars of different lengths around a training point")

# %% [markdown]
# > Two promises around the training point at 0.45. On the green bar, label 1 is correct. On the
# > blue bar, the curve stays above one half. The grey band is the buffer.
#
# On the shorter of the two bars both promises hold, so the network is right there. Every confident
# training point has such a ball around it, and it remains to ask how much probability the balls
# hold together. That is the curve [$h(r)$](cover.py#jin-equation-2), and
# [Proposition 2.7](cover.py#jin-proposition-2-7) bounds it by the
# [total cover](cover.py#jin-definition-2-5) $\rho$. The result is stated for the
# [$c$-accuracy](smoothness.py#jin-definition-2-13) $p_c$, and uses its
# [version on the training set](smoothness.py#jin-definition-2-14), $p_c^{\mathcal T}$.
#
# (jin-proposition-3-1)=
# :::{admonition} Proposition 3.1 (corrected)
# :class: statement
#
# Let $f$ be a normalized continuous positive mapping, and let $\mathcal T$ be a single-label
# training set: each of its points has exactly one correct label. Let $\delta_0$ be finite, which
# the paper leaves unsaid. For any $1/2 \le c_2 < c_1 \le 1$,
#
# $$
# p_{c_2}(f) \ge 1 - \frac{\sqrt d}{\delta}\,\big(1 - p_{c_1}^{\mathcal T}\,\rho\big),
# $$
#
# where $\delta = \min\big(\delta_0, \delta_f(c_1 - c_2)\big)$.
# :::
#
# In words, high confidence on the training set buys a lower confidence on most of the
# distribution. The difference $c_1 - c_2$ is what we allow the network to lose on the way.
#
# :::{dropdown} Proof
# Take a training point $x_i$ at which $f$ is $c_1$-accurate, let $k$ be its one label, and let $x$
# be any point of the cube that is closer to it than $\delta$.
#
# *The label carries over.* Since $x$ is closer than $\delta_0$, it shares a label with $x_i$. That
# can only be $k$, so $k$ is correct at $x$.
#
# *The confidence carries over.* Since $x$ is closer than $\delta_f(c_1 - c_2)$, we have
#
# $$
# f_k(x) > f_k(x_i) - (c_1 - c_2) > c_2.
# $$
#
# So $f$ is $c_2$-accurate on the ball of radius $\delta$ around every such $x_i$.
#
# *The balls hold most of the probability.* By Definition 2.14, their centres have the total cover
# $p_{c_1}^{\mathcal T}\rho$. Proposition 2.7, applied to these centres with $r = \delta$, gives the
# bound. It asks for $\delta \le \sqrt d$, and that is so: a finite $\delta_0$ is the distance
# between two points of the cube.
# :::
#
# (finite-gap)=
# The added hypothesis only rules out a problem with nothing to learn, but the statement is false
# without it. Let label 1 be the only correct label everywhere, so that $\delta_0$ is infinite. Let
# $f$ give that label the probability 0.1 everywhere, so that $\delta_f$ is infinite too. Then
# $\sqrt d/\delta = 0$, and the formula promises an accuracy of 1 for a network that is always
# wrong. The balls would cover the cube, but no training point is confident enough to have one. The
# paper treats $\delta_0$ as finite throughout.
#
# We try the proposition with four choices of $c_1$ and $c_2$.


# %%
def lower_bound(cover, delta, d=1):
    return 1 - np.sqrt(d) * (1 - cover) / delta


rho, rows = total_cover(x, grid), []
for c1, c2 in [(0.6, 0.5), (0.7, 0.5), (0.9, 0.5), (0.9, 0.7)]:
    share = total_cover(x[c_accurate(f(x), y, c1)], grid) / rho  # Definition 2.14
    delta = min(delta_0, inverse_modulus(model, c1 - c2).lower)
    bound = lower_bound(share * rho, delta)
    truth = c_accuracy(f(grid), problem.tags, c2)
    assert bound <= truth
    rows.append([c1, c2, round_down(delta, 3), round_down(bound, 2), truth])

tried = pd.DataFrame(rows, columns=["c₁", "c₂", "δ", "Bound", "True c₂-accuracy"])
assert changed or (tried.Bound.idxmax() == 2 and tried.Bound[2] > 2 / 3)
table(tried, formats=[".1f", ".1f", ".3f", "z.2f", ".2f"])

# %% [markdown]
# > Proposition 3.1 for our network. Lower bounds are always rounded down.
#
# A wider step from $c_1$ to $c_2$ buys larger balls, but a higher $c_1$ leaves fewer training
# points to grow them from. The third row strikes the best balance of the four, and guarantees an
# accuracy of more than two thirds.
#
# ## From the training loss
#
# There is a natural choice of $c_1$, though not always the best: the highest that keeps *all* the
# training points. It can be read off the loss. The [cross-entropy](dense_networks.py#dense-network)
# at a point with label $k$ is $-\ln f_k(x)$. If $L^{\max}$ is the largest cross-entropy at any
# training point, then $e^{-L^{\max}}$ is the least confidence that we printed above.
#
# (jin-theorem-3-2)=
# :::{admonition} Theorem 3.2 (lower bound of the c-accuracy)
# :class: statement
#
# Let $f$ be a normalized continuous positive mapping, $\mathcal T$ a single-label training set, and
# $1/2 \le c < 1$. If $L^{\max} < -\ln c$, then
#
# $$
# p_c(f) \ge 1 - \frac{\sqrt d}{\delta}\,(1 - \rho),
# $$
#
# where $\delta = \min\big(\delta_0, \delta_f(e^{-L^{\max}} - c)\big)$.
# :::
#
# The condition on the loss says that $f$ is $c$-accurate at every training point. Since
# $\sqrt d\,(1 - \rho)$ is the mean distance $\mathbb E[R]$ from a new point to the training set,
# the conclusion has a form that is easier to remember:
#
# $$
# \text{error} \le \frac{\mathbb E[R]}{\delta}.
# $$
#
# The data supplies the numerator, and the network and the truth the denominator. The number of
# weights plays no part, and the training set need not even be random.
#
# :::{dropdown} Proof
# Let $x$ be closer than $\delta$ to a training point $x_i$ with label $k$. As before, $k$ is
# correct at $x$. We have $f_k(x_i) \ge e^{-L^{\max}}$, and on the way to $x$ less than
# $e^{-L^{\max}} - c$ of that is lost. So $f_k(x) > c$. This holds around every training point, and
# therefore
#
# $$
# p_c(f) \ge h(\delta) \ge 1 - \frac{\sqrt d}{\delta}(1 - \rho).
# $$
#
# The last step is Proposition 2.7, which is [Markov's inequality](tools.py#tool-markov) for $R$.
# (If $\delta > \sqrt d$, a single ball covers the cube. This time every training point has one, so
# we need not ask for a finite $\delta_0$.)
# :::
#
# From here on $c = 1/2$ unless we say otherwise, and $\delta_f$ without an argument means
# $\delta_f(e^{-L^{\max}} - \frac12)$. Its argument is the network's **reserve** of confidence, and
# its value is the `delta_f` that we computed at the start. Let us follow the two steps of the
# proof.

# %%
distance = np.abs(grid - x.T).min(axis=1)  # R, at each point of the grid
delta = min(delta_0, delta_f)
chain = {
    "true accuracy": c_accuracy(f(grid), problem.tags, 0.5),
    "h(delta)": np.mean(distance < delta),
    "Theorem 3.2": lower_bound(rho, delta),
}
for name, value in chain.items():
    print(f"{name:14} {round_down(value, 2):z.2f}")
assert chain["true accuracy"] >= chain["h(delta)"] >= chain["Theorem 3.2"]
assert changed or 0.5 < chain["Theorem 3.2"] < tried.Bound.max()

# %% [markdown]
# Each step gives something away. The first forgets the points outside the balls, where the network
# may well be right. The second knows only the mean of $R$, and must allow for the worst way in
# which that mean could come about. What remains is a real guarantee, and no label of a new point
# went into it.
#
# The library's version also checks the hypotheses, so it needs `tags`, the true label sets of the
# training points. Given a loss that is too large, it names the reason and gives no bound.

# %%
known = {
    "total_cover": rho,
    "dimension": 1,
    "delta_f": delta_f,
    "delta_0": delta_0,
    "tags": np.eye(2, dtype=bool)[y],
}
max_loss = -np.log(confidence.min())
bound = theorems.theorem_3_2(max_loss=max_loss, **known)
assert bound.status == "holds" and np.isclose(bound.value, chain["Theorem 3.2"])

print(f"accuracy at least {round_down(bound.value, 2):.2f}")
print(theorems.theorem_3_2(max_loss=0.7, **known).reason)

# %% [markdown]
# (single-labels-needed)=
# ### Nothing in it can be spared
#
# Our network stays well above the bound, so it would not reveal a theorem that promised a little
# too much. For a real test we build three awkward cases on the same problem. In each, the
# probability of label 2 runs in straight lines between 0.1 and 0.9, so that $\delta_f(\epsilon)$ is
# just $\epsilon$ divided by the slope. Each training point gets 0.9 for its label. And we choose
# $\mu$ to do harm.
#
# - In case **A**, the network stays the same for longer than the truth does. A quarter of the new
#   points lie exactly $\delta_0$ from the training point.
# - In case **B**, the truth stays the same for longer than the network does. A quarter of the new
#   points lie just beyond $\delta_f$.
# - In case **C**, the training point lies in the buffer, so it has two correct labels. It was
#   recorded with label 1, while all new points lie just beyond the buffer's edge.
#
# For each case we print $\delta_f$, the formula of Theorem 3.2, and the true accuracy.

# %%
late = ([0.6, 1.0], [0.1, 0.9])  # the corners of the curve, and its values there
vee = ([0.35, 0.45, 0.55], [0.9, 0.1, 0.9])
cases = {  # the curve, the training points and the new points
    "A": (late, [0.45], [0.45, 0.45, 0.45, 0.55]),
    "B": (vee, [0.45, 0.55], [0.45, 0.45, 0.45, 0.399]),
    "C": (late, [0.549], np.linspace(0.55, 0.551, 11)),
}


def measure(curve, seen, new):
    new = np.array(new)
    second = np.interp(new, *curve)
    return {
        "truth": accuracy(np.c_[1 - second, second], np.c_[new < 0.55, new > 0.45]),
        "rho": total_cover(np.c_[seen], np.c_[new]),
        "slope": np.abs(np.diff(curve[1]) / np.diff(curve[0])).max(),
    }


awkward = pd.DataFrame([measure(*case) for case in cases.values()], index=[*cases])
awkward["delta_f"] = (0.9 - 0.5) / awkward.slope
awkward["formula"] = lower_bound(awkward.rho, np.minimum(delta_0, awkward.delta_f))
print(awkward[["delta_f", "formula", "truth"]].round(3))
assert np.allclose(awkward.formula[["A", "B"]], 0.75, atol=0.01)
assert awkward.formula["C"] > 0.98 and awkward.truth.tolist() == [0.75, 0.75, 0]

# %% tags=["hide-input"]
for axes, (name, (curve, seen, new)) in zip(
    panels(3, (3.35, 2.3)), cases.items(), strict=True
):
    new = np.array(new)
    wrong = (np.interp(new, *curve) > 0.5) != (new > 0.5)
    shade_buffer(axes)
    axes.plot(grid, np.interp(grid, *curve), color=BLUE)
    axes.axhline(0.5, color=GREY, lw=1)
    axes.plot(seen, np.interp(seen, *curve), "ko", label="training")
    missed = new[wrong], np.interp(new[wrong], *curve)
    axes.plot(*missed, "x", color=RED, ms=6, mew=1.5, label="wrong")
    axes.set(title=f"Case {name}", xlabel="x", ylabel="probability of label 2")
    axes.set(xlim=(0.3, 0.9), ylim=(0, 1))
    axes.legend(loc="lower right", handletextpad=0, borderaxespad=0)
    if name == "C":
        axes.set(title="Case C, magnified", xlim=(0.5487, 0.5513))
        axes.set_xticks([0.549, 0.55, 0.551])
        axes.legend(loc="upper right", handletextpad=0, borderaxespad=0)
show("A curve of straight pieces, with training points and wrongly answered points")

# %% [markdown]
# > The three cases. Crosses mark new points at which the answer is wrong, and the grey band is the
# > buffer. In A and B the other new points coincide with the training point at 0.45. Case C shows
# > only a tiny stretch around the buffer's right edge.
#
# In cases A and B the bound meets the true accuracy, or nearly so. So the theorem cannot promise
# more in general. In case C the formula promises almost everything, and the network is wrong at
# every new point. The training point and its neighbours do share a label, as Proposition 2.3 says,
# but it is not the label that the network has learned. That is why the theorems ask for a
# single-label training set.
#
# Now the checks. `never_too_high` asks whether a formula stays at or below the true accuracy, in
# cases A and B unless we name another. For Proposition 3.1 we take $c_2 = 1/2$ and try two values
# of $c_1$: one just below 0.9, which keeps all the training points, and one above it, which keeps
# none.


# %%
def never_too_high(cover, delta, names="AB"):
    return (lower_bound(cover, delta) <= awkward.truth + 1e-9)[list(names)].all()


def radius(c1):
    return np.minimum(delta_0, (c1 - 0.5) / awkward.slope)


cover = awkward.rho
check(
    "Proposition 3.1",
    never_too_high(cover, radius(0.899))
    and never_too_high(0 * cover, radius(0.95)),
    altered={
        "if unconfident points count too": never_too_high(cover, radius(0.95))
    },
)
check(
    "Theorem 3.2",
    never_too_high(cover, radius(0.9)),
    altered={
        "with δ a tenth larger": never_too_high(cover, 1.1 * radius(0.9)),
        "without δ₀": never_too_high(cover, awkward.delta_f),
        "without δ_f": never_too_high(cover, delta_0),
        "for a training point with two labels": never_too_high(
            cover, radius(0.9), "C"
        ),
    },
)

# %% [markdown]
# ## How smooth can a network be?
#
# A larger $\delta_f$ gives a better bound, so we would like to know its limit. A network that fits
# the data has to change its answer somewhere between the closest two training points with different
# labels, and it has only so much room to do it in.
#
# (jin-theorem-3-3)=
# :::{admonition} Theorem 3.3 (empirical separation gap)
# :class: statement
#
# Let $f$ be a normalized continuous positive mapping, $\mathcal T$ a single-label training set, and
# $1/2 \le c < 1$. If $L^{\max} < -\ln c$, then
#
# $$
# \delta_f(e^{-L^{\max}} - c) \le \delta_{\mathcal T}/2.
# $$
#
# Here $\delta_{\mathcal T} \ge \delta_0$ is the
# [empirical separation gap](label_sets.py#gap-from-above), the least distance between two training
# points with different labels.
# :::
#
# The reason is that the balls of Theorem 3.2 cannot overlap if their centres have different labels.
#
# :::{dropdown} Proof
# Take the closest two training points with different labels, and look at their midpoint, which is
# $\delta_{\mathcal T}/2$ from each. If the smoothness were larger than that, the midpoint would lie
# within that distance of both. As in the proof of Theorem 3.2, each of the two labels would have a
# probability above $c$ there. Since $c \ge 1/2$, these would sum to more than 1, which is
# impossible.
# :::
#
# Case B attains this upper bound. Between its two training points, the curve runs straight from 0.1
# to 0.9, and it uses up its reserve of confidence exactly at the midpoint.

# %% tags=["hide-input"]
_, axes = plt.subplots(figsize=(4.7, 2.8))
axes.plot([0.45, 0.55], [0.1, 0.9], "o-", color=BLUE, mfc="k", mec="k")
axes.plot([0.45, 0.5, 0.5], [0.1, 0.1, 0.5], "k:")
axes.axhline(0.5, color=GREY, lw=1)
axes.text(0.475, 0.12, r"$\delta_{\mathcal{T}} / 2$", ha="center")
axes.text(0.502, 0.27, r"$\epsilon = 0.9 - 0.5$")
axes.set(xlabel="x", ylabel="probability of label 2", ylim=(0, 1))
show("A straight ramp between two training points, which crosses one half midway")

# %% [markdown]
# > A straight ramp is the gentlest way from one training point to the other.
#
# We set the smoothness of our network and of this ramp against half the gap. The proof needed
# $c \ge 1/2$, so we also try the ramp with a smaller $c$, and it breaks the limit.

# %%
gap = separation_gap(x, y).distance  # from 0.45 to 0.55, as in case B
ramp = {c: (0.9 - c) / awkward.slope["B"] for c in (0.5, 0.2)}
print(f"half the gap: {gap / 2:.4f}\nour network: {round_down(delta_f, 4):.4f}")
for c, value in ramp.items():
    print(f"the ramp, with c = {c}: {value:.4f}")

check(
    "Theorem 3.3",
    max(delta_f, ramp[0.5]) <= gap / 2 + 1e-9,
    altered={
        "with the bound a tenth lower": ramp[0.5] <= 0.9 * gap / 2 + 1e-9,
        "for c = 0.2": ramp[0.2] <= gap / 2 + 1e-9,
    },
)

# %% [markdown]
# Single labels matter here as well. If training points could lie in the buffer, two with different
# labels could be as close as we like, and $\delta_{\mathcal T} \ge \delta_0$ would fail.
#
# ## The main theorem
#
# Theorem 3.2 is about one given network. To say that *learning* works, we need to know that as the
# training set grows, the network's smoothness does not collapse. The paper does not prove that. It
# assumes that a well-trained network gets within a constant factor of the most that Theorem 3.3
# allows, and supports the assumption by experiments.
#
# (jin-theorem-3-4)=
# :::{admonition} Theorem 3.4 (lower bound of the accuracy)
# :class: statement
#
# Assume that there is a constant $\kappa > 0$ with this property. For every single-label training
# set $\mathcal T$, a corresponding suitable trained network $f$ has $L^{\max} < \ln 2$ and meets
# **Equation 4**:
#
# $$
# \begin{aligned}
# \kappa\,\delta_0 &\le \kappa\,\delta_{\mathcal T} \\
# &\le \delta_f(e^{-L^{\max}} - \tfrac12) \le \delta_{\mathcal T}/2.
# \end{aligned}
# $$
#
# Then the following hold for that network's expected accuracy $p(f)$, and its error
# $\mathcal E(f) = 1 - p(f)$.
#
# **(i)** Under the conditions of Theorem 3.2, and with its $\delta$,
#
# $$
# p(f) \ge 1 - \frac{\sqrt d}{\delta}\,(1 - \rho).
# $$
#
# **(ii)** With the cover difference $CD$ and the cover complexity $CC$ of
# [Definition 2.5](cover.py#jin-definition-2-5), which defines $CC$ only for $CD \ne 0$,
#
# $$
# \begin{aligned}
# \mathcal E(f) &\le \frac{\sqrt d\,(1 - \rho)}{\min(\delta_0, \kappa\delta_{\mathcal T})}
# = \alpha \cdot CC, \\
# \alpha &= \frac{\sqrt d \cdot CD}{\min(\delta_0, \kappa\delta_{\mathcal T})}.
# \end{aligned}
# $$
#
# **(iii)** As $\rho$ tends to 1, so does $p(f)$.
# :::
#
# Of the three inequalities in Equation 4, the first and the last are Theorem 3.3. Only the middle
# one is new. It does not say that *every* trained network is smooth, only that for every training
# set a suitable one can be had. In return, the bound in (ii) no longer mentions the network at all.
#
# Part (iii) does not say that more data always brings $\rho$ to 1.
# [Theorem 2.8](sample_cover.py#jin-theorem-2-8) drew from all of $\mu$, but a single-label training
# set stays out of the buffer, so if the buffer has positive probability, the total cover levels off
# below 1, and so does the guarantee. The reproduction report works out
# [where it levels off](appendix_e.py#jin-lemma-e-11).
#
# :::{dropdown} Proof
# A $c$-accurate answer is a right answer, so $p(f) \ge p_c(f)$, and (i) is Theorem 3.2.
#
# For (ii), take $c = 1/2$ in (i). By Equation 4, $\delta$ is at least
# $\min(\delta_0, \kappa\delta_{\mathcal T})$, and a smaller denominator only weakens the bound. The
# second form follows from $1 - \rho = CD \cdot CC$.
#
# For (iii), Equation 4 gives $\kappa \le 1/2$ and $\kappa\delta_{\mathcal T} \ge \kappa\delta_0$.
# So the denominator is at least $\kappa\delta_0$, a positive number that does not depend on the
# training set, while the numerator tends to 0.
# :::
#
# Case B meets Equation 4 with the largest possible constant, $\kappa = 1/2$, and tests part (ii)
# near equality. The library refuses a $\kappa$ for which the network does not meet Equation 4, as
# we see by asking for $\kappa = 1/2$ with our trained network.

# %%
error = 1 - awkward.truth["B"]
allowed = {
    k: 1 - lower_bound(cover["B"], min(delta_0, k * gap)) for k in (0.5, 0.6)
}
print(f"case B: error {error:.3f}, at most {allowed[0.5]:.3f} by part (ii)")
refused = theorems.theorem_3_4(
    max_loss=max_loss, empirical_gap=gap, kappa=0.5, **known
)
print("our network:", refused.reason)

check(
    "Theorem 3.4",
    error <= allowed[0.5],
    altered={"with a κ that breaks Equation 4": error <= allowed[0.6]},
)

# %% [markdown]
# (jin-remark-3-5)=
# :::{admonition} Remark 3.5
# :class: statement
#
# The factor $\alpha$ is introduced to bring out $CC$. That may seem artificial, but experiments
# show the error to scale with $CC$. The theorem holds for any model that meets its assumptions, not
# only for networks. And the condition on the largest loss can be hard to meet, since one
# misclassified training point breaks it; the authors expect that it can be relaxed.
# :::
#
# (cd-cancels)=
# ### The cover difference cancels
#
# "The error is at most $\alpha \cdot CC$" sounds like a proof of the [law](law.py) that we met
# earlier. But $CD$ stands in the numerator of $\alpha$ and in the denominator of $CC$. It cancels,
# and any other number but zero could take its place. The theorem would support the law only if
# $\alpha$ were about the same for all data sets, which the authors hope for and do not prove. So
# the case for $CC$ rests on the experiments, as the remark says. Whether a $\kappa$ exists is a
# matter for experiment too, and has [a chapter of its own](data_size.py).
#
# (jin-table-2)=
# ## Table 2: the bound improves with more data
#
# The paper evaluates Theorem 3.2 on the 1-D problem, for training sets of four sizes $n$. To
# compare our numbers with its table we must settle two things: which distribution $\mu$ it used,
# and at which moment of training it measured.
#
# The total cover answers the first, since it does not depend on the network. We compute it for a
# $\mu$ that is uniform on the whole line, and for one that leaves out the buffer.

# %%
printed = published.table2().set_index("n")
outside, everywhere = {}, {}  # the distance R at each point of the grid, for each n
for n in printed.index:
    sized = interval_problem(n)
    everywhere[n] = np.abs(sized.x_test - sized.x_train.T).min(axis=1)
    outside[n] = everywhere[n][sized.single]

covers = pd.DataFrame({"Printed": printed.total_cover})
covers["Without the buffer"] = 1 - pd.DataFrame(outside).mean()
covers["With the buffer"] = 1 - pd.DataFrame(everywhere).mean()
matches = covers.round(3).eq(printed.total_cover, axis=0).all()
assert matches["Without the buffer"] and not matches["With the buffer"]
table(covers.reset_index())

# %% [markdown]
# > The total cover ρ: the paper's printed value, and ours for both distributions.
#
# The printed values are those without the buffer, although the paper's text puts the test points on
# the whole line. We leave the buffer out too.
#
# As for the moment of training, the table's caption speaks of 1,000 steps. But the table also
# prints the largest loss, and that says more than the step, since one network learns faster than
# another. So we measure a network all through its training. `toy_run` trains it as we did at the
# start, and keeps a copy, or **checkpoint**, every ten steps. There `on_training_points` finds the
# largest loss and certifies $\delta_f$. (The measurements on test points
# [come later](training.py#test-loss-code).)

# %% tags=["remove-input"]
show_code(toy_network, toy_run, on_training_points)

# %% [markdown]
# After 300 steps it finds the loss and the smoothness of this chapter's network again.

# %%
history, _ = toy_run(problem, steps=300, seed=seed)
last = history.iloc[-1]
assert np.allclose([last.max_loss, last.lower], [max_loss, delta_f])
print(
    f"largest loss {last.max_loss:.2f}, smoothness {round_down(last.lower, 3):.3f}"
)

# %% [markdown]
# We have stored ten such runs for each $n$, of 1,000 steps each. From each run we take the
# checkpoint whose loss is nearest to the printed one, if that is within 0.01, and we average its
# radius $\delta$ over the runs.

# %%
runs = results("toy_smoothness", scale).query("dimension == 1")
runs = runs.assign(miss=(runs.max_loss - runs.n.map(printed.max_loss)).abs())
nearest = runs.loc[runs.groupby(["n", "seed"]).miss.idxmin()]
matched = nearest[nearest.miss < 0.01]  # a slow run may never get to that loss

radii = matched.pivot(index="seed", columns="n", values="lower").clip(upper=delta_0)
ours = pd.DataFrame(
    {"delta": radii.mean(), "step": matched.groupby("n").step.mean()}
)
ours["h"] = [np.mean(outside[n] < ours.delta[n]) for n in ours.index]
ours["bound"] = lower_bound(covers["Without the buffer"], ours.delta)
print(f"{len(matched)} of {len(nearest)} runs pass through the printed loss")

# %% tags=["hide-input"]
_, axes = plt.subplots()
for place, (n, own) in enumerate(runs.query("lower > 0").groupby("n")):
    for _, run in own.groupby("seed"):
        axes.plot(run.max_loss, run.lower, color=COLOURS[place], lw=0.6, alpha=0.4)
    style = {"color": COLOURS[place], "mec": "k", "ms": 8, "zorder": 3}
    at = printed.loc[n]
    axes.plot(at.max_loss, at.delta, "os^D"[place], label=f"n = {n}", **style)
axes.set(xlim=(0.7, 0), xlabel="largest training loss", ylabel=r"$\delta_f$")
axes.legend(title="printed", loc="lower center", ncols=2)
show(
    "Curves of smoothness against loss, with the four printed values near them",
    run_of("toy_smoothness", scale),
)

# %% [markdown]
# > Each thin line is one of our runs, which moves from left to right as its loss falls. The four
# > marks are the rows of the paper's Table 2.
#
# The marks lie on or near our curves. Each curve rises to a peak and then falls, so we ask where
# the peak is, and how many steps our runs take, on average, to get to each printed loss.

# %%
peak_loss = runs.loc[runs.groupby(["n", "seed"]).lower.idxmax()].max_loss.median()
print(f"median loss at the peak: {peak_loss:.2f}")
print(f"steps to the printed loss: {ours.step.min():.0f} to {ours.step.max():.0f}")
assert changed or (printed.max_loss < peak_loss).sum() == 3
assert changed or ours.step.max() < 800

# %% [markdown]
# The last three rows of the paper's table have a lower loss than the peak, and so lie past it. That
# accounts for part of the slow fall of the printed $\delta$ from the first row to the last. Our
# runs get to these losses well before step 1,000. Here are their radii at that moment, beside the
# paper's.

# %%
source = run_of("toy_smoothness", scale)
deltas = {n: mean_of(radii[n].dropna()) for n in radii}
columns = {
    "Printed loss": printed.max_loss,
    "Printed δ": printed.delta,
    "Our δ": {n: f"{delta:.4f}" for n, delta in deltas.items()},
}
table(pd.DataFrame(columns).reset_index(names="n"), source)

# %% [markdown]
# > The radius δ at the printed loss. Ours are means over the runs, and the brackets hold their 95%
# > confidence intervals.
#
# These radii give the rest of the paper's table. It prints the true accuracy as 1.0 throughout, so
# we also look at the least accuracy of our runs.

# %%
columns = {
    "Printed h(δ)": printed.h,
    "Our h(δ)": round_down(ours.h, 2),
    "Printed bound": printed.bound,
    "Our bound": round_down(ours.bound, 2),
}
shrinks = (1 - covers["Without the buffer"]).pct_change().dropna()
assert np.allclose(shrinks, -0.5, atol=0.06)
assert changed or matched.accuracy.min() == 1
assert changed or ours.bound.is_monotonic_increasing

table(pd.DataFrame(columns).reset_index(), source, formats=".2f")

# %% [markdown]
# > The two steps of the proof, with that radius.

# %%
print(f"least true accuracy: {round_down(matched.accuracy.min(), 2):.2f}")

# %% [markdown]
# Our networks too are right at every test point, and the bound rises towards that truth as $n$
# grows. The tables show why: $\delta$ hardly changes with $n$, while each doubling of $n$ about
# halves the mean distance $1 - \rho$ to the training set.
#
# Does this reproduce the table? The four printed values of $\delta$ are so alike that one constant
# lies close to them all, and the bound would rise with that constant too. So our rule also asks for
# the slow fall: at least half of the printed one, from the first row to the last. We put a constant
# through the same rule, and our own values with the sizes shuffled.


# %%
def like_the_table(delta):  # one value for each n
    close = (abs(delta - printed.delta) <= 0.005).all()
    rises = lower_bound(covers["Without the buffer"], delta).is_monotonic_increasing
    return close and rises and delta[10] - delta[80] >= least_fall


least_fall = (printed.delta[10] - printed.delta[80]) / 2
fall = mean_of((radii[10] - radii[80]).dropna())
constant = pd.Series(printed.delta.mean(), printed.index)
rng, values = np.random.default_rng(seed), radii.melt().dropna()
shuffles = (pd.Series(rng.permutation(values.value), values.n) for _ in range(1000))
tries = [like_the_table(each.groupby("n").mean()) for each in shuffles]
print(f"δ falls by {fall:.4f}; the rule asks for {least_fall:.4f}")
assert changed or (fall.low > least_fall and fall.includes(least_fall * 4 / 3))

# %% [markdown]
# The fall passes narrowly: its interval begins just above the limit. We set that limit with these
# runs in view. Had we asked for two thirds of the printed fall, the answer would be open.
#
# We had to settle two details to come this close. Does the paper's conclusion hang on them? Here is
# the table as its text describes it, on the whole line and after all 1,000 steps.

# %%
at_end = runs[runs.step == runs.steps].groupby("n").lower.mean()
literal = lower_bound(covers["With the buffer"], at_end)
print("radii: ", round_down(at_end, 3).tolist())
print("bounds:", round_down(literal, 2).tolist())
assert changed or (literal.is_monotonic_increasing and not like_the_table(at_end))
assert changed or ((at_end < printed.delta) & (literal < printed.bound)).all()
assert changed or (literal[10] < printed.bound[10] / 3 and at_end[10] < at_end[80])

# %% [markdown]
# Read to the letter, then, the text does not give the printed numbers. The networks are further
# past their peak, so every radius and every bound is lower, the first bound by far, and the radii
# now rise with $n$. But these bounds too tighten with every doubling, and that is the conclusion
# which the paper draws.
#
# (verdict-jin-table-2)=
# :::{admonition} Table 2
# :class: claim
#
# **Claim.** On the 1-D problem, with test points on the whole line and a network trained for 1,000
# iterations, $\delta$ is 0.045, 0.041, 0.041 and 0.038 for the four sizes, and the bound tightens
# from 0.38 to 0.92 as $n$ grows.
#
# **Rule.** Each $\delta$ is within 0.005 of the printed one, $\delta$ falls by at least half as
# much as printed, and the bound rises with $n$.
# :::

# %% tags=["hide-input"]
edges = [(n, printed.delta[n] + step) for n in deltas for step in (-0.005, 0.005)]
on_an_edge = [deltas[n].includes(edge) for n, edge in edges]
undecided = fall.includes(least_fall) or any(on_an_edge)
matching, to_the_letter = round_down(ours.bound, 2), round_down(literal, 2)
verdict(
    "jin",
    "Table 2",
    ours=f"""At the printed losses, δ goes from {deltas[10]:.4f} to
    {deltas[80]:.4f}, a fall of {fall:.4f} within a seed. Without the buffer, the
    bound goes from {matching[10]:.2f} to {matching[80]:.2f}""",
    agrees=like_the_table(ours.delta),
    rivals={"One δ for all sizes": like_the_table(constant)}
    | by_chance("A shuffle of the sizes", tries),
    printed={"The printed δ, put into our formula": like_the_table(printed.delta)},
    doubts={"An interval includes a limit of the rule": undecided},
    caveat=f"""The rule is met only at the printed losses and without the buffer.
    After 1,000 steps and on the whole line, the bound still tightens, but goes from
    {to_the_letter[10]:.2f} to {to_the_letter[80]:.2f}""",
)

# %% [markdown]
# ## What we learned
#
# A network that gives every training label a probability above one half is right wherever a new
# point lies within both $\delta_0$ and $\delta_f$ of a training point, and so its error is at most
# $\mathbb E[R]/\delta$. That bound cannot be improved, it is false without single labels, and on
# the line it says something. Its denominator can never exceed half of the empirical gap, a fact
# that will [decide its fate on images](usefulness.py). First, though, we
# [look into the peak](training.py) that we have just seen.
#
# :::{dropdown} Statements of Jin et al. in this chapter
# - [Proposition 3.1](#jin-proposition-3-1): **corrected**. Confidence at single-label training
#   points spreads to their neighbours. *Ours:* Proved for a finite δ₀, which the paper takes for
#   granted; without that, a problem with only one label breaks it.
# - [Theorem 3.2](#jin-theorem-3-2): **proved**. If a single-label training set is fitted, the error
#   is at most the mean distance to it, divided by the smaller of δ₀ and $\delta_f$. *Ours:* Proved;
#   an example attains it, and one with a two-label point breaks it.
# - [Theorem 3.3](#jin-theorem-3-3): **proved**. For a network that fits, $\delta_f$ is at most half
#   of the empirical gap. *Ours:* Proved; a straight ramp attains it.
# - [Theorem 3.4](#jin-theorem-3-4): **proved**. If a suitable network keeps $\delta_f$ above a
#   fixed share of the empirical gap, its error vanishes as the cover fills. *Ours:* Proved, and
#   checked near equality; the cover difference cancels from it.
# - [Remark 3.5](#jin-remark-3-5): **explained**. The link to CC rests on experiments, and one
#   misfitted point voids the bound. *Ours:* Both follow from the statement of Theorem 3.4.
# :::
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# Leave out the buffer, and show that $n$ evenly spaced training points give
# $\mathbb E[R] = 0.9/(4(n - 2))$. With the smoothest network that Theorem 3.3 allows, how many
# points does Theorem 3.2 need to guarantee an accuracy of 0.99? How many does a sensible classifier
# need to *have* that accuracy?
# :::
#
# :::{dropdown} Solution
# Each class has $n/2$ points on a stretch of length 0.45, so neighbours are $0.9/(n - 2)$ apart. A
# uniform point between two neighbours is on average a quarter of that from the nearer one.
#
# Theorem 3.3 allows at most $\delta = 0.05$, so we need $\mathbb E[R] \le 0.0005$, which gives
# $n - 2 \ge 450$, or 452 points. Yet the two points at 0.45 and 0.55 are enough for a threshold
# between them to be right everywhere. The bound pays for not knowing that the truth is so simple.
# :::
#
# :::{admonition} Exercise 2
# :class: exercise
#
# Theorem 3.2 holds for every $c$ from $1/2$ up to the least confidence. If all you want is a
# guarantee for the expected accuracy, which $c$ should you take?
# :::
#
# :::{dropdown} Solution
# Take $c = 1/2$. Every $c$ gives a bound on $p(f)$, since $p(f) \ge p_c(f)$. A smaller $c$ leaves a
# larger reserve $e^{-L^{\max}} - c$, and $\delta_f$ grows with its argument, so the balls are
# largest at the least $c$ that is allowed. A larger $c$ proves a stronger kind of accuracy, for a
# smaller share of the points.
# :::

# %% tags=["solution"]
for c in np.linspace(0.5, confidence.min(), 3, endpoint=False):
    delta = min(delta_0, inverse_modulus(model, confidence.min() - c).lower)
    print(f"c = {c:.2f}: at least {round_down(lower_bound(rho, delta), 2):z.2f}")

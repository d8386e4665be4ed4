# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # How far from useful is the bound?
#
# [Theorem 3.2](bounds.py#jin-theorem-3-2) is true, but does it tell us anything? A bound that
# promises an accuracy of at least 0, or of at least $-2$, is true of every classifier. Such a bound
# is called **vacuous**. Jin et al. set out to find one that is meaningful in practice. They compute
# it only on the 1-D problem, while the images of their other experiments have hundreds of
# dimensions.
#
# After this chapter you can tell from a data set alone, before any training, whether the bound has
# a chance on it, and you can say which step of the proof loses what. The symbols are in the
# [notation](../book/notation.md#notation-jin).

# %% tags=["parameters"]
scale = "stored"  # or "paper", to train and certify on MNIST on this machine
seed = 0  # draws the noisy problems, the small network and the shuffles

# %% tags=["imports"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from booklib.data.toy import SEPARATION, interval_problem, load_table
from booklib.experiments import published
from booklib.experiments.registry import results
from booklib.experiments.usefulness import certificates_by_gap, distances_by_task
from booklib.methods.resampling import by_chance
from booklib.methods.total_cover import total_cover
from booklib.methods.uncertainty import mean_of
from booklib.pages.display import (
    finding,
    note_if_changed,
    run_of,
    show,
    show_code,
    table,
    use_style,
)
from booklib.pages.verdicts import verdict
from paperlib import separation_gap
from paperlib.datasets.split import Split
from paperlib.reporting.rounding import round_down, round_up
from paperlib.reporting.style import GREY, ORANGE
from paperlib.smoothness.held_out import HELD_OUT_BOUNDS, clopper_pearson
from paperlib.smoothness.theorems import accuracy_floor

use_style()
rng = np.random.default_rng(seed)
changed = note_if_changed((scale, seed) != ("stored", 0))

# %% [markdown]
# ## On the line, it works
#
# With $R$ the distance from a new point to the training set, the theorem guarantees an accuracy of
# $1 - \mathbb E[R]/\delta$. The radius $\delta$ is the smaller of the
# [separation gap](label_sets.py#jin-proposition-2-3) $\delta_0$ and the
# [smoothness](smoothness.py#jin-definition-2-16) $\delta_f$. The library's `accuracy_floor` takes
# $\mathbb E[R]$ in the form of the total cover, $\rho = 1 - \mathbb E[R]/\sqrt d$.
#
# Let us first see it at its best. We take the runs behind [Table 2](bounds.py#jin-table-2), each at
# the peak of its smoothness. This time new points come from the whole line, the buffer included,
# which is the main reason why the values differ from that table's. Each line has the number of
# training points, the mean guarantee over the ten seeds, and the guarantee of the worst seed.

# %%
toy = results("toy_smoothness", scale).query("dimension == 1")
on_line, worst = {}, {}
for n, runs in toy.groupby("n"):
    problem = interval_problem(n)
    rho = total_cover(problem.x_train, problem.x_test)
    radii = np.minimum(SEPARATION, runs.groupby("seed").lower.max())
    guarantees = [accuracy_floor(rho, 1, radius) for radius in radii]
    on_line[n], worst[n] = mean_of(guarantees), round_down(min(guarantees), 2)
    print(f"{n}: {on_line[n]:.1%}, worst {worst[n]:.0%}")
assert changed or 0 < worst[10] < 0.5 < worst[20] < worst[40] < worst[80]

# %% [markdown]
# The guarantees improve with the data, and from 20 points on they beat a coin.
#
# ## The best possible guarantee
#
# For images, $\delta_f$ is hard to compute and $\delta_0$ is unknown. We need neither to find the
# *most* that the theorem could say. By [Theorem 3.3](bounds.py#jin-theorem-3-3), $\delta$ is at
# most half of the [empirical gap](label_sets.py#gap-from-above) $\delta_{\mathcal T}$. So whatever
# the network, and however it was trained, the guarantee is at most
#
# $$
# 1 - \frac{\mathbb E[R]}{\delta_{\mathcal T}/2}.
# $$
#
# We call this the **best possible guarantee**. It limits Theorem 3.4 too, whose radius is no
# larger. It is positive only if the *average* new point lies nearer to the training set than half
# the distance of the *closest* two training points with different labels. An average has to beat a
# minimum, and that is a lot to ask.
#
# Both distances come from the data alone. This function measures them for each *task* that a data
# set offers: telling two of its classes apart, or all of them. It also counts the test points
# within half the gap, which we shall need later.

# %% tags=["remove-input"]
show_code(distances_by_task)

# %% [markdown]
# To see how much the theorem asks, we take the 1-D problem and add coordinates of pure noise. The
# task stays as easy as it was: a threshold on the first coordinate is always right.


# %%
def best_possible(mean_distance, gap, d):
    return accuracy_floor(1 - mean_distance / np.sqrt(d), d, radius=gap / 2)


def draw(n, d):
    x, y = rng.random((n, d)), rng.integers(2, size=n)
    x[:, 0] = 0.45 * x[:, 0] + 0.55 * y  # the label decides the first coordinate
    return x, y


def with_noise(n, d):
    split = Split(*draw(n, d), *draw(1000, d))
    (task,) = distances_by_task(split, device="cpu")  # two classes make one task
    return best_possible(task["mean_distance"], task["empirical_gap"], d)


sizes, dimensions = (100, 1000, 10_000), range(1, 9)
noisy = pd.DataFrame({n: {d: with_noise(n, d) for d in dimensions} for n in sizes})
last = {n: curve.index[curve > 0].max() for n, curve in noisy.items()}
for n, d in last.items():
    print(f"{n:6,} points: positive up to d = {d}")
assert changed or last[10_000] == last[100] + 1 < 5

# %% tags=["hide-input"]
_, axes = plt.subplots()
for (n, curve), style in zip(noisy.items(), ["o-", "s--", "^:"], strict=True):
    axes.plot(curve, style, label=f"{n:,} training points")
axes.axhline(0, color=GREY, lw=1)
axes.set(xlabel="dimension", ylabel="best possible guarantee")
axes.legend()
show("The best possible guarantee falls below zero within a few dimensions")

# %% [markdown]
# > Below the grey line, Theorem 3.2 is vacuous for every network.
#
# The curves are ragged, because one closest pair decides each value. But the trend is plain, and a
# hundred times the data buys only one more dimension. Each noisy coordinate pushes a new point
# further from its nearest neighbour, and more data pulls it back only at the
# [rate $n^{-1/d}$](sample_cover.py#cover-rate). The network may ignore the noise, but the theorem
# cannot: its balls are round, so the one direction in which the label changes limits their radius
# in all directions.
#
# (vacuous-on-mnist)=
# ## On MNIST
#
# Real images do not fill their cube, so they might fare better than noise. We have run
# `distances_by_task` on MNIST, with the paper's 55,000 training images, and the 10,000 test images
# standing for new points. To give the theorem every chance we look at all ten digits together, and
# also at each of the 45 tasks of telling just two digits apart, some of which are very easy.

# %%
tasks = results("mnist_ceilings", scale).set_index("classes")
tasks["best"] = [
    best_possible(task.mean_distance, task.empirical_gap, d=784)
    for task in tasks.itertuples()
]
ten, pairs = tasks.loc["all"], tasks.drop("all")
print(f"positive for {(pairs.best > 0).sum()} of {len(pairs)} pairs")
assert changed or (tasks.best < 0).all()

# %% tags=["hide-input"]
source = run_of("mnist_ceilings", scale)
_, axes = plt.subplots()
axes.fill_between([0, 6], [0, 6], color="#E6E6E6", lw=0)
axes.text(4.2, 1, "Theorem 3.2 can\nbe positive", ha="center")
axes.plot(pairs.empirical_gap / 2, pairs.mean_distance, "o", label="two digits")
axes.plot(
    ten.empirical_gap / 2, ten.mean_distance, "s", color=ORANGE, label="all ten"
)
axes.set(
    xlabel="half of the empirical gap", ylabel="mean distance to the training set"
)
axes.set(xlim=(0, 6), ylim=(0, 6))
axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
show("All tasks lie well above the diagonal", source)

# %% [markdown]
# > Each mark is a task on MNIST. Theorem 3.2 needs one below the diagonal.
#
# Every task lies above the diagonal. By what factor is the mean distance too large, for all ten
# digits and for the most favourable pair?

# %%
too_far = tasks.mean_distance / (tasks.empirical_gap / 2)
easiest = pairs.best.idxmax()

# %% tags=["remove-input"]
shown = tasks.loc[["all", easiest]]
columns = {
    "Digits": ["All ten", easiest.replace("v", " against ")],
    "Mean distance": shown.mean_distance,
    "Half the gap": shown.empirical_gap / 2,
    "Factor": too_far[shown.index],
    "Best guarantee": round_up(shown.best, 2),
}
table(pd.DataFrame(columns), source, formats=["", ".2f", ".2f", ".1f", ".2f"])

# %% [markdown]
# > The two distances, and the best possible guarantee, which is rounded up.
#
# Even the most favourable pair is too far. So Theorems 3.2 and 3.4 are vacuous on every one of
# these tasks, for every network.
#
# Real networks also fall far short of the smoothness that we have granted them. Here is the bracket
# on $\delta_f$ for the network of [Figure 6](training.py#jin-figure-6), after 100 epochs.

# %%
certificates = results("mnist_certificates", scale)
network = certificates.iloc[0]
lower, upper = round_down(network.lower, 4), round_up(network.upper, 4)
print(f"{lower:.4f} <= delta_f <= {upper:.4f}")
assert changed or upper < network.empirical_gap / 2 / 50

# %% [markdown]
# That is less than a fiftieth of half the gap. But neither a smoother network nor a sharper
# estimate of $\delta_f$ could save the two theorems.
#
# The paper has one more bound. [Proposition 3.1](bounds.py#jin-proposition-3-1) does not need the
# training set to be fitted, so Theorem 3.3 does not limit its radius. But that radius is still at
# most $\delta_0$, which is at most the *whole* empirical gap. And leaving out the unconfident
# training points can only raise the mean distance. So its guarantee has a higher limit of its own,
# $1 - \mathbb E[R]/\delta_{\mathcal T}$.

# %%
higher = 1 - tasks.mean_distance / tasks.empirical_gap
open_pairs = (higher.drop("all") > 0).sum()
print(f"all ten digits: at most {round_up(higher['all'], 2):.2f}")
print(f"positive for {open_pairs} pairs, at most {round_up(higher.max(), 2):.2f}")
assert changed or (higher["all"] < 0 < higher.max() < 0.5 and open_pairs > 10)

# %% [markdown]
# So Proposition 3.1 is vacuous on the ten digits too. For many pairs this argument leaves room for
# a positive guarantee, though never for as much as the one half that tossing a coin would score.
# (The mean distances are estimates from the test images, so a pair with a limit near 0 could fall
# on either side.)
#
# ## Which step loses it?
#
# The network is in fact right on nearly all test images, so somewhere the proof gives nearly
# everything away. To find the place, we undo its steps one at a time.
#
# The last step was [Markov's inequality](tools.py#tool-markov), and with **held-out** points, which
# played no part in training, we can do without it. Suppose that some event at a point implies a
# right answer there. We count the held-out points at which it occurs, and the
# [Clopper-Pearson limit](tools.py#tool-clopper-pearson) turns that count into a lower bound on the
# event's probability, and so on the accuracy. A bound that is computed for one particular
# classifier, like this one, is a **certificate**.
#
# The event of Theorem 3.2 is that a point lies within $\delta$ of the training set. Here is its
# certificate on the ten digits, for the largest radius that any network could have.

# %%
inside, tried = int(ten.within_half_gap), int(ten.test_points)
print(f"within half the gap: {inside} of {tried:,}")
print(f"accuracy at least {round_down(clopper_pearson(inside, tried), 3):.1%}")
assert changed or inside / tried < 0.01  # guessing would score 0.1

# %% [markdown]
# That is no longer negative, but it is far below guessing. So Markov's inequality is not the
# culprit: the balls are nearly empty. Let us go back to the paper's event for a real network, and
# make it more generous step by step. Each of these implies a right answer:
#
# 1. **Smooth ball.** The point lies within $\min(\delta_0, \delta_f)$ of a training point. This is
#    the paper's event, for the network that we really have.
# 2. **Margin ball.** The same, but each training point gets a radius of its own, at most
#    $\delta_0$: the lead of its label's logit over the others, divided by a
#    [Lipschitz constant](smoothness.py#jin-equation-3) of that lead. One unsure training point then
#    no longer shrinks all the balls.
# 3. **Agreeing neighbour.** We drop smoothness altogether, and simply ask the network. The event is
#    that its answer is the label of some training point within $\delta_0$.
# 4. **Held-out labels.** We drop the gap as well, and look at the point's own label. This is the
#    ordinary test accuracy, less an allowance for chance.
#
# The first three need no labels for the held-out points. In exchange they assume that every
# training image has only one correct label, and they need a value of $\delta_0$, which
# [data bounds only from above](label_sets.py#gap-from-above). So we compute them for a range of
# assumed values. The function below trains [Figure 6's network](training.py#jin-figure-6), and the
# library's `held_out_bounds` counts the four events.

# %% tags=["remove-input"]
show_code(certificates_by_gap)

# %% [markdown]
# We try it on scikit-learn's small digits, with two assumed gaps. An epoch is only five steps here,
# so it takes more of them to fit every training image.

# %%
digits = load_table("digits", seed)
small = pd.DataFrame(
    certificates_by_gap(digits, gaps=[0.5, 1], epochs=300, seed=seed, device="cpu")
)
by_gap = small.pivot(index="certificate", columns="delta_0", values="accuracy")
by_gap = round_down(by_gap.loc[list(HELD_OUT_BOUNDS)], 2)
print(f"empirical gap {small.empirical_gap[0]:.2f}")
print(by_gap)
smooth_ball, margin_ball, neighbour, held_out = by_gap[1]
assert changed or small.lower[0] > 0  # every training image is fitted
assert changed or by_gap[0.5]["Agreeing neighbour"] == 0
assert changed or smooth_ball == margin_ball == 0 < neighbour < held_out / 2

# %% [markdown]
# Both kinds of ball come out empty. The agreeing neighbour gets somewhere only with the larger gap,
# which is most of the empirical one, and even then it is far behind the held-out labels. Here is
# the same for MNIST, after 100 epochs.

# %% tags=["hide-input"]
source = run_of("mnist_certificates", scale)
curves = certificates.pivot_table("accuracy", "delta_0", "certificate")
curves = curves[list(HELD_OUT_BOUNDS)]
_, axes = plt.subplots(figsize=(4.7, 3.5))
axes.axvspan(network.empirical_gap, curves.index.max(), color="#E6E6E6", lw=0)
styles = ["o-", "x--", "s-", "-"]
for (name, curve), style in zip(curves.items(), styles, strict=True):
    axes.plot(curve, style, label=name, ms=8 if style == "o-" else 4.5, mfc="none")
axes.set(xlabel=r"assumed $\delta_0$", ylabel="certified accuracy")
axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
show(
    "Two certificates stay at zero; the third is high only for impossible gaps",
    source,
)

# %% [markdown]
# > The four certificates for Figure 6's network, each at 95% confidence. In the grey region the
# > training set refutes the assumed gap, and the first three prove nothing.
#
# Let us read off the four values at the largest gap tried that the training set allows.

# %%
allowed = certificates[certificates.delta_0 <= certificates.empirical_gap]
widest = allowed[allowed.delta_0 == allowed.delta_0.max()]
accuracy = round_down(widest.set_index("certificate").accuracy, 3)
print(f"delta_0 = {widest.delta_0.max():g}")
for name in HELD_OUT_BOUNDS:
    print(f"{name:20}{accuracy[name]:6.1%}")
smooth_ball, margin_ball, neighbour, held_out = accuracy[list(HELD_OUT_BOUNDS)]
assert changed or smooth_ball == margin_ball == 0 < neighbour < 0.1 < 0.9 < held_out

# %% [markdown]
# The two kinds of ball certify nothing. Without any appeal to smoothness we get a little further,
# but not far, because few test images have any training image within the gap. Only the last step,
# which gives up the gap, leaps to a useful value.
#
# So what gives nearly everything away is the first idea of the proof, that we can vouch for a
# point only if it is closer to a training point than the two closest classes are to each other. A
# typical handwritten digit is further than that from all those seen before, and the network reads
# it correctly all the same.
#
# ## Does this contradict the paper?
#
# The paper names "a practically meaningful bound" as its aim. But it computes no bound on any set
# of images, and nowhere says that it is positive there. So we judge the claim where the paper does
# compute its bound, on the line, and what we found on MNIST is a caveat. We ask that the guarantee
# beat a coin with 80 points, the largest size. Would any labels pass that test? We shuffle them, so
# that there is nothing to learn, and grant them the smoothest network that Theorem 3.3 allows.

# %%
line = interval_problem(80)
mean_distance = 1 - total_cover(line.x_train, line.x_test)
shuffles = (rng.permutation(line.y_train) for _ in range(200))
gaps = [separation_gap(line.x_train, y, device="cpu").distance for y in shuffles]
shuffled = np.array([best_possible(mean_distance, gap, d=1) for gap in gaps])
print(f"shuffled labels: at most {round_up(shuffled.max(), 2):.0%}")
assert changed or shuffled.max() < 0.5
assert changed or (on_line[10].high < 0.5 and on_line[80].high < 0.9)

# %% [markdown]
# No shuffle beats the coin.
#
# :::{dropdown} What the paper says, and how the rule was chosen
# The paper's introduction calls for "non-vacuous and tight enough bounds to be practically
# meaningful". It goes on: "we test our theoretical bounds on several data sets, including MNIST",
# with results that "confirm our theoretical bounds". A reader might expect a guarantee for MNIST to
# follow. But the tests on MNIST are two others: that the error
# [grows in proportion to the cover complexity](law.py), as the form of Theorem 3.4 suggests, and
# that a stand-in for the smoothness [follows the test loss](training.py#jin-figure-6).
#
# The test against a coin is ours, and is set with the guarantees on the line in view. With 10
# points, or a limit of nine tenths, the bound would miss it.
# :::
#
# (verdict-jin-abstract-a-meaningful-bound)=
# :::{admonition} Abstract: a meaningful bound
# :class: claim
#
# **In plain words.** Does a network's smoothness guarantee anything useful about its accuracy?
#
# **Claim.** The cover and the smoothness give a bound on the accuracy that is "practically
# meaningful". The paper computes it on the 1-D problem. On MNIST and other images it tests how
# error and loss vary with cover and smoothness, and gives no value of the bound.
#
# **Rule.** On the 1-D problem with 80 points, the guarantee is above one half.
# :::

# %% tags=["hide-input"]
theirs = published.table2().bound.iloc[-1]
verdict(
    "jin",
    "Abstract: a meaningful bound",
    ours=f"""On a toy problem, Theorem 3.2 guarantees on average an accuracy of
    {on_line[80]:.1%}. On handwritten digits it guarantees nothing: new images lie
    {too_far["all"]:.1f} times too far from the training images""",
    agrees=on_line[80].value > 0.5,
    rivals=by_chance("A shuffle of the labels", (shuffled > 0.5).tolist()),
    printed={f"Table 2 has {theirs:.0%}": theirs > 0.5},
    doubts={"The interval includes one half": on_line[80].includes(0.5)},
    caveat=f"""On MNIST, Theorems 3.2 and 3.4 are vacuous for every network, on all
    ten digits and on each pair. Proposition 3.1 could be positive for {open_pairs}
    pairs, but never as good as guessing""",
)

# %% [markdown]
# ## What we learned

# %% tags=["remove-input"]
assert changed or (worst[80] > 0.5 and max(ten.best, higher["all"]) < 0)
if not changed:
    finding(f"""**The smoothness bound can guarantee {worst[80]:.0%} accuracy on a
    toy problem, but nothing on MNIST's handwritten digits.** It needs new examples
    near training ones; new digits lie, on average, {too_far["all"]:.1f} times too
    far away.""")

# %% [markdown]
# The bound compares a typical distance with a smallest one. In very few dimensions the typical one
# can be the smaller, and then the bound is a real guarantee. On MNIST it is far the larger, so
# Theorem 3.2 says nothing whatever the network, and the two distances tell us so before any
# training.
#
# The ideas behind the bound, cover and smoothness, can still describe data and training, and
# [the next chapter](conjectures.py) looks at the two conjectures in which the paper joins them. But
# a guarantee for these images needs an argument that does not go from neighbour to neighbour.
# [Bartlett's paper](margins.py) has one. It is for two classes only, so
# [the fair comparison](side_by_side.py) will be on two-class tasks.
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# The best possible guarantee is held down by the closest pair. Suppose that we removed a few
# awkward training images, and so doubled the empirical gap of the ten digits. Would Theorem 3.2
# then say something?
# :::
#
# :::{dropdown} Solution
# No. Removing images can only raise the mean distance, so the guarantee would be at most
# $1 - \mathbb E[R]/\delta_{\mathcal T}$, with the old gap. That is the limit for Proposition 3.1,
# which we found to be negative. Nor could removing more of them help. The radius is also at most
# $\delta_0$, which belongs to the problem and not to the training set. If the removed images were
# rightly labelled, each with just one correct label, they still show that $\delta_0$ is at most the
# old gap.
# :::

# %% [markdown]
# :::{admonition} Exercise 2
# :class: exercise
#
# Suppose that MNIST's mean distance shrinks like $n^{-1/10}$, as it would if the images filled ten
# dimensions, and that $\delta_{\mathcal T}$ stays as it is. How many times more images would make
# the best possible guarantee positive? Is the second supposition kind to the theorem, or harsh?
# :::
#
# :::{dropdown} Solution
# The mean distance has to shrink by the factor by which it is now too large, so the data has to
# grow by the tenth power of that factor. The cell works it out. The supposition is kind: new images
# can only bring the closest pair closer, so the target moves away while we approach it.
# :::

# %% tags=["solution"]
factor = too_far["all"] ** 10
print(f"about {round(factor, -5):,.0f} times as many")

# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Figure 7: smoothness and the size of the network
#
# Is a larger network a rougher one? A network with more units *can* make sharper turns, but it does
# not follow that training will make it do so. This matters, for
# [Theorem 3.2](bounds.py#jin-theorem-3-2) sees a network's size only through its
# [smoothness](smoothness.py#jin-definition-2-16) $\delta_f$.
#
# To compare different problems, the paper divides $\delta_f$ by the
# [empirical gap](label_sets.py#gap-from-above) $\delta_{\mathcal T}$. By
# [Theorem 3.3](bounds.py#jin-theorem-3-3), this **ratio** is at most $1/2$. A ratio near $1/2$
# means that the network changes its answer as gently as the data allows. One near 0 means that it
# jumps, or that it has hardly any reserve of confidence.
#
# After this chapter you can measure that ratio as the authors did, compare two noisy experiments
# with each other, and say how the ratio depends on depth and on width. The symbols are in the
# [notation](../book/notation.md#notation-jin).

# %% tags=["parameters"]
scale = "stored"  # or "paper", to train all the networks here: hours on a CPU
seed = 0  # draws the small runs' problems and networks, and the shuffles

# %% tags=["imports"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from booklib.data.toy import gaussian_process_labels
from booklib.experiments import published
from booklib.experiments.kappa import (
    SETTING,
    FirstFall,
    Setting,
    draw_ensemble,
    on_the_grid,
    polyline_of,
    run_seeds,
)
from booklib.experiments.kappa_summaries import (
    average_cost,
    close_to_printed,
    figure_points,
    figure_rivals,
    figure_runs,
    matches_figure,
    printed_runs,
    trends,
    with_intervals,
)
from booklib.experiments.registry import results
from booklib.methods.grid_estimate import grid_estimate
from booklib.methods.resampling import by_chance
from booklib.pages.display import (
    note_if_changed,
    panels,
    run_of,
    show,
    show_code,
    table,
    use_style,
)
from booklib.pages.figures import beside_the_paper
from booklib.pages.verdicts import verdict
from paperlib.reporting.style import COLOURS, ORANGE
from paperlib.training.loop import predict, train

use_style()
changed = note_if_changed((scale, seed) != ("stored", 0))

# %% [markdown]
# ## Random problems on a line
#
# A result for one problem might be an accident of that problem, so each run gets a new one. The
# training points are ten evenly spaced points of $[0, 1]$. To label them we draw two smooth random
# curves, and give each point the number of the curve that is higher there. (The curves come from a
# *Gaussian process*. All that matters here is that they wander up and down over distances of about
# 0.2.) If only one label comes out, we draw again.

# %% tags=["hide-input"]
x, rng = np.linspace(0, 1, 10)[:, None], np.random.default_rng(seed)
_, axes = plt.subplots(figsize=(4.7, 2.3))
for draw in range(1, 6):
    labels = gaussian_process_labels(10, rng)
    for label, marker in enumerate("os"):
        own = x[labels == label]
        axes.plot(own, 0 * own + draw, marker, color=COLOURS[label], ms=7)
axes.set(xlabel="x", ylabel="draw", yticks=range(1, 6), ylim=(0.5, 5.5))
show("Five rows of ten points, each row split into a few stretches of two labels")

# %% [markdown]
# > Five random problems. Circles have one label, and squares the other.
#
# The labels come in stretches, and wherever two stretches meet, two neighbours differ. So every
# such problem has the same empirical gap, $\delta_{\mathcal T} = 1/9$.
#
# ## One run
#
# The smoothness [rises and falls](training.py) during training, so we must say when to measure. The
# paper stops once it begins to fall, and the authors' program supplies the details. It trains by
# Adam on all ten points, from PyTorch's default random weights. Every ten steps it
# [estimates $\delta_f$ on a grid](smoothness.py#half-the-directions) of 10,000 points. At the first
# fall it stops, and reports the highest value so far. A `Setting` draws the network and the problem
# for a run.

# %% tags=["remove-input"]
show_code(Setting)

# %% [markdown]
# Let us follow one run by hand, for three hidden layers of 50 units, and go on past its stop to see
# the whole curve.

# %%
setting = Setting(hidden_layers=3, width=50, n=10)
model, labels = setting.draw(seed)  # a fresh network, and a fresh problem


def measure(model):
    confidence = predict(model, x).softmax(1)[np.arange(10), labels]
    eps = confidence.min().item() - 0.5
    return {"ratio": grid_estimate(model, eps) / (1 / 9) if eps > 0 else 0}


history = train(model, x, labels, steps=400, callbacks=[measure], device="cpu")
ratio = history.set_index("step").ratio
falls = ratio.index[ratio.diff() < 0]
until_the_fall = ratio.loc[: falls[0]] if len(falls) else ratio
print(f"ratio {until_the_fall.max():.2f}, at step {until_the_fall.idxmax()}")

# %% tags=["hide-input"]
_, axes = plt.subplots(figsize=(4.7, 2.8))
axes.plot(ratio, ".-")
axes.plot(until_the_fall.idxmax(), until_the_fall.max(), "o", color=ORANGE, ms=8)
axes.axhline(0.5, color="k", ls=":")
axes.set(xlabel="step", ylabel=r"$\delta_f / \delta_T$", ylim=(0, 0.55))
show("The ratio is zero at first, rises to a peak and falls")

# %% [markdown]
# > One run, carried on past its stop. The orange dot is the value that it reports, and the dotted
# > line is the most that Theorem 3.3 allows.
#
# (run-seeds-code)=
# ## A small sweep
#
# The figure needs thousands of runs, and such small networks train faster together, stacked into
# one batch. `run_seeds` does that. Each of its runs has a `FirstFall`, which applies the authors'
# rule. At the end it also certifies $\delta_f$ for the network that the rule keeps, which
# [the next chapter](data_size.py) will need.

# %% tags=["remove-input"]
show_code(run_seeds, FirstFall)

# %% [markdown]
# Three helpers are folded away below. One stacks the networks. The other two make the grid cheap: a
# ReLU network on the line is straight between its kinks, so it is enough to evaluate it there.

# %% tags=["remove-input", "helpers"]
show_code(draw_ensemble, polyline_of, on_the_grid)

# %% [markdown]
# For our seed, `run_seeds` reports the orange dot, and stops one check after it.

# %%
(run,) = run_seeds(setting, [seed], device="cpu")
print(f"ratio {run['ratio']:.2f}, stopped at step {run['steps']}")
if len(falls):  # our 400 steps by hand were enough
    assert np.isclose(run["ratio"], until_the_fall.max())

# %% [markdown]
# Now let us compare that network with one three times as deep, on ten problems each.

# %%
seeds = range(seed, seed + 10)
few = {}
for layers in (3, 9):
    runs = run_seeds(Setting(layers, 50, 10), seeds, device="cpu")
    few[f"{layers} layers"] = pd.DataFrame(runs).ratio
spread = pd.DataFrame(few).agg(["min", "mean", "max"])
print(spread.round(2))
shallow, deep = few.values()
assert changed or (deep.mean() < shallow.mean() / 2 and shallow.min() < deep.max())

# %% [markdown]
# On average the deep network is less than half as smooth. But single runs scatter so widely that
# the two ranges overlap, which is why the paper takes 50 runs for each point of its figure.
#
# (jin-figure-7)=
# ## Every point of Figure 7
#
# We have given `run_seeds` all the settings of the figure. A run that has not fitted its ten points
# after 10,000 steps has no ratio. As in the authors' program, another is drawn in its place, but
# that is seldom needed.

# %%
kappa = results("kappa", scale)
by_depth, by_width = figure_points(kappa, "7A"), figure_points(kappa, "7B")
points = pd.concat([by_depth, by_width], ignore_index=True)
unfitted = kappa.merge(points[SETTING].drop_duplicates()).status != "ok"
print(f"never fitted: {unfitted.sum()} of {len(unfitted):,} runs")
assert changed or unfitted.mean() < 0.01

# %% tags=["hide-input"]
source = run_of("kappa", scale, "--full")
beside_the_paper(by_depth, "hidden_layers", "width {width}")
show("The ratio falls steeply with depth, in our runs and the authors'", source)

# %% [markdown]
# > Figure 7A: the ratio against depth. The band is one standard deviation of single runs. Bars are
# > two standard errors of our mean. The authors' means are from their published outputs.

# %% tags=["hide-input"]
beside_the_paper(by_width, "width", "{hidden_layers} hidden layers")
show("The ratio falls slowly with width, in our runs and the authors'", source)
means = points.groupby(["hidden_layers", "width"])["mean"].first()
assert changed or means[9, 200] < means[1, 200] / 5
assert changed or means[2, 5000] < means[2, 20] < means[2, 100]
assert changed or all(means[3, w] > means[1, w] - 0.05 for w in (50, 100, 200))
scatter = figure_runs(kappa, "7B").groupby(SETTING).ratio.std().median()
assert changed or round(scatter, 1) == 0.1  # for Exercise 1

# %% [markdown]
# > Figure 7B: the ratio against width, drawn in the same way.
#
# Depth wears the ratio down fast. At width 200, nine hidden layers keep less than a fifth of what
# one has. Width is another story. With two hidden layers the mean even rises at first, and only
# then sinks slowly. So the fall is a trend, and need not show at each step.
#
# ## How fast does it fall?
#
# To put depth and width on one scale, we ask what a *doubling* does. For each panel, `trends` fits
# a straight line to the single runs' ratios against the base-2 logarithm of the depth or the width.
# Its slope is the change for each doubling, on average over the range. (The curves are not
# straight: going from one hidden layer to two or three costs next to nothing, and the fall comes
# after that.) We print the mean cost of a doubling over the three panels.

# %%
deep_runs, wide_runs = figure_runs(kappa, "7A"), figure_runs(kappa, "7B")
depth, width = trends(deep_runs, "hidden_layers"), trends(wide_runs, "width")
their_depth = trends(printed_runs("7A"), "hidden_layers")
their_width = trends(printed_runs("7B"), "width")
depth_cost, width_cost = average_cost(depth), average_cost(width)
print(f"depth costs {depth_cost:.3f}")
print(f"width costs {width_cost:.3f}")
assert changed or round(depth_cost.value / width_cost.value) == 6

# %% tags=["remove-input"]
slopes = pd.concat([depth, width])
columns = {
    "Doubling": [f"depth, at width {w}" for w, _ in depth.index]
    + [f"width, at depth {layers}" for layers, _ in width.index],
    "Ours": with_intervals(slopes, ".3f"),
    "Authors'": [*their_depth.slope, *their_width.slope],
}
table(pd.DataFrame(columns), source)

# %% [markdown]
# > The change in the ratio for each doubling, in each of the six panels. The last column is the
# > same fit to the authors' means.
#
# On average, a doubling of the depth does about six times as much as a doubling of the width. Yet a
# doubled width gives about four times the weights, and a doubled depth, from two hidden layers on,
# at most three times. So the number of weights is not all that decides.
#
# (same-rate)=
# ## What else changes with size
#
# The experiment changes the size and keeps the training recipe. But the same recipe does not treat
# all sizes alike. In one step, Adam moves each weight by up to about the learning rate, so a
# network with more weights can change its output faster. We can see that in how soon the runs end.

# %% tags=["hide-input"]
fitted = wide_runs[wide_runs.status == "ok"]
steps = fitted.pivot_table("steps", "width", "hidden_layers", "median")
(axes,) = panels(1, (4.7, 2.9))
for (layers, own), style in zip(steps.items(), ["o-", "s--", "^:"], strict=True):
    axes.semilogx(own, style, label=f"{layers} hidden layers")
axes.set(xlabel="width", ylabel="steps until the stop", ylim=(0, None))
axes.legend()
show("Wide networks stop after far fewer steps than narrow ones", source)
assert changed or (steps.iloc[0].min() > 200 and steps.min().min() <= 40)

# %% [markdown]
# > The median length of the runs behind Figure 7B.
#
# The narrowest networks typically take hundreds of steps, and some wide ones only a few dozen. With
# a check every ten steps, such a run is measured just a few times, and its true peak can pass
# unseen between two checks.
#
# So Figure 7 shows that larger networks come out less smooth *under this recipe*. It cannot tell
# how much of that is due to size itself, and how much to the larger steps. Nor does it show that a
# large network *cannot* be smooth: see Exercise 2.
#
# ## Do we agree with the paper?
#
# The authors' random problems are not ours, so their mean of 50 runs and ours will differ by
# chance. How much? If the two standard errors are $s_1$ and $s_2$, that of the difference is
# $\sqrt{s_1^2 + s_2^2}$. Chance alone seldom makes the difference larger than three times this
# *combined* standard error, and our rule asks for nine points in ten to be that close.

# %% tags=["remove-input"]
show_code(close_to_printed, matches_figure)

# %%
close = close_to_printed(points, points["mean"])
print(f"{close.sum()} of {len(points)} points are that close")

# %% [markdown]
# :::{dropdown} The empty rivals
# Two rivals know nothing about size: the best single number for all points, and our own means dealt
# out to the settings at random.
# :::
#
# (verdict-jin-figure-7)=
# :::{admonition} Figure 7
# :class: claim
#
# **Claim.** The figure gives 51 mean ratios, each of 50 runs, for several depths and widths.
#
# **Rule.** Nine in ten of our means lie within 3 combined standard errors of the authors'.
# :::

# %% tags=["hide-input"]
planned = published.figures_7_8().figure.str.startswith("7").sum()
assert planned == 51
incomplete = planned - (points.runs >= 50).sum()
verdict(
    "jin",
    "Figure 7",
    ours=f"{close.sum()} of {len(points)} agree with the authors' outputs",
    agrees=matches_figure(points, points["mean"]),
    rivals=figure_rivals(points, seed),
    not_run=f"All 50 runs, at {incomplete} points" if incomplete else "",
)

# %% [markdown]
# The paper's abstract goes beyond the single points, and speaks of the trend. That claim fixes the
# signs of the six slopes and their order, so that is its rule. The empty rival is our runs with
# their ratios shuffled, as if size made no difference.


# %%
def as_claimed(depth, width):
    return depth.slope.max() < width.slope.min() and width.slope.max() < 0


def shuffled(runs, along):
    return trends(runs.assign(ratio=rng.permutation(runs.ratio)), along)


tries = [
    as_claimed(shuffled(deep_runs, "hidden_layers"), shuffled(wide_runs, "width"))
    for _ in range(1000)
]

# %% [markdown]
# (verdict-jin-abstract-larger-networks-are-less-smooth)=
# :::{admonition} Abstract: larger networks are less smooth
# :class: claim
#
# **In plain words.** Does a larger network end up less smooth?
#
# **Claim.** On random problems of ten points on a line, with training stopped at the first fall,
# $\delta_f / \delta_{\mathcal T}$ falls as depth or width grows, and depth matters more.
#
# **Rule.** All six slopes are negative, and each for depth is below each for width.
# :::

# %% tags=["hide-input"]
verdict(
    "jin",
    "Abstract: larger networks are less smooth",
    ours=f"""On small random problems, where the best possible smoothness scores
    one half, doubling the depth costs {depth_cost:.3f} and doubling the width
    {width_cost:.3f}""",
    agrees=as_claimed(depth, width),
    rivals=by_chance("A shuffle of the runs", tries),
    printed={"The slopes of their means": as_claimed(their_depth, their_width)},
    doubts={
        "An interval includes 0": (slopes.low * slopes.high <= 0).any(),
        "An interval for depth overlaps one for width": as_claimed(depth, width)
        and depth.high.max() >= width.low.min(),
    },
)

# %% [markdown]
# ## What we learned
#
# Small networks, stopped near their peak, come within a modest factor of the greatest smoothness
# that the data allows. Depth and width both wear that down, depth much the faster. A few runs show
# the effect of depth, but single runs scatter so widely that it takes many to see that of width.
# [Next](data_size.py) we keep the network and let the training set grow.
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# Single runs have a standard deviation of about 0.1. How many runs of each of two networks do you
# need, if a difference of 0.02 in their mean ratios is to be three combined standard errors? What
# does that say about neighbouring points of Figure 7B?
# :::
#
# :::{dropdown} Solution
# With $m$ runs of each, the combined standard error is $0.1\sqrt{2/m}$. For that to be $0.02/3$ we
# need $m = 2 \cdot 15^2 = 450$. With 50 runs, a difference of this size between two neighbouring
# points is just one standard error, and is lost in the noise. The effect of width shows only
# because the line is fitted through all the widths together.
# :::
#
# :::{admonition} Exercise 2
# :class: exercise
#
# Take any ReLU network with at least one hidden layer. Show that some deeper and wider network has
# exactly the same $\delta_f$ and the same loss. What, then, is Figure 7 a statement about?
# :::
#
# :::{dropdown} Solution
# To widen it, add units whose outgoing weights are 0. To deepen it, insert a layer with the
# identity matrix and no bias after a hidden layer. Its inputs have already passed a ReLU, so they
# are not negative, and the new ReLU leaves them alone. The function is the same, and so are its
# loss and its smoothness. A larger network can therefore always be at least as smooth as a smaller
# one. Figure 7 is about which of its many functions *training* finds.
# :::

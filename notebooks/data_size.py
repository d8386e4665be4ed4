# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # Figure 8: is there a positive kappa?
#
# Does a network stay smooth as its training set grows? [Theorem 3.4](bounds.py#jin-theorem-3-4)
# rests on the assumption that it does. Its Equation 4 asks for one constant $\kappa > 0$ such that,
# for every training set, a suitable trained network has
#
# $$
# \delta_f / \delta_{\mathcal T} \ge \kappa.
# $$
#
# Here $\delta_f$ is the [smoothness](smoothness.py#jin-definition-2-16) and $\delta_{\mathcal T}$
# the [empirical gap](label_sets.py#gap-from-above). If this ratio sank towards 0 with more data,
# what we gain in cover could be lost again in smoothness. Figure 8 is the paper's evidence that it
# does not sink.
#
# After this chapter you can say what that figure shows, why a level mean is not yet a lower bound,
# and how to test an assumption of the form "a suitable network exists". The symbols are in the
# [notation](../book/notation.md#notation-jin).

# %% tags=["parameters"]
scale = "stored"  # or "paper", to train all the networks here: hours on a CPU
seed = 0  # draws the small runs' problems and networks, and the shuffles

# %% tags=["imports"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from booklib.experiments import published
from booklib.experiments.kappa import SETTING, Setting, run_seeds
from booklib.experiments.kappa_best import (
    PATIENCE,
    TRIAL_KAPPA,
    carry_on,
    certified_ratio,
)
from booklib.experiments.kappa_summaries import (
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
from booklib.methods.uncertainty import Estimate, share_of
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
from paperlib.reporting.rounding import round_down
from paperlib.reporting.style import BLUE, GREY, ORANGE

use_style()
changed = note_if_changed((scale, seed) != ("stored", 0))

# %% [markdown]
# ## A small version
#
# The protocol is that of [Figure 7](network_size.py): random problems on the line, and the
# authors' rule of stopping at the first fall. Now there are $n$ evenly spaced points, so
# $\delta_{\mathcal T} = 1/(n - 1)$. The random curves that set the labels stay as smooth as before.
# More data therefore brings hardly any new changes of label, but it pins each one down more
# narrowly.
#
# For each run, [`run_seeds`](network_size.py#run-seeds-code) keeps two readings of the same
# network: the authors' estimate on a grid, and our certified value.

# %%
seeds = range(seed, seed + 6)
for n in (5, 10, 20):
    few = pd.DataFrame(run_seeds(Setting(3, 50, n), seeds, device="cpu"))
    ratio, certified = few.ratio.mean(), few.certified_ratio.mean()
    print(f"n = {n:2}: grid {ratio:.3f}, certified {certified:.3f}")
    assert changed or abs(ratio - certified) < 0.005

# %% [markdown]
# With so few points, the two readings nearly agree. But the grid has 10,000 points whatever $n$ is,
# and it rounds every distance up to a whole number of its steps. One step is a ratio of
# $(n - 1)/9999$, which at $n = 1000$ is already a tenth. There the grid cannot report less than
# 0.1, however steep the network is. So we shall keep both readings in view.
#
# (jin-figure-8)=
# ## Figure 8, as the authors drew it
#
# The figure follows three networks from 5 training points to 1,000, with 50 runs at each size. We
# draw it by the authors' own reading, the one on the grid.

# %%
kappa = results("kappa", scale)
points, runs = figure_points(kappa, "8"), figure_runs(kappa, "8")
print(f"never fitted: {(runs.status != 'ok').sum()} of {len(runs):,} runs")

# %% tags=["hide-input"]
source = run_of("kappa", scale)
beside_the_paper(points, "n", "{hidden_layers} hidden layers of {width}")
show("On the grid, the mean ratio changes little with more data", source)

# %% [markdown]
# > Figure 8, by the grid estimate. Bars are two standard errors of our mean, and the band is one
# > standard deviation of single runs.
#
# Our curves lie close to the authors', and they look level. Is that the network, or the grid? Here
# are the means of both readings, over all three networks.

# %%
means = runs.groupby("n")[["ratio", "certified_ratio"]].mean()
means.columns = ["grid", "certified"]
print(means.round(2))
mean = means.certified
gaps = 1 / (means.index - 1)
power = np.polyfit(np.log(gaps), np.log(mean * gaps), 1)[0]
print(f"delta_f goes like the gap^{power:.2f}")
assert changed or mean.iloc[-2:].max() < mean.iloc[0] < mean.max()
assert changed or (means.grid[1000] > mean[1000] + 0.04 and 1 < power < 1.1)

# %% [markdown]
# The grid flatters the large training sets. The certified mean has a hump: it rises at first, and
# at the two largest sizes it falls below where it began.
#
# The last line is about $\delta_f$ itself. The paper's abstract says that "the smoothness" is
# insensitive to $n$, but the figure shows the *ratio*. The gap shrinks like $1/n$ here, and
# $\delta_f$ shrinks slightly faster. The network gets as much steeper as the data forces it to, and
# a little more.
#
# To put one number on each curve, we fit the change for each doubling of $n$, as we did for
# [depth and width](network_size.py), though a straight line hides the hump. The authors have only
# the grid's reading, which is too high by half of a grid step on average, so we also fit their
# means with that taken off.

# %%
on_grid, certified = trends(runs, "n"), trends(runs, "n", of="certified_ratio")
theirs = printed_runs("8")
theirs["corrected"] = theirs.ratio - (theirs.n - 1) / 9999 / 2
their_grid, their_corrected = trends(theirs, "n"), trends(theirs, "n", "corrected")
assert changed or (certified.slope < on_grid.slope).all()

# %% tags=["remove-input"]
columns = {
    "Network": [f"{layers} × {width}" for layers, width in certified.index],
    "Grid": on_grid.slope.tolist(),
    "Certified": with_intervals(certified, "+.4f"),
    "Authors'": their_grid.slope.tolist(),
    "Authors', corrected": their_corrected.slope.tolist(),
}
table(pd.DataFrame(columns), source, formats="+.4f")

# %% [markdown]
# > The change in the ratio for each doubling of $n$: ours by both readings, and that of the
# > authors' published means, as they are and less half a step. Networks are named by hidden layers
# > × width. The intervals are over the independent runs.
#
# Every slope is lower by the certified reading. Are these slopes small? For a yardstick, take what
# a doubling of the *width* does in [Figure 7B](network_size.py#jin-figure-7), at the same depth.

# %%
by_width = trends(figure_runs(kappa, "7B"), "width", of="certified_ratio")
limits = by_width.droplevel("n").loc[certified.index.get_level_values(0)]
for layers, row in limits.drop_duplicates().iterrows():
    print(f"depth {layers}: {Estimate(*row):+.4f}")
their_width = trends(printed_runs("7B"), "width")
for (layers, _), slope in their_width.slope.items():
    print(f"authors', depth {layers}: {slope:+.4f}")
apart = (certified.low.values > limits.high) | (certified.high.values < limits.low)
assert changed or apart.tolist() == [False, True, True]
assert changed or certified.high.iloc[0] < 0

# %% [markdown]
# Set the first two lines beside the table's certified slopes. With four hidden layers, $n$ clearly
# matters less than the width. With two, the ratio does decline with $n$, and we cannot tell this
# decline from the one with the width, which the paper counts as an effect. The other lines are the
# yardsticks for the authors' two columns.
#
# (no-kappa)=
# ## From a level mean to a lower bound
#
# Equation 4 does not speak of a mean. It needs one lower bound for *every* training set. So let us
# look at the same runs one by one, with their certified ratios. Taken literally, "some positive
# $\kappa$" could hardly fail in an experiment, since finitely many positive numbers always have a
# positive least one. We have to name a value that would be worth having, and we take a tenth of the
# most that [Theorem 3.3](bounds.py#jin-theorem-3-3) allows. That is 0.05, the `TRIAL_KAPPA` of the
# code, and we call a run *low* if it falls short of it.

# %%
low = runs[runs.certified_ratio < TRIAL_KAPPA]
least = round_down(runs.certified_ratio.min(), 4)
print(f"{len(low)} of {len(runs):,} runs are low")
print(f"the least ratio is {least}")
assert not (runs.certified_ratio > 0.5).any()  # Theorem 3.3
assert changed or (low.n >= 500).mean() > 0.5

# %% tags=["hide-input"]
_, axes = plt.subplots(figsize=(4.7, 3.5))
beside = runs.n * np.random.default_rng(0).uniform(0.85, 1.15, len(runs))
axes.loglog(beside, runs.certified_ratio.clip(lower=1e-4), ".", ms=3, alpha=0.4)
axes.loglog(mean, "s-", color=ORANGE, label="mean")
axes.axhline(TRIAL_KAPPA, color="k", ls="--", lw=1, label="trial κ")
grid_step = (means.index - 1) / 9999
axes.loglog(means.index, grid_step, ":", color=GREY, label="one grid step")
axes.set(xlabel="training points", ylabel=r"certified $\delta_f / \delta_T$")
axes.legend(loc="lower center")
show("Most runs lie near the mean, but a tail lies far below it", source)
assert changed or (low.certified_ratio < (low.n - 1) / 9999).any()

# %% [markdown]
# > Each dot is one run of Figure 8 under the authors' rule, moved a little sideways. The scale is
# > logarithmic. The authors' grid cannot report a value below the dotted line.
#
# The tail hangs lower as $n$ grows, and part of it lies where the authors' grid could not see it.
# But Equation 4 asks for a *suitable* trained network, and we have looked at just one checkpoint of
# each run, the one at which the authors' rule stopped. We [know](stopping.py#stopping-on-mnist)
# that this rule can take a wobble for the peak. So let us train a low run again from its seed, and
# carry on. This function follows the authors' rule as before, but also certifies every tenth step.
# Once the rule has stopped, it goes on until some checkpoint meets the `target`, or the ratio no
# longer improves.

# %% tags=["remove-input"]
show_code(carry_on, certified_ratio)

# %% [markdown]
# To keep this page quick, we take the lowest run among the smallest networks and training sets. We
# want to see 600 more steps of its curve, so for once we set a target that it cannot meet.

# %%
small = runs[(runs.hidden_layers == 2) & (runs.n <= 20)]
worst = next(small.nsmallest(1, "certified_ratio").itertuples())
setting = Setting(worst.hidden_layers, worst.width, worst.n)
result, history = carry_on(
    setting, worst.seed, target=np.inf, max_steps=worst.steps + 600, device="cpu"
)
reported = round_down(result["certified_ratio"], 3)
print(f"stopped at step {result['steps']}, ratio {reported:.3f}")
assert changed or reported < TRIAL_KAPPA <= result["best_lower"]

# %% tags=["hide-input"]
(axes,) = panels(1, (4.7, 2.8))
axes.plot(history.step, history.lower, ".-", color=BLUE)
axes.axvline(result["steps"], color=ORANGE, label="the rule stops", zorder=1)
axes.axhline(TRIAL_KAPPA, color="k", ls="--", lw=1, label="trial κ")
axes.set(xlabel="step", ylabel=r"certified $\delta_f / \delta_T$")
axes.legend(loc="upper left")
show("The ratio wobbles near zero, where the rule stops, and then climbs")

# %% [markdown]
# > One low run, trained on past the authors' stop.
#
# The network had only just fitted its last point when the rule stopped it. Its reserve of
# confidence was still tiny, and a small wobble counted as the fall. Later checkpoints pass. This
# was a fault of the stopping rule, and says nothing against Equation 4.
#
# ### Every low run, by its best checkpoint
#
# We do the same for all the low runs. A run that has passed needs no more training, since one
# suitable checkpoint is all that the assumption asks for. Each of the others we have given to
# `carry_on`, with our trial $\kappa$ as the target.

# %%
again = results("kappa_best", scale)[[*SETTING, "seed", "best_lower", "best_step"]]
every = runs.merge(again, "left", on=[*SETTING, "seed"])
every["low"] = every.certified_ratio < TRIAL_KAPPA
every["best"] = np.fmax(every.certified_ratio, every.best_lower)
tested = every[~every.low | every.best_lower.notna()]
passes = tested.best >= TRIAL_KAPPA
extra = (tested.best_step - tested.steps)[tested.low & passes].clip(lower=0)
print(f"{passes.sum():,} of {len(tested):,} runs pass")
print(f"that is {share_of(passes):.1%}")
print(f"extra steps: median {extra.median():.0f}, at most {extra.max():.0f}")
assert changed or (passes.sum() == len(runs) and extra.median() <= 50)

# %% tags=["remove-input"]
assert (TRIAL_KAPPA, PATIENCE) == (0.05, 1000)  # as the text says
counts = {"Runs": 1, "Low at the stop": every.low}
counts["Low at their best"] = every.best < TRIAL_KAPPA
by_size = pd.DataFrame(counts).groupby(every.n).sum()
table(by_size.reset_index(), run_of("kappa_best", scale))

# %% [markdown]
# > How many runs are below our trial $\kappa$ when the authors' rule stops, and at their best
# > checkpoint. A run would be given up after 1,000 steps without a new best.
#
# Every low run passes in the end, typically within a few dozen steps of the authors' stop. We
# ended each run as soon as it passed, so a higher $\kappa$ may well hold.
#
# ### What this does not show
#
# These are problems on a line, with a handful of changes of label. Equation 4 speaks of all
# training sets, and we have no such evidence in the hundreds of dimensions of an image.
#
# There is a subtler limit, too. The random labels change abruptly where the two curves cross, with
# no buffer, so these problems have no positive [separation gap](label_sets.py#jin-proposition-2-3)
# $\delta_0$. That is why $\delta_{\mathcal T}$ can shrink without end. The experiment thus tests
# the assumption of Theorem 3.4 on problems where its conclusion is empty. That makes it a hard test
# of the assumption, but no demonstration of the theorem.
#
# ## Three verdicts
#
# We judge the figure, the abstract's word "insensitive", and Equation 4. For the figure, we compare
# our means with the authors' [as for Figure 7](network_size.py#verdict-jin-figure-7). For
# "insensitive" the paper names no number, but it draws a contrast with the width, so we keep that
# yardstick. The last two rules must be able to notice a decline, so their rivals are ratios that
# sink like $1/\sqrt n$. Our sizes go far enough for such a ratio to sink below the trial $\kappa$,
# even from the best possible start.


# %%
def insensitive(by_n, by_width):  # each network is set against its own depth
    limits = by_width.slope.droplevel("n").abs()
    return all(abs(s) < limits[depth] for (depth, _), s in by_n.slope.items())


sunk = trends(runs.assign(ratio=runs.certified_ratio * np.sqrt(5 / runs.n)), "n")
sinking = 0.5 * np.sqrt(5 / tested.n)  # from the best possible ratio at n = 5
print(f"the rival sinks to {sinking.min():.3f}")
assert changed or TRIAL_KAPPA / 2 < sinking.min() < TRIAL_KAPPA

# %% [markdown]
# :::{dropdown} How the rules were chosen
# **Figure 8.** The rivals are those of Figure 7. Here a constant is a serious one, since the curves
# are nearly level: it would pass if we asked for only three points in four, and the test could then
# not tell.
#
# **Insensitive.** We judge the certified slopes, since the grid hides a fall, and the rival is our
# own ratios made to sink. The rule is set with the slopes in view. A fixed limit would not settle
# the matter either: one could ask for less than 0.01 for each doubling, which the first network
# just misses, or for less than 0.02, which all three meet. The decline is slow, and whether so slow
# a decline counts as insensitive is a choice that the paper leaves open.
#
# **Equation 4.** The rival is as smooth as Theorem 3.3 allows on five points, and sinks from there.
# A much slower decline would escape this experiment, as it would any other of a finite size. The
# trial $\kappa$ is our choice, made with the runs in view: half of it would let the rival pass too,
# and a higher one is untested.
# :::
#
# (verdict-jin-figure-8)=
# :::{admonition} Figure 8
# :class: claim
#
# **Claim.** The figure gives 24 mean ratios, each of 50 runs, for training sets of several sizes.
#
# **Rule.** Nine in ten of our means lie within 3 combined standard errors of the authors'.
# :::

# %% tags=["hide-input"]
planned = (published.figures_7_8().figure == "8").sum()
assert planned == 24
close = close_to_printed(points, points["mean"])
levels = np.linspace(0, 0.5, 501)
assert changed or any(close_to_printed(points, a).mean() >= 0.75 for a in levels)
incomplete = planned - (points.runs >= 50).sum()
verdict(
    "jin",
    "Figure 8",
    ours=f"{close.sum()} of {len(points)} agree with the authors' outputs",
    agrees=matches_figure(points, points["mean"]),
    rivals=figure_rivals(points, seed),
    not_run=f"All 50 runs, at {incomplete} points" if incomplete else "",
)

# %% [markdown]
# (verdict-jin-abstract-data-size-does-not-matter)=
# :::{admonition} Abstract: data size does not matter
# :class: claim
#
# **Claim.** On random problems on a line, with training stopped at the first fall, the smoothness,
# as $\delta_f / \delta_{\mathcal T}$, is insensitive to the size of the training set.
#
# **Rule.** For each network, a doubling of $n$ moves the mean ratio by less than a doubling of the
# width does at the same depth.
# :::

# %% tags=["hide-input"]
steepest = Estimate(*certified.loc[certified.slope.abs().idxmax()])
assert changed or -0.012 < steepest.value == certified.slope.iloc[0] < -0.01
theirs_miss = not insensitive(their_corrected, their_width)
verdict(
    "jin",
    "Abstract: data size does not matter",
    ours=f"""The certified mean ratio starts at {mean.iloc[0]:.2f}, peaks at
    {mean.max():.2f} and ends at {mean.iloc[-1]:.2f}. The fastest change for any network
    is {steepest:+.4f} for each doubling""",
    agrees=insensitive(certified, by_width),
    rivals={"A ratio that sinks like 1/√n": insensitive(sunk, by_width)},
    printed={"Their means, on the grid": insensitive(their_grid, their_width)},
    doubts={
        "Without the grid's bias, the authors' means miss the rule": theirs_miss,
        "For one depth, the intervals by n and by width overlap": not apart.all(),
        """The paper sets no limit, and our fastest change would pass one of 0.02
        but not one of 0.01""": 0.01 < abs(steepest.value) < 0.02,
    },
    caveat=f"δ_f itself shrinks with the gap, as its power {power:.2f}",
)

# %% [markdown]
# (verdict-jin-equation-4)=
# :::{admonition} Equation 4
# :class: claim
#
# **Claim.** For every single-label training set, a suitable trained network keeps
# $\delta_f / \delta_{\mathcal T}$ above one positive $\kappa$. The paper tests this on Figure 8's
# problems.
#
# **Rule.** Every run of Figure 8 has a checkpoint with a certified ratio of at least 0.05.
# :::

# %% tags=["hide-input"]
missing = len(runs) - len(tested)
verdict(
    "jin",
    "Equation 4",
    ours=f"""{passes.sum():,} of {len(tested):,} runs, or {share_of(passes):.1%},
    have a checkpoint with a certified ratio of at least {TRIAL_KAPPA}""",
    agrees=passes.all(),
    rivals={"A ratio that sinks like 1/√n": sinking.min() >= TRIAL_KAPPA},
    doubts={"A run misses our κ, but the paper names none": not passes.all()},
    caveat=f"""The paper's stopping rule can miss the suitable network: it leaves
    {len(low)} runs below {TRIAL_KAPPA}, the least at {least}""",
    not_run=f"{missing} low runs of `paperlib run kappa_best`" if missing else "",
)

# %% [markdown]
# ## What we learned
#
# As the data pins the boundary down, a trained network steepens about in step with it, so the ratio
# changes little, though by the certified reading it sinks somewhat on the largest training sets.
# Some runs fall short of our trial $\kappa$, but only because the rule stops them early: a claim
# that a suitable network *exists* has to be judged by the best checkpoint. It remains to ask what
# all this [guarantees on real data](usefulness.py).
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# From which $n$ on would the authors' grid report a ratio above the most that Theorem 3.3 allows,
# for every network that fits the data?
# :::
#
# :::{dropdown} Solution
# The grid reports at least one of its steps, which is a ratio of $(n - 1)/9999$. That exceeds $1/2$
# once $n - 1 \ge 5000$, so from $n = 5001$ on. The theorem would not be at fault; the ruler would
# be coarser than the thing that it measures. A lower bound that shows up on a grid should always be
# compared with the grid's own step.
# :::
#
# :::{admonition} Exercise 2
# :class: exercise
#
# Forget about training. For any two-class training set on the line, find a function that fits it
# and has the ratio $1/2$. What does that tell you about Equation 4?
# :::
#
# :::{dropdown} Solution
# Give label 2 the probability 0.9 at its training points and 0.1 at the others, join neighbouring
# points by straight lines, and stay level beyond the ends. The reserve is $0.9 - 0.5 = 0.4$. The
# steepest piece climbs 0.8 across the closest pair with different labels, so it climbs 0.4 in half
# of that distance, and $\delta_f = \delta_{\mathcal T}/2$.
#
# So a suitable *function* always exists, with the best possible $\kappa$. All the content of
# Equation 4 lies in the word "trained": it assumes that gradient descent, which is never told to be
# smooth, comes within a constant factor of joining the dots.
# :::

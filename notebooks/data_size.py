# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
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
# what we gain in cover could be lost again in smoothness. The paper's evidence against that is its
# Figure 8.
#
# After this chapter you can say what that figure shows, why a level mean is not yet a floor, and
# how to test an assumption of the form "a suitable network exists". The symbols are in the
# [notation](../book/notation.md#notation-jin).

# %% tags=["parameters"]
scale = "stored"  # or "paper", to train all the networks here: hours on a CPU
seed = 0

# %% tags=["imports"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from booklib.experiments import published
from booklib.experiments.kappa import SETTING, Setting, run_seeds
from booklib.experiments.kappa_best import TRIAL_KAPPA, carry_on, certified_ratio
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
    say,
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
    print(f"n = {n:2}: on the grid {ratio:.3f}, certified {certified:.3f}")

# %% [markdown]
# With so few points, the two readings nearly agree. But the grid has 10,000 points whatever $n$ is,
# and it rounds every distance up to a whole number of its steps. One step is a ratio of
# $(n - 1)/9999$, which at $n = 1000$ is already a tenth. There the grid cannot report less than
# 0.1, however steep the network is. So we shall keep both readings in view.
#
# (jin-figure-8)=
# ## Figure 8, as the authors drew it
#
# As for Figure 7, we compare our means with the authors' published outputs, in units of their
# combined standard error. The rule and its rivals are [the same](network_size.py#jin-figure-7).
# Here a constant is a serious rival, since the curves are nearly level: it would pass if we asked
# for only three points in four, and the test could then not tell.

# %%
kappa = results("kappa", scale)
points, runs = figure_points(kappa, "8"), figure_runs(kappa, "8")
close = close_to_printed(points, points["mean"])
print(f"{close.sum()} of {len(points)} points are within 3 standard errors")
print(f"{(runs.status != 'ok').sum()} of {len(runs):,} runs never fitted")

# %% tags=["hide-input"]
source = run_of("kappa", scale)
beside_the_paper(points, "n", "{hidden_layers} hidden layers of {width}")
show(
    "By the grid estimate, the mean ratio changes little as the training set grows",
    source,
)

# %% [markdown]
# > Figure 8, by the grid estimate. Bars are two standard errors of our mean, and the band is one
# > standard deviation of single runs.
#
# (verdict-jin-figure-8)=
# :::{admonition} Figure 8
# :class: claim
#
# **Claim.** FIXME f"""{planned} mean ratios, each of 50 runs, for training sets of several
# sizes""".
#
# **Rule.** Nine in ten lie within 3 combined standard errors.
# :::

# %% tags=["remove-input"]
planned = (published.figures_7_8().figure == "8").sum()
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
# So the authors' own estimate is reproduced, and its curves look level. To put a number on that, we
# fit the change for each doubling of $n$, as in the last chapter. Brackets after a number hold its
# 95% confidence interval, over the independent runs. The authors have only the grid's reading,
# which is too high by half of a grid step on average, so we also fit their means with that taken
# off.

# %%
on_grid, certified = trends(runs, "n"), trends(runs, "n", of="certified_ratio")
theirs = printed_runs("8").eval("corrected = ratio - (n - 1) / 9999 / 2")
their_grid, their_corrected = trends(theirs, "n"), trends(theirs, "n", "corrected")

# %% tags=["remove-input"]
networks = [f"{layers} × {width}" for layers, width in certified.index]
columns = {"Network": networks, "On the grid": on_grid.slope.tolist()}
table(
    pd.DataFrame(columns | {"Certified": with_intervals(certified, "+.4f")}),
    source,
    formats="+.4f",
)
columns = {
    "On the grid": their_grid.slope,
    "Less half a step": their_corrected.slope,
}
table(
    pd.DataFrame(columns).set_axis(networks).reset_index(names="Network"),
    "Fitted to their published outputs.",
    formats="+.4f",
)
means = runs.groupby("n")[["ratio", "certified_ratio"]].mean()
itself = means.certified_ratio / (means.index - 1)
power = np.polyfit(np.log(means.index), np.log(itself), 1)[0]
hump = means.certified_ratio
assert (certified.slope < on_grid.slope).all()
assert hump.iloc[-2:].max() < hump.iloc[0] < hump.max()
say(f"""
Every slope is lower by the certified reading, because the grid flatters the large
training sets: at n = {means.index[-1]:,} it lifts the mean ratio from
{hump.iloc[-1]:.2f} to {means.ratio.iloc[-1]:.2f}. A straight line also hides a
hump. Over all three networks, the certified mean rises from {hump.iloc[0]:.2f} at
n = {hump.index[0]} to {hump.max():.2f} at n = {hump.idxmax()}, and then falls to
{hump.iloc[-2]:.2f} and {hump.iloc[-1]:.2f} at the two largest sizes.

The paper's abstract says "the smoothness", but the figure shows the *ratio*, and
δ_f itself falls far faster than that. The gap shrinks like 1/n here, and a fit
gives δ_f as n to the power {power:.1f}. The network gets as much steeper as the
data forces it to, and a little more.
""")

# %% [markdown]
# > FIXME-PLACE The change in our ratio for each doubling of n. Networks are named by hidden layers
# > × width.
#
# > FIXME-PLACE The same for the authors' means.
#
# Is the ratio *insensitive* to $n$, then? The paper names no number, but it draws a contrast: the
# ratio falls with the width, if slowly, and is insensitive to $n$. So we ask that a doubling of $n$
# do less than a doubling of the width does in [Figure 7B](network_size.py#jin-figure-7), at the
# same depth. We judge the certified slopes, since the grid hides a fall. A rule for "no effect"
# must be able to notice one, so its rival is our ratios made to sink like $1/\sqrt n$.


# %%
def insensitive(by_n, by_width):  # each network is set against its own depth
    limits = by_width.slope.droplevel("n").abs()
    return all(abs(s) < limits[depth] for (depth, _), s in by_n.slope.items())


by_width = trends(figure_runs(kappa, "7B"), "width", of="certified_ratio")
sunk = trends(runs.eval("ratio = certified_ratio * (5 / n) ** 0.5"), "n")
too_close = False
for (depth, width), row in certified.iterrows():
    own, limit = Estimate(*row), Estimate(*by_width.loc[depth].iloc[0])
    too_close |= own.low <= limit.high and limit.low <= own.high
    print(f"{depth} × {width} by n: {own:+.4f}\n    by width: {limit:+.4f}")

# %% [markdown]
# With four hidden layers, $n$ clearly matters less than the width. With two, the ratio declines
# with $n$, since that interval leaves out 0, and we cannot tell this decline from the one with the
# width, which the paper counts as an effect.
#
# A fixed limit would not settle it. With these slopes in view, as they are for our rule too, one
# could ask for less than 0.01 for each doubling, which the first network just misses, or for less
# than 0.02, which all three meet. The decline is slow, and whether so slow a decline counts as
# insensitive is a choice that the paper leaves open.
#
# (verdict-jin-abstract-data-size-does-not-matter)=
# :::{admonition} Abstract: data size does not matter
# :class: claim
#
# **Claim.** On random problems on a line, with training stopped at the first fall, the smoothness,
# as $\delta_f$ / $\delta_{\mathcal T}$, is insensitive to the size of the training set.
#
# **Rule.** For each network, a doubling of n moves the mean ratio by less than a doubling of the
# width does at the same depth.
# :::

# %% tags=["remove-input"]
steepest = Estimate(*certified.loc[certified.slope.abs().idxmax()])
their_width = trends(printed_runs("7B"), "width")
verdict(
    "jin",
    "Abstract: data size does not matter",
    ours=f"""The authors' nearly level estimate is reproduced. The certified mean
    rises from {hump.iloc[0]:.2f} to {hump.max():.2f} and falls to
    {hump.iloc[-1]:.2f}, and the steepest network's slope is {steepest:+.4f} for
    each doubling""",
    agrees=insensitive(certified, by_width),
    rivals={"A ratio that sinks like 1/√n": insensitive(sunk, by_width)},
    printed={"Their means, on the grid": insensitive(their_grid, their_width)},
    doubts={
        "With the grid's bias taken off, the authors' means miss the rule": (
            not insensitive(their_corrected, their_width)
        ),
        "For one depth, the intervals by n and by width overlap": too_close,
        """The paper sets no limit for "insensitive", and the steepest slope lies
        between the limits 0.01 and 0.02""": 0.01 < abs(steepest.value) < 0.02,
    },
    caveat=f"""δ_f itself falls far faster than the ratio, as n to the power
    {power:.1f}""",
)

# %% [markdown]
# (no-kappa)=
# ## From a level mean to a floor
#
# Equation 4 does not speak of a mean. It needs a floor under *every* training set. So let us look
# at the same runs one by one, with their certified ratios. Taken literally, "some positive
# $\kappa$" could hardly fail in an experiment, since finitely many positive numbers always have a
# positive least one. We have to name a value that would be worth having, and we take a tenth of the
# ceiling of [Theorem 3.3](bounds.py#jin-theorem-3-3). That is 0.05, the `TRIAL_KAPPA` of the code,
# and we call a run *low* if it falls short of it.

# %%
low = runs[runs.certified_ratio < TRIAL_KAPPA]
least = round_down(runs.certified_ratio.min(), 4)
print(f"{len(low)} of {len(runs):,} runs are below {TRIAL_KAPPA}")
print(f"the least is {least}")

# %% tags=["hide-input"]
assert (runs.certified_ratio <= 0.5).all()  # Theorem 3.3
_, axes = plt.subplots(figsize=(4.7, 3.5))
beside = runs.n * np.random.default_rng(0).uniform(0.85, 1.15, len(runs))
axes.loglog(beside, runs.certified_ratio.clip(lower=1e-4), ".", ms=3, alpha=0.4)
axes.loglog(means.certified_ratio, "s-", color=ORANGE, label="mean")
axes.axhline(TRIAL_KAPPA, color="k", ls="--", lw=1, label="our trial κ")
axes.loglog(
    means.index, (means.index - 1) / 9999, ":", color=GREY, label="one grid step"
)
axes.set(xlabel="training points", ylabel=r"certified $\delta_f / \delta_T$")
axes.legend(loc="lower center")
show(
    "Most runs lie near the mean, but a tail of single runs reaches far below it",
    source,
)

# %% [markdown]
# > Each dot is one run of Figure 8 under the authors' rule, moved a little sideways. The scale is
# > logarithmic. The authors' grid cannot report a value below the dotted line.
#
# The tail reaches lower as $n$ grows, and part of it lies where the authors' grid could not see it.
# That looks bad for the assumption. But read Equation 4 again: it asks for a *suitable* trained
# network, and we have looked at just one checkpoint of each run, the one at which the authors' rule
# stopped. We [know](stopping.py#stopping-on-mnist) that this rule can take a wobble for the peak.
# So let us train a low run again from its seed, and carry on. This function follows the authors'
# rule as before, but also certifies every tenth step. Once the rule has stopped, it goes on until
# some checkpoint reaches the `floor`, or the ratio no longer improves.

# %% tags=["remove-input"]
show_code(carry_on, certified_ratio)

# %% [markdown]
# To keep this page quick, we take the lowest run among the smallest networks and training sets. We
# want to see 600 more steps of its curve, so for once we set the floor out of reach.

# %%
small = runs.query("hidden_layers == 2 and n <= 20")
worst = next(small.nsmallest(1, "certified_ratio").itertuples())
setting = Setting(worst.hidden_layers, worst.width, worst.n)
result, history = carry_on(
    setting, worst.seed, floor=np.inf, max_steps=worst.steps + 600, device="cpu"
)
reported = round_down(result["certified_ratio"], 3)
print(f"the rule stopped at step {result['steps']}, with {reported:.3f}")
print("a later checkpoint passes:", result["best_lower"] >= TRIAL_KAPPA)

# %% tags=["hide-input"]
(axes,) = panels(1, (4.7, 2.8))
axes.plot(history.step, history.lower, ".-", color=BLUE)
axes.axvline(result["steps"], color=ORANGE, label="the rule stops")
axes.axhline(TRIAL_KAPPA, color="k", ls="--", lw=1, label="our trial κ")
axes.set(xlabel="step", ylabel=r"certified $\delta_f / \delta_T$")
axes.legend(loc="upper left")
show("The ratio wobbles just above zero, where the rule stops, and then climbs")

# %% [markdown]
# > One low run, trained on past the authors' stop.
#
# The network had only just fitted its last point when the rule stopped it. Its reserve of
# confidence was still tiny, and a small wobble counted as the fall. This was a fault of the
# stopping rule, and says nothing against Equation 4.
#
# ### Every low run, by its best checkpoint
#
# The fair test does the same for all the low runs. A run that has passed needs no more training,
# since one suitable checkpoint is all that the assumption asks for. Each of the others we have
# given to `carry_on`, with our trial $\kappa$ as the floor.

# %%
again = results("kappa_best", scale)[[*SETTING, "seed", "best_lower", "best_step"]]
followed = low.merge(again, on=[*SETTING, "seed"])
passes = followed.best_lower >= TRIAL_KAPPA
print(f"{len(followed)} of the {len(low)} low runs were trained on")
print(f"{passes.sum()} of them reach {TRIAL_KAPPA}")

# %% tags=["remove-input"]
source = run_of("kappa_best", scale)
best = runs.merge(again, "left", on=[*SETTING, "seed"])
best["best"] = np.fmax(best.certified_ratio, best.best_lower)
by_size = best.groupby("n").agg(
    Runs=("best", "size"),
    rule=("certified_ratio", lambda ratio: (ratio < TRIAL_KAPPA).sum()),
    later=("best", lambda ratio: (ratio < TRIAL_KAPPA).sum()),
)
names = {
    "rule": "Low, by the authors' rule",
    "later": "Low, at the best checkpoint",
}
table(by_size.rename(columns=names).reset_index(), source)
extra = (followed.best_step - followed.steps)[passes].clip(lower=0)
missing = len(low) - len(followed)
tested = best[(best.certified_ratio >= TRIAL_KAPPA) | best.best_lower.notna()]
reaches = tested.best >= TRIAL_KAPPA
say(f"""
Half of those that pass do so within {extra.median():.0f} steps of the authors'
stop, and the slowest takes {extra.max():,.0f}. In all, {reaches.sum():,} of
{len(tested):,} runs have a checkpoint with a certified ratio of at least
{TRIAL_KAPPA}, a share of {share_of(reaches):.1%}. We ended each run as soon as it
passed, so a higher floor may well hold.
""")

# %% [markdown]
# > FIXME-PLACE FIXME f"""How many runs stay below {TRIAL_KAPPA}. A run is given up after
# > {PATIENCE:,} steps without a new best."""
#
# Could so low a floor have failed? Imagine a learner with no floor at all. It is as smooth as
# Theorem 3.3 allows on five points, and from there its ratio sinks like $1/\sqrt n$. Our sizes
# reach far enough to catch it. A much slower decline would escape this experiment, as it would any
# other of a finite size. And the floor is our choice, made with the runs in view: one half as high
# would let this learner pass too, and a higher one is untested.


# %%
def has_a_floor(ratios):
    return ratios.min() >= TRIAL_KAPPA


sinking = 0.5 * np.sqrt(5 / tested.n)
print(f"the sinking ratio gets down to {sinking.min():.3f}")

# %% [markdown]
# (verdict-jin-equation-4)=
# :::{admonition} Equation 4
# :class: claim
#
# **Claim.** For every single-label training set, a suitable trained network keeps $\delta_f$ /
# $\delta_{\mathcal T}$ above one positive κ. The paper tests this on Figure 8's problems.
#
# **Rule.** FIXME f"Every run of Figure 8 has a checkpoint that reaches {TRIAL_KAPPA}".
# :::

# %% tags=["remove-input"]
verdict(
    "jin",
    "Equation 4",
    ours=f"""{reaches.sum():,} of {len(tested):,} runs, or {share_of(reaches):.1%},
    have a checkpoint with a certified ratio of at least {TRIAL_KAPPA}""",
    agrees=has_a_floor(tested.best),
    rivals={
        f"A ratio that sinks like 1/√n gets to {sinking.min():.3f}": has_a_floor(
            sinking
        )
    },
    doubts={"A run misses our floor, but the paper names none": not reaches.all()},
    caveat=f"""The paper's stopping rule does not always find the suitable network:
    it leaves {len(low)} runs below {TRIAL_KAPPA}, the least at {least}""",
    not_run=f"{missing} low runs; `paperlib run kappa_best` adds them"
    if missing
    else "",
)

# %% [markdown]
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
# ## What we learned
#
# As the data pins the boundary down, a trained network steepens about in step with it, so the ratio
# changes little, though by the certified reading it sinks somewhat on the largest training sets. A
# mean can hide a tail, a grid can hide it too, and a stopping rule can make one; a claim that
# something *exists* has to be judged by the best checkpoint. It remains to ask what all this
# [guarantees on real data](usefulness.py).
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# From which $n$ on would the authors' grid report a ratio above the ceiling of Theorem 3.3,
# for every network that fits the data?
# :::
#
# :::{dropdown} Solution
# The grid reports at least one of its steps, which is a ratio of $(n - 1)/9999$. That exceeds $1/2$
# once $n - 1 \ge 5000$, so from $n = 5001$ on. The theorem would not be at fault; the ruler would
# be coarser than the thing that it measures. A floor that shows up on a grid should always be
# compared with the grid's own.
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

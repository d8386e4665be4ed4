# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # Smoothness during training
#
# Is a network at its best when it is smoothest? [Theorem 3.2](bounds.py#jin-theorem-3-2) promises
# most when the [smoothness](smoothness.py#jin-definition-2-16) $\delta_f$ is largest, but the
# network's real performance need not follow a lower bound. Jin et al. report that it does: as
# training goes on, $\delta_f$ rises and then falls, and the loss on test points falls and then
# rises at about the same time.
#
# After this chapter you can explain why $\delta_f$ has a peak, follow it through a training run,
# and say what its agreement with the test loss does and does not show. As in the
# [notation](../book/notation.md#notation-jin), $\delta_f$ alone means $\delta_f(\epsilon)$ for
# $\epsilon = e^{-L^{\max}} - \frac12$, where $L^{\max}$ is the largest training loss.

# %% tags=["parameters"]
scale = "stored"  # or "paper", to train all the networks on this machine
seed = 0  # draws the small runs' first weights, the digits' split and the shuffles

# %% tags=["imports"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from booklib.data.toy import interval_problem, load_table, ring_problem
from booklib.experiments.registry import results
from booklib.experiments.training_curves import (
    epoch_history,
    on_test_points,
    toy_run,
    train_digit_network,
)
from booklib.methods.resampling import by_chance
from booklib.methods.uncertainty import mean_of, share_of, slope_of
from booklib.pages.display import (
    note_if_changed,
    panels,
    run_of,
    show,
    show_code,
    slider,
    use_style,
)
from booklib.pages.figures import shade_buffer
from booklib.pages.verdicts import verdict
from paperlib import inverse_modulus, separation_gap
from paperlib.reporting.style import BLUE, GREEN, GREY, ORANGE
from paperlib.training.loop import predict

use_style()
changed = note_if_changed((scale, seed) != ("stored", 0))

# %% [markdown]
# ## Why there is a peak
#
# Think of $\delta_f$ as the reserve of confidence, $\epsilon$, divided by a rate of spending:
#
# $$
# \delta_f \approx \frac{\epsilon}{\text{steepest slope of } f}.
# $$
#
# Training raises both. At first the network does not fit all its points, there is no reserve, and
# we set $\delta_f = 0$. Then the loss falls and $\epsilon$ grows, but it can never pass $1/2$. The
# slope has no such limit: the cross-entropy keeps rewarding more confidence, and the network
# supplies it by making the change between the labels ever steeper. So the numerator wins early, and
# the denominator late.
#
# Let us watch that happen on 20 points of the [1-D problem](label_sets.py#one-d-problem). The
# network has two hidden layers of 30 ReLU units, which the paper calls three layers. `toy_run`, the
# [function behind Table 2](bounds.py#jin-table-2), trains it on all the points in each step. Its
# column `lower` is the certified $\delta_f$.

# %%
problem = interval_problem(20)
history, snapshots = toy_run(problem, steps=1000, seed=seed)
history["eps"] = np.exp(-history.max_loss) - 0.5  # the reserve
history["delta_f"] = history.lower

fitted = history.index[history.eps > 0]
peak = history.delta_f.idxmax()
three = history.loc[[fitted[0], peak, fitted[-1]], ["step", "eps", "delta_f"]]
print(three.round(3).to_string(index=False))
assert changed or (three.eps.is_monotonic_increasing and peak < fitted[-1])

# %% [markdown]
# The three rows are the first checkpoint that fits all the points, the peak, and the end. The
# reserve `eps` grows from row to row, but the smoothness does not. Drag the slider to see why.

# %% tags=["hide-input"]
line = np.linspace(0, 1, 501)[:, None]


def frame(place):
    at, model = history.loc[place], snapshots[place]
    left, right = panels(2, (3.35, 2.5))
    shade_buffer(left)
    left.plot(line, predict(model, line).softmax(1)[:, 1])
    left.plot(problem.x_train, problem.y_train, "k.")
    pair = inverse_modulus(model, at.eps).witness
    left.plot(pair, predict(model, pair).softmax(1)[:, 1], "o-", color=ORANGE)
    left.set(xlabel="x", ylabel="probability of label 2")
    right.plot(history.step, history.delta_f)
    right.plot(at.step, at.delta_f, "o", color=ORANGE)
    right.set(xlabel="step", ylabel=r"$\delta_f$")
    return f"Step {at.step:.0f}: reserve {at.eps:.2f}, smoothness {at.delta_f:.3f}."


spaced = np.geomspace(fitted[0] + 1, len(history), 8).round().astype(int) - 1
places = sorted({*spaced.tolist(), peak})
slider(frame, places, "step", start=places.index(peak))

# %% [markdown]
# > The network, and its smoothness over the run. Black dots are the training labels, and the grey
# > band is the buffer. The orange pair is the closest whose outputs differ by the reserve, so its
# > width is $\delta_f$.
#
# Early on, the orange pair is narrow because it has little height to climb. Late in training it
# climbs almost half of the picture, but on a cliff. In between it is widest.
#
# (test-loss-code)=
# ## What is the test loss in a buffer?
#
# To compare this with the test loss, we need a loss for test points that have two correct labels.
# The paper does not say which it uses. The authors' published program gives such a point the target
# $(\frac12, \frac12)$, so that its loss is the mean of the two labels' cross-entropies. We follow
# it, and also keep the loss on the points outside the buffer, where there is no such choice to
# make. `toy_run` takes both at each checkpoint, by this function.

# %% tags=["remove-input"]
show_code(on_test_points)

# %%
moments = {
    "peak": on_test_points(snapshots[peak], problem),
    "end": on_test_points(snapshots[-1], problem),
}
print(pd.DataFrame(moments).drop("accuracy").round(3))
early, late = moments.values()
assert changed or late["test_loss"] > early["test_loss"]
assert changed or late["test_loss_outside"] < early["test_loss_outside"]

# %% [markdown]
# Between the peak and the end, the loss with the buffer rises, while the loss outside it goes on
# falling.
#
# (jin-figure-5)=
# ## Figure 5: ten seeds, in one and two dimensions
#
# The paper shows one run of the 1-D problem, and one of the
# [2-D problem](label_sets.py#gap-from-above) with its ring-shaped buffer. There the training set is
# a 20 × 20 grid less the points on the ring, and training takes 2,000 steps. We have run each from
# ten random starts, by `toy_run` again, and stored the histories.

# %%
toy = results("toy_smoothness", scale).query("n in (20, 400)")
ring = ring_problem(20, test_side=2)  # we need only its training set
gaps = {1: 0.1, 2: separation_gap(ring.x_train, ring.y_train).distance}
assert (toy.lower <= toy.dimension.map(gaps) / 2).all()  # Theorem 3.3

# %% tags=["hide-input"]
for d, runs in toy.groupby("dimension"):
    _, (top, bottom) = plt.subplots(2, figsize=(3.35, 4.4), sharex=True)
    for axes, name, colour, style, label in [
        (top, "lower", BLUE, "-", None),
        (bottom, "test_loss", ORANGE, "-", "with the buffer"),
        (bottom, "test_loss_outside", GREEN, "--", "without it"),
    ]:
        curves = runs.pivot(index="step", columns="seed", values=name)
        axes.plot(curves, color=colour, lw=0.5, alpha=0.35)
        axes.plot(curves.median(axis=1), style, color=colour, lw=2, label=label)
    top.axhline(gaps[d] / 2, color=GREY, ls=":")
    top.set(title=["A: one dimension", "B: two dimensions"][d - 1])
    top.set(ylabel=r"$\delta_f$", ylim=(0, 0.063))
    bottom.set(xlabel="step", ylabel="test loss", ylim=(0, 0.7))
    bottom.legend(loc="upper right")
source = run_of("toy_smoothness", scale)
show("Smoothness peaks; the test loss turns up only with the buffer", source)

# %% [markdown]
# > Figure 5. Thin lines are runs, and thick lines their medians. The dotted line is half of the
# > empirical gap, the most that [Theorem 3.3](bounds.py#jin-theorem-3-3) allows.
#
# The blue curves have the shape that we predicted, and the orange curves turn upward near their
# peaks. How near? For each run we find the step of the `peak` and that of the `least` test loss.
# Here are their medians, and the peak's median `height` as a share of the dotted line.

# %%
by_run = toy.set_index("step").groupby(["dimension", "seed"])
turns = by_run.agg(
    peak=("lower", "idxmax"),
    least=("test_loss", "idxmin"),
    least_outside=("test_loss_outside", "idxmin"),
    end=("steps", "first"),
    height=("lower", "max"),
)
medians = turns.groupby("dimension")[["peak", "least", "height"]].median()
medians["height"] /= pd.Series(gaps) / 2
print(medians.round(2))
assert changed or (medians.least > medians.peak).tolist() == [True, False]
assert changed or medians.height[2] < 0.5 < 0.75 < medians.height[1]

# %% [markdown]
# In one dimension the peak comes close to the greatest smoothness possible, and the loss turns
# somewhat after it. In two dimensions the peak is less than half as high as it might be, and the
# loss turns somewhat before it.
#
# Our heights are certified. The [authors' search](smoothness.py#half-the-directions) would have
# drawn the peaks of panel B a little higher, though a part of that excess may be the width of our
# own bracket.

# %%
at_peak = toy.dropna(subset="grid_estimate")
excess = at_peak.grid_estimate / at_peak.lower - 1
bracket = at_peak.upper / at_peak.lower - 1
print(f"their search is higher by {excess.min():.0%} to {excess.max():.0%}")
print(f"our bracket is up to {bracket.max():.0%} wide")
assert changed or excess.between(0, 0.2).all()

# %% [markdown]
# (soft-labels)=
# ### The rise in test loss comes from the buffer
#
# A test loss that turns upward is the usual sign of overfitting. But look at the green curves,
# which leave out the buffer. How many of them are at their least at the last step? And how accurate
# is the worst run by then, on all the test points?

# %%
still_falling = turns.least_outside == turns.end
worst = toy[toy.step == toy.steps].accuracy.min()
print(f"still falling: {still_falling.sum()} of {len(turns)} runs")
print(f"worst accuracy: {worst:.1%}")
assert changed or (still_falling.all() and worst == 1)

# %% [markdown]
# All of them, and no run makes a mistake. So the rise comes from the buffer, where no answer can be
# wrong. Against the target $(\frac12, \frac12)$, a confident network pays a growing loss for a
# right answer. In effect that part of the loss measures how steeply the network crosses the buffer,
# which is close to what $\delta_f$ measures. So we should expect the two to turn at about the same
# time.
#
# (jin-figure-6)=
# ## Figure 6: handwritten digits
#
# MNIST has no such buffer, which makes it the more telling test. But its images have 784 pixels,
# and $\delta_f$ cannot be found by search. The paper makes two replacements. For $\delta_f$ it
# takes the lower bound of [Equation 3](smoothness.py#jin-equation-3), without softmax's constant.
# And for the largest loss, which a single odd image can dominate, it takes the mean training loss
# $L$. The result is
#
# $$
# \Delta_f = \frac{e^{-L} - c}{\|W_1\|_2 \cdots \|W_l\|_2}.
# $$
#
# This is again a reserve divided by a steepness. We call it the **stand-in** for $\delta_f$. With
# the mean loss in it, no theorem covers it, so it guarantees nothing. The paper takes $c = 0.9$, on
# the ground that MNIST is easy.
#
# The network has two hidden layers of 100 units, and trains for 100 **epochs**, or passes through
# the 55,000 training images. The paper gives no batch size here, so we take the 300 of its other
# experiments. After each epoch, `epoch_history` records all that $\Delta_f$ is made of. (Its
# options `wrong` and `held_out` are for [the next chapter](stopping.py).)

# %% tags=["remove-input"]
show_code(train_digit_network, epoch_history)

# %% [markdown]
# Let us try it on scikit-learn's small digits, of 8 × 8 pixels. There are few of them, so we take
# smaller batches.


# %%
def stand_in(history, c):  # Delta_f
    return (np.exp(-history.train_loss) - c) / history.spectral_product


digits = load_table("digits", seed)
small = epoch_history(digits, epochs=60, seed=seed, batch_size=100, device="cpu")
small["Delta_f"] = stand_in(small, c=0.9)
print("epoch      L  product   Delta_f")
for row in small[small.epoch % 10 == 0].itertuples():
    print(
        f"{row.epoch:5}{row.train_loss:7.3f}"
        f"{row.spectral_product:9.1f}{row.Delta_f:10.5f}"
    )
assert changed or 0 < small.Delta_f.iloc[-1] < small.Delta_f.max()

# %% [markdown]
# The loss soon has little left to lose, while the product of norms keeps growing. So $\Delta_f$
# rises and falls, for the same reason as $\delta_f$ did. We have stored the same history on MNIST,
# for twenty seeds. The first ten suggested the rule that we shall judge by, so we show the second
# ten, which were run after it was fixed. For each we find the epoch of the peak, of the least test
# loss and of the least test *error*.

# %%
mnist = results("mnist_smoothness", scale).query("wrong == 0 and held_out == 0")
earlier, curves = (  # a column for each seed
    mnist.query(which).pivot(index="epoch", columns="seed")
    for which in ("seed < 10", "seed >= 10")
)
paper_stand_in = stand_in(curves, c=0.9)
best = pd.DataFrame(
    {
        "peak": paper_stand_in.idxmax(),
        "least": curves.test_loss.idxmin(),
        "least_error": curves.test_error.idxmin(),
    }
)
print(best.agg(["min", "median", "max"]))
typical = best.median()
assert changed or typical.peak < typical.least < typical.least_error / 4

# %% tags=["hide-input"]
drawn = {
    r"$\Delta_f$": (paper_stand_in, "peak", (0, 1.1 * paper_stand_in.max().max())),
    "test loss": (curves.test_loss, "least", (0.05, 0.2)),
    "test error": (curves.test_error, "least_error", (0.015, 0.04)),
}
_, column = plt.subplots(3, figsize=(4.7, 5.4), sharex=True)
for axes, (name, (values, which, limits)) in zip(
    column, drawn.items(), strict=True
):
    for run, curve in values.items():
        axes.plot(curve, color=BLUE, lw=0.6, alpha=0.5)
        epoch = best[which][run]
        axes.plot(epoch, curve[epoch], "ko", ms=4, zorder=3)
    axes.set(ylabel=name, ylim=limits)
column[-1].set_xlabel("epoch")
source = run_of("mnist_smoothness", scale)
show(
    "Smoothness peaks and test loss dips early; test error levels off later", source
)

# %% [markdown]
# > Figure 6 for ten seeds, with the test error added. A dot marks the best epoch of each curve.
#
# Here the test loss does turn upward, with no buffer to blame, and it typically does so a few
# epochs after the peak of $\Delta_f$. So our runs look like the paper's figure.
#
# The third panel, which the paper does not show, tells another story: the error is at its best far
# later. Loss and error can part ways like this because the loss also counts *how* wrong an answer
# is. A network that grows more confident pays ever more for each mistake, even while it makes fewer
# of them.
#
# ### The constant sets the time of the peak
#
# The constant $c$ says how much confidence counts as no reserve at all. For a guarantee, $c = 1/2$
# is best, but $\Delta_f$ is no guarantee, and the paper lets $c$ depend on the data set. What would
# other values have done?

# %%
levels = [0.5, 0.7, 0.8, 0.9, 0.95, 0.99]
peaks = pd.Series({c: stand_in(curves, c).idxmax().median() for c in levels})
for c, epoch in peaks.items():
    print(f"c = {c:<4}  median peak at epoch {epoch:g}")
assert changed or (peaks.is_monotonic_increasing and peaks.max() > 10 * peaks.min())

# %% [markdown]
# The higher $c$ is, the longer the reserve takes to build up, and the later the peak. The paper's
# value fits, but a good part of the agreement lies in having chosen it.
#
# ### The same ratio, upside down
#
# The paper's Section 5 notes that other bounds on the error grow with the product of the squared
# norms, over a squared *margin*: the amount by which the right label wins on the training points.
# Apart from the layers' widths, that is $1/\Delta_f^2$, with the margin in the place of the
# reserve. [Bartlett's paper](margins.py) will bring us to such a ratio by another road, and
# [we compare the two](side_by_side.py#jin-section-5-norms) at the end.
#
# ## Could a clock do as well?
#
# It remains to judge the paper's claim that the loss follows the smoothness. We say that two curves
# **turn together** if both turn before the end, and neither step is more than twice the other. (A
# least value at the very last step is no turning point, since the curve may still be falling.)
#
# That alone is a weak test. The runs of one problem are much alike, so a *clock*, which always
# names their median step of least loss, may be near it in most of them. On the toy problems we
# therefore ask for more: a run whose loss turns late should also peak late. We fit a line through
# the runs of each problem, with the logarithm of the peak's step against that of the least loss's
# step. Its slope is 1 if the two are in proportion, and 0 if they are unrelated. The intervals are
# over the seeds.


# %%
def together(peak, least, end):
    return (peak < end) & (least < end) & (least / peak).between(0.5, 2)


def slopes(guess):  # one for each problem
    logs = np.log(pd.DataFrame({"least": turns.least, "guess": guess}))
    return [slope_of(own.least, own.guess) for _, own in logs.groupby(level=0)]


def follows(guess):  # the rule, given a step for each run
    near = together(guess, turns.least, turns.end)
    return near.mean() > 0.5 and all(slope.low > 0 for slope in slopes(guess))


clock = turns.groupby("dimension").least.transform("median")
near_peak = together(turns.peak, turns.least, turns.end)
near_clock = together(clock, turns.least, turns.end)
in_1d, in_2d = slopes(turns.peak)
print(f"the peak is near:  {share_of(near_peak):.0%}")
print(f"the clock is near: {share_of(near_clock):.0%}")
print(f"slope in 1-D: {in_1d:.2f}")
print(f"slope in 2-D: {in_2d:.2f}")
assert changed or (follows(turns.peak) and near_clock.sum() == near_peak.sum())
assert changed or (in_1d.includes(1) and in_2d.includes(1))

# %% [markdown]
# The clock is near the least loss as often as the peak is. But both slopes are near 1, and clear of
# 0. So on these problems the peak does carry news of its own run, which a clock cannot.
#
# :::{dropdown} How the rule was chosen
# The paper gives no tolerance. The generous factor of 2 is set with our runs in view: under a
# factor of 1.25, most of them would fail. In one run the loss is still falling at the last step,
# and we do not count that as agreement. The demand on the slopes is ours, and is also made with the
# runs in view. The empty rivals are the clock, and the peaks dealt out to the wrong seeds.
# :::
#
# (verdict-jin-figure-5)=
# :::{admonition} Figure 5
# :class: claim
#
# **Claim.** On the 1-D and 2-D problems $\delta_f$ rises and falls, and the test loss falls and
# rises with it.
#
# **Rule.** In most runs both turn before the end, at steps within a factor of 2. And in each
# problem, the slope of one step against the other is clearly above 0.
# :::

# %% tags=["hide-input"]
assert changed or (turns.least / turns.peak).between(0.8, 1.25).mean() < 0.5
assert changed or (turns.least == turns.end).sum() == 1
rng = np.random.default_rng(seed)
dealt = (
    turns.groupby(level=0).peak.transform(rng.permutation) for _ in range(1000)
)
toy_rivals = {"A clock is often near, but has no slope": follows(clock)}
toy_rivals |= by_chance("A shuffle of the peaks", list(map(follows, dealt)))
toy_doubts = {
    "A slope's interval includes 0": in_1d.includes(0) or in_2d.includes(0),
    "The share's interval includes 1/2": share_of(near_peak).includes(0.5),
}
verdict(
    "jin",
    "Figure 5",
    ours=f"""They turn together in {share_of(near_peak):.0%} of the runs. Across
    seeds the slope is {in_1d:.2f} in 1-D, and {in_2d:.2f} in 2-D""",
    agrees=follows(turns.peak),
    rivals=toy_rivals,
    doubts=toy_doubts,
    caveat=f"""The loss rises because of the buffer's target (1/2, 1/2). Outside the
    buffer it falls to the end in {still_falling.sum()} of {len(turns)} runs""",
)

# %% [markdown]
# On MNIST, too, one fixed epoch would lie near the least loss. But the paper's claim is about the
# course of *one run*, and Figure 6 suggests a test of that: where the loss of a run has a spike,
# its $\Delta_f$ dips. We take the changes of both curves from one epoch to the next, from epoch 20
# on, when the early rise and fall that all runs share is over. Their correlation is $-1$ if the
# curves mirror each other, and 0 if they are unrelated. The rival is now one fixed curve, the mean
# $\Delta_f$ of the first ten seeds.


# %%
def mirroring(guess, method="pearson"):  # the mean correlation within a run
    ours, loss = (each.loc[20:].diff() for each in (guess, curves.test_loss))
    return mean_of(ours.corrwith(loss, method=method))


def consistent(guess):  # the rule, given a curve for each seed
    near = together(guess.idxmax(), best.least, curves.index[-1])
    return near.mean() > 0.5 and mirroring(guess).value < -0.3


mean_curve = stand_in(earlier, c=0.9).mean(axis=1)
fixed_curve = pd.DataFrame(dict.fromkeys(best.index, mean_curve))
agree = share_of(together(best.peak, best.least, curves.index[-1]))
own, blind = mirroring(paper_stand_in), mirroring(fixed_curve)
print(f"turn together: {agree:.0%}")
print(f"Delta_f:       {own:z.2f}")
print(f"fixed curve:   {blind:z.2f}")
assert changed or (consistent(paper_stand_in) and blind.includes(0))

# %% [markdown]
# Within a run, $\Delta_f$ does mirror the test loss, and the fixed curve does not. Three more
# numbers say how far that goes.

# %%
by_rank = mirroring(paper_stand_in, "spearman")
by_loss = mirroring(-curves.train_loss)
across = slope_of(np.log(best.least), np.log(best.peak))
print(f"by ranks:   {by_rank:z.2f}")
print(f"loss alone: {by_loss:z.2f}")
print(f"slope:      {across:z.2f}")
assert changed or own.value < by_rank.value < 0
assert changed or (own.includes(by_loss.value) and across.includes(0))

# %% [markdown]
# - With each change replaced by its rank, the correlation is weaker, so a few large spikes carry
#   much of it.
# - The training loss alone, with its sign reversed, mirrors the test loss just as well. So the
#   spikes come from the reserve; what the norms add is the early peak.
# - The slope across seeds cannot be told from 0. Unlike on the toy problems, we see no sign that a
#   seed whose loss turns late also peaks late.
#
# (verdict-jin-figure-6)=
# :::{admonition} Figure 6
# :class: claim
#
# **Claim.** During a run on MNIST, with $c = 0.9$, $\Delta_f$ is consistent with the test loss, and
# peaks near its least value.
#
# **Rule.** On ten seeds that were run after the rule was fixed, most runs turn together, as for
# Figure 5. And from epoch 20 on, the changes of the two curves have a mean correlation below
# $-0.3$.
# :::

# %% tags=["hide-input"]
orders = (rng.permutation(best.index) for _ in range(1000))
tries = [consistent(paper_stand_in.set_axis(order, axis=1)) for order in orders]
digit_rivals = {
    f"A fixed curve correlates at {blind:z.2f}": consistent(fixed_curve)
}
digit_rivals |= by_chance("A shuffle of the curves", tries)
digit_doubts = {
    "The correlation's interval includes -0.3": own.includes(-0.3),
    "On MNIST the share's interval includes 1/2": agree.includes(0.5),
}
verdict(
    "jin",
    "Figure 6",
    ours=f"""They turn together in {agree:.0%} of the runs, and their changes
    correlate at {own:z.2f}. The slope across seeds is {across:z.2f}""",
    agrees=consistent(paper_stand_in),
    rivals=digit_rivals,
    doubts=digit_doubts,
    caveat=f"""The hand-picked c sets the timing: other values move the peak from
    epoch {peaks.min():g} to {peaks.max():g}. The training loss with its sign
    reversed has no early peak, and still correlates at {by_loss:z.2f}""",
)

# %% [markdown]
# (verdict-jin-abstract-test-loss-follows-smoothness)=
# :::{admonition} Abstract: test loss follows smoothness
# :class: claim
#
# **In plain words.** Is a network's loss on new data least when the network is smoothest?
#
# **Claim.** Test loss and smoothness are clearly consistent during training.
#
# **Rule.** The rules of Figures 5 and 6 are both met.
# :::

# %% tags=["hide-input"]
verdict(
    "jin",
    "Abstract: test loss follows smoothness",
    ours=f"""The two moments lie within a factor of 2 of each other in
    {near_peak.mean():.0%} of the runs on toy problems, and in {agree.value:.0%} of
    those on handwritten digits""",
    agrees=follows(turns.peak) and consistent(paper_stand_in),
    rivals=toy_rivals | digit_rivals,
    doubts=toy_doubts | digit_doubts,
    caveat="""On the toy problems the loss rises only where both labels are correct,
    and on the digits the timing depends on a constant that is chosen by hand""",
)

# %% [markdown]
# ## What we learned
#
# Smoothness has a peak because the reserve of confidence is limited and the steepness is not. The
# test loss is least at roughly the same time. On the toy problems the two move together from run to
# run. On MNIST, a stand-in for the smoothness mirrors the loss within each run, given a well-chosen
# constant. But a rising loss is not the same thing as more mistakes, and
# [the next chapter](stopping.py) asks what we gain by stopping at the peak.
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# Hold $\epsilon$ at 0.25 instead of tying it to the loss. Does $\delta_f(0.25)$ have a peak in our
# 1-D run?
# :::
#
# :::{dropdown} Solution
# No. With the numerator fixed, only the steepness is left, and that grows throughout. So the
# network does not become gentler in the first part of training. The rise of $\delta_f$ is all due
# to the growing reserve, and "smoothest" in this chapter always means "smoothest for its
# confidence".
# :::

# %% tags=["solution"]
places = fitted[:: len(fitted) // 4]
held = [inverse_modulus(snapshots[place], 0.25).lower for place in places]
for step, delta_f in zip(history.step[places], held, strict=True):
    print(f"step {step:4}: {delta_f:.3f}")
assert changed or held == sorted(held, reverse=True)

# %% [markdown]
# :::{admonition} Exercise 2
# :class: exercise
#
# A buffer point has the target $(\frac12, \frac12)$, and the network gives the two labels the
# probabilities $q$ and $1 - q$. Which $q$ has the least loss, and what happens as $q$ tends to 1?
# Suggest a loss that respects the label sets.
# :::
#
# :::{dropdown} Solution
# The loss is $-\frac12\ln\big(q(1 - q)\big)$. It is least at $q = 1/2$, where it is $\ln 2$, and it
# grows without limit as $q$ tends to 1, although that answer is correct. A loss in the spirit of
# the label sets is minus the logarithm of the *total* probability of the correct labels. With two
# classes that is 0 throughout the buffer, so its curve is the green one, scaled by the share of the
# points that lie outside.
# :::

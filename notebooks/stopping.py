# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # Does stopping at the peak help?
#
# When should training end? The usual answer is to set some labelled data aside as a **validation
# set**, and to keep the network that does best on it. That costs data. Jin et al. suggest a rule
# that costs none: watch the smoothness, which needs only the training set, and stop when it begins
# to fall. They conclude from the [curves of smoothness during training](training.py) that this
# prevents overfitting, but they do not measure what it gains.
#
# After this chapter you can add the rule to a training loop, and say when it does what the paper
# claims and when a validation set is the better tool. The symbols are in the
# [notation](../book/notation.md#notation-jin).

# %% tags=["parameters"]
scale = "stored"  # or "paper", to train all the networks on this machine
seed = 0  # draws the small run and the random stops
c = 0.9  # the small run's confidence that counts as no reserve, from 0.5 to 0.99

# %% tags=["imports"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch
from torch.nn.functional import cross_entropy

from booklib.data.toy import load_table
from booklib.experiments.registry import results
from booklib.experiments.training_curves import epoch_history
from booklib.methods.resampling import by_chance
from booklib.methods.uncertainty import bootstrapped, mean_of
from booklib.pages.display import (
    note_if_changed,
    panels,
    run_of,
    show,
    table,
    use_style,
)
from booklib.pages.verdicts import verdict
from paperlib import SmoothnessStopper
from paperlib.reporting.style import GREEN, GREY, ORANGE
from paperlib.training.networks import dense_network

use_style()
rng = np.random.default_rng(seed)
changed = note_if_changed((scale, seed, c) != ("stored", 0, 0.9))

# %% [markdown]
# ## The rule in a plain loop
#
# We start small, with scikit-learn's digits. From the measurements of
# [`epoch_history`](training.py#jin-figure-6) we form the stand-in $\Delta_f$ after each epoch.


# %%
def with_stand_in(runs, c=0.9):
    reserve = np.exp(-runs.train_loss) - c
    return runs.assign(smoothness=reserve / runs.spectral_product)


digits = load_table("digits", seed)
history = epoch_history(digits, epochs=60, seed=seed, batch_size=100, device="cpu")
curve = with_stand_in(history.set_index("epoch"), c).smoothness

# %% [markdown]
# "Stop when it begins to fall" can be read in two ways. Taken to the letter, we stop at the **first
# fall**, however slight, and keep the checkpoint before it. Taken in spirit, we want the **peak**,
# which is what the arrows in the paper's figures point to. In both readings we wait until there is
# a reserve at all. If there never is one, or the curve never falls, we train to the end.


# %%
def first_fall(curve):
    about_to_fall = (curve > 0) & (curve.shift(-1) < curve)
    return about_to_fall.idxmax() if about_to_fall.any() else curve.index[-1]


def peak(curve):
    return curve.idxmax() if curve.max() > 0 else curve.index[-1]


print(f"first fall: epoch {first_fall(curve)}   peak: epoch {peak(curve)}")
assert changed or first_fall(curve) < peak(curve)

# %% [markdown]
# In a live run one cannot know that a peak is the highest. The library's `SmoothnessStopper`
# compromises: when five checks in a row have set no new record, it restores the weights of the
# record and tells the loop to stop. Here it is in an ordinary training loop, which goes through the
# same shuffled batches as the run above.

# %%
x = torch.as_tensor(digits.x_train)
y = torch.as_tensor(digits.y_train)
model = dense_network([64, 100, 100, 10], seed=seed, dtype=torch.float64)
optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
stopper = SmoothnessStopper(model, c=c)

for epoch in range(1, 61):
    shuffled = np.random.default_rng([seed, epoch - 1]).permutation(len(x))
    for batch in torch.as_tensor(shuffled).split(100):
        optimizer.zero_grad()
        cross_entropy(model(x[batch]), y[batch]).backward()
        optimizer.step()
    if stopper.step(x, y):
        print(f"stopped at epoch {epoch}, back to epoch {stopper.best_check + 1}")
        break
else:
    print("the rule never fired")
assert changed or stopper.best_check + 1 == peak(curve)

# %% [markdown]
# Did it restore the record? We work out $\Delta_f$ by hand for the network that we are left with.

# %%
with torch.no_grad():
    reserve = np.exp(-cross_entropy(model(x), y).item()) - c
    norms = [np.linalg.norm(layer.weight, 2) for layer in model[::2]]
print(f"by hand {reserve / np.prod(norms):.5f}, record {max(stopper.history):.5f}")
assert np.allclose(stopper.history, curve[: len(stopper.history)])

# %% tags=["hide-input"]
_, axes = plt.subplots(figsize=(4.7, 2.8))
axes.plot(curve)
for name, epoch, marker, colour, size in [
    ("first fall", first_fall(curve), "s", GREEN, 10),
    ("peak", peak(curve), "o", ORANGE, 6),
]:
    axes.plot(epoch, curve[epoch], marker, color=colour, ms=size, label=name)
axes.set(xlabel="epoch", ylabel=r"$\Delta_f$")
if curve.max() > 0:
    axes.set_ylim(0, 1.15 * curve.max())
axes.legend(loc="lower right")
show("A curve that rises from zero to a broad peak")

# %% [markdown]
# > $\Delta_f$ on the small digits, with the epoch that each reading of the rule picks.
#
# The curve wobbles a little, and the first fall is one such wobble, some way before the peak. The
# stopper's patience carries it past that. To learn whether the rule is any good we need more test
# points than these digits have, and more than one run.
#
# (stopping-on-mnist)=
# ## What stopping does to the test loss
#
# By overfitting the paper means that the *test loss* turns upward, and it speaks of data whose
# labels are correct. So we go back to the runs of Figures [5](training.py#jin-figure-5) and
# [6](training.py#jin-figure-6), and ask what test loss each rule would have left us with. For
# comparison we add training to the end, and the best checkpoint in hindsight.
#
# On the toy problems that loss [includes the buffer](training.py#soft-labels), and the rule watches
# the certified $\delta_f$. (In two dimensions that is a little below the true one, and can dip when
# the true one does not.) On MNIST it watches $\Delta_f$ with the paper's $c = 0.9$.

# %%
toy = results("toy_smoothness", scale).query("n in (20, 400)").set_index("step")
mnist = results("mnist_smoothness", scale).set_index("epoch")
problems = {
    "1-D": toy.query("dimension == 1").rename(columns={"lower": "smoothness"}),
    "2-D": toy.query("dimension == 2").rename(columns={"lower": "smoothness"}),
    "MNIST": with_stand_in(mnist.query("wrong == 0 and held_out == 0")),
}
rules = {
    "First fall": lambda run: first_fall(run.smoothness),
    "Peak": lambda run: peak(run.smoothness),
    "No stopping": lambda run: run.index[-1],
    "Hindsight": lambda run: run.test_loss.idxmin(),
}


def picked(runs, rule):  # the checkpoint that the rule keeps, for each seed
    return pd.concat(run.loc[[rule(run)]] for _, run in runs.groupby("seed"))


loss = pd.DataFrame(index=pd.Index(rules, name="Rule"))
for name, runs in problems.items():
    loss[name] = [picked(runs, rule).test_loss.mean() for rule in rules.values()]
assert changed or loss["1-D"]["First fall"] > loss["1-D"]["No stopping"]
assert changed or loss["1-D"]["No stopping"] < 1.2 * loss["1-D"]["Hindsight"]
source = run_of("mnist_smoothness", scale)
table(loss.reset_index(), source)

# %% [markdown]
# > The test loss that each rule leaves us with, as a mean over the seeds. The toy problems come
# > from the experiment `toy_smoothness`.
#
# In each column, the last two rows mark out how much there is to gain. On the 1-D problem, the
# first fall is worse than not stopping at all: the smoothness wobbles on its way up, and the rule
# takes the first wobble for the peak. That will matter again when we
# [let the training set grow](data_size.py#no-kappa). From here on we use the peak.
#
# Merely beating the last checkpoint would show little, since any stop in the second half of a run
# is likely to do that. So we ask what share of the rise, from the least loss to the last, the peak
# avoids. The intervals are over the seeds.


# %%
def avoided(kept, end, least):  # the share of the rise in the mean loss
    return (end - kept).mean() / (end - least).mean()


shares = {}
for name, runs in problems.items():
    three = (picked(runs, rules[r]) for r in ("Peak", "No stopping", "Hindsight"))
    shares[name] = bootstrapped(avoided, *(kept.test_loss for kept in three))
    print(f"{name:5} peak avoids {shares[name]:.0%}")
assert changed or min(shares["2-D"].low, shares["MNIST"].low) > 0.8
assert changed or (shares["1-D"].includes(0.5) and shares["1-D"].high < 0.75)

# %% [markdown]
# On MNIST and in two dimensions, the peak avoids nearly all of the rise. In one dimension there is
# little rise to avoid, and ten seeds leave the share wide open.
#
# Did we need to watch each run for that? Let us try a **clock**, which stops a run at the one step
# where the *other* seeds of its problem have their least mean test loss.


# %%
def stopped_at(losses, rows):  # kept, end and least, given each seed's stop
    return losses[rows, range(len(rows))], losses[-1], losses.min(axis=0)


histories, clock = [], {}
for name, runs in problems.items():
    losses = runs.pivot(columns="seed").test_loss.values  # checkpoints by seeds
    others = losses.sum(axis=1, keepdims=True) - losses
    clock[name] = bootstrapped(avoided, *stopped_at(losses, others.argmin(axis=0)))
    histories.append(losses)
    print(f"{name:5} clock avoids {clock[name]:.0%}")
assert changed or all(shares[name].low < clock[name].value for name in clock)

# %% [markdown]
# The peak is not clearly better than the clock, because the runs of one problem are so much alike.
# Its merit lies elsewhere: it needs no test loss and no earlier runs, while the clock has to be set
# anew for each problem, from both.
#
# ## The test error, and wrong labels
#
# Someone who trains a classifier usually cares about its *error*, and turns to early stopping above
# all when some training labels are wrong. These two questions are ours, not the paper's.
#
# We have trained the same network on MNIST with a fifth of the training labels changed to another
# digit, picked at random. The test labels are always true. Our yardstick is a validation set:
# train on 50,000 images, and keep the epoch with the least error on the other 5,000, whose labels
# are just as noisy. (These are the options `wrong` and `held_out` of `epoch_history`.) Since the
# choice of $c$ matters, we also give the rule a second chance with $c = 0.5$.

# %%
picks = {}
for wrong, runs in mnist.groupby("wrong"):
    whole, split = runs[runs.held_out == 0], runs[runs.held_out > 0]
    picks[wrong] = {
        "peak, c = 0.9": picked(with_stand_in(whole, 0.9), rules["Peak"]),
        "peak, c = 0.5": picked(with_stand_in(whole, 0.5), rules["Peak"]),
        "no stopping": picked(whole, rules["No stopping"]),
        "validation": picked(split, lambda run: run.validation_error.idxmin()),
    }
error = pd.DataFrame(picks).map(lambda kept: kept.test_error.mean())
when = pd.DataFrame(picks).map(lambda kept: np.median(kept.index))
assert changed or error[0].idxmax() == when[0].idxmin() == "peak, c = 0.5"
assert changed or (when[0].min() == 1 and error[0.2].idxmin() == "validation")

# %% tags=["remove-input"]
columns = {"True labels": error[0], "At epoch": when[0]}
columns |= {"20% wrong": error[0.2], "At epoch ": when[0.2]}
summary = pd.DataFrame(columns).reset_index(names="Rule")
table(summary, source, formats=["", ".2%", ".0f", ".1%", ".0f"])

# %% [markdown]
# > The mean test error on MNIST, and the median epoch that each rule picks. The runs with wrong
# > labels or a validation set have three seeds, and the others twenty.

# %% tags=["hide-input"]
for axes, (wrong, kept) in zip(panels(2), picks.items(), strict=True):
    whole = mnist[(mnist.wrong == wrong) & (mnist.held_out == 0)]
    curves = whole.pivot(columns="seed", values="test_error")
    axes.plot(curves, color=GREY, lw=0.6, alpha=0.5)
    for (rule, own), marker in zip(kept.items(), "soxD", strict=True):
        axes.plot(own.test_error, marker, label=rule, ms=7, mfc="none", mew=1.3)
    title = f"{wrong:.0%} wrong labels" if wrong else "true labels"
    axes.set(title=title, xlabel="epoch", ylabel="test error", ylim=(0, None))
    if not wrong:
        axes.set_ylim(0, 0.1)
        axes.legend(loc="upper right")
show("Test error by epoch, with each rule's picks", source)

# %% [markdown]
# > Grey lines are the runs on all 55,000 images. The validation rule trains on fewer, so its marks
# > lie a little off them. The two vertical scales differ.
#
# With true labels, the paper's rule stops at a higher error than training to the end would give.
# This is the parting of loss and error that we saw in Figure 6. With $c = 0.5$ the peak comes at
# the very first epoch, when the error is higher still.
#
# With wrong labels, the error first falls, and then climbs as the network memorizes them. The
# validation set catches the turn. The rule with $c = 0.9$ never fires, and with $c = 0.5$ it fires
# late. To see why, look at the highest value that $e^{-L}$ ever takes in these runs.

# %%
noisy = mnist[(mnist.wrong > 0) & (mnist.held_out == 0)]
highest = np.exp(-noisy.train_loss.min())
print(f"highest exp(-L): {highest:.2f}")
assert changed or 0.5 < highest < 0.9
assert changed or when[0.2]["peak, c = 0.5"] > 2 * when[0.2]["validation"]

# %% [markdown]
# It stays below 0.9, so with that $c$ there is never a reserve. In general, $\Delta_f$ is positive
# only once the mean training loss $L$ is below $-\ln c$. With this many wrong labels, a network can
# get there only by memorizing some of them, even for $c = 0.5$, as Exercise 1 shows. So the rule
# cannot fire until the harm has begun.
#
# To put intervals on both findings we compare the rules seed by seed. With true labels we take the
# change in the error that stopping makes, in percentage points. With wrong ones we take the better
# value of $c$, and ask how much it gains, as a share of what the validation set gains.


# %%
def errors(wrong, rule):  # one for each seed
    return picks[wrong][rule].test_error.to_numpy()


def change(kept):
    return mean_of(100 * (kept - errors(0, "no stopping")))


def gain(kept):
    end = errors(0.2, "no stopping")
    return mean_of((end - kept) / (end - errors(0.2, "validation")).mean())


true_peak, wrong_peak = errors(0, "peak, c = 0.9"), errors(0.2, "peak, c = 0.5")
print(f"true labels:  {change(true_peak):+.2f}")
print(f"wrong labels: {gain(wrong_peak):.0%}")
assert changed or (change(true_peak).low > 0 and gain(wrong_peak).high < 0.5)

# %% [markdown]
# With true labels the peak *raises* the error, and with wrong ones it makes less than half of the
# gain.
#
# ## One verdict and two answers
#
# The paper's claim is about the loss, so only the first box below judges the paper. In all three,
# the empty rival is a stop at a checkpoint drawn at random.
#
# :::{dropdown} How the rules were chosen
# The paper's introduction does say that "the trend of the expected accuracy is consistent with the
# smoothness". But that is a loose summary of Figures 5 and 6, which show only the test loss, and
# its abstract and conclusion state the same finding of the loss. And its theory has no room for a
# wrong label.
#
# To *prevent* the rise of the loss, we ask that the peak avoid more than half of it. That limit is
# ours: had we asked for three quarters, the 1-D problem would be a clear miss.
#
# With wrong labels, a stop at almost any epoch gains something, since the error climbs for most of
# the run. So we ask for nine tenths of what the validation set gains. This limit is set with the
# runs in view: the peak would miss one half too, but random stops would often meet that, and the
# test could not tell.
#
# Here the clock is no empty rival, since it has seen the test losses that the rule does without.
# :::
#
# (verdict-jin-section-5-stop-at-the-peak)=
# :::{admonition} Section 5: stop at the peak
# :class: claim
#
# **Claim.** Stopping when the smoothness begins to fall prevents overfitting, that is, the rise of
# the test loss.
#
# **Rule.** We read the paper's "begins to decrease" as the peak, the maximum over the whole run. On
# each of the paper's three problems, stopping there avoids more than half of the rise in the mean
# test loss.
# :::


# %% tags=["hide-input"]
def random_stop(losses):
    rows = rng.integers(len(losses), size=losses.shape[1])
    return avoided(*stopped_at(losses, rows))


tries = [min(map(random_stop, histories)) > 0.5 for _ in range(1000)]
verdict(
    "jin",
    "Section 5: stop at the peak",
    ours=f"""The peak avoids {shares["MNIST"]:.0%} of the rise on MNIST,
    {shares["2-D"]:.0%} in 2-D and {shares["1-D"]:.0%} in 1-D. A fixed step does as
    well, but needs earlier test losses""",
    agrees=min(share.value for share in shares.values()) > 0.5,
    rivals=by_chance("A random stop", tries),
    doubts={
        f"On the {name} problem the interval includes one half": share.includes(0.5)
        for name, share in shares.items()
    },
    caveat="""One must wait for the real peak. In 1-D, stopping at the very first
    fall is worse than not stopping""",
)

# %% [markdown]
# (verdict-ours-stopping-and-the-test-error)=
# :::{admonition} Stopping and the test error
# :class: claim
#
# **Question.** With true labels, does stopping at the peak of smoothness also lower the test error?
#
# **Rule.** The interval for the change in the error lies below 0.
# :::


# %% tags=["hide-input"]
def at_random(wrong):  # 1,000 tries, each with an error for each seed
    runs = mnist[(mnist.wrong == wrong) & (mnist.held_out == 0)].groupby("seed")
    return np.transpose([rng.choice(run.test_error, 1000) for _, run in runs])


verdict(
    "ours",
    "Stopping and the test error",
    ours=f"""On MNIST, stopping at the peak changes the error by
    {change(true_peak):+.2f} percentage points""",
    agrees=change(true_peak).high < 0,
    rivals=by_chance("A random stop", [change(e).high < 0 for e in at_random(0)]),
    doubts={"The interval includes 0": change(true_peak).includes(0)},
)

# %% [markdown]
# (verdict-ours-stopping-with-wrong-labels)=
# :::{admonition} Stopping with wrong labels
# :class: claim
#
# **Question.** Does stopping at the peak of smoothness protect against wrong training labels?
#
# **Rule.** It makes at least nine tenths of the gain that a validation set makes.
# :::

# %% tags=["hide-input"]
gains = np.array([gain(kept).value for kept in at_random(0.2)])
assert changed or np.mean(gains >= 0.5) > 0.2  # they would often meet one half
verdict(
    "ours",
    "Stopping with wrong labels",
    ours=f"""With a fifth of the labels wrong, the better of two settings of the
    rule makes {gain(wrong_peak):.0%} of the gain that a validation set makes""",
    agrees=gain(wrong_peak).value >= 0.9,
    rivals=by_chance("A random stop", (gains >= 0.9).tolist()),
    doubts={"The interval includes the limit": gain(wrong_peak).includes(0.9)},
)

# %% [markdown]
# ## What we learned
#
# The rule is about the loss, and where that rises much, the peak avoids most of the rise. It looks
# for the moment at which more confidence stops being worth the steepness that it costs, which is of
# use if you want probabilities that are not overconfident. A step that is fixed from earlier test
# losses does as well, but the rule needs no such data. It does not look at the error, and it
# presumes that the training labels deserve to be fitted. Where they may not, use a validation set.
#
# The paper's remaining experiments use the rule for another purpose. They stop at the first fall,
# and take the value reached as a measure of how smooth a network can get.
# [The next chapter](network_size.py) asks how that depends on its size.
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# Suppose that a model knows every image's true digit, and knows that 20% of the recorded labels are
# spread evenly over the nine others, but has not memorized which. What is the best $e^{-L}$ that it
# can expect on the training set? Is that above even $c = 1/2$?
# :::
#
# :::{dropdown} Solution
# The expected cross-entropy is least when the model states the real probabilities of the recorded
# label: 0.8 for the true digit and $0.2/9$ for each of the others. Then
#
# $$
# L = -0.8\ln 0.8 - 0.2\ln\frac{0.2}{9},
# $$
#
# and the cell below finds $e^{-L}$ well under one half. So the ideal classifier has a negative
# $\Delta_f$ for every $c$ that the theory allows, and the rule would train on past it.
# :::

# %% tags=["solution"]
least_loss = -0.8 * np.log(0.8) - 0.2 * np.log(0.2 / 9)
print(f"exp(-L) = {np.exp(-least_loss):.2f}")
assert np.exp(-least_loss) < 0.5

# %% [markdown]
# :::{admonition} Exercise 2
# :class: exercise
#
# Write $\Delta_f = (q - c)/P$, where $q = e^{-L}$ and the product of norms $P$ both grow with time.
# Show that a larger $c$ cannot move the peak to an earlier epoch.
# :::
#
# :::{dropdown} Solution
# Raising $c$ by some amount $a$ subtracts $a/P$ from the curve. Since $P$ grows, an earlier epoch
# loses more than a later one. So an epoch before the old peak, which was no higher than the peak to
# begin with, is now further below it. The new peak lies at the old one or after it, just as we
# found for [Figure 6](training.py#jin-figure-6).
# :::

# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# ---
# numbering: {equation: false}
# ---
# # Thirty years on
#
# Bartlett's paper is from 1996, and that of Jin et al. from 2020. Both ask why a network with more
# weights than examples can generalize, and we have followed each to a number. Set on the same
# tasks, which says more? And where do they stand among the things that have been learned since?
#
# After this chapter you can compare the book's bounds fairly, tell a measure that *bounds* the
# error from one that merely *follows* it, and find your way into the later literature.
#
# We use the letters of both halves: the [notation](../book/notation.md#notation-jin) of Jin et al.,
# and [Bartlett's](../book/notation.md#notation-bartlett). Here is what we have met.
#
# | Bound | Rests on | Pays for |
# |---|---|---|
# | [Jin et al.](bounds.py#jin-theorem-3-2) | Smoothness | The distance to the nearest example |
# | [Bartlett](machinery.py#bartlett-theorem-1) | Large margins | The sum of the absolute weights |
# | [PAC-Bayes](pac_bayes.py#pac-bayes-margin-bound) | Large margins | The sum of their squares |
# | [Prototypes](cover_certificate.py#compression-bound) | A few decisive examples | Their number |
# | [Picked network](picked_network.py) | The same | Its picks and its mistakes |

# %% tags=["parameters"]
scale = "stored"  # or "paper", to train on MNIST on this machine
seed = 0  # of the small digits' split, their networks and the random rivals

# %% tags=["imports"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from booklib.data.changes import with_wrong_labels
from booklib.data.toy import load_table
from booklib.experiments import published
from booklib.experiments.later_bounds import FASHION, HALVES, PAIRS, TEN
from booklib.experiments.registry import results
from booklib.experiments.side_by_side import (
    AXES,
    BASELINE,
    both_papers,
    jin_bound,
    later_norms,
    ordinary_network,
    same_task,
)
from booklib.methods.constant_answer import (
    constant_bound,
    constant_error,
    digit_counts,
)
from booklib.methods.following import follows
from booklib.methods.resampling import by_chance, jackknifed
from booklib.pages.display import (
    note_if_changed,
    panels,
    run_of,
    show,
    show_code,
    table,
    up,
    use_style,
)
from booklib.pages.verdicts import verdict
from paperlib.datasets.split import Split
from paperlib.reporting.rounding import outward, round_down, round_up
from paperlib.reporting.style import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY

use_style()
changed = note_if_changed((scale, seed) != ("stored", 0))

# %% [markdown]
# ## Both papers on the same tasks
#
# So far each paper has had networks of its own. We now give every bound the same three tasks from
# MNIST: the easy pair 0 against 1, the hard pair 4 against 9, and the digits 0 to 4 against 5 to 9.
#
# A network that is trained *for* a bound has an advantage over one that is not. So we first train
# one ordinary network for each task, with 64 tanh units and no limit on its weights, and apply both
# papers to it. Bartlett's own theorems have constants that are unspecified or huge, so his rows use
# [our $\ell_1$ certificate](certificate.py), which proves his idea with later tools. The rows for
# Jin et al. use their theorem as it stands. Then we let each paper have its best case. For
# Bartlett, that is a network trained under a [budget](weight_size.py#within-a-budget) for its
# weights. For Jin et al., it is the smoothest network that [Theorem 3.3](bounds.py#jin-theorem-3-3)
# allows, whether or not training could ever find it.
#
# First come the ordinary network and the bound of Jin et al. The library's `Evidence` takes the
# measurements that their theorem needs: the distances from test to training images, the largest
# training loss, and a lower bound on $\delta_f$.

# %% tags=["remove-input"]
show_code(ordinary_network, jin_bound)

# %% [markdown]
# The race on one task is the next function. Its last part trains the
# [network under a budget](certificate.py#mnist-certificate) that we certified before.

# %% tags=["remove-input"]
show_code(same_task)

# %% [markdown]
# We run it on the zeros and ones among scikit-learn's small digits. Every bound is rounded up. The
# best case for Jin et al. is rounded down, since it says how low their bound could possibly be.

# %%
digits = load_table("digits", seed)
race = same_task(digits.only([0, 1]), steps=300, seed=seed, device="cpu")
jin, free, tested, at_best, budget = (row["bound"] for row in race)
print(f"Jin et al., ordinary network {up(jin, 1)}")
print(f"Bartlett, ordinary network   {up(free, 1)}")
print(f"Jin et al., at best          {round_down(at_best, 1)}")
print(f"Bartlett, under a budget     {up(budget, 1)}")
print(f"held-out set                 {up(tested, 2)}")
assert changed or tested < 0.5 < min(jin, free, at_best, budget)

# %% [markdown]
# Neither paper beats a coin, on the ordinary network or at its best. The last line does, by
# counting the ordinary network's mistakes on the test images.
#
# (league-table)=
# ## The league table
#
# Now the same race on MNIST, with two harder tasks added: all ten digits, and the ten kinds of
# clothes in Fashion-MNIST. The two papers are joined by the later bounds, from
# [`certify_weights`](pac_bayes.py#certify-weights),
# [`certify_cover`](cover_certificate.py#certify-cover) and
# [`certify_network`](picked_network.py#certify-network), and by a plain held-out set, which is here
# a sixth of the same training set. The rows in italics are figures that others have published.

# %% tags=["hide-input"]
same = results("same_tasks", scale).set_index(["method", "digits"])
later = results("certificates", scale).set_index(["method", "task"])
source = "Stored runs." if scale == "stored" else "Run on this machine."
all_digits = results("mnist_certificates", scale).iloc[0]
titles = {"0v1": "0 v 1", "4v9": "4 v 9", HALVES: "0–4 v 5–9"}
titles |= {TEN: "Ten digits", FASHION: "Fashion"}
JIN, AT_BEST = "Jin et al., ordinary network", "Jin et al., at best"
FREE, BUDGET = "Bartlett, ordinary network", "Bartlett, under a budget"
papers = {
    JIN: same.bound["theorem-3.2"],
    FREE: same.bound["l1-free"],
    AT_BEST: same.bound["theorem-3.2-floor"],
    BUDGET: same.bound["l1-budget"],
}
methods = {
    "pac-bayes-pixels": "PAC-Bayes, pixels",
    "pac-bayes": "PAC-Bayes, strokes",
    "cover-pixels": "Prototypes, pixels",
    "cover": "Prototypes, strokes",
    "network": "Picked CNN",
    "ordinary": "Ordinary CNN, by disagreement",
    "holdout": "Held-out set, CNN",
    "holdout-strokes": "Held-out set, strokes",
}
league = pd.DataFrame(
    papers | {name: later.bound[method] for method, name in methods.items()}
).T.reindex(columns=list(titles))
league.loc[JIN, TEN] = all_digits.mean_distance / all_digits.lower
league.loc[AT_BEST, TEN] = all_digits.mean_distance / (all_digits.empirical_gap / 2)
printed = published.later_work().reindex(columns=list(titles))

cells = league.map(outward, up=True, na_action="ignore").astype(object)
cells.loc[[AT_BEST]] = league.loc[[AT_BEST]].map(
    outward, up=False, na_action="ignore"
)
italics = printed.map("*{}*".format, na_action="ignore").rename("*{}*".format)
cells = pd.concat([cells, italics]).fillna("–").rename(columns=titles)
table(cells.reset_index(names="Bound on the error"), source)

# %% [markdown]
# > Our rows are on raw pixels, unless they say strokes. A dash marks a bound that does not apply or
# > was not run. The row "at best" is rounded down, and our other rows are rounded up.
#
# The rows do not all rest on the same things.
#
# - **Jin et al.** We assume the largest separation gap that the training set allows, and estimate
#   the cover from the test images. The two-class tasks draw on all of MNIST's training images, so
#   the row "at best" differs a little from [our earlier figures](usefulness.py#vacuous-on-mnist).
#   On ten digits the network is that of their Figure 6. Theorem 3.2 applies only to a network that
#   fits every training label.
# - **Bartlett.** These rows are our certificate, with $\delta = 0.05$.
# - **Our later rows** keep the small $\delta$ of their chapters, and their assumption about tuning
#   on these images.

# %% tags=["hide-input"]
both = pd.concat([league, printed])
plt.figure(figsize=(4.4, 8.5))
plt.axvspan(1, 1000, color=GREY, alpha=0.13, lw=0)
plt.axvline(0.5, color=GREY, ls=":", lw=1)
plt.axhline(len(league) - 0.7, color="black", lw=1)
for place, name in enumerate(both.index):
    plt.axhline(place + 0.3, color=GREY, lw=0.4)
    plt.text(0.0033, place - 0.36, name, fontsize=9)
for shift, (task, title) in enumerate(titles.items()):
    places = np.arange(len(both)) + 0.08 * (shift - 2)  # so that no mark hides one
    plt.semilogx(both[task], places, "v^sod"[shift], ms=4.5, label=title)
plt.xticks([0.01, 0.1, 1, 10, 100], ["0.01", "0.1", "1", "10", "100"])
plt.gca().set(xlim=(0.003, 1000), ylim=(len(both) - 0.7, -0.7))
plt.gca().set(xlabel="bound on the error", yticks=[])
plt.gcf().legend(loc="outside upper center", ncols=3, handletextpad=0.1)
show(
    "A row of marks for each bound: the papers' lie far to the right, the held-out sets leftmost",
    source,
)
jin, free, at_best, budget = (league.loc[name] for name in papers)
held_out = league.index.str.startswith("Held-out")
beaten = league[held_out].min() > league[~held_out].min()
assert changed or min(jin.min(), free.min(), at_best.min()) > 1
assert changed or budget[budget < 0.5].index.tolist() == ["0v1"]
assert changed or (league.iloc[len(papers) :].max() < 0.5).all()
assert changed or beaten[beaten].index.tolist() == ["0v1"]
assert changed or league[~held_out][TEN].idxmin() == "Picked CNN"
for name in ("PAC-Bayes", "Prototypes"):
    gain = league.loc[f"{name}, pixels"] - league.loc[f"{name}, strokes"]
    assert changed or gain.min() > 0

# %% [markdown]
# > The same table as a picture. Further left is better, and a mark in the grey region says nothing
# > at all. With two classes a coin reaches the dotted line. Below the black line are the published
# > figures.
#
# On an ordinary network, **neither bound says anything on any task that we tried**: both exceed the
# greatest possible error, 1. At their best they part. Theorem 3.2 stays above 1 for every possible
# network. Its trouble lies in the data: on average, a new image is farther from its nearest
# training image than half the empirical gap. Our certificate for Bartlett's idea improves once the
# network is trained for it, and then beats a coin on the easiest task.
#
# The later bounds all say something, even on pixels, and what the strokes know about handwriting
# lowers both bounds that use them. The picked CNN gets such knowledge from its layers and its
# warps. On ten digits it has the best of our bounds that hold nothing out.
#
# Do not read the published rows as a race that we have won. Each has its own confidence, its own
# network and its own share of the training images. Dziugaite and Roy and Pérez-Ortiz et al. bound a
# network with random weights, and Lotfi et al. one whose weights are compressed. The list is also
# no survey: it has the figures that we could [open a source for](../book/bibliography.md), and
# tighter ones have been reported.
#
# **The held-out set wins**, on every task but the easiest. There mistakes are so rare that it loses
# by counting on only a sixth of the examples. So if all you need is a guarantee, hold out some
# data. But a count of mistakes cannot say why it is low. Each of the other bounds names a quantity
# on which the error depends, such as the size of the weights or the number of examples that were
# needed, and so tells us what to look for and what to train for. And the bound by disagreement
# needs no labels beyond those that the network has already learned from.
#
# For the verdict, beating a coin is not enough, since always answering the larger class does that
# too. So a bound must be below the error of this constant answer. The ordinary networks are good
# enough for that, as a count of their mistakes on the test images shows. Here are the constant
# answer's errors on the three training sets, with their Clopper-Pearson limits.

# %%
counts = digit_counts(later.examples["cover"][PAIRS])
sides = {"0v1": counts[[0, 1]], "4v9": counts[[4, 9]]}
sides = pd.Series(sides | {HALVES: counts.reshape(2, 5).sum(axis=1)})
blind_error = sides.map(constant_error)
blind = sides.apply(constant_bound, delta=0.05)
for task in sides.index:
    print(f"{task:8} error {blind_error[task]:.3f}, at most {up(blind[task])}")


# %% [markdown]
# (verdict-ours-both-papers-on-one-network)=
# :::{admonition} Both papers on one network
# :class: claim
#
# **Question.** Does either paper bound the error of an ordinary network on two-class MNIST?
#
# **Rule.** On some task, a bound is below the error of a constant answer.
# :::


# %% tags=["hide-input"]
def shows_learning(bounds):
    return (bounds[sides.index] < blind_error).any()


assert changed or shows_learning(same.bound["held-out"])
verdict(
    "ours",
    "Both papers on one network",
    ours=f"""Over three tasks, the least bound is {outward(free.min(), up=True)} by our certificate
    for Bartlett's idea, and {outward(jin[sides.index].min(), up=True)} by Theorem 3.2 of Jin et
    al., which applies on {jin[sides.index].count()} of them. By our estimate of the cover, no
    network could take that theorem below {outward(at_best.min(), up=False)}.""",
    agrees=shows_learning(jin) or shows_learning(free),
    rivals={
        f"A constant answer has {up(blind.min())} at best": shows_learning(blind)
    },
)

# %% [markdown]
# ## How far is a bound from the truth?
#
# A bound should be low, and it should be close to the truth. The next figure sets nine kinds of
# bound against the errors that they bound. Each mark is one bound for one classifier on an MNIST
# task. Its place from left to right is the classifier's error on the test images, which stands in
# for the true error, and its height is the bound. A perfect bound would lie on the diagonal. The
# grey region begins at 1/2, which is the error of a coin on two classes.
#
# For Jin et al., Theorem 3.2 stands for all their bounds. [Theorem 3.4](bounds.py#jin-theorem-3-4)
# is derived from it. [Proposition 3.1](bounds.py#jin-proposition-3-1) has the same form, with a
# radius of at most the whole empirical gap, so it cannot go below half of the row "at best". On the
# easiest task that half is below 1, but still worse than a coin. Bartlett appears through the two
# routes of our certificate, which we
# [took on every pair of digits](certificate.py#mnist-certificate).

# %% tags=["hide-input"]
assert changed or (0.5 < at_best["0v1"] / 2 < 1 and at_best.idxmin() == "0v1")
runs = results("both_papers", scale)
pairs = results("digit_pairs", scale)
pairs["covering"] = pairs.margin_error + pairs.covering_gap


def marks(*parts):
    """(test error, bound) from frames, each with the name of its column of bounds."""
    both = [frame[["test_error", column]].to_numpy() for frame, column in parts]
    return np.concatenate(both).T


def ours(*names):
    return [
        (later.loc[name].drop(FASHION, errors="ignore"), "bound") for name in names
    ]


def on_same(name):
    return same.loc[name], "bound"


families = [
    ("Jin et al.", "D", PURPLE, [(runs, "jin_bound"), on_same("theorem-3.2")]),
    ("ℓ₁, ordinary", "^", RED, [(runs, "bartlett_bound"), on_same("l1-free")]),
    ("ℓ₁ budget, covering", "x", SKY, [(pairs, "covering")]),
    (
        "ℓ₁ budget, Rademacher",
        "v",
        ORANGE,
        [(pairs, "certificate"), on_same("l1-budget")],
    ),
    ("PAC-Bayes", "o", BLUE, ours("pac-bayes", "pac-bayes-pixels", "linear")),
    ("prototypes", "s", GREEN, ours("cover", "cover-pixels")),
    ("picked CNN", "P", "saddlebrown", ours("network")),
    ("by disagreement", "d", GREY, ours("ordinary", "ordinary-dense")),
    ("held-out set", "*", "black", [on_same("held-out"), *ours("holdout")]),
]
plt.figure(figsize=(4.2, 5.2))
plt.axhspan(0.5, 1e5, color=GREY, alpha=0.13, lw=0)
diagonal = np.geomspace(1e-3, 0.6)
plt.plot(diagonal, diagonal, color=GREY, lw=1)
for name, marker, colour, parts in families:
    plt.plot(*marks(*parts), marker, color=colour, ms=4, alpha=0.8, label=name)
plt.xscale("symlog", linthresh=1e-3, linscale=0.4)
plt.xticks([0, 0.001, 0.01, 0.1], ["0", "0.001", "0.01", "0.1"])
plt.gca().set(yscale="log", xlim=(-2e-4, 0.6), ylim=(1e-3, 1e5))
plt.gca().set(xlabel="test error", ylabel="bound on the error")
plt.gcf().legend(
    loc="outside upper center", ncols=2, columnspacing=0.6, handletextpad=0.1
)
show(
    "Nine kinds of bound against the test error, in layers from the diagonal to far above 1",
    source,
)
points = {name: marks(*parts) for name, *_, parts in families}

# %% [markdown]
# > A selection of the book's bounds on MNIST. Both axes are logarithmic, except for test errors
# > below 0.001. The two papers are applied to the ordinary networks of the three two-class tasks
# > above and of the next section. Among the bounds left out are the held-out sets on strokes,
# > Theorem 3.2 on ten digits, and the sweeps of the PAC-Bayes network and the picked CNN.
#
# The marks form layers. To measure their heights, we divide each bound by its test error, where
# that is not 0, and take the median for each kind.

# %%
factors = {}
for name, (error, bound) in points.items():
    factors[name] = np.nanmedian(bound[error > 0] / error[error > 0])
    print(f"{name:22}{factors[name]:6,.0f} times")

error, bound = np.concatenate(list(points.values()), axis=1)
below, total = (bound < error).sum(), np.isfinite(bound).sum()
print(f"below the diagonal: {below} of {total} marks")
assert changed or (below == 0 and np.nanmax(bound) < 1e5)
times = list(factors.values())
assert changed or (times[0] > 2000 and min(times[1:3]) > 200)
assert changed or max(times[3:]) < 15

# %% [markdown]
# No mark lies below the diagonal. On ordinary networks, the bound of Jin et al. is typically
# thousands of times too large, and our certificate for Bartlett's idea hundreds of times. Under a
# budget the covering route is still hundreds of times too large. The Rademacher route comes far
# closer, partly because those networks are worse: their marks lie to the right. The later bounds
# come about as close or closer, and for good classifiers. Below the grey region, a classifier was
# either built for its bound, or is judged on images that it has not seen.
#
# These factors do not rank the bounds: most of the ordinary networks learn from 1,000 shrunken
# images, and the other classifiers from many thousands at full size.
#
# ## Measures that follow the error
#
# A vacuous bound may still be on the right track. If it rises and falls with the error, then it has
# noticed something that matters, and perhaps only its constant is wrong. Much later work takes this
# view, and Jin et al. place their own measure in it.
#
# (jin-section-5-norms)=
# :::{admonition} Section 5 (the link to norm-based bounds)
# :class: statement
#
# By [Equation 3](smoothness.py#jin-equation-3), the smoothness $\delta_f$ has a lower bound that
# falls with the product of the layers' spectral norms $\lVert W_i\rVert_2$. Norm-based bounds
# typically grow with such a product. An example, from Neyshabur et al., is
#
# $$
# \frac1{\gamma^2}\prod_{i=1}^l h_i\,\lVert W_i\rVert_2^2,
# $$
#
# where layer $i$ has $h_i$ units, and $\gamma$ is a margin. The product depends exponentially on
# the depth, while some other bounds, under assumptions, grow only polynomially. How the smoothness
# $\delta_f(e^{-L} - c)$ in the paper's bound depends on the depth is left for future work.
# :::
#
# This is where the two papers meet. A network with small norms cannot change quickly, so small
# weights *make* it smooth. And a smooth network that is confident at an example keeps its answer
# nearby, so a margin in the output becomes a ball in the input.
#
# The introduction of Jin et al. also points to **path norms**. Follow a path from an input to an
# output, and multiply the weights along it. The $\ell_1$ path norm sums the absolute values of
# these products over all paths, and the $\ell_2$ path norm is the root of the sum of their squares.
# Any norm can be made small by shrinking the last layer, which changes no answer, so we divide by
# the margin. For that we take the median, over the training set, of the right logit less the wrong
# one.

# %% tags=["remove-input"]
show_code(later_norms)

# %% [markdown]
# A second function takes the two papers' own measures, and the errors.

# %% tags=["remove-input"]
show_code(both_papers)

# %% [markdown]
# Let us watch two of the norms on one small network, as we spoil more and more of its labels.

# %%
x, odd = digits.x_train[:400], digits.y_train[:400] % 2
x_test, odd_test = digits.x_test, digits.y_test % 2

rows = []
for wrong in (0.0, 0.1, 0.3):
    y = with_wrong_labels(odd, wrong, seed)
    split = Split(x, y, x_test, odd_test)
    model = ordinary_network(split, width=32, depth=1, seed=seed, device="cpu")
    found = both_papers(model, split, device="cpu") | later_norms(model, x, y)
    errors = found["train_error"], found["test_error"]
    rows.append([wrong, *errors, found["spectral"], found["l2_path"]])

columns = ["Wrong labels", "Training error", "Test error", "Section 5", "ℓ₂ path"]
small = pd.DataFrame(rows, columns=columns)
table(small, formats=[*[".2f"] * 3, ".0e", ".1f"])
rise = small.iloc[-1] / small.iloc[0]
assert changed or (small["Training error"].max() < 0.05 and rise.iloc[2:].min() > 4)

# %% [markdown]
# > Odd against even on 400 small digits.
#
# The three networks have the same shape and fit their labels about equally well, so neither the
# number of weights nor the training error can tell them apart. The norms can. From the first row to
# the last, the test error grows several times over, and so do both norms: memorizing takes large
# weights.
#
# Wrong labels are only one way to change the error. For the stored experiment, the task is odd
# against even on MNIST at 14 × 14 pixels. We start from one hidden layer of 32 tanh units and 1,000
# true labels, and change one thing at a time, with ten seeds each. A seed draws the training set
# and the first weights. On every network, the same two functions give us eight measures, each
# turned so that larger should mean worse. We know $\delta_f$ only between a lower and an upper end,
# and $1/\delta_f$ uses the upper one.
#
# | Measure | What it is |
# |---|---|
# | $\ell_1$ size | The layers' [sizes](networks.py#sigmoid-networks) multiplied, over the margin |
# | $\ell_1$ certificate | [Our bound](certificate.py) on the error, from Bartlett's idea |
# | Spectral product | The denominator of [Equation 3](smoothness.py#jin-equation-3) |
# | $1/\delta_f$ | The inverse [smoothness](smoothness.py#jin-definition-2-16) at $\epsilon = 1/4$ |
# | Jin's bound | [Theorem 3.2](bounds.py#jin-theorem-3-2) for the error, with the best gap |
# | Section 5 | The formula in the box above |
# | $\ell_1$ path, $\ell_2$ path | The path norms, over the median margin |

# %% tags=["hide-input"]
norms = results("later_norms", scale).drop(columns=["task", "test_error"])
runs = runs.merge(norms, on=[*BASELINE, "seed"]).assign(
    roughness=1 / runs.delta_f_upper
)
measures = {
    "l1_size": "ℓ₁ size",
    "bartlett_bound": "ℓ₁ certificate",
    "spectral_product": "Spectral product",
    "roughness": "1/δ_f",
    "jin_bound": "Jin's bound",
    "spectral": "Section 5",
    "l1_path": "ℓ₁ path",
    "l2_path": "ℓ₂ path",
}
names = {
    "width": "Width",
    "depth": "Depth",
    "wrong": "Wrong labels",
    "n": "Examples",
}


def along(axis):
    others = [name for name in BASELINE if name != axis]
    return runs[(runs[others] == pd.Series(BASELINE)[others]).all(axis=1)]


means = {axis: along(axis).groupby(axis).mean(numeric_only=True) for axis in AXES}
drawn = {"l1_size": "ℓ₁ size", "roughness": r"$1/\delta_f$", "l2_path": "ℓ₂ path"}
for panel, (axis, mean) in zip(panels(4, (3.35, 2.5)), means.items(), strict=True):
    ticks = [f"{value:g}" for value in mean.index]
    relative = mean / mean.loc[BASELINE[axis]]
    panel.semilogy(ticks, relative.test_error, "ko-", lw=2.5, label="test error")
    for (column, label), marker in zip(drawn.items(), "s^v", strict=True):
        panel.semilogy(ticks, relative[column], marker + "-", label=label)
    panel.set(
        xlabel=names[axis].lower(), ylabel="relative to the start", ylim=(0.06, 40)
    )
    panel.set_yticks([0.1, 0.3, 1, 3, 10], ["0.1", "0.3", "1", "3", "10"])
    panel.minorticks_off()
    if axis == "width":
        panel.legend(loc="upper center", ncols=2, columnspacing=0.8)
show(
    "The test error and three measures as width, depth, wrong labels and data change",
    run_of("both_papers", scale),
)

# %% [markdown]
# > Means of ten seeds. A perfect measure would follow the black line.
#
# The figure shows everything relative to the starting network. Here are the test errors themselves,
# a line for each panel.

# %%
error = {axis: mean.test_error for axis, mean in means.items()}
for axis, errors in error.items():
    print(f"{names[axis]:13}", *(f"{value:.3f}" for value in errors))
assert changed or np.ptp(error["width"]) < 0.01 < np.ptp(error["depth"]) < 0.03
assert changed or error["wrong"].is_monotonic_increasing
assert changed or error["n"].is_monotonic_decreasing

# %% [markdown]
# Wrong labels raise the error a lot, and more examples lower it. The width hardly moves it, which
# is the puzzle that both papers began with. Depth raises it a little, so let us see by what factor
# each measure grows from one hidden layer to four.

# %%
growth = means["depth"].iloc[-1] / means["depth"].iloc[0]
for column, name in ({"test_error": "Test error"} | measures).items():
    print(f"{name:17}{growth[column]:.3g}")
too_fast = growth[list(measures)] > 2 * growth.test_error
assert changed or (too_fast.drop("l2_path").all() and growth.l2_path < 1)
assert changed or growth[list(measures)].idxmax() == "spectral"
assert changed or growth.roughness > growth.spectral_product / 3

# %% [markdown]
# All measures but one grow far too much. The worst is the formula of Section 5, with its factor
# $h_i$ for each layer, and the exception is the $\ell_2$ path norm, which falls. Our $1/\delta_f$,
# at its fixed $\epsilon$, grows too. So a good part of the spectral product's growth is real, and
# no fault of Equation 3.
#
# To put a number on "follows", we use the rank correlation with the test error, which is +1 for the
# same order and −1 for its reverse.
#
# A high correlation along a sweep is easy to get, however. We turned a knob to make the error
# rise, so anything that rises with the knob will do, even if it never looks at the network. We
# therefore add a comparison in which the knob is no help: among the ten networks that have the
# *same* settings, does the measure know which came out worse? We average that correlation over the
# settings of the sweeps of depth, wrong labels and examples.

# %% tags=["hide-input"]
grid = runs.pivot(index="seed", columns=list(BASELINE))
errors = grid["test_error"].to_numpy()  # by seed and setting
values = np.dstack([grid[column].to_numpy(float) for column in measures])
settings = grid["test_error"].columns.to_frame(index=False)
unchanged = settings == pd.Series(BASELINE)
masks = [unchanged.drop(columns=axis).all(axis=1).to_numpy() for axis in AXES]
by_width = follows(values, errors, masks[:1])[0]
kept = unchanged.width.to_numpy()  # the settings of the other three sweeps
values, errors, settings = values[:, kept], errors[:, kept], settings[kept]
sweeps = [mask[kept] for mask in masks[1:]]
ranks = pd.DataFrame(
    np.c_[by_width, follows(values, errors, sweeps).T],
    index=pd.Index(measures.values(), name="Measure"),
    columns=["Width", "Depth", "Noise", "Data", "Same"],
)
table(
    ranks.map(lambda r: "–" if np.isnan(r) else f"{r:+z.1f}").reset_index(),
    run_of("later_norms", scale),
)
follow, oppose = ranks.index[ranks.Data >= 0.5], ranks.index[ranks.Data < -0.5]
assert changed or ranks.Noise.min() > 0.5
assert changed or list(follow) == ["ℓ₁ certificate", "1/δ_f"]
assert changed or list(oppose) == ["ℓ₁ size", "Section 5", "ℓ₁ path", "ℓ₂ path"]

# %% [markdown]
# > Rank correlations with the test error, over the forty networks of each sweep. Noise is the share
# > of wrong labels, and data the number of examples. The last column compares networks with the
# > same settings. A dash means that some network did not fit all its labels, so that Theorem 3.2
# > does not apply.
#
# Wrong labels are the easy case, where every measure that applies follows the error. With more
# examples, the measures disagree. The $\ell_1$ certificate and $1/\delta_f$ follow the error down,
# while the $\ell_1$ size, the formula of Section 5 and both path norms move the wrong way. Fitting
# more examples can take larger weights, even as the error falls. A norm is only the numerator of a
# bound, though, and Exercise 1 supplies the denominator.
#
# ### Better than knowing nothing?
#
# Our rule asks for a correlation of at least 0.5 in the last four columns, all from one measure.
# The limit and the columns are chosen with this table in view. We leave out the width, which hardly
# moves the error. Taking the best of eight measures gives luck eight chances, so we put empty
# rivals through the same rule, both with and without its last column. The first counts the weights.
# The second knows the knobs: it is the depth, times one plus the share of wrong labels, over the
# number of examples. The third is eight random measures. The last is our own eight, each with its
# seeds shuffled, so that a network gets the value of another with the same settings. The random
# rivals are drawn 1,000 times.


# %%
def best_score(correlations):
    """The weakest correlation of the measure for which that is highest."""
    return np.nanmax(correlations.min(axis=0))


def by_setting(column):
    return np.tile(column.to_numpy()[:, None], (len(errors), 1, 1))


def shuffled_seeds():
    return np.dstack([rng.permutation(each) for each in values.transpose(2, 0, 1)])


rng, width, depth = np.random.default_rng(seed), settings.width, settings.depth
weights = (14 * 14 + 1 + (depth - 1) * (width + 1)) * width + 2 * (width + 1)
rivals = {
    "Counting weights": [by_setting(weights)],
    "The knobs": [by_setting(depth * (1 + settings.wrong) / settings.n)],
    "Random measures": rng.random((1000, *values.shape)),
    "Shuffled seeds": [shuffled_seeds() for _ in range(1000)],
}
on_three, on_all = {}, {}
for name, draws in rivals.items():
    found = [follows(draw, errors, sweeps) for draw in draws]
    on_three[name] = [best_score(each[:3]) >= 0.5 for each in found]
    on_all[name] = [best_score(each) >= 0.5 for each in found]

# %% tags=["remove-input"]
passes = pd.DataFrame(
    [(name, np.mean(on_three[name]), np.mean(on_all[name])) for name in rivals],
    columns=["Rival", "Three sweeps", "Whole rule"],
)
table(passes, formats=".0%")
assert changed or list(passes["Three sweeps"] > 0.5) == [False, True, False, True]

# %% [markdown]
# > How often each rival passes.
#
# Luck does not pass the three sweeps, but the knobs do, and so do measures that were taken on the
# wrong networks. Only the whole rule can tell whether a measure has learned something from the
# network in front of it.
#
# How sure are our own scores? Networks with the same seed share training images, and the three
# sweeps share their starting networks. So our hundred networks make only ten independent groups.
# The intervals below come from a [jackknife](law.py#jackknife) that leaves out one seed at a time.
# The test images stay the same throughout.


# %% tags=["hide-input"]
def weakest(name, comparisons):
    own = values[..., [ranks.index.get_loc(name)]]

    def score(rows):
        return follows(own[rows.seed], errors[rows.seed], sweeps)[comparisons].min()

    seeds = pd.DataFrame({"seed": range(len(errors))})
    return jackknifed(score, seeds, "seed", limits=(-1, 1))


on_sweeps = {name: weakest(name, [0, 1, 2]) for name in ranks.dropna().index}
rows = [
    (name, f"{score:z.2f}", f"{weakest(name, [3]):z.2f}")
    for name, score in on_sweeps.items()
]
table(
    pd.DataFrame(rows, columns=["Measure", "Weakest sweep", "Same settings"]),
    run_of("later_norms", scale),
)
leader = ranks.drop(columns="Width").dropna().min(axis=1).idxmax()
best = weakest(leader, [0, 1, 2, 3])
following = [name for name, score in on_sweeps.items() if score.value >= 0.5]
assert changed or following == ["ℓ₁ certificate", "1/δ_f"]
assert changed or on_sweeps["1/δ_f"].includes(0.5)
assert changed or 0 < ranks.Same.min() <= ranks.Same.max() < 0.5 < best.high

# %% [markdown]
# > Rank correlations with the test error, for the measures that apply to every network.
#
# Two measures follow all three sweeps, our certificate and the smoothness of Jin et al., although
# for $1/\delta_f$ the interval leaves that open. They get the order and not the amount, as depth
# has shown, and the knobs pass that test too. Among networks with the same settings every measure
# leans the right way, but weakly, and none reaches 0.5. The intervals end close to that limit, some
# just above it. These networks also differ so little that the luck of the test images blurs their
# order, which weakens every correlation. So ten seeds on one task neither show a strong link nor
# rule it out.
#
# (verdict-ours-measures-that-follow-the-error)=
# :::{admonition} Measures that follow the error
# :class: claim
#
# **Question.** Does some measure sort networks by their error, both as depth, wrong labels and the
# number of examples change, and among networks with the same settings?
#
# **Rule.** One of the eight has a rank correlation of at least 0.5 in all four comparisons.
# :::

# %% tags=["hide-input"]
(by_count,), (by_knobs,) = on_all["Counting weights"], on_all["The knobs"]
verdict(
    "ours",
    "Measures that follow the error",
    ours=f"""The best is the {leader}. Its rank correlation is {on_sweeps[leader]:z.2f} in the
    weakest of the three sweeps, and {weakest(leader, [3]):z.2f} among networks with the same
    settings.""",
    agrees=best.value >= 0.5,
    rivals={
        "The count of weights is constant within a setting": by_count,
        "The measure that knows the knobs is constant there too": by_knobs,
        **by_chance("The best of eight random measures", on_all["Random measures"]),
        **by_chance(
            "The best of ours with shuffled seeds", on_all["Shuffled seeds"]
        ),
    },
    doubts={"The interval includes the rule's limit": best.includes(0.5)},
)

# %% [markdown]
# ## Where the two papers stand
#
# Three findings since 1996 have shaped the field, and each throws light on our papers.
#
# **Networks can fit random labels.** Zhang et al. (2017) trained standard image networks on labels
# that were pure noise, and the networks fitted them, as [our first one](three_errors.py) did. So no
# property of the architecture alone can explain why the same networks generalize on true labels. An
# explanation must look at the trained network, or at the data. Bartlett had looked at the trained
# network twenty years earlier. Jin et al., who start from this finding, look at both: smoothness
# belongs to the network, and the cover to the data.
#
# **Margins must be measured against a norm.** Bartlett, Foster and Telgarsky (2017) returned to the
# argument of 1996 for deep networks with many classes. Their bound grows with the product of the
# spectral norms, times a correction, over the margin. They found that this quantity follows the
# error on true and on random labels, much as the norms of our small network did. It is the bridge
# between our two papers: Bartlett's argument, with the product that appears in Equation 3.
#
# **More weights can help again.** The textbook account says that too large a model overfits. Belkin
# et al. (2019) showed that the error can peak where a model is just able to fit the training set,
# and then fall a second time as it grows. They called this **double descent**. We can see it in a
# few lines. We take a fixed layer of random [Fourier units](pac_bayes.py), and fit the output
# weights by least squares. Where many weights fit equally well, `lstsq` returns the shortest.

# %%
n, widths = 200, np.array([10, 20, 50, 100, 150, 200, 270, 400, 1000, 4000])
rng = np.random.default_rng(seed)
waves, phases = rng.normal(0, 0.3, (64, widths[-1])), rng.uniform(0, 7, widths[-1])
units, test_units = np.cos(x[:n] @ waves + phases), np.cos(x_test @ waves + phases)

descent = pd.DataFrame(index=widths, columns=["error", "length"], dtype=float)
for width in widths:
    z, z_test = units[:, :width] / width**0.5, test_units[:, :width] / width**0.5
    w = np.linalg.lstsq(z, 2.0 * odd[:n] - 1)[0]
    descent.loc[width] = np.mean((z_test @ w > 0) != odd_test), np.linalg.norm(w)
for width in (n, widths[-1]):
    print(f"test error at width {width}: {descent.error[width]:.2f}")
assert changed or descent.length.idxmax() == descent.error.idxmax() == n
assert changed or descent.error.idxmin() == widths[-1]

# %% tags=["hide-input"]
left, right = panels(2, (3.35, 2.6))
left.semilogx(descent.error, "o-")
left.set(ylabel="test error", ylim=(0, None))
right.loglog(descent.length, "o-", color=ORANGE)
right.set(ylabel="length of the weights")
for panel in (left, right):
    panel.axvline(n, color=GREY, ls=":")
    panel.set_xlabel("number of weights")
show("The test error and the length of the weights peak together, and then fall")

# %% [markdown]
# > Double descent on the small digits. At the dotted line there are as many weights as examples.
#
# With as many weights as examples there is just one way to fit the labels, and it takes huge
# weights. With more weights there are many ways, the shortest of them gets shorter, and the error
# falls to its lowest. Against the *number* of weights, the second descent is a paradox. Against
# their *size*, among the networks that fit, it is what Bartlett's title would lead us to expect.
#
# ## What we learned
#
# Both papers saw something true. Size matters more than number, and the geometry of the data
# matters along with the network. Their measures notice when a network memorizes. Neither Theorem
# 3.2 nor our certificate for Bartlett's idea says anything about an ordinary network on the MNIST
# tasks that we tried, but each idea, with later tools, certifies a good classifier that was built
# for the purpose. An ordinary network can borrow such a bound.
#
# That leaves the open problem: a bound that is small for a deep network trained in
# the ordinary way, and small *because* of what that training does.
#
# ## Further reading
#
# The [sources](../book/bibliography.md) give the full references.
#
# - **To get numbers**, start with Langford's tutorial. Dziugaite and Roy (2017) carry PAC-Bayes to
#   deep networks with noisy weights, and Bazinet, Zantedeschi and Germain (2026) compare several
#   kinds of certified network as lenders of a bound.
# - **To compare measures**, read Neyshabur, Bhojanapalli, McAllester and Srebro (2017), who try
#   norms, margins and the sharpness of a minimum against experiments like ours.
# - **For a doubt**, read Nagarajan and Kolter (2019). They find that norm-based bounds can grow
#   with the training set. They also build problems on which gradient descent generalizes, but no
#   two-sided bound that holds for a whole class of networks at once can show it.
#
# To try the book's measures yourself, go on to [your data](your_data.py) and
# [your model](your_model.py).
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# Divide the $\ell_1$ size and the $\ell_2$ path norm by the square root of the number of examples.
# Do they then follow the error as the data grows? Why is that the right thing to divide by?
# :::
#
# :::{dropdown} Solution
# They do. A bound like [Theorem 1](machinery.py#bartlett-theorem-1) has the form of a size over
# $\sqrt m$, so it promises a falling error whenever the size grows more slowly than $\sqrt m$.
# Judging the bare size across different amounts of data asks of it something that the theory never
# claimed. But $1/\sqrt m$ alone follows the error in this sweep, and it knows nothing about the
# network.
# :::

# %% tags=["solution"]
own = along("n").assign(one=1.0)
for column in ("l1_size", "l2_path", "one"):
    rank = (own[column] / np.sqrt(own.n)).corr(own.test_error, method="spearman")
    print(f"{column} / sqrt(m): rank correlation {rank:+.1f}")
    assert changed or rank > 0.5

# %% [markdown]
# :::{admonition} Exercise 2
# :class: exercise
#
# We cannot compute $\delta_f$ exactly. We only have a certified lower end, which Jin's bound uses,
# and an upper end from a pair of points. How far apart are they on these networks? Could a better
# lower end make the bound useful?
# :::
#
# :::{dropdown} Solution
# The bound on the error is inversely proportional to $\delta_f$, so an exact value could improve it
# by no more than the ratio of the two ends. That ratio is below ten, and the bound is above a
# hundred, so it would stay useless. (We measured the ratio at $\epsilon = 1/4$, and the bound uses
# another $\epsilon$. The row "at best" of the league table settles the matter for its tasks at any
# $\epsilon$.)
# :::

# %% tags=["solution"]
ratio = (runs.delta_f_upper / runs.delta_f_lower).max()
assert changed or ratio < 10 < runs.jin_bound.min() / 10
print(f"the two ends differ by a factor of {round_up(ratio, 1)} at most")
print(f"none of Jin's bounds is below {round_down(runs.jin_bound.min(), 0):.0f}")

# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # A network that certifies
#
# This book asks why neural networks generalize, and so far none of its useful bounds is about an
# ordinary one. [PAC-Bayes](pac_bayes.py) trained a single layer on features that we had made by
# hand, and [the nearest prototype](cover_certificate.py) is no network at all. Can we start from
# raw pixels, train every layer, and still guarantee a low error?
#
# After this chapter you can train any classifier so that it comes with a bound, pass that bound on
# to a classifier that was trained in the usual way, and say what neither step explains.
#
# **This is later work, in neither paper.** The method is the Pick-to-Learn algorithm of Paccagnan,
# Campi and Garatti. Bounds through disagreement go back to Kääriäinen, and Bazinet, Zantedeschi and
# Germain have joined the two for deep networks ([sources](../book/bibliography.md)). We prove what
# we use. As in the [notation](../book/notation.md#notation-jin) of Jin et al. there are $n$
# training examples, and a bound may fail with a chance of $\delta = 0.05$.

# %% tags=["parameters"]
scale = "stored"  # or "paper", to certify MNIST and Fashion-MNIST on this machine
seed = 0  # of the split, the first weights and the simulations
repeats = 60  # training sets for each problem of the attacks, from 50 to 150

# %% tags=["imports"]
from hashlib import sha256

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch
from scipy.stats import norm

from booklib.data.toy import load_table
from booklib.experiments.later_bounds import FASHION, NETWORKS, PAIRS, TEN
from booklib.experiments.network_bounds import (
    NETWORK_DELTA,
    PAID_DESIGNS,
    Design,
    certify_network,
    designs_tried,
    hold_out,
    plain_cnn,
)
from booklib.experiments.picking import BASELINE, as_strip
from booklib.experiments.registry import results
from booklib.methods.constant_answer import constant_bound, digit_counts
from booklib.pages.display import (
    finding,
    not_run,
    note_if_changed,
    panels,
    run_of,
    show,
    show_code,
    table,
    up,
    use_style,
)
from booklib.pages.verdicts import check, verdict
from paperlib import pick_to_learn
from paperlib.certificates.compression import compression_bound
from paperlib.reporting.rounding import round_up
from paperlib.reporting.style import BLUE, GREEN, GREY, ORANGE
from paperlib.smoothness.held_out import clopper_pearson
from paperlib.training.loop import predict, train
from paperlib.training.networks import dense_network

use_style()
changed = note_if_changed((scale, seed, repeats) != ("stored", 0, 60))
rng = np.random.default_rng(seed)
delta = 0.05

# %% [markdown]
# ## Learning from mistakes
#
# The [compression bound](cover_certificate.py#compression-bound) does not depend on the nearest
# prototype. It only needs a classifier that is built from a few picked examples, while the others
# stand by. So let a network do the picking.
#
# Two things must change. Training anew after every single pick would be slow, so we pick several
# examples at once. And going on until nothing is wrong would force the network to learn every wrong
# label by heart, so we allow ourselves to stop early. An example that is still wrong then costs as
# much as a pick.
#
# (picking-rounds)=
# :::{admonition} Picking in rounds
# :class: statement
#
# Put the examples in an order that compares any two by their own values alone. At the start, all
# count as wrong. In each round, pick the first few wrong examples that are not yet picked, and
# train a network on all the picks so far, from a seed that was fixed in advance.
#
# After a round, an example is **counted** if it is a pick, or if the network gets it wrong.
# :::
#
# Here is the whole method, with ten picks in a round. As before, the order is that of a hash.


# %%
def rounds_of(x, y, learn, rounds):
    wrong = sorted(range(len(x)), key=lambda i: sha256(x[i].tobytes()).digest())
    order, picks = wrong, []
    for _ in range(rounds):
        picks = picks + wrong[:10]
        answer = learn(x[picks], y[picks])
        is_wrong = answer(x) != y
        wrong = [i for i in order if is_wrong[i] and i not in picks]
        yield picks, wrong, answer


# %% [markdown]
# `learn` can be anything that turns examples into a classifier. Ours trains a network with one
# hidden layer, on scikit-learn's small digits. We print every third round.


# %%
def learn(x, y):
    network = dense_network([64, 100, 10], seed=seed, dtype=torch.float64)
    train(network, x, y, steps=100, learning_rate=0.01, device="cpu")
    return lambda points: predict(network, points).argmax(1).numpy()


digits = load_table("digits", seed)
x, y, x_test, y_test = digits
n, R = len(x), 16
run = list(rounds_of(x, y, learn, R))
for picks, wrong, _ in run[::3]:
    print(f"{len(picks):3} picks + {len(wrong):3} wrong = {len(picks + wrong)}")
sums = [len(picks + wrong) for picks, wrong, _ in run]
assert changed or (sums[0] > 3 * sums[3] and max(sums[9:]) < 1.25 * min(sums))

# %% [markdown]
# At first each pick mends many mistakes, and the sum falls fast. Later a pick mends little more
# than itself, and the sum levels off. That sum is the $k$ of our bound.
#
# ## Why the bound still holds
#
# Fix the number of rounds for now. We reuse two words from
# [the walk](cover_certificate.py#walk-lemma). A set of examples is **complete** if the rounds on
# just these count them all. Another example **disturbs** the set if the rounds on the set and that
# one example count it.
#
# (rounds-lemma)=
# :::{admonition} The bystanders of the rounds
# :class: statement
#
# Fix the number of rounds. They count exactly the part $L$ of a training set if and only if $L$ is
# complete, and no other example of the set, taken alone, disturbs it. The network is then the one
# that the rounds on $L$ alone would give.
#
# This stays true if the earlier rounds' picks also decide how many are picked, in which order, and
# from which weights the training starts.
# :::
#
# :::{dropdown} Proof
# Run the rounds on $L$ alone. Call another example *quiet* if two things hold. In each round,
# either the previous round's network answers it rightly, or it comes after a full batch of picks.
# And the last network answers it rightly. Being quiet involves $L$ and this one example, and no
# third.
#
# *Quiet examples change nothing.* Add any number of them to $L$. If the picks agree up to some
# round, then so do the network, the order and the size of the next batch. No quiet example gets
# into that batch, so the picks agree for one more round. By induction they agree to the end, where
# the quiet examples are right. So the counted examples are the same as on $L$ alone.
#
# *Examples that are not counted are quiet.* Suppose that the rounds on a larger set count nothing
# outside $L$. Each batch consists of the first wrong examples of the larger set, and lies in $L$.
# So it also consists of the first wrong examples of $L$, and by induction the rounds on $L$ alone
# make the same picks. Every example outside $L$ was passed over in each round, and is right at the
# end: it is quiet.
#
# Applied to $L$ and one more example, the two steps say that an example is quiet exactly if it does
# not disturb $L$. Applied to the whole training set, they are the two directions of the statement.
# Equal examples are told apart as [before](cover_certificate.py#walk-lemma).
# :::
#
# We test it by throwing away every second example that was not counted. The rounds must then make
# the same picks and leave the same mistakes. For contrast we take a learner that peeks, in a way
# that looks harmless: it subtracts the mean of *all* its images.


# %%
def ignores_bystanders(learner_for):
    *_, (picks, wrong, _) = rounds_of(x, y, learner_for(x), 8)
    kept = np.union1d(picks + wrong, np.arange(0, n, 2))
    *_, (again, still, _) = rounds_of(x[kept], y[kept], learner_for(x[kept]), 8)
    return kept[again + still].tolist() == picks + wrong


def centring_on(images):
    def centred_learn(x, y):
        answer = learn(x - images.mean(axis=0), y)
        return lambda points: answer(points - images.mean(axis=0))

    return centred_learn


check(
    "The bystanders of the rounds",
    ignores_bystanders(lambda images: learn),
    altered={
        "if the learner uses the data's mean": ignores_bystanders(centring_on)
    },
)

# %% [markdown]
# That leaves the question of when to stop. We would like to take the round with the least $k$, but
# that choice looks at all the examples. So we pay for it, as for any choice.
#
# (picked-network-bound)=
# :::{admonition} The bound for a picked network
# :class: statement
#
# Fix $R$, and run at most $R$ rounds on $n$ independent examples. Let $\epsilon_k$ be the
# [compression bound](cover_certificate.py#compression-bound) with $\delta/R$ in place of $\delta$.
# With probability at least $1 - \delta$, the following holds after every round: if $k$ examples are
# counted, then the network's error is at most $\epsilon_k$.
# :::
#
# In words, **the error is at most a little more than the share of examples that the network needed
# or got wrong.** Nothing is said of its depth, its width, its weights or its optimiser.
#
# :::{dropdown} Proof
# Fix a number of rounds. The proof of the compression bound used two facts about the walk. One is
# the lemma of the bystanders, which we have just proved for the rounds, with counted examples in
# place of picked ones. The other is that the error is at most the chance that a new example
# disturbs the counted set. That holds too: an example that does not disturb the set is quiet, and
# so it is answered rightly. Hence the bound for this number of rounds fails with probability at
# most $\delta/R$. The [union bound](tools.py#tool-union-bound) adds these up.
# :::


# %%
def best_round(run, n):
    picks, wrong, answer = min(run, key=lambda each: len(each[0] + each[1]))
    k = len(picks + wrong)
    return compression_bound(k, n, delta / len(run)), k, picks, answer


bound, k, picks, answer = best_round(run, n)
print(f"{len(picks)} picks, and {k} of {n} examples are counted")
print(f"error <= {up(bound)}; test error {np.mean(answer(x_test) != y_test):.3f}")

# %% [markdown]
# That is a guarantee for a network with all its weights trained, and with several times as many
# weights as examples. Nothing was held out.
#
# Now we attack the bound, on two problems whose true error we know. In the first, each class is a
# normal distribution on the line, and the two overlap. The second has random labels, and so many
# dimensions that the learner can fit them all. For speed, the learner is least squares.


# %%
def least_squares(x, y):
    w = np.linalg.lstsq(np.c_[x, np.ones(len(x))], 2 * y - 1)[0]
    return lambda points: (points @ w[:-1] + w[-1] > 0).astype(int)


def error_on_clouds(answer):
    line = np.linspace(-8, 8, 3201)
    return np.trapezoid(norm.pdf(line + 2 * answer(line[:, None]) - 1), line) / 2


def clouds(n):
    y = rng.integers(2, size=n)
    return rng.normal(size=(n, 1)) + 2 * y[:, None] - 1, y, error_on_clouds


def coin_tosses(n):
    return rng.normal(size=(n, 2 * n)), rng.integers(2, size=n), lambda answer: 0.5


# %% [markdown]
# Beside the bound we try three false ones. The last comes from a learner that ignores the picks
# and trains on everything.


# %%
def attack(x, y, error):
    n, cheat = len(x), least_squares(x, y)
    bound, k, picks, answer = best_round(list(rounds_of(x, y, least_squares, 3)), n)
    peeking = best_round(list(rounds_of(x, y, lambda *picks: cheat, 3)), n)[0]
    picks_alone = compression_bound(len(picks), n, delta / 3)
    return {
        "as it stands": bound < error(answer),
        "with k/n for the bound": k / n < error(answer),
        "if only the picks are counted": picks_alone < error(answer),
        "if the learner peeks": peeking < error(cheat),
    }


failures = pd.DataFrame(
    pd.DataFrame(attack(*draw(size)) for _ in range(repeats)).mean()
    for draw, size in [(clouds, 4000), (coin_tosses, 80)]
).max()
for name, share in failures.items():
    print(f"{share:4.0%} wrong {name}")

holds = failures <= delta
check("The bound for a picked network", holds.iloc[0], altered=dict(holds[1:]))

# %% [markdown]
# Each line gives the share of training sets with too low a bound, in the worse of the two problems.
# The bound survives, and each shortcut fails.
#
# ## Doing it safely with any network
#
# `pick_to_learn` runs the rounds with a torch classifier of your own. It differs from our loop in
# ways that the lemma allows. They change little on the small digits, and pay off on MNIST.
#
# **It keeps training one network.** Each round adds a tenth more picks, but at least ten, and goes
# on from the last round's weights. The optimiser is Adam with weight decay. In each round its rate
# rises and then falls to 0, and it aims at smoothed labels, with 30% of the probability spread
# over all classes. The rounds end when eight in a row have brought nothing better, and $R$ is 64.
#
# **It prefers near misses.** An example with a wrong label teaches the network nothing good. So the
# order divides each hash, read as a number between 0 and 1, by the squared probability that the
# network gives to the example's label. That still compares two examples by their own values and the
# earlier picks.
#
# **It can distort the picks.** With `augment`, the network sees each pick shifted and bent in ever
# new ways. This is free, because the distortions come from the seed and not from the other
# examples. It is also where our knowledge of handwriting goes in.
#
# **It keeps the bystanders out.** Batch normalization learns its statistics
# from the picks alone. Each example is answered by a frozen copy of the network, as a batch of its
# own, so that not even rounding depends on its neighbours. Repeated rows are counted as
# [before](cover_certificate.py). And the weights are drawn afresh, since a network that has already
# been trained on these examples is the worst peeker of all. A network that was trained on *other*
# data is a valid start, for which you pass `pretrained=True`.

# %%
network = dense_network([64, 100, 10], dtype=torch.float64)
certified = pick_to_learn(network, x, y, steps=200, seed=seed, device="cpu")
assert certified.bound == compression_bound(*certified.counted, n, delta / 64)
certified

# %% [markdown]
# ## Passing the bound on
#
# The bound is about a network that was trained in a peculiar way. You would rather train yours on
# all the data, as you always do. Then train both. If they nearly always give the same answer, yours
# cannot be much worse than the certified one. And to see how often two classifiers agree, **we need
# no labels**.
#
# (disagreement-bound)=
# :::{admonition} The disagreement bound
# :class: statement
#
# Let $h$ be a classifier whose error is at most $\epsilon$ with probability at least
# $1 - \delta/2$, and let $f$ be any classifier. Draw new inputs from the same distribution,
# independently of both, and count those on which they disagree. Let $d$ be the upper
# [Clopper-Pearson limit](tools.py#tool-clopper-pearson) for that count, at $\delta/2$. With
# probability at least $1 - \delta$, the error of $f$ is at most $\epsilon + d$.
# :::
#
# :::{dropdown} Proof
# Where $f$ is wrong, either $h$ is wrong too, or the two disagree. So the error of $f$ is at most
# that of $h$ plus the chance of a disagreement. Given the two classifiers, the new inputs are
# independent trials of that event, and its chance exceeds $d$ with probability at most $\delta/2$.
# The union bound joins the two risks.
# :::
#
# The [theorems of Jin et al.](bounds.py#jin-theorem-3-2) also ask only for
# the labelled training set and for the distribution of the inputs. But they need a gap between the
# classes, and a network that is smooth everywhere. Here we need neither.


# %%
def disagreement_limit(h, f, inputs):
    agree = int((h(inputs) == f(inputs)).sum())
    return 1 - clopper_pearson(agree, len(inputs), delta / 2)


ordinary = learn(x, y)
epsilon = compression_bound(*certified.counted, n, delta / 2 / 64)
d = disagreement_limit(certified.predict, ordinary, x_test)
print(f"error <= {up(epsilon)} + {up(d)}")
print(f"test error {np.mean(ordinary(x_test) != y_test):.3f}")
assert np.isclose(certified.bound_for(ordinary, x_test), epsilon + d)

# %% [markdown]
# The method `bound_for` does the same, and the results of `train_certified` and `cover_certificate`
# have it too.
#
# We attack the bound where it is tight. The certified classifier is nearly perfect, and the other
# one draws its threshold in the wrong place, which makes its error 0.2. For each training set we
# compare them on twenty sets of 100 new inputs. To see why the inputs must be new, we also compare
# on the training inputs, with a classifier that knows those by heart and tosses a coin elsewhere.


# %%
def attack_disagreement():
    x, new_sets = rng.random((4000, 1)), rng.random((20, 100, 1))
    y = (x[:, 0] > 0.5).astype(int)
    _, k, _, h = best_round(list(rounds_of(x, y, least_squares, 3)), len(x))
    epsilon = compression_bound(k, len(x), delta / 2 / 3)

    def f(points):
        return points[:, 0] > 0.7

    d = np.array([disagreement_limit(h, f, new) for new in new_sets])
    seen = np.array([np.mean(h(new) != f(new)) for new in new_sets])
    by_heart = disagreement_limit(h, lambda _: y, x)
    return {
        "as it stands": np.mean(epsilon + d < 0.2),
        "with the bare share for d": np.mean(epsilon + seen < 0.2),
        "on the training inputs": epsilon + by_heart < 0.5,
    }


failures = pd.DataFrame(attack_disagreement() for _ in range(repeats)).mean()
for name, share in failures.items():
    print(f"{share:4.0%} wrong {name}")

holds = failures <= delta
check("The disagreement bound", holds.iloc[0], altered=dict(holds[1:]))

# %% [markdown]
# (certify-network)=
# ## On MNIST and Fashion-MNIST
#
# On MNIST's digits and on Fashion-MNIST's much harder clothes, we train a plain convolutional
# network, or CNN, on raw pixels. `RandomWarp` moves and bends each pick, and makes its lines
# thicker or thinner. A `Design` holds the network's width, the strength of these warps, and the
# most training steps in a round.

# %% tags=["remove-input"]
show_code(plain_cnn, certify_network)

# %% [markdown]
# For comparison we hold out a sixth of the same training set.

# %% tags=["remove-input"]
show_code(hold_out)

# %% [markdown]
# First a small run of each on scikit-learn's digits. For the picking we enlarge them to the size
# that the CNN takes. For the held-out set we keep our dense network, which is quicker.


# %%
def enlarged(rows):
    images = np.kron(rows.reshape(-1, 1, 8, 8), np.ones((3, 3)))
    return np.pad(images, [(0, 0), (0, 0), (2, 2), (2, 2)])


design = Design(width=4, warp=0.3, steps=40)
small = certify_network(digits.mapped(enlarged), design, delta, seed, "cpu")
print(f"picked:   error <= {up(small.bound, 2)}")
print(f"held out: error <= {up(hold_out(digits, learn, delta, seed)['bound'], 2)}")

# %% [markdown]
# For the stored runs, we shaped the network, the warps and the recipe by trying them on the very
# training images that the bound is about. The folded list has every such run.

# %% tags=["record", "hide-cell"]
table(designs_tried(), "Our own record of the runs on the training images.")

# %% [markdown]
# We pay for more designs than those and the stored ones together, by dividing $\delta$ among them.
# The union bound needs a list that was fixed in advance, so **we assume that our trials did no more
# than choose among that many designs** (see Exercise 2). We also take the images for independent
# draws.

# %%
print(f"runs in the list      {len(designs_tried())}")
print(f"designs paid for      {PAID_DESIGNS}")
print(f"δ left for each bound {NETWORK_DELTA}")

# %% tags=["hide-input"]
runs = results("certificates", scale).set_index(["task", "method"])
names = {TEN: "MNIST", FASHION: "Fashion-MNIST"}
missing = not_run(name for task, name in names.items() if task not in runs.index)
tasks = [task for task in names if task in runs.index]
picked = runs.xs("network", level="method").loc[tasks]
held = runs.xs("holdout", level="method").loc[tasks]
columns = {}
for task, row in picked.iterrows():
    counted, design = round(row.loss * row.examples), NETWORKS[task][0]
    columns[names[task]] = {
        "Width": design.width,
        "Warp": f"{design.warp:g}",
        "Steps": design.steps,
        "Weights": f"{row.weights:,.0f}",
        "Picks": f"{row.prototypes:,.0f}",
        "Still wrong": f"{counted - row.prototypes:,.0f}",
        "**Bound**": f"**{up(row.bound, 4)}**",
        "Test error": f"{row.test_error:.4f}",
        "Bound from a held-out set": up(held.bound[task], 4),
    }
table(
    pd.DataFrame(columns).reset_index(names="Picked CNN"),
    run_of("certificates", scale),
)
mnist = picked.loc[TEN]
assert changed or 200 < mnist.prototypes < min(600, picked.prototypes[FASHION] / 5)
assert changed or (held.bound < picked.bound).all()

# %% [markdown]
# > All ten classes, from 60,000 images. The held-out set judges the same layers, trained on all of
# > the other five sixths.
#
# A few hundred digits, fewer than one in a hundred, are enough to teach the network nearly all the
# others. The clothes need far more picks and leave far more mistakes, and the bound says so. On
# both sets **the held-out set gives the better guarantee**.
#
# We call the bounds useful if they are at most 0.02 on MNIST and 0.16 on the clothes. Those limits
# are set with our bounds in view. The empty rival is the constant answer, as before.

# %%
class_sizes = {
    TEN: digit_counts(runs.examples[:, "cover"][PAIRS]),
    FASHION: [6000] * 10,  # its classes are equally large
}
blind = {task: constant_bound(class_sizes[task], NETWORK_DELTA) for task in tasks}
for task in tasks:
    print(f"{names[task]}: error <= {up(blind[task], 4)}")


# %% [markdown]
# (verdict-later-a-network-on-mnist)=
# :::{admonition} A network on MNIST
# :class: claim
#
# **Question.** Does a network that picks its training set have a useful bound, with nothing held
# out?
#
# **Rule.** The bound is at most 0.02 on MNIST, and at most 0.16 on Fashion-MNIST.
# :::


# %% tags=["hide-input"]
def useful(bounds):
    return all(bounds[task] <= {TEN: 0.02, FASHION: 0.16}[task] for task in tasks)


def on_each(bounds):
    return " and ".join(f"{up(bounds[task], 4)} on {names[task]}" for task in tasks)


verdict(
    "later",
    "A network on MNIST",
    ours=f"""A CNN on raw pixels, with a design that was tuned on the same images, has an error of
    at most {on_each(picked.bound)}.""",
    agrees=useful(picked.bound),
    rivals={f"A constant answer has {on_each(blind)}": useful(blind)},
    caveat=f"""We assume that our trials on the training images only chose among the {PAID_DESIGNS}
    designs that we pay for. A held-out set gives {on_each(held.bound)}.""",
    not_run=missing,
)

# %% [markdown]
# (ordinary-networks)=
# ### Ordinary networks
#
# Now we pass these bounds on. The ordinary CNN has the same layers and warps, and is trained on all
# 60,000 images for ten epochs. The dense network is the best on MNIST in Jin et al.'s
# [Table K.3](dense_networks.py), after its last step. The unlabelled inputs are the 10,000 test
# images, on which neither was trained. They are not quite new, however. The dense network's setting
# was chosen among twelve by its error on those images, and some of our trials were scored on them
# too. Our small $\delta$ pays for these choices as well, under the same assumption.

# %% tags=["hide-input"]
labels = {
    (TEN, "ordinary"): "CNN, MNIST",
    (TEN, "ordinary-dense"): "Dense, MNIST",
    (FASHION, "ordinary"): "CNN, Fashion",
}
others = runs.reindex(list(labels))
table(
    pd.DataFrame(
        {
            "Network": list(labels.values()),
            "Disagrees on": others.loss,
            "Bound": round_up(others.bound, 4),
            "Test error": others.test_error,
        }
    ),
    run_of("certificates", scale),
    formats=".4f",
)
cnn, dense = others.iloc[0], others.iloc[1]
assert changed or (cnn.test_error < mnist.test_error and cnn.bound > mnist.bound)

# %% [markdown]
# > Bounds through the disagreement with the picked CNN. Only the last column counts mistakes.
#
# Ordinary networks now have bounds that mean something. But the ordinary CNN is *better* than the
# picked one, and its bound is *worse*. Without labels we cannot tell who is right when the two
# disagree, so we must blame the ordinary one every time.
#
# We ask the CNN on MNIST for a bound of at most 0.03, a limit that is set with this table in view.
# The constant answer would disagree with the picked CNN on most images, and gain nothing by
# borrowing. So this rival keeps its own bound.
#
# (verdict-later-an-ordinary-network-on-mnist)=
# :::{admonition} An ordinary network on MNIST
# :class: claim
#
# **Question.** Do unlabelled inputs carry the bound over to a network that was trained in the usual
# way?
#
# **Rule.** The CNN's bound on MNIST is at most 0.03.
# :::


# %% tags=["hide-input"]
def carried_over(bound):
    return bound <= 0.03


assert changed or not carried_over(others.bound.iloc[1:].min())
verdict(
    "later",
    "An ordinary network on MNIST",
    ours=f"""The error on MNIST is at most {up(cnn.bound, 4)} for an ordinary CNN, and
    {up(dense.bound, 4)} for the dense network of Table K.3.""",
    agrees=carried_over(cnn.bound),
    rivals={f"A constant answer has {up(blind[TEN], 4)}": carried_over(blind[TEN])},
    caveat=f"""The dense network misses that limit, and so does our CNN on Fashion-MNIST. All these
    bounds rest on the picked network's, and on the same assumption for the test images too. A
    held-out set gives {up(held.bound[TEN], 4)} for the CNN on MNIST, but needs labels that the
    network has not seen.""",
)

# %% [markdown]
# ## What the network picks
#
# The next runs are on all of MNIST too. Most have a CNN of half the width, so that we can afford
# many. Here are picks of one of them, from its first round down to the one that was kept.

# %% tags=["hide-input"]
sweep = results("picking", scale)
baseline = sweep[(sweep[list(BASELINE)] == pd.Series(BASELINE)).all(axis=1)]
stored = baseline.dropna(subset="pictures")
chosen = stored.iloc[np.linspace(0, len(stored) - 1, 7).round().astype(int)]
figure, strips = plt.subplots(len(chosen), figsize=(4.4, 4.6))
for panel, row in zip(strips, chosen.itertuples(), strict=True):
    panel.imshow(as_strip(row.pictures), cmap="Greys")
    labels = row.labels.split()
    panel.set_xticks(14 + 28 * np.arange(len(labels)), labels)
    panel.set_yticks([14], [f"round {row.round}"])
    panel.tick_params(length=0, pad=2)
    panel.spines[:].set_visible(False)
    panel.grid(False)
show(
    "Rows of handwritten digits, ordinary at the top and oddly written at the bottom",
    run_of("picking", scale),
)

# %% [markdown]
# > The first ten picks of some rounds, each above its label.
#
# The first round takes any ten digits, and the next ones fill in the usual ways to write each. Then
# come the odd hands: broken strokes, heavy pens, and digits that look like another. Apart from the
# first ten, each of them was once answered wrongly.
#
# An example counts once, whether it is wrong or picked. So a pick lowers $k$ only if it mends other
# mistakes too.

# %% tags=["hide-input"]
kept = sweep.dropna(subset="test_error")  # the round that each run has kept
plt.figure(figsize=(4.2, 3.3))
plt.plot(
    baseline.picks, baseline.picks + baseline.wrong, "o-", ms=3, label="counted"
)
plt.plot(baseline.picks, baseline.wrong, "--", color=ORANGE, label="still wrong")
plt.plot(baseline.picks, baseline.picks, ":", color=GREEN, label="picks")
plt.axvline(stored.picks.iloc[-1], color=GREY, lw=1)
plt.gca().set(xlabel="picks", ylabel="examples", yscale="log", ylim=(100, None))
plt.legend(loc="upper right")
show(
    "The mistakes fall steeply and then slowly, and their sum with the picks levels off",
    run_of("picking", scale),
)
assert changed or 200 < stored.wrong.iloc[-1] < 1000

# %% [markdown]
# > Each dot is a round. The grey line marks the one that was kept.
#
# The mistakes fall steeply, and then ever more slowly. We should stop where a pick mends no mistake
# but its own. Near that point $k$ jumps up and down by chance. Keeping the luckiest round is
# allowed, since we have paid for every round. Hundreds of examples are still wrong there, but in
# learning one of them the network now spoils about as many other answers as it mends.
#
# ## Wider networks, and wrong labels
#
# A good explanation must pass two tests that the number of weights fails. It should not get worse
# as the network grows, since the error falls or levels off. And it must get worse as the labels are
# spoiled, since the error does. We spoil each label with some chance, in the test set too, by
# moving it to another digit.

# %% tags=["hide-input"]
wide = kept[kept.spoiled == BASELINE["spoiled"]].sort_values("width")
noisy = kept[kept.width == BASELINE["width"]].sort_values("spoiled")
left, right = panels(2)
left.semilogx(wide.weights, wide.bound, "o-", color=BLUE, label="bound")
left.semilogx(wide.weights, wide.test_error, "s-", color=GREEN, label="test error")
left.axvline(60_000, color=GREY, ls=":")
left.set(xlabel="trained weights", ylabel="error", ylim=(0, None))
right.plot(noisy.spoiled, noisy.bound, "o-", color=BLUE, label="bound")
right.plot(noisy.spoiled, noisy.test_error, "s-", color=GREEN, label="test error")
right.plot(
    noisy.spoiled, noisy.clean_error, "^--", color=ORANGE, label="on true labels"
)
right.set(xlabel="chance of a spoiled label", ylabel="error", ylim=(0, None))
left.legend(loc="lower left")
right.legend(loc="upper left")
show(
    "The bound falls as the network widens, and rises with the spoiled labels",
    run_of("picking", scale),
)
assert changed or wide.bound.is_monotonic_decreasing
assert changed or wide.picks.is_monotonic_decreasing
assert changed or 45 < wide.weights.max() / wide.weights.min() < 50
assert changed or round(wide.weights.max() / 60_000) == 4
assert changed or (noisy.bound - noisy.test_error).between(0, 0.02).all()
assert changed or (noisy.spoiled_picks <= noisy.spoiled * noisy.picks).all()
assert changed or noisy.clean_error.max() < 0.05

# %% [markdown]
# > One run for each point. To the right of the dotted line, the network has more weights than there
# > are examples.
#
# The bound passes both tests. In the first panel, the number of weights grows almost fiftyfold, to
# four times the number of examples, and the bound *falls*: in these runs, a wider network needs
# fewer picks.
#
# In the second, the bound rises with the error and stays just above it. A spoiled label is counted
# once, as a mistake, and is seldom picked, since it is no near miss. So the network hardly learns
# the noise, and on the true labels it stays good: that is the dashed line. Compare the prototypes,
# where [each wrong label cost several picks](cover_certificate.py).

# %% [markdown]
# ## What we learned

# %% tags=["remove-input"]
assert changed or held.bound[TEN] < mnist.bound < 0.02
if not changed:
    finding(f"""**Later tools can guarantee a low error for a fully trained network.** Ours misreads
    at most {up(100 * mnist.bound, 1)}% of new MNIST digits ({1 - delta:.0%} confidence),
    assuming that our tuning amounts to a choice among {PAID_DESIGNS} designs. Reserving digits for
    testing gives a tighter guarantee.""")

# %% [markdown]
# The picked network's bound comes from the training set alone, by counting its picks and its
# mistakes. Unlabelled inputs then carry it over to any other classifier, at the price of how often
# the two disagree.
#
# **What this explains.** The network generalizes because the data is redundant *for this learner*:
# a few hundred examples, and the warps, lead it to the right answer on nearly all the rest. A
# learner that does so on 60,000 independent examples cannot just be lucky. That is Jin et al.'s
# thought that a few points cover the data, with the network's own sense of what is near. As in
# Bartlett's title, the number of weights plays no part.
#
# **What it does not explain.** It does not say *why* a few hundred examples are enough. The bound
# treats the network as a black box, and measures its success after the fact. So it cannot tell us
# beforehand which network or which warps will work. Nor does it explain ordinary training. The
# ordinary network's bound is borrowed: we have shown that it behaves like a network that
# generalizes, and not why its own training made it so.

# %% [markdown]
# :::{dropdown} Further statements in this chapter
# - [The bystanders of the rounds](#rounds-lemma): **proved**. Examples that are neither picked nor
#   wrong have no effect on the network. *Ours:* Proved, and checked on scikit-learn's digits.
# - [The bound for a picked network](#picked-network-bound): **proved**. The error is at most a
#   little more than the share of picks and mistakes. *Ours:* Proved, and checked on two problems
#   whose error is known.
# - [The disagreement bound](#disagreement-bound): **proved**. Any classifier's error is at most a
#   certified one's, plus how often they disagree. *Ours:* Proved, and checked on a problem whose
#   error is known.
# :::
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# Which of these may a round do? (a) Pick the ten wrong examples with the largest loss. (b) Pick a
# tenth of all the wrong examples. (c) Show the network each class of the *picks* equally often. (d)
# Choose the learning rate that leaves the fewest mistakes.
# :::
#
# :::{dropdown} Solution
# It may do (a), since a loss depends on one example and the earlier picks, and (c), which looks at
# the picks alone. It may not do (b): an example that is wrong now and right at the end is not
# counted, and yet it has changed the size of the batch. For the same reason it may not do (d) for
# free. A choice among two rates in each of $R$ rounds is one among $2^R$ designs, and can be paid
# for as such.
# :::
#
# :::{admonition} Exercise 2
# :class: exercise
#
# Our later designs were shaped by the results of the earlier ones, so the list was not really fixed
# in advance. Suppose that other results could have led us to any of a million designs, or any of
# $10^{12}$. What would the bound on MNIST be?
# :::
#
# :::{dropdown} Solution
# We divide $\delta$ by that number. Only its logarithm counts, so the bound moves little. The
# caveat is real, but the result does not hang on it.
# :::

# %% tags=["solution"]
k_mnist = round(mnist.loss * mnist.examples)
for designs in (PAID_DESIGNS, 1e6, 1e12):
    paid = compression_bound(k_mnist, 60_000, delta / 64 / designs)
    print(f"{designs:.0e} designs: error <= {up(paid, 4)}")
    assert changed or paid < 0.02

# %% [markdown]
# :::{admonition} Exercise 3
# :class: exercise
#
# The disagreement bound holds for any classifier. Can it ever be lower than the certified
# classifier's own bound? What would labels for just the disputed inputs buy?
# :::
#
# :::{dropdown} Solution
# It cannot, since $d > 0$. With labels for the disputed inputs, we need only count those where $f$
# is wrong and $h$ is right, because no others can make $f$ the worse of the two. That count gets
# its own Clopper-Pearson limit. The cell shows how few labels this takes on the small digits.
# :::

# %% tags=["solution"]
h, f = certified.predict(x_test), ordinary(x_test)
lost = ((h == y_test) & (f != y_test)).sum()
print(f"{(h != f).sum()} of {len(h)} are disputed, and f loses {lost} of them")

# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # The paper's two conjectures
#
# We have met two results of Jin et al.: [a straight line](law.py) between error and cover
# complexity, and [an upper bound](bounds.py#jin-theorem-3-4) on the error of a smooth network. The
# bound cannot explain the line, since the error might lie anywhere below it. So the authors close
# with two conjectures, which say that the line holds for networks that fit their data and are
# smooth. Earlier we [tried the line on new data](new_tasks.py) without those conditions. Now we can
# test it where they hold.
#
# After this chapter you can state the two conjectures with their conditions, check those conditions
# on a network, and say why the conjectures are hard to test. In the
# [notation](../book/notation.md#notation-jin) of the paper, $\mathcal T$ is the training set, $K$
# the number of classes, $\mathcal E(f)$ the error of a network $f$ on new points, and $CC$ the
# [cover complexity](cover.py#jin-definition-2-5).

# %% tags=["parameters"]
scale = "stored"  # or "paper", to run all the tasks on this machine
seed = 0  # draws the small experiment's classes, pictures and first weights

# %% tags=["imports"]
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from booklib.data.screen import passes_screen
from booklib.experiments import published
from booklib.experiments.conditions import (
    largest_loss,
    measure_conditions,
    train_smooth_network,
)
from booklib.experiments.law import make_task
from booklib.experiments.misses import (
    by_a_constant,
    by_the_law,
    law,
    mean_miss,
    miss_of,
)
from booklib.experiments.registry import results
from booklib.methods.resampling import by_chance, shuffles
from booklib.methods.uncertainty import share_of
from booklib.pages.display import (
    note_if_changed,
    run_of,
    show,
    show_code,
    table,
    use_style,
)
from booklib.pages.verdicts import verdict
from paperlib import cover_complexity, inverse_modulus
from paperlib.reporting.style import BLUE, GREY
from paperlib.training.loop import error_rate, predict

use_style()
changed = note_if_changed((scale, seed) != ("stored", 0))

# %% [markdown]
# ## What the paper conjectures
#
# The conditions speak of the [largest loss](bounds.py#jin-theorem-3-2) $L_f^{\max}$ in the training
# set, the [empirical gap](label_sets.py#gap-from-above) $\delta_{\mathcal T}$ and the
# [smoothness](smoothness.py#jin-definition-2-16) $\delta_f(\epsilon)$.
#
# (jin-section-5)=
# :::{admonition} Section 5 (two conjectures)
# :class: statement
#
# For fully connected networks, "when a neural network $f$ is trained on a data set $\mathcal T$ in
# such a way that $L_f^{\max}(\mathcal T) < \ln 2$ and
# $\delta_f(e^{-L} - c) \asymp \delta_{\mathcal T}$, then we have"
#
# 1. $\mathcal E(f) \approx c(K) \cdot CC(\mathcal T)$, "where $c(K)$ is a constant depending only
#    on $K$";
# 2. $\mathcal E(f) / \sqrt K \approx c \cdot CC(\mathcal T)$, "where $c \approx 0.014$ is a
#    constant".
# :::
#
# The first condition says that the network *fits*: every training point gets more than half of the
# probability. In the second, the letter $c$ is a level of confidence, not the constant of the
# conclusion; we take $c = 1/2$ and $L = L_f^{\max}$, as the paper's main theorem does. (Section 5
# also allows the mean loss for $L$, which we do not test.) Then $e^{-L} - c$ is the network's
# reserve of confidence.
#
# By [Theorem 3.3](bounds.py#jin-theorem-3-3), $\delta_f$ of that reserve is at most
# $\delta_{\mathcal T}/2$. The sign $\asymp$, "of the same order as", asks that it be not far below
# this limit: the network is about as *smooth* as the data allows.
#
# The paper gives no numbers for $\asymp$ and $\approx$, so we have to choose them. We call a
# network smooth if $\delta_f / \delta_{\mathcal T} \ge 0.05$,
# [our trial value](data_size.py#no-kappa) of $\kappa$. For $\approx$ we keep
# [our earlier rule](new_tasks.py#a-rule-for-about): over many tasks, the conjectured error misses
# the measured one by at most 0.1 on average. As there, we cap every formula at $1 - 1/K$, the error
# of a blind guess, and also give the result without the cap.
#
# ## One task, by hand
#
# We return to [the small task](new_tasks.py) with four classes of digits and 150 training pictures.
# Before any training, the second conjecture names the error. It is that chapter's function `law`.

# %%
task = make_task("digits", classes=4, limit=150, pool=1, wrong=0.0, seed=seed)
x, y, x_test, y_test = task
cover = cover_complexity(x, y, x_test, y_test)
print(f"CC {cover.cover_complexity:.2f}")
print(f"conjectured error {law(4, cover.cover_complexity):.3f}")

# %% [markdown]
# Now we train a network, and try to meet both conditions. A penalty on the weights keeps it smooth,
# but too large a penalty keeps it from fitting. So we begin with a large one, and lower it, in up
# to five rounds, until the largest loss is below 0.4.

# %% tags=["remove-input"]
show_code(train_smooth_network, largest_loss)

# %% [markdown]
# We check the first condition from its definition.

# %%
model = train_smooth_network(x, y, seed)

own_probability = predict(model, x).softmax(1)[np.arange(len(y)), y]
max_loss = -own_probability.min().log().item()
error = error_rate(model, x_test, y_test)
print(f"largest loss {max_loss:.2f}, against ln 2 = {np.log(2):.2f}")
print(f"test error {error:.3f}, or {error * len(y_test):.0f} of {len(y_test)}")
assert changed or max_loss < np.log(2)

# %% [markdown]
# The network fits. The second condition is harder, since $\delta_f$ is a minimum over all pairs of
# inputs. In 64 dimensions we can only [bracket it](smoothness.py#jin-definition-2-16).

# %%
gap = cdist(x, x)[y[:, None] != y].min()
to_spare = np.exp(-max_loss) - 1 / 2  # the reserve
delta_f = inverse_modulus(model, to_spare, starts=x)
print(f"delta_f / gap: {delta_f.lower / gap:.2f} to {delta_f.upper / gap:.2f}")
assert changed or delta_f.lower >= 0.05 * gap
assert changed or abs(error - law(4, cover.cover_complexity)) < 0.01

# %% [markdown]
# Even the lower end is above 0.05, which proves the network smooth. Both conditions hold, and the
# test error is close to the conjectured one. But that error is only a handful of mistakes, so we
# need many tasks.
#
# ## Where the conditions hold
#
# One function takes all the steps that we took by hand.

# %% tags=["remove-input"]
show_code(measure_conditions)

# %% [markdown]
# We check that it agrees with us on the small task.

# %%
found = measure_conditions(task, seed)
by_hand = {
    "cover_complexity": cover.cover_complexity,
    "gap": gap,
    "max_loss": max_loss,
    "error": error,
    "delta_f_lower": delta_f.lower,
}
for name, value in by_hand.items():
    assert np.isclose(found[name], value, rtol=1e-3)

# %% [markdown]
# We ran it on [our tables and variants](new_tasks.py#many-tasks), except those with wrong labels,
# and on at most 300 training points of each. Variants that this cut makes the same count once. A
# smaller sample has another CC, so we apply that chapter's screen afresh. Then we sort the rest by
# the conditions.

# %%
trained = results("conditions", scale)
trained["classes"] = trained.n_classes
screened = trained[passes_screen(trained)]
fitted = screened[screened.max_loss < np.log(2)]


def smooth_tasks(limit=0.05):
    return fitted[fitted.delta_f_lower >= limit * fitted.gap]


smooth = smooth_tasks()
rough = fitted[fitted.delta_f_upper < 0.05 * fitted.gap]
print(f"both conditions hold on {len(smooth)} of {len(trained)} tasks")

# %% tags=["hide-input"]
contradictory = int((screened.gap == 0).sum())
left_open = len(fitted) - len(smooth) - len(rough)
outcomes = {
    "Dropped by the screen": len(trained) - len(screened),
    "One point has two labels, so no network fits": contradictory,
    "Our network did not fit": len(screened) - len(fitted) - contradictory,
    "It fits, but is not smooth": len(rough),
    "It fits; the bracket leaves smoothness open": left_open,
    "Both conditions hold": len(smooth),
}
table(
    pd.DataFrame(outcomes.items(), columns=["Outcome", "Tasks"]),
    run_of("conditions", scale),
)

# %% [markdown]
# > What became of each task.
#
# Only the last row can speak for or against the conjectures. The paper does not report whether its
# own networks in Table 1 would belong there.

# %% tags=["hide-input"]
_, axes = plt.subplots(figsize=(4.2, 3.2))
conjectured = law(smooth.classes, smooth.cover_complexity)
axes.fill_between([0, 1], [-0.1, 0.9], [0.1, 1.1], color=GREY, alpha=0.2, lw=0)
for place, own in zip(conjectured, smooth.itertuples(), strict=True):
    interval = share_of(np.arange(own.n_test) < round(own.error * own.n_test))
    axes.vlines(place, interval.low, interval.high, BLUE, lw=1)
axes.plot(conjectured, smooth.error, "o", color=BLUE)
end = 0.1 + max(smooth.error.max(), conjectured.max())
axes.set(xlabel="conjectured error", ylabel="measured error")
axes.set(xlim=(-0.01, end), ylim=(-0.01, end))
show(
    "Measured against conjectured error for the tasks that meet both conditions",
    run_of("conditions", scale),
)
assert changed or smooth.error.median() < 0.1  # most are easy
assert changed or not smooth.source.str.startswith("cifar").any()

# %% [markdown]
# > The tasks that meet both conditions, each with the 95% interval of its test error. The grey band
# > lies within 0.1 of the second conjecture, with the cap. The intervals take the test points as
# > independent, which COIL's views of one object are not.
#
# ## Do the conjectures hold there?
#
# We compare three predictors of the error. The first conjecture leaves $c(K)$ open, so we give it
# the constant that suits it best for each $K$. The second conjecture is the law as it stands. Their
# rival is a constant, which ignores CC and answers with the median error of the tasks with the same
# $K$. The last two, and the mean miss, are
# [those that we wrote before](new_tasks.py#a-rule-for-about). Only the first is new. The verdicts
# add a second rival, which shuffles CC.


# %%
def by_best_slopes(tasks, cap=True):
    cc, error = tasks.cover_complexity.to_numpy(), tasks.error.to_numpy()
    predicted = np.empty(len(tasks))
    for k, own in tasks.groupby("classes").indices.items():
        tries = np.outer(np.geomspace(1e-4, 10, 500), cc[own])
        tries = tries.clip(max=1 - 1 / k if cap else np.inf)
        predicted[own] = tries[np.abs(tries - error[own]).sum(axis=1).argmin()]
    return predicted


# %% [markdown]
# A task that is alone with its $K$ would always agree with the first conjecture, so for that one we
# count only groups of at least three. The intervals come from a [jackknife](law.py#jackknife) that
# leaves out one source at a time.


# %%
def in_groups(tasks):
    return tasks[tasks.groupby("classes").error.transform("size") >= 3]


miss, uncapped, constant = {}, {}, {}
for name, own, predictor in [
    ("first", in_groups(smooth), by_best_slopes),
    ("second", smooth, by_the_law),
]:
    miss[name] = miss_of(own, predictor)
    uncapped[name] = miss_of(own, partial(predictor, cap=False))
    constant[name] = mean_miss(own, by_a_constant)
    print(f"{name} conjecture: {len(own)} tasks, {own.source.nunique()} sources")
    print(f"  capped   {miss[name]:.3f}")
    print(f"  uncapped {uncapped[name]:.3f}")
    print(f"  constant {constant[name]:.3f}")

capped = smooth[by_the_law(smooth, cap=False) > by_the_law(smooth)]
for r in capped.itertuples():
    as_printed = law(r.classes, r.cover_complexity, cap=False)
    print(f"the cap acts on {r.source}")
    print(f"  formula {as_printed:.2f}, error {r.error:.2f}")

assert changed or (len(capped) == 1 and uncapped["second"].includes(0.1))
assert changed or miss["second"].value < constant["second"]
assert changed or constant["second"] < uncapped["second"].value <= 0.1

# %% [markdown]
# With the cap, the misses are small. It acts on one task, named in the last lines, and that task
# matters: without the cap the second conjecture still meets the rule, but it misses by more than a
# constant does, and its interval reaches past the limit.
#
# But small misses prove little here. As the verdicts below will find, CC shuffled among the tasks
# with the same $K$ often meets the rule too. The figure shows why. The conditions leave few tasks,
# and most of those are easy, so that any small prediction is about right. A test that could tell
# would need many hard tasks on which a network fits and stays smooth. CIFAR is hard, but none of
# our networks on it is proved smooth.
#
# One function, folded below, judges both conjectures. It also asks whether the result depends on
# where we drew the line for smoothness.


# %% tags=["hide-input"]
def judge(name, predictor, tasks_at):
    def passes(tasks):
        return mean_miss(tasks, predictor) <= 0.1

    met, rival, bare = tasks_at(0.05), constant[name], uncapped[name]
    shuffled = shuffles(met, ["cover_complexity"], within="classes")
    table_1 = mean_miss(published.table1(), predictor)
    answers = {passes(own) for own in map(tasks_at, (0.025, 0.05, 0.1)) if len(own)}
    moves = len(answers) > 1
    verdict(
        "jin",
        f"Section 5: {name} conjecture",
        ours=f"""On {len(met)} tasks that meet both conditions, the mean miss is {miss[name]:.3f}
        with our cap, and {bare:.3f} without it""",
        agrees=passes(met) if len(met) else None,
        rivals={f"A constant for each K misses by {rival:.3f}": rival <= 0.1}
        | by_chance("Shuffled CC", [passes(other) for other in shuffled]),
        printed={f"On Table 1 the miss is {table_1:.3f}": table_1 <= 0.1},
        doubts={
            "The interval includes the rule's limit": miss[name].includes(0.1),
            "Without our cap, the interval includes the limit": bare.includes(0.1),
            "Halving or doubling our limit for smoothness changes the result": moves,
        },
        not_run="The conditions with the mean loss in place of the largest",
    )


# %% [markdown]
# (verdict-jin-section-5-first-conjecture)=
# :::{admonition} Section 5: first conjecture
# :class: claim
#
# **Claim.** If a fully connected network is trained so that its largest loss is below $\ln 2$ and
# $\delta_f$ is of the order of $\delta_{\mathcal T}$, its error is about $c(K) \cdot CC$.
#
# **Rule.** With the cap, the mean miss is at most 0.1.
# :::


# %% tags=["hide-input"]
judge("first", by_best_slopes, lambda limit: in_groups(smooth_tasks(limit)))

# %% [markdown]
# (verdict-jin-section-5-second-conjecture)=
# :::{admonition} Section 5: second conjecture
# :class: claim
#
# **Claim.** If a fully connected network is trained so that its largest loss is below $\ln 2$ and
# $\delta_f$ is of the order of $\delta_{\mathcal T}$, its error is about $0.014\sqrt K \cdot CC$.
#
# **Rule.** With the cap, the mean miss is at most 0.1.
# :::

# %% tags=["hide-input"]
judge("second", by_the_law, smooth_tasks)

# %% [markdown]
# ## What we learned
#
# - The conjectures are about networks that fit their training set and are nearly as smooth as it
#   allows. Only a task that meets both conditions can count against them, and a table in which one
#   row has two labels never meets the first.
# - Our tasks that meet both conditions are too few and too alike to decide the conjectures.
# - The law's [failure on tables](new_tasks.py), where we did not ask for the conditions, does not
#   refute them.
#
# That ends our reading of Jin et al. We now turn to Bartlett, who bounds the error by
# [the margins of a network](margins.py) and the size of its weights.
#
# ## Exercises
#
# :::{admonition} Exercise 1
# :class: exercise
#
# One point occurs twice in a training set, with two different labels. Show that no network meets
# the first condition.
# :::
#
# :::{dropdown} Solution
# The network gives both copies the same probabilities. Those of the two labels sum to at most 1, so
# one of them is at most 1/2, and the loss of that copy is at least $\ln 2$. One such pair among a
# million rows puts a data set outside the conjectures.
# :::
#
# :::{admonition} Exercise 2
# :class: exercise
#
# We chose to call a network smooth from a ratio of 0.05 on. Halve that limit, and then double it.
# How many tasks remain, how hard are they, and does the second conjecture still meet the rule?
# :::
#
# :::{dropdown} Solution
# The conjecture meets the rule at all three limits, but so does the constant. The stricter the
# limit, the fewer tasks remain, and the easier they are. The loosest limit lets in harder tasks,
# and there the formula is only a little ahead of the constant. So no choice among these three gives
# a test that can tell.
# :::

# %% tags=["solution"]
for limit in (0.025, 0.05, 0.1):
    own = smooth_tasks(limit)
    if len(own):
        formula, rival = mean_miss(own, by_the_law), mean_miss(own, by_a_constant)
        print(f"limit {limit}: {len(own)} tasks")
        print(f"  mean error {own.error.mean():.3f}")
        print(f"  misses: law {formula:.3f}, constant {rival:.3f}")
        assert changed or max(formula, rival) <= 0.1

loose, strict = smooth_tasks(0.025), smooth_tasks(0.1)
lead = mean_miss(loose, by_a_constant) - mean_miss(loose, by_the_law)
assert changed or loose.error.mean() > smooth.error.mean() > strict.error.mean()
assert changed or 0 < lead < 0.02

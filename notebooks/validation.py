# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # How far to trust `paperlib cover`
#
# The command [`paperlib cover`](your_data.py) tells you what error to expect of a network on your
# data, and whether more data would help. Neither answer comes from the papers. Both come from the
# small network that was among [the best predictors on new tasks](new_tasks.py#best-predictor). This
# part of the report tests the two answers on [those tasks](new_tasks.py#many-tasks). A task's
# *source* is the data set that it was made from, and each task is predicted by a fit to the other
# sources.

# %% tags=["parameters"]
scale = "stored"  # or "paper", to run all the tasks on this machine
seed = 0  # draws the pictures of the small experiment

# %% tags=["imports"]
import numpy as np
import pandas as pd

from booklib.experiments import predictors
from booklib.experiments.law import make_task
from booklib.experiments.probes import measure_curve, measure_probes
from booklib.experiments.registry import results
from booklib.pages.display import (
    note_if_changed,
    panels,
    run_of,
    show,
    show_code,
    table,
    use_style,
)
from paperlib.diagnostics.curve import LearningCurve
from paperlib.diagnostics.predictor import load_predictor
from paperlib.reporting.style import GREY, ORANGE

use_style()
changed = note_if_changed((scale, seed) != ("stored", 0))

# %% [markdown]
# (expected-error-tested)=
# ## The expected error
#
# The *expected error* is that of the small network, times a fitted factor. Its range is wider for
# fewer test rows, and is made just wide enough to hold for nine in ten of our tasks. That it holds
# on those same tasks proves nothing. So we leave out one source at a time, and fit the factor, the
# range and the least size for which we answer on the others. This test also takes the tasks that
# [our screen](new_tasks.py#many-tasks) dropped.
#
# Three choices escape this test. We settled how long the small network trains after a look at 32 of
# the tables, and how it scales its inputs, the principal axes, after a look at the variants of
# familiar sets. And we preferred it to the other predictors after a look at all tasks. So the
# figures may flatter us somewhat.
#
# A table gets no estimate if it has fewer rows or more classes than all the tasks of the fit, or if
# neither the distances nor the classifiers find anything in it. The error to beat is then that of
# always answering its largest class.

# %%
variants, tables = results("law", scale), results("tables", scale)
rows = predictors.join_probes(variants, tables, results("probes", scale))
estimates, forecasts = predictors.cross_validate(rows)
real = estimates[estimates.kind == "table"]
nothing_found = ~real.informed & ~real.resolved.astype(bool)
given = real[~real.outside & ~nothing_found].copy()
given["miss"] = (given.predicted - given.error).abs()
given["held"] = given.error.between(given.low, given.high)

# %% tags=["hide-input"]
MODES = {"test": "With a test set", "alone": "Training set alone"}
groups = [(name, f"mode == '{mode}'") for mode, name in MODES.items()] + [
    ("Alone, over 5% copies", "mode == 'alone' and copied > 0.05"),
    ("Alone, one class over 75%", "mode == 'alone' and majority_error < 0.25"),
]
record = pd.DataFrame(
    {
        "Tables": name,
        "Estimates": f"{len(given.query(which))} of {len(real.query(which))}",
        "Mean miss": given.query(which).miss.mean(),
        "Range held": given.query(which).held.mean(),
    }
    for name, which in groups
)
assert changed or np.allclose(record["Range held"][:2], 0.9, atol=0.04)
table(record, run_of("probes", scale), formats=["", "", ".3f", ".0%"])

# %% [markdown]
# > The expected error of real tables, each unseen by the predictor: how many get one, how far it is
# > from a trained network's test error, and how often that error lies in its range.
#
# The range holds about nine times in ten here too. The second row is the usual case, a single file.
# The estimate is then made without the test set on which we measure the network, so the miss
# includes that test set's own noise. The last two rows pick out tables whose test rows often have a
# copy among the training rows, and tables with one dominant class. Here are the typical width of
# the range and the worst miss, for a single file.

# %%
alone = given[given["mode"] == "alone"]
worst = alone.loc[alone.miss.idxmax()]
print(f"median width of the range: {(alone.high - alone.low).median():.2f}")
print(f"worst miss, on {worst.source}:")
print(f"{worst.predicted:.2f} predicted, {worst.error:.2f} measured")

# %% [markdown]
# (more-data)=
# ## Would more data help?
#
# The small network can learn from an eighth, a quarter and a half of the training points. Its
# errors trace a *learning curve*. We fit $a / n^b$ to it, where $n$ is the number of points, and
# follow the fit to four times the data. Since curves tend to flatten, we keep only a share of the
# exponent $b$, and that share is one more fitted constant.
#
# To test such a forecast we need no new data. We hide three quarters of each training set,
# forecast from the rest, and compare with the expected error from the whole set.

# %% tags=["remove-input"]
show_code(measure_curve)

# %% [markdown]
# We try it on 1,200 pictures of all ten digits. The predictor of `paperlib cover` turns each
# point of the curve into an expected error, and carries the curve on.

# %%
digits = make_task("digits", classes=10, limit=1200, pool=1, wrong=0.0, seed=seed)
predictor = load_predictor()


def on_test_set(rows):
    return [predictors.as_trial(row) for row in rows if row["mode"] == "test"]


quarter = on_test_set(measure_curve(digits))
ahead = predictor.forecast(quarter, "test")
(whole,) = on_test_set(measure_probes(digits))
hidden = predictor.estimate(whole)
print(f"300 pictures: {predictor.estimate(quarter[-1]):.2f}")
print(f"forecast: {ahead.error:.2f} ({ahead.low:.2f} to {ahead.high:.2f})")
print(f"1,200 pictures: {hidden:.2f}")

# %% tags=["hide-input"]
left, right = panels(2)
sizes = tuple(point.learned for point in quarter)
LearningCurve(sizes, tuple(map(predictor.estimate, quarter)), ahead).draw(left)
left.plot(1200, hidden, "x", color=ORANGE, ms=8, label="hidden")
left.legend()
single = forecasts[forecasts["mode"] == "alone"]
right.axline((0, 0), slope=1, color=GREY, lw=1)
right.plot(single.start - single.predicted, single.start - single.hidden, "o")
right.set(xlabel="forecast fall in error", ylabel="actual fall in error")
show(
    "A learning curve with its forecast, and forecast against actual gains",
    run_of("probes", scale),
)

# %% [markdown]
# > First, the curve of the digits, computed on this page. Second, what four times the data brought
# > on each stored task, without a test set. On the grey line the forecast is exact.

# %% tags=["hide-input"]
tested = pd.DataFrame(
    {
        "Curve from": MODES[mode],
        "Tasks": len(own),
        "Mean miss": (own.predicted - own.hidden).abs().mean(),
        "Miss of 'no change'": (own.start - own.hidden).abs().mean(),
        "Range held": own.hidden.between(own.low, own.high).mean(),
    }
    for mode, own in forecasts.groupby("mode")
)
table(tested, run_of("probes", scale), formats=["", "", ".3f", ".3f", ".0%"])

# %% [markdown]
# > Forecasts for four times the data, each made without the task's source.

# %%
print(f"share of the exponent kept: {predictors.fit_predictor(rows).damping:.0%}")
print(f"median width of the range: {(single.high - single.low).median():.2f}")
assert changed or (tested["Mean miss"] < tested["Miss of 'no change'"]).all()
assert changed or (single.high - single.low).median() > 0.1

# %% [markdown]
# In both rows of the table, the forecast beats the lazy guess that more data changes nothing. But
# its range is wide, so read it as a rough guide. It also speaks only of a network of a fixed size,
# and a larger one may gain more from more data.

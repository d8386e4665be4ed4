"""Networks that are trained to meet the conditions of the paper's two conjectures (Section 5)."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from booklib.experiments.probes import parent_tasks, task_split
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.cover.complexity import cover_complexity
from paperlib.datasets.split import Split
from paperlib.neighbors.gap import separation_gap
from paperlib.smoothness.modulus import inverse_modulus
from paperlib.training.loop import error_rate, predict, train
from paperlib.training.networks import dense_network

MOST_ROWS, STEPS, AIM = 300, 150, 0.4
DECAYS = (3e-3, 1e-3, 3e-4, 1e-4, 1e-5)  # small weights make a network smooth, so begin with much


def meet_conditions(context: TaskContext, split: Split, seed: int) -> Row:
    """Train until the largest loss is below ``AIM``, then bracket delta_f(exp(-L) - 1/2)."""
    (x, y, x_test, y_test), device = split, context.device
    cover = cover_complexity(*split, device=device)
    row = {
        "n_classes": len(cover.classes),
        "n_test": cover.n_test,
        "cover_complexity": cover.cover_complexity,
        "gap": separation_gap(x, y, device=device).distance,
    } | dict.fromkeys(("max_loss", "error", "delta_f_lower", "delta_f_upper"), math.nan)
    if row["gap"] == 0:  # one point has two labels, so its loss is at least ln 2
        return row
    model = dense_network([x.shape[1], 64, len(cover.classes)], seed=seed)
    for decay in DECAYS:
        adam = partial(torch.optim.Adam, weight_decay=decay, fused=True)
        train(model, x, y, steps=STEPS, learning_rate=0.01, optimizer=adam, device=device)
        losses = cross_entropy(
            predict(model, x), torch.as_tensor(y, device="cpu"), reduction="none"
        )
        if (largest := float(losses.max())) < AIM:
            break
    row |= {"max_loss": largest, "error": error_rate(model, x_test, y_test)}
    if largest < math.log(2):
        bracket = inverse_modulus(model, math.exp(-largest) - 0.5, starts=x, device=device)
        row |= {"delta_f_lower": bracket.lower, "delta_f_upper": bracket.upper}
    return row


def _compute(context: TaskContext, **settings: Any) -> list[Row]:
    split = task_split(**settings).subsample(MOST_ROWS, settings["seed"])
    split = split.only(np.unique(split.y_train))
    return [meet_conditions(context, split, settings["seed"])]


def _tasks() -> Iterator[Task]:
    for task, settings in parent_tasks():
        # Wrong labels are outside the paper's model. Large limits would all become the same task.
        plain = not settings.get("wrong") and "cifar" not in settings["source"]
        if plain and not MOST_ROWS <= settings.get("limit", 0) < 60_000:
            yield Task(settings, 3, task.data)


CONDITIONS = Experiment(
    "conditions",
    "at most 300 training rows; one hidden layer of 64; Adam at 0.01 on the full batch, in rounds "
    "of 150 steps with weight decay from 3e-3 to 1e-5, until the largest loss is below 0.4",
    _tasks,
    _compute,
)

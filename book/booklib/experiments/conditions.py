"""Networks that are trained to meet the conditions of the paper's two conjectures.

The chapter "The paper's two conjectures" judges them (Section 5) on these networks.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy

from booklib.experiments.law import NO_LIMIT
from booklib.experiments.probes import make_split, variants_and_tables
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.cover.complexity import cover_complexity
from paperlib.datasets.split import Split
from paperlib.neighbors.gap import separation_gap
from paperlib.smoothness.modulus import inverse_modulus
from paperlib.system.devices import Device
from paperlib.training.loop import error_rate, predict, train
from paperlib.training.networks import dense_network

MOST_ROWS = 300


def largest_loss(model: nn.Module, x: np.ndarray, y: np.ndarray) -> float:
    """The loss of the point that the network fits worst."""
    labels = torch.as_tensor(y, device="cpu")
    return float(cross_entropy(predict(model, x), labels, reduction="none").max())


def train_smooth_network(
    x: np.ndarray, y: np.ndarray, seed: int, device: Device = None
) -> nn.Module:
    """Train with a penalty on the weights, and lower it until the network fits."""
    classes = int(y.max()) + 1
    model = dense_network([x.shape[1], 64, classes], seed=seed)
    for penalty in (3e-3, 1e-3, 3e-4, 1e-4, 1e-5):
        adam = partial(torch.optim.Adam, weight_decay=penalty, fused=True)
        train(
            model,
            x,
            y,
            steps=150,
            learning_rate=0.01,
            optimizer=adam,
            device=device,
        )
        if largest_loss(model, x, y) < 0.4:
            break
    return model


def measure_conditions(split: Split, seed: int, device: Device = None) -> Row:
    """All that the conjectures speak of, for one task. What is undefined is NaN."""
    x, y, x_test, y_test = split
    cover = cover_complexity(*split, device=device)
    gap = separation_gap(x, y, device=device).distance

    max_loss = error = lower = upper = math.nan
    if gap > 0:  # otherwise one point has two labels, and no network fits
        model = train_smooth_network(x, y, seed, device)
        max_loss = largest_loss(model, x, y)
        error = error_rate(model, x_test, y_test)
        if max_loss < math.log(2):
            to_spare = math.exp(-max_loss) - 1 / 2
            delta_f = inverse_modulus(model, to_spare, starts=x, device=device)
            lower, upper = delta_f.lower, delta_f.upper
    return {
        "n_classes": len(cover.classes),
        "n_test": cover.n_test,
        "cover_complexity": cover.cover_complexity,
        "gap": gap,
        "max_loss": max_loss,
        "error": error,
        "delta_f_lower": lower,
        "delta_f_upper": upper,
    }


def _compute(context: TaskContext, **settings: Any) -> list[Row]:
    split = make_split(settings).subsample(MOST_ROWS, settings["seed"])
    split = split.only(np.unique(split.y_train))  # a rare class may be gone
    return [measure_conditions(split, settings["seed"], context.device)]


def _tasks() -> Iterator[Task]:
    for settings, data in variants_and_tables():
        if settings.get("wrong"):  # wrong labels are outside the paper's model
            continue
        if MOST_ROWS <= settings.get("limit", NO_LIMIT) < NO_LIMIT:
            continue  # once cut down, it is the same task as its whole source
        yield Task(settings, seconds=3, data=data)


CONDITIONS = Experiment(
    "conditions",
    "at most 300 training rows; one hidden layer of 64; Adam at 0.01 on the full batch, in rounds "
    "of 150 steps with weight decay from 3e-3 to 1e-5, until the largest loss is below 0.4",
    _tasks,
    _compute,
)

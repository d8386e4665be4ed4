"""The paper's law, error = 0.014 sqrt(K) CC, on tasks that it was not fitted to."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from booklib.data.changes import pooled, with_wrong_labels
from booklib.data.images import load_images
from booklib.data.toy import load_table
from booklib.experiments.table_k3 import dense_error
from booklib.experiments.variants import is_mixed
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.cover.complexity import cover_complexity
from paperlib.datasets.builtin import BUILT_IN
from paperlib.datasets.split import Split
from paperlib.training.loop import train
from paperlib.training.networks import dense_network

STEPS = 2000
_CLASSES = {
    "mnist": 10,
    "fashion-mnist": 10,
    "cifar10": 10,
    "cifar100": 100,
    "coil20": 20,
    "digits": 10,
    "wine": 3,
    "breast-cancer": 2,
    "iris": 3,
}
_NOISE = [{"wrong": 0.1}, {"wrong": 0.3}]
# How each task departs from its whole source. No task is a row of Table 1.
_CHANGES: dict[str, list[Row]] = {
    "mnist": [
        *({"classes": k} for k in (2, 3, 5, 7)),
        *({"limit": n} for n in (300, 1000, 5000)),
        {"pool": 2},
        {"pool": 4},
        {"pool": 7},
        *_NOISE,
    ],
    "fashion-mnist": [
        {},
        {"classes": 2},
        {"classes": 5},
        {"limit": 500},
        {"limit": 5000},
        {"pool": 2},
        {"pool": 4},
        *_NOISE,
    ],
    "cifar10": [{"classes": 2}, {"classes": 5}, {"limit": 2000}, {"pool": 2}, {"pool": 4}],
    "cifar100": [
        *({"classes": k} for k in (2, 3, 5, 10, 20, 35, 50, 75)),
        {"limit": 10_000},
        {"pool": 2},
        {"pool": 4},
    ],
    "coil20": [{"pool": 8}, {"pool": 8, "limit": 200}, {"pool": 8, "wrong": 0.1}],
    "digits": [{}, {"classes": 4}, {"limit": 200}, *_NOISE],
    **{name: [{}, {"wrong": 0.1}] for name in ("wine", "breast-cancer", "iris")},
}


def make_task(source: str, classes: int, limit: int, pool: int, wrong: float, seed: int) -> Split:
    """A random subset of the classes, at most ``limit`` training points, pooled and mislabelled."""
    split = load_table(source) if source in BUILT_IN else load_images(source)
    chosen = np.random.default_rng([seed, classes]).choice(_CLASSES[source], classes, replace=False)
    split = split.only(chosen).subsample(limit, seed)
    x, y, x_test, y_test = (split.mapped(lambda x: pooled(x, pool)) if pool > 1 else split).flat()
    return Split(
        x, with_wrong_labels(y, wrong, seed), x_test, with_wrong_labels(y_test, wrong, seed + 1)
    )


def measure_task(
    context: TaskContext, split: Split, seed: int, steps: int = STEPS, precision: str = "float32"
) -> Row:
    """The cover, and the test error of the checkpoint that does best on a validation split."""
    cover = cover_complexity(*split, device=context.device)
    mean = split.x_train.mean(0)
    centred = split.mapped(lambda x: (x - mean).astype(np.float32))
    x, x_test = (torch.as_tensor(points, device=context.device) for points in centred[::2])
    y, y_test = centred[1::2]
    n = len(x) - min(len(x) // 5, 2000)
    model = dense_network([cover.dimension, 256, 256, len(cover.classes)], seed=seed)
    mixed = is_mixed(precision)

    def errors(_: object) -> Row:
        return {
            "validation": dense_error(model, x[n:], y[n:], mixed),
            "test": dense_error(model, x_test, y_test, mixed),
        }

    history = train(
        model,
        x[:n],
        y[:n],
        steps=steps,
        batch_size=128,
        callbacks=[errors],
        every=100,
        mixed_precision=mixed,
        seed=seed,
        device=context.device,
    )
    return {
        "n_train": cover.n_train,
        "dimension": cover.dimension,
        "cover_complexity": cover.cover_complexity,
        "nearest_neighbor_error": cover.nearest_neighbor_error,
        "error": history.test[history.validation.idxmin()],
    }


def _compute(context: TaskContext, precision: str, **settings: Any) -> list[Row]:
    return [measure_task(context, make_task(**settings), settings["seed"], STEPS, precision)]


def _tasks() -> Iterator[Task]:
    for source, changes in _CHANGES.items():
        whole = {
            "source": source,
            "classes": _CLASSES[source],
            "limit": 60_000,
            "pool": 1,
            "wrong": 0.0,
        }
        for change in changes:
            seconds, data = 20 if "cifar" in source else 6, () if source in BUILT_IN else (source,)
            settings = whole | change | {"seed": 0, "precision": "float32"}
            yield Task(settings, seconds, data, added=("precision",))


LAW = Experiment(
    "law",
    "centred inputs, two hidden layers of 256, Adam at 1e-3, 2,000 batches of 128; checkpoint "
    "chosen every 100 steps on a fifth of the training points (at most 2,000)",
    _tasks,
    _compute,
)

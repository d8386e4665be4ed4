"""The paper's law, error = 0.014 sqrt(K) CC, on tasks that it was not fitted to.

These are the variants of the chapter "The law on new data".
"""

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
from paperlib.system.devices import Device, pick_device
from paperlib.training.loop import train
from paperlib.training.networks import dense_network

STEPS = 2000
NO_LIMIT = 60_000  # no source has more training points
CLASSES = {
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
_WRONG_LABELS = [{"wrong": 0.1}, {"wrong": 0.3}]
# How each task departs from its whole source. No task is a row of Table 1.
_CHANGES: dict[str, list[Row]] = {
    "mnist": [
        *({"classes": k} for k in (2, 3, 5, 7)),
        *({"limit": n} for n in (300, 1000, 5000)),
        {"pool": 2},
        {"pool": 4},
        {"pool": 7},
        *_WRONG_LABELS,
    ],
    "fashion-mnist": [
        {},
        {"classes": 2},
        {"classes": 5},
        {"limit": 500},
        {"limit": 5000},
        {"pool": 2},
        {"pool": 4},
        *_WRONG_LABELS,
    ],
    "cifar10": [
        {"classes": 2},
        {"classes": 5},
        {"limit": 2000},
        {"pool": 2},
        {"pool": 4},
    ],
    "cifar100": [
        *({"classes": k} for k in (2, 3, 5, 10, 20, 35, 50, 75)),
        {"limit": 10_000},
        {"pool": 2},
        {"pool": 4},
    ],
    "coil20": [{"pool": 8}, {"pool": 8, "limit": 200}, {"pool": 8, "wrong": 0.1}],
    "digits": [{}, {"classes": 4}, {"limit": 200}, *_WRONG_LABELS],
    **{name: [{}, {"wrong": 0.1}] for name in ("wine", "breast-cancer", "iris")},
}


def make_task(
    source: str, classes: int, limit: int, pool: int, wrong: float, seed: int
) -> Split:
    """A variant of a source, with a random choice of its classes.

    It has at most ``limit`` training points. Each block of ``pool`` x ``pool``
    pixels becomes one, and a share ``wrong`` of the labels is changed.
    """
    split = load_table(source) if source in BUILT_IN else load_images(source)
    rng = np.random.default_rng([seed, classes])
    chosen = rng.choice(CLASSES[source], classes, replace=False)
    split = split.only(chosen).subsample(limit, seed)
    if pool > 1:
        split = split.mapped(lambda pictures: pooled(pictures, pool))
    x, y, x_test, y_test = split.flat()
    y = with_wrong_labels(y, wrong, seed)
    y_test = with_wrong_labels(y_test, wrong, seed + 1)
    return Split(x, y, x_test, y_test)


def measure_task(
    split: Split,
    steps: int,
    seed: int,
    precision: str = "float32",
    device: Device = None,
) -> Row:
    """A task's cover complexity, and the test error of an ordinary network."""
    device = pick_device(device)
    cover = cover_complexity(*split, device=device)

    mean = split.x_train.mean(0)
    x = torch.as_tensor(split.x_train - mean, dtype=torch.float32, device=device)
    x_test = torch.as_tensor(split.x_test - mean, dtype=x.dtype, device=device)
    y, y_test = split.y_train, split.y_test
    n = len(x) - min(len(x) // 5, 2000)  # the points after these only validate

    sizes = [cover.dimension, 256, 256, len(cover.classes)]
    model = dense_network(sizes, seed=seed)
    mixed = is_mixed(precision)  # whether to multiply in bfloat16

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
        device=device,
    )
    best_checkpoint = history.validation.idxmin()
    return {
        "n_train": cover.n_train,
        "dimension": cover.dimension,
        "cover_complexity": cover.cover_complexity,
        "nearest_neighbor_error": cover.nearest_neighbor_error,
        "error": history.test[best_checkpoint],
    }


def _compute(
    context: TaskContext, seed: int, precision: str, **variant: Any
) -> list[Row]:
    split = make_task(**variant, seed=seed)
    return [measure_task(split, STEPS, seed, precision, context.device)]


def _tasks() -> Iterator[Task]:
    for source, changes in _CHANGES.items():
        whole = {
            "source": source,
            "classes": CLASSES[source],
            "limit": NO_LIMIT,
            "pool": 1,
            "wrong": 0.0,
        }
        seconds = 20 if "cifar" in source else 6
        data = () if source in BUILT_IN else (source,)
        for change in changes:
            settings = whole | change | {"seed": 0, "precision": "float32"}
            yield Task(settings, seconds, data, added=("precision",))


LAW = Experiment(
    "law",
    "centred inputs, two hidden layers of 256, Adam at 1e-3, 2,000 batches of 128; checkpoint "
    "chosen every 100 steps on a fifth of the training points (at most 2,000)",
    _tasks,
    _compute,
)

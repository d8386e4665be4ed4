"""Figure 4, for the chapter "Random labels"."""

from collections.abc import Iterator

import numpy as np

from booklib.data.images import load_images
from booklib.methods.labellings import nearest_by_labelling
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.cover.definition import cover_values
from paperlib.datasets.split import Split
from paperlib.system.devices import Device


def random_label_covers(
    split: Split, labellings: int, seed: int, device: Device = None
) -> list[Row]:
    """The total cover, CD and CC under each of many uniformly random labellings."""
    x_train, y_train, x_test, y_test = split.flat()
    classes, dimension = y_train.max() + 1, x_train.shape[1]
    rng = np.random.default_rng(seed)
    train_labels = rng.integers(classes, size=(labellings, len(y_train)))
    test_labels = rng.integers(classes, size=(labellings, len(y_test)))

    # to_class[i, j, k]: from test point j to class k, under labelling i
    to_class = nearest_by_labelling(x_train, train_labels, x_test, device=device)
    rows = []
    for i in range(labellings):
        cover = cover_values(to_class[i], test_labels[i], dimension)
        rows.append({"labelling": i, **cover._asdict()})
    return rows


def _compute(
    context: TaskContext, dataset: str, labellings: int, seed: int
) -> list[Row]:
    return random_label_covers(
        load_images(dataset), labellings, seed, context.device
    )


def _tasks() -> Iterator[Task]:
    settings = {"dataset": "mnist", "labellings": 50, "seed": 0}
    yield Task(settings, seconds=15, data=("mnist",))


RANDOM_LABELS = Experiment(
    "random_labels",
    "uniformly random training and test labels, exact distances",
    _tasks,
    _compute,
)

"""Figure 4: the cover complexity under random labels."""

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
    """Give every point a uniformly random label, again and again, and measure the cover."""
    rng, classes = np.random.default_rng(seed), int(split.y_train.max()) + 1
    train, test = (rng.integers(classes, size=(labellings, len(y))) for y in split[1::2])
    tables = nearest_by_labelling(split.x_train, train, split.x_test, device=device)
    return [
        {"labelling": place, **cover_values(table, codes, split.x_train[0].size)._asdict()}
        for place, (table, codes) in enumerate(zip(tables, test, strict=True))
    ]


def _random_labels(context: TaskContext, dataset: str, labellings: int, seed: int) -> list[Row]:
    return random_label_covers(load_images(dataset), labellings, seed, context.device)


RANDOM_LABELS = Experiment(
    "random_labels",
    "uniformly random training and test labels, exact distances",
    lambda: [Task({"dataset": "mnist", "labellings": 50, "seed": 0}, 15, data=("mnist",))],
    _random_labels,
)

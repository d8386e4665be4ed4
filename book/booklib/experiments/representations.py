"""The same pictures under several representations: does a lower CC mean a lower error?"""

from collections.abc import Iterator

import numpy as np

from booklib.experiments.law import measure_task
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.datasets.images import load_pixels
from paperlib.datasets.split import Split
from paperlib.models.backbones import backbone

BACKBONES = {
    "ResNet-18": "timm/resnet18.a1_in1k",
    "ResNet-50": "timm/resnet50.a1_in1k",
    "DINOv2": "timm/vit_small_patch14_dinov2.lvd142m",
}
_SIDES = [("pixels", 32), ("ResNet-18", 32), ("DINOv2", 56), ("ResNet-50", 32)]


def on_leading_axes(split: Split, count: int) -> Split:
    """The points' coordinates along the first principal axes of the training set."""
    from sklearn.decomposition import PCA

    axes = PCA(count, random_state=0).fit(split.x_train)
    return split.mapped(axes.transform)


def _compute(context: TaskContext, features: str, side: int, seed: int) -> list[Row]:
    x, y, x_test, y_test = load_pixels("cifar10").subsample(1000, seed)
    split = Split(x, y, x_test[:500], y_test[:500])
    if features == "pixels":
        split = split.flat().mapped(lambda x: x / np.float32(255))
    else:
        model = backbone(BACKBONES[features], size=side)
        split = split.mapped(lambda x: model.features(x, context.device))
    return [
        {"axes": axes, **measure_task(context, points, seed, steps=400)}
        for axes, points in (("all", split), ("8", on_leading_axes(split, 8)))
    ]


def _tasks() -> Iterator[Task]:
    for features, side in _SIDES:
        yield Task({"features": features, "side": side, "seed": 0}, 25, ("cifar10",))


REPRESENTATIONS = Experiment(
    "representations",
    "1,000 random training pictures of CIFAR-10 and its first 500 test pictures; timm's "
    "pretrained backbones; all features, and their 8 principal axes; the network of `law`, for "
    "400 batches",
    _tasks,
    _compute,
)

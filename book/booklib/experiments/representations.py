"""The same pictures under several representations: does a lower CC mean a lower error?

The chapter "What may cover complexity be compared with?" ranks them.
"""

from collections.abc import Iterator

import numpy as np

from booklib.experiments.law import measure_task
from booklib.sweeps.tasks import Experiment, Row, Task, TaskContext
from paperlib.datasets.images import load_pixels
from paperlib.datasets.split import Split
from paperlib.models.backbones import backbone
from paperlib.system.devices import Device

BACKBONES = {
    "ResNet-18": "timm/resnet18.a1_in1k",
    "ResNet-50": "timm/resnet50.a1_in1k",
    "DINOv2": "timm/vit_small_patch14_dinov2.lvd142m",
}
# Each representation, and the side in pixels at which it sees the pictures.
_SIDES = {"pixels": 32, "ResNet-18": 32, "DINOv2": 56, "ResNet-50": 32}


def represent_cifar10(
    features: str, side: int, seed: int, device: Device = None
) -> Split:
    """1,000 training and 500 test pictures, as pixels or a backbone's features."""
    x, y, x_test, y_test = load_pixels("cifar10").subsample(1000, seed)
    pictures = Split(x, y, x_test[:500], y_test[:500])
    if features == "pixels":
        return pictures.flat().mapped(lambda x: x / np.float32(255))
    model = backbone(BACKBONES[features], size=side)
    return pictures.mapped(lambda x: model.features(x, device))


def measure_representation(
    split: Split, seed: int, device: Device = None
) -> list[Row]:
    """CC and a network's error, on all features and on their 8 principal axes."""
    from sklearn.decomposition import PCA

    principal_axes = PCA(8, random_state=0).fit(split.x_train)
    cut = split.mapped(principal_axes.transform)
    return [
        {"axes": "all", **measure_task(split, steps=400, seed=seed, device=device)},
        {"axes": "8", **measure_task(cut, steps=400, seed=seed, device=device)},
    ]


def _compute(
    context: TaskContext, features: str, side: int, seed: int
) -> list[Row]:
    split = represent_cifar10(features, side, seed, context.device)
    return measure_representation(split, seed, context.device)


def _tasks() -> Iterator[Task]:
    for features, side in _SIDES.items():
        settings = {"features": features, "side": side, "seed": 0}
        yield Task(settings, seconds=25, data=("cifar10",))


REPRESENTATIONS = Experiment(
    "representations",
    "1,000 random training pictures of CIFAR-10 and its first 500 test pictures; timm's "
    "pretrained backbones; all features, and their 8 principal axes; the network of `law`, for "
    "400 batches",
    _tasks,
    _compute,
)

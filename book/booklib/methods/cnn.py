"""The CNN behind the conv rows, for the chapter "Table 1 in full: the errors"."""

from torch import nn

from paperlib.system.devices import CPU
from paperlib.training.networks import seeded


def appendix_k_cnn(
    classes: int,
    *,
    seed: int = 0,
    dropout: float = 0.5,
) -> nn.Sequential:
    """The network for 32 x 32 colour images, as (1,024 features, classifier)."""

    def block(inputs: int, outputs: int) -> list[nn.Module]:
        return [nn.Conv2d(inputs, outputs, 3), nn.ReLU(), nn.BatchNorm2d(outputs)]

    def dense(inputs: int, outputs: int) -> list[nn.Module]:
        linear = nn.Linear(inputs, outputs)
        return [linear, nn.BatchNorm1d(outputs), nn.Dropout(dropout)]

    with seeded(seed), CPU:
        features = nn.Sequential(
            *block(3, 128),
            *block(128, 256),
            nn.MaxPool2d(2),
            *block(256, 512),
            *block(512, 256),
            *block(256, 64),
            nn.MaxPool2d(2),
            nn.Flatten(),
        )
        classifier = nn.Sequential(
            *dense(1024, 512),
            *dense(512, 128),
            nn.Linear(128, classes),
        )
    return nn.Sequential(features, classifier)

"""The points behind a row of Table 1: original, grey, or features from Appendix K's CNN.

The chapter "Table 1 in full: the errors" shows how the features are made.
"""

import math
import zipfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock

from booklib.data import own
from booklib.data.fingerprints import fingerprint
from booklib.data.images import load_images
from booklib.experiments import published
from booklib.methods.cnn import appendix_k_cnn
from booklib.sweeps.tasks import Row, Where, digest
from paperlib.datasets import images
from paperlib.datasets.split import Split
from paperlib.errors import InputError, check_choice
from paperlib.system.devices import Device, pick_device
from paperlib.system.files import atomic, data_dir
from paperlib.training.loop import predict, train

VARIANTS = ("original", "grey", "conv")
CNN_SECONDS = 6000  # a rough cost on one CPU core


@dataclass(frozen=True)
class CnnSettings:
    """How the CNN is trained. Appendix K gives the epochs, batch and rate."""

    precision: str = "float32"
    cnn_epochs: int = 5
    cnn_batch: int = 64
    cnn_rate: float = 1e-3
    cnn_decay: float = 0.9  # of RMSProp's mean square
    cnn_dropout: float = 0.5
    cnn_seed: int = 0


def is_mixed(precision: str) -> bool:
    """Whether a task's products are taken in bfloat16, and not in float32."""
    check_choice("precision", precision, ("float32", "bfloat16"))
    return precision == "bfloat16"


def variant_settings(variant: str) -> Row:
    """What a task on this variant must name beside its own settings."""
    return asdict(CnnSettings()) if variant == "conv" else {}


def cnn_features(
    split: Split, cnn: CnnSettings, device: Device, checkpoint: Path | None = None
) -> Split:
    """Train the CNN on colour images, and describe each image by its features."""
    x_train = torch.from_numpy(split.x_train).permute(0, 3, 1, 2)  # colours first
    x_test = torch.from_numpy(split.x_test).permute(0, 3, 1, 2)
    classes = int(split.y_train.max()) + 1
    network = appendix_k_cnn(classes, seed=cnn.cnn_seed, dropout=cnn.cnn_dropout)
    network.to(memory_format=torch.channels_last)
    mixed = is_mixed(cnn.precision)

    n = len(x_train)
    if n % cnn.cnn_batch == 1:  # batch normalization cannot take a batch of one
        n -= 1
    train(
        network,
        x_train[:n],
        split.y_train[:n],
        steps=cnn.cnn_epochs * math.ceil(n / cnn.cnn_batch),
        batch_size=cnn.cnn_batch,
        sampling="epochs",
        learning_rate=cnn.cnn_rate,
        optimizer=partial(torch.optim.RMSprop, alpha=cnn.cnn_decay),
        mixed_precision=mixed,
        checkpoint=checkpoint,
        seed=cnn.cnn_seed,
        device=device,
    )
    features = partial(predict, network[0], batch_size=32, mixed_precision=mixed)
    return split._replace(
        x_train=features(x_train).float().numpy(),
        x_test=features(x_test).float().numpy(),
    )


def _cached_features(
    dataset: str, classes: int, split: Split, cnn: CnnSettings, device: torch.device
) -> Split:
    """:func:`cnn_features`, kept in the data folder: both tables share one CNN."""
    key = digest([asdict(cnn), fingerprint(dataset).exact, device.type])
    cached = data_dir() / "runs" / "conv" / f"{dataset}-{classes}-{key}.npz"
    checkpoint = cached.with_suffix(".pt")
    cached.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(cached.with_suffix(".lock")):
        if not zipfile.is_zipfile(cached):
            features = cnn_features(split, cnn, device, checkpoint)
            with atomic(cached) as scratch, scratch.open("wb") as file:
                np.savez(file, x_train=features.x_train, x_test=features.x_test)
            checkpoint.unlink(missing_ok=True)
    with np.load(cached) as saved:
        return split._replace(x_train=saved["x_train"], x_test=saved["x_test"])


def load_variant(
    dataset: str, variant: str, classes: int, device: Device = None, **cnn: Any
) -> Split:
    """The points behind one row of Table 1, flat and in the unit cube.

    Args:
        cnn: The fields of :class:`CnnSettings`, for the variant ``conv``.
    """
    check_choice("variant", variant, VARIANTS)
    if own.is_own(dataset):
        split = own.load(dataset)
        if variant == "grey":
            split = split.mapped(lambda x: x.mean(axis=3))
    else:
        coarse = dataset == "cifar100" and classes == 20
        split = load_images(dataset, grey=variant == "grey", coarse=coarse)
    if (found := int(split.y_train.max()) + 1) != classes:
        raise InputError(f"{dataset} has {found} classes, not {classes}")
    if variant != "conv":
        return split.flat()

    device = pick_device(device)
    split = _cached_features(dataset, classes, split, CnnSettings(**cnn), device)
    # The paper gives no map into the cube. One common to all features leaves CC as it is.
    low = min(split.x_train.min(), split.x_test.min())
    high = max(split.x_train.max(), split.x_test.max())
    return split.mapped(lambda x: (x - low) / (high - low))


def _dimension(dataset: str, variant: str, shape: tuple[int, ...]) -> int:
    """The number of inputs in this variant, if points of this shape have it."""
    if variant == "original":
        return math.prod(shape)
    if variant == "grey" and len(shape) == 3 and shape[2] == 3:
        return shape[0] * shape[1]
    if variant == "conv" and shape == (32, 32, 3):
        return 1024
    needed = "(32, 32, 3)" if variant == "conv" else "(height, width, 3)"
    raise InputError(
        f"the variant {variant} takes colour images of shape {needed}, "
        f"and the points of {dataset} have the shape {shape}"
    )


def extra_rows(where: Where) -> Iterator[tuple[Row, int]]:
    """The rows that ``where`` names and Table 1 lacks, each with its dimension."""
    printed = set(published.table1().dataset)
    variants = where.get("variant", ["original"])
    for dataset, variant in product(where.get("dataset", []), variants):
        # Of its own sets, the paper has every variant that makes sense but one.
        if dataset in printed and (dataset, variant) != ("coil100", "grey"):
            continue
        check_choice("variant", variant, VARIANTS)
        row: Row = {"dataset": dataset, "variant": variant}
        if own.is_own(dataset):
            split = own.load(dataset)
        elif images.is_present(dataset):
            split = images.load_pixels(dataset)
        else:  # its tasks only ask for the data, and guess their cost from MNIST's
            yield row, 784
            continue
        row["classes"] = int(split.y_train.max()) + 1
        yield row, _dimension(dataset, variant, split.x_train.shape[1:])

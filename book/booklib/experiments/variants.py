"""The three variants of Table 1: original, grey, and features from Appendix K's CNN."""

import zipfile
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock

from booklib.data.fingerprints import fingerprint
from booklib.data.images import in_unit_cube
from booklib.methods.cnn import appendix_k_cnn
from booklib.sweeps.tasks import Row, digest
from paperlib.datasets import images
from paperlib.datasets.split import Split
from paperlib.errors import InputError, check_choice
from paperlib.system.devices import Device, pick_device
from paperlib.system.files import atomic, data_dir
from paperlib.training.loop import predict, train

CNN_SECONDS = 6000  # a rough cost on one CPU core


@dataclass(frozen=True)
class CnnSettings:
    """How the CNN is trained. Appendix K gives the epochs, the batch and the rate."""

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


def load_variant(
    dataset: str, variant: str, classes: int, device: Device = None, **settings: Any
) -> Split:
    """The points behind one row of Table 1, as rows in the unit cube.

    Args:
        settings: Those of :class:`CnnSettings`, for the variant ``conv``.
    """
    check_choice("variant", variant, ("original", "grey", "conv"))
    coarse = dataset == "cifar100" and classes == 20
    pixels = images.load_pixels(dataset, coarse=coarse)
    if (found := int(pixels.y_train.max()) + 1) != classes:
        raise InputError(f"{dataset} has {found} classes, not {classes}")
    if variant != "conv":
        return in_unit_cube(pixels, grey=variant == "grey").flat()
    cnn, device = CnnSettings(**settings), pick_device(device)
    key = digest([asdict(cnn), fingerprint(dataset).exact, device.type])
    cached = data_dir() / "runs" / "conv" / f"{dataset}-{classes}-{key}.npz"
    cached.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(cached.with_suffix(".lock")):  # Table 1 and Table K.3 share one CNN
        if not zipfile.is_zipfile(cached):
            _extract(in_unit_cube(pixels), classes, cnn, cached, device)
    with np.load(cached) as features:
        x_train, x_test = features["x_train"], features["x_test"]
    # The paper gives no map into the cube. One common to all features leaves CC as it is.
    low, high = min(x_train.min(), x_test.min()), max(x_train.max(), x_test.max())
    return pixels._replace(
        x_train=(x_train - low) / (high - low), x_test=(x_test - low) / (high - low)
    )


def _extract(
    split: Split, classes: int, cnn: CnnSettings, target: Path, device: torch.device
) -> None:
    x_train, x_test = (torch.from_numpy(x).permute(0, 3, 1, 2) for x in split[::2])
    model = appendix_k_cnn(classes, seed=cnn.cnn_seed, dropout=cnn.cnn_dropout)
    model.to(memory_format=torch.channels_last)
    mixed = is_mixed(cnn.precision)
    train(
        model,
        x_train,
        split.y_train,
        steps=cnn.cnn_epochs * -(-len(x_train) // cnn.cnn_batch),
        batch_size=cnn.cnn_batch,
        sampling="epochs",
        learning_rate=cnn.cnn_rate,
        optimizer=partial(torch.optim.RMSprop, alpha=cnn.cnn_decay),
        mixed_precision=mixed,
        checkpoint=target.with_suffix(".pt"),
        seed=cnn.cnn_seed,
        device=device,
    )
    train_features, test_features = (
        predict(model[0], x, 32, mixed).float() for x in (x_train, x_test)
    )
    with atomic(target) as scratch, scratch.open("wb") as file:
        np.savez(file, x_train=train_features, x_test=test_features)
    target.with_suffix(".pt").unlink(missing_ok=True)

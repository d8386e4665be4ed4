"""The three variants of Table 1: original, grey, and features from Appendix K's CNN."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock

from paperlib.datasets import images
from paperlib.datasets.split import Split
from paperlib.devices import Device, has_fast_bfloat16, pick_device
from paperlib.files import atomic, data_dir
from paperlib.training.loop import predict, train
from paperlib.training.networks import appendix_k_cnn

EPOCHS, BATCH, SEED = 5, 64, 0
CNN_SECONDS = 5500  # a rough cost on one CPU core


def load_variant(dataset: str, variant: str, classes: int, device: Device = None) -> Split:
    """The points behind one row of Table 1, as rows in the unit cube."""
    coarse = dataset == "cifar100" and classes == 20
    split = images.load_images(dataset, grey=variant == "grey", coarse=coarse)
    if variant != "conv":
        return split.flat()
    key = f"{dataset}-{classes}-{EPOCHS}x{BATCH}-{SEED}-{images.fingerprint(dataset)}"
    cached = data_dir() / "runs" / "conv" / f"{key}.npz"
    cached.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(cached.with_suffix(".lock")):  # Table 1 and Table K.3 share one CNN
        if not cached.exists():
            _extract(split, classes, cached, pick_device(device))
    with np.load(cached) as features:
        x_train, x_test = features["x_train"], features["x_test"]
    # The paper gives no map into the cube. One common to all features leaves CC as it is.
    low, high = min(x_train.min(), x_test.min()), max(x_train.max(), x_test.max())
    return split._replace(
        x_train=(x_train - low) / (high - low), x_test=(x_test - low) / (high - low)
    )


def _extract(split: Split, classes: int, target: Path, device: torch.device) -> None:
    x_train, x_test = (torch.from_numpy(x).permute(0, 3, 1, 2) for x in split[::2])
    model = appendix_k_cnn(classes, seed=SEED)
    model.to(memory_format=torch.channels_last)
    mixed = has_fast_bfloat16(device)
    train(
        model, x_train, split.y_train,
        steps=EPOCHS * -(-len(x_train) // BATCH), batch_size=BATCH, sampling="epochs",
        optimizer=partial(torch.optim.RMSprop, alpha=0.9), learning_rate=1e-3,
        mixed_precision=mixed, checkpoint=target.with_suffix(".pt"), seed=SEED, device=device,
    )  # fmt: skip
    with torch.autocast(device.type, torch.bfloat16, enabled=mixed):
        train_features, test_features = (
            predict(model[0], x, 32).float() for x in (x_train, x_test)
        )
    with atomic(target) as scratch, scratch.open("wb") as file:
        np.savez(file, x_train=train_features, x_test=test_features)
    target.with_suffix(".pt").unlink(missing_ok=True)

"""The image sets as their makers publish them: where the files are, and how to read them.

The addresses and checksums are those that torchvision has, which takes seconds to import.
"""

import gzip
import pickle
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

Arrays = dict[str, np.ndarray]  # x_train, y_train, x_test, y_test; images uint8, channels last
# What reading a damaged file raises.
DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zlib.error,
    zipfile.BadZipFile,
    tarfile.TarError,
)


@dataclass(frozen=True)
class File:
    """One official file: its place in the data folder, its mirrors, its checksum if known."""

    path: str
    urls: tuple[str, ...]
    md5: str | None = None


@dataclass(frozen=True)
class Source:
    """A data set's files, and the folder that may stand in for them once they are unpacked."""

    files: tuple[File, ...]
    read: Callable[[Path], Arrays]
    unpacked: str | None = None


def _read_idx(folder: str, root: Path) -> Arrays:
    def array(stem: str, axes: int) -> np.ndarray:
        path = root / folder / "raw" / f"{stem}-idx{axes}-ubyte.gz"
        raw = gzip.decompress(path.read_bytes())
        shape = np.frombuffer(raw, ">u4", count=axes, offset=4)
        return np.frombuffer(raw, np.uint8, offset=4 + 4 * axes).reshape(shape)

    return {
        "x_train": array("train-images", 3),
        "y_train": array("train-labels", 1),
        "x_test": array("t10k-images", 3),
        "y_test": array("t10k-labels", 1),
    }


def _read_cifar(name: str, root: Path) -> Arrays:
    from torchvision import datasets

    kind = getattr(datasets, name)
    arrays: Arrays = {}
    with tempfile.TemporaryDirectory() as scratch:
        if not (root / kind.base_folder).is_dir():
            datasets.utils.extract_archive(root / kind.filename, scratch)
            root = Path(scratch)
        for part in ("train", "test"):
            loaded = kind(root, train=part == "train")
            arrays |= {f"x_{part}": loaded.data, f"y_{part}": np.array(loaded.targets)}
            if kind is datasets.CIFAR100:
                # torchvision drops the coarse labels, and has just checked this file's MD5.
                batch = (root / kind.base_folder / part).read_bytes()
                coarse = pickle.loads(batch, encoding="latin1")["coarse_labels"]
                arrays[f"y_{part}_coarse"] = np.array(coarse)
    return arrays


def _read_svhn(root: Path) -> Arrays:
    from torchvision import datasets

    arrays: Arrays = {}
    for part in ("train", "test"):
        loaded = datasets.SVHN(root, split=part)
        arrays |= {f"x_{part}": loaded.data.transpose(0, 2, 3, 1), f"y_{part}": loaded.labels}
    return arrays


def read_coil(folder: str, objects: int, shape: tuple[int, ...], step: int, root: Path) -> Arrays:
    """Read 72 views of each object, numbered in ``step``s. Every sixth view is a test image."""
    place: Any = root / folder
    if not place.is_dir():
        place = zipfile.Path(root / f"{folder}.zip", f"{folder}/")
    views = {}
    for entry in place.iterdir():
        if match := re.fullmatch(r"obj(\d+)__(\d+)\.png", entry.name):
            with entry.open("rb") as file:
                views[int(match[1]), int(match[2])] = np.asarray(Image.open(file))
    expected = [(i + 1, view * step) for i in range(objects) for view in range(72)]
    if sorted(views) != expected or any(image.shape != shape for image in views.values()):
        raise ValueError(f"expected {len(expected)} images of shape {shape}, found {len(views)}")
    x = np.stack([views[key] for key in expected])
    y, view = np.divmod(np.arange(len(x)), 72)
    test = view % 6 == 0
    return {"x_train": x[~test], "y_train": y[~test], "x_test": x[test], "y_test": y[test]}


def _mnist_like(folder: str, mirrors: list[str], checksums: list[str]) -> Source:
    names = [
        f"{part}-{kind}-ubyte.gz"
        for part in ("train", "t10k")
        for kind in ("images-idx3", "labels-idx1")
    ]
    files = tuple(
        File(f"{folder}/raw/{name}", tuple(mirror + name for mirror in mirrors), md5)
        for name, md5 in zip(names, checksums, strict=True)
    )
    return Source(files, partial(_read_idx, folder))


def _cifar(classes: int, folder: str, md5: str) -> Source:
    name = f"cifar-{classes}-python.tar.gz"
    archive = File(name, (f"https://www.cs.toronto.edu/~kriz/{name}",), md5)
    return Source((archive,), partial(_read_cifar, f"CIFAR{classes}"), folder)


def _coil(folder: str, objects: int, shape: tuple[int, ...], step: int) -> Source:
    sites = ("https://www.cs.columbia.edu/CAVE", "https://cave.cs.columbia.edu/old")
    path = f"databases/SLAM_coil-20_coil-100/coil-{objects}/{folder}.zip"
    archive = File(f"{folder}.zip", tuple(f"{site}/{path}" for site in sites))
    return Source((archive,), partial(read_coil, folder, objects, shape, step), folder)


def _svhn(**checksums: str) -> Source:
    site = "http://ufldl.stanford.edu/housenumbers"
    names = {f"{part}_32x32.mat": md5 for part, md5 in checksums.items()}
    return Source(tuple(File(n, (f"{site}/{n}",), md5) for n, md5 in names.items()), _read_svhn)


SOURCES = {
    "mnist": _mnist_like(
        "MNIST",
        ["https://ossci-datasets.s3.amazonaws.com/mnist/", "http://yann.lecun.com/exdb/mnist/"],
        [
            "f68b3c2dcbeaaa9fbdd348bbdeb94873",
            "d53e105ee54ea40749a09fcbcd1e9432",
            "9fb629c4189551a2d022fa330f9573f3",
            "ec29112dd5afa0611ce80d1b7f02629c",
        ],
    ),
    "fashion-mnist": _mnist_like(
        "FashionMNIST",
        ["http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/"],
        [
            "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
            "25c81989df183df01b3e8a0aad5dffbe",
            "bef4ecab320f06d8554ea6380940ec79",
            "bb300cfdad3c16e7a12a480ee83cd310",
        ],
    ),
    "cifar10": _cifar(10, "cifar-10-batches-py", "c58f30108f718f92721af3b95e74349a"),
    "cifar100": _cifar(100, "cifar-100-python", "eb9058c3a382ffc7106e4002c42a8d85"),
    "svhn": _svhn(
        train="e26dedcc434d2e4c54c9b2d4a06d8373", test="eb5a983be6a315427106f1b164d9cef3"
    ),
    "coil20": _coil("coil-20-proc", 20, (128, 128), 1),
    "coil100": _coil("coil-100", 100, (128, 128, 3), 5),
}

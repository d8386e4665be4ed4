"""Hashes of the data behind a stored result."""

import hashlib
from functools import cache
from typing import NamedTuple

import numpy as np

from booklib.data import own
from paperlib.datasets import images
from paperlib.datasets.split import Split

_DIGITS = 16  # of each hash


class Fingerprint(NamedTuple):
    """Two hashes of a set's points and labels, the same whichever files they came from.

    Attributes:
        unordered: For an image set, blind to the order of the images within a class, where copies
            of CIFAR-100 differ. For a reader's own set, the same as ``exact``.
    """

    exact: str
    unordered: str


def fingerprint(name: str) -> Fingerprint:
    """Of the set as it now lies in the data folder."""
    places = own.places(name) if own.is_own(name) else images.places(name)
    present = [path for path in places if path.exists()]
    stamps = tuple((path, path.stat().st_mtime_ns, path.stat().st_size) for path in present)
    return _fingerprint(name, stamps)


@cache
def _fingerprint(name: str, stamps: tuple[object, ...]) -> Fingerprint:
    """``stamps`` only keeps the cache from outliving a change of the files."""
    if own.is_own(name):
        exact = _exact(own.load(name))
        return Fingerprint(exact, exact)
    split = images.load_pixels(name, whole=True)
    return Fingerprint(_exact(split), _unordered(name, split))


def _exact(split: Split) -> str:
    digest = hashlib.sha256()
    for array in split:
        digest.update(str(array.shape).encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:_DIGITS]


def _unordered(name: str, split: Split) -> str:
    digest = hashlib.sha256()
    for x, y in ((split.x_train, split.y_train), (split.x_test, split.y_test)):
        hashes = (hashlib.sha256(np.ascontiguousarray(image).data).digest() for image in x)
        for label, image_hash in sorted(zip(y.tolist(), hashes, strict=True)):
            digest.update(str(label).encode() + image_hash)
        digest.update(y.tobytes())
    if name == "cifar100":
        coarse = images.load_pixels(name, coarse=True, whole=True)
        digest.update(coarse.y_train.tobytes() + coarse.y_test.tobytes())
    return digest.hexdigest()[:_DIGITS]

"""Hashes of the data behind a stored result."""

import hashlib
from functools import cache
from typing import NamedTuple

import numpy as np

from paperlib.datasets.images import load_pixels, places


class Fingerprint(NamedTuple):
    """Two hashes of a set's points and labels, the same whichever files they came from.

    Attributes:
        unordered: Blind to the order of the images within a class, where copies of CIFAR-100
            differ.
    """

    exact: str
    unordered: str


def fingerprint(name: str) -> Fingerprint:
    """Of the set as it now lies in the data folder."""
    present = [path for path in places(name) if path.exists()]
    stamps = tuple((path, path.stat().st_mtime_ns, path.stat().st_size) for path in present)
    return _fingerprint(name, stamps)


@cache
def _fingerprint(name: str, stamps: tuple[object, ...]) -> Fingerprint:
    """``stamps`` only keeps the cache from outliving a change of the files."""
    split, exact, unordered = load_pixels(name, whole=True), hashlib.sha256(), hashlib.sha256()
    for array in split:
        exact.update(str(array.shape).encode())
        exact.update(np.ascontiguousarray(array).data)
    for x, y in (split[:2], split[2:]):
        images = (hashlib.sha256(np.ascontiguousarray(image).data).digest() for image in x)
        for label, image in sorted(zip(y.tolist(), images, strict=True)):
            unordered.update(f"{label}".encode() + image)
        unordered.update(y.tobytes())
    if name == "cifar100":
        for y in load_pixels(name, coarse=True, whole=True)[1::2]:
            unordered.update(y.tobytes())
    return Fingerprint(exact.hexdigest()[:16], unordered.hexdigest()[:16])

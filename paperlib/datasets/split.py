"""A labelled training set with its test set."""

import hashlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np


class Split(NamedTuple):
    """Unpacks in the order that ``cover_complexity`` and ``certify`` take their arguments."""

    x_train: np.ndarray
    y_train: np.ndarray
    x_test: np.ndarray
    y_test: np.ndarray

    def flat(self) -> "Split":
        """The same points, each as one row."""
        return self.mapped(lambda x: x.reshape(len(x), -1))

    def mapped(self, change: Callable[[np.ndarray], np.ndarray]) -> "Split":
        """The same labels, with ``change`` applied to both sets of points."""
        return Split(change(self.x_train), self.y_train, change(self.x_test), self.y_test)

    def only(self, classes: Sequence[int] | np.ndarray) -> "Split":
        """The points of these classes, relabelled 0..K-1 in sorted order."""
        parts = []
        for x, y in (self[:2], self[2:]):
            kept = np.isin(y, classes)
            parts += [x[kept], np.searchsorted(np.sort(classes), y[kept])]
        return Split(*parts)

    def subsample(self, n: int, seed: int) -> "Split":
        """At most ``n`` training points, in random order."""
        rows = np.random.default_rng(seed).permutation(len(self.y_train))[:n]
        return self._replace(x_train=self.x_train[rows], y_train=self.y_train[rows])

    def fingerprint(self) -> str:
        """A short hash of all values and shapes."""
        digest = hashlib.sha256()
        for array in self:
            digest.update(str(array.shape).encode())
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:16]


def with_wrong_labels(y: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Move exactly ``share`` of the labels 0..K-1 to another class, chosen uniformly.

    >>> int((with_wrong_labels(np.arange(10) % 2, 0.3, seed=0) != np.arange(10) % 2).sum())
    3
    """
    rng = np.random.default_rng(seed)
    classes = int(y.max()) + 1
    wrong = rng.permutation(len(y))[: round(share * len(y))]
    noisy = y.copy()
    noisy[wrong] = (y[wrong] + rng.integers(1, classes, len(wrong))) % classes
    return noisy


def pooled(images: np.ndarray, side: int, how: Callable[..., np.ndarray] = np.mean) -> np.ndarray:
    """Reduce each ``side`` x ``side`` block of pixels to one.

    >>> pooled(np.arange(4.0).reshape(1, 2, 2), 2)
    array([[[1.5]]])
    """
    n, height, width, *channels = images.shape
    blocks = images.reshape(n, height // side, side, width // side, side, *channels)
    return how(blocks, axis=(2, 4))

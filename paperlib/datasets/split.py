"""A labelled training set with its test set."""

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

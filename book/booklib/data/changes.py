"""Ways to make a set harder or smaller."""

from collections.abc import Callable

import numpy as np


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

"""Small networks, one for each fold of a cross-validation, trained side by side.

They are written in NumPy because ``torch.optim`` takes longer to import than they take to train.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

FOLDS, WIDTH, BATCH, RATE = 5, 96, 64, 0.01
_DECAY = 0.1  # of the weights, as in AdamW
_WORTH_GOING_ON = 0.003  # the fall in loss from one checkpoint to the next


class Networks(NamedTuple):
    """One hidden layer of ReLUs. The first axis of each array runs over the folds."""

    inner: np.ndarray
    inner_bias: np.ndarray
    outer: np.ndarray
    outer_bias: np.ndarray

    def probabilities(self, x: np.ndarray, folds: np.ndarray) -> np.ndarray:
        """Each row's class probabilities, by the network that did not see its fold."""
        logits = np.empty((len(x), self.outer.shape[2]))
        for fold, (inner, inner_bias, outer, outer_bias) in enumerate(zip(*self, strict=True)):
            own = folds == fold
            logits[own] = (x[own] @ inner + inner_bias).clip(0) @ outer + outer_bias
        return _softmax(logits)

    def gradient(self, x: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Of each network's mean cross-entropy on its own batch, as one flat vector."""
        hidden = np.maximum(x @ self.inner + self.inner_bias, 0)
        above = _softmax(hidden @ self.outer + self.outer_bias)
        above[np.arange(len(x))[:, None], np.arange(x.shape[1]), codes] -= 1
        above /= x.shape[1]
        below = (above @ self.outer.swapaxes(1, 2)) * (hidden > 0)
        parts = x.swapaxes(1, 2) @ below, below.sum(1), hidden.swapaxes(1, 2) @ above, above.sum(1)
        return np.concatenate([part.ravel() for part in parts])


def _softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(powers / powers.sum(-1, keepdims=True))


def _views(flat: np.ndarray, inputs: int, classes: int) -> Networks:
    shapes = (inputs, WIDTH), (1, WIDTH), (WIDTH, classes), (1, classes)
    parts = np.split(flat, np.cumsum([FOLDS * a * b for a, b in shapes])[:-1])
    return Networks(*(p.reshape(FOLDS, *shape) for p, shape in zip(parts, shapes, strict=True)))


def fit_networks(
    x: np.ndarray,
    codes: np.ndarray,
    folds: np.ndarray,
    classes: int,
    loss: Callable[[Networks], float],
) -> Networks:
    """The checkpoint with the least held-out ``loss``. Training goes on for as long as it pays."""
    tried: list[tuple[float, Networks]] = []
    for step, networks in _checkpoints(x, codes, folds, classes):
        tried.append((loss(networks), networks))
        if step >= 130 + len(x) // 8 and tried[-1][0] > tried[-2][0] - _WORTH_GOING_ON:
            break
    return min(tried, key=lambda pair: pair[0])[1]


def _checkpoints(
    x: np.ndarray, codes: np.ndarray, folds: np.ndarray, classes: int
) -> Iterator[tuple[int, Networks]]:
    """Train by Adam, and yield the mean weights of each of ever longer runs of steps."""
    d, rng = x.shape[1], np.random.default_rng(0)
    flat = np.zeros(FOLDS * ((d + 1) * WIDTH + (WIDTH + 1) * classes))
    networks = _views(flat, d, classes)
    networks.inner[:] = rng.normal(0, d**-0.5, networks.inner.shape)
    networks.inner_bias[:] = rng.normal(0, 0.5, networks.inner_bias.shape)
    seen = [np.flatnonzero(folds != fold) for fold in range(FOLDS)]
    for fold, rows in enumerate(seen):  # each network starts as the guess by class shares
        networks.outer_bias[fold] = np.log(np.bincount(codes[rows], minlength=classes) + 0.5)
    mean, square, step = np.zeros_like(flat), np.zeros_like(flat), 0
    most = min(2000, 100 + 2 * 10**8 // len(flat))  # thousands of classes make a step costly
    for end in np.geomspace(8, most, 14).round().astype(int):
        total, length = np.zeros_like(flat), end - step
        batches = np.stack([rng.choice(rows, (length, BATCH)) for rows in seen], axis=1)
        for batch in batches:
            step += 1
            gradient = networks.gradient(x[batch], codes[batch])
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            rate = RATE * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
            flat *= 1 - RATE * _DECAY
            flat -= rate * mean / np.sqrt(square + 1e-12)
            total += flat
        yield step, _views(total / length, d, classes)

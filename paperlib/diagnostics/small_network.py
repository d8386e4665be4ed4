"""Small networks, one for each fold of a cross-validation, trained side by side.

They are written in NumPy because ``torch.optim`` takes longer to import than they take to train.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from paperlib.diagnostics.curve import sizes_up_to
from paperlib.diagnostics.probe_data import FOLDS, MOST_JUDGED, ProbeData, Rows
from paperlib.diagnostics.probes import loss

WIDTH, BATCH, RATE = 96, 64, 0.01
_DECAY = 0.1  # of the weights, as in AdamW
_WORTH_GOING_ON = 0.003  # the fall in loss from one checkpoint to the next
_SMALL = 2**17  # values; more are learned in float32, which is quicker but differs by processor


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


def _views(flat: np.ndarray, count: int, inputs: int, classes: int) -> Networks:
    shapes = (inputs, WIDTH), (1, WIDTH), (WIDTH, classes), (1, classes)
    parts = np.split(flat, np.cumsum([count * a * b for a, b in shapes])[:-1])
    return Networks(*(p.reshape(count, *shape) for p, shape in zip(parts, shapes, strict=True)))


def _units(x: np.ndarray, projected: bool) -> np.ndarray:
    """Halfway to unit variance: rare values gain weight, but not full weight.

    Principal axes share one unit. Few rows leave the minor ones all but empty, unlike a new row.
    """
    spread = x.std(0, dtype=float)
    units = np.ones_like(spread) if projected else np.sqrt(spread * np.ptp(x, axis=0))
    units[units <= 1e-12 * units.max()] = np.inf
    return np.asarray(units * (np.sqrt(((spread / units) ** 2).mean()) or 1))


class SmallNetwork:
    """The probe: the checkpoint with the least held-out loss. It trains for as long as it pays.

    Args:
        count: For how many folds to train one. With fewer, it can judge only rows that are new.
    """

    def __init__(self, data: ProbeData, count: int = FOLDS) -> None:
        rows, self.count = data.learned, count
        self.centre, self.unit = rows.x.mean(0, dtype=float), _units(rows.x, data.axes is not None)
        self.precision = np.float64 if rows.x.size <= _SMALL else np.float32
        x, tuning = self._inputs(rows), np.flatnonzero(rows.fold < count)[: data.most_judged]
        held_out, codes = (x[tuning], rows.fold[tuning]), rows.codes[tuning]
        tried: list[tuple[float, Networks]] = []
        seen = [np.flatnonzero(rows.fold != fold) for fold in range(count)]
        for step, networks in _checkpoints(x, rows.codes, seen, data.classes):
            tried.append((loss(networks.probabilities(*held_out), codes), networks))
            if step >= 130 + len(x) // 8 and tried[-1][0] > tried[-2][0] - _WORTH_GOING_ON:
                break
        self.networks = min(tried, key=lambda pair: pair[0])[1]
        self.held_out = self.networks.probabilities(*held_out)

    def _inputs(self, rows: Rows) -> np.ndarray:
        return np.asarray((rows.x - self.centre) / self.unit, self.precision)

    def __call__(self, rows: Rows) -> np.ndarray:
        return self.networks.probabilities(self._inputs(rows), rows.fold % self.count)


def smaller_networks(data: ProbeData) -> Iterator[tuple[ProbeData, SmallNetwork]]:
    """For a learning curve: parts of the training set, each with its probe."""
    rows = len(data.learned.x)
    # In a large set, the rows that are judged lie outside all of the parts.
    apart = rows >= 2 * MOST_JUDGED and not data.sample.groups
    for part in map(data.last, sizes_up_to(rows, data.classes)[:-1]):
        yield part, SmallNetwork(part, 1 if apart else FOLDS)


def _checkpoints(
    x: np.ndarray, codes: np.ndarray, seen: list[np.ndarray], classes: int
) -> Iterator[tuple[int, Networks]]:
    """Train by Adam on the rows ``seen``, and yield the mean weights of ever longer runs."""
    count, d, rng = len(seen), x.shape[1], np.random.default_rng(0)
    flat = np.zeros(count * ((d + 1) * WIDTH + (WIDTH + 1) * classes), x.dtype)
    networks = _views(flat, count, d, classes)
    networks.inner[:] = rng.normal(0, d**-0.5, networks.inner.shape)
    networks.inner_bias[:] = rng.normal(0, 0.5, networks.inner_bias.shape)
    for fold, rows in enumerate(seen):  # each network starts as the guess by class shares
        networks.outer_bias[fold] = np.log(np.bincount(codes[rows], minlength=classes) + 0.5)
    mean, square, step = np.zeros_like(flat), np.zeros_like(flat), 0
    most = min(
        2000, 100 + 4 * 10**7 * count // len(flat)
    )  # thousands of classes make a step costly
    for end in np.geomspace(8, most, 14).round().astype(int).tolist():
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
        yield step, _views(total / length, count, d, classes)

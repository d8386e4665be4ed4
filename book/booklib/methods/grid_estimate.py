"""The authors' estimate of delta_f on a grid. It is too high, so it certifies nothing."""

import math

import numpy as np
import torch
from scipy.ndimage import maximum_filter, minimum_filter
from torch import nn

from paperlib.errors import InputError
from paperlib.models.classifier import Classifier


def first_violation(values: np.ndarray, eps: float) -> float:
    """The least number of steps between two entries that differ by ``eps``; infinite if none do.

    >>> first_violation(np.array([0.0, 0.1, 0.5, 0.9, 1.0]), 0.75)
    2
    """
    # The greatest and least value in each window of `span` steps. The span doubles while no
    # window reaches eps, and then grows by halving strides.
    high, low, span, stride, doubling = values, values, 0, 1, True
    while stride:
        reached = stride >= len(high)
        if not reached:
            wider_high = np.maximum(high[:-stride], high[stride:])
            wider_low = np.minimum(low[:-stride], low[stride:])
            reached = (wider_high - wider_low).max() >= eps
        if reached:
            doubling = False
        else:
            high, low, span = wider_high, wider_low, span + stride
        stride = stride * 2 if doubling else stride // 2
    return span + 1 if span + 1 < len(values) else math.inf


def grid_estimate(model: nn.Module, eps: float, points: int | None = None) -> float:
    """The first grid distance at which the probabilities differ by ``eps``, as the authors take it.

    Args:
        points: Grid points on each axis: by default 10,000 in 1-D and 3,000 in 2-D. In 2-D only
            offsets with both parts >= 0 are tried, which leaves out half of the directions.
    """
    classifier = Classifier(model)
    (d,) = classifier.shape
    if d > 2:
        raise InputError(f"the grid estimate is for one or two inputs, not {d}")
    points = points or (10_000 if d == 1 else 3_000)
    axis = torch.linspace(0, 1, points, dtype=torch.float64, device="cpu")
    grid = torch.cartesian_prod(*[axis] * d).reshape(-1, d).numpy()
    p = torch.from_numpy(classifier.logits(grid, "cpu")).softmax(1).numpy()
    p = p[:, :1] if p.shape[1] == 2 else p
    if d == 1:
        return first_violation(p, eps) / (points - 1)
    return math.sqrt(_first_square(p.reshape(points, points, -1), eps)) / (points - 1)


def _first_square(p: np.ndarray, eps: float) -> float:
    """The least i^2 + j^2 over offsets (i, j) >= 0 at which two entries differ by ``eps``."""
    size = len(p)
    best = min(first_violation(p, eps), first_violation(p.swapaxes(0, 1), eps)) ** 2
    # A pair can beat `best` only if its first point sees a change of eps within that reach.
    reach = size if best == math.inf else math.isqrt(int(best)) + 1
    window = {"size": (reach, reach, 1), "origin": (-(reach // 2),) * 2 + (0,), "mode": "nearest"}
    change = np.maximum(maximum_filter(p, **window) - p, p - minimum_filter(p, **window))
    rows, columns = np.nonzero(change.max(2) >= eps)
    here = p[rows, columns]
    offsets = sorted((i * i + j * j, i, j) for i in range(1, reach) for j in range(1, reach))
    for square, i, j in offsets if len(rows) else []:
        if square >= best:
            break
        # An offset clipped at the edge is a shorter one, which has been tried already.
        there = p[np.minimum(rows + i, size - 1), np.minimum(columns + j, size - 1)]
        if np.abs(there - here).max() >= eps:
            return square
    return best

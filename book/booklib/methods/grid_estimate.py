"""The authors' estimate of delta_f on a grid. It is too high, so it certifies nothing.

See the chapter "Accuracy and smoothness".
"""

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
    # high[i] and low[i] are the extremes of values[i : i + span + 1], and never differ by eps.
    # The span grows by strides that double until one is too long, and then halve.
    high = low = values
    span, stride = 0, 1
    doubling = True
    while stride:
        too_long = stride >= len(high)
        if not too_long:
            wider_high = np.maximum(high[:-stride], high[stride:])
            wider_low = np.minimum(low[:-stride], low[stride:])
            too_long = (wider_high - wider_low).max() >= eps
        if too_long:
            doubling = False
        else:
            high, low = wider_high, wider_low
            span += stride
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
    if p.shape[1] == 2:  # the second probability changes as much as the first
        p = p[:, :1]
    if d == 1:
        steps = first_violation(p, eps)
    else:
        steps = math.sqrt(_least_squared_offset(p.reshape(points, points, -1), eps))
    return steps / (points - 1)


def _least_squared_offset(p: np.ndarray, eps: float) -> float:
    """The least i^2 + j^2 over offsets (i, j) >= 0 at which two entries differ by ``eps``."""
    size = len(p)
    along_an_axis = min(first_violation(p, eps), first_violation(p.swapaxes(0, 1), eps))
    # A slanted pair can be closer only if its first point sees a change of eps within that reach.
    reach = size if along_an_axis == math.inf else int(along_an_axis) + 1
    rows, columns = np.nonzero(_largest_change_ahead(p, reach) >= eps)
    if not len(rows):
        return along_an_axis**2
    here = p[rows, columns]
    offsets = sorted((i * i + j * j, i, j) for i in range(1, reach) for j in range(1, reach))
    for square, i, j in offsets:
        if square >= along_an_axis**2:
            break
        # An offset clipped at the edge is a shorter one, which has been tried already.
        there = p[np.minimum(rows + i, size - 1), np.minimum(columns + j, size - 1)]
        if np.abs(there - here).max() >= eps:
            return square
    return along_an_axis**2


def _largest_change_ahead(p: np.ndarray, reach: int) -> np.ndarray:
    """From each grid point to any in the ``reach`` x ``reach`` square that starts at it."""
    shift = -(reach // 2)  # puts the point at the window's corner, and not at its centre
    window = {"size": (reach, reach, 1), "origin": (shift, shift, 0), "mode": "nearest"}
    rise = maximum_filter(p, **window) - p
    fall = p - minimum_filter(p, **window)
    return np.maximum(rise, fall).max(2)

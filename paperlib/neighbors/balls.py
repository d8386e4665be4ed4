"""Which points lie in a union of balls with different radii."""

import math

import numpy as np

from paperlib.inputs.tensors import extremes
from paperlib.neighbors.search import WORKSPACE, Search
from paperlib.system.devices import Device


def inside_balls(
    centres: np.ndarray, radii: np.ndarray, points: np.ndarray, device: Device = None
) -> np.ndarray:
    """Whether each point is strictly inside one of the balls. Doubt counts as outside."""
    inside = np.zeros(len(points), dtype=bool)
    if not (radii > 0).any():
        return inside
    centres, radii = centres[radii > 0].reshape((radii > 0).sum(), -1), radii[radii > 0]
    points = points.reshape(len(points), -1)
    span = np.ptp([*extremes(centres), *extremes(points)])
    radii = np.minimum(radii, 2 * span * math.sqrt(points.shape[1]) + 1)
    # With a further coordinate sqrt(R^2 - r^2), every ball has the radius R in the plane of the
    # points, and the question becomes one of nearest neighbours.
    largest = radii.max()
    lifted = np.c_[centres, np.sqrt(largest**2 - radii**2)]
    search = Search(lifted, np.c_[points, np.zeros(len(points))], device, WORKSPACE)
    found = search.by_class(np.zeros(len(lifted), int), ceiling=largest * (1 - 1e-9))
    return np.asarray(found.row[:, 0] >= 0)

"""The total cover rho (Jin et al., Definition 2.5), in closed form.

See the chapter "Cover and cover complexity".
"""

import numpy as np

from paperlib.cover.definition import uncovered
from paperlib.neighbors.by_class import nearest_by_class
from paperlib.system.devices import Device


def total_cover(x_train: np.ndarray, x_test: np.ndarray, device: Device = None) -> float:
    """rho for points of the unit cube, with ``x_test`` standing for the distribution.

    >>> total_cover(np.array([[0.0], [1.0]]), np.array([[0.125], [0.625]]))
    0.75
    """
    if not len(x_train):
        return 0.0
    one_class = np.zeros(len(x_train))
    distances = nearest_by_class(x_train, one_class, x_test, device=device)
    return 1 - uncovered(distances, x_train[0].size)

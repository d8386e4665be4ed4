"""Exact distances to each class."""

from typing import Any

import numpy as np

from paperlib.inputs.arrays import as_labelled, as_points, as_rows, in_same_order
from paperlib.inputs.limits import check_classes
from paperlib.neighbors.search import WORKSPACE, Search
from paperlib.system.devices import Device


def nearest_by_class(
    x_train: Any,
    y_train: Any,
    x_query: Any = None,
    *,
    device: Device = None,
    workspace: int = WORKSPACE,
) -> np.ndarray:
    """The Euclidean distance from each query to the nearest training point of each class.

    The result agrees with a float64 brute force to 1e-9, relative, in the data's own units.

    Args:
        x_query: Without it, each training point is measured against all the others.
        workspace: About how many bytes to use beyond the data and the result.

    Returns:
        A float64 array of shape (queries, classes), with the columns in sorted label order.

    >>> nearest_by_class([[0, 0], [3, 4], [6, 8]], ["a", "b", "b"], [[0, 0], [6, 8]])
    array([[ 0.,  5.],
           [10.,  0.]])
    """
    train, labels = as_labelled(x_train, y_train, "_train")
    query = train if x_query is None else as_points(in_same_order(x_query, x_train), "x_query")
    classes, codes = np.unique(labels, return_inverse=True)
    check_classes(len(classes), len(query))
    search = Search(*as_rows(train, query), device, workspace)
    return search.by_class(codes, skip_self=x_query is None).distance

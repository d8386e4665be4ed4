"""Exact distances to each class, and the closest pair with different labels."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from paperlib.devices import Device
from paperlib.errors import InputError
from paperlib.limits import check_classes
from paperlib.measures.inputs import as_labelled, as_points, as_rows, in_same_order
from paperlib.measures.search import WORKSPACE, Progress, Search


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


def nearest_by_labelling(
    x_train: Any, labellings: np.ndarray, x_query: Any, *, device: Device = None
) -> np.ndarray:
    """:func:`nearest_by_class` for many labellings of the same points, from one search.

    Args:
        labellings: Shape (labellings, training points), with labels 0..K-1.

    Returns:
        Shape (labellings, queries, K). A class that a labelling lacks is infinitely far.
    """
    train, query = as_rows(as_points(x_train, "x_train"), as_points(x_query, "x_query"))
    classes = int(labellings.max()) + 1
    tables = np.full((len(labellings), len(query), classes), np.inf)
    # A class of share 1/K is missing from 14 K neighbours less than once in a million times.
    for block, rows, near, radius in Search(train, query, device, WORKSPACE).shortlists(
        14 * classes
    ):
        offsets = np.arange(len(rows))[:, None] * classes
        for table, labels in zip(tables[:, block], labellings, strict=True):
            np.minimum.at(table.reshape(-1), (offsets + labels[rows]).ravel(), near.ravel())
            unsure = table > radius[:, None]
            for label in np.flatnonzero(
                unsure.any(0) & (np.bincount(labels, minlength=classes) > 0)
            ):
                members, lost = train[labels == label], unsure[:, label]
                search = Search(members, query[block][lost], device, WORKSPACE)
                table[lost, label] = search.by_class(np.zeros(len(members), int)).distance[:, 0]
    return tables


@dataclass(frozen=True)
class Gap:
    """The closest two points with different labels.

    Attributes:
        distance: In the data's own units. At 0, one point has two labels.
        pair: Their rows, counted from 0.
    """

    distance: float
    pair: tuple[int, int]


def separation_gap(
    x: Any,
    y: Any = None,
    *,
    device: Device = None,
    workspace: int = WORKSPACE,
    progress: Progress | None = None,
) -> Gap:
    r"""The empirical separation gap :math:`\delta_T` of Theorem 3.3, with the pair that sets it.

    It bounds the true gap :math:`\delta_0` from above only, so it cannot stand in for it.

    >>> separation_gap([0.0, 0.25, 0.75, 1.0], ["a", "a", "b", "b"])
    Gap(distance=0.5, pair=(1, 2))
    """
    points, labels = as_labelled(x, y)
    points = points.reshape(len(points), -1)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"a separation gap needs two classes; every label is {classes[0]}")
    pairs = (len(codes) ** 2 - (np.bincount(codes) ** 2).sum()) / 2
    block = max(1, workspace // 4 // points[0].nbytes)  # rows are copied a block at a time
    best, groups = Gap(math.inf, (0, 0)), [np.arange(len(codes))]
    # Each pair of classes is parted exactly once by halving the classes again and again.
    while groups and best.distance > 0:
        rows = groups.pop()
        low, high = codes[rows].min(), codes[rows].max()
        if low == high:
            continue
        left, right = rows[codes[rows] <= (low + high) // 2], rows[codes[rows] > (low + high) // 2]
        groups += [left, right]
        for a in np.array_split(left, -(-len(left) // block)):
            for b in np.array_split(right, -(-len(right) // block)):
                search = Search(points[a], points[b], device, workspace // 2)
                found = search.by_class(np.zeros(len(a), int), ceiling=best.distance)
                place = found.distance.argmin()
                if found.row[place, 0] >= 0:
                    one, other = sorted((int(a[found.row[place, 0]]), int(b[place])))
                    best = Gap(float(found.distance[place, 0]), (one, other))
                if progress:
                    progress(len(a) * len(b) / pairs)
    return best

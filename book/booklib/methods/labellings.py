"""Distances to each class under many labellings of the same points, for Figure 4."""

from typing import Any

import numpy as np

from paperlib.inputs.arrays import as_points, as_rows
from paperlib.neighbors.search import WORKSPACE, Search
from paperlib.system.devices import Device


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
    search = Search(train, query, device, WORKSPACE)
    for block, rows, near, radius in search.shortlists(14 * classes):
        offsets = np.arange(len(rows))[:, None] * classes
        for table, labels in zip(tables[:, block], labellings, strict=True):
            np.minimum.at(table.reshape(-1), (offsets + labels[rows]).ravel(), near.ravel())
            unsure = table > radius[:, None]
            for label in np.flatnonzero(
                unsure.any(0) & (np.bincount(labels, minlength=classes) > 0)
            ):
                members, lost = np.flatnonzero(labels == label), np.flatnonzero(unsure[:, label])
                again = search.only(members, block.start + lost)
                table[lost, label] = again.by_class(np.zeros(len(members), int)).distance[:, 0]
    return tables

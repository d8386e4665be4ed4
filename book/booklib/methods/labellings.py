"""Distances to each class under many labellings of the points, for the chapter "Random labels"."""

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
    search = Search(train, query, device, WORKSPACE)
    # A class of share 1/K is missing from 14 K neighbours less than once in a million times.
    for block, neighbors, distances, radius in search.shortlists(14 * classes):
        row_starts = np.arange(len(neighbors))[:, None] * classes  # in a flattened table
        for table, labels in zip(tables[:, block], labellings, strict=True):
            entries = row_starts + labels[neighbors]
            np.minimum.at(table.reshape(-1), entries.ravel(), distances.ravel())

            # Beyond its radius a shortlist may have missed a point, so search those classes whole.
            unsure = table > radius[:, None]
            has_members = np.bincount(labels, minlength=classes) > 0
            for label in np.flatnonzero(unsure.any(0) & has_members):
                members = np.flatnonzero(labels == label)
                queries = np.flatnonzero(unsure[:, label])
                again = search.only(members, block.start + queries)
                table[queries, label] = again.by_class(np.zeros(len(members), int)).distance[:, 0]
    return tables

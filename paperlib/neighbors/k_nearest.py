"""The k nearest training points, whatever their classes."""

from numbers import Integral
from typing import Any

from paperlib.errors import InputError
from paperlib.inputs.arrays import as_points, as_rows, in_same_order
from paperlib.neighbors.job import Nearest
from paperlib.neighbors.search import WORKSPACE, Search
from paperlib.system.devices import Device


def k_nearest(
    x_train: Any,
    x_query: Any = None,
    *,
    k: int,
    device: Device = None,
    workspace: int = WORKSPACE,
) -> Nearest:
    """The ``k`` nearest training rows of each query, nearest first, and their exact distances.

    Of rows at the same distance, the earlier comes first.

    Args:
        x_query: Without it, each training point is measured against all the others.

    >>> found = k_nearest([0, 1, 3, 7], k=2)
    >>> found.row[2], found.distance[2]
    (array([1, 0], dtype=int32), array([2., 3.]))
    """
    train, alone = as_points(x_train, "x_train"), x_query is None
    query = train if alone else as_points(in_same_order(x_query, x_train), "x_query")
    train, query = as_rows(train, query)
    if not (isinstance(k, Integral) and 1 <= k <= len(train) - alone):
        raise InputError(f"k must be a whole number from 1 to {len(train) - alone:,}, not {k!r}")
    return Search(train, query, device, workspace).k_nearest(k, skip_self=alone)

"""Finding the rows that repeat. They are compared in float64, a few rows at a time."""

from typing import NamedTuple

import numpy as np

from paperlib.inputs.tensors import chunks

_CHUNK = 2**18  # values


class Examples(NamedTuple):
    """The distinct (point, label) pairs, in the order in which they first occur.

    Attributes:
        first: Each one's first row.
        of_row: Each row's place among them.
        counts: How many rows each one has.
    """

    first: np.ndarray
    of_row: np.ndarray
    counts: np.ndarray


def distinct_examples(
    x: np.ndarray, y: np.ndarray, rows: np.ndarray | None = None, chunk: int = _CHUNK
) -> Examples:
    """Group the rows whose values and labels are equal.

    Args:
        rows: Take ``x[rows]`` for ``x``, without making that copy.

    >>> distinct_examples(np.array([[1.0], [2.0], [1.0], [1.0]]), np.array([0, 0, 0, 1]))
    Examples(first=array([0, 1, 3]), of_row=array([0, 1, 0, 2]), counts=array([2, 1, 1]))
    """
    rows = np.arange(len(x)) if rows is None else rows
    keys = row_hashes(x, rows, chunk) + np.unique(y, return_inverse=True)[1].astype(np.uint64)
    earliest, unsettled = np.arange(len(rows)), np.arange(len(rows))
    # Equal keys only suggest equal rows. Those that differ from their key's first go round again.
    while len(unsettled):
        _, leader, group = np.unique(keys[unsettled], return_index=True, return_inverse=True)
        earliest[unsettled] = unsettled[leader][group]
        unsettled = unsettled[earliest[unsettled] != unsettled]
        differs = np.empty(len(unsettled), bool)
        for part in chunks(len(unsettled), chunk // x[0].size + 1):
            own, first = x[rows[unsettled[part]]], x[rows[earliest[unsettled[part]]]]
            unequal = np.not_equal(own, first, signature="dd->?")  # as the hash and the measures do
            differs[part] = unequal.reshape(len(unequal), -1).any(1)
        unsettled = unsettled[differs]
    return Examples(*np.unique(earliest, return_inverse=True, return_counts=True))


def row_hashes(x: np.ndarray, rows: np.ndarray, chunk: int = _CHUNK) -> np.ndarray:
    """64 bits for each of these rows, from the bits of its values: no column drowns another."""
    odd = np.random.default_rng(0).integers(2**63, size=x[0].size, dtype=np.uint64) * 2 + 1
    hashes = np.empty(len(rows), np.uint64)
    for part in chunks(len(rows), chunk // len(odd) + 1):
        values = np.add(x[rows[part]], 0.0, dtype=np.float64)  # adding 0 turns -0 into 0
        bits = values.reshape(len(values), -1).view(np.uint64)
        bits ^= bits >> 32  # round numbers differ only in their high bits
        bits *= odd
        bits ^= bits >> 29
        hashes[part] = np.einsum("ij,j", bits, odd)
    return hashes


def place_in_group(groups: np.ndarray) -> np.ndarray:
    """For each row, how many rows of its group stand before it.

    >>> place_in_group(np.array([0, 1, 0, 0, 1]))
    array([0, 0, 1, 2, 1])
    """
    sizes, before = np.bincount(groups), np.empty(len(groups), int)
    starts = np.repeat(sizes.cumsum() - sizes, sizes)
    before[groups.argsort(kind="stable")] = np.arange(len(groups)) - starts
    return before

"""Leaving out repeated rows, which cost a search time and cannot change its result."""

import math

import numpy as np

from paperlib.inputs.copies import distinct_examples, place_in_group, row_hashes
from paperlib.neighbors.job import Rows

_TWINS = 8  # this many in a sample of 8 sqrt(n) rows mean about n / 8 equal pairs in all


def first_copies(
    rows: Rows, copies: int, workspace: int, codes: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray] | None:
    """Keep the first ``copies`` of each row, within each class. ``None`` if few rows repeat.

    Returns:
        The rows to keep, in order; and for every row, a place among them: its own, or else that
        of its last copy that is kept.

    >>> x = np.array([[5], [7]] * 6)
    >>> first_copies(Rows(x, np.arange(12), 1.0), 2, 2**20)
    (array([0, 1, 2, 3]), array([0, 1, 2, 3, 2, 3, 2, 3, 2, 3, 2, 3]))
    """
    n, chunk = len(rows), min(workspace // 32, 2**18)
    sample = np.random.default_rng(0).choice(n, min(n, 8 * math.isqrt(n)), replace=False)
    some_columns = rows.data[:, :: math.ceil(rows.data.shape[1] / 32)]
    for data in (some_columns, rows.data):  # the first look is cheap, and mostly enough
        if len(sample) - len(np.unique(row_hashes(data, rows.index[sample], chunk))) < _TWINS:
            return None
    labels = np.zeros(n, bool) if codes is None else codes
    example = distinct_examples(rows.data, labels, rows.index, chunk).of_row
    is_kept = place_in_group(example) < copies
    kept, last_kept = np.flatnonzero(is_kept), np.zeros(n, int)
    np.maximum.at(last_kept, example[kept], np.arange(len(kept)))
    return kept, np.where(is_kept, is_kept.cumsum() - 1, last_kept[example])

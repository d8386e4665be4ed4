"""Rows that belong together, such as the visits of one patient, and so are not independent."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paperlib.inputs.cells import as_written
from paperlib.inputs.tensors import own_generator

_MANY = 20  # groups; an identifier with fewer values may only number the visits of each patient


class Identifier(NamedTuple):
    """A column that names the rows, or what they belong to.

    Attributes:
        keys: A hash of each cell, or 0 where it is empty.
        lasting: Whether a value means the same in another table. A bare ``Id`` may start afresh.
    """

    name: Any
    keys: np.ndarray
    lasting: bool


class Groups(NamedTuple):
    """The column that makes the groups, and each row's group, numbered from 0 as they first occur.

    The test rows follow the training rows, of which there are ``n_train``.
    """

    column: Any
    of_row: np.ndarray
    n_train: int

    def representatives(self) -> np.ndarray:
        """A random row of each group: a training row, if it has any."""
        order = own_generator().permutation(len(self.of_row))
        order = order[np.argsort(order >= self.n_train, kind="stable")]
        return np.sort(order[np.unique(self.of_row[order], return_index=True)[1]])

    def new_test_rows(self) -> np.ndarray:
        """The independent test rows: one of each group that has no training row."""
        rows = self.representatives()
        return rows[rows >= self.n_train] - self.n_train


def keys_of(column: pd.Series) -> np.ndarray:
    """For :class:`Identifier`. The number 7 and the text "7" get the same."""
    places, distinct = pd.factorize(column)
    hashes = pd.util.hash_array(np.array([*map(as_written, distinct)], object), categorize=False)
    return np.append(hashes, np.uint64(0))[places]


def _groups_by(identifier: Identifier, n_train: int) -> Groups:
    name, keys, lasting = identifier
    rows, values = np.arange(len(keys)), pd.factorize(keys)[0]
    if not lasting:
        values[n_train:] += len(keys)
    return Groups(name, pd.factorize(np.where(keys == 0, -1 - rows, values))[0], n_train)


def find_groups(identifiers: Sequence[Identifier], n_train: int) -> Groups | None:
    """By the identifier that repeats. Of several, by the coarsest that still has many values."""
    found = [_groups_by(identifier, n_train) for identifier in identifiers]
    counted = [(int(groups.of_row.max()) + 1, groups) for groups in found]
    repeating = [(count, groups) for count, groups in counted if 1 < count < len(groups.of_row)]
    repeating.sort(key=lambda pair: pair[0])
    many = [groups for count, groups in repeating if count >= _MANY]
    return many[0] if many else repeating[-1][1] if repeating else None


def standard_error(values: np.ndarray, groups: np.ndarray) -> float:
    """That of the mean of the values, if only their groups are independent.

    >>> standard_error(np.array([0, 0, 1, 1]), groups=np.array([5, 5, 9, 9]))
    0.5
    """
    sums = np.bincount(pd.factorize(groups)[0], values - values.mean())
    return float(np.sqrt((sums**2).sum() * len(sums) / max(1, len(sums) - 1)) / len(values))

"""Rows that belong together, such as the visits of one patient, and so are not independent."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paperlib.inputs.cells import as_written
from paperlib.inputs.identifiers import is_about_people
from paperlib.inputs.tensors import own_generator
from paperlib.reporting.summary import listed

_FEWEST, _MANY = 5, 20  # values; with few, an identifier may be a code or the number of a visit


class Identifier(NamedTuple):
    """A column that names the rows, or what they belong to.

    Attributes:
        keys: A hash of each cell, or 0 where it is empty.
        lasting: Whether a value surely means the same in another table, as a bare ``Id`` need not.
        chosen: Whether the user named it as the groups' column.
    """

    name: Any
    keys: np.ndarray
    lasting: bool
    chosen: bool = False


class Groups(NamedTuple):
    """The column that makes the groups, and each row's group, numbered from 0 as they first occur.

    Attributes:
        n_train: How many of the rows are training rows. The test rows follow them.
        in_test: Whether the test rows, if there are any, have the column too.
        others: The other identifiers that repeat.
    """

    column: Any
    of_row: np.ndarray
    n_train: int
    in_test: bool
    others: tuple[Any, ...] = ()

    @property
    def number(self) -> int:
        return int(self.of_row.max()) + 1

    @property
    def advice(self) -> str:
        """What to do if they are the wrong groups."""
        if self.others:
            return f"To go by {listed(self.others)} instead, name it as the group."
        return "If the rows are independent, drop that column, or keep it as a feature."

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
    """For :class:`Identifier`, from one table. The number 7 and the text "007" get the same.

    Where many cells are empty, a value holds for the rows below it, as in a spreadsheet.
    """
    if 3 * column.isna().sum() > len(column) and pd.notna(column.iloc[0]):
        column = column.ffill()
    places, distinct = pd.factorize(column)
    texts = np.array([as_written(cell).lstrip("0") for cell in distinct], object)
    return np.append(pd.util.hash_array(texts, categorize=False), np.uint64(0))[places]


def _groups_by(identifier: Identifier, n_train: int) -> Groups:
    keys = identifier.keys
    values = np.where(keys == 0, -1 - np.arange(len(keys)), pd.factorize(keys)[0])
    if not identifier.lasting and len(np.unique(values[:n_train])) == n_train:
        values[n_train:] += 2 * len(keys)
    in_test = len(keys) == n_train or bool(keys[n_train:].any())
    return Groups(identifier.name, pd.factorize(values)[0], n_train, in_test)


def _preference(groups: Groups) -> tuple[bool, int]:
    """People first. Then the coarsest that has many values, or else the one with the most."""
    number = groups.number
    return not is_about_people(groups.column), number if number >= _MANY else 2**62 - number


def find_groups(identifiers: Sequence[Identifier], n_train: int) -> Groups | None:
    """By the identifier that repeats, if one does."""
    repeating = []
    for identifier in identifiers:
        groups = _groups_by(identifier, n_train)
        fewest = 2 if identifier.chosen or is_about_people(identifier.name) else _FEWEST
        values = len(pd.unique(identifier.keys[identifier.keys > 0]))
        if values >= fewest and groups.number < len(groups.of_row):
            repeating.append(groups)
    if not repeating:
        return None
    first, *others = sorted(repeating, key=_preference)
    return first._replace(others=tuple(groups.column for groups in others))


def group_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The mean of each group's values. Unlike those, they are independent."""
    places = pd.factorize(groups)[0]
    return np.asarray(np.bincount(places, values) / np.bincount(places))

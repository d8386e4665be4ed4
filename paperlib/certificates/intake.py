"""The door to the three certifiers: which rows count, and how they become points.

A bound holds for independent rows, and for a way of reading them that they have not shaped. So a
group counts once, and what the rule for tables must learn comes from rows that do not count.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paperlib.certificates.disagreement import point_keys
from paperlib.errors import InputError
from paperlib.inputs.arrays import as_labelled, as_labels
from paperlib.inputs.copies import distinct_examples, place_in_group
from paperlib.inputs.encoding import TableRule, encode
from paperlib.inputs.frames import Column, Table, labelled_rows, read_frames, refuse_group
from paperlib.inputs.tensors import own_generator
from paperlib.reporting.summary import listed

_MOST_SET_ASIDE, _SHARE_SET_ASIDE = 500, 0.1


class Intake(NamedTuple):
    """The examples that a bound counts.

    Attributes:
        rows: Their numbers in the data as given.
        classes: Of all rows, sorted.
        rule: Reads further points in the same way.
        keys: Recognize every point that was given, counted or not.
        notes: How a table was read, in words.
    """

    points: np.ndarray
    labels: np.ndarray
    rows: np.ndarray
    classes: np.ndarray
    rule: TableRule
    keys: np.ndarray
    notes: tuple[str, ...] = ()


def _set_aside(table: Table, labels: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A random few of these rows, and the rest. A table that was repeated whole is taken once."""
    examples = distinct_examples(
        encode(table.names, table.columns, table.columns).x, labels[rows], rows
    )
    draws = examples.counts // np.gcd.reduce(examples.counts)
    rows = rows[place_in_group(examples.of_row) < draws[examples.of_row]]
    if len(rows) < 2:
        raise InputError("a table with text or gaps needs at least two independent rows")
    size = np.clip(int(_SHARE_SET_ASIDE * len(rows)), 1, _MOST_SET_ASIDE)
    aside, rest = np.split(own_generator().permutation(rows), [size])
    return aside, np.sort(rest)


def _spellings(cells: pd.Series, column: Column) -> pd.Series:
    """A few of the cells, if they are numbers or dates that were written as text."""
    if cells.dtype.kind != "O" or isinstance(column, pd.Categorical) or column.ndim > 1:
        return cells.iloc[:0]
    return cells.dropna().drop_duplicates().iloc[:100]


def take_in(x: Any, y: Any, keep: Collection[Any], group: Any) -> Intake:
    """Check the arguments of a certifier. A data frame follows the rule for tables."""
    if not isinstance(x, pd.DataFrame):
        refuse_group(group)
        points, labels = as_labelled(x, y)
        rows = np.arange(len(points))
        return Intake(points, labels, rows, np.unique(labels), TableRule(), point_keys(points))

    x, y, labelled = labelled_rows(x, y)
    table, labels = read_frames(x, None, keep, group, for_a_bound=True), as_labels(y, len(x))
    rows, notes = np.arange(len(x)), [*table.notes]
    known: tuple[Column, ...] = ()
    if table.groups:
        rows = table.groups.representatives()
        notes.append(
            f"Column {table.groups.column!r} makes {len(rows):,} groups. One random row of each is "
            f"used, and the bound is for a random row of a new group. {table.groups.advice}"
        )
    measured = x.loc[:, x.columns.isin(table.names)]
    if any(kind.kind not in "biuf" for kind in measured.dtypes) or measured.isna().any(axis=None):
        aside, rows = _set_aside(table, labels, rows)
        known = tuple(column[aside] for column in table.columns)
        points, origins, _, steps = encode(table.names, table.columns, known)
        notes.append(f"{len(aside):,} rows settled the texts and the medians, and do not count.")
        notes += steps
    spellings = (_spellings(c, kind) for (_, c), kind in zip(measured.items(), known, strict=False))
    rule = TableRule(table.names, known, (*spellings,), table.grouping)
    if not known:
        points = rule.points(x)
    numbers, classes = np.flatnonzero(labelled)[rows], np.unique(labels)
    return Intake(points[rows], labels[rows], numbers, classes, rule, point_keys(points), (*notes,))


@contextmanager
def naming_the_columns(inputs: Collection[Any], notes: Collection[str]) -> Iterator[None]:
    """Where the rule for tables had a part, an error about the model says what it was given."""
    try:
        yield
    except InputError as error:
        if not notes:
            raise
        given = f"The model gets the columns {listed([*inputs], 12)}."
        advice = "Pass keep= for a column that is no identifier."
        raise type(error)(" ".join([f"{error}.", given, *notes, advice])) from error
